import re
import shlex
import subprocess

from . import Case, llvm, same_bytes
from .bolt import same_lines


def overlap_of(ours, theirs, least):
    def agree():
        report = subprocess.check_output([llvm("llvm-profdata"), "overlap", "--sample", ours, theirs], text=True)
        return float(re.search(r"Whole program profile similarity: ([0-9.]+)%", report)[1]) >= least
    return agree


def bolt_case(profcore, binary, data, scratch):
    """profcore counts the branches, and perf2bolt is still needed to name them. Both steps are timed."""
    counts, ours, theirs = scratch / "counts.txt", scratch / "ours.fdata", scratch / "theirs.fdata"
    finish = shlex.join(map(str, [llvm("perf2bolt"), binary, "--pa", "-p", counts, "-o", ours]))
    count = [profcore, "gen", "-j", 2, f"--binary={binary}", f"--perfdata={data}", "--format=bolt", "-o", counts]
    return Case("perfdata-bolt", ["sh", "-c", f'"$@" && {finish}', "sh", *count],
                [llvm("perf2bolt"), binary, "-p", data, "-o", theirs], [data], lambda: same_lines(ours, theirs))


def cases(profcore, workloads, scratch):
    ours, theirs = scratch / "ours.prof", scratch / "theirs.prof"
    if not (workloads / "lbr.script").exists():
        return
    data = workloads / "lbr-large.data"
    # Where a trace is short, reading the binary is the cost.
    short = scratch / "short.script"
    short.write_text("".join((workloads / "lbr.script").read_text().splitlines(keepends=True)[:2000]))
    counters, profile = ["--skip-symbolization"], ["--csspgo-preinliner=0"]
    for name, trace, flags in (("lbr-large-counters", workloads / "lbr-large.script", counters),
                               ("lbr-large-profile", workloads / "lbr-large.script", profile),
                               ("hybrid-large-profile", workloads / "hybrid-large.script", profile),
                               ("lbr-walk-counters", workloads / "lbr-walk.script", counters),
                               ("lbr-walk-profile", workloads / "lbr-walk.script", profile),
                               ("hybrid-walk-profile", workloads / "hybrid-walk.script", profile),
                               ("perfdata-counters", data, counters),
                               ("perfdata-profile", data, profile),
                               ("lbr-short-profile", short, profile)):
        if not trace.exists():
            continue
        source = "--perfdata" if trace == data else "--perfscript"
        common = [f"--binary={workloads / 'sampled'}", f"{source}={trace}", *flags, "-o"]
        for suffix, threads in (("", 2), ("-j1", 1)):
            yield Case(name + suffix, [profcore, "gen", "-j", threads, *common, ours],
                       [llvm("llvm-profgen"), *common, theirs], [trace], same_bytes(ours, theirs))
    if data.exists():
        yield bolt_case(profcore, workloads / "sampled", data, scratch)
    # The bytes differ, since LLVM's pre-inliner loses a few counts in recursion.
    trace = workloads / "hybrid.script"
    common = [f"--binary={workloads / 'sampled'}", f"--perfscript={trace}", "-o"]
    yield Case("preinliner", [profcore, "gen", "-j", 2, *common, ours], [llvm("llvm-profgen"), *common, theirs], [trace],
               overlap_of(ours, theirs, 99))
