# `cmake --install`, and a .deb from `cpack`.

# Without the second property CMake pads the built program's search path with an empty entry, which
# would load libraries from whichever checkout it is run in.
set_target_properties(vramscope PROPERTIES
  INSTALL_RPATH ${LLVM_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS vramscope)
install(DIRECTORY schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/vramscope)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# Has the program write its completion script for SHELL, and installs that as NAME in FOLDER.
function(vramscope_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  add_custom_command(OUTPUT ${script}
    COMMAND vramscope completion ${shell} > ${script}
    DEPENDS vramscope
    COMMENT "Writing the completion for ${shell}" VERBATIM)
  add_custom_target(completion_${shell} ALL DEPENDS ${script})
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name} OPTIONAL)
endfunction()

vramscope_completion(bash bash-completion/completions vramscope)
vramscope_completion(fish fish/vendor_completions.d vramscope.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The vramscope developers")
set(CPACK_PACKAGE_DESCRIPTION
  "Maps every GPU allocation of a CUDA project from its source, predicts sizes and
the peak, finds lifetime bugs, and stops changes that allocate inside a lock.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The tracer's CUDA libraries are no Debian packages, so the list is written out. The analysis
# reads Clang's own headers and those of the C++ library.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libc6, libstdc++6 (>= 12), libllvm22, libclang-cpp22, libclang-common-22-dev, \
libtomlplusplus3, libz3-4, libc6-dev, libstdc++-12-dev | libstdc++-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
include(CPack)
