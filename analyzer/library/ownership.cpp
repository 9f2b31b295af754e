// shared_ptr and std::function. Both hold a pointer and a counted box that knows how to dispose of
// what is pointed to; copies of a std::function share their callable.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// Offsets in the owner, and in its box.
constexpr int64_t kBox = 8;
constexpr int64_t kOwnerBytes = 16;
enum Field : uint8_t { kCount = 0, kObject = 8, kType = 16, kDeleter = 24, kDeleterType = 32 };

Value pointerAt(Machine& machine, Value base, int64_t offset) {
  return machine.loadPointer(machine.terms().advance(base, offset), 0, "");
}

/// Runs `action` for each box that an owner may have and that was made in sight.
void forEachBox(Machine& machine, Value owner, llvm::function_ref<void(Value)> action) {
  for (const Case& box : machine.targets(pointerAt(machine, owner, kBox)))
    if (machine.memory()[box.value->object].storage == Storage::Heap)
      machine.when(box.when, [&] { action(box.value); });
}

ir::TypeId typeIn(Machine& machine, Value box, Field field) {
  const Value type = machine.loadNumber(machine.terms().advance(box, field), kSize, "");
  return type->isConstant() ? static_cast<ir::TypeId>(type->number()) : 0;
}

Value addToCount(Machine& machine, Value box, int change) {
  const Value old = machine.loadNumber(box, kLong, "use_count()");
  const Value count = machine.terms().add(old, machine.terms().constant(change, kLong));
  machine.update(box, old, count);
  return count;
}

void own(Machine& machine, Value owner, Typed object, Typed deleter = {}) {
  Terms& terms = machine.terms();
  const Value box = machine.create({.storage = Storage::Heap, .fill = terms.size(0)});
  machine.store(box, terms.constant(1, kLong));
  machine.store(terms.advance(box, kObject), object.address);
  machine.store(terms.advance(box, kType), terms.size(object.type));
  if (deleter.address != nullptr) {
    machine.store(terms.advance(box, kDeleter), deleter.address);
    machine.store(terms.advance(box, kDeleterType), terms.size(deleter.type));
  }
  machine.store(owner, object.address);
  machine.store(terms.advance(owner, kBox), box);
}

void dispose(Machine& machine, const Call& call, Value box) {
  Terms& terms = machine.terms();
  const Value object = pointerAt(machine, box, kObject);
  const Value deleter = pointerAt(machine, box, kDeleter);
  if (deleter->points) {
    // The deleter gets the stored pointer; any pointer type will do to say so.
    const ir::TypeId pointer = call.callee.slots[call.hidden() - 1].type;
    machine.invokeCallable(call.node, {deleter, typeIn(machine, box, kDeleterType)},
                           {{terms.advance(box, kObject), pointer}});
    return;
  }
  machine.when(terms.truth(object), [&] {
    machine.destroy(call.node, object, typeIn(machine, box, kType));
    cuda::releaseHostMemory(machine, call.node, object, "delete");
  });
}

bool isWeak(const Machine& machine, const ir::Type& type) {
  return llvm::StringRef(machine.program().text(type.family)).ends_with("weak_ptr");
}

bool isOnWeak(const Machine& machine, const Call& call) {
  return isWeak(machine, machine.program().type(call.callee.owner));
}

Value useCount(Machine& machine, const Call& call) {
  Value count = machine.terms().constant(0, kLong);
  for (const Case& box : machine.targets(pointerAt(machine, call.self, kBox)))
    count = machine.terms().choice(box.when.given(machine.path()),
                                   machine.loadNumber(box.value, kLong, "use_count()"), count);
  return count;
}

void drop(Machine& machine, const Call& call, Value owner) {
  if (isOnWeak(machine, call)) return;
  forEachBox(machine, owner, [&](Value box) {
    machine.when(~machine.terms().truth(addToCount(machine, box, -1)),
                 [&] { dispose(machine, call, box); });
  });
}

void transfer(Machine& machine, Value to, Value from) {
  for (const int64_t offset : {int64_t{0}, kBox})
    machine.store(machine.terms().advance(to, offset), pointerAt(machine, from, offset));
}

void share(Machine& machine, Value to, Value from) {
  transfer(machine, to, from);
  forEachBox(machine, to, [&](Value box) { addToCount(machine, box, 1); });
}

/// A deleter that is copied bit by bit; a function is passed as it is.
Typed keptDeleter(Machine& machine, const Call& call) {
  const Typed given = machine.typedArguments(call, 1).front();
  if (given.address->form == Form::Function) return given;
  const Value kept = machine.create({.storage = Storage::Heap});
  machine.copy(kept, given.address, given.type);
  return {kept, given.type};
}

bool isUniqueWithoutState(const Machine& machine, const ir::Type& type) {
  return machine.program().text(type.family) == "std::unique_ptr" && type.size == kBox;
}

/// Gives an empty owner what the call's arguments describe.
void acquire(Machine& machine, const Call& call, Value owner) {
  const Program& program = machine.program();
  machine.fill(owner, kOwnerBytes, machine.terms().size(0));
  if (call.initializer != nullptr) {
    const Value object = machine.create({.storage = Storage::Heap});
    machine.construct(call, object);
    own(machine, owner, {object, call.initializer->type});
  } else if (isSibling(machine, call, 0)) {
    const bool weak = isOnWeak(machine, call);
    const bool moves =
        isMovable(machine, call, 0) && weak == isWeak(machine, referredType(machine, call, 0));
    (moves || weak ? transfer : share)(machine, owner, call.arguments[0]);
    if (moves) machine.fill(call.arguments[0], kOwnerBytes, machine.terms().size(0));
    if (call.arguments.size() > 1) machine.store(owner, call.arguments[1]);
  } else if (!call.arguments.empty() &&
             program.type(machine.parameterType(call, 0)).kind == ir::TypeKind::Pointer) {
    const ir::TypeId given = program.type(machine.parameterType(call, 0)).element;
    if (call.arguments.size() > 1)
      own(machine, owner, {call.arguments[0], given}, keptDeleter(machine, call));
    else if (call.arguments[0]->points)
      own(machine, owner,
          {call.arguments[0],
           program.type(given).destructor != 0 ? given : elementType(machine, call)});
  } else if (!call.arguments.empty() &&
             isUniqueWithoutState(machine, referredType(machine, call, 0))) {
    // The box keeps the unique_ptr itself, whose destructor knows the deleter.
    const Typed given = machine.typedArguments(call, 0).front();
    const Value kept = machine.create({.storage = Storage::Heap});
    const Value pointer = machine.loadPointer(given.address, 0, "");
    machine.store(kept, pointer);
    machine.store(given.address, machine.terms().size(0));
    own(machine, owner, {kept, given.type});
    machine.store(owner, pointer);
  } else if (!call.arguments.empty()) {
    reportLostOwners(machine, call, machine.typedArguments(call, 0).front().type);
    machine.escape(call.arguments[0]);
    machine.forget(call.node, owner, kOwnerBytes);
  }
}

Value construct(Machine& machine, const Call& call) {
  acquire(machine, call, call.place != nullptr ? call.place : call.self);
  return call.place != nullptr ? call.place : call.self;
}

Value assign(Machine& machine, const Call& call) {
  const Value fresh = machine.create({});
  acquire(machine, call, fresh);
  drop(machine, call, call.self);
  transfer(machine, call.self, fresh);
  return call.self;
}

Value destroy(Machine& machine, const Call& call) {
  drop(machine, call, call.self);
  return machine.nothing();
}

Value swap(Machine& machine, const Call& call) {
  const Value spare = machine.create({});
  transfer(machine, spare, call.self);
  transfer(machine, call.self, call.arguments[0]);
  transfer(machine, call.arguments[0], spare);
  return machine.nothing();
}

Value held(Machine& machine, const Call& call, Value owner) {
  const std::string name =
      call.nodes.empty() ? "" : machine.outermostSpelling(call.nodes[0], false);
  return machine.loadPointer(owner, 0, name);
}

Value compare(Machine& machine, const Call& call) {
  if (call.arguments.size() != 2) return nullptr;
  const Value other = isSibling(machine, call, 1) ? held(machine, call, call.arguments[1])
                                                  : machine.terms().size(0);
  const Cond same = machine.terms().equal(held(machine, call, call.arguments[0]), other);
  return machine.terms().boolean(memberName(machine, call) == "operator==" ? same : ~same);
}

}  // namespace

Value callStoredFunction(Machine& machine, const ir::Node& site, Value function,
                         llvm::ArrayRef<Typed> arguments, Value place) {
  Terms& terms = machine.terms();
  const Cond whole = machine.path();
  Value result = machine.nothing();
  for (const Case& box : machine.targets(pointerAt(machine, function, kBox))) {
    machine.when(box.when, [&] {
      const bool seen = machine.memory()[box.value->object].storage == Storage::Heap;
      const Value value =
          seen ? machine.invokeCallable(
                     site,
                     {pointerAt(machine, box.value, kObject), typeIn(machine, box.value, kType)},
                     arguments, place)
               : machine.invokePointer(site, box.value, {}, place != nullptr ? 0 : site.type);
      if (!seen)
        for (const Typed& argument : arguments) machine.escape(argument.address);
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
    addModels(table, prefix, {"operator cast"}, [](Machine& machine, const Call& call) {
      return machine.terms().boolean(machine.terms().truth(held(machine, call, call.self)));
    });
  }
  table["std::make_shared"] = construct;
  addModels(table,
            "std::", {"static_pointer_cast", "const_pointer_cast", "reinterpret_pointer_cast"},
            [](Machine& machine, const Call& call) {
              share(machine, call.place, call.arguments[0]);
              return call.place;
            });
  table["shared::use_count"] = useCount;
  table["shared::expired"] = [](Machine& machine, const Call& call) {
    return machine.terms().boolean(~machine.terms().truth(useCount(machine, call)));
  };
  table["shared::lock"] = [](Machine& machine, const Call& call) {
    machine.fill(call.place, kOwnerBytes, machine.terms().size(0));
    machine.when(machine.terms().truth(useCount(machine, call)),
                 [&] { share(machine, call.place, call.self); });
    return call.place;
  };
  addModels(table, "shared::", {"get", "operator*", "operator->"},
            [](Machine& machine, const Call& call) { return held(machine, call, call.self); });
  table["shared::operator[]"] = [](Machine& machine, const Call& call) {
    const auto stride =
        static_cast<int64_t>(machine.program().type(elementType(machine, call)).size);
    return machine.terms().advance(held(machine, call, call.self), call.arguments[0], stride);
  };
  table["function::get_future"] = [](Machine& machine, const Call& call) {
    machine.fill(call.place, kOwnerBytes, machine.terms().size(0));
    giveResultBox(machine, call.place);
    return call.place;
  };
  table["function::operator()"] = [](Machine& machine, const Call& call) {
    const Value result = callStoredFunction(machine, call.node, call.self,
                                            machine.typedArguments(call, 0), call.place);
    if (call.place != nullptr) return call.place;
    const ir::Type& type = machine.program().type(call.callee.result);
    if (result == machine.nothing()) return machine.unknown(call.node, call.callee.result);
    return type.isNumber() ? machine.terms().cast(result, Scalar::of(type)) : result;
  };
}

}  // namespace vramscope
