// future, promise and async. A future holds the handle of its thread, if any, and a box for the
// result.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr int64_t kBoxAt = 8;
constexpr int64_t kFutureBytes = 16;

Value boxOf(Machine& machine, Value owner) {
  return machine.loadPointer(machine.terms().advance(owner, kBoxAt), 0, "");
}

Value assign(Machine& machine, const Call& call) {
  if (isSibling(machine, call, 0)) {
    machine.copyBytes(call.self, call.arguments[0], kFutureBytes);
    if (isMovable(machine, call, 0))
      machine.fill(call.arguments[0], kFutureBytes, machine.terms().size(0));
    return call.self;
  }
  machine.fill(call.self, kFutureBytes, machine.terms().size(0));
  if (machine.program().text(machine.program().type(call.callee.owner).family) == "std::promise")
    giveResultBox(machine, call.self);
  return call.self;
}

Value async(Machine& machine, const Call& call) {
  const bool hasPolicy = machine.program().type(machine.parameterType(call, 0)).isNumber();
  const llvm::SmallVector<Typed> given = machine.typedArguments(call, hasPolicy ? 1 : 0);
  const Value box = giveResultBox(machine, call.place);
  machine.store(call.place, machine.spawn(call.node, false, [&] {
    const Value result =
        machine.invokeCallable(call.node, given.front(), llvm::ArrayRef(given).drop_front(), box);
    if (result != box) machine.store(box, result);
  }));
  return call.place;
}

Value await(Machine& machine, const Call& call) {
  machine.join(call.node, machine.loadPointer(call.self, 0, ""));
  if (memberName(machine, call) == "delete") return machine.nothing();
  machine.await(call.node, [] { return Cond::of(true); });
  if (call.callee.result == 0) return machine.nothing();
  const Value box = boxOf(machine, call.self);
  const ir::Type& result = machine.program().type(call.callee.result);
  if (call.place != nullptr) {
    machine.copyBytes(call.place, box, static_cast<int64_t>(result.size));
    return call.place;
  }
  if (!box->points) return machine.unknown(call.node, call.callee.result);
  // A shared future lends its result.
  return result.kind == ir::TypeKind::Reference && result.readOnly
             ? box
             : machine.load(box, call.callee.result);
}

Value setValue(Machine& machine, const Call& call) {
  if (call.arguments.empty()) return machine.nothing();
  const Typed given = machine.typedArguments(call, 0).front();
  if (machine.program().type(given.type).destructor == 0) {
    machine.copy(boxOf(machine, call.self), given.address, given.type);
    return machine.nothing();
  }
  reportLostOwners(machine, call, given.type);
  machine.escape(given.address);
  machine.forget(call.node, given.address,
                 static_cast<int64_t>(machine.program().type(given.type).size));
  return machine.nothing();
}

Value share(Machine& machine, const Call& call) {
  machine.copyBytes(call.place, call.self, kFutureBytes);
  return call.place;
}

}  // namespace

Value giveResultBox(Machine& machine, Value future) {
  const Value box =
      machine.create({.storage = Storage::Heap, .fill = machine.terms().marker(Form::Forgotten)});
  machine.store(machine.terms().advance(future, kBoxAt), box);
  return box;
}

void addFutureModels(ModelTable& table) {
  table["std::async"] = async;
  addModels(table, "future::", {"new", "operator="}, assign);
  addModels(table, "future::", {"get", "wait", "delete"}, await);
  addModels(table, "future::", {"get_future", "share"}, share);
  table["future::set_value"] = setValue;
  table["future::valid"] = [](Machine& machine, const Call& call) {
    return machine.terms().boolean(machine.terms().truth(boxOf(machine, call.self)));
  };
}

}  // namespace vramscope
