# The pages of a coverage report, in real browsers. tests/support/coverage_page.py has the part that needs one.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs gcc
needs_browsers
# both NAME OPERAND...: writes the directory NAME, and the same report as the one page NAME.html.
both() {
  exits 0 profcore cov html "${@:2}" -o - && mv out "$1.html"
  exits 0 profcore cov html "${@:2}" -o "$1"
}

build_shop bulk guest freight
profcore cov export shop runs --format=lcov -o base.info
sed -i 's/paid - 100/paid - 200/' src/price.cpp
git diff >change.diff
hostile='<img src=x onerror=document.title=1>&amp;'
printf 'int odd(int x) {\r\n\t/* \xe9 </script>%s */ return x ? 7 : 8;\r\n}\rint early = odd(1);\r\n' "$hostile" >"src/$hostile.cpp"
build_shop bulk guest parcel
both plain shop runs
equal '' "$(<err)"
both changed shop runs --patch=change.diff --baseline=base.info
ln -s "$PROFCORE" llvm-cov
profcore merge --for-llvm=22 runs -o all.profdata
quietly ./llvm-cov show shop -instr-profile=all.profdata -format=html -output-dir=linked
quietly profcore cov html shop all.profdata --combine=llvm --no-markers -o as-llvm
same <(cat linked/files/* | grep '^<div id=L') <(cat as-llvm/files/* | grep '^<div id=L')

# A file's page and its anchors are the same, whichever other files there are.
both fewer shop runs src/price.cpp
equal "$(ls fewer/files)" "$(ls plain/files | grep price)"
holds plain.html "$(grep -o '<div id=[^ >]*-L17' fewer.html)"
holds fewer.html '<span>src/price.cpp</span>'
# They are the same in another checkout, too.
cp -r . ../elsewhere
(cd ../elsewhere && build_shop bulk && profcore cov html shop runs -o moved)
equal "$(ls plain/files)" "$(ls ../elsewhere/moved/files)"
printf '%s\n' SF:lost.c DA:1,1 end_of_record "SF:$PWD/lost.c" DA:2,1 end_of_record >lost.info
exits 0 profcore cov html lost.info base.info -o lost
equal 2 "$(cat lost/files/lost* | grep -c 'class="hit"')"

# Instantiations share their text.
{
  echo 'template <int N>'; echo 'int step(int x) {'
  for i in $(seq 19); do echo "  if (x % $((i + 1)) == N % $((i + 1))) x += $i;"; done
  echo '  return x;'; echo '}'
} >step.hpp
{ echo '#include "step.hpp"'; echo 'int main() {'; printf '  step<%s>(5);\n' $(seq 300); echo '}'; } >many.cpp
# Its lines wrap on a phone, and its comment spans the blocks that a browser lays out one by one.
{
  echo 'int wide(int x) {'; printf '  x += 1; /* %080d */\n' $(seq 197); printf '  /*\n  if\n  else\n  */\n'
  printf '  x += 2; /* %080d */\n' $(seq 700); echo '  return x;'; echo '}'
} >wide.cpp
# Two units' copies of one function are no instantiations, though each misses a line.
printf 'static int sign(int x) {\n  if (x < 0)\n    return -1;\n  return 1;\n}\n' >sign.hpp
for x in 1 -1; do printf '#include "sign.hpp"\nstatic int early = sign(%s);\n' $x >"sign$x.cpp"; done
cp "$fixtures"/coverage/pages/* .
instrument many.cpp wide.cpp sign*.cpp -o many && LLVM_PROFILE_FILE=many.profraw ./many
instrument -w kinds.cpp wording.cpp -o kinds && LLVM_PROFILE_FILE=kinds.profraw ./kinds
both clang many kinds many.profraw kinds.profraw
size=$(cat clang/files/step_hpp-* | wc -c)
[ "$size" -lt 200000 ] || fail "the page of 300 instantiations has $size bytes"

# GCC's notes, with a unit that never ran, and tracefiles with MC/DC and with Rust, for which a lone CR ends no line.
printf 'int pick(int a, int b) {\n  if (a > 1 && b > 1)\n    return 1;\n\n  return 0;\n}\n\nint main(void) {\n  return pick(2, 0);\n}\n// End.\n' >pick.c
cp pick.c traced.c && echo 'int idle(void) { return 1; }' >idle.c
mkdir gcc && gcc --coverage pick.c -o gcc/pick && gcc/pick && gcc --coverage -c idle.c -o gcc/idle.o
printf '// a\rb\nfn f<'"'a>(x: &'a"' str) { /* /* */ if */\n  r#"no " if\n"#; return\n}\n' >raw.rs
printf '%s\n' SF:traced.c FN:1,pick FNDA:1,pick FN:8,main FNDA:1,main DA:{1,2,5,6,8,9},1 DA:3,0 \
  MCDC:2,2,t,0,0,0 MCDC:2,2,f,0,0,0 MCDC:2,2,t,0,1,1 MCDC:2,2,f,1,1,1 end_of_record \
  SF:raw.rs FN:2,f FNDA:1,f DA:2,1 DA:4,0 end_of_record SF:gone.c DA:2,1 end_of_record >traced.info
both lines gcc traced.info doubts.info

## Untouched sources are not called edited.
unedited() { exits 0 profcore cov html "$@" -o - && lacks out 'class="edited' && lacks err changed; }
unedited many kinds many.profraw kinds.profraw gcc traced.info
mkdir -p tree/{a,b} && cp pick.c tree/a && cp idle.c tree/b
printf 'int flat(int x) {\nif (x) {\nx++;\n}\n\n#include "more.inc"\nreturn x;\n}\n' >tree/a/flat.c
echo 'x += 2;' >tree/a/more.inc
instrument -x c tree/*/*.c -o tree/plain && LLVM_PROFILE_FILE=plain.profraw tree/plain
instrument -x c -g tree/*/*.c -o tree/summed && LLVM_PROFILE_FILE=summed.profraw tree/summed
gcc --coverage tree/*/*.c -o tree/noted && tree/noted
profcore cov export tree/plain plain.profraw --format=lcov --combine=llvm -o tree.info
all_unedited() { unedited tree/plain plain.profraw "$@"; unedited tree/noted-*.gc* "$@"; unedited tree.info "$@"; }
touch -d tomorrow tree/a/pick.c
unedited tree/summed summed.profraw
quietly profcore cov html tree/plain plain.profraw -o -
holds out 'class="edited perhaps"'
# A checkout makes every source newer than the build, in place or in new directories.
touch -d tomorrow tree/*/*
all_unedited
cp -r tree fresh && touch -d yesterday fresh/a/flat.c
all_unedited --path-equivalence="$PWD/tree,fresh"

## Edited sources. These keep their times, so only a checksum or the text shows it.
edit() { cp -p "$2" before && sed -i "$1" "$2" && touch -r before "$2"; }
edit 's/x++/x--/' tree/a/flat.c
warns '1 source changed since the build' profcore cov html tree/summed summed.profraw -o -
edit '1i // New.' step.hpp
edit '1s/^/\n/' pick.c
edit '4d' traced.c
touch wide.cpp idle.c raw.rs
both edited many kinds many.profraw kinds.profraw gcc traced.info
holds err '1 source changed since the build' step.hpp '2 more sources changed since the build' pick.c traced.c
# No link leads to a line that a source has lost.
echo 'int kept;' >shrunk.c
printf '%s\n' SF:shrunk.c DA:1,1 DA:9,1 end_of_record SF:gone.c FN:7,far FNDA:0,far DA:1,1 end_of_record >shrunk.info
exits 0 profcore cov html shrunk.info -o -
holds out 'shrunk.c:9</a>' 'far</a>'
equal '' "$(comm -23 <(grep -oP '<a href="?#\K[\w-]+' out | sort -u) <(grep -oP ' id=\K[\w-]+' out | sort -u))"

# The sanitized command writes the same pages.
if is_sanitized; then browsers=(); fi
for name in "${browsers[@]}"; do exits 0 /usr/bin/python3 "$root/tests/support/coverage_page.py" "$name" "$hostile.cpp"; done
