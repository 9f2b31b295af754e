// Dispatch, and the calls that queue and order work.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr Wide kOutOfMemory = 2;
constexpr Wide kNotReady = 600;
constexpr Wide kUnloading = 4;
constexpr Wide kLegacyStream = 1;
constexpr Wide kPerThreadStream = 2;
constexpr Wide kNonBlockingFlag = 1;

void createHandle(ModelContext& context, const Call& call, const Api& api) {
  const Value flags = argument(call, api.from);
  const bool nonBlocking =
      flags != nullptr && flags->isConstant() && (flags->number() & kNonBlockingFlag) != 0;
  const Value handle = context.store.create({.storage = Storage::Handle,
                                             .nonBlocking = nonBlocking,
                                             .name = context.stack.spellingOf(call, api.pointer)});
  if (api.operation == Operation::CreateStream)
    placeHandle(context, handle, context.threads.device());
  context.store.store(argument(call, api.pointer), handle);
}

}  // namespace

Value streamOf(ModelContext& context, Value given) {
  if (given != nullptr && (!given->isConstant() || given->number() > kLegacyStream)) return given;
  const bool isDefault = given == nullptr || given->number() == 0;
  return context.terms.size(
      isDefault && context.stack.top().function->perThreadStream ? kPerThreadStream : 0);
}

std::string streamName(Value stream, const std::string& spelled) {
  if (stream->isConstant()) return stream->number() == 0 ? "default" : "per-thread";
  return spelled.empty() ? "unnamed" : spelled;
}

void addUsed(ModelContext& context, Value value, int depth, int64_t bytes,
             llvm::SmallVectorImpl<Value>& used, bool withForeign) {
  if (value == nullptr || !value->points) return;
  Terms& terms = context.terms;
  auto isUsed = [&](Value address) {
    const Object& object = context.store.memory()[address->object];
    return object.storage == Storage::Block || object.handle != kNoBlock || object.mapped ||
           (withForeign && (object.storage == Storage::External || object.registered));
  };
  auto leadsOn = [&](Value address) {
    const Storage storage = context.store.memory()[address->object].storage;
    return depth != 0 && (storage == Storage::Local || storage == Storage::Heap);
  };
  const llvm::ArrayRef<Value> addresses = terms.addressesIn(value);
  const bool direct = llvm::any_of(addresses, isUsed);
  for (const Case& target : llvm::any_of(addresses, leadsOn) ? context.store.targets(value)
                                                             : llvm::SmallVector<Case, 2>()) {
    if (!leadsOn(target.value)) continue;
    llvm::SmallVector<Value> inner;
    context.store.memory().forEachPointer(
        target.value->object, terms, target.when,
        [&](const Case& held, const Cell&) {
          inner.push_back(
              terms.choice(held.when.given(context.flow.path()), held.value, terms.size(0)));
        },
        target.value->value, target.value->value + std::min(bytes, kWholeObject));
    for (const Value pointer : inner)
      addUsed(context, pointer, depth - 1, kWholeObject, used, withForeign);
  }
  if (direct) used.push_back(value);
}

Value argument(const Call& call, int index) {
  return index >= 0 && static_cast<size_t>(index) < call.arguments.size() ? call.arguments[index]
                                                                          : nullptr;
}

Value status(ModelContext& context, const Call& call, Cond fails) {
  Terms& terms = context.terms;
  const Scalar type = Scalar::of(context.program.type(call.callee.result));
  const Cond unloaded = context.recorder.scope().unloaded;
  if (unloaded.isFalse() || call.node.has(ir::kDiscarded))
    return terms.choice(fails, terms.constant(kOutOfMemory, type), terms.constant(0, type));
  context.recorder.record(call.node, Action::Use).what = context.program.text(call.callee.name);
  return terms.choice(unloaded, terms.constant(kUnloading, type), terms.constant(0, type));
}

Occurrence& recordCall(ModelContext& context, const Call& call, const Api& api, Action action) {
  const bool queued = action == Action::Copy || action == Action::Fill || action == Action::Launch;
  Occurrence& occurrence = context.recorder.record(call.node, action);
  occurrence.api = &api;
  occurrence.event = argument(call, api.event);
  if (api.stream != kAbsent || queued) {
    occurrence.stream = streamOf(context, argument(call, api.stream));
    if (occurrence.isListed() &&
        (context.recorder.keepsEvidence() || occurrence.round == Round::First))
      occurrence.streamName =
          streamName(occurrence.stream,
                     api.stream != kAbsent ? context.stack.spellingOf(call, api.stream) : "");
  }
  if (api.graph != kAbsent) {
    occurrence.graph = argument(call, api.graph);
    occurrence.captured = occurrence.when;
    // The nodes that it follows may be those of a stream that is being captured.
    if (const Value after = argument(call, api.graph + 1);
        action == Action::Free && context.recorder.keepsEvidence() && after->points &&
        llvm::all_of(context.store.targets(after), [&](const Case& target) {
          return context.store.memory()[target.value->object].storage == Storage::Handle;
        }))
      occurrence.stream = after;
  } else {
    noteCapture(context, occurrence);
  }
  return occurrence;
}

Value call(ModelContext& context, const Call& call, const Api& api) {
  if (driverCall(context, call, api)) return status(context, call, {});
  if (graphCall(context, call, api))
    return status(
        context, call,
        api.operation == Operation::Capture ? Cond() : context.recorder.fault(call.node, false));
  switch (api.operation) {
    case Operation::Alloc:
    case Operation::Free:
    case Operation::Pin:
    case Operation::Unpin:
    case Operation::Copy:
    case Operation::Fill: return memoryCall(context, call, api);
    case Operation::Launch: launchByCall(context, call, api); break;
    case Operation::SyncEvent: recordCall(context, call, api, Action::Sync); break;
    case Operation::SyncStream:
    case Operation::SyncDevice:
      context.threads.drain(call.node, recordCall(context, call, api, Action::Sync).stream);
      break;
    case Operation::PollStream:
    case Operation::PollEvent: {
      if (!call.node.has(ir::kDiscarded)) recordCall(context, call, api, Action::Finish);
      const Cond busy =
          context.terms.truth(context.inputs.number(call.node, kBool, api.name + " is not ready"));
      const Value done = status(context, call, {});
      return context.terms.choice(busy, context.terms.constant(kNotReady, done->type), done);
    }
    case Operation::DestroyStream:
      recordCall(context, call, api, Action::Finish);
      return status(context, call, {});
    case Operation::CreateStream:
    case Operation::CreateEvent: createHandle(context, call, api); break;
    case Operation::Record: recordCall(context, call, api, Action::Record); break;
    case Operation::Wait: recordCall(context, call, api, Action::Wait); break;
    case Operation::LastError:
      return status(context, call, context.recorder.noteErrorQuery(call.node));
    case Operation::Library: return libraryCall(context, call, api);
    case Operation::Unmodelled:
      context.recorder.reportGap(call.node, GapKind::Unsupported, api.name,
                                 api.name + " is not modelled");
      return context.engine.unseenCall(call);
    default: return deviceCall(context, call, api);
  }
  return status(context, call, context.recorder.fault(call.node, false));
}

Value launchHostFunction(ModelContext& context, const Call& call) {
  useInLibrary(context, call, call.arguments);
  const Value stream = streamOf(context, call.arguments[0]);
  llvm::SmallVector<Value, 3> values = {call.arguments[2]};
  if (call.arguments.size() > values.size() + 2)
    values.insert(values.begin(), {stream, context.terms.constant(0, kInt)});
  // The survey looks for no races, so there it may or may not have run at any later time.
  const Cond runs =
      context.recorder.keepsEvidence()
          ? context.terms.truth(context.terms.symbol(
                {.name = "the host function has run", .source = Source::Derived}, kBool))
          : Cond::of(true);
  context.flow.when(runs, [&] {
    context.threads.enqueue(call.node, stream, [&] {
      context.engine.invokePointer(call.node, call.arguments[1], values, 0);
    });
  });
  return status(context, call, context.recorder.fault(call.node, false));
}

}  // namespace vramscope::cuda
