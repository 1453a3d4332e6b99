#pragma once

// Reports as JSON. Hashes are strings there, since many readers round numbers above 2^53.

#include <span>
#include <string>

#include "profcore/instr/overlap.hpp"
#include "profcore/instr/summary.hpp"

namespace profcore::inline v1::instr {

/// As `profcore show --json` prints it: the metadata, the summary `figures`, and the counts of `functions`.
/// `names` gives the names of call targets, of vtables and of the functions in traces.
PROFCORE_API std::string to_json(const metadata& facts, const summary& figures, std::span<const record> functions,
                                 const name_table& names);

/// As `profcore overlap --json` prints it.
PROFCORE_API std::string to_json(const overlap_report& report);

}  // namespace profcore::inline v1::instr
