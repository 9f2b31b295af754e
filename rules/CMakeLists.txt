vramscope_component(rules DEPENDS vramscope_analyzer vramscope_rust ${Z3_LIBRARY})
target_include_directories(vramscope_rules SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
