#include "analyzer/interpreter/survivors.h"

#include "analyzer/state/workspace.h"

namespace vramscope {

void noteSurvivors(Run& run, Round round, Value result, llvm::ArrayRef<Value> mainSlots) {
  if (run.history.blocks.empty()) return;
  const Cond always = Cond::of(true);
  std::vector<Case> globals;
  std::vector<Case> callers = {{always, result}};
  for (const Value argument : run.arguments) callers.push_back({always, argument});
  for (ObjectId id = 1; id < run.memory.size(); ++id) {
    if (run.memory[id].cells.empty()) continue;
    if (run.memory[id].storage == Storage::Global)
      globals.push_back({always, run.terms.address(id)});
    if (run.memory[id].storage == Storage::External)
      callers.push_back({always, run.terms.address(id)});
  }
  for (const Value slot : mainSlots) globals.push_back({always, slot});
  const auto byGlobal = run.memory.reachable(globals, run.terms);
  const auto byCaller = run.memory.reachable(callers, run.terms);
  for (Block& block : run.history.blocks) {
    const Round made = run.history.occurrences[block.occurrence].round;
    block.keptLater = byGlobal.lookup(block.object) | byCaller.lookup(block.object);
    if (round == Round::Repeat && made != Round::Repeat) continue;
    block.keptByGlobal = byGlobal.lookup(block.object);
    block.keptByCaller = byCaller.lookup(block.object);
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
