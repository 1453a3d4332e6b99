# Generated programs log each statement as it runs, which gives the true count of its line. SEEDS="$(seq 100)" tries more.
. "$(dirname "$0")/../support/harness.sh"
needs clang-22 clang++-22 llvm-cov-22 python3

for seed in ${SEEDS:-1 2 3}; do
  for language in c cpp; do
    name=seed-$seed-$language
    "$root/tests/support/make-statements" "$seed" $language >$name.$language
    [ $language = c ] && compiler=clang-22 || compiler=clang++-22
    $compiler -w -fprofile-instr-generate -fcoverage-mapping $name.$language -o $name
    LLVM_PROFILE_FILE=$name.profraw ./$name >$name.log
    quietly profcore cov export --format=lcov $name $name.profraw -o ours.info
    profcore merge --for-llvm=22 $name.profraw -o $name.profdata
    llvm-cov-22 export -format=lcov $name -instr-profile $name.profdata >theirs.info
    quietly python3 "$root/tests/support/check-statements.py" $name.$language $name.log ours.info theirs.info
  done
done

build() { clang-22 -w -fprofile-instr-generate -fcoverage-mapping "$@"; }
# counts BINARIES PROFILE
counts() { exits 0 profcore cov export --format=lcov "$@" -o counts.info; sed -n 's/^DA://p' counts.info | xargs; }

# The brace after a label's `return` does not take the count of the code that the `goto` passed over.
printf 'int g;\nint main(int c) {\n  if (c)\n    goto out;\n  g++;\nout:\n  return 0;\n}\n' >label.c
build label.c -o label
LLVM_PROFILE_FILE=label.profraw ./label
equal "2,1 3,1 4,1 5,0 6,1 7,1" "$(counts label label.profraw)"

# A comment or a directive that now stands where a brace stood shows that a binary is from an earlier build.
for line in '// text' '/* text */' '#undef TEXT'; do
  rm -rf builds && mkdir builds
  printf 'int main(void)\n{\n  return 0;\n}\n' >moved.c
  build moved.c -o builds/old
  sed -i "1i $line\n$line\n$line\n$line" moved.c
  build moved.c -o builds/new
  LLVM_PROFILE_FILE=moved.profraw builds/new
  equal "6,1 7,1 8,1" "$(counts builds moved.profraw)"
done

# An edit after the build that moves a condition fails a patch's gate, though the function's ends still fit.
printf 'int main(int count) {\n  if (count)\n    count = 0;\n  return count;\n}\n' >edited.c
build edited.c -o edited
LLVM_PROFILE_FILE=edited.profraw ./edited
gate() {
  diff -u /dev/null edited.c >edited.diff || true
  profcore cov report edited edited.profraw --patch=edited.diff --fail-under=lines=100 --report=edited.json
}
quietly gate
sed -i 's/if (count)/while (count > 9)/' edited.c
if gate >out 2>err; then fail "the gate passed on a source that was edited after the build"; fi
holds edited.json '"changed"'

# The brace of an `if` whose condition always held has run, although rustc maps the absent `else` to it.
needs rustc
printf 'fn main() {\n    if std::env::args().len() == 1 {\n        println!();\n    }\n}\n' >brace.rs
rustc -Cinstrument-coverage brace.rs
LLVM_PROFILE_FILE=brace.profraw ./brace >/dev/null
equal "1,1 2,1 3,1 4,1 5,1" "$(counts brace brace.profraw)"
