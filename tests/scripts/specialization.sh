# Naming one specialization compiles no other, as the symbols of the object file show.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-nm-22

symbols_of() {
  printf '#include <profcore/instr.hpp>\nusing namespace profcore;\nbool use(instr::merger& sum, memory_stream& in) { return bool(%s); }\n' "$1" >use.cpp
  "${CXX:-c++}" -std=c++20 -O0 -I"$root/include" -c use.cpp
  llvm-nm-22 -C use.o >symbols
}
named=('read_raw_function<unsigned int>' 'add_vector<profcore::v1::instr::byte_coverage>')
others=('read_raw_function<unsigned long' 'add_vector<profcore::v1::instr::counter64>' text_reader indexed_parser)

symbols_of 'sum.add_raw<std::uint32_t, instr::byte_coverage>(in)'
holds symbols "${named[@]}"
for other in "${others[@]}" settlement profile_writer; do lacks symbols "$other"; done

# The same search does find the other readers behind the run-time switch.
symbols_of 'sum.add(in)'
holds symbols "${named[@]}" "${others[@]}"
