# Under the name llvm-cov, the programs of every compiler give the bytes of llvm-cov 22. The traps give right answers.
. "$(dirname "$0")/../support/harness.sh"
needs_corpus coverage
. "$root/tests/support/coverage.sh"
produced=$corpus/coverage/produced
moved=(-path-equivalence=/src,"$produced/src" -path-equivalence=/proc/self/cwd,"$produced/src")

for folder in "$produced"/clang-* "$produced"/rustc-*; do
  for name in macros byte mcdc generics branches; do
    [ -f "$folder/$name.elf" ] || continue
    agree_in_all "$folder/$name.profdata" "$folder/$name.elf" "${moved[@]}"
    exits 0 ./llvm-cov show -instr-profile "$folder/$name".{profraw,elf} "${details[@]}" "${moved[@]}"
    same theirs out
  done
  [ -f "$folder/pair.profdata" ] || continue
  agree_in_all "$folder"/{pair.profdata,first.elf} -object "$folder/second.elf" "${moved[@]}"
  agree_in_all "$folder"/{pair.profdata,second.elf} -object "$folder/first.elf" "${moved[@]}"
  quietly profcore cov export "$folder"/{first,second}.{elf,profraw} --no-markers -o forward
  quietly profcore cov export "$folder"/{second,first}.{profraw,elf} --no-markers -j1 -o backward
  same forward backward
done

containers=$produced/containers
for file in "$containers"/{*.o,*.obj,*.wasm,*.exe,macho-arm64,macho-universal,*.a,*.lib}; do
  case $file in
    *.a | *.lib) expected=$file profile=pair ;;
    *) expected=$containers/macros profile=macros ;;
  esac
  arguments=(-instr-profile="$containers/$profile.profdata" "$file")
  [[ $file != *universal ]] || arguments+=(-arch=x86_64)
  exits 0 ./llvm-cov export "${arguments[@]}"
  same "$expected.expected.json" out
  exits 0 ./llvm-cov export "${arguments[@]}" -format=lcov
  same "$expected.expected.lcov" out
done

traps=$produced/traps
lcov() { ./llvm-cov export -format=lcov -instr-profile "$@"; }

# A placeholder never hides a function that ran.
grep -v warning: "$traps/dense-user-first.llvm.lcov" | sort >expected
for kind in dense sparse; do
  for order in user,bystander bystander,user; do
    quietly lcov "$traps/$kind.profdata" "$traps/${order%,*}.elf" -object "$traps/${order#*,}.elf"
    same expected <(sort out)
  done
done

# A program that never ran has zeros, and does not vanish.
quietly lcov "$produced"/clang-22/{first.profdata,first.elf} -object "$produced/clang-22/second.elf"
holds out SF:/src/second.cpp FNDA:0,main

warns "helper" lcov "$traps"/same-name.{profdata,elf}

for file in counts.o plain-member.a; do
  warns "negative counts" lcov "$traps/counts.profdata" "$traps/$file"
  holds err "'too_few'" "too few counters"
  grep -q '^BRDA:.*,4294967296$' out || fail "a branch's count is cut to 32 bits"
  lacks out 18446744073709551615
done

# The function tells the layout of MC/DC bitmaps, whatever the version of the profile.
for release in 18,22 22,18; do
  folder=$produced/clang-${release%,*}
  exits 0 profcore merge --for-llvm="${release#*,}" "$folder/mcdc.profraw" -o other.profdata
  quietly ./llvm-cov export -instr-profile "$folder"/mcdc.{profdata,elf} -o expected
  quietly ./llvm-cov export -instr-profile other.profdata "$folder/mcdc.elf"
  same expected out
done

conditions() { profcore cov export --summary-only --no-markers "$@" | sed 's/.*"mcdc":{"count":\([0-9]*\),"covered":\([0-9]*\).*/\2 of \1/'; }
equal "5 of 5" "$(conditions "$produced"/clang-23/nested.{elf,profraw})"
equal "12 of 26" "$(conditions "$produced"/clang-22/mcdc.{elf,profraw})"
equal "11 of 24" "$(conditions "$produced"/clang-22/mcdc.{elf,profraw} --combine=llvm)"
