#include "analyzer/program/hip_names.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace vramscope::hip {
namespace {

struct Pair {
  llvm::StringRef cuda;
  llvm::StringRef hip;
};

/// Names that HIP spells in its own way. data/hip/hip/hip_runtime_api.h has its further aliases.
constexpr auto kNames = std::to_array<Pair>({{"cudaMallocHost", "hipHostMalloc"},
                                             {"cudaFreeHost", "hipHostFree"},
                                             {"cudaDeviceProp", "hipDeviceProp_t"},
                                             {"cudaDeviceAttr", "hipDeviceAttribute_t"},
                                             {"cudaPointerAttributes", "hipPointerAttribute_t"}});

/// The first that fits holds.
constexpr auto kPrefixes = std::to_array<Pair>({{"cudaDevAttr", "hipDeviceAttribute"},
                                                {"cuda", "hip"},
                                                {"CUDA_R_", "HIP_R_"},
                                                {"CUDA_C_", "HIP_C_"},
                                                {"cublas", "hipblas"},
                                                {"CUBLAS", "HIPBLAS"},
                                                {"cufft", "hipfft"},
                                                {"CUFFT", "HIPFFT"},
                                                {"curand", "hiprand"},
                                                {"CURAND", "HIPRAND"},
                                                {"__nv_", "__hip_"}});

bool isNamePart(char c) { return llvm::isAlnum(c) || c == '_'; }

bool isOfRuntime(llvm::StringRef name, llvm::StringRef prefix) {
  return name.consume_front(prefix) && !name.empty() && llvm::isUpper(name.front());
}

}  // namespace

std::string nameFor(llvm::StringRef cudaName) {
  if (cudaName.starts_with("cuda") && !isOfRuntime(cudaName, "cuda")) return "";
  for (const auto& [cuda, hip] : kNames)
    if (cudaName == cuda) return hip.str();
  for (const auto& [cuda, hip] : kPrefixes)
    if (cudaName.consume_front(cuda)) return (hip + cudaName).str();
  return "";
}

std::string cudaNameOf(llvm::StringRef name) {
  if (!isOfRuntime(name, "hip")) return name.str();
  for (const auto& [cuda, hip] : kNames)
    if (name == hip) return cuda.str();
  name.consume_front("hip");
  return "cuda" + name.str();
}

std::string reworded(llvm::StringRef text) {
  std::string result;
  while (!text.empty()) {
    const llvm::StringRef word =
        isNamePart(text.front()) ? text.take_while(isNamePart) : text.take_front();
    result += isOfRuntime(word, "cuda") ? nameFor(word) : word.str();
    text = text.drop_front(word.size());
  }
  return result;
}

}  // namespace vramscope::hip
