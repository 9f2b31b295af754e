#include "rules/gate/alignment.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/program/locked_code.h"

namespace vramscope::gate {
namespace {

using llvm::StringRef;

/// The way to an input, the same for a value, a pointer, a reference and an optional.
llvm::SmallVector<StringRef, 4> stepsOf(StringRef name) {
  llvm::SmallVector<StringRef, 4> steps;
  llvm::SplitString(name, steps, "*&.->()[] ");
  if (steps.size() > 1 && llvm::is_contained({"value", "has_value"}, steps.back()) &&
      name.ends_with(")"))
    steps.pop_back();
  if (steps.empty()) steps.push_back(name);
  return steps;
}

/// The call that made some Data; empty if none did.
StringRef causeOf(const Revision& revision, const FormulaNode& data) {
  return revision.nodes[data.a].name;
}

/// Whether the same code has made two unknowns, and from the same values. Unless that is asked of
/// their `whole` past, what other code has left in memory counts as data.
bool haveOneOrigin(const FormulaNode& a, const FormulaNode& b, bool whole) {
  const auto hashesOf = [&](const FormulaNode& node) {
    const auto [near, all] = StringRef(node.shape).split('/');
    return (whole ? all : near).split(' ');
  };
  return hashesOf(a).first == hashesOf(b).first || hashesOf(a).second == hashesOf(b).second;
}

/// The nodes that the value of some formulas is computed from, without those that only choose.
llvm::DenseSet<const FormulaNode*> operandsOf(llvm::ArrayRef<FormulaNode> nodes,
                                              std::vector<FormulaId> pending) {
  llvm::DenseSet<const FormulaNode*> operands;
  while (!pending.empty()) {
    const FormulaNode& node = nodes[pending.back()];
    pending.pop_back();
    if (node.op == FormulaOp::Less || node.op == FormulaOp::Equal || !operands.insert(&node).second)
      continue;
    if (node.op == FormulaOp::If)
      pending.insert(pending.end(), {node.b, node.c});
    else if (node.op == FormulaOp::Such || node.op == FormulaOp::Unless)
      pending.push_back(node.a);
    else
      pending.insert(pending.end(), {node.a, node.b, node.c});
  }
  return operands;
}

}  // namespace

Revision::Revision(const Map& map) : nodes(map.formulas) {
  globals.insert_range(map.globals);
  for (const FormulaNode& node : nodes)
    if (node.op == FormulaOp::Data) data.insert(node.name);
}

bool Revision::declares(StringRef name) const {
  return globals.contains(lastName(name)) ||
         (entry != nullptr && llvm::is_contained(entry->parameters, name));
}

Alignment::Alignment(BySide<const Revision*> revisions,
                     const BySide<std::vector<FormulaId>>& counts,
                     const BySide<std::vector<FormulaId>>& others)
    : revisions_(revisions) {
  BySide<std::vector<FormulaId>> all = counts;
  for (const Side side : {kBase, kHead}) llvm::append_range(all[side], others[side]);
  findPartners(counts);
  if (all != counts) findPartners(all);
  for (const Side side : {kBase, kHead}) merge(side, all[side]);
  addCongruences();
}

void Alignment::addCongruences() {
  constexpr size_t kMostAlike = 6;
  std::map<std::tuple<FormulaOp, std::string, unsigned>, BySide<std::vector<FormulaId>>> alike;
  for (FormulaId id = 0; id < nodes.size(); ++id)
    if (const FormulaNode& node = nodes[id];
        (node.op == FormulaOp::Data || node.op == FormulaOp::Function) && !isFree(id) &&
        sides_.contains(id))
      alike[{node.op, node.name, node.ordinal}][sides_[id] == 1U << kHead ? kHead : kBase]
          .push_back(id);
  for (const auto& [base, head] : llvm::make_second_range(alike))
    for (const FormulaId before : llvm::ArrayRef(base).take_front(kMostAlike))
      for (const FormulaId after : llvm::ArrayRef(head).take_front(kMostAlike)) {
        const FormulaId same = formulas.make(FormulaOp::Equal, before, after);
        const FormulaId fact = formulas.choose(equality(nodes[before].a, nodes[after].a), same, 1);
        facts.emplace(after, fact);
      }
}

FormulaId Alignment::equality(FormulaId a, FormulaId b) {
  if (a == b) return 1;
  const FormulaNode left = nodes[a];
  const FormulaNode right = nodes[b];
  if (left.op != FormulaOp::List && right.op != FormulaOp::List)
    return formulas.make(FormulaOp::Equal, a, b);
  if (left.op != right.op) return 0;
  const FormulaId first = equality(left.a, right.a);
  return formulas.both(first, equality(left.b, right.b));
}

void Alignment::findPartners(const BySide<std::vector<FormulaId>>& roots) {
  const Revision& base = *revisions_[kBase];
  const Revision& head = *revisions_[kHead];
  BySide<std::vector<FormulaId>> unknowns;
  for (const Side side : {kBase, kHead}) {
    const std::vector<FormulaNode>& own = revisions_[side]->nodes;
    llvm::copy_if(
        partsOf(own, roots[side], true), std::back_inserter(unknowns[side]),
        [&](FormulaId id) { return own[id].isUnknown() && !partners_[side].contains(id); });
    std::ranges::stable_sort(unknowns[side], {}, [&](FormulaId id) { return own[id].ordinal; });
  }
  using Node = const FormulaNode&;
  const auto inputs = [&](Alike alike) { pairOff(unknowns, FormulaOp::Input, alike); };
  const auto oneKind = [](Node a, Node b) { return a.isFlag() == b.isFlag(); };
  const auto rootOf = [](Node node) { return stepsOf(node.name).front(); };
  const auto isGone = [&](Node a) { return base.declares(rootOf(a)) && !head.declares(rootOf(a)); };
  const auto isNew = [&](Node b) { return head.declares(rootOf(b)) && !base.declares(rootOf(b)); };

  inputs([&](Node a, Node b) { return a.name == b.name && oneKind(a, b); });
  // Retyped:
  inputs([&](Node a, Node b) { return oneKind(a, b) && stepsOf(a.name) == stepsOf(b.name); });
  inputs([&](Node a, Node b) { return a.name == b.name; });
  // Renamed, in the same place:
  inputs([&](Node a, Node b) {
    return !a.shape.empty() && a.shape == b.shape && oneKind(a, b) &&
           (rootOf(a) == rootOf(b) || !(head.declares(rootOf(a)) || base.declares(rootOf(b))));
  });
  // Moved into a struct, or out of one:
  inputs([&](Node a, Node b) {
    return stepsOf(a.name).back() == stepsOf(b.name).back() && (isGone(a) || isNew(b)) &&
           (stepsOf(a.name).size() == 1 ? isGone(a) : stepsOf(b.name).size() == 1 && isNew(b));
  });
  // One variable went, and another came:
  inputs([&](Node a, Node b) {
    const auto before = stepsOf(a.name);
    const auto after = stepsOf(b.name);
    return oneKind(a, b) && isGone(a) && isNew(b) &&
           (before.size() == 1 || after.size() == 1 || before.back() == after.back());
  });

  // A number of turns can grow without end, so more is asked of it than of what a test looks at.
  const auto counted = operandsOf(head.nodes, roots[kHead]);
  const auto sameCause = [&](Node a, Node b) {
    return causeOf(base, a) == causeOf(head, b) && haveOneOrigin(a, b, counted.contains(&b));
  };
  pairOff(unknowns, FormulaOp::Data,
          [&](Node a, Node b) { return a.name == b.name && sameCause(a, b); });
  pairOff(unknowns, FormulaOp::Data, [&](Node a, Node b) {
    return sameCause(a, b) && oneKind(a, b) &&
           (!causeOf(base, a).empty() || !a.shape.empty() ||
            !(head.data.contains(a.name) || base.data.contains(b.name)));
  });
}

void Alignment::pairOff(BySide<std::vector<FormulaId>>& unknowns, FormulaOp op, Alike alike) {
  std::erase_if(unknowns[kHead], [&](FormulaId id) {
    const FormulaNode& after = revisions_[kHead]->nodes[id];
    if (after.op != op) return false;
    const auto partner = llvm::find_if(unknowns[kBase], [&](FormulaId other) {
      const FormulaNode& before = revisions_[kBase]->nodes[other];
      return before.op == op && alike(before, after);
    });
    if (partner == unknowns[kBase].end()) return false;
    partners_[kHead][id] = *partner;
    partners_[kBase][*partner] = id;
    unknowns[kBase].erase(partner);
    return true;
  });
}

void Alignment::merge(Side side, llvm::ArrayRef<FormulaId> roots) {
  const std::vector<FormulaNode>& own = revisions_[side]->nodes;
  for (const FormulaId id : partsOf(own, roots, true)) {
    FormulaNode node = own[id];
    for (FormulaId* part : {&node.a, &node.b, &node.c}) *part = merged_[side].lookup(*part);
    if (node.op == FormulaOp::Such) facts.emplace(node.a, node.b);
    if (node.op == FormulaOp::Unless && side == kBase) idle.push_back(node.b);
    const FormulaId merged = node.op == FormulaOp::Such || node.op == FormulaOp::Unless ? node.a
                             : node.isUnknown() ? mergeUnknown(side, id, std::move(node))
                                                : formulas.make(std::move(node));
    merged_[side][id] = merged;
  }
}

FormulaId Alignment::mergeUnknown(Side side, FormulaId id, FormulaNode node) {
  const std::optional<Number> initial = std::exchange(node.initial, std::nullopt);
  bool startsAlike = true;
  if (const auto partner = partners_[side].find(id); partner != partners_[side].end()) {
    const FormulaNode& other = revisions_[side == kBase ? kHead : kBase]->nodes[partner->second];
    const auto [least, low] = std::minmax({toWide(node.low), toWide(other.low)});
    const auto [high, most] = std::minmax({toWide(node.high), toWide(other.high)});
    // A caller passes what both revisions take. Data may be what either finds.
    const bool narrows = node.op == FormulaOp::Input && low <= high;
    node.low = toNumber(narrows ? low : least);
    node.high = toNumber(narrows ? high : most);
    if (side == kBase) node.name = other.name;
    node.ordinal = 2 * (side == kHead ? id : partner->second) + kHead;
    startsAlike = !initial || !other.initial || initial == other.initial;
  } else if (node.op < FormulaOp::Function) {
    node.ordinal = 2 * id + side;
  }
  // A member of a config that the base reads elsewhere is nothing else in disguise.
  const bool isInBase =
      side == kHead && node.op == FormulaOp::Data && !partners_[side].contains(id) &&
      stepsOf(node.name).size() > 1 && !StringRef(node.name).contains('[') &&
      llvm::any_of(revisions_[kBase]->nodes, [&](const FormulaNode& one) {
        return one.op == node.op && one.name == node.name && haveOneOrigin(one, node, false);
      });
  if (node.op == FormulaOp::Function && !node.shape.empty()) {
    // A function with a body is known by its code.
    auto known =
        llvm::find_if(functions_, [&](const auto& one) { return haveOneOrigin(one, node, true); });
    if (known == functions_.end()) known = functions_.insert(known, node);
    node.name = known->name;
    node.ordinal = 1 + (known - functions_.begin());
  }
  node.shape.clear();
  const FormulaId unknown = formulas.make(node);
  sides_[unknown] |= 1U << side | (isInBase ? 1U << kBase : 0);
  if (startsAlike) return unknown;
  const FormulaId isSet = formulas.make(
      {.op = FormulaOp::Input, .high = toNumber(1), .name = node.name + " has been set"});
  const FormulaId first = formulas.number(toWide(*initial));
  return formulas.choose(isSet, unknown,
                         std::holds_alternative<double>(*initial)
                             ? formulas.function("the first value of " + node.name, first,
                                                 toWide(node.low), toWide(node.high))
                             : first);
}

bool Alignment::isFree(FormulaId unknown) const {
  return nodes[unknown].op == FormulaOp::Input ||
         sides_.lookup(unknown) == (1U << kBase | 1U << kHead);
}

}  // namespace vramscope::gate
