// Classes that own GPU memory and whose code is not read: thrust::device_vector, and those that
// data/allocators.toml or a config declares. The object's first word is the pointer.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

class Owner {
 public:
  Owner(ModelContext& context, const Call& call, const Api& api)
      : context_(context), terms_(context.terms), call_(call), api_(api) {
    const Program& program = context.program;
    if (api.elements)
      stride_ = static_cast<int64_t>(program.type(program.type(call.callee.owner).element).size);
    const size_t self = call.hidden() - 1;
    if (self < call.nodes.size()) name_ = context.stack.outermostSpelling(call.nodes[self], false);
  }

  Value run(llvm::StringRef member) {
    if (member == "new") return construct();
    if (member == "delete") return assign(terms_.size(0), terms_.size(0));
    if (member == "operator=") return take(true), call_.self;
    if (member == "resize" || member == "reserve" || member == "assign")
      return grow(member != "reserve");
    if (member == "clear")
      return context_.store.store(count(call_.self), terms_.size(0)), terms_.nothing();
    if (member == "size") return length(call_.self);
    if (member == "empty" || member == "is_empty")
      return terms_.boolean(~terms_.truth(length(call_.self)));
    if (member == "data" || member == "get" || member == "begin" || member == "cbegin")
      return give(data(call_.self));
    if (member == "end" || member == "cend")
      return give(terms_.advance(data(call_.self), length(call_.self), stride_));
    if (member == "swap") return swap();
    if (api_.space == Space::None && call_.place == nullptr && member == "operator[]")
      return terms_.advance(data(call_.self), call_.arguments[0], stride_);
    const bool reallocates =
        member == "push_back" || member == "insert" || member == "shrink_to_fit";
    if (reallocates || member == "erase" || member == "pop_back")
      context_.store.havoc(call_.node, count(call_.self), 1);
    if (reallocates && api_.space == Space::None)
      for (const Case& storage : context_.store.targets(data(call_.self)))
        context_.store.memory().edit(storage.value->object).size = nullptr;
    else if (reallocates)
      context_.recorder.reportGap(
          call_.node, GapKind::Unsupported, api_.name + "::" + member.str(),
          api_.name + "::" + member.str() + " may allocate again, which is not modelled");
    if (call_.place != nullptr) return give(data(call_.self));
    return context_.inputs.unknown(call_.node, call_.callee.result);
  }

 private:
  Value count(Value object) { return terms_.advance(object, 8); }
  Value data(Value object) { return context_.store.loadPointer(object, stride_, name_); }
  Value length(Value object) {
    return context_.store.loadNumber(count(object), kSize, name_ + ".size()");
  }

  Value give(Value pointer) {
    if (call_.place == nullptr) return pointer;
    context_.store.store(call_.place, pointer);
    return call_.place;
  }

  Value allocateFor(Value elements) {
    const Value bytes = terms_.multiply(elements, terms_.size(stride_));
    if (api_.space == Space::None)
      return context_.store.create({.storage = Storage::Heap,
                                    .isArray = true,
                                    .size = bytes,
                                    .fill = terms_.marker(Form::Havoc),
                                    .name = name_});
    return context_.flow.branch(
        terms_.truth(elements), [&] { return allocate(context_, call_, api_, bytes, {}, name_); },
        [&] { return terms_.size(0); });
  }

  /// Frees what the object holds, and gives it other memory.
  Value assign(Value pointer, Value elements) {
    if (api_.space == Space::None)
      releaseHostMemory(context_, call_.node, data(call_.self), "destructor");
    else
      release(context_, call_, api_, data(call_.self), name_);
    context_.store.store(call_.self, pointer);
    context_.store.store(count(call_.self), elements);
    return terms_.nothing();
  }

  /// The size that a constructor's or an assignment's arguments ask for; null for a move.
  Value requested() {
    const Program& program = context_.program;
    const int index = api_.size.front();
    const Value given = argument(call_, index);
    if (given != nullptr && program.type(call_.parameterType(index)).isNumber())
      return terms_.cast(given, kSize);
    if (call_.arguments.empty()) return terms_.size(0);
    const ir::Type& first = program.type(call_.parameterType(0));
    const ir::Type& source = program.type(first.element);
    const bool same = source.family == program.type(call_.callee.owner).family;
    if (same && !first.readOnly) return nullptr;
    if (same || isVector(source)) return length(call_.arguments[0]);
    if (call_.arguments.size() >= 2 && call_.parameterType(0) == call_.parameterType(1)) {
      auto position = [&](size_t i) {
        return first.kind == ir::TypeKind::Pointer
                   ? call_.arguments[i]
                   : context_.store.loadPointer(call_.arguments[i], 0, "");
      };
      if (const Value apart = terms_.distance(position(1), position(0), stride_))
        return terms_.cast(apart, kSize);
    }
    return context_.inputs.number(call_.node, kSize, name_ + ".size()");
  }

  void take(bool reuses) {
    const Value wanted = requested();
    if (wanted == nullptr) {
      const Value other = call_.arguments[0];
      assign(data(other), length(other));
      context_.store.fill(other, 16, terms_.size(0));
    } else {
      context_.flow.when(reuses ? terms_.less(length(call_.self), wanted) : Cond::of(true),
                         [&] { assign(allocateFor(wanted), wanted); });
      context_.store.store(count(call_.self), wanted);
      copyFromVector(wanted);
    }
  }

  bool isVector(const ir::Type& type) const {
    const llvm::StringRef family = context_.program.text(type.family);
    return familyOf(family) == Family::Sequence ||
           (family.starts_with("thrust::") && family.contains("vector"));
  }

  /// Thrust copies with the runtime, and waits for the copy.
  void copyFromVector(Value elements) {
    static const Api kCopy{.name = "cudaMemcpyAsync", .operation = Operation::Copy, .blocks = true};
    const Program& program = context_.program;
    const ir::Type& source = program.type(program.type(call_.parameterType(0)).element);
    const bool down = llvm::StringRef(program.text(source.name)).contains("device_");
    if (!isVector(source) || down == (api_.space != Space::None)) return;
    context_.flow.when(terms_.truth(elements), [&] {
      const Value to = data(call_.self);
      const Value from = data(call_.arguments[0]);
      Occurrence& copy = recordCall(context_, call_, kCopy, Action::Copy);
      copy.size = terms_.multiply(elements, terms_.size(stride_));
      copy.pointer = to;
      copy.from = from;
      copy.direction = down ? Direction::DeviceToHost : Direction::HostToDevice;
      copy.variable = down ? context_.stack.spellingOf(call_, 0, false) : name_;
    });
  }

  Value construct() {
    context_.store.fill(call_.self, 16, terms_.size(0));
    take(false);
    return terms_.nothing();
  }

  Value grow(bool resizes) {
    const Value before = length(call_.self);
    take(true);
    if (!resizes) context_.store.store(count(call_.self), before);
    return terms_.nothing();
  }

  Value swap() {
    const Value other = call_.arguments[0];
    const std::array mine = {data(call_.self), length(call_.self)};
    context_.store.store(call_.self, data(other));
    context_.store.store(count(call_.self), length(other));
    context_.store.store(other, mine[0]);
    context_.store.store(count(other), mine[1]);
    return terms_.nothing();
  }

  ModelContext& context_;
  Terms& terms_;
  const Call& call_;
  const Api& api_;
  int64_t stride_ = 1;
  std::string name_;
};

}  // namespace

Value callOwner(ModelContext& context, const Call& call, const Api& api) {
  if (call.self == nullptr) return context.inputs.unknown(call.node, call.callee.result);
  return Owner(context, call, api).run(context.program.text(call.callee.member));
}

}  // namespace vramscope::cuda
