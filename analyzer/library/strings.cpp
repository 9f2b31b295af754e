// std::string, as far as a cache's key needs it: the first word tells where the text came from.

#include <cstring>

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// The origin of a string or `const char*` argument; null for anything else.
Value textOf(ModelContext& context, const Call& call, size_t argument) {
  if (isSibling(context, call, argument))
    return context.store.loadPointer(call.arguments[argument], 1, "", false);
  const bool pointer =
      context.program.type(call.parameterType(argument)).kind == ir::TypeKind::Pointer;
  return pointer ? call.arguments[argument] : nullptr;
}

Value assign(ModelContext& context, const Call& call) {
  const bool whole =
      call.arguments.size() == 1 ||
      (call.arguments.size() == 2 && !context.program.type(call.parameterType(1)).isNumber());
  const Value text = whole ? textOf(context, call, 0) : nullptr;
  if (text != nullptr)
    context.store.store(call.self, text);
  else
    context.store.havoc(call.node, call.self, 1);
  return call.self;
}

bool isLiteral(ModelContext& context, Value text) {
  return text->form == Form::Address &&
         context.store.memory()[text->object].storage == Storage::Literal;
}

/// A typeid is a literal, unless it asks an object for its class.
Value compareTypes(ModelContext& context, const Call& call) {
  if (!isLiteral(context, call.self) || !isLiteral(context, call.arguments[0])) return nullptr;
  return context.terms.boolean(
      Cond::of((call.self == call.arguments[0]) == (memberName(context, call) == "operator==")));
}

Value compare(ModelContext& context, const Call& call) {
  const Value a = call.arguments.size() == 2 ? textOf(context, call, 0) : nullptr;
  const Value b = a != nullptr ? textOf(context, call, 1) : nullptr;
  if (b == nullptr) return nullptr;
  Terms& terms = context.terms;
  Cond same = terms.equal(a, b);
  if (!context.flow.path().implies(same) && !(isLiteral(context, a) && isLiteral(context, b)))
    same |= terms.truth(
        context.inputs.number(call.node, kBool, context.stack.spellingOf(call, 0) + " matches"));
  return terms.boolean(memberName(context, call) == "operator==" ? same : ~same);
}

/// The characters that `text` points to. Only those of a literal are known; else null.
const char* charactersAt(ModelContext& context, Value text) {
  if (text->form != Form::Address || text->value != 0 || text->a != nullptr) return nullptr;
  const Object& object = context.store.memory()[text->object];
  return object.storage == Storage::Literal && object.size != nullptr ? object.name.c_str()
                                                                      : nullptr;
}

Value length(ModelContext& context, const Call& call) {
  const char* text = charactersAt(context, call.self != nullptr
                                               ? context.store.loadPointer(call.self, 1, "", false)
                                               : call.arguments[0]);
  return text != nullptr ? context.terms.size(std::strlen(text)) : nullptr;
}

Value order(ModelContext& context, const Call& call) {
  const char* a = charactersAt(context, call.arguments[0]);
  const char* b = charactersAt(context, call.arguments[1]);
  return a != nullptr && b != nullptr ? context.terms.constant(llvm::StringRef(a).compare(b), kInt)
                                      : nullptr;
}

}  // namespace

void addStringModels(ModelTable& table) {
  addModels(table, "", {"string::size", "string::length", "strlen"}, length);
  table["strcmp"] = order;
  addModels(table, "std::type_info::", {"operator==", "operator!="}, compareTypes);
  addModels(table, "string::", {"new", "operator="}, assign);
  addModels(table, "string::", {"operator==", "operator!="}, compare);
  table["string::delete"] = [](ModelContext& context, const Call&) {
    return context.terms.nothing();
  };
  table["string::c_str"] = [](ModelContext& context, const Call& call) {
    return context.store.loadPointer(call.self, 1, "", false);
  };
}

}  // namespace vramscope
