// The tables of CUDA's and the libraries' functions, held against the headers that declare them.

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>

#include <map>
#include <set>

#include "analyzer/program/libraries.h"
#include "support/resources.h"

namespace vramscope::cuda {
namespace {

/// The functions that a header declares after their result or their calling convention.
void addDeclared(llvm::StringRef text, std::set<std::string>& names) {
  static const llvm::Regex kName(
      "(API|Status_t|Error_t|Result_t|result|fftwf?_plan)[[:space:]]+"
      "((cu|nccl|nvrtc|fftw)[A-Za-z0-9_]+)[[:space:]]*\\(");
  for (llvm::SmallVector<llvm::StringRef> found; !text.empty();) {
    const auto [declaration, rest] = text.split(';');
    const size_t comment = declaration.rfind("*/");
    if (kName.match(declaration.substr(comment == llvm::StringRef::npos ? 0 : comment), &found))
      names.insert(found[2].str());
    text = rest;
  }
}

/// Those of the built-in headers, and of the toolkit's where one is installed.
const std::set<std::string>& declared() {
  static const std::set<std::string> kNames = [] {
    std::set<std::string> names;
    for (const char* header : {"cuda/cuda_runtime_api.h", "cuda/cuda_runtime.h", "cuda/cuda.h"})
      addDeclared(resource(header), names);
    for (const char* header :
         {"cuda.h",       "cuda_runtime.h", "cuda_runtime_api.h", "cuda_gl_interop.h",
          "cublas_api.h", "cublasLt.h",     "cublasXt.h",         "cufft.h",
          "cufftXt.h",    "cufftw.h",       "curand.h",           "cusparse.h",
          "cusolverDn.h", "cusolverSp.h",   "cusolverRf.h",       "cusolverMg.h",
          "cudnn_ops.h",  "cudnn_cnn.h",    "cudnn_adv.h",        "cudnn_graph.h",
          "nccl.h",       "nvrtc.h"})
      if (const auto file =
              llvm::MemoryBuffer::getFile(llvm::Twine("/usr/local/cuda/include/") + header))
        addDeclared((*file)->getBuffer(), names);
    std::erase_if(names, [](const std::string& name) { return findApi(name, 0) != nullptr; });
    return names;
  }();
  return kNames;
}

TEST(Tables, KnowEveryDeclaredFunction) {
  ASSERT_FALSE(declared().empty());
  for (const std::string& name : declared()) EXPECT_FALSE(listingsOf(name).empty()) << name;
}

TEST(Tables, NoGlobIsHiddenByOthers) {
  std::map<llvm::StringRef, bool> decides;
  for (const std::string& name : declared()) {
    const std::vector<Listing> listings = listingsOf(name);
    for (const Listing& listing : listings) decides[listing.glob] |= listing.api == listings[0].api;
  }
  for (const auto& [glob, holds] : decides) EXPECT_TRUE(holds) << glob.str();
}

TEST(Tables, WhatOnlyAsksOrDestroysIsNoGap) {
  const llvm::Regex harmless(
      "(Destroy|SetStream|GetStream|GetVersion|CreateDn(Vec|Mat))$|_bufferSize");
  for (const std::string& name : declared()) {
    const std::vector<Listing> listings = listingsOf(name);
    if (harmless.match(name) && !listings.empty() && listings[0].api != nullptr)
      EXPECT_FALSE(listings[0].api->isNoted()) << name;
  }
}

TEST(Tables, WhatIsNamedAsAnAllocatorIsNeverPassedOver) {
  const llvm::Regex allocates("(Malloc|Alloc)(Async|Host|Managed|Pitch|Array)?$");
  for (const std::string& name : declared()) {
    const std::vector<Listing> listings = listingsOf(name);
    if (allocates.match(name) && !listings.empty())
      EXPECT_TRUE(listings[0].api != nullptr && listings[0].api->isNoted()) << name;
  }
}

}  // namespace
}  // namespace vramscope::cuda
