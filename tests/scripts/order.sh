# order lists the functions that llvm-profdata does, with no more page faults by its measure, and the linker follows it.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-profdata-22 clang-22 ld.lld-22 nm python3

area() { sed -n 's/^# Total area under the page fault curve: //p' "$1"; }
functions() { grep -v '^# \(Total\|Warning\|For Mach-O\)' "$1" | sort; }
for seed in 1 2 3; do
  "$root/tests/support/make-traces" 2000 30 $seed | profcore merge - -o traces.profdata
  llvm-profdata-22 order --num-test-traces=8 traces.profdata -o theirs
  quietly profcore order --num-test-traces=8 traces.profdata -o ours
  same <(functions theirs) <(functions ours)
  equal True "$(python3 -c "print(0 < $(area ours) <= $(area theirs))")"
done
# With one page the order is beside the point, so the two measures must agree.
"$root/tests/support/make-traces" 30 9 >small.proftext
llvm-profdata-22 order --num-test-traces=3 small.proftext -o theirs
quietly profcore order --num-test-traces=3 small.proftext -o ours
equal "$(area theirs)" "$(area ours)"

printf '%s\n' 'static void last(void) {}' 'void unused(void) {}' 'void first(void) {}' 'int main(void) { first(); last(); }' >app.c
clang-22 -fprofile-generate -ftemporal-profile app.c -o app && LLVM_PROFILE_FILE=app.profraw ./app
quietly profcore order app.profraw -o app.order
quietly clang-22 -ffunction-sections -fuse-ld=lld -Wl,--symbol-ordering-file=app.order app.c -o app
equal "main first last unused" "$(nm -n app | grep -owE 'main|first|last|unused' | paste -sd' ')"

refuses "no temporal traces" profcore order "$fixtures/instr/cases/clang22-ir.profraw"
refuses "smaller than the number of traces, 9" profcore order --num-test-traces=9 small.proftext
profcore merge --no-function=first app.profraw -o filtered.profdata
refuses "a function without a record" profcore order filtered.profdata
