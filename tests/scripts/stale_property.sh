# Sample and instrumentation profiles over random changes. Three seeds cover each compiler; PROFCORE_SEEDS tries more.
. "$(dirname "$0")/../support/harness.sh"
needs python3 clang-22 gcc ld.lld-22 objdump
[ "$(uname -m)" = x86_64 ] || skip "it walks x86-64 code"
seeds=3 && ! is_sanitized || seeds=1
quietly "$root/tests/support/retarget-property.py" "$PROFCORE" 0 "${PROFCORE_SEEDS:-$seeds}"
