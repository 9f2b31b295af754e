// Allocation, release, pinning and copies.

#include <map>
#include <mutex>

#include <llvm/ADT/Sequence.h>

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

using ir::Operator;

/// Every card since 2010 rounds a pitch to this.
constexpr Wide kUsualPitchAlignment = 512;

Value product(ModelContext& context, const Call& call, const Api& api) {
  Terms& terms = context.terms;
  const Program& program = context.program;
  const ir::TypeId holder = call.callee.owner != 0 ? call.callee.owner : call.callee.result;
  Value size = terms.size(
      api.elements ? std::max<uint64_t>(program.type(program.type(holder).element).size, 1)
                   : api.unit);
  for (const int index : api.size) {
    const Value factor = argument(call, index);
    if (factor == nullptr || factor->points || factor->isMarker())
      return context.inputs.number(call.node, kSize, "size of " + api.name);
    size = terms.multiply(terms.cast(factor, kSize), size);
  }
  return size;
}

Value pitchFor(ModelContext& context, Value width) {
  Terms& terms = context.terms;
  const Value alignment =
      context.inputs.deviceInput("textureAlignment", kSize, kUsualPitchAlignment);
  const Value padded = terms.add(width, terms.subtract(alignment, terms.size(1)));
  return terms.multiply(terms.binary(Operator::Divide, padded, alignment, kSize), alignment);
}

Value atLeastOne(Terms& terms, Value count) {
  return terms.choice(terms.truth(count), count, terms.size(1));
}

/// The bytes of one element, from the bits of a cudaChannelFormatDesc's four channels.
Value elementBytes(ModelContext& context, Value format) {
  Terms& terms = context.terms;
  Value bits = terms.constant(0, kInt);
  for (int64_t channel = 0; channel < 4; ++channel)
    bits = terms.add(
        bits, context.store.loadNumber(terms.advance(format, 4 * channel), kInt, "channel bits"));
  return terms.binary(Operator::Divide, terms.cast(bits, kSize), terms.size(8), kSize);
}

Value allocationSize(ModelContext& context, const Call& call, const Api& api) {
  Terms& terms = context.terms;
  auto given = [&](size_t i) { return terms.cast(argument(call, api.size[i]), kSize); };
  auto extent = [&](int64_t i) {
    return context.store.loadNumber(terms.advance(argument(call, api.size[0]), 8 * i), kSize,
                                    "extent");
  };
  switch (api.shape) {
    case Shape::Product:
    case Shape::Physical: return product(context, call, api);
    case Shape::Node:
      if (const Value bytes = memberOf(context, call, api.size[0], "bytesize"))
        return context.store.loadNumber(bytes, kSize, "bytesize");
      break;
    case Shape::Pitched: {
      const Value pitch = pitchFor(context, given(0));
      context.store.store(argument(call, 1), pitch);
      return terms.multiply(pitch, given(1));
    }
    case Shape::Extent: {
      const Value pitch = pitchFor(context, extent(0));
      int64_t offset = 0;
      for (const Value member : {pitch, extent(0), extent(1)})
        context.store.store(terms.advance(argument(call, 0), offset += 8), member);
      return terms.multiply(terms.multiply(pitch, extent(1)), extent(2));
    }
    case Shape::Channels:
      return terms.multiply(terms.multiply(given(0), atLeastOne(terms, given(1))),
                            elementBytes(context, argument(call, 1)));
    case Shape::ChannelExtent: {
      const Value plane = terms.multiply(extent(0), atLeastOne(terms, extent(1)));
      return terms.multiply(terms.multiply(plane, atLeastOne(terms, extent(2))),
                            elementBytes(context, argument(call, 1)));
    }
    default: break;
  }
  const Value described =
      api.shape == Shape::Descriptor ? readArrayDescriptor(context, call) : nullptr;
  return described != nullptr ? described
                              : context.inputs.number(call.node, kSize, "size of " + api.name);
}

/// The innermost spelling of an argument; statements further out may rename a block.
std::string ownSpelling(ModelContext& context, const Call& call, int index) {
  const size_t at = call.hidden() + index;
  if (index == kAbsent || at >= call.nodes.size()) return "";
  llvm::StringRef text = context.program.text(context.program.node(call.nodes[at]).text);
  text.consume_front("this->");
  return text.str();
}

/// The same function, where it takes the host's memory.
const Api& onHost(const Api& api) {
  static std::mutex mutex;
  static std::map<const Api*, Api> twins;
  const std::scoped_lock lock(mutex);
  Api& twin = twins.try_emplace(&api, api).first->second;
  twin.space = Space::Pinned;
  return twin;
}

/// The card that a call names through its properties, its pool or its stream; else null.
Value locationOf(ModelContext& context, const Call& call, const Api& api) {
  if (api.shape == Shape::Physical) return readLocation(context, call, 2);
  const Value handle = argument(call, api.pool != kAbsent ? api.pool : api.stream);
  return handle != nullptr && !api.declared ? locationOfHandle(context, handle)->bare : nullptr;
}

Value allocateCall(ModelContext& context, const Call& call, const Api& api) {
  if (const Value out = argument(call, api.pointer))
    context.recorder.noteHostAccess(call.node, out, Action::Write);
  const Cond fails = api.declared ? Cond() : context.recorder.fault(call.node, true);
  const Value card = locationOf(context, call, api);
  const bool isHosts = card != nullptr && card->isConstant() && card->number() == kHostLocation;
  const Value pointer =
      allocate(context, call, isHosts ? onHost(api) : api, allocationSize(context, call, api),
               fails, ownSpelling(context, call, api.pointer), isHosts ? nullptr : card);
  if (api.shape == Shape::Node) {
    if (const Value out = memberOf(context, call, api.size[0], "dptr"))
      context.store.store(out, pointer);
    return status(context, call, fails);
  }
  if (api.pointer == kAbsent) {
    if (call.place != nullptr) context.store.store(call.place, pointer);
    return call.place != nullptr ? call.place : pointer;
  }
  context.store.store(argument(call, api.pointer), pointer);
  return status(context, call, fails);
}

CopyShape shapeOfCopy(ModelContext& context, const Call& call, const Api& api) {
  if (api.shape == Shape::Descriptor) {
    CopyShape shape = readCopyDescriptor(context, call, api);
    if (api.direction != Direction::Unknown) shape.direction = api.direction;
    return shape;
  }
  const Value kind = argument(call, api.directionArgument);
  return {argument(call, api.to), argument(call, api.from),
          api.shape == Shape::Opaque ? nullptr : product(context, call, api),
          kind != nullptr ? directionOfKind(kind) : api.direction};
}

void addRooms(ModelContext& context, Value pointer, bool isSource, std::vector<Room>& rooms) {
  if (pointer == nullptr) return;
  Terms& terms = context.terms;
  for (const Case& target : terms.cases(pointer, context.flow.path())) {
    if (target.value->form != Form::Address || target.value->value < 0) continue;
    const Value size = context.store.memory()[target.value->object].size;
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

/// Whether a value of some type at an address leads to an object, through at most so many pointers.
bool leadsTo(ModelContext& context, Value place, ir::TypeId id, ObjectId target, int pointers) {
  constexpr uint64_t kMostBytes = 64;
  const ir::Type& type = context.program.type(id);
  if (pointers == 0 || place == nullptr || place->form != Form::Address || type.size > kMostBytes)
    return false;
  const int64_t end = place->value + static_cast<int64_t>(std::max<uint64_t>(type.size, 1));
  for (const Cell& cell : context.store.memory().cellsIn(place->object, place->value, end))
    for (const Value address : context.terms.addressesIn(cell.writes.back().value))
      if (address->object == target ||
          (type.isAddress() && leadsTo(context, address, type.element, target, pointers - 1)))
        return true;
  return false;
}

/// The argument with which the outermost of the callers hands down the memory behind a pointer.
ir::NodeId handedDownAs(ModelContext& context, Value pointer, ir::NodeId argument) {
  const llvm::ArrayRef<Value> targets = context.terms.addressesIn(pointer);
  for (const Activation* frame = &context.stack.top(); frame != nullptr; frame = frame->caller) {
    const size_t count =
        std::min<size_t>(frame->argumentNodes.size(), frame->function->parameterCount);
    const auto indices = llvm::seq(count);
    const auto found = llvm::find_if(indices, [&](size_t i) {
      return llvm::any_of(targets, [&](Value target) {
        return leadsTo(context, frame->slots[i], frame->function->slots[i].type, target->object, 2);
      });
    });
    if (found == indices.end()) break;
    if (const ir::Node& node = context.program.node(frame->argumentNodes[*found]);
        node.text != 0 && node.at.file != 0)
      argument = frame->argumentNodes[*found];
  }
  return argument;
}

void copyOrFill(ModelContext& context, const Call& call, const Api& api) {
  const CopyShape shape = shapeOfCopy(context, call, api);
  const Value size = shape.size != nullptr
                         ? shape.size
                         : context.inputs.number(call.node, kSize, "size of " + api.name);
  Occurrence& copy = recordCall(context, call, api,
                                api.operation == Operation::Copy ? Action::Copy : Action::Fill);
  copy.size = size;
  copy.pointer = shape.to;
  copy.from = shape.from;
  copy.direction = shape.direction;
  if (copy.pointer == nullptr) return;
  if (!api.blocks && copy.direction != Direction::DeviceToDevice)
    for (const Value end : {copy.pointer, copy.from}) watchHostMemory(context, end);
  if (!llvm::StringRef(api.name).contains("Array")) {
    addRooms(context, copy.pointer, false, copy.rooms);
    addRooms(context, copy.from, true, copy.rooms);
  }
  if (copy.action == Action::Copy && api.shape == Shape::Product)
    copy.variable = context.stack.spellingOf(
        call, copy.direction == Direction::DeviceToHost ? api.from : api.to);
  if (const int host = copy.direction == Direction::DeviceToHost ? api.to : api.from;
      copy.from != nullptr && copy.round == Round::First && api.shape == Shape::Product &&
      call.hidden() + host < call.nodes.size())
    copy.hostArgument =
        handedDownAs(context, argument(call, host), call.nodes[call.hidden() + host]);
  // Pointers that are copied to the device may be freed from there, or after a copy back.
  if (copy.from != nullptr && copy.direction != Direction::DeviceToHost)
    for (const Case& source : context.store.targets(copy.from)) {
      const Memory& memory = context.store.memory();
      if (llvm::is_contained({Storage::Local, Storage::Heap}, memory[source.value->object].storage))
        context.store.escape(source.value);
      llvm::SmallVector<Value> held;
      memory.forEachPointer(source.value->object, context.terms, source.when,
                            [&](const Case& one, const Cell&) { held.push_back(one.value); });
      context.store.sendToCard(held);
      context.store.noteCarried(held);
      llvm::append_range(copy.carried, held);
    }
  const bool isToCard =
      copy.direction == Direction::HostToDevice || copy.direction == Direction::DeviceToDevice;
  const Value to = copy.pointer;
  const int64_t bytes = size->isConstant() && api.size.size() == 1
                            ? static_cast<int64_t>(std::min<Wide>(size->number(), kWholeObject))
                            : kWholeObject;
  const bool onHost = llvm::any_of(context.store.targets(to), [&](const Case& target) {
    const Space space = context.store.memory()[target.value->object].space;
    return isToCard ? space == Space::Managed || space == Space::Pinned : space != Space::Device;
  });
  if (onHost)
    context.store.havoc(
        to, bytes,
        context.inputs.havocMarker(call.node, Source::Unseen, context.store.carriedAliases()));
}

}  // namespace

Value allocate(ModelContext& context, const Call& call, const Api& api, Value size, Cond fails,
               const std::string& name, Value card) {
  const auto id = static_cast<BlockId>(context.recorder.history().blocks.size());
  Occurrence& made = recordCall(context, call, api, Action::Alloc);
  made.size = size;
  made.succeeded = made.when & ~fails;
  made.block = id;
  if (card != nullptr) made.device = card;
  made.pool = argument(call, api.pool);
  made.pointer = context.store.create({.storage = Storage::Block,
                                       .space = api.space,
                                       .isArray = true,
                                       .number = id,
                                       .size = size,
                                       .fill = context.terms.marker(Form::Havoc),
                                       .origin = mix(context.stack.paths()[made.path].key, 0),
                                       .name = name});
  context.recorder.noteMade(name);
  return context.terms.choice(fails, context.terms.size(0), made.pointer);
}

void release(ModelContext& context, const Call& call, const Api& api, Value pointer,
             const std::string& name) {
  // Freeing null does nothing, and is no event.
  const Cond real =
      pointer->form == Form::Undefined ? Cond::of(true) : context.terms.truth(pointer);
  context.flow.when(real, [&] {
    Occurrence& freed = recordCall(
        context, call, api, api.operation == Operation::Unpin ? Action::Unpin : Action::Free);
    freed.variable = name;
    freed.pointer = pointer;
    for (const Case& target : context.store.targets(pointer)) {
      Object& block = context.store.memory().edit(target.value->object);
      block.freed |= freed.action == Action::Free && block.storage == Storage::Block &&
                     block.space != Space::Device;
    }
  });
}

Value memoryCall(ModelContext& context, const Call& call, const Api& api) {
  Value pointer = argument(call, api.pointer);
  // A declared allocator may take its pointer inside a class.
  if (api.declared && api.releases() && pointer != nullptr &&
      context.program.type(call.parameterType(api.pointer)).kind == ir::TypeKind::Reference)
    pointer = context.store.loadPointer(pointer, 0, "");
  switch (api.operation) {
    case Operation::Alloc: return allocateCall(context, call, api);
    case Operation::Free:
    case Operation::Unpin:
      // A failed release leaves nothing that the program could put right, so it has no fault.
      if (pointer != nullptr)
        release(context, call, api, pointer, context.stack.spellingOf(call, api.pointer));
      return status(context, call, {});
    case Operation::Pin: {
      const Cond fails = context.recorder.fault(call.node, true);
      const Value size = product(context, call, api);
      Occurrence& pin = recordCall(context, call, api, Action::Pin);
      pin.pointer = pointer;
      pin.size = size;
      pin.succeeded = pin.when & ~fails;
      for (const Case& target : context.store.targets(pointer))
        context.store.memory().edit(target.value->object).registered = true;
      pin.variable = context.stack.spellingOf(call, api.pointer);
      return status(context, call, fails);
    }
    default:
      copyOrFill(context, call, api);
      return status(context, call, context.recorder.fault(call.node, false));
  }
}

void request(ModelContext& context, const Call& call, const Api& pool) {
  const Value size = product(context, call, pool);
  Occurrence& asked = recordCall(context, call, pool, Action::Request);
  asked.size = size;
  if (pool.pointer != kAbsent) {
    asked.variable = context.stack.spellingOf(call, pool.pointer);
  } else if (context.stack.top().function->hasThis) {
    asked.variable = context.stack.spellings("this", true).back().text;
    if (asked.variable == "this") asked.variable.clear();
  }
}

void releaseHostMemory(ModelContext& context, const ir::Node& node, Value pointer,
                       llvm::StringRef what) {
  if (context.flow.isDead() || !pointer->points) return;
  bool matters = false;
  for (const Case& target : context.store.targets(pointer)) {
    Object& object = context.store.memory().edit(target.value->object);
    object.dead |= target.when;
    matters |= object.storage == Storage::Block || object.registered || object.queued;
  }
  if (!matters || !context.recorder.keepsEvidence()) return;
  Occurrence& release = context.recorder.record(node, Action::Release);
  release.what = what;
  release.pointer = pointer;
}

}  // namespace vramscope::cuda
