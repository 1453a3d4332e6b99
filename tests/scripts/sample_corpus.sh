#!/usr/bin/env bash
# Every sample profile of the external corpus reads as llvm-profdata 22 prints it.
source "$(dirname "$0")/../support/harness.sh"
needs_corpus sample

reads_as() { exits 0 profcore merge --text "${@:2}" -o got && same "$1" got; }

produced=$corpus/sample/produced
for file in "$produced"/llvm*/*.prof "$produced"/src/*.proftext; do
  name=${file##*/}
  case $name in *md5* | *compact*) suffix=.md5 ;; *) suffix= ;; esac
  reads_as "$produced/expected/${name%%.*}$suffix.proftext" "$file"
done
for file in "$produced"/expected/*.proftext; do reads_as "$file" "$file"; done

upstream=$corpus/sample/upstream-llvm
for expected in "$upstream"/*/*.expected.proftext; do
  input=${expected%.expected.proftext}
  [ -e "$input" ] || input=$input.proftext
  reads_as "$expected" "$input" $([[ $input != */unknown.section.* ]] || echo --allow-loss)
done
reads_as "$corpus/perf/hardware/gzip-lbr.gcov.proftext" "$corpus/perf/hardware/gzip-lbr.gcov"
refuses "unknown type" profcore merge --text "$upstream/llvm-14/unknown.section.extbin.profdata"

needs llvm-profdata-22
ln -s "$PROFCORE" llvm-profdata  # Under this name it prints no more than LLVM.
agree() { llvm-profdata-22 "$1" --sample "${@:2}" >theirs 2>/dev/null; exits 0 ./llvm-profdata "$@"; same theirs out; }
agree merge --text "$upstream/llvm-11/sample-remap.proftext" -r "$upstream/llvm-12/sample-remap.remap"
agree merge --text "$upstream/llvm-13/sample-fs.proftext" --profile-isfs --fs-discriminator-pass=Pass1
agree show "$upstream/llvm-11/sample-hot-func-list.proftext" --hot-func-list --detailed-summary
agree show "$corpus/perf/hardware/gzip-lbr.gcov" --topn=5 --detailed-summary
for n in 2 3 5; do agree overlap "$upstream"/llvm-12/sample-overlap-{1,$n}.proftext --similarity-cutoff=800000; done
for file in llvm-14/cs-sample llvm-14/cs-sample-preinline llvm-18/sample-flatten-profile-cs; do
  agree merge --text "$upstream/$file.proftext" --convert-sample-profile-layout=flat
  agree merge --text "$upstream/$file.proftext" --convert-sample-profile-layout=nest --generate-merged-base-profiles
  agree merge --text "$upstream/$file.proftext" --sample-merge-cold-context --profile-summary-cold-count=500
done
