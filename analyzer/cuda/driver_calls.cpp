// Contexts, resets, virtual memory, pools and limits. A context is a handle that holds its card.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr Wide kReleaseThreshold = 4;
/// Where a pushed context keeps the one below it.
constexpr int64_t kBelowAt = 8;

Value contextOn(ModelContext& context, Value card) {
  const Value handle = context.store.create({.storage = Storage::Handle});
  placeHandle(context, handle, card);
  return handle;
}

/// Without a context, a thread keeps its card.
Value cardOf(ModelContext& context, Value handle) {
  if (!handle->points && !handle->isConstant())
    return context.inputs.environment("the context's card", kInt);
  return context.flow.branch(
      context.terms.truth(handle),
      [&] { return context.store.loadNumber(handle, kInt, "the context's card"); },
      [&] { return context.threads.device(); });
}

void push(ModelContext& context, Value card) {
  const Value top = context.recorder.threadCell(Recorder::ThreadCell::Contexts);
  const Value saved = contextOn(context, context.threads.device());
  context.store.store(context.terms.advance(saved, kBelowAt),
                      context.store.loadPointer(top, 0, ""));
  context.store.store(top, saved);
  context.threads.setDevice(card);
}

void pop(ModelContext& context, Value out) {
  const Value top = context.recorder.threadCell(Recorder::ThreadCell::Contexts);
  if (out->points) context.store.store(out, contextOn(context, context.threads.device()));
  const Value saved = context.store.loadPointer(top, 0, "");
  context.flow.when(context.terms.truth(saved), [&] {
    context.threads.setDevice(cardOf(context, saved));
    context.store.store(top,
                        context.store.loadPointer(context.terms.advance(saved, kBelowAt), 0, ""));
  });
}

void reset(ModelContext& context, const Call& call, const Api& api) {
  const Value handle = argument(call, api.pointer);
  const Value card = handle != nullptr ? cardOf(context, handle) : argument(call, api.from);
  Occurrence& reset = recordCall(context, call, api, Action::Reset);
  reset.pointer = handle;
  if (card != nullptr) reset.device = context.terms.cast(card, kInt)->bare;
}

/// Only the count's peaks read these.
void note(ModelContext& context, const Call& call, const Api& api, Action action, Value size) {
  if (context.recorder.keepsEvidence()) return;
  Occurrence& noted = recordCall(context, call, api, action);
  noted.pointer = argument(call, api.pointer);
  noted.from = argument(call, api.from);
  noted.size = size != nullptr ? size->bare : nullptr;
}

}  // namespace

void placeHandle(ModelContext& context, Value handle, Value card) {
  context.store.memory().cell(handle).writes.front().value = context.terms.cast(card, kInt);
}

Value locationOfHandle(ModelContext& context, Value handle) {
  const Value own = context.threads.device();
  Value card = own;
  if (!handle->points) return card;
  for (const Case& target : context.store.targets(handle)) {
    const Cell* cell = context.store.memory().find(target.value);
    const Value placed = cell != nullptr ? cell->writes.front().value : nullptr;
    // What one turn made for many has no one card.
    if (context.store.memory()[target.value->object].storage == Storage::Handle &&
        placed != nullptr && !placed->isMarker() && !placed->varies &&
        !target.when.implies(context.terms.equal(placed, own)))
      card = context.terms.choice(target.when.given(context.flow.path()), placed, card);
  }
  return card;
}

Value readLocation(ModelContext& context, const Call& call, size_t argument) {
  constexpr Wide kOnDevice = 1;
  const auto member = [&](const std::string& name) {
    const Value address = memberOf(context, call, argument, name);
    return address != nullptr ? context.store.loadNumber(address, kInt, name)->bare
                              : context.inputs.number(call.node, kInt, name);
  };
  const Value type = member("location.type");
  return type->isConstant() && type->number() > kOnDevice
             ? context.terms.constant(kHostLocation, kInt)
             : context.terms.cast(member("location.id"), kInt);
}

bool driverCall(ModelContext& context, const Call& call, const Api& api) {
  const Value pointer = argument(call, api.pointer);
  const Value from = argument(call, api.from);
  const Value size = api.size.empty() ? nullptr : argument(call, api.size.front());
  if (api.operation == Operation::SetContext || api.operation == Operation::PushContext)
    useInLibrary(context, call, {pointer});
  switch (api.operation) {
    case Operation::Reset: reset(context, call, api); break;
    case Operation::SameNumber: context.store.store(pointer, from); break;
    case Operation::GetContext:
      context.store.store(pointer,
                          contextOn(context, from != nullptr ? from : context.threads.device()));
      break;
    case Operation::CreatePool:
      context.store.store(pointer, contextOn(context, readLocation(context, call, 1)));
      break;
    case Operation::CreateContext:
      // Every version of the call takes the card last.
      context.store.store(pointer, contextOn(context, call.arguments.back()));
      push(context, call.arguments.back());
      note(context, call, api, Action::Reserve, nullptr);
      break;
    case Operation::SetContext: context.threads.setDevice(cardOf(context, pointer)); break;
    case Operation::PushContext: push(context, cardOf(context, pointer)); break;
    case Operation::PopContext: pop(context, pointer); break;
    case Operation::ReserveAddresses:
      context.store.store(
          pointer, context.store.create({.storage = Storage::External,
                                         .space = Space::Device,
                                         .isArray = true,
                                         .fill = context.terms.marker(Form::Havoc),
                                         .name = context.stack.spellingOf(call, api.pointer)}));
      break;
    case Operation::Map: note(context, call, api, Action::Map, size); break;
    case Operation::Unmap: note(context, call, api, Action::Unmap, size); break;
    case Operation::PoolAttribute:
      if (!from->isConstant() || from->number() == kReleaseThreshold)
        note(context, call, api, Action::Reserve,
             context.store.loadNumber(size, kSize, "release threshold"));
      break;
    case Operation::TrimPool:
    case Operation::SetLimit: note(context, call, api, Action::Reserve, size); break;
    default: return false;
  }
  return true;
}

}  // namespace vramscope::cuda
