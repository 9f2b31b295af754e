vramscope_component(analyzer
  DEPENDS vramscope_support nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
