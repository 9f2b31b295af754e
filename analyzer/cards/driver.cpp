#include "analyzer/cards/driver.h"

#include <llvm/Support/MathExtras.h>

#include <toml++/toml.h>
#include <algorithm>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include "support/resources.h"

namespace vramscope::cards {
namespace {

uint64_t contextFor(uint64_t threads) {
  return llvm::SaturatingMultiply(driver().context, threads) / driver().contextThreads;
}

}  // namespace

const Driver& driver() {
  static const Driver kDriver = [] {
    const toml::table table = toml::parse(resource("footprint.toml"));
    auto figure = [&](const char* key) { return table.at_path(key).value_or(uint64_t{0}); };
    return Driver{.page = figure("page"),
                  .smallAlignment = figure("small_alignment"),
                  .poolChunk = figure("pool_chunk"),
                  .pinnedForOne = figure("pinned_for_one"),
                  .stream = figure("stream"),
                  .pendingLaunch = figure("pending_launch"),
                  .context = figure("context.measured"),
                  .contextThreads = figure("context.measured_threads"),
                  .stack = figure("context.stack"),
                  .mostStack = figure("context.most_stack"),
                  .heap = figure("context.heap"),
                  .deviceRuntime = figure("context.device_runtime"),
                  .mostThreads = figure("context.most_threads"),
                  .likelyKernels = figure("kernels.likely"),
                  .mostKernels = figure("kernels.most")};
  }();
  return kDriver;
}

Hardware hardwareOf(std::span<const Setting> settings) {
  auto last = [&](llvm::StringRef name) -> Amount {
    for (const Setting& setting : llvm::reverse(settings))
      if (setting.name == name)
        return std::visit([](auto value) { return value > 0 ? static_cast<uint64_t>(value) : 0; },
                          setting.value);
    return {};
  };
  Hardware hardware{last("totalGlobalMem")};
  hardware.isAmd = last("gcnArch").has_value();
  const Amount processors = last("multiProcessorCount");
  const Amount threads = last("maxThreadsPerMultiProcessor");
  if (processors && threads) hardware.threads = llvm::SaturatingMultiply(*processors, *threads);
  return hardware;
}

uint64_t Hardware::likelyContext() const { return contextFor(likelyThreads()); }

uint64_t Hardware::mostContext() const {
  return std::max(driver().context, contextFor(mostThreads()));
}

}  // namespace vramscope::cards
