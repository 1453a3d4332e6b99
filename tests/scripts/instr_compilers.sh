# Each installed clang accepts our default merge of its own profiles, and llvm-cov reports the same from it.
. "$(dirname "$0")/../support/harness.sh"
needs clang-22 llvm-profdata-22 llvm-cov-22
cp "$fixtures"/instr/src/{basic,mcdc}.c .

# train RELEASE FLAG...: builds `program`, and runs it twice into `runs`
train() {
  rm -rf runs
  "clang-$1" "${@:2}" -o program
  LLVM_PROFILE_FILE=runs/1.profraw ./program >/dev/null
  LLVM_PROFILE_FILE=runs/2.profraw ./program 7 >/dev/null
}
has_runtime() { echo 'int main(void) {}' | "clang-$1" -x c -fprofile-generate - -o program 2>/dev/null || lacking "libclang-rt-$1-dev"; }
# optimizes RELEASE FLAG...: with no function missing or out of date, and with the counts applied
optimizes() {
  quietly "clang-$1" -Werror -Wprofile-instr-{out-of-date,unprofiled,missing} -mllvm -pgo-warn-missing-function \
    -fprofile-use=ours.profdata "${@:2}" -S -emit-llvm -o optimized.ll
  holds optimized.ll '"function_entry_count", i64 107'
}

tested=()
for release in 14 16 19 22; do
  has clang-$release && has_runtime $release || { [ $release != 22 ] || fail "clang 22 has no profile runtime"; continue; }
  for mode in -fprofile-instr-generate -fprofile-generate; do
    train $release -O2 $mode basic.c
    exits 0 profcore merge runs -o ours.profdata
    optimizes $release -O2 basic.c
  done
  tested+=($release)
done
echo "accepted by clang ${tested[*]}"

# The context-sensitive second round.
mv ours.profdata first.profdata
train 22 -O2 -fprofile-use=first.profdata -fcs-profile-generate basic.c
quietly profcore merge first.profdata runs -o ours.profdata
optimizes 22 -O2 basic.c

for source in basic.c mcdc.c; do
  train 22 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc $source
  exits 0 profcore merge runs -o ours.profdata
  llvm-profdata-22 merge runs -o theirs.profdata
  for side in ours theirs; do llvm-cov-22 export program -instr-profile=$side.profdata >$side.json; done
  same theirs.json ours.json
  quietly profcore merge --for-llvm=22 runs -o ours.profdata
  same theirs.profdata ours.profdata
done

# One source file, compiled by an absolute and by a relative path.
train 22 -O2 -fprofile-generate "$PWD/basic.c" && mv runs absolute
train 22 -O2 -fprofile-generate basic.c
warns "map '$PWD/' to '' with --path-prefix-map=OLD=NEW" profcore merge absolute runs -o ours.profdata
quietly profcore merge absolute runs --path-prefix-map="$PWD/=" -o joined.profdata
quietly profcore merge runs runs -o expected.profdata
for name in expected joined; do profcore show --all-functions --counts --ic-targets $name.profdata >$name.txt; done
same expected.txt joined.txt

# Objects of two releases in one program, which may crash once it has written its records.
if has clang-16; then
  clang-16 -fprofile-instr-generate -c "$fixtures/instr/src/lib.c"
  clang-22 -fprofile-instr-generate basic.c lib.o -o program
  bash -c 'LLVM_PROFILE_FILE=mixed.profraw ./program; true' >/dev/null 2>&1
  refuses "different compiler releases were mixed" profcore merge mixed.profraw -o ours.profdata
fi
