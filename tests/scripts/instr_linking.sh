# What the linker and the loader do to a raw profile: weak functions, and calls into shared libraries.
source "$(dirname "$0")/../support/harness.sh"
needs clang-22

run() { rm -f run.profraw; LLVM_PROFILE_FILE=run.profraw "$@"; }
# record NAME PROFILE [FLAG...]: the lines of a function in text, without its hash, on one line.
record() {
  profcore merge --text --keep-vtable-symbols "${@:2}" -o - 2>err | grep -v '^[#:]' |
    awk -v RS= -v name="$1" '$1 == name { $1 = $2 = ""; print substr($0, 3) }'
}
# The same from the reader that keeps a file's records as they are.
stored() { profcore show --text --function="$1" "$2" | grep -v '^[#:]' | awk -v RS= '{ $1 = $2 = ""; print substr($0, 3) }'; }

cat >small.c <<'END'
__attribute__((weak)) int hook(int n, int (*f)(void)) { return f(); }
int one(void) { return 1; }
int other(void);
int main(void) { hook(1, one); hook(1, one); return other() - 1; }
END
cat >twin.c <<'END'
__attribute__((weak)) int hook(int n, int (*f)(void)) { return f(); }
int two(void) { return 1; }
int other(void) { return hook(2, two); }
END
sed '1s/{.*/{ while (n--) if (n == 1) f(); else f(); return 1; }/' twin.c >large.c
sed '1s/__attribute__((weak))//' large.c >strong.c

clang-22 -c -fprofile-generate small.c twin.c large.c strong.c
linked() { clang-22 -fprofile-generate "$@" -o app && run ./app; }
for second in twin.o large.o; do
  linked small.o $second
  equal "1 3 1 0 1 2 one:2 two:1" "$(record hook run.profraw)"
  equal "1 3 1 0 1 2 one:2 two:1" "$(stored hook run.profraw)"
  equal "1 6 1 0 1 2 one:4 two:2" "$(record hook run.profraw run.profraw)"
done
# A weak function that comes first has the counts that it would have as the only strong one.
linked strong.o small.o
expected=$(record hook run.profraw | grep one:)
linked large.o small.o
equal "$expected" "$(record hook run.profraw)"
equal "$expected" "$(stored hook run.profraw)"

for mode in -ftemporal-profile "-g -mllvm -profile-correlate=debug-info" "-mllvm -profile-correlate=binary"; do
  clang-22 -fprofile-generate $mode -mllvm -disable-vp -Wl,--build-id small.c large.c -o app
  run ./app
  equal "1 3" "$(record hook run.profraw $([[ $mode != *correlate* ]] || echo --binary-file=app))"
  lacks err "describes no function"
done
# The counters of the definition that lost are no loss, nor is their padding. Those of an object without -g are.
mode="-fprofile-generate -ftemporal-profile -mllvm -pgo-block-coverage -mllvm -profile-correlate=debug-info -mllvm -disable-vp"
clang-22 $mode -g -Wl,--build-id small.c large.c -o app
run ./app
equal "1 1" "$(record hook run.profraw --binary-file=app)"
clang-22 $mode -w -c large.c
clang-22 $mode -g -Wl,--build-id small.c large.o -o app
run ./app
refuses "describes no function" profcore merge run.profraw --binary-file=app -o lossy.profdata

cat >shape.hpp <<'END'
struct shape { virtual int sides(); };
extern "C" { int in_library(); int call_back(int (*f)()); shape* make(); }
END
cat >library.cpp <<'END'
#include "shape.hpp"
int shape::sides() { return 3; }
int in_library() { return 1; }
int call_back(int (*f)()) { return f(); }
shape* make() { static shape only; return &only; }
END
cat >program.cpp <<'END'
#include "shape.hpp"
extern "C" int rand();
extern "C" int in_program() { return 2; }
int (*volatile table[])() = {in_library, in_library, in_library, in_program, in_program, rand};
extern "C" void by_pointer() { for (int i = 0; i < 6; ++i) table[i](); }
extern "C" int by_vtable() { return make()->sides(); }
int main() { by_pointer(); by_vtable(); return call_back(in_program) - 2; }
END
flags="-O1 -fno-inline -fno-unroll-loops -fno-rtti -fprofile-generate -mllvm -enable-vtable-value-profiling -fPIC"
clang-22 $flags -shared library.cpp -o library.so
clang-22 $flags -pie program.cpp "$PWD/library.so" -o app
run ./app
for reader in record stored; do
  $reader by_pointer run.profraw >found
  holds found "in_library:3 in_program:2 ** External Symbol **:1"
  $reader call_back run.profraw >found
  holds found in_program:1
  $reader by_vtable run.profraw >found
  holds found _ZN5shape5sidesEv:1 _ZTV5shape:1
done
# Each run has addresses of its own, whether it has a file to itself or not.
mv run.profraw first.profraw
run ./app
cat first.profraw run.profraw >both.profraw
for inputs in "first.profraw run.profraw" both.profraw; do
  record by_pointer $inputs >found
  holds found "in_library:6 in_program:4 ** External Symbol **:2"
done

# Modules whose functions are spaced alike keep their own names.
for name in first second; do
  echo "int $name(int (*f)(), int n) { return n ? f(f, 0) : 0; }" >$name.c
  clang-22 -w -fprofile-generate -fPIC -shared $name.c -o $name.so
done
echo 'int first(int (*)(), int), second(int (*)(), int);
int main(void) { return first(second, 1) + second(second, 1); }' >alike.c
clang-22 -w -fprofile-generate alike.c "$PWD/first.so" "$PWD/second.so" -o app
run ./app
for reader in record stored; do
  for name in first second; do equal second:1 "$($reader $name run.profraw | grep -o '[^ ]*$')"; done
done

# Two programs at one address: what is a function in one is no target of the other.
echo 'int plain(void) { return 0; }' >plain.c
echo 'int stranger(void) { return 0; } int main(void) { return 0; }' >stranger.c
echo 'int plain(void); int (*volatile f)(void) = plain; int main(void) { return f(); }' >caller.c
clang-22 -c plain.c
fixed="-fprofile-generate -no-pie -Wl,--section-start=.text=0x500000"
clang-22 $fixed plain.o caller.c -o caller
clang-22 $fixed stranger.c -o stranger
equal "$(nm caller | sed -n 's/ T plain$//p')" "$(nm stranger | sed -n 's/ T stranger$//p')"
LLVM_PROFILE_FILE=caller.profraw ./caller
run ./stranger
cat caller.profraw run.profraw >both.profraw
record main both.profraw >found
holds found "** External Symbol **:1"
