// What a program asks about the card. The answers are inputs, named as in cudaDeviceProp.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr Wide kWarpSize = 32;

/// The cudaDeviceAttr values that sizes tend to depend on; the driver API numbers them the same.
const char* attributeName(Wide attribute) {
  static constexpr std::array<std::pair<int, const char*>, 13> kNames = {
      {{1, "maxThreadsPerBlock"},
       {8, "sharedMemPerBlock"},
       {10, "warpSize"},
       {14, "textureAlignment"},
       {16, "multiProcessorCount"},
       {38, "l2CacheSize"},
       {39, "maxThreadsPerMultiProcessor"},
       {75, "major"},
       {76, "minor"},
       {81, "sharedMemPerMultiprocessor"},
       {95, "cooperativeLaunch"},
       {97, "sharedMemPerBlockOptin"},
       {106, "maxBlocksPerMultiProcessor"}}};
  for (const auto& [number, name] : kNames)
    if (number == attribute) return name;
  return nullptr;
}

Value property(Machine& machine, const std::string& name, Scalar type) {
  return name == "warpSize" ? machine.terms().constant(kWarpSize, type)
                            : machine.deviceInput(name, type);
}

void fillProperties(Machine& machine, const Call& call, Value properties) {
  const Program& program = machine.program();
  const ir::Type& record = program.type(program.type(machine.parameterType(call, 0)).element);
  machine.forget(call.node, properties, static_cast<int64_t>(record.size));
  for (const ir::Leaf& leaf : record.leaves)
    machine.store(machine.terms().advance(properties, leaf.offset),
                  property(machine, program.text(leaf.name), Scalar::of(program.type(leaf.type))));
}

/// What the card has, less what is live, unless the scenario sets `freeMemory`.
Value freeMemory(Machine& machine) {
  Terms& terms = machine.terms();
  const Value given = machine.deviceInput("freeMemory", kSize);
  if (machine.mode() == Mode::Survey || given->isKnown()) return given;
  const History& history = machine.history();
  std::vector<Cond> live;
  for (const Block& block : history.blocks)
    live.push_back(history.occurrences[block.occurrence].when);
  for (const Occurrence& occurrence : history.occurrences)
    if (occurrence.action == Action::Free)
      for (const Case& target : terms.cases(occurrence.pointer, occurrence.when))
        if (target.value->form == Form::Address &&
            machine.memory()[target.value->object].storage == Storage::Block)
          live[machine.memory()[target.value->object].number] &= ~target.when;
  Value left = machine.deviceInput("totalGlobalMem", kSize);
  for (const auto [block, when] : llvm::zip(history.blocks, live)) {
    const Object& object = machine.memory()[block.object];
    if (object.space != Space::Pinned && !when.excludes(machine.path()))
      left = terms.subtract(left,
                            terms.choice(when.given(machine.path()), object.size, terms.size(0)));
  }
  return left;
}

}  // namespace

Value deviceCall(Machine& machine, const Call& call, const Api& api) {
  const Value out = argument(call, api.pointer);
  const Value in = argument(call, api.from);
  switch (api.operation) {
    case Operation::DeviceCount:
      machine.store(out, machine.deviceInput("deviceCount", kInt, 1));
      break;
    case Operation::GetDevice: machine.store(out, machine.currentDevice); break;
    case Operation::SetDevice:
      machine.currentDevice = machine.terms().choice(machine.path(), in, machine.currentDevice);
      break;
    case Operation::Properties: fillProperties(machine, call, out); break;
    case Operation::Attribute: {
      const char* name = in->isConstant() ? attributeName(in->number()) : nullptr;
      if (name != nullptr)
        machine.store(out, property(machine, name, kInt));
      else
        machine.forget(call.node, out, 4);
      break;
    }
    case Operation::MemoryInfo:
      if (out != nullptr) machine.store(out, freeMemory(machine));
      machine.store(argument(call, api.to), machine.deviceInput("totalGlobalMem", kSize));
      break;
    default:
      for (const Case& target : machine.targets(in))
        machine.memory()[target.value->object].mapped = true;
      machine.store(out, in);
  }
  return status(machine, call, {});
}

}  // namespace vramscope::cuda
