#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/write/llvm_json_writer.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class llvm_json_export {
 public:
  llvm_json_export(const project<>& all, output& out, const export_options& options, executor_ref threads)
      : all_(all),
        out_(out),
        options_(options),
        threads_(threads),
        files_(all.reported),
        quoted_paths_(all.files.size()) {
    for (std::uint32_t i = 0; i < all.files.size(); ++i) compact_json(quoted_paths_[i]).value(all.files[i].path);
    stable_sort_by(files_, [&](std::uint32_t a, std::uint32_t b) { return all.files[a].path < all.files[b].path; });
  }

  result<void> write() {
    const result<std::uint64_t> largest =
        options_.summary_only || options_.skip_expansions ? 0 : check_expansions();
    if (!largest) return largest.error();
    // A file that waits for its turn does so in memory.
    constexpr std::uint64_t most_held = 128 << 20;
    std::vector<summary> figures(files_.size());
    compact_json json(out_);
    json.begin_object().key("data").begin_array().begin_object().key("files").begin_array();
    const bool has_details = !options_.summary_only, has_functions = has_details && !options_.skip_functions;
    // LLVM has the functions in the order of the binaries, which runs across files, so they all wait.
    std::vector<held_functions> held(has_functions && all_.follows_llvm() ? files_.size() : 0);
    const auto write_file = [&](std::size_t i, output& to) {
      const file whole = build_file(all_, files_[i],
                                    {.summary = true,
                                     .segments = has_details,
                                     .instance_counts = has_details && all_.follows_llvm(),
                                     .guests = has_details && all_.has_llvm_lists()});
      figures[i] = whole.summary;
      if (!held.empty()) {
        output& text = held[i].text;
        writer(text, true).write_functions(whole, files_[i], [&](std::uint32_t order) {
          held[i].ends.push_back({order, text.size()});
        });
      }
      return writer(to, i != 0).write_file(whole, files_[i]);
    };
    PROFCORE_DETAIL_TRY(
        write_each_file(all_, files_, *largest > most_held ? one_thread : threads_, out_, write_file));
    if (has_functions) {
      json.end_array().key("functions").begin_array();
      PROFCORE_DETAIL_TRY(all_.follows_llvm() ? write_held(held) : write_by_file());
    }
    llvm_json_writer<>::put_summary(json.end_array().key("totals"), sum_of(figures));
    json.end_object().end_array().key("type").value("llvm.coverage.json.export");
    json.key("version").value("3.1.0").end_object();
    return {};
  }

 private:
  struct held_functions {
    output text;
    std::vector<word_pair> ends;  // The order of each, and where its text ends.
  };

  llvm_json_writer<> writer(output& to, bool follows_item) const noexcept {
    return {all_, quoted_paths_, to, follows_item, options_};
  }

  /// Each use of a macro repeats the regions and file names of its function. Returns the size of the largest
  /// file's.
  result<std::uint64_t> check_expansions() const {
    constexpr std::uint64_t usual_region_size = 24;
    std::vector<std::uint64_t> sizes(files_.size());
    share_out(threads_, files_.size(), [&](std::size_t i) {
      const file whole = build_file(all_, files_[i], {.ignores_names = true});
      for (const counted_shape& code : llvm_json_writer<>::code_of(all_, whole)) {
        const shape& form = *code.shape;
        if (form.main_file() != files_[i] || form.views.size() == 1) continue;
        std::uint64_t repeated = 0;
        for (const mapped_region& each : form.regions) repeated += each.has_text() ? usual_region_size : 0;
        for (const mapped_view& view : form.views) repeated += quoted_paths_[view.file].size() + 1;
        for (const mapped_region& site : form.regions_of(form.views[form.main_view]))
          sizes[i] =
              saturating_add(sizes[i], llvm_json_writer<>::is_listed_use(all_, files_[i], site) ? repeated : 0);
      }
    });
    std::uint64_t total = 0;
    for (const std::uint64_t each : sizes) total = saturating_add(total, each);
    const auto largest = std::ranges::max_element(sizes);
    if (total <= options_.max_expansion_bytes) return largest != sizes.end() ? *largest : 0;
    return fail(errc::limit_exceeded,
                {"the uses of macros would take about ", total >> 20,
                 " MiB of JSON, mostly for this file, and the limit is ", options_.max_expansion_bytes >> 20,
                 " MiB (max_expansion_bytes); ", remedy::coverage_skip_expansions, " leaves them out"})
        .in_file(all_.files[files_[static_cast<std::size_t>(largest - sizes.begin())]].path);
  }

  /// Each function comes after a comma, which the first must lose.
  result<void> pass_on(std::string_view functions) {
    if (!functions.empty()) out_.put(functions.substr(std::exchange(has_function_, true) ? 0 : 1));
    return out_.spill();
  }

  result<void> write_by_file() {
    struct {
      llvm_json_export& whole;
      result<void> write(byte_span block) const { return whole.pass_on(as_text(block)); }
    } onward{*this};
    output between(onward);
    PROFCORE_DETAIL_TRY(write_each_file(all_, files_, threads_, between, [&](std::size_t i, output& to) {
      const file whole =
          build_file(all_, files_[i], {.records = true, .instance_counts = true, .ignores_regions = true});
      writer(to, true).write_functions(whole, files_[i], [](std::uint32_t) {});
      return result<void>{};
    }));
    return between.flush();
  }

  result<void> write_held(const std::vector<held_functions>& held) {
    std::vector<std::pair<std::uint64_t, std::string_view>> functions;
    for (const held_functions& each : held) {
      std::size_t start = 0;
      for (const auto& [order, end] : each.ends)
        functions.emplace_back(order,
                               each.text.text().substr(0, to_size(end)).substr(std::exchange(start, to_size(end))));
    }
    stable_sort_by(functions, [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& each : functions) PROFCORE_DETAIL_TRY(pass_on(each.second));
    return {};
  }

  const project<>& all_;
  output& out_;
  const export_options& options_;
  executor_ref threads_;
  std::vector<std::uint32_t> files_;
  std::vector<byte_buffer> quoted_paths_;
  bool has_function_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
