#include "tests/reports/sample_map.h"

#include <algorithm>

namespace vramscope::test {
namespace {

const LockState kLock = {"gpu_lock",
                         "card_mutex",
                         Held::Always,
                         {"src/prove.cu", 10, 3},
                         "its thread is started and joined while `gpu_lock` is held"};

Event perProof(const std::string& id, Op op, const std::string& api, unsigned line,
               uint64_t count = 1, Amount bytes = {}) {
  Event event{
      .id = id, .op = op, .api = api, .variable = op == Op::Sync ? "" : id, .entry = "prove"};
  event.path = {{{"src/prove.cu", 11, 3}, "prove", 40, 5, true},
                {{"src/prove.cu", line, 5}, "prove", line, 30},
                {{"lib/gpu.h", 7, 9}, "Gpu::call"}};
  event.userFrame = 1;
  event.locks = {kLock};
  event.count = event.steadyCount = count;
  if (bytes) {
    event.size = {.expr = std::to_string(*bytes), .bytes = bytes};
    event.totalBytes = event.steadyTotalBytes = count * *bytes;
    event.total = event.steadyTotal = {event.totalBytes.value_or(0), event.totalBytes};
  }
  if (op == Op::Alloc) event.space = Space::Device;
  return event;
}

Event upload(const std::string& id, unsigned line, uint64_t count, HostMemory memory) {
  Event event = perProof(id, Op::Copy, "cudaMemcpyAsync", line, count, kGiB);
  event.direction = Direction::HostToDevice;
  event.hostMemory = memory;
  return event;
}

std::vector<Event> sampleEvents() {
  Event table = perProof("table", Op::Alloc, "cudaHostAlloc", 3, 1, 2 * kGiB);
  table.entry = "set_up";
  table.space = Space::Pinned;
  table.phase = Phase::Init;
  table.locks = {};
  table.keptBy = "caller";

  Event cache = perProof("d_cache", Op::Alloc, "cudaMalloc", 14, 1, 4 * kGiB);
  cache.phase = Phase::FirstUse;
  cache.phaseReason = "a global keeps it";
  cache.steadyCount = cache.steadyTotalBytes = 0;
  cache.steadyTotal = {0, 0};
  cache.keptBy = "global";

  Event work = perProof("d_work", Op::Alloc, "cudaMallocAsync", 20, 1, 8 * kGiB);
  work.wrapper = "Gpu::acquire";
  work.size = {"domain_size * 32",
               8 * kGiB,
               {},
               {},
               {{"domain_size", "1 << lg", {"src/prove.cu", 18, 3}, "268435456"}},
               "8 GiB if roomy, else 4 GiB",
               "5ca1ab1e",
               {"lg"}};
  work.stream = "gpu.stream";
  work.freedBy = {"release"};
  work.hoistable = true;

  Event dense = perProof("d_dense", Op::Alloc, "cudaMalloc", 22, 0, kGiB);
  dense.condition = "!split";

  Event wait = perProof("wait", Op::Sync, "cudaStreamSynchronize", 27, 8);
  wait.inLoop = wait.blocking = true;
  wait.countExpr = "batches";

  Event release = perProof("release", Op::Free, "cudaFreeAsync", 30);
  release.scopeEnd = true;
  Event rescue = perProof("rescue", Op::Sync, "cudaDeviceSynchronize", 35, 0);
  rescue.errorPath = true;
  return {table,
          cache,
          work,
          dense,
          upload("d_witness", 24, 3, HostMemory::Pageable),
          upload("d_points", 26, 8, HostMemory::Pinned),
          wait,
          release,
          rescue};
}

}  // namespace

Map sampleMap() {
  Map map{.toolVersion = "0.1.0",
          .profile = "sample",
          .unit = "proof",
          .scenario = "large",
          .device = "h100"};
  map.dependencies = {{"lib", "1.2.3", "the vendor folder"}};
  map.guardedLocks = {"gpu_lock"};
  map.inputs = {{"lg", "uint32", {"src/prove.cu", 9, 20}, Number(uint64_t{28}), "scenario"},
                {"card", "int32", {"src/prove.cu", 9, 28}, Number(int64_t{-1}), "scenario"},
                {"points.size()", "uint64", {"src/prove.cu", 9, 40}}};
  map.events = sampleEvents();
  map.peak = {{12 * kGiB, 12 * kGiB, 12 * kGiB, {"d_cache", "d_work"}},
              {2 * kGiB, 2 * kGiB, 2 * kGiB, {"table"}}};
  const Timeline timeline = {
      6, {{"d_cache", 4 * kGiB, 1, {}}, {"d_work", 8 * kGiB, 2, 4}}, {{"gpu_lock", 0, 5}}};
  map.entries = {
      {"set_up", "", EntryKind::Setup, {"src/prove.cu", 2, 1}},
      {"prove", "", EntryKind::Hot, {"src/prove.cu", 9, 1}, map.peak, map.peak, timeline}};
  map.regions = {{"gpu_lock",
                  "card_mutex",
                  "prove",
                  "",
                  true,
                  kLock.acquired,
                  {{"src/prove.cu", 42, 3}},
                  map.peak,
                  map.peak}};
  map.findings = {{"leak-on-error-path",
                   Level::Warning,
                   {"src/prove.cu", 20, 5},
                   "`d_work` leaks if the upload throws",
                   {{{"src/prove.cu", 24, 5}, "this throws"}},
                   "Give it an owner.",
                   "d_work"},
                  {"sync-under-lock",
                   Level::Note,
                   {"src/prove.cu", 27, 5},
                   "the host waits inside `gpu_lock`"}};
  map.accepted = {{"alloc-under-lock",
                   Level::Note,
                   {"src/prove.cu", 14, 5},
                   "`d_cache` is allocated inside `gpu_lock`",
                   {},
                   "",
                   "d_cache",
                   "once per process"}};
  map.coverage = {false,
                  {{"lib/gpu.h", 9, 4}, {"src/prove.cu", 9, 4}, {"src/sort.cuh", 0, 0}},
                  {{GapKind::UnseenCall,
                    {"src/prove.cu", 33, 5},
                    "notify",
                    "`notify` has no body in sight",
                    "prove",
                    {kLock}}},
                  {{{"src/old.cu", 5, 3}, "cudaMallocPitch", "no entry calls `old`"}},
                  {{{"lib/gpu.h", 50, 3}, "cudaMallocManaged", "`#ifdef MANAGED` is off"}}};
  map.warnings = {"`lgg` names no input"};
  return map;
}

Event& eventOf(Map& map, const std::string& id) {
  return *std::ranges::find(map.events, id, &Event::id);
}

std::string lineWith(const std::string& text, const std::string& part) {
  const size_t at = text.find(part);
  if (at == std::string::npos) return "";
  const size_t start = text.rfind('\n', at) + 1;
  return text.substr(start, text.find('\n', at) - start);
}

std::string sectionOf(const std::string& markdown, const std::string& title) {
  const size_t start = markdown.find("## " + title);
  return start == std::string::npos ? ""
                                    : markdown.substr(start, markdown.find("\n## ", start) - start);
}

}  // namespace vramscope::test
