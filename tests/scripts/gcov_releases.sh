# The notes and data of every release give the counts of that release's own gcov, and each trap is named.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/gcov.sh"
needs python3
cd -P .
lcov() { profcore cov export --format=lcov --no-markers --report=account.json "$@"; }
gate() { profcore cov report --no-markers --fail-under=lines=0 "$@"; }
fates() { python3 -c 'import json, sys; print(*(each["fate"] for each in json.load(open("account.json"))[sys.argv[1]]))' "$1"; }
total() { awk -F: -v key="$1" '$1 == key { sum += $2 } END { print sum + 0 }' out; }

pairs=()
for expected in "$releases"/*/*.expected.{json,intermediate}; do
  notes=${expected%.expected.*}.gcno
  # Clang's counters don't balance after longjmp and exit. llvm-cov shows the negative counts as positive.
  case $notes in */clang-[12]*/jumps.gcno) warns "negative counts" lcov "$notes" && continue ;; esac
  quietly lcov --exception-branches "$notes" -o "$notes.info"
  pairs+=("$notes.info" "$expected")
done
quietly "$root/tests/support/compare-gcov.py" "${pairs[@]}"

# Releases and byte orders mix, in any order.
quietly lcov --compilation-dir=/src "$releases"/{gcc-7,gcc-12-powerpc,gcc-16,clang-9,clang-22}/idle.gcno "$releases"/gcc-{9,15}/flow.gcda
holds out SF:/src/idle.c FNF:1
mv out one.info
quietly lcov --compilation-dir=/src "$releases"/gcc-{15,9}/flow.gcno "$releases"/{clang-22,clang-9,gcc-16,gcc-12-powerpc,gcc-7}/idle.gcno -j1
same one.info out

cd "$releases/gcc-15"
quietly lcov never.gcno empty.gcno
equal "never-ran never-ran" "$(fates binaries)"
equal "4 0" "$(total LF) $(total LH)"

# Instantiations are one function, whose branches are summed. Exceptions add branches only on request.
quietly lcov first.gcno second.gcno
sed -n '/^SF:.*shapes.hpp/,/end_of_record/p' out >shapes.info
holds shapes.info DA:15,8 FNDA:8,_Z6larger
equal "1 2" "$(grep -c '^FN:14,' shapes.info) $(grep -c '^BRDA:15,' shapes.info)"
quietly lcov first.gcno
equal "" "$(sed -nE '/end_of_record/q; /^BRDA:(14|19|20),/p' out)"
quietly lcov --exception-branches first.gcno
holds out BRDA:19,0,0,3 BRDA:19,0,1,1 BRDA:20,0,0,1

# A condition is covered once it has decided both ways.
exits 0 profcore cov report --json --no-markers conds.gcno
equal "$(python3 -c '
import json
decisions = [each for line in json.load(open("conds.expected.json"))["files"][0]["lines"] for each in line["conditions"]]
print(sum(each["count"] // 2 for each in decisions),
      sum(each["count"] // 2 - len({*each["not_covered_true"], *each["not_covered_false"]}) for each in decisions))')" \
  "$(python3 -c 'import json; mcdc = json.load(open("out"))["totals"]["mcdc"]; print(mcdc["total"], mcdc["covered"])')"
quietly profcore cov show --show-mcdc --show-branches=count --path-equivalence="/src,$releases/src" conds.gcno
holds out "Branch (10:0): [Arm 1: 2, Arm 2: 1]" "C1: not covered; it never decided as true" "C2: covered"

cd "$releases/traps"
for trap in "stale stale every checksum still matches" "cut damaged cut short" "hollow damaged is empty"; do
  read -r name fate cause <<<"$trap"
  refuses "$cause" lcov "$name.gcno"
  refuses "--allow-loss accepts" lcov "$name.gcno" signal.gcno
  warns "$cause" lcov --allow-loss "$name.gcno" signal.gcno
  lacks out jumps.c
  equal "counts-lost ran" "$(fates binaries)"
  equal "$fate used" "$(fates profiles)"
  refuses "can't be judged" gate "$name.gcno" signal.gcno
  holds out "Left out: 1 $fate data file, 1 unit without usable data"
done
warns -fprofile-update=atomic lcov race.gcno
lacks out ,18446
quietly lcov a b
equal "SF:/src/a/util.c SF:/src/b/util.c" "$(grep ^SF: out | xargs)"
quietly lcov diamonds.gcno
equal "$(awk -F: '$1 + 0 > 0 { print "DA:" $2 + 0 "," $1 + 0 }' diamonds.observed)" "$(grep ^DA: out)"

# No cut of any data passes for a run, and no cut of the notes beside it.
mkdir "$scratch/cuts" && cd "$scratch/cuts"
for release in gcc-7 gcc-15 clang-9 clang-22; do
  cp "$releases/$release"/idle.gc{no,da} .
  for ((size = $(wc -c <idle.gcda) - 8; size >= 0; size -= 12)); do
    truncate -s $size idle.gcda
    refuses "left out as damaged" lcov idle.gcno
  done
done
head -c 100 "$releases/gcc-15/flow.gcno" >flow.gcno
refuses "flow.gcno: offset 0x" lcov flow.gcno
: >flow.gcno
quietly lcov flow.gcno "$releases/gcc-15/never.gcno"
equal "no-mapping never-ran" "$(fates binaries)"
cp "$releases/gcc-15/flow.gcda" .
refuses "flow.gcno: the file is empty" lcov .
