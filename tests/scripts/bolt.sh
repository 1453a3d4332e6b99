# BOLT profiles through the command, beside merge-fdata.
source "$(dirname "$0")/../support/harness.sh"
needs merge-fdata-22 python3
in=$fixtures/bolt

# fdata has merge-fdata's lines, and a weight is the same as repeating an input.
merge-fdata-22 "$in"/machine-old.fdata{,,} -o peer.fdata 2>/dev/null
quietly profcore merge "$in/machine-old.fdata" --weighted-input=2,"$in/machine-old.fdata" -o ours.fdata
same <(sort peer.fdata) <(sort ours.fdata)

# YAML has its counts where it is right, and its wrapped lists are read.
merge-fdata-22 "$in"/shelf-old.yaml{,} -o peer.yaml 2>/dev/null
quietly profcore merge "$in"/shelf-old.yaml{,} -o ours.yaml
quietly profcore merge peer.yaml -o rewritten.yaml
same <(grep -v extern: rewritten.yaml) <(grep -v extern: ours.yaml)
holds ours.yaml "extern:          2"

gzip <"$in/machine-old.yaml" | quietly profcore merge -
same "$in/machine-old.yaml" out

# Bad inputs are named, and leave the earlier output whole.
cp ours.fdata kept.fdata
head -c 100 ours.fdata >cut.fdata
refuses "cut.fdata:$(($(wc -l <cut.fdata) + 1)):" profcore merge ours.fdata cut.fdata -o kept.fdata
same ours.fdata kept.fdata
warns "1 of 2 inputs used" profcore merge --failure-mode=all ours.fdata cut.fdata -o kept.fdata
same ours.fdata kept.fdata
refuses "different build ids" profcore merge "$in"/machine-{old,new}.yaml
refuses "different builds" profcore merge --allow-loss "$in"/machine-{old,new}.yaml
sed "s/binary-build-id: .*/binary-build-id: ffff/" ours.yaml >rebuilt.yaml
refuses "--allow-loss" profcore merge ours.yaml rebuilt.yaml
warns "2 different build ids" profcore merge --allow-loss ours.yaml rebuilt.yaml
sed "s/binary-build-id: .*/binary-build-id: '<unknown>'/" ours.yaml >nameless.yaml
exits 0 profcore merge ours.yaml nameless.yaml
sed "s/^functions:/novelty: 1\n&/" ours.yaml >newer.yaml
refuses "'novelty' is left out" profcore merge newer.yaml
warns "'novelty' is left out" profcore merge --allow-loss newer.yaml
for event in cycles instructions; do printf 'no_lbr %s:\n1 main 0 5\n' $event >$event.fdata; done
refuses "different events" profcore merge cycles.fdata instructions.fdata
quietly profcore merge cycles.fdata cycles.fdata
# perf2bolt leaves a colon after the event, and gen does not.
printf 'no_lbr cycles:u\n1 main 0 2\n' >user.fdata
quietly profcore merge cycles.fdata user.fdata -o both.fdata
quietly profcore merge both.fdata user.fdata
holds out "1 main 0 9"
refuses "cannot be merged with" profcore merge ours.fdata ours.yaml
warns "left out for llvm-bolt 19" profcore merge --for-llvm=19 ours.yaml
lacks out extern

# Under merge-fdata's name.
ln -s "$PROFCORE" merge-fdata
quietly ./merge-fdata "$in"/machine-old.fdata{,,}
same ours.fdata out
exits 0 ./merge-fdata -q -print=exec "$in/machine-old.yaml"
equal "" "$(cat out)"
merge-fdata-22 -q -print=exec "$in/machine-old.yaml" 2>peer.txt
same <(grep ' : ' peer.txt | sort) <(grep ' : ' err | sort)
quietly ./merge-fdata -q ours.yaml -o quiet.yaml
same ours.yaml quiet.yaml

quietly profcore show --topn=1 --counts "$in/machine-old.yaml"
holds out "execute/1: weight" "-> digit_sum/1: 1500" "Format: bolt-yaml, branches"
quietly profcore show --json --all-functions --counts "$in/small/branches.fdata"
equal "18 operator new\\" "$(python3 -c 'import json; d = json.load(open("out")); print(d["total_weight"], d["functions"][-1]["name"])')"
quietly profcore overlap ours.fdata "$in/machine-old.fdata"
holds out "Edge overlap: 100.000%"
quietly profcore overlap --json "$in"/machine-{old,new}.yaml
python3 -c 'import json; d = json.load(open("out")); assert 0 < d["edges"] < 0.5 and d["mismatched_functions"] > 0'

# The same data, saved by a YAML library.
python3 -c 'import yaml' 2>/dev/null || lacking python3-yaml || exit 0
python3 - "$in/small/probes.yaml" <<'PYTHON'
import json, sys, yaml
data = yaml.safe_load(open(sys.argv[1]))
styles = [{}, dict(default_flow_style=True, width=20), dict(default_flow_style=None, sort_keys=False, indent=4),
          dict(default_style='"', explicit_start=True), dict(default_style="|"), dict(default_style=">", width=8)]
for number, style in enumerate(styles):
    yaml.safe_dump(data, open(f"saved-{number}.yaml", "w"), **style)
json.dump(data, open("saved-json.yaml", "w"))
PYTHON
for file in saved-*.yaml; do
  quietly profcore merge "$file"
  same "$in/small/probes.yaml" out
done

# Under its own name, overlap says which functions the profiles don't share.
quietly profcore overlap "$in"/machine-{old,new}.yaml
holds out "mismatch      execute/1" "only in base  find_slot/1"

mkdir linked && ln -s "$PROFCORE" linked/merge-fdata
printf '1 f 0 1 g 0 0 7' >unended.fdata
printf '1 f 0 1 g 0 0 1\n1 f 0 1 g\n' >broken.fdata
refuses broken.fdata:2 linked/merge-fdata unended.fdata broken.fdata
warns "unended.fdata:1: the last line has no newline" linked/merge-fdata --failure-mode=all unended.fdata broken.fdata
equal "1 f 0 1 g 0 0 7" "$(cat out)"
