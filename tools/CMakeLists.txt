file(GLOB sources CONFIGURE_DEPENDS profcore/*.cpp)
# As a target of their own, the command's sources are compiled beside the library and not after it.
add_library(profcore-cli-objects OBJECT ${sources})
target_link_libraries(profcore-cli-objects PUBLIC profcore-strict)
# The sources are small beside the headers that they share, so they are compiled as one unit.
set_target_properties(profcore-cli-objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 OPTIMIZE_DEPENDENCIES ON)
add_executable(profcore-cli)
target_link_libraries(profcore-cli PRIVATE profcore-cli-objects)
set_target_properties(profcore-cli PROPERTIES OUTPUT_NAME profcore RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
