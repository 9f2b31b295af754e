# Builds as a part of vramscope, or alone on a GPU host: cmake -S harness/tracer -B build
cmake_minimum_required(VERSION 3.16)
project(vramscope_tracer LANGUAGES CXX)

set(toolkit_hints ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH)
find_program(VRAMSCOPE_NVCC nvcc HINTS ${toolkit_hints} PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(VRAMSCOPE_NVCC)
  get_filename_component(nvcc_folder ${VRAMSCOPE_NVCC} DIRECTORY)
  list(APPEND toolkit_hints ${nvcc_folder}/..)
endif()
find_path(VRAMSCOPE_CUDA_INCLUDE cuda.h HINTS ${toolkit_hints} PATH_SUFFIXES include)
find_path(VRAMSCOPE_CUPTI_INCLUDE cupti.h HINTS ${toolkit_hints}
          PATH_SUFFIXES include extras/CUPTI/include)

if(NOT VRAMSCOPE_CUDA_INCLUDE OR NOT VRAMSCOPE_CUPTI_INCLUDE)
  set(problem "the tracer needs cuda.h and cupti.h; set CUDA_HOME to a CUDA toolkit")
  if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "${problem}")
  endif()
  message(STATUS "Building without `vramscope trace`: ${problem}")
  return()
endif()

add_library(vramscope-tracer MODULE
  decode.cpp driver.cpp links.cpp record.cpp stacks.cpp tracer.cpp)
set_target_properties(vramscope-tracer PROPERTIES
  CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_include_directories(vramscope-tracer SYSTEM PRIVATE
  ${VRAMSCOPE_CUDA_INCLUDE} ${VRAMSCOPE_CUPTI_INCLUDE})
target_compile_options(vramscope-tracer PRIVATE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${VRAMSCOPE_WERROR}>:-Werror>)
target_link_libraries(vramscope-tracer PRIVATE ${CMAKE_DL_LIBS})

include(GNUInstallDirs)
install(TARGETS vramscope-tracer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/vramscope)
