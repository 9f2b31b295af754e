#include "support/stop.h"

#include <atomic>

namespace vramscope {
namespace {

std::atomic<bool> isAsked;

}  // namespace

StopOnInterrupt::StopOnInterrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { isAsked = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, &before_);
}

StopOnInterrupt::~StopOnInterrupt() { sigaction(SIGINT, &before_, nullptr); }

bool isAskedToStop() { return isAsked.load(std::memory_order_relaxed); }

}  // namespace vramscope
