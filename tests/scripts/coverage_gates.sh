# Thresholds, missed lines, the reports for CI, markers, baselines and maps of paths.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs python3
ln -s "$PROFCORE" llvm-cov
report() { profcore cov report shop runs --path-prefix-map="$PWD=." "$@"; }
# json EXPRESSION: its value, where `r` is the JSON in `out`.
json() { python3 -c 'import json, sys; r = json.load(open("out")); print(eval(sys.argv[1]))' "$1"; }
build_shop bulk guest parcel

## Thresholds. 31 of 39 lines are 79.487%.
quietly report --fail-under=lines=79.48
refuses 'lines: 79.48% (31 of 39) is 0.01 points under 79.49%; cover 1 more' report --fail-under=lines=79.49
holds out TOTAL
refuses 'is 15.52 points under 95%; cover 7 more' report --fail-under=95%
for bounds in 'functions 83.33 83.34' 'regions 82.35 82.36' 'branches 70.83 70.84' 'mcdc 33.33 33.34'; do
  read -r metric passes fails <<<"$bounds"
  quietly report --fail-under="$metric=$passes"
  refuses "$metric: $passes%" report --fail-under="$metric=$fails"
done
quietly report --fail-under-file=branches=50
refuses 'src/price.cpp: lines: 68.42% (13 of 19)' report --fail-under-file=lines=70
lacks err main.cpp
exits 1 report --fail-under=lines=90,regions=90 --fail-under=branches=10 --fail-under-file=functions=100
equal 3 "$(grep -c '^error: ' err)"
for bad in lines=101 lines=-1 lines=8o line=80 lines=nan lines=; do refuses 'a percentage up to 100' report --fail-under=$bad; done
warns 'nothing to measure' report --fail-under=mcdc=100 src/main.cpp
# A failed gate still leaves its output.
refuses 'under 80%' profcore cov export shop runs --format=lcov --fail-under=80 --path-prefix-map="$PWD=." -o base.info
holds base.info SF:src/price.cpp

## Reports.
quietly report --missed
equal 'src/main.cpp:11-12 src/price.cpp:13-16 src/price.cpp:20-22' "$(xargs <out)"
exits 1 report --format=markdown --missed --fail-under-file=70
holds out '### Line coverage: 79.48% (31/39)' '- **Failed:** `src/price.cpp`: lines: 68.42%' \
  '| `src/price.cpp` | 68.42% (13/19) | 75.00% (3/4) | 76.19% (16/21) | 50.00% (6/12) | 33.33% (1/3) | 13-16, 20-22 |'
exits 1 report --json --fail-under=80
equal "False 1 31 39" "$(json '"%s %d %d %d" % (r["passed"], r["shortfalls"][0]["needed"], r["totals"]["lines"]["covered"], r["totals"]["lines"]["total"])')"
equal "[{'line': 20, 'name': '_Z6refundi', 'demangled': 'refund(int)'}]" "$(json 'r["files"][2]["missed_functions"]')"
equal "{'line': 17, 'path': 'include/clamp.hpp', 'range': [3, 31, 3, 46], 'true': 0, 'false': 1234}" "$(json 'r["files"][2]["missed_branches"][-1]')"
equal "[[4, 23, 4, 32], [4, 36, 4, 46]]" "$(json '[each["range"] for each in r["files"][2]["missed_conditions"]]')"
equal "[4, 7, 11, 17, 20]" "$(json '[each["line"] for each in r["files"][2]["missed_regions"]]')"

## A baseline.
build_shop bulk guest freight
quietly report --baseline=base.info
holds out 'lines went from 79.48% to 69.23%: 5 gained, 9 lost' 'src/price.cpp:13-16: gained' 'src/price.cpp:24-26: lost'
quietly report --baseline=base.info --format=markdown
holds out '| `src/price.cpp` | 68.42% (13/19) | 63.15% (12/19) | 17, 24-26 | 13-16 |'
gzip <base.info | quietly report --baseline=- --json
equal "[{'first': 13, 'last': 16}]" "$(json 'r["baseline"]["files"][2]["gained"]')"
printf 'SF:src/gone.cpp\nDA:1,1\nend_of_record\n' | cat base.info - >more.info
quietly report --baseline=more.info
holds out 'src/gone.cpp: from 100.00% to -'
refuses 'the baseline has none of these files' profcore cov report shop runs --baseline=base.info
tr '\n' '\r' <base.info | refuses 'lone carriage return' report --baseline=-
refuses 'src/main.cpp:1: ' report --baseline=src/main.cpp
profcore cov export shop runs --format=lcov --summary-only -o totals.info
refuses --summary-only report --baseline=totals.info
# The patch says where lines and files went. Without it, they are not compared in silence.
sed -i '1a\\n// Prices are in cents.\n' src/price.cpp
build_shop bulk guest parcel
warns 'with code on other lines than in the baseline: src/price.cpp' report --baseline=base.info
git mv src/price.cpp src/prices.cpp
git diff HEAD >moved.diff
build_shop bulk guest freight
quietly report --baseline=base.info --patch=moved.diff
holds out '5 gained, 9 lost' 'src/prices.cpp:16-19: gained' 'src/prices.cpp:27-29: lost' 'include/clamp.hpp:10: lost'
git reset -q --hard

## Markers.
sed -i -e '4s|$|  // LCOV_EXCL_BR_LINE|' -e '11s|$|  /* GCOVR_EXCL_BR_START */|' -e '12s|$| GCOVR_EXCL_BR_STOP|' \
  -e '17s|$|  // GCOVR_EXCL_LINE|' -e '19s|$|// LCOV_EXCL_START|' -e '24s|$|  // LCOV_EXCL_STOP|' src/price.cpp
build_shop bulk guest parcel
for combine in union llvm; do
  marked=(shop runs src/price.cpp --combine=$combine)
  quietly profcore cov export "${marked[@]}" --format=lcov
  equal '3 4 5 6 7 8 10 11 13 15 16 18 24 25 26' "$(sed -n 's/^DA:\([0-9]*\).*/\1/p' out | xargs)"
  equal '7 7' "$(sed -n 's/^BRDA:\([0-9]*\).*/\1/p' out | xargs)"
  holds out LF:15 LH:12 BRF:2 FNF:3
  lacks out refund
  quietly profcore cov export "${marked[@]}" --format=cobertura
  holds out 'lines-valid="15"' 'branches-valid="2"'
  quietly profcore cov export "${marked[@]}"
  equal '15 2 0' "$(json '" ".join(str(r["data"][0]["totals"][name]["count"]) for name in ("lines", "branches", "mcdc"))')"
  lacks out refund
  quietly profcore cov show "${marked[@]}"
  holds out '   17|       |' '   21|       |' '   24|      1|'
  quietly profcore cov html "${marked[@]}" -o -
  holds out '-L21 class="excluded">' '12 of 15'
  quietly profcore cov report "${marked[@]}" --missed --fail-under=lines=80,functions=100
  equal src/price.cpp:13-16 "$(<out)"
done
refuses 'a marker excludes this line' profcore cov tests shop runs --line=price.cpp:17
quietly report --missed --no-markers
holds out src/price.cpp:20-22
profcore merge --for-llvm=22 runs -o all.profdata
quietly ./llvm-cov export shop -instr-profile=all.profdata -format=lcov
holds out DA:21,0
sed -i 's/LCOV_EXCL_STOP//' src/price.cpp
warns 'src/price.cpp:19: the marker EXCL_START has no STOP' report --missed
holds out src/price.cpp:20-22
mv src elsewhere
for verb in report 'html -o pages' show; do
  warns 'cannot read this source and 1 more' profcore cov $verb shop runs
  equal 1 "$(wc -l <err)"
done
quietly report --missed --path-equivalence=src,elsewhere src/main.cpp

## One header, copied into two build directories.
for build in debug release; do
  mkdir $build && cp include/clamp.hpp $build
  echo -e "#include \"clamp.hpp\"\nint main(int words, char**) { return at_most(1, words) - 1; }" >$build/$build.cpp
  instrument $build/$build.cpp -o $build/program
done
LLVM_PROFILE_FILE=debug/run.profraw debug/program
LLVM_PROFILE_FILE=release/run.profraw release/program word
maps=(--path-prefix-map="$PWD=/project" --path-prefix-map="$PWD/"{debug,release}=/project/include)
for output in report 'report --json' 'report --format=markdown' export 'export --format='{lcov,cobertura} show 'html -o -'; do
  quietly profcore cov $output debug release "${maps[@]}" --ignore-filename-regex=unused
  holds out clamp.hpp
  [ "$output" = 'export --format=cobertura' ] || lacks out "$PWD"
done
quietly profcore cov export debug release "${maps[@]}" --format=lcov
equal 1 "$(grep -c '^SF:.*clamp.hpp' out)"
equal 'DA:6,2 DA:7,2 DA:8,1 DA:9,1 DA:10,1 DA:11,2' "$(sed -n '\|^SF:/project/include/clamp.hpp|,/^end/p' out | grep ^DA: | xargs)"
refuses "takes two directories with '='" report --path-prefix-map=src

## A name stays text in Markdown, as GitHub renders it.
needs cmark-gfm
name='a|b`c<i>*d*_@e_[f](g)\&amp;.cpp'
echo 'int main() {}' | tee "$name" >'*h*_[i](j).cpp'
instrument -c "$name" -o first.o && instrument -c '*h*_[i](j).cpp' -Dmain='f' -w -o second.o
quietly profcore cov report first.o second.o --empty-profile --format=markdown
cmark-gfm --unsafe -e table -e autolink out >rendered
holds rendered '<td align="left"><code>a|b`c&lt;i&gt;*d*_@e_[f](g)\&amp;amp;.cpp</code></td>' '<code>*h*_[i](j).cpp</code>'
