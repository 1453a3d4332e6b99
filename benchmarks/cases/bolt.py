"""Merging 100 BOLT profiles of one binary, against merge-fdata."""
import re
import subprocess

from . import Case, llvm


def same_lines(a, b):
    return sorted(a.read_bytes().splitlines()) == sorted(b.read_bytes().splitlines())


def cases(profcore, workloads, scratch):
    def counts(path):
        """All but `extern` and `calls`, which merge-fdata sums wrongly, in one layout."""
        text = subprocess.check_output([profcore, "merge", path], text=True)
        return re.sub(r"(?m)^ *(extern|calls):.*\n", "", text)

    for name, agree in ("fdata", same_lines), ("yaml", lambda a, b: counts(a) == counts(b)):
        inputs = sorted((workloads / name).glob("*"))
        ours, peer = scratch / f"ours.{name}", scratch / f"peer.{name}"
        if inputs:
            yield Case(name, [profcore, "merge", *inputs, "-o", ours], [llvm("merge-fdata"), *inputs, "-o", peer],
                       inputs, lambda agree=agree, ours=ours, peer=peer: agree(ours, peer))
