#pragma once

// Merging into a total, and deleting what it holds.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/owned.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1 {

/// Merges `inputs` with `options` and saves the sum as `output`, by a family's `merge` and `save`.
using merge_step = std::function<result<void>(std::span<const merge_input> inputs,
                                              const basic_merge_options& options, const std::string& output)>;

/// Adds files to a total while programs go on writing more. The total is an ordinary profile at all times. Each
/// count lands in it exactly once, whenever the process is killed or the disk fills: the next call, in any process,
/// finishes what the last one began. Calls on one total take turns. What that needs is kept in the folder
/// `TOTAL.rolling`.
///
/// Errors: `io`; `unsupported` on Windows, or for a folder of a later release; and those of `step` that leaving out
/// an input doesn't cure, such as a damaged total.
class rolling_merge {
 public:
  /// The total need not exist. Of `options`, `consume` ignores `fail_on`, `max_lost_percent` and `report`.
  PROFCORE_API rolling_merge(std::string total, merge_step step, basic_merge_options options = {});

  /// Adds the files that `sources` name or hold, and deletes each once the total is on disk. A source that doesn't
  /// exist is passed over. Whatever is not `merged` in the report stays where it is: a file that a program is still
  /// writing
  /// (`not_read`), an `empty` one, which a running program may yet fill, and a bad one (`failed`), which is not
  /// read again until it changes.
  PROFCORE_API result<merge_report> consume(std::span<const merge_input> sources);

  /// Adds `inputs`, as one plain merge with the total would, and deletes nothing.
  PROFCORE_API result<void> add(std::span<const merge_input> inputs);

 private:
  struct state;

  detail::owned<state> state_;
};

}  // namespace profcore::inline v1
