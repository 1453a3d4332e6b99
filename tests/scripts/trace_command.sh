#!/usr/bin/env bash
# `gen` as users run it. The expected profiles are llvm-profgen 22's.
source "$(dirname "$0")/../support/harness.sh"
needs python3 gzip llvm-objcopy-22
cp -r "$fixtures"/trace/spin* .
gen_for() { profcore gen --binary="$1" --csspgo-preinliner=0 --format=text -o - "${@:2}"; }
gen() { gen_for spin "$@"; }

for kind in lbr hybrid; do
  "$root/tests/support/script-to-perf-data" <spin-$kind.script >$kind.data
  gzip <spin-$kind.script >$kind.gz
  for input in spin-$kind.script $kind.data $kind.gz; do
    exits 0 gen --perfscript=$input
    same spin-$kind.proftext out
    holds err "16 samples read"
    exits 0 gen --perfdata=- < <(cat $input)
    same spin-$kind.proftext out
  done
  exits 0 profcore gen --perfdata=$kind.data --format=perfscript -o shrunk
  exits 0 gen --ps shrunk
  same spin-$kind.proftext out
done

# perf 6.1 prints frames as file offsets. lld maps this program's code from offset 0.
base=$(sed -n 's/^PERF.*\[0x\([0-9a-f]*\)(.*spin$/\1/p' spin-hybrid.script)
while IFS= read -r line; do
  if [[ $line == $'\t'*${base:0:8}* ]]; then printf '\t%16x\n' $((0x${line##* } - 0x$base)); else echo "$line"; fi
done <spin-hybrid.script >offsets.script
exits 0 gen --perfscript=offsets.script
same spin-hybrid.proftext out

# Several traces are summed, and the default encoding is read back.
exits 0 profcore gen --binary=spin --perfscript=spin-lbr.script --perfdata=lbr.data -o twice.prof
exits 0 profcore merge --text twice.prof -o twice
exits 0 profcore merge --text --weighted-input=2,spin-lbr.proftext
same out twice
exits 0 gen --llvm-sample-profile=twice.prof --show-density
same twice out
holds err "Functions with density >="

ln -s "$PROFCORE" llvm-profgen-22
exits 0 ./llvm-profgen-22 -binary spin -perfscript spin-lbr.script -format text -output linked
same spin-lbr.proftext linked
exits 0 ./llvm-profgen-22 -binary spin -perfscript spin-hybrid.script -format text -output linked
# llvm-profgen's pre-inliner loses the one call of `rec` that was seen two levels below itself.
sed 's/^rec:821:2$/rec:821:3/' spin-preinlined.proftext >expected
same expected linked
exits 0 ./llvm-profgen-22 --help
holds out "Usage: llvm-profgen-22" --perfdata

# The Linux kernel's AutoFDO guide. The program stands in for vmlinux, so its mapping takes the kernel's name.
ln -s "$PROFCORE" llvm-profdata
sed -E 's|^PERF_RECORD_MMAP2 [0-9/]+: \[(0x[0-9a-f]+)(\([^)]*\)).*spin$|PERF_RECORD_MMAP -1/0: [\1\2 @ \1]: x [kernel.kallsyms]|' \
  spin-lbr.script >kernel.script
holds kernel.script kernel.kallsyms
sed -E 's|^PERF_RECORD_MMAP2 [0-9/]+: \[(0x[0-9a-f]+)(\([^)]*\)).*spin$|PERF_RECORD_MMAP2 4294967295/0: [\1\2 @ \1 00:00 0 0]: r-xp [kernel.kallsyms]|' \
  spin-lbr.script | "$root/tests/support/script-to-perf-data" >kernel.data
exits 0 ./llvm-profgen-22 --kernel --binary=spin --perfdata=kernel.data -o kernel.prof
exits 0 ./llvm-profgen-22 --kernel --binary=spin --perfscript=kernel.script -o again.prof
exits 0 ./llvm-profdata merge -o both.prof kernel.prof again.prof
exits 0 profcore merge --text both.prof
same twice out

# A failure leaves the earlier output.
echo earlier >kept
refuses "llvm-objdump" gen --show-disassembly-only
refuses "--binary is needed" profcore gen --perfscript=spin-lbr.script -o kept
refuses "give traces" gen -o kept
refuses "found elf" gen --perfscript=spin -o kept
refuses "cannot be summed" gen --perfscript=spin-lbr.script --perfscript=spin-hybrid.script -o kept
sed 's|/opt/spin|/opt/other|' spin-lbr.script >other.script
refuses "the trace maps /opt/other" gen --perfscript=other.script -o kept
sed 's|00:00 0 0|<0123abcd>|' spin-lbr.script >rebuilt.script
refuses "build id 0123abcd" gen --perfscript=rebuilt.script -o kept
head -c 3000 spin-hybrid.script >cut.script
warns "ends in the middle of a sample" gen --perfscript=cut.script

# Every kind of output tells of a hard link that it leaves behind.
for flags in --format=text --format=perfscript --format=bolt --skip-symbolization "--format=fdata --ignore-branches"; do
  ln -f linked twin
  # shellcheck disable=SC2086
  warns "hard link" profcore gen --binary=spin --perfscript=spin-lbr.script $flags -o twin
done
for _ in {1..50}; do cat spin-lbr.script; done >long.script
exits 0 gen --perfscript=long.script --perfscript=long.script --progress
tenths=$((20 * $(wc -c <long.script) >> 20))
holds err "progress: $((tenths / 10)).$((tenths % 10)) of $((tenths / 10)).$((tenths % 10)) MiB read"

# The trace has no build id, so only its branches show that the program was rebuilt.
mkdir rebuilt
cp spin-O1 rebuilt/spin
refuses "the recording is of another build" gen_for rebuilt/spin --perfscript=spin-lbr.script -o kept
holds err "spin-lbr.script: " "in the middle of an instruction"
warns "most often 0x" gen_for rebuilt/spin --perfscript=spin-lbr.script --max-impossible=100 --show-detailed-warning
exits 0 gen --perfscript=spin-lbr.script --skip-symbolization -o counters
lacks err warning
refuses "the recording is of another build" gen_for rebuilt/spin --unsymbolized-profile=counters -o kept

exits 0 gen --perfscript=spin-lbr.script --show-mmap-events --format=gcc -o spin.afdo
holds out "Mmap: Binary /opt/spin loaded at 0x"
exits 0 profcore merge --text spin.afdo
holds out "leaf:" " mix:"

# A real dump of `perf report -D`, in which the one virtual call faults on its vtable.
entry=$(sed -n 's/.*SAMPLE.*: 0x\([0-9a-f]*\) period.*/\1/;T;p;q' "$fixtures/trace/virtual.loads")
printf '1\n%s-%s:1\n0\n' "$entry" "$entry" >entry
exits 0 gen_for "$fixtures/trace/virtual" --unsymbolized-profile=entry --use-offset=0 --data-access-perftrace="$fixtures/trace/virtual.loads"
holds out "vtables _ZTV5shape:1"
refuses "none of 0 samples reads a vtable" gen --perfscript=spin-lbr.script --data-access-perftrace=spin-lbr.script -o kept

ln -s spin current
exits 0 gen_for current --perfscript=spin-lbr.script
same spin-lbr.proftext out
sed -E 's#(0x[0-9a-f]+)/(0x[0-9a-f]+)#\1(/my files/spin)/\2(/my files/spin)#g' spin-lbr.script >dso.script
exits 0 gen --perfscript=dso.script
same spin-lbr.proftext out

# What `perf record -e cpu-clock,task-clock -g -z --threads` wrote, and `perf script` then printed.
refuses "'cpu-clock:u' (" gen --perfdata=spin-threads -o kept
refuses "name the whole directory" gen --perfdata=spin-threads/data -o kept
exits 0 gen --perfdata=spin-threads --perf-event=task-clock -o clock
holds err "less exact"
holds clock "leaf:" " mix:"
exits 0 gen --perfscript=spin-threads.script --perf-event=task-clock
same clock out
exits 0 profcore gen --perfscript=spin-threads.script --perf-event=task-clock --format=perfscript -o shrunk
exits 0 gen --perfscript=shrunk
same clock out
for event in cycles cache-misses; do echo "spin 7 1.5: 1 $event:  $(nm spin | sed -n 's/^0*\(.*\) [tT] leaf$/\1/p')" >$event.script; done
refuses "pass the traces of one event" gen --perfscript={cycles,cache-misses}.script -o kept
refuses "with and without branch stacks" gen --perfscript=shrunk --perfscript=spin-lbr.script -o kept
refuses "write --format=bolt" gen --perfscript=spin-lbr.script --format=fdata -o kept

mkdir stripped bare
llvm-objcopy-22 --strip-all spin stripped/spin
llvm-objcopy-22 --strip-debug spin bare/spin
llvm-objcopy-22 --only-keep-debug spin spin.symbols
refuses "before \`strip\`" gen_for stripped/spin --perfscript=spin-lbr.script -o kept
refuses "no debug information" gen_for bare/spin --perfscript=spin-lbr.script -o kept
equal earlier "$(cat kept)"
exits 0 gen_for stripped/spin --debug-binary=spin.symbols --perfscript=spin-lbr.script
same spin-lbr.proftext out
exits 0 gen_for bare/spin --perfscript=spin-lbr.script --skip-symbolization
exits 0 gen_for stripped/spin --perfscript=spin-lbr.script --format=autofdo
holds out '->'

# Several binaries.
mkdir other && cp spin other/spin && cp spin twin
{ cat spin-lbr.script && sed 's|/spin$|/twin|' spin-lbr.script; } >both.script
exits 0 profcore gen --binary=spin --binary=twin --ps=- --format=bolt -o each/counts <both.script
holds err "spin: 32 samples read" "twin: 32 samples read"
for binary in spin twin; do
  exits 0 profcore gen --binary=$binary --ps=both.script --format=bolt -o -
  same out each/counts/$binary.txt
done
several() { profcore gen --binary=spin --ps=spin-lbr.script "$@"; }
refuses "--output is a directory" several --binary=twin -o kept
refuses "both be written to" several --binary=other/spin -o unmade
refuses "--dwp is about one binary" several --binary=twin --dwp=spin.symbols -o unmade
refuses "no sample falls in 'virtual'" several --binary="$fixtures/trace/virtual" -o unmade
[ ! -e unmade ] || fail "one binary had no result, and yet something was written"
cp both.script twin.prof
refuses twin.prof profcore gen --binary=spin --binary=twin --ps=twin.prof -o .
same both.script twin.prof
