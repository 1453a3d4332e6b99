#!/usr/bin/env python3
"""Check each lcov export against the sum of what gcov says of each unit.

usage: compare-gcov.py [EXPORT GCOV_OUTPUT]...

The export must have the branches of exceptions, and no markers applied. Each output is gcov's JSON, a line for each
unit, or the intermediate text of GCC 7 and 8 and llvm-cov. The latter has no directories, so only names are compared.
"""
import json
import os
import sys
from collections import Counter


def compare(export, output):
    lines, calls, taken = Counter(), Counter(), Counter()
    functions, has_paths = [], True
    for text in open(output):
        key, _, rest = text.strip().partition(":")
        if text.startswith("{"):
            unit = json.loads(text)
            for file in unit["files"]:
                path = os.path.normpath(os.path.join(unit["current_working_directory"], file["file"]))
                for line in file["lines"]:
                    lines[path, line["line_number"]] += max(line["count"], 0)
                    taken[path, line["line_number"]] += sum(max(each["count"], 0) for each in line["branches"])
                calls[path] += sum(each["execution_count"] for each in file["functions"])
        elif key == "file":
            path, has_paths = os.path.basename(rest), False
        elif key == "lcount":
            lines[path, int(rest.split(",")[0])] += int(rest.split(",")[1])
        elif key == "function":
            functions.append((path, int(rest.split(",")[0]), int(rest.split(",")[-2])))
    for path, line, count in functions:
        calls[path] += count if (path, line) in lines else 0  # Those without a line are the compiler's own.

    our_lines, our_calls, our_taken = Counter(), Counter(), Counter()
    for text in open(export):
        key, _, rest = text.strip().partition(":")
        fields = rest.split(",")
        if key == "SF":
            path = rest if has_paths else os.path.basename(rest)
        elif key == "DA":
            our_lines[path, int(fields[0])] += int(fields[1])
        elif key == "FNDA":
            our_calls[path] += int(fields[0])
        elif key == "BRDA" and has_paths:
            our_taken[path, int(fields[0])] += int(fields[3].replace("-", "0"))

    wrong = [f"{what} {key}: gcov has {theirs.get(key)}, and we {ours.get(key)}"
             for what, theirs, ours in (("line", lines, our_lines), ("calls in", +calls, +our_calls), ("branches on", +taken, +our_taken))
             for key in sorted(theirs.keys() | ours.keys()) if theirs.get(key) != ours.get(key)]
    if wrong or not lines:
        sys.exit("\n".join([f"{output}: {len(wrong)} differences in {len(lines)} lines", *wrong[:20]]))
    print(f"{len(lines)} lines in {len({path for path, _ in lines})} files agree")


if len(sys.argv) < 3:
    sys.exit(__doc__)
for pair in zip(sys.argv[1::2], sys.argv[2::2]):
    compare(*pair)
