# Correlated raw profiles of freshly built programs, against llvm-profdata and against an uncorrelated build.
source "$(dirname "$0")/../support/harness.sh"
needs clang-22 llvm-profdata-22 llvm-objcopy-22 llvm-dwp-22 ld.lld-22 lld-link-22 llvm-readelf-22 python3

cp "$fixtures"/binary/src/* .
front_end=(-fprofile-instr-generate -fcoverage-mapping)
in_dwarf=(-g -mllvm -profile-correlate=debug-info)
in_sections=(-mllvm -profile-correlate=binary)
run() { LLVM_PROFILE_FILE=$1.profraw "./$1"; }
build() { clang-22 -fuse-ld=lld -Wl,--build-id first.c second.c -o "$1" "${@:2}" && run "$1"; }
# gives EXPECTED MERGE_ARGUMENT...
gives() { quietly profcore merge -o merged "${@:2}"; llvm-profdata-22 merge --text -o got merged; same "$1" got; }

build plain "${front_end[@]}"
build dwarf "${front_end[@]}" "${in_dwarf[@]}"
build sections "${front_end[@]}" "${in_sections[@]}"
llvm-profdata-22 merge --text -o once plain.profraw
llvm-profdata-22 merge --text -o twice plain.profraw plain.profraw
gives once --debug-info=dwarf dwarf.profraw
gives once --binary-file sections sections.profraw
gives twice --binary-file=sections --debug-info=dwarf dwarf.profraw sections.profraw
gives twice --debug-info=sections --debug-info=dwarf dwarf.profraw plain.profraw
quietly profcore show --all-functions --counts --debug-info=dwarf dwarf.profraw
holds out "weigh:" "Functions shown: "

# Each verb advises what works for it.
refuses "pass it as --debug-info=EXE or --binary-file=EXE, or" profcore show dwarf.profraw
refuses "pass it as --binary=EXE, or look for it with --debug-file-directory=DIR in an earlier 'profcore merge'" profcore top dwarf.profraw
quietly profcore top --binary=dwarf dwarf.profraw
refuses "pass it as --binary=EXE" profcore diff dwarf.profraw plain.profraw
quietly profcore diff --binary=dwarf dwarf.profraw plain.profraw
refuses "pass it as --debug-info=EXE in an earlier 'profcore merge'" profcore stale dwarf.profraw once
llvm-objcopy-22 --strip-debug "$fixtures/trace/spin" spin
refuses "(--debug-binary)" profcore gen --binary=spin --perfscript="$fixtures/trace/spin-lbr.script" -o spin.prof
refuses "(--debug-binary)" profcore retarget "$fixtures/trace/spin-lbr.proftext" --binary=spin -o spin.prof
cp "$fixtures/binary/split.elf" .
refuses "(as BINARY.dwp, beside the binary)" profcore stale "$fixtures/trace/spin-lbr.proftext" split.elf
cp "$fixtures/binary/split.elf.dwp" .
profcore stale "$fixtures/trace/spin-lbr.proftext" split.elf >out 2>err || true
lacks err .dwp

# IR counters, with functions that the linker drops, in split DWARF 4.
build split -O2 -fprofile-generate -mllvm -disable-vp "${in_dwarf[@]}" -gdwarf-4 -gsplit-dwarf -ffunction-sections -Wl,--gc-sections
build whole -O2 -fprofile-generate -mllvm -disable-vp "${in_dwarf[@]}" -ffunction-sections -Wl,--gc-sections
llvm-profdata-22 merge --text -o ir --debug-info=whole whole.profraw 2>/dev/null
gives ir --debug-info=whole whole.profraw
gives ir --debug-info=split split.profraw
llvm-dwp-22 -e split -o package
rm ./*.dwo
refuses "split-first.dwo' is missing" profcore merge -o lost --debug-info=split split.profraw
mv package split.dwp
gives ir --debug-info=split split.profraw

# One-byte counters, and MC/DC bitmaps.
for extra in "-mllvm -enable-single-byte-coverage" -fcoverage-mcdc; do
  read -ra flags <<<"$extra"
  build ordinary "${front_end[@]}" "${flags[@]}"
  build special "${front_end[@]}" "${flags[@]}" "${in_sections[@]}"
  llvm-profdata-22 merge --text -o expected ordinary.profraw
  gives expected --binary-file=special special.profraw
done

# A stripped program, and its debug file.
llvm-objcopy-22 --only-keep-debug --compress-debug-sections=zlib dwarf dwarf.debug
llvm-objcopy-22 --strip-all dwarf stripped
llvm-objcopy-22 --add-gnu-debuglink=dwarf.debug stripped linked
gives once --debug-info=dwarf.debug dwarf.profraw
gives once --debug-info=linked dwarf.profraw
refuses "before \`strip\`" profcore merge -o lost --debug-info=stripped dwarf.profraw

# A wrong or missing executable never gives counts.
refuses "needs its executable" profcore merge -o lost dwarf.profraw
refuses "none of the executables wrote this profile" profcore merge -o lost --debug-info=whole dwarf.profraw
refuses "none of the executables wrote this profile" profcore merge -o lost --binary-file=sections dwarf.profraw
refuses "built without -profile-correlate" profcore merge -o lost --binary-file=plain sections.profraw
refuses "name the instrumented executable" profcore merge -o lost --binary-file="$fixtures/binary/dwarf5.elf" sections.profraw
refuses "first.c: not an ELF, Mach-O" profcore merge -o lost --binary-file=first.c sections.profraw
refuses "absent: cannot open" profcore merge -o lost --debug-info=absent dwarf.profraw
[ ! -e lost ] || fail "a failed merge left its output"

# Without a build id, or with a unit that lacks its debug information, there is a warning.
clang-22 -c "${front_end[@]}" "${in_dwarf[@]}" first.c second.c
clang-22 -fuse-ld=lld -Wl,--build-id=none "${front_end[@]}" first.o second.o -o nameless && run nameless
warns "link with -Wl,--build-id" profcore merge --text -o got --debug-info=nameless nameless.profraw
same once got
llvm-objcopy-22 --strip-debug second.o
clang-22 -fuse-ld=lld -Wl,--build-id "${front_end[@]}" first.o second.o -o partial && run partial
refuses "--allow-loss" profcore merge --text -o got --debug-info=partial partial.profraw
warns "which are left out" profcore merge --allow-loss --text -o got --debug-info=partial partial.profraw
holds got main
lacks got weigh

# Executables found by build id: where debuggers look, in debuginfod's caches, and under any name.
id_of() { llvm-readelf-22 -n "$1" | sed -n 's/.*Build ID: //p'; }
id=$(id_of dwarf)
mkdir -p "debug/.build-id/${id:0:2}" "cache/debuginfod_client/$id" cache/llvm-debuginfod/client empty
cp dwarf.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
llvm-profdata-22 merge --text -o theirs --correlate=debug-info --debug-file-directory=debug dwarf.profraw 2>/dev/null
gives theirs --correlate=debug-info --debug-file-directory=empty --debug-file-directory=debug dwarf.profraw
cp stripped "cache/debuginfod_client/$id/executable"
unset DEBUGINFOD_CACHE_PATH
XDG_CACHE_HOME=$PWD/cache refuses "before \`strip\`" profcore merge -o lost --debuginfod dwarf.profraw
cp dwarf.debug "cache/debuginfod_client/$id/debuginfo"
cp sections cache/llvm-debuginfod/client/llvmcache-123
XDG_CACHE_HOME=$PWD/cache gives twice -j2 --debuginfod --correlate=binary dwarf.profraw sections.profraw
refuses "sections.profraw: no executable with its build id $(id_of sections) is in debug" \
  profcore merge -o lost --debug-file-directory=debug dwarf.profraw sections.profraw

# An executable alone.
for flag in --show-format=text --detailed-summary --show-format=yaml; do
  quietly profcore show --debug-info=dwarf $flag
  same <(llvm-profdata-22 show --debug-info=dwarf $flag 2>/dev/null) out
done
quietly profcore show --binary-file=sections --json
holds out '"name": "weigh"'

# Other containers. The runtime's markers, which Windows needs, are written out here.
printf '%s\n' 'int twice(int n) { return n > 0 ? 2 * n : 0; }' 'int start(void) { return twice(1); }' 'int __llvm_profile_runtime;' >bare.c
printf '%s\n' '__attribute__((section(".lprfc$A"))) char first = 1;' '__attribute__((section(".lprfc$Z"))) char last = 1;' >markers.c
bare=(-fprofile-instr-generate "${in_sections[@]}" -c)
clang-22 --target=x86_64-pc-windows-msvc "${bare[@]}" bare.c -o bare.obj
clang-22 --target=x86_64-pc-windows-msvc -c markers.c -o markers.obj
lld-link-22 /entry:start /subsystem:console /nodefaultlib /opt:noref bare.obj markers.obj /out:bare.exe
python3 -c 'import struct, sys
header = [0xff6c70726f667281, 10, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]
sys.stdout.buffer.write(struct.pack("<16Q7x3Qx", *header, 5, 3, 1))' >windows.profraw
llvm-profdata-22 merge --text -o theirs --binary-file=bare.exe windows.profraw
warns "only the size of the counters" profcore merge --text -o got --binary-file=bare.exe windows.profraw
same theirs got
holds got twice start 5
