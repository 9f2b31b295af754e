// Loops over data. What they compute is unknown either way, so it is given up as it is written.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// A loop outside the slice gets so many steps all the same. Few that are wrongly there take more.
constexpr uint64_t kOutsideSteps = 1'000;

}  // namespace

bool LoopEngine::isOverData(const LoopCode& code, const LoopRun& run) {
  if (run.hasEvents || (program_.effectsOf(program_.idOf(code.node)) & kIndirect) != 0)
    return false;
  const bool counted = run.trips != nullptr && run.trips->isConstant();
  if (store_.coarse().since != 0) return !counted || run.trips->number() > 1;
  // Rules look at what any loop does with GPU memory, so the survey does not go by the slice.
  if (!policy_.keepsEvidence && code.node.kind == ir::Kind::Loop &&
      slice_.isOutside(program_.idOf(code.node)) &&
      (run.undecided || budget_.steps() - run.firstStep > kOutsideSteps)) {
    recorder_.approximate(code.node, Shortcut::Skip, Bias::Wider,
                          "this loop is outside the slice; what it writes is unknown");
    return true;
  }
  if (!code.written) return false;
  if (run.turns == 0) return run.undecided && overData_.contains(&code.node);
  return run.touchesData && (!counted || run.leavesUnevenly) && mustSummarize(code, run);
}

void LoopEngine::runCoarsely(const LoopCode& code, LoopRun& run) {
  Store::Coarse& coarse = store_.coarse();
  const Store::Coarse outer = coarse;
  const size_t journal = store_.journalSize();
  const uint32_t begun = memory_.advanceStamp();
  overData_.insert(&code.node);
  run.touchesData = true;
  uint32_t oldest = ~0U;
  {
    const llvm::SaveAndRestore restore(coarse, {outer.since != 0 ? outer.since : begun, begun,
                                                outer.since != 0 ? outer.paths : flow_.path()});
    // Giving up the loop's own variables first mostly saves a turn.
    for (llvm::SmallVector<const ir::Node*> pending = {&code.node};
         code.node.kind == ir::Kind::Loop && !pending.empty();) {
      const ir::Node& node = *pending.pop_back_val();
      for (const ir::NodeId child : program_.children(node))
        pending.push_back(&program_.node(child));
      if (node.kind != ir::Kind::Update || !program_.type(node.type).isNumber()) continue;
      const ir::Node& target = program_.node(program_.children(node)[0]);
      if (const Value slot =
              target.kind == ir::Kind::Local ? stack_.top().slots[target.value] : nullptr)
        store_.coarsen(slot, terms_.nothing(), &node);
    }
    do {
      coarse.oldestChanged = ~0U;
      coarse.turn = memory_.advanceStamp();
      AtomId firstOfTest = 0;
      runTurn(code, run, {.summary = true}, &firstOfTest);
      oldest = std::min(oldest, coarse.oldestChanged);
      coarse.firstUnknown = std::min<size_t>(coarse.firstUnknown, memory_.size());
    } while (coarse.oldestChanged < begun && !flow_.isDead());
  }
  coarse.oldestChanged = std::min(outer.oldestChanged, oldest);
  run.exits |= flow_.path();
  flow_.resume(run.exits & ~flow_.halted());
  if (flow_.isDead() || outer.since != 0) return;
  // What it has added up is an input under the name that it does so.
  for (const Store::Change& change : store_.changesSince(journal, begun)) {
    const ir::Node* node = change.node;
    if (node == nullptr || !program_.type(node->type).isNumber() ||
        (node->kind != ir::Kind::Update && !node->has(ir::kAccumulates)))
      continue;
    const llvm::StringRef name =
        withoutThis(program_.text(program_.node(program_.children(*node)[0]).text));
    store_.update(change.address, nullptr,
                  finalValue(code, run, name.str(), nullptr,
                             terms_.constant(0, Scalar::of(program_.type(node->type)))),
                  node);
  }
}

}  // namespace vramscope
