# Random directories and random kills. PROFCORE_SEEDS tries more of them.
. "$(dirname "$0")/../support/harness.sh"
needs python3 strace
seeds=${PROFCORE_SEEDS:-$(scaled 60)}
quietly "$root/tests/support/rolling-property.py" "$PROFCORE" "$fixtures/instr/cases/clang22-fe.profraw" \
  "$fixtures/sample/text/plain.proftext" 1 "$seeds"
[ "$(<out)" -ge $((seeds / 2)) ] || fail "only $(<out) merges were killed"
