#pragma once

#include <span>
#include <string>

#include "arguments.hpp"
#include "profcore/common.hpp"

// The one guard of every verb: no output replaces a file that the job reads.
namespace cli {

/// Sets the guard up from the flags of type `output`, and shows it those of type `input`.
void guard_outputs(const arguments& args);

/// What the job writes. Where no flag names an output, that is `-`.
std::span<const std::string> job_outputs();

/// Fails if an output would replace this file. A verb calls it for each file that it finds by itself.
void will_read(const std::string& path);
/// The same for a file, or for every file under a directory.
void will_read_all(const std::string& path);
/// Whether `will_read` would fail.
bool is_job_output(const std::string& path);

}  // namespace cli
