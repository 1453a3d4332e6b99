# The table, several outputs at once, globs, and the file .profcore.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs python3 xmllint
ln -s "$PROFCORE" llvm-cov
top=$PWD
report() { profcore cov report "$top/shop" "$top/runs" "$@"; }
rows() { sed -n '2,/^---/s/ .*//p' "$scratch/project/${1:-out}" | xargs; }
build_shop bulk guest parcel

## The table.
quietly report
equal "src/price.cpp src/main.cpp include/clamp.hpp" "$(rows)"
equal "TOTAL 39 8 79.48% 83.33% 82.35% 70.83% 33.33%" "$(tail -n 1 out | xargs)"
quietly report --sort=path
equal "include/clamp.hpp src/main.cpp src/price.cpp" "$(rows)"
profcore merge --for-llvm=22 runs -o all.profdata
quietly ./llvm-cov report shop -instr-profile=all.profdata
holds out "Missed Regions"

deep=src/$(printf 'a-long-directory/%.0s' {1..7})
mkdir -p "$deep" many
for i in {10..34}; do
  { echo "inline void f$i() {" && seq -f '  (void)%g;' "$i" && echo '}'; } >"src/part$i.h"
  echo "#include \"../src/part$i.h\""
done >many/many.cpp
echo 'int main() {}' >"$deep/main.h" && echo "#include \"../${deep}main.h\"" >>many/many.cpp
instrument many/many.cpp -o many/many
quietly profcore cov run many/many -- many/many
equal "${deep}main.h" "$(awk 'length > 100' out)"
holds out "Most lines are missed in src/part34.h (36), src/part33.h (35), src/part32.h (34)."
rm -r src/part*.h src/a-long-directory many

## Each output is that of its own verb, with paths from the root wherever the command starts.
(cd src && report --html=../pages --lcov=../to/lcov --cobertura=../to/cobertura --markdown=../to/markdown \
  --sonarqube=../to/sonarqube --annotations=../to/annotations >../table)
equal "src/price.cpp src/main.cpp include/clamp.hpp" "$(rows table)"
for format in lcov cobertura; do
  quietly profcore cov export shop runs --format=$format
  same out to/$format
done
quietly report --format=markdown
same out to/markdown
quietly profcore cov html shop runs -o alone
quietly diff -r alone pages
exits 1 grep -rF "$PWD" pages to/{markdown,sonarqube,annotations}
holds to/cobertura 'filename="src/price.cpp"'
holds to/lcov "SF:$PWD/src/price.cpp"
holds to/annotations '::warning file=src/price.cpp,line=13,endLine=16,title=Not covered::Lines 13-16 never ran.'
sonar() { xmllint --xpath "$1" to/sonarqube; }
equal "39 31" "$(sonar 'count(//lineToCover)') $(sonar 'count(//lineToCover[@covered="true"])')"
equal "24 17" "$(sonar 'sum(//@branchesToCover)') $(sonar 'sum(//@coveredBranches)')"
refuses "cannot both go to standard output" report --json --lcov=-
refuses price.cpp report --lcov=src/price.cpp
refuses /dev/full report --lcov=/dev/full --markdown=written
holds written "Line coverage"

# A name stays text.
name=$'a,b:%<&"\n::error::.cpp'
echo 'void never() {}' >"$name" && instrument -c "$name" -o odd.o
quietly profcore cov report odd.o --empty-profile -o table --annotations=- --sonarqube=to/sonarqube
equal '::warning file=a%2Cb%3A%25<&"%0A%3A%3Aerror%3A%3A.cpp,line=1,endLine=1,title=Not covered::Line 1 never ran.' "$(<out)"
equal 'a,b:%<&"␊::error::.cpp' "$(sonar 'string(//@path)')"
rm "$name"

## Globs.
# leaves NAMES FLAG...
leaves() { quietly report --lcov=- "${@:2}" && equal "$1" "$(sed -n 's|^SF:.*/\(.*\)\..*|\1|p' out | xargs)"; }
for glob in src src/ /src ./src 'src/*' 'src/**' '*.cpp' '**/*.cpp' '*/src/*' '{main,price}.cpp' '[m-p]*' '[!ci]*.?pp' "$PWD/src"; do
  leaves "main price" --include="$glob"
  leaves clamp --exclude="$glob"
done
for glob in project '*/project/*' 'sr' '*.c' 'include/*.cpp'; do leaves "clamp main price" --exclude="$glob"; done
leaves "clamp price" --include=include --include=src --exclude=main.cpp
(cd include && leaves clamp --exclude='src/*')
refuses "a glob is empty" report --exclude=
refuses "1024 alternatives" report --exclude="$(printf '{a,b}%.0s' {1..40})"

## The project's defaults.
printf '\xef\xbb\xbf# Ours\r\n--exclude=main.cpp --fail-under=lines=50,functions=90\r\n--markdown "to/our table"\r\n' >.profcore
(cd src && refuses "functions: 80.00%" report)
holds "to/our table" src/price.cpp
lacks "to/our table" main.cpp
leaves "clamp price" --fail-under=functions=10
leaves clamp --fail-under=functions=10 --exclude=price.cpp
leaves "clamp main price" --no-defaults
refuses "functions: 80.00%" profcore cov export shop runs
quietly ./llvm-cov report shop -instr-profile=all.profdata
holds out main.cpp
refuses .profcore report --fail-under=functions=10 --lcov=.profcore

ln -s "$scratch" door && ln -s "$scratch/escaped" trap
for line in --Xdemangler=touch shop '-- touch escaped' @flags --output=table --source-root=/ --html=. --keep=.. \
  --lcov={../escaped,"$scratch/escaped",door/escaped,trap,to/../../escaped,.git/config} --fail-under=speed=1; do
  printf '\n%s\n' "$line" >.profcore
  refuses ".profcore:2" report
done
[ ! -e "$scratch/escaped" ] || fail "a default wrote outside the project"
