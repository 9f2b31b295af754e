#include "analyzer/interpreter/survivors.h"

#include "analyzer/state/workspace.h"

namespace vramscope {

void noteSurvivors(const Run& run, Recorder& recorder, Value result,
                   llvm::ArrayRef<Value> mainSlots) {
  if (run.history.blocks.empty() && run.history.handles.empty()) return;
  const Cond always = Cond::of(true);
  std::vector<Case> globals;
  std::vector<Case> threadLocals;
  std::vector<Case> callers = {{always, result}};
  for (const Value argument : run.arguments) callers.push_back({always, argument});
  for (ObjectId id = 1; id < run.memory.size(); ++id) {
    if (run.memory[id].cells.empty()) continue;
    if (run.memory[id].storage == Storage::Global)
      globals.push_back({always, run.terms.address(id)});
    if (run.memory[id].perThread) threadLocals.push_back({always, run.terms.address(id)});
    if (run.memory[id].storage == Storage::External)
      callers.push_back({always, run.terms.address(id)});
  }
  for (const Value slot : mainSlots) globals.push_back({always, slot});
  recorder.noteKept(run.memory.reachable(globals, run.terms),
                    run.memory.reachable(threadLocals, run.terms),
                    run.memory.reachable(callers, run.terms));
}

void Iteration::noteRetentions(TurnId turn, Cond paths) const {
  const History& history = run_.history;
  if (history.blocks.size() == blocks_ && history.handles.size() == handles_) return;
  for (size_t i = insertions_; i < history.insertions.size(); ++i) {
    const Insertion& insertion = history.insertions[i];
    Cond outlives;
    for (const Case& container : run_.terms.cases(insertion.container, insertion.when & paths)) {
      if (container.value->form != Form::Address) continue;
      const Object& holder = run_.memory[container.value->object];
      if (container.value->object < objects_ || holder.storage == Storage::Global ||
          holder.storage == Storage::External)
        outlives |= container.when & ~holder.dead;
    }
    if (outlives.isFalse() ||
        !run_.memory.vastClosure({{outlives, insertion.element}}, run_.terms).empty())
      continue;
    const auto held = run_.memory.reachable({{outlives, insertion.element}}, run_.terms);
    for (const Block& block :
         llvm::concat<const Block>(llvm::ArrayRef(history.blocks).drop_front(blocks_),
                                   llvm::ArrayRef(history.handles).drop_front(handles_)))
      if (const Cond when = held.lookup(block.object); !when.isFalse())
        recorder_.noteRetention({static_cast<uint32_t>(i), block.object, turn, when});
  }
}

void publishResults(const Run& run, llvm::DenseMap<uint64_t, Space>& handedOut) {
  llvm::DenseSet<ObjectId> seen;
  const std::function<void(ObjectId, uint64_t)> walk = [&](ObjectId id, uint64_t key) {
    run.memory.forEachPointer(id, run.terms, run.history.mainPath,
                              [&](const Case& target, const Cell& cell) {
                                const Object& pointee = run.memory[target.value->object];
                                const uint64_t next = mix(key, cell.offset);
                                if (pointee.storage == Storage::Block)
                                  handedOut[next] = pointee.space;
                                else if (seen.insert(target.value->object).second)
                                  walk(target.value->object, next);
                              });
  };
  auto from = [&](Value pointer, uint64_t key) {
    for (const Case& target : run.terms.cases(pointer, run.history.mainPath))
      if (target.value->form == Form::Address)
        walk(target.value->object, key != 0 ? key : run.memory[target.value->object].typeKey);
  };
  for (const Value argument : run.arguments) from(argument, 0);
  for (ObjectId id = 1; id < run.memory.size(); ++id)
    if (run.memory[id].storage == Storage::Global) from(run.terms.address(id), 0);
  // An object that the entry made and handed back, by its result or through a pointer.
  for (ObjectId id = 1; id < run.memory.size(); ++id)
    if (run.memory[id].storage == Storage::Heap && run.memory[id].typeKey != 0)
      walk(id, run.memory[id].typeKey);
}

}  // namespace vramscope
