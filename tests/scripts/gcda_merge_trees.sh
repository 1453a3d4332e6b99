# A merge of .gcda trees: pairing, the account, different builds, and what the output may replace.
source "$(dirname "$0")/../support/harness.sh"
needs python3
gcda() { python3 -S "$root/tests/support/gcda.py" "$@"; }
put() { mkdir -p "$(dirname "$1")" && gcda make "$@"; }
arcs() { gcda counters "$1" | sed -n 's/^kind0 //p' | xargs; }
stamp() { od -An -tu1 -j8 -N1 "$1" | xargs; }
fates() { python3 -c 'import json; print(*(each.get("reason") or each["fate"] for each in json.load(open("account.json"))["inputs"]))'; }

put a/lib/x.gcda function=1 0=1,2
put a/only.gcda function=2 0=5
put b/lib/x.gcda function=1 0=10,20
echo notes >a/lib/x.gcno
quietly profcore merge a b/ -o sum --report=account.json
equal "11 22, 5" "$(arcs sum/lib/x.gcda), $(arcs sum/only.gcda)"
equal "merged merged merged not-gcda" "$(fates)"
equal "sum/lib/x.gcda sum/only.gcda" "$(find sum -type f | sort | xargs)"
mkdir -p packed/lib && gzip <b/lib/x.gcda >packed/lib/x.gcda.gz
printf '3,packed\na\n' >list
quietly profcore merge --input-files=list -o sum -j1
equal "31 62" "$(arcs sum/lib/x.gcda)"
refuses "needs a directory as its output" profcore merge a b
refuses "--sparse does not apply to .gcda files" profcore merge a b --sparse -o sum

# Bad inputs.
mkdir -p cut/lib lost && head -c 60 b/lib/x.gcda >cut/lib/x.gcda && : >cut/only.gcda
refuses "cut/lib/x.gcda: offset" profcore merge a cut -o none
[ ! -e none ] || fail "a failed merge wrote something"
warns "2 lost" profcore merge a cut -o sum --failure-mode=all --report=account.json
equal "merged merged failed failed not-gcda" "$(fates)"
same a/lib/x.gcda sum/lib/x.gcda
refuses "no profile can be merged" profcore merge cut -o none --failure-mode=all
refuses "lost: the directory holds no .gcda files" profcore merge a lost -o none --max-lost=0
refuses "missing: cannot open" profcore merge a missing -o none

# Of different builds the heavier wins, in any order, and the placeholders of one build are filled.
put p/x.gcda function=1 0=4 placeholder
put q/x.gcda function=1 0=1 function=2 0=3
put r/x.gcda function=1 0=2 function=2 0=1,1
for order in "p q r" "r p q" "q r p"; do
  warns "1 conflict" profcore merge $order -o builds --report=account.json
  equal "5 3" "$(arcs builds/x.gcda)"
  holds account.json "the function with the id 2 has other counters" "set aside for a heavier build"
done
refuses "not runs of one unit" profcore merge a/only.gcda a/lib/x.gcda -o one.gcda
refuses "--allow-loss" profcore merge r --into=builds

put s/x.gcda stamp=8 function=1 0=1
put t/x.gcda stamp=9 function=1 0=2
warns "several stamps" profcore merge s t -o stamps
equal "3 9" "$(arcs stamps/x.gcda) $(stamp stamps/x.gcda)"
printf 'oncg*22B\x08\0\0\0\0\0\0\0' >s/x.gcno
warns "several stamps" profcore merge t s -o stamps
equal 8 "$(stamp stamps/x.gcda)"

# The output replaces no input but a total, and holds nothing stale.
refuses "sum/only.gcda: this file is no part of the sum" profcore merge b -o sum
same a/lib/x.gcda sum/lib/x.gcda
refuses "would replace the input a/lib/x.gcda" profcore merge b/lib a/lib/x.gcda -o a/lib
put here/runs/x.gcda stamp=9 function=1 0=7
for again in 1 2; do quietly profcore merge here/runs t -o here; done
equal "9, 7" "$(arcs here/x.gcda), $(arcs here/runs/x.gcda)"
quietly profcore merge here/runs -o here/runs/sum
refuses "would replace the input here/runs/sum/x.gcda" profcore merge here/runs -o here/runs/sum
mkdir linked && ln -s ../t/x.gcda linked/x.gcda
refuses "would replace the input t/x.gcda" profcore merge t -o linked
refuses "the report would replace" profcore merge a b -o sum --report=a/only.gcda
equal "1 2, 2, 5" "$(arcs a/lib/x.gcda), $(arcs t/x.gcda), $(arcs a/only.gcda)"
for job in 1 2 3 4 5 6; do profcore merge a --into=total & done
wait
equal "6 12, 30" "$(arcs total/lib/x.gcda), $(arcs total/only.gcda)"
warns "they are counted again" profcore merge total b -o ./total/
equal "16 32" "$(arcs total/lib/x.gcda)"
equal "total/lib/x.gcda total/only.gcda" "$(find total -type f | sort | xargs)"
: >total/only.gcda
refuses "total/only.gcda" profcore merge a --into=total --failure-mode=warn

# Beside another family's profiles, .gcda files are bad inputs unless a flag asks for them.
printf 'f\n1\n1\n7\n' >b/f.proftext
refuses "pass --gcda" profcore merge b -o b.profdata
quietly profcore merge b --gcda -o only
same b/lib/x.gcda only/lib/x.gcda

# A tree within the total is added however the two are spelled, and a link within a tree is no place.
mkdir "$scratch/nested" && cd "$scratch/nested"
put runs/small/x.gcda function=1 0=1
for operands in "runs/small --into=." "runs/small --into=$PWD" "$PWD/runs/small --into=."; do
  # shellcheck disable=SC2086
  quietly profcore merge $operands
done
equal 3 "$(arcs x.gcda)"
ln -s small runs/latest
exits 0 profcore merge runs -o ../placed
equal 1 "$(arcs ../placed/small/x.gcda)"

# A total stays as it is if a shard is all lost, or can't be written whole.
put ../lost/x.gcda function=1 0=1 && put ../lost/y.gcda function=2 0=1
mkdir y.gcda
refuses "a directory is in the place" profcore merge ../lost --into=.
rm ../lost/y.gcda && truncate -s 30 ../lost/x.gcda
refuses "nothing is added" profcore merge ../lost --into=. --failure-mode=all
equal 3 "$(arcs x.gcda)"
