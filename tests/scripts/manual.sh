# The manual's examples compile and run, its C++ blocks are excerpts of them, and its links lead somewhere.
. "$(dirname "$0")/../support/harness.sh"
needs python3

ln -s "$root/tests" tests
for example in "$root"/docs/examples/*.cpp; do
  # The README's example is built as the README says, and the others in the compiled mode.
  mode=(-I"$root/include" -DPROFCORE_COMPILED "$PROFCORE_LIBRARY")
  [ "$(basename "$example")" != readme.cpp ] || mode=(-I"$root/single_include" -Wno-deprecated-declarations)
  quietly "${CXX:-c++}" -std=c++20 -Wall -Wextra -Wshadow -Wconversion -Werror "$example" "${mode[@]}" -pthread -o example
  TMPDIR=$PWD exits 0 ./example
  [ "$(basename "$example")" != readme.cpp ] || mv merged.profdata from-header.profdata
done
quietly profcore merge tests/fixtures/instr/cases/clang22-ir{,-run2}.profraw -o from-command.profdata
same from-command.profdata from-header.profdata

quietly python3 - "$root" <<'PY'
import re, sys
from pathlib import Path
root = Path(sys.argv[1])
squeezed = lambda code: " ".join(code.split())
examples = [squeezed(path.read_text()) for path in root.glob("docs/examples/*.cpp")]
for page in [root / "README.md", *root.glob("docs/*.md")]:
    text = page.read_text()
    for block in re.findall(r"```cpp\n(.*?)```", text, re.S):
        if not any(squeezed(block) in example for example in examples):
            sys.exit(f"{page}: no example holds\n{block}")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```", "", text)):
        if not (page.parent / link).exists():
            sys.exit(f"{page}: there is no {link}")
PY
