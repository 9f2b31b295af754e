// Calls into GPU libraries, as data/libraries.toml describes them.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

/// `copy(first, last, to)` or `copy_n(first, count, to)`; null if it may need a temporary.
Value copyRange(ModelContext& context, const Call& call) {
  static const Api kCopy{.name = "cudaMemcpyAsync", .operation = Operation::Copy, .blocks = true};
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
Value useScratch(ModelContext& context, const Call& call) {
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
    context.store.store(call.arguments[1], context.inputs.number(call.node, kSize, name));
  });
  return status(context, call, context.recorder.fault(call.node, false));
}

}  // namespace

std::optional<PlainIterator> plainIterator(ModelContext& context, const Call& call, size_t index) {
  const Program& program = context.program;
  const ir::Type* type = &program.type(call.parameterType(index));
  if (type->kind == ir::TypeKind::Pointer)
    return PlainIterator{call.arguments[index], &program.type(type->element)};
  type = &program.type(type->element);
  if (program.text(type->family) == "thrust::detail::normal_iterator")
    type = &program.type(type->element);
  const llvm::StringRef family = program.text(type->family);
  const bool onDevice = family == "thrust::device_ptr";
  if (!onDevice && type->kind != ir::TypeKind::Pointer && family != "__gnu_cxx::__normal_iterator")
    return std::nullopt;
  return PlainIterator{context.store.loadPointer(call.arguments[index], 0, "", false),
                       &program.type(type->element), onDevice};
}

Value libraryCall(ModelContext& context, const Call& call, const Api& api) {
  const std::string& name = context.program.text(call.callee.name);
  if (api.use == LibraryUse::Scratch) return useScratch(context, call);
  if (const Value end = api.use == LibraryUse::Copies ? copyRange(context, call) : nullptr)
    return end;
  if (api.use == LibraryUse::Keeps)
    context.recorder.reportGap(call.node, GapKind::UnseenCall, name,
                               name + " is library code, which may allocate GPU memory of its own",
                               false);
  else if (api.use != LibraryUse::Works)
    context.recorder.reportGap(call.node, GapKind::UnseenCall, name,
                               name + " is code of " + api.name +
                                   ", which may request GPU memory of a size that is not known");
  return context.engine.unseenCall(call);
}

}  // namespace vramscope::cuda
