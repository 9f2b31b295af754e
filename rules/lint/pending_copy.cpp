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

bool checkPair(Inquiry& inquiry, ObjectId id, Touch copy, const Touch& access) {
  const Occurrence& call = *copy.by;
  const bool writes = access.by->action == Action::Write;
  const bool target = isTarget(inquiry, copy);
  copy.when &= ~call.captured & pinnedAt(inquiry, id, call);
  // The caller may synchronise between two calls.
  if ((!writes && !target) || call.round != access.by->round ||
      !inquiry.precedes(call, *access.by) || !covers(inquiry, copy, access.address) ||
      !inquiry.terms().possible(copy.when & access.when & inquiry.history().usualPath) ||
      !inquiry.isSure(copy) || mayBeOrdered(inquiry, copy, access))
    return false;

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
  return true;
}

}  // namespace

void checkPendingCopy(Inquiry& inquiry) {
  llvm::DenseMap<PathId, int> checked;
  llvm::DenseMap<ObjectId, llvm::SmallVector<Touch>> copies;
  for (const Occurrence* one : inquiry.all()) {
    if (one->action == Action::Copy && isQueued(*one))
      for (const Value end : {one->pointer, one->from})
        for (const Case& target : targetsOf(inquiry.evidence().survey, end, one->when))
          copies[target.value->object].push_back({one, target.when, target.value});
    if (!isAccess(one->action) || !inFirstCall(*one)) continue;

    const ObjectId id = one->pointer->object;
    const Touch access{one, one->succeeded, one->pointer};
    const auto earlier = copies.find(id);
    if (earlier == copies.end() || inquiry.object(id).space == Space::Device ||
        ++checked[one->path] > kMaxAccesses || !inquiry.isSure(access))
      continue;
    for (const Touch& copy : llvm::reverse(llvm::ArrayRef(earlier->second).take_back(kMaxCopies)))
      if (checkPair(inquiry, id, copy, access)) break;
  }
}

}  // namespace vramscope::lint
