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
printf -- '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-old\n+new\n' >words.diff
warns 'changes no file that the binaries have code from' profcore cov report shop runs --patch=words.diff --fail-under=100
# A file that no binary has is not taken for another of its name.
echo '// Unused.' >main.cpp
printf -- '--- /dev/null\n+++ b/main.cpp\n@@ -0,0 +1,9 @@\n%s\n' "$(printf '+// Unused.\n%.0s' {1..9})" >namesake.diff
warns 'changes no file' lines_in --patch=namesake.diff
equal '' "$(<out)"
git diff -R HEAD~2 -U0 | sed 's/price.cpp/main.cpp/' >wrong.diff
refuses 'this line differs from the one that the patch has' lines_in --patch=wrong.diff

git log -p --follow -- "$renamed" | refuses 'git log --reverse' lines_in --patch=-
git diff --color=always HEAD~2 | refuses --no-color lines_in --patch=-
head -n 12 plain.diff >cut.diff; refuses 'cut.diff:12: ' lines_in --patch=cut.diff
refuses 'src/main.cpp:1: ' lines_in --patch=src/main.cpp
refuses '--since=REF' lines_in --patch=/dev/null
git show --stat | refuses 'without their changes' lines_in --patch=-
git format-patch --stdout HEAD~2 >series.diff
awk '/^From [0-9a-f]+ / && n++ { exit } 1' series.diff | refuses 'the series ends before' lines_in --patch=-
# A cut at any byte is an error, or falls between two hunks.
python3 - "$PROFCORE" "$(scaled 100)" <<'PY'
import re, subprocess, sys
text = open("plain.diff", "rb").read()
between = {found.start() - back for found in re.finditer(rb"(?<=\n)(?<!\t\n)(?<!cpp\"\n)@@ ", text) for back in (0, 1)}
for size in [*range(0, len(text) - 1, len(text) // int(sys.argv[2])), *(at + more for at in between for more in (2, 3))]:
    ended = subprocess.run([sys.argv[1], "cov", "report", "shop", "runs", "--patch=-"], input=text[:size], capture_output=True)
    assert ended.returncode == 1 or size in between, text[:size]
PY
# What a patch hides matters only if it may be a source.
hidden() { printf '%s\n' "$@" | lines_in --patch=-; }
for line in 'Only in new/src: fresh.cpp' 'Only in new: lib' 'Only in .: src' 'Only in new/include: clamp.hpp' \
  'Binary files a/src/main.cpp and b/src/main.cpp differ' 'Binary files /dev/null and b/this and that.c differ'; do
  refuses 'differs, but not how' hidden "$line"
done
refuses 'src/main.cpp: the patch says' hidden 'diff --git a/src/main.cpp b/src/main.cpp' 'index 1234567..89abcde 100644' 'GIT binary patch'
exits 0 hidden 'Only in new: notes.md' 'Binary files a/logo.png and b/logo.png differ' 'Binary files a/old.c and /dev/null differ'
exits 0 hidden 'diff --git a/run b/run' 'old mode 100644' 'new mode 100755' 'diff --git a/e.c b/e.c' 'new file mode 100644' 'index 0000000..e69de29'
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
  equal "$(awk -F= -v line="$line" '$1 == line { print $2 }' reached)" "$(<out)"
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
