#pragma once

// A merge of trees: one unit at a time on each thread, then the account, and only then the output.

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/gcda_merge/tree_writer.hpp"
#include "profcore/detail/coverage/gcda_merge/unit_sum.hpp"
#include "profcore/detail/coverage/source/gcov/loader.hpp"
#include "profcore/detail/io/files/file_times.hpp"
#include "profcore/detail/io/merge_files.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

template <class = void>
class tree_merge {
 public:
  tree_merge(const pairing& job, const basic_merge_options& options)
      : job_(job), options_(options), ledger_(job.inputs, options, {}) {
    for (const auto& [target, members] : job.inputs_by_target) units_.push_back({&target, members});
  }

  result<void> run(executor_ref threads) {
    std::vector<lane> lanes(threads.concurrency());
    share_out(threads, lanes.size(), units_.size(),
              [&](std::size_t worker, std::size_t i) { sum_unit(units_[i], lanes[worker]); });
    for (std::size_t i = job_.data_files; i < job_.inputs.size(); ++i) {
      report().inputs[i].warnings.emplace_back(errc::empty, "the directory holds no .gcda files", location{},
                                               job_.inputs[i].path);
      ledger_.settle(i, input_info{file_format::empty});
    }
    const result<void> outcome = judge_and_write(threads);
    if (!outcome) ledger_.record_failure(outcome.error());
    report().inputs.insert(report().inputs.end(), job_.passed_over.begin(), job_.passed_over.end());
    return outcome;
  }

 private:
  using build = unit_sum<>::build;

  struct unit {
    const std::string* target = nullptr;
    std::span<const std::size_t> members;
    std::string bytes = {};  // None if no file could be read.
    std::vector<conflict> conflicts = {};
    std::vector<std::size_t> set_aside = {};
    bool has_mixed_stamps = false, has_overflowed = false;
  };

  struct lane {
    byte_buffer bytes;
    gcov::data parsed;
    build_sum<> file;
  };

  merge_report& report() noexcept { return ledger_.report(); }

  result<input_info> read_file(const merge_input& from, lane& own) {
    PROFCORE_DETAIL_TRY(check_weight(from.weight));
    const result<byte_span> bytes = gcov::read_whole(from.path, options_.limits, own.bytes);
    if (!bytes) return bytes.error();
    if (options_.on_read) ledger_.count_bytes(bytes->size());
    PROFCORE_DETAIL_TRY(own.file.read(*bytes, from.weight, own.parsed));
    return own.file.info();
  }

  void sum_unit(unit& which, lane& own) {
    unit_sum<> sum;
    for (const std::size_t index : which.members) {
      result<input_info> read = read_file(job_.inputs[index], own);
      if (read) sum.add(own.file, index);
      ledger_.settle(index, std::move(read));
    }
    const std::vector<build> builds = sum.settle();
    if (builds.empty()) return;
    const build& kept = builds.front();
    for (const build& other : std::span(builds).subspan(1)) {
      which.conflicts.push_back(
          {*which.target, kept.sum.clash_with(other.sum), kept.sum.total(), other.sum.total()});
      which.set_aside.insert(which.set_aside.end(), other.inputs.begin(), other.inputs.end());
    }
    which.has_mixed_stamps = kept.totals_by_stamp.size() > 1;
    which.has_overflowed = kept.sum.has_overflowed();
    which.bytes = kept.sum.encode(which.has_mixed_stamps ? best_stamp(kept, *which.target) : kept.sum.stamp());
    which.bytes.shrink_to_fit();
  }

  /// Only notes with the sum's stamp will take it, so that of the notes beside the output comes first, then one of
  /// notes beside an input, then the heaviest.
  std::uint32_t best_stamp(const build& kept, const std::string& target) const {
    const auto note_stamp = [](const std::string& data, std::set<std::uint32_t>& stamps) {
      const std::string path = concat({gcov::unit_of(data), ".gcno"});
      const result<std::string> start = os::status(path).is_regular ? first_bytes(path) : std::string();
      if (!start) return;
      cursor in(as_bytes(*start));
      if (const result<gcov::header> head = gcov::read_header(in, gcov::notes_magic, "notes"))
        stamps.insert(head->stamp);
    };
    std::set<std::uint32_t> at_output, at_inputs;
    note_stamp(target, at_output);
    for (const std::size_t index : kept.inputs) note_stamp(job_.inputs[index].path, at_inputs);
    const auto rank = [&](const auto& each) {
      return std::tuple(at_output.contains(each.first), at_inputs.contains(each.first), each.second);
    };
    return std::ranges::max_element(kept.totals_by_stamp, {}, rank)->first;
  }

  result<void> judge_and_write(executor_ref threads) {
    PROFCORE_DETAIL_TRY(ledger_.judge());
    PROFCORE_DETAIL_TRY(check_something_is_added());
    PROFCORE_DETAIL_TRY(judge_conflicts());
    warn_of(
        &unit::has_mixed_stamps, errc::assumption,
        " had several stamps, and was summed since every checksum matches; gcov takes a sum only with the notes "
        "of one of the builds");
    warn_of(&unit::has_overflowed, errc::overflow, " has counts that stopped at their largest value");
    if (job_.output.may_count_twice &&
        std::ranges::any_of(units_, [&](const unit& each) { return may_hold_input(each); })) {
      ledger_.warn(fail(errc::duplicate, {"the output is named as an input, beside older ones; if it was made of "
                                          "them, they are counted again"})
                       .in_file(job_.output.path));
    }
    std::vector<output_file> files;
    for (unit& each : units_) {
      if (!each.bytes.empty()) files.push_back({*each.target, std::move(each.bytes)});
    }
    if (files.empty()) return fail(errc::empty, {"there is no .gcda file to merge"});
    return tree_writer<>(job_, files).write(threads, [&](const diagnostic& warning) { ledger_.warn(warning); });
  }

  /// The files of a total are inputs too, and would hide that all the others are lost.
  result<void> check_something_is_added() {
    bool has_failure = false;
    for (std::size_t i = 0; i < job_.data_files; ++i) {
      if (job_.inputs[i].is_total) continue;
      if (report().inputs[i].fate == input_fate::merged) return {};
      has_failure = true;
    }
    return has_failure ? fail(errc::empty, {"no input could be read, so nothing is added to the total"})
                       : result<void>{};
  }

  result<void> judge_conflicts() {
    std::vector<conflict>& all = report().conflicts;
    std::size_t files = 0;
    for (const unit& each : units_) {
      all.insert(all.end(), each.conflicts.begin(), each.conflicts.end());
      files += each.set_aside.size();
      for (const std::size_t index : each.set_aside) {
        input_report& loser = report().inputs[index];
        loser.warnings.push_back(
            fail(errc::conflict, {"it is set aside for a heavier build of its unit"}).in_file(loser.path));
      }
    }
    if (all.empty()) return {};
    const conflict& worst = *std::ranges::max_element(all, {}, &conflict::set_aside_total);
    const auto has_other_name = [&](const merge_input& each) {
      return file_name_of(each.path) != file_name_of(job_.inputs.front().path);
    };
    if (!job_.output.is_tree && std::ranges::any_of(job_.inputs, has_other_name)) {
      return fail(errc::incompatible, {"the files are not runs of one unit (", worst.cause,
                                       "); to merge several units, name their directories"});
    }
    if (!options_.allow_loss && std::ranges::any_of(job_.inputs, &merge_input::is_total))
      PROFCORE_DETAIL_TRY(check_nothing_is_set_aside(all));
    ledger_.warn(fail(errc::conflict,
                      {counted(all.size(), "conflict"), " between builds of one unit: the heavier was kept, and ",
                       counted(files, "file"), " set aside, most of all for ", worst.function, " (", worst.cause,
                       "; a count of ", worst.set_aside_total, ")"}));
    return {};
  }

  /// One warning for all units with that mark.
  void warn_of(bool unit::* mark, errc code, std::string_view what) {
    const auto first = std::ranges::find(units_, true, mark);
    if (first == units_.end()) return;
    const auto marked = static_cast<std::size_t>(std::ranges::count(units_, true, mark));
    ledger_.warn(fail(code, {"the data of ", counted(marked, "unit"), ", such as ", *first->target, ",", what}));
  }

  /// Whether a total is no older than one of the files that are added to it.
  bool may_hold_input(const unit& which) const {
    const auto is_total = [&](std::size_t index) { return job_.inputs[index].is_total; };
    return std::ranges::any_of(which.members, is_total) &&
           std::ranges::any_of(which.members, [&](std::size_t index) {
             return !is_total(index) && written_at(job_.inputs[index].path) <= written_at(*which.target);
           });
  }

  const pairing& job_;
  const basic_merge_options& options_;
  merge_ledger<> ledger_;
  std::vector<unit> units_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
