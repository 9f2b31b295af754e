#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

bool isDefault(Value stream) { return stream->isConstant() && stream->number() == 0; }

}  // namespace

StreamOrder::StreamOrder(const Inquiry& inquiry, const Occurrence& work, std::optional<Cond> paths)
    : inquiry_(inquiry), paths_(paths) {
  after_[streamOf(work)] = paths ? work.when.withoutFault() : work.when;
  see(work);
}

Value StreamOrder::identity(const Inquiry& inquiry, Value handle) {
  const auto options = inquiry.terms().cases(handle, inquiry.history().usualPath);
  const Case* found = nullptr;
  for (const Case& option : options) {
    if (option.value->form != Form::Address) continue;
    if (found != nullptr) return handle->bare;
    found = &option;
  }
  if (found != nullptr) return found->value;
  return handle->isConstant() ? inquiry.terms().size(handle->number()) : handle->bare;
}

Value StreamOrder::handleOf(Value handle) const {
  Terms& terms = inquiry_.terms();
  return identity(inquiry_,
                  paths_ ? terms.simplify(terms.representative(handle), *paths_) : handle);
}

Value StreamOrder::firstStreamOf(const Inquiry& inquiry, const Occurrence& call, Cond& paths) {
  Terms& terms = inquiry.terms();
  for (const auto [when, stream] : terms.cases(terms.representative(call.stream), paths)) {
    // The caller may pass one stream twice, or the default one.
    const bool isMade =
        stream->form == Form::Address && inquiry.object(stream->object).storage == Storage::Handle;
    if (!isMade && !call.stream->isConstant()) continue;
    paths &= when;
    return isMade ? stream : terms.size(stream->number() + (isDefault(stream) ? 0 : call.thread));
  }
  return nullptr;
}

bool StreamOrder::mayOrderFirstInstances(const Inquiry& inquiry, const Occurrence& work,
                                         const Occurrence& later, Cond both) {
  const History& history = inquiry.history();
  if (inquiry.hasGapBetween(work.time, later.time)) return true;
  // A wait on another thread tells this one nothing, unless that thread then signals or is joined.
  const auto isKnownTo = [&](const Occurrence& wait) {
    return wait.thread == later.thread || inquiry.precedes(wait, later) ||
           llvm::any_of(history.holds, [&](const Hold& hold) {
             return hold.thread == wait.thread && !hold.releases.empty() &&
                    hold.releases.back().time > wait.time;
           });
  };
  StreamOrder order(inquiry, work, both);
  if (!isKnownTo(work)) order.host_ = {};
  for (const Occurrence* next : inquiry.after(work)) {
    if (!order.awaited().excludes(both)) return true;
    if (next == &later) break;
    if (isHostCode(next->action) || next->when.withoutFault().excludes(both)) continue;
    const bool tellsHost = isKnownTo(*next);
    if (tellsHost && waitsForDevice(inquiry, *next)) return true;
    const Value awaited = next->event != nullptr ? next->event : next->stream;
    if (llvm::is_contained({Action::Sync, Action::Wait, Action::Record, Action::Finish},
                           next->action) &&
        awaited != nullptr && tellsHost &&
        (order.handleOf(awaited)->is(Form::Choice) ||
         (history.inSummary(*next) && !history.isWithin(later, next->turn))))
      return true;
    const Cond known = order.host_;
    order.see(*next);
    if (!tellsHost) order.host_ = known;
  }
  return !order.before(later).excludes(both);
}

/// The legacy default stream and every stream without cudaStreamNonBlocking wait for each other.
bool StreamOrder::waitsForDefault(Value stream) const {
  // Of several streams, such as one for each card, those that were seen to be made speak for all.
  bool created = false;
  for (const Case& option : inquiry_.terms().cases(stream, inquiry_.history().usualPath)) {
    if (option.value->form != Form::Address ||
        inquiry_.object(option.value->object).storage != Storage::Handle)
      continue;
    if (!inquiry_.object(option.value->object).nonBlocking) return true;
    created = true;
  }
  return !created;
}

/// One handle names the own default stream of every thread.
Value StreamOrder::streamOf(const Occurrence& call) const {
  const Value stream = handleOf(call.stream);
  return stream->isConstant() && !isDefault(stream)
             ? inquiry_.terms().size(stream->number() + call.thread)
             : stream;
}

Cond StreamOrder::before(const Occurrence& call) const {
  const Value stream = streamOf(call);
  const Cond own = host_ | after_.lookup(stream);
  if (isDefault(stream)) return own | blocking_;
  return waitsForDefault(stream) ? own | after_.lookup(inquiry_.terms().size(0)) : own;
}

/// A copy to pageable memory returns when it is done, even in its Async form.
bool StreamOrder::blocksHost(const Occurrence& copy) const {
  if (copy.action == Action::Use) return copy.direction == Direction::DeviceToHost;
  const Event* event = copy.action == Action::Copy ? inquiry_.evidence().event(copy) : nullptr;
  return event != nullptr && (event->blocking || (event->direction == Direction::DeviceToHost &&
                                                  event->hostMemory != HostMemory::Pinned));
}

void StreamOrder::see(const Occurrence& next) {
  const Cond when = paths_ ? next.when.withoutFault() : next.when;
  const cuda::Operation operation =
      next.api != nullptr ? next.api->operation : cuda::Operation::Unmodelled;
  if (operation == cuda::Operation::SyncDevice || next.action == Action::Reset) host_ |= when;
  if (operation == cuda::Operation::DestroyStream || operation == cuda::Operation::Capture) return;
  const Value event = next.event != nullptr ? handleOf(next.event) : nullptr;
  const bool waits = next.action == Action::Sync || next.action == Action::Finish;
  if (event != nullptr && waits) host_ |= when & after_.lookup(event);
  if (next.stream == nullptr) return;

  const Value stream = streamOf(next);
  Cond follows = when & before(next);
  if (next.action == Action::Wait) follows |= when & after_.lookup(event);
  if (next.action == Action::Record) after_[event] = (after_.lookup(event) & ~when) | follows;
  after_[stream] |= follows;
  if (waitsForDefault(stream)) blocking_ |= follows;
  if (waits || blocksHost(next)) host_ |= follows & ~next.captured;
}

bool waitsForDevice(const Inquiry& inquiry, const Occurrence& free) {
  if (free.action != Action::Free || !free.api->blocks) return false;
  return llvm::none_of(targetsOf(inquiry.evidence().survey, free.pointer, free.when),
                       [&](const Case& target) {
                         const Occurrence* made = inquiry.allocationOf(target.value->object);
                         return made != nullptr && made->stream != nullptr;
                       });
}

bool isQueued(const Occurrence& call) {
  if (call.stream == nullptr) return false;
  if (call.api == nullptr) return call.direction != Direction::DeviceToHost;
  return !call.api->blocks || call.direction == Direction::DeviceToDevice;
}

bool mayBeOrdered(const Inquiry& inquiry, const Touch& work, const Touch& later) {
  const History& history = inquiry.history();
  const Cond both = work.when & later.when & inquiry.usualAt(*later.by);
  // Code that is not in sight may synchronise.
  if (inquiry.hasGapBetween(work.by->time, later.by->time)) return true;
  const bool known = !StreamOrder::identity(inquiry, work.by->stream)->is(Form::Choice);
  const bool byHost = later.by->stream == nullptr;

  StreamOrder order(inquiry, *work.by);
  if (both.implies(order.awaited())) return true;
  for (const Occurrence* next : inquiry.after(*work.by)) {
    if (next == later.by) break;
    if (isHostCode(next->action) || next->when.excludes(both)) continue;
    if (waitsForDevice(inquiry, *next)) return true;
    // The host may wait for a function that it has queued.
    if (byHost && next->action == Action::Use && cuda::isHostFunction(next->name())) return true;
    // A summarised turn stands for waits on other streams too.
    const bool orders = next->action == Action::Sync || next->action == Action::Wait;
    const Value awaited = next->event != nullptr ? next->event : next->stream;
    if (orders && awaited != nullptr && StreamOrder::identity(inquiry, awaited)->is(Form::Choice))
      return true;
    if (orders && (!known || (history.inSummary(*next) &&
                              (history.inSummary(*work.by) || !history.inFirstTurn(*work.by)))))
      return true;
    order.see(*next);
    if (both.implies(order.awaited())) return true;
  }
  const Cond ordered = byHost ? order.awaited() : order.before(*later.by);
  if (ordered.excludes(both)) return false;
  // A wait that only some paths make counts, unless a flag from the caller turns it off.
  Terms::SymbolSet flags;
  inquiry.terms().collectSymbols(inquiry.terms().minimize(ordered, both), flags);
  return flags.empty() || llvm::any_of(flags, [&](SymbolId id) {
           const Symbol& flag = inquiry.terms().symbolAt(id);
           return flag.source != Source::Parameter || flag.isPointer || flag.term->type != kBool;
         });
}

Cond pinnedAt(const Inquiry& inquiry, ObjectId id, const Moment& moment) {
  if (inquiry.object(id).space == Space::Pinned) return Cond::of(true);
  Cond pinned;
  for (const Touch& change : inquiry.changesOf(id)) {
    if (change.by->time > moment.time) break;
    if (change.by->action == Action::Pin) pinned |= change.when;
    if (change.by->action == Action::Unpin) pinned &= ~change.when;
  }
  return pinned;
}

}  // namespace vramscope::lint
