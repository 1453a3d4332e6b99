# Lua 5.4.2's sample profile on 5.4.7: the similarity to a fresh one that the manual claims.
source "$(dirname "$0")/../support/harness.sh"
needs_corpus stale-sample
needs xz llvm-profdata-22
for file in old new old.prof fresh.prof; do xz -dc "$corpus/stale-sample/$file.xz" >$file; done
percent() { llvm-profdata-22 overlap --sample "$1" fresh.prof | sed -n 's/.*profile similarity: \([0-9]*\).*/\1/p'; }

exits 0 profcore retarget old.prof --old-binary=old --binary=new -o carried.prof
[ "$(percent carried.prof)" -ge 94 ] || fail "the similarity is $(percent carried.prof)%"
exits 0 profcore retarget old.prof --binary=new -o anchored.prof
[ "$(percent anchored.prof)" -ge 92 ] || fail "the similarity by calls alone is $(percent anchored.prof)%"
quietly profcore retarget old.prof --old-binary=old --binary=old
same old.prof out
