# Exports of shards, in any order and tree, give the lines and functions of one report over the raw files.
. "$(dirname "$0")/../support/harness.sh"
needs g++ clang++-22

cat >shared.hpp <<'END'
template <class T>
T twice(T x)
{
  if (x > 2 && x < 100) return x;
  return [](T y) { return y + y; }(x);
}
template <class T>
T twice(T x, T y) { return x + y; }
static int local(int x)
{ return x + 1;
}
struct shape {
  virtual ~shape() {}
  int area(int x) { return x; }
  int area(double) { return 0; }
};
END
lcov_of() { profcore cov export --format=lcov "$@"; }
# A function is named after the first of its instantiations.
counts() { grep -E '^(SF|DA|FN|FNDA|FNF|FNH):' "$1"; }
types=(int double long)
for i in 0 1 2; do
  printf '#include "shared.hpp"\nint main(int n, char**)\n{\n  %s x = n + %s;\n  shape s;\n  return !twice(x) + !local(s.area(n)) %s;\n}\n' \
    "${types[i]}" $i "$([ $i = 0 ] || echo '+ !twice(x, x)')" >test$i.cpp
  mkdir -p {gcc,clang}/$i
  g++ --coverage test$i.cpp -o gcc/$i/test && gcc/$i/test
  clang++-22 -fprofile-instr-generate -fcoverage-mapping test$i.cpp -o clang/$i/test
  LLVM_PROFILE_FILE=clang/$i/run.profraw clang/$i/test
  for compiler in gcc clang; do quietly lcov_of $compiler/$i -o $compiler$i.info; done
done

for compiler in gcc clang; do
  quietly lcov_of $compiler -o $compiler.info
  for order in '0 1 2' '2 0 1' '1 2 0'; do
    set -- $order
    quietly lcov_of $compiler{$1,$2,$3}.info
    same <(counts $compiler.info) <(counts out)
    quietly lcov_of $compiler{$1,$2}.info -o pair.info
    quietly lcov_of $compiler$3.info pair.info
    same <(counts $compiler.info) <(counts out)
    quietly lcov_of $compiler/$3 pair.info
    same <(counts $compiler.info) <(counts out)
  done
  # A tracefile's branches join those of the raw files where the lines are alike.
  quietly lcov_of $compiler/0 ${compiler}0.info
  same <(grep -E '^BR[FH]' ${compiler}0.info) <(grep -E '^BR[FH]' out)
done
quietly lcov_of gcc clang -o mixed.info
quietly lcov_of {gcc,clang}{0,1,2}.info
same <(counts mixed.info) <(counts out)

cp gcc0.info gcc/0/lcov.info
warns 'passed over' lcov_of gcc
same gcc.info out

sed -i '1i // One more line.' shared.hpp
g++ --coverage test0.cpp -o gcc/0/test
rm gcc/0/{*.gcda,lcov.info}
quietly lcov_of gcc/0 -o later.info
refuses 'gcc0.info and later.info are of different versions' lcov_of later.info gcc0.info

if has genhtml; then
  printf '%s\n' "SF:$PWD/test0.cpp" DA:6,1 MCDC:6,1,{t,f},1,0,0 end_of_record >conditions.info
  quietly lcov_of gcc1.info conditions.info -o all.info
  holds all.info MCDC:6,1,t,1,0,0
  quietly genhtml --branch-coverage all.info -o pages
fi
