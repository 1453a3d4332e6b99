#!/usr/bin/env bash
# merge, show and overlap on sample profiles, where they need no peer.
source "$(dirname "$0")/../support/harness.sh"
cp -r "$fixtures"/sample/* .
json() { python3 -c "import json, sys; it = json.load(open(sys.argv[1])); print($2)" "$1"; }

# The family is found by content, also through gzip and a pipe, and the threads change nothing.
quietly profcore merge --text -j 2 binary/plain.raw.prof --weighted-input=3,binary/other.ext.prof
same expected/merge-plain+3other.proftext out
quietly profcore merge --text - < <(gzip <binary/plain.ext.prof)
same expected/plain.proftext out
printf 'main\n1\n1\n1\n' >counters.proftext
refuses counters.proftext profcore merge text/plain.proftext counters.proftext -o mixed
holds err text/plain.proftext
refuses "cannot merge CS profile with non-CS profile" profcore merge text/plain.proftext text/cs.proftext -o mixed
holds err text/plain.proftext text/cs.proftext
refuses "cannot compare probe-based" profcore overlap text/plain.proftext text/probe.proftext

# A bad line is named with its place, leaves the output alone, and can be left out with its whole file.
printf 'main:10:1\n 1: 5\n 2: x\n !Attribute: 1\n' >bad
echo earlier >merged
refuses "error: bad:3: Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found  2: x" profcore merge bad -o merged
equal earlier "$(cat merged)"
refuses "error: bad:4: Cannot parse metadata:  !Attribute: 1" profcore show --all-errors bad
holds err bad:3:
quietly profcore show --all-errors text/plain.proftext
warns "1 of 2 inputs used" profcore merge --text --failure-mode=all bad text/plain.proftext --report=report
same expected/plain.proftext out
equal "failed sample-text line-based" "$(json report 'it["inputs"][0]["fate"], it["inputs"][1]["format"], it["inputs"][1]["kind"]')"
echo main:10 >header
refuses "header:1: Expected 'mangled_name:NUM:NUM', found main:10" profcore show header

# Clashes are settled and reported in any order.
printf 'f:5:0\n 1: 5\n !CFGChecksum: 1\n' >old
printf 'f:9:0\n 1: 9\n !CFGChecksum: 2\n' >new
for order in "old new" "new old"; do
  warns "Function hash mismatch" profcore merge --text $order --report=report
  same new out
  equal "f 5" "$(json report 'it["conflicts"][0]["function"], it["conflicts"][0]["set_aside_total"]')"
done

# Nothing is dropped or ignored without a word.
quietly profcore merge text/vtable.proftext -o merged
quietly profcore merge --text merged
same expected/vtable.proftext out
warns "drops the vtable counts" profcore merge --extbinary-write-vtable-type-prof=0 text/vtable.proftext -o merged
warns "drops the profile symbol list" profcore merge --text binary/plain.ext-symlist-zlib.prof
quietly profcore merge binary/plain.ext-partial.prof -o merged
same binary/plain.ext-partial.prof merged
quietly profcore merge --gen-partial-profile=0 binary/plain.ext-partial.prof -o merged
same binary/plain.ext.prof merged
warns "-use-md5 is ignored" profcore merge --text --use-md5 text/plain.proftext
warns "leaves out the coldest" profcore merge --output-size-limit=640 text/plain.proftext -o merged
refuses "Too much profile data" profcore merge --output-size-limit=10 text/plain.proftext -o merged
refuses "would drop the contexts" profcore merge --binary text/cs.proftext -o merged
refuses "GCC's format would drop the contexts" profcore merge --gcc text/cs.proftext -o merged
quietly profcore merge binary/plain.ext-md5.prof -o merged
quietly profcore show --show-sec-info-only --json merged
equal "['fixlenmd5']" "$(json out 'it[1]["flags"]')"

quietly profcore show --function=leaf text/cs.proftext
holds out "Function: main:3 @ funcA:1 @ leaf: 14678" "Function: main:3.1 @ funcB:1 @ leaf: 5008"
quietly profcore show --json --topn=1 --detailed-summary-cutoffs=500000 text/vtable.proftext
equal "2 2150 main" "$(json out 'len(it["functions"]), it["summary"]["cutoffs"][0]["min_count"], it["hot_functions"][0]["name"]')"
quietly profcore overlap --json --function=main text/plain.proftext binary/plain.ext.prof
equal "1 main" "$(json out 'it["similarity"], it["functions"][0]["name"]')"

# Under its own name, overlap says which functions the profiles don't share.
printf 'f:9:0\n 1: 9\n !CFGChecksum: 1\ngone:1:0\n 1: 1\n !CFGChecksum: 1\n' >base
printf 'f:9:0\n 1: 9\n !CFGChecksum: 2\n' >test
quietly profcore overlap base test
holds out "90.00%  100.00%  mismatch      f" "only in base  gone"
quietly profcore overlap --json base test
equal "f gone" "$(json out '*(each["name"] for each in it["unshared_functions"])')"
printf '[%s:1 @ f]:9223372036854775808:0\n 1: 1\n' a b >heavy
for flag in --convert-sample-profile-layout={flat,nest} "--sample-merge-cold-context --profile-summary-cold-count=18446744073709551615"; do
  # shellcheck disable=SC2086
  warns "f: Counter overflow" profcore merge --text heavy $flag
done
