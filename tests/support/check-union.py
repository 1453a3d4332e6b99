"""check-union.py UNION PROGRAM...

UNION.lcov and UNION.json must hold the union of each function of each program alone: of llvm-cov's branches and calls in
PROGRAM.json, and of our lines in PROGRAM.show. All functions but `main` are in shared.hpp.
"""
import json
import re
import sys
from collections import Counter
from pathlib import Path

union, *programs = sys.argv[1:]
is_shared = lambda path: path.endswith("/shared.hpp")
records = [each.splitlines() for each in Path(f"{union}.lcov").read_text().split("end_of_record\n")[:-1]]
fields = lambda record, key: [line[len(key) + 1:].split(",") for line in record if line.startswith(key + ":")]

for record in records:
    for key, at, found, hit in ("DA", 1, "LF", "LH"), ("FNDA", 0, "FNF", "FNH"), ("BRDA", 3, "BRF", "BRH"):
        counts = [each[at] for each in fields(record, key)]
        assert fields(record, found) == [[str(len(counts))]], (record[0], found)
        assert fields(record, hit) == [[str(sum(count not in "-0" for count in counts))]], (record[0], hit)

shared = next(record for record in records if is_shared(record[0]))
lines = {int(number): int(count) for number, count in fields(shared, "DA")}
source = Path("shared.hpp").read_text().splitlines()
ran, branches, calls = set(), Counter(), Counter()
for program in programs:
    for number, count, text in re.findall(r"^ *(\d+)\| *([\d.k]+)\|(.*)", Path(f"{program}.show").read_text(), re.M):
        if count != "0" and source[int(number) - 1] == text:
            ran.add(int(number))
    for function in json.loads(Path(f"{program}.json").read_text())["data"][0]["functions"]:
        if function["name"] != "main":
            calls[tuple(function["regions"][0][:2])] += function["count"]
            for *place, yes, no, _, _, _ in function["branches"]:
                branches[(*place, True)] += yes
                branches[(*place, False)] += no

# A function's lines include those of its lambdas, which have their own counts. A macro's lines are in no function's.
in_lambda, depth = set(), 0
for number, text in enumerate(source, 1):
    depth += text.count("[](auto")
    in_lambda |= {number} if depth else set()
    depth -= text.count("}(x) % 7")
first_function = source.index("DEFINE(f13)") + 2
covered = {number for number, count in lines.items() if count != 0 and number >= first_function}
assert covered <= ran, f"no function ran the lines {sorted(covered - ran)}"
lost = {number for number in ran - covered - in_lambda if number >= first_function}
assert not lost, f"the lines {sorted(lost)} ran"

ours = next(each for each in json.loads(Path(f"{union}.json").read_text())["data"][0]["files"] if is_shared(each["filename"]))
our_branches = Counter()
for *place, yes, no, _, _, _ in ours["branches"]:
    our_branches[(*place, True)] += yes
    our_branches[(*place, False)] += no
assert +our_branches == +branches, "the branches differ"
assert sum(int(count) for count, _ in fields(shared, "FNDA")) == sum(calls.values()), "the calls differ"
