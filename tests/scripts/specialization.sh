# Naming one specialization compiles no other, as the symbols of the object file show.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-nm-22 llvm-objdump-22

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

# The narrow header compiles one reader and no more, from the single header too.
sed 's|instr/raw.hpp|profcore.hpp|' "$root/docs/examples/scan_raw.cpp" >scan.cpp
"${CXX:-c++}" -std=c++20 -O0 -I"$root/single_include" -DPROFCORE_ONLY_INSTR_RAW scan.cpp -o scan
(cd "$root" && "$scratch/scan")
llvm-nm-22 -C scan >symbols
holds symbols 'read_raw_function<unsigned long' inflater
for other in 'read_raw_function<unsigned int>' zstd gzip utf16 text_reader indexed_parser elf_file merge; do lacks symbols "$other"; done

# The sink is inlined into the loop over the records, which calls nothing through a pointer.
cat >loop.cpp <<'END'
#include <profcore/instr/raw.hpp>
using namespace profcore;
bool use(memory_stream& in, std::uint64_t& sum) {
  const auto take = [&](const instr::record& each) { sum += each.counters[0] ^ 0x1234; };
  return bool(instr::scan_raw<std::uint64_t, instr::counter64>(in, SINK));
}
END
loop_of() {
  "${CXX:-c++}" -std=c++20 -O2 -DPROFCORE_COMPILED -DSINK="$1" -I"$root/include" -c loop.cpp
  llvm-objdump-22 -dC --no-show-raw-insn --print-imm-hex loop.o | awk '/>:$/ { is_loop = /for_each_raw_record/ } is_loop' >loop
}
indirect_calls() { grep -cE 'call[lq]?\s+\*|\bblr\b' loop || true; }
loop_of take
holds loop 0x1234
equal 0 "$(indirect_calls)"
# The same search does find the call of an erased sink.
loop_of 'std::function<void(const instr::record&)>(take)'
[ "$(indirect_calls)" != 0 ] || fail 'no indirect call was found'
