vramscope_component(cli EXCLUDE "/cli/main\\.cpp$" DEPENDS vramscope_project CLI11::CLI11)

add_executable(vramscope main.cpp)
target_link_libraries(vramscope PRIVATE vramscope_cli)
set_target_properties(vramscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
