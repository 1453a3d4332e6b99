# The command takes LLVM's spellings, and the command lines of the tools that call llvm-profdata.
. "$(dirname "$0")/../support/harness.sh"
cases=$fixtures/instr/cases
mkdir bin runs
for name in llvm-profdata llvm-profdata-22; do ln -s "$PROFCORE" bin/$name; done
PATH=$PWD/bin:$PATH
cp "$cases/clang22-ir.profraw" runs/a.profraw
cp "$cases/clang22-ir-run2.profraw" runs/b.profraw
printf '%s\n' runs/* >list
quietly profcore merge runs -o full
quietly profcore merge --sparse runs -o sparse
cmp -s full sparse && fail "--sparse changed nothing"
# gives EXPECTED COMMAND...: the command writes `got`
gives() { rm -f got && quietly "${@:2}" && same "$1" got; }

gives sparse llvm-profdata merge -sparse -f list -o got -failure-mode=all  # cargo-llvm-cov
gives sparse llvm-profdata merge -f - -sparse -o got --num-threads 2 <list # grcov
gives full llvm-profdata merge -o got runs                                 # cargo-pgo
gives sparse llvm-profdata merge -o got -sparse=true runs/*                # Chromium
gives full llvm-profdata-22 merge -output=got runs/*                       # CPython
gives full llvm-profdata merge -output got runs/*                          # Bazel
printf 'runs/a.profraw\nruns/b.profraw' >manifest
gives sparse llvm-profdata merge -sparse -f manifest -o got # LLVM's coverage target
gives full llvm-profdata merge --instr --sparse=false --binary -j4 --output got -- runs/*

printf -- '-o got\n"runs/a.profraw"  @more\n' >response && echo 'runs/b.pro\fraw' >more
gives full profcore merge @response
printf '\xef\xbb\xbf# two runs\r\n\r\n  1,runs/a.profraw \r\nruns/b.profraw\r\n' >windows-list
gives full profcore merge --input-files=windows-list -o got
quietly profcore merge runs/a.profraw runs/a.profraw runs/a.profraw -o thrice
gives thrice profcore merge -weighted-input=3,runs/a.profraw -o got
echo 3,runs/a.profraw >weighted && gives thrice profcore merge -f weighted -o got

# Any legal path, in a list too.
for name in 'a,b' '2,b' '#b' ' b ' $'\xff\xfe' '@b' $'two\nlines'; do
  cp runs/b.profraw "$name"
  gives full profcore merge runs/a.profraw "$name" -o got
  if [[ $name == *$'\n'* ]]; then printf '%s\0' runs/a.profraw "$name"; else printf '%s\n' runs/a.profraw "$name"; fi >odd-list
  gives full profcore merge -f odd-list -o got
  rm -- "$name"
done

# Compressed and piped input.
gzip <runs/a.profraw >a.gz
gives full profcore merge a.gz - -o got <runs/b.profraw
gives full profcore merge <(cat a.gz) <(cat runs/b.profraw) -o got
profcore show full >shown
gzip <full | profcore show - >piped
same shown piped

echo 'twice doubled' >renames
exits 0 profcore merge --text --remapping-file=renames --function='^(main|doubled|copy)$' --no-function=copy runs/a.profraw
holds out doubled:29
lacks out twice
lacks out copy

refuses "unknown flag --spars; did you mean --sparse?" profcore merge -spars runs -o got
refuses "--memprof-random-hotness is not supported" profcore merge --memprof-random-hotness runs -o got
refuses "--use-md5 does not apply to instrumentation profiles" profcore merge --use-md5 runs -o got
refuses "takes one of any|all|warn" profcore merge --failure-mode=some runs -o got
refuses "takes a whole number" profcore merge -j many runs -o got
refuses "-o needs a value" profcore merge runs -o
refuses "weight must be a positive integer" profcore merge --weighted-input=0,runs/a.profraw -o got
refuses "no input files" profcore merge -o got
refuses "did you mean 'merge'?" profcore mrege

quietly profcore --version
holds out "profcore $(sed -n 's/.*VERSION_STRING "\(.*\)"/\1/p' "$root/include/profcore/core/config.hpp")"
for verb in merge show overlap order gen stale retarget describe top diff export html cov\ {run,report,show,export,html,tests,gcov}; do
  quietly profcore $verb --help
  holds out "Example: profcore $verb"
  [ "$(wc -l <out)" -le 24 ] && [ "$(wc -L <out)" -le 100 ] || fail "$verb --help does not fit a screen"
done

quietly profcore help merge
holds out "Usage: profcore merge" "--help-hidden lists"
lacks out --dump-input-file-list
quietly profcore merge --help-hidden
holds out --dump-input-file-list --warnings-as-errors

for verb in "merge runs -o got" "overlap full sparse" "show full"; do
  # shellcheck disable=SC2086
  exits 0 profcore $verb --progress
  holds err "progress: " "MiB read"
done
: >empty
refuses "the file is empty" profcore merge runs empty -o unwritten --warnings-as-errors
[ ! -e unwritten ] || fail "a warning was an error, and yet the output was written"

# Progress is drawn on a terminal, and only there.
needs script
slow_merge="'$PROFCORE' merge -j 1 runs/a.profraw <(sleep 0.7; cat runs/b.profraw) -o got"
quietly bash -c "$slow_merge"
SHELL=$BASH script -qec "$slow_merge" terminal >/dev/null </dev/null
holds terminal "1 of 2 files merged" "MiB read"

# A name can't command a terminal, and reaches a file as it is.
printf 'a\033[2Jb\n1\n1\n5\n' >escape.proftext
for verb in "show --all-functions" "merge --text"; do
  SHELL=$BASH script -qec "'$PROFCORE' $verb escape.proftext" terminal >/dev/null </dev/null
  holds terminal 'a\x1b[2Jb'
  # shellcheck disable=SC2086
  quietly profcore $verb escape.proftext
  holds out $'a\033[2Jb'
done
