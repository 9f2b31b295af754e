#pragma once

#include <csignal>

namespace vramscope {

/// While it lives, the first interrupt from the keyboard only asks the work to wind up.
class StopOnInterrupt {
 public:
  StopOnInterrupt();
  ~StopOnInterrupt();
  StopOnInterrupt(const StopOnInterrupt&) = delete;
  StopOnInterrupt& operator=(const StopOnInterrupt&) = delete;

 private:
  struct sigaction before_{};
};

bool isAskedToStop();

}  // namespace vramscope
