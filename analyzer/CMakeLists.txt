vramscope_component(analyzer
  DEPENDS vramscope_support nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_precompile_headers(vramscope_analyzer PRIVATE
  <deque> <functional> <map> <set> <span> <string> <variant> <vector>
  <llvm/ADT/DenseSet.h> <llvm/ADT/SetVector.h> <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h>)
