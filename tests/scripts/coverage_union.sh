# Under our own name every instantiation and every program counts, and what doesn't fit is named.
. "$(dirname "$0")/../support/harness.sh"
needs clang-22 llvm-ar-22 python3

# build PROGRAM ARGUMENT...: compiles it, and runs it once.
build() {
  clang-22 -w -fprofile-instr-generate -fcoverage-mapping "${@:2}" -o "$1"
  LLVM_PROFILE_FILE=$1.profraw "./$1" || true
}
lcov() { profcore cov export --format=lcov "$@"; }
# record FILE: its part of the lcov in `out`.
record() { sed -n "\|^SF:.*/$1\$|,/end_of_record/p" out; }

cat >sign.cpp <<'C'
template <class T>
int sign(T x) {
  if (x < 0) {
    return -1;
  } else {
    return 1;
  }
}
int main() { return sign(-1) + sign(1.0); }
C
build sign sign.cpp
quietly lcov sign sign.profraw
holds out LF:8 LH:8 BRF:2 BRH:2 FNF:2 DA:4,1 DA:6,1
quietly lcov sign sign.profraw --combine=llvm
holds out LF:8 LH:7 BRH:1
if has genhtml; then
  lcov sign sign.profraw -o sign.info
  quietly genhtml --branch-coverage sign.info -o pages
  holds out "100.0% (8 of 8 lines)" "100.0% (2 of 2 branches)"
fi

# One function built two ways keeps both bodies, in any order. A macro's conditions are each listed once, at the use.
cat >two.h <<'C'
#define BOTH(a, b) ((a) && (b))
inline int two(int x) {
#ifdef SECOND
  while (BOTH(x > 1, x < 9))
    --x;
#else
  if (x)
    ++x;
#endif
  return x;
}
C
printf '#include "two.h"\nint main() { return two(3); }\n' | tee first.cpp >second.cpp
build first first.cpp
build second -DSECOND second.cpp
quietly lcov first second first.profraw second.profraw
cp out forward
holds <(record two.h) DA:5,2
holds <(record two.h) DA:8,1
equal "BRDA:4,0,0,2 BRDA:4,0,1,1 BRDA:4,1,2,2 BRDA:4,1,3,0 BRDA:7,0,0,1 BRDA:7,0,1,0" "$(record two.h | grep BRDA | xargs)"
quietly lcov second.profraw second first.profraw first -j2
same forward out

# Both have a `main` with one hash. Build ids keep their counts apart, and without them the layouts do.
for id in sha1 none; do
  printf 'int main(void) { return 0; }\n' >once.c
  printf 'static void other(void) {}\nint main(void) { other(); return 0; }\n' >twice.c
  build once once.c -Wl,--build-id=$id
  build twice twice.c -Wl,--build-id=$id
  cp twice.profraw again.profraw
  quietly lcov once twice once.profraw twice.profraw again.profraw
  holds <(record once.c) FNDA:1,main
  holds <(record twice.c) FNDA:2,main
  quietly lcov once twice once.profraw
  holds <(record twice.c) FNDA:0,main
done
profcore merge once.profraw twice.profraw -o both.profdata
warns "'main'" lcov once twice both.profdata

# Raw, indexed and text profiles mix.
profcore merge sign.profraw -o sign.profdata
exits 0 profcore merge sign.profraw --text -o sign.proftext
quietly lcov sign sign.prof{raw,data,text}
holds out FNDA:3,main
quietly lcov sign <(cat sign.profraw)
holds out FNDA:1,main

# One-byte counters, and profiles that hold only counters.
build byte sign.cpp -mllvm -enable-single-byte-coverage
quietly lcov byte byte.profraw
holds out LH:8
quietly lcov byte sign byte.profraw sign.profraw
holds out LF:8 LH:8
lcov sign sign.profraw -o expected
for kind in binary debug-info; do
  build correlated sign.cpp -g -mllvm -profile-correlate=$kind -Wl,--build-id
  quietly lcov correlated correlated.profraw
  same expected out
done

# A shared library, an object and a thin archive.
printf 'int half(int x) {\n  return x / 2;\n}\n' >half.c
printf 'int half(int);\nint main(void) { return half(1); }\n' >user.c
clang-22 -fprofile-instr-generate -fcoverage-mapping -fPIC -c half.c
clang-22 -fprofile-instr-generate -shared half.o -o libhalf.so
build user user.c "$PWD/libhalf.so"
llvm-ar-22 rcT thin.a half.o
for library in libhalf.so half.o thin.a; do
  quietly lcov user $library user.profraw
  holds <(record half.c) FNDA:1,half
done

# Operands are told apart by content.
mkdir -p tree/bin tree/runs
cp first second tree/bin
cp first.profraw tree/runs/one
cp second.profraw tree/runs/two
cp "$(type -P true)" first.cpp tree/bin
quietly lcov tree
same forward out
quietly lcov tree two.h
equal 1 "$(grep -c ^SF: out)"
quietly lcov tree --ignore-filename-regex='\.h$'
lacks out two.h
refuses missing lcov tree missing
refuses "no operand is a profile" lcov first
refuses "no operand is a binary" lcov first.profraw first.cpp
refuses "no coverage mapping" lcov "$(type -P true)" first.profraw
refuses "no file is left" lcov tree --ignore-filename-regex=.
quietly lcov first --empty-profile
holds out LH:0

# What does not fit is named with its binary and a cause.
printf 'int f(int x) { return x; }\nint main(void) { return f(0); }\n' >edited.c
build before edited.c -Wl,--build-id=none
printf 'int f(int x) { return x ? 1 : 2; }\nint main(void) { return f(0); }\n' >edited.c
build after edited.c -Wl,--build-id=none
warns "'f' in after" lcov after before.profraw
holds err "another build"
refuses "fits no function" lcov libhalf.so sign.profraw -o never
[ ! -e never ] || fail "a failure left a file"
warns sign.profraw lcov libhalf.so sign.profraw user.profraw
clang-22 -fprofile-generate once.c -o trained
LLVM_PROFILE_FILE=trained.profraw ./trained
refuses -fprofile-generate lcov once trained.profraw

# Only a colon or a semicolon ends the file's name in that of a static function.
printf 'int foo(void) { return 0; }\nint main(void) { return foo(); }\n' >f
build short -x c f -fcoverage-compilation-dir=.
quietly lcov short short.profraw
holds out FNDA:1,foo

# Mappings that can't be true.
while read -r fault message; do
  "$root/tests/support/make-coverage" "$fault"
  clang-22 -c made.s
  refuses "$message" lcov made.o made.proftext
  holds err "made.o: offset 0x" __llvm_covfun
done <<'FAULTS'
cycle depends on itself
deep max_nesting
recursive expands to itself
many-regions regions is cut short
many-expressions expressions is cut short
far-line too large
backward ends before it starts
no-file file 7 does not exist
no-expression does not exist
FAULTS
head -c 3000 sign >cut
refuses "cut: offset" lcov cut sign.profraw
head -c 100 sign.profraw >cut.profraw
refuses "cut.profraw: offset" lcov sign cut.profraw
