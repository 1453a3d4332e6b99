# Sourced after harness.sh by the scripts that need coverage of C programs of a few lines.
needs clang-22 python3
cd -P .
instrument() { clang-22 -w -Qunused-arguments -fprofile-instr-generate -fcoverage-mapping -Wl,--build-id "$@"; }
# run PROGRAM ARGUMENT...: its profile is runs/PROGRAM.profraw.
run() { LLVM_PROFILE_FILE=runs/${1##*/}.profraw "./$1" "${@:2}"; }
# part NAME: goes on in a new directory.
part() { mkdir "$scratch/$1" && cd -P "$scratch/$1"; }
lcov() { profcore cov export --format=lcov --report=account.json "$@"; }
gate() { profcore cov report --fail-under=lines=1 "$@"; }
# count FILE LINE: its count in the lcov in `out`, or "none".
count() { sed -n "\|^SF:.*/$1\$|,/end_of_record/s/^DA:$2,//p" out | grep . || echo none; }
# fates KIND: NAME=FATE for each of the account's binaries, profiles, functions or sources.
fates() {
  python3 -c 'import json, os, sys
print(*sorted(each.get("name", os.path.basename(each["path"])) + "=" + each["fate"] for each in json.load(open("account.json"))[sys.argv[1]]))' "$1"
}
