#include "rules/lint/registrations.h"

namespace vramscope::lint {
namespace {

std::optional<OpenRegistration> follow(const Inquiry& inquiry, ObjectId id, const Touch& pin,
                                       llvm::ArrayRef<Touch> later) {
  const History& history = inquiry.history();
  OpenRegistration found{id, pin.by, pin.when};
  std::vector<Touch> unpins;
  Cond clashing;
  for (const Touch& touch : later) {
    if (!inFirstCall(*touch.by)) break;
    const Cond same = inquiry.terms().equal(pin.address, touch.address);
    if (touch.by->action == Action::Unpin) {
      // An address that may be the same is taken to be; a summarised turn stands for many.
      const bool sweeps = touch.address->varies && inquiry.sweeps(*touch.by, *pin.by);
      if (same.isFalse() && !sweeps) continue;
      unpins.push_back(touch);
      const Cond undone = sweeps ? history.turns[touch.by->turn].entered : touch.when;
      if (found.open.excludes(undone)) continue;
      found.open &= ~undone;
    } else if (found.clash == nullptr && touch.by->what != "scope" &&
               touch.by->callback == pin.by->callback &&
               (touch.by->action != Action::Pin || same.isTrue()) &&
               inquiry.terms().possible(found.open & touch.when) &&
               (inquiry.coincide(found.open, touch.when) || touch.by->what == "growth")) {
      found.clash = touch.by;
      clashing = found.open & touch.when;
    }
  }
  // A later loop over the caller's array need not meet the same element in the turns that were run.
  if (pin.by->turn != 0 && inquiry.object(id).storage == Storage::External)
    for (const auto& [other, touches] : inquiry.changes())
      for (const Touch& touch : inquiry.object(other).origin == inquiry.object(id).origin
                                    ? llvm::ArrayRef(touches)
                                    : llvm::ArrayRef<Touch>())
        if (touch.by->action == Action::Unpin && inFirstCall(*touch.by) && other != id &&
            inquiry.sweeps(*touch.by, *pin.by))
          found.open &= ~history.turns[touch.by->turn].entered;
  found.open = (found.open & ~(history.halted & ~history.completed)) | clashing;
  if (!inquiry.terms().possible(found.open)) return {};
  for (const Touch& unpin : unpins)
    if (found.unpin == nullptr && !unpin.when.excludes(history.usualPath)) found.unpin = unpin.by;
  // Only this registration's own unpinning can be skipped, not that of a later turn.
  const auto* again =
      llvm::find_if(later, [&](const Touch& one) { return one.by->path == pin.by->path; });
  if (again != later.end())
    std::erase_if(unpins, [&](const Touch& one) { return one.by->time > again->by->time; });
  if (found.unpin != nullptr) found.wayOut = inquiry.wayOut(*pin.by, found.open, unpins);
  if (found.clash != nullptr && found.wayOut != nullptr) {
    const bool explained = found.wayOut->time < found.clash->time &&
                           clashing.excludes(history.usualPath & ~found.wayOut->when);
    (explained ? found.clash : found.wayOut) = nullptr;
  }
  if (found.clash != nullptr) found.open = clashing;
  return found;
}

}  // namespace

std::vector<OpenRegistration> findOpenRegistrations(const Inquiry& inquiry) {
  std::vector<OpenRegistration> open;
  for (const auto& [id, touches] : inquiry.changes())
    for (const auto [index, pin] : llvm::enumerate(touches))
      if (pin.by->action == Action::Pin && pin.by->round == Round::First &&
          !inquiry.history().inSummary(*pin.by))
        if (const auto found =
                follow(inquiry, id, pin, llvm::ArrayRef(touches).drop_front(index + 1)))
          open.push_back(*found);
  return open;
}

}  // namespace vramscope::lint
