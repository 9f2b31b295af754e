// Calls into GPU libraries, as data/libraries.toml describes them.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

const Api kCopy{.name = "cudaMemcpyAsync", .operation = Operation::Copy, .blocks = true};

/// `v[0] = 1` and `x = v[0]`, on a Thrust reference.
void copyElement(ModelContext& context, const Call& call) {
  const Program& program = context.program;
  const bool assigns = !call.arguments.empty();
  const ir::Type& source = program.type(program.type(call.parameterType(0)).element);
  const Value element = context.store.loadPointer(call.self, 0, "", false);
  Occurrence& copy = recordCall(context, call, kCopy, Action::Copy);
  copy.size = context.terms.size(program.type(program.type(call.callee.owner).element).size);
  (assigns ? copy.pointer : copy.from) = element;
  copy.direction = !assigns ? Direction::DeviceToHost
                   : llvm::StringRef(program.text(source.family)).ends_with("reference")
                       ? Direction::DeviceToDevice
                       : Direction::HostToDevice;
}

/// `copy(first, last, to)` or `copy_n(first, count, to)`; null if it may need a temporary.
Value copyRange(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  if (call.arguments.size() != 3) return nullptr;
  const std::optional<PlainIterator> from = plainIterator(context, call, 0);
  const std::optional<PlainIterator> to = plainIterator(context, call, 2);
  if (!from || !to || from->element->kind != to->element->kind ||
      from->element->size != to->element->size || from->element->name != to->element->name)
    return nullptr;
  const auto stride = static_cast<int64_t>(from->element->size);
  const std::optional<PlainIterator> last = plainIterator(context, call, 1);
  Value count = last ? terms.distance(last->position, from->position, stride) : call.arguments[1];
  count = count != nullptr && !count->points
              ? terms.cast(count, kSize)
              : context.inputs.number(call.node, kSize, "elements of thrust::copy");
  if (!to->onDevice) context.store.havoc(call.node, to->position, kWholeObject);
  if (from->onDevice || to->onDevice) {
    Occurrence& copy = recordCall(context, call, kCopy, Action::Copy);
    copy.size = terms.multiply(count, terms.size(stride));
    copy.pointer = to->position;
    copy.from = from->position;
    copy.direction = !from->onDevice ? Direction::HostToDevice
                     : to->onDevice  ? Direction::DeviceToDevice
                                     : Direction::DeviceToHost;
  }
  const Value end = terms.advance(to->position, count, stride);
  if (call.place == nullptr) return end;
  context.store.store(call.place, end);
  return call.place;
}

/// With null for its scratch memory, a call only tells how much it needs.
Value useScratch(ModelContext& context, const Call& call, const Api& api) {
  Terms& terms = context.terms;
  std::string name = context.stack.spellingOf(call, 1, false);
  if (name.empty()) name = "temp_storage_bytes";
  // A failed allocation is no query.
  const Cond isQuery = call.arguments[0]->isMarker()
                           ? Cond::of(true)
                           : ~terms.truth(call.arguments[0]).withoutFault();
  context.flow.when(~isQuery, [&] {
    const Value bytes = context.store.loadNumber(call.arguments[1], kSize, name);
    context.engine.unseenCall(call);
    context.store.store(call.arguments[1], bytes);
  });
  context.flow.when(isQuery, [&] {
    const Value given = context.inputs.number(call.node, kSize, name);
    const Value bounded = api.needs && !given->isKnown() && !context.recorder.keepsEvidence()
                              ? temporaryBytes(context, call, *api.needs)
                              : nullptr;
    context.store.store(call.arguments[1], bounded != nullptr ? bounded : given);
  });
  return status(context, call, context.recorder.fault(call.node, false));
}

/// The room that a call asks for. A descriptor holds its count of items.
Value tellSize(ModelContext& context, const Call& call, const Needs& needs) {
  const Value result = context.engine.unseenCall(call);
  const Scalar type = Scalar::of(referredType(context, call, call.arguments.size() - 1));
  double most = needs.factor;
  for (const int index : needs.sides) {
    const Value given = call.arguments[index];
    const Value side = given->points ? context.store.loadNumber(given, kLong, "") : given;
    if (!side->isConstant()) return result;
    most *= static_cast<double>(side->number() + needs.margin);
  }
  if (!context.recorder.keepsEvidence() &&
      !context.store
           .loadNumber(call.arguments.back(), type,
                       context.stack.spellingOf(call, static_cast<int>(call.arguments.size()) - 1))
           ->isKnown())
    context.store.store(
        call.arguments.back(),
        context.terms.cast(
            chosenBetween(context, call, 0,
                          std::min(static_cast<Wide>(most) + needs.most, type.max())),
            type));
  return result;
}

Value describe(ModelContext& context, const Call& call, const Needs& needs) {
  const Value result = context.engine.unseenCall(call);
  const Value descriptor = context.store.create({.storage = Storage::Handle});
  context.store.store(descriptor, context.terms.cast(call.arguments[needs.count], kLong));
  context.store.store(call.arguments[0], descriptor);
  return result;
}

/// Whether a copy stays on the card: a policy says so, or no iterator leads to the host.
bool staysOnCard(ModelContext& context, const Call& call) {
  const auto nameOf = [&](int index) -> llvm::StringRef {
    return context.program.text(referredType(context, call, index).name);
  };
  return (call.arguments.size() == 4 && nameOf(0).contains("execution_policy")) ||
         (call.arguments.size() == 3 && llvm::all_of(std::array{0, 2}, [&](int index) {
            const llvm::StringRef name = nameOf(index);
            return name.contains("device_ptr<") || name.contains("counting_iterator<") ||
                   name.contains("constant_iterator<");
          }));
}

/// Runs an algorithm between the allocation of its temporary and the free. Null if `bytes` is.
Value useTemporary(ModelContext& context, const Call& call, Value bytes,
                   Returns returns = Returns::Anything) {
  static const Api kTemporary{.name = "thrust::temporary_buffer",
                              .operation = Operation::Alloc,
                              .kind = BlockKind::Custom,
                              .declared = true};
  if (bytes == nullptr) return nullptr;
  const std::string name = "temporary of " + context.program.text(call.callee.name);
  const Value block = allocate(context, call, kTemporary, bytes, {}, name);
  const Value result = runAlgorithm(context, call, returns);
  release(context, call, kTemporary, block, name);
  return result;
}

/// A copy that converts its items, or hands them to an iterator of the standard library, stages
/// them on the card if it crosses the bus. Null if their number is not known.
Value copyThroughTemporary(ModelContext& context, const Call& call) {
  if (call.arguments.size() != 3) return nullptr;
  const std::optional<PlainIterator> from = plainIterator(context, call, 0);
  const std::optional<PlainIterator> last = plainIterator(context, call, 1);
  const std::optional<PlainIterator> to = plainIterator(context, call, 2);
  const llvm::StringRef family = context.program.text(referredType(context, call, 2).family);
  if (!from || !last || (!to && !family.starts_with("std::"))) return nullptr;
  if (!from->onDevice && !(to && to->onDevice)) return context.engine.unseenCall(call);
  const Value count = context.terms.distance(last->position, from->position,
                                             static_cast<int64_t>(from->element->size));
  if (count == nullptr) return nullptr;
  const Value items = context.terms.cast(count, kSize);
  const Wide widest = std::max(from->element->size, to ? to->element->size : 0);
  return useTemporary(
      context, call,
      chosenBetween(context, call, 0, std::min(kSize.max(), items->high * widest), items));
}

/// The bytes of the complex data that a cuFFT plan transforms, and its longest side.
std::pair<Value, Value> transformOf(ModelContext& context, const Call& call, const Needs& needs) {
  constexpr Wide kFirstDoubleType = 0x69;
  constexpr Wide kMaxRank = 3;
  Terms& terms = context.terms;
  llvm::SmallVector<Value, 3> sides;
  if (needs.rank == kAbsent) {
    for (const int side : needs.sides) sides.push_back(call.arguments[side]);
  } else if (const Value rank = call.arguments[needs.rank];
             rank->isConstant() && rank->number() <= kMaxRank) {
    for (int64_t i = 0; i < rank->number(); ++i)
      sides.push_back(context.store.loadNumber(terms.advance(call.arguments[needs.sides[0]], 4 * i),
                                               kInt, "side"));
  } else {
    sides.push_back(context.inputs.number(call.node, kSize, "points of the transform"));
  }
  const Value type = call.arguments[needs.precision];
  Value bytes = terms.size(type->isConstant() && type->number() < kFirstDoubleType ? 8 : 16);
  Value longest = terms.size(0);
  for (Value side : sides) {
    side = terms.cast(side, kSize);
    bytes = terms.multiply(bytes, side);
    longest = terms.choice(terms.less(longest, side), side, longest);
  }
  if (const Value batch = argument(call, needs.batch))
    bytes = terms.multiply(bytes, terms.cast(batch, kSize));
  return {bytes->bare, longest->bare};
}

/// Only the count's footprint reads what a library takes for itself.
void reserve(ModelContext& context, const Call& call, const Api& api) {
  if (context.recorder.keepsEvidence() || (api.needs && api.needs->most == 0)) return;
  std::pair<Value, Value> transform;
  if (api.needs && !api.needs->sides.empty()) transform = transformOf(context, call, *api.needs);
  Occurrence& taken = recordCall(context, call, api, Action::Reserve);
  std::tie(taken.size, taken.from) = transform;
  taken.variable = context.program.text(call.callee.name);
}

}  // namespace

std::optional<PlainIterator> plainIterator(ModelContext& context, const Call& call, size_t index) {
  const Program& program = context.program;
  const ir::Type* type = &program.type(call.parameterType(index));
  if (type->kind == ir::TypeKind::Pointer)
    return PlainIterator{call.arguments[index], &program.type(type->element)};
  type = &program.type(type->element);
  for (const char* wrapper : {"thrust::iterator_facade", "thrust::detail::normal_iterator"})
    if (program.text(type->family) == wrapper) type = &program.type(type->element);
  const llvm::StringRef family = program.text(type->family);
  const bool onDevice = family == "thrust::device_ptr";
  if (!onDevice && type->kind != ir::TypeKind::Pointer && family != "__gnu_cxx::__normal_iterator")
    return std::nullopt;
  return PlainIterator{context.store.loadPointer(call.arguments[index], 0, "", false),
                       &program.type(type->element), onDevice};
}

Value libraryCall(ModelContext& context, const Call& call, const Api& api) {
  const std::string& name = context.program.text(call.callee.name);
  if (api.use == LibraryUse::Scratch) return useScratch(context, call, api);
  if (api.use == LibraryUse::Copies && call.self != nullptr) {
    copyElement(context, call);
    if (call.arguments.empty()) return context.engine.unseenCall(call);
    if (call.place == nullptr) return call.self;
    context.store.store(call.place, context.store.loadPointer(call.self, 0, "", false));
    return call.place;
  }
  if (const Value end = api.use == LibraryUse::Copies ? copyRange(context, call) : nullptr)
    return end;
  if (api.use == LibraryUse::Copies && staysOnCard(context, call))
    return context.engine.unseenCall(call);
  if (const Value end =
          api.use == LibraryUse::Copies ? copyThroughTemporary(context, call) : nullptr)
    return end;
  if (api.use == LibraryUse::Describes) return describe(context, call, *api.needs);
  if (api.use == LibraryUse::Sizes) return tellSize(context, call, *api.needs);
  if (api.use == LibraryUse::Temporary)
    if (const Value result = useTemporary(context, call, temporaryBytes(context, call, *api.needs),
                                          api.needs->returns))
      return result;
  if (api.use == LibraryUse::Keeps || api.use == LibraryUse::Frees) reserve(context, call, api);
  if (api.use == LibraryUse::Keeps)
    context.recorder.reportGap(call.node, GapKind::UnseenCall, name,
                               name + " is library code, which may allocate GPU memory of its own",
                               false);
  else if (api.use != LibraryUse::Works && api.use != LibraryUse::Frees)
    context.recorder.reportGap(call.node, GapKind::UnseenCall, name,
                               name + " is code of " + api.name +
                                   ", which may request GPU memory of a size that is not known");
  return context.engine.unseenCall(call);
}

}  // namespace vramscope::cuda
