#!/usr/bin/env python3
"""Compares dump-binary with LLVM's programs, instruction by instruction.

    compare-binary.py DUMP_BINARY code|stacks|probes BINARY [DEBUG_FILE]
"""
import itertools
import json
import re
import subprocess
import sys
import tempfile

KINDS = {
    "x86": [("call", r"l?call[lqw]?"), ("ret", r"[il]?ret[lqw]?"), ("jump", r"l?jmp[lqw]?"),
            ("conditional", r"j[a-z]+|loop[a-z]*|xbegin")],
    "aarch64": [("call", r"bl|blr|blra[ab]z?"), ("ret", r"e?ret(a[ab](sppcr?)?)?|drps"), ("jump", r"b|br|bra[ab]z?"),
                ("conditional", r"bc?\.[a-z]+|[ct]bn?z|cb[bh]?(eq|ne|g[te]|h[is]|l[tose])")],
}
PREFIXES = {"rep", "repne", "notrack", "data16", "addr32", "rex64", "lock", "cs", "ds", "bnd"}


def lines_of(*command, stdin=None):
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stdout:
            yield line.rstrip("\n")
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed")


def objdump_code(binary):
    kinds, known, section = None, {}, ""
    for line in lines_of("llvm-objdump-22", "--disassemble", "--disassemble-zeroes",
                         "--debug-file-directory=/dev/null", binary):
        if not line.startswith(" "):
            if "file format" in line:
                kinds = KINDS["x86" if "x86" in line.split()[-1] else "aarch64"]
            elif line.startswith("Disassembly of section"):
                section = line.split()[-1]
            continue
        place, _, text = line.partition("\t")
        address, _, encoding = place.partition(":")
        if section == ".plt:" or not encoding or "#" in address or text.startswith("<unknown>"):
            continue
        words = text.partition("# ")[0].partition("<")[0].replace(",", " ").split()
        words = list(itertools.dropwhile(PREFIXES.__contains__, words)) or [""]
        if words[0] not in known:
            known[words[0]] = next((kind for kind, pattern in kinds if re.fullmatch(pattern, words[0])), "other")
        kind, target = known[words[0]], "0x0"
        if kind not in ("other", "ret"):
            if words[-1].startswith("0x") and "*" not in words[1]:
                target = words[-1]
            elif kind == "jump":
                kind = "indirect"
        yield f"0x{address.strip()} {len(encoding.replace(' ', '')) // 2} {kind} {target}"


def symbolizer_stacks(binary, ours):
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/addresses", "w+") as addresses:
        addresses.writelines(line.partition(" ")[0] + "\n" for line in ours)
        addresses.seek(0)
        # Without symbols llvm-symbolizer names functions from DWARF alone, as it does inside llvm-profgen.
        subprocess.run(["llvm-objcopy-22", "--strip-all", "--keep-section=.debug_*", "--wildcard", "--allow-broken-links",
                        "--remove-section=.dynsym", binary, f"{scratch}/bare"], check=True)
        for line in lines_of("llvm-symbolizer-22", "--inlining", "--no-demangle", "--basenames", "--output-style=JSON",
                             f"--dwp={binary}.dwp", f"--obj={scratch}/bare", stdin=addresses):
            answer = json.loads(line)
            frames = answer["Symbol"] if any(f["FunctionName"] or f["StartLine"] for f in answer["Symbol"]) else []
            yield answer["Address"] + "".join(
                f" @ {f['FunctionName']} {f['Line']} {f['StartLine']} {f['Discriminator']}" for f in reversed(frames))


def profgen_probes(binary):
    waiting = []
    for line in lines_of("llvm-profgen-22", f"--binary={binary}", "--show-disassembly-only", "--show-pseudo-probe",
                         "--perfscript=/dev/null", "--output=/dev/null"):
        if line.startswith(" [Probe]:"):
            waiting.append(" ".join(line.split()[1:]))
        elif waiting:
            yield from (f"0x{line.partition(':')[0].strip()} {probe}" for probe in waiting)
            waiting = []


def is_same(mine, other):
    """GCC gives a lambda no first line, so LLVM has 0 where we have that of its class."""
    if mine == other or not mine or not other:
        return mine == other
    pattern = re.sub(r"(operator\\\(\\\)\\ \d+\\ )0", r"\1[0-9]+", re.escape(other))
    return re.fullmatch(pattern, mine) is not None


def main(dump, what, binary, *debug_file):
    ours = lines_of(dump, what, binary, *debug_file)
    if what == "code":
        theirs = objdump_code(binary)
    elif what == "stacks":
        theirs = symbolizer_stacks(debug_file[0] if debug_file else binary, lines_of(dump, what, binary, *debug_file))
    else:
        theirs = profgen_probes(binary)
    same = different = 0
    mine, other = next(ours, None), next(theirs, None)
    while mine or other:
        if is_same(mine, other):
            same += 1
            mine, other = next(ours, None), next(theirs, None)
            continue
        different += 1
        if different <= 5:
            print(f"profcore: {mine}\nLLVM:     {other}", file=sys.stderr)
        at_mine, at_other = (int(line.partition(" ")[0], 16) if line else 1 << 64 for line in (mine, other))
        mine = next(ours, None) if at_mine <= at_other else mine
        other = next(theirs, None) if at_other <= at_mine else other
    print(f"{binary}: {what}: {same} agree, {different} differ")
    return different != 0 or same == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
