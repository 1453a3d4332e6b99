# Sourced after harness.sh by the scripts that need coverage of a program whose sources they can change.
needs clang++-22 git
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
instrument() { clang++-22 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc "$@"; }
commit() { git add src include && git commit -q "$@"; }

# build_shop TEST...: builds ./shop, and writes runs/TEST.profraw for each of bulk, guest, freight and parcel.
build_shop() {
  instrument -Iinclude src/*.cpp -o shop
  rm -rf runs
  for test; do LLVM_PROFILE_FILE=runs/$test.profraw ./shop "$test"; done
}

cp -r "$fixtures/coverage/shop" project
cd -P project
git init -q -b main
commit -m 'Open the shop'
