#include "analyzer/state/concurrency.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

namespace vramscope {
namespace {

/// From a variable to a closure, and on to what that has captured by reference.
constexpr int kDigestDepth = 3;

}  // namespace

Concurrency::Concurrency(const Inputs::Surroundings& around, Budget& budget, PathState& flow,
                         Inputs& inputs, Store& store, Recorder& recorder)
    : program_(around.workspace.program),
      guardedLocks_(around.workspace.guardedLocks),
      terms_(around.run.terms),
      memory_(around.run.memory),
      history_(around.run.history),
      catalog_(around.catalog),
      stack_(around.stack),
      budget_(budget),
      flow_(flow),
      inputs_(inputs),
      store_(store),
      recorder_(recorder) {}

void Concurrency::lock(const ir::Node& node, Value mutex, const std::string& name, bool isShared) {
  Hold hold{recorder_.now(node), mutex->bare, name, name};
  for (const Value address : terms_.addressesIn(mutex)) {
    const Object& object = memory_[address->object];
    if (object.storage != Storage::Global || !llvm::is_contained(guardedLocks_, object.name))
      continue;
    hold.mutexName = object.name;
    hold.keepsMutexName = true;
  }
  hold.shared = isShared;
  openHolds_.push_back(recorder_.beginHold(std::move(hold)));
}

void Concurrency::unlock(const ir::Node& node, Value mutex) {
  Moment release = recorder_.now(node);
  Cond left = flow_.path();
  // A run that widens looks no further than the last few; the others may then seem held for longer.
  constexpr size_t kLastHolds = 6;
  for (const uint32_t index : llvm::reverse(
           llvm::ArrayRef(openHolds_)
               .take_back(terms_.logic().isWidening() ? kLastHolds : openHolds_.size()))) {
    const Hold& hold = history_.holds[index];
    release.when = left & hold.open & terms_.equal(mutex, hold.mutex);
    if (release.when.isFalse()) continue;
    recorder_.releaseHold(index, release);
    left &= ~release.when;
    if (left.isFalse()) break;
  }
  std::erase_if(openHolds_,
                [&](uint32_t index) { return history_.holds[index].open.implies(flow_.halted()); });
}

void Concurrency::releaseLeftSince(const ir::Node& node, size_t firstHold,
                                   llvm::function_ref<bool()> isBalanced) {
  const auto isLeft = [&](uint32_t index) {
    const Hold& hold = history_.holds[index];
    return !hold.open.isFalse() && !ownMutexes_.contains(hold.mutex);
  };
  const auto since = llvm::seq<uint32_t>(firstHold, history_.holds.size());
  if (llvm::none_of(since, isLeft) || !isBalanced()) return;
  Moment release = recorder_.now(node);
  release.when = Cond::of(true);
  for (const uint32_t index : llvm::make_filter_range(since, isLeft))
    recorder_.releaseHold(index, release);
  std::erase_if(openHolds_, [&](uint32_t index) { return history_.holds[index].open.isFalse(); });
}

void Concurrency::noteOwnMutex(const Call& call, size_t holdsBefore) {
  if (program_.text(call.callee.member) == "unlock") return unlock(call.node, call.self);
  // A guard's lock() leaves a real mutex held. A spinlock's, or a ticket lock's, only waits.
  if (flow_.isDead() ||
      llvm::any_of(openHolds_, [&](uint32_t index) { return index >= holdsBefore; }) ||
      llvm::none_of(program_.reachableFrom(call.id), [&](FunctionId id) {
        const Program::Facts& facts = program_.facts(id);
        const llvm::StringRef name = program_.text(program_.function(id).name);
        return facts.family == Family::Atomic || (facts.effects & kWaits) != 0 ||
               name.contains("atomic") || name.starts_with("__sync_") ||
               name.contains("semaphore") || name == "sem_wait";
      }))
    return;
  const llvm::SmallVector<Case, 2> objects = store_.targets(call.self);
  const std::string& name = objects.empty() ? "" : memory_[objects.front().value->object].name;
  ownMutexes_.insert(call.self->bare);
  lock(call.node, call.self, name.empty() ? "mutex" : name);
}

bool Concurrency::holdsLock() const {
  return llvm::any_of(openHolds_, [&](uint32_t index) {
    return history_.holds[index].thread == recorder_.scope().thread &&
           !history_.holds[index].open.excludes(flow_.path());
  });
}

bool Concurrency::mayHoldLock() const {
  return llvm::any_of(openHolds_, [&](uint32_t index) {
    return !history_.holds[index].open.excludes(flow_.path());
  });
}

Value Concurrency::spawn(const ir::Node& node, bool isJob, llvm::function_ref<void()> body) {
  budget_.liftAllowance();
  const ThreadId id = recorder_.beginThread(node, isJob);
  stack_.paths()[stack_.pathTo(node)].startsThread = true;
  if (isJob) {
    pendingJobs_.push_back(id);
    if (!openHolds_.empty()) recorder_.noteSignalling(openHolds_.back());
  }
  const Cond entered = flow_.path();
  const size_t thrown = flow_.thrown().size();
  {
    const llvm::SaveAndRestore thread(recorder_.scope().thread, id);
    const llvm::SaveAndRestore device(recorder_.scope().device,
                                      store_.create({.fill = terms_.constant(0, kInt)}));
    const llvm::SaveAndRestore loops(loopsAtStart_, store_.loops().depth);
    const llvm::SaveAndRestore<ObjectId> objects(objectsAtStart_, memory_.size());
    store_.races().begin(id, memory_.advanceStamp());
    body();
    store_.races().end();
  }
  flow_.terminateOnThrow(thrown);
  recorder_.endThread(id);
  flow_.resume(entered & ~flow_.halted());
  return store_.create({.storage = Storage::Handle, .number = id});
}

void Concurrency::join(const ir::Node& node, Value handle) {
  Moment moment = recorder_.now(node);
  for (const Case& target : store_.targets(handle)) {
    const Object& object = memory_[target.value->object];
    if (object.storage != Storage::Handle || object.number == kNoBlock) continue;
    moment.when = target.when;
    noteJoin(object.number, moment);
    // A loop that joins the threads of one line joins them all, also where it is summarised.
    if (recorder_.scope().turn == 0) continue;
    const Moment start = history_.threads[object.number].start;
    for (const auto [id, sibling] : llvm::enumerate(history_.threads)) {
      if (sibling.start.path != start.path || sibling.start.call != start.call ||
          !history_.inSummary(moment))
        continue;
      if (!sibling.joins.empty() && sibling.start.when.implies(sibling.joins.front().when))
        continue;
      Moment each = moment;
      each.when = sibling.start.when;
      noteJoin(id, each);
    }
  }
}

void Concurrency::noteJoin(ThreadId id, const Moment& moment) {
  recorder_.noteJoin(id, moment);
  store_.races().join(id);
}

void Concurrency::joinTeam(const ir::Node& node, size_t first) {
  const Moment end = recorder_.now(node);
  for (size_t id = first; id < history_.threads.size(); ++id)
    if (history_.threads[id].start.path == end.path) noteJoin(id, end);
}

void Concurrency::enqueue(const ir::Node& node, Value stream, llvm::function_ref<void()> body) {
  const auto id = static_cast<ThreadId>(history_.threads.size());
  const llvm::SaveAndRestore queued(recorder_.scope().isQueued, true);
  spawn(node, false, [&] {
    drain(node, stream);
    body();
  });
  queued_[stream->bare] = id;
}

void Concurrency::drain(const ir::Node& node, Value stream) {
  for (const auto& [own, id] : queued_)
    if (stream == nullptr || (own == stream->bare && !own->varies))
      noteJoin(id, recorder_.now(node));
}

void Concurrency::await(const ir::Node& node, llvm::function_ref<Cond()> ready) {
  const Moment moment = recorder_.now(node);
  std::erase_if(pendingJobs_, [&](ThreadId id) {
    const Thread& job = history_.threads[id];
    if (job.start.thread == recorder_.scope().thread) noteJoin(id, moment);
    return job.start.thread == recorder_.scope().thread;
  });
  if (!openHolds_.empty()) recorder_.noteSignalling(openHolds_.back());

  Store::Reads reads;
  if (ready) {
    const auto watch = store_.watchReads(&reads);
    memory_.advanceStamp();
    if (flow_.path().implies(ready())) return;
  } else {
    reads = testReads_;
  }
  // Another thread will change something that was looked at.
  for (const auto& [address, type] : reads) store_.havoc(node, address, 1);
}

uint64_t Concurrency::digestOf(llvm::ArrayRef<Value> variables, int depth,
                               llvm::function_ref<bool(ObjectId)> enters) const {
  uint64_t digest = 0;
  for (const Value variable : variables) {
    if (depth == 0 || variable->form != Form::Address || !enters(variable->object)) {
      digest = mix(digest, variable->bare->id);
      continue;
    }
    for (const Cell& cell : memory_[variable->object].cells)
      if (const Value held = cell.writes.back().value; held->form != Form::Undefined)
        digest = mix(digest, digestOf(held, depth - 1, enters));
  }
  return digest;
}

bool Concurrency::tellsThreadsApart(const ir::Node& node, Value counter) {
  if (store_.racing() == nullptr) return false;
  // The number goes as far as the first function that returns nothing.
  uint64_t digest = 0;
  for (const Activation* frame = &stack_.top(); frame != nullptr; frame = frame->caller) {
    const ir::Function& function = *frame->function;
    const llvm::SmallVector<Case, 2> objects = store_.targets(counter);
    // Each thread has its own copy of a closure or of a smart pointer, so `this` counts by content.
    llvm::SmallVector<ObjectId> own;
    for (const Value slot : frame->slots)
      if (slot != nullptr && slot->form == Form::Address) own.push_back(slot->object);
    const size_t self = function.returnsRecord(program_.code().types) ? 1 : 0;
    for (const Cell& cell : memory_[function.hasThis ? frame->slots[self]->object : 0].cells)
      own.push_back(cell.writes.back().value->object);
    const auto isOwn = [&](ObjectId id) {
      return llvm::none_of(objects, [&](const Case& one) { return one.value->object == id; }) &&
             (llvm::is_contained(own, id) || (onSpawnedThread() && id >= objectsAtStart_));
    };
    digest = mix(digest, frame->id);
    for (const Value slot : frame->slots)
      if (slot != nullptr) digest = mix(digest, digestOf(slot, kDigestDepth, isOwn));
    if (function.result == 0 || stack_.paths()[frame->path].startsThread) break;
  }
  return llvm::any_of(store_.targets(counter), [&](const Case& target) {
    return store_.races().contends(target.value, ~stack_.keyOf(node) >> 1U, digest,
                                   *store_.racing());
  });
}

void Concurrency::once(const ir::Node& node, Value flag, ir::StringId name,
                       llvm::ArrayRef<Value> used, llvm::function_ref<void()> body) {
  const auto isLocal = [&](ObjectId id) { return memory_[id].storage == Storage::Local; };
  for (const Case& target : store_.targets(flag)) {
    const bool mayLose =
        store_.racing() != nullptr &&
        store_.races().contends(target.value, stack_.keyOf(node),
                                mix(program_.idOf(node), digestOf(used, kDigestDepth, isLocal)),
                                *store_.racing());
    const Cond comesFirst =
        mayLose ? terms_.truth(terms_.symbol(
                      {.name = "this thread comes first", .source = Source::Derived}, kBool))
                : Cond::of(true);
    flow_.when(target.when & comesFirst & ~onceDone_.lookup(target.value), [&] {
      catalog_.guards[name].insert(stack_.top().id);
      const Cond first = flow_.path();
      const Cond before = onceDone_[target.value];
      onceDone_[target.value] = before | first;  // It may be reached again from inside.
      const llvm::SaveAndRestore outer(recorder_.scope().once, name);
      // It happens once, whatever loop it is met in.
      const llvm::SaveAndRestore turn(recorder_.scope().onceTurn, recorder_.scope().turn);
      const llvm::SaveAndRestore changer(store_.changer(),
                                         std::min(store_.changer(), Changer::Once));
      const size_t journaled = store_.journalSize();
      const uint64_t touches = inputs_.dataTouches();
      body();
      store_.trimJournal(journaled);
      inputs_.dataTouches() = touches;
      onceDone_[target.value] = before | flow_.path();
      store_.races().signal(target.value);
    });
    store_.races().await(target.value);
  }
}

void Concurrency::endCall() {
  openHolds_.clear();
  pendingJobs_.clear();
}

Concurrency::Checkpoint Concurrency::checkpoint() const {
  Checkpoint saved{{}, pendingJobs_, onceDone_, store_.races().checkpoint(), queued_};
  for (const uint32_t index : openHolds_)
    saved.openHolds.emplace_back(index, history_.holds[index]);
  return saved;
}

void Concurrency::restore(const Checkpoint& checkpoint) {
  openHolds_.clear();
  for (const auto& [index, hold] : checkpoint.openHolds) {
    openHolds_.push_back(index);
    recorder_.restoreHold(index, hold);
  }
  pendingJobs_ = checkpoint.pendingJobs;
  queued_ = checkpoint.queued;
  onceDone_ = checkpoint.onceDone;
  store_.races().restore(checkpoint.races);
}

}  // namespace vramscope
