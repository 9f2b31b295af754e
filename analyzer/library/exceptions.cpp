// std::exception_ptr, which is one pointer to a box that the Engine makes; error codes; and the
// handlers of last resort.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value boxIn(ModelContext& context, const Call& call, size_t argument) {
  return argument < call.arguments.size() && call.arguments[argument]->points
             ? context.store.loadPointer(call.arguments[argument], 0, "")
             : context.terms.size(0);
}

/// Every constructor and assignment, and the destructor.
Value assign(ModelContext& context, const Call& call) {
  const Value box = boxIn(context, call, 0);
  const Value old = memberName(context, call) == "new"
                        ? context.terms.size(0)
                        : context.store.loadPointer(call.self, 0, "");
  if (box->points && isMovable(context, call, 0))
    context.store.store(call.arguments[0], context.terms.size(0));
  else
    context.engine.holdException(call.node, box, 1);
  context.store.store(call.self, box);
  context.engine.holdException(call.node, old, -1);
  return call.self;
}

Value compare(ModelContext& context, const Call& call) {
  if (call.arguments.size() != 2) return nullptr;
  const Cond same = context.terms.equal(boxIn(context, call, 0), boxIn(context, call, 1));
  return context.terms.boolean(memberName(context, call) == "operator==" ? same : ~same);
}

Value make(ModelContext& context, const Call& call) {
  const Typed given = context.typedArguments(call, 0).front();
  const Value copy = context.store.create({.storage = Storage::Heap});
  context.engine.copyConstruct(call.node, copy, given.address, given.type);
  return returnPointer(context, call, context.engine.boxException({copy, given.type}));
}

/// Sets or gets the handler for `terminate`, or that for `new`.
Value handler(ModelContext& context, const Call& call) {
  const Value kept = context.engine.libraryVariable(memberName(context, call).split('_').second);
  if (context.store.memory().find(kept) == nullptr)
    context.store.havoc(call.node, kept, kPointerBytes);
  const Value old = context.store.loadPointer(kept, 0, "handler");
  if (call.arguments.empty()) return old;
  context.engine.unseenCall(call);
  context.store.store(kept, call.arguments[0]);
  return old;
}

}  // namespace

void setErrorCode(ModelContext& context, Value error, Value code, llvm::StringRef category) {
  constexpr int64_t kCodeAt = 16;
  context.store.store(context.terms.advance(error, kCodeAt), code);
  context.store.store(context.terms.advance(error, kCodeAt + kPointerBytes),
                      context.engine.libraryVariable(category));
}

void addExceptionModels(ModelTable& table) {
  const llvm::StringRef member = "std::__exception_ptr::exception_ptr::";
  addModels(table, member, {"exception_ptr", "operator=", "~exception_ptr"}, assign);
  addModels(table, member, {"operator cast"}, [](ModelContext& context, const Call& call) {
    return context.terms.boolean(context.terms.truth(context.store.loadPointer(call.self, 0, "")));
  });
  for (const llvm::StringRef prefix : {member, llvm::StringRef("std::__exception_ptr::")})
    addModels(table, prefix, {"operator==", "operator!="}, compare);
  // Each category is one object, and is known by its address.
  addModels(table, "std::",
            {"generic_category", "system_category", "future_category", "iostream_category"},
            [](ModelContext& context, const Call& call) {
              const Value category = context.engine.libraryVariable(memberName(context, call));
              context.store.havoc(call.node, category, kWholeObject);
              return category;
            });
  for (const llvm::StringRef name :
       {"exception", "bad_alloc", "bad_cast", "bad_typeid", "bad_exception", "bad_array_new_length",
        "logic_error", "runtime_error"})
    table[("std::" + name + "::what").str()] = [](ModelContext& context, const Call&) {
      return context.store.create({.storage = Storage::Heap,
                                   .isArray = true,
                                   .fill = context.terms.marker(Form::Havoc),
                                   .name = "what()"});
    };
  addModels(table,
            "std::", {"set_terminate", "get_terminate", "set_new_handler", "get_new_handler"},
            handler);
  table["std::make_exception_ptr"] = make;
  table["std::current_exception"] = [](ModelContext& context, const Call& call) {
    const Value box = context.engine.currentException();
    context.engine.holdException(call.node, box, 1);
    return returnPointer(context, call, box);
  };
  table["std::rethrow_exception"] = [](ModelContext& context, const Call& call) {
    context.engine.rethrow(call.node, boxIn(context, call, 0));
    context.flow.end(context.flow.suspend());
    return context.terms.nothing();
  };
}

}  // namespace vramscope
