#!/usr/bin/env bash
# perf2bolt makes the same profile of our pre-aggregated file as of the branches themselves.
source "$(dirname "$0")/../support/harness.sh"
needs llvm-config-22
PATH=$(llvm-config-22 --bindir):$PATH
needs perf2bolt llvm-bolt
cp -r "$fixtures"/trace/spin* .

exits 0 profcore gen --binary=spin --perfscript=spin-lbr.script --format=bolt -o ours
exits 0 perf2bolt spin --pa -p ours -o ours.fdata
holds out "mismatching disassembled function contents: 0"

# One record for each entry of the trace, which says as much as the entry does. lld loads this program's code at 0x1000.
base=$(($(sed -n 's/^PERF.*\[\(0x[0-9a-f]*\)(.*spin$/\1/p' spin-lbr.script) - 0x1000))
grep -v PERF spin-lbr.script | while read -ra words; do
  end=
  for entry in "${words[@]:1}"; do
    IFS=/ read -r from to _ <<<"$entry"
    if [ -z "$end" ]; then
      printf 'B %x %x 1 0\n' $((from - base)) $((to - base))
    else
      printf 'T %x %x %x 1\n' $((from - base)) $((to - base)) $((end - base))
    fi
    end=$from
  done
done >each
exits 0 perf2bolt spin --pa -p each -o each.fdata
holds ours.fdata ' leaf '
equal "$(sort each.fdata)" "$(sort ours.fdata)"

# Without branches, we write what perf2bolt makes of the same addresses, and llvm-bolt takes it.
clock=(--binary=spin --perfdata=spin-threads --perf-event=cpu-clock)
exits 0 profcore gen "${clock[@]}" --format=bolt -o addresses
exits 0 perf2bolt spin -ba --pa -p addresses -o theirs.fdata
exits 0 profcore gen "${clock[@]}" --format=fdata -o ours.fdata
holds ours.fdata 'no_lbr cpu-clock' '1 leaf '
equal "$(sort theirs.fdata)" "$(sort ours.fdata)"
exits 0 llvm-bolt spin --data=ours.fdata -o spin.bolt
holds out "have non-empty execution profile"
lacks out " 0 out of"
