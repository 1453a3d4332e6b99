"""Each module here has cases(profcore, workloads, scratch), which yields a Case for each comparison."""
import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent


@dataclass
class Case:
    name: str
    ours: list
    peer: list
    inputs: list  # The files that both read.
    agree: Callable[[], bool]  # Called once both have run.

    @property
    def output(self):
        """The file that profcore writes, if its command names one."""
        return Path(self.ours[self.ours.index("-o") + 1]) if "-o" in self.ours else None


def llvm(program):
    return Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()) / program


def same_bytes(a, b):
    return lambda: a.read_bytes() == b.read_bytes()


def measure(command):
    """Return wall seconds, processor seconds and peak megabytes of one run."""
    # A child's peak memory starts at its parent's, so a small parent reports it.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        child = subprocess.Popen(["time", "-f%M", "-o", peak.name, *map(str, command)],
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if status != 0:
            sys.exit(f"failed: {' '.join(map(str, command))[:300]}")
        return wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024


def arguments(description):
    parser = argparse.ArgumentParser(usage=argparse.SUPPRESS, description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--profcore", type=Path, default=HERE.parents[1] / "build" / "profcore")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("workloads", type=Path)
    parser.add_argument("names", nargs="*")
    return parser.parse_args()


def chosen_cases(args):
    with tempfile.TemporaryDirectory() as scratch:
        for module in sorted(HERE.glob("[a-z]*.py")):
            cases = importlib.import_module(f"cases.{module.stem}").cases
            for case in cases(args.profcore.resolve(), args.workloads.resolve(), Path(scratch)):
                if not args.names or case.name in args.names:
                    yield case
