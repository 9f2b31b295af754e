find_package(GTest REQUIRED)

add_library(vramscope_test_options INTERFACE)
target_link_libraries(vramscope_test_options INTERFACE GTest::gmock)
target_compile_options(vramscope_test_options INTERFACE -O0)
target_compile_definitions(vramscope_test_options INTERFACE
  VRAMSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" VRAMSCOPE_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_library(vramscope_workspace STATIC workspace/workspace.cpp)
target_link_libraries(vramscope_workspace PUBLIC vramscope_project vramscope_test_options)
add_dependencies(vramscope_workspace vramscope)
target_precompile_headers(vramscope_workspace PRIVATE
  ${VRAMSCOPE_COMMON_HEADERS} <random> <gmock/gmock.h> <gtest/gtest.h>)

# One test program for each folder, linked with the component that the folder mirrors.
function(vramscope_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} vramscope_test_options GTest::gtest_main)
  vramscope_share_headers(vramscope_workspace ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

vramscope_tests(support vramscope_workspace)
vramscope_tests(symbolic vramscope_analyzer)
vramscope_tests(analyzer vramscope_workspace)
vramscope_tests(state vramscope_analyzer)
vramscope_tests(engine vramscope_analyzer)
vramscope_tests(matchers vramscope_workspace)
vramscope_tests(rules vramscope_workspace)
vramscope_tests(reports vramscope_workspace)
vramscope_tests(harness vramscope_workspace)
vramscope_tests(project vramscope_workspace)
vramscope_tests(cli vramscope_workspace)
vramscope_tests(gate vramscope_workspace)
vramscope_tests(compat vramscope_workspace)
vramscope_tests(differential vramscope_workspace)
vramscope_tests(faults vramscope_workspace)
vramscope_tests(programs vramscope_workspace)

# cli_tests installs the build.
if(TARGET vramscope-tracer)
  add_dependencies(cli_tests vramscope-tracer)
endif()

# A JSON library is a parser for vramscope to run.
get_target_property(json_headers nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
list(GET json_headers 0 json_headers)
target_compile_definitions(programs_tests PRIVATE VRAMSCOPE_JSON_HEADERS="${json_headers}")

# Random programs are compiled with the build's own compiler.
target_compile_definitions(analyzer_tests PRIVATE VRAMSCOPE_CXX="${CMAKE_CXX_COMPILER}")
target_compile_definitions(differential_tests PRIVATE VRAMSCOPE_CXX="${CMAKE_CXX_COMPILER}")
