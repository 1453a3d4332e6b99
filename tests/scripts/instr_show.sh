# show and overlap print what llvm-profdata 22 prints. More profiles can be given as arguments.
. "$(dirname "$0")/../support/harness.sh"
needs llvm-profdata-22 python3
cases=$fixtures/instr/cases

agree() {
  llvm-profdata-22 "$@" >expected 2>/dev/null
  exits 0 profcore "$@"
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
# With --topn, LLVM prints freed memory for the names of a file's first profile.
agree show "$cases/clang22-shared-lib.profraw" --all-functions --counts --ic-targets --binary-ids
agree show "$cases/clang22-csir-merged.profdata" --showcs --all-functions --counts

for pair in "ir.profraw ir-run2.profraw" "fe.profdata fe-run2.profraw" "ir.profraw vtable.profraw" "vtable.profraw vtable.profdata" \
  "fe.profraw ir.profraw" "shared-lib.profraw shared-lib.profraw" "csir-merged.profdata ir-run2.profraw"; do
  read -r base test <<<"$pair"
  agree overlap "$cases/clang22-$base" "$cases/clang22-$test"
  agree overlap "$cases/clang22-$base" "$cases/clang22-$test" --function=main --value-cutoff=100
done
agree overlap --cs "$cases/clang22-csir-merged.profdata" "$cases/clang22-csir.profraw"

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
