#include "matchers/source_index.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace vramscope {
namespace {

/// Whether the code of a standard header is run. The rest is mostly compiled into the library, or
/// leads to the system: text, streams, threads and files. It has models, or only its declarations.
bool isInterpretedStandardHeader(llvm::StringRef name) {
  static const llvm::StringSet<> kUnread = {"atomic",
                                            "atomic_base.h",
                                            "atomic_futex.h",
                                            "barrier",
                                            "charconv",
                                            "condition_variable",
                                            "exception_ptr.h",
                                            "filesystem",
                                            "format",
                                            "iomanip",
                                            "latch",
                                            "nested_exception.h",
                                            "print",
                                            "semaphore",
                                            "stop_token",
                                            "string_conversions.h",
                                            "this_thread_sleep.h",
                                            "typeinfo"};
  static constexpr auto kUnreadParts = std::to_array<llvm::StringRef>(
      {"basic_string", "stream", "ios", "locale", "codecvt", "ctype", "random", "uniform_int",
       "regex", "fs_", "gthr", "atomic_", "chrono_io", "specfun"});
  if (name == "streambuf_iterator.h" || name == "stream_iterator.h") return true;
  return !kUnread.contains(name) &&
         llvm::none_of(kUnreadParts, [&](llvm::StringRef part) { return name.contains(part); });
}

/// The toolkit headers that build plain values such as dim3 and cudaExtent.
bool isInterpretedToolkitHeader(llvm::StringRef name) {
  return name == "vector_types.h" || name == "vector_functions.h" ||
         name == "vector_functions.hpp" || name == "driver_functions.h";
}

bool isOfTorch(llvm::StringRef name) {
  return llvm::is_contained({"ATen", "c10", "torch", "caffe2"}, name.split('/').first);
}

/// The other headers have plain values, such as types, sizes and messages.
bool mayUseCardInTorch(llvm::StringRef name) {
  if (name.starts_with("c10/util/") || name.starts_with("torch/headeronly/") ||
      name == "ATen/Context.h")
    return false;
  return !name.starts_with("c10/core/") || name.contains("Impl") || name.contains("Storage") ||
         name.contains("Allocator");
}

bool isBelow(llvm::StringRef path, llvm::StringRef folder) {
  return !folder.empty() && path.consume_front(folder) && path.starts_with("/");
}

}  // namespace

bool isDeviceOnly(const clang::FunctionDecl* function) {
  if (function->hasAttr<clang::CUDAGlobalAttr>()) return true;
  return function->hasAttr<clang::CUDADeviceAttr>() && !function->hasAttr<clang::CUDAHostAttr>();
}

const SourceIndex::File& SourceIndex::file(clang::FileID id) {
  static const File kNowhere;
  if (id.isInvalid()) return kNowhere;
  std::unique_ptr<File>& entry = files_[id];
  if (!entry) entry = std::make_unique<File>(classify(id));
  return *entry;
}

SourceIndex::File SourceIndex::classify(clang::FileID id) const {
  const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(id);
  if (!entry) return {};
  const std::string full = names_.absolute(entry->getName());
  const llvm::StringRef path = full;
  const llvm::StringRef name = llvm::sys::path::filename(path);
  const std::string builtin(kBuiltinFolder);

  if (isBelow(path, builtin + "/prelude") || isBelow(path, builtin + "/runtime") ||
      isBelow(path, builtin + "/torch") || isBelow(path, builtin + "/stand-ins/boost") ||
      (isBelow(path, builtin) && name == "util_allocator.cuh"))
    return {ir::Origin::System, true, {}};
  if (path.contains("/include/c++/") || path.contains("/cuda_wrappers/"))
    return {ir::Origin::System, isInterpretedStandardHeader(name), {}};
  if (path.contains("/lib/clang/") || isBelow(path, builtin + "/fallback")) return {};
  // Debian puts the toolkit's headers beside the C library's, so there the name has to tell.
  const bool toolkitName = (name.starts_with("cu") && !name.starts_with("curl") &&
                            !name.starts_with("curses") && !name.starts_with("cups")) ||
                           name.starts_with("nv") || path.contains("/thrust/") ||
                           path.contains("/cub/") || path.contains("/cuda/") ||
                           isInterpretedToolkitHeader(name);
  if (isBelow(path, builtin) ||
      (isBelow(path, toolkit_) && (toolkit_ != "/usr/include" || toolkitName)))
    return {ir::Origin::Toolkit, isInterpretedToolkitHeader(name), {}};
  // PyTorch may be installed inside the project, in a virtual environment.
  for (const std::string& folder : libraries_)
    if (const llvm::StringRef own = path.substr(folder.size() + 1);
        isBelow(path, folder) && isOfTorch(own))
      return {ir::Origin::System, true, own.str(), mayUseCardInTorch(own)};
  if (names_.inRoot(full) || !sources_.isInSystemHeader(sources_.getLocForStartOfFile(id)))
    return {ir::Origin::User, true, names_.display(full)};
  for (const std::string& folder : libraries_) {
    if (!isBelow(path, folder)) continue;
    // A second spelling of the toolkit's folder, or a copy of its template libraries.
    if (path.contains("/thrust/") || path.contains("/cub/") || path.contains("/cuda/std/") ||
        (toolkitName && llvm::sys::fs::exists(folder + "/cuda_runtime_api.h")))
      return {ir::Origin::Toolkit, isInterpretedToolkitHeader(name), {}};
    if (!path.contains("/usr/include/") && !llvm::sys::fs::exists(folder + "/stdio.h"))
      return {ir::Origin::System, true, path.drop_front(folder.size() + 1).str(), true};
  }
  return {ir::Origin::System, true, {}};
}

}  // namespace vramscope
