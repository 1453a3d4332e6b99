#!/usr/bin/env bash
# Records programs, and compares what `gen` makes of each trace with llvm-profgen 22.
source "$(dirname "$0")/../support/harness.sh"
needs gcc-12 llvm-profgen-22 llvm-profdata-22 llvm-nm-22 llvm-objdump-22 clang-22 clang++-22 ld.lld-22 cc python3
[ "$(uname -m)" = x86_64 ] || skip "the recorder needs x86-64"
cp "$fixtures"/trace/src/* .
clang++-22 -std=c++20 "$root/tests/support/soft-lbr.cpp" -o soft-lbr
flags=(-O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-rtti -fno-exceptions)
lines=("${flags[@]}" -fdebug-info-for-profiling)
probes=("${flags[@]}" -fpseudo-probe-for-profiling)

# record PROGRAM: a hybrid trace, and the same without its call stacks.
record() {
  ./soft-lbr --stacks 240 hybrid "./$1" 2>/dev/null || skip "this system does not allow ptrace"
  sed -e '/^\t/d; /^$/d; s/^ 0x/                0 0x/' hybrid >lbr
  awk '/PERF/; /^\t/ && !leaf++ { printf " %16s\n", $1 } /^$/ { leaf = 0 }' hybrid >ips
}
# agree BINARY FLAG...: both programs write the same bytes.
agree() {
  llvm-profgen-22 --binary="$1" --csspgo-preinliner=0 --format=text "${@:2}" -o theirs 2>/dev/null
  exits 0 profcore gen --binary="$1" --csspgo-preinliner=0 --format=text "${@:2}" -o ours
  cmp -s theirs ours || echo "with ${*}:" >&2
  same theirs ours
}
# agree_preinlined BINARY FLAG...: the same but for head counts, of which llvm-profgen loses some in recursion.
agree_preinlined() {
  llvm-profgen-22 --binary="$1" --perfscript=hybrid --format=text "${@:2}" -o theirs.whole 2>/dev/null
  exits 0 profcore gen --binary="$1" --perfscript=hybrid --format=text "${@:2}" -o ours.whole
  for side in theirs ours; do sed -E 's/^([^ ].*):[0-9]+$/\1/' $side.whole >$side; done
  cmp -s theirs ours || echo "with the pre-inliner and ${*}:" >&2
  same theirs ours
}
apart=(--gen-cs-nested-profile=0 --csprof-merge-cold-context=0)
agree_in_each_mode() {
  agree "$@" --perfscript=lbr
  agree "$@" --perfscript=hybrid "${apart[@]}"
  agree "$@" --perfscript=hybrid
  agree_preinlined "$@"
}

clang++-22 "${lines[@]}" -fno-pie -no-pie shapes.cpp scramble.cpp -o fixed
record fixed
agree_in_each_mode fixed
agree fixed --perfscript=lbr --skip-symbolization --use-first-loadable-segment-as-base
agree fixed --perfscript=hybrid --skip-symbolization --csprof-max-context-depth=3 --compress-recursion=1
cp theirs counters
agree fixed --unsymbolized-profile=counters "${apart[@]}"
agree fixed --perfscript=hybrid --ignore-stack-samples --fill-zero-for-all-funcs --update-total-samples --mark-all-context-preinlined
agree fixed --perfscript=hybrid --trim-cold-profile --csprof-max-cold-context-depth=2 --profile-summary-hot-count=300 --gen-cs-nested-profile=0
agree fixed --perfscript=hybrid --update-total-samples --generate-merged-base-profiles --mark-all-context-preinlined
agree fixed --perfscript=lbr --format=extbinary --populate-profile-symbol-list --trim-cold-profile --profile-summary-cold-count=9000
agree_preinlined fixed --gen-cs-nested-profile=0 --use-context-cost-for-preinliner=0 --sample-profile-inline-growth-limit=1 --sample-profile-inline-limit-min=9
agree_preinlined fixed --gen-cs-nested-profile=0 --sample-profile-hot-inline-threshold=1 --csspgo-preinliner-multiplier-for-previous-inlining=2 --trim-cold-profile
agree_preinlined fixed --gen-cs-nested-profile=0 --sample-profile-cold-inline-threshold=30 --sample-profile-inline-limit-max=300 --profile-summary-cold-count=50
agree_preinlined fixed --gen-cs-nested-profile=0 --csspgo-replay-preinline --csprof-merge-cold-context
exits 0 profcore gen --binary=fixed --perfscript=hybrid --csspgo-preinliner=0 "${apart[@]}" -o contexts
exits 0 profcore gen --binary=fixed --llvm-sample-profile=contexts -o later.prof
exits 0 profcore gen --binary=fixed --perfscript=hybrid -o sooner.prof
same sooner.prof later.prof
awk '!/PERF/ { print NR % 7 + 1 } 1' lbr >counted
agree fixed --perfscript=counted --skip-symbolization --use-offset=0
for kind in lbr hybrid; do
  agree fixed --perfscript=$kind --skip-symbolization
  mv theirs whole
  "$root/tests/support/script-to-perf-data" <$kind >perf.data
  exits 0 profcore gen --perfdata=perf.data --format=perfscript -o shrunk
  agree fixed --perfscript=shrunk --skip-symbolization
  same whole ours
done

# Loads as `perf report -D` prints them: each indirect call reads both vtables, one of them twice.
{
  grep 'PERF_RECORD_MMAP2.*fixed$' lbr
  pid=$(sed -n 's/^PERF_RECORD_MMAP2 \([0-9]*\).*fixed$/\1/p' lbr | head -n 1)
  for ip in $(llvm-objdump-22 -d fixed | awk '/call.*\*/ { sub(":", "", $1); print $1 }'); do
    for vtable in $(llvm-nm-22 fixed | awk '/_ZTV.*square/ { print $1 } /_ZTV.*(square|spiral)/ { print $1 }'); do
      printf '1 0x10 [0x28]: PERF_RECORD_SAMPLE(IP, 0x4002): %d/%d: 0x%s period: 1 addr: 0x%x\n' "$pid" "$pid" "$ip" $((0x$vtable + 16))
    done
  done
} >loads
agree fixed --perfscript=lbr --data-access-perftrace=loads
holds ours 'vtables _ZTV' 'squareE:2'
refuses "without contexts" profcore gen --binary=fixed --perfscript=hybrid --data-access-perftrace=loads -o ours

# clang finds its functions in the profile, with and without contexts.
applies() {
  clang++-22 "${@:2}" -fprofile-sample-use="$1" -Rpass-analysis=sample-profile -S -emit-llvm shapes.cpp -o shapes.ll 2>remarks
  holds remarks 'remark: Applied'
  holds shapes.ll function_entry_count branch_weights
}
exits 0 profcore gen --binary=fixed --perfscript=lbr -o lines.prof
applies lines.prof "${lines[@]}"

exits 0 profcore gen --binary=fixed --perfscript=ips -o addresses.prof
applies addresses.prof "${lines[@]}"

clang++-22 "${probes[@]}" -flto=thin -fuse-ld=lld shapes.cpp scramble.cpp -o probed
record probed
agree_in_each_mode probed
agree probed --perfscript=hybrid --skip-symbolization --csprof-max-unsymbolized-context-depth=4
agree probed --perfscript=hybrid "${apart[@]}" --infer-missing-frames=0 --compress-recursion=0
agree probed --perfscript=hybrid "${apart[@]}" --max-search-depth=1 --csprof-max-context-depth=2
agree_in_each_mode probed --use-dwarf-correlation
exits 0 profcore gen --binary=probed --perfscript=hybrid -o probes.prof
applies probes.prof "${probes[@]}"
exits 0 profcore gen --binary=probed --perfscript=ips -o addresses.prof
applies addresses.prof "${probes[@]}"
# llvm-profgen crashes on counters with call sites, so these are compared with the direct route.
exits 0 profcore gen --binary=probed --perfscript=hybrid --skip-symbolization -o counters
exits 0 profcore gen --binary=probed --unsymbolized-profile=counters -o again.prof
same probes.prof again.prof

clang++-22 "${lines[@]}" -shared -fPIC -fuse-ld=lld -mllvm -enable-fs-discriminator -gsplit-dwarf scramble.cpp -o libscramble.so
clang++-22 "${probes[@]}" shapes.cpp -L. -lscramble -Wl,-rpath,"$PWD" -o linked
record linked
agree_in_each_mode libscramble.so
agree libscramble.so --perfscript=lbr --format=extbinary --use-md5
agree_in_each_mode linked

# llvm-profgen misreads GCC's discriminators, so this program goes without.
gcc-12 -O2 -g -fno-omit-frame-pointer -fPIE -S spin.c -o - | sed 's/ discriminator [0-9]*//' >spin.s
gcc-12 -nostdlib -static-pie spin.s -o spin
record spin
agree_in_each_mode spin
