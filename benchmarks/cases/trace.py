from . import Case, llvm, same_bytes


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
