# top, diff and export on every family, against the summaries and against other tools.
. "$(dirname "$0")/../support/harness.sh"
needs python3 go llvm-profdata-22
spin=$fixtures/trace/spin
json() { python3 -c 'import json, sys; r = json.load(open("out")); print(eval(sys.argv[1]))' "$1"; }
flamegraph=$(command -v flamegraph.pl || dpkg -L libdevel-nytprof-perl 2>/dev/null | grep -m 1 '/flamegraph.pl$' || echo flamegraph.pl)
needs "$flamegraph"

# pprof, flamegraph.pl and the JSON all have the weights that top has.
while read -r profile flags; do
  # shellcheck disable=SC2086
  set -- "$fixtures/$profile" $flags
  exits 0 profcore top "$@" -n 0 --json
  total=$(json 'r["total"]')
  equal "$total 1.0" "$(json 'sum(row["weight"] for row in r["rows"])') $(json 'round(float(r["rows"][-1]["running_share"]), 9)')"
  json '"\n".join(sorted(str(row["weight"]) for row in r["rows"]))' >weights
  exits 0 profcore export "$@" -o exported.pb.gz
  HOME=$PWD exits 0 go tool pprof -top -symbolize=none -nodefraction=0 -nodecount=0 exported.pb.gz
  holds out "of $total total"
  same weights <(awk '$2 ~ /%$/ && $1 + 0 > 0 { print $1 }' out | sort)
  exits 0 profcore export "$@" --format=folded -o folded
  quietly perl "$flamegraph" folded
  equal "$total" "$(sed -n 's/.*<title>all (\([0-9,]*\) .*/\1/p' out | tr -d ,)"
  [[ $profile == sample/* || $profile == trace/* ]] || lacks folded ";"
  exits 0 profcore export "$@" --json
  equal "$total" "$(json 'sum(frame["weight"] for frame in r["frames"])')"
done <<LIST
instr/cases/clang22-ir.profraw
instr/cases/clang22-fe.profdata
sample/text/plain.proftext
sample/binary/cs-probe.ext-md5.prof
bolt/machine-old.fdata
bolt/shelf-old.yaml
trace/spin-hybrid.script --binary=$spin
LIST

# The total is LLVM's.
for case in "instr/cases/clang22-ir.profraw --instr" "sample/text/plain.proftext --sample" "sample/text/cs.proftext --sample"; do
  quietly profcore top "$fixtures/${case% *}" --json
  equal "Total count: $(json 'r["total"]')" "$(llvm-profdata-22 show "${case#* }" --detailed-summary "$fixtures/${case% *}" | grep -m 1 '^Total count')"
done

quietly profcore top "$fixtures/sample/text/plain.proftext" -n 2
holds out "Weight is the samples" "5000000610 100.00% 100.00%  rec(unsigned int, int)" "and 6 more"
quietly profcore top "$fixtures/sample/text/plain.proftext" --function='^leaf\('
holds out "Callers, with their calls" main "Hot places" "line +"
refuses "no function matches" profcore top "$fixtures/sample/text/plain.proftext" --function=absent
exits 0 profcore top "$fixtures/trace/spin-lbr.script" --binary="$spin" --by=file --json
equal "['spin.c']" "$(json '[row["name"].split("/")[-1] for row in r["rows"]]')"
refuses "with --binary" profcore top "$fixtures/trace/spin-lbr.script"
refuses "not a profile" profcore top "$spin"

builds=("$fixtures"/bolt/shelf-{old,new}.yaml)
quietly profcore diff "${builds[@]}"
holds out "of the weight moved" "was shelf::first::storage<long>::push(long)" Appeared Went
refuses "--max-change allows 10" profcore diff "${builds[@]}" --max-change=10 --json
equal True "$(json '0.1 < r["moved"] < 1')"
quietly profcore diff "${builds[0]}" "${builds[0]}" --max-change=0
refuses "can't be compared" profcore diff "${builds[0]}" "$fixtures/sample/text/plain.proftext"

# For an indexed profile `top` keeps only the heaviest functions. It says the same as for text, which it keeps whole.
for kind in ir csir; do
  python3 - $kind >many.proftext <<'PY'
import random, sys
random.seed(1)
print(":" + sys.argv[1])
for name in range(500):
    for hash in random.sample([1, 2, 1 << 60, 1 << 60 | 1], random.randint(1, 3)):
        print(f"f{name}\n{hash}\n1\n{random.randrange(40) * random.randrange(2)}")
PY
  quietly profcore merge many.proftext -o many.profdata
  for rows in 1 7 600; do same <(profcore top --json -n $rows many.proftext) <(profcore top --json -n $rows many.profdata); done
done
