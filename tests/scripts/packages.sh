#!/usr/bin/env bash
# Installs and packages profcore, and builds a program outside the checkout by each route that users have.
source "$(dirname "$0")/../support/harness.sh"
needs cmake cpack git pkg-config dpkg-deb dpkg-shlibdeps file man
export CXX=${CXX:-c++}
version=$(profcore --version | sed -n 's/^profcore //p')
runs=("$fixtures"/instr/cases/clang22-ir{,-run2}.profraw)
quietly profcore merge "${runs[@]}" -o expected.profdata
cp -r "$root/tests/package" consumer

# The command under test is packaged from its own build tree if it has one.
build=$(dirname "$PROFCORE")
if [ ! -e "$build/CPackConfig.cmake" ]; then
  build=$PWD/build
  exits 0 cmake -S "$root" -B "$build" -DPROFCORE_BUILD_TESTS=OFF -DPROFCORE_BUILD_BENCHMARKS=OFF -DCMAKE_BUILD_TYPE=None
  exits 0 cmake --build "$build"
fi

consumer_works() {
  quietly "$1" merged.profdata "${runs[@]}"
  equal "$version" "$(cat out)"
  same expected.profdata merged.profdata
  rm merged.profdata
}
command_works() {
  for command in "$1/bin/profcore" "$1/libexec/profcore/llvm-profdata"; do
    quietly "$command" merge "${runs[@]}" -o -
    same expected.profdata out
  done
}
# A route gives the compiler flags and files. Where they come to the same text as before, the object is the same too.
compile_once=$root/tests/support/compile-once
export OBJECTS=$PWD/objects
mkdir objects
for unit in $(cd "$build" && find profcore-units -name '*.cpp'); do
  made=$build/CMakeFiles/profcore-compiled.dir/$unit.o
  [ ! -e "$made" ] || MADE=$made "$compile_once" "$CXX" -std=gnu++20 -DPROFCORE_COMPILED -I"$root/include" -o "$made" -c "$build/$unit"
done
# build_consumer ROUTE CMAKE_ARGUMENT...
build_consumer() {
  exits 0 cmake -S consumer -B "$1" -DROUTE="$1" -DMODE=profcore -DCMAKE_CXX_COMPILER_LAUNCHER="$compile_once" "${@:2}"
  cp out "$1.log"
  exits 0 cmake --build "$1"
  consumer_works "$1/consumer"
}

exits 0 cmake --install "$build" --prefix "$PWD/first"
mv first "moved prefix"
command_works "moved prefix"
build_consumer find_package -DMODE=compiled -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
holds find_package.log "found profcore $version"

# The installed function finds the installed command.
mkdir measured
printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(measured CXX)' 'find_package(profcore REQUIRED)' \
  'add_executable(check check.cpp)' 'profcore_add_coverage(COMMAND check)' >measured/CMakeLists.txt
echo 'int main() { return 0; }' >measured/check.cpp
exits 0 cmake -S measured -B measured/build -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
exits 0 cmake --build measured/build --target coverage
holds out check.cpp 100.00%

mkdir repository
cp -r "$root"/{CMakeLists.txt,include} repository
mkdir repository/tools && cp -r "$root/tools/cmake" repository/tools
build_consumer add_subdirectory -DSOURCE="$PWD/repository"
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm Release
git -C repository tag release
build_consumer FetchContent -DSOURCE="file://$PWD/repository"

# Under Makefiles cpack would first build every target, the tests included.
exits 0 cpack --config "$build/CPackConfig.cmake" -B "$PWD/packages" -D CPACK_CMAKE_GENERATOR=Ninja
mkdir unpacked
tar -xzf packages/profcore-"$version"-*.tar.gz -C unpacked --strip-components=1
command_works unpacked
export PKG_CONFIG_PATH=$PWD/unpacked/share/pkgconfig
equal "$version" "$(pkg-config --modversion profcore)"
# shellcheck disable=SC2046
exits 0 "$compile_once" "$CXX" -std=gnu++20 $(pkg-config --cflags profcore) -o main.o -c consumer/main.cpp
# shellcheck disable=SC2046
exits 0 "$CXX" main.o $(pkg-config --libs profcore) -o by-pkg-config
consumer_works ./by-pkg-config

deb=$(echo packages/profcore_"$version"_*.deb)
dpkg-deb --field "$deb" >control
holds control "Package: profcore" "Version: $version" libc6
dpkg-deb --extract "$deb" debian
command_works debian/usr
exits 0 diff -r unpacked debian/usr

cp "$root/single_include/profcore/profcore.hpp" consumer
# The build's compiler has its turn with the single header in manual.sh.
exits 0 "$(type -P clang++-22 || echo "$CXX")" -std=c++20 -DSINGLE_HEADER consumer/main.cpp -pthread -o by-single-header
consumer_works ./by-single-header

quietly env MANWIDTH=1000 man --warnings -M debian/usr/share/man profcore
holds out "profcore cov report" --failure-mode
same "$root/tools/profcore/generated/profcore.bash" debian/usr/share/bash-completion/completions/profcore
same "$root/tools/profcore/generated/profcore.zsh" debian/usr/share/zsh/site-functions/_profcore
