cmake_minimum_required(VERSION 3.21)

file(STRINGS include/profcore/core/config.hpp version_line REGEX "define PROFCORE_VERSION_STRING")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" profcore_version "${version_line}")
project(profcore VERSION ${profcore_version} LANGUAGES CXX
        DESCRIPTION "Reads, merges, matches and writes the profiles of the LLVM world")

option(PROFCORE_BUILD_CLI "Build the profcore command" ${PROJECT_IS_TOP_LEVEL})
option(PROFCORE_BUILD_TESTS "Build the tests, if doctest is installed" ${PROJECT_IS_TOP_LEVEL})
option(PROFCORE_BUILD_BENCHMARKS "Build the benchmarks, if Google Benchmark is installed" ${PROJECT_IS_TOP_LEVEL})
option(PROFCORE_INSTALL "Make the rules to install and package profcore" ${PROJECT_IS_TOP_LEVEL})
option(PROFCORE_USE_SINGLE_HEADER "Build the library and the command from single_include" OFF)
option(PROFCORE_WERROR "Treat warnings in profcore's own programs as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  # The library's fast paths need no more than -O2, and -O3 only takes longer to compile.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

find_package(Threads REQUIRED)
include(GNUInstallDirs)

set(profcore_headers ${PROJECT_SOURCE_DIR}/include)
if(PROFCORE_USE_SINGLE_HEADER)
  # Every header's name leads to the single header, so the sources need no second spelling.
  set(profcore_headers ${PROJECT_BINARY_DIR}/single_header)
  file(GLOB_RECURSE names RELATIVE ${PROJECT_SOURCE_DIR}/include include/*.hpp include/*.ipp)
  foreach(name IN LISTS names)
    file(CONFIGURE OUTPUT ${profcore_headers}/${name}
         CONTENT "#include \"${PROJECT_SOURCE_DIR}/single_include/profcore/profcore.hpp\"\n")
  endforeach()
endif()

add_library(profcore INTERFACE)
add_library(profcore::profcore ALIAS profcore)
target_include_directories(profcore INTERFACE $<BUILD_INTERFACE:${profcore_headers}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(profcore INTERFACE cxx_std_20)
target_link_libraries(profcore INTERFACE Threads::Threads)

include(tools/cmake/coverage.cmake)
include(tools/cmake/compiled.cmake)
profcore_add_compiled("${profcore_headers}")

# The settings of our own programs, which users of the library don't inherit.
add_library(profcore-strict INTERFACE)
target_link_libraries(profcore-strict INTERFACE profcore::compiled)
target_compile_definitions(profcore-strict INTERFACE $<$<EQUAL:${CMAKE_SIZEOF_VOID_P},4>:_FILE_OFFSET_BITS=64>)
if(NOT MSVC)
  target_compile_options(profcore-strict INTERFACE -Wall -Wextra -Wshadow -Wconversion
                                                   $<$<BOOL:${PROFCORE_WERROR}>:-Werror>)
  # Recent clangs report a deprecated call inside libstdc++ 12's own std::stable_sort.
  target_compile_options(profcore-strict INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endif()

if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(profcore-compiled PRIVATE $<TARGET_PROPERTY:profcore-strict,INTERFACE_COMPILE_OPTIONS>)
endif()

if(PROFCORE_BUILD_CLI)
  add_subdirectory(tools)
endif()
if(PROFCORE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROFCORE_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(PROFCORE_INSTALL)
  include(tools/cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(tools/cmake/package.cmake)
  endif()
endif()
