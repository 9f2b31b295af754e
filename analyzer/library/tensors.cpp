// The functions that data/torch/vramscope/impl.h leaves to the analysis.

#include "analyzer/program/tensors.h"

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

constexpr Wide kLargestSize = Wide{1} << 40;
constexpr Wide kLargestElement = 16;
constexpr Wide kLastCard = 63;

/// Gives a tensor of the caller's its content, as if it had always had that.
class CallersTensor {
 public:
  CallersTensor(ModelContext& context, ObjectId id, const ir::Type& layout, std::string name)
      : context_(context),
        terms_(context.terms),
        id_(id),
        layout_(layout),
        name_(std::move(name)) {}

  /// Nothing counts its holders, and nothing frees its memory.
  void leaveUncounted() {
    for (const char* member : {"holders", "storage", "offset"}) set(offsetOf(member), number(0));
  }

  void fill() {
    leaveUncounted();
    const Value data = context_.store.create({.storage = Storage::External,
                                              .isArray = true,
                                              .fill = terms_.marker(Form::Havoc),
                                              .origin = mix(memory()[id_].origin, 1),
                                              .parent = id_,
                                              .name = name_});
    memory().backdate(data->object, memory()[id_].born);
    set(offsetOf("callersData"), data);
    set(offsetOf("isDefined"), input("defined()", 0, 1));
    set(offsetOf("type"), input("scalar_type()", 0, INT8_MAX));
    set(offsetOf("card"), input("get_device()", -1, kLastCard));
    fillShape();
  }

 private:
  void fillShape() {
    const Value isContiguous = input("is_contiguous()", 0, 1);
    const Value rank = input("dim()", 0, torch::kMostDimensions);
    set(offsetOf("shape.isContiguous"), isContiguous);
    set(offsetOf("shape.isDense"), isContiguous);
    set(offsetOf("shape.isPermuted"), terms_.subtract(number(1), isContiguous));
    set(offsetOf("shape.dim"), rank);

    const int64_t sizes = offsetOf("shape.numel") + kWord;
    const int64_t strides = sizes + (torch::kMostDimensions * kWord);
    const int64_t lastSizes = strides + (torch::kMostDimensions * kWord);
    const bool hasStrides = rank->isConstant() && isContiguous->low == 1;
    Value elements = number(1);
    for (int64_t i = torch::kMostDimensions - 1; i >= 0; --i) {
      const bool exists = i < rank->high;
      const Value size = exists ? indexed("size", i) : number(1);
      set(sizes + (i * kWord), size);
      set(strides + (i * kWord), hasStrides || !exists ? elements : indexed("stride", i));
      if (rank->isConstant()) elements = terms_.multiply(size, elements);
    }
    set(offsetOf("shape.numel"), rank->isConstant() ? elements : input("numel()", 0, kLargestSize));
    for (int64_t i = 0; i < torch::kLastSizes; ++i)
      set(lastSizes + (i * kWord), rank->isConstant() ? number(1) : indexed("size", -1 - i));
  }

  static constexpr int64_t kWord = 8;

  Memory& memory() { return context_.store.memory(); }
  Value number(Wide value) { return terms_.constant(value, kLong); }
  Value input(const std::string& property, Wide low, Wide high) {
    return context_.inputs.property(id_, name_ + "." + property, property, low, high);
  }
  Value indexed(const std::string& property, int64_t index) {
    return input(property + "(" + std::to_string(index) + ")", 0, kLargestSize);
  }
  int64_t offsetOf(llvm::StringRef member) const {
    return llvm::find_if(
               layout_.leaves,
               [&](const ir::Leaf& leaf) { return context_.program.text(leaf.name) == member; })
        ->offset;
  }
  void set(int64_t offset, Value value) {
    Cell& cell = memory().cell(terms_.address(id_, offset));
    cell.writes.front().value = value;
    cell.bytes = kWord;
  }

  ModelContext& context_;
  Terms& terms_;
  ObjectId id_;
  const ir::Type& layout_;
  std::string name_;
};

/// A tensor within a container or a struct is known by its place there.
std::string nameOf(ModelContext& context, const Case& handle) {
  const Object& holder = context.store.memory()[handle.value->object];
  const std::string name = llvm::StringRef(holder.name).split("._M_").first.str();
  const int64_t index = handle.value->value / kPointerBytes;
  return index == 0 && holder.parent == 0 ? name : name + "[" + std::to_string(index) + "]";
}

Value implAt(ModelContext& context, const Call& call) {
  const Value impl = context.store.loadPointer(call.arguments[0], 0, "tensor", false);
  const llvm::SmallVector<Case, 2> handles = context.store.targets(call.arguments[0]);
  for (const Case& target : context.store.targets(impl)) {
    const Object& object = context.store.memory()[target.value->object];
    if (object.storage != Storage::External || !object.cells.empty() || !object.ranges.empty() ||
        object.isAliased || handles.size() != 1)
      continue;
    // Only what the caller gives has a shape that says which input it is.
    const bool isCallers = object.shape != 0;
    CallersTensor tensor(context, target.value->object,
                         context.program.type(context.program.type(call.callee.result).element),
                         nameOf(context, handles.front()));
    if (isCallers)
      tensor.fill();
    else
      tensor.leaveUncounted();
  }
  return impl;
}

Value elementSize(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  Value size = nullptr;
  for (const auto [when, type] : terms.cases(call.arguments[0], context.flow.path())) {
    const auto* known =
        llvm::find_if(torch::kElementTypes, [&, own = type](const torch::ElementType& one) {
          return own->isConstant() && own->number() == one.number;
        });
    const Value one = known != torch::kElementTypes.end()
                          ? terms.constant(known->bytes, kLong)
                          : context.inputs.functionOf("element_size", type, 1, kLargestElement);
    size = size != nullptr ? terms.choice(when.given(context.flow.path()), one, size) : one;
  }
  return size;
}

Value unknown(ModelContext& context, const Call& call) {
  return context.terms.symbol(
      {.name = textAt(context, call.arguments[0]).value_or(""), .source = Source::Derived}, kLong,
      0, call.arguments[1]->high);
}

Value unfollowed(ModelContext& context, const Call& call) {
  const std::string what = textAt(context, call.arguments[0]).value_or("");
  context.recorder.reportGap(call.node, GapKind::Unsupported, what, what + " is not followed");
  return context.terms.nothing();
}

/// PyTorch's streams do not wait for the default one.
Value newStream(ModelContext& context, const std::string& name) {
  return context.store.create({.storage = Storage::Handle, .nonBlocking = true, .name = name});
}

Value callersStream(ModelContext& context, const Call&) {
  const Value variable = context.engine.libraryVariable("PyTorch's current stream");
  Memory& memory = context.store.memory();
  if (memory.cell(variable).writes.front().value->isMarker()) {
    const Value stream = newStream(context, "the current stream");
    memory.backdate(stream->object, 0);
    memory.cell(variable).writes.front().value = stream;
  }
  return memory.cell(variable).writes.front().value;
}

}  // namespace

void addTensorModels(ModelTable& table) {
  table["vramscope::torch::implAt"] = implAt;
  table["vramscope::torch::elementSize"] = elementSize;
  table["vramscope::torch::unknown"] = unknown;
  table["vramscope::torch::unfollowed"] = unfollowed;
  table["vramscope::torch::callersStream"] = callersStream;
  table["vramscope::torch::pooledStream"] = [](ModelContext& context, const Call&) {
    return newStream(context, "a stream of PyTorch's pool");
  };
  table["vramscope::torch::isKnown"] = [](ModelContext& context, const Call& call) {
    return context.terms.boolean(Cond::of(integerArgument(context, call, 0).has_value()));
  };
}

}  // namespace vramscope
