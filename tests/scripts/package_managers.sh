# The Conan recipe and the vcpkg port each give a project the target profcore::profcore. Neither needs a network.
. "$(dirname "$0")/../support/harness.sh"
needs cmake
version=$(profcore --version | sed -n 's/^profcore //p')
holds "$root/tools/packaging/vcpkg/profcore/vcpkg.json" "\"version\": \"$version\""

mkdir consumer
cat >consumer/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
find_package(profcore $version REQUIRED)
add_executable(scan "$root/docs/examples/scan_raw.cpp")
target_link_libraries(scan PRIVATE profcore::profcore)
END
# consumes NAME CMAKE_ARGUMENT...
consumes() {
  exits 0 cmake -S consumer -B "by-$1" -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_BUILD_TYPE=Release "${@:2}"
  exits 0 cmake --build "by-$1"
  (cd "$root" && "$scratch/by-$1/scan")
}

if has conan; then
  export CONAN_HOME=$PWD/conan-home
  exits 0 conan profile detect
  settings=(--no-remote -s compiler.cppstd=20)
  exits 0 conan create "$root/tools/packaging" "${settings[@]}"
  exits 0 conan install --requires="profcore/$version" "${settings[@]}" -g CMakeDeps -g CMakeToolchain --output-folder=conan-files
  consumes conan --toolchain="$PWD/conan-files/conan_toolchain.cmake"
fi

if has vcpkg; then
  export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
  exits 0 vcpkg install profcore --overlay-ports="$root/tools/packaging/vcpkg" --binarysource=clear --no-downloads \
    --x-install-root="$PWD/installed" --x-buildtrees-root="$PWD/builds" --x-packages-root="$PWD/packages" --downloads-root="$PWD/downloads"
  lacks out 'post-build check'
  consumes vcpkg -DCMAKE_PREFIX_PATH="$(echo "$PWD"/installed/*-*/)"
fi
