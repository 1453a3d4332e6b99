# What the compiler and the linker do to small programs must not mislead the re-targeting of BOLT profiles.
source "$(dirname "$0")/../support/harness.sh"
needs gcc clang-22 llvm-config-22 llvm-bolt-22
bolt() { exits 0 "$(llvm-config-22 --bindir)/llvm-bolt" "$@"; }
# record NAME COMPILER ARGUMENT...: builds NAME, and makes NAME.fdata and NAME.yaml.
record() {
  "${@:2}" -O2 -Wl,--emit-relocs -o "$1"
  bolt "$1" -instrument -o instrumented --instrumentation-file="$PWD/$1.fdata"
  ./instrumented
  bolt "$1" -data "$1.fdata" -w "$1.yaml" -o /dev/null
}
# carries_to HOT COMPILER ARGUMENT...: of the functions named work, only HOT runs in that build.
carries_to() {
  "${@:2}" -O2 -Wl,--emit-relocs -o new
  exits 0 profcore retarget old.yaml new -o carried.yaml
  equal "$1" "$(awk '$2 == "name:" { name = $3 } $1 == "exec:" && $2 != 0 && name ~ /work/ { print name }' carried.yaml | tr -d "'" | sort -u)"
}

for file in a b; do
  cat >$file.c <<END
#include <stdlib.h>
extern volatile int sink;
static __attribute__((noinline)) int work(int x) {
  if (x < 0) abort();
  for (int i = 0; i < x; ++i) {
    if (i % 3) sink = i; else sink += 2;
#ifdef EDIT_$file
    if (sink == -9) sink = 7;
#endif
  }
  return sink;
}
#ifdef POINTER
int (*volatile pointer_$file)(int) = work;
#define work pointer_$file
#endif
int run_$file(int x) { return work(x) + 1; }
END
done
echo 'volatile int sink; int run_a(int), run_b(int);
int main(int n, char** words) { for (int i = 0; i < 100; ++i) run_a(50 + n); if (n > 5) run_b(4); }' >main.c

# The edit leaves the namesake with the old body, and GCC's jump to work.cold is never taken.
record old gcc main.c a.c b.c
carries_to work/1 gcc -DEDIT_a main.c a.c b.c

# No direct call tells which of the twins has moved.
record old clang-22 -DPOINTER main.c a.c b.c
carries_to work/2 clang-22 -DPOINTER main.c b.c a.c

# A gate can't judge what llvm-bolt drops for a wrong binary.
{ cat old.fdata; echo '1 absent 0 1 absent 8 0 3000'; } >foreign.fdata
refuses 'llvm-bolt dropped' profcore stale foreign.fdata --old-binary=old --binary=old --max-lost=50

sed -E 's/\{ bid: [0-9]+/{ bid: 999/' old.yaml >damaged.yaml
refuses 'leads past its' profcore stale damaged.yaml old.yaml
sed -E 's/^    fid: .*/    fid: 3/' old.yaml >damaged.yaml
refuses 'another function has the id 3' profcore stale damaged.yaml old.yaml

# A loop that only a call of exit leaves keeps its counts when it gets a new check.
cat >loop.c <<'END'
#include <stdio.h>
#include <stdlib.h>
volatile int sink;
__attribute__((noinline)) void often(int x) { if (x % 5 == 0) sink = x; }
__attribute__((noinline)) void seldom(int x) { sink += x; }
__attribute__((noinline)) void serve(void) {
  for (int i = 0;; ++i) {
#ifdef CHECKED
    if (sink == -77) puts("odd");
#endif
    if (i % 3) often(i); else seldom(i);
    if (i == 5000) exit(0);
  }
}
int main(void) { serve(); }
END
record old gcc loop.c
record new gcc -DCHECKED loop.c
exits 0 profcore retarget --max-lost=1 old.yaml new -o carried.yaml
exits 0 profcore overlap carried.yaml new.yaml
grep -qE 'Edge overlap: (9[0-9]|100)\.' out || fail "the loop's counts are misplaced: $(cat out)"

# A new guard gets no runs, also where a conditional jump to another function is the way past it.
cat >guard.c <<'END'
#include <assert.h>
#include <stdlib.h>
volatile long sink;
__attribute__((noinline)) void give_up(void) { exit(1); }
__attribute__((noinline)) long other(long x) { if (x % 3) ++sink; return x; }
__attribute__((noinline)) long wrap(long x) { GUARD; return other(x); }
__attribute__((noinline)) long busy(long x) { if (x % 4 == 0) sink += other(x / 4); GUARD; return sink; }
int main(void) { for (long i = 0; i < 10000; ++i) wrap(i), busy(i); }
END
record old clang-22 -DGUARD= guard.c
for guard in 'assert(x >= 0)' 'if (x < 0) give_up()'; do
  record new clang-22 -DGUARD="$guard" guard.c
  exits 0 profcore retarget old.yaml new -o carried.yaml
  exits 0 profcore overlap carried.yaml new.yaml
  holds out 'Edge overlap: 100.0'
  lacks carried.yaml give_up
done

# main has nothing left of its own blocks or neighbours once its only callee is inlined.
cat >only.c <<'END'
volatile long sink;
KIND long work(long x) {
  if (x % 3 == 0) sink += x;
  for (long i = x & 7; i; --i) if (sink & 1) sink ^= i; else sink += 2 * i;
  return x;
}
int main(int n, char** words) { for (long i = 0; i < 10000 * n; ++i) sink += work(i * 2654435761u >> 5); }
END
record old clang-22 '-DKIND=__attribute__((noinline))' only.c
record new clang-22 -DKIND=static only.c
exits 0 profcore retarget --max-lost=20 old.yaml new -o carried.yaml
holds carried.yaml main
