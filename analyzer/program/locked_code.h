#pragma once

// The regions of code that hold a lock, as far as that can be told without running them.

#include <string>
#include <vector>

#include "analyzer/program/call_sites.h"

namespace vramscope {

struct LockedCode {
  FunctionId function = kNoFunction;
  ir::NodeId lock = 0;  ///< The call that takes it.
  std::string guard;    ///< The guard's name, or the mutex's.
  std::string mutex;
  uint32_t lastLine = 0;
  CallSites::Sites sites;  ///< The function's calls that may run meanwhile.
  bool endsEarly = false;  ///< Some branch releases the lock before its end.
};

/// `state.mutex` and `this->mutex` may well be one lock.
inline llvm::StringRef lastName(llvm::StringRef spelling) {
  return spelling.substr(spelling.find_last_of(".>:*&") + 1);
}

/// Those in the user's functions. A lock is taken to be held until its guard's scope ends or until
/// an unlock that no branch avoids; a function that returns with it starts a region in its caller.
std::vector<LockedCode> findLockedCode(const CallSites& calls);

}  // namespace vramscope
