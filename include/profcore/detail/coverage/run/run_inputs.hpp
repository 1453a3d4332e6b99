#pragma once

// From finished runs and the builds under some directories to `inputs`. What earlier runs left there is not used.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/run/build_finder.hpp"
#include "profcore/detail/coverage/run/layout.hpp"
#include "profcore/detail/coverage/run/raw_sums.hpp"

namespace profcore::inline v1::coverage::detail::run {

template <class = void>
class input_gatherer {
 public:
  /// `named` is what the operands that are files have given.
  input_gatherer(inputs named, const read_options& options)
      : found_(std::move(named)), bounds_(options.limits), finder_(bounds_) {}

  PROFCORE_DETAIL_COLD result<inputs> gather(std::span<const std::string> runs,
                                             std::span<const std::string> directories) {
    const bool has_named_build = !found_.binaries.empty() || !found_.notes.empty();
    bool has_build = has_named_build;
    for (const std::string& each : directories) {
      const bool holds_build = finder_.add(each);
      if (!holds_build) found_.sources.push_back(each);
      has_build = has_build || holds_build;
    }
    if (!has_build) finder_.add(".");
    for (const std::string& each : found_.notes) finder_.is_new(each);
    for (const std::string& each : runs) {
      PROFCORE_DETAIL_TRY(check_version(each));
      for (const std::string& place : places_of(each)) PROFCORE_DETAIL_TRY(read_place(place, place != each));
    }
    const auto is_empty = [](const found_build& each) { return each.binaries.empty() && each.notes.empty(); };
    std::erase_if(finder_.builds, is_empty);
    PROFCORE_DETAIL_TRY(check_anything_ran(has_named_build || !finder_.builds.empty()));
    find_writers();
    choose_profiles(has_named_build);
    choose_builds();
    return std::move(found_);
  }

 private:
  struct written_profile {
    std::string path;
    std::vector<std::string> build_ids = {};
    std::uint64_t fingerprint = 0;  // If it has no build id.
    bool has_writer = false;
    bool has_counters = true;  // A Rust program without tests has none.
  };

  result<void> read_place(const std::string& place, bool is_test) {
    for (const std::string& process : entries_of(place + "/llvm")) {
      const std::vector<std::string> paths = entries_of(process);
      bool is_lost = paths.empty();
      for (const std::string& path : paths) {
        const result<mapped_file> file = mapped_file::open(path, bounds_);
        if (!file) return file.error();
        is_lost = is_lost || file->bytes().empty();
        if (!file->bytes().empty()) add_profile(path, file->bytes());
      }
      if (!is_lost) continue;
      const result<std::string> test = is_test ? text_of(place + "/name") : std::string();
      if (!test) return test.error();
      found_.left_out.profiles.push_back(
          {concat({"process ", base_name(process), test->empty() ? "" : " of the test ", *test}),
           profile_fate::never_written});
    }
    const std::string prefix = place + "/gcov";
    std::vector<std::string> data;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator next(to_path(prefix), error); !error && next != end(next);
         next.increment(error))
      data.push_back(from_path(next->path()));
    std::sort(data.begin(), data.end());
    for (std::string& path : data) {
      const std::string object = path.substr(prefix.size());
      // A command that configures the build runs programs that try the compiler.
      if (!path.ends_with(".gcda") || is_compiler_probe(object)) continue;
      data_places_.insert(joined(object, ".."));
      // As with LLVM's mappings, a program that ran brings all its units.
      std::string notes = concat({gcov::unit_of(object), ".gcno"});
      if (finder_.is_new(notes) && gcov::stamp_of(notes) == gcov::stamp_of(path))
        found_.notes.push_back(std::move(notes));
      found_.data.push_back(std::move(path));
    }
    return {};
  }

  void add_profile(const std::string& path, byte_span bytes) {
    const result<first_module> first = first_module_of(bytes);
    if (!first && first.error().code() == errc::truncated) {
      found_.left_out.profiles.push_back(
          {path, profile_fate::damaged, {}, "it is cut short; its process was killed, or the disk was full"});
      return;
    }
    written_profile& profile = profiles_.emplace_back(written_profile{path});
    if (!first) return;
    const instr::detail::raw_module& module = first->module;
    profile.has_counters = module.counters != 0 || module.correlated || !first->is_whole;
    if (instr::detail::read_binary_ids(module.binary_id_section, profile.build_ids) && !profile.build_ids.empty())
      return;
    profile.fingerprint =
        layout_fingerprint(as_text(module.name_section.rest()), module.record_section.rest(), module.format.size);
  }

  PROFCORE_DETAIL_COLD result<void> check_anything_ran(bool has_build) const {
    const bool has_run = !profiles_.empty() || !found_.data.empty() || !found_.left_out.profiles.empty();
    if (has_run && has_build) return {};
    if (has_run) {
      return fail(
          errc::needs_binary,
          {"the tests wrote counts, but no program with a coverage mapping and no .gcno file was found; name "
           "the directory of their build. Clang needs -fcoverage-mapping too, and GCC --coverage"});
    }
    if (!has_build) {
      return fail(errc::empty, {"nothing is instrumented for coverage; compile and link with these flags:\n"
                                "  GCC:   --coverage\n"
                                "  Clang: -fprofile-instr-generate -fcoverage-mapping\n"
                                "  rustc: -C instrument-coverage"});
    }
    return fail(
        errc::empty,
        {"no instrumented program wrote any counts; the tests ran none, were killed, or were started without "
         "our LLVM_PROFILE_FILE and GCOV_PREFIX"});
  }

  void find_writers() {
    std::multimap<std::string, written_profile*> by_id;
    std::multimap<std::uint64_t, written_profile*> by_fingerprint;
    for (written_profile& each : profiles_) {
      for (const std::string& id : each.build_ids) by_id.emplace(id, &each);
      if (each.build_ids.empty()) by_fingerprint.emplace(each.fingerprint, &each);
    }
    for (found_build& build : finder_.builds) {
      for (found_binary& binary : build.binaries) {
        const auto claim = [&](const auto& range) {
          for (auto next = range.first; next != range.second; ++next)
            next->second->has_writer = binary.has_run = true;
        };
        claim(by_id.equal_range(binary.build_id));
        if (binary.has_run || !binary.is_linked || by_fingerprint.empty()) continue;
        revisit_binary({binary.path}, bounds_, [&](const object_file& object) {
          for (const std::uint64_t print : fingerprints_of(object, bounds_))
            claim(by_fingerprint.equal_range(print));
        });
      }
    }
  }

  /// Whether a build script runs depends on what cargo has cached, and a doctest has counters for only a part of
  /// its code. Neither program is kept.
  void choose_profiles(bool has_named_build) {
    const auto is_cargo_at_work = [](const found_build& each) {
      return each.is_cargo && std::ranges::any_of(each.binaries, &found_binary::has_run);
    };
    const bool drops_strangers = !has_named_build && std::ranges::any_of(finder_.builds, is_cargo_at_work);
    for (written_profile& each : profiles_) {
      if (!each.has_counters) continue;
      if (each.has_writer || !drops_strangers) {
        found_.profiles.push_back(std::move(each.path));
      } else {
        found_.left_out.profiles.push_back({std::move(each.path), profile_fate::temporary_program});
      }
    }
  }

  /// A project often has several build trees, and a tree may keep the files of another compiler. Their lines
  /// differ from those of the build that ran, and would all count as missed.
  void choose_builds() {
    std::set<const found_build*> with_data;
    bool is_all_placed = true;
    for (const std::string& place : data_places_) {
      const found_build* const build = build_of(place);
      is_all_placed = is_all_placed && build != nullptr;
      with_data.insert(build);
    }
    const bool knows_programs = std::ranges::any_of(profiles_, &written_profile::has_writer) ||
                                (profiles_.empty() && found_.left_out.profiles.empty());
    for (found_build& build : finder_.builds) {
      const bool has_data = with_data.contains(&build);
      const bool has_run = std::ranges::any_of(build.binaries, &found_binary::has_run);
      const std::size_t before = build.binaries.size() + build.notes.size();
      if (is_all_placed && !has_data && (has_run || !build.is_operand)) drop_notes(build, has_run);
      if (knows_programs && !has_run && (has_data || !build.is_operand)) build.binaries.clear();
      drop_idle_configurations(build);
      if (build.binaries.size() + build.notes.size() != before)
        found_.left_out.binaries.push_back({build.directory, {}, binary_fate::unused_build});
      for (const found_binary& each : build.binaries) {
        if (each.has_run || !each.counts_only_if_run || !knows_programs)
          found_.binaries.push_back({each.path, {}, true});
      }
      found_.notes.insert(found_.notes.end(), build.notes.begin(), build.notes.end());
    }
  }

  /// Beside programs of LLVM that ran, notes stay if their object does: one build can use two compilers.
  static void drop_notes(found_build& build, bool has_run) {
    std::set<std::string_view> mapped;
    for (const found_binary& each : build.binaries) mapped.insert(each.path);
    std::erase_if(build.notes, [&](const std::string& notes) {
      const std::string object = concat({gcov::unit_of(notes), ".o"});
      return !has_run || !os::status(object).is_regular || mapped.contains(object);
    });
  }

  /// Each configuration of such a tree is a build of its own, in directories of its name.
  void drop_idle_configurations(found_build& build) const {
    const auto tree = nearest_with(resolved(joined(current_directory(), build.directory)), {"CMakeCache.txt"});
    const std::vector<std::string> names = tree ? configurations_of(*tree) : std::vector<std::string>();
    if (names.empty()) return;
    const auto configuration_of = [&](const std::string& path) {
      const std::string real = resolved(path);
      for (std::string_view rest = path_within(*tree, real).value_or(""); !rest.empty();) {
        if (const auto found = std::ranges::find(names, take_until(rest, '/')); found != names.end()) return found;
      }
      return names.end();
    };
    std::set<decltype(names.end())> used;
    for (const std::string& place : data_places_) used.insert(configuration_of(place));
    for (const found_binary& each : build.binaries) {
      if (each.has_run) used.insert(configuration_of(each.path));
    }
    used.insert(names.end());
    if (used.size() == 1) return;
    std::erase_if(build.notes, [&](const std::string& path) { return !used.contains(configuration_of(path)); });
    std::erase_if(build.binaries,
                  [&](const found_binary& each) { return !used.contains(configuration_of(each.path)); });
  }

  /// The innermost one with notes that holds the directory.
  const found_build* build_of(const std::string& place) const {
    const found_build* best = nullptr;
    std::size_t longest = 0;
    const std::string real = resolved(place);
    for (const found_build& each : finder_.builds) {
      const std::string directory = resolved(joined(current_directory(), each.directory));
      if (!each.notes.empty() && directory.size() > longest && path_within(directory, real))
        best = &each, longest = directory.size();
    }
    return best;
  }

  inputs found_;
  limits bounds_;
  build_finder<> finder_;
  std::vector<written_profile> profiles_;
  std::set<std::string> data_places_;  // The directories that the data would lie in without a prefix.
};

}  // namespace profcore::inline v1::coverage::detail::run
