"""compare-names.py EXPORT_JSON: checks the names of `profcore export --json` against llvm-cxxfilt and c++filt."""
import json
import re
import subprocess
import sys


def demangled(program, symbols):
    return subprocess.run(program, input="\n".join(symbols), capture_output=True, text=True, check=True).stdout.splitlines()


def comparable(name):
    """LLVM spells a few things otherwise, has fewer parentheses in expressions, and shows constraints."""
    name = re.sub(r" requires .*|friend ", "", name).replace("const const", "const").replace("std::nullptr_t", "decltype(nullptr)")
    return re.sub(r"[ ()]", "", re.sub(r"\bfp\d*\b|\{parm#\d+\}", "fp", name))


def fits(ours, llvm):
    """LLVM leaves a template parameter as `T` or `T0` if a constraint named it first. Any type may stand there."""
    known = (comparable(part) for part in re.split(r"\bT\d*\b(?: const)?&*(?:\.\.\.)?", llvm.partition(" requires ")[0]))
    return re.fullmatch(".*".join(map(re.escape, known)), comparable(ours)) is not None


def outline(name):
    """Return the words of a function's qualified name, without its arguments and its return type."""
    name = re.sub(r"operator ?[^\w ]+?(?= ?[(<])|->", "operator", name)
    for group in r"\([^()]*\)", r"<[^<>]*>|\{[^{}]*\}| const\b":
        while (shorter := re.sub(group, "", name)) != name:
            name = shorter
    return re.findall(r"[\w$]+", name.rstrip(" &").split()[-1])


functions = json.load(open(sys.argv[1]))["functions"]
symbols = [each["symbol"] for each in functions]
exact = 0
for each, llvm, gnu in zip(functions, demangled("llvm-cxxfilt-22", symbols), demangled("c++filt", symbols), strict=True):
    symbol, ours = each["symbol"], each["name"]
    assert ours != symbol, f"{symbol} stays mangled"
    if symbol.startswith("_R"):
        agrees = ours == llvm
    elif re.search(r"17h[0-9a-f]{16}E$", symbol):  # LLVM knows none of Rust's older escapes, and GNU those of ASCII.
        agrees = ours == re.sub(r"\$u(\w+)\$", lambda code: chr(int(code[1], 16)), gnu.rpartition("::")[0])
    elif llvm == symbol:
        continue
    elif "{lambda" in ours or re.search(r"\)( const)?::", ours):
        # LLVM takes a shared template parameter for that of the enclosing function, so only the scopes can agree.
        words = iter(re.findall(r"[\w$]+", llvm))
        assert all(word in words for word in outline(ours)), f"{symbol}\n{ours}\n{llvm}"
        continue
    else:
        agrees = fits(ours, llvm)
    assert agrees, f"{symbol}\n{ours}\n{llvm}"
    exact += 1
assert exact > len(functions) / 2, f"only {exact} of {len(functions)} were compared in full"
