# What became of every input, and the thresholds that fail because they can't be judged.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/small_programs.sh"
needs patch

part libraries
mkdir lib
printf 'int inner(int x) {\n  return x;\n}\n' >inner.c
printf 'int inner(int);\nint outer(int x) {\n  if (x)\n    return inner(1);\n  return 0;\n}\n' >outer.c
echo 'int outer(int); int main(void) { return outer(1) - 1; }' >main.c
instrument -shared -fPIC inner.c -o lib/libinner.so
instrument -shared -fPIC outer.c -Llib -linner -Wl,-rpath,'$ORIGIN' -o lib/libouter.so
instrument main.c -Llib -louter -Wl,-rpath,'$ORIGIN/lib' -o tests
run tests
quietly lcov tests runs
equal '1 0' "$(count inner.c 2) $(count outer.c 5)"
equal 'libinner.so=ran libouter.so=ran tests=ran' "$(fates binaries)"
equal '[0, 1, 2]' "$(python3 -c 'import json; print(json.load(open("account.json"))["profiles"][0]["binaries"])')"
cp out whole
quietly lcov tests lib runs; same whole out
refuses 'main.c' lcov tests runs -o main.c
quietly lcov tests runs --combine=llvm
lacks out outer.c
mkdir away && mv lib/libinner.so away
warns 'libinner.so, which' lcov tests runs
equal 'libinner.so=not-found libouter.so=ran tests=ran' "$(fates binaries)"
refuses "libinner.so: the threshold on lines can't be judged" gate tests runs
holds out 'Left out: 1 library that was not found.'
profcore merge --for-llvm=22 runs -o merged.profdata
refuses "libinner.so: the threshold on lines can't be judged" gate tests merged.profdata
LD_LIBRARY_PATH=away quietly lcov tests runs; same whole out
quietly lcov tests away/libinner.so runs; same whole out

part earlier
mkdir -p bin/CMakeFiles/3.25.1/CompilerIdC
printf 'int add(int a) {\n  return a + 1;\n}\nint main(void) {\n  return add(-1);\n}\n' >a.c
printf 'int main(int n, char** words) {\n  return n ? 1 : 2;\n}\n' | tee idle.c gone.c >probe.c
instrument idle.c -o bin/idle && instrument gone.c -o bin/gone && rm gone.c
instrument probe.c -o bin/CMakeFiles/3.25.1/CompilerIdC/a.out
instrument -c -emit-llvm a.c -o bin/a.bc
cp "$(type -P true)" bin/plain
cp a.c old.c && printf '// one\n// two\n// three\n' | cat - old.c >new.c
for id in sha1 none; do
  cp old.c a.c && instrument a.c -Wl,--build-id=$id -o bin/old
  cp new.c a.c && instrument a.c -Wl,--build-id=$id -o bin/new
  touch -d yesterday bin/new
  run bin/new
  profcore merge --for-llvm=22 runs -o merged.profdata
  for profile in runs merged.profdata; do
    warns 'bin/old (its function at' lcov bin $profile
    equal 'none 1 0 none' "$(count a.c 2) $(count a.c 5) $(count idle.c 2) $(count gone.c 2)"
    equal 'a.bc=unreadable a.out=compiler-probe gone=earlier-build idle=never-ran new=ran old=earlier-build plain=no-mapping' "$(fates binaries)"
  done
done
for format in report 'report --format=markdown' 'html -o -'; do
  exits 0 profcore cov $format bin runs --fail-under=1
  holds out 'Left out: 2 binaries of an earlier build.'
done
# Without the source, the binary that ran is the witness. `#if` is no contradiction.
cp old.c a.c && instrument a.c -o bin/old && cp new.c a.c && instrument a.c -o bin/new && run bin/new
warns 'lies elsewhere in a binary that ran' lcov bin/{old,new} runs --path-equivalence="$PWD,/nowhere"
printf '#ifdef A\nint main(void) {\n  return 0;\n}\n#else\nint main(void) {\n  return 1;\n}\n#endif\n' >two.c
instrument -DA two.c -o one && instrument two.c -o other && run one
quietly lcov one other runs/one.profraw
equal '1 0' "$(count two.c 3) $(count two.c 7)"
printf 'int main(void) {\n#ifdef A\n  return 0; }\n#else\n  return 1; }\n#endif\n' >two.c
instrument -DA two.c -o one && instrument two.c -o other && run one
exits 0 lcov one other runs/one.profraw
equal 'one=ran other=never-ran' "$(fates binaries)"
# A partial rebuild must not hide the sources of the binaries that it left behind.
printf 'static inline int f(void) {\n  return 0;\n}\n' >h.h
for name in t1 t2; do
  printf '#include "h.h"\nint main(void) {\n  return f();\n}\n' >$name.c && instrument $name.c -o $name
done
sed -i '1i // A comment.' h.h && instrument t1.c -o t1 && run t1
warns 'only binaries of an earlier build' lcov t1 t2 runs/t1.profraw
equal t2.c=earlier-build "$(fates sources)"
refuses "t2.c: the threshold on lines can't be judged" gate t1 t2 runs/t1.profraw
exits 0 gate t1 t2 runs/t1.profraw --ignore-filename-regex=t2.c
exits 0 gate t1 t2 runs/t1.profraw t1.c

part rebuilt
printf 'int f(int x) {\n  if (x)\n    return 1;\n  return 0;\n}\nint main(void) {\n  return f(1) - 1;\n}\n' >a.c
instrument a.c -o before && run before && cp a.c old.c
sed -i 's/return 1;/return 5;/; s/f(1) - 1/f(0)/' a.c && instrument a.c -o after
LLVM_PROFILE_FILE=runs/after.profraw ./after
diff -u --label a/a.c --label b/a.c old.c a.c >a.diff || true
warns 'from another build' lcov after runs --patch=a.diff
equal '0 after.profraw=used before.profraw=other-build' "$(count a.c 3) $(fates profiles)"
# Nor does it count alone, merged, with another layout, or beside objects.
profcore merge --for-llvm=22 runs/before.profraw -o before.profdata
echo 'int more(void) { return 0; }' >more.c && instrument a.c more.c -o larger && instrument -c a.c
for operands in 'after runs/before.profraw' 'after before.profdata' 'larger runs/before.profraw' 'after a.o runs/before.profraw'; do
  refuses 'it is from another build' gate $operands --patch=a.diff
done
profcore merge --for-llvm=22 runs -o both.profdata
refuses 'may hold the counts of another build' gate after both.profdata --patch=a.diff
quietly gate before after both.profdata
# Without build ids, and in a pool, only the times tell. They are as coarse as the clock's tick.
for name in pool/%m plain/%p; do
  cp old.c a.c && instrument a.c -Wl,--build-id=none -o program && LLVM_PROFILE_FILE=$name.profraw ./program
  sleep 0.05 && patch -s a.c a.diff && instrument a.c -Wl,--build-id=none -o program && LLVM_PROFILE_FILE=$name.profraw ./program
  refuses 'another build' gate program ${name%/*} --patch=a.diff --fail-under=100
  rm -r ${name%/*} && LLVM_PROFILE_FILE=$name.profraw ./program
  quietly gate program ${name%/*} --patch=a.diff
done

part edited
printf 'int main(int n, char** v) {\n  n += 1;\n  return 0;\n}\n' | tee old.c >a.c
instrument -g a.c -o described && instrument -g -fdebug-prefix-map="$PWD=/elsewhere" "$PWD/a.c" -o moved && instrument a.c -o plain
for program in described moved plain; do run $program; done
changes() { diff -u --label a/a.c --label b/a.c "$1" a.c >a.diff || true; }
changes /dev/null
quietly gate described moved plain runs --patch=a.diff
sleep 0.05 && sed -i 's/+= 1/-= 2/' a.c && changes old.c
instrument -g a.c -o current && run current
touch described moved .
for program in described moved plain; do
  [ $program != plain ] || touch -r old.c .
  refuses 'near line 2 it no longer fits' gate $program current runs/{$program,current}.profraw --patch=a.diff
done
warns 'compiled from another text' lcov described current runs/current.profraw --patch=a.diff --fail-under=100
equal 'current=ran described=earlier-build' "$(fates binaries)"
# A binary that is older than the checkout was built elsewhere.
instrument a.c -o fetched && run fetched && touch -d yesterday fetched
quietly gate fetched runs/fetched.profraw --patch=a.diff

part unmapped
with() { printf "int main() { return 0; }\n$1" >a.cpp && instrument -std=c++20 a.cpp -o a && run a; diff -u --label /dev/null --label b/a.cpp /dev/null a.cpp >a.diff || true; }
unused='template <class T> void f(T x) {\n  x.clear();%s\n}\n'
with "$(printf "$unused")\n"
refuses 'line 2 is in no function' gate a runs --patch=a.diff --report=account.json
equal a.cpp=unmapped-code "$(fates sources)"
for text in "$(printf "$unused" '  // LCOV_EXCL_LINE')\n" "#ifdef ABSENT\n$(printf "$unused")\n#endif\n"; do
  with "$text" && quietly gate a runs --patch=a.diff
done
with 'const char* usage = R"x(\nif (a) { src/*.c )" }\n)x";\n#define F(body) int g() { body }\nF(\n  return 1;\n)\nconsteval int h() {\n  return 1;\n}\n'
quietly gate a runs --patch=a.diff
with 'const char* glob = R"(src/*.c)";\ntemplate <class T = int> struct A {\n  A(T x) : v{x} {\n    v++;\n  }\n  T v;\n};\n'
refuses 'line 4 is in no function' gate a runs --patch=a.diff

part linked
mkdir -p disk/build && ln -s disk/build build
printf 'int main(void) {\n  return 0;\n}\n' >disk/a.c && echo '// Another file.' >a.c
(cd build && instrument ../a.c -o a) && run build/a
quietly lcov build/a runs
equal 1 "$(count disk/a.c 2)"

part twins
for name in a b; do
  printf 'int main(int c, char** v) {\n  if (c > 1)\n    return 0;\n  return 0;\n}\n' >$name.c
  instrument $name.c -o $name
done
run a && run b x && gzip -c runs/b.profraw >b.gz && : >empty.profraw
quietly lcov a b runs/a.profraw
equal '1 0' "$(count a.c 2) $(count b.c 2)"
for other in runs/b.profraw b.gz -; do
  warns 'left out for fitting no binary' lcov a $other runs/a.profraw <b.gz
  equal '1 0' "$(count a.c 2) $(count a.c 3)"
  exits 0 profcore cov tests a $other runs/a.profraw --line=a.c:2 <b.gz
  equal runs/a.profraw "$(<out)"
  quietly profcore cov tests a b $other runs/a.profraw --line=b.c:3 <b.gz
  equal "$other" "$(<out)"
done
exits 0 lcov a runs empty.profraw
equal 'a.profraw=used b.profraw=fits-no-binary empty.profraw=empty' "$(fates profiles)"
# A merged profile can't tell them apart, and a pool has the runs of both.
echo 'void more(void) {}' >more.c && instrument -c more.c
profcore merge --for-llvm=22 runs -o both.profdata
warns "left out for sharing a name and a hash" lcov a b more.o both.profdata
equal 'none main=ambiguous main=ambiguous' "$(count a.c 2) $(fates functions)"
refuses 'raw profiles in place of a merged one' gate a b more.o both.profdata
for name in a b; do LLVM_PROFILE_FILE=pool/%m.profraw ./$name; done
warns 'share the file that %m names' lcov a b pool
equal '2 2 main=pooled main=pooled' "$(count a.c 2) $(count b.c 2) $(fates functions)"
refuses "can't be judged" gate a b pool
profcore merge --for-llvm=22 pool -o pool.profdata && cat pool/* >piped
for profile in pool.profdata -; do
  refuses 'may have the counts of another binary' gate a b $profile <piped
done
quietly lcov a b - <runs/a.profraw
cp both.profdata runs
refuses 'would count twice' lcov a b runs

part changed
printf 'int work(int x) {\n  return x;\n}\nint main(void) {\n  return work(0);\n}\n' >a.c
instrument a.c -o before && run before && cp a.c old.c
printf 'int work(int x) {\n  if (x > 3)\n    return 5;\n  return x;\n}\nint main(void) {\n  return work(0);\n}\n' >a.c
instrument a.c -o after
warns "counted as missed, with mismatched data: 'work' in after" lcov after runs
equal '0 1 work=mismatched' "$(count a.c 3) $(count a.c 7) $(fates functions)"
for combine in union llvm; do refuses '(3 of 8)' gate after runs --fail-under=100 --combine=$combine; done
warns 'left out, with mismatched data' lcov after runs --combine=llvm
equal none "$(count a.c 3)"
refuses 'compile with -fcoverage-mcdc' gate after runs --fail-under=mcdc=1
refuses 'the compiler may not measure them' gate before runs --fail-under=branches=1
head -n 4 old.c >a.c
warns 'changed since the build' lcov before runs
equal '1 none a.c=changed' "$(count a.c 4) $(count a.c 5) $(fates sources)"
refuses 'no longer fits what was compiled' gate before runs
holds out 'In doubt: 1 source that changed since the build.'
rm a.c
exits 0 lcov before runs
equal a.c=missing "$(fates sources)"
cp old.c a.c
clang-22 -fprofile-instr-generate a.c -o unmapped
refuses 'unmapped: it is instrumented, but has no coverage mapping' lcov before unmapped runs
head -c 3000 before >cut
refuses 'cut: offset' lcov before cut runs
equal 'before=never-ran cut=unreadable' "$(fates binaries)"

# A new source that no binary holds.
mkdir extra
adds() { printf "$2" >"$1"; diff -u --label /dev/null --label "b/$1" /dev/null "$1" >new.diff || true; }
adds extra/new.cpp 'int f(int x) {\n  return x;\n}\n'
refuses "extra/new.cpp: the threshold on lines can't be judged: no binary has code" gate before runs --patch=new.diff
exits 0 gate before runs --patch=new.diff --ignore-filename-regex='^extra/'
exits 0 gate before runs --patch=new.diff --ignore-filename-regex="$PWD/extra"
exits 0 gate before runs --patch=new.diff a.c
for operand in extra/new.cpp extra; do refuses "can't be judged" gate before runs a.c $operand; done
for text in '/* Nothing\n   yet. */\n' 'int f(void) { return 0; }  // LCOV_EXCL_LINE\n' 'alignas(8) int (*table[])(int) = {F(f), 0};\nstatic_assert(1);\n'; do
  adds extra/new.cpp "$text"
  exits 0 gate before runs --patch=new.diff
done
for text in 'auto f = [] { return 1; };\n' 'DEFINE_TEST(name)\n' 'auto g = [](int) mutable { return 1; };\n'; do
  adds extra/new.cpp "$text"
  refuses 'no binary has code' gate before runs --patch=new.diff
done
adds extra/new.rs 'pub fn f() {\n  g();\n}\n'
refuses 'no binary has code' gate before runs --patch=new.diff
adds extra/new.rs 'pub mod a;\n'
exits 0 gate before runs --patch=new.diff
adds extra/new.h '#if !defined(H)\n// A guard.\n#define H\ninline void f(int* x) {\n  *x = 1;\n}\n#endif\n'
refuses 'no binary has code' gate before runs --patch=new.diff
adds extra/new.h 'int f(int);\n'
exits 0 gate before runs --patch=new.diff
