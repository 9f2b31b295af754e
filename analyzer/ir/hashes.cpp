#include "analyzer/ir/hashes.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

namespace vramscope::ir {

Hashes::Hashes(const Unit& unit, std::function<Hash(StringId)> ofLink, Places places)
    : unit_(unit),
      places_(places),
      ofLink_(std::move(ofLink)),
      texts_(unit.strings.size()),
      types_(unit.types.size()),
      nodes_(unit.nodes.size()) {}

Hash Hashes::ofText(StringId id) {
  if (texts_[id] == 0) texts_[id] = llvm::xxh3_64bits(unit_.strings[id]);
  return texts_[id];
}

Hash Hashes::briefly(TypeId id) {
  const Type& type = unit_.types[id];
  // The name of a closure's class, or of another that has none, tells its place.
  const bool isPlaced =
      places_ == Places::Ignored && llvm::StringRef(unit_.strings[type.name]).contains(" at ");
  return llvm::stable_hash_combine(static_cast<Hash>(type.kind), type.size,
                                   ofText(isPlaced ? type.family : type.name));
}

Hash Hashes::ofType(TypeId id) {
  if (types_[id] != 0) return types_[id];
  const Type& type = unit_.types[id];
  llvm::SmallVector<Hash, 32> parts;
  addParts(parts, briefly(id), briefly(type.element), type.readOnly, type.handle, type.wrapper,
           type.copiedBitwise, type.dataSize, type.isRun);
  for (const StringId link : {type.destructor, type.callOperator, type.copier, type.mover,
                              type.allocate, type.deallocate})
    parts.push_back(ofLink(link));
  for (const Base& base : type.bases) addParts(parts, ofText(base.name), base.offset);
  for (const Leaf& leaf : type.leaves)
    addParts(parts, leaf.offset, briefly(leaf.type), ofText(leaf.name));
  return types_[id] = llvm::stable_hash_combine(parts);
}

Hash Hashes::ofNode(NodeId id) {
  if (nodes_[id] != 0) return nodes_[id];
  const Node& node = unit_.nodes[id];
  const bool links =
      llvm::is_contained({Kind::Function, Kind::Global, Kind::Call, Kind::CallVirtual}, node.kind);
  llvm::SmallVector<Hash, 16> parts;
  // The text of a call only repeats its arguments, lines among them.
  addParts(parts, node.kind, node.op, node.flags, node.has(kOwnLine) ? 0 : node.value,
           ofText(node.kind == Kind::Call ? 0 : node.text));
  parts.push_back(ofType(node.type));
  parts.push_back(links ? ofLink(node.name) : ofText(node.name));
  for (const NodeId child : unit_.childrenOf(node)) parts.push_back(ofNode(child));
  return nodes_[id] = llvm::stable_hash_combine(parts);
}

Hash Hashes::ofFunction(const Function& function) {
  llvm::SmallVector<Hash, 64> parts;
  addParts(parts, ofText(function.name), ofText(function.instance), ofText(function.at.file),
           briefly(function.owner), function.origin, function.parameterCount, function.noReturn,
           function.noThrow, function.isKernel, function.isBroken, function.isRoot,
           function.isVisible, function.isExported, function.perThreadStream);
  parts.push_back(ofNode(function.body));
  parts.push_back(ofType(function.result));
  for (const Slot& slot : function.slots) addParts(parts, ofText(slot.name), ofType(slot.type));
  for (const StringId link : function.overrides) parts.push_back(ofLink(link));
  return llvm::stable_hash_combine(parts);
}

}  // namespace vramscope::ir
