#include "rules/gate/acceptance.h"

#include <llvm/ADT/STLExtras.h>

namespace vramscope::gate {
namespace {

std::string_view ruleOf(Op op) {
  return op == Op::Sync   ? "sync-under-lock"
         : op == Op::Copy ? "pageable-copy-under-lock"
                          : "alloc-under-lock";
}

bool standsAt(const Acceptance& comment, const Location& at) {
  return comment.at.file == at.file && comment.at.line == at.line;
}

bool isOnPath(const Acceptance& comment, const Event& event) {
  return (comment.rule == ruleOf(event.op) ||
          (isAllocation(event) && comment.rule == "alloc-in-loop")) &&
         llvm::any_of(event.path, [&](const Frame& frame) { return standsAt(comment, frame.at); });
}

bool readsAlike(const Acceptance& a, const Acceptance& b) {
  return a.rule == b.rule && a.reason == b.reason;
}

}  // namespace

NewComments::NewComments(const Comparison& comparison) {
  const std::vector<Acceptance>& base = comparison.base.allowComments;
  const std::vector<Acceptance>& head = comparison.head.allowComments;
  for (const Acceptance& comment : head) {
    const auto alike = [&](const Acceptance& other) { return readsAlike(comment, other); };
    if (llvm::count_if(head, alike) <= llvm::count_if(base, alike)) continue;
    // Of several with one reason, those are old that cover what such a comment covered before.
    const auto coveredBefore = [&](const Match& match) {
      return match.before != nullptr && isOnPath(comment, *match.after) &&
             llvm::any_of(base, [&](const Acceptance& former) {
               return alike(former) && isOnPath(former, *match.before);
             });
    };
    if (llvm::none_of(comparison.matching.matches, coveredBefore)) comments_.push_back(comment);
  }
}

std::string NewComments::reasonFor(const Event& event) const {
  for (const Acceptance& comment : comments_)
    if (isOnPath(comment, event)) return comment.reason;
  return "";
}

bool NewComments::cover(const Location& at) const {
  return llvm::any_of(comments_, [&](const Acceptance& comment) {
    return comment.rule == ruleOf(Op::Alloc) && standsAt(comment, at);
  });
}

}  // namespace vramscope::gate
