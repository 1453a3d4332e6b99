# The names of real C++20 and Rust programs, against other demanglers.
. "$(dirname "$0")/../support/harness.sh"
needs python3 nm c++filt clang++-22 llvm-cxxfilt-22

# compare OBJECT: views a profile with each of its functions.
compare() {
  { echo :ir; nm "$1" | awk '$2 ~ /^[tTwW]$/ && $3 ~ /^_[ZR][^.]*$/ { print $3 "\n1\n1\n1" }'; } >names.proftext
  quietly profcore export --json names.proftext -o names.json
  quietly python3 "$root/tests/support/compare-names.py" names.json
}

clang++-22 -std=c++20 -c "$fixtures/view/modern.cpp" -o modern.o
compare modern.o
quietly profcore top -n 0 --by=template names.proftext
holds out "shapes::twice<>" "shapes::box<>::each<>" "std::ranges::__sort_fn::operator()<>"

if has rustc; then
  cat >words.rs <<'RUST'
use std::collections::BTreeMap;
fn größte<const N: usize>(all: [u8; N], key: &dyn Fn(&u8) -> i32) -> Option<u8> { all.into_iter().max_by_key(key) }
pub fn count(text: &str) -> usize {
    let mut seen = BTreeMap::new();
    text.split(' ').for_each(|word| *seen.entry(word).or_insert(0) += 1);
    seen.len() + größte([1, 2], &|byte| -i32::from(*byte)).map_or(0, usize::from)
}
RUST
  for flag in -Copt-level=0 -Csymbol-mangling-version=v0; do
    rustc --edition=2021 --crate-type=lib --emit=obj $flag words.rs -o words.o
    compare words.o
  done
fi
