#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "programs.hpp"
#include "vigil.hpp"

namespace cli {

struct run_wishes {
  std::string keep = {};  ///< The directory for the profiles, if they are to stay.
  bool names_tests = false;
  bool needs_standard_output = false;  ///< The command's then goes to standard error.
};

/// One run of a command with a fresh place for its profiles. Signals wait until that is removed.
class tested_run {
 public:
  /// Returns when the command has ended. If a signal stopped it, that ends ours too.
  tested_run(const arguments& args, std::vector<std::string> command, const run_wishes& wishes);

  /// What to give to `find_inputs` besides the user's own.
  std::vector<std::string> operands;
  int status = 0;

  /// Removes the profiles, and ends the command if a signal has come meanwhile.
  void close();

 private:
  std::optional<vigil> waiting_;
  std::optional<scratch_directory> scratch_;
};

/// Runs `step`, and then ends with `status` unless that is 0.
void end_with_status_after(int status, const std::function<void()>& step);

}  // namespace cli
