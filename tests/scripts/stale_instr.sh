# Instrumentation profiles on a new build: what clang drops, and what can be carried over.
source "$(dirname "$0")/../support/harness.sh"
needs clang++-22 python3
json() { python3 -c "import json; it = json.load(open('out')); print($1)"; }

mkdir before after
cat >before/app.cpp <<'END'
#define KEEP __attribute__((noinline))
volatile int sink;
static KEEP void moved(int n) { for (int i = 0; i < n; ++i) sink = i; }
namespace shop_v1 {
KEEP void restock(int n) { for (int i = 0; i < n; ++i) if (i % 3 == 0) sink = i; }
}
KEEP void edited(int n) { for (int i = 0; i < n; ++i) sink = sink + 1; }
KEEP void deleted(int n) { if (n > 1) sink = n; }
void (*volatile action)(int) = shop_v1::restock;
int main() { moved(1000); action(300); edited(50); deleted(2); }
END
sed 's/shop_v1/shop_v2/; s/sink = sink + 1;/if (sink != 7) sink = sink + 1;/; /^KEEP void deleted/d; s/ deleted(2);//' before/app.cpp >after/main.cpp

for kind in -fprofile-generate:-fprofile-use -fprofile-instr-generate:-fprofile-instr-use; do
  clang++-22 -O1 "${kind%:*}" before/app.cpp -o old
  clang++-22 -O1 "${kind%:*}" after/main.cpp -o new
  LLVM_PROFILE_FILE=old.profraw ./old
  LLVM_PROFILE_FILE=new.profraw ./new
  quietly profcore merge old.profraw -o old.profdata

  quietly profcore stale --stale-threshold=0 old.profdata old
  warns "4 (80.0% of all profiled) functions have invalid" profcore stale old.profdata new
  holds out "would be dropped" "_ZN7shop_v17restockEi -> _ZN7shop_v27restockEi" "the same name in another file"
  mv out by-binary
  exits 0 profcore stale old.profdata new.profraw
  same by-binary out
  refuses "exceed specified threshold" profcore stale --stale-threshold=50 old.profdata new
  refuses "of the weight is lost" profcore retarget --max-lost=1 old.profdata new -o carried.profdata

  exits 0 profcore retarget --json old.profdata --binary=new -o carried.profdata
  equal "1 2 0 1 1" "$(json '*(it[fate]["functions"] for fate in "exact renamed inferred invalid unmatched".split())')"
  # What is carried is just what a fresh run gives, with the call's target under its new name.
  exits 0 profcore merge --text --no-function=edited new.profraw -o fresh
  quietly profcore merge --text carried.profdata
  same fresh out
  quietly clang++-22 -O1 "${kind#*:}=carried.profdata" -S -emit-llvm after/main.cpp -Wno-profile-instr-unprofiled
  grep -E '^define.*(restock|moved)' main.ll >defined
  equal 2 "$(grep -c '!prof' defined)"
done

clang++-22 -O1 after/main.cpp -o plain
refuses "name the instrumented executable" profcore stale old.profdata plain
refuses "the old profile comes first" profcore stale new old.profdata
refuses "instrumentation profiles" profcore retarget old.profdata new --old-binary=old -o carried.profdata
refuses "would replace the binary" profcore retarget old.profdata new -o new
