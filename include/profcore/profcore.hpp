#pragma once

// All of profcore. Each of these headers can also be included alone.

#include "profcore/instr.hpp"
