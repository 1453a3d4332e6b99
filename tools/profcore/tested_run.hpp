#pragma once

#include <functional>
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

  /// Takes both steps, and then ends with the command's status unless that is 0. `find` calls `find_inputs`.
  void conclude(const std::function<void()>& find, const std::function<void()>& report) const;

  /// Removes the profiles, and ends the command if a signal has come meanwhile.
  void close();

 private:
  std::optional<vigil> waiting_;
  std::optional<scratch_directory> scratch_;
  int status_ = 0;
  std::string advice_;  // For a run that wrote no counts.
};

}  // namespace cli
