file(GLOB sources CONFIGURE_DEPENDS profcore/*.cpp)
add_executable(profcore-cli ${sources})
target_link_libraries(profcore-cli PRIVATE profcore-strict)
set_target_properties(profcore-cli PROPERTIES OUTPUT_NAME profcore RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
