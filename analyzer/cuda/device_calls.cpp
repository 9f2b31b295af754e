// What a program asks about the card. The answers are inputs, named as in cudaDeviceProp.

#include "analyzer/cards/driver.h"
#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr Wide kWarpSize = 32;

/// The cudaDeviceAttr values that sizes tend to depend on; the driver API numbers them the same.
const char* attributeName(Wide attribute) {
  static constexpr std::array<std::pair<int, const char*>, 17> kNames = {
      {{1, "maxThreadsPerBlock"},
       {8, "sharedMemPerBlock"},
       {10, "warpSize"},
       {14, "textureAlignment"},
       {16, "multiProcessorCount"},
       {19, "canMapHostMemory"},
       {38, "l2CacheSize"},
       {39, "maxThreadsPerMultiProcessor"},
       {41, "unifiedAddressing"},
       {75, "major"},
       {76, "minor"},
       {81, "sharedMemPerMultiprocessor"},
       {83, "managedMemory"},
       {89, "concurrentManagedAccess"},
       {95, "cooperativeLaunch"},
       {97, "sharedMemPerBlockOptin"},
       {106, "maxBlocksPerMultiProcessor"}}};
  for (const auto& [number, name] : kNames)
    if (number == attribute) return name;
  return nullptr;
}

Value property(ModelContext& context, const std::string& name, Scalar type) {
  return name == "warpSize" ? context.terms.constant(kWarpSize, type)
                            : context.inputs.deviceInput(name, type);
}

void fillProperties(ModelContext& context, const Call& call, Value properties) {
  const Program& program = context.program;
  const ir::Type& record = program.type(program.type(call.parameterType(0)).element);
  context.store.havoc(call.node, properties, static_cast<int64_t>(record.size));
  for (const ir::Leaf& leaf : record.leaves)
    context.store.store(
        context.terms.advance(properties, leaf.offset),
        property(context, program.text(leaf.name), Scalar::of(program.type(leaf.type))));
}

/// What the current card has, less what is live and what the driver holds, unless the scenario sets
/// `freeMemory`.
Value freeMemory(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Value given = context.inputs.deviceInput("freeMemory", kSize);
  if (context.recorder.keepsEvidence() || given->isKnown()) return given;
  const History& history = context.recorder.history();
  const Value card = context.threads.device()->bare;
  std::vector<Cond> live;
  for (const Occurrence& occurrence : history.occurrences) {
    // Memory that is mapped, or that a graph allocates, does not go when it is freed.
    if (occurrence.action == Action::Map ||
        (occurrence.action == Action::Alloc && occurrence.graph != nullptr))
      return given;
    if (occurrence.action == Action::Alloc)
      live.push_back(occurrence.when & terms.equal(occurrence.device, card));
    if (occurrence.action == Action::Reset)
      for (const auto [block, when] : llvm::zip(history.blocks, live))
        if (history.occurrences[block.occurrence].stream == nullptr)
          when &= ~(occurrence.when & terms.equal(occurrence.device, card));
    if (occurrence.action != Action::Free) continue;
    for (const Case& target : terms.cases(occurrence.pointer, occurrence.when))
      if (target.value->form == Form::Address &&
          context.store.memory()[target.value->object].storage == Storage::Block)
        live[context.store.memory()[target.value->object].number] &= ~target.when;
  }
  const cards::Driver& driver = cards::driver();
  const Value held = chosenBetween(context, call, 0,
                                   cards::Hardware().mostContext() + driver.mostKernels +
                                       Wide{driver.page} * history.blocks.size());
  Value left = terms.subtract(context.inputs.deviceInput("totalGlobalMem", kSize), held);
  for (const auto [block, when] : llvm::zip(history.blocks, live)) {
    const Object& object = context.store.memory()[block.object];
    if (object.space != Space::Pinned && !when.excludes(context.flow.path()))
      left = terms.subtract(
          left, terms.choice(when.given(context.flow.path()), object.size, terms.size(0)));
  }
  return left;
}

}  // namespace

Value deviceCall(ModelContext& context, const Call& call, const Api& api) {
  const Value out = argument(call, api.pointer);
  const Value in = argument(call, api.from);
  switch (api.operation) {
    case Operation::DeviceCount:
      context.store.store(out, context.inputs.deviceInput("deviceCount", kInt, 1));
      break;
    case Operation::GetDevice:
      context.recorder.noteCardQuery();
      context.store.store(out, context.threads.device());
      break;
    case Operation::SetDevice: context.threads.setDevice(in); break;
    case Operation::Properties: fillProperties(context, call, out); break;
    case Operation::Attribute: {
      // The one call that names no attribute asks for the size of a page.
      if (in == nullptr) {
        context.store.store(
            out, context.inputs.deviceInput("allocationGranularity", kSize, cards::driver().page));
        break;
      }
      const char* name = in->isConstant() ? attributeName(in->number()) : nullptr;
      if (name != nullptr)
        context.store.store(out, property(context, name, kInt));
      else
        context.store.havoc(call.node, out, 4);
      break;
    }
    case Operation::Bounded:
      for (const auto [index, most] : llvm::enumerate(api.most)) {
        const Value told = context.inputs.number(
            call.node, kInt, context.stack.spellingOf(call, static_cast<int>(index)));
        context.store.store(call.arguments[index], context.inputs.within(told, 0, most));
      }
      break;
    case Operation::MemoryInfo:
      if (out != nullptr) context.store.store(out, freeMemory(context, call));
      context.store.store(argument(call, api.to),
                          context.inputs.deviceInput("totalGlobalMem", kSize));
      break;
    default:
      for (const Case& target : context.store.targets(in))
        context.store.memory().edit(target.value->object).mapped = true;
      context.store.store(out, in);
  }
  return status(context, call, {});
}

}  // namespace vramscope::cuda
