find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(STATUS "profcore: doctest was not found, so the tests are off")
  return()
endif()

add_library(profcore-test-main OBJECT support/main.cpp)
target_link_libraries(profcore-test-main PUBLIC profcore-strict doctest::doctest)
target_include_directories(profcore-test-main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(profcore-test-main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           PRIVATE PROFCORE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Optimizing the unit tests would take far longer than running them. The scripts test the optimized command.
if(NOT MSVC)
  target_compile_options(profcore-test-main PUBLIC $<$<CONFIG:Release>:-O0 -UNDEBUG>)
endif()

# One program a folder, compiled as one unit so that the library is compiled once for it.
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM parts REPLACE "^fuzz/|\\.cpp$" "")
list(TRANSFORM parts REPLACE "/.*" "")
list(REMOVE_DUPLICATES parts)
list(REMOVE_ITEM parts api fixtures main package support)
if(PROFCORE_USE_SINGLE_HEADER)
  # These tests reach into `detail`, which the single header leaves out of the compiled mode.
  set(parts)
endif()
foreach(part IN LISTS parts)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp fuzz/${part}.cpp)
  add_executable(test-${part} ${sources})
  target_link_libraries(test-${part} PRIVATE profcore-test-main)
  set_target_properties(test-${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME unit/${part} COMMAND test-${part})
endforeach()

# The released names in the compiled mode. tools/scripts/check-headers builds them header-only.
add_executable(test-api api/main.cpp api/surface.cpp)
target_include_directories(test-api PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set(users test-api)
if(NOT PROFCORE_USE_SINGLE_HEADER)
  file(GLOB sources CONFIGURE_DEPENDS api/alone/*.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(part ${source} NAME_WE)
    add_executable(test-${part}-alone ${source})
    list(APPEND users test-${part}-alone)
  endforeach()
endif()
foreach(user IN LISTS users)
  target_link_libraries(${user} PRIVATE profcore-strict)
  target_compile_options(${user} PRIVATE $<TARGET_PROPERTY:profcore-test-main,INTERFACE_COMPILE_OPTIONS>)
  add_test(NAME api/${user} COMMAND ${user} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Scripts drive the command as users do. One that lacks a peer or a corpus says so and exits with 77.
if(TARGET profcore-cli AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB scripts CONFIGURE_DEPENDS scripts/*.sh)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME script/${name} COMMAND bash ${script})
    set_tests_properties(script/${name} PROPERTIES SKIP_RETURN_CODE 77
                         ENVIRONMENT "PROFCORE=$<TARGET_FILE:profcore-cli>;CXX=${CMAKE_CXX_COMPILER};PROFCORE_LIBRARY=$<TARGET_FILE:profcore-compiled>")
  endforeach()
endif()

# The longest start first.
foreach(long unit/trace unit/sample unit/instr script/packages script/manual)
  if(TEST ${long})
    set_tests_properties(${long} PROPERTIES COST 100)
  endif()
endforeach()
