# Ordinary input in unusual forms, and the changes to the input that must change nothing.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/small_programs.sh"
needs ar clang++-22 zstd

part links
mkdir src && ln -s . src/proj
printf 'static inline int f(int v) {\n  if (v)\n    return 1;\n  return 0;\n}\n' >src/h.h
printf '#include "h.h"\nint g(void);\nint main(void) { return f(0) + g() - 1; }\n' >src/a.c
printf '#include "proj/h.h"\nint g(void) { return f(1); }\n' >src/b.c
for order in a,b b,a; do
  instrument src/${order%,*}.c src/${order#*,}.c -o a && run a
  quietly lcov a runs
  equal "SF:$PWD/src/h.h 1 1" "$(grep 'SF:.*h$' out) $(count h.h 3) $(count h.h 4)"
done
for name in src/h.h src/proj/h.h src/proj/proj; do
  quietly lcov a runs --sources $name
  equal 2 "$(count h.h 2)"
done
quietly lcov a runs --ignore-filename-regex='proj/h'
lacks out h.h

part windows
mkdir src build && echo 'int main(void) { return 0; }' >src/a.c
for spelling in ../src/ '..\src\'; do
  (cd build && instrument -fcoverage-compilation-dir='C:\proj\build' -fcoverage-prefix-map="../src/=$spelling" ../src/a.c -o ../a)
  quietly lcov a --empty-profile --path-equivalence='C:\proj,.'
  holds out 'SF:C:\proj\src\a.c'
  quietly lcov a --empty-profile --path-prefix-map="C:/proj=$PWD"
  holds out "SF:$PWD/src/a.c"
done

part tree
mkdir src
echo 'int f(int x) { return x; }' >src/f.c
echo 'int f(int); int main(void) { return f(0); }' >t.c
instrument -c src/f.c -o src/abcdefghijklm.o && instrument src/*.o t.c -o t && run t
printf '# settings\n\n:project:\n  :build_root: build\n' >project.yml
quietly lcov .
equal '1 1' "$(count f.c 1) $(count t.c 1)"
quietly lcov t runs src
equal '1 none' "$(count f.c 1) $(count t.c 1)"
(cd src && ar rcT ../thin.a *.o)
quietly lcov thin.a runs
equal 1 "$(count f.c 1)"
cp t src
quietly lcov t runs --sources src
equal none "$(count t.c 1)"
profcore merge --for-llvm=22 --weighted-input=3000000000,runs -o hot.profdata
quietly profcore cov export --format=cobertura t hot.profdata
equal 'hits="2147483647"' "$(grep -o 'hits="[0-9]*"' out | sort -u)"
head -c 64 runs/t.profraw >huge.profraw
if truncate -s 17G huge.profraw; then refuses max_file_bytes lcov t huge.profraw && holds err huge.profraw; fi

part forms
printf 'int f(void) { return 1; }\nint g(void) {\n  int x = 1;\n  return x;\n}\nint main(void) { return f() - 1; }\n' >a.c
instrument a.c -o a && run a
quietly profcore cov report a runs --fail-under=functions=66.66
holds out 66.66% && lacks out 66.67
printf -- '--- a/a.c\n+++ b/a.c\n@@ -2,0 +3 @@\n+  int x = 1;\n' >middle.diff
quietly lcov a runs --patch=middle.diff
holds out DA:3,0 FNF:0 && lacks out FN:
printf '__attribute__((weak)) int hook(void) {\n  return 1;\n}\nint other(void);\nint main(void) { hook(); hook(); return other() - 1; }\n' >first.c
printf '__attribute__((weak)) int hook(void) {\n  return 2;\n}\nint other(void) { return hook(); }\n' >second.c
instrument first.c second.c -o weak && run weak
quietly lcov weak runs/weak.profraw
equal 3 "$(count first.c 2)"
printf '#pragma clang system_header\n#define SPIN(c) while (c) { if (c) c--; }\n' >spin.h
printf '#include "spin.h"\nint main(int n) {\n  n = 0;\n  SPIN(n);\n  if (n)\n    SPIN(n);\n  return 0;\n}\n' >spin.c
instrument spin.c -o spin && run spin
quietly lcov spin runs/spin.profraw
equal '1 0' "$(count spin.c 4) $(count spin.c 6)"
printf 'n++;\nn++;\n' >steps.inc
printf 'int main(int n) {\n#include "steps.inc"\n  return 0;\n}\n' >steps.c
instrument steps.c -o steps && run steps
quietly lcov steps runs/steps.profraw
equal '1 none' "$(count steps.inc 2) $(count steps.inc 3)"

if has wasm-ld-22; then
  echo 'int __llvm_profile_runtime;' >runtime.c
  printf 'void dep(void);\nvoid entry(void) {\n  dep();\n}\n' >x.c
  printf 'void dep(void) {\n}\n' >y.c
  printf '__attribute__((export_name("live"))) int live(int v) {\n  return v ? 1 : 2;\n}\n' >z.c
  instrument --target=wasm32 -c runtime.c x.c y.c z.c
  wasm-ld-22 runtime.o x.o z.o --start-lib y.o --end-lib --gc-sections --no-entry -o a.wasm
  warns 'left out for having no name' lcov a.wasm --empty-profile
  equal 0 "$(count z.c 2)"
  # A Mach-O program brings its library too.
  mkdir lib
  echo 'int __llvm_profile_runtime; void dep(void); int main(void) { dep(); }' >user.c
  instrument --target=arm64-apple-macos11 -c y.c user.c
  link=(ld64.lld-22 -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup)
  "${link[@]}" -dylib -install_name @rpath/liby.dylib y.o -o lib/liby.dylib
  "${link[@]}" user.o lib/liby.dylib -rpath @loader_path/lib -o user
  quietly lcov user --empty-profile
  equal 'liby.dylib=never-ran user=never-ran' "$(fates binaries)"
fi

# Three programs that share a header, with and without build ids. SEEDS="$(seq 100)" tries more.
part unchanged
"$root/tests/support/make-coverage" program 1
mkdir bin
clang++-22 -w -std=c++17 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc -c a.cpp b.cpp
clang++-22 -fprofile-instr-generate a.o -Wl,--build-id -o bin/a
clang++-22 -fprofile-instr-generate b.o -Wl,--build-id=none -o bin/b
run bin/a && run bin/b && cp runs/a.profraw runs/again.profraw
outputs=(export 'export --format=lcov' 'export --format=cobertura' report 'report --json' show 'html -o -')
for i in "${!outputs[@]}"; do quietly profcore cov ${outputs[i]} bin runs -j1 && mv out expected$i; done
for seed in ${SEEDS:-$(seq 7)}; do
  RANDOM=$seed operands=()
  mkdir $seed
  for file in bin/* runs/*; do
    name=$seed/$RANDOM-${#operands[@]}
    case $file/$((RANDOM % 4)) in
      runs/*/0) gzip -c $file >$name ;;
      runs/*/1) zstd -qc $file >$name ;;
      */2) ln -s ../$file $name ;;
      *) cp $file $name ;;
    esac
    at=$((RANDOM % (${#operands[@]} + 1)))
    operands=("${operands[@]:0:at}" $name "${operands[@]:at}")
  done
  i=$((seed % ${#outputs[@]}))
  quietly profcore cov ${outputs[i]} "${operands[@]}" -j$((2 + seed % 3))
  same expected$i out
done
