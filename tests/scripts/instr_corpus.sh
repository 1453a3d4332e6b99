# Every uncorrelated file of the external corpus reads as its expected text, and merges to its producer's bytes.
. "$(dirname "$0")/../support/harness.sh"
needs_corpus instr

# Before release 18, LLVM's text did not say that coverage was single-byte.
as_written_by() { [[ $1 != */clang-1[4-7]/* ]] || sed -i '/^# Instrument block coverage$/,+1d' "$2"; }

read_files=0
while read -r expected; do
  stem=${expected%.expected.proftext*} flags=()
  case $stem in
    */correlate-* | *-merged | *-weighted | *-sparse) continue ;;
    *-names) [ -e "$stem.profraw" ] || stem=${stem%-names} flags=(--keep-vtable-symbols) ;;
  esac
  for input in "$stem" "$stem.profraw" "$stem.proftext"; do
    [ -f "$input" ] || continue
    exits 0 profcore merge --text "${flags[@]}" "$input"
    as_written_by "$input" out
    zcat -f "$expected" >expected
    # LLVM cannot name the targets of calls between a program and its library.
    [[ $input != */shared-lib.profraw ]] || sed -i -z 's/\*\* External Symbol \*\*:20/own:20/; s//lib_scale:20/' expected
    cmp -s expected out || { echo "$input"; same expected out; }
    read_files=$((read_files + 1))
  done
done < <(find "$corpus/instr" -name '*.expected.proftext*' | sort)
echo "$read_files files read as their expected text"
[ $read_files -gt 300 ] || fail "the corpus is incomplete"

inputs_of() {
  case $1 in
    csir-merged) echo csir.profraw ir.profdata ;;
    *-merged) echo "${1%-merged}.profraw ${1%-merged}-run2.profraw" ;;
    ir-weighted) echo --weighted-input=3,ir.profraw --weighted-input=5,ir-run2.profraw ;;
    fe-sparse) echo --sparse fe.profraw ;;
    vtable-names) echo --keep-vtable-symbols vtable.profraw ;;
    *) echo "$1.profraw" ;;
  esac
}
# The order of several traces follows LLVM's inputs, and ours their content.
same_text() {
  if [[ $1 == temporal-merged ]]; then equal "$(sort "$2")" "$(sort "$3")"; else same "$2" "$3"; fi
}

for folder in "$corpus"/instr/produced/{clang,rustc}-*; do
  release=${folder##*-}
  [[ $folder == *rustc* ]] && release=22
  for file in "$folder"/*-{merged,weighted,sparse}.expected.proftext; do
    [ -e "$file" ] || continue
    name=$(basename "$file" .expected.proftext)
    (cd "$folder" && profcore merge --text $(inputs_of "$name")) >ours 2>/dev/null
    as_written_by "$file" ours
    same_text "$name" "$file" ours
  done
  for file in "$folder"/*.profdata; do
    name=$(basename "$file" .profdata)
    exits 0 profcore merge --text --keep-vtable-symbols "$file"
    as_written_by "$file" out
    same "$folder/$name.expected.proftext" out
    # LLVM loses the targets in shared-lib, and the last three depend on its order of inputs or on zlib.
    [[ $release -lt 17 || $name == shared-lib ]] && continue
    [[ $name == csir-merged || $name == temporal-merged || $name == vtable-names ]] && continue
    (cd "$folder" && profcore merge --for-llvm="$release" $(inputs_of "$name")) >ours 2>/dev/null
    same "$file" ours
  done
  [ ! -e "$folder/continuous-ir.profraw" ] || warns "continuous mode" profcore merge --text "$folder/continuous-ir.profraw"
done
