#include "matchers/processes.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/raw_ostream.h>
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
#include <vector>

#include "support/error.h"
#include "support/fault.h"

namespace vramscope {
namespace {

/// Far above any real unit; it ends a parse that would never end.
constexpr rlim_t kCpuSeconds = 300;
/// Clang and the lowering both recurse over deeply nested code.
constexpr unsigned kStackBytes = 256U << 20U;
/// A message is its subject, its length and its bytes.
constexpr size_t kHeadBytes = 2 * sizeof(uint64_t);

struct Child {
  size_t index = 0;
  pid_t pid = 0;
  int pipe = -1;
  std::string output;
};

void becomeChild() {
  stopReportingFaults();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXCPU})
    static_cast<void>(std::signal(number, SIG_DFL));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit cpu{kCpuSeconds, kCpuSeconds + 1};
  setrlimit(RLIMIT_CPU, &cpu);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
}

/// Takes what the child has written. Returns false at the end of its output.
bool listen(Child& child, const Parent& parent) {
  std::array<char, 1U << 16U> buffer{};
  const ssize_t count = read(child.pipe, buffer.data(), buffer.size());
  if (count <= 0) return count < 0 && errno == EINTR;
  child.output.append(buffer.data(), static_cast<size_t>(count));
  while (child.output.size() >= kHeadBytes) {
    const uint64_t subject = llvm::support::endian::read64le(child.output.data());
    const uint64_t length = llvm::support::endian::read64le(child.output.data() + sizeof(subject));
    if (child.output.size() - kHeadBytes < length) break;
    parent.receive(subject, llvm::StringRef(child.output).substr(kHeadBytes, length));
    child.output.erase(0, kHeadBytes + length);
  }
  return true;
}

std::string waitFor(const Child& child) {
  close(child.pipe);
  int status = 0;
  waitpid(child.pid, &status, 0);
  if (!WIFSIGNALED(status)) return "";
  if (WTERMSIG(status) == SIGXCPU)
    return "did not finish within " + std::to_string(kCpuSeconds) + " s";
  return "crashed (" + std::string(strsignal(WTERMSIG(status))) + ")";
}

}  // namespace

void Forked::send(size_t subject, llvm::StringRef bytes) const {
  llvm::raw_fd_ostream out(pipe, /*shouldClose=*/false);
  llvm::support::endian::write<uint64_t>(out, {subject, bytes.size()}, llvm::endianness::little);
  out << bytes;
}

std::optional<Forked> forkEach(size_t count, unsigned jobs, const Parent& parent) {
  std::list<Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && running.size() < std::max(jobs, 1U); ++next) {
      if (!parent.needs(next)) continue;
      std::array<int, 2> ends{};
      const pid_t pid = pipe(ends.data()) == 0 ? fork() : -1;
      if (pid < 0)
        throw UserError(std::string("cannot start a parser: ") + std::strerror(errno) +
                        "; try a lower -j");
      if (pid == 0) {
        becomeChild();
        return Forked{next, ends[1]};
      }
      close(ends[1]);
      running.push_back({next, pid, ends[0], {}});
    }
    std::vector<pollfd> waiting;
    for (const Child& child : running) waiting.push_back({child.pipe, POLLIN, 0});
    if (waiting.empty() || poll(waiting.data(), waiting.size(), -1) <= 0) continue;
    auto child = running.begin();
    for (const pollfd& state : waiting) {
      const auto current = child++;
      if (state.revents == 0 || listen(*current, parent)) continue;
      parent.ended(current->index, waitFor(*current));
      running.erase(current);
    }
  }
  return std::nullopt;
}

void workAndExit(llvm::function_ref<void()> work) {
  llvm::thread(std::optional(kStackBytes), [&]() noexcept {
    work();
    _exit(0);
  }).join();
  _exit(1);
}

}  // namespace vramscope
