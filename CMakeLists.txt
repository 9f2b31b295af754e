cmake_minimum_required(VERSION 3.25)
project(vramscope VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "A GPU memory profile that needs no GPU")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(VRAMSCOPE_WERROR "Treat compiler warnings as errors" OFF)
find_package(GTest CONFIG QUIET)
option(VRAMSCOPE_TESTS "Build the tests" ${GTest_FOUND})

find_package(LLVM 22.1 REQUIRED CONFIG PATHS /usr/lib/llvm-22)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)
find_library(CLANG_CPP_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)

include(GNUInstallDirs)
include(cmake/Component.cmake)

add_subdirectory(support)
add_subdirectory(analyzer)
add_subdirectory(matchers)
add_subdirectory(rust)
add_subdirectory(rules)
add_subdirectory(reports)
add_subdirectory(harness)
add_subdirectory(project)
add_subdirectory(cli)

target_precompile_headers(vramscope_analyzer PRIVATE ${VRAMSCOPE_COMMON_HEADERS})
vramscope_share_headers(vramscope_analyzer
  vramscope_rust vramscope_rules vramscope_reports vramscope_harness vramscope_project vramscope_cli)

include(cmake/Package.cmake)

if(VRAMSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
