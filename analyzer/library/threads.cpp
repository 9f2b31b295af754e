// Threads, mutexes, condition variables and call_once, in their C++ and POSIX forms.
// Guard classes need no model: their code is interpreted, down to the mutex.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// Where a guard says whether it holds its mutex.
constexpr int64_t kOwnsAt = 8;

Value success(Machine& machine, const Call& call) {
  const ir::Type& type = machine.program().type(call.callee.result);
  return machine.terms().constant(type.kind == ir::TypeKind::Bool ? 1 : 0, Scalar::of(type));
}

Value handleIn(Machine& machine, Value owner) { return machine.loadPointer(owner, 0, ""); }

/// Starts a thread on a callable and its arguments, and keeps its handle at `owner`.
void start(Machine& machine, const Call& call, Value owner, llvm::ArrayRef<Typed> given) {
  machine.store(owner, machine.spawn(call.node, false, [&] {
    machine.invokeCallable(call.node, given.front(), given.drop_front());
  }));
}

Value assign(Machine& machine, const Call& call) {
  if (isSibling(machine, call, 0)) {
    machine.store(call.self, handleIn(machine, call.arguments[0]));
    if (isMovable(machine, call, 0)) machine.store(call.arguments[0], machine.terms().size(0));
  } else if (call.arguments.empty()) {
    machine.store(call.self, machine.terms().size(0));
  } else {
    start(machine, call, call.self, machine.typedArguments(call, 0));
  }
  return call.self;
}

Value join(Machine& machine, const Call& call) {
  machine.join(call.node, handleIn(machine, call.self));
  machine.store(call.self, machine.terms().size(0));
  return machine.nothing();
}

Value mutexOf(const Call& call) { return call.self != nullptr ? call.self : call.arguments[0]; }

std::string lastSpelling(Machine& machine, const Call& call, size_t index, Value mutex) {
  llvm::StringRef text =
      index < call.nodes.size()
          ? machine.program().text(machine.program().node(call.nodes[index]).text)
          : llvm::StringRef();
  text.consume_front("this->");
  const auto targets = machine.targets(mutex);
  // Inside a standard guard, the mutex's own variable says more than the guard's member does.
  if ((text.empty() || call.node.at.file == 0) && !targets.empty())
    text = machine.memory()[targets.front().value->object].name;
  return text.empty() ? "mutex" : text.str();
}

Value lock(Machine& machine, const Call& call) {
  machine.lock(call, mutexOf(call), lastSpelling(machine, call, 0, mutexOf(call)));
  return success(machine, call);
}

Value tryLock(Machine& machine, const Call& call) {
  Terms& terms = machine.terms();
  const Value won = success(machine, call);
  const Cond free = terms.truth(machine.unknownNumber(
      call.node, kBool, lastSpelling(machine, call, 0, mutexOf(call)) + " is free"));
  return machine.branch(
      free, [&] { return lock(machine, call); },
      [&] { return terms.constant(1 - won->number(), won->type); });
}

Value unlock(Machine& machine, const Call& call) {
  machine.unlock(call.node, mutexOf(call));
  return success(machine, call);
}

/// std::lock takes mutexes, or guards that have not locked theirs: a pointer and a flag.
Value lockAll(Machine& machine, const Call& call) {
  for (const auto [index, given] : llvm::enumerate(call.arguments)) {
    const bool bare = familyOf(machine.program().text(referredType(machine, call, index).family)) ==
                      Family::Mutex;
    const Value mutex = bare ? given : machine.loadPointer(given, 0, "", false);
    machine.lock(call, mutex, lastSpelling(machine, call, index, mutex));
    if (!bare)
      machine.store(machine.terms().advance(given, kOwnsAt), machine.terms().constant(1, kBool));
  }
  return machine.nothing();
}

Value wait(Machine& machine, const Call& call) {
  const llvm::SmallVector<Typed> given = machine.typedArguments(call, 0);
  const bool timed = memberName(machine, call) != "wait";
  if (call.self == nullptr || given.size() < (timed ? 3U : 2U)) {
    machine.await(call.node, nullptr);
  } else {
    machine.await(call.node, [&] {
      const Value ready = machine.invokeCallable(call.node, given.back(), {});
      return ready == machine.nothing() ? Cond() : machine.terms().truth(ready);
    });
  }
  return machine.unknown(call.node, call.callee.result);
}

ir::StringId flagName(Machine& machine, const Call& call) {
  const ir::StringId text = call.nodes.empty() ? 0 : machine.program().node(call.nodes[0]).text;
  return text != 0 ? text : call.callee.name;
}

Value callOnce(Machine& machine, const Call& call) {
  const llvm::SmallVector<Typed> given = machine.typedArguments(call, 1);
  machine.once(call.arguments[0], flagName(machine, call), [&] {
    machine.invokeCallable(call.node, given.front(), llvm::ArrayRef(given).drop_front());
  });
  return success(machine, call);
}

}  // namespace

void addThreadModels(ModelTable& table) {
  const Model ignore = [](Machine& machine, const Call& call) { return success(machine, call); };
  addModels(table, "thread::", {"new", "operator="}, assign);
  table["thread::join"] = join;
  table["thread::delete"] = [](Machine& machine, const Call& call) {
    const bool joins =
        machine.program().text(machine.program().type(call.callee.owner).family) == "std::jthread";
    return joins ? join(machine, call) : machine.nothing();
  };
  table["thread::detach"] = [](Machine& machine, const Call& call) {
    machine.store(call.self, machine.terms().size(0));
    return machine.nothing();
  };
  table["thread::joinable"] = [](Machine& machine, const Call& call) {
    return machine.terms().boolean(machine.terms().truth(handleIn(machine, call.self)));
  };
  table["pthread_create"] = [](Machine& machine, const Call& call) {
    start(machine, call, call.arguments[0], machine.typedArguments(call, 2));
    return success(machine, call);
  };
  table["pthread_join"] = [](Machine& machine, const Call& call) {
    machine.join(call.node, call.arguments[0]);
    return success(machine, call);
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
  addModels(table, "", {"std::call_once", "pthread_once"}, callOnce);
  addModels(table, "",
            {"mutex::new", "mutex::delete", "condition::new", "condition::delete",
             "condition::notify_one", "condition::notify_all", "pthread_mutex_init",
             "pthread_mutex_destroy"},
            ignore);
}

}  // namespace vramscope
