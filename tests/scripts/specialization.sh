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

# A second include may ask for what the first gave, and for no more.
include_twice() {
  printf '%s\n#include <profcore/profcore.hpp>\n' "$1" "$2" | "${CXX:-c++}" -std=c++20 -I"$root/single_include" -E -o twice.ii -xc++ -
}
quietly include_twice '#define PROFCORE_ONLY_INSTR' '#define PROFCORE_ONLY_INSTR_RAW'
quietly include_twice '' '#define PROFCORE_ONLY_INSTR_RAW'
quietly include_twice '' ''
refuses "before its first include" include_twice '#define PROFCORE_ONLY_INSTR_RAW' '#define PROFCORE_ONLY_SAMPLE_TEXT'
refuses "before its first include" include_twice '#define PROFCORE_ONLY_INSTR_RAW' '#undef PROFCORE_ONLY_INSTR_RAW'

# Each narrow header of traces compiles one reader too.
scan_trace() {
  sed "s|trace/$1.hpp|profcore.hpp|" "$root/tests/api/alone/trace_$1.cpp" >scan.cpp
  "${CXX:-c++}" -std=c++20 -O0 -I"$root/single_include" "-DPROFCORE_ONLY_TRACE_${1^^}" scan.cpp -o scan
  (cd "$root" && "$scratch/scan")
  llvm-nm-22 -C scan >symbols
  holds symbols "$2<unsigned long>"
  for other in "$2<unsigned int>" "${@:3}" gzip_decoder::next utf16_decoder::convert elf_file dwarf unwinder; do lacks symbols "$other"; done
}
scan_trace script script_parser data_parser zstd inflater
scan_trace perf_data branch_output script_parser

# The sink is inlined into the loop over the records or samples, which calls nothing through a pointer.
cat >loop.cpp <<'END'
#include <profcore/instr/raw.hpp>
#include <profcore/trace/script.hpp>
using namespace profcore;
bool use(memory_stream& in, std::uint64_t& sum) {
  const auto take_record = [&](const instr::record& each) { sum += each.counters[0] ^ 0x1234; };
  const auto take_sample = [&](const trace::branch_sample<>& taken) {
    for (const trace::branch<>& each : taken.branches) sum += each.from ^ 0x4321;
  };
  return instr::scan_raw<std::uint64_t, instr::counter64>(in, SINK(take_record)) && trace::scan_as_script(in, SINK(take_sample));
}
END
compile_loops() { "${CXX:-c++}" -std=c++20 -O2 -DPROFCORE_COMPILED -DSINK="$1" -I"$root/include" -c loop.cpp; }
indirect_calls() {
  llvm-objdump-22 -dC --no-show-raw-insn --print-imm-hex loop.o | awk -v name="$1" '/>:$/ { is_loop = $0 ~ name } is_loop' >loop
  grep -cE 'call[lq]?\s+\*|\bblr\b' loop || true
}
compile_loops ''
equal 0 "$(indirect_calls for_each_raw_record)"
holds loop 0x1234
equal 0 "$(indirect_calls for_each_sample)"
holds loop 0x4321
# The same search does find the call of an erased sink.
compile_loops std::function
for name in for_each_raw_record for_each_sample; do
  [ "$(indirect_calls $name)" != 0 ] || fail "no indirect call was found in $name"
done
