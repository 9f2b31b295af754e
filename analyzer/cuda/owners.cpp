// Classes that own GPU memory and whose code is not read: Thrust's vectors, and those that
// data/allocators.toml or a config declares. An object holds its pointer, its size and its
// capacity.

#include "analyzer/cuda/calls.h"
#include "analyzer/program/libraries.h"

namespace vramscope::cuda {
namespace {

constexpr int64_t kSizeAt = 8;
constexpr int64_t kCapacityAt = 16;
constexpr int64_t kHeaderBytes = 24;

class Owner {
 public:
  Owner(ModelContext& context, const Call& call, const Api& api)
      : context_(context),
        terms_(context.terms),
        program_(context.program),
        call_(call),
        type_(program_.type(call.callee.owner)),
        api_(api),
        isThrust_(isThrustVector(program_.code(), type_)),
        allocator_(program_.findFunction(type_.allocate)) {
    if (api.elements) stride_ = static_cast<int64_t>(program_.type(type_.element).size);
    const size_t self = call.hidden() - 1;
    if (self < call.nodes.size()) name_ = context.stack.outermostSpelling(call.nodes[self], false);
    if (const Api* own = allocator_ != kNoFunction ? program_.facts(allocator_).api : nullptr;
        own != nullptr && own->acquires()) {
      space_ = own->space;
      allocator_ = kNoFunction;
    }
  }

  Value run(llvm::StringRef member) {
    if (member == "new") {
      context_.store.fill(call_.self, headerBytes(), terms_.size(0));
      assign(false);
    } else if (member == "delete") {
      replace(terms_.size(0), terms_.size(0));
      setSize(terms_.size(0));
    } else if (member == "operator=" || member == "assign") {
      assign(isThrust_ && !isCount(0));
    } else if (member == "resize" || member == "reserve") {
      const Value wanted = requested();
      reserve(wanted, isThrust_ && member == "resize");
      if (member == "resize") setSize(wanted);
    } else if (member == "clear") {
      setSize(terms_.size(0));
    } else if (member == "swap") {
      swap();
    } else if (const Value result = isThrust_ ? editVector(member) : nullptr) {
      return result;
    } else {
      return inspect(member);
    }
    return call_.self;
  }

 private:
  /// A declared class may be too small to hold a capacity; then that is its size.
  bool hasCapacity() const { return static_cast<int64_t>(type_.size) >= kHeaderBytes; }
  int64_t headerBytes() const { return hasCapacity() ? kHeaderBytes : kCapacityAt; }
  bool isCount(size_t index) const {
    return index < call_.arguments.size() && program_.type(call_.parameterType(index)).isNumber();
  }
  Value data(Value object) { return context_.store.loadPointer(object, stride_, name_); }
  Value length(Value object) {
    return context_.store.loadNumber(terms_.advance(object, kSizeAt), kSize, name_ + ".size()");
  }
  Value capacity(Value object) {
    return hasCapacity() ? context_.store.loadNumber(terms_.advance(object, kCapacityAt), kSize,
                                                     name_ + ".capacity()")
                         : length(object);
  }
  void setSize(Value count) { context_.store.store(terms_.advance(call_.self, kSizeAt), count); }
  Value end() { return terms_.advance(data(call_.self), length(call_.self), stride_); }

  Value give(Value pointer) {
    if (call_.place == nullptr) return pointer;
    context_.store.store(call_.place, pointer);
    return call_.place;
  }

  Value inspect(llvm::StringRef member) {
    if (member == "size") return length(call_.self);
    if (member == "capacity") return capacity(call_.self);
    if (member == "empty" || member == "is_empty")
      return terms_.boolean(~terms_.truth(length(call_.self)));
    if (member == "data" || member == "get" || member == "begin" || member == "cbegin")
      return give(data(call_.self));
    if (member == "end" || member == "cend") return give(end());
    if (isThrust_ && member == "operator[]")
      return give(terms_.advance(data(call_.self), call_.arguments[0], stride_));
    if (isThrust_ && member == "front") return give(data(call_.self));
    if (isThrust_ && member == "back") return give(terms_.advance(end(), -stride_));
    const bool reallocates =
        member == "push_back" || member == "insert" || member == "shrink_to_fit";
    if (reallocates || member == "erase" || member == "pop_back")
      context_.store.havoc(call_.node, terms_.advance(call_.self, kSizeAt), 1);
    if (reallocates)
      context_.recorder.reportGap(
          call_.node, GapKind::Unsupported, api_.name + "::" + member.str(),
          api_.name + "::" + member.str() + " may allocate again, which is not modelled");
    if (call_.place != nullptr) return give(data(call_.self));
    return context_.inputs.unknown(call_.node, call_.callee.result);
  }

  /// Null for a member that changes nothing.
  Value editVector(llvm::StringRef member) {
    const Value one = terms_.size(1);
    if (member == "shrink_to_fit") {
      moveTo(length(call_.self));
    } else if (member == "push_back" || member == "insert") {
      const Value added = call_.arguments.size() < 3 ? one
                          : isCount(1)               ? terms_.cast(call_.arguments[1], kSize)
                                                     : rangeAt(1);
      const Value wanted = terms_.add(length(call_.self), added);
      reserve(wanted, true);
      setSize(wanted);
    } else if (member == "pop_back" || member == "erase") {
      // The elements behind those that go are moved through a temporary.
      if (member == "erase" && space_ != Space::None && (call_.arguments.size() < 2 || !isEnd(1)))
        reportTemporary(member);
      setSize(terms_.subtract(length(call_.self), call_.arguments.size() < 2 ? one : rangeAt(0)));
    } else {
      return nullptr;
    }
    if (member == "insert" && space_ != Space::None) reportTemporary(member);
    if (space_ == Space::None) context_.store.havoc(call_.node, data(call_.self), kWholeObject);
    if (call_.place == nullptr) return terms_.nothing();
    return give(terms_.advance(data(call_.self),
                               context_.inputs.number(call_.node, kSize, "position"), stride_));
  }

  bool isEnd(size_t index) {
    return context_.flow.path().implies(terms_.equal(position(index), end()));
  }

  void reportTemporary(llvm::StringRef member) {
    const std::string name = api_.name + "::" + member.str();
    context_.recorder.reportGap(call_.node, GapKind::Unsupported, name,
                                name + " may move the elements through a temporary");
  }

  const Api& blockApi() const {
    static const auto kOthers = [] {
      std::array<Api, 2> apis;
      for (auto [api, space] : llvm::zip(apis, std::array{Space::Managed, Space::Pinned}))
        api = {.name = space == Space::Managed ? "thrust::universal_vector" : "thrust::host_vector",
               .operation = Operation::Alloc,
               .space = space,
               .kind = BlockKind::Custom,
               .declared = true};
      return apis;
    }();
    return space_ == api_.space ? api_ : kOthers[space_ == Space::Managed ? 0 : 1];
  }

  /// Calls a member of an allocator that has no model. What it holds is not known.
  Value callAllocator(FunctionId id, llvm::ArrayRef<Value> arguments) {
    Store& store = context_.store;
    const ir::Function& function = program_.function(id);
    const bool inPlace = function.returnsRecord(program_.code().types);
    llvm::SmallVector<Value> values;
    if (inPlace) values.push_back(store.create({}));
    values.push_back(store.create({.fill = terms_.marker(Form::Havoc)}));
    for (const Value argument : arguments) {
      if (values.size() < function.parameterCount &&
          program_.type(function.slots[values.size()].type).kind == ir::TypeKind::Reference)
        store.store(values.emplace_back(store.create({})), argument);
      else
        values.push_back(argument);
    }
    values.resize(function.parameterCount, terms_.size(0));
    const Value result = context_.engine.invoke(call_.node, id, values);
    return inPlace ? store.loadPointer(values[0], stride_, name_) : result;
  }

  Value allocateFor(Value elements) {
    const Value bytes = terms_.multiply(elements, terms_.size(stride_));
    if (space_ == Space::None)
      return context_.store.create({.storage = Storage::Heap,
                                    .isArray = true,
                                    .size = bytes,
                                    .fill = terms_.marker(Form::Havoc),
                                    .name = name_});
    return context_.flow.branch(
        terms_.truth(elements),
        [&] {
          return allocator_ != kNoFunction
                     ? callAllocator(allocator_, elements)
                     : allocate(context_, call_, blockApi(), bytes, {}, name_);
        },
        [&] { return terms_.size(0); });
  }

  /// Frees what the object holds, and gives it other memory.
  void replace(Value pointer, Value room) {
    const Value old = data(call_.self);
    const FunctionId deallocator = program_.findFunction(type_.deallocate);
    if (space_ == Space::None)
      releaseHostMemory(context_, call_.node, old, "destructor");
    else if (allocator_ == kNoFunction)
      release(context_, call_, blockApi(), old, name_);
    else if (deallocator != kNoFunction)
      context_.flow.when(terms_.truth(old),
                         [&] { callAllocator(deallocator, {old, capacity(call_.self)}); });
    context_.store.store(call_.self, pointer);
    if (hasCapacity()) context_.store.store(terms_.advance(call_.self, kCapacityAt), room);
  }

  /// The old block and the new one are live together.
  void moveTo(Value room) { replace(allocateFor(room), room); }

  void reserve(Value wanted, bool doubles) {
    const Value room = capacity(call_.self);
    context_.flow.when(terms_.less(room, wanted), [&] {
      const Value twice = terms_.multiply(room, terms_.size(doubles ? 2 : 0));
      moveTo(doubles ? terms_.choice(terms_.less(wanted, twice), twice, wanted) : wanted);
    });
  }

  Value position(size_t index) {
    return program_.type(call_.parameterType(index)).kind == ir::TypeKind::Pointer
               ? call_.arguments[index]
               : context_.store.loadPointer(call_.arguments[index], 0, "");
  }

  /// The elements between two iterator arguments.
  Value rangeAt(size_t first) {
    const std::optional<PlainIterator> from = plainIterator(context_, call_, first);
    const Value apart = from ? terms_.distance(position(first + 1), from->position,
                                               static_cast<int64_t>(from->element->size))
                             : nullptr;
    return apart != nullptr ? terms_.cast(apart, kSize)
                            : context_.inputs.number(call_.node, kSize, name_ + ".size()");
  }

  const ir::Type& source() const {
    return program_.type(program_.type(call_.parameterType(0)).element);
  }
  bool isVector(const ir::Type& type) const {
    return program_.familyOf(type) == Family::Sequence || isThrustVector(program_.code(), type);
  }

  /// The size that the arguments ask for.
  Value requested() {
    const int index = api_.size.front();
    if (isCount(index)) return terms_.cast(call_.arguments[index], kSize);
    const llvm::StringRef family = program_.text(source().family);
    if (call_.arguments.empty() || family.ends_with("allocator")) return terms_.size(0);
    if (source().family == type_.family || isVector(source()) || family == "std::initializer_list")
      return length(call_.arguments[0]);
    if (call_.arguments.size() >= 2 && call_.parameterType(0) == call_.parameterType(1))
      return rangeAt(0);
    return context_.inputs.number(call_.node, kSize, name_ + ".size()");
  }

  void assign(bool doubles) {
    const Value other = argument(call_, 0);
    if (other == call_.self) return;
    if (other != nullptr && source().name == type_.name &&
        !program_.type(call_.parameterType(0)).readOnly) {
      replace(data(other), capacity(other));
      setSize(length(other));
      return context_.store.fill(other, headerBytes(), terms_.size(0));
    }
    const Value wanted = requested();
    if (program_.text(call_.callee.member) == "new")
      moveTo(wanted);
    else
      reserve(wanted, doubles);
    setSize(wanted);
    if (space_ == Space::None) context_.store.havoc(call_.node, data(call_.self), kWholeObject);
    if (isVector(source())) copyFromVector(wanted);
  }

  /// Thrust copies with the runtime, and waits for the copy.
  void copyFromVector(Value elements) {
    static const Api kCopy{.name = "cudaMemcpyAsync", .operation = Operation::Copy, .blocks = true};
    const bool down = isOnDevice(program_.code(), source());
    if (down == (space_ == Space::Device)) return;
    // Elements of another type are converted on the way.
    if (const ir::Type &ours = program_.type(type_.element),
        &theirs = program_.type(source().element);
        isThrust_ && (ours.kind != theirs.kind || ours.size != theirs.size))
      reportTemporary(program_.text(call_.callee.member));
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

  void swap() {
    const Value other = call_.arguments[0];
    const std::array mine = {data(call_.self), length(call_.self), capacity(call_.self)};
    const std::array theirs = {data(other), length(other), capacity(other)};
    for (int64_t at = 0; at < headerBytes(); at += kSizeAt) {
      context_.store.store(terms_.advance(call_.self, at), theirs[at / kSizeAt]);
      context_.store.store(terms_.advance(other, at), mine[at / kSizeAt]);
    }
  }

  ModelContext& context_;
  Terms& terms_;
  const Program& program_;
  const Call& call_;
  const ir::Type& type_;
  const Api& api_;
  bool isThrust_;
  FunctionId allocator_;  ///< The `allocate` to call, unless that is modelled.
  Space space_ = api_.space;
  int64_t stride_ = 1;
  std::string name_;
};

}  // namespace

Value callOwner(ModelContext& context, const Call& call, const Api& api) {
  if (call.self == nullptr) return context.inputs.unknown(call.node, call.callee.result);
  return Owner(context, call, api).run(context.program.text(call.callee.member));
}

}  // namespace vramscope::cuda
