#include "matchers/frontend.h"

#include <llvm/Support/thread.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>

#include "analyzer/ir/serialize.h"
#include "matchers/parse.h"
#include "matchers/unit_cache.h"
#include "support/error.h"
#include "support/fault.h"

namespace vramscope {
namespace {

/// Far above any real unit; it ends a parse that would never end.
constexpr rlim_t kCpuSecondsPerUnit = 300;
/// Clang and the lowering both recurse over deeply nested code.
constexpr unsigned kStackBytes = 256U << 20U;

struct Child {
  size_t index = 0;
  pid_t pid = 0;
  int pipe = -1;
  std::string output;
};

[[noreturn]] void parseInChild(const UnitRequest& request, const FrontendOptions& options,
                               int pipe) {
  stopReportingFaults();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXCPU})
    static_cast<void>(std::signal(number, SIG_DFL));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit cpu{kCpuSecondsPerUnit, kCpuSecondsPerUnit + 1};
  setrlimit(RLIMIT_CPU, &cpu);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  llvm::thread(std::optional(kStackBytes), [&] {
    InputFiles inputs;
    const std::string bytes = ir::serialize(parseUnit(request, options, inputs));
    UnitCache(request, options).store(bytes, inputs);
    llvm::raw_fd_ostream(pipe, /*shouldClose=*/true) << bytes;
  }).join();
  _exit(0);
}

Child start(size_t index, const UnitRequest& request, const FrontendOptions& options) {
  std::array<int, 2> ends{};
  const pid_t pid = pipe(ends.data()) == 0 ? fork() : -1;
  if (pid < 0)
    throw UserError(std::string("cannot start a parser: ") + std::strerror(errno) +
                    "; try a lower -j");
  if (pid == 0) parseInChild(request, options, ends[1]);
  close(ends[1]);
  return {index, pid, ends[0], {}};
}

/// Takes what the child has written. Returns false at the end of its output.
bool receive(Child& child) {
  std::array<char, 1U << 16U> buffer{};
  const ssize_t count = read(child.pipe, buffer.data(), buffer.size());
  if (count > 0) child.output.append(buffer.data(), static_cast<size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

ir::Unit finish(const Child& child, const UnitRequest& request) {
  close(child.pipe);
  int status = 0;
  waitpid(child.pid, &status, 0);
  if (std::optional<ir::Unit> unit = ir::deserialize(child.output)) return std::move(*unit);
  ir::Unit unit;
  unit.file = FileNames(request).display(request.file);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const std::string what =
      signal == SIGXCPU
          ? "did not finish within " + std::to_string(kCpuSecondsPerUnit) + " s"
          : "crashed (" + std::string(signal != 0 ? strsignal(signal) : "it exited early") + ")";
  unit.errors.push_back({unit.file, 1, 1, "Clang " + what + " on the unit " + unit.file});
  return unit;
}

}  // namespace

std::vector<ir::Unit> readUnits(std::span<const UnitRequest> requests,
                                const FrontendOptions& options) {
  std::vector<ir::Unit> units(requests.size());
  size_t done = 0;
  auto deliver = [&](size_t index, ir::Unit unit, bool cached) {
    units[index] = std::move(unit);
    units[index].target = requests[index].target;
    ++done;
    if (options.progress) options.progress(requests[index], done, cached);
  };

  std::list<Child> running;
  size_t next = 0;
  while (done < requests.size()) {
    for (; next < requests.size() && running.size() < std::max(options.jobs, 1U); ++next) {
      if (std::optional<ir::Unit> unit = UnitCache(requests[next], options).find())
        deliver(next, std::move(*unit), true);
      else
        running.push_back(start(next, requests[next], options));
    }
    std::vector<pollfd> waiting;
    for (const Child& child : running) waiting.push_back({child.pipe, POLLIN, 0});
    if (waiting.empty() || poll(waiting.data(), waiting.size(), -1) <= 0) continue;
    auto child = running.begin();
    for (const pollfd& state : waiting) {
      const auto current = child++;
      if (state.revents == 0 || receive(*current)) continue;
      deliver(current->index, finish(*current, requests[current->index]), false);
      running.erase(current);
    }
  }
  return units;
}

}  // namespace vramscope
