include(GNUInstallDirs)

vramscope_component(harness DEPENDS vramscope_reports ${CMAKE_DL_LIBS} EXCLUDE "/harness/tracer/")

# `trace` looks for the tracer relative to the program, so that an installation can be moved.
set(tracer_folder ${CMAKE_INSTALL_LIBDIR}/vramscope)
cmake_path(ABSOLUTE_PATH tracer_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE tracer_from_program)
cmake_path(RELATIVE_PATH tracer_from_program BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(vramscope_harness PRIVATE
  VRAMSCOPE_TRACER_FOLDER="${tracer_from_program}")

add_subdirectory(tracer)
