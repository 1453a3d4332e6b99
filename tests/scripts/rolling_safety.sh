# What a rolling merge may delete, and what its total keeps.
. "$(dirname "$0")/../support/harness.sh"
needs python3 gzip strace
cases=$fixtures/instr/cases
run=$cases/clang22-ir.profraw
consume() { profcore merge --consume --into=total "$@"; }
holds_runs() { profcore merge --weighted-input="$1,$run" -o expected && same expected total; }
afresh() { rm -rf runs total total.rolling && mkdir runs; }
fates() { python3 -c 'import json; print(*sorted(i["path"] + "=" + (i["reason"] or i["fate"]) for i in json.load(open("report.json"))["inputs"]))'; }
# untouched COMMAND...: it fails, and changes no file
untouched() { local before; before=$(cksum total* runs/* 2>&1 || true); refuses "$@"; equal "$before" "$(cksum total* runs/* 2>&1 || true)"; }

## Only raw profiles are consumed. The rest is in the account, and is no failure.
afresh && mkdir archive && cp "$run" archive/old.profraw && cp "$run" runs/1
ln runs/1 runs/2 && ln -s 1 runs/latest && ln -s ../archive runs/archive
profcore merge "$run" -o runs/merged && gzip <"$run" >runs/packed.profraw && seq 6 >runs/pids && : >runs/.gitkeep
exits 0 consume runs --report=report.json
holds err "and 5 more are left alone"
holds_runs 1
equal "runs/.gitkeep=not-fresh runs/1=merged runs/2=same-file runs/archive=link runs/latest=link runs/merged=not-fresh \
runs/packed.profraw=not-fresh runs/pids=not-fresh" "$(fates)"
equal "archive latest merged packed.profraw pids old.profraw" "$(ls runs | xargs) $(ls archive)"
exits 0 consume --instr runs runs/merged archive/old.profraw
holds_runs 3
equal "archive latest merged pids" "$(ls runs | xargs)"

## Other families need their flag, and even then a log is no profile.
afresh && printf 'started 10:30:15\nended 10:31:00\n' >runs/log && cp "$run" runs/raw
cp "$fixtures/sample/text/plain.proftext" runs/sampled && cp "$fixtures/bolt/machine-old.fdata" runs/branches
exits 0 consume runs --sample
equal "branches log raw" "$(ls runs | xargs)"
untouched "--sample or --bolt" consume runs
untouched "consumed only if it is a BOLT profile" consume runs --bolt
rm total && exits 0 consume runs --bolt
equal "log raw" "$(ls runs | xargs)"

## Everything is checked before anything is touched.
afresh && cp "$run" runs/a && mkfifo pipe
untouched "absent: cannot open" consume runs absent
untouched "absent: cannot open" consume runs absent --watch
untouched "absent: cannot open" consume runs absent -- true
untouched "only regular files" consume runs pipe
untouched "does not apply" consume runs --use-md5 -- touch runs/started
untouched "would replace the profile" consume runs --report=runs/a
untouched "takes one total" consume runs --into=other
for content in '# my notes' "$(seq 6)" 'started 10:30:15'; do
  echo "$content" >total
  untouched "total: this is not a profile" consume runs
  untouched "total: this is not a profile" profcore merge --into=total "$fixtures/sample/text/plain.proftext"
done
cp "$run" total && untouched "instr-raw is not written" consume runs
profcore merge "$run" | gzip >total && untouched "a compressed file is not written" consume runs
: >total && quietly consume runs
holds_runs 1
cp "$run" runs/a
for flag in --function=main --no-function=main --write-prev-version; do untouched "would change what the total holds" consume runs $flag; done
untouched "keeps that format" consume runs --text
untouched "a weight on the total" profcore merge --into=total --weighted-input=2,total runs

## A total that was made with some flags is what one merge with those flags gives.
keeps() {
  rm -f total && exits 0 profcore merge "$1" -o total "${@:2}"
  exits 0 profcore merge --into=total "$1"
  exits 0 profcore merge "$1" "$1" -o expected "${@:2}"
  same expected total
}
keeps "$run" --text
keeps "$run" --for-llvm=19
keeps "$run" --for-llvm=23
keeps "$cases/clang22-vtable.profraw" --keep-vtable-symbols
keeps "$cases/clang22-vtable.profraw" --keep-vtable-symbols --text
for flags in --text --binary --use-md5 --compress-all-sections --split-layout '--split-layout --text' --gen-partial-profile; do
  # shellcheck disable=SC2086
  keeps "$fixtures/sample/text/plain.proftext" --sample $flags
done
for version in 1 2 407; do keeps "$fixtures/sample/gcov/v2.gcov" --gcc --gcov-version=$version; done
profcore merge --keep-vtable-symbols "$cases/clang22-vtable.profraw" -o total && exits 0 profcore merge total "$run" -o total
exits 0 profcore show --all-functions --show-vtables --ic-targets total
holds out _ZTV
printf ':ir\nidle\n1\n1\n0\nbusy\n1\n1\n1\n' >idle.proftext && profcore merge idle.proftext -o total
untouched "--sparse would change" profcore merge --into=total idle.proftext --sparse
rm total && for _ in 1 2; do quietly profcore merge --into=total idle.proftext --sparse; done

## Counts are not set aside unless that is asked for. Files of two kinds don't hold each other up.
afresh && printf 'main:10:1\n 1: 10\n !CFGChecksum: %s\n' 1 >runs/a && printf 'main:20:1\n 1: 20\n !CFGChecksum: %s\n' 2 >runs/b
refuses "runs/b: records of 'main' disagree" consume runs --sample
holds err --allow-loss
untouched --allow-loss profcore merge --into=total runs
warns "set aside" consume runs --sample --allow-loss
equal "" "$(ls runs)"
afresh && cp "$run" runs/a && cp "$cases/clang22-fe.profraw" runs/b && cp "$run" runs/c
refuses "2 consumed, 1 bad" consume runs
holds_runs 2

## A file stays if the total can't hold it whole, and holds up no other.
afresh && cp "$run" runs/a
profcore merge "$fixtures/sample/text/plain.proftext" --binary -o total
cp "$fixtures"/sample/text/{plain,vtable}.proftext runs && cp "$fixtures/bolt/machine-description.yaml" runs/description
refuses "runs/vtable.proftext: the output drops the vtable counts" consume runs --sample
equal "a description vtable.proftext" "$(ls runs | xargs)"
warns "drops the vtable counts" consume runs --sample --allow-loss
rm total && exits 0 consume runs --bolt
equal "a description" "$(ls runs | xargs)"
afresh && cp "$fixtures/sample/gcov/v2.gcov" runs/good && cp "$fixtures/sample/text/plain.proftext" runs/too-wide
refuses "1 consumed, 1 bad" consume runs --sample --gcc
afresh && cp "$cases/clang22-vtable.profraw" runs/a
refuses "vtable value sites" consume runs --for-llvm=18
equal a "$(ls runs)"
rm -f total && for _ in 1 2; do printf 'f:100:10\n' | quietly profcore merge --into=total --text -; done

## A warning that is an error is never swallowed, and leaves the account whole.
afresh && cp "$run" runs/a && echo junk >runs/0.profraw
refuses "[--warnings-as-errors]" consume runs --warnings-as-errors --report=report.json
equal "runs/0.profraw=failed runs/a=merged" "$(fates)"
afresh
refuses "[--warnings-as-errors]" consume runs --warnings-as-errors --failure-mode=warn -- sh -c 'echo junk >runs/0.profraw; sleep 1.2'
rm runs/0.profraw
exits 7 env --ignore-signal=CHLD "$PROFCORE" merge --consume --into=total runs -- sh -c 'exit 7'

## Other merges beside it: one that replaces the total takes turns, and one that only reads it never counts twice.
# reading ARGUMENT...: starts a merge, and returns when that has come to `pipe`
reading() { "$PROFCORE" merge --instr -j 1 "$@" 2>slow.log & slow=$! && exec 8>pipe; }
afresh && profcore merge "$run" -o total && cp "$run" runs/a
reading total pipe -o total
"$PROFCORE" merge --consume --into=total runs 8>&- & rolling=$!
sleep 0.3 && cat "$run" >&8 && exec 8>&- && wait $slow && wait $rolling
holds_runs 3
cp "$run" runs/a && reading runs pipe total -o sum
quietly consume runs 8>&-
cat "$run" >&8 && exec 8>&-
exits 1 wait $slow
holds slow.log "runs/a: the file was deleted during the merge"

## After a kill, a plain merge of the total and the directory is right, or fails.
for stop in fsync:when=4 unlink:when=1; do
  afresh && profcore merge "$run" -o total && cp "$run" runs/1 && cp "$run" runs/2
  { (strace -qq -o trace -e "inject=${stop/:/:signal=KILL:}" "$PROFCORE" merge --consume --into=total runs) || true; } 2>/dev/null
  equal "" "$(ls runs)"
  if [ $stop = unlink:when=1 ]; then
    warns "belongs to the total of a rolling merge" profcore merge total runs -o total
    holds_runs 3
  else
    refuses "total: this total lacks files" profcore merge total runs -o sum
  fi
  quietly consume runs
  holds_runs 3
done

## A terminal is the command's alone.
afresh && cp "$run" runs/a
quietly python3 -c '
import os, pty, sys
pty.spawn(sys.argv[1:], lambda fd: os.read(fd, 4096), lambda fd: b"")' "$PROFCORE" merge --consume --into=total runs -- sh -c 'sleep .8; echo ok' </dev/null
equal ok "$(tr -d '\r' <out)"
