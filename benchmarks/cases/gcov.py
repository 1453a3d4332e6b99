"""GCC's notes and data to lcov, against gcov's JSON, grcov, lcov and gcovr; and combining tracefiles, against grcov."""
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from . import Case

CHECK = Path(__file__).resolve().parents[2] / "tests/support/compare-gcov.py"


def lines_of(tracefile):
    counts = Counter()
    for record in tracefile.read_text().splitlines():
        if record.startswith("SF:"):
            path = record
        elif record.startswith("DA:"):
            line, count = record[3:].split(",")[:2]
            counts[path, line] += int(count)
    return counts


def cases(profcore, workloads, scratch):
    if not (tree := workloads / "gcov").exists():
        return
    ours, theirs, units = scratch / "ours.info", scratch / "theirs.info", scratch / "gcov.json"
    notes = sorted(tree.glob("*.gcno"))
    export = [profcore, "cov", "export", "--format=lcov", "--exception-branches", "--no-markers", tree, "-o", ours]
    gcov = ["sh", "-c", 'gcov -b -j -t "$@" >"$0"', units, *notes]

    def agree():
        if not units.exists():
            subprocess.run(gcov, check=True)
        return subprocess.run([CHECK, ours, units], stdout=subprocess.DEVNULL).returncode == 0

    peers = {"gcov": gcov,
             "grcov": ["grcov", tree, "--branch", "-t", "lcov", "-o", theirs],
             "lcov": ["lcov", "-q", "-c", "-d", tree, "--rc", "lcov_branch_coverage=1", "-o", theirs],
             "gcovr": ["gcovr", "-j", "2", "-r", "/", "--gcov-ignore-parse-errors=all", "--merge-mode-functions=separate", "--lcov", theirs, tree]}
    for name, peer in peers.items():
        if shutil.which(name):
            yield Case(f"notes-against-{name}", export, peer, sorted(tree.glob("*.gc??")), agree)
    if shutil.which("grcov") and (shards := sorted((workloads / "tracefiles").glob("*.info"))):
        yield Case("tracefiles", [profcore, "cov", "export", "--format=lcov", "--no-markers", *shards, "-o", ours],
                   ["grcov", shards[0].parent, "--branch", "-t", "lcov", "-o", theirs], shards,
                   lambda: lines_of(ours) == Counter({key: len(shards) * count for key, count in lines_of(shards[0]).items()}))
