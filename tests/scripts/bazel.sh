# `cov bazel` under the argument lists of Bazel's coverage output generator and report generator.
. "$(dirname "$0")/../support/harness.sh"
needs gcc
ln -s "$PROFCORE" lcov_merger
records() { grep -E '^(SF|DA):' "$1" | paste -sd' '; }

mkdir -p lib bazel-out/{_objs,_virtual_includes} coverage/bazel-out/_objs
echo 'static int half(int x) { return x / 2; }' | tee lib/half.h >bazel-out/_virtual_includes/half.h
echo 'static int zero(void) { return 0; }' >lib/unlisted.h
printf '#include "half.h"\n#include "unlisted.h"\nint main(int n, char** words) {\n  if (n > 5)\n    return 1;\n  return half(n) + zero();\n}\n' >main.c
PWD=/proc/self/cwd gcc --coverage -Ibazel-out/_virtual_includes -Ilib -c main.c -o bazel-out/_objs/main.o
gcc --coverage bazel-out/_objs/main.o -o test && ./test
cp bazel-out/_objs/main.gc{no,da} coverage/bazel-out/_objs
printf 'SF:%s\nDA:1,3\nend_of_record\n' app/Main.java external/dep/Dep.java app/external >coverage/jvcov.dat
printf '%s\n' main.c lib/half.h app/{Main.java,external} external/dep/Dep.java bazel-out/_objs/main.gcno >manifest
echo bazel-out/_virtual_includes/half.h:lib/half.h >renamed
after_test() {
  ./lcov_merger --coverage_dir="$PWD/coverage" --output_file="$PWD/coverage/_coverage.dat" --filter_sources='/usr/include.+' \
    --filter_sources='.*external/.+' --filter_sources=app --source_file_manifest="$PWD/manifest" --sources_to_replace_file=renamed
}
for _ in first again; do
  quietly after_test
  equal 'SF:app/Main.java DA:1,3 SF:app/external DA:1,3 SF:lib/half.h DA:1,1 SF:main.c DA:3,1 DA:4,1 DA:5,0 DA:6,1' "$(records coverage/_coverage.dat)"
done

: >empty.dat
printf 'SF:lib/untested.c\nend_of_record\n' >baseline_coverage.dat
cp coverage/_coverage.dat other.dat
printf '%s\n' coverage/_coverage.dat other.dat empty.dat baseline_coverage.dat >reports
quietly profcore cov bazel --reports_file=reports --output_file=report.dat --parse_parallelism=2
holds <(records report.dat) 'SF:lib/half.h DA:1,2 SF:lib/untested.c SF:main.c DA:3,2'
quietly ./lcov_merger --reports_file=reports --output_file=report.dat --filter_sources='.*'
same empty.dat report.dat
refuses other.dat ./lcov_merger --reports_file=reports --output_file=other.dat
rm other.dat
refuses other.dat ./lcov_merger --reports_file=reports --output_file=report.dat
refuses 'either --coverage_dir or --reports_file' ./lcov_merger --output_file=report.dat

truncate -s 30 coverage/bazel-out/_objs/main.gcda
refuses 'error: ' after_test
holds err main.gcda
rm -r coverage/*
quietly after_test
same empty.dat coverage/_coverage.dat
echo 'file:main.c' >coverage/_cc_coverage.gcov
refuses "gcov's output is not read" after_test
mv coverage/_cc_coverage.{gcov,profdata}
refuses --experimental_generate_llvm_lcov after_test

# What Bazel made of the same data does not count twice, and data alone is no coverage.
mkdir both alone && cp bazel-out/_objs/main.gc{no,da} both && cp both/main.gcda alone
quietly profcore cov bazel --coverage_dir=both --output_file=once.dat
cp once.dat both/_cc_coverage.dat
quietly profcore cov bazel --coverage_dir=both --output_file=again.dat
same once.dat again.dat
refuses "notes of this data are missing" profcore cov bazel --coverage_dir=alone --output_file=none.dat
printf 'SF:A.java\nBA:2,2\nBA:2,1\nDA:2,1\nend_of_record\n' >java.dat
echo java.dat >reports
quietly profcore cov bazel --reports_file=reports --output_file=arms.dat
holds arms.dat BRDA:2,0,0,1 BRDA:2,0,1,0
