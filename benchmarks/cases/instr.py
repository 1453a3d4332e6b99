import subprocess
from dataclasses import replace

from . import Case, llvm, same_bytes


def meaning(profile):
    """The text of a profile, with what depends on LLVM's order of inputs taken out: each site's unnamed
    targets are summed, its values are sorted, and a site that was cut to 255 values is passed over."""
    lines, site, is_cut = [], {}, False
    for line in subprocess.check_output([llvm("llvm-profdata"), "merge", "--text", profile, "-o", "-"]).splitlines():
        target, colon, count = line.rpartition(b":")
        if colon and target and count.isdigit():
            if not site:
                is_cut = int(lines.pop()) == 255
            site[target] = site.get(target, 0) + int(count)
        else:
            if site:
                lines.append("cut" if is_cut else sorted(site.items()))
            lines.append(line)
            site = {}
    return lines


def allocations(profile):
    """LLVM's reading of a heap profile's allocations, in any order. It keeps the calls of only one input."""
    text = subprocess.check_output([llvm("llvm-profdata"), "show", "--memory", profile], text=True)
    functions = [each.split("\n    CallSites:")[0].rstrip(".\n") for each in text.split("\n  - GUID:")[1:]]
    return sorted((each[:40], item) for each in functions for item in each.split("\n      - Callstack:")[1:])


def is_as_good(ours, theirs):
    """Whether two orders list the same functions, and ours has no more page faults."""
    (_, area, _, *lines), (_, their_area, _, *their_lines) = (path.read_text().splitlines() for path in (ours, theirs))
    return sorted(lines) == sorted(their_lines) and float(area.split()[-1]) <= float(their_area.split()[-1])


def other_verbs(profcore, workloads, ours, theirs):
    def both(name, words, inputs, agree, own=()):
        return Case(name, [profcore, *words, *own, *inputs, "-o", ours], [llvm("llvm-profdata"), *words, *inputs, "-o", theirs], inputs, agree)

    if heap := sorted((workloads / "heap").glob("run.*")):
        for name, inputs in (("heap", heap), ("heap-one", heap[:1])):
            # Each of LLVM's threads keeps only its first input.
            yield both(name, ["merge", "-j", len(inputs), f"--profiled-binary={workloads / 'heaped'}"], inputs,
                       lambda: allocations(ours) == allocations(theirs) != [])
    if (traces := workloads / "traces.profdata").exists():
        yield both("order", ["order", "--num-test-traces=10"], [traces], lambda: is_as_good(ours, theirs))
    if (tiny := workloads / "tiny").exists():
        case = both("tiny", ["merge", "-j", 1], [tiny], same_bytes(ours, theirs), ["--for-llvm=22"])
        yield replace(case, inputs=list(tiny.iterdir()))
    if huge := sorted(workloads.glob("huge-*.profdata")):
        yield both("huge-merge", ["merge", "-j", 1], huge[:1], same_bytes(ours, theirs), ["--for-llvm=22"])
        yield both("huge-show", ["show", "--topn=20"], huge[:1], same_bytes(ours, theirs))
        yield both("huge-overlap", ["overlap"], huge, lambda: ours.read_bytes().startswith(theirs.read_bytes()))


def cases(profcore, workloads, scratch):
    ours, theirs = scratch / "ours.profdata", scratch / "theirs.profdata"
    fleet, pgo, mixed, rust = (sorted((workloads / name).glob("*.profraw")) for name in ("fleet", "pgo", "mixed", "rust"))
    for name, inputs, threads in (("fleet", fleet, 1), ("fleet-40", fleet[:40], 1), ("fleet-j2", fleet, 2), ("pgo", pgo, 1),
                                  ("pgo-j2", pgo, 2), ("mixed", mixed, 1), ("mixed-j2", mixed, 2), ("one-file", fleet[:1], 1)):
        if inputs:
            yield Case(name, [profcore, "merge", "--for-llvm=22", "-j", threads, *inputs, "-o", ours],
                       [llvm("llvm-profdata"), "merge", "-j", threads, *inputs, "-o", theirs], inputs,
                       lambda: same_bytes(ours, theirs)() or meaning(ours) == meaning(theirs))
    yield from other_verbs(profcore, workloads, ours, theirs)
    # The large Rust profile is of raw version 8, which release 22 refuses.
    for name, inputs in (("rust", rust), ("rust-40", rust * 40)):
        if inputs:
            yield Case(name, [profcore, "merge", "--for-llvm=16", "-j", 1, *inputs, "-o", ours],
                       ["llvm-profdata-16", "merge", "-j", 1, *inputs, "-o", theirs], inputs,
                       lambda: meaning(ours) == meaning(theirs))
