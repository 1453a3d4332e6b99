#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/coverage/source/edit_times.hpp"
#include "profcore/detail/coverage/source/lcov/file_sum.hpp"
#include "profcore/detail/coverage/source/lcov/parser.hpp"
#include "profcore/detail/coverage/source/lcov/raw_versions.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"
#include "profcore/detail/coverage/warning_list.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/io/share_out.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// The source of tracefiles. Each thread reads one at a time.
template <class = void>
class loader {
 public:
  /// Its part of the account goes to `reports`.
  loader(project<>& all, const inputs& from, const load_options& options, account& reports)
      : all_(all), paths_(from.tracefiles), options_(options), reports_(reports) {}

  result<void> load(executor_ref threads) {
    if (paths_.empty()) return {};
    const std::size_t first_report = reports_.profiles.size();
    for (const std::string& path : paths_) reports_.profiles.push_back({path});
    ranked_ =
        sorted_indices(paths_.size(), [&](std::uint32_t a, std::uint32_t b) { return paths_[a] < paths_[b]; });
    std::vector<lane> lanes(threads.concurrency());
    PROFCORE_DETAIL_TRY(try_share_out(threads, paths_.size(), [&](std::size_t worker, std::size_t rank) {
      profile_report& report = reports_.profiles[first_report + ranked_[rank]];
      lanes[worker].state.rank = static_cast<std::uint32_t>(rank);
      result<void> outcome = load_with(
          report.path, [&](file_stream& file) { return in_file(read(file, lanes[worker], report), file.name()); });
      if (!outcome) {
        report.fate = profile_fate::damaged;
        report.cause =
            diagnostic(outcome.error().code(), outcome.error().message(), outcome.error().where()).text();
      }
      const std::scoped_lock held(guard_);
      if (options_.on_progress) options_.on_progress(++done_, paths_.size());
      return outcome;
    }));
    negatives_.report(options_.on_warning, errc::overflow, "tracefile",
                      "with negative counts, which are taken as 0",
                      {"threads raced (-fprofile-update=atomic prevents that), or a call did not return"});
    index_files();
    return {};
  }

  /// This waits until the files are chosen, since one that is left out may have any version.
  PROFCORE_DETAIL_COLD result<void> check_versions() const {
    for (const std::uint32_t index : all_.selected) {
      if (index >= sums_->size() || (*sums_)[index].empty()) continue;
      PROFCORE_DETAIL_TRY(check_against_raw_files(index));
      const std::optional<version_clash> clash = (*sums_)[index].find_clash();
      if (!clash || has_alternatives(index, clash->starts)) continue;
      return fail(errc::stale, {paths_[ranked_[clash->input]], " and ", paths_[ranked_[clash->other_input]],
                                " are of different versions of this source: ", clash->evidence,
                                "; combine the tracefiles of one version, or leave this file out"})
          .in_file(all_.files[index].path);
    }
    return {};
  }

 private:
  struct place {
    std::uint32_t file = 0;
    file_sum<>* sum = nullptr;
  };

  struct lane {
    parser<> reader;
    input_state<> state;
    table<std::string, place> places;  // By the paths in the tracefile at hand.
  };

  /// Whether an `#else` lies between two lines, so that one version of a source can have a function at both.
  bool has_alternatives(std::uint32_t index, line_range between) const {
    const source_text<> text(all_.files[index], options_.limits);
    for (std::uint32_t number = between.first; number < between.last; ++number) {
      const std::string_view line = trim_left(text.line(number));
      if (is_directive(line) &&
          (trim_left(line.substr(1)).starts_with("el") || trim_left(line.substr(1)).starts_with("endif")))
        return true;
    }
    return false;
  }

  result<void> check_against_raw_files(std::uint32_t index) const {
    const source_file& source = all_.files[index];
    constexpr file_parts wanted{.lines = true, .records = true, .ignores_regions = true};
    for (const indexed_item& item : source.items) {
      if (item.reader == reader_) continue;
      const std::optional<version_clash> clash =
          find_shift((*sums_)[index].records(source.path, wanted), read_item(all_, item, wanted));
      if (!clash || has_alternatives(index, clash->starts)) continue;
      return fail(errc::stale, {"the tracefiles and the raw files are of different versions of this source: ",
                                clash->evidence, "; combine the results of one version, or leave this file out"})
          .in_file(source.path);
    }
    return {};
  }

  result<void> read(file_stream& file, lane& own, profile_report& report) {
    input in(file, options_.limits);
    const result<byte_span> head = in.peek(sniff_size);
    if (!head) return head.error();
    if (head->empty()) return fail(errc::empty, {"the tracefile is empty, as after a job that failed"});
    if (family_of(sniff(*head, profile_family::none)) == profile_family::instr)
      return fail(errc::needs_binary, {"this is a profile, and no tracefile; name the binaries that wrote it"});
    own.places.clear();
    const file_time time = written_at(report.path);
    bool has_negative_counts = false;
    PROFCORE_DETAIL_TRY(own.reader.parse(in, options_.limits, [&](const section& part) -> result<void> {
      const auto [where, is_new] = own.places.insert(part.path);
      if (is_new) where = find_place(part.path, report.path, time);
      report.fate = profile_fate::used;
      has_negative_counts = has_negative_counts || part.has_negative_counts;
      bytes_ += where.sum->add(part, where.file, own.state, options_.keep_exception_branches);
      if (bytes_ <= options_.limits.max_result_bytes) return {};
      return memory_budget(options_.limits).error({});
    }));
    const std::scoped_lock held(guard_);
    if (has_negative_counts) negatives_.add(report.path);
    return {};
  }

  /// A relative path starts in the nearest directory above the tracefile that has it, as in a repository of several
  /// packages. It stays relative if there is none, or if it leads to the same text from the current directory.
  std::string resolve(const std::string& path, const std::string& tracefile) const {
    if (is_absolute(path)) return path;
    if (!options_.compilation_directory.empty()) return joined(options_.compilation_directory, path);
    if (!os::status(tracefile).is_regular) return path;
    for (std::string above = joined(directory_, tracefile); above != joined(above, "..");) {
      above = joined(above, "..");
      if (above == directory_) break;
      std::string found = joined(above, path);
      if (!os::status(found).is_regular) continue;
      if (!os::status(path).is_regular) return found;
      const result<mapped_file> here = mapped_file::open(path, options_.limits);
      const result<mapped_file> there = mapped_file::open(found, options_.limits);
      return here && there && as_text(here->bytes()) == as_text(there->bytes()) ? path : found;
    }
    return path;
  }

  place find_place(const std::string& path, const std::string& tracefile, file_time time) {
    const std::string recorded = resolve(path, tracefile);
    const std::scoped_lock held(guard_);
    const std::uint32_t index = all_.files.add(recorded, options_, combine_mode::united);
    for (; sums_->size() <= index; bytes_ += sizeof(file_sum<>) + sizeof(source_file) + 3 * recorded.size())
      sums_->emplace_back();
    edits_.judge(all_.files[index], tracefile);
    all_.files[index].note_record(time);
    return {index, &(*sums_)[index]};
  }

  void index_files() {
    reader_ = static_cast<std::uint32_t>(all_.readers.size());
    for (std::uint32_t index = 0; index < sums_->size(); ++index) {
      if ((*sums_)[index].empty()) continue;
      source_file& source = all_.files[index];
      source.is_mapped = true;
      source.items.push_back({reader_, index});
      (*sums_)[index].describe(source, all_);
    }
    all_.readers.emplace_back(
        [&all = all_, sums = sums_](std::uint32_t item, const file_parts& wanted, compiled_code&) {
          return (*sums)[item].records(all.files[item].path, wanted);
        });
  }

  project<>& all_;
  const std::vector<std::string>& paths_;
  const load_options& options_;
  account& reports_;
  std::string directory_ = current_directory();
  edit_times<> edits_{options_.patch};
  std::uint32_t reader_ = no_index;
  std::vector<std::uint32_t> ranked_;     // The inputs in order of path.
  std::atomic<std::uint64_t> bytes_ = 0;  // Of all the sums.
  std::mutex guard_;                      // For the index of files, and all below.
  std::shared_ptr<std::deque<file_sum<>>> sums_ = std::make_shared<std::deque<file_sum<>>>();  // By file.
  warning_list<> negatives_;
  std::size_t done_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail::lcov
