#!/usr/bin/env bash
# `gen` as users run it. The expected profiles are llvm-profgen 22's.
source "$(dirname "$0")/../support/harness.sh"
needs python3 gzip llvm-objcopy-22
cp "$fixtures"/trace/{spin*,zstd.data} .
gen() { profcore gen --binary=spin --format=text -o - "$@"; }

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
refuses "tunes the pre-inliner" gen --perfscript=spin-lbr.script --use-context-cost-for-preinliner
refuses "--csspgo-preinliner=1 is not supported" gen --perfscript=spin-lbr.script --csspgo-preinliner=1
refuses "llvm-objdump" gen --show-disassembly-only
refuses "--binary is needed" profcore gen --perfscript=spin-lbr.script -o kept
refuses "give traces" gen -o kept
refuses "perf script --show-mmap-events" gen --perfdata=zstd.data -o kept
refuses "found elf" gen --perfscript=spin -o kept
refuses "cannot be summed" gen --perfscript=spin-lbr.script --perfscript=spin-hybrid.script -o kept
sed 's|/opt/spin|/opt/other|' spin-lbr.script >other.script
refuses "the trace maps /opt/other" gen --perfscript=other.script -o kept
sed 's|00:00 0 0|<0123abcd>|' spin-lbr.script >rebuilt.script
refuses "build id 0123abcd" gen --perfscript=rebuilt.script -o kept
head -c 3000 spin-hybrid.script >cut.script
warns "ends in the middle of a sample" gen --perfscript=cut.script

mkdir stripped bare
llvm-objcopy-22 --strip-all spin stripped/spin
llvm-objcopy-22 --strip-debug spin bare/spin
llvm-objcopy-22 --only-keep-debug spin spin.symbols
refuses "before \`strip\`" gen --binary=stripped/spin --perfscript=spin-lbr.script -o kept
refuses "no debug information" gen --binary=bare/spin --perfscript=spin-lbr.script -o kept
equal earlier "$(cat kept)"
exits 0 gen --binary=stripped/spin --debug-binary=spin.symbols --perfscript=spin-lbr.script
same spin-lbr.proftext out
exits 0 gen --binary=bare/spin --perfscript=spin-lbr.script --skip-symbolization
exits 0 gen --binary=stripped/spin --perfscript=spin-lbr.script --format=autofdo
holds out '->'
