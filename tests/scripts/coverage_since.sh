# --since judges what the working tree has added, and fails where git does.
. "$(dirname "$0")/../support/harness.sh"
needs git clang-22
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
export GIT_CEILING_DIRECTORIES=$scratch
mkdir -p project/sub && cd project
build() { clang-22 -fprofile-instr-generate -fcoverage-mapping m.c sub/m.c "$@" -o ../m && LLVM_PROFILE_FILE=../m.profraw ../m; }
gate() { profcore cov report "$scratch/m" "$scratch/m.profraw" --missed --fail-under=lines=90 "$@"; }
missed() { sed 's|.*/project/||' out | xargs; }
{ echo 'int f(int n) {'; echo '  int r = 0;'; seq -f '  r += %g;' 30; echo '  return r;'; echo '}'; } >m.c
printf 'int f(int);\nint main(int n, char** v) {\n  return f(n) == 0;\n}\n' >sub/m.c
build
refuses "in a git working tree" gate --since=main
git init -q -b main . && printf 'out\nerr\n' >.gitignore && git add . && git commit -qm start
quietly gate --since=main
refuses "no merge base of 'absent'" gate --since=absent
refuses "no merge base" gate --since=--all
refuses "pass one" gate --since=main --patch=m.c
refuses "--since needs git" env PATH=/absent "$PROFCORE" cov report ../m ../m.profraw --since=main

# The branch adds a line that never runs, main moves on, and the branch merges it.
git checkout -qb topic
sed -i 's/^  r += 15;/&\n  if (n > 5)\n    r -= 1;/' m.c && git commit -qam 'Never runs'
git checkout -q main && sed -i 's/^  r += 1;/&\n  r += 101;\n  r += 102;\n  r += 103;/' m.c && git commit -qam 'Moves on'
git checkout -q topic && build
refuses "(1 of 2)" gate --since=main
equal m.c:19 "$(missed)"
refuses "(1 of 2)" gate --since=main --combine=llvm
git merge -q --no-edit main >/dev/null
sed -i 's/^  r += 29;/&\n  r += 2900;/' m.c && git commit -qam 'Runs' && build
refuses "(2 of 3)" gate --since=main
equal m.c:22 "$(missed)"
git format-patch --stdout main | refuses "a series leaves out a merge" gate --patch=-

# The changed sources are checked in a checkout that lies elsewhere too.
cd .. && mv project moved && cd moved && cp m.c kept && printf 'void added(void) {\n  f(1);\n}\n' >>m.c
refuses "m.c: the threshold on lines can't be judged" gate --since=main
mv kept m.c && cd .. && mv moved project && cd project && build

# Neither the directory nor git's settings change the answer.
(cd sub && refuses "(2 of 3)" gate --since=main)
echo '*.c -diff' >.gitattributes
git diff main | refuses "differs, but not how" gate --patch=-
for setting in diff.noprefix=true diff.relative=true color.ui=always diff.external=true; do git config "${setting%=*}" "${setting#*=}"; done
(cd sub && refuses "(2 of 3)" gate --since=main)

# Work that is not committed counts, and so does a new file, but not what a build tree holds.
git checkout -q main && mkdir build && : >build/CMakeCache.txt
printf 'int g(void) {\n  return 1;\n}\n' | tee 'new file.c' unbuilt.c | sed s/g/h/ >build/made.c
sed -i 's/^  return r;/  return r + 0;/' m.c
build 'new file.c' build/made.c
refuses unbuilt.c gate --since=main --ignore-filename-regex=new
rm unbuilt.c
refuses "(1 of 4)" gate --since=main
equal "new file.c:1-3" "$(missed)"
rm 'new file.c' && git checkout -q m.c && build

# A file that no program holds does not pass for its namesake.
mkdir -p deep/sub && cp m.c deep/twin.c && git add deep && git commit -qm twin && cp m.c twin.c && git add twin.c
clang-22 -fprofile-instr-generate -fcoverage-mapping deep/twin.c sub/m.c -o ../m && LLVM_PROFILE_FILE=../m.profraw ../m
refuses twin.c gate --since=main
git rm -qf twin.c

# A header needs a mapping only if it gains a statement, and a copy of it will do.
printf '/* We\n return 1. */\nint declared(void);\n#define CHECK(x) \\\n  if (x) return\n' >plain.h && build
quietly gate --since=main
printf 'static inline int inlined(int c) {\n  return c;\n}\n' >inline.h
refuses inline.h gate --since=main
cp inline.h build && build -include build/inline.h
refuses "(0 of 3)" gate --since=main
rm inline.h

# A repository within the project hides its changes, which matters if a program holds its code.
mkdir inner && printf 'int k(void) {\n  return 1;\n}\n' >inner/k.c
(cd inner && git init -q . && git add . && git commit -qm one)
build inner/k.c
refuses "inner/: this repository within" gate --since=main
git add inner 2>/dev/null && git commit -qm inner && echo '// More.' >>inner/k.c
refuses "inner: this repository within" gate --since=main
for style in short log; do git diff --no-color --no-ext-diff --submodule=$style | refuses "inner: this repository" gate --patch=-; done
quietly gate --since=main --ignore-filename-regex=inner
