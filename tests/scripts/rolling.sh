# A rolling merge lands each count exactly once, whatever happens to it.
. "$(dirname "$0")/../support/harness.sh"
needs python3 strace
run=$fixtures/instr/cases/clang22-ir.profraw
consume() { profcore merge --consume --into=total "$@"; }
# holds_runs N: the total is that of one plain merge of N runs
holds_runs() { profcore merge --weighted-input="$1,$run" -o expected && same expected total; }
listing() { find . -mindepth 1 \( -path './runs/*' -o -name 'total*' -o -name '.profcore*' \) | sort | xargs; }
afresh() { rm -rf runs total total.rolling && mkdir runs; }
until_true() { for _ in {1..200}; do "$@" && return; sleep 0.05; done; fail "it never came true: $*"; }

afresh && cp "$run" runs/a && mkdir runs/deeper && cp "$run" runs/deeper/b
quietly consume runs
holds_runs 2
equal "./runs/deeper ./total" "$(listing)"
cp "$run" runs/a && chmod 640 total
quietly consume runs --report=report.json
holds_runs 3
holds report.json '"path": "runs/a"' '"used": 1'
equal 640 "$(stat -c %a total)"
quietly consume runs
quietly profcore merge --into=total "$run"
holds_runs 4
mv total runs/inside && cp "$run" runs/a
for _ in 1 2; do quietly profcore merge --consume --into=runs/inside runs; done
mv runs/inside total && holds_runs 5

# Every family.
for profile in sample/text/plain.proftext bolt/machine-old.fdata bolt/machine-old.yaml; do
  afresh
  for _ in 1 2; do cp "$fixtures/$profile" runs/one && quietly consume runs "--${profile%%/*}"; done
  cp "$fixtures/$profile" runs/one && quietly consume runs "--${profile%%/*}" -- cp "$fixtures/$profile" runs/two
  quietly profcore merge "$fixtures/$profile"{,,,} -o expected
  same expected total
done

# The process is killed, or the disk is full, at each system call that changes a file. Then a program reuses a name.
calls=write,rename,renameat,renameat2,link,linkat,unlink,unlinkat,mkdir,mkdirat,rmdir,fsync,fchmod,openat
prepare() { afresh && profcore merge "$run" -o total && cp "$run" runs/a && cp "$run" runs/b && head -c -16 "$run" >runs/bad; }
traced() { strace -qq -o trace "$@" "$PROFCORE" merge --consume --into=total --failure-mode=warn -j 1 runs 2>/dev/null; }
prepare && traced -y -e "trace=?${calls//,/,?}"
mv trace steps
stops=0
for call in $(cut -d '(' -f 1 steps | sort -u); do
  for nth in $(grep "^$call(" steps | grep -nvE '^openat.*O_RDONLY' | cut -d : -f 1); do
    for fault in signal=KILL error=ENOSPC; do
      prepare && { (traced -e "inject=$call:$fault:when=$nth") 2>/dev/null || true; }
      quietly profcore show total
      if [ -e runs/a ]; then cp "$run" runs/c; else cp "$run" runs/a; fi
      exits 0 consume runs --failure-mode=warn
      holds_runs 4
      equal "./runs/bad ./total ./total.rolling" "$(listing)"
      stops=$((stops + 1))
    done
  done
done
[ $stops -ge 50 ] || fail "only $stops stops were tried"
# No input is deleted before the total, and its name, are on disk.
python3 - <<'PY'
import re
order = r'fsync\(\d+<[^>]*/next>.*rename[^\n]*/next", [^\n]*"total".*?\nfsync\([^\n]*\nunlink[^\n]*claimed'
steps = open("steps").read()
assert re.search(order, steps, re.S) and not re.search(r'unlink[^\n]*claimed.*rename[^\n]*"total"', steps, re.S), steps
PY

# A journal of each version, before and after the step that decides.
killed_at() {
  afresh && profcore merge "$run" -o total && mkdir total.rolling && cp "$run" runs/.profcore-claimed-0
  profcore merge "$run" "$run" -o total.rolling/next
  cp "$fixtures/rolling/version-$1" total.rolling/journal
}
for stage in {1,2}-{claimed,merged}; do
  killed_at $stage && quietly consume runs
  holds_runs 2
  equal ./total "$(listing)"
done
# The journal's sum is published only over the total that it was made from.
killed_at 2-merged && profcore merge --weighted-input="5,$run" -o total.rolling/next && quietly consume runs
holds_runs 5
killed_at 2-merged && profcore merge total "$run" "$run" -o total && quietly consume runs
holds_runs 4
killed_at 2-merged && rm total && quietly consume runs
holds_runs 1
mkdir total.rolling && echo "profcore rolling merge 3" >total.rolling/journal
refuses "a later release" consume runs

# Bad files are kept, named, and not read again until they change. So are those of another kind.
afresh && cp "$run" runs/good && head -c -16 "$run" >runs/cut && : >runs/empty
refuses "runs/cut: offset" consume runs
holds err "the file is kept" "runs/empty: the file is empty" "1 consumed, 1 bad and 1 empty"
holds_runs 1
warns "runs/cut: offset" strace -qq -o trace -e trace=%file "$PROFCORE" merge --consume --into=total --failure-mode=warn runs
lacks <(grep -E '^(open|rename)' trace) runs/cut
cp "$run" runs/cut && cp "$run" runs/empty
cp "$fixtures/instr/cases/clang22-fe.profraw" runs/a-front-end && cp "$fixtures/sample/text/plain.proftext" runs/sampled
warns "runs/a-front-end" consume runs --failure-mode=all -j 2
holds err "runs/sampled is left alone"
holds_runs 3
equal "./runs/a-front-end ./runs/sampled ./total" "$(listing)"
afresh && echo damaged >total && cp "$run" runs/a
refuses "total: this is not a profile" consume runs --failure-mode=warn
refuses "total: this is not a profile" profcore merge --into=total runs --failure-mode=warn
equal "./runs/a ./total damaged" "$(listing) $(cat total)"

# A file that is open, locked as a %m pool is, or only mapped as in continuous mode, is left alone.
for keep in "file" "fcntl.lockf(file, fcntl.LOCK_EX)" "(libc.mmap(None, 4096, 3, 1, file.fileno(), 0), file.close())"; do
  afresh && cp "$run" runs/busy && cp "$run" runs/done
  warns "runs/busy: a program is still writing" python3 -c "
import ctypes, fcntl, subprocess, sys
libc, file = ctypes.CDLL(None), open('runs/busy', 'r+b')
$keep
sys.exit(subprocess.call(sys.argv[1:]))" "$PROFCORE" merge --consume --into=total runs
  holds_runs 1
  quietly consume runs
  holds_runs 2
done

# Merges take turns, while files keep coming.
afresh
"$PROFCORE" merge --consume --into=total --watch runs 2>watch.log &
watcher=$!
merges=()
for i in {1..12}; do
  cp "$run" "runs/$i"
  "$PROFCORE" merge --consume --into=total runs 2>/dev/null &
  merges+=($!)
done
for each in "${merges[@]}"; do wait "$each"; done
cp "$run" runs/late && until_true test ! -e runs/late
cp "$run" runs/last && kill -TERM $watcher && wait $watcher
holds_runs 14
equal ./total "$(listing)"

# With a command, the exit status is the command's, unless the merge fails.
afresh && rmdir runs && echo words >file
exits 7 consume runs -- sh -c 'mkdir runs && cp "$0" runs/a && echo "$@" && exit 7' "$run" @file --help
equal "@file --help" "$(cat out)"
holds_runs 1
exits 137 consume runs -- sh -c 'kill -KILL $$'
refuses "1 bad" consume runs -- sh -c 'echo junk >runs/bad.profraw; exit 7'
refuses "absent: cannot run" consume runs -- absent
refuses "absent: cannot open" consume absent
refuses "needs --into" profcore merge --consume runs
refuses "apply it afterwards" consume runs --remapping-file=file
