// Launches of kernels: what each is given, for the rules that read its code.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

/// A kernel's arguments are looked for this many pointers deep: `void* args[] = {&view}`.
constexpr int kArgumentDepth = 2;
constexpr int64_t kDim3Bytes = 12;
/// In a cudaLaunchConfig_t.
constexpr int64_t kStreamOffset = 32;

/// What is known of so many bytes at an address. It makes no unknown of the rest.
KernelCall::Bytes bytesAt(ModelContext& context, Value address, uint64_t size) {
  KernelCall::Bytes bytes;
  const llvm::SmallVector<Case, 2> places =
      address != nullptr ? context.store.targets(address) : llvm::SmallVector<Case, 2>();
  if (places.size() != 1 || places.front().value->a != nullptr) return bytes;
  const int64_t first = places.front().value->value;
  for (const Cell& cell : context.store.memory()[places.front().value->object].cells)
    if (cell.index == nullptr && cell.offset >= first && std::cmp_less(cell.offset - first, size))
      if (const Value value = context.store.peek(cell, context.flow.path()); !value->isMarker())
        bytes.emplace_back(cell.offset - first, value);
  return bytes;
}

/// Null unless the run keeps evidence, and the kernel is known.
std::shared_ptr<KernelCall> callOf(ModelContext& context, Value kernel, Value grid, Value block) {
  if (!context.recorder.keepsEvidence() || kernel == nullptr) return nullptr;
  kernel = context.terms.resolve(kernel, context.flow.path());
  if (!kernel->is(Form::Function)) return nullptr;
  return std::make_shared<KernelCall>(static_cast<FunctionId>(kernel->bare->value),
                                      bytesAt(context, grid, kDim3Bytes),
                                      bytesAt(context, block, kDim3Bytes));
}

uint64_t sizeOf(const Program& program, const ir::Slot& parameter) {
  return program.type(parameter.byValue != 0 ? parameter.byValue : parameter.type).size;
}

}  // namespace

void launchByCall(ModelContext& context, const Call& call, const Api& api) {
  const bool isConfigured = api.shape == Shape::Opaque;
  const bool isTyped = isConfigured && api.pointer == kAbsent;
  const bool isOfRuntime = api.name.starts_with("cuda");
  const llvm::ArrayRef<Value> given =
      isTyped ? call.arguments.drop_front(2) : call.arguments.slice(api.pointer, 1);
  const Value kernel = argument(call, api.from);
  const Value grid = !isOfRuntime ? nullptr : argument(call, isConfigured ? 0 : 1);
  const Value block =
      isConfigured && grid != nullptr ? context.terms.advance(grid, kDim3Bytes) : argument(call, 2);
  const std::shared_ptr<KernelCall> made = callOf(context, kernel, grid, block);
  if (made != nullptr) {
    const ir::Function& function = context.program.function(made->kernel);
    const KernelCall::Bytes table =
        isTyped ? KernelCall::Bytes() : bytesAt(context, given.front(), kWholeObject);
    for (const auto [index, parameter] :
         llvm::enumerate(llvm::ArrayRef(function.slots).take_front(function.parameterCount))) {
      const auto listed =
          std::ranges::find(table, index * sizeof(void*), &KernelCall::Bytes::value_type::first);
      const Value address = isTyped                 ? argument(call, static_cast<int>(index) + 2)
                            : listed != table.end() ? listed->second
                                                    : nullptr;
      made->arguments.push_back(bytesAt(context, address, sizeOf(context.program, parameter)));
    }
  }
  llvm::SmallVector<Value, 2> used;
  llvm::SmallVector<Value, 2> shared;
  for (const Value value : given) {
    addUsed(context, value, kArgumentDepth, kWholeObject, used);
    addUsed(context, value, kArgumentDepth, kWholeObject, shared, true);
  }
  Occurrence& launch = recordCall(context, call, api, Action::Launch);
  launch.variable = kernel != nullptr && kernel->form == Form::Function
                        ? context.program.text(context.program.function(kernel->value).member)
                        : context.stack.spellingOf(call, api.from);
  if (isConfigured) {
    const KernelCall::Bytes stream =
        isOfRuntime ? bytesAt(context, context.terms.advance(grid, kStreamOffset), sizeof(void*))
                    : KernelCall::Bytes();
    launch.stream = stream.empty() ? nullptr : streamOf(context, stream.front().second);
    launch.streamName = stream.empty() ? "unknown" : streamName(launch.stream, "");
  }
  launch.used = used;
  launch.kernel = made;
  context.store.havocShared(call.node, shared);
}

void launchKernel(ModelContext& context, const ir::Node& node, llvm::ArrayRef<Value> values) {
  static const Api kLaunch{.name = "cudaLaunchKernel", .operation = Operation::Launch};
  enum : uint8_t { kStream, kGrid, kBlock, kSharedBytes, kKernel, kFirstArgument };
  const Program& program = context.program;
  const std::span<const ir::NodeId> children = program.children(node);
  const std::shared_ptr<KernelCall> made =
      callOf(context, values[kKernel], values[kGrid], values[kBlock]);
  llvm::SmallVector<Value, 2> used;
  llvm::SmallVector<Value, 2> given;
  for (size_t i = kFirstArgument; i < values.size(); ++i) {
    const ir::Type& type = program.type(program.node(children[i]).type);
    const int depth = type.kind == ir::TypeKind::Record ? 1 : 0;
    addUsed(context, values[i], depth, static_cast<int64_t>(type.size), used);
    addUsed(context, values[i], depth, static_cast<int64_t>(type.size), given, !type.readOnly);
    if (made != nullptr)
      made->arguments.push_back(depth == 1 ? bytesAt(context, values[i], type.size)
                                           : KernelCall::Bytes{{0, values[i]}});
  }
  Occurrence& launch = context.recorder.record(node, Action::Launch);
  launch.api = &kLaunch;
  launch.variable = program.text(node.name);
  launch.stream = streamOf(context, values[kStream]);
  launch.streamName =
      streamName(launch.stream, context.stack.outermostSpelling(children[kStream], true));
  noteCapture(context, launch);
  launch.used = used;
  launch.kernel = made;
  context.store.havocShared(node, given);
}

}  // namespace vramscope::cuda
