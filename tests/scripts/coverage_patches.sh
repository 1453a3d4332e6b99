# --patch with what git and diff write, and `cov tests`.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs python3
lines_in() { profcore cov export shop runs --format=lcov "$@" | awk -F '[:,/]' '/^SF/ { file = $NF } /^DA/ { print file ":" $2 }'; }

# Two commits. The second renames the file, and moves and undoes lines that the first added.
cp -r . ../old
sed -i '10a\  if (grams < 0) {\n    return 0;\n  }\n  grams += 0;' src/price.cpp
commit -m 'Refuse negative weights' -m $'--- a/src/main.cpp\n+++ b/src/main.cpp\n@@ -5 +5 @@\n-x\n+y\nrename from src/main.cpp'
renamed=$'src/prix "é"\t.cpp'
git mv src/price.cpp "$renamed"
sed -i -e '/grams += 0/d' -e '2a// Prices are in cents.' -e 's/paid - 100/paid - 200/' "$renamed"
commit -m 'Charge more for refunds'
build_shop bulk guest freight parcel
printf 'prix "é"\t.cpp:%s\n' 12 13 14 25 >expected

git diff HEAD~2 >plain.diff
quietly lines_in --patch=plain.diff; same expected out
for command in 'diff -U0 HEAD~2' 'diff --no-prefix HEAD~2' '-c diff.mnemonicPrefix diff HEAD~2' '-c core.quotePath=off diff HEAD~2' \
  'diff --src-prefix=old/ --dst-prefix=new/ HEAD~2' 'format-patch --stdout HEAD~2' 'format-patch --stdout --cover-letter --no-stat HEAD~2' \
  'log -p --reverse HEAD~2..'; do
  git $command | quietly lines_in --patch=-; same expected out
done
sed 's/$/\r/' plain.diff | quietly lines_in --patch=-; same expected out
diff -u ../old/src/price.cpp "$renamed" >one.diff || true
quietly lines_in --patch=one.diff; same expected out
# Paths are relative to the repository, wherever the command runs.
(cd .. && ln -s project/{shop,runs} . && quietly lines_in --patch=project/plain.diff; same project/expected out)
mv ../old/src/price.cpp "../old/$renamed" && mkdir ../new && cp -r src include ../new
(cd .. && diff -ru old new >project/trees.diff) || true
quietly lines_in --patch=trees.diff; same expected out

# The report and the thresholds see only those lines.
gate() { profcore cov report shop runs --patch=plain.diff "$@"; }
quietly gate --fail-under=lines=25
refuses '25.00% (1 of 4)' gate --fail-under=lines=26
refuses '50.00% (1 of 2)' gate --fail-under=branches=51 --combine=llvm
lacks out main.cpp
quietly gate --missed
equal '13-14 25' "$(sed 's/.*://' out | xargs)"
quietly gate --format=markdown
holds out '### Coverage of the changed lines: 25.00% (1/4)'
quietly profcore cov report shop runs --patch=/dev/null --fail-under=100
printf -- '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-old\n+new\n' >words.diff
warns 'changes no file that the binaries have code from' profcore cov report shop runs --patch=words.diff --fail-under=100
# A file that no binary has is not taken for another of its name.
echo '// Unused.' >main.cpp
printf -- '--- /dev/null\n+++ b/main.cpp\n@@ -0,0 +1,9 @@\n%s\n' "$(yes '+// Unused.' | head -n 9)" >namesake.diff
warns 'changes no file' lines_in --patch=namesake.diff
equal '' "$(<out)"
git diff -R HEAD~2 -U0 | sed 's/price.cpp/main.cpp/' >wrong.diff
warns 'though this line differs' lines_in --patch=wrong.diff

git log -p --follow -- "$renamed" | refuses 'git log --reverse' lines_in --patch=-
git diff --color=always HEAD~2 | refuses --no-color lines_in --patch=-
head -n 12 plain.diff >cut.diff; refuses 'cut.diff:12: ' lines_in --patch=cut.diff
refuses 'src/main.cpp:1: ' lines_in --patch=src/main.cpp
tr '\n' '\r' <plain.diff | refuses 'lone carriage return' lines_in --patch=-
refuses absent.diff lines_in --patch=absent.diff

## cov tests names a profile just if that profile alone gives the line a count.
tests() { profcore cov tests shop runs "$@"; }
for run in runs/*; do
  profcore cov export shop "$run" --format=lcov | awk -F '[:,/]' -v run="$run" '/^SF/ { file = $NF } /^DA/ && $3 != 0 { print file ":" $2 "=" run }'
done >reached
lines_in >all
equal 42 "$(wc -l <all)"
while IFS= read -r line; do
  quietly tests --line="$line"
  equal "$(grep -F "$line=" reached | sed 's/.*=//')" "$(<out)"
done <all
quietly tests --patch=plain.diff
equal 'runs/freight.profraw runs/parcel.profraw' "$(xargs <out)"
quietly tests --line=src/main.cpp:8 --line="$PWD/src/main.cpp:10" -j 3
equal 'runs/bulk.profraw runs/guest.profraw' "$(xargs <out)"
profcore merge runs/bulk.profraw -o bulk.profdata && profcore merge --text runs/guest.profraw -o guest.proftext
quietly profcore cov tests shop bulk.profdata guest.proftext --line=main.cpp:10
equal guest.proftext "$(<out)"
refuses 'main.cpp:4: this line holds no code' tests --line=main.cpp:4
refuses 'no binary has code from this file' tests --line=ain.cpp:8
refuses 'FILE:LINE' tests --line=main.cpp
refuses 'say which lines' tests
head -c 300 runs/bulk.profraw >runs/cut.profraw; refuses runs/cut.profraw tests --line=main.cpp:8
