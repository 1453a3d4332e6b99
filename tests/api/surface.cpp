// Uses every public name. A change that breaks this file breaks users' programs: add to it, never edit it.
#include <profcore/profcore.hpp>

#include "api/binary.hpp"
#include "api/bolt.hpp"
#include "api/common.hpp"
#include "api/coverage.hpp"
#include "api/coverage_additions.hpp"
#include "api/inputs.hpp"
#include "api/instr.hpp"
#include "api/instr_additions.hpp"
#include "api/sample.hpp"
#include "api/sample_additions.hpp"
#include "api/stale.hpp"
#include "api/stale_additions.hpp"
#include "api/trace.hpp"
#include "api/trace_additions.hpp"
#include "api/view.hpp"

std::string_view version_seen_by_surface() { return profcore::version; }
