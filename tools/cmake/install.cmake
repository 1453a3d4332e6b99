# Installs the headers, the CMake package, the pkg-config file and, if it is built, the command.
# Every path in them is relative, so the installed tree can be moved.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/profcore)
install(DIRECTORY include/profcore TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)

install(TARGETS profcore EXPORT profcore-targets)
install(EXPORT profcore-targets NAMESPACE profcore:: DESTINATION ${package_directory})
write_basic_package_version_file(profcore-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/profcore-config.cmake ${CMAKE_CURRENT_LIST_DIR}/compiled.cmake
              ${CMAKE_CURRENT_LIST_DIR}/coverage.cmake
              ${PROJECT_BINARY_DIR}/profcore-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/profcore.pc.in profcore.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/profcore.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(NOT TARGET profcore-cli)
  return()
endif()
install(TARGETS profcore-cli)
install(FILES tools/profcore/generated/profcore.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tools/profcore/generated/profcore.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME profcore)
install(FILES tools/profcore/generated/profcore.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _profcore)

# Other tools' names get a directory of their own, so that they take effect only for those who put it on PATH.
if(UNIX)
  file(RELATIVE_PATH command_from_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/profcore ${CMAKE_INSTALL_FULL_BINDIR}/profcore)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  foreach(name gcov llvm-cov llvm-profdata llvm-profgen merge-fdata)
    file(CREATE_LINK ${command_from_links} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  endforeach()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/profcore)
endif()
