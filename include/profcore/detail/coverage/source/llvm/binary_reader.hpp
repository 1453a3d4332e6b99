#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/llvm/libraries.hpp"
#include "profcore/detail/coverage/source/llvm/name_reader.hpp"
#include "profcore/detail/coverage/warning_list.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail {

/// Visits the objects of a binary.
template <class = void>
result<void> visit_binary(const binary_input& input, const limits& bounds, const warning_handler& on_warning,
                          object_visitor visit) {
  const object_options options{bounds, on_warning, input.architecture, input.bytes.empty()};
  if (!input.bytes.empty()) return visit_objects(input.bytes, input.path, options, visit);
  const result<mapped_file> file = mapped_file::open(input.path, bounds);
  return file ? visit_objects(file->bytes(), input.path, options, visit) : file.error();
}

inline bool has_mapping(const object_file& object) noexcept {
  return object.find(profile_section::coverage_units) != nullptr;
}

inline bool can_read_again(const binary_input& input) {
  return !input.bytes.empty() || os::status(input.path).is_regular;
}

/// Visits the objects of a binary that has been read without a fault, unless it was a pipe.
template <class = void>
void revisit_binary(const binary_input& input, const limits& bounds, function_ref<void(const object_file&)> visit) {
  if (!can_read_again(input)) return;
  static_cast<void>(
      visit_binary(input, bounds, {}, [&](const object_file& object) { return visit(object), result<void>{}; }));
}

/// Reads the mappings of the given binaries, and of the libraries that they link.
template <class = void>
class binary_reader {
 public:
  binary_reader(project<>& all, catalog<>& found, const load_options& options, executor_ref threads)
      : all_(all), found_(found), options_(options), mappings_(all, found, options, threads), libraries_(options) {}

  /// Those that add nothing, for the account.
  std::vector<binary_report> others;
  /// Libraries that are linked and were not found. They need not be instrumented.
  std::vector<binary_report> unresolved;

  result<void> read(const std::vector<binary_input>& binaries) {
    if (binaries.empty()) return fail(errc::needs_binary, {"no binary was given; name the programs that ran"});
    for (const binary_input& input : binaries) {
      const std::size_t before = found_.mappings.size();
      PROFCORE_DETAIL_TRY(read_one(input, {}, {}));
      // The first binary also adds the code that all share, so it says little about the size of the others.
      if (before != 0)
        make_room(found_.mappings.size() - before, static_cast<std::size_t>(&binaries.back() - &input));
    }
    // Reading a library can add to `linking_`.
    for (std::size_t next = 0; next < linking_.size();)
      PROFCORE_DETAIL_TRY(read_libraries(std::move(linking_[next++])));
    if (found_.candidates.empty()) {
      const bool is_one = binaries.size() == 1;
      return fail(errc::needs_binary, {is_one ? "it has no" : "no binary has a", " coverage mapping; ", advice})
          .in_file(is_one ? binaries.front().path : "");
    }
    unmapped_.report(options_.on_warning, errc::needs_binary, "file", "without a coverage mapping", {advice});
    return {};
  }

 private:
  static constexpr std::string_view advice =
      "compile with -fprofile-instr-generate -fcoverage-mapping, or rustc's -C instrument-coverage, and don't "
      "strip";

  struct linking_binary {
    binary_input input;
    linked_libraries links;
    std::vector<std::string> inherited;
  };

  PROFCORE_DETAIL_COLD result<void> read_one(const binary_input& input, const std::string& linked_by,
                                             const std::vector<std::string>& inherited) {
    if (input.is_optional && !all_.follows_llvm() && is_compiler_probe(input.path)) {
      others.push_back({input.path, {}, binary_fate::compiler_probe});
      return {};
    }
    if (const file_status status = os::status(input.path);
        input.bytes.empty() && status.is_regular &&
        !known_files_.emplace(identify(input.path, status), input.architecture).second && !all_.follows_llvm())
      return {};
    const std::size_t before = found_.binaries.size();
    found_.inputs.push_back(input);
    bool has_counters = false;
    result<void> lost_members;
    const auto on_warning = [&](const diagnostic& warning) { lost_members = warning; };
    result<void> outcome =
        visit_binary(input, options_.limits, on_warning, [&](const object_file& object) -> result<void> {
          has_counters = has_counters || (object.is_linked && object.find(profile_section::counters) != nullptr);
          // A library that is not instrumented is the system's, and is not followed further.
          if (!all_.follows_llvm() && (linked_by.empty() || has_mapping(object)))
            note_links(object, input, linked_by.empty(), inherited);
          return has_mapping(object) ? read_object(object, input, linked_by) : result<void>{};
        });
    const bool is_mapped = found_.binaries.size() != before;
    if (!outcome && !is_mapped && !linked_by.empty()) return {};
    if (outcome && !lost_members && !input.is_optional) outcome = lost_members;
    if (!outcome || !lost_members) {
      const diagnostic& cause = outcome ? lost_members.error() : outcome.error();
      others.push_back({input.path, {}, binary_fate::unreadable, linked_by, cause.message()});
      const bool is_passed_over = outcome || (!is_mapped && is_no_loss(input, cause));
      if (outcome && all_.follows_llvm()) warn(options_.on_warning, cause);
      return is_passed_over ? result<void>{} : outcome;
    }
    if (is_mapped || !linked_by.empty()) return {};
    others.push_back({input.path, {}, binary_fate::no_mapping});
    if (input.is_optional) return {};
    if (has_counters)
      return fail(errc::needs_binary, {"it is instrumented, but has no coverage mapping; ", advice})
          .in_file(input.path);
    unmapped_.add(input.path);
    return {};
  }

  /// A directory has bitcode beside the programs that were linked from it, and the programs of other systems.
  bool is_no_loss(const binary_input& input, const diagnostic& cause) const {
    if (!input.is_optional || cause.code() != errc::unsupported) return false;
    if (!input.bytes.empty()) return container_of(input.bytes) != container::universal;
    const result<mapped_file> file = mapped_file::open(input.path, options_.limits);
    return file && container_of(file->bytes()) != container::universal;
  }

  result<void> read_object(const object_file& object, const binary_input& input, const std::string& linked_by) {
    all_.account.binaries.push_back({object.name, hex_string(object.build_id), binary_fate::never_ran, linked_by});
    PROFCORE_DETAIL_TRY(mappings_.read(object, static_cast<std::uint32_t>(found_.inputs.size() - 1)));
    // Names are left until the profiles have given theirs, unless the file can't be opened again.
    return can_read_again(input) ? result<void>{}
                                 : name_reader<>(found_, options_.limits).read(object, found_.binaries.back());
  }

  PROFCORE_DETAIL_COLD void note_links(const object_file& object, const binary_input& input, bool is_given,
                                       const std::vector<std::string>& inherited) {
    linked_libraries links = libraries_of(object);
    if (is_given && object.is_linked && has_mapping(object))
      given_names_.insert({links.own_name, std::string(base_name(input.path))});
    if (!links.names.empty() && input.bytes.empty()) linking_.push_back({input, std::move(links), inherited});
  }

  PROFCORE_DETAIL_COLD result<void> read_libraries(linking_binary user) {
    const std::vector<std::string> own = library_finder<>::search_path(user.input.path, user.links);
    user.inherited.insert(user.inherited.begin(), own.begin(), own.end());
    for (const std::string& name : user.links.names) {
      // One that was given is meant, wherever the program would look.
      if (given_names_.contains(name) || given_names_.contains(std::string(base_name(name)))) continue;
      const std::optional<std::string> path = libraries_.find(name, user.input.path, user.links, user.inherited);
      if (!path) {
        if (missing_names_.insert(name).second)
          unresolved.push_back({name, {}, binary_fate::not_found, user.input.path});
        continue;
      }
      if (options_.on_open) options_.on_open(*path);
      PROFCORE_DETAIL_TRY(read_one({*path, user.input.architecture, true}, user.input.path, user.inherited));
    }
    return {};
  }

  /// Growing by doubling would copy hundreds of megabytes for a large project.
  void make_room(std::size_t last_added, std::size_t binaries_left) {
    const auto extend = [&](auto& items) {
      if (items.size() + last_added > items.capacity())
        items.reserve(items.size() + std::min(last_added * binaries_left, 16 * items.size()));
    };
    extend(found_.mappings);
    extend(found_.names);
    extend(found_.candidates);
  }

  project<>& all_;
  catalog<>& found_;
  const load_options& options_;
  mapping_reader<> mappings_;
  library_finder<> libraries_;
  std::vector<linking_binary> linking_;
  std::set<std::pair<file_identity, std::string>> known_files_;
  std::set<std::string> given_names_, missing_names_;
  warning_list<> unmapped_;
};

/// Finds in the binaries the names that no profile has given.
template <class = void>
result<void> read_missing_names(catalog<>& found, const load_options& options) {
  name_reader<> names(found, options.limits);
  for (auto next = found.binaries.begin(); next != found.binaries.end();) {
    const std::uint32_t input = next->input;
    const auto end =
        std::find_if(next, found.binaries.end(), [&](const mapped_binary& each) { return each.input != input; });
    if (can_read_again(found.inputs[input]) &&
        std::any_of(next, end, [&](const mapped_binary& each) { return names.lacks_names(each); })) {
      PROFCORE_DETAIL_TRY(
          visit_binary(found.inputs[input], options.limits, {}, [&](const object_file& object) -> result<void> {
            if (next == end || !has_mapping(object)) return {};
            const mapped_binary& binary = *next++;
            return !options.needs_names && names.pass_over(object, binary) ? result<void>{}
                                                                           : names.read(object, binary);
          }));
    }
    next = end;
  }
  return {};
}

}  // namespace profcore::inline v1::coverage::detail
