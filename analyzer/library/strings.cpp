// std::string, as far as a cache's key needs it: the first word tells where the text came from.

#include <cstring>

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// The origin of a string or `const char*` argument; null for anything else.
Value textOf(Machine& machine, const Call& call, size_t argument) {
  if (isSibling(machine, call, argument))
    return machine.loadPointer(call.arguments[argument], 1, "", false);
  const bool pointer =
      machine.program().type(machine.parameterType(call, argument)).kind == ir::TypeKind::Pointer;
  return pointer ? call.arguments[argument] : nullptr;
}

Value assign(Machine& machine, const Call& call) {
  const bool whole = call.arguments.size() == 1 ||
                     (call.arguments.size() == 2 &&
                      !machine.program().type(machine.parameterType(call, 1)).isNumber());
  const Value text = whole ? textOf(machine, call, 0) : nullptr;
  if (text != nullptr)
    machine.store(call.self, text);
  else
    machine.forget(call.node, call.self, 1);
  return call.self;
}

bool isLiteral(Machine& machine, Value text) {
  return text->form == Form::Address && machine.memory()[text->object].storage == Storage::Literal;
}

/// A typeid is a literal, unless it asks an object for its class.
Value compareTypes(Machine& machine, const Call& call) {
  if (!isLiteral(machine, call.self) || !isLiteral(machine, call.arguments[0])) return nullptr;
  return machine.terms().boolean(
      Cond::of((call.self == call.arguments[0]) == (memberName(machine, call) == "operator==")));
}

Value compare(Machine& machine, const Call& call) {
  const Value a = call.arguments.size() == 2 ? textOf(machine, call, 0) : nullptr;
  const Value b = a != nullptr ? textOf(machine, call, 1) : nullptr;
  if (b == nullptr) return nullptr;
  Terms& terms = machine.terms();
  Cond same = terms.equal(a, b);
  if (!machine.path().implies(same) && !(isLiteral(machine, a) && isLiteral(machine, b)))
    same |= terms.truth(
        machine.unknownNumber(call.node, kBool, machine.spellingOf(call, 0) + " matches"));
  return terms.boolean(memberName(machine, call) == "operator==" ? same : ~same);
}

/// The characters that `text` points to. Only those of a literal are known; else null.
const char* charactersAt(Machine& machine, Value text) {
  if (text->form != Form::Address || text->value != 0 || text->a != nullptr) return nullptr;
  const Object& object = machine.memory()[text->object];
  return object.storage == Storage::Literal && object.size != nullptr ? object.name.c_str()
                                                                      : nullptr;
}

Value length(Machine& machine, const Call& call) {
  const char* text =
      charactersAt(machine, call.self != nullptr ? machine.loadPointer(call.self, 1, "", false)
                                                 : call.arguments[0]);
  return text != nullptr ? machine.terms().size(std::strlen(text)) : nullptr;
}

Value order(Machine& machine, const Call& call) {
  const char* a = charactersAt(machine, call.arguments[0]);
  const char* b = charactersAt(machine, call.arguments[1]);
  return a != nullptr && b != nullptr
             ? machine.terms().constant(llvm::StringRef(a).compare(b), kInt)
             : nullptr;
}

}  // namespace

void addStringModels(ModelTable& table) {
  addModels(table, "", {"string::size", "string::length", "strlen"}, length);
  table["strcmp"] = order;
  addModels(table, "std::type_info::", {"operator==", "operator!="}, compareTypes);
  addModels(table, "string::", {"new", "operator="}, assign);
  addModels(table, "string::", {"operator==", "operator!="}, compare);
  table["string::delete"] = [](Machine& machine, const Call&) { return machine.nothing(); };
  table["string::c_str"] = [](Machine& machine, const Call& call) {
    return machine.loadPointer(call.self, 1, "", false);
  };
}

}  // namespace vramscope
