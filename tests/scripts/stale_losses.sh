# A result that is useless, or worse than the caller allows, is an error.
source "$(dirname "$0")/../support/harness.sh"
needs python3
cp -r "$fixtures"/bolt/*.{yaml,fdata} "$fixtures/bolt/small" .

for verb in stale "retarget -o carried"; do
  # shellcheck disable=SC2086
  {
    refuses "another program" profcore $verb --stale-threshold=5 small/probes.yaml machine-description.yaml
    refuses "probably swapped" profcore $verb machine-description.yaml machine-old.yaml
    refuses "of the weight is lost" profcore $verb --max-lost=10 machine-old.fdata machine-description.yaml
  }
done
[ ! -e carried ] || fail "a failed run wrote its output"
exits 0 profcore retarget --max-lost=10 machine-old.yaml machine-description.yaml -o carried
exits 0 profcore stale --progress machine-old.yaml machine-description.yaml
holds err "progress: " "MiB read"

# llvm-bolt's figures leave out what it cannot pair, so the threshold also looks at the weight that is lost.
sed -E "/name: +'?(main|digit_sum)/! s/(- name: +'?)/\1other_/" machine-description.yaml >other.yaml
refuses "exceeds the threshold of 5%" profcore stale --stale-threshold=5 --stages=exact machine-new.yaml other.yaml
holds out "0 (0.0% of all profiled)" "Where that weight went"
exits 0 profcore stale --json machine-old.yaml machine-description.yaml
python3 -c '
import json
report = json.load(open("out"))
assert sum(report[part]["weight"] for part in ("kept", "moved", "lost")) == report["total"]["weight"]
moves = {each["old_name"]: [move["to"] for move in each["moves"]] for each in report["functions"]}
assert moves["common_divisor/1"] == ["execute/1"], moves'
ln carried second-name
warns "hard link" profcore retarget machine-new.yaml machine-description.yaml -o carried

sed -E 's/cnt: [1-9][0-9]*/cnt: 4611686018427387904/g' machine-old.yaml >heavy.yaml
exits 0 profcore stale --json heavy.yaml machine-description.yaml
equal 100.0 "$(python3 -c '
import json
report = json.load(open("out"))
print(round(sum(report[fate]["percent_of_weight"] for fate in "exact renamed inferred invalid unmatched".split()), 6))')"
