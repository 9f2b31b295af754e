// shared_ptr and std::function. Both hold a pointer and a counted box that knows how to dispose of
// what is pointed to. Copies of a std::function share their callable, unless that could be told.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// Offsets in the owner, and in its box.
constexpr int64_t kBox = 8;
constexpr int64_t kOwnerBytes = 16;
enum Field : uint8_t {
  kCount = 0,
  kObject = 8,
  kType = 16,
  kDeleter = 24,
  kDeleterType = 32,
  kResult = 40
};

Value pointerAt(ModelContext& context, Value base, int64_t offset) {
  return context.store.loadPointer(context.terms.advance(base, offset), 0, "");
}

/// Runs `action` for each box that an owner may have and that was made in sight.
void forEachBox(ModelContext& context, Value owner, llvm::function_ref<void(Value)> action) {
  for (const Case& box : context.store.targets(pointerAt(context, owner, kBox)))
    if (context.store.memory()[box.value->object].storage == Storage::Heap)
      context.flow.when(box.when, [&] { action(box.value); });
}

/// A box has one type on all the paths that made it, and none on the others.
ir::TypeId typeIn(ModelContext& context, Value box, Field field) {
  const Value type = context.store.loadNumber(context.terms.advance(box, field), kSize, "");
  ir::TypeId found = 0;
  for (const Case& one : context.terms.cases(type, context.flow.path())) {
    if (!one.value->isConstant()) return 0;
    found = std::max(found, static_cast<ir::TypeId>(one.value->number()));
  }
  return found;
}

Value addToCount(ModelContext& context, Value box, int change) {
  const auto commutes = context.store.commute();
  const Value old = context.store.loadNumber(box, kLong, "use_count()");
  const Value count = context.terms.add(old, context.terms.constant(change, kLong));
  context.store.update(box, old, count);
  return count;
}

void own(ModelContext& context, Value owner, Typed object, Typed deleter = {}) {
  Terms& terms = context.terms;
  const Value box = context.store.create({.storage = Storage::Heap, .fill = terms.size(0)});
  context.store.store(box, terms.constant(1, kLong));
  context.store.storeFixed(terms.advance(box, kObject), object.address);
  context.store.storeFixed(terms.advance(box, kType), terms.size(object.type));
  context.store.storeFixed(terms.advance(box, kDeleter),
                           deleter.address != nullptr ? deleter.address : terms.size(0));
  context.store.storeFixed(terms.advance(box, kDeleterType), terms.size(deleter.type));
  context.store.store(owner, object.address);
  context.store.store(terms.advance(owner, kBox), box);
}

void dispose(ModelContext& context, const Call& call, Value box) {
  Terms& terms = context.terms;
  const Value object = pointerAt(context, box, kObject);
  const Value deleter = pointerAt(context, box, kDeleter);
  if (deleter->points) {
    // The deleter gets the stored pointer; any pointer type will do to say so.
    const ir::TypeId pointer = call.callee.slots[call.hidden() - 1].type;
    context.engine.invokeCallable(call.node, {deleter, typeIn(context, box, kDeleterType)},
                                  {{terms.advance(box, kObject), pointer}});
    return;
  }
  context.flow.when(terms.truth(object), [&] {
    context.engine.destroy(call.node, object, typeIn(context, box, kType));
    cuda::releaseHostMemory(context, call.node, object, "delete");
  });
}

bool isWeak(const ModelContext& context, const ir::Type& type) {
  return llvm::StringRef(context.program.text(type.family)).ends_with("weak_ptr");
}

bool isOnWeak(const ModelContext& context, const Call& call) {
  return isWeak(context, context.program.type(call.callee.owner));
}

Value useCount(ModelContext& context, const Call& call) {
  Value count = context.terms.constant(0, kLong);
  for (const Case& box : context.store.targets(pointerAt(context, call.self, kBox)))
    count = context.terms.choice(box.when.given(context.flow.path()),
                                 context.store.loadNumber(box.value, kLong, "use_count()"), count);
  return count;
}

bool isTask(const ModelContext& context, const Call& call) {
  return context.program.text(context.program.type(call.callee.owner).family) ==
         "std::packaged_task";
}

/// The state that a packaged task shares with its future; null for an empty task.
Value resultOfTask(ModelContext& context, const Call& call) {
  const Value box = pointerAt(context, call.self, kBox);
  return context.flow.branch(
      context.terms.truth(box), [&] { return pointerAt(context, box, kResult); },
      [&] { return context.terms.size(0); });
}

void drop(ModelContext& context, const Call& call, Value owner) {
  if (isOnWeak(context, call)) return;
  if (isTask(context, call)) {
    const Value state = resultOfTask(context, call);
    abandon(context, state);
    if (holdState(context, call, state, -1)) return;
  }
  forEachBox(context, owner, [&](Value box) {
    Cond isLast = ~context.terms.truth(addToCount(context, box, -1));
    // A thread that has let go in this schedule may hold on for longer in another.
    if (!isLast.isFalse() && !context.threads.onSpawnedThread() &&
        context.store.races().mayBeWrittenLater(box))
      isLast &= context.terms.truth(context.terms.symbol(
          {.name = "the other threads have let go", .source = Source::Derived}, kBool));
    context.flow.when(isLast, [&] { dispose(context, call, box); });
  });
}

void transfer(ModelContext& context, Value to, Value from) {
  for (const int64_t offset : {int64_t{0}, kBox})
    context.store.store(context.terms.advance(to, offset), pointerAt(context, from, offset));
}

void share(ModelContext& context, Value to, Value from) {
  transfer(context, to, from);
  forEachBox(context, to, [&](Value box) { addToCount(context, box, 1); });
}

/// Whether two functions that share one callable act as if each had its own.
bool canShare(const Program& program, const ir::Type& callable) {
  const FunctionId copier = program.findFunction(callable.copier);
  const FunctionId call = program.findFunction(callable.callOperator);
  if (copier != kNoFunction && (program.facts(copier).effects & (kCuda | kGlobals)) != 0)
    return false;
  if (call == kNoFunction || !program.function(call).hasThis) return true;
  const ir::Function& function = program.function(call);
  return program.type(function.slots[function.returnsRecord(program.code().types) ? 1 : 0].type)
      .readOnly;
}

void copyFunction(ModelContext& context, const Call& call, Value to, Value from) {
  transfer(context, to, from);
  forEachBox(context, from, [&](Value box) {
    const ir::TypeId type = typeIn(context, box, kType);
    if (canShare(context.program, context.program.type(type))) {
      addToCount(context, box, 1);
      return;
    }
    const Value copy = context.store.create({.storage = Storage::Heap});
    context.engine.copyConstruct(call.node, copy, pointerAt(context, box, kObject), type);
    own(context, to, {copy, type});
  });
}

/// A deleter that is copied bit by bit; a function is passed as it is.
Typed keptDeleter(ModelContext& context, const Call& call) {
  const Typed given = context.typedArguments(call, 1).front();
  if (given.address->form == Form::Function) return given;
  const Value kept = context.store.create({.storage = Storage::Heap});
  context.store.copy(kept, given.address, given.type);
  return {kept, given.type};
}

bool isUniqueWithoutState(const ModelContext& context, const ir::Type& type) {
  return context.program.text(type.family) == "std::unique_ptr" && type.size == kBox;
}

/// Gives an empty owner what the call's arguments describe.
void acquire(ModelContext& context, const Call& call, Value owner) {
  const Program& program = context.program;
  context.store.fill(owner, kOwnerBytes, context.terms.size(0));
  if (call.initializer != nullptr) {
    const Value object = context.store.create({.storage = Storage::Heap});
    context.engine.construct(call, object);
    own(context, owner, {object, call.initializer->type});
    if (isTask(context, call)) {
      const Value state = newResultBox(context, elementType(context, call));
      giveCallable(context, state, {object, call.initializer->type});
      context.store.store(context.terms.advance(pointerAt(context, owner, kBox), kResult), state);
    }
    // A null pointer to a function makes an empty one.
    if (program.facts(call.id).family == Family::Function &&
        program.type(call.initializer->type).isAddress())
      context.flow.when(~context.terms.truth(pointerAt(context, object, 0)),
                        [&] { context.store.fill(owner, kOwnerBytes, context.terms.size(0)); });
  } else if (program.facts(call.id).family == Family::Function && isSibling(context, call, 0) &&
             !isMovable(context, call, 0)) {
    copyFunction(context, call, owner, call.arguments[0]);
  } else if (isSibling(context, call, 0)) {
    const bool weak = isOnWeak(context, call);
    const bool moves =
        isMovable(context, call, 0) && weak == isWeak(context, referredType(context, call, 0));
    (moves || weak ? transfer : share)(context, owner, call.arguments[0]);
    if (moves) context.store.fill(call.arguments[0], kOwnerBytes, context.terms.size(0));
    if (call.arguments.size() > 1) context.store.store(owner, call.arguments[1]);
  } else if (!call.arguments.empty() &&
             program.type(call.parameterType(0)).kind == ir::TypeKind::Pointer) {
    const ir::TypeId given = program.type(call.parameterType(0)).element;
    if (call.arguments.size() > 1)
      own(context, owner, {call.arguments[0], given}, keptDeleter(context, call));
    else if (call.arguments[0]->points)
      own(context, owner,
          {call.arguments[0],
           program.type(given).destructor != 0 ? given : elementType(context, call)});
  } else if (!call.arguments.empty() &&
             isUniqueWithoutState(context, referredType(context, call, 0))) {
    // The box keeps the unique_ptr itself, whose destructor knows the deleter.
    const Typed given = context.typedArguments(call, 0).front();
    const Value kept = context.store.create({.storage = Storage::Heap});
    const Value pointer = context.store.loadPointer(given.address, 0, "");
    context.store.store(kept, pointer);
    context.store.store(given.address, context.terms.size(0));
    own(context, owner, {kept, given.type});
    context.store.store(owner, pointer);
  } else if (!call.arguments.empty()) {
    reportLostOwners(context, call, context.typedArguments(call, 0).front().type);
    context.store.escape(call.arguments[0]);
    context.store.havoc(call.node, owner, kOwnerBytes);
  }
}

Value construct(ModelContext& context, const Call& call) {
  if (call.callee.body != 0) return nullptr;
  acquire(context, call, call.place != nullptr ? call.place : call.self);
  return call.place != nullptr ? call.place : call.self;
}

Value assign(ModelContext& context, const Call& call) {
  if (isTask(context, call) && call.arguments.empty()) {
    requireState(context, call, resultOfTask(context, call));
    abandon(context, resultOfTask(context, call));
    context.store.store(context.terms.advance(pointerAt(context, call.self, kBox), kResult),
                        newResultBox(context, elementType(context, call)));
    return call.self;
  }
  const Value fresh = context.store.create({});
  acquire(context, call, fresh);
  drop(context, call, call.self);
  transfer(context, call.self, fresh);
  return call.self;
}

Value destroy(ModelContext& context, const Call& call) {
  drop(context, call, call.self);
  return context.terms.nothing();
}

Value swap(ModelContext& context, const Call& call) {
  const Value spare = context.store.create({});
  transfer(context, spare, call.self);
  transfer(context, call.self, call.arguments[0]);
  transfer(context, call.arguments[0], spare);
  return context.terms.nothing();
}

Value held(ModelContext& context, const Call& call, Value owner) {
  const std::string name =
      call.nodes.empty() ? "" : context.stack.outermostSpelling(call.nodes[0], false);
  // A function is called through its box, so that tells whether it has a target.
  const bool isFunction = context.program.facts(call.id).family == Family::Function;
  return context.store.loadPointer(context.terms.advance(owner, isFunction ? kBox : 0), 0, name);
}

Value compare(ModelContext& context, const Call& call) {
  if (call.arguments.size() != 2) return nullptr;
  const Value other =
      isSibling(context, call, 1) ? held(context, call, call.arguments[1]) : context.terms.size(0);
  const Cond same = context.terms.equal(held(context, call, call.arguments[0]), other);
  return context.terms.boolean(memberName(context, call) == "operator==" ? same : ~same);
}

}  // namespace

Value callStoredFunction(ModelContext& context, const ir::Node& site, Value function,
                         llvm::ArrayRef<Typed> arguments, Value place) {
  Terms& terms = context.terms;
  const Cond whole = context.flow.path();
  Value result = context.terms.nothing();
  for (const Case& box : context.store.targets(pointerAt(context, function, kBox))) {
    context.flow.when(box.when, [&] {
      const bool seen = context.store.memory()[box.value->object].storage == Storage::Heap;
      const Value value =
          seen
              ? context.engine.invokeCallable(
                    site,
                    {pointerAt(context, box.value, kObject), typeIn(context, box.value, kType)},
                    arguments, place)
              : context.engine.invokePointer(site, box.value, {}, place != nullptr ? 0 : site.type);
      if (!seen)
        for (const Typed& argument : arguments) context.store.escape(argument.address);
      result = terms.choice(box.when.given(whole), value, result);
    });
  }
  return result;
}

void addOwnershipModels(ModelTable& table) {
  for (const llvm::StringRef prefix : {"shared::", "function::"}) {
    addModels(table, prefix, {"new"}, construct);
    addModels(table, prefix, {"operator=", "reset"}, assign);
    addModels(table, prefix, {"delete"}, destroy);
    addModels(table, prefix, {"swap"}, swap);
    addModels(table, prefix, {"operator==", "operator!="}, compare);
    addModels(table, prefix, {"operator cast"}, [](ModelContext& context, const Call& call) {
      return context.terms.boolean(context.terms.truth(held(context, call, call.self)));
    });
  }
  table["std::make_shared"] = construct;
  table["shared::use_count"] = useCount;
  table["shared::expired"] = [](ModelContext& context, const Call& call) {
    return context.terms.boolean(~context.terms.truth(useCount(context, call)));
  };
  table["shared::lock"] = [](ModelContext& context, const Call& call) {
    context.store.fill(call.place, kOwnerBytes, context.terms.size(0));
    context.flow.when(context.terms.truth(useCount(context, call)),
                      [&] { share(context, call.place, call.self); });
    return call.place;
  };
  addModels(table, "shared::", {"get", "operator*", "operator->"},
            [](ModelContext& context, const Call& call) { return held(context, call, call.self); });
  table["function::get_future"] = [](ModelContext& context, const Call& call) {
    return futureOf(context, call, resultOfTask(context, call));
  };
  table["function::valid"] = table.lookup("function::operator cast");
  const Model invoke = [](ModelContext& context, const Call& call) {
    if (isTask(context, call)) {
      const Value box = resultOfTask(context, call);
      runTask(context, call, box, [&] {
        const Value result =
            callStoredFunction(context, call.node, call.self, context.typedArguments(call, 0), box);
        const ir::Type& type = context.program.type(elementType(context, call));
        return type.isNumber() ? context.terms.cast(result, Scalar::of(type)) : result;
      });
      return context.terms.nothing();
    }
    // A worker of a pool gets an empty task, since the real ones have run where they were queued.
    if (!context.threads.onSpawnedThread() || context.threads.servedQueues().empty())
      context.engine.throwIf(call, ~context.terms.truth(pointerAt(context, call.self, kBox)));
    const Value result = callStoredFunction(context, call.node, call.self,
                                            context.typedArguments(call, 0), call.place);
    if (call.place != nullptr) return call.place;
    const ir::Type& type = context.program.type(call.callee.result);
    if (result == context.terms.nothing())
      return context.inputs.unknown(call.node, call.callee.result);
    return type.isNumber() ? context.terms.cast(result, Scalar::of(type)) : result;
  };
  addModels(table, "function::", {"operator()", "make_ready_at_thread_exit"}, invoke);
}

}  // namespace vramscope
