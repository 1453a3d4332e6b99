#pragma once

#include <map>
#include <set>

#include "profcore/coverage/test_run.hpp"
#include "profcore/detail/coverage/run/collector.hpp"
#include "profcore/detail/coverage/run/layout.hpp"
#include "profcore/detail/coverage/source/llvm/run_owners.hpp"

namespace profcore::inline v1::coverage {
namespace detail::run {

template <class = void>
result<void> write_text(const std::string& path, std::string_view text) {
  descriptor file(os::open(path, O_WRONLY | O_CREAT));
  if (!file || !file.write_all(as_bytes(text)) || !file.close()) return system_failure("write", path);
  return {};
}

/// Deletes what runtimes and `environment_of_test` wrote, and the directories that this leaves empty.
template <class = void>
void clear_out(const std::string& directory) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(to_path(directory), ignored))) return;
  for (const std::string& path : entries_of(directory)) {
    clear_out(path);
    if (has_extension(path, {".profraw", ".gcda"}) || base_name(path) == "name") fs::remove(to_path(path), ignored);
  }
  fs::remove(to_path(directory), ignored);
}

/// The directory of the run or the test that wrote a file, if there is one.
template <class = void>
std::optional<std::string> place_of(const std::string& profile) {
  const std::string path = joined(current_directory(), profile);
  const std::optional<std::string> top = nearest_with(joined(path, ".."), {mark_name.substr(1)});
  if (!top) return std::nullopt;
  std::string_view inner = *path_within(*top, path);
  return take_until(inner, '/') == "tests" ? concat({*top, "/tests/", take_until(inner, '/')}) : top;
}

}  // namespace detail::run

#if defined(_WIN32)

struct test_run::state {};

PROFCORE_DEFINITION result<test_run> test_run::create(const std::string&) {
  return detail::fail(errc::unsupported, {"running tests for coverage needs a POSIX system"});
}
PROFCORE_DEFINITION std::vector<environment_variable> test_run::environment() const { return {}; }
PROFCORE_DEFINITION result<void> test_run::collect() { return {}; }
PROFCORE_DEFINITION result<void> test_run::finish_on(detail::executor_ref) { return {}; }

#else

struct test_run::state : detail::run::collector<> {
  using collector::collector;
};

PROFCORE_DEFINITION result<test_run> test_run::create(const std::string& directory) {
  using namespace detail;
  const std::string place = resolved(from_path(to_path(current_directory()) / to_path(directory)));
  if (place.find('%') != std::string::npos)
    return fail(errc::invalid_argument, {"the runtimes take a % in this path for a pattern"}).in_file(place);
  if (is_test_run(place)) {
    PROFCORE_DETAIL_TRY(run::check_version(place));
    for (const char* const part : {"/llvm", "/gcov", "/tests"}) {
      run::clear_out(place + part);
      if (os::status(place + part).exists)
        return fail(errc::invalid_argument, {"this holds files that no run wrote; move them away"})
            .in_file(directory + part);
    }
  } else if (!run::entries_of(place).empty()) {
    return fail(errc::invalid_argument, {"this directory holds files and no earlier run; name a new or empty one"})
        .in_file(directory);
  }
  PROFCORE_DETAIL_TRY(run::make_directories(place));
  PROFCORE_DETAIL_TRY(run::write_text(concat({place, run::mark_name}), run::mark_text));
  test_run made;
  made.state_ = make_owned<state>(place);
  return made;
}

PROFCORE_DEFINITION std::vector<environment_variable> test_run::environment() const {
  return detail::run::environment_for(state_->directory);
}

PROFCORE_DEFINITION result<void> test_run::collect() { return state_->collect(); }

PROFCORE_DEFINITION result<void> test_run::finish_on(detail::executor_ref threads) {
  return state_->finish(threads);
}

#endif

PROFCORE_DEFINITION result<std::vector<environment_variable>> environment_of_test(const std::string& directory,
                                                                                  std::string_view name) {
  using namespace detail;
  PROFCORE_DETAIL_TRY(run::check_version(directory));
  const std::string place =
      concat({joined(current_directory(), directory), "/tests/", hash_text(fingerprint_seed, name)});
  PROFCORE_DETAIL_TRY(run::make_directories(place));
  PROFCORE_DETAIL_TRY(run::write_text(place + "/name", name));
  return run::environment_for(place);
}

PROFCORE_DEFINITION bool is_test_run(const std::string& directory) {
  return detail::os::status(detail::concat({directory, detail::run::mark_name})).is_regular;
}

PROFCORE_DEFINITION result<std::vector<std::string>> tests_of(std::span<const std::string> profiles,
                                                              const account& inputs) {
  using namespace detail;
  std::map<std::string_view, const profile_report*> reports;
  for (const profile_report& each : inputs.profiles) reports[each.path] = &each;
  std::vector<std::string> answer;
  std::set<std::string> names;
  for (const std::string& path : profiles) {
    const std::optional<std::string> place = run::place_of(path);
    const auto report = reports.find(path);
    if (place && !is_test_run(*place)) {
      result<std::string> name = run::text_of(*place + "/name");
      if (!name) return name.error();
      if (!name->empty()) names.insert(*std::move(name));
    } else if (place && report != reports.end()) {
      for (const std::size_t binary : report->second->binaries) names.insert(inputs.binaries[binary].path);
    } else {
      answer.push_back(path);
    }
  }
  answer.insert(answer.end(), names.begin(), names.end());
  return answer;
}

}  // namespace profcore::inline v1::coverage
