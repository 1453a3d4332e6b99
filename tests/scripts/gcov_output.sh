# `cov gcov` writes what the gcov of each release wrote.
source "$(dirname "$0")/../support/harness.sh"
source "$root/tests/support/gcov.sh"
needs gzip
find "$releases/src" -type f -exec touch -t 202001010000 {} +

# Neither the patch level nor the prime paths are ours to give.
comparable() {
  sed -E -e '/^(paths? |Prime paths)/d' -e 's/^(version:[0-9]+\.[0-9]+)\.[0-9]+/\1.0/' \
    -e 's/("gcc_version": "[0-9]+\.[0-9]+)\.[0-9]+/\1.0/' \
    -e 's/, "total_prime_paths": [1-9][0-9]*, "covered_prime_paths": [0-9]+, "prime_path_coverage": \[(\{"id": [0-9]+, "sequence": \[(\{"block_id": [0-9]+, "locations": \[(\{[^}]*\}(, )?)*\], "edge_kind": "[a-z]*"\}(, )?)*\]\}(, )?)*\]//g' "$1"
}
# gives EXPECTED_FILE ACTUAL_FILE
gives() { cmp -s "$1" "$2" || { comparable "$1" >wanted && mv wanted "$1"; }; same "$1" "$2"; }
# text EXPECTED_FILE ARGUMENT...: the files end to end, in the order in which they are announced
text() {
  [ -e "$1" ] || return 0
  exits 0 gcov "${@:2}"
  sed -n "s/^\(.*:\)\{0,1\}[Cc]reating '\(.*\)'$/\2/p" out | xargs cat /dev/null >all
  gives "$1" all
}

for release in "$releases"/{gcc,clang}-*; do
  cd "$release" && cp -Rp ../src/. .
  # Clang 14 and 19 write the same notes.
  case $release in */clang-14) gcov() { profcore cov gcov --for-llvm=14 "$@"; } ;; *) gcov() { profcore cov gcov "$@"; } ;; esac
  for notes in *.gcno; do
    name=${notes%.gcno} more=
    case $release/$name in */gcc-1[4-9]/conds) more=-g ;; esac
    text "$PWD/$name.expected.gcov" "$notes"
    text "$PWD/$name.expected.percent.gcov" -b "$notes"
    text "$PWD/$name.expected.full.gcov" -a -b -c -f -u $more "$notes"
    [ ! -e "$name.expected.summary" ] || gives "$PWD/$name.expected.summary" out
    for expected in "$PWD/$name".expected.{json,intermediate}; do
      [ -e "$expected" ] || continue
      exits 0 gcov -bi $more "$notes"
      case $expected in
        *.json) gzip -dc "$name".*json.gz >all ;;
        # gcov 7 writes a file for each source, which the expected file has in no set order.
        */gcc-7/*) sed -n 's/^file:\(.*\)/\1.gcov/p' "$expected" | xargs cat >all && equal "$(grep -c ^file: all)" "$(grep -c ^Creating out)" ;;
        *) mv "$notes.gcov" all ;;
      esac
      gives "$expected" all
    done
  done
  text "$PWD/pair.expected.gcov" -b -c -m first.gcno second.gcno
  [ ! -e pair.expected.summary ] || gives "$PWD/pair.expected.summary" out
done
