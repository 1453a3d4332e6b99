# The correlated raw profiles of every compiler release in the external corpus.
source "$(dirname "$0")/../support/harness.sh"
needs_corpus instr/produced

for raw in "$corpus"/instr/produced/*/correlate-*.profraw; do
  [[ $raw == *-binary.profraw ]] && flag=--binary-file || flag=--debug-info
  exits 0 profcore merge --text -o got "$flag=${raw%.profraw}.elf" "$raw"
  same "${raw%.profraw}.expected.proftext" got
  lacks err "left out"
  refuses "needs its executable" profcore merge --text -o got "$raw"
done
