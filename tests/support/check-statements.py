"""check-statements.py SOURCE LOG OURS THEIRS: hold our lcov against what a program of make-statements logged, and against llvm-cov's."""
import re
import sys
from collections import Counter
from pathlib import Path

source, log, ours, theirs = (Path(each).read_text() for each in sys.argv[1:])
ours, theirs = ({int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", each, re.M)} for each in (ours, theirs))
ran, faults = Counter(map(int, log.split())), []
for number, text in enumerate(source.splitlines(), 1):
    if text.endswith("// logs") and ours.get(number) != ran[number]:
        faults.append(f"line {number} ran {ran[number]} times, and has {ours.get(number)}: {text}")
    if text.endswith("// runs") and bool(ours.get(number)) != bool(ran[number - 1]):
        faults.append(f"line {number} has {ours.get(number)}, and the one before it ran {ran[number - 1]} times: {text}")
    if text.endswith("// dead") and number in ours:
        faults.append(f"line {number} holds no statement, and has {ours[number]}: {text}")
    # Of llvm-cov's lines, only braces and directives may be left out.
    if number in theirs and number not in ours and not re.match(r"[{}; ]*(#|//|$)", text):
        faults.append(f"line {number} is only llvm-cov's: {text}")
assert ran and 0 in ours.values(), "the program must have lines that ran, and lines that did not"
sys.exit("\n".join(faults) or 0)
