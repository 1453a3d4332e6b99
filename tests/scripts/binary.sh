# Instructions, inline stacks and probes against LLVM's programs, on every instruction of freshly built programs and
# of the C library.
#
#   bash tests/scripts/binary.sh [BINARY...]     compares these instead; stacks too where they have DWARF
given=()
for path in "$@"; do given+=("$(realpath "$path")"); done
source "$(dirname "$0")/../support/harness.sh"
needs python3 dwz gcc g++ clang-22 clang++-22 ld.lld-22 llvm-{objdump,symbolizer,objcopy,dwp,profgen,readelf}-22

"${CXX:-c++}" -std=c++20 "-O$((${#given[@]} != 0))" -I"$root/include" -DPROFCORE_COMPILED "$root/tests/support/dump-binary.cpp" \
  "$PROFCORE_LIBRARY" -pthread -o dump
agrees() { python3 "$root/tests/support/compare-binary.py" ./dump "$@" || fail "$2 differs"; checks=$((checks + 1)); }

for binary in "${given[@]}"; do
  agrees code "$binary"
  llvm-readelf-22 --sections "$binary" >sections
  if grep -q '\.debug_info' sections; then agrees stacks "$binary"; fi
done
[ ${#given[@]} = 0 ] || exit 0

agrees code "$(gcc -print-file-name=libc.so.6)"
agrees code "$fixtures/binary/aarch64-big.elf"
for name in dwarf5 dwarf4-zlib aarch64-big split; do agrees stacks "$fixtures/binary/$name.elf"; done

cp "$fixtures"/binary/src/* .
clang++-22 -O2 -g -fdebug-info-for-profiling -march=x86-64-v4 shapes.cpp -o clang-cxx
g++ -O2 -g -march=bdver2 shapes.cpp -o gcc-cxx
for binary in clang-cxx gcc-cxx; do agrees code $binary && agrees stacks $binary; done

# compiles NAME COMPILER FLAG...
compiles() { "$2" -O2 -g "${@:3}" first.c second.c -o "$1" && agrees stacks "$1"; }
compiles gcc-4 gcc -gdwarf-4 -gz=zlib
compiles gcc-lto gcc -flto
compiles gcc-split gcc -gsplit-dwarf
compiles gcc-split-4 gcc -gsplit-dwarf -gdwarf-4
compiles clang-lto clang-22 -flto=full -fuse-ld=lld
compiles clang-folded clang-22 -gline-tables-only -ffunction-sections -fuse-ld=lld -Wl,--icf=all,--gc-sections
compiles clang-blocks clang-22 -fbasic-block-sections=all -shared -fPIC
compiles clang-split-4 clang-22 -gsplit-dwarf -gdwarf-4 -fbasic-block-sections=all
./dump stacks clang-split-4 >expected
llvm-dwp-22 -e clang-split-4 -o package
rm clang-split-4-*.dwo
./dump stacks clang-split-4 "" package >got
same expected got
for unit in first second; do cp gcc-split-4-$unit.dwo clang-split-4-$unit.dwo; done
refuses "is from another build" ./dump stacks clang-split-4

# Addresses as an index plus an offset, in a form of their own or as an expression.
compiles clang-indexed clang-22 -mllvm -minimize-addr-in-v5=Form
./dump stacks clang-indexed >expected
clang-22 -O2 -g -mllvm -minimize-addr-in-v5=Expressions first.c second.c -o clang-computed
./dump stacks clang-computed >got && same expected got

# dwz moves what programs have in common to a file of its own, which GNU and DWARF 5 link to differently.
./dump stacks gcc-cxx >expected
for style in "" --dwarf-5; do
  cp gcc-cxx one && cp gcc-cxx two
  dwz $style -m common.debug one two
  ./dump stacks one >got && same expected got
  rm common.debug
  refuses "common.debug', which \`dwz -m\` shares" ./dump stacks one
done

# GCC moves the call of a cold function to a part of its own, which is no entry.
./dump functions gcc-4 >functions
holds functions " entry weigh" " part weigh"

# A stripped program gives the same through its debug file, named or linked, with a build id or only a checksum.
for id in sha1 none; do
  clang-22 -O2 -g first.c second.c -Wl,--build-id=$id -o whole
  ./dump stacks whole >expected
  llvm-objcopy-22 --only-keep-debug whole whole.debug
  llvm-objcopy-22 --strip-all --add-gnu-debuglink=whole.debug whole stripped
  ./dump stacks stripped >got && same expected got
  mkdir -p links && ln -sf ../stripped links/alias
  ./dump stacks links/alias >got && same expected got
  mv whole.debug elsewhere
  ./dump stacks stripped elsewhere >got && same expected got
  cp gcc-4 whole.debug
  refuses "it has no debug information" ./dump stacks stripped
done

clang++-22 -O2 -g -fpseudo-probe-for-profiling -mllvm -hot-cold-split shapes.cpp -o probes-cold
clang-22 -O2 -g -fpseudo-probe-for-profiling -flto=thin -fuse-ld=lld -Wl,-mllvm,-enable-fs-discriminator \
  first.c second.c -o probes-thin
for binary in probes-cold probes-thin; do agrees probes $binary; done

if has rustc; then
  rustc -O -g -C panic=abort -C link-arg=-nostartfiles -C link-arg=-Wl,-e,start sums.rs -o rust
  agrees stacks rust
fi
