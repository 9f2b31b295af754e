// The host touches pinned memory that an asynchronous copy may not be done with.

#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

/// Of the copies before an access, so many of the latest are looked at.
constexpr size_t kMaxCopies = 8;
/// And of the accesses on one call path that have such a copy, so many of the first.
constexpr int kMaxAccesses = 8;

/// Whether a copy is sure to cover an address. Chunks of one buffer are often in flight together.
bool covers(const Inquiry& inquiry, const Touch& copy, Value address) {
  Terms& terms = inquiry.terms();
  const Value size = copy.by->size->bare;
  if (const Value whole = inquiry.object(address->object).size;
      whole != nullptr && whole->bare == size)
    return true;
  const Value offset = terms.distance(address, copy.address, 1);
  if (offset == nullptr || !offset->isConstant()) return false;
  const Wide bytes = kLong.wrap(offset->number());
  // The rows of a 2D copy leave gaps.
  return bytes == 0 || (bytes > 0 && bytes < size->low && copy.by->api->size.size() == 1);
}

bool isTarget(const Inquiry& inquiry, const Touch& copy) {
  return llvm::any_of(targetsOf(inquiry.evidence().survey, copy.by->pointer, copy.when),
                      [&](const Case& target) { return target.value == copy.address; });
}

bool races(const Inquiry& inquiry, ObjectId id, Touch copy, const Touch& access) {
  const Occurrence& call = *copy.by;
  copy.when &= ~call.captured & pinnedAt(inquiry, id, call);
  // The caller may synchronise between two calls.
  return (access.by->action == Action::Write || isTarget(inquiry, copy)) &&
         call.round == access.by->round && inquiry.precedes(call, *access.by) &&
         covers(inquiry, copy, access.address) &&
         inquiry.terms().possible(copy.when & access.when & inquiry.usualAt(*access.by)) &&
         inquiry.isSure(copy) && inquiry.isSure(access) && !mayBeOrdered(inquiry, copy, access);
}

/// Whether a loop has more turns than there are pinned buffers, and none of its turns waits.
bool outrunsItsBuffers(const Inquiry& inquiry, TurnId id) {
  const History& history = inquiry.history();
  const Turn& turn = history.turns[id];
  Wide buffers = 0;
  for (const Block& block : history.blocks) {
    if (inquiry.object(block.object).space != Space::Pinned) continue;
    if (history.inSummary(history.occurrences[block.occurrence])) return false;
    ++buffers;
  }
  // Another thread, or code that is not in sight, may be what it waits for.
  return turn.summary && (turn.trips == nullptr || turn.trips->high > buffers) &&
         history.threads.size() == 1 &&
         llvm::none_of(inquiry.evidence().survey.ledger.unread,
                       [&](const Unread& gap) { return history.isInLoop(gap, turn.path); }) &&
         llvm::none_of(inquiry.all(), [&](const Occurrence* one) {
           const bool waits = one->action == Action::Sync || one->action == Action::Finish ||
                              one->direction == Direction::DeviceToHost ||
                              (one->api != nullptr && one->api->blocks) ||
                              cuda::isHostFunction(one->name());
           return waits && history.isInLoop(*one, turn.path);
         });
}

/// The copy that follows a write in a summarised turn, if a later turn comes round to the same
/// buffer, as in a ring of them; else null.
const Touch* copyOfEarlierTurn(const Inquiry& inquiry, ObjectId id, const Touch& write) {
  if (write.by->action != Action::Write || inquiry.object(id).space != Space::Pinned ||
      write.address->a != nullptr)
    return nullptr;
  for (const Touch& copy : inquiry.usesOf(id))
    if (copy.by->action == Action::Copy && copy.by->time > write.by->time)
      return isQueued(*copy.by) && copy.by->captured.isFalse() && copy.address == write.address &&
                     (write.when & inquiry.usualAt(*write.by))
                         .implies(copy.when | ~copy.by->when) &&
                     inquiry.history().isWithin(*write.by, copy.by->turn) &&
                     outrunsItsBuffers(inquiry, copy.by->turn)
                 ? &copy
                 : nullptr;
  return nullptr;
}

void complain(Inquiry& inquiry, ObjectId id, const Touch& copy, const Touch& access) {
  const Occurrence& call = *copy.by;
  const bool writes = access.by->action == Action::Write;
  const bool target = isTarget(inquiry, copy);
  const std::string name = inquiry.nameOf(id, *access.by);
  const std::string stream = describeStream(call);
  Report report{"pending-copy", access.by,
                std::string("the host ") + (writes ? "writes " : "reads ") + name +
                    " while the copy at " + inquiry.place(call) + " may still be " +
                    (target ? "writing" : "reading") + " it"};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrate(report.steps, call,
                  call.name().str() + " is queued on " + stream + ", and returns");
  inquiry.narrate(report.steps, *access.by, "nothing has waited for it here");
  report.fix = "Synchronise " + stream + ", or an event that is recorded after the copy, first.";
  report.cause = "the copy at " + inquiry.place(call);
  inquiry.report(std::move(report));
}

}  // namespace

void checkPendingCopy(Inquiry& inquiry) {
  llvm::DenseMap<std::pair<PathId, int>, int> checked;
  llvm::DenseMap<ObjectId, llvm::SmallVector<Touch>> copies;
  for (const Occurrence* one : inquiry.all()) {
    if (one->action == Action::Copy && isQueued(*one))
      for (const Value end : {one->pointer, one->from})
        for (const Case& target : targetsOf(inquiry.evidence().survey, end, one->when))
          copies[target.value->object].push_back({one, target.when, target.value});
    if (!isAccess(one->action) || !inFirstCall(*one)) continue;

    const ObjectId id = one->pointer->object;
    const Touch access{one, one->succeeded, one->pointer};
    const llvm::ArrayRef<Touch> earlier = llvm::ArrayRef(copies[id]).take_back(kMaxCopies);
    const bool inSummary = inquiry.history().inSummary(*one);
    if ((earlier.empty() && !inSummary) || inquiry.object(id).space == Space::Device ||
        ++checked[{one->path, inSummary ? 1 : 0}] > kMaxAccesses)
      continue;
    const Touch* copy = inSummary ? copyOfEarlierTurn(inquiry, id, access) : nullptr;
    for (const Touch& candidate : llvm::reverse(earlier))
      if (copy == nullptr && races(inquiry, id, candidate, access)) copy = &candidate;
    if (copy != nullptr) complain(inquiry, id, *copy, access);
  }
}

}  // namespace vramscope::lint
