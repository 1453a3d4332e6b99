#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/select/file_choice.hpp"
#include "profcore/detail/coverage/source/llvm/code_reader.hpp"
#include "profcore/detail/coverage/source/llvm/count_adder.hpp"
#include "profcore/detail/coverage/source/llvm/earlier_builds.hpp"
#include "profcore/detail/coverage/source/llvm/function_choice.hpp"

namespace profcore::inline v1::coverage::detail {

/// The LLVM source. It indexes the mappings, adds the counts, and gives the project a reader of its files. It comes
/// last, and so chooses the files.
template <class = void>
class llvm_loader {
 public:
  llvm_loader(project<>& all, const inputs& from, const load_options& options, executor_ref threads)
      : all_(all), from_(from), options_(options), threads_(threads) {}

  result<void> load() {
    const bool is_needed = all_.readers.empty() || !from_.profiles.empty() || !from_.profiles_in_memory.empty();
    const result<void> read = read_binaries();
    // Beside another source of coverage, the programs need not have mappings.
    if (!read && !is_needed && read.error().code() == errc::needs_binary && found->candidates.empty())
      return file_chooser<>(all_, from_.sources, options_).choose();
    PROFCORE_DETAIL_TRY(read);
    std::optional<source_versions<>> versions;
    if (options_.patch != nullptr && all_.keeps_mismatched) versions.emplace(all_, *found, *options_.patch);
    const source_versions<>* const witness = versions && !all_.follows_llvm() ? &*versions : nullptr;
    count_adder<> adder(*found);
    PROFCORE_DETAIL_TRY(read_runs(
        {[](run_layout&) {},
         [](run_layout& layout, const run_counts& counts, std::size_t) { count_adder<>::take(layout, counts); },
         [&](run_layout& layout) { adder.retire(layout); }, witness}));
    PROFCORE_DETAIL_TRY(read_missing_names(*found, options_));
    if (std::ranges::none_of(found->names, std::mem_fn(&function_name::is_known))) {
      return fail(errc::wrong_binary,
                  {"its functions' names are neither in its section of names nor in a profile; it may be damaged"})
          .in_file(found->binaries.front().name);
    }
    found->forget_hashes();
    binary_judge<>(all_, *found, witness).judge();
    find_hidden_pools();
    if (versions) versions->mark(all_);
    PROFCORE_DETAIL_TRY(index_functions(true));
    keep_shared_totals(all_, *found);
    // Binaries in memory need not outlast this call.
    if (std::ranges::all_of(found->inputs, [](const binary_input& each) { return each.bytes.empty(); })) {
      all_.describe_builds = [&all = all_, content = found](std::span<source_build> sources) {
        source_versions<>(all, *content, {}).describe(sources);
      };
    }
    return {};
  }

  result<void> read_binaries() {
    binary_reader<> reader(all_, *found, options_, threads_);
    const result<void> outcome = reader.read(from_.binaries);
    all_.account.binaries.insert(all_.account.binaries.end(), reader.others.begin(), reader.others.end());
    unresolved_ = std::move(reader.unresolved);
    find_loose_symbols();
    if (options_.patch != nullptr) find_moved_sources(all_, *options_.patch);
    for (std::uint32_t i = 0; options_.on_open && i < all_.files.size(); ++i) {
      if (all_.files[i].has_source) options_.on_open(all_.files[i].local_path);
    }
    return outcome;
  }

  /// Hands the profiles' runs to `taker`, and accounts for them.
  result<void> read_runs(const run_taker& taker) {
    result<std::vector<profile_state>> profiles = read_profiles(all_, *found, from_, taker, options_, threads_);
    if (!profiles) return profiles.error();
    if (profiles->empty()) return {};
    bool any_fits = false, is_ir = false;
    all_.is_single_byte = true;
    for (profile_state& each : *profiles) {
      const std::set<std::size_t> binaries(each.binaries.begin(), each.binaries.end());
      const bool fits = !binaries.empty();
      all_.account.profiles.push_back({each.name,
                                       each.may_mix_builds    ? profile_fate::mixed_builds
                                       : each.has_other_build ? profile_fate::other_build
                                       : fits                 ? profile_fate::used
                                       : each.has_records     ? profile_fate::fits_no_binary
                                                              : profile_fate::empty,
                                       {binaries.begin(), binaries.end()}});
      if (each.is_merged || each.bytes || each.name.starts_with("/dev/") || !os::status(each.name).is_regular)
        may_be_pooled_.insert(each.owners.begin(), each.owners.end());
      any_fits = any_fits || fits;
      is_ir = is_ir || each.is_ir;
      all_.is_single_byte = all_.is_single_byte && (each.is_single_byte || !fits);
    }
    name_missing_libraries(*profiles);
    if (any_fits) return {};
    const auto is_other = [](const profile_state& each) { return each.has_other_build && !each.is_ir; };
    if (const auto other = std::ranges::find_if(*profiles, is_other); other != profiles->end()) {
      return fail(errc::stale,
                  {"it is from another build, whose counts say nothing of a patch; run the tests of this build"})
          .in_file(other->name);
    }
    const bool is_one = profiles->size() == 1;
    return fail(errc::wrong_binary,
                {is_one ? "the profile fits" : concat({"the ", profiles->size(), " profiles fit"}),
                 " no function of any binary; ",
                 is_ir ? "it is from -fprofile-generate, and coverage needs -fprofile-instr-generate "
                         "-fcoverage-mapping"
                       : "name the binaries that ran, as they were built then"})
        .in_file(is_one ? profiles->front().name : "");
  }

  /// Chooses the functions, and then the files. After that no profile can be matched.
  result<void> index_functions(bool needs_names) {
    function_chooser<> chooser(all_, *found);
    const std::vector<std::uint32_t> kept = chooser.choose(needs_names);
    chooser.find_negative_counts(kept, threads_);
    chooser.index_by_file(kept, static_cast<std::uint32_t>(all_.readers.size()));
    for (function_name& name :
         std::span(found->names).first(options_.prefix_map.empty() ? 0 : found->names.size())) {
      const auto applies = [&](const path_prefix& rule) { return path_within(rule.from, name.text).has_value(); };
      if (std::ranges::any_of(options_.prefix_map, applies))
        name.text = found->text.copy(map_prefix(options_.prefix_map, name.text));
    }
    all_.readers.emplace_back(
        [&all = all_, content = found](std::uint32_t item, const file_parts& wanted, compiled_code& code) {
          code_reader<>(all, *content, wanted, code).read(item);
          return file();
        });
    const result<void> outcome = file_chooser<>(all_, from_.sources, options_).choose();
    if (outcome) name_outdated_sources();
    for (const std::uint32_t index : kept) {
      if (shared_counts_.contains(index)) chooser.notes.push_back({index, function_fate::maybe_pooled});
    }
    for (const function_note& note : chooser.notes) {
      const candidate& each = found->candidates[note.candidate];
      const stored_mapping& mapping = found->mappings[each.mapping];
      const source_file& source = all_.files[mapping.main_file];
      if (!source.is_wanted) continue;
      all_.account.functions.push_back({std::string(found->names[each.name].text),
                                        found->binaries[each.binary].name,
                                        std::string(source.path),
                                        {mapping.range.begin.line, mapping.range.end.line},
                                        note.fate});
    }
    return outcome;
  }

  std::shared_ptr<catalog<>> found = std::make_shared<catalog<>>();

 private:
  void find_loose_symbols() {
    if (all_.follows_llvm()) return;
    std::set<std::string> users;
    for (const binary_report& each : unresolved_) users.insert(each.linked_by);
    for (const std::string& path : users) {
      revisit_binary({path}, options_.limits, [&](const object_file& object) {
        const object_section* const section = object.find(".dynstr");
        if (section == nullptr) return;
        byte_buffer scratch;
        const result<byte_span> bytes = section_contents(object, *section, scratch, options_.limits);
        for (std::string_view rest = bytes ? as_text(*bytes) : std::string_view(); !rest.empty();) {
          const std::string_view name = take_until(rest, '\0');
          found->loose_symbols.emplace(name.rbegin(), name.rend());
        }
      });
    }
  }

  /// Binaries of one layout add to the same `%m` file, which keeps only the last one's build id. In a merged or
  /// piped profile the file's name is gone, so a twin that seems never to have run may have added to these counts.
  void find_hidden_pools() {
    if (all_.follows_llvm() || may_be_pooled_.empty()) return;
    const auto layout_of = [&](const mapped_binary& binary) {
      std::uint64_t print = 0;
      for (const std::uint32_t index : binary.candidates) {
        const candidate& each = found->candidates[index];
        if (!each.is_placeholder) print += function_fingerprint(found->names[each.name].hash, each.hash);
      }
      return print;
    };
    std::map<std::uint64_t, std::vector<std::uint32_t>> idle;
    for (std::uint32_t i = 0; i < found->binaries.size(); ++i) {
      const mapped_binary& binary = found->binaries[i];
      if (binary.is_linked && all_.account.binaries[i].fate == binary_fate::never_ran)
        idle[layout_of(binary)].push_back(i);
    }
    if (idle.empty()) return;
    for (const std::uint32_t owner : may_be_pooled_) {
      const mapped_binary& binary = found->binaries[owner];
      const auto twins = idle.find(layout_of(binary));
      if (twins == idle.end() || ran_once(binary)) continue;
      for (const std::uint32_t twin : twins->second) {
        const std::set<std::uint32_t> theirs(found->binaries[twin].candidates.begin(),
                                             found->binaries[twin].candidates.end());
        for (const std::uint32_t index : binary.candidates) {
          if (found->candidates[index].has_counters() && !theirs.contains(index)) shared_counts_.insert(index);
        }
      }
    }
  }

  bool ran_once(const mapped_binary& binary) const {
    return !all_.is_single_byte && std::ranges::any_of(binary.candidates, [&](std::uint32_t index) {
      const candidate& each = found->candidates[index];
      return found->names[each.name].text == "main" && each.has_counters() &&
             found->mappings[each.mapping].counters != 0 && found->counters[each.first_counter] == 1;
    });
  }

  /// Leaving a binary out must not hide code that still exists. A patch names such sources itself.
  PROFCORE_DETAIL_COLD void name_outdated_sources() {
    if (all_.has_patch) return;
    std::map<std::string_view, std::uint32_t> lost;
    for (std::uint32_t i = 0; i < found->binaries.size(); ++i) {
      if (all_.account.binaries[i].fate != binary_fate::earlier_build) continue;
      for (const std::uint32_t index : found->binaries[i].candidates) {
        const std::uint32_t file = found->mappings[found->candidates[index].mapping].main_file;
        if (all_.files[file].has_source && !all_.files[file].is_mapped) lost.emplace(all_.files[file].path, file);
      }
    }
    for (const auto& [path, file] : lost) {
      const source_file& source = all_.files[file];
      const auto holds_it = [&](const std::string& operand) { return lies_in(source.local_path, operand); };
      if (passes_filters(all_, source, options_) && !all_.scope.left_out_as(source.local_path) &&
          (from_.sources.empty() || std::ranges::any_of(from_.sources, holds_it)))
        all_.account.sources.push_back({std::string(path), source_fate::earlier_build});
    }
  }

  /// A module without `main` that fits no binary is a library's. If it lies in a file of its own, as under `%m`, it
  /// is known to belong to these programs only where they link a library that was not found.
  PROFCORE_DETAIL_COLD void name_missing_libraries(const std::vector<profile_state>& profiles) {
    if (all_.follows_llvm()) return;
    std::set<std::pair<std::string, std::string>> libraries;
    for (const profile_state& each : profiles) {
      const auto is_program = [](const stranger& module) { return module.is_program; };
      if (std::ranges::any_of(each.strangers, is_program) || (each.binaries.empty() && unresolved_.empty()))
        continue;
      for (const stranger& module : each.strangers) libraries.emplace(module.build_id, module.function);
    }
    // Which name goes with which module is known only if there is one of each.
    const bool is_paired = libraries.size() == 1 && unresolved_.size() == 1;
    for (const auto& [id, function] : libraries) {
      binary_report missing = is_paired ? unresolved_.front() : binary_report{.fate = binary_fate::not_found};
      missing.build_id = id;
      missing.cause = concat({"the profiles have counts of its function ", quoted{function}});
      all_.account.binaries.push_back(std::move(missing));
    }
    if (!libraries.empty() && !is_paired)
      all_.account.binaries.insert(all_.account.binaries.end(), unresolved_.begin(), unresolved_.end());
  }

  project<>& all_;
  const inputs& from_;
  const load_options& options_;
  executor_ref threads_;
  std::vector<binary_report> unresolved_;
  std::set<std::uint32_t> may_be_pooled_;  // Binaries with a profile whose file's name is not known.
  std::set<std::uint32_t> shared_counts_;  // Their candidates that may have a twin's counts.
};

}  // namespace profcore::inline v1::coverage::detail
