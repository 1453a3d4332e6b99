import subprocess

from . import Case, llvm


def total(*command, after):
    line = next(line for line in subprocess.check_output(command, text=True).splitlines() if line.startswith(after))
    return int(line.removeprefix(after).split(",")[0])


def cases(profcore, workloads, scratch):
    """`top` is timed against profcore's own `show`, since LLVM has no such verb. LLVM checks the total."""
    merged = scratch / "view.profdata"
    if (workloads / "fleet").exists():
        subprocess.run([profcore, "merge", workloads / "fleet", "-o", merged], check=True, capture_output=True)
        yield Case("top-against-show", [profcore, "top", merged], [profcore, "show", "--topn=20", merged], [merged],
                   lambda: total(profcore, "top", merged, after="Total ") ==
                   total(llvm("llvm-profdata"), "show", "--detailed-summary", merged, after="Total count: "))
