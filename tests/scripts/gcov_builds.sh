# Trees that GCC and clang have built with --coverage, as users give them to `cov`.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/small_programs.sh"
needs gcc gcov g++ git
total() { awk -F: -v key="$1" '$1 == key { sum += $2 } END { print sum + 0 }' out; }

# Two directories each have a util.c, and one source is never linked.
project() {
  part "$1"
  mkdir -p src/{a,b} build/{a,b}
  for name in a b; do printf 'int %s(int x) {\n  if (x > 1)\n    return 2;\n  return 3;\n}\n' $name >src/$name/util.c; done
  printf 'int unused(void) {\n  return 1;\n}\n' >src/unused.c
  printf 'int a(int), b(int);\nint main(int n, char** words) {\n  a(n), a(n), b(n);\n  return 0;\n}\n' >src/main.c
  for unit in a/util b/util unused main; do "${@:2}" --coverage -c src/$unit.c -o build/$unit.o; done
  "${@:2}" --coverage build/{a/util,b/util,main}.o -o build/program
}
counts() { echo "$(count a/util.c 2) $(count b/util.c 2) $(count a/util.c 3) $(count unused.c 2)"; }

for compiler in gcc clang-22 "gcc -frandom-seed=1"; do
  # shellcheck disable=SC2086
  project "${compiler// /}" $compiler
  quietly lcov build
  equal "0 0 0 0" "$(counts)"
  GCOV_PREFIX=$PWD/one build/program
  GCOV_PREFIX=$PWD/two GCOV_PREFIX_STRIP=2 build/program x
  quietly lcov build one two
  equal "4 2 2 0" "$(counts)"
  build/program
  (cd src && quietly lcov ../two ../build ../one && equal "6 3 2 0" "$(counts)")
  refuses "needs its notes" lcov one
  warns "for lack of notes" lcov --allow-loss build/a one
  refuses "can't be judged" gate build/a one
done

project mangled gcc -fprofile-dir="$scratch/mangled/data"
build/program
quietly lcov build data
equal "2 1 0 0" "$(counts)"

# Every verb works on these files, beside LLVM's.
project verbs gcc
build/program
printf 'int main(void) {\n  return 0;\n}\n' >src/other.c
instrument src/other.c -o build/other && run build/other
quietly lcov build runs
equal "2 1 0 0 1" "$(counts) $(count other.c 2)"
quietly profcore cov report build runs --missed
holds out unused.c:1-2
quietly profcore cov show build runs src/a
holds out "2|      2|  if (x > 1)"
quietly profcore cov html build runs -o pages
quietly profcore cov export --format=cobertura build
holds out 'condition-coverage="50% (1/2)"'
quietly profcore cov export build -o export.json
quietly python3 -m json.tool export.json
refuses "is 0.01 points under" profcore cov report build runs --fail-under=functions=80.01
refuses -fcondition-coverage profcore cov report build --fail-under=mcdc=1
quietly profcore cov tests build --line=main.c:3
equal build/main.gcda "$(<out)"
refuses "main.gcda" lcov build -o build/main.gcda
refuses "main.c" lcov build -o src/main.c

ln -s build link
quietly lcov link/a/util.gcno build
equal 2 "$(count a/util.c 2)"

# A patch can't be judged by what was built, run or exported before it.
git init -q . && git add src && git -c user.name=test -c user.email=test@example.com commit -qm start
rebuild() { gcc --coverage -c src/a/util.c -o build/a/util.o && gcc --coverage build/{a/util,b/util,main}.o -o build/program; }
quietly lcov build -o before.info
sleep 0.02 && sed -i '1a\  x += 1;' src/a/util.c && sleep 0.02
refuses "no longer fits what was compiled" gate build --since=HEAD
refuses "no longer fits what was compiled" gate before.info --since=HEAD
rebuild
refuses "from another build" gate build --since=HEAD
build/program 2>/dev/null
refuses "may hold the counts of another build" gate build --since=HEAD
rm build/a/util.gcda && build/program
quietly lcov build --since=HEAD
equal "1 1" "$(total LF) $(total LH)"
printf 'static inline int idle(int x) {\n  return x;\n}\n' >>src/a/util.c
rebuild && rm build/a/util.gcda && build/program
refuses "is in no function that a binary has" gate build --since=HEAD

# What an earlier build left behind is left out: a unit of a source as it was, and one of a source that is gone.
project leftovers gcc
build/program
cp build/a/util.gcno build/a/old.gcno && cp build/a/util.gcda build/a/old.gcda
sleep 0.02 && sed -i '1a\  x += 1;' src/a/util.c && rm src/unused.c build/a/util.gcda
rebuild && build/program
warns "2 files left out as from an earlier build" lcov build
equal "2 none" "$(count a/util.c 2) $(count unused.c 2)"

quietly lcov build/b -o before.info
sed -i '1i\\n' src/b/util.c && rm build/b/util.gcda
gcc --coverage -c src/b/util.c -o build/b/util.o
refuses "the tracefiles and the raw files are of different versions" lcov build/b before.info

# No shard of a directory is passed over, whatever has happened to it or lies beside it.
mkdir shards && cp before.info shards/1.info && touch shards/config.h
quietly lcov shards before.info
echo '<html>Not found</html>' >shards/2.info
refuses "2.info:1: not a line of an lcov file" lcov shards

# The recorded directory is wrong under a prefix map, and `..` leaves a linked directory.
part places
mkdir -p src/real/include build
echo 'static int one(void) { return 1; }' >src/real/one.h
echo '#include "../one.h"' >src/real/include/all.h
printf '#include "all.h"\nint main(void) { return one(); }\n' >src/main.c
ln -s real/include src/linked
(cd build && gcc --coverage -ffile-prefix-map="$(dirname "$PWD")=." -I "$(dirname "$PWD")/src/linked" -c "$(dirname "$PWD")/src/main.c" -o mapped.o)
(cd build && gcc --coverage -I ../src/linked -c ../src/main.c)
quietly lcov build/main.gcno
equal "SF:$PWD/src/main.c SF:$PWD/src/real/one.h" "$(grep ^SF: out | xargs)"
exits 0 lcov build/mapped.gcno
holds out "SF:$PWD/src/main.c"

# gcov leaves out the body of a coroutine.
part coroutine
cat >task.cc <<'END'
#include <coroutine>
struct task { struct promise_type {
  task get_return_object() { return {}; } void return_void() {} void unhandled_exception() {}
  std::suspend_never initial_suspend() { return {}; } std::suspend_never final_suspend() noexcept { return {}; } }; };
volatile int sink;
task work(int x) {
  if (x > 5)
    sink = 1;
  sink = 2;
  co_return;
}
int main() { work(1); }
END
g++ -std=c++20 --coverage task.cc -o task && ./task
quietly lcov .
equal "0 1" "$(count task.cc 8) $(count task.cc 9)"

# A function counts once, whichever compilers have it.
clang++-22 -std=c++20 -fprofile-instr-generate -fcoverage-mapping task.cc -o ../mapped && (cd .. && run mapped)
quietly profcore cov report --format=wide . ../mapped ../runs task.cc
equal 7 "$(awk '$1 == "TOTAL" { print $5 }' out)"

# Templates, lambdas, exceptions and the standard library, with and without inlining.
part library
cat >library.cc <<'END'
#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
int main() {
  std::map<std::string, int> seen;
  for (int i = 0; i < 50; ++i) try {
    if (i % 7 == 0) throw std::runtime_error(std::to_string(i));
    seen[std::to_string(i % 9)] += std::max(i, 3, [](int a, int b) { return a < b; });
  } catch (const std::exception& error) { seen.erase(error.what()); }
}
END
for level in -O0 -O2; do
  g++ $level --coverage library.cc -o library$level && ./library$level
done
gcov -b -j -t ./*.gcno >gcov.json
quietly lcov --exception-branches --no-markers . -o library.info
quietly "$root/tests/support/compare-gcov.py" library.info gcov.json
