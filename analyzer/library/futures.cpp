// future, promise, packaged_task and async. A future holds the handle of its thread, if any, and a
// box for the result. The rest of their shared state lies in front of that result.

#include <llvm/ADT/ScopeExit.h>

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr int64_t kBoxAt = 8;
constexpr int64_t kFutureBytes = 16;
enum class Field : int8_t {
  Exception = -8,
  IsSet = -16,
  IsRetrieved = -24,
  Holders = -32,
  Callable = -40,
  CallableType = -48,
  ResultType = -56,  ///< If its destructor matters.
  HasResult = -64,
};
constexpr Wide kDeferred = 2;
enum Error : uint8_t { kAlreadyRetrieved = 1, kAlreadySatisfied, kNoState, kBrokenPromise };

Value boxOf(ModelContext& context, Value owner) {
  return context.store.loadPointer(context.terms.advance(owner, kBoxAt), 0, "");
}

Value fieldOf(ModelContext& context, Value box, Field field) {
  return context.terms.advance(box, static_cast<int64_t>(field));
}

bool isA(const ModelContext& context, const Call& call, llvm::StringRef name) {
  return context.program.text(context.program.type(call.callee.owner).family) == name;
}

/// A box with a std::future_error.
Value boxError(ModelContext& context, Wide code) {
  const Value error =
      context.store.create({.storage = Storage::Heap, .fill = context.terms.marker(Form::Havoc)});
  setErrorCode(context, error, context.terms.constant(code, kInt), "future_category");
  return context.engine.boxException({error, context.program.futureError()});
}

void failIf(ModelContext& context, const Call& call, Cond when, Wide code) {
  if (!context.flow.isDead() && context.flow.path().implies(when))
    context.engine.rethrow(call.node, boxError(context, code));
  context.engine.throwIf(call, when);
}

/// Sets a flag of the shared state. It is an error if there is none, or if the flag is set already.
void claim(ModelContext& context, const Call& call, Value box, Field field) {
  requireState(context, call, box);
  const Value flag = fieldOf(context, box, field);
  const auto commutes = context.store.commute(!context.threads.tellsThreadsApart(call.node, flag));
  failIf(context, call, context.terms.truth(context.store.loadNumber(flag, kBool, "is set")),
         field == Field::IsSet ? kAlreadySatisfied : kAlreadyRetrieved);
  context.store.store(flag, context.terms.constant(1, kBool));
}

/// The type that a field names; 0 if it is not set, or not known.
ir::TypeId typeIn(ModelContext& context, Value box, Field field) {
  const Cell* cell = context.store.memory().find(fieldOf(context, box, field));
  const Value type = cell != nullptr ? cell->writes.front().value : nullptr;
  return type != nullptr && type->isConstant() ? static_cast<ir::TypeId>(type->number()) : 0;
}

bool hasDestructorThatMatters(const ModelContext& context, ir::TypeId type) {
  const FunctionId id = context.program.findFunction(context.program.type(type).destructor);
  return id != kNoFunction && (context.program.facts(id).effects & kReachesOut) != 0;
}

/// Notes whether the state has a result to destroy.
void noteResult(ModelContext& context, Value box, bool isThere) {
  for (const Case& state : context.store.targets(box))
    if (typeIn(context, state.value, Field::ResultType) != 0)
      context.flow.when(state.when, [&] {
        context.store.store(fieldOf(context, state.value, Field::HasResult),
                            context.terms.constant(isThere ? 1 : 0, kBool));
      });
}

void setException(ModelContext& context, Value box, Value exception) {
  context.flow.when(context.terms.truth(exception), [&] {
    context.store.store(fieldOf(context, box, Field::Exception), exception);
  });
}

void take(ModelContext& context, Value to, Value from, bool moves) {
  for (const int64_t offset : {int64_t{0}, kBoxAt})
    context.store.store(context.terms.advance(to, offset),
                        context.store.loadPointer(context.terms.advance(from, offset), 0, ""));
  if (moves) context.store.fill(from, kFutureBytes, context.terms.size(0));
}

Value assign(ModelContext& context, const Call& call) {
  const bool isPromise = isA(context, call, "std::promise");
  if (isPromise && memberName(context, call) != "new") abandon(context, boxOf(context, call.self));
  if (isSibling(context, call, 0) && !isMovable(context, call, 0))
    holdState(context, call, boxOf(context, call.arguments[0]), 1);
  if (memberName(context, call) != "new") {
    context.threads.join(call.node, context.store.loadPointer(call.self, 0, ""));
    holdState(context, call, boxOf(context, call.self), -1);
  }
  if (isSibling(context, call, 0)) {
    take(context, call.self, call.arguments[0], isMovable(context, call, 0));
    return call.self;
  }
  // An allocator would be asked for the state.
  if (!call.arguments.empty()) return nullptr;
  context.store.fill(call.self, kFutureBytes, context.terms.size(0));
  if (isPromise)
    context.store.store(context.terms.advance(call.self, kBoxAt),
                        newResultBox(context, elementType(context, call)));
  return call.self;
}

Value async(ModelContext& context, const Call& call) {
  const bool hasPolicy = context.program.type(call.parameterType(0)).isNumber();
  if (hasPolicy && call.arguments[0]->low <= kDeferred && kDeferred <= call.arguments[0]->high) {
    if ((context.program.facts(call.id).effects & kCuda) != 0)
      context.recorder.reportGap(
          call.node, GapKind::Unsupported, "std::async",
          "when a deferred task runs is not followed, and it can reach CUDA");
    return nullptr;
  }
  const Value box = newResultBox(context, context.program.type(call.callee.result).element);
  context.store.store(context.terms.advance(call.place, kBoxAt), box);
  context.store.store(
      call.place,
      startThread(context, call, hasPolicy ? 1 : 0, box, [&](llvm::ArrayRef<Typed> given) {
        fulfil(context, box, [&] {
          return context.engine.invokeCallable(call.node, given.front(), given.drop_front(), box);
        });
      }));
  return call.place;
}

Value await(ModelContext& context, const Call& call) {
  const llvm::StringRef member = memberName(context, call);
  if (member == "delete" && isA(context, call, "std::promise"))
    abandon(context, boxOf(context, call.self));
  context.threads.join(call.node, context.store.loadPointer(call.self, 0, ""));
  if (member == "delete") {
    holdState(context, call, boxOf(context, call.self), -1);
    return context.terms.nothing();
  }
  context.threads.await(call.node, [] { return Cond::of(true); });
  const Value box = boxOf(context, call.self);
  requireState(context, call, box);
  context.store.races().await(box);
  if (member != "get") return context.terms.nothing();
  if (isA(context, call, "std::future")) {
    context.store.fill(call.self, kFutureBytes, context.terms.size(0));
    noteResult(context, box, false);
    holdState(context, call, box, -1);
  }
  context.engine.rethrow(call.node,
                         context.store.loadPointer(fieldOf(context, box, Field::Exception), 0, ""));
  if (call.callee.result == 0 || context.flow.isDead()) return context.terms.nothing();
  const ir::Type& result = context.program.type(call.callee.result);
  if (call.place != nullptr) {
    context.store.copyBytes(call.place, box, static_cast<int64_t>(result.size));
    return call.place;
  }
  if (!box->points) return context.inputs.unknown(call.node, call.callee.result);
  // A shared future lends its result.
  return result.kind == ir::TypeKind::Reference &&
                 context.program.type(elementType(context, call)).kind != ir::TypeKind::Reference
             ? box
             : context.store.load(box, call.callee.result);
}

Value setValue(ModelContext& context, const Call& call) {
  const Value box = boxOf(context, call.self);
  const llvm::scope_exit signal([&] { context.store.races().signal(box); });
  claim(context, call, box, Field::IsSet);
  if (call.arguments.empty() || context.flow.isDead()) return context.terms.nothing();
  const Typed given = context.typedArguments(call, 0).front();
  const ir::Type& type = context.program.type(given.type);
  if (memberName(context, call).starts_with("set_exception")) {
    setException(context, box, context.store.loadPointer(given.address, 0, ""));
  } else if (context.program.type(elementType(context, call)).kind == ir::TypeKind::Reference) {
    context.store.store(box, given.address);
  } else if (const bool moves = isMovable(context, call, 0);
             type.destructor == 0 || (moves ? type.mover : type.copier) != 0) {
    context.engine.copyConstruct(call.node, box, given.address, given.type, moves);
  } else {
    context.store.copy(box, given.address, given.type);
  }
  if (!memberName(context, call).starts_with("set_exception")) noteResult(context, box, true);
  return context.terms.nothing();
}

}  // namespace

void requireState(ModelContext& context, const Call& call, Value box) {
  failIf(context, call, ~context.terms.truth(box), kNoState);
}

Value newResultBox(ModelContext& context, ir::TypeId result) {
  const Value box =
      context.store.create({.storage = Storage::Heap, .fill = context.terms.marker(Form::Havoc)});
  for (const Field field :
       {Field::Exception, Field::IsSet, Field::IsRetrieved, Field::Holders, Field::Callable,
        Field::CallableType, Field::ResultType, Field::HasResult})
    context.store.memory().cell(fieldOf(context, box, field)).writes.front().value =
        context.terms.size(0);
  if (hasDestructorThatMatters(context, result))
    for (const auto& [field, value] :
         {std::pair{Field::Holders, ir::TypeId{1}}, std::pair{Field::ResultType, result}})
      context.store.memory().cell(fieldOf(context, box, field)).writes.front().value =
          context.terms.size(value);
  return box;
}

void abandon(ModelContext& context, Value box) {
  const auto commutes = context.store.commute();
  if (!box->points) return;
  context.flow.when(context.terms.truth(box), [&] {
    context.flow.when(~context.terms.truth(context.store.loadNumber(
                          fieldOf(context, box, Field::IsSet), kBool, "is set")),
                      [&] { setException(context, box, boxError(context, kBrokenPromise)); });
  });
}

bool giveCallable(ModelContext& context, Value box, Typed callable) {
  if (!hasDestructorThatMatters(context, callable.type)) return false;
  for (const auto& [field, value] :
       {std::pair{Field::Holders, context.terms.size(1)},
        std::pair{Field::Callable, callable.address},
        std::pair{Field::CallableType, context.terms.size(callable.type)}})
    context.store.memory().cell(fieldOf(context, box, field)).writes.front().value = value;
  return true;
}

bool holdState(ModelContext& context, const Call& call, Value box, int change) {
  Terms& terms = context.terms;
  bool hasCallable = false;
  for (const Case& state : context.store.targets(box)) {
    const ir::TypeId callable = typeIn(context, state.value, Field::CallableType);
    const ir::TypeId result = typeIn(context, state.value, Field::ResultType);
    if (callable == 0 && result == 0) continue;
    hasCallable |= callable != 0;
    context.flow.when(state.when, [&] {
      const Value holders = fieldOf(context, state.value, Field::Holders);
      Value count = nullptr;
      {
        const auto commutes = context.store.commute();
        const Value old = context.store.loadNumber(holders, kSize, "holders");
        count = terms.add(old, terms.size(change));
        context.store.update(holders, old, count);
      }
      context.flow.when(~terms.truth(count), [&] {
        if (callable != 0)
          context.engine.destroy(call.node,
                                 context.store.loadPointer(
                                     fieldOf(context, state.value, Field::Callable), 0, "", false),
                                 callable);
        context.flow.when(
            terms.truth(context.store.loadNumber(fieldOf(context, state.value, Field::HasResult),
                                                 kBool, "has a result")),
            [&] { context.engine.destroy(call.node, state.value, result); });
      });
    });
  }
  return hasCallable;
}

void fulfil(ModelContext& context, Value box, llvm::function_ref<Value()> work) {
  setException(context, box, context.engine.catchAll([&] {
    if (const Value result = work(); result != box) context.store.store(box, result);
    noteResult(context, box, true);
  }));
  context.store.races().signal(box);
}

void runTask(ModelContext& context, const Call& call, Value box, llvm::function_ref<Value()> work) {
  claim(context, call, box, Field::IsSet);
  fulfil(context, box, work);
}

Value futureOf(ModelContext& context, const Call& call, Value box) {
  claim(context, call, box, Field::IsRetrieved);
  holdState(context, call, box, 1);
  context.store.store(call.place, context.terms.size(0));
  context.store.store(context.terms.advance(call.place, kBoxAt), box);
  return call.place;
}

void addFutureModels(ModelTable& table) {
  table["std::async"] = async;
  addModels(table, "future::", {"new", "operator="}, assign);
  addModels(table, "future::", {"get", "wait", "delete"}, await);
  addModels(
      table, "future::",
      {"set_value", "set_exception", "set_value_at_thread_exit", "set_exception_at_thread_exit"},
      setValue);
  table["future::get_future"] = [](ModelContext& context, const Call& call) {
    return futureOf(context, call, boxOf(context, call.self));
  };
  table["future::share"] = [](ModelContext& context, const Call& call) {
    take(context, call.place, call.self, true);
    return call.place;
  };
  table["future::swap"] = [](ModelContext& context, const Call& call) {
    const Value spare = context.store.create({});
    take(context, spare, call.self, false);
    take(context, call.self, call.arguments[0], false);
    take(context, call.arguments[0], spare, false);
    return context.terms.nothing();
  };
  table["future::valid"] = [](ModelContext& context, const Call& call) {
    return context.terms.boolean(context.terms.truth(boxOf(context, call.self)));
  };
}

}  // namespace vramscope
