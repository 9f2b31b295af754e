// future, promise and async. A future holds the handle of its thread, if any, and a box for the
// result.

#include <llvm/ADT/ScopeExit.h>
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr int64_t kBoxAt = 8;
constexpr int64_t kFutureBytes = 16;

Value boxOf(ModelContext& context, Value owner) {
  return context.store.loadPointer(context.terms.advance(owner, kBoxAt), 0, "");
}

Value assign(ModelContext& context, const Call& call) {
  if (isSibling(context, call, 0)) {
    context.store.copyBytes(call.self, call.arguments[0], kFutureBytes);
    if (isMovable(context, call, 0))
      context.store.fill(call.arguments[0], kFutureBytes, context.terms.size(0));
    return call.self;
  }
  context.store.fill(call.self, kFutureBytes, context.terms.size(0));
  if (context.program.text(context.program.type(call.callee.owner).family) == "std::promise")
    giveResultBox(context, call.self);
  return call.self;
}

Value async(ModelContext& context, const Call& call) {
  const bool hasPolicy = context.program.type(call.parameterType(0)).isNumber();
  const llvm::SmallVector<Typed> given = context.typedArguments(call, hasPolicy ? 1 : 0);
  const Value box = giveResultBox(context, call.place);
  context.store.store(call.place, context.threads.spawn(call.node, false, [&] {
    const Value result = context.engine.invokeCallable(call.node, given.front(),
                                                       llvm::ArrayRef(given).drop_front(), box);
    if (result != box) context.store.store(box, result);
  }));
  return call.place;
}

Value await(ModelContext& context, const Call& call) {
  context.threads.join(call.node, context.store.loadPointer(call.self, 0, ""));
  if (memberName(context, call) == "delete") return context.terms.nothing();
  context.threads.await(call.node, [] { return Cond::of(true); });
  const Value box = boxOf(context, call.self);
  context.store.races().await(box);
  if (call.callee.result == 0) return context.terms.nothing();
  const ir::Type& result = context.program.type(call.callee.result);
  if (call.place != nullptr) {
    context.store.copyBytes(call.place, box, static_cast<int64_t>(result.size));
    return call.place;
  }
  if (!box->points) return context.inputs.unknown(call.node, call.callee.result);
  // A shared future lends its result.
  return result.kind == ir::TypeKind::Reference && result.readOnly
             ? box
             : context.store.load(box, call.callee.result);
}

Value setValue(ModelContext& context, const Call& call) {
  const llvm::scope_exit signal([&] { context.store.races().signal(boxOf(context, call.self)); });
  if (call.arguments.empty()) return context.terms.nothing();
  const Typed given = context.typedArguments(call, 0).front();
  if (context.program.type(given.type).destructor == 0) {
    context.store.copy(boxOf(context, call.self), given.address, given.type);
    return context.terms.nothing();
  }
  reportLostOwners(context, call, given.type);
  context.store.escape(given.address);
  context.store.havoc(call.node, given.address,
                      static_cast<int64_t>(context.program.type(given.type).size));
  return context.terms.nothing();
}

Value share(ModelContext& context, const Call& call) {
  context.store.copyBytes(call.place, call.self, kFutureBytes);
  return call.place;
}

}  // namespace

Value giveResultBox(ModelContext& context, Value future) {
  const Value box =
      context.store.create({.storage = Storage::Heap, .fill = context.terms.marker(Form::Havoc)});
  context.store.store(context.terms.advance(future, kBoxAt), box);
  return box;
}

void addFutureModels(ModelTable& table) {
  table["std::async"] = async;
  addModels(table, "future::", {"new", "operator="}, assign);
  addModels(table, "future::", {"get", "wait", "delete"}, await);
  addModels(table, "future::", {"get_future", "share"}, share);
  table["future::set_value"] = setValue;
  table["future::valid"] = [](ModelContext& context, const Call& call) {
    return context.terms.boolean(context.terms.truth(boxOf(context, call.self)));
  };
}

}  // namespace vramscope
