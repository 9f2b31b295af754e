// The library that CUDA loads through CUDA_INJECTION64_PATH. It subscribes to CUPTI's callbacks
// and appends every memory call to the file that VRAMSCOPE_TRACE names.

#include <cupti.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "decode.h"
#include "driver.h"
#include "links.h"
#include "record.h"
#include "stacks.h"

namespace vramscope::tracer {
namespace {

constexpr unsigned kTraceVersion = 1;
/// Between allocations, the driver is asked what the card holds after so many nanoseconds.
constexpr uint64_t kAskEvery = 10'000'000;

uint64_t nanoseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

/// "cudaMemcpy" for "cudaMemcpy_ptds", "cuMemAlloc" for "cuMemAlloc_v2".
std::string plainName(std::string_view function) {
  return std::string(function.substr(0, function.find('_')));
}

class Tracer {
 public:
  explicit Tracer(const char* path) : file_(path), stacks_(file_) {}

  const TraceFile& file() const { return file_; }
  const Decoders& decoders(CUpti_CallbackDomain domain) const {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_ : driver_;
  }

  void onCallback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                  const CUpti_CallbackData& data) {
    // The runtime calls the driver: of the calls in progress on a thread, the outermost one that
    // has a decoder is recorded.
    thread_local unsigned depth = 0;
    thread_local uint64_t start = 0;
    const auto decoder = decoders(domain).find(id);
    if (decoder == decoders(domain).end()) return;
    if (data.callbackSite == CUPTI_API_ENTER) {
      if (depth++ != 0) return;
      // What a library has loaded since the last call is highest before the next release.
      if (gives(data.functionName)) noteUsedMemory();
      start = nanoseconds();
    } else if (depth > 0) {
      if (--depth == 0) record(decoder->second, data, start);
    }
  }

 private:
  static bool gives(std::string_view function) {
    return function.find("Free") != std::string_view::npos ||
           function.find("Reset") != std::string_view::npos;
  }

  void record(Decoder decode, const CUpti_CallbackData& data, uint64_t start) {
    const uint64_t duration = nanoseconds() - start;
    const unsigned result = *static_cast<const unsigned*>(data.functionReturnValue);
    Call call = decode(data.functionParams, result == 0);
    if (call.elementsOf != 0) call.bytes *= cuda_.elementBytesOf(call.elementsOf);
    const Effects effects = result == 0 ? links_.follow(call) : Effects{{call}};
    if (call.op == nullptr) return;
    if (call.queued && std::string_view(call.op) != "launch")
      call.graph = cuda_.graphCapturing(streamOf(call, data.functionName));
    const size_t stack = stacks_.capture();
    for (const Call& made : effects.calls) {
      Record line = describe(made, data.functionName);
      line.number("result", result).number("stack", stack);
      if (call.graph != 0 && result == 0)
        links_.addNode(call, line);
      else
        write(line, start, duration);
    }
    for (const Record& node : effects.nodes) write(node, start + duration, 0);
    if (call.space != nullptr || nanoseconds() - asked_ > kAskEvery) noteUsedMemory();
  }

  static uint64_t streamOf(const Call& call, std::string_view function) {
    const bool perThread = call.stream == 0 && function.find("_ptsz") != std::string_view::npos;
    return perThread ? reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD) : call.stream;
  }

  Record describe(const Call& call, const char* function) {
    Record line;
    line.text("op", call.op).text("api", plainName(function).c_str());
    line.text("space", call.space).numberIfSet("bytes", call.bytes);
    line.numberIfSet("unpadded_bytes", call.unpaddedBytes);
    if (std::string_view(call.op) == "copy")
      addSides(line, call);
    else
      line.numberIfSet("address", call.address);
    line.numberIfSet("stream", call.stream).numberIfSet("gpu", describedDevice());
    return line;
  }

  void write(Record line, uint64_t start, uint64_t duration) const {
    line.number("thread", syscall(SYS_gettid));
    file_.write(line.number("start", start - epoch_).number("duration", duration));
  }

  /// Writes the driver's own figure for the calling thread's card, when that is its highest yet.
  void noteUsedMemory() {
    asked_ = nanoseconds();
    const uint64_t used = cuda_.usedMemory();
    const int device = cuda_.currentDevice();
    const std::scoped_lock lock(mutex_);
    if (used <= highest_[device]) return;
    highest_[device] = used;
    file_.write(Record().number("used", used).numberIfSet("gpu", device));
  }

  void addSides(Record& line, const Call& call) const {
    line.text("direction", call.direction);
    line.text("from", cuda_.memoryAt(call.source)).text("to", cuda_.memoryAt(call.address));
  }

  /// The calling thread's card, whose properties are written when it is first seen.
  int describedDevice() {
    const int device = cuda_.currentDevice();
    const std::scoped_lock lock(mutex_);
    if (described_.insert(device).second) file_.write(cuda_.describe(device));
    return device;
  }

  const TraceFile file_;
  const Driver cuda_;
  const Decoders runtime_ = runtimeDecoders();
  const Decoders driver_ = driverDecoders();
  const uint64_t epoch_ = nanoseconds();
  Stacks stacks_;
  std::mutex mutex_;
  std::set<int> described_;
  Links links_;
  std::map<int, uint64_t> highest_;
  std::atomic<uint64_t> asked_ = 0;
};

void CUPTIAPI onCallback(void* tracer, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         const void* data) {
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const int programErrno = errno;
  static_cast<Tracer*>(tracer)->onCallback(domain, id,
                                           *static_cast<const CUpti_CallbackData*>(data));
  errno = programErrno;
}

std::string cuptiName() { return "libcupti.so." + std::to_string(CUDA_VERSION / 1000); }

/// CUPTI is seldom on the loader's path, so it is opened by hand and not linked.
void* openCupti() {
  if (void* library = dlopen(cuptiName().c_str(), RTLD_LAZY)) return library;
  const std::initializer_list<const char*> toolkits = {std::getenv("CUDA_HOME"),
                                                       std::getenv("CUDA_PATH"), "/usr/local/cuda"};
  for (const char* toolkit : toolkits) {
    if (toolkit == nullptr) continue;
    for (const char* folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      if (void* library = dlopen((toolkit + (folder + cuptiName())).c_str(), RTLD_LAZY))
        return library;
  }
  return nullptr;
}

/// Returns why tracing cannot start, or nothing.
std::string subscribe(Tracer& tracer) {
  void* cupti = openCupti();
  if (cupti == nullptr)
    return "cannot load " + cuptiName() + "; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH";
  const auto join = reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(cupti, "cuptiSubscribe"));
  const auto enable =
      reinterpret_cast<decltype(&cuptiEnableCallback)>(dlsym(cupti, "cuptiEnableCallback"));
  if (join == nullptr || enable == nullptr) return cuptiName() + " has no callback API";

  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult result = join(&subscriber, onCallback, &tracer); result != CUPTI_SUCCESS)
    return "CUPTI refused the tracer with error " + std::to_string(result) +
           "; it takes one subscriber, so run without Nsight, cuda-gdb or another profiler";
  for (const CUpti_CallbackDomain domain :
       {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API})
    for (const auto& [id, decoder] : tracer.decoders(domain)) enable(1, subscriber, domain, id);
  return "";
}

void complain(const std::string& problem) {
  std::fputs(("vramscope tracer: " + problem + "\n").c_str(), stderr);
}

void start() {
  const char* path = std::getenv("VRAMSCOPE_TRACE");
  if (path == nullptr || *path == '\0') {
    complain("set VRAMSCOPE_TRACE to the file that is to hold the trace");
    return;
  }
  // Never destroyed: static destructors of the program still call CUDA.
  static auto* const tracer = new Tracer(path);
  if (!tracer->file().isOpen()) {
    complain(std::string("cannot write ") + path);
    return;
  }
  tracer->file().write(Record()
                           .text("format", "vramscope-trace")
                           .number("version", kTraceVersion)
                           .text("program", programPath().c_str()));
  if (const std::string problem = subscribe(*tracer); !problem.empty()) {
    complain(problem);
    tracer->file().write(Record().text("error", problem.c_str()));
  }
}

}  // namespace
}  // namespace vramscope::tracer

/// Called by the driver while it initialises. The program runs on whether or not tracing started.
// NOLINTNEXTLINE(readability-identifier-naming): CUDA looks for this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::once_flag started;
  std::call_once(started, vramscope::tracer::start);
  return 1;
}
