import subprocess

from . import Case, same_bytes


def cases(profcore, workloads, scratch):
    """The peer only unpacks the file. profcore also merges it, which makes this a lower bound for its decoder."""
    runs = sorted((workloads / "fleet").glob("*.profraw"))[:100]
    packed, ours, plain = scratch / "runs.zst", scratch / "unpacked.profdata", scratch / "plain.profdata"
    if runs:
        subprocess.run(["zstd", "-qf", "-o", packed], input=b"".join(path.read_bytes() for path in runs), check=True)
        subprocess.run([profcore, "merge", *runs, "-o", plain], check=True, capture_output=True)
        yield Case("zstd", [profcore, "merge", "-j", 1, packed, "-o", ours], ["zstd", "-qt", packed], [packed],
                   same_bytes(ours, plain))
