# A merge accounts for every input: what users of other tools report, case by case.
. "$(dirname "$0")/../support/harness.sh"
needs python3
cases=$fixtures/instr/cases
good=$cases/clang22-fe.profraw
report() { python3 -c 'import json, sys; r = json.load(open("report.json")); print(eval(sys.argv[1]))' "$1"; }
total() { profcore show "$1" | sed -n 's/^Total count: //p'; }

# A cut file.
head -c -16 "$good" >cut.profraw
echo earlier >merged
refuses "cut.profraw: offset" profcore merge "$good" cut.profraw -o merged --report=report.json
holds err "names section is cut short" --failure-mode=all
equal earlier "$(cat merged)"
equal "['merged', 'failed']" "$(report '[i["fate"] for i in r["inputs"]]')"

warns "1 of 2 inputs used, 1 lost" profcore merge "$good" cut.profraw -o merged --failure-mode=all --report=report.json
equal 1509 "$(total merged)"
equal "('instr-raw', 10, 'front-end', 1, 1)" "$(report '(*map(r["inputs"][0].get, ["format", "version", "kind", "weight"]), r["lost"])')"
exits 0 profcore merge "$good" cut.profraw -o merged --failure-mode=all --max-lost=50
refuses "1 lost" profcore merge "$good" cut.profraw -o merged --failure-mode=all --max-lost=49.9
refuses "no profile can be merged" profcore merge cut.profraw -o merged --failure-mode=all
warns "0 of 1 input used" profcore merge cut.profraw -o merged --failure-mode=warn

# An empty file.
: >empty.profraw
warns "empty.profraw: the file is empty; usually" profcore merge empty.profraw -o merged
equal 0 "$(total merged)"
warns "the file is empty" profcore merge /dev/null -o nothing.profdata
quietly profcore merge nothing.profdata "$cases/clang22-ir.profraw" -o merged
refuses "1 lost" profcore merge empty.profraw -o merged --max-lost=0

# What else lies in a directory.
mkdir runs && cp "$good" runs/
printf '# Profiles\n\nThese come from the nightly run.\nDo not edit.\n' >runs/README
refuses "runs/README: this is not a profile" profcore merge runs -o merged
rm runs/README
exits 0 profcore merge runs -o runs/all.profdata
exits 0 profcore merge runs -o runs/all.profdata
holds err "runs/all.profdata is the earlier output"
equal 1509 "$(total runs/all.profdata)"
warns "counted again" profcore merge runs/* -o runs/all.profdata
cp "$good" later.profraw && touch -d tomorrow later.profraw
exits 0 profcore merge runs/all.profdata later.profraw -o runs/all.profdata
lacks err "counted again"
for mode in any all warn; do refuses "absent: cannot open" profcore merge "$good" absent -o merged --failure-mode=$mode; done

mkdir -p notes/run && cp "$good" notes/run/ && ln -s run notes/latest && ln -s . notes/self
for note in 'Runs\n  1: login' 'Created:2026-12-25T13:00:00' '3 runs, made on 2026-12-25'; do
  printf "$note\n" >notes/README
  warns "README: this is not a profile" profcore merge notes -o merged --failure-mode=all
  holds err "counted once"
  equal 1509 "$(total merged)"
done

# A names section that claims to inflate to 2^62 bytes.
python3 - "$good" <<'PY'
import struct, sys
data = bytearray(open(sys.argv[1], "rb").read())
records, counters = struct.unpack_from("<Q8xQ", data, 24)
names = 128 + 64 * records + 8 * counters
data[names:names + 10] = b"\x80" * 8 + bytes([0x40, data[72] - 10])
open("huge.profraw", "wb").write(data)
PY
refuses "huge.profraw: offset" profcore merge huge.profraw -o merged
holds err "the names section claims"
warns "1 lost" profcore merge huge.profraw "$good" -o merged --failure-mode=all

# Records that clash, many times over.
mkdir clash
for i in {10..29}; do printf '%s\n' f 1 2 1 1 g 1 1 1 >"clash/$i-two" && printf '%s\n' f 1 3 1 1 1 >"clash/$i-three"; done
warns "a total count of 40 was set aside" profcore merge clash -o merged --report=report.json
equal 1 "$(wc -l <err)"
equal "[('f', 60, 40)]" "$(report '[(c["function"], c["kept_total"], c["set_aside_total"]) for c in r["conflicts"]]')"
exits 0 profcore merge $(ls -r clash/*) -j 3 -o reversed
same merged reversed

# Kinds and families that cannot be summed.
for mode in any all; do
  for other in byte-block fe; do
    refuses "clang22-$other.profraw" profcore merge "$cases"/clang22-{ir,$other}.profraw -o merged --failure-mode=$mode
    holds err clang22-ir.profraw
  done
done
printf 'main:10:1\n 1: 10\n' >sampled.prof
refuses "sampled.prof: expected an instrumentation profile, found a sample profile" profcore merge "$good" sampled.prof -o merged
holds err "$good"
refuses "$good" profcore merge sampled.prof "$good" -o merged -j 1
refuses "cannot be merged" profcore merge "$cases"/clang22-{ir,fe}.profraw -j 2 -o merged --report=report.json
equal "1 True" "$(report 'r["lost"]') $(report '"cannot be merged" in r["error"]')"

# The report never costs a profile.
refuses "cannot both go to" profcore merge "$good" -o merged --report=merged
refuses "would replace the input" profcore merge later.profraw -o merged --report=later.profraw
refuses "cannot create" profcore merge "$good" -o unwritten --report=absent/report.json
[ ! -e unwritten ] || fail "the profile was written without its report"
refuses "would replace the input" profcore overlap "$good" later.profraw -o later.profraw

# Names in the report stay text.
cp "$good" $'odd "name"\\\n.profraw'
exits 0 profcore merge $'odd "name"\\\n.profraw' -o merged --report=report.json
equal True "$(report 'r["inputs"][0]["path"] == "odd \"name\"\\\n.profraw"')"

# Every run writes its report.
mkdir nothing
for arguments in "$good absent --failure-mode=all" nothing "-f absent" "$good --use-md5"; do
  echo '{"error": null}' >report.json
  # shellcheck disable=SC2086
  exits 1 profcore merge $arguments -o merged --report=report.json
  holds err "error: $(report 'r["error"]')"
done
# AddressSanitizer needs terabytes of address space.
if ! is_sanitized; then
  in_little_memory() { (ulimit -v 400000 && "$@"); }
  cp "$good" vast.profraw && truncate -s 1G vast.profraw
  refuses "out of memory" in_little_memory profcore merge "$good" vast.profraw -j 1 -o merged --report=report.json
  equal "out of memory 2" "$(report 'r["error"]') $(report 'len(r["inputs"])')"
fi

# Names in messages stay text.
forged=$'a\e[2J\xc2\x9b\xff\nerror: forged'
cp "$good" "$forged"
refuses 'a\x1b[2J\xc2\x9b\xff\x0aerror: forged' profcore merge "$forged" sampled.prof -o merged
equal 1 "$(wc -l <err)"
refuses 'a\x1b[2J\xc2\x9b\xff\x0aerror: forged-too: cannot open' profcore show "$forged-too"
equal 1 "$(wc -l <err)"
