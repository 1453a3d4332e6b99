file(GLOB sources CONFIGURE_DEPENDS profcore/*.cpp)
add_executable(profcore-cli ${sources})
target_link_libraries(profcore-cli PRIVATE profcore-strict)
# The sources are small beside the headers that they share, so they are compiled as one unit.
set_target_properties(profcore-cli PROPERTIES OUTPUT_NAME profcore RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
