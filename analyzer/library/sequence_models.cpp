// The members of vector, deque, list, queue and stack.

#include "analyzer/library/sequence.h"

namespace vramscope {
namespace {

/// Adapts a function of the sequence to a Model. Without a result of its own, it yields the object.
template <auto kAction>
Value model(ModelContext& context, const Call& call) {
  Sequence sequence(context, call);
  if (!sequence.isModelled()) return nullptr;
  // The tasks of a pool are run where they are queued, so its workers never see one.
  const auto unordered = context.store.commute(
      !llvm::is_contained({"new", "delete"}, memberName(context, call)) && sequence.isWorkQueue());
  if constexpr (std::is_void_v<decltype(kAction(sequence, context, call))>) {
    kAction(sequence, context, call);
    return call.self;
  } else {
    return kAction(sequence, context, call);
  }
}

bool actsInFront(ModelContext& context, const Call& call) {
  const llvm::StringRef family =
      context.program.text(context.program.type(call.callee.owner).family);
  return memberName(context, call).ends_with("front") ||
         (memberName(context, call) == "pop" && family == "std::queue");
}

void construct(Sequence& sequence, ModelContext&, const Call&) {
  sequence.reset();
  sequence.adoptAllocator();
  sequence.fillFromArguments();
}

void assign(Sequence& sequence, ModelContext& context, const Call& call) {
  if (call.arguments[0] == call.self) return;
  if (isSibling(context, call, 0) && isMovable(context, call, 0)) {
    sequence.release();
    sequence.reset();
  } else {
    sequence.clear();
  }
  sequence.fillFromArguments();
}

Value push(Sequence& sequence, ModelContext& context, const Call& call) {
  if (call.initializer == nullptr) return returnPointer(context, call, sequence.scramble());
  if (call.place != nullptr) return returnPointer(context, call, sequence.insert());
  if (!sequence.isWorkQueue() || !context.threads.holdsLock())
    return sequence.push(actsInFront(context, call));
  const Value task = context.store.create({.storage = Storage::Heap});
  context.engine.construct(call, task);
  context.threads.spawn(call.node, true, [&] {
    callStoredFunction(context, call.node, task, {}, nullptr);
    context.engine.destroy(call.node, task, call.initializer->type);
  });
  return task;
}

Value front(Sequence& sequence, ModelContext& context, const Call&) {
  // The worker's share of a queued task has been run already.
  if (sequence.isWorkQueue() && context.threads.onSpawnedThread())
    return context.store.create({.fill = context.terms.size(0)});
  return sequence.data();
}

void pop(Sequence& sequence, ModelContext& context, const Call& call) {
  if (!sequence.isWorkQueue() || !context.threads.onSpawnedThread())
    sequence.pop(actsInFront(context, call));
}

void swap(Sequence& sequence, ModelContext& context, const Call& call) {
  const Value spare = context.store.create({.fill = context.terms.size(0)});
  Sequence(context, call, spare).takeFrom(call.self);
  sequence.takeFrom(call.arguments[0]);
  Sequence(context, call, call.arguments[0]).takeFrom(spare);
}

Value insert(Sequence& sequence, ModelContext& context, const Call& call) {
  return returnPointer(context, call, sequence.insert());
}
Value erase(Sequence& sequence, ModelContext& context, const Call& call) {
  return returnPointer(context, call, sequence.erase());
}
Value capacity(Sequence& sequence, ModelContext&, const Call&) { return sequence.toldCapacity(); }
void shrinkToFit(Sequence& sequence, ModelContext&, const Call&) { sequence.shrinkToFit(); }

Value size(Sequence& sequence, ModelContext&, const Call&) { return sequence.size(); }
Value empty(Sequence& sequence, ModelContext& context, const Call&) {
  return context.terms.boolean(~context.terms.truth(sequence.size()));
}
Value index(Sequence& sequence, ModelContext& context, const Call& call) {
  if (memberName(context, call) == "at")
    context.engine.throwIf(call, ~context.terms.less(call.arguments.back(), sequence.size()));
  return sequence.at(call.arguments.back());
}
Value back(Sequence& sequence, ModelContext&, const Call&) { return sequence.last(); }
Value data(Sequence& sequence, ModelContext&, const Call&) { return sequence.begin(); }

Value begin(Sequence& sequence, ModelContext& context, const Call& call) {
  return returnPointer(context, call, sequence.data());
}
Value end(Sequence& sequence, ModelContext& context, const Call& call) {
  return returnPointer(context, call, sequence.at(sequence.size()));
}
void resize(Sequence& sequence, ModelContext&, const Call& call) {
  sequence.resize(call.arguments[0]);
}
void reserve(Sequence& sequence, ModelContext&, const Call& call) {
  sequence.reserve(call.arguments[0], false);
}
void clear(Sequence& sequence, ModelContext&, const Call&) { sequence.clear(); }
void release(Sequence& sequence, ModelContext&, const Call&) { sequence.release(); }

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
  add({"data"}, model<data>);
  add({"begin", "cbegin", "rend", "crend"}, model<begin>);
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
}

}  // namespace vramscope
