// Threads, and the locks that they hold.

#include "analyzer/state/recorder.h"

namespace vramscope {

uint32_t Recorder::beginHold(Hold hold) {
  hold.site = hold.path;
  hold.open = flow_.path();
  history_.holds.push_back(std::move(hold));
  return history_.holds.size() - 1;
}

void Recorder::releaseHold(uint32_t index, const Moment& release) {
  Hold& hold = history_.holds[index];
  hold.releases.push_back(release);
  hold.open &= ~release.when;
}

void Recorder::nameHold(uint32_t index, PathId site, llvm::StringRef name,
                        llvm::StringRef mutexName) {
  Hold& hold = history_.holds[index];
  if (site != 0) hold.site = site;
  if (!name.empty()) hold.name = name.str();
  if (!mutexName.empty() && !hold.keepsMutexName) hold.mutexName = mutexName.str();
}

ThreadId Recorder::beginThread(const ir::Node& node, bool isJob) {
  history_.threads.push_back({.start = now(node), .isJob = isJob});
  return history_.threads.size() - 1;
}

}  // namespace vramscope
