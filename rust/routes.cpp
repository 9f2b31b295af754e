#include "rust/routes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/MathExtras.h>

namespace vramscope::rust {

Routes::Routes(const CallGraph& graph) : callers_(graph.names.size()), open_(graph.names.size()) {
  for (const Call& call : graph.calls)
    for (const FunctionIndex target : call.targets) callers_[target].push_back(&call);
}

void addRoute(Holdings& all, const Holdings& route, bool first) {
  for (auto& [mutex, holding] : all)
    if (!route.contains(mutex)) holding.lock.held = Held::Sometimes;
  for (const auto& [mutex, holding] : route) {
    const auto [known, isNew] = all.emplace(mutex, holding);
    if (!isNew) known->second.turns = llvm::SaturatingAdd(known->second.turns, holding.turns);
    if ((isNew && !first) || holding.lock.held == Held::Sometimes)
      known->second.lock.held = Held::Sometimes;
  }
}

Holdings Routes::around(const Call& call) {
  Holdings locks = aroundFunction(call.caller);
  for (auto& [mutex, holding] : locks)
    holding.turns = llvm::SaturatingMultiply(holding.turns, call.turns);
  for (const Holding& holding : call.held) locks.insert_or_assign(holding.lock.mutex, holding);
  for (auto& [mutex, holding] : locks) {
    if (call.detached) holding.lock.held = Held::Sometimes;
    if (call.once) holding.turns = 1;
  }
  return locks;
}

const Holdings& Routes::aroundFunction(FunctionIndex function) {
  if (const auto found = known_.find(function); found != known_.end()) return found->second;
  open_[function] = true;
  Holdings locks;
  bool first = true;
  for (const Call* call : callers_[function])
    if (!open_[call->caller]) addRoute(locks, around(*call), std::exchange(first, false));
  open_[function] = false;
  return known_[function] = std::move(locks);
}

std::vector<const Call*> Routes::leadingTo(FunctionIndex function) const {
  llvm::SetVector<const Call*, std::vector<const Call*>> calls;
  llvm::SetVector<FunctionIndex> reached;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const Call* call : callers_[reached[next]]) {
      calls.insert(call);
      reached.insert(call->caller);
    }
  return calls.takeVector();
}

}  // namespace vramscope::rust
