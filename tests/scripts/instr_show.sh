# show and overlap print what llvm-profdata 22 prints. More profiles can be given as arguments.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-profdata-22 python3
cases=$fixtures/instr/cases

ln -s "$PROFCORE" llvm-profdata
agree() {
  llvm-profdata-22 "$@" >expected 2>/dev/null
  exits 0 ./llvm-profdata "$@"
  cmp -s expected out || { echo "$*"; same expected out; }
}

printf '%s\n' :ir hot 1 2 18446744073709551615 3 warm 2 1 18446744073709551614 caller 3 1 5 1 0 2 2 hot:4 elsewhere:1 0 >pseudo.proftext
printf '# nothing\n' >comment.proftext
for profile in "$cases"/clang22-{fe,ir,vtable,mcdc,temporal,byte-block,loop-entries}.profraw \
  "$cases"/clang22-{fe,csir-merged,vtable,shared-lib}.profdata "$cases"/clang22-{fe,ir}.proftext pseudo.proftext comment.proftext "$@"; do
  agree show "$profile"
  agree show "$profile" --all-functions --counts --ic-targets --memop-sizes --show-vtables --detailed-summary --topn=4 \
    --binary-ids --profile-version --temporal-profile-traces --hot-func-list
  agree show "$profile" --function=a --value-cutoff=16 --detailed-summary --detailed-summary-cutoffs=999999,333333,1
  agree show "$profile" --value-cutoff=60 --list-below-cutoff
  agree show "$profile" --covered
  agree show "$profile" --text --function=n
done
# Of a file with several profiles, LLVM prints freed memory with --topn, and no targets of calls between them.
agree show "$cases/clang22-shared-lib.profraw" --all-functions --counts --binary-ids
agree show "$cases/clang22-csir-merged.profdata" --showcs --all-functions --counts

for pair in "ir.profraw ir-run2.profraw" "fe.profdata fe-run2.profraw" "ir.profraw vtable.profraw" "vtable.profraw vtable.profdata" \
  "fe.profraw ir.profraw" "shared-lib.profdata shared-lib.profdata" "csir-merged.profdata ir-run2.profraw"; do
  read -r base test <<<"$pair"
  agree overlap "$cases/clang22-$base" "$cases/clang22-$test"
  agree overlap "$cases/clang22-$base" "$cases/clang22-$test" --function=main --value-cutoff=100
done
agree overlap --cs "$cases/clang22-csir-merged.profdata" "$cases/clang22-csir.profraw"

# One name is looked up, in any format.
llvm-profdata-22 show --function=twice --counts --detailed-summary "$cases/clang22-ir.profdata" >expected
for profile in "$cases"/clang22-ir.{profdata,profraw}; do
  quietly profcore show --function=twice --exact --counts --detailed-summary "$profile"
  same expected out
  quietly profcore show --function=twic --exact "$profile"
  holds out "Functions shown: 0"
done
refuses "--exact needs --function" profcore show --exact "$cases/clang22-ir.profdata"

# The order in a bucket changes wherever LLVM's table grows or shrinks.
for count in 2 3 11 23 24 47 48 49 96 383 384 13000; do
  "$root/benchmarks/make-functions" $count 1 >sized.proftext
  llvm-profdata-22 merge sized.proftext -o theirs.profdata
  quietly profcore merge --for-llvm=22 -j3 sized.proftext -o ours.profdata
  same theirs.profdata ours.profdata
done

# LLVM counts both passes of the test profile against the totals of one, and gives 200%.
quietly profcore overlap "$cases"/clang22-csir-merged.profdata{,}
holds out "Edge profile overlap: 100.000%"

json() { python3 -c 'import json, sys; j = json.load(open("out")); print(eval(sys.argv[1]))' "$1"; }
quietly profcore show --json --topn=2 "$cases/clang22-ir.profraw"
equal "1091 ['twice', 'add_one']" "$(json 'j["summary"]["total_count"]') $(json '[f["name"] for f in j["functions"]]')"
quietly profcore show --json --function=main "$cases/clang22-ir.profdata"
equal "{'name': 'add_one', 'count': 56}" "$(json 'j["functions"][0]["call_targets"][0][0]')"
quietly profcore overlap --json "$cases"/clang22-{ir,ir-run2}.profraw
equal 0.92284 "$(json 'round(j["overlap"]["counters"], 5)')"
printf 'a"\\\t\xff\xc3\xa9\n1\n1\n7\n' >odd.proftext
quietly profcore show --json --all-functions odd.proftext
equal 61225c09ffc3a9 "$(json 'j["functions"][0]["name"].encode("utf-8", "surrogateescape").hex()')"

# Under our own name, overlap names what it could not compare.
printf '%s\n' same 1 1 10 changed 1 1 30 gone 1 1 60 >base.proftext
printf '%s\n' same 1 1 10 changed 2 1 20 light 1 1 30 heavy 1 1 40 >test.proftext
quietly profcore overlap base.proftext test.proftext
equal "Functions that mismatch: 1| 20.000% changed|Functions only in test_profile: 2| 40.000% heavy| 30.000% light|\
Functions only in base_profile: 1| 60.000% gone" "$(tail -n 7 out | tr -s ' ' | paste -sd'|')"
quietly profcore overlap --json base.proftext test.proftext
equal "1 0.6 ['heavy', 'light']" "$(json 'j["base_only_functions"]') $(json 'j["base_only"]["counters"]') $(json '[f["name"] for f in j["test_only_list"]]')"

# Shares of totals beyond 2^64.
half=9223372036854775808
printf '%s\n' :ir f 1 3 $half $half $half 1 1 1 3 1:$half 2:$half 3:$half >huge.proftext
warns "above 2^56" profcore overlap huge.proftext huge.proftext
holds out "Edge profile overlap: 100.000%" "MemOP profile overlap: 100.000%"
exits 0 profcore show --all-functions --memop-sizes huge.proftext
equal 3 "$(grep -c 33.33% out)"

printf 'a"b\n1\n1\n7\n' | profcore merge - -o quote.profdata
python3 -c 'import hashlib; h = lambda name: hashlib.md5(name).digest()[:8]
data = open("quote.profdata", "rb").read()
open("newline.profdata", "wb").write(data.replace(b"a\"b", b"a\nb").replace(h(b"a\"b"), h(b"a\nb")))'
refuses "the text format cannot hold the name" profcore show --text --all-functions newline.profdata
warns "LLVM 99 is not known" profcore merge --for-llvm=99 base.proftext -o new.profdata
warns "LLVM 99 is not known" profcore merge --for-llvm=99 "$fixtures/bolt/machine-old.yaml" -o new.yaml
