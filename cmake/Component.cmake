# What every part of vramscope is compiled with.
add_library(vramscope_options INTERFACE)
target_include_directories(vramscope_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(vramscope_options SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(vramscope_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${VRAMSCOPE_WERROR}>:-Werror>)
# Clang reports libstdc++ 12's own use of get_temporary_buffer in std::stable_sort.
target_compile_options(vramscope_options INTERFACE
  $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations -Wreserved-identifier>)
target_link_libraries(vramscope_options INTERFACE LLVM Threads::Threads)

# vramscope_component(NAME [DEPENDS target...] [EXCLUDE regex])
# Makes the library vramscope_NAME from the .cpp files below the current folder.
function(vramscope_component name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "DEPENDS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${ARG_EXCLUDE}")
  endif()
  if(sources)
    add_library(vramscope_${name} STATIC ${sources})
    target_link_libraries(vramscope_${name} PUBLIC vramscope_options ${ARG_DEPENDS})
  else()
    add_library(vramscope_${name} INTERFACE)
    target_link_libraries(vramscope_${name} INTERFACE vramscope_options ${ARG_DEPENDS})
  endif()
endfunction()

# The library headers that most files include. Parsing them takes longer than all the rest.
set(VRAMSCOPE_COMMON_HEADERS
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <set> <span> <sstream> <string>
  <variant> <vector> <llvm/ADT/DenseSet.h> <llvm/ADT/MapVector.h> <llvm/ADT/SetVector.h>
  <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h> <llvm/Support/FileSystem.h>
  <llvm/Support/FormatVariadic.h> <nlohmann/json.hpp>)

# vramscope_share_headers(OWNER target...): the targets use the precompiled header of OWNER.
function(vramscope_share_headers owner)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${owner})
  endforeach()
endfunction()
