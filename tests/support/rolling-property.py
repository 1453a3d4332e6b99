#!/usr/bin/env python3
"""Random directories and random kills: a rolling merge counts each run once, and touches nothing else.

    rolling-property.py PROFCORE RAW-PROFILE SAMPLE-PROFILE FIRST-SEED SEEDS

Run number i counts 4**i in one counter and 0 in the others, so the total spells out which runs it holds. A run that
counted twice would carry into a bit that is never used.
"""
import gzip
import os
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

PROFCORE, RAW, SAMPLES = sys.argv[1], Path(sys.argv[2]).read_bytes(), Path(sys.argv[3]).read_bytes()
NO_LEAK_CHECK = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0"  # It needs to be the only tracer.
CALLS = ["rename", "renameat2", "unlink", "fsync", "linkat", "mkdir", "rmdir", "write"]


def raw_run(count):
    ids, records, padding, counters = struct.unpack_from("<4Q", RAW, 16)
    start = 128 + ids + 64 * records + padding
    return RAW[:start] + struct.pack("<Q", count) + bytes(8 * counters - 8) + RAW[start + 8 * counters:]


def profcore(*words, prefix=()):
    return subprocess.run([*prefix, PROFCORE, *words], capture_output=True, text=True, errors="replace")


def total_count(path):
    if not os.path.exists(path):
        return 0
    shown = profcore("show", path)
    assert shown.returncode == 0, shown.stderr
    return int(shown.stdout.split("Total count: ")[1].split()[0])


def snapshot():
    found = {}
    for folder, folders, files in os.walk("."):
        for path in (Path(folder, name) for name in folders + files):
            if path.is_symlink() or path.is_file():
                found[str(path)] = os.readlink(path) if path.is_symlink() else path.read_bytes()
    return found


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = self.runs = self.expected = 0
        self.fresh = set()
        self.folders = ["runs", "runs/a", "runs/a/b c"]
        for folder in self.folders + ["outside"]:
            os.makedirs(folder)
        self.total = self.random.choice(["total", "runs/total.profdata", "runs/a/total.profraw"])
        self.has_bad_file = False

    def name(self, folder=None):
        self.names += 1
        suffix = self.random.choice(["", ".profraw", ".profdata", ".txt", "\n.1"])
        return Path(folder or self.random.choice(self.folders), f"{self.names}{suffix}")

    def new_run(self, path, is_counted):
        count = 4 ** self.runs
        self.runs += 1
        path.write_bytes(raw_run(count))
        if is_counted:
            self.expected += count
            self.fresh.add(str(path))
        return path

    def link(self, target):
        self.name().symlink_to(os.path.abspath(target))

    def add_something(self):
        kind = self.random.randrange(12)
        if kind < 3:
            self.new_run(self.name(), True)
        elif kind == 3:
            twin = self.name()
            os.link(self.new_run(self.name(), True), twin)
            self.fresh.add(str(twin))
        elif kind == 4:
            self.link(self.new_run(self.name(), True))
        elif kind == 5:
            self.link(self.new_run(self.name("outside"), False))
        elif kind == 6:
            self.link(self.random.choice(["outside", "runs", "absent"]))
        elif kind == 7:
            inner = self.name()
            os.link(self.new_run(self.name("outside"), True), inner)
            self.fresh = {each for each in self.fresh if not each.startswith("outside")} | {str(inner)}
        elif kind == 8:
            self.name().write_bytes(INDEXED)
        elif kind == 9:
            others = [SAMPLES, b"f\n1\n1\n5\n", b":fe\nf\n1\n1\n5\n", b"started 10:30:15\n", b"# notes\n", b"\x7fELF"]
            Path(str(self.name()) + ".log").write_bytes(self.random.choice(others))
        elif kind == 10:
            self.name().write_bytes(self.random.choice([b"", gzip.compress(RAW)]))
        else:
            self.name().write_bytes(RAW[:200])
            self.has_bad_file = True

    def consume(self, prefix=()):
        operands = self.random.choice([["runs"], ["runs", "runs/a"], ["./runs/", "runs"]])
        return profcore("merge", "--consume", "--into=" + self.total, *operands, prefix=prefix)


def try_seed(seed):
    world, untouchable, kills = World(seed), {}, 0
    for _ in range(3):
        before = snapshot()
        for _ in range(world.random.randrange(1, 8)):
            world.add_something()
        untouchable |= {path: content for path, content in snapshot().items() if path not in before and path not in world.fresh}
        kill = f"inject=?{world.random.choice(CALLS)}:signal=KILL:when={world.random.choice([1, 1, 2, 2, 3, 4, 6])}"
        kills += world.consume(["strace", "-E", NO_LEAK_CHECK, "-qq", "-o", os.devnull, "-e", kill]).returncode not in (0, 1)
        assert total_count(world.total) & ~world.expected == 0, "a run counts twice, or one that is not fresh counts"
        now = snapshot()
        # A bad file may be under a claimed name for now.
        assert all(now.get(path, RAW[:200]) == content for path, content in untouchable.items()), "a file has changed"
    last = world.consume()
    assert last.returncode == world.has_bad_file, last.stderr
    assert total_count(world.total) == world.expected, f"{total_count(world.total):b} is not {world.expected:b}"
    left = {path: content for path, content in snapshot().items() if path not in (world.total, world.total + ".rolling/journal")}
    assert left == untouchable, sorted(left.keys() ^ untouchable.keys())
    return kills


INDEXED = subprocess.run([PROFCORE, "merge", sys.argv[2]], capture_output=True, check=True).stdout
first, count = int(sys.argv[4]), int(sys.argv[5])
all_kills = 0
for each_seed in range(first, first + count):
    os.mkdir("world"), os.chdir("world")
    try:
        all_kills += try_seed(each_seed)
    except AssertionError as failure:
        sys.exit(f"seed {each_seed}: {failure}")
    os.chdir(".."), shutil.rmtree("world")
print(all_kills)
