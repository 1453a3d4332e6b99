# The recipes of docs/run.md as they stand there, and the names of each runner's tests.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs /usr/bin/python3 cmake make g++
mkdir "$scratch/bin" && ln -s "$PROFCORE" "$scratch/bin/profcore"
PATH=$scratch/bin:$PATH
export CXX=g++
unset CFLAGS CXXFLAGS LDFLAGS MAKEFLAGS
recipe() { /usr/bin/python3 "$root/tests/support/recipe.py" "$@"; }
follow() { recipe "$@" >"$scratch/recipe" && exits 0 bash -e "$scratch/recipe" && lacks err warning:; }
# The lines, and those that were missed.
total() { awk '$1 == "TOTAL" { print $2, $3 }' out; }
names() { exits 0 profcore cov tests "$@" && paste -sd, out; }
git add . && commit -m 'Build the shop'

follow Make sh
equal "28 9" "$(total)"
holds coverage/index.html price.cpp
equal "./shop freight" "$(names --line=src/price.cpp:13 -- make check)"
git clean -fdq

follow "CMake and CTest" sh
equal "28 9" "$(total)"
equal "order: freight,order: guest" "$(names build --line=src/price.cpp:{13,7} -- ctest --test-dir build -j3)"
equal "order: bulk" "$(cd build && names --line=src/price.cpp:4 -- ctest -R bulk --output-junit junit.xml)"
holds build/junit.xml "order: bulk"
# A preset, like `include(CTest)`, names the build directory itself.
echo '{"version": 3, "configurePresets": [{"name": "p", "binaryDir": "build"}], "testPresets": [{"name": "p", "configurePreset": "p"}]}' \
  >CMakePresets.json
equal "order: freight" "$(names --line=src/price.cpp:13 -- env "$(command -v ctest)" --preset p)"

follow GitLab yaml
holds out 67.85% 'filename="src/price.cpp"'

git update-ref refs/remotes/origin/main HEAD
sed -i 's/paid - 100/paid - 200/' src/price.cpp
recipe "GitHub Actions" yaml >"$scratch/recipe"
GITHUB_BASE_REF=main GITHUB_STEP_SUMMARY=$scratch/summary refuses "under 90%" bash -e "$scratch/recipe"
holds out "::warning file=src/price.cpp,line=21,endLine=21,"
holds "$scratch/summary" "0.00% (0/1)"
git checkout -q . && git clean -fdq

## The function of the CMake package, from a build tree outside the sources. packages.sh finds the installed one.
mkdir "$scratch/package" && echo "include(\"$root/tools/cmake/coverage.cmake\")" >"$scratch/package/profcore-config.cmake"
recipe "CMake and CTest" cmake >"$scratch/lines" && sed -i "/^enable_testing/r $scratch/lines" CMakeLists.txt
for case in 'g++ 28 9' 'clang++-22 39 12'; do
  build="$scratch/build of ${case%% *}"
  CXX=${case%% *} quietly cmake -S . -B "$build" -Dprofcore_DIR="$scratch/package"
  exits 0 cmake --build "$build" --target coverage
  equal "${case#* }" "$(total)"
  holds "$build/coverage-html/index.html" price.cpp
done
sed -i 's/lines=60/lines=90/' CMakeLists.txt
exits 2 cmake --build "$build" --target coverage
holds err "under 90%"

# C++ only in a subdirectory, data that `all` makes, a directory that it leaves out, and a target as the command.
mkdir -p "$scratch"/mixed/{checks,broken} && cd "$scratch/mixed"
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(mixed NONE)
include("$root/tools/cmake/coverage.cmake")
profcore_add_coverage(TARGETS mixed::check COMMAND check data)
add_custom_target(make-data ALL COMMAND touch data)
add_subdirectory(checks)
add_subdirectory(broken EXCLUDE_FROM_ALL)
END
printf '%s\n' 'enable_language(CXX)' 'add_executable(check check.cpp)' 'add_executable(mixed::check ALIAS check)' >checks/CMakeLists.txt
printf '#include <unistd.h>\nint main(int, char** words) { return access(words[1], F_OK); }\n' >checks/check.cpp
echo 'add_custom_target(broken ALL COMMAND false)' >broken/CMakeLists.txt
quietly cmake -S . -B build
exits 0 cmake --build build --target coverage
equal "1 0" "$(total)"

## Cargo.
needs cargo
cp -r "$fixtures/coverage/till" "$scratch/till" && cd "$scratch/till"
export CARGO_NET_OFFLINE=true
unset RUSTFLAGS CARGO_TARGET_DIR
cargo new -q --lib --vcs none --edition 2021 macros
printf '[lib]\nproc-macro = true\n' >>macros/Cargo.toml
echo '#[proc_macro] pub fn same(given: proc_macro::TokenStream) -> proc_macro::TokenStream { given }' >macros/src/lib.rs
refuses --cargo profcore cov run -- true
# The workspace has no lock file yet.
(cd price && exits 0 profcore cov run -- cargo test --lib && holds out price/src/lib.rs)
for _ in fresh cached; do
  follow Cargo sh
  equal "23 3" "$(total)"
  equal "CACHEDIR.TAG profcore" "$(ls target | xargs)"
  equal "" "$(find . -name '*.profraw')"
done
# The programs of the run before are still there, and no longer fit.
sed -i '1i // The prices.' price/src/lib.rs
exits 0 profcore cov run --missed -- cargo test --lib
equal "price/src/lib.rs:4,price/src/lib.rs:12-14" "$(paste -sd, out)"
equal till::orders "$(names --line=price/src/lib.rs:4 -- cargo test --tests)"
needs cargo-nextest
equal "price guest,till::orders bulk" "$(names --line=price/src/lib.rs:3 -- cargo nextest run)"
