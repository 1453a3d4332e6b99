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
  warns "for lack of notes" lcov build/a one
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
refuses "tell the tests apart" profcore cov tests build --line=main.c:3
refuses "main.gcda" lcov build -o build/main.gcda
refuses "main.c" lcov build -o src/main.c

# A patch can't be judged by what was built before it.
git init -q . && git add src && git -c user.name=test -c user.email=test@example.com commit -qm start
sed -i '1a\  x += 1;' src/a/util.c
touch -d '1 hour ago' build/a/util.gcno
refuses "no longer fits what was compiled" gate build runs --since=HEAD
gcc --coverage -c src/a/util.c -o build/a/util.o
refuses "from another build" gate build runs --since=HEAD
gcc --coverage build/{a/util,b/util,main}.o -o build/program && build/program 2>/dev/null
quietly lcov build runs --since=HEAD
equal "1 1" "$(total LF) $(total LH)"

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
