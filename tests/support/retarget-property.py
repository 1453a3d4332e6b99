#!/usr/bin/env python3
"""Random programs and random changes: what re-targeting must leave alone, and that its report is true.

    retarget-property.py PROFCORE FIRST-SEED SEEDS

A recording is a seeded walk through a program's instructions. So builds with the same code give the same samples, and a
fresh profile of the new build is the exact answer.
"""
import collections
import copy
import json
import random
import re
import subprocess
import sys
from pathlib import Path

PROFCORE = sys.argv[1]
COMPILERS = [["clang-22", "-fdebug-info-for-profiling"], ["clang-22", "-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names"], ["gcc"]]
OLD_BINARY = "--old-binary=old"
LEAVES = 3  # The first functions call nothing, and are also called through pointers.


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(words)}: {done.stderr}"
    return done.stdout


def statement(dice, callees, depth=0):
    """As a list of lines."""
    n, kind = dice.randrange(3, 99), dice.randrange(7 if depth < 2 else 5)
    if kind == 0 or (kind < 5 and not callees):
        return [dice.choice([f"x = x * {n} + sink;", f"sink = x ^ {n};", f"x += sink / (x | {n});"])]
    if kind < 5:
        a, b = dice.choice(callees), dice.choice(callees)
        return [[f"x += {a}(x);", f"x = {a}(x) - {b}({n});", f"x ^= pointers[x % {LEAVES}](x);", f"if (x & {n}) sink = {a}(x);"][kind - 1]]
    head = f"if (x % {n} < sink) {{" if kind == 5 else f"for (unsigned i = x; i != {n}; i += sink) {{"
    return [head, *(line for _ in range(dice.randint(1, 3)) for line in statement(dice, callees, depth + 1)), "sink = x; }"]


def make_program(dice):
    program = {}
    for number in range(12):
        callees = list(program) * (number >= LEAVES)
        body = [statement(dice, callees[-6:]) for _ in range(dice.randint(2, 4))]
        program[f"step{number}"] = {"inline": LEAVES <= number < 8 and dice.random() < 0.3, "body": body}
    program["main"] = {"inline": False, "body": [[f"x = {name}(x);"] for name in list(program)[-5:]]}
    return program


def change(dice, program):
    """Returns the changed program, and the function that was changed."""
    program, names = copy.deepcopy(program), list(program)
    name = dice.choice(names[LEAVES:-1])
    function, kind = program[name], dice.randrange(5)
    if kind == 0:
        function["body"].insert(dice.randrange(2), statement(dice, names[:names.index(name)]))
    elif kind == 1:
        del function["body"][0]
    elif kind == 2:
        function["inline"] = not function["inline"]
    elif kind == 3:  # No call is left that names its callee.
        function["body"] = [[re.sub(r"step\d+\(", "pointers[sink](", line) for line in each] for each in function["body"]]
    else:
        return json.loads(re.sub(rf"\b{name}\b", f"{name}_renamed", json.dumps(program))), name
    return program, name


def build(output, program, compiler, dice=None, spaced=False, shuffled=True):
    """With `dice`, the functions are shuffled among comments, in another file, and linked elsewhere."""
    def head(name):
        return ("static inline __attribute__((always_inline))" if program[name]["inline"] else "KEEP") + f" unsigned {name}(unsigned x)"
    lines = ["#define KEEP __attribute__((" + ("noipa" if compiler == ["gcc"] else "noinline, weak") + "))", "volatile unsigned sink;",
             *(head(name) + ";" for name in program), f"unsigned (*pointers[])(unsigned) = {{{', '.join(list(program)[:LEAVES])}}};"]
    # Code without a line can get one of another function. The gaps keep such offsets apart from real ones.
    for name in dice.sample(list(program), len(program)) if dice and shuffled else program:
        lines += ["// A comment."] * (dice.randrange(100, 104) if dice else 100) + [head(name) + " {"]
        for each in program[name]["body"]:
            lines += ["// A comment."] * (dice.randrange(3) if spaced else 0) + each
        lines += ["return x;", "}"]
    Path(f"{output}.c").write_text("\n".join(lines) + "\n")
    link(output, *compiler, f"-Wl,-Ttext={0x5a0000 if dice else 0x4a0000:x}", f"{output}.c")


def link(output, *command):
    run(*command, "-O2", "-g", "-w", "-ffreestanding", "-fno-omit-frame-pointer", "-fno-pie", "-static", "-nostdlib", "-Wl,-e,main", "-o", output)


def is_padding(operation):
    return "nop" in operation or operation in ("cs", "data16", "xchg", "int3")


def disassemble(binary):
    return re.findall(r"^(?:(\w+) <(.*)>:| *(\w+):\t(\S+) *(\S*))", run("objdump", "-d", "--no-show-raw-insn", binary), re.M)


def operations(binary):
    found = {}
    for start, name, _, operation, _ in disassemble(binary):
        if start:
            body = found[name] = []
        elif not is_padding(operation):
            body.append(operation)
    return found


def record(binary):
    """Returns perf's text for each kind of recording."""
    code, starts, dice = {}, {}, random.Random(1)
    listing = disassemble(binary)
    instructions = [each for each in listing if each[2]]
    following = dict(zip((each[2] for each in instructions), (each[2] for each in instructions[1:])))
    for start, name, address, operation, operand in listing:
        if start:
            starts[name], habits = start.lstrip("0"), random.Random(name.removesuffix("_renamed"))
        else:
            code[address] = operation, operand, habits.choice([0.2, 0.5, 0.8]) if operation[0] == "j" else 0
    traces, at, stack, branches = collections.defaultdict(str), starts["main"], [], []
    for _ in range(12000):
        while is_padding(code[at][0]):
            at = following[at]
        operation, target, chance = code[at]
        if operation == "ret" and not stack:
            at, branches = starts["main"], []
        elif operation in ("call", "jmp", "ret") or (chance and dice.random() < chance):
            stack += [following[at]] if operation == "call" else []
            target = stack.pop() if operation == "ret" else starts[f"step{dice.randrange(LEAVES)}"] if target[0] == "*" else target
            at, branches = target, [f"0x{at}/0x{target}/P/-/-/0", *branches[:15]]
            if len(branches) == 16 and dice.random() < 0.1:
                traces["branches"] += f" {at} {' '.join(branches)}\n"
                traces["contexts"] += "".join(f"\t{each}\n" for each in [at, *reversed(stack)]) + f" {' '.join(branches)}\n\n"
        else:
            if dice.random() < 0.03:
                traces["addresses"] += f" {at}\n"
            at = following[at]
    return traces


def profiles(binary, kinds):
    traces = record(binary)
    for kind in kinds:
        Path("trace").write_text(traces[kind])
        flags = ["--csspgo-preinliner=0", "--gen-cs-nested-profile=0"] * (kind == "contexts")
        run(PROFCORE, "gen", f"--binary={binary}", "--perfscript=trace", "--format=text", "-o", f"{binary}.{kind}", *flags)


def parse(text):
    """Returns the lines of each top-level function: their inlined calls, their function, their place and their count."""
    tops = {}
    for line in re.sub(r"(?m)(^ +|:)\d{3,}(?=(\.\d+)?(: | @))", r"\1outside", text).splitlines():
        depth = len(line) - len(line.lstrip())
        if depth == 0:
            name = line.rsplit(":", 2)[0]
            lines, path = tops.setdefault(name, []), [("", name.strip("[]").split(" @ ")[-1])]
        elif line[depth] != "!":
            place, rest = line.strip().split(": ", 1)
            del path[depth:]
            if rest[0].isdigit():
                lines.append((tuple(path), path[-1][1], place, int(rest.split()[0]), rest.split()[1:]))
            else:
                path.append((place, rest.split(":")[0]))
    return tops


def weights(tops):
    found = collections.Counter()
    for lines in tops.values():
        for _, function, _, count, _ in lines:
            found[function] += count
    return found


def carry(kind, binary, *flags):
    report = json.loads(run(PROFCORE, "retarget", f"old.{kind}", binary, "--json", "-o", "carried", *flags))
    assert report["total"]["weight"] == sum(report[part]["weight"] for part in ("kept", "moved", "lost"))
    return Path("carried").read_text(), report


def holders(program, name):
    """The function, and those whose machine code has a copy of it or a call to it."""
    found = {name}
    for caller, function in program.items():
        if any(each == name or (each in found and program[each]["inline"]) for each in re.findall(r"step\d+", str(function["body"]))):
            found.add(caller)
    return found


def check_change(kind, program, name, flags):
    text, report = carry(kind, "changed", *flags)
    before, after = parse(Path(f"old.{kind}").read_text()), parse(text)
    had, has = weights(before), weights(after)
    for each in report["functions"]:
        assert each["weight"] == had[each["old_name"]], each
        if each["fate"] in ("exact", "renamed"):
            assert has[each["new_name"]] == each["kept"] + each["moved"] + each["gained"], each
        elif each.get("new_name"):
            assert has[each["new_name"]] == each["kept"] + each["gained"], each
    if kind == "addresses":  # Only a function that is shared out among its copies is rounded.
        assert has.total() <= had.total() + text.count("\n") * (name in before and name not in after), "inflated"
    related = holders(program, name)
    for function in program.keys() - related:
        assert program[function]["inline"] or has[function] == had[function], f"{function} has another weight"
    # A context is cut at a call that is gone, which adds to the shorter one.
    cut = [top.strip("[]") for top in before if " @ " in top and related & set(re.findall(r"\w+", top))]
    for top, lines in before.items():
        if not related & set(re.findall(r"\w+", top)) and not any(each.endswith(top.strip("[]")) for each in cut):
            assert re.search(rf"\b{name}\b", str(lines)) or after.get(top) == lines, f"{top} was not left alone when {name} changed"


def check_samples(seed):
    dice, compiler = random.Random(seed), COMPILERS[seed % len(COMPILERS)]
    program = make_program(dice)
    kinds = ["branches", "addresses", "contexts"]
    changed, name = change(dice, program)
    build("old", program, compiler)
    for binary in "moved", "spaced":
        # Now and then the order of functions changes their code. The source then keeps its old order.
        build(binary, program, compiler, dice, spaced=binary == "spaced")
        if operations(binary) != operations("old"):
            build(binary, program, compiler, dice, spaced=binary == "spaced", shuffled=False)
    build("changed", changed, compiler)
    profiles("old", kinds)
    profiles("spaced", kinds)
    for kind in kinds:
        for binary, wanted, flags in ("moved", "old", []), ("moved", "old", [OLD_BINARY]), ("spaced", "spaced", [OLD_BINARY]):
            text, report = carry(kind, binary, *flags)
            assert text == Path(f"{wanted}.{kind}").read_text(), f"carried to {binary} is not {wanted}.{kind}, with {flags}"
            assert report["kept"]["weight"] == report["total"]["weight"] and report["gained"]["weight"] == 0
        if kind == "branches":  # Only this kind lists every line, and so shows the gaps between them without the old binary.
            assert parse(carry(kind, "spaced")[0]) == parse(Path("spaced.branches").read_text()), "a comment changed a count"
        for flags in [], [OLD_BINARY]:
            check_change(kind, program, name, flags)
    for flag in "--use-md5", "--convert-sample-profile-layout=flat":
        run(PROFCORE, "merge", "--extbinary", "old.branches", flag, "-o", "converted")
        run(PROFCORE, "retarget", "converted", "moved", OLD_BINARY, "-o", "carried")
        assert Path("carried").read_bytes() == Path("converted").read_bytes(), f"a profile changed under {flag}"
    # What was kept as it is can be carried on from the build that it was kept for.
    assert carry("branches", "spaced", "--old-binary=moved")[1]["kept"]["weight"] > 0.95 * weights(parse(Path("old.branches").read_text())).total()


def calls_of_main(text):
    """Each call that the profile has in main, as a target or as the start of a context."""
    return {*re.findall(r"\[main:([\d.]+) @ (\w+)", text),
            *((place, target.split(":")[0]) for top in ("main", "[main]") for path, _, place, _, targets in parse(text).get(top, [])
              for target in targets if len(path) == 1)}


def check_misleading_edits(seed):
    """Edits after which a name or a place means something else. It goes on from the old build of `check_samples`."""
    dice, compiler = random.Random(seed), COMPILERS[seed % len(COMPILERS)]
    program = make_program(dice)
    kinds, calls = ["branches", "contexts"], program["main"]["body"]
    first, second, third = dice.sample(range(1, 5), 3)  # Those are never inlined.
    callees = [re.search(r"step\d+", each[0])[0] for each in calls]
    wrapped, leaf = callees[third], f"step{dice.randrange(LEAVES)}"
    calls[first], calls[second] = calls[second], calls[first]
    program["inner"], program[wrapped] = program[wrapped], {"inline": False, "body": [["x = inner(x) + 1;"]]}
    build("changed", json.loads(re.sub(rf"\b{leaf}\b", "other", json.dumps(program))), compiler)
    for kind in kinds:
        old, (text, report) = Path(f"old.{kind}").read_text(), carry(kind, "changed", OLD_BINARY)
        had, has = weights(parse(old)), weights(parse(text))
        assert (has["inner"], has["other"]) == (had[wrapped], had[leaf]), "a body did not keep its counts"
        places = {callee: place for place, callee in calls_of_main(old)}
        if callees[first] in places and callees[second] in places:
            wanted = {(places[callees[first]], callees[second]), (places[callees[second]], callees[first])}
            assert {each for each in calls_of_main(text) if each[1] in (callees[first], callees[second])} == wanted
            assert next(each["fate"] for each in report["functions"] if each["old_name"] == "main") == "inferred"
        if kind == "branches" and wrapped in places:
            assert (places[wrapped], wrapped) in calls_of_main(text), "a call did not get its new callee"


def check_counters(seed):
    """Files move, functions change their order, and one changes its body. Small functions share hashes and names."""
    dice, separator = random.Random(seed), ";:"[seed % 2]
    names = [f"src/{file}.c{separator}{name}" for file in "abc" for name in dice.sample(["init", "next", "find", "grow"], 3)]
    records = [(name, dice.choice([2, 5]), dice.choice(names)) for name in names + ["main", "parse", "print"]]
    changed = dice.choice(records)[0]

    def write(path, records, folder, other_hash=None):
        text = "".join(f"{name}\n{size + 7 * (name == other_hash)}\n{size}\n" + f"{sum(name.encode()) * names.index(target)}\n" * size +
                       f"1\n0\n1\n1\n{target}:9\n" for name, size, target in records)
        Path(path).write_text(":ir\n" + text.replace("src/", folder))

    write("old", records, "src/")
    write("new", dice.sample(records, len(records)), "lib/core/", changed)
    write("wanted", [each for each in records if each[0] != changed], "lib/core/")
    report = json.loads(run(PROFCORE, "retarget", "old", "new", "--json", "-o", "carried"))
    assert Path("carried").read_text() == run(PROFCORE, "merge", "--text", "wanted")
    for each in report["functions"]:
        assert each["lost" if each["old_name"] == changed else "kept"] == each["weight"], each


def totals(text):
    return {name: int(total) for name, total in re.findall(r"(?m)^(\S+):(\d+):\d+$", text)}


def carry_edit(sources, edit, *command, new_flags=(), flags=(OLD_BINARY,)):
    """Returns the old profile, the carried one and the report."""
    for binary, replaced, more in ("old", "", ()), ("changed", edit, new_flags):
        for name, text in sources.items():
            Path(name).write_text("#define KEEP __attribute__((noinline))\nextern volatile unsigned sink;\n" + text.replace("EDIT", replaced))
        link(binary, *command, *more, *sources)
    profiles("old", ["branches"])
    return Path("old.branches").read_text(), *carry("branches", "changed", *flags)


def check_shared_names_and_code():
    loop = "(unsigned n) {\nEDIT for (unsigned i = 0; i < n; i++)\nif (i % 3)\nsink += i;\n}\n"
    main = "volatile unsigned sink;\nint main() {\nfor (;;) {\nrare(sink);\nbusy(sink);\n}\n}\n"
    for compiler in COMPILERS[:2]:
        old, text, _ = carry_edit({"a.c": f"KEEP void rare{loop}KEEP void busy{loop}{main}"}, "", *compiler, "-ffunction-sections",
                                  "-fuse-ld=lld", new_flags=["-Wl,--icf=all"])
        assert len(operations("changed")) == 2 and text == old, "folding changed the profile"

    lambdas = ("volatile unsigned sink;\ntemplate <class F> KEEP void run(F f) { while (sink) f(sink); }\n"
               f"extern \"C\" int main() {{\nfor (;;) {{\nEDIT\nrun([](unsigned n) KEEP {{\nwhile (n--)\nsink += n;\n}});\nrun([](unsigned n) KEEP {{ sink ^= n; }});\n}}\n}}")
    old, text, _ = carry_edit({"a.cpp": lambdas}, "run([](unsigned) KEEP { sink = 7; });", *COMPILERS[0])
    wanted = {re.sub(r"(?<=\$_)\d", lambda n: str(int(n[0]) + 1), name): total for name, total in totals(old).items() if "$_" in name}
    assert len(wanted) == 4 and wanted.items() <= totals(text).items(), "a lambda did not keep its counts"
    edited = lambdas.replace("sink += n;", "#ifdef MORE\nsink *= 3, sink += n;\n#else\nsink += n;\n#endif")
    for flags in [OLD_BINARY], []:
        _, _, report = carry_edit({"a.cpp": edited}, "run([](unsigned) KEEP { sink = 7; });",
                                  *COMPILERS[0], new_flags=["-DMORE"], flags=flags)
        found = {each["old_name"]: each.get("new_name") for each in report["functions"]}
        assert [found[f"_ZZ4mainENK3$_{n}clEj"] for n in (0, 1)] == [f"_ZZ4mainENK3$_{n}clEj" for n in (1, 2)], (found, flags)


def check_namesakes():
    """Static functions of one name share their lines in a profile. A comment in one of them parts and joins those."""
    first = "static HOW void helper(unsigned n) {\nEDIT for (unsigned i = 0; i < n; i++) {\nif (i % 3)\nsink += i;\nsink = 2;\n}\nsink = 9;\n}\n"
    second = "static HOW void helper(unsigned n) {\nsink = n;\nif (n & 1)\nsink = 3 * n + 1;\nsink = 4;\nsink ^= n;\n}\n"
    sources = {"a.c": first + "KEEP void rare(unsigned n) { helper(n); sink = 1; }",
               "b.c": second + "void rare(unsigned);\nvolatile unsigned sink;\nint main() {\nfor (;;) {\nif (sink)\nrare(sink);\nhelper(sink);\n}\n}"}
    for how in "inline __attribute__((always_inline))", "KEEP":
        carry_edit(sources, "\n", *COMPILERS[0], f"-DHOW={how}")
        for binary in "old", "changed":
            profiles(binary, ["branches", "contexts"])
        for kind in "branches", "contexts":
            text, fresh = carry(kind, "changed", OLD_BINARY)[0], Path(f"changed.{kind}").read_text()
            if (how, kind) != ("KEEP", "branches"):
                assert text == fresh, f"{kind} of namesakes changed under {how}"
                continue
            # The old profile has only the hotter of two lines, and the flow gives the other.
            assert totals(text) == totals(fresh)
            for made, wanted in zip(parse(text)["helper"], parse(fresh)["helper"], strict=True):
                assert made[2] == wanted[2] and abs(made[3] - wanted[3]) <= 0.15 * wanted[3], (made, wanted)


def check_misleading_counters():
    """A lambda is added above two others, and a wrapper takes a function's name."""
    def write(path, records):
        Path(path).write_text(":ir\n" + "".join(f"{name}\n{size}\n{size}\n" + f"{count}\n" * size for name, size, count in records))

    def lambdas(*sizes):
        return [record for number, size in enumerate(sizes) if size for record in
                ((f"a.cpp;_ZZ4mainENK3$_{number}clEi", size, size), (f"a.cpp;_Z3runIZ4mainE3$_{number}EvT_", 2, size))]

    write("old", [*lambdas(4, 2), ("parse", 3, 9)])
    write("new", [*lambdas(1, 4, 2), ("parse", 2, 0), ("parse_slowly", 3, 0)])
    write("wanted", [*lambdas(0, 4, 2), ("parse_slowly", 3, 9)])
    assert run(PROFCORE, "retarget", "old", "new") == run(PROFCORE, "merge", "--text", "wanted")


def check_line_in_two_blocks():
    """GCC copies the loop's test into both branches. That line's old count is of neither."""
    source = ("volatile unsigned sink;\n__attribute__((noipa)) unsigned work(unsigned n) {\nunsigned s = 0;\nif (n == 1000) sink = 5;\n"
              "for (unsigned i = 0; i < n; i++) {\nif (i % 3 == 0)\ns += (i + sink) * 31;\nelse\nsink = s;\n}\nreturn s;\n}\nint main() { return work(9); }")
    Path("a.c").write_text(source)
    link("changed", "gcc", "a.c")
    Path("old.branches").write_text("work:5000:100\n 1: 100\n 2: 900\n 3: 900\n 4: 300\n 6: 600\n 9: 100\nmain:100:100\n 0: 100 work:100\n")
    counts = {place: count for _, _, place, count, _ in parse(carry("branches", "changed")[0])["work"]}
    assert (counts["4"], counts["5"], counts["7"]) == (900, 300, 600), counts


def check_lines_of_gcc():
    """GCC gives two calls on a line one place, which counts both. It can give a line nothing but a loop's padding."""
    source = ("volatile unsigned sink;\nKEEP unsigned leaf(unsigned x) { return x * sink; }\n"
              "KEEP void twice(unsigned x) {\nMORE\nsink = leaf(x) - leaf(7);\n}\n"
              "KEEP void sum(unsigned char* p, unsigned len) {\nunsigned a = sink;\nEDIT while (len >= 4096) {\nlen -= 4096;\nunsigned n = 256;\n"
              "do {\na += *p * a;\np += 16;\n} while (--n);\nsink = a;\n}\n}\n"
              "int main() {\nfor (;;) {\ntwice(sink);\nsum(0, sink);\n}\n}")
    for flags in [OLD_BINARY], []:
        _, text, _ = carry_edit({"a.c": source.replace("KEEP", "__attribute__((noipa))")}, "\n", "gcc", "-DMORE=", new_flags=["-UMORE", "-DMORE=sink = 1;"], flags=flags)
        counts = {place: count for _, _, place, count, _ in parse(text)["twice"]}
        assert abs(counts["2"] - 2 * counts["0"]) <= 0.1 * counts["2"], counts
        profiles("changed", ["branches"])
        assert [line[2] for line in parse(text)["sum"]] == [line[2] for line in parse(Path("changed.branches").read_text())["sum"]]


check_misleading_counters()
check_shared_names_and_code()
check_namesakes()
check_line_in_two_blocks()
check_lines_of_gcc()
check_samples(5)  # GCC gives a loop a line of another function, which a profile alone does not show.
for seed in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
    try:
        check_counters(seed)
        check_samples(seed)
        check_misleading_edits(seed)
    except AssertionError as error:
        error.add_note(f"with seed {seed}")
        raise
