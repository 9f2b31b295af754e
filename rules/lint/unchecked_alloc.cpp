// A failed allocation goes unnoticed, and its pointer is used.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// The first use that a run comes to although the allocation has failed, or null.
const Occurrence* useAfterFailure(const Inquiry& inquiry, const Block& block,
                                  const Occurrence& made) {
  const Evidence& evidence = inquiry.evidence();
  const bool discarded = evidence.program.node(evidence.paths[made.path].node).has(ir::kDiscarded);
  const Cond failed = made.when & ~made.succeeded;
  for (const Touch& use : inquiry.usesOf(block.object)) {
    if (!inFirstCall(*use.by) || !inquiry.precedes(made, *use.by) ||
        (block.testedAt != 0 && block.testedAt < use.by->time))
      return nullptr;
    // An element of an array may be this block on other paths than those that fail.
    if (use.when.excludes(inquiry.history().usualPath) || inquiry.isGuess(use)) continue;
    if (discarded) return use.by;
    const Cond reached =
        use.when.withoutFault() & inquiry.history().usualPath.withoutFault() & failed;
    // Code that is not in sight may be the check.
    return !reached.isFalse() && reached.implies(use.by->when) &&
                   !inquiry.hasGapBetween(made.time, use.by->time)
               ? use.by
               : nullptr;
  }
  return nullptr;
}

}  // namespace

void checkUncheckedAlloc(Inquiry& inquiry) {
  llvm::DenseSet<PathId> checked;
  for (const Block& block : inquiry.history().blocks) {
    const Occurrence& made = inquiry.history().occurrences[block.occurrence];
    // A declared allocator throws.
    if (made.api->declared || !inFirstCall(made) || !checked.insert(made.path).second) continue;
    const Occurrence* use = useAfterFailure(inquiry, block, made);
    if (use == nullptr) continue;
    const std::string name = inquiry.nameOf(block.object, made);
    Report report{"unchecked-alloc", &made,
                  "if " + made.name().str() + " fails, " + describeWork(*use) + " at " +
                      inquiry.place(*use) + " uses " + name + " all the same"};
    inquiry.narrateAllocation(report.steps, block.object);
    inquiry.narrate(report.steps, *use,
                    describeWork(*use) + " uses it, whether or not that worked");
    report.fix = "Test the result of " + made.name().str() + ", in release builds too.";
    report.at = inquiry.site(made);
    report.cause = "allocations in " + report.at->file + " are not checked";
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
