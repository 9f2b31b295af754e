#include "harness/libraries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <array>

namespace vramscope::harness {
namespace {

/// Each starts the name of a library after "lib", and the names of its functions.
constexpr std::array<llvm::StringLiteral, 12> kVendorLibraries = {
    "cublas",   "cudnn",    "cufft", "cufile", "curand",  "cusolver",
    "cusparse", "cutensor", "nccl",  "npp",    "nvinfer", "nvjpeg"};
constexpr std::array<llvm::StringLiteral, 5> kSystemLibraries = {"libc.so", "libc-", "libpthread",
                                                                 "libstdc++", "ld-"};

llvm::StringRef vendorOf(llvm::StringRef name) {
  for (const llvm::StringRef library : kVendorLibraries)
    if (name.starts_with(library)) return library;
  return "";
}

llvm::StringRef vendorOf(const Module& module) {
  llvm::StringRef name = llvm::sys::path::filename(module.path);
  return name.consume_front("lib") ? vendorOf(name) : "";
}

/// A vendor's library linked statically, or Thrust, whose algorithms allocate and wait on their
/// own.
std::string linkedLibraryOf(const Stack& stack) {
  for (const SourceFrame& frame : stack.frames) {
    const llvm::StringRef file = frame.file;
    if (file.empty() && !vendorOf(frame.function).empty()) return vendorOf(frame.function).str();
    if (file.contains("/thrust/") || file.contains("/cub/")) return "thrust";
    if (!file.empty() && !file.ends_with("cuda_runtime.h")) break;
  }
  return "";
}

}  // namespace

bool isClosedModule(const Module& module) {
  const llvm::StringRef name = llvm::sys::path::filename(module.path);
  return !vendorOf(module).empty() || llvm::any_of(kSystemLibraries, [&](llvm::StringRef start) {
    return name.starts_with(start);
  });
}

std::string libraryOf(const Trace& trace, const Stack& stack) {
  if (stack.addresses.empty()) return "";
  const llvm::StringRef vendor = vendorOf(trace.modules[stack.addresses.front().module]);
  return vendor.empty() ? linkedLibraryOf(stack) : vendor.str();
}

}  // namespace vramscope::harness
