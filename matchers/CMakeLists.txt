vramscope_component(matchers DEPENDS vramscope_analyzer ${CLANG_CPP_LIBRARY})
