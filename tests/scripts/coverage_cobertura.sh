# Cobertura's XML, as diff-cover reads it and as its DTD has it.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs python3 diff-cover xmllint
xml() { profcore cov export --format=cobertura shop runs "$@"; }

git switch -qc change
sed -i -e '10a\  if (grams < 0) {\n    return 0;\n  }' -e 's/paid - 100/paid - 200/' src/price.cpp
sed -i 's/return high;/return +high;/' include/clamp.hpp
commit -m 'Refuse negative weights'
echo 'int odd() { return 1; }' >$'src/<a&b>"\'\xe9\x01.cpp'
build_shop bulk guest parcel
quietly xml -o coverage.xml

exits 0 diff-cover coverage.xml --compare-branch=main --json-report theirs.json
git diff main | quietly profcore cov report shop runs --patch=- --json --path-prefix-map="$PWD=." -o ours.json
quietly profcore cov report shop runs --json -o whole.json
quietly python3 - <<'PY'
import json
from xml.etree import ElementTree
theirs, ours, whole = (json.load(open(name + ".json")) for name in ("theirs", "ours", "whole"))
assert theirs["total_num_lines"] == ours["totals"]["lines"]["total"] == 5, theirs
missed = {file["path"]: [line for lines in file["missed_lines"] for line in range(lines["first"], lines["last"] + 1)]
          for file in ours["files"]}
assert missed == {path: file["violation_lines"] for path, file in theirs["src_stats"].items()}, (missed, theirs)

root = ElementTree.parse("coverage.xml").getroot()
for metric in "lines", "branches":
    figure = whole["totals"][metric]
    assert [int(root.get(f"{metric}-{part}")) for part in ("covered", "valid")] == [figure["covered"], figure["total"]]
assert len(root.findall(".//class/lines/line")) == whole["totals"]["lines"]["total"]
assert [package.get("name") for package in root.iter("package")] == ["include", "src"]
assert root.find(".//package[@name='src']//class").get("filename") == "src/<a&b>\"'\xe9\u2401.cpp"
assert root.find(".//class[@name='price.cpp']/lines/line[@number='4']").get("condition-coverage") == "50% (3/6)"
PY
quietly xml --source-root=src
holds out "<source>$PWD/src</source>" 'filename="price.cpp"' "filename=\"$PWD/include/clamp.hpp\""
ln -s project ../link && (cd ../link && build_shop bulk)
quietly xml --skip-branches --skip-functions -o lean.xml
holds lean.xml 'filename="src/price.cpp"' 'branches-valid="0"'
lacks lean.xml '<method '
quietly xml --summary-only -o totals.xml
lacks totals.xml '<line '
printf -- '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-old\n+new\n' >words.diff
exits 0 xml --patch=words.diff -o empty.xml

# The DTD is Cobertura's, and so is not kept here. COBERTURA_DTD is the path of coverage-04.dtd, which gcovr's sources have.
[ -n "${COBERTURA_DTD:-}" ] || lacking COBERTURA_DTD || exit 0
for file in {coverage,lean,totals,empty}.xml; do exits 0 xmllint --nonet --noout --dtdvalid "$COBERTURA_DTD" $file; done
sed 's/ hits="[0-9]*"//' coverage.xml >broken.xml
exits 3 xmllint --nonet --noout --dtdvalid "$COBERTURA_DTD" broken.xml
