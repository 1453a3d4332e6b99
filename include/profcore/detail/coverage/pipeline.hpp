#pragma once

// The one way from the index to a `file`: read, select, combine. Nothing after it knows where a file came from.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "profcore/detail/coverage/combine/files.hpp"
#include "profcore/detail/coverage/combine/instances.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::coverage::detail {

/// Finds the instances that start at one place.
template <class = void>
void make_groups(compiled_code& code) {
  std::vector<word_pair> own;  // The start of each instance, and its index.
  own.reserve(code.instances.size());
  for (std::uint32_t index = 0; index < code.instances.size(); ++index) {
    const shape& form = code.shape_of(code.instances[index]);
    if (form.main_file() == code.file) own.push_back({key_of(form.range.begin), index});
  }
  if (!std::is_sorted(own.begin(), own.end())) std::sort(own.begin(), own.end());
  std::vector<std::uint32_t> instances, bodies;
  code.groups.reserve(code.bodies.size());
  std::vector<bool> is_grouped(code.bodies.size());
  for (std::size_t next = 0; next < own.size(); instances.clear(), bodies.clear()) {
    group& one = code.groups.emplace_back();
    bool has_code = false;
    for (const std::uint64_t start = own[next].first; next < own.size() && own[next].first == start; ++next) {
      const std::uint32_t index =
          code.instances[instances.emplace_back(static_cast<std::uint32_t>(own[next].second))].body;
      if (is_grouped[index]) continue;
      is_grouped[bodies.emplace_back(index)] = true;
      const shape& form = *code.bodies[index].shape;
      one.range = {form.range.begin, std::max(one.range.end, form.range.end)};
      has_code = has_code || !form.is_all_zero;
    }
    for (const std::uint32_t index : bodies)
      code.bodies[index].is_shadowed = has_code && code.bodies[index].shape->is_all_zero;
    one.instances = code.store.arrays.copy(instances);
    one.bodies = code.store.arrays.copy(bodies);
  }
}

/// Gives `out` the records that follow from compiled code.
template <class = void>
void derive_records(const project<>& all, const compiled_code& code, const file_parts& wanted, file& out) {
  if (wanted.lines || wanted.segments) {
    file_layouts<> layouts(code, all.combine);
    if (all.follows_llvm()) {
      llvm_lines(out.segments = file_segments(layouts, all.combine), out.lines);
    } else {
      const source_text<> source(all.files[code.file], all.bounds);
      layouts.widen(source);
      out.lines = united_lines<>(layouts, source).lines();
      if (wanted.segments) out.segments = file_segments(layouts, all.combine);
    }
  }
  if (!wanted.records) return;
  record_uniter<> uniter(all, code, out, !wanted.ignores_regions);
  out.functions.reserve(code.groups.size());
  for (const group& one : code.groups) uniter.add(one);
  if (!wanted.ignores_order) uniter.put_in_order();
}

template <class = void>
file read_item(const project<>& all, const indexed_item& where, const file_parts& wanted) {
  auto code = std::make_shared<compiled_code>();
  file out = all.readers[where.reader](where.item, wanted, *code);
  if (code->file == no_index) return out;
  if (all.has_markers) exclude_code(all, *code);
  make_groups(*code);
  derive_records(all, *code, wanted, out);
  out.compiled = std::move(code);
  return out;
}

template <class = void>
file build_file(const project<>& all, std::uint32_t index, file_parts wanted) {
  const source_file& source = all.files[index];
  const bool is_patched = all.has_patch && !wanted.ignores_patch;
  // LLVM has no figures for a patch.
  const bool has_llvm_summary = wanted.summary && all.follows_llvm() && !is_patched;
  wanted.instance_counts = wanted.instance_counts || has_llvm_summary;
  if (wanted.summary && !has_llvm_summary) wanted.lines = wanted.records = true;
  wanted.ignores_order = wanted.ignores_order && source.items.size() == 1;
  wanted.ignores_names = wanted.ignores_names && source.items.size() == 1;
  file out = read_item(all, source.items.front(), wanted);
  for (const indexed_item& each : std::span(source.items).subspan(1)) add_file(out, read_item(all, each, wanted));
  out.path = source.path;
  if (wanted.segments && !out.compiled && out.segments.empty()) out.segments = segments_of_lines(out.lines);
  if (all.has_markers) exclude_records(source, out);
  limit_to_text(source, out);
  if (is_patched) limit_to_patch(all, source, out);
  if (wanted.summary) out.summary = has_llvm_summary ? llvm_summary(all, *out.compiled) : count_records(out);
  return out;
}

/// The summary of each of `files`.
template <class = void>
std::vector<summary> summaries_of(const project<>& all, std::span<const std::uint32_t> files,
                                  executor_ref threads) {
  std::vector<summary> figures(files.size());
  share_out(threads, files.size(), [&](std::size_t i) {
    figures[i] = build_file(all, files[i], {.summary = true, .ignores_names = true, .ignores_order = true}).summary;
  });
  return figures;
}

}  // namespace profcore::inline v1::coverage::detail
