#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/edit_times.hpp"
#include "profcore/detail/coverage/source/gcov/data_places.hpp"
#include "profcore/detail/coverage/source/gcov/leftovers.hpp"
#include "profcore/detail/coverage/source/gcov/unit_counter.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// All of a file, whatever size the system gives for it: the kernel makes its data as it is read. `buffer` is
/// reused.
template <class = void>
result<byte_span> read_whole(const std::string& path, const limits& bounds, byte_buffer& buffer) {
  return load_with(path, [&](file_stream& file) -> result<byte_span> {
    input in(file, bounds);
    result<byte_span> bytes = in.whole(buffer);
    if (!bytes || bytes->data() == buffer.data()) return bytes;
    buffer.clear();
    buffer.put(*bytes);
    return buffer.bytes();
  });
}

/// Where a source is that the notes name. Behind a symbolic link, `..` does not lead where the text says.
template <class = void>
std::string source_path(std::string_view spelled, const std::string& directory) {
  std::string plain = joined(directory, spelled);
  const std::string whole = is_absolute(spelled) ? std::string(spelled) : concat({directory, "/", spelled});
  if (whole.find("/../") == std::string::npos || !os::status(whole).is_regular) return plain;
  return resolved(whole) == resolved(plain) ? plain : resolved(whole);
}

/// The source of GCC's notes and data. It starts from the notes, so that code which never ran counts.
template <class = void>
class loader {
 public:
  /// Its part of the account goes to `reports`.
  loader(project<>& all, const inputs& from, const load_options& options, account& reports)
      : all_(all), from_(from), options_(options), reports_(reports) {}

  result<void> load(executor_ref threads) {
    if (from_.notes.empty() && from_.data.empty()) return {};
    if (from_.notes.empty()) {
      return fail(errc::needs_binary, {"this data needs its notes; name the directory of the build too"})
          .in_file(from_.data.front());
    }
    list_units();
    PROFCORE_DETAIL_TRY(read_units(threads));
    // Leftovers are rare, and show only once all is read, so the rest is then read again.
    if (drop_leftovers()) PROFCORE_DETAIL_TRY(read_units(threads));
    index_files();
    return {};
  }

  /// Accounts for what shows only once the files are chosen.
  PROFCORE_DETAIL_COLD void finish() {
    for (const std::uint32_t index : left_behind_) {
      const source_file& source = all_.files[index];
      if (source.is_wanted && source.items.empty())
        reports_.sources.push_back({std::string(source.path), source_fate::earlier_build});
    }
    for (const unit& each : units_) {
      for (const std::size_t index :
           std::span(each.data).first(all_.has_patch && each.outlives_builds ? each.data.size() : 0)) {
        profile_report& run = reports_.profiles[index];
        const file_time begun_at = first_written_at(run.path);
        const auto is_later = [&](std::uint32_t file) {
          return all_.files[file].is_wanted && !all_.files[file].added.empty() &&
                 edits_.was_edited_since(begun_at, all_.files[file]);
        };
        if (run.fate == profile_fate::used && std::ranges::any_of(each.compiled.files, is_later))
          run.fate = profile_fate::mixed_builds;
      }
    }
  }

  /// Notes some lines for `data_reaching`. Returns whether any of them holds code.
  bool ask(std::uint32_t file, const line_set& lines) {
    if (file >= sums_->size()) return false;
    bool has_code = false;
    for (const line& each : (*sums_)[file].records(all_.files[file].path, {.lines = true}).lines) {
      if (!lines.contains(each.number) || all_.files[file].excluded.contains(each.number)) continue;
      asked_[file].insert(each.number);
      has_code = true;
    }
    return has_code;
  }

  /// Reads the units that have an asked line again, and gives the data files in which one ran.
  PROFCORE_DETAIL_COLD result<std::vector<std::string>> data_reaching() {
    std::set<std::size_t> reaching;
    lane own;
    for (const unit& each : units_) {
      if (std::ranges::none_of(each.compiled.files, [&](std::uint32_t file) { return asked_.contains(file); }))
        continue;
      const std::string& path = reports_.binaries[each.report].path;
      const result<byte_span> bytes = read_whole(path, options_.limits, own.notes_bytes);
      if (!bytes) return bytes.error();
      PROFCORE_DETAIL_TRY(in_file(notes_parser<>(*bytes, own.notes).parse(), path));
      for (const std::size_t index : each.data) {
        const profile_report& run = reports_.profiles[index];
        if (run.binaries.empty()) continue;
        PROFCORE_DETAIL_TRY(in_file(read_data(run.path, own), run.path));
        PROFCORE_DETAIL_TRY(in_file(own.counter.count(own.notes, own.counters, false), path));
        if (reaches_asked(each, own.counter.parts)) reaching.insert(index);
      }
    }
    std::vector<std::string> paths;
    for (const std::size_t index : reaching) paths.push_back(reports_.profiles[index].path);
    return paths;
  }

 private:
  result<void> read_units(executor_ref threads) {
    sums_->clear(), negatives_.clear(), done_ = 0;
    std::vector<lane> lanes(threads.concurrency());
    return try_share_out(threads, units_.size(), [&](std::size_t worker, std::size_t i) {
      result<void> outcome = in_file(read_unit(units_[i], lanes[worker]), reports_.binaries[units_[i].report].path);
      const std::scoped_lock held(guard_);
      if (!outcome) set_fate(reports_.binaries[units_[i].report], binary_fate::unreadable, outcome.error());
      if (options_.on_progress) options_.on_progress(++done_, units_.size());
      return outcome;
    });
  }

  /// Returns whether there were any.
  PROFCORE_DETAIL_COLD bool drop_leftovers() {
    leftover_judge<> judge(all_, *sums_);
    for (const unit& each : units_) judge.see(each.compiled);
    return std::erase_if(units_, [&](const unit& each) {
             binary_report& report = reports_.binaries[each.report];
             report.cause = judge.cause_for(each.compiled);
             if (report.cause.empty()) return false;
             report.fate = binary_fate::earlier_build;
             for (const std::size_t index : each.data)
               reports_.profiles[index] = {reports_.profiles[index].path, profile_fate::other_build};
             for (const std::uint32_t index : each.compiled.files) {
               source_file& source = all_.files[index];
               if (source.has_source && is_translation_unit(source.path))
                 source.is_mapped = true, left_behind_.insert(index);
             }
             return true;
           }) != 0;
  }

  struct unit {
    std::size_t report = 0;
    std::uint64_t size = 0;
    std::vector<std::size_t> data = {};  // Their reports.
    compilation compiled = {};
    bool is_clang = false;
    bool outlives_builds = false;  // Its program adds to the data of an earlier build that has the same graphs.
  };

  struct lane {
    byte_buffer notes_bytes, data_bytes;
    gcov::notes notes;
    gcov::data data;
    std::vector<function_counters> counters;
    unit_counter<> counter;
  };

  /// A place that the notes name, and its sum.
  struct place {
    std::uint32_t file = 0;
    file_sum<>* sum = nullptr;
  };

  template <class Report, class Fate>
  static void set_fate(Report& report, Fate fate, const diagnostic& cause) {
    report.fate = fate;
    report.cause = diagnostic(cause.code(), cause.message(), cause.where()).text();
  }

  bool reaches_asked(const unit& which, std::span<const file_part> parts) const {
    for (std::size_t i = 0; i < std::min(parts.size(), which.compiled.files.size()); ++i) {
      const auto lines = asked_.find(which.compiled.files[i]);
      const auto has_run = [&](const line& each) { return each.count != 0 && lines->second.contains(each.number); };
      if (lines != asked_.end() && std::ranges::any_of(parts[i].lines, has_run)) return true;
    }
    return false;
  }

  void list_units() {
    std::set<file_identity> known;
    std::vector<std::string> paths;
    for (const std::string& path : from_.notes) {
      const file_status status = os::status(path);
      if (status.is_regular && !known.insert(identify(path, status)).second) continue;
      units_.push_back({reports_.binaries.size(), status.size});
      reports_.binaries.push_back({path});
      paths.push_back(path);
    }
    notes_finder<> finder(paths);
    for (const std::string& path : from_.data) {
      profile_report& report = reports_.profiles.emplace_back(profile_report{path});
      const result<std::uint32_t> owner = finder.find(path);
      owner ? units_[*owner].data.push_back(reports_.profiles.size() - 1)
            : set_fate(report, profile_fate::no_notes, owner.error());
    }
    std::erase_if(units_, [&](const unit& each) {
      binary_report& report = reports_.binaries[each.report];
      if (is_compiler_probe(report.path) && each.data.empty()) report.fate = binary_fate::compiler_probe;
      return report.fate == binary_fate::compiler_probe;
    });
    // The largest go first, so that none is left for the end.
    stable_sort_by(units_, [](const unit& a, const unit& b) { return a.size > b.size; });
  }

  result<void> read_unit(unit& which, lane& own) {
    binary_report& report = reports_.binaries[which.report];
    const result<byte_span> bytes = read_whole(report.path, options_.limits, own.notes_bytes);
    if (!bytes) return bytes.error();
    // Before GCC 12, precompiling a header, linking with -flto and a failed compilation all leave empty notes.
    if (bytes->empty() && which.data.empty()) return report.fate = binary_fate::no_mapping, result<void>{};
    PROFCORE_DETAIL_TRY(notes_parser<>(*bytes, own.notes).parse());
    const std::vector<place> places = find_sources(own.notes, report.path);
    which.compiled = {written_at(report.path)};
    for (const place& each : places) which.compiled.files.push_back(each.file);
    which.is_clang = own.notes.is_clang;
    which.outlives_builds = own.notes.is_clang || own.notes.head.major >= 12;
    for (const std::size_t index : which.data) {
      profile_report& run = reports_.profiles[index];
      if (const result<void> read = read_data(run.path, own); !read) {
        set_fate(run, read.error().code() == errc::stale ? profile_fate::stale : profile_fate::damaged,
                 read.error());
        continue;
      }
      run.fate = profile_fate::used;
      run.binaries = {which.report};
      report.fate = binary_fate::ran;
      PROFCORE_DETAIL_TRY(add_counts(own, places, report.path));
    }
    if (report.fate == binary_fate::ran) return {};
    if (!which.data.empty()) return report.fate = binary_fate::counts_lost, result<void>{};
    own.counters.assign(own.notes.functions.size(), {});
    return add_counts(own, places, report.path);
  }

  result<void> read_data(const std::string& path, lane& own) const {
    constexpr unsigned impossible_bit = 60;
    const result<byte_span> bytes = read_whole(path, options_.limits, own.data_bytes);
    if (!bytes) return bytes.error();
    PROFCORE_DETAIL_TRY(data_parser<>(*bytes, own.data).parse());
    PROFCORE_DETAIL_TRY(join(own.notes, own.data, own.counters));
    for (std::size_t i = 0; i < own.counters.size(); ++i) {
      const counter_record& arcs = own.counters[i].arcs;
      for (std::uint32_t j = 0; !arcs.bytes.empty() && j < arcs.size; ++j) {
        if (arcs[j] >> impossible_bit == 0) continue;
        return fail(errc::malformed, {"a counter of ", quoted{own.notes.functions[i].name}, " is ", hex{arcs[j]},
                                      ", which no program counts to"});
      }
    }
    return {};
  }

  /// Each data file is counted alone, so the result is the same as from the sum of their exports.
  result<void> add_counts(lane& own, std::span<const place> places, const std::string& path) {
    PROFCORE_DETAIL_TRY(own.counter.count(own.notes, own.counters, options_.keep_exception_branches));
    for (std::size_t i = 0; i < places.size(); ++i) places[i].sum->add(own.counter.parts[i]);
    const std::scoped_lock held(guard_);
    for (const std::uint32_t index : own.counter.negatives) {
      const function_note& each = own.notes.functions[index];
      const source_range& range = each.range;
      negatives_.emplace(path, each.name, places[each.source].file, range.begin.line,
                         std::max(range.begin.line, range.end.line));
    }
    return {};
  }

  /// Where a unit's relative paths start. GCC 8 and clang do not record that, and `-ffile-prefix-map` can make the
  /// record wrong. Then it is the nearest directory above the notes, or else the current one, where most of them
  /// exist.
  std::string directory_of(const notes& noted, const std::string& path) const {
    if (!options_.compilation_directory.empty()) return options_.compilation_directory;
    const bool is_recorded = is_absolute(noted.directory);
    if (is_recorded && !os::status(std::string(noted.directory)).is_directory) return std::string(noted.directory);
    const auto found_in = [&](const std::string& directory) {
      return std::ranges::count_if(noted.sources, [&](const auto& each) {
        return !is_absolute(each.key) && os::status(concat({directory, "/", each.key})).is_regular;
      });
    };
    const auto wanted =
        std::ranges::count_if(noted.sources, [](const auto& each) { return !is_absolute(each.key); });
    const std::string beside = joined(joined(directory_, path), "..");
    std::string best = is_recorded ? std::string(noted.directory) : beside;
    auto most = found_in(best);
    if (is_recorded && most != 0) return best;
    const auto consider = [&](const std::string& directory) {
      if (const auto found = most < wanted ? found_in(directory) : 0; found > most) most = found, best = directory;
    };
    for (std::string above = beside, below; above != below; below = std::exchange(above, joined(above, "..")))
      consider(above);
    consider(directory_);
    return best;
  }

  std::vector<place> find_sources(const notes& noted, const std::string& path) {
    const std::string directory = directory_of(noted, path);
    std::vector<std::string> recorded;
    for (const auto& each : noted.sources) recorded.push_back(source_path(each.key, directory));
    std::vector<place> places;
    const std::scoped_lock held(guard_);
    for (const std::string& each : recorded) {
      const std::uint32_t index = all_.files.add(each, options_, combine_mode::united);
      while (sums_->size() <= index) sums_->emplace_back();
      places.push_back({index, &(*sums_)[index]});
    }
    return places;
  }

  void index_files() {
    for (const unit& each : units_) {
      for (const std::uint32_t file : each.compiled.files) {
        edits_.judge(all_.files[file], reports_.binaries[each.report].path);
        all_.files[file].note_record(each.compiled.time);
        all_.files[file].has_gcc_notes |= !each.is_clang;
      }
    }
    for (std::uint32_t index = 0; index < sums_->size(); ++index) {
      if ((*sums_)[index].empty()) continue;
      source_file& source = all_.files[index];
      source.is_mapped = true;
      source.items.push_back({static_cast<std::uint32_t>(all_.readers.size()), index});
      (*sums_)[index].describe(source, all_);
    }
    all_.readers.emplace_back(
        [&all = all_, sums = sums_](std::uint32_t item, const file_parts& wanted, compiled_code&) {
          return (*sums)[item].records(all.files[item].path, wanted);
        });
    for (const auto& [notes_path, name, file, first, last] : negatives_) {
      reports_.functions.push_back(
          {name, notes_path, std::string(all_.files[file].path), {first, last}, function_fate::negative_counts});
    }
  }

  project<>& all_;
  const inputs& from_;
  const load_options& options_;
  account& reports_;
  std::string directory_ = current_directory();
  edit_times<> edits_{options_.patch};
  std::vector<unit> units_;
  std::set<std::uint32_t> left_behind_;                     // The sources of leftovers.
  std::map<std::uint32_t, std::set<std::uint32_t>> asked_;  // Lines, by file.
  std::mutex guard_;                                        // For the index of files, and all below.
  std::shared_ptr<std::deque<file_sum<>>> sums_ = std::make_shared<std::deque<file_sum<>>>();  // By file.
  std::set<std::tuple<std::string, std::string, std::uint32_t, std::uint32_t, std::uint32_t>> negatives_;
  std::size_t done_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
