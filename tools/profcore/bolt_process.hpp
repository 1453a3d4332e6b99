#pragma once

#include <string>

#include "arguments.hpp"
#include "profcore/bolt.hpp"

// The jobs for which the command runs llvm-bolt. Each fails if that does.
namespace cli {

inline constexpr flag llvm_bolt_flags[] = {
    {flag::text, "llvm-bolt", "PROGRAM", "the llvm-bolt to run (default: llvm-bolt, then llvm-bolt-22)"},
};

/// Blocks are numbered as in the profile that `like` heads.
profcore::bolt::profile describe_binary(const std::string& binary, const arguments& args,
                                        const profcore::bolt::header& like = {});

/// `counted` in the other format, given the binary that was profiled.
profcore::bolt::profile convert_profile(const profcore::bolt::profile& counted, const std::string& binary,
                                        const arguments& args, const profcore::warning_handler& on_warning);

}  // namespace cli
