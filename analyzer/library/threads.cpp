// Threads, mutexes, condition variables and call_once, in their C++ and POSIX forms.
// Guard classes need no model: their code is interpreted, down to the mutex.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// Where a guard says whether it holds its mutex.
constexpr int64_t kOwnsAt = 8;

Value success(ModelContext& context, const Call& call) {
  const ir::Type& type = context.program.type(call.callee.result);
  return context.terms.constant(type.kind == ir::TypeKind::Bool ? 1 : 0, Scalar::of(type));
}

Value handleIn(ModelContext& context, Value owner) {
  return context.store.loadPointer(owner, 0, "");
}

/// Starts a thread on a callable and its arguments, and keeps its handle at `owner`. The handle
/// holds what the callable returns.
void start(ModelContext& context, const Call& call, Value owner, size_t first) {
  Value result = context.terms.nothing();
  const Value handle = startThread(context, call, first, nullptr, [&](llvm::ArrayRef<Typed> given) {
    result = context.engine.invokeCallable(call.node, given.front(), given.drop_front());
  });
  if (call.self == nullptr) context.store.store(handle, result);
  context.store.store(owner, handle);
}

Value assign(ModelContext& context, const Call& call) {
  if (isSibling(context, call, 0)) {
    context.store.store(call.self, handleIn(context, call.arguments[0]));
    if (isMovable(context, call, 0)) context.store.store(call.arguments[0], context.terms.size(0));
  } else if (call.arguments.empty()) {
    context.store.store(call.self, context.terms.size(0));
  } else {
    start(context, call, call.self, 0);
  }
  return call.self;
}

Value join(ModelContext& context, const Call& call) {
  context.threads.join(call.node, handleIn(context, call.self));
  context.store.store(call.self, context.terms.size(0));
  return context.terms.nothing();
}

Value mutexOf(const Call& call) { return call.self != nullptr ? call.self : call.arguments[0]; }

std::string lastSpelling(ModelContext& context, const Call& call, size_t index, Value mutex) {
  llvm::StringRef text = index < call.nodes.size()
                             ? context.program.text(context.program.node(call.nodes[index]).text)
                             : llvm::StringRef();
  text.consume_front("this->");
  const auto targets = context.store.targets(mutex);
  // Inside a standard guard, the mutex's own variable says more than the guard's member does.
  if ((text.empty() || call.node.at.file == 0) && !targets.empty())
    text = context.store.memory()[targets.front().value->object].name;
  return text.empty() ? "mutex" : text.str();
}

Value lock(ModelContext& context, const Call& call) {
  const llvm::StringRef member = memberName(context, call);
  context.threads.lock(call.node, mutexOf(call), lastSpelling(context, call, 0, mutexOf(call)),
                       member.contains("shared") || member.contains("rdlock"));
  return success(context, call);
}

Value tryLock(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Value won = success(context, call);
  const Cond free = terms.truth(context.inputs.number(
      call.node, kBool, lastSpelling(context, call, 0, mutexOf(call)) + " is free"));
  return context.flow.branch(
      free, [&] { return lock(context, call); },
      [&] { return terms.constant(1 - won->number(), won->type); });
}

Value unlock(ModelContext& context, const Call& call) {
  context.threads.unlock(call.node, mutexOf(call));
  return success(context, call);
}

/// std::lock takes mutexes, or guards that have not locked theirs: a pointer and a flag.
Value lockAll(ModelContext& context, const Call& call) {
  if (call.callee.body != 0) return nullptr;
  for (const auto [index, given] : llvm::enumerate(call.arguments)) {
    const bool bare = context.program.familyOf(referredType(context, call, index)) == Family::Mutex;
    const Value mutex = bare ? given : context.store.loadPointer(given, 0, "", false);
    context.threads.lock(call.node, mutex, lastSpelling(context, call, index, mutex));
    if (!bare)
      context.store.store(context.terms.advance(given, kOwnsAt), context.terms.constant(1, kBool));
  }
  return context.terms.nothing();
}

Value wait(ModelContext& context, const Call& call) {
  const llvm::SmallVector<Typed> given = context.typedArguments(call, 0);
  const llvm::StringRef name = memberName(context, call);
  const bool timed = name != "wait" && name != "pthread_cond_wait";
  const auto ready = [&] {
    const Value result = context.engine.invokeCallable(call.node, given.back(), {});
    return result == context.terms.nothing() ? Cond() : context.terms.truth(result);
  };
  const bool hasTest = call.self != nullptr && given.size() >= (timed ? 3U : 2U);
  context.threads.await(call.node, hasTest ? llvm::function_ref<Cond()>(ready) : nullptr);
  // A wait that may time out comes after nothing.
  if (!timed)
    context.store.races().await(mutexOf(call), [&] {
      Store::Reads reads;
      const auto watch = context.store.watchReads(&reads);
      return hasTest && context.flow.path().excludes(ready());
    });
  return context.inputs.unknown(call.node, call.callee.result);
}

Value notify(ModelContext& context, const Call& call) {
  context.store.races().signal(mutexOf(call));
  return success(context, call);
}

ir::StringId flagName(ModelContext& context, const Call& call) {
  const ir::StringId text = call.nodes.empty() ? 0 : context.program.node(call.nodes[0]).text;
  return text != 0 ? text : call.callee.name;
}

Value callOnce(ModelContext& context, const Call& call) {
  const llvm::SmallVector<Typed> given = context.typedArguments(call, 1);
  context.threads.once(
      call.node, call.arguments[0], flagName(context, call), call.arguments.drop_front(), [&] {
        context.engine.invokeCallable(call.node, given.front(), llvm::ArrayRef(given).drop_front());
      });
  return success(context, call);
}

}  // namespace

Value startThread(ModelContext& context, const Call& call, size_t first, Value state,
                  llvm::function_ref<void(llvm::ArrayRef<Typed>)> body) {
  llvm::SmallVector<Typed> given = context.typedArguments(call, first);
  llvm::SmallVector<Typed> copies;
  for (auto [index, one] : llvm::enumerate(given)) {
    const ir::Type& type = context.program.type(one.type);
    // An array is passed as a pointer.
    if (type.kind != ir::TypeKind::Record || type.name == 0) continue;
    const Value copy = context.store.create({.storage = Storage::Heap, .type = one.type});
    context.engine.copyConstruct(call.node, copy, one.address, one.type,
                                 call.callee.slots[call.hidden() + first + index].isRvalue != 0);
    one.address = copy;
    if (index != 0 || state == nullptr || !giveCallable(context, state, one)) copies.push_back(one);
  }
  return context.threads.spawn(call.node, false, [&] {
    body(given);
    for (const Typed& copy : copies) context.engine.destroy(call.node, copy.address, copy.type);
    context.engine.endThread(call.node);
  });
}

void addThreadModels(ModelTable& table) {
  const Model ignore = [](ModelContext& context, const Call& call) {
    return success(context, call);
  };
  addModels(table, "thread::", {"new", "operator="}, assign);
  table["thread::join"] = join;
  table["thread::delete"] = [](ModelContext& context, const Call& call) {
    const bool joins =
        context.program.text(context.program.type(call.callee.owner).family) == "std::jthread";
    return joins ? join(context, call) : context.terms.nothing();
  };
  table["thread::detach"] = [](ModelContext& context, const Call& call) {
    context.store.store(call.self, context.terms.size(0));
    return context.terms.nothing();
  };
  table["thread::joinable"] = [](ModelContext& context, const Call& call) {
    return context.terms.boolean(context.terms.truth(handleIn(context, call.self)));
  };
  table["thread::get_id"] = [](ModelContext& context, const Call& call) -> Value {
    // That of a running thread is the system's choice.
    if (context.flow.path().excludes(context.terms.truth(handleIn(context, call.self))))
      return returnPointer(context, call, context.terms.size(0));
    return nullptr;
  };
  table["thread::swap"] = [](ModelContext& context, const Call& call) {
    const Value own = handleIn(context, call.self);
    context.store.store(call.self, handleIn(context, call.arguments[0]));
    context.store.store(call.arguments[0], own);
    return context.terms.nothing();
  };
  table["__gnu_cxx::__is_single_threaded"] = [](ModelContext& context, const Call&) {
    return context.terms.constant(0, kBool);
  };
  table["pthread_create"] = [](ModelContext& context, const Call& call) {
    start(context, call, call.arguments[0], 2);
    return success(context, call);
  };
  table["pthread_join"] = [](ModelContext& context, const Call& call) {
    context.threads.join(call.node, call.arguments[0]);
    context.flow.when(context.terms.truth(call.arguments[1]), [&] {
      context.store.store(call.arguments[1], context.store.loadPointer(call.arguments[0], 0, ""));
    });
    return success(context, call);
  };

  addModels(table, "mutex::", {"lock", "lock_shared"}, lock);
  addModels(table, "mutex::", {"try_lock", "try_lock_shared", "try_lock_for", "try_lock_until"},
            tryLock);
  addModels(table, "mutex::", {"unlock", "unlock_shared"}, unlock);
  addModels(table, "pthread_", {"mutex_lock", "rwlock_rdlock", "rwlock_wrlock", "spin_lock"}, lock);
  addModels(
      table, "pthread_",
      {"mutex_trylock", "mutex_timedlock", "rwlock_tryrdlock", "rwlock_trywrlock", "spin_trylock"},
      tryLock);
  addModels(table, "pthread_", {"mutex_unlock", "rwlock_unlock", "spin_unlock"}, unlock);
  table["std::lock"] = lockAll;
  addModels(table, "",
            {"condition::wait", "condition::wait_for", "condition::wait_until", "pthread_cond_wait",
             "pthread_cond_timedwait"},
            wait);
  addModels(table, "",
            {"condition::notify_one", "condition::notify_all", "pthread_cond_signal",
             "pthread_cond_broadcast"},
            notify);
  addModels(table, "", {"std::call_once", "pthread_once"}, callOnce);
  addModels(table, "",
            {"mutex::new", "mutex::delete", "condition::new", "condition::delete",
             "pthread_mutex_init", "pthread_mutex_destroy"},
            ignore);
}

}  // namespace vramscope
