# An overlay port, which installs the library from the checkout that holds it.
get_filename_component(checkout "${CMAKE_CURRENT_LIST_DIR}/../../../.." ABSOLUTE)
set(build "${CURRENT_BUILDTREES_DIR}/${TARGET_TRIPLET}")
file(REMOVE_RECURSE "${build}")
file(MAKE_DIRECTORY "${build}")

# Nothing is compiled, so the port needs no helper ports and no toolchain of the triplet.
vcpkg_execute_required_process(
  COMMAND "${CMAKE_COMMAND}" -S "${checkout}" -B . -DPROFCORE_BUILD_CLI=OFF -DPROFCORE_BUILD_TESTS=OFF
          -DPROFCORE_BUILD_BENCHMARKS=OFF "-DCMAKE_INSTALL_PREFIX=${CURRENT_PACKAGES_DIR}"
  WORKING_DIRECTORY "${build}" LOGNAME configure)
vcpkg_execute_required_process(COMMAND "${CMAKE_COMMAND}" --install . WORKING_DIRECTORY "${build}" LOGNAME install)

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc" "${CURRENT_PACKAGES_DIR}/share/pkgconfig")
file(WRITE "${CURRENT_PACKAGES_DIR}/share/${PORT}/usage"
     "find_package(profcore REQUIRED)\ntarget_link_libraries(main PRIVATE profcore::profcore)\n")
file(INSTALL "${checkout}/LICENSE" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}" RENAME copyright)
