vramscope_component(matchers DEPENDS vramscope_analyzer ${CLANG_CPP_LIBRARY})

# Clang finds the C++ standard library from where its driver would stand; the driver is never run.
target_compile_definitions(vramscope_matchers PRIVATE
  VRAMSCOPE_CLANG_DRIVER="${LLVM_TOOLS_BINARY_DIR}/clang"
  VRAMSCOPE_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
target_precompile_headers(vramscope_matchers PRIVATE clang.h)
