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
trace/spin-hybrid.script --binary=$spin --inline
trace/spin-hybrid.script --binary=$spin --inline=false
LIST

# The totals are LLVM's: of all counters, and of each function of a sample profile with what is inlined into it.
quietly profcore top "$fixtures/instr/cases/clang22-ir.profraw" --json
equal "Total count: $(json 'r["total"]')" "$(llvm-profdata-22 show --detailed-summary "$fixtures/instr/cases/clang22-ir.profraw" | grep -m 1 '^Total count')"
exits 0 profcore gen --binary="$spin" --perfscript="$fixtures/trace/spin-lbr.script" --format=text -o spin.prof
for profile in spin.prof "$fixtures/sample/text/plain.proftext"; do
  quietly profcore export --format=folded --demangle=false "$profile"
  same <(llvm-profdata-22 show --sample --json "$profile" | python3 -c 'import json, sys
print("\n".join("%(name)s %(total)d" % each for each in json.load(sys.stdin) if each["total"]))' | sort) \
    <(awk '{ weight = $NF; sub(/;.*| [0-9]+$/, ""); sum[$0] += weight } END { for (name in sum) print name, sum[name] }' out | sort)
done

# Totals, callers and callees are those of the folded stacks, and each stack counts once.
export PYTHONPATH=$root/tests/support
python3 -c 'import stacks; stacks.write_profile("recursive.prof", stacks.recursive_stacks(1))'
check_stacks() {
  exits 0 profcore export "$@" --format=folded -o folded
  exits 0 profcore top "$@" -n 0 --sort=total --json -o rows.json
  exits 0 profcore top "$@" -n 0 --function=. --json -o details.json
  quietly python3 - <<'PY'
import json, stacks
own, total, edges = stacks.figures(stacks.read_folded("folded"))
label = lambda each: each["name"] + (f" [{each['qualifier']}]" if "qualifier" in each else "")
rows, details = json.load(open("rows.json"))["rows"], json.load(open("details.json"))["functions"]
assert {label(row): (row["weight"], row["total_weight"]) for row in rows} == {name: (own[name], total[name]) for name in total}
assert [row["total_weight"] for row in rows] == sorted(total.values(), reverse=True)
assert edges
assert edges == {(label(other), label(each)): other["weight"] for each in details for other in each["callers"] if other["weight"]}
assert edges == {(label(each), label(other)): other["weight"] for each in details for other in each["callees"] if other["weight"]}
PY
}
check_stacks "$fixtures/trace/spin-hybrid.script" --binary="$spin" --inline
lacks folded "[spin]" # The outermost frame, 1, is no offset in it.
check_stacks "$fixtures/sample/text/plain.proftext"
check_stacks recursive.prof
quietly python3 -c 'import stacks; assert sorted(stacks.read_folded("folded")) == stacks.recursive_stacks(1)'
quietly profcore top recursive.prof --function='^fib$'
holds out "With callees" "Callers, with the weight of those stacks:"
lacks out "none in the profile"
quietly profcore top recursive.prof
holds out "Running With callees  Name"
quietly profcore top "$fixtures/sample/text/plain.proftext" --sort=total
holds out "Running With inlined  Name"

# Static functions of one name stay apart, also for tools that go by names.
printf ':ir\nsrc/a.c;helper\n1\n1\n30\nsrc/b.c;helper\n2\n1\n10\nmain\n3\n1\n5\n' >statics.proftext
quietly profcore top statics.proftext -n 1
holds out "66.67%  helper [a.c]"
quietly profcore export statics.proftext --format=folded
holds out "helper [a.c] 30" "helper [b.c] 10" "main 5"
quietly profcore diff statics.proftext <(sed s/^30/90/ statics.proftext)
holds out "helper [a.c]" "helper [b.c]"
quietly profcore diff <(sed s/^30/3000000/ statics.proftext) <(sed s/^30/3000001/ statics.proftext)
holds out "    0.00  main"
lacks out "-0.00" "+0.00"

quietly profcore top "$fixtures/sample/text/plain.proftext" -n 2
holds out "Weight is the samples" "not the number of samples recorded" "181019  82.38%  82.38%  main" "and 6 more"
quietly profcore top "$fixtures/sample/text/plain.proftext" --function='^leaf\('
holds out "Callers, with their calls" "With inlined code" main "Hot places" "line +"
refuses "no function matches" profcore top "$fixtures/sample/text/plain.proftext" --function=absent
exits 0 profcore top "$fixtures/trace/spin-lbr.script" --binary="$spin" --by=file --json
equal "['spin.c']" "$(json '[row["name"].split("/")[-1] for row in r["rows"]]')"
quietly profcore top "$fixtures/trace/spin-lbr.script"
holds out "[spin]" "spin: not found"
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
