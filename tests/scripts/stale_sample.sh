# Sample profiles of each kind, carried over an edit that moves lines, renames functions and changes inlining.
source "$(dirname "$0")/../support/harness.sh"
needs clang-22 objcopy python3
[ "$(uname -m)" = x86_64 ] || skip "the profiles were recorded on x86-64"
in=$fixtures/stale
source "$in/builds.sh"
build_machines "$fixtures"

similarity() { profcore overlap --json "$1" "$2" | python3 -c 'import json, sys; print(int(100 * json.load(sys.stdin)["similarity"]))'; }
at_least() { [ "$2" -ge "$1" ] || fail "$2 is below $1"; checks=$((checks + 1)); }

# carry PROFILE BUILD LEAST_WITH_OLD_BINARY LEAST_WITHOUT
carry() {
  local old=$in/old$1.prof fresh=$in/new$1.prof
  at_least 70 $((100 - $(similarity "$old" "$fresh")))
  exits 0 profcore retarget "$old" --binary="new$2" -o anchored
  at_least "$4" "$(similarity anchored "$fresh")"
  exits 0 profcore retarget "$old" --old-binary="old$2" --binary="new$2" -o "carried$1"
  at_least "$3" "$(similarity "carried$1" "$fresh")"
  holds "carried$1" find_variable_slot parse_additive
  quietly profcore stale --stale-threshold=0 "carried$1" "new$2"
  # A profile of the same build comes back as it is.
  quietly profcore retarget "$old" --old-binary="old$2" "old$2"
  same "$old" out
}
carry "" "" 91 84
carry -contexts "" 85 73
carry -probes -probes 94 87
carry -probes-contexts -probes 87 77

# `read_word` was inlined and is now called, and `common_divisor` the other way round.
grep -q '^read_word:' carried && grep -q '^ [0-9.]*: common_divisor:' carried || fail "the inlining is the old one"
equal "$(grep -o 'Checksum.*' "$in/new-probes.prof" | sort -u)" "$(grep -o 'Checksum.*' carried-probes | sort -u)"

# clang puts counts on about as many lines as with a fresh profile, and with the old one on far fewer.
applied() {
  clang-22 -O2 -g -w -fdebug-info-for-profiling -Dmain=once -DNEW -c new.c -Rpass-analysis=sample-profile -fprofile-sample-use="$1" 2>&1 |
    grep -c 'Applied [1-9]'
}
fresh=$(applied "$in/new.prof")
at_least $((fresh * 9 / 10)) "$(applied carried)"
at_least "$(applied "$in/old.prof")" $((fresh * 7 / 10))

quietly profcore merge --use-md5 "$in/old.prof" -o hashed
exits 0 profcore retarget hashed --old-binary=old new -o carried-hashed
quietly profcore merge --use-md5 carried -o wanted
same wanted carried-hashed

warns "possibly stale" profcore stale "$in/old.prof" --old-binary=old new
holds out "put on the wrong lines" "find_slot -> find_variable_slot"
refuses "must be the one that was profiled" profcore retarget "$in/old.prof" --old-binary=new old
refuses "no pseudo-probes" profcore retarget "$in/old-probes.prof" new
refuses "this is not one" profcore retarget "$in/old.prof" "$in/new.prof"
refuses "another program" profcore retarget "$fixtures/sample/text/cs.proftext" new

for build in old new; do objcopy --only-keep-debug $build $build.debug && objcopy --strip-all $build $build.bare; done
refuses "--debug-binary" profcore stale "$in/old.prof" new.bare
refuses "--old-debug-binary" profcore stale "$in/old.prof" --old-binary=old.bare new
exits 0 profcore retarget "$in/old.prof" --old-binary=old.bare --old-debug-binary=old.debug new.bare --debug-binary=new.debug
same carried out

# Limits. A function that is gone is followed into its caller, which runs wild if it has more calls than entries.
{ echo execute:1:1 && seq 70000 | awk '{ print " " $1 % 9000 "." int($1 / 9000) ": 1" }'; } >long.prof
refuses "lines or probes, and re-targeting aligns up to 65536" profcore retarget long.prof new
{ printf 'execute:9:9\n 0: 9\n 1: 9 gone:9\ngone:9:9\n' && seq 40 | sed 's/.*/ &: 9 gone:9/'; } >recursive.prof
refuses "takes over 1000 steps a line" profcore retarget recursive.prof new
sed -i 's/^gone:9:9/gone:9:369/' recursive.prof
exits 0 profcore retarget recursive.prof new

# Two static functions share a name. When one is inlined, the other keeps the lines that only it has.
small() { clang-22 -O2 -g -fdebug-info-for-profiling "${@:2}" -o "$1"; }
printf '%s\n' 'extern volatile long sink;' 'static __attribute__((noinline)) long step(long x) {' '  sink -= x;' '  sink ^= 5;' \
  '  return sink; }' 'long left(long x) { return step(x) + 1; }' >left.c
printf '%s\n' 'extern volatile long sink;' 'static KIND long step(long x) {' '' '' '' '' '  sink += x;' '  sink *= 3;' \
  '  return x; }' 'long right(long x) { return step(x) + 2; }' >right.c
echo 'volatile long sink; long left(long), right(long); int main(int n, char** w) { return left(n) + right(n); }' >both.c
small called '-DKIND=__attribute__((noinline))' left.c right.c both.c
small inlined -DKIND= left.c right.c both.c
printf '%s\n' 'step:66000:2400' ' 1: 400' ' 2: 400' ' 3: 400' ' 5: 2000' ' 6: 2000' ' 7: 2000' \
  'right:8000:2000' ' 0: 2000 step:2000' 'left:1600:400' ' 0: 400 step:400' >namesakes.prof
exits 0 profcore retarget namesakes.prof --old-binary=called inlined
equal " 1: 400, 2: 400, 3: 400,  5: 2000,  6: 2000" "$(grep -E '^ +[1-6]: [0-9]+$' out | sort -k1n | paste -sd,)"

# A function that shares only its name with the old one has lost its weight, though its lines can be paired in order.
printf '%s\n' 'volatile double sum;' 'double step(double x) {' '  sum = sum * x;' '  sum = x / sum;' '  return sum - x; }' \
  'int main(int n, char** w) { return 0; }' >stranger.c
small stranger stranger.c
head -n 4 namesakes.prof >step.prof
refuses "of the weight is lost" profcore stale --max-lost=50 step.prof --old-binary=called stranger
