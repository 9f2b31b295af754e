#include "harness/process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "support/error.h"

namespace vramscope::harness {
namespace {

std::atomic<pid_t> runningChild = 0;

/// A terminal signals the whole process group, so only what a process sent needs passing on.
void forward(int signal, siginfo_t* info, void* /*context*/) {
  if (const pid_t child = runningChild; child > 0 && info->si_pid != 0) kill(child, signal);
}

/// While it lives, this process outlasts the signals that end its child, and can finish its work.
class SignalForwarding {
 public:
  explicit SignalForwarding(pid_t child) {
    runningChild = child;
    struct sigaction action = {};
    action.sa_sigaction = forward;
    action.sa_flags = SA_SIGINFO;
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &previous_[i]);
  }
  ~SignalForwarding() {
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
    runningChild = 0;
  }
  SignalForwarding(const SignalForwarding&) = delete;
  SignalForwarding& operator=(const SignalForwarding&) = delete;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_ = {};
};

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    if (!variables.contains(setting.substr(0, setting.find('=')))) environment.push_back(setting);
  }
  for (const auto& [name, value] : variables)
    environment.push_back(std::string(name).append("=").append(value));
  return environment;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

int runCommand(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& variables) {
  std::vector<std::string> arguments = command;
  std::vector<std::string> environment = environmentWith(variables);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, command.front().c_str(), nullptr, nullptr,
                                     pointersTo(arguments).data(), pointersTo(environment).data()))
    throw UserError("cannot run " + command.front() + ": " +
                    std::generic_category().message(error));

  const SignalForwarding forwarding(child);
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      throw UserError("cannot wait for " + command.front() + ": " +
                      std::generic_category().message(errno));
  constexpr int kSignalBase = 128;
  return WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace vramscope::harness
