"""Each module here has cases(profcore, workloads, scratch), which yields a Case for each comparison."""
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable


@dataclass
class Case:
    name: str
    ours: list
    peer: list
    inputs: list  # The files that both read. The time of `cat` on them is the floor.
    agree: Callable[[], bool]  # Called once both have run.


def llvm(program):
    return Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()) / program


def same_bytes(a, b):
    return lambda: a.read_bytes() == b.read_bytes()
