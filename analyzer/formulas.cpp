#include "analyzer/formulas.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <limits>

namespace vramscope {
namespace {

using enum FormulaOp;

bool fitsNumber(Wide value) {
  return value >= std::numeric_limits<int64_t>::min() &&
         value <= std::numeric_limits<uint64_t>::max();
}

std::optional<Wide> calculate(const FormulaNode& node, Wide a, Wide b) {
  Wide product = 0;
  switch (node.op) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply:
      return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
    case Divide: return b != 0 ? std::optional(a / b) : std::nullopt;
    case Remainder: return b != 0 ? std::optional(a % b) : std::nullopt;
    case Less: return a < b ? 1 : 0;
    case Equal: return a == b ? 1 : 0;
    case Wrap: {
      const Wide low = toWide(node.low);
      const Wide span = toWide(node.high) - low + 1;
      return ((a - low) % span + span) % span + low;
    }
    default: return std::nullopt;
  }
}

}  // namespace

Number toNumber(Wide value) {
  return value < 0 ? Number(static_cast<int64_t>(value)) : Number(static_cast<uint64_t>(value));
}

Wide toWide(const Number& number) {
  return std::visit([](auto value) { return static_cast<Wide>(value); }, number);
}

Formulas::Formulas(std::vector<FormulaNode>& nodes) : nodes_(nodes) {
  for (const FormulaId id : {0U, 1U}) {
    if (nodes.size() == id) nodes.push_back({.low = toNumber(id)});
    known_[nodes[id]] = id;
  }
}

std::optional<Wide> Formulas::valueOf(FormulaId id) const {
  return nodes_[id].op == Constant ? std::optional(toWide(nodes_[id].low)) : std::nullopt;
}

std::optional<FormulaId> Formulas::fold(const FormulaNode& node) {
  const std::optional<Wide> a = valueOf(node.a);
  const std::optional<Wide> b = valueOf(node.b);
  if (const std::optional<Wide> value = a && b ? calculate(node, *a, *b) : std::nullopt;
      value && fitsNumber(*value))
    return number(*value);
  switch (node.op) {
    case Add: return a == 0 ? std::optional(node.b) : std::nullopt;
    case Subtract: return b == 0 ? std::optional(node.a) : std::nullopt;
    case Multiply:
      if (a == 0) return 0;
      return a == 1 ? std::optional(node.b) : std::nullopt;
    case Divide: return a == 0 || b == 1 ? std::optional(node.a) : std::nullopt;
    case If:
      if (a) return a != 0 ? node.b : node.c;
      if (node.b == 1 && node.c == 0 && (nodes_[node.a].op == Less || nodes_[node.a].op == Equal))
        return node.a;
      return node.b == node.c ? std::optional(node.b) : std::nullopt;
    case Such: return b == 1 ? std::optional(node.a) : std::nullopt;
    case Unless: return b == 0 ? std::optional(node.a) : std::nullopt;
    default: return std::nullopt;
  }
}

FormulaId Formulas::make(FormulaNode node) {
  if ((node.op == Add || node.op == Multiply || node.op == Equal) && node.a > node.b)
    std::swap(node.a, node.b);
  const auto intern = [&](auto& table, const auto& key) {
    if (const auto known = table.find(key); known != table.end()) return known->second;
    const std::optional<FormulaId> folded = fold(node);
    if (!folded) nodes_.push_back(node);
    return table[key] = folded.value_or(nodes_.size() - 1);
  };
  return node.op >= List && node.op != Wrap
             ? intern(operations_,
                      std::tuple(static_cast<uint8_t>(node.op), node.a, node.b, node.c))
             : intern(known_, node);
}

FormulaId Formulas::number(Wide value) {
  const auto [known, isNew] = numbers_.try_emplace({value < 0, static_cast<uint64_t>(value)});
  if (isNew) known->second = make({.low = toNumber(value)});
  return known->second;
}

FormulaId Formulas::fresh(Wide low, Wide high) {
  nodes_.push_back({.op = Data,
                    .low = toNumber(low),
                    .high = toNumber(high),
                    .ordinal = static_cast<unsigned>(size())});
  return size() - 1;
}

FormulaId Formulas::function(std::string name, llvm::ArrayRef<FormulaId> values, Wide low,
                             Wide high) {
  return make({.op = Function,
               .a = list(values),
               .low = toNumber(low),
               .high = toNumber(high),
               .name = std::move(name)});
}

FormulaId Formulas::turns(llvm::ArrayRef<FormulaId> tests) {
  return make({.op = Turns,
               .a = list(tests),
               .low = toNumber(1),
               .high = toNumber(kMostTurns),
               .name = "the turns of a loop"});
}

FormulaId Formulas::sum(FormulaId index, FormulaId turns, FormulaId each) {
  constexpr unsigned kMostSplits = 3;
  const std::optional<FormulaId> closed = closedSum(index, 0, turns, each, kMostSplits);
  return closed ? *closed : make(Sum, index, turns, each);
}

std::optional<FormulaId> Formulas::closedSum(FormulaId index, FormulaId first, FormulaId end,
                                             FormulaId each, unsigned splits) {
  // What varies with the index, and what of it gains just 1 in each turn.
  llvm::DenseSet<FormulaId> varying{index};
  llvm::DenseSet<FormulaId> counting{index};
  std::optional<FormulaId> test;
  for (const FormulaId id : partsOf(nodes_, each, false)) {
    const FormulaNode& node = nodes_[id];
    const bool a = varying.contains(node.a);
    const bool b = varying.contains(node.b) && node.op != Such && node.op != Unless;
    if (node.isUnknown() || !(a || b || varying.contains(node.c))) continue;
    varying.insert(id);
    if (a == b || !counting.contains(a ? node.a : node.b)) continue;
    if (node.op == Add || (node.op == Subtract && a)) counting.insert(id);
    if (node.op == Less && !test) test = id;
  }
  if (!varying.contains(each)) return times(subtract(end, first), each);
  if (!test || splits == 0) return std::nullopt;
  const FormulaId left = substitute(nodes_[*test].a, index, 0);
  const FormulaId right = substitute(nodes_[*test].b, index, 0);
  const bool holdsFirst = varying.contains(nodes_[*test].a);
  const FormulaId bound = holdsFirst ? subtract(right, left) : add(subtract(left, right), 1);
  const FormulaId middle = choose(less(bound, first), first, choose(less(end, bound), end, bound));
  const FormulaId before = substitute(each, *test, holdsFirst ? 1 : 0);
  const FormulaId after = substitute(each, *test, holdsFirst ? 0 : 1);
  // Work that is shared out evenly is a share for all, and one more for the first few.
  const bool isShared = before != 0 && after != 0;
  const auto early =
      closedSum(index, first, middle, isShared ? subtract(before, after) : before, splits - 1);
  const auto late =
      early ? closedSum(index, isShared ? first : middle, end, after, splits - 1) : early;
  return late ? std::optional(add(*early, *late)) : std::nullopt;
}

FormulaId Formulas::list(llvm::ArrayRef<FormulaId> values) {
  FormulaId rest = 0;
  for (const FormulaId value : llvm::reverse(values)) rest = make(List, value, rest);
  return rest;
}

FormulaId Formulas::substitute(FormulaId root, FormulaId from, FormulaId to) {
  llvm::DenseMap<FormulaId, FormulaId> changed{{from, to}};
  for (const FormulaId id : partsOf(nodes_, root, false)) {
    FormulaNode node = nodes_[id];
    if (node.isUnknown() || id == from) continue;
    for (FormulaId* part : {&node.a, &node.b, &node.c}) *part = changed.lookup_or(*part, *part);
    if (node != nodes_[id]) changed[id] = make(std::move(node));
  }
  return changed.lookup_or(root, root);
}

std::vector<FormulaId> partsOf(llvm::ArrayRef<FormulaNode> nodes, llvm::ArrayRef<FormulaId> roots,
                               bool intoUnknowns) {
  std::vector<FormulaId> parts;
  llvm::DenseSet<FormulaId> seen;
  for (llvm::SmallVector<FormulaId> pending(roots); !pending.empty();) {
    const FormulaId id = pending.pop_back_val();
    if (!seen.insert(id).second) continue;
    parts.push_back(id);
    if (const FormulaNode& node = nodes[id]; intoUnknowns || !node.isUnknown())
      pending.append({node.a, node.b, node.c});
  }
  llvm::sort(parts);
  return parts;
}

}  // namespace vramscope
