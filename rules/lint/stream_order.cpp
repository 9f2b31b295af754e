#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

bool isDefault(Value stream) { return stream->isConstant() && stream->number() == 0; }

}  // namespace

StreamOrder::StreamOrder(const Inquiry& inquiry, const Occurrence& work) : inquiry_(inquiry) {
  after_[identity(inquiry, work.stream)] = work.when;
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

Cond StreamOrder::before(Value stream) const {
  stream = identity(inquiry_, stream);
  const Cond own = host_ | after_.lookup(stream);
  if (isDefault(stream)) return own | blocking_;
  return waitsForDefault(stream) ? own | after_.lookup(inquiry_.terms().size(0)) : own;
}

/// A copy to pageable memory returns when it is done, even in its Async form.
bool StreamOrder::blocksHost(const Occurrence& copy) const {
  const Event* event = inquiry_.evidence().event(copy);
  return event != nullptr && (event->blocking || (event->direction == Direction::DeviceToHost &&
                                                  event->hostMemory != HostMemory::Pinned));
}

void StreamOrder::see(const Occurrence& next) {
  const cuda::Operation operation =
      next.api != nullptr ? next.api->operation : cuda::Operation::Unmodelled;
  if (operation == cuda::Operation::SyncDevice || next.action == Action::Reset) host_ |= next.when;
  if (operation == cuda::Operation::DestroyStream || operation == cuda::Operation::Capture) return;
  const Value event = next.event != nullptr ? identity(inquiry_, next.event) : nullptr;
  const bool waits = next.action == Action::Sync || next.action == Action::Finish;
  if (event != nullptr && waits) host_ |= next.when & after_.lookup(event);
  if (next.stream == nullptr) return;

  const Value stream = identity(inquiry_, next.stream);
  Cond follows = next.when & before(stream);
  if (next.action == Action::Wait) follows |= next.when & after_.lookup(event);
  if (next.action == Action::Record) after_[event] = (after_.lookup(event) & ~next.when) | follows;
  after_[stream] |= follows;
  if (waitsForDefault(stream)) blocking_ |= follows;
  if (waits || (next.action == Action::Copy && blocksHost(next))) host_ |= follows;
}

}  // namespace vramscope::lint
