// What a summary does beyond its writes: to control, to locks, and to GPU memory.

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/program/sharing.h"

namespace vramscope {

bool SummaryEngine::callsForeign(const Application& use) const {
  const Binding::Targets& called = use.uses[Summary::kCalled];
  const auto isForeign = [&](const Binding::Target& target) {
    const Object& object = memory_[target.address->object];
    return object.storage == Storage::External && object.aliasSet == 0;
  };
  return !workspace_.isSealed && (called.mayBeForeign || llvm::any_of(called.all(), isForeign));
}

void SummaryEngine::runUnseenCode(const Application& use) {
  if (callsForeign(use))
    store_.exposeAll(llvm::to_vector(
        llvm::map_range(use.uses[Summary::kGiven].all(), std::mem_fn(&Binding::Target::address))));
  if (callsForeign(use) || !use.summary.unseen.empty()) calls_.runUnseenCode(use.site);
}

void SummaryEngine::applyUnseenCalls(const Application& use, const std::string& subject) {
  const Summary& summary = use.summary;
  const FunctionId unseen = workspace_.firstGapAmong(summary.unseen.getArrayRef());
  runUnseenCode(use);
  const std::string cause =
      unseen != kNoFunction ? "calls " + program_.text(program_.function(unseen).name) +
                                  ", whose body is not in sight"
      : callsForeign(use)   ? "calls through a pointer whose target is not known"
      : summary.has(Summary::kIsUnsupported) ? "has a construct that is not interpreted"
                                             : "";
  if (!cause.empty())
    recorder_.reportGap(use.site, GapKind::Budget, subject, subject + " was not run, and " + cause);
}

void SummaryEngine::applyLaunches(const Application& use) {
  if (!use.summary.has(Summary::kLaunches)) return;
  const Binding::Targets& given = use.uses[Summary::kLaunchedOn];
  llvm::SmallVector<Value> pointers;
  // These are all that the arguments lead to, which is seldom someone else's memory on the card.
  for (const Binding::Target& target : given.all())
    if (const Object& object = memory_[target.address->object];
        object.storage != Storage::External || object.aliasSet != 0)
      pointers.push_back(target.address);
  if (given.mayBeForeign)
    for (const ObjectId id : store_.managed()) pointers.push_back(terms_.address(id));
  store_.havocShared(use.site, pointers);
}

void SummaryEngine::writeLater(const Application& use) {
  for (const Binding::Targets& targets : use.written)
    for (const Binding::Target& target : targets.all())
      store_.races().writeLater(target.address->object);
}

void SummaryEngine::applyLater(const Application& use) {
  if (use.summary.has(Summary::kStartsThreads)) writeLater(use);
  for (const Binding::Target& target : use.uses[Summary::kKept].all()) store_.keep(target.address);
}

void SummaryEngine::applyControl(const Application& use, const std::string& subject) {
  const Summary& summary = use.summary;
  applyLaunches(use);
  applyUnseenCalls(use, subject);
  const auto forEach = [&](Summary::Use how, llvm::function_ref<void(Value)> act) {
    for (const Binding::Target& target : use.uses[how].all())
      if (target.at.isExact())
        flow_.when(perhaps(subject + " gets that far"),
                   [&] { act(terms_.advance(target.address, target.at.first)); });
  };
  forEach(Summary::kInitialized, [&](Value flag) { threads_.markInitialized(flag); });
  for (const Pointer& variable : summary.uses[Summary::kConstructed])
    flow_.when(perhaps(subject + " gets that far"),
               [&] { globals_.noteConstructed(variable.to->id); });
  forEach(Summary::kUnlocked, [&](Value mutex) { threads_.unlock(use.site, mutex); });
  forEach(Summary::kLocked, [&](Value mutex) {
    const std::string& name = memory_[mutex->object].name;
    threads_.lock(use.site, mutex, name.empty() ? "mutex" : name);
  });
  applyLater(use);
  if (summary.has(Summary::kExits))
    flow_.when(perhaps(subject + " exits"), [&] { recorder_.halt(use.site, false); });
  // An exception that nothing catches is a failure, and only takes runs away.
  for (const ir::TypeId type : summary.throws) {
    if (!evaluator_.mayBeCaught(type)) continue;
    flow_.when(perhaps(subject + " throws"), [&] {
      // It may be one that was thrown before.
      const bool isOld = !use.uses[Summary::kThrown].places.empty();
      const Value object =
          store_.create({.storage = isOld ? Storage::External : Storage::Heap,
                         .aliasSet = isOld ? use.aliasSet : 0,
                         .fill = inputs_.havocMarker(use.site, Source::Lost, use.aliasSet)});
      evaluator_.raise(use.site, type, object);
    });
  }
}

void SummaryEngine::noteMemory(const Application& use, const CallBound& bound) {
  if (use.summary.has(Summary::kChoosesCard))
    store_.havoc(use.site, recorder_.scope().device, kInt.bits / CHAR_BIT, Source::Lost);
  const Binding::Targets& freed = use.uses[Summary::kFreed];
  Summarized effect{{}, nullptr, bound.device, bound.pinned};
  effect.freesAny = use.summary.has(Summary::kFreesAny);
  effect.freesLost = freed.mayBeNew || freed.mayBeForeign;
  for (const Binding::Target& target : freed.all()) {
    effect.frees.push_back(target.address->object);
    effect.freesLost |= memory_[target.address->object].storage == Storage::External;
    store_.lose(target.address);
  }
  if (effect.freesAny || effect.freesLost || !effect.frees.empty() ||
      bound.device.peak + bound.pinned.peak != 0 || bound.unbounded != 0)
    recorder_.noteSummarized(use.site, std::move(effect));
}

void SummaryEngine::listElsewhere(const Call& call, Shortcut reason) {
  const std::string& name = program_.text(call.callee.name);
  const bool isEntry = reason != Shortcut::Recursion && canBeEntry(program_, call.id);
  if (isEntry) recorder_.noteShared(call.id);
  // The gate compares the call graph below a gap that is inside a lock.
  if (!isEntry || threads_.mayHoldLock())
    recorder_.reportGap(call.node, GapKind::Budget, name,
                        name +
                            (reason == Shortcut::Recursion ? " calls itself more deeply than is run"
                                                           : " was not run") +
                            ", so some of its allocations may not be listed",
                        false);
}

}  // namespace vramscope
