#include <gmock/gmock.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "support/files.h"

namespace vramscope::test {
namespace {

namespace fs = std::filesystem;

/// The folders of analyzer/; each may include those before it. The empty one is analyzer/ itself.
constexpr auto kLayers = std::to_array<llvm::StringRef>(
    {"", "json", "cards", "ir", "symbolic", "program", "summaries", "state", "models", "cuda",
     "library", "interpreter", "mapping"});

ptrdiff_t layerOf(llvm::StringRef file) {
  return llvm::find(kLayers, file.contains('/') ? file.split('/').first : "") - kLayers.begin();
}

TEST(Layers, IncludesRunOneWay) {
  const fs::path root = fs::path(VRAMSCOPE_SOURCE_DIR) / "analyzer";
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(root)) {
    if (!file.is_regular_file()) continue;
    const std::string name = file.path().lexically_relative(root);
    ASSERT_LT(layerOf(name), std::ssize(kLayers)) << name << " is in no layer";
    const std::string text = readFile(file.path());
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      if (!line.consume_front("#include \"analyzer/")) continue;
      EXPECT_LE(layerOf(line), layerOf(name)) << name << " includes " << line.str();
    }
  }
}

}  // namespace
}  // namespace vramscope::test
