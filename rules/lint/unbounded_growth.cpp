// A container keeps GPU memory or handles for each new key or call, and never lets go.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// A loop of no more turns, or a key of no more values, bounds the growth.
constexpr Wide kFew = 1024;

/// Whether a function may take elements out of a container of this type, or asks how full it is.
bool manages(const Program& program, FunctionId id, ir::TypeId container) {
  const ir::Function& function = program.function(id);
  const llvm::StringRef member = program.text(function.member);
  if (function.owner != container)
    return member.starts_with("erase") && function.owner == 0 && !function.slots.empty() &&
           program.type(function.slots[0].type).element == container;
  return member.starts_with("pop") || member.starts_with("remove") ||
         llvm::is_contained(
             {"erase", "clear", "extract", "swap", "resize", "splice", "assign", "operator="},
             member) ||
         (member == "size" && program.facts(id).family == Family::Table);
}

/// The functions that may run between two insertions: those of the loop, or else all but
/// destructors.
llvm::SetVector<FunctionId> codeBetween(const Inquiry& inquiry, TurnId turn) {
  const Program& program = inquiry.evidence().program;
  std::vector<FunctionId> roots;
  if (turn != 0 && inquiry.history().threads.size() == 1) {
    const ir::NodeId loop = inquiry.evidence().paths[inquiry.history().turns[turn].path].node;
    for (llvm::SmallVector<ir::NodeId> pending = {loop}; !pending.empty();) {
      const ir::Node& node = program.node(pending.pop_back_val());
      llvm::append_range(pending, program.children(node));
      const bool calls = node.kind == ir::Kind::Call || node.kind == ir::Kind::CallVirtual;
      if (const FunctionId id = calls ? program.findFunction(node.name) : kNoFunction;
          id != kNoFunction) {
        roots.push_back(id);
        llvm::append_range(roots, program.facts(id).overriders);
      }
    }
    if ((program.effectsOf(loop) & kIndirect) == 0) return program.reachableFrom(roots);
  }
  llvm::SetVector<FunctionId> called;
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (function.origin == ir::Origin::User && program.text(function.member) != "delete" &&
        (program.text(function.name) != "main" || turn == 0))
      called.insert_range(program.facts(id).callees);
  called.insert_range(program.reachableFrom(roots));
  return called;
}

/// Whether a part of a key can take ever new values. A card's number cannot.
bool isOpenEnded(const Inquiry& inquiry, Value key, const Occurrence& made, TurnId turn) {
  if (key->isMarker() || key->isKnown() || key->bare == made.device) return false;
  if (key->points)
    return llvm::any_of(targetsOf(inquiry.evidence().survey, key, made.when), [&](const Case& to) {
      const Object& object = inquiry.object(to.value->object);
      return object.storage == Storage::Heap || object.storage == Storage::Block ||
             (object.storage == Storage::External && turn == 0);
    });
  Terms::SymbolSet symbols;
  inquiry.terms().collectSymbols(key, symbols);
  return key->high - key->low > kFew && llvm::any_of(symbols, [&](SymbolId id) {
           const Symbol& symbol = inquiry.terms().symbolAt(id);
           const std::string name = llvm::StringRef(symbol.name).lower();
           return symbol.source != Source::Device && (turn == 0 || key->varies || key->fromData) &&
                  llvm::none_of(std::array{"dev", "gpu", "rank"}, [&](const char* word) {
                    return llvm::StringRef(name).contains(word);
                  });
         });
}

/// Whether what is kept has done its work by the end of its turn or call. What is only filled, or
/// is used after the loop, is being built up for later.
bool isSpent(const Inquiry& inquiry, const Retention& kept, const Occurrence& made) {
  const History& history = inquiry.history();
  const PathId loop = history.turns[kept.turn].path;
  bool works = false;
  for (const Block& block : llvm::concat<const Block>(history.blocks, history.handles)) {
    if (history.occurrences[block.occurrence].path != made.path) continue;
    if (!inquiry.escaped(block).isFalse()) return false;
    for (const Touch& use : inquiry.usesOf(block.object)) {
      if (kept.turn != 0 && !history.isInLoop(*use.by, loop)) return false;
      works |=
          use.by->action == Action::Launch || use.by->action == Action::Use ||
          use.by->action == Action::Record ||
          (use.by->action == Action::Copy && inquiry.object(block.object).space == Space::Pinned);
    }
  }
  return works;
}

/// Whether the insertion stands under a comparison that a bound or a high-water mark would be.
bool isGuarded(const Inquiry& inquiry, const Retention& kept, const Insertion& insertion) {
  const History& history = inquiry.history();
  Terms& terms = inquiry.terms();
  if (kept.turn == 0 || !insertion.key.empty()) return false;
  return llvm::any_of(
      terms.logic().atomsOf(
          insertion.when.given(history.turns[kept.turn].when & inquiry.usualAt(insertion))),
      [&](AtomId id) { return terms.atomAt(id).left->varies || terms.atomAt(id).right->varies; });
}

bool grows(const Inquiry& inquiry, const Retention& kept, const Occurrence& made) {
  const History& history = inquiry.history();
  const Insertion& insertion = history.insertions[kept.insertion];
  if (kept.when.excludes(inquiry.usualAt(made)) || made.once != 0) return false;
  if (kept.turn != 0) {
    const Value trips = history.turns[kept.turn].trips;
    if (trips != nullptr && trips->high <= kFew) return false;
  } else if (inquiry.evidence().kind != EntryKind::Hot ||
             (insertion.key.empty() && insertion.round != Round::Repeat)) {
    return false;
  }
  if (!insertion.key.empty() && llvm::none_of(insertion.key, [&](Value part) {
        return isOpenEnded(inquiry, part, made, kept.turn);
      }))
    return false;
  const Program& program = inquiry.evidence().program;
  return isSpent(inquiry, kept, made) && !isGuarded(inquiry, kept, insertion) &&
         llvm::none_of(codeBetween(inquiry, kept.turn),
                       [&](FunctionId id) { return manages(program, id, insertion.type); });
}

}  // namespace

void checkUnboundedGrowth(Inquiry& inquiry) {
  llvm::DenseSet<std::tuple<PathId, PathId, PathId, Round>> checked;
  for (const Retention& kept : inquiry.history().retentions) {
    const Insertion& insertion = inquiry.history().insertions[kept.insertion];
    const Occurrence* made = inquiry.makerOf(kept.object);
    const PathId loop = inquiry.history().turns[kept.turn].path;
    if (made == nullptr ||
        !checked.insert({insertion.path, made->path, loop, insertion.round}).second ||
        !grows(inquiry, kept, *made))
      continue;
    const std::string name = inquiry.nameOf(kept.object, *made);
    Report report{"unbounded-growth", made,
                  name + " is kept for each " +
                      (!insertion.key.empty() ? "new key"
                       : kept.turn != 0       ? "turn of a loop"
                                              : "call") +
                      ", and nothing evicts it"};
    inquiry.narrateAllocation(report.steps, kept.object);
    inquiry.narrate(report.steps, insertion, "the container gains an element for it");
    report.fix = "Bound the container and evict its oldest elements, or release what is done with.";
    report.at = inquiry.site(insertion);
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
