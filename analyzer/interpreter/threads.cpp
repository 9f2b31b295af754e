// Threads, locks and one-time initialisation. A thread's body runs where the thread is started;
// which locks it runs under is worked out afterwards, from the times of start, join and release.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {

void Machine::lock(const Call& call, Value mutex, const std::string& name) {
  Hold hold{now(call.node), mutex->bare, name, name};
  hold.site = hold.path;
  hold.open = path_;
  const llvm::StringRef function = program_.text(call.callee.member);
  hold.shared = function.contains("shared") || function.contains("rdlock");
  openHolds_.push_back(history_.holds.size());
  history_.holds.push_back(std::move(hold));
}

void Machine::unlock(const ir::Node& node, Value mutex) {
  Moment release = now(node);
  Cond left = path_;
  for (const uint32_t index : llvm::reverse(openHolds_)) {
    Hold& hold = history_.holds[index];
    release.when = left & hold.open & terms_.equal(mutex, hold.mutex);
    if (release.when.isFalse()) continue;
    hold.releases.push_back(release);
    hold.open &= ~release.when;
    left &= ~release.when;
    if (left.isFalse()) break;
  }
  std::erase_if(openHolds_,
                [&](uint32_t index) { return history_.holds[index].open.implies(halted_); });
}

void Machine::noteOwnMutex(const Call& call, size_t holdsBefore) {
  if (program_.text(call.callee.member) == "unlock") return unlock(call.node, call.self);
  // A guard's lock() leaves a real mutex held. A spinlock's, or a ticket lock's, only waits.
  if (path_.isFalse() ||
      llvm::any_of(openHolds_, [&](uint32_t index) { return index >= holdsBefore; }) ||
      llvm::none_of(program_.reachableFrom(call.id), [&](FunctionId id) {
        const Program::Facts& facts = program_.facts(id);
        const llvm::StringRef name = program_.text(program_.function(id).name);
        return facts.family == Family::Atomic || (facts.effects & kWaits) != 0 ||
               name.contains("atomic") || name.starts_with("__sync_") ||
               name.contains("semaphore") || name == "sem_wait";
      }))
    return;
  const llvm::SmallVector<Case, 2> objects = targets(call.self);
  const std::string& name = objects.empty() ? "" : memory_[objects.front().value->object].name;
  lock(call, call.self, name.empty() ? "mutex" : name);
}

bool Machine::holdsLock() const {
  return llvm::any_of(openHolds_, [&](uint32_t index) {
    return history_.holds[index].thread == thread_ && !history_.holds[index].open.excludes(path_);
  });
}

Value Machine::spawn(const ir::Node& node, bool isJob, llvm::function_ref<void()> body) {
  commitToAttempt();
  const auto id = static_cast<ThreadId>(history_.threads.size());
  history_.threads.push_back({.start = now(node), .isJob = isJob});
  workspace_.paths[pathTo(node)].startsThread = true;
  if (isJob) {
    pendingJobs_.push_back(id);
    if (!openHolds_.empty()) history_.holds[openHolds_.back()].signalling = true;
  }
  const Cond entered = path_;
  const size_t thrown = thrown_.size();
  {
    const llvm::SaveAndRestore thread(thread_, id);
    const llvm::SaveAndRestore device(currentDevice, terms_.constant(0, kInt));
    body();
  }
  terminateOnThrow(thrown);
  history_.threads[id].end = ++history_.clock;
  path_ = entered & ~halted_;
  return create({.storage = Storage::Handle, .number = id});
}

void Machine::join(const ir::Node& node, Value handle) {
  Moment moment = now(node);
  for (const Case& target : targets(handle)) {
    const Object& object = memory_[target.value->object];
    if (object.storage != Storage::Handle || object.number == kNoBlock) continue;
    moment.when = target.when;
    history_.threads[object.number].joins.push_back(moment);
    // A loop that joins the threads of one line joins them all, also where it is summarised.
    if (turn_ == 0) continue;
    const Moment start = history_.threads[object.number].start;
    for (Thread& sibling : history_.threads) {
      if (sibling.start.path != start.path || sibling.start.round != start.round ||
          !history_.inSummary(moment))
        continue;
      if (!sibling.joins.empty() && sibling.start.when.implies(sibling.joins.front().when))
        continue;
      sibling.joins.push_back(moment);
      sibling.joins.back().when = sibling.start.when;
    }
  }
}

void Machine::await(const ir::Node& node, llvm::function_ref<Cond()> ready) {
  const Moment moment = now(node);
  std::erase_if(pendingJobs_, [&](ThreadId id) {
    Thread& job = history_.threads[id];
    if (job.start.thread == thread_) job.joins.push_back(moment);
    return job.start.thread == thread_;
  });
  if (!openHolds_.empty()) history_.holds[openHolds_.back()].signalling = true;

  std::vector<std::pair<Value, Scalar>> reads;
  if (ready) {
    const llvm::SaveAndRestore watch(watchedReads_, &reads);
    ++stamp_;
    if (path_.implies(ready())) return;
  } else {
    reads = testReads_;
  }
  // Another thread will change something that was looked at.
  for (const auto& [address, type] : reads) forget(node, address, 1);
}

void Machine::once(Value flag, ir::StringId name, llvm::function_ref<void()> body) {
  for (const Case& target : targets(flag)) {
    when(target.when & ~onceDone_.lookup(target.value), [&] {
      notebook_.guards[name].insert(frame_->id);
      const Cond first = path_;
      const Cond before = onceDone_[target.value];
      onceDone_[target.value] = before | first;  // It may be reached again from inside.
      const llvm::SaveAndRestore outer(once_, name);
      // It happens once, whatever loop it is met in.
      const llvm::SaveAndRestore turn(onceTurn_, turn_);
      const size_t journaled = journal_.size();
      const uint64_t touches = dataTouches_;
      body();
      journal_.resize(std::min(journaled, journal_.size()));
      dataTouches_ = touches;
      onceDone_[target.value] = before | path_;
    });
  }
}

}  // namespace vramscope
