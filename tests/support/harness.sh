# Sourced by each script in tests/scripts. The script then runs in an empty directory of its own, with
# `profcore` as the command under test.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
fixtures=$root/tests/fixtures
corpus=${PROFCORE_CORPUS:-$root/../shared/corpus}
PROFCORE=$(realpath "${PROFCORE:-$root/build/profcore}")
PROFCORE_LIBRARY=${PROFCORE_LIBRARY:-$(dirname "$PROFCORE")/libprofcore-compiled.a}
scratch=$(mktemp -d)
checks=0
# A sanitizer's report fails the script, even where a check expects an error or ignores the status.
reports=$(mktemp -d) && chmod 777 "$reports"
export {A,UB}SAN_OPTIONS=log_path=$reports/report:verify_asan_link_order=0:handle_sigill=1
finish() {
  local status=$?
  ! cat "$reports"/* >&2 2>/dev/null || status=1
  rm -rf "$scratch" "$reports"
  [ $status != 0 ] || echo "$checks checks held"
  exit $status
}
trap finish EXIT
trap 'echo "FAILED at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
set -E
cd "$scratch"
export LC_ALL=C

profcore() { "$PROFCORE" "$@"; }
is_sanitized() { grep -q __asan_init "$PROFCORE"; }
# scaled N: a size that tests scale. The sanitized command, which is far slower, repeats those tests at a tenth of it.
scaled() { if is_sanitized; then echo $(($1 / 10)); else echo "$1"; fi; }
# The check for leaks traces the process, which only one tracer can do.
strace() { ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 command strace "$@"; }
fail() { echo "FAILED at ${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2; exit 1; }
skip() { echo "skipped: $*"; exit 77; }

# Every skip is a line that starts with "skipped: ". With PROFCORE_REQUIRE_PEERS a missing peer or corpus is a failure,
# apart from the peers that PROFCORE_MAY_LACK lists.
lacking() {
  [[ -z ${PROFCORE_REQUIRE_PEERS:-} || " ${PROFCORE_MAY_LACK:-} " == *" $1 "* ]] || fail "$1 is not installed"
  echo "skipped: $(basename "${BASH_SOURCE[-1]}" .sh) needs $1"
  return 1
}
# `has PROGRAM` is for a part of a script, and `needs PROGRAM...` for all the rest of it.
has() { type -P "$1" >/dev/null || lacking "$1"; }
needs() { for program in "$@"; do has "$program" || exit 77; done; }
# Sets `browsers` to the names of those that browser.py can start.
needs_browsers() {
  needs /usr/bin/python3
  browsers=()
  if has chromium && has chromedriver; then browsers+=(chromium); fi
  if has firefox-esr; then browsers+=(firefox); fi
  [ ${#browsers[@]} != 0 ] || exit 77
}
needs_corpus() {
  [ ! -d "$corpus/$1" ] || return 0
  [ -z "${PROFCORE_REQUIRE_PEERS:-}" ] || [ "$corpus" = none ] ||
    fail "the corpus $corpus/$1 is missing; set PROFCORE_CORPUS to its place, or to 'none' to go without"
  skip "this suite needs the external corpus $corpus/$1 (set PROFCORE_CORPUS)"
}

# same EXPECTED_FILE ACTUAL_FILE
same() { cmp -s "$1" "$2" || { diff "$1" "$2" | head -n 20 >&2 || true; fail "$1 and $2 differ"; }; checks=$((checks + 1)); }
# equal EXPECTED ACTUAL
equal() { [ "$1" = "$2" ] || fail "expected '$1', got '$2'"; checks=$((checks + 1)); }
# holds FILE TEXT...
holds() { for text in "${@:2}"; do grep -qF -- "$text" "$1" || fail "'$text' is not in: $(head -c 2000 "$1")"; done; checks=$((checks + 1)); }
lacks() { ! grep -qF -- "$2" "$1" || fail "'$2' is in: $(head -c 2000 "$1")"; checks=$((checks + 1)); }

# Each of these runs a command, and leaves its output in the files `out` and `err`.
exits() { local got=0; "${@:2}" >out 2>err || got=$?; [ $got = "$1" ] || fail "exit status $got from ${*:2}: $(head -c 2000 err)"; checks=$((checks + 1)); }
quietly() { exits 0 "$@"; [ ! -s err ] || fail "unexpected message from $*: $(head -c 2000 err)"; }
# warns TEXT COMMAND..., refuses TEXT COMMAND...
warns() { exits 0 "${@:2}"; holds err warning: "$1"; }
refuses() { exits 1 "${@:2}"; holds err "$1"; }
