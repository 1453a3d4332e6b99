# --supplement-instr-with-sample changes the functions that llvm-profdata changes, and in the same way.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-profdata-22 python3

record() { printf '%s\n' "$1" 1 $(($# - 1)) "${@:2}"; }
{
  echo :ir
  record busy 900000 80000 7000 600
  record warmish 50 40 30 20
  record unseen 0 0 0 0
  record seldom 0 0 0 1
  record scaled 1 2 0 3 && printf '%s\n' 1 0 1 1 busy:2
  record faint 1 2 0 3
  record tiny 1
  record unsampled 1 1 1 1
  record inlinee 1 1 1 1
  record host 2 1 1 1
  record 'a.c;local' 1 2 1 1
  record 'a.c;twin' 1 1 1 1 && record 'b.c;twin' 1 1 1 1
} >counts.proftext
cat >samples.prof <<'END'
busy:1000000:100
 1: 1000000
 2: inlinee:90000
  1: 90000
unseen:90000:10
 1: 90000
seldom:30:1
 1: 30
scaled:100000:5
 1: 100000
faint:40:1
 1: 40
tiny:100000:5
 1: 100000
host:95000:1
 1: 1
 2: never_instrumented:95000
  1: 95000
local:100000:1
 1: 100000
twin:100000:1
 1: 100000
END
agree() {
  llvm-profdata-22 merge --text counts.proftext -o theirs "$@" 2>/dev/null
  exits 0 profcore merge --text counts.proftext -o ours "$@"
  same theirs ours
}
agree --supplement-instr-with-sample=samples.prof
holds err "0 scaled up, 0 marked hot, 0 marked warm"
agree --supplement-instr-with-sample=samples.prof --suppl-min-size-threshold=2 --instr-prof-cold-threshold=10
holds err "5 scaled up, 1 marked hot, 1 marked warm" "several files have a static function like 'a.c;twin'"
agree --supplement-instr-with-sample=samples.prof --suppl-min-size-threshold=0 --zero-counter-threshold=0.1
agree --supplement-instr-with-sample=samples.prof --suppl-min-size-threshold=0 --zero-counter-threshold=1 --instr-prof-cold-threshold=60

# The suffix of -funique-internal-linkage-names tells twins apart, also where the samples have only hashes of names.
sed -i "s/^twin:/twin.__uniq.$(python3 -c 'import hashlib; print(int(hashlib.md5(b"b.c").hexdigest(), 16))'):/; /^local:/,+1d" samples.prof
agree --supplement-instr-with-sample=samples.prof --suppl-min-size-threshold=2 --instr-prof-cold-threshold=10
holds err "5 scaled up"
profcore merge --use-md5 samples.prof -o hashed.prof
exits 0 profcore merge --text counts.proftext -o hashed --supplement-instr-with-sample=hashed.prof --suppl-min-size-threshold=2 --instr-prof-cold-threshold=10
same ours hashed

printf 'other:10:1\n 1: 10\n' >other.prof
warns "share no function" profcore merge --text counts.proftext --supplement-instr-with-sample=other.prof
refuses "found an instrumentation profile" profcore merge --text counts.proftext --supplement-instr-with-sample=counts.proftext
