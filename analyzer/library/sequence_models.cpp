// The members of vector, deque, list, queue and stack.

#include "analyzer/library/sequence.h"

namespace vramscope {
namespace {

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
  sequence.adoptAllocator();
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
  if (call.initializer == nullptr) return returnPointer(machine, call, sequence.scramble());
  if (call.place != nullptr) return returnPointer(machine, call, sequence.insert());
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
  return returnPointer(machine, call, sequence.scramble());
}
Value insert(Sequence& sequence, Machine& machine, const Call& call) {
  return returnPointer(machine, call, sequence.insert());
}
Value erase(Sequence& sequence, Machine& machine, const Call& call) {
  return returnPointer(machine, call, sequence.erase());
}
Value capacity(Sequence& sequence, Machine&, const Call&) { return sequence.capacity(); }
void shrinkToFit(Sequence& sequence, Machine&, const Call&) { sequence.shrinkToFit(); }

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
  add({"data", "begin", "cbegin", "rend", "crend"}, model<begin>);
  add({"end", "cend", "rbegin", "crbegin"}, model<end>);
  add({"push_back", "push_front", "push", "emplace_back", "emplace_front", "emplace"}, model<push>);
  add({"pop_back", "pop_front", "pop"}, model<pop>);
  add({"resize"}, model<resize>);
  add({"reserve"}, model<reserve>);
  add({"clear"}, model<clear>);
  add({"swap"}, model<swap>);
  add({"capacity"}, model<capacity>);
  add({"shrink_to_fit"}, model<shrinkToFit>);
  add({"insert"}, model<insert>);
  add({"erase"}, model<erase>);
  add({"remove", "remove_if"}, model<rearrange>);
  add({"splice", "sort"}, model<keep>);
}

}  // namespace vramscope
