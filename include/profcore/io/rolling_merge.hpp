#pragma once

// Merging into a total, and deleting what it holds.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/owned.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1 {

/// Merges `inputs` with `options` and saves the sum as `output`, by a family's `merge` and `save`. If there is a
/// total already, it is the first input and has `is_total`; `instr::options_of` and `sample::options_of` then say
/// how to write it.
using merge_step = std::function<result<void>(std::span<const merge_input> inputs,
                                              const basic_merge_options& options, const std::string& output)>;

/// Whether programs may still be writing. It matters where the system can't say if a file is open.
enum class consume_pass : std::uint8_t {
  while_running,  ///< A file is consumed only if something proves that it is finished.
  last,           ///< A file is consumed unless something shows that it is not.
};

/// Adds files to a total while programs go on writing more. The total is an ordinary profile at all times. Each
/// count lands in it exactly once, whenever the process is killed or the disk fills: the next call, in any process,
/// finishes what the last one began. Calls on one total take turns. What that needs is kept in the folder
/// `TOTAL.rolling`.
///
/// Errors: `io`; `not_a_profile` for a total that is none; `unsupported` for one whose format is not written, on
/// Windows, or for a folder of a later release; `invalid_argument` if `step` changes the total's format; and those
/// of `step` that leaving out an input doesn't cure, such as a damaged total.
class rolling_merge {
 public:
  /// The total need not exist. Of `options`, `consume` ignores `fail_on`, `max_lost_percent` and `report`. Without
  /// a `consumed` family it takes only raw instrumentation and heap profiles, and with `instr` compressed ones too.
  /// Sample and BOLT profiles have no raw form, so naming their family says that every one of them is fresh.
  PROFCORE_API rolling_merge(std::string total, merge_step step, basic_merge_options options = {},
                             profile_family consumed = profile_family::none);

  /// Adds the fresh profiles that `sources` name or hold, and deletes each once the total is on disk. It follows no
  /// link under a source, and skips a source that doesn't exist. Whatever is not `merged` in the report stays where
  /// it is, apart from a merged file's other hard links: a file that is `passed_over`, an `empty` one, which a
  /// running program may yet fill, and a bad one (`failed`), which is not read again until it changes. A total of
  /// another family than is consumed is `errc::wrong_family`.
  PROFCORE_API result<merge_report> consume(std::span<const merge_input> sources,
                                            consume_pass pass = consume_pass::while_running);

  /// Adds `inputs`, as one plain merge with the total would, and deletes nothing. The total itself may be among
  /// them, and counts once.
  PROFCORE_API result<void> add(std::span<const merge_input> inputs);

 private:
  struct state;

  detail::owned<state> state_;
};

/// Makes a plain merge that replaces one of its inputs take turns with others, and with a rolling merge into it.
class total_lock {
 public:
  /// Waits for its turn, which lasts until the object is destroyed. It is `errc::io` if the file may not be
  /// written. Where the system has no locks for open files, as on Windows, it does not wait.
  PROFCORE_API static result<total_lock> acquire(const std::string& total);

 private:
  struct state;

  total_lock() = default;

  detail::owned<state> state_;
};

}  // namespace profcore::inline v1
