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
ln carried second-name
warns "hard link" profcore retarget machine-new.yaml machine-description.yaml -o carried

sed -E 's/cnt: [1-9][0-9]*/cnt: 4611686018427387904/g' machine-old.yaml >heavy.yaml
exits 0 profcore stale --json heavy.yaml machine-description.yaml
equal 100.0 "$(python3 -c '
import json
report = json.load(open("out"))
print(round(sum(report[fate]["percent_of_weight"] for fate in "exact renamed inferred invalid unmatched".split()), 6))')"
