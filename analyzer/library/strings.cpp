// std::string. Known text is worked on exactly; of other text, only where it came from is kept,
// which is enough for the key of a cache.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

/// Equal strings share one literal, so that they compare as their origins do. This gives the copy
/// that belongs to the string at `owner`, or the shared one for null.
Value copyFor(ModelContext& context, Value text, Value owner) {
  Value result = text;
  for (const Case& target : context.store.targets(text)) {
    const Object& object = context.store.memory()[target.value->object];
    if (!Store::isSpelled(object) || target.value != context.terms.address(target.value->object))
      continue;
    const Value copy = context.store.literal(object.name, std::ssize(object.name) + 1, owner);
    if (copy != target.value)
      result = context.flow.path().implies(target.when)
                   ? copy
                   : context.terms.choice(target.when, copy, result);
  }
  return result;
}

/// The origin of a string or `const char*` argument, if its text cannot change; else null.
Value originOf(ModelContext& context, const Call& call, size_t argument) {
  const bool pointer =
      context.program.type(call.parameterType(argument)).kind == ir::TypeKind::Pointer;
  if (!pointer && !isString(context, referredType(context, call, argument))) return nullptr;
  const Value origin = pointer ? call.arguments[argument]
                               : context.store.loadPointer(call.arguments[argument], 1, "", false);
  const bool lasts = llvm::all_of(context.store.targets(origin), [&](const Case& target) {
    const Object& object = context.store.memory()[target.value->object];
    return object.storage == Storage::External ||
           (Store::isSpelled(object) &&
            target.value == context.terms.address(target.value->object));
  });
  return lasts ? copyFor(context, origin, nullptr) : nullptr;
}

/// The arguments that the program wrote, without an allocator.
size_t writtenArguments(const ModelContext& context, const Call& call) {
  const size_t count = call.arguments.size();
  const bool allocator =
      count > 0 &&
      context.program.text(referredType(context, call, count - 1).family) == "std::allocator";
  return count - (allocator ? 1 : 0);
}

bool isCount(const ModelContext& context, const Call& call, size_t argument) {
  const ir::Type& type = context.program.type(call.parameterType(argument));
  return type.isNumber() && type.size > 1;
}

/// The text that the arguments from `first` on describe, in any of the ways that constructors take.
Text described(ModelContext& context, const Call& call, size_t first) {
  const size_t count = writtenArguments(context, call) - first;
  if (count == 1 &&
      context.program.text(referredType(context, call, first).family) == "std::initializer_list") {
    const Value length = context.store.loadNumber(
        context.terms.advance(call.arguments[first], kPointerBytes), kSize, "");
    const Value start = context.store.loadPointer(call.arguments[first], 1, "", false);
    return length->isConstant() ? bytesAt(context, start, length->number()) : Text();
  }
  if (count <= 1) return count == 0 ? Text("") : textOfArgument(context, call, first);
  if (context.program.text(referredType(context, call, first).family) ==
      "std::istreambuf_iterator") {
    const auto bufferOf = [&](size_t at) {
      return context.store.loadPointer(call.arguments[at], 0, "");
    };
    return bufferOf(first + 1)->isConstant() ? drainStream(context, bufferOf(first)) : Text();
  }
  const std::optional<Wide> number = integerArgument(context, call, first + 1);
  const bool pointer =
      context.program.type(call.parameterType(first)).kind == ir::TypeKind::Pointer;
  const ir::Type& given = referredType(context, call, first);
  const bool iterates = context.program.text(given.family) == "__gnu_cxx::__normal_iterator" &&
                        context.program.type(given.element).size == 1 && count == 2;
  if (iterates || (pointer && given.size == 1)) {
    const auto at = [&](size_t argument) {
      return iterates ? context.store.loadPointer(call.arguments[argument], 1, "", false)
                      : call.arguments[argument];
    };
    const Value length = isCount(context, call, first + 1)
                             ? call.arguments[first + 1]
                             : context.terms.distance(at(first + 1), at(first), 1);
    return length != nullptr && length->isConstant() ? bytesAt(context, at(first), length->number())
                                                     : Text();
  }
  if (isCount(context, call, first)) {
    const std::optional<Wide> times = integerArgument(context, call, first);
    return times && number && count == 2 && *times < kLongestText
               ? Text(std::string(*times, static_cast<char>(*number)))
               : Text();
  }
  const Text whole = textOfArgument(context, call, first);
  const std::optional<Wide> most =
      count > 2 ? integerArgument(context, call, first + 2) : Wide{SIZE_MAX};
  if (!whole || !number || !most || *number > whole->size()) return std::nullopt;
  return whole->substr(*number, *most);
}

Value assign(ModelContext& context, const Call& call) {
  const bool narrow = isString(context, context.program.type(call.callee.owner));
  const bool isBlank = narrow && writtenArguments(context, call) == 2 &&
                       isCount(context, call, 0) && integerArgument(context, call, 1) == 0;
  if (const std::optional<Wide> zeros = isBlank ? integerArgument(context, call, 0) : std::nullopt;
      zeros && *zeros < kWholeObject)
    context.store.store(call.self, newZeros(context, *zeros));
  else if (const Text text = narrow ? described(context, call, 0) : Text())
    setString(context, call.node, call.self, *text);
  else if (const Value origin =
               writtenArguments(context, call) == 1 ? originOf(context, call, 0) : nullptr)
    context.store.store(call.self, origin);
  else
    context.store.havoc(call.node, call.self, 1);
  return call.self;
}

bool isLiteral(ModelContext& context, Value text) {
  return llvm::all_of(context.terms.cases(text, context.flow.path()), [&](const Case& one) {
    return one.value->form == Form::Address &&
           context.store.memory()[one.value->object].storage == Storage::Literal;
  });
}

/// A typeid is a literal, unless it asks an object for its class.
Value compareTypes(ModelContext& context, const Call& call) {
  if (!isLiteral(context, call.self) || !isLiteral(context, call.arguments[0])) return nullptr;
  const Cond same = context.terms.equal(call.self, call.arguments[0]);
  return context.terms.boolean(memberName(context, call) == "operator==" ? same : ~same);
}

Value orderTypes(ModelContext& context, const Call& call) {
  return isLiteral(context, call.self) && call.self == call.arguments[0]
             ? context.terms.constant(0, kBool)
             : nullptr;
}

/// The text of a name is the compiler's choice; only its address is known.
Value nameType(ModelContext& context, const Call& call) {
  if (!isLiteral(context, call.self) || call.self->form != Form::Address) return nullptr;
  const Value kept = context.engine.libraryVariable(context.store.memory()[call.self->object].name);
  context.store.havoc(call.node, kept, kWholeObject);
  return kept;
}

Value compare(ModelContext& context, const Call& call) {
  if (call.self != nullptr || call.arguments.size() != 2) return nullptr;
  Terms& terms = context.terms;
  const llvm::StringRef name =
      memberName(context, call).drop_front(llvm::StringRef("operator").size());
  const Text left = textOfArgument(context, call, 0);
  if (const Text right = left ? textOfArgument(context, call, 1) : Text()) {
    const int order = llvm::StringRef(*left).compare(*right);
    if (name == "<=>") {
      context.store.store(call.place, terms.constant(order, {Scalar::Signed, 8}));
      return call.place;
    }
    return terms.boolean(Cond::of(name == "!=" ? order != 0 : name.contains("<=>"[order + 1])));
  }
  const Value a = name == "==" || name == "!=" ? originOf(context, call, 0) : nullptr;
  const Value b = a != nullptr ? originOf(context, call, 1) : nullptr;
  if (b == nullptr) return nullptr;
  Cond same = terms.equal(a, b);
  if (!context.flow.path().implies(same) && !(isLiteral(context, a) && isLiteral(context, b)))
    same |= terms.truth(
        context.inputs.number(call.node, kBool, context.stack.spellingOf(call, 0) + " matches"));
  return terms.boolean(name == "==" ? same : ~same);
}

Value concatenate(ModelContext& context, const Call& call) {
  if (call.place == nullptr || call.self != nullptr || call.arguments.size() != 2 ||
      !isString(context, context.program.type(call.callee.result)))
    return nullptr;
  const Text left = textOfArgument(context, call, 0);
  const Text right = left ? textOfArgument(context, call, 1) : Text();
  if (!right || left->size() + right->size() > kLongestBuiltText) return nullptr;
  setString(context, call.node, call.place, *left + *right);
  return call.place;
}

/// Adapts a function of the object's text to a Model, which declines when that is not known.
template <Value (*kMember)(ModelContext&, const Call&, std::string&)>
Value known(ModelContext& context, const Call& call) {
  Text text = isString(context, context.program.type(call.callee.owner))
                  ? textOfString(context, call.self)
                  : Text();
  return text ? kMember(context, call, *text) : nullptr;
}

/// The same for a function of its length.
template <Value (*kMember)(ModelContext&, const Call&, size_t)>
Value sized(ModelContext& context, const Call& call) {
  const std::optional<size_t> length = isString(context, context.program.type(call.callee.owner))
                                           ? lengthOfString(context, call.self)
                                           : std::nullopt;
  return length ? kMember(context, call, *length) : nullptr;
}

Value measure(ModelContext& context, const Call& call, size_t length) {
  return memberName(context, call) == "empty" ? context.terms.boolean(Cond::of(length == 0))
                                              : context.terms.size(length);
}

Value resize(ModelContext& context, const Call& call, std::string& text) {
  const std::optional<Wide> length = integerArgument(context, call, 0);
  const std::optional<Wide> filler =
      call.arguments.size() > 1 ? integerArgument(context, call, 1) : 0;
  if (!length || !filler || *length >= (*filler == 0 ? Wide{kWholeObject} : kLongestText))
    return nullptr;
  if (*filler != 0 || *length < text.size()) text.resize(*length, static_cast<char>(*filler));
  const Value buffer = newZeros(context, *length);
  writeText(context, buffer, text);
  context.store.store(call.self, buffer);
  return context.terms.nothing();
}

Value search(ModelContext& context, const Call& call, std::string& text) {
  const llvm::StringRef name = memberName(context, call);
  const Text wanted = textOfArgument(context, call, 0);
  if (!wanted || call.arguments.size() > 2) return nullptr;
  if (call.arguments.size() == 1)
    return context.terms.boolean(Cond::of(name == "starts_with" ? text.starts_with(*wanted)
                                          : name == "ends_with"
                                              ? text.ends_with(*wanted)
                                              : text.find(*wanted) != std::string::npos));
  const std::optional<Wide> from = integerArgument(context, call, 1);
  if (!from) return nullptr;
  return context.terms.size(name == "find"                ? text.find(*wanted, *from)
                            : name == "rfind"             ? text.rfind(*wanted, *from)
                            : name == "find_first_of"     ? text.find_first_of(*wanted, *from)
                            : name == "find_last_of"      ? text.find_last_of(*wanted, *from)
                            : name == "find_first_not_of" ? text.find_first_not_of(*wanted, *from)
                                                          : text.find_last_not_of(*wanted, *from));
}

/// Where an iterator that is an argument stands in the object's text.
std::optional<size_t> indexOf(ModelContext& context, const Call& call, size_t argument) {
  const Value index = context.terms.distance(
      context.store.loadPointer(call.arguments[argument], 1, "", false),
      copyFor(context, context.store.loadPointer(call.self, 1, "", false), call.self->bare), 1);
  return index != nullptr && index->isConstant() ? std::optional<size_t>(index->number())
                                                 : std::nullopt;
}

/// `erase` with one iterator or two.
Value eraseRange(ModelContext& context, const Call& call, std::string& text) {
  const std::optional<size_t> from = indexOf(context, call, 0);
  const std::optional<size_t> last = indexOf(context, call, call.arguments.size() - 1);
  if (!from || !last || *from > *last || *last > text.size()) return nullptr;
  const Value kept =
      newText(context, text.erase(*from, call.arguments.size() == 1 ? 1 : *last - *from));
  context.store.store(call.self, kept);
  return returnPointer(context, call, context.terms.advance(kept, static_cast<int64_t>(*from)));
}

/// The members whose first arguments are a position and a count.
Value slice(ModelContext& context, const Call& call, std::string& text) {
  const llvm::StringRef name = memberName(context, call);
  if (name == "erase" && !isCount(context, call, 0)) return eraseRange(context, call, text);
  const size_t positions = !isCount(context, call, 0) ? 0 : name == "insert" ? 1 : 2;
  const std::optional<Wide> from = positions > 0 ? integerArgument(context, call, 0) : 0;
  const std::optional<Wide> count = positions > 1    ? integerArgument(context, call, 1)
                                    : positions == 1 ? 0
                                                     : Wide{SIZE_MAX};
  if (!from || !count || *from > text.size() || (positions == 0 && name != "compare"))
    return nullptr;
  const Text other = described(context, call, positions);
  if (!other) return nullptr;
  if (name == "compare")
    return returnNumber(context, call, llvm::StringRef(text).substr(*from, *count).compare(*other));
  const Value result = name == "substr" ? call.place : call.self;
  setString(context, call.node, result,
            name == "substr" ? text.substr(*from, *count) : text.replace(*from, *count, *other));
  return result;
}

Value append(ModelContext& context, const Call& call, std::string& text) {
  const Text more = described(context, call, 0);
  if (!more || (!text.empty() && text.size() + more->size() > kLongestBuiltText)) return nullptr;
  if (memberName(context, call) == "pop_back" && !text.empty()) text.pop_back();
  setString(context, call.node, call.self, text + *more);
  return call.self;
}

/// Pointers, references and iterators to the characters.
Value characters(ModelContext& context, const Call& call, size_t length) {
  const llvm::StringRef name = memberName(context, call);
  Value start = context.store.loadPointer(call.self, 1, "", false);
  const bool writes = !context.program.type(call.callee.slots[call.hidden() - 1].type).readOnly;
  if (writes)
    for (const Case& target : context.store.targets(start))
      if (context.store.memory()[target.value->object].storage == Storage::Literal)
        context.flow.when(target.when, [&] {
          const Text text = textOfString(context, call.self);
          // Pointers to the characters see what is written from now on.
          const Value own = text ? context.store.writableLiteral(*text, call.self->bare) : nullptr;
          if (text)
            context.store.store(call.self, own != nullptr ? own : newText(context, *text));
          else
            context.store.havoc(call.node, call.self, 1);
        });
  start = context.store.loadPointer(call.self, 1, "", false);
  start = copyFor(context, start, call.self->bare);
  if (name == "operator cast") {
    context.store.store(call.place, context.terms.size(length));
    context.store.store(context.terms.advance(call.place, 8), start);
    return call.place;
  }
  if (name == "at")
    context.engine.throwIf(call,
                           ~context.terms.less(call.arguments[0], context.terms.size(length)));
  if (!call.arguments.empty()) return context.terms.advance(start, call.arguments[0], 1);
  const auto end = static_cast<int64_t>(length);
  const bool isReversed = name.starts_with("r") || name.starts_with("cr");
  const int64_t offset = name == "back" ? end - 1 : name.ends_with("end") != isReversed ? end : 0;
  return returnPointer(context, call, context.terms.advance(start, offset));
}

Value fromNumber(ModelContext& context, const Call& call) {
  const std::optional<Wide> number = integerArgument(context, call, 0);
  if (!number || call.place == nullptr) return nullptr;
  setString(context, call.node, call.place, toString(*number));
  return call.place;
}

}  // namespace

void addStringModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "string::", names, one);
  };
  addModels(table, "std::type_info::", {"operator==", "operator!="}, compareTypes);
  table["std::type_info::hash_code"] = [](ModelContext& context, const Call& call) -> Value {
    if (!isLiteral(context, call.self) || call.self->form != Form::Address) return nullptr;
    return context.terms.apply("hash_code", {context.terms.size(call.self->object)}, kSize);
  };
  table["std::type_info::before"] = orderTypes;
  table["std::type_info::name"] = nameType;
  add({"new", "operator=", "assign", "clear"}, assign);
  // With a `const char*` on their left, the operators belong to no family.
  for (const llvm::StringRef prefix : {"string::operator", "operator"}) {
    addModels(table, prefix, {"+"}, concatenate);
    addModels(table, prefix, {"==", "!=", "<", ">", "<=", ">=", "<=>"},
              [](ModelContext& context, const Call& call) {
                return isString(context, referredType(context, call, 0)) ||
                               isString(context, referredType(context, call, 1))
                           ? compare(context, call)
                           : nullptr;
              });
  }
  add({"size", "length", "empty"}, sized<measure>);
  add({"resize"}, known<resize>);
  add({"find", "rfind", "find_first_of", "find_last_of", "find_first_not_of", "find_last_not_of",
       "starts_with", "ends_with", "contains"},
      known<search>);
  add({"substr", "compare", "erase", "insert", "replace"}, known<slice>);
  add({"operator+=", "append", "push_back", "pop_back"}, known<append>);
  add({"operator[]", "at", "front", "back", "data", "begin", "end", "cbegin", "cend", "rbegin",
       "rend", "crbegin", "crend", "operator cast"},
      sized<characters>);
  add({"delete", "reserve", "shrink_to_fit"},
      [](ModelContext& context, const Call&) { return context.terms.nothing(); });
  add({"c_str"}, [](ModelContext& context, const Call& call) {
    return copyFor(context, context.store.loadPointer(call.self, 1, "", false), call.self->bare);
  });
  table["std::to_string"] = fromNumber;
}

}  // namespace vramscope
