# A user's project, which tests/scripts/packages.sh copies out of the checkout and builds by each ROUTE,
# in the MODE `profcore` or `compiled`.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  find_package(profcore 1.0 REQUIRED)
  message(STATUS "found profcore ${profcore_VERSION}")
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(profcore GIT_REPOSITORY ${SOURCE} GIT_TAG release)
  FetchContent_MakeAvailable(profcore)
else()
  add_subdirectory(${SOURCE} profcore)
endif()

if(TARGET profcore-cli OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "profcore must bring only its library into a user's build")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE profcore::${MODE})
