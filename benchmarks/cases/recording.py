import subprocess
from pathlib import Path

from . import Case

ORACLE = Path(__file__).resolve().parents[2] / "tests/support/same-as-perf-report"


def last_numbers(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        return sum(int(line.split()[-1]) for line in child.stdout)


def cases(profcore, workloads, scratch):
    """perf is timed at its fastest: its report has no call graphs, and nothing folds its script."""
    data = workloads / "plain.data"
    if not data.exists():
        return
    yield Case("recording-top", [profcore, "top", data], ["perf", "report", "-i", data, "--stdio", "--no-children", "-g", "none"],
               [data], lambda: subprocess.run([ORACLE, profcore, data], cwd=workloads).returncode == 0)
    script = ["perf", "script", "-i", data]
    for name, flags in ("recording-folded", []), ("recording-folded-calls", ["--inline=false"]):
        ours = [profcore, "export", "--format=folded", *flags, data]
        yield Case(name, ours, script, [data], lambda: last_numbers(*ours) == last_numbers(*script, "-G", "-F", "period"))
