// Allocation, release, pinning and copies.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

using ir::Operator;

/// Every card since 2010 rounds a pitch to this.
constexpr Wide kUsualPitchAlignment = 512;

Value product(Machine& machine, const Call& call, const Api& api) {
  Terms& terms = machine.terms();
  Value size = terms.size(api.unit);
  for (const int index : api.size) {
    const Value factor = argument(call, index);
    if (factor == nullptr || factor->points || factor->form >= Form::Undefined)
      return machine.unknownNumber(call.node, kSize, "size of " + api.name);
    size = terms.multiply(terms.cast(factor, kSize), size);
  }
  return size;
}

Value pitchFor(Machine& machine, Value width) {
  Terms& terms = machine.terms();
  const Value alignment = machine.deviceInput("textureAlignment", kSize, kUsualPitchAlignment);
  const Value padded = terms.add(width, terms.subtract(alignment, terms.size(1)));
  return terms.multiply(terms.binary(Operator::Divide, padded, alignment, kSize), alignment);
}

Value atLeastOne(Terms& terms, Value count) {
  return terms.choice(terms.truth(count), count, terms.size(1));
}

/// The bytes of one element, from the bits of a cudaChannelFormatDesc's four channels.
Value elementBytes(Machine& machine, Value format) {
  Terms& terms = machine.terms();
  Value bits = terms.constant(0, kInt);
  for (int64_t channel = 0; channel < 4; ++channel)
    bits = terms.add(bits,
                     machine.loadNumber(terms.advance(format, 4 * channel), kInt, "channel bits"));
  return terms.binary(Operator::Divide, terms.cast(bits, kSize), terms.size(8), kSize);
}

Value allocationSize(Machine& machine, const Call& call, const Api& api) {
  Terms& terms = machine.terms();
  auto given = [&](size_t i) { return terms.cast(argument(call, api.size[i]), kSize); };
  auto extent = [&](int64_t i) {
    return machine.loadNumber(terms.advance(argument(call, api.size[0]), 8 * i), kSize, "extent");
  };
  switch (api.shape) {
    case Shape::Product: return product(machine, call, api);
    case Shape::Pitched: {
      const Value pitch = pitchFor(machine, given(0));
      machine.store(argument(call, 1), pitch);
      return terms.multiply(pitch, given(1));
    }
    case Shape::Extent: {
      const Value pitch = pitchFor(machine, extent(0));
      int64_t offset = 0;
      for (const Value member : {pitch, extent(0), extent(1)})
        machine.store(terms.advance(argument(call, 0), offset += 8), member);
      return terms.multiply(terms.multiply(pitch, extent(1)), extent(2));
    }
    case Shape::Channels:
      return terms.multiply(terms.multiply(given(0), atLeastOne(terms, given(1))),
                            elementBytes(machine, argument(call, 1)));
    case Shape::ChannelExtent: {
      const Value plane = terms.multiply(extent(0), atLeastOne(terms, extent(1)));
      return terms.multiply(terms.multiply(plane, atLeastOne(terms, extent(2))),
                            elementBytes(machine, argument(call, 1)));
    }
    default: break;
  }
  const Value described =
      api.shape == Shape::Descriptor ? readArrayDescriptor(machine, call) : nullptr;
  return described != nullptr ? described
                              : machine.unknownNumber(call.node, kSize, "size of " + api.name);
}

/// The innermost spelling of an argument; statements further out may rename a block.
std::string ownSpelling(Machine& machine, const Call& call, int index) {
  const size_t at = call.hidden() + index;
  if (index == kAbsent || at >= call.nodes.size()) return "";
  llvm::StringRef text = machine.program().text(machine.program().node(call.nodes[at]).text);
  text.consume_front("this->");
  return text.str();
}

Value allocateCall(Machine& machine, const Call& call, const Api& api) {
  const Cond fails = api.declared ? Cond() : machine.fault(call.node, true);
  const Value pointer = allocate(machine, call, api, allocationSize(machine, call, api), fails,
                                 ownSpelling(machine, call, api.pointer));
  if (api.pointer == kAbsent) {
    if (call.place != nullptr) machine.store(call.place, pointer);
    return call.place != nullptr ? call.place : pointer;
  }
  machine.store(argument(call, api.pointer), pointer);
  return status(machine, call, fails);
}

CopyShape shapeOfCopy(Machine& machine, const Call& call, const Api& api) {
  if (api.shape == Shape::Descriptor) return readCopyDescriptor(machine, call);
  const Value kind = argument(call, api.directionArgument);
  return {argument(call, api.to), argument(call, api.from),
          api.shape == Shape::Opaque ? nullptr : product(machine, call, api),
          kind != nullptr ? directionOfKind(kind) : api.direction};
}

void addRooms(Machine& machine, Value pointer, bool isSource, std::vector<Room>& rooms) {
  if (pointer == nullptr) return;
  Terms& terms = machine.terms();
  for (const Case& target : terms.cases(pointer, machine.path())) {
    if (target.value->form != Form::Address || target.value->value < 0) continue;
    const Value size = machine.memory()[target.value->object].size;
    if (size == nullptr) continue;
    // Of an offset that is not known, the least that it can be.
    const Wide offset =
        target.value->value + (target.value->a != nullptr ? target.value->a->low : 0);
    if (offset < 0) continue;
    const Value whole = terms.resolve(size, target.when);
    const bool past = whole->isConstant() && whole->number() < offset;
    rooms.push_back({target.when, target.value->object,
                     past ? terms.size(0) : terms.subtract(whole, terms.size(offset)), isSource});
  }
}

void copyOrFill(Machine& machine, const Call& call, const Api& api) {
  const CopyShape shape = shapeOfCopy(machine, call, api);
  const Value size = shape.size != nullptr
                         ? shape.size
                         : machine.unknownNumber(call.node, kSize, "size of " + api.name);
  Occurrence& copy = recordCall(machine, call, api,
                                api.operation == Operation::Copy ? Action::Copy : Action::Fill);
  copy.size = size;
  copy.pointer = shape.to;
  copy.from = shape.from;
  copy.direction = shape.direction;
  if (copy.pointer == nullptr) return;
  if (!llvm::StringRef(api.name).contains("Array")) {
    addRooms(machine, copy.pointer, false, copy.rooms);
    addRooms(machine, copy.from, true, copy.rooms);
  }
  if (copy.action == Action::Copy && api.shape == Shape::Product)
    copy.variable =
        machine.spellingOf(call, copy.direction == Direction::DeviceToHost ? api.from : api.to);
  // Pointers that are copied to the device may be freed from there, or after a copy back.
  if (copy.from != nullptr && copy.direction != Direction::DeviceToHost)
    for (const Case& source : machine.targets(copy.from))
      if (const Storage storage = machine.memory()[source.value->object].storage;
          storage == Storage::Local || storage == Storage::Heap)
        machine.escape(source.value);
  if (copy.direction == Direction::HostToDevice || copy.direction == Direction::DeviceToDevice)
    return;
  const Value to = copy.pointer;
  const int64_t bytes = size->isConstant() && api.size.size() == 1
                            ? static_cast<int64_t>(std::min<Wide>(size->number(), kWholeObject))
                            : kWholeObject;
  const bool onHost = llvm::any_of(machine.targets(to), [&](const Case& target) {
    return machine.memory()[target.value->object].space != Space::Device;
  });
  if (onHost) machine.forget(call.node, to, bytes);
}

}  // namespace

Value allocate(Machine& machine, const Call& call, const Api& api, Value size, Cond fails,
               const std::string& name) {
  History& history = machine.history();
  const auto id = static_cast<BlockId>(history.blocks.size());
  Occurrence& made = recordCall(machine, call, api, Action::Alloc);
  made.size = size;
  made.succeeded = made.when & ~fails;
  made.block = id;
  made.pointer = machine.create({.storage = Storage::Block,
                                 .space = api.space,
                                 .isArray = true,
                                 .number = id,
                                 .size = size,
                                 .fill = machine.terms().marker(Form::Forgotten),
                                 .origin = mix(made.path, 0),
                                 .name = name});
  const Value device = machine.terms().resolve(machine.currentDevice, machine.path());
  history.blocks.push_back(
      {.object = made.pointer->object,
       .occurrence = static_cast<uint32_t>(history.occurrences.size() - 1),
       .variable = name,
       .userSite = made.path,
       .device = device->isConstant() ? static_cast<int>(device->number()) : 0});
  return machine.terms().choice(fails, machine.terms().size(0), made.pointer);
}

void release(Machine& machine, const Call& call, const Api& api, Value pointer,
             const std::string& name) {
  // Freeing null does nothing, and is no event.
  const Cond real =
      pointer->form == Form::Undefined ? Cond::of(true) : machine.terms().truth(pointer);
  machine.when(real, [&] {
    Occurrence& freed = recordCall(
        machine, call, api, api.operation == Operation::Unpin ? Action::Unpin : Action::Free);
    freed.variable = name;
    freed.pointer = pointer;
    for (const Case& target : machine.targets(pointer)) {
      Object& block = machine.memory()[target.value->object];
      block.freed |= freed.action == Action::Free && block.storage == Storage::Block &&
                     block.space != Space::Device;
      machine.history().freesHostBlocks |= block.freed;
    }
  });
}

Value memoryCall(Machine& machine, const Call& call, const Api& api) {
  const Value pointer = argument(call, api.pointer);
  switch (api.operation) {
    case Operation::Alloc: return allocateCall(machine, call, api);
    case Operation::Free:
    case Operation::Unpin:
      // A failed release leaves nothing that the program could put right, so it has no fault.
      if (pointer != nullptr)
        release(machine, call, api, pointer, machine.spellingOf(call, api.pointer));
      return status(machine, call, {});
    case Operation::Pin: {
      const Cond fails = machine.fault(call.node, true);
      const Value size = product(machine, call, api);
      Occurrence& pin = recordCall(machine, call, api, Action::Pin);
      pin.pointer = pointer;
      pin.size = size;
      pin.succeeded = pin.when & ~fails;
      for (const Case& target : machine.targets(pointer))
        machine.memory()[target.value->object].registered = true;
      pin.variable = machine.spellingOf(call, api.pointer);
      return status(machine, call, fails);
    }
    default:
      copyOrFill(machine, call, api);
      return status(machine, call, machine.fault(call.node, false));
  }
}

void releaseHostMemory(Machine& machine, const ir::Node& node, Value pointer,
                       llvm::StringRef what) {
  if (machine.path().isFalse() || !pointer->points) return;
  bool matters = false;
  for (const Case& target : machine.targets(pointer)) {
    Object& object = machine.memory()[target.value->object];
    object.dead |= target.when;
    matters |= object.storage == Storage::Block || object.registered;
  }
  if (!matters || machine.mode() != Mode::Survey) return;
  Occurrence& release = machine.record(node, Action::Release);
  release.what = what;
  release.pointer = pointer;
}

}  // namespace vramscope::cuda
