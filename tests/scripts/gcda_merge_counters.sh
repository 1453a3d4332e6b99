# Merged .gcda files of every release hold what gcov-tool or the program itself makes of the same runs.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/gcov.sh"
needs python3
gcda() { python3 -S "$root/tests/support/gcda.py" "$@"; }
same_counters() { equal "$(gcda counters "$1" | grep -v ^summary)" "$(gcda counters "$2" | grep -v ^summary)"; }

# One file comes out as it went in.
for file in "$releases"/*-[0-9]*/{first,empty,conds}.gcda; do
  [ -f "$file" ] || continue
  quietly profcore merge "$file" -o sum.gcda
  same "$file" sum.gcda
done

for release in 7 8 9 10 11 12 12-powerpc 13 14 15 16; do
  runs=$releases/gcc-$release/runs
  for name in values conds; do
    one=$runs/$name.run1.gcda two=$runs/$name.run2.gcda
    quietly profcore merge "$one" "$two" -o $name.gcda
    quietly profcore merge --weighted-input=2,"$one" --weighted-input=3,"$two" -o weighted.gcda
    quietly profcore merge "$two" "$one" "$two" "$one" "$two" -o repeated.gcda
    same weighted.gcda repeated.gcda
  done
  same "$runs/conds.both.gcda" conds.gcda
  case $release in 1[1-6]) same "$runs/conds.merged.gcda" conds.gcda ;; esac
  same_counters "$runs/conds.weighted.gcda" weighted.gcda
  # gcov-tool 10 loses values.
  same_counters "$runs/values.$([ $release = 10 ] && echo both || echo merged).gcda" values.gcda
done

# gcov-tool has turned a big-endian file round.
quietly profcore merge "$releases"/gcc-12-powerpc/runs/conds.{run1,merged}.gcda -o one.gcda
quietly profcore merge "$releases"/gcc-12-powerpc/runs/conds.{merged,run1}.gcda -o two.gcda
same one.gcda two.gcda
for release in 9 14 22; do
  quietly profcore merge --weighted-input=5,"$releases/clang-$release/flow.gcda" -o sum.gcda
  exits 0 gcda counters sum.gcda
  grep -qE '^summary (0 0 )?5 ?' out || fail "the runs of clang $release are not weighted"
done

# A value that is rare in each run, and the most common in all, survives the cut.
for run in 1 2 3; do gcda make run$run.gcda function=1 3=97,32,7,4$(printf ',%s,5' $(seq ${run}01 ${run}31)); done
quietly profcore merge run{1,2,3}.gcda -o sum.gcda
exits 0 gcda counters sum.gcda
holds out "kind3 (-291, [(7, 12), (301, 5)"

# Zeros that a file only claims take no memory, and counts stop at the largest that a reader takes.
gcda make zeros.gcda function=1 zeros=268000000
quietly profcore merge zeros.gcda zeros.gcda -o sum.gcda
equal "$(wc -c <zeros.gcda)" "$(wc -c <sum.gcda)"
gcda make large.gcda function=1 0=$((1 << 59)),1
warns "stopped at their largest value" profcore merge --weighted-input=64,large.gcda -o sum.gcda
exits 0 gcda counters sum.gcda
holds out "kind0 $(((1 << 60) - 1)) 64"

gcda make bad.gcda function=1 0=-1
refuses "bad.gcda: offset 0x20: a counter is 0xffffffffffffffff" profcore merge bad.gcda -o sum.gcda
gcda make bad.gcda function=1 3=5,1000000000000,1,1
refuses "go past the end of their record" profcore merge bad.gcda -o sum.gcda
gcda make bad.gcda function=1 8=1
refuses "kind 8 of GCC 12 cannot be merged" profcore merge bad.gcda -o sum.gcda
