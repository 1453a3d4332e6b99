#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/instr/indexed/writer.hpp"
#include "profcore/detail/instr/text/writer.hpp"
#include "profcore/detail/instr/write/version_choice.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/instr/write_options.hpp"

namespace profcore::inline v1::instr::detail {

inline bool is_all_zero(const record& each) noexcept {
  std::uint64_t bits = 0;
  for (const std::uint64_t count : each.counters) bits |= count;
  for (const std::uint8_t byte : each.bitmap) bits |= byte;
  return bits == 0;
}

inline written_content content_of(const profile& data) {
  return {record_source(data.records()), true, data.metadata(), list_access::origin_of(data),
          list_access::heap_of(data)};
}

/// Chooses what to write, and says what the format cannot hold.
template <class = void>
class profile_writer {
 public:
  /// For text, the content is sorted.
  profile_writer(const written_content& content, const write_options& options, executor_ref threads)
      : content_(content), options_(options), threads_(threads, records_.size()) {
    choose_groups();
    if (!options.keep_vtable_names) facts_.vtable_names.clear();
    if (options.filter && groups_.empty() && records_.size() != 0)
      warn(options.on_warning,
           fail(errc::empty, {"the filter on names leaves no function", options.sparse ? " that ran" : ""}));
  }

  result<void> write(sink_ref to) {
    if (options_.format == file_format::instr_text) return write_text(to);
    if (options_.format == file_format::instr_indexed) return write_indexed(to);
    return fail(errc::invalid_argument,
                {"an instrumentation profile cannot be written as ", to_string(options_.format)});
  }

  result<void> write_indexed(sink_ref to) {
    const result<std::uint32_t> version = prepare_indexed();
    if (!version) return version.error();
    output out(to);
    return indexed_writer<>(content_, groups_, *version, threads_).write(out);
  }

  result<void> write_text(sink_ref to) {
    const result<name_table> names = prepare_text();
    if (!names) return names.error();
    output out(to);
    put_text_header(out, facts_, *names);
    if (out.empty() && !groups_.empty() && could_be_a_magic(records_.name(groups_[0].first))) out.put(":fe\n");
    for (const name_group group : groups_) {
      for (std::size_t i = group.first; i < group.end; ++i) {
        records_.look_ahead(i);
        put_text_record(out, records_[i], *names);
      }
      PROFCORE_DETAIL_TRY(out.spill());
    }
    return out.flush();
  }

 private:
  void choose_groups() {
    struct findings {
      hash_evidence hashes;
      used_features of_all, of_chosen;
    };
    // The user's filter is called on the user's thread.
    const lanes choosers = options_.filter ? lanes(one_thread, 0) : threads_;
    std::vector<per_lane<findings>> found(choosers.size());
    groups_ = group_by_name(records_, choosers, [&](std::size_t lane, name_group group) {
      used_features used;
      bool is_wanted = !options_.sparse;
      for (std::size_t i = group.first; i < group.end; ++i) {
        const record_core each = records_.core(i);
        if (facts_.kind.front_end) found[lane].hashes.look_at(each.hash);
        if (each.has_extras) used.look_at(records_[i]);
        is_wanted = is_wanted || !is_all_zero(records_[i]);
      }
      found[lane].of_all.absorb(used);
      if (!is_wanted || (options_.filter && !options_.filter(records_.name(group.first)))) return false;
      found[lane].of_chosen.absorb(used);
      return true;
    });
    for (const findings& each : found) {
      evidence_.hashes.absorb(each.hashes);
      evidence_.used.absorb(each.of_all);
      written_.absorb(each.of_chosen);
    }
  }

  void drop(pieces what, bool is_label = false) {
    const diagnostic loss = with_note(fail(errc::data_loss, {"the output leaves out "}), what);
    if (refusal_) refusal_ = tolerate(loss, is_label || !options_.refuses_loss, options_.on_warning);
  }

  bool any_record(function_ref<bool(const record&)> test) const {
    for (const name_group group : groups_) {
      for (std::size_t i = group.first; i < group.end; ++i) {
        if (test(records_[i])) return true;
      }
    }
    return false;
  }

  result<std::uint32_t> prepare_indexed() {
    std::uint32_t version = options_.indexed_version;
    if (version == 0) {
      const bool needs_long_hashes = facts_.kind.front_end && evidence_.hashes.long_digests != 0;
      const std::uint32_t most = needs_long_hashes ? indexed_since::short_hashes - 1 : newest_indexed_version;
      evidence_.origin.oldest = std::max(evidence_.origin.oldest, std::min(options_.least_indexed_version, most));
      version = choose_version(evidence_, options_.on_warning);
    } else if (version < oldest_written_version || version > newest_indexed_version) {
      return fail(errc::invalid_argument, {"indexed version: expected ", oldest_written_version, " to ",
                                           newest_indexed_version, ", found ", version});
    } else {
      check_hashes_fit(evidence_, version, options_.on_warning);
    }
    if (written_.bitmaps)
      PROFCORE_DETAIL_TRY(
          check_bitmaps_fit(evidence_, version, options_.indexed_version != 0, options_.on_warning));
    const auto lacks = [&](std::uint32_t since, bool used, const char* what) {
      if (version >= since || !used) return;
      drop({what, ", which indexed version ", version, " cannot hold; if your LLVM is ", release_of(since),
            " or later, say so with ", remedy::instr_indexed_version},
           since == indexed_since::binary_ids);
    };
    lacks(indexed_since::binary_ids, !facts_.binary_ids.empty(), "binary ids");
    lacks(indexed_since::traces, facts_.kind.temporal, "temporal traces");
    if (version < indexed_since::traces) facts_.kind.temporal = false;
    lacks(indexed_since::heap_section, facts_.kind.memprof, "the heap profile");
    if (version < indexed_since::heap_section) facts_.kind.memprof = false;
    lacks(indexed_since::vtables, !facts_.vtable_names.empty(), "vtable names");
    lacks(indexed_since::bitmaps, written_.bitmaps, "MC/DC bitmaps");
    lacks(indexed_since::vtables, written_.vtables, "vtable value sites");
    lacks(indexed_since::uniformity, written_.uniformity, "uniformity bits");
    PROFCORE_DETAIL_TRY(refusal_);
    return version;
  }

  result<name_table> prepare_text() {
    name_table names;
    const auto add_name = [&](std::uint64_t hash, std::string_view name) -> result<void> {
      PROFCORE_DETAIL_TRY(check_text_name(name));
      names.add(hash, name);
      return {};
    };
    for (const name_group group : groups_)
      PROFCORE_DETAIL_TRY(add_name(records_.name_hash(group.first), records_.name(group.first)));
    for (const std::string& name : facts_.vtable_names) PROFCORE_DETAIL_TRY(add_name(name_hash(name), name));

    const auto has_unnamed_target = [&](const record& each) {
      for (const value_kind kind : {value_kind::call_target, value_kind::vtable}) {
        for (const value_site site : each.sites(kind)) {
          for (const value_count& entry : site) {
            if (entry.value != 0 && names[entry.value].empty()) return true;
          }
        }
      }
      return false;
    };
    bool spoils_trace = false;
    for (const temporal_trace& trace : facts_.traces) {
      for (const std::uint64_t function : trace.functions) {
        spoils_trace =
            spoils_trace || names[function].empty() || names[function].find(',') != std::string_view::npos;
      }
    }
    const auto lacks = [&](bool used, const char* what) {
      if (used) drop({what, ", which text cannot hold"});
    };
    if (!facts_.binary_ids.empty()) drop({"binary ids, which text cannot hold"}, true);
    lacks(facts_.kind.memprof, "the heap profile");
    lacks(facts_.kind.function_entry_only, "the function-entry-only flag");
    lacks(written_.uniformity, "uniformity bits");
    lacks(any_record(has_unnamed_target), "the hashes of call targets and vtables that have no name");
    lacks(spoils_trace, "the functions in traces that have no name or a comma in it");
    PROFCORE_DETAIL_TRY(refusal_);
    return names;
  }

  written_content content_;
  const record_source& records_ = content_.records;
  metadata& facts_ = content_.facts;
  const write_options& options_;
  lanes threads_;
  large_vector<name_group> groups_;
  version_evidence evidence_{facts_.kind, content_.origin};
  used_features written_;
  result<void> refusal_;
};

}  // namespace profcore::inline v1::instr::detail
