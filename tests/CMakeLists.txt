find_package(GTest REQUIRED)

# One test program for each folder, linked with the component that the folder mirrors.
function(vramscope_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_compile_definitions(${folder}_tests PRIVATE
    VRAMSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" VRAMSCOPE_BINARY_DIR="${PROJECT_BINARY_DIR}")
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

vramscope_tests(support vramscope_support)
vramscope_tests(analyzer vramscope_matchers vramscope_rules)
vramscope_tests(matchers vramscope_matchers)
vramscope_tests(rules vramscope_matchers vramscope_rules)
vramscope_tests(reports vramscope_reports)
vramscope_tests(harness vramscope_harness)
vramscope_tests(cli vramscope_cli)
