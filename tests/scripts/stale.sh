# Profiles a program, edits and rebuilds it, carries the profile over, and optimizes the new binary with it.
source "$(dirname "$0")/../support/harness.sh"
needs clang-22 llvm-config-22 llvm-bolt-22 python3
bolt() { "$(llvm-config-22 --bindir)/llvm-bolt" "$@"; }
build() { clang-22 -O2 -fno-pie -no-pie -Wl,--emit-relocs "$fixtures/bolt/machine.c" "$@"; }
new='new build; $(false)'  # It must reach llvm-bolt as it is.

build -o old
exits 0 bolt old -instrument -o instrumented --instrumentation-file="$PWD/run.fdata"
./instrumented >wanted
quietly profcore merge run.fdata run.fdata -o old.fdata
exits 0 bolt old -data old.fdata -w once.yaml -o /dev/null --stale-threshold=0
quietly profcore merge once.yaml once.yaml -o old.yaml
exits 0 bolt old -data old.yaml -o /dev/null --stale-threshold=0

build -DNEW -o "$new"
quietly profcore describe "$new" -o new.yaml
exits 0 profcore retarget old.yaml new.yaml -o carried.yaml
holds err "inferred"
exits 0 bolt "$new" -data carried.yaml -o optimized --stale-threshold=0 -reorder-blocks=ext-tsp -split-functions \
  -reorder-functions=cdsort
lacks out "was ignored"
holds out "basic block reordering modified layout"
same wanted <(./optimized)
warns "-w OLD.yaml" profcore retarget old.fdata new.yaml -o partly.yaml
exits 0 bolt "$new" -data partly.yaml -o /dev/null --stale-threshold=0

# The first part of the report is what llvm-bolt prints.
figures() { sed -E 's/^BOLT-[A-Z]+: |^ +//; s/\. Use -report.*|\.$//' | grep -E 'non-empty|be optimized|possibly stale|^inferred profile|was ignored' | sort; }
for flags in "" "--infer-stale-profile --match-profile-with-function-hash" --name-similarity-function-matching-threshold=9; do
  # shellcheck disable=SC2086
  warns "possibly stale" profcore stale old.yaml new.yaml $flags
  # shellcheck disable=SC2086
  same <(bolt "$new" -data old.yaml -o /dev/null --lite=0 $flags 2>&1 | figures) <(figures <out)
done

refuses "exceed specified threshold of 5%" profcore stale old.yaml new.yaml --stale-threshold=5 --report-stale
equal execute/1 "$(grep -A1 '^Stale functions' out | awk 'END { print $2 }')"
holds out "find_slot/1 -> find_variable_slot/1" "hash: the same hash"
quietly profcore stale carried.yaml new.yaml --stale-threshold=0
exits 0 profcore stale old.yaml new.yaml --json
python3 -c '
import json
report = json.load(open("out"))
assert abs(sum(report[fate]["percent_of_weight"] for fate in "exact renamed inferred invalid unmatched".split()) - 100) < 1e-6'
quietly profcore stale new.yaml new.yaml
lacks out nan


# One command does it all from fdata and the two binaries.
exits 0 profcore retarget old.fdata --old-binary=old --binary="$new" -o direct.yaml
exits 0 profcore retarget once.yaml new.yaml
same out direct.yaml
refuses "must be the one that was profiled" profcore retarget old.fdata --old-binary="$new" new.yaml

# Either format can be turned into the other, and llvm-bolt then finds the same counts.
quietly profcore merge --yaml --profiled-binary=old old.fdata
same once.yaml out
quietly profcore merge --fdata --profiled-binary=old once.yaml -o back.fdata
exits 0 bolt old -data back.fdata -w again.yaml -o /dev/null --stale-threshold=0
same <(grep -E 'name:|exec:|succ:' once.yaml) <(grep -E 'name:|exec:|succ:' again.yaml)
quietly profcore overlap --json back.fdata old.fdata
python3 -c 'import json; edges = json.load(open("out"))["edges"]; assert edges > 0.95, edges'
refuses "needs --profiled-binary" profcore merge --yaml old.fdata
refuses "does not fit this binary" profcore merge --fdata --profiled-binary="$new" once.yaml

refuses "install it" env PATH=/nonexistent "$PROFCORE" describe old
refuses "failed with status 1" profcore describe old --llvm-bolt=false
refuses "ELF" profcore describe old.yaml

# A function that llvm-bolt cannot rewrite is in none of its figures.
clang-22 -O2 -fpie -pie -Wl,--emit-relocs "$fixtures/bolt/threaded.c" -o old
clang-22 -O2 -fpie -pie -Wl,--emit-relocs "$fixtures/bolt/threaded.c" -o new -DNEW
exits 0 bolt old -instrument -o instrumented --instrumentation-file="$PWD/run.fdata"
./instrumented
exits 0 bolt old -data run.fdata -w old.yaml -o /dev/null
quietly profcore describe new -o new.yaml
equal 1 "$(grep -c 'rewritable: *false' new.yaml)"
exits 0 profcore stale --stale-threshold=5 old.yaml new.yaml
same <(bolt new -data old.yaml -o /dev/null --lite=0 2>&1 | figures) <(figures <out | grep -vE '^0 ')
