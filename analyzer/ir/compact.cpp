#include "analyzer/ir/compact.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <utility>

namespace vramscope::ir {
namespace {

/// The analysis keeps what it learns of a call, a loop or a store by the node.
bool isPure(Kind kind) {
  using enum Kind;
  return llvm::is_contained({Integer, Real, String, Local, Global, Field, Index, Load, Binary,
                             Distance, Convert, Select, Declare, Case, Label, Break, Return},
                            kind);
}

class Compactor {
 public:
  explicit Compactor(const Unit& unit) : unit_(unit), copies_(unit.nodes.size()) {}

  NodeId copyBody(NodeId body) {
    ++function_;
    return copy(body);
  }

  std::vector<Node> nodes{Node{}};
  std::vector<NodeId> children;

 private:
  /// Equal nodes, of which the current function has taken the first `taken`.
  struct Twins {
    llvm::SmallVector<NodeId, 1> ids;
    uint32_t function = 0;
    uint32_t taken = 0;
  };

  NodeId copy(NodeId id) {
    if (id == 0 || copies_[id] != 0) return copies_[id];
    const Node& node = unit_.nodes[id];
    llvm::SmallVector<NodeId, 16> key;
    for (const NodeId child : unit_.childrenOf(node)) key.push_back(copy(child));
    const bool pure =
        isPure(node.kind) && llvm::all_of(key, [&](NodeId child) { return isPure_[child]; });
    if (!pure) return copies_[id] = add(node, key, false);

    const auto append = [&](auto... fields) {
      (key.push_back(static_cast<uint32_t>(fields)), ...);
    };
    append(node.kind, node.op, node.flags, node.type, node.name, node.text, node.value,
           static_cast<uint64_t>(node.value) >> 32U, node.at.file, node.at.line, node.at.column,
           node.endLine, node.endColumn);
    Twins& twins = twins_[{reinterpret_cast<const char*>(key.data()), key.size_in_bytes()}];
    if (std::exchange(twins.function, function_) != function_) twins.taken = 0;
    if (twins.taken == twins.ids.size())
      twins.ids.push_back(add(node, llvm::ArrayRef(key).take_front(node.childCount), true));
    return copies_[id] = twins.ids[twins.taken++];
  }

  NodeId add(Node node, llvm::ArrayRef<NodeId> own, bool pure) {
    node.firstChild = children.size();
    llvm::append_range(children, own);
    nodes.push_back(node);
    isPure_.push_back(pure);
    return nodes.size() - 1;
  }

  const Unit& unit_;
  std::vector<NodeId> copies_;
  std::vector<bool> isPure_{true};
  llvm::StringMap<Twins, llvm::BumpPtrAllocator> twins_;
  uint32_t function_ = 0;
};

}  // namespace

void compact(Unit& unit) {
  Compactor compactor(unit);
  for (Function& function : unit.functions) function.body = compactor.copyBody(function.body);
  unit.nodes = std::move(compactor.nodes);
  unit.children = std::move(compactor.children);
}

}  // namespace vramscope::ir
