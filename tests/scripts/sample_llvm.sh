#!/usr/bin/env bash
# Sample profiles against llvm-profdata 22 and clang 22.
source "$(dirname "$0")/../support/harness.sh"
needs llvm-profdata-22 clang-22
cp -r "$fixtures"/sample/* .

ln -s "$PROFCORE" llvm-profdata  # Under this name it prints no more than LLVM.
# agree VERB ARGUMENT...: both programs print the same bytes.
agree() { llvm-profdata-22 "$1" --sample "${@:2}" -o theirs 2>/dev/null; exits 0 ./llvm-profdata "$@"; same theirs out; }
# means_same ARGUMENT...: LLVM finds the same in our output as in its own, where their bytes may differ.
means_same() {
  set -- "$@" --prof-sym-list=symbols.txt
  llvm-profdata-22 merge --sample "$@" -o theirs.prof 2>/dev/null
  exits 0 profcore merge "$@" -o ours.prof
  for side in theirs ours; do
    llvm-profdata-22 merge --sample --text $side.prof -o $side 2>/dev/null
    llvm-profdata-22 show --sample --detailed-summary --show-prof-sym-list $side.prof >>$side
    llvm-profdata-22 show --sample --show-sec-info-only $side.prof | grep -o '^[A-Za-z]* -\|{.*}' >>$side
  done
  same theirs ours
}

for flag in --text --binary --extbinary --use-md5 --split-layout --gen-partial-profile --prof-sym-list=symbols.txt \
  --extbinary-write-vtable-type-prof --convert-sample-profile-layout=flat \
  --function='^_Z' --no-function=main; do
  agree merge text/plain.proftext --weighted-input=3,text/other.proftext text/vtable.proftext \
    $([[ $flag == *vtable* ]] || echo --extbinary-write-vtable-type-prof=0) "$flag"
done
agree merge --profile-isfs text/other.proftext
agree merge --output-size-limit=640 text/plain.proftext
agree merge --text --split-layout text/preinlined.proftext
agree merge --text --function=main binary/plain.ext-md5.prof
agree merge --drop-profile-symbol-list binary/plain.ext-symlist-zlib.prof
agree merge binary/plain.ext-symlist-zlib.prof binary/other.ext.prof
printf 'main start\n_Z3mixj _Z3altj\n_Z4tailji _Z4leafji\n' >names
agree merge --text -r names text/plain.proftext text/other.proftext
printf 'f:9:1\n 1: 5 a:3 b:2\n 1: vtables A:3\n 1: a:4\n  0: 4\n 1: b:0\n' >promoted
agree merge --text promoted
agree show promoted
agree show --json promoted

for name in cs cs-probe probe preinlined; do
  agree merge --text text/$name.proftext binary/$name.ext.prof
  means_same text/$name.proftext
done
means_same text/cs-probe.proftext --use-md5 --compress-all-sections
means_same text/plain.proftext --compress-all-sections
while read -r -a flags; do agree merge --text text/cs.proftext "${flags[@]}"; done <<'END'
--convert-sample-profile-layout=flat
--convert-sample-profile-layout=nest
--convert-sample-profile-layout=nest --generate-merged-base-profiles
--profile-summary-cold-count=200 --sample-trim-cold-context
--profile-summary-cold-count=200 --sample-merge-cold-context
--profile-summary-cold-count=200 --sample-merge-cold-context --sample-trim-cold-context
--profile-summary-cold-count=200 --sample-merge-cold-context --sample-frame-depth-for-cold-context=2
--profile-summary-cutoff-cold=900000 --sample-merge-cold-context
END
agree merge --text text/cs-probe.proftext --convert-sample-profile-layout=nest

for file in text/{other,cs,cs-probe,probe,preinlined,vtable}.proftext; do
  agree show "$file" --detailed-summary --topn=2
  agree show "$file" --json
done
agree show binary/plain.ext-symlist-zlib.prof --all-functions --counts --show-prof-sym-list --hot-func-list --detailed-summary
agree show binary/plain.ext-md5.prof --function=main
agree show text/plain.proftext --function=absent
agree show text/plain.proftext --show-format=json
for file in binary/{plain.ext-{split,partial,symlist-zlib},other.ext,cs-probe.ext-md5,preinlined.ext}.prof; do
  agree show --show-sec-info-only "$file"
done

# Ties come in the order of a hash table, which is the same only where the standard library is.
if ldd "$PROFCORE" | grep 'libstdc++' >/dev/null; then
  for i in {1..60}; do printf 'f%d:5:0\n 1: 5\n' $((i * 37 % 61)); done >ties
  agree show ties --hot-func-list
  agree overlap ties ties --value-cutoff=1
fi

printf 'idle:0:0\n 1: 0\n' >idle
agree overlap text/plain.proftext idle
agree overlap text/plain.proftext text/other.proftext
agree overlap text/other.proftext binary/plain.raw.prof --function=main
agree overlap text/other.proftext text/vtable.proftext --value-cutoff=1
agree overlap text/preinlined.proftext text/other.proftext --similarity-cutoff=900000
agree overlap text/cs.proftext binary/cs.ext.prof --function='funcA:1'

# The compiler finds the entry count and the branch weights in every encoding that profcore writes.
cat >program.c <<'END'
void often(void), seldom(void);
void work(int x) {
  if (x)
    often();
  else
    seldom();
}
END
printf 'work:2000:999\n 1: 1000\n 2: 990 often:990\n 4: 10 seldom:10\n' >plain
sed '1s/work/[work]/' plain >contexts
annotate() {
  clang-22 -O1 -gline-tables-only -fprofile-sample-use="$1" -S -emit-llvm program.c -o - | grep -E 'entry_count|branch_weights' | cut -d= -f2
}
annotate plain >expected.ir
holds expected.ir '"function_entry_count", i64 1000' branch_weights
for flag in --text --binary --extbinary --use-md5 --compress-all-sections --split-layout --gen-partial-profile \
  --extbinary-write-vtable-type-prof; do
  quietly profcore merge plain $flag -o written
  annotate written >got.ir
  same expected.ir got.ir
done
quietly profcore merge contexts --use-md5 --compress-all-sections -o written
annotate contexts >expected.ir
annotate written >got.ir
same expected.ir got.ir
