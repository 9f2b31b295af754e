// Device memory is read before anything can have written any of it.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

using kernels::Access;

/// The read that a piece of work makes of a buffer before any of its threads can have written
/// there.
const Access* firstRead(Inquiry& inquiry, const Occurrence& use, ObjectId id) {
  kernels::Accesses& accesses = inquiry.accesses();
  const kernels::Work& work = accesses.of(use);
  const auto own =
      llvm::make_filter_range(work.accesses, [&](const Access& one) { return one.buffer == id; });
  if (own.empty()) return nullptr;
  const Access& first = *own.begin();
  // A library is given as const what it reads.
  if (use.action == Action::Use)
    return use.stream != nullptr && llvm::none_of(own, std::mem_fn(&Access::writes)) ? &first
                                                                                     : nullptr;
  // Another thread may be the first to come to a place that this one does not write itself.
  if (!first.isMade || !first.reads || llvm::any_of(own, [&](const Access& one) {
        return one.writes && !one.isAtomic && (!one.isMade || one.offset != first.offset);
      }))
    return nullptr;
  if (use.action != Action::Launch) return first.bytes != 0 ? &first : nullptr;
  Formulas& formulas = accesses.formulas();
  FormulaId goal = formulas.both(work.exists, first.when);
  for (const FormulaId turn : llvm::drop_begin(work.indexes, 6))
    goal = formulas.substitute(goal, turn, 0);
  // A plain read under a test of data may well be one of what the same data has had written.
  if (!first.isAtomic &&
      llvm::any_of(partsOf(accesses.nodes(), first.when, false), [&](FormulaId part) {
        return formulas[part].isUnknown() && formulas[part].name.empty() &&
               !llvm::is_contained(work.indexes, part);
      }))
    return nullptr;
  return inquiry.examples().find(goal, {}) ? &first : nullptr;
}

void checkBlock(Inquiry& inquiry, const Block& block) {
  const Occurrence& made = inquiry.history().occurrences[block.occurrence];
  const Cond usual = inquiry.history().usualPath;
  for (const auto [use, isDirect] : inquiry.uses().of(block.object)) {
    if (!isDirect || use->call != made.call || use->thread != made.thread) return;
    const Access* read = firstRead(inquiry, *use, block.object);
    if (read == nullptr) {
      if (use->action != Action::Launch ||
          llvm::any_of(inquiry.accesses().of(*use).accesses,
                       [&](const Access& one) { return one.buffer == block.object && one.writes; }))
        return;
      continue;
    }
    // In a later turn, what comes after it in the loop has come before it.
    const llvm::ArrayRef<Touch> touches = inquiry.usesOf(block.object);
    const auto* const touch = std::ranges::find(touches, use, &Touch::by);
    if (inquiry.history().inSummary(*use) || touch == touches.end() ||
        !(use->when & usual & made.succeeded).implies(touch->when) ||
        !inquiry.terms().possible(touch->when & usual))
      return;
    const std::string name = inquiry.nameOf(block.object, *use);
    Report report{"uninitialized-read", use,
                  describeWork(*use) + " reads " + name + ", which nothing has written"};
    inquiry.narrateAllocation(report.steps, block.object);
    inquiry.narrate(report.steps, *use, describeWork(*use) + " is given " + name);
    if (!read->at.file.empty()) report.steps.push_back({read->at, "this reads it"});
    report.fix = "Clear it with cudaMemset, or copy its data to it, first.";
    return inquiry.report(std::move(report));
  }
}

}  // namespace

void checkUninitializedRead(Inquiry& inquiry) {
  llvm::DenseSet<PathId> checked;
  for (const Block& block : inquiry.history().blocks)
    if (const Occurrence& made = inquiry.history().occurrences[block.occurrence];
        made.round == Round::First && made.api->space == Space::Device && !made.api->declared &&
        made.name().contains("Malloc") && made.captured.isFalse() &&
        !inquiry.history().inSummary(made) && inquiry.uses().areKnown(block.object) &&
        checked.insert(made.path).second)
      checkBlock(inquiry, block);
}

}  // namespace vramscope::lint
