#include "analyzer/symbolic/logic.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace vramscope {
namespace {

/// About 150 MiB.
constexpr size_t kMaxGroupWords = 10'000'000;
/// Of a larger group, some fault's call is taken to be reached.
constexpr int kMaxPruned = 48;
/// The steps of one operation: at first, in a run that widens, and once that has not been enough.
constexpr uint64_t kEasySteps = 200'000;
constexpr uint64_t kWideningSteps = 1'500;
constexpr uint64_t kLastSteps = 150;
/// The work beyond its credit from which a run widens its conditions.
constexpr int64_t kMaxDebt = 500'000;
/// A condition with fewer nodes is not worth an abbreviation.
constexpr size_t kFewNodes = 16;

using Operation = Memos::Operation;

}  // namespace

Logic::Groups Logic::groupsOf(Edge edge) const {
  if (edge < Cond::kGrouped) return {{kTrueEdge, edge}};
  Groups groups;
  for (const uint64_t word : grouped_[(edge & ~Cond::kGrouped) >> 1U])
    groups.push_back({static_cast<Edge>(word >> 32U), static_cast<Edge>(word) ^ (edge & 1U)});
  return groups;
}

Edge Logic::gather(const Groups& groups) {
  Groups merged;
  for (const Group& group : groups) {
    auto* same = llvm::find_if(merged, [&](const Group& one) { return one.holds == group.holds; });
    if (same == merged.end())
      merged.push_back(group);
    else
      same->faults = sets_.disjoin(same->faults, group.faults);
  }
  if (merged.size() == 1) return merged[0].holds;
  const uint32_t negated = merged[0].holds & 1U;
  llvm::SmallVector<uint64_t, 6> words;
  for (const Group& group : merged)
    words.push_back(uint64_t{group.faults} << 32U | (group.holds ^ negated));
  std::sort(words.begin() + 1, words.end());

  auto known = groupedIds_.find(words);
  if (known == groupedIds_.end()) {
    if (arena_.getBytesAllocated() > kMaxGroupWords * sizeof(uint64_t))
      throw BudgetExceeded("it has too many error paths");
    grouped_.push_back(llvm::ArrayRef(words).copy(arena_));
    known = groupedIds_.try_emplace(grouped_.back(), grouped_.size() - 1).first;
    memos_.growFor(grouped_.size());
  }
  return Cond::kGrouped | known->second << 1U | negated;
}

Edge Logic::setOf(FaultId id) {
  Edge edge = kTrueEdge;
  for (unsigned bit = 0; bit < kFaultBits; ++bit)
    edge = (id >> bit & 1U) != 0 ? sets_.make(bit + 1, kFalseEdge, edge)
                                 : sets_.make(bit + 1, edge, kFalseEdge);
  return edge;
}

FaultId Logic::lowest(Edge faults) const {
  FaultId id = 0;
  for (uint32_t at = 0; (at = sets_.top(faults)) != 0;) {
    const bool high = sets_.branch(faults, at, false) == kFalseEdge;
    if (high) id |= 1U << (at - 1);
    faults = sets_.branch(faults, at, high);
  }
  return id;
}

Cond Logic::fault(FaultId id) {
  const Group own{setOf(id), kTrueEdge};
  const Group others{own.faults ^ 1U, kFalseEdge};
  return {this, gather(id == 0 ? Groups{own, others} : Groups{others, own})};
}

Cond Logic::addFault(Cond reached) {
  reached_.push_back(reached.withoutFault().edge_);
  return fault(reached_.size() - 1);
}

llvm::SmallVector<AtomId> Logic::atomsOf(Cond condition, Diagrams::Seen& seen) const {
  llvm::SmallVector<Edge> roots;
  for (const Group& group : groupsOf(condition.edge_)) roots.push_back(group.holds);
  llvm::SmallSetVector<AtomId, 32> distinct;
  for (const uint32_t variable : atoms_.variablesOf(roots, atoms_.size(), seen))
    distinct.insert(variable - 1);
  llvm::SmallVector<AtomId> atoms(distinct.getArrayRef());
  std::ranges::sort(atoms);
  return atoms;
}

std::optional<Cond> Logic::exists(Cond condition, llvm::function_ref<bool(AtomId)> quantifies) {
  llvm::DenseMap<Edge, Edge> done;
  const std::optional<Edge> result = atoms_.within(kEasySteps, [&] {
    return atoms_.exists(
        condition.withoutFault().edge_, [&](uint32_t variable) { return quantifies(variable - 1); },
        done);
  });
  return result ? std::optional(Cond(this, *result)) : std::nullopt;
}

size_t Logic::sizeOf(Cond condition, size_t limit) const {
  return atoms_.variablesOf(condition.withoutFault().edge_, limit).size();
}

FaultId Logic::firstFault(Cond condition) {
  Edge faults = kFalseEdge;
  for (const Group& group : groupsOf(condition.pruned().edge_))
    if (group.holds != kFalseEdge) faults = sets_.disjoin(faults, group.faults);
  return lowest(faults);
}

std::optional<Edge> Logic::bounded(llvm::function_ref<Edge()> operation) {
  if (!makeAtom_) return operation();
  const uint64_t before = atoms_.work();
  const uint64_t steps = excess() > lastNodes_ ? kLastSteps
                         : isWidening()        ? kWideningSteps
                                               : kEasySteps;
  const std::optional<Edge> result = atoms_.within(steps, operation);
  // What is tried on an allowance is taken back if it is too much.
  if (!atoms_.isOnAllowance()) debt_ += static_cast<int64_t>(atoms_.work() - before);
  if (debt_ > kMaxDebt) easyNodes_ = std::min(easyNodes_, size() - 1);
  hasGivenUp_ |= !result;
  return result;
}

Edge Logic::abbreviated(Edge edge) {
  if (atoms_.variablesOf(edge, kFewNodes).size() < kFewNodes) return edge;
  const Edge plain = edge & ~1U;
  if (!abbreviations_.contains(plain)) {
    const Edge atom = makeAtom_({this, plain}).edge_;
    abbreviations_[plain] = atom;
  }
  return abbreviations_[plain] ^ (edge & 1U);
}

Edge Logic::conjoinAtoms(Edge left, Edge right) {
  if (const auto both = bounded([&] { return atoms_.conjoin(left, right); })) return *both;
  const Edge first = abbreviated(left);
  return atoms_.conjoin(first, abbreviated(right));
}

bool Logic::excludeAtoms(Edge left, Edge right) {
  return bounded([&] { return atoms_.excludes(left, right) ? kTrueEdge : kFalseEdge; }) ==
         kTrueEdge;
}

Edge Logic::givenAtoms(Edge edge, Edge care) {
  return bounded([&] { return atoms_.given(edge, care); }).value_or(edge);
}

Edge Logic::conjoin(Edge left, Edge right) {
  if (left > right) std::swap(left, right);
  if (right < Cond::kGrouped) return conjoinAtoms(left, right);
  if (const Edge* known = memos_.find(Operation::And, left, right)) return *known;
  Groups both;
  const Groups others = groupsOf(right);
  for (const Group& a : groupsOf(left))
    for (const Group& b : others)
      if (const Edge faults = sets_.conjoin(a.faults, b.faults); faults != kFalseEdge)
        both.push_back({faults, conjoinAtoms(a.holds, b.holds)});
  return memos_.keep(Operation::And, left, right, gather(both));
}

bool Logic::excludes(Edge left, Edge right) {
  if (left > right) std::swap(left, right);
  if (right < Cond::kGrouped) return excludeAtoms(left, right);
  if (const Edge* known = memos_.find(Operation::Excludes, left, right)) return *known != 0;
  const Groups others = groupsOf(right);
  const bool result = llvm::all_of(groupsOf(left), [&](const Group& a) {
    return a.holds == kFalseEdge || llvm::all_of(others, [&](const Group& b) {
             return b.holds == kFalseEdge || sets_.excludes(a.faults, b.faults) ||
                    excludeAtoms(a.holds, b.holds);
           });
  });
  return memos_.keep(Operation::Excludes, left, right, result ? 1 : 0) != 0;
}

Edge Logic::given(Edge edge, Edge care) {
  if (edge < Cond::kGrouped && care < Cond::kGrouped) return givenAtoms(edge, care);
  if (const Edge* known = memos_.find(Operation::Given, edge, care)) return *known;
  const Groups cares = groupsOf(care);
  Groups result;
  Edge idle = kFalseEdge;  // The faults of which nothing matters.
  for (const Group& group : groupsOf(edge)) {
    Edge matters = kFalseEdge;
    for (const Group& part : cares)
      if (!sets_.excludes(group.faults, part.faults))
        matters = conjoinAtoms(matters ^ 1U, part.holds ^ 1U) ^ 1U;
    if (matters == kFalseEdge)
      idle = sets_.disjoin(idle, group.faults);
    else
      result.push_back({group.faults, givenAtoms(group.holds, matters)});
  }
  // Whether or not the faultless run was idle, it is now in the first group.
  result[0].faults = sets_.disjoin(result[0].faults, idle);
  return memos_.keep(Operation::Given, edge, care, gather(result));
}

Edge Logic::prune(Edge edge) {
  if (const Edge* known = memos_.find(Operation::Prune, edge, 0)) return *known;
  Groups groups = groupsOf(edge);
  Edge unreached = kFalseEdge;
  for (Group& group : llvm::drop_begin(groups)) {
    Edge left = group.holds > kTrueEdge ? group.faults : kFalseEdge;
    for (int seen = 0; left != kFalseEdge && seen < kMaxPruned; ++seen) {
      const FaultId id = lowest(left);
      if (id >= reached_.size()) break;
      const Edge own = setOf(id);
      left = sets_.conjoin(left, own ^ 1U);
      if (!excludeAtoms(group.holds, reached_[id])) continue;
      unreached = sets_.disjoin(unreached, own);
      seen = 0;
    }
    group.faults = sets_.conjoin(group.faults, unreached ^ 1U);
  }
  if (unreached == kFalseEdge) return memos_.keep(Operation::Prune, edge, 0, edge);
  llvm::erase_if(groups, [](const Group& group) { return group.faults == kFalseEdge; });
  groups.push_back({unreached, kFalseEdge});
  return memos_.keep(Operation::Prune, edge, 0, gather(groups));
}

}  // namespace vramscope
