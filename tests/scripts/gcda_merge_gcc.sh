# GCC and gcov take a merged tree, and it gives the coverage of its parts. GCC may name another compiler.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/gcov.sh"
gcc=${GCC:-gcc}
gcov=${gcc%gcc}gcov
needs "$gcc" "$gcov"
cd -P .
export GCOV_PREFIX_STRIP=$(pwd | tr -cd / | wc -c)
mkdir build && cp "$releases"/src/values.c .

"$gcc" -O2 -fprofile-generate -c values.c -o build/values.o && "$gcc" -fprofile-generate build/values.o -o app
GCOV_PREFIX=runs/one ./app
GCOV_PREFIX=runs/two ./app 2
quietly profcore merge runs/one/build --weighted-input=3,runs/two/build -o build
quietly "$gcc" -O2 -fprofile-use -Werror -Wcoverage-mismatch -fdump-ipa-profile=profile.txt -c values.c -o build/values.o
holds profile.txt count:190

rm -r runs build/*
"$gcc" --coverage -c values.c -o build/values.o && "$gcc" --coverage build/values.o -o app
GCOV_PREFIX=runs/one ./app
GCOV_PREFIX=runs/two ./app 2
quietly profcore merge runs/* -o sum
quietly profcore cov export --format=lcov build runs/one runs/two -o parts.info
quietly profcore cov export --format=lcov build sum -o sum.info
same parts.info sum.info
cp -R sum/. .
quietly "$gcov" build/values.gcno
holds values.c.gcov "130:   12:"
