# The rules that every verb shares: what counts once, and what an output may replace.
. "$(dirname "$0")/../support/harness.sh"
needs python3 clang-22
printf 'int work(int x) {\n  return x;\n}\nint main(void) {\n  return work(0);\n}\n' >a.c
clang-22 -fprofile-instr-generate -fcoverage-mapping a.c -o a && LLVM_PROFILE_FILE=a.profraw ./a
entries() { profcore show --function=main --counts "$1" | sed -n 's/.*Function count: //p'; }
# counts N OPERAND...: merge and cov both find that many runs
counts() {
  exits 0 profcore merge "${@:2}" -o sum
  equal "$1" "$(entries sum)"
  exits 0 profcore cov export --format=lcov a "${@:2}"
  holds out "FNDA:$1,main"
}

mkdir -p runs/deep other && cp a.profraw runs/deep/1 && ln runs/deep/1 runs/hard && ln -s deep/1 runs/latest
ln -s ../runs/hard other/link
counts 1 runs
ln -s runs again
counts 1 runs again other runs/deep
counts 2 runs ./runs/
counts 1 runs runs/hard
counts 1 runs/hard runs
counts 2 runs/hard runs runs/hard
counts 2 runs/hard runs/latest
cp a.profraw .profcore-mine && counts 2 .profcore-mine runs
exits 0 profcore merge runs --weighted-input=5,runs/latest -o sum --report=report.json
equal 5 "$(entries sum)"
equal 3 "$(grep -c '"reason": "same-file"' report.json)"
refuses "weights 1 and 5" profcore merge runs --weighted-input=5,other -o sum

# The job's own earlier output and report are no inputs. What it can't have written is not replaced.
for _ in 1 2; do exits 0 profcore merge runs -o runs/sum --report=runs/report.json; done
equal 1 "$(entries runs/sum)"
equal 2 "$(grep -c '"reason": "own-output"' runs/report.json)"
rm runs/report.json && profcore merge runs >runs/sum
equal 1 "$(entries runs/sum)"
rm runs/sum

# keeps FILE ARGUMENT...: the command refuses, and FILE is as it was
keeps() { cp "$1" saved; refuses "would replace" profcore "${@:2}"; same saved "$1"; }
keeps runs/hard merge runs -o runs/hard
profcore merge a.profraw -o a.profdata && profcore cov export --format=lcov a a.profraw -o main.info
printf -- '--- a/a.c\n+++ b/a.c\n@@ -1,0 +2 @@\n+  return x;\n' >c.diff
echo a.profraw >list && echo 'work toil' >names && echo -j1 >flags && ln -s a.profdata alias && ln a.profdata twin
cp "$fixtures"/trace/spin{,-lbr.script} "$fixtures"/bolt/machine-old.{yaml,fdata} . && chmod u+w spin* machine*
for output in a.profdata ./runs/../a.profdata alias twin; do keeps a.profdata show a.profdata -o $output; done
keeps a.profdata show - -o a.profdata <a.profdata
keeps a.profdata order a.profdata -o a.profdata
keeps a.profdata overlap a.profraw a.profdata -o a.profdata
keeps a.profdata diff a.profraw a.profdata -o a.profdata
keeps a.profdata html a.profraw --baseline=a.profdata -o a.profdata
keeps a.profdata retarget a.profdata a.profraw -o a.profdata
keeps a.profraw retarget a.profdata a.profraw -o a.profraw
keeps machine-old.yaml stale machine-old.yaml machine-old.yaml -o machine-old.yaml
keeps list merge -f list -o list
keeps names merge a.profraw -r names -o names
keeps flags merge a.profraw @flags -o flags
keeps a merge a.profraw -o a
keeps spin describe spin -o spin
for file in a a.c a.profraw; do keeps $file cov report a a.profraw -o $file; done
keeps runs/hard cov export a runs -o runs/hard
for file in a.profraw a.c; do keeps $file cov tests a a.profraw --line=a.c:2 -o $file; done
keeps a.c cov export --format=lcov a a.profraw --path-prefix-map="$PWD=/elsewhere" -o a.c
mkdir moved && cp a.c moved && keeps moved/a.c cov report a a.profraw --path-equivalence="$PWD,$PWD/moved" -o moved/a.c
keeps main.info cov report a a.profraw --baseline=main.info -o main.info
keeps c.diff cov report a a.profraw --patch=c.diff -o c.diff
for file in spin spin-lbr.script; do
  for verb in top html export; do keeps $file $verb --binary=spin spin-lbr.script -o $file; done
  keeps $file gen --binary=spin --perfscript=spin-lbr.script -o $file
done
appending() { profcore show a.profdata >>a.profdata; }
refuses "would replace the input a.profdata" appending

# A sum may replace an input that it holds whole.
exits 0 profcore merge a.profdata a.profraw -o a.profdata
equal 2 "$(entries a.profdata)"
refuses "--function would change what a.profdata holds" profcore merge a.profdata a.profraw -o a.profdata --function=work
printf ':ir\nf\n1\n2\n10\n20\n' >light && printf ':ir\nf\n1\n1\n100\n' >heavy
refuses "a count of 30 would be lost" profcore merge light heavy -o light
warns "set aside" profcore merge light heavy -o light --allow-loss
cp "$fixtures/sample/text/vtable.proftext" sampled && chmod u+w sampled
refuses "drops the vtable counts" profcore merge sampled --binary -o sampled
refuses "--use-md5 would change" profcore merge sampled --use-md5 -o sampled
truncate -s -8 a.profdata && cp a.profdata saved
refuses "a.profdata: offset" profcore merge a.profdata a.profraw -o a.profdata --failure-mode=warn
same saved a.profdata

# No flag that names an input forgets the first of two.
cp spin spin2
twice() { refuses "$1 takes one file" profcore "${@:4}" "$1=$2" "$1=$3"; }
twice --debug-binary spin spin2 gen --binary=spin --perfscript=spin-lbr.script -o out.prof
refuses "only a perf recording takes several" profcore top machine-old.fdata --binary=spin --binary=spin2
twice --old-binary spin spin2 stale machine-old.fdata machine-old.yaml
twice --remapping-file list names merge a.profraw -o sum
twice --patch list c.diff cov report a a.profraw
twice --baseline list main.info cov report a a.profraw
