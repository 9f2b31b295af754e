vramscope_component(support)

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/resources.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DDATA=${PROJECT_SOURCE_DIR}/data -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${data_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  COMMENT "Embedding data/" VERBATIM)
target_sources(vramscope_support PRIVATE ${embedded})
target_include_directories(vramscope_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(vramscope_support PRIVATE VRAMSCOPE_VERSION="${PROJECT_VERSION}")
