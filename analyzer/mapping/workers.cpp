#include "analyzer/mapping/workers.h"

#include <llvm/Support/FormatVariadic.h>

namespace vramscope {

std::string Workers::identityOf(const Hold& hold) const {
  for (const std::string& name : sharedLocks_)
    if (name == hold.name || name == hold.mutexName) return name;
  const Value mutex = runs_.count.terms.resolve(hold.mutex, hold.when)->bare;
  if (mutex->form != Form::Address || mutex->a != nullptr) return "";
  const Object& object = runs_.count.memory[mutex->object];
  if (object.storage == Storage::Global && !object.perThread)
    return llvm::formatv("{0} {1}+{2}", runs_.programName, object.origin, mutex->value);
  // One on the heap is shared if a global keeps it, as a singleton's is.
  if (object.storage != Storage::Heap) return "";
  llvm::SetVector<ObjectId> kept;
  for (ObjectId id = 1; id < runs_.count.memory.size(); ++id)
    if (runs_.count.memory[id].storage == Storage::Global && !runs_.count.memory[id].perThread)
      kept.insert(id);
  runs_.count.memory.closeOver(kept, runs_.count.terms);
  return kept.contains(mutex->object) ? llvm::formatv("{0} {1} {2}+{3}", runs_.programName,
                                                      runs_.entry, mutex->object, mutex->value)
                                            .str()
                                      : "";
}

void Workers::see(Card card, Span own, llvm::ArrayRef<const Hold*> exclusive) {
  if (card == nullptr || own.high == 0) return;
  WorkerLoad seen{numberOf(card)};
  for (const Hold* hold : exclusive) {
    const auto [known, isNew] =
        identities_.try_emplace({runs_.count.terms.resolve(hold->mutex, hold->when), hold->site});
    if (isNew) known->second = identityOf(*hold);
    if (!known->second.empty()) seen.locks.emplace(known->second, hold->name);
  }
  for (const LockState& lock : runs_.callerLocks)
    if (lock.held == Held::Always && llvm::is_contained(sharedLocks_, lock.name))
      seen.locks.emplace(lock.name, lock.name);
  const bool isAlone = !exclusive.empty() || !runs_.callerLocks.empty();
  WorkerLoad& load = loads_.try_emplace({seen.card, seen.locks}, seen).first->second;
  load.bytes = {std::max(load.bytes.low, isAlone ? 0 : own.low),
                std::max(load.bytes.high, own.high)};
  load.atLeast = std::max(load.atLeast, own.low);
}

std::vector<WorkerLoad> Workers::take() {
  const auto all = llvm::make_second_range(loads_);
  return {all.begin(), all.end()};
}

void addWorkers(CardPeak& card, std::span<const WorkerLoad> loads) {
  // A card that an unset input chooses may be this one.
  const auto mayBeHere = [&](const WorkerLoad& load) {
    return !load.card || !card.card || load.card == card.card;
  };
  Span all;
  uint64_t certain = 0;
  const WorkerLoad* largest = nullptr;
  for (const WorkerLoad& load : llvm::make_filter_range(loads, mayBeHere)) {
    if (load.card == card.card) {
      all.low = std::max(all.low, load.atLeast);
      certain = std::max(certain, load.bytes.low);
    }
    if (load.bytes.high > all.high) largest = &load;
    all.high = std::max(all.high, load.bytes.high);
  }
  uint64_t most = all.high;
  // Only a lock that is held at the largest load can lower it.
  for (const auto& [identity, name] : largest != nullptr ? largest->locks : WorkerLoad().locks) {
    uint64_t outside = 0;
    for (const WorkerLoad& load : llvm::make_filter_range(loads, mayBeHere))
      if (!load.locks.contains(identity)) outside = std::max(outside, load.bytes.high);
    if (outside >= most) continue;
    most = outside;
    card.turnLock = name;
  }
  card.perWorker = Span{std::min({certain, most, card.device.atLeast}), most}.bounds();
  if (!card.turnLock.empty())
    card.perCall = Span{std::min({all.low, all.high, card.device.atLeast}), all.high}.bounds();
}

}  // namespace vramscope
