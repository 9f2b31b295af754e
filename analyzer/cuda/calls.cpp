// Dispatch, and the calls that queue and order work.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr Wide kOutOfMemory = 2;
constexpr Wide kNotReady = 600;
constexpr Wide kLegacyStream = 1;
constexpr Wide kNonBlockingFlag = 1;
/// A kernel's arguments are looked for this many pointers deep: `void* args[] = {&view}`.
constexpr int kArgumentDepth = 2;

Value streamOf(Machine& machine, Value given) {
  const bool legacy = given == nullptr || (given->isConstant() && given->number() <= kLegacyStream);
  return legacy ? machine.terms().size(0) : given;
}

std::string streamName(Value stream, const std::string& spelled) {
  if (stream->isConstant()) return stream->number() == 0 ? "default" : "per-thread";
  return spelled.empty() ? "unnamed" : spelled;
}

/// Adds the GPU memory that a value is, or that it leads to through `depth` pointers.
void addUsed(Machine& machine, Value value, int depth, int64_t bytes,
             llvm::SmallVectorImpl<Value>& used) {
  if (value == nullptr || !value->points) return;
  Terms& terms = machine.terms();
  bool direct = false;
  for (const Case& target : machine.targets(value)) {
    const Object& object = machine.memory()[target.value->object];
    direct |= object.storage == Storage::Block;
    if (depth == 0 || (object.storage != Storage::Local && object.storage != Storage::Heap))
      continue;
    llvm::SmallVector<Value> inner;
    machine.memory().forEachPointer(
        target.value->object, terms, target.when, [&](const Case& held, const Cell& cell) {
          if (cell.offset >= target.value->value && cell.offset - target.value->value < bytes)
            inner.push_back(
                terms.choice(held.when.given(machine.path()), held.value, terms.size(0)));
        });
    for (const Value pointer : inner) addUsed(machine, pointer, depth - 1, kWholeObject, used);
  }
  if (direct) used.push_back(value);
}

/// A kernel may write to the host memory that it can reach.
void forgetShared(Machine& machine, const ir::Node& node, llvm::ArrayRef<Value> used) {
  for (const Value pointer : used)
    for (const Case& target : machine.targets(pointer))
      if (!machine.memory()[target.value->object].cells.empty())
        machine.forget(node, machine.terms().address(target.value->object), kWholeObject);
}

void launchByCall(Machine& machine, const Call& call, const Api& api) {
  llvm::SmallVector<Value, 2> used;
  if (machine.mode() == Mode::Survey)
    addUsed(machine, argument(call, api.pointer), kArgumentDepth, kWholeObject, used);
  Occurrence& launch = recordCall(machine, call, api, Action::Launch);
  const Value kernel = argument(call, api.from);
  launch.variable = kernel != nullptr && kernel->form == Form::Function
                        ? machine.program().text(machine.program().function(kernel->value).member)
                        : machine.spellingOf(call, api.from);
  if (api.shape == Shape::Opaque) {
    launch.stream = nullptr;
    launch.streamName = "unknown";
  }
  launch.used = used;
  forgetShared(machine, call.node, used);
}

/// Right after an allocation whose own result was not looked at, it tells whether that failed.
Value lastError(Machine& machine, const Call& call) {
  std::deque<Occurrence>& earlier = machine.history().occurrences;
  const bool checksAllocation = !earlier.empty() && earlier.back().api != nullptr &&
                                earlier.back().api->acquires() &&
                                earlier.back().succeeded == earlier.back().when;
  const Cond fails = machine.fault(call.node, checksAllocation);
  if (checksAllocation) earlier.back().succeeded &= ~fails;
  return status(machine, call, fails);
}

void createHandle(Machine& machine, const Call& call, const Api& api) {
  const Value flags = argument(call, api.from);
  const bool nonBlocking =
      flags != nullptr && flags->isConstant() && (flags->number() & kNonBlockingFlag) != 0;
  machine.store(argument(call, api.pointer),
                machine.create({.storage = Storage::Handle,
                                .nonBlocking = nonBlocking,
                                .name = machine.spellingOf(call, api.pointer)}));
}

}  // namespace

Value argument(const Call& call, int index) {
  return index >= 0 && static_cast<size_t>(index) < call.arguments.size() ? call.arguments[index]
                                                                          : nullptr;
}

Value status(Machine& machine, const Call& call, Cond fails) {
  Terms& terms = machine.terms();
  const Scalar type = Scalar::of(machine.program().type(call.callee.result));
  return terms.choice(fails, terms.constant(kOutOfMemory, type), terms.constant(0, type));
}

Occurrence& recordCall(Machine& machine, const Call& call, const Api& api, Action action) {
  const bool queued = action == Action::Copy || action == Action::Fill || action == Action::Launch;
  Occurrence& occurrence = machine.record(call.node, action);
  occurrence.api = &api;
  occurrence.event = argument(call, api.event);
  if (api.stream != kAbsent || queued) {
    occurrence.stream = streamOf(machine, argument(call, api.stream));
    if (occurrence.isListed() &&
        (machine.mode() == Mode::Survey || occurrence.round == Round::First))
      occurrence.streamName = streamName(
          occurrence.stream, api.stream != kAbsent ? machine.spellingOf(call, api.stream) : "");
  }
  return occurrence;
}

Value call(Machine& machine, const Call& call, const Api& api) {
  switch (api.operation) {
    case Operation::Alloc:
    case Operation::Free:
    case Operation::Pin:
    case Operation::Unpin:
    case Operation::Copy:
    case Operation::Fill: return memoryCall(machine, call, api);
    case Operation::Launch: launchByCall(machine, call, api); break;
    case Operation::SyncStream:
    case Operation::SyncEvent:
    case Operation::SyncDevice: recordCall(machine, call, api, Action::Sync); break;
    case Operation::PollStream:
    case Operation::PollEvent: {
      if (!call.node.has(ir::kDiscarded)) recordCall(machine, call, api, Action::Finish);
      const Cond busy = machine.terms().truth(
          machine.unknownNumber(call.node, kBool, api.name + " is not ready"));
      const Value done = status(machine, call, {});
      return machine.terms().choice(busy, machine.terms().constant(kNotReady, done->type), done);
    }
    case Operation::DestroyStream:
    case Operation::Capture:
      recordCall(machine, call, api, Action::Finish);
      return status(machine, call, {});
    case Operation::Reset:
      recordCall(machine, call, api, Action::Reset);
      return status(machine, call, {});
    case Operation::CreateStream:
    case Operation::CreateEvent: createHandle(machine, call, api); break;
    case Operation::Record: recordCall(machine, call, api, Action::Record); break;
    case Operation::Wait: recordCall(machine, call, api, Action::Wait); break;
    case Operation::LastError: return lastError(machine, call);
    case Operation::Unmodelled:
      machine.reportGap(call.node, GapKind::Unsupported, api.name, api.name + " is not modelled");
      return machine.unseenCall(call);
    default: return deviceCall(machine, call, api);
  }
  return status(machine, call, machine.fault(call.node, false));
}

void launchKernel(Machine& machine, const ir::Node& node, llvm::ArrayRef<Value> values) {
  static const Api kLaunch{.name = "cudaLaunchKernel", .operation = Operation::Launch};
  const Program& program = machine.program();
  const std::span<const ir::NodeId> children = program.children(node);
  llvm::SmallVector<Value, 2> used;
  for (size_t i = 2; i < values.size(); ++i) {
    const ir::Type& type = program.type(program.node(children[i]).type);
    addUsed(machine, values[i], type.kind == ir::TypeKind::Record ? 1 : 0,
            static_cast<int64_t>(type.size), used);
  }
  Occurrence& launch = machine.record(node, Action::Launch);
  launch.api = &kLaunch;
  launch.variable = program.text(node.name);
  launch.stream = streamOf(machine, values[0]);
  launch.streamName = streamName(launch.stream, machine.outermostSpelling(children[0], true));
  launch.used = used;
  forgetShared(machine, node, used);
}

void useInLibrary(Machine& machine, const Call& call, llvm::ArrayRef<Value> values) {
  if (machine.mode() != Mode::Survey) return;
  llvm::SmallVector<Value, 2> used;
  for (const Value value : values) addUsed(machine, value, 0, 0, used);
  if (used.empty()) return;
  Occurrence& use = machine.record(call.node, Action::Use);
  use.what = machine.program().text(call.callee.name);
  use.used = std::move(used);
}

}  // namespace vramscope::cuda
