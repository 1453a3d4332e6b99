#pragma once

// The classes that public ones hold by pointer.

namespace profcore::inline v1::instr::detail {

template <class = void>
class indexed_parser;
template <class = void>
class merge_state;
template <class = void>
class merge_worker;
struct settled_sums;

}  // namespace profcore::inline v1::instr::detail
