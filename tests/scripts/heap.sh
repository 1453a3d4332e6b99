# Heap profiles: what llvm-profdata reads from our files and we from its, and the hints that clang gives with each.
. "$(dirname "$0")/../support/harness.sh"
needs clang++-22 llvm-profdata-22 python3 taskset
cp "$fixtures/instr/src/heap.cpp" .
flags=(-O2 -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer -fno-optimize-sibling-calls)
build() { clang++-22 "${flags[@]}" -fmemory-profile -Wl,--build-id heap.cpp -o "$@"; }
# On one processor, since LLVM loses the migrations of later dumps.
run() { MEMPROF_OPTIONS=log_path=stdout taskset -c "$(cut -d ' ' -f 39 /proc/self/stat)" "./$1" "${@:3}" >"$2.raw"; }
# meaning PROFILE: LLVM's reading of it, with one line for each allocation and call, sorted
meaning() {
  llvm-profdata-22 show --memory "$1" | python3 -c 'import re, sys
heap, *data = sys.stdin.read().replace("\n...\n", "").split("\nDataAccessProfiles:")
head, *functions = re.split(r"\n  - (?=GUID)", heap)
items = [re.split(r"\n      - ", re.sub(r"\n    (Alloc|Call)Sites:", "", each)) for each in functions]
print(head, *sorted(repr((each[0], item)) for each in items for item in each[1:]), *data, sep="\n")'
}
# agree FLAG...: both tools merge, and each reads both results
agree() {
  llvm-profdata-22 merge "$@" -o theirs.profdata
  exits 0 profcore merge "$@" -o ours.profdata
  same <(meaning theirs.profdata) <(meaning ours.profdata)
  for side in ours theirs; do
    quietly profcore show --memory $side.profdata
    same <(llvm-profdata-22 show --memory $side.profdata) out
  done
}
hints() {
  quietly clang++-22 "${flags[@]}" -fmemory-profile-use="$1" -mllvm -memprof-ave-lifetime-cold-threshold=0 -S -emit-llvm heap.cpp -o -
  holds out '!"cold"' '!"notcold"' '!callsite'
  cat out
}

build app && run app one && run app twice dump more
build fixed -no-pie && run fixed fixed
for input in app:one app:twice fixed:fixed; do
  quietly profcore show --profiled-binary="${input%:*}" "${input#*:}.raw"
  same <(llvm-profdata-22 show --memory --profiled-binary="${input%:*}" "${input#*:}.raw") out
done
for version in 2 3 4; do
  agree --profiled-binary=app one.raw --memprof-version=$version --memprof-full-schema
  agree --profiled-binary=app one.raw --memprof-version=$version
  hints theirs.profdata >theirs.ll && hints ours.profdata >ours.ll && same theirs.ll ours.ll
done
build counted -mllvm -memprof-histogram && run counted counted
quietly profcore show --profiled-binary=counted counted.raw
same <(llvm-profdata-22 show --memory --profiled-binary=counted counted.raw | grep Values:) <(grep Values: out)

# Several runs, in any order and on any number of threads, beside counters.
run app two
clang++-22 -O2 -fprofile-generate heap.cpp -Wl,--unresolved-symbols=ignore-all -no-pie -o trained && LLVM_PROFILE_FILE=counts.profraw ./trained
agree -j 3 --profiled-binary=app one.raw two.raw counts.profraw  # Each of LLVM's threads keeps only one heap profile.
hints theirs.profdata >theirs.ll && hints ours.profdata >ours.ll && same theirs.ll ours.ll
same <(llvm-profdata-22 show --all-functions --counts theirs.profdata) <(llvm-profdata-22 show --all-functions --counts ours.profdata)
quietly profcore merge -j3 --profiled-binary=app counts.profraw two.raw one.raw -o again.profdata
same ours.profdata again.profdata
quietly profcore merge --profiled-binary=app one.raw -o first.profdata
quietly profcore merge --profiled-binary=app first.profdata two.raw counts.profraw -o again.profdata
same ours.profdata again.profdata

# YAML, also as `show` prints it.
agree "$fixtures/instr/heap/all.yaml" --memprof-version=4
profcore show --memory ours.profdata >printed.yaml
quietly profcore merge printed.yaml -o again.profdata
same ours.profdata again.profdata
quietly profcore show --json printed.yaml
equal "1 [True, False]" "$(python3 -c 'import json; j = json.load(open("out")); print(j["summary"]["cold_contexts"], sorted((a["cold"] for a in j["functions"][0]["allocations"]), reverse=True))')"

warns "leaves out callees and static data" profcore merge --for-llvm=20 printed.yaml -o lossy.profdata
warns "leaves out the heap profile" profcore merge --text first.profdata
warns "leaves out the heap profile" profcore merge --for-llvm=18 first.profdata -o lossy.profdata
refuses "needs --profiled-binary=EXE; the program that wrote this one has the build id" profcore merge one.raw -o lost
refuses "fixed is not the program that wrote this profile" profcore merge --profiled-binary=fixed one.raw -o lost
refuses "trained: it has no" profcore merge --profiled-binary=trained one.raw -o lost
refuses "holds no heap profile" profcore show --memory counts.profraw
refuses "has no counters" profcore overlap one.raw two.raw
