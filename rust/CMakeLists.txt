set(VRAMSCOPE_PACKAGES ${PROJECT_BINARY_DIR}/packages CACHE PATH "Where tree-sitter is unpacked")
include(${PROJECT_SOURCE_DIR}/cmake/TreeSitter.cmake)

set(runtime ${tree_sitter_dir}/vendor/tree-sitter/lib)
add_library(vramscope_tree_sitter STATIC
  ${runtime}/src/lib.c ${tree_sitter_rust_dir}/src/parser.c ${tree_sitter_rust_dir}/src/scanner.c)
target_include_directories(vramscope_tree_sitter SYSTEM PUBLIC ${runtime}/include
                                                 PRIVATE ${runtime}/src)
target_compile_options(vramscope_tree_sitter PRIVATE -w)
install(FILES ${tree_sitter_dir}/LICENSE
        DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME tree-sitter.LICENSE)
install(FILES ${tree_sitter_rust_dir}/LICENSE
        DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME tree-sitter-rust.LICENSE)

vramscope_component(rust DEPENDS vramscope_analyzer)
target_link_libraries(vramscope_rust PRIVATE vramscope_tree_sitter)
