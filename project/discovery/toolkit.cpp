#include "project/discovery/toolkit.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Threading.h>

#include "support/error.h"

namespace vramscope {
namespace {

/// Partial installations, such as the runtime's package alone, lack the compiler's own headers.
bool hasCudaHeaders(const Path& include) {
  return isFile(include / "cuda_runtime.h") && isFile(include / "crt" / "host_config.h");
}

Path headersOf(const Path& toolkit) {
  if (toolkit.empty()) return {};
  std::vector<Path> candidates{toolkit / "include", toolkit};
  for (const Path& target : listFolder(toolkit / "targets"))
    candidates.push_back(target / "include");
  for (const Path& include : candidates)
    if (hasCudaHeaders(include)) return resolvePath(".", include);
  return {};
}

Path toolkitOfNvcc() {
  const llvm::ErrorOr<std::string> nvcc = llvm::sys::findProgramByName("nvcc");
  return nvcc ? resolvePath(".", *nvcc).parent_path().parent_path() : Path();
}

}  // namespace

Path findToolkit(const RunConfig& run, const Path& hint) {
  if (!run.toolkit.value_or(true)) return {};
  if (run.cudaPath) {
    Path include = headersOf(*run.cudaPath);
    if (include.empty())
      throw UserError(
          run.cudaPath->string() +
          " is no CUDA toolkit: it lacks include/cuda_runtime.h or include/crt; correct "
          "--cuda-path, or pass --no-toolkit to use the built-in declarations");
    return include;
  }
  // Debian's nvidia-cuda-toolkit puts its headers in /usr/include.
  for (const Path& toolkit :
       {hint, Path(environment("CUDA_HOME")), Path(environment("CUDA_PATH")), toolkitOfNvcc(),
        Path("/usr/local/cuda"), Path("/opt/cuda"), Path("/usr")})
    if (Path include = headersOf(toolkit); !include.empty()) return include;
  return {};
}

Path cacheFolder(const RunConfig& run) {
  if (!run.cache.value_or(true)) return {};
  if (const std::string chosen = environment("VRAMSCOPE_CACHE_DIR"); !chosen.empty())
    return resolvePath(".", chosen);
  llvm::SmallString<128> caches;
  if (!llvm::sys::path::cache_directory(caches) || caches.empty()) return {};
  return Path(caches.str().str()) / "vramscope";
}

unsigned jobCount(const RunConfig& run) {
  return run.jobs.value_or(llvm::hardware_concurrency().compute_thread_count());
}

FrontendOptions frontendOptions(const RunConfig& run, const Path& toolkitInclude) {
  return {
      .toolkitInclude = toolkitInclude, .cacheDirectory = cacheFolder(run), .jobs = jobCount(run)};
}

}  // namespace vramscope
