# Programs that run llvm-cov give the same reports with the link, and the flags that build systems pass mean the same.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/coverage.sh"
needs clang-22 llvm-profdata-22 c++filt
theirs=$(llvm-config-22 --bindir)
mkdir ours
ln -s "$PROFCORE" ours/llvm-cov
ln -s "$PROFCORE" ours/llvm-profdata

mkdir lib
cat >lib/shared.hpp <<'C'
#define PICK(x) ((x) > 1 && (x) < 9 ? 1 : 2)
template <class T>
int choose(T x) {
  if (x > 0) return PICK(x);
  return 0;
}
inline int unused() { return 1; }
C
printf '#include "lib/shared.hpp"\nstatic int one() { return choose(1); }\nint main() { one(); choose(-1.0); }\n' >a.cpp
printf '#include "lib/shared.hpp"\nint main(int n, char**) { if (n) choose(3L); }\n' >b.cpp
for name in a b; do
  clang-22 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc -fcoverage-compilation-dir=. $name.cpp -o $name
  LLVM_PROFILE_FILE=$name.profraw ./$name
done
llvm-profdata-22 merge a.profraw b.profraw -o all.profdata
in=(-instr-profile all.profdata -object a -object b)

agree export "${in[@]}" -format=lcov -ignore-filename-regex='^/tmp/.+' -ignore-filename-regex 'b\.cpp'
agree export "${in[@]}" -format=lcov -skip-functions -skip-branches
agree export "${in[@]}" --format lcov -summary-only --num-threads 1
agree export "${in[@]}" -skip-expansions -skip-functions -num-threads=2 -compilation-dir="$PWD" -arch=x86_64 -arch=x86_64 -sources lib
agree export -instr-profile=all.profdata a -summary-only -compilation-dir="$PWD" lib/shared.hpp
agree export -empty-profile a
agree report "${in[@]}" -use-color=0 -show-region-summary=false -show-branch-summary=false
agree report "${in[@]}" -use-color=1 -compilation-dir="$PWD"
agree report -instr-profile=all.profdata a -compilation-dir="$PWD" -show-functions -Xdemangler c++filt -Xdemangler -n a.cpp lib
agree show "${in[@]}" -show-instantiations=false "${details[@]}"
agree show "${in[@]}" -Xdemangler=c++filt -Xdemangler=-n -show-line-counts-or-regions
agree show "${in[@]}" -name=choose
agree show "${in[@]}" -name-regex='^main$' -name=one
for least in 10 90; do agree show "${in[@]}" -line-coverage-lt=100 -region-coverage-gt=$least; done
agree show "${in[@]}" -line-coverage-lt=100 -name=choose
agree show "${in[@]}" -compilation-dir="$PWD" -sources lib/shared.hpp
llvm-cov-22 show "${in[@]}" -compilation-dir="$PWD" -show-created-time=false -output-dir=their-text
quietly ./llvm-cov show "${in[@]}" -compilation-dir="$PWD" -show-created-time=false -output-dir=our-text
quietly diff -r their-text/coverage our-text/coverage
quietly ./llvm-cov show "${in[@]}" -format=html -o pages
holds pages/index.html shared.hpp

# LLVM passes over these in silence.
refuses missing.cpp ./llvm-cov report "${in[@]}" -sources missing.cpp
refuses "cannot read this source" ./llvm-cov show "${in[@]}" -compilation-dir=/nowhere

if has grcov; then
  # grcov looks for the two programs in the folder that rustc names.
  mkdir -p rust/lib/rustlib/any
  cat >rust/rustc <<SH
#!/bin/sh
if [ "\$1" = --print ]; then echo "$PWD/rust"; exit; fi
printf '%s\n' 'rustc 1.95.0' 'binary: rustc' 'commit-hash: unknown' 'commit-date: unknown' 'host: any' 'release: 1.95.0'
SH
  chmod +x rust/rustc
  for side in "$theirs" "$PWD/ours"; do
    ln -sfn "$side" rust/lib/rustlib/any/bin
    PATH=$PWD/rust:$PATH exits 0 grcov . --binary-path ./a -t lcov --branch
    sort out >"$(basename "$side").lcov"
  done
  holds ours.lcov SF:lib/shared.hpp BRDA:
  same bin.lcov ours.lcov
fi

has_rustc_22() { rustc -vV | grep -q 'LLVM version: 22' || lacking rustc-of-llvm-22; }
if has cargo-llvm-cov && has rustc && has_rustc_22; then
  mkdir -p crate/src
  printf '[package]\nname = "halves"\nversion = "0.1.0"\nedition = "2021"\n' >crate/Cargo.toml
  cat >crate/src/lib.rs <<'RUST'
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}
pub fn unused() {}
#[test]
fn both() {
    assert_eq!(larger(2, 1), 2);
    assert_eq!(larger(1.0, 2.0), 2.0);
}
RUST
  cargo_with() { LLVM_COV=$1/llvm-cov LLVM_PROFDATA=$1/llvm-profdata cargo llvm-cov "${@:2}" --manifest-path crate/Cargo.toml; }
  exits 0 cargo_with "$PWD/ours" --offline
  holds out lib.rs
  for format in --summary-only --lcov --json --cobertura --codecov --text --show-missing-lines; do
    exits 0 cargo_with "$theirs" report $format
    sed 's/timestamp="[0-9]*"//' out >expected
    exits 0 cargo_with "$PWD/ours" report $format
    same expected <(sed 's/timestamp="[0-9]*"//' out)
  done
  exits 0 cargo_with "$PWD/ours" report --html
  holds crate/target/llvm-cov/html/index.html lib.rs
fi
