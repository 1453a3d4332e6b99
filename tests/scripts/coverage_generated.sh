# Random programs and mappings give the bytes of llvm-cov 22, and their union is what its records add up to.
# SEEDS="$(seq 100)" tries more.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/coverage.sh"
needs clang++-22 llvm-profdata-22 python3

for seed in ${SEEDS:-1 2 3}; do
  case_name="program $seed:"
  "$root/tests/support/make-coverage" program "$seed"
  flags=(-w -std=c++17 -fprofile-instr-generate -fcoverage-mapping)
  ((seed % 2 == 0)) || flags+=(-fcoverage-mcdc)
  for name in a b; do
    clang++-22 "${flags[@]}" $name.cpp -o $name
    LLVM_PROFILE_FILE=$name.profraw ./$name
    llvm-profdata-22 merge $name.profraw -o $name.profdata
    llvm-cov-22 export -instr-profile $name.profdata $name -skip-expansions >$name.json
    profcore cov show $name.profdata $name --name-regex=. >$name.show
  done
  agree_in_all a.profdata a
  agree export -instr-profile b.profdata b -format=lcov -unify-instantiations=false
  agree report -instr-profile b.profdata b -show-functions -show-mcdc-summary shared.hpp
  agree show -instr-profile b.profdata b -show-regions -show-branches=percent -show-instantiations=false
  agree show -instr-profile b.profdata b -use-color "${details[@]}"
  agree report -instr-profile b.profdata b -use-color -show-mcdc-summary

  quietly profcore cov export a b a.profraw b.profraw -o union.json
  quietly profcore cov export b.profdata b a.profraw a -j1 -o reversed.json
  same union.json reversed.json
  quietly profcore cov export a b a.profraw b.profraw --format=lcov -o union.lcov
  quietly python3 "$root/tests/support/check-union.py" union a b
done

for seed in ${SEEDS:-$(seq 8)}; do
  case_name="mapping $seed:"
  "$root/tests/support/make-coverage" mapping "$seed"
  clang++-22 -c made.s
  llvm-profdata-22 merge made.proftext -o made.profdata
  agree_in_all made.profdata made.o
done
