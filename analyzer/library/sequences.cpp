// vector, deque, list, queue and stack: a pointer to the elements, a size and a capacity. The
// elements never move; growth only matters to memory that is registered, and is reported there.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr int64_t kSizeAt = 8;
constexpr int64_t kCapacityAt = 16;
constexpr int64_t kHeaderBytes = 24;
/// So few elements are destroyed one by one even when that has nothing to do with CUDA.
constexpr Wide kFewElements = 16;

class Sequence {
 public:
  Sequence(Machine& machine, const Call& call, Value object = nullptr)
      : machine_(machine),
        terms_(machine.terms()),
        call_(call),
        type_(elementType(machine, call)),
        element_(machine.program().type(type_)),
        stride_(static_cast<int64_t>(element_.size)),
        self_(object != nullptr      ? object
              : call.self != nullptr ? call.self
                                     : call.arguments[0]) {}

  /// vector<bool> hands out proxies, which are not modelled.
  bool isModelled() const { return element_.kind != ir::TypeKind::Bool && stride_ > 0; }
  bool isVector() const {
    return machine_.program().text(machine_.program().type(call_.callee.owner).family) ==
           "std::vector";
  }

  Value size() { return number(kSizeAt, "size()"); }
  Value data() { return machine_.loadPointer(self_, stride_, "", false); }
  Value at(Value index) { return terms_.advance(data(), index, stride_); }
  Value last() { return at(terms_.subtract(size(), terms_.size(1))); }

  void reset() { machine_.fill(self_, kHeaderBytes, terms_.size(0)); }

  void reserve(Value wanted, bool doubles) {
    machine_.when(~terms_.truth(data()), [&] {
      machine_.store(self_, machine_.create({.storage = Storage::Heap,
                                             .isArray = true,
                                             .fill = machine_.nothing(),
                                             .name = name()}));
    });
    const Value old = number(kCapacityAt, "capacity()");
    Value capacity = wanted;
    if (old->isConstant() && wanted->isConstant() && size()->isConstant())
      capacity = wanted->number() <= old->number()
                     ? old
                     : terms_.size(std::max(wanted->number(), doubles ? 2 * size()->number() : 0));
    else if (!old->isConstant() && terms_.less(old, wanted).isFalse())
      return;
    for (const Case& target : machine_.targets(data())) {
      Object& storage = machine_.memory()[target.value->object];
      const bool exact = capacity->isConstant() || (old->isConstant() && old->number() == 0);
      if (storage.storage == Storage::Heap)
        storage.size = exact && (storage.size == nullptr || machine_.path().withoutFault().isTrue())
                           ? terms_.multiply(capacity->bare, terms_.size(stride_))
                           : nullptr;
      if (storage.registered && isVector() && machine_.mode() == Mode::Survey)
        machine_.when(target.when & terms_.less(old, wanted), [&] {
          Occurrence& moved = machine_.record(call_.node, Action::Release);
          moved.what = "growth";
          moved.pointer = target.value;
        });
    }
    // A push onto a vector of unknown size is taken to fit what was reserved, if anything was.
    if (capacity->isConstant() || memberName(machine_, call_) == "reserve" ||
        memberName(machine_, call_) == "resize" || memberName(machine_, call_) == "new")
      machine_.store(terms_.advance(self_, kCapacityAt), capacity->bare);
  }

  void setSize(Value count) { machine_.update(terms_.advance(self_, kSizeAt), size(), count); }

  Value push(bool inFront) {
    const Value count = size();
    reserve(terms_.add(count, terms_.size(1)), true);
    if (inFront) machine_.store(self_, terms_.advance(data(), -stride_));
    const Value place = inFront ? data() : at(count);
    machine_.construct(call_, place);
    if (!machine_.path().isFalse()) setSize(terms_.add(count, terms_.size(1)));
    return place;
  }

  void pop(bool inFront) {
    machine_.destroy(call_.node, inFront ? data() : last(), type_);
    if (inFront) machine_.store(self_, terms_.advance(data(), stride_));
    setSize(terms_.subtract(size(), terms_.size(1)));
  }

  void resize(Value count) {
    const Value old = size();
    const bool wasEmpty = old->isConstant() && old->number() == 0;
    if (!wasEmpty && hasDestructorThatMatters(old))
      machine_.when(terms_.less(count, old), [&] { destroy(count, terms_.subtract(old, count)); });
    if (count->isConstant() && count->number() == 0)
      return machine_.store(terms_.advance(self_, kSizeAt), count);
    reserve(count, true);
    machine_.when(wasEmpty ? Cond::of(true) : terms_.less(old, count),
                  [&] { build(at(old), terms_.subtract(count, old)); });
    machine_.store(terms_.advance(self_, kSizeAt), count);
  }

  void clear() {
    if (hasDestructorThatMatters(size())) destroy(terms_.size(0), size());
    machine_.store(terms_.advance(self_, kSizeAt), terms_.size(0));
  }

  void release() {
    clear();
    cuda::releaseHostMemory(machine_, call_.node, data(), "destructor");
  }

  void takeFrom(Value other) {
    Sequence source(machine_, call_, other);
    const std::array header = {source.data(), source.size(),
                               source.number(kCapacityAt, "capacity()")};
    source.reset();
    for (const auto [index, value] : llvm::enumerate(header))
      machine_.store(terms_.advance(self_, static_cast<int64_t>(index) * kSizeAt), value);
  }

  /// Copies are made bit by bit, so owners among the elements are not destroyed twice: their
  /// memory is no longer followed.
  void copyFrom(Value first, Value count) {
    reserve(count, false);
    const Wide bytes = count->high < kWholeObject / stride_ ? count->high * stride_ : kWholeObject;
    if (element_.destructor != 0) {
      machine_.escape(first);
      machine_.forget(call_.node, data(), static_cast<int64_t>(bytes));
    } else {
      machine_.copyBytes(data(), first, static_cast<int64_t>(bytes));
    }
    machine_.store(terms_.advance(self_, kSizeAt), count);
  }

  /// Fills an empty sequence from a constructor's, or an assignment's, arguments.
  void fillFromArguments() {
    if (call_.arguments.empty()) return;
    const Value first = call_.arguments[0];
    if (call_.initializer != nullptr) return resize(terms_.cast(first, kSize));
    if (isSibling(machine_, call_, 0) && isMovable(machine_, call_, 0)) return takeFrom(first);
    const llvm::StringRef family = machine_.program().text(referredType(machine_, call_, 0).family);
    if (isSibling(machine_, call_, 0) || family == "std::initializer_list") {
      Sequence source(machine_, call_, first);
      return copyFrom(source.data(), source.size());
    }
    if (family == "std::allocator") return;
    const auto [begin, count] = range(0);
    copyFrom(begin, count);
  }

  /// The start and length of the range that two arguments give.
  std::pair<Value, Value> range(size_t first) {
    auto position = [&](size_t i) {
      const bool pointer =
          machine_.program().type(machine_.parameterType(call_, i)).kind == ir::TypeKind::Pointer;
      return pointer ? call_.arguments[i]
                     : machine_.loadPointer(call_.arguments[i], stride_, "", false);
    };
    const Value apart = call_.arguments.size() > first + 1
                            ? terms_.distance(position(first + 1), position(first), stride_)
                            : nullptr;
    if (apart != nullptr) return {position(first), terms_.cast(apart, kSize)};
    return {terms_.size(0), machine_.unknownNumber(call_.node, kSize, name() + ".size()")};
  }

  /// For a change that is not modelled: the size and the elements become unknown.
  void scramble() {
    machine_.escape(data());
    for (const Value argument : call_.arguments) machine_.escape(argument);
    const Value count = machine_.unknownNumber(call_.node, kSize, name() + ".size()");
    if (memberName(machine_, call_) != "erase") reserve(terms_.add(size(), terms_.size(1)), true);
    machine_.forget(call_.node, data(), kWholeObject);
    machine_.store(terms_.advance(self_, kSizeAt), count);
  }

  /// A locked queue of callables feeds a pool of threads, so a task runs where it is queued.
  bool isWorkQueue() const {
    return !isVector() && familyOf(machine_.program().text(element_.family)) == Family::Function;
  }

 private:
  std::string name() {
    const size_t index = call_.place != nullptr ? 1 : 0;
    return index < call_.nodes.size() ? machine_.outermostSpelling(call_.nodes[index], false) : "";
  }

  Value number(int64_t offset, const char* accessor) {
    const Value cell = terms_.advance(self_, offset);
    const bool settled = cell->form == Form::Address && !cell->varies &&
                         machine_.memory().cell(cell).writes.back().value->form != Form::Forgotten;
    return machine_.loadNumber(cell, kSize, settled ? "" : name() + "." + accessor);
  }

  bool hasDestructorThatMatters(Value count) const {
    const FunctionId id = machine_.program().findFunction(element_.destructor);
    return id != kNoFunction &&
           ((machine_.program().facts(id).effects & (kEvents | kThreads | kIndirect)) != 0 ||
            (count->high <= kFewElements && !count->varies));
  }

  void destroy(Value from, Value count) {
    const Value first = at(from);
    machine_.repeat(call_.node, count, [&](Value index) {
      machine_.destroy(call_.node, terms_.advance(first, index, stride_), type_);
    });
  }

  void build(Value first, Value count) {
    const Program& program = machine_.program();
    const int64_t bytes = count->high < kWholeObject / stride_
                              ? static_cast<int64_t>(count->high) * stride_
                              : kWholeObject;
    const ir::Node& body = program.node(program.children(*call_.initializer)[1]);
    if (body.kind == ir::Kind::Zero) return machine_.fill(first, bytes, terms_.size(0));
    if (element_.kind != ir::TypeKind::Record) {
      const Value sample = machine_.create({});
      machine_.construct(call_, sample);
      return machine_.fill(first, bytes, machine_.load(sample, type_));
    }
    machine_.repeat(call_.node, count, [&](Value index) {
      machine_.construct(call_, terms_.advance(first, index, stride_));
    });
  }

  Machine& machine_;
  Terms& terms_;
  const Call& call_;
  ir::TypeId type_;
  const ir::Type& element_;
  int64_t stride_;
  Value self_;
};

/// Adapts a function of the sequence to a Model. Without a result of its own, it yields the object.
template <auto kAction>
Value model(Machine& machine, const Call& call) {
  Sequence sequence(machine, call);
  if (!sequence.isModelled()) return nullptr;
  if constexpr (std::is_void_v<decltype(kAction(sequence, machine, call))>) {
    kAction(sequence, machine, call);
    return call.self;
  } else {
    return kAction(sequence, machine, call);
  }
}

bool actsInFront(Machine& machine, const Call& call) {
  const llvm::StringRef family =
      machine.program().text(machine.program().type(call.callee.owner).family);
  return memberName(machine, call).ends_with("front") ||
         (memberName(machine, call) == "pop" && family == "std::queue");
}

void construct(Sequence& sequence, Machine&, const Call&) {
  sequence.reset();
  sequence.fillFromArguments();
}

void assign(Sequence& sequence, Machine& machine, const Call& call) {
  if (call.arguments[0] == call.self) return;
  if (isSibling(machine, call, 0) && isMovable(machine, call, 0)) {
    sequence.release();
    sequence.reset();
  } else {
    sequence.clear();
  }
  sequence.fillFromArguments();
}

Value push(Sequence& sequence, Machine& machine, const Call& call) {
  if (call.initializer == nullptr) {
    sequence.scramble();
    return returnPointer(machine, call, sequence.data());
  }
  if (!sequence.isWorkQueue() || !machine.holdsLock())
    return sequence.push(actsInFront(machine, call));
  const Value task = machine.create({.storage = Storage::Heap});
  machine.construct(call, task);
  machine.spawn(call.node, true, [&] {
    callStoredFunction(machine, call.node, task, {}, nullptr);
    machine.destroy(call.node, task, call.initializer->type);
  });
  return task;
}

Value front(Sequence& sequence, Machine& machine, const Call&) {
  // The worker's share of a queued task has been run already.
  if (sequence.isWorkQueue() && machine.onSpawnedThread())
    return machine.create({.fill = machine.terms().size(0)});
  return sequence.data();
}

void pop(Sequence& sequence, Machine& machine, const Call& call) {
  if (!sequence.isWorkQueue() || !machine.onSpawnedThread())
    sequence.pop(actsInFront(machine, call));
}

void swap(Sequence& sequence, Machine& machine, const Call& call) {
  const Value spare = machine.create({.fill = machine.terms().size(0)});
  Sequence(machine, call, spare).takeFrom(call.self);
  sequence.takeFrom(call.arguments[0]);
  Sequence(machine, call, call.arguments[0]).takeFrom(spare);
}

Value rearrange(Sequence& sequence, Machine& machine, const Call& call) {
  sequence.scramble();
  return returnPointer(machine, call, sequence.data());
}

Value size(Sequence& sequence, Machine&, const Call&) { return sequence.size(); }
Value empty(Sequence& sequence, Machine& machine, const Call&) {
  return machine.terms().boolean(~machine.terms().truth(sequence.size()));
}
Value index(Sequence& sequence, Machine&, const Call& call) {
  return sequence.at(call.arguments.back());
}
Value back(Sequence& sequence, Machine&, const Call&) { return sequence.last(); }
Value begin(Sequence& sequence, Machine& machine, const Call& call) {
  return returnPointer(machine, call, sequence.data());
}
Value end(Sequence& sequence, Machine& machine, const Call& call) {
  return returnPointer(machine, call, sequence.at(sequence.size()));
}
void resize(Sequence& sequence, Machine&, const Call& call) { sequence.resize(call.arguments[0]); }
void reserve(Sequence& sequence, Machine&, const Call& call) {
  sequence.reserve(call.arguments[0], false);
}
void clear(Sequence& sequence, Machine&, const Call&) { sequence.clear(); }
void release(Sequence& sequence, Machine&, const Call&) { sequence.release(); }
void keep(Sequence&, Machine&, const Call&) {}

}  // namespace

void addSequenceModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "sequence::", names, one);
  };
  add({"new"}, model<construct>);
  add({"delete"}, model<release>);
  add({"operator=", "assign"}, model<assign>);
  add({"size"}, model<size>);
  add({"empty"}, model<empty>);
  add({"operator[]", "at"}, model<index>);
  add({"front"}, model<front>);
  add({"back", "top"}, model<back>);
  add({"data", "begin", "cbegin"}, model<begin>);
  add({"end", "cend"}, model<end>);
  add({"push_back", "push_front", "push", "emplace_back", "emplace_front", "emplace"}, model<push>);
  add({"pop_back", "pop_front", "pop"}, model<pop>);
  add({"resize"}, model<resize>);
  add({"reserve"}, model<reserve>);
  add({"clear"}, model<clear>);
  add({"swap"}, model<swap>);
  add({"insert", "erase", "remove", "remove_if"}, model<rearrange>);
  add({"splice", "shrink_to_fit", "sort"}, model<keep>);
}

}  // namespace vramscope
