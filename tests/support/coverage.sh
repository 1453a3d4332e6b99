# Sourced after harness.sh by the scripts that compare coverage with llvm-cov 22. The command is then also ./llvm-cov.
needs llvm-cov-22
ln -s "$PROFCORE" llvm-cov
details=(-show-line-counts-or-regions -show-expansions -show-branches=count -show-mcdc)

# agree VERB ARGUMENT...
agree() {
  llvm-cov-22 "$@" >theirs 2>/dev/null
  exits 0 ./llvm-cov "$@"
  cmp -s theirs out || echo "${case_name:-} llvm-cov $*" >&2
  same theirs out
}
# agree_in_all PROFILE BINARY [ARGUMENT...]
agree_in_all() {
  agree export -instr-profile "$@"
  agree export -instr-profile "$@" -format=lcov
  agree report -instr-profile "$@" -show-instantiation-summary -show-mcdc-summary
  agree show -instr-profile "$@" "${details[@]}"
}
