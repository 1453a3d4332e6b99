# Naming one specialization compiles no other, as the symbols of the object file show.
. "$(dirname "$0")/../support/harness.sh"
needs nm

symbols_of() {
  printf '#include <profcore/instr.hpp>\nusing namespace profcore;\nbool use(instr::merger& sum, memory_stream& in) { return bool(%s); }\n' "$1" >use.cpp
  "${CXX:-c++}" -std=c++20 -O0 -I"$root/include" -c use.cpp
  nm -C use.o >symbols
}
decoder() { echo "layout_decoder<$1, profcore::v1::instr::$2>"; }
others=("$(decoder 'unsigned int' counter64)" "layout_decoder<unsigned long" text_reader basic_indexed_reader)

symbols_of 'sum.add_raw<std::uint32_t, instr::byte_coverage>(in)'
holds symbols "$(decoder 'unsigned int' byte_coverage)" "input<profcore::v1::memory_stream>"
for other in "${others[@]}" counter64 "input<profcore::v1::file_stream>" "output<"; do lacks symbols "$other"; done

# The same search does find them all behind the run-time switch.
symbols_of 'sum.add(in)'
holds symbols "${others[@]}"
