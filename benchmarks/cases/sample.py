from . import Case, llvm, same_bytes


def cases(profcore, workloads, scratch):
    inputs = sorted((workloads / "samples").glob("*.prof"))
    if not inputs:
        return
    ours, theirs = scratch / "ours.prof", scratch / "theirs.prof"
    for name, encoding, threads in [("samples", "--text", []), ("samples-one-thread", "--text", ["-j", "1"]),
                                    ("samples-extbinary", "--extbinary", ["-j", "1"])]:
        flags = ["merge", "--sample", encoding, *threads, *inputs, "-o"]
        yield Case(name, [profcore, *flags, ours], [llvm("llvm-profdata"), *flags, theirs], inputs, same_bytes(ours, theirs))
    if (large := workloads / "large.prof").exists():
        flags = ["merge", "--sample", "--extbinary", large, "-o"]
        yield Case("large-sample", [profcore, *flags, ours], [llvm("llvm-profdata"), *flags, theirs], [large], same_bytes(ours, theirs))
