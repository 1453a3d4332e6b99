#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/trace/count/step_counter.hpp"
#include "profcore/detail/trace/read/scan.hpp"
#include "profcore/detail/trace/script/parallel_script.hpp"

namespace profcore::inline v1::trace::detail {

/// Counts each trace apart, and adds it to the sum once it is known to be good.
template <class = void>
class trace_sum {
 public:
  trace_sum(code_ref code, aggregate_options options)
      : sum(code, options), code_(code), options_(std::move(options)) {
    if (options_.scan.build_id_filter.empty() && code.layout().is_shared_library)
      options_.scan.build_id_filter = code.layout().build_id;
  }

  template <address_width IntPtrT>
  result<trace_info> add(stream_ref from) {
    sample_counter<> part(code_, options_);
    input in(std::move(from), options_.scan.limits);
    return accept(scan_input(in, sample_sink_ref<IntPtrT>(&part), options_.scan), std::move(part), in.name());
  }

  template <address_width IntPtrT>
  result<trace_info> add_file(const std::string& path, executor_ref threads) {
    result<trace_files<>> files = trace_files<>::open(path);
    if (!files) return std::move(files).error();
    file_stream& in = files->main();
    const result<byte_span> head = in.peek(sniff_size);
    if (!head) return head.error();
    sample_counter<> part(code_, options_);
    const bool is_short = in.size() && *in.size() < std::uint64_t{1} << 20;
    if (threads.concurrency() < 2 || is_short || sniff(*head) != file_format::perf_script ||
        as_text(*head).starts_with("\xef\xbb\xbf")) {
      return accept(files->scan(sample_sink_ref<IntPtrT>(&part), options_.scan, options_.on_progress),
                    std::move(part), in.name());
    }
    const auto found =
        parallel_script<IntPtrT>(code_, in, path, has_build_id_prefixes(*head), options_).count(part, threads);
    if (!found) return found.error().in_file(in.name());
    return accept(found->conclude(options_.scan, in.name()), std::move(part), in.name());
  }

  /// `sums` is not empty.
  template <address_width IntPtrT>
  static result<trace_info> add_file_to_each(std::span<trace_sum* const> sums, const std::string& path) {
    result<trace_files<>> files = trace_files<>::open(path);
    if (!files) return std::move(files).error();
    const std::string name(files->main().name());
    counter_group all;
    for (trace_sum* const each : sums) all.parts.emplace_back(each->code_, each->options_);
    scan_options shared = sums[0]->options_.scan;
    const bool filters_differ = std::any_of(sums.begin(), sums.end(), [&](const trace_sum* each) {
      return each->options_.scan.build_id_filter != shared.build_id_filter;
    });
    if (filters_differ) shared.build_id_filter.clear();
    result<trace_info> info = files->scan(sample_sink_ref<IntPtrT>(&all), shared, sums[0]->options_.on_progress);
    if (!info) return info;
    if (filters_differ && info->has_build_ids) {
      all.parts.clear();
      for (trace_sum* const each : sums) {
        sample_counter<>& part = all.parts.emplace_back(each->code_, each->options_);
        PROFCORE_DETAIL_TRY(in_file(each->count_again(sample_sink_ref<IntPtrT>(&part), path), name));
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      PROFCORE_DETAIL_TRY(in_file(sums[i]->check(*info, all.parts[i]), name));
    for (std::size_t i = 0; i < sums.size(); ++i)
      PROFCORE_DETAIL_TRY(sums[i]->keep(*info, std::move(all.parts[i]), name));
    return info;
  }

  result<void> absorb(trace_sum&& other) {
    PROFCORE_DETAIL_TRY(other.sum.space.check_build());
    PROFCORE_DETAIL_TRY(check_branches(other.sum, other.has_branchless_trace_));
    PROFCORE_DETAIL_TRY(sum.absorb(std::move(other.sum)));
    events_.merge(other.events_);
    unused_traces_.merge(other.unused_traces_);
    has_branchless_trace_ |= other.has_branchless_trace_;
    return {};
  }

  result<counters> finish(executor_ref threads) {
    const quoted name{code_.layout().name};
    if (code_span::of(code_.layout()).size >= no_offset)
      return fail(errc::unsupported, {"the code of ", name, " spans 4 GiB or more"});
    PROFCORE_DETAIL_TRY(sum.space.check_build());
    const misfit_tally<> misfits = judge(sum);
    PROFCORE_DETAIL_TRY(misfits.verdict());
    const context_form with_stacks = code_.uses_probes() ? context_form::call_sites : context_form::frames;
    result<counters> counts =
        step_counter<>(code_, sum.walked, sum.has_contexts() ? with_stacks : context_form::none, options_.contexts,
                       options_.scan.limits)
            .run(options_.rule, sum.ips, options_.scan.on_warning, threads);
    if (!counts) return counts;
    const auto& blocks = counts->blocks;
    const bool has_branches =
        blocks.size() > 1 || (!blocks.empty() && !(blocks[0].branches.empty() && blocks[0].ranges.empty()));
    if (!has_branches && !(sum.uses_addresses && counts->is_branchless())) {
      return fail(errc::empty,
                  {"no sample falls in ", name, " (", to_string(sum.account), "); ", sum.space.describe_files()});
    }
    if (!events_.empty()) counts->event = *events_.begin();
    misfits.warn_if_doubtful(options_.scan.on_warning);
    warn_of_doubts();
    return counts;
  }

  sample_counter<> sum;

 private:
  /// The sink that counts one trace for several binaries.
  struct counter_group {
    std::vector<sample_counter<>> parts;

    template <class Record>
    result<void> operator()(const Record& record) {
      for (sample_counter<>& each : parts) PROFCORE_DETAIL_TRY(deliver(each, record));
      return {};
    }
  };

  /// The parser keeps the addresses of one build id only, so such a script takes a pass for each binary.
  template <address_width IntPtrT>
  result<trace_info> count_again(sample_sink_ref<IntPtrT> part, const std::string& path) const {
    if (path == "-" || !os::status(path).is_regular) {
      return fail(errc::unsupported,
                  {"its addresses have build ids, so it is read once for each binary; save it to "
                   "a file first"});
    }
    result<trace_files<>> files = trace_files<>::open(path);
    if (!files) return std::move(files).error();
    scan_options quiet = options_.scan;
    quiet.on_warning = {};
    return files->scan(part, quiet, {});
  }

  misfit_tally<> judge(sample_counter<>& part) const {
    part.walked.settle();
    misfit_tally<> tally(options_.fit, code_.layout(), options_.is_kernel,
                         part.uses_addresses ? "sampled addresses" : "branches");
    if (options_.rule == counting_rule::instructions) part.walked.tally_misfits(tally);
    for (const auto& [offset, count] : part.ips) {
      if (!part.uses_addresses) break;
      const std::uint64_t ip = part.walked.address_of(offset);
      tally.add(is_inside_instruction(code_, ip) ? misfit::inside_instruction : misfit::none, ip, ip, count);
    }
    return tally;
  }

  /// Sampled addresses measure time, and branches measure runs.
  result<void> check_branches(const sample_counter<>& part, bool is_branchless) const {
    if (!(is_branchless && !sum.uses_addresses) && !(has_branchless_trace_ && !part.uses_addresses)) return {};
    return fail(errc::incompatible, {"traces with and without branch stacks cannot be summed, unless branches are "
                                     "ignored (",
                                     remedy::trace_ignore_branches, ")"});
  }

  result<void> check(const trace_info& info, sample_counter<>& part) const {
    PROFCORE_DETAIL_TRY(part.space.check_build());
    if (!info.kind && (!options_.accept_branchless || info.samples == 0)) return refuse_branchless(info);
    if (!info.kind && part.account.used == 0 && part.has_unnamed_offsets) {
      return fail(errc::unsupported,
                  {"the call stacks are printed as offsets in files that are not named; print with 'perf script "
                   "--show-mmap-events -G -F pid,tid,ip', or read the perf.data itself"});
    }
    PROFCORE_DETAIL_TRY(check_branches(part, !info.kind));
    // A branch is one run, whatever event recorded it.
    if (part.uses_addresses && !info.event.empty() && !events_.empty() &&
        bare_event(info.event) != bare_event(*events_.begin())) {
      return fail(errc::incompatible,
                  {"its samples measure ", quoted{info.event}, ", and cannot be summed with those of ",
                   listed(events_), "; pass the traces of one event"});
    }
    return judge(part).verdict();
  }

  result<trace_info> accept(result<trace_info> info, sample_counter<>&& part, std::string_view name) {
    if (!info) return info;
    PROFCORE_DETAIL_TRY(in_file(check(*info, part), name));
    PROFCORE_DETAIL_TRY(keep(*info, std::move(part), name));
    return info;
  }

  result<void> keep(const trace_info& info, sample_counter<>&& part, std::string_view name) {
    const bool is_unused = part.account.used == 0;
    part.has_kernel_stacks |= info.has_copied_stacks && info.kind && !options_.is_kernel &&
                              !options_.ignore_stacks && options_.rule == counting_rule::instructions;
    auto mappings = std::move(part.space.mappings);
    PROFCORE_DETAIL_TRY(in_file(sum.absorb(std::move(part)), name));
    for (auto& [mapped, path] : mappings) {
      mapped.path = path;
      options_.on_mapping(mapped);
    }
    has_branchless_trace_ |= !info.kind;
    if (!info.event.empty()) events_.insert(info.event);
    if (is_unused) unused_traces_.emplace(name);
    return {};
  }

  static std::string listed(const std::set<std::string>& names) {
    std::string text;
    for (const std::string& name : names) text += concat({text.empty() ? "" : ", ", quoted{name}});
    return text;
  }

  void warn_of_doubts() const {
    const auto warn_that = [&](errc code, pieces message) { warn(options_.scan.on_warning, fail(code, message)); };
    const quoted name{code_.layout().name};
    const sample_account& account = sum.account;
    if (account.without_mapping != 0) {
      warn_that(errc::assumption,
                {"no mapping of ", name, " precedes ", counted(account.without_mapping, "sample"),
                 ", so it is assumed to be at its link-time address; ", sum.space.describe_files()});
    }
    if (sum.has_kernel_stacks && !sum.has_contexts()) {
      warn_that(errc::data_loss, {"the call stacks end in the kernel, as those of '--call-graph dwarf' do, so the "
                                  "branches are used without contexts; record with '--call-graph fp' to get them"});
    }
    if (account.stack_ignored != 0) {
      warn_that(errc::data_loss, {"the call stacks of ", counted(account.stack_ignored, "sample"),
                                  " are ignored, because the first sample has none"});
    }
    if (account.stack_cut_short > account.used / 4) {
      warn_that(errc::data_loss,
                {"the call stacks of ", account.stack_cut_short, " of ", counted(account.used, "sample"),
                 " have a frame that follows no call, and are cut there; compile with -fno-omit-frame-pointer"});
    }
    if (!unused_traces_.empty())
      warn_that(errc::empty, {"no sample of ", listed(unused_traces_), " falls in ", name});
    for (const std::string& event : events_) {
      if (bare_event(event) != bare_event(*events_.begin()))
        return warn_that(errc::assumption,
                         {"the traces are of different events, whose samples are summed: ", listed(events_)});
    }
  }

  code_ref code_;
  aggregate_options options_;
  std::set<std::string> events_, unused_traces_;
  bool has_branchless_trace_ = false;
};

}  // namespace profcore::inline v1::trace::detail
