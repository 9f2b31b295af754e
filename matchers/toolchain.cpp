#include "matchers/toolchain.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace vramscope {
namespace {

namespace fs = std::filesystem;

/// The models of the standard library are tested from this release of libstdc++ on.
constexpr int kOldestGcc = 11;

bool isPresent(const fs::path& path) { return llvm::sys::fs::exists(path.native()); }

/// The newest GCC of the machine whose C++ headers are installed too; empty if there is none.
fs::path newestGcc() {
  std::pair<int, fs::path> newest;
  std::error_code ignored;
  for (const char* home : {"/usr/lib/gcc", "/usr/lib64/gcc"}) {
    for (const fs::path& target : fs::directory_iterator(home, ignored)) {
      if (!target.filename().native().starts_with("x86_64-")) continue;
      for (const fs::path& release : fs::directory_iterator(target, ignored)) {
        int major = 0;
        if (llvm::to_integer(llvm::StringRef(release.filename().native()).split('.').first,
                             major) &&
            major >= kOldestGcc && isPresent(release / "crtbegin.o") &&
            isPresent("/usr/include/c++" / release.filename() / "vector"))
          newest = std::max(newest, {major, release});
      }
    }
  }
  return isPresent("/usr/include/stdio.h") ? newest.second : fs::path();
}

Toolchain findToolchain() {
  const fs::path bundle =
      fs::path(llvm::sys::fs::getMainExecutable(nullptr, nullptr)).parent_path().parent_path() /
      "share/vramscope/headers";
  if (!isPresent(bundle))
    return {{VRAMSCOPE_CLANG_DRIVER, "-resource-dir", VRAMSCOPE_CLANG_RESOURCES}, "/usr/include"};
  std::vector<std::string> command = {"/usr/bin/clang", "--no-default-config", "-resource-dir",
                                      bundle / "lib/clang/own"};
  if (const fs::path gcc = newestGcc(); !gcc.empty()) {
    llvm::append_values(command, "--sysroot=/", "--gcc-install-dir=" + gcc.native());
    return {command, "/usr/include"};
  }
  llvm::append_values(command, "--sysroot=" + bundle.native(), "-stdlib++-isystem",
                      bundle / "usr/include/c++/own", "-idirafter", "/usr/local/include",
                      "-idirafter", "/usr/include");
  return {command, bundle / "usr/include"};
}

}  // namespace

const Toolchain& toolchain() {
  static const Toolchain kFound = findToolchain();
  return kFound;
}

}  // namespace vramscope
