# A two-level merge under GNU parallel equals one merge, and very many files need few descriptors.
. "$(dirname "$0")/../support/harness.sh"
needs parallel python3
cases=$fixtures/instr/cases

mkdir runs shards
for i in {1..12}; do for run in ir ir-run2 vtable shared-lib; do cp "$cases/clang22-$run.profraw" "runs/$run-$i.profraw"; done; done
quietly profcore merge runs -o once.profdata
find runs -name '*.profraw' | HOME=$scratch parallel -N 7 "'$PROFCORE'" merge {} -o shards/{#}.profdata
equal 7 "$(ls shards | wc -l)"
quietly profcore merge shards -o twice.profdata
same once.profdata twice.profdata

files=$(scaled 10000)
python3 - "$cases/clang22-ir.profraw" "$files" <<'PY'
import os, shutil, sys
for group in range(10):
    os.makedirs(f"many/{group}")
    first = shutil.copyfile(sys.argv[1], f"many/{group}/0")
    for i in range(1, int(sys.argv[2])):
        os.link(first, f"many/{group}/{i}")
PY
with_few_descriptors() { (ulimit -n 32 && "$@"); }
# Hard links count when each is named.
find many -type f >list
quietly with_few_descriptors profcore merge -j 4 -f list many -o many.profdata
quietly profcore merge --weighted-input=$((10 * files)),"$cases/clang22-ir.profraw" -o weighted.profdata
for name in weighted many; do profcore show --all-functions --counts $name.profdata >$name.txt; done
same weighted.txt many.txt
