import re
import subprocess

from . import Case, llvm, same_bytes


def overlap_of(ours, theirs, least):
    def agree():
        report = subprocess.check_output([llvm("llvm-profdata"), "overlap", "--sample", ours, theirs], text=True)
        return float(re.search(r"Whole program profile similarity: ([0-9.]+)%", report)[1]) >= least
    return agree


def cases(profcore, workloads, scratch):
    ours, theirs = scratch / "ours.prof", scratch / "theirs.prof"
    if not (workloads / "lbr.script").exists():
        return
    # Where a trace is short, reading the binary is the cost.
    short = scratch / "short.script"
    short.write_text("".join((workloads / "lbr.script").read_text().splitlines(keepends=True)[:2000]))
    counters, profile = ["--skip-symbolization"], ["--csspgo-preinliner=0"]
    for name, trace, flags in (("lbr-large-counters", workloads / "lbr-large.script", counters),
                               ("lbr-large-profile", workloads / "lbr-large.script", profile),
                               ("hybrid-large-profile", workloads / "hybrid-large.script", profile),
                               ("lbr-short-profile", short, profile)):
        common = [f"--binary={workloads / 'sampled'}", f"--perfscript={trace}", *flags, "-o"]
        for suffix, threads in (("", 2), ("-j1", 1)):
            yield Case(name + suffix, [profcore, "gen", "-j", threads, *common, ours],
                       [llvm("llvm-profgen"), *common, theirs], [trace], same_bytes(ours, theirs))
    # The bytes differ, since LLVM's pre-inliner loses a few counts in recursion.
    trace = workloads / "hybrid.script"
    common = [f"--binary={workloads / 'sampled'}", f"--perfscript={trace}", "-o"]
    yield Case("preinliner", [profcore, "gen", "-j", 2, *common, ours], [llvm("llvm-profgen"), *common, theirs], [trace],
               overlap_of(ours, theirs, 99))
