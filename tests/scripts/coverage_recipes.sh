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

## Cargo.
needs cargo
cp -r "$fixtures/coverage/till" "$scratch/till" && cd "$scratch/till"
export CARGO_NET_OFFLINE=true
unset RUSTFLAGS CARGO_TARGET_DIR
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
