#pragma once

#include <vector>

#include "arguments.hpp"
#include "console.hpp"
#include "profcore/instr.hpp"

// The executables of correlated raw profiles and of raw heap profiles.
namespace cli {

inline constexpr flag debug_info_flag = {flag::input, "debug-info", "EXE",
                                         "or --binary-file: an executable of correlated raw profiles"};
inline constexpr flag binary_file_flag = {flag::input, "binary-file", "EXE"};
inline constexpr flag debug_directory_flag = {flag::text, "debug-file-directory", "DIR"};
inline constexpr flag debuginfod_flag = {flag::toggle, "debuginfod"};
/// The executable shows which kind it is.
inline constexpr flag correlate_flag = {flag::choice, "correlate", "debug-info|binary"};
/// It has nothing to limit, since an executable gets one warning of each kind.
inline constexpr flag correlation_warnings_flag = {flag::number, "max-debug-info-correlation-warnings"};
inline constexpr flag profiled_binary_flag = {flag::input, "profiled-binary", "EXE"};

/// What those flags name.
class executables {
 public:
  explicit executables(const arguments& args);

  /// Options that point into this object, and print warnings.
  profcore::instr::read_options reading() const;

 private:
  std::vector<profcore::instr::executable> correlated_;
  std::vector<profcore::instr::profiled_binary> profiled_;
  profcore::instr::executable_finder finder_;
};

}  // namespace cli
