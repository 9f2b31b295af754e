#include "tests/differential/settings.h"

#include <cstdlib>
#include <filesystem>

#include "support/files.h"

namespace vramscope::test {

namespace fs = std::filesystem;

uint64_t numberSetting(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoull(text);
}

std::string programUnderTest() {
  const char* path = std::getenv("VRAMSCOPE_PROGRAM");
  return path == nullptr ? "vramscope" : "'" + fs::absolute(path).string() + "'";
}

std::string keepFailure(const std::string& name, const std::string& content) {
  const fs::path path = fs::path(VRAMSCOPE_BINARY_DIR) / "differential" / name;
  fs::create_directories(path.parent_path());
  writeFileAtomically(path, content);
  return path.string();
}

}  // namespace vramscope::test
