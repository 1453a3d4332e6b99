"""The figures of a view, worked out from plain lists of stacks. A stack is (names from the outermost on, weight)."""
import random
from collections import Counter


def recursive_stacks(seed):
    """Return stacks of few functions, so that these call themselves and each other at many depths."""
    chance = random.Random(seed)
    paths = {("main", *chance.choices(["fib", "odd", "even", "sort"], k=chance.randrange(9))) for _ in range(120)}
    return [(path, chance.randrange(1, 50)) for path in sorted(paths)]


def write_profile(path, stacks):
    """Write a sample profile with a context for each stack. Its lines add up to less than its totals."""
    with open(path, "w") as out:
        for names, weight in stacks:
            out.write(f"[{':1 @ '.join(names)}]:{weight}:0\n 1: 1\n")


def read_folded(path):
    with open(path) as lines:
        return [(tuple(names.split(";")), int(weight)) for names, weight in (line.rsplit(" ", 1) for line in lines)]


def figures(stacks):
    """Return the own and the total weight of each function, and the weight of each (caller, callee)."""
    own, total, edges = Counter(), Counter(), Counter()
    for names, weight in stacks:
        own[names[-1]] += weight
        total.update(dict.fromkeys(names, weight))
        edges.update(dict.fromkeys(zip(names, names[1:]), weight))
    return own, total, edges
