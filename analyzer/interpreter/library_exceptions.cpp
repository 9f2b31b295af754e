// Exceptions that the library throws, and those that it keeps for later.

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// A box has the exception's type, and then its address.
constexpr int64_t kObjectAt = 8;

}  // namespace

Value CallEngine::newException(const ir::Node& site) {
  return store_.create({.storage = Storage::Heap, .fill = inputs_.havocMarker(site, Source::Lost)});
}

void CallEngine::throwIf(const Call& call, Cond when, size_t which) {
  const llvm::ArrayRef<ir::TypeId> types = program_.facts(call.id).throws.types;
  if (which < types.size() && !flow_.isDead() &&
      (flow_.path().implies(when) || evaluator_.mayBeCaught(types[which])))
    flow_.when(when, [&] {
      const Value object = newException(call.node);
      if (program_.text(call.callee.member) == "__throw_system_error")
        setErrorCode(models_, object, call.arguments[0], "generic_category");
      evaluator_.raise(call.node, types[which], object);
    });
}

void CallEngine::mayThrow(const Call& call) {
  for (const auto [which, type] : llvm::enumerate(program_.facts(call.id).throws.types))
    if (evaluator_.mayBeCaught(type))
      throwIf(call,
              terms_.truth(inputs_.number(call.node, kBool,
                                          program_.text(call.callee.member) + " throws " +
                                              program_.text(program_.type(type).name))),
              which);
}

Value CallEngine::boxException(Typed exception) {
  const Value box = store_.create({.storage = Storage::Heap});
  memory_.cell(box).writes.front().value = terms_.size(exception.type);
  memory_.cell(terms_.advance(box, kObjectAt)).writes.front().value = exception.address;
  return box;
}

Value CallEngine::boxAll(llvm::ArrayRef<PathState::Thrown> exceptions) {
  Value box = terms_.size(0);
  for (const PathState::Thrown& one : exceptions)
    box = terms_.choice(one.when.given(flow_.path()), boxException({one.object, one.type}), box);
  return box;
}

void CallEngine::holdException(const ir::Node& site, Value box, int change) {
  for (const Case& target : store_.targets(box))
    flow_.when(target.when, [&] {
      if (const Value type = store_.loadNumber(target.value, kSize, "class"); type->isConstant())
        evaluator_.hold(site,
                        {store_.loadPointer(terms_.advance(target.value, kObjectAt), 0, "", false),
                         static_cast<ir::TypeId>(type->number())},
                        change);
    });
}

Value CallEngine::currentException() {
  return flow_.handling().empty() ? terms_.size(0) : boxAll(flow_.handling().back());
}

Value CallEngine::catchAll(llvm::function_ref<void()> code) {
  return boxAll(evaluator_.catchAll(code));
}

void CallEngine::rethrow(const ir::Node& site, Value box) {
  holdException(site, box, 1);
  for (const Case& target : store_.targets(box))
    flow_.when(target.when, [&] {
      const Value type = store_.loadNumber(target.value, kSize, "class");
      if (type->isConstant())
        evaluator_.raise(site, static_cast<ir::TypeId>(type->number()),
                         store_.loadPointer(terms_.advance(target.value, kObjectAt), 0, "", false));
      else if (evaluator_.mayBeCaught(0))
        evaluator_.raise(
            site, 0,
            memory_[target.value->object].aliasSet != 0
                ? store_.loadPointer(terms_.advance(target.value, kObjectAt), 0, "", false)
                : newException(site));
    });
}

}  // namespace vramscope
