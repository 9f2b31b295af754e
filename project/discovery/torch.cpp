#include "project/discovery/torch.h"

#include <llvm/ADT/STLExtras.h>

#include <cstdlib>

#include "matchers/file_names.h"
#include "support/error.h"

namespace vramscope {
namespace {

bool hasHeaders(const Path& folder) { return isFile(folder / "include/ATen/core/TensorBody.h"); }

std::vector<Path> candidatesFor(const UnitRequest& unit) {
  std::vector<Path> folders;
  for (const llvm::StringRef flag : unit.flags) {
    llvm::StringRef folder = flag;
    if (!folder.consume_front("-I")) folder.consume_front("-isystem");
    if (folder.rtrim('/').ends_with("include"))
      folders.push_back(resolvePath(unit.directory, folder.rtrim('/').str()).parent_path());
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const char* prefix = std::getenv(variable);
    if (prefix == nullptr || !isFolder(Path(prefix) / "lib")) continue;
    for (const Path& python : listFolder(Path(prefix) / "lib"))
      folders.push_back(python / "site-packages/torch");
    folders.emplace_back(prefix);
  }
  return folders;
}

}  // namespace

std::optional<Path> findTorch(const UnitRequest& unit, const std::optional<Path>& given,
                              bool isNeeded) {
  if (given && !hasHeaders(*given))
    throw UserError("the dependency torch at " + given->string() +
                    " has no include/ATen/core/TensorBody.h; give the folder that holds include/");
  if (given) return given;
  const std::vector<Path> folders = candidatesFor(unit);
  if (const auto found = llvm::find_if(folders, hasHeaders); found != folders.end()) return *found;
  if (!isNeeded) return std::nullopt;
  throw UserError(Path(unit.file).filename().string() +
                  " needs PyTorch's headers, and a build for the CPU will do. Activate the "
                  "environment that has PyTorch, or add\n"
                  "  --dep torch=\"$(python -c 'import torch; print(torch.__path__[0])')\"");
}

void useTorch(UnitRequest& unit, const Path& folder) {
  const std::string standIns = std::string(kBuiltinFolder) + "/torch";
  unit.flags.insert(unit.flags.begin(), {"-I", standIns});
  llvm::append_values(unit.flags, "-isystem", (folder / "include").string(), "-isystem",
                      (folder / "include/torch/csrc/api/include").string(), "-include",
                      standIns + "/vramscope/operators.h");
  if (llvm::none_of(unit.flags, [](llvm::StringRef flag) { return flag.starts_with("-std="); }))
    unit.flags.emplace_back("-std=c++20");
}

}  // namespace vramscope
