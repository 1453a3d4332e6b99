# The link named gcov: its command line, bad input, and the programs that call it.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/gcov.sh"
needs gzip python3
cd -P .
top=$PWD
mkdir bin
for name in gcov gcov-15 aarch64-linux-gnu-gcov-12 llvm-cov llvm-cov-14; do ln -s "$PROFCORE" bin/$name; done
gcov() { "$top/bin/gcov" "$@"; }
find "$releases/src" -type f -exec touch -t 202001010000 {} +
enter() { cd "$releases/$1" && cp -Rp ../src/. .; }

enter gcc-15
for name in gcov gcov-15 aarch64-linux-gnu-gcov-12; do
  quietly "$top/bin/$name" -t conds.c
  same conds.expected.gcov out
done
quietly gcov -abcfu -o. second.cpp
same second.expected.summary out
quietly gcov second --all --branch-c --branch-p --function --uncond --object-directory .
same second.expected.summary out
quietly "$top/bin/llvm-cov" gcov -t -demangled-names -b second.o
holds out "function second(int) called 3"
lacks out fallthrough
refuses "--prime-paths-lines is not supported" gcov --prime-paths-lines=both conds.c
refuses "-e is not supported: profcore does not list prime paths" gcov -be conds.c
refuses "several flags begin with '--branch'" gcov --branch conds.c
refuses "unknown flag '-z'" gcov -az conds.c
refuses "-o needs a value" gcov conds.c -o
refuses "no input" gcov -b
refuses absent.gcno gcov absent.c
warns "cannot open data file, assuming not executed" gcov never.c
warns "already read" gcov -t conds.c conds.gcda
same conds.expected.gcov out
quietly gcov -tb --include='^(both|masked)$' --exclude=mask conds.c
equal "function both" "$(grep -o '^function [a-z]*' out)"
quietly gcov -tbM --include='larger<long>' second.o
equal 1 "$(grep -c ^function out)"

quietly gcov -l second.cpp
holds out "Creating 'second.cpp##shapes.hpp.gcov'" "Creating 'second.cpp.gcov'"
quietly gcov -x -j second.gcda
holds out "Creating 'second##$(python3 -c 'import hashlib; print(hashlib.md5(b"second.gcda").hexdigest())').gcov.json.gz'"
ln -s conds.c conds.c.gcov
refuses "would replace a file that this job reads" gcov conds.c
same ../src/conds.c conds.c
rm conds.c.gcov
printf '\033]0;title\a\n' >conds.c
warns "it is newer than conds.gcno" eval 'touch -t 202001010000 conds.gcno; gcov -tk conds.c'
holds out '1:\x1b]0;title\x07'
rm conds.c
warns "cannot open source file conds.c" gcov -t conds.gcda

# What -j and -i mean depends on the release. The long flags give JSON for all.
enter gcc-10
quietly gcov -tj conds.c
same conds.expected.gcov out
enter clang-14
quietly "$top/bin/llvm-cov-14" gcov -t second.o
same second.expected.gcov out
for flags in "1 --json-format" "2 --json-format --condition"; do
  quietly gcov -tb ${flags:2} "$releases"/{gcc-7,gcc-8,gcc-9,gcc-13,clang-9,clang-22}/idle.gcda
  equal "$(printf "${flags:0:1} idle.c 2 %.0s" 1 2 3 4 5 6 | xargs)" "$(python3 -c '
import json
for unit in map(json.loads, open("out")):
    print(unit["format_version"], unit["files"][0]["file"], sum(len(line["branches"]) for line in unit["files"][0]["lines"]))' | xargs)"
done
# fastcov takes the first three numbers.
quietly gcov -v
equal 16.1.0 "$(grep -oE '[0-9]+\.[0-9]+\.[0-9]+' out | sed -n 1p)"
holds out "JSON format version: 2"

enter traps
for trap in "stale every checksum still matches" "cut cut short" "hollow is empty"; do
  read -r name cause <<<"$trap"
  for format in -b -j; do
    refuses "$cause" gcov -t $format "$name.gcno"
    holds err "$name.gcda"
    equal "" "$(cat out)"
  done
done
warns -fprofile-update=atomic gcov -tbj race.gcno
lacks out ': -'
lacks out ': 18446'
quietly gcov -n a/util.gcno b/util.gcno
holds out "File '/src/a/util.c'" "File '/src/b/util.c'"

# A build out of the tree, with the gcov of its compiler as the oracle.
needs g++ gcov
cd "$top" && mkdir -p project/build && cd project
cp -p "$releases"/src/{first.cpp,second.cpp,shapes.hpp} .
(cd build && g++ -w --coverage -c ../{first,second}.cpp && g++ --coverage {first,second}.o -o program && ./program)
own=$(type -P gcov)
for flags in "-abcfu" "-lp -s .. -r" "-bmx"; do
  for program in "$own" "$top/bin/gcov"; do
    (cd build && exits 0 "$program" $flags first.gcda second.gcda && tail -n +1 out ./*.gcov && rm -f ./*.gcov .*.gcov) >"$top/got"
    [ "$program" != "$own" ] || mv "$top/got" "$top/wanted"
  done
  same "$top/wanted" "$top/got"
done
# The sources are found from another directory too.
quietly gcov -t build/second.gcda
holds out "Source:$PWD/second.cpp" "3:   12:int second(int x) {"

if has lcov; then
  capture() { exits 0 lcov -q -c -d build --rc lcov_branch_coverage=1 --gcov-tool "$1" -o "$2" "${@:3}" && sort -o "$2" "$2"; }
  capture "$own" wanted.info
  capture "$top/bin/gcov" got.info
  holds got.info DA:12,3 BRDA:7,
  same wanted.info got.info
  mkdir mixed && cp "$releases/gcc-7"/conds.gc?? "$releases/clang-22"/flow.gc?? "$releases/gcc-8"/jumps.gc?? mixed
  exits 0 lcov -q -c -d mixed -b "$releases/src" --gcov-tool "$top/bin/gcov" -o mixed.info
  holds mixed.info "SF:$releases/src/"{conds,flow,jumps}.c FNDA:3,both
fi
if has gcovr; then
  exits 0 gcovr --gcov-executable "$own" --csv wanted.csv build
  exits 0 gcovr --gcov-executable "$top/bin/gcov" --csv got.csv build
  holds got.csv first.cpp second.cpp shapes.hpp
  same wanted.csv got.csv
fi

# Empty notes stop nothing. A copy of a tree shows its own source, and a header behind a link is one file.
needs gcc
mkdir "$top/first" && cd "$top/first" && ln -s first ../link
echo 'static int h(int x) { return x; }' >h.h
echo '#include "h.h"
int a(void) { return h(1); }' >a.c
echo '#include "h.h"
int main(void) { return h(0); }' >b.c
gcc --coverage -c a.c && (cd ../link && gcc --coverage -c b.c) && gcc --coverage a.o b.o -o program && ./program
: >empty.gcno
warns "empty.gcno: the notes are empty" gcov ./*.gcno
equal 1 "$(grep -c "^File '.*h.h'" out)"
cp -a ../first ../second && sleep 0.02 && echo '// edited' >b.c && cd ../second
quietly gcov -t b.c
holds out "int main"
