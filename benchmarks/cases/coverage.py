"""Source coverage against llvm-cov. The answers are compared under --combine=llvm, and `-union` times our default."""
import shlex
import subprocess

from . import Case, llvm, same_bytes


def shell(*commands, output):
    return ["sh", "-c", " && ".join(shlex.join(map(str, words)) for words in commands) + f" >{shlex.quote(str(output))}"]


def same_records(a, b):
    """A function that replaces another binary's placeholder has its own place in the order, and in LLVM the placeholder's."""
    records = lambda path: [sorted(each.splitlines()) for each in path.read_bytes().split(b"end_of_record")]
    return lambda: same_bytes(a, b)() or records(a) == records(b)


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def cases(profcore, workloads, scratch):
    ours, theirs, merged = scratch / "ours.cov", scratch / "theirs.cov", scratch / "merged.profdata"

    def against_llvm(name, verb, binaries, runs, profile=None, threads=1):
        """Without `profile`, both sides start from the raw files."""
        own = [profcore, "cov", *verb, *(["--format=wide"] if verb == ["report"] else []), "-j", threads, *binaries, profile or runs, "-o", ours]
        as_llvm = [*own, "--combine=llvm", "--no-markers"]
        merge = [] if profile else [[llvm("llvm-profdata"), "merge", "-j", threads, runs, "-o", merged]]
        peer = shell(*merge, [llvm("llvm-cov"), *verb, "-j", threads, f"-instr-profile={profile or merged}",
                              *(f"-object={each}" for each in binaries)], output=theirs)
        inputs = [*binaries, *([profile] if profile else runs.iterdir())]
        agree = (same_records if len(binaries) > 1 else same_bytes)(ours, theirs)
        yield Case(name, as_llvm, peer, inputs, agree)
        yield Case(name + "-union", own, peer, inputs,
                   lambda: subprocess.run(map(str, as_llvm), stderr=subprocess.DEVNULL).returncode == 0 and agree())

    lcov = ["export", "--format=lcov"]
    if (workloads / "fleet").exists():
        covered, fleet, mixed = [workloads / "covered"], scratch / "fleet.profdata", scratch / "mixed.profdata"
        for profile in fleet, mixed:
            subprocess.run([profcore, "merge", workloads / profile.stem, "-o", profile], check=True, capture_output=True)
        for name, verb in ("cov-lcov", lcov), ("cov-json", ["export"]), ("cov-report", ["report"]):
            yield from against_llvm(name, verb, covered, None, fleet)
        yield from against_llvm("cov-mixed", lcov, sorted(workloads.glob("covered-*")), None, mixed)
        yield from against_llvm("cov-raw", lcov, covered, workloads / "fleet")
        pages, their_pages = scratch / "our-pages", scratch / "their-pages"
        yield Case("cov-html", [profcore, "cov", "html", "-j", 1, *covered, fleet, "-o", pages],
                   [llvm("llvm-cov"), "show", "-j", 1, "-format=html", *covered, f"-instr-profile={fleet}", "-o", their_pages],
                   [*covered, fleet], lambda: 0 < 5 * size_of(pages) <= size_of(their_pages))
        # LLVM has no such verb, so the peer is our own merge. Every run passes through the line that starts the tests.
        runs = sorted((workloads / "fleet").iterdir())
        main = subprocess.check_output([profcore, "cov", "export", "--format=lcov", *covered, fleet, "--ignore-filename-regex=[^n].cc$|h$"],
                                         text=True, stderr=subprocess.DEVNULL)
        line = main.split("\nDA:")[1].split(",")[0]
        yield Case("cov-tests-against-merge",
                   [profcore, "cov", "tests", "-j", 1, *covered, *runs, f"--line=gmock_main.cc:{line}", "-o", ours],
                   [profcore, "merge", "-j", 1, *runs, "-o", merged], runs, lambda: len(ours.read_text().splitlines()) == len(runs))
    if (browser := workloads / "browser").exists():
        yield from against_llvm("browser", lcov, sorted((browser / "bin").iterdir()), browser / "runs", threads=2)
