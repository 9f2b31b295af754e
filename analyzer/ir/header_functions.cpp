#include "analyzer/ir/header_functions.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/ir/hashes.h"

namespace vramscope::ir {

namespace {

/// Two branches of an #if may hold the same code.
Hash linesOf(const Unit& unit, NodeId root) {
  llvm::SmallVector<Hash, 64> lines;
  for (llvm::SmallVector<NodeId> pending = {root}; !pending.empty();) {
    const Node& node = unit.nodes[pending.pop_back_val()];
    llvm::append_range(pending, unit.childrenOf(node));
    if (lines.empty() || lines.back() != node.at.line) lines.push_back(node.at.line);
  }
  return llvm::stable_hash_combine(lines);
}

}  // namespace

void shareHeaderFunctions(Unit& unit) {
  // One whose address is taken keeps its identity.
  llvm::DenseMap<StringId, Function*> pending;
  for (Function& function : unit.functions)
    if (function.body != 0 && function.member != 0 && function.overrides.empty() &&
        unit.strings[function.link].starts_with(kLocalLinkPrefix) &&
        unit.strings[function.at.file] != unit.file)
      pending[function.link] = &function;
  for (const Node& node : unit.nodes)
    if (node.kind == Kind::Function) pending.erase(node.name);
  if (pending.empty()) return;

  // Around a recursion, a function is still known by its local name.
  std::function<Hash(StringId)> ofLink;
  Hashes hashes(unit, [&](StringId link) { return ofLink(link); }, Hashes::Places::Counted);
  ofLink = [&](StringId link) {
    if (Function* function = pending.lookup(link)) {
      pending.erase(link);
      const Hash hash =
          llvm::stable_hash_combine(hashes.ofFunction(*function), linesOf(unit, function->body));
      unit.strings[link] = "@" + llvm::utohexstr(hash);
      function->isInline = true;
    }
    return llvm::xxh3_64bits(unit.strings[link]);
  };
  for (const Function& function : unit.functions) ofLink(function.link);
}

}  // namespace vramscope::ir
