// Numbers from text: the ato*, strto* and sto* families, from_chars and sscanf; and the
// environment.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

constexpr int kDecimal = 10;
constexpr llvm::StringLiteral kEnvironment = "getenv(\"";

/// A variable's text is the number that the scenario gives its name; else it is unknown.
Value environment(ModelContext& context, const Call& call) {
  const Text name = textAt(context, call.arguments[0]);
  if (!name || context.program.mayChangeEnvironment(*name)) return nullptr;
  if (const Text given = context.inputs.givenText(call.node, *name))
    return context.store.literal(*given, std::ssize(*given) + 1);
  const std::string spelled = kEnvironment.str() + *name + "\")";
  const Value text = context.store.create({.storage = Storage::External,
                                           .isArray = true,
                                           .fill = context.terms.marker(Form::Havoc),
                                           .name = spelled});
  return context.terms.choice(context.terms.truth(context.inputs.environment(spelled, kBool)), text,
                              context.terms.size(0));
}

/// The number in text that is not known: an input, named after its variable if it has one.
Value unknownNumber(ModelContext& context, const Call& call) {
  const Value text = isString(context, referredType(context, call, 0))
                         ? context.store.loadPointer(call.arguments[0], 1, "", false)
                         : call.arguments[0];
  if (call.arguments.size() > 1) context.store.havoc(call.node, call.arguments[1], 1);
  const llvm::SmallVector<Case, 2> sources = context.store.targets(text);
  if (sources.size() == 1 && sources[0].value == context.terms.address(sources[0].value->object) &&
      llvm::none_of(context.terms.cases(text, context.flow.path()), [&](const Case& one) {
        return !one.value->isConstant() && one.value != sources[0].value;
      })) {
    const Object& source = context.store.memory()[sources[0].value->object];
    if (llvm::StringRef name = source.name; source.storage == Storage::External &&
                                            name.consume_front(kEnvironment) &&
                                            name.consume_back("\")"))
      return context.inputs.environment(name.str(),
                                        Scalar::of(context.program.type(call.callee.result)));
  }
  return context.inputs.unknown(call.node, call.callee.result, Source::Parsed);
}

Value convert(ModelContext& context, const Call& call) {
  const bool throws = memberName(context, call).starts_with("sto");
  const Text text = textOfArgument(context, call, 0);
  const std::optional<Wide> base =
      call.arguments.size() > 2 ? integerArgument(context, call, 2) : kDecimal;
  const Parsed parsed =
      text && base
          ? parseNumber(context.terms, *text, Scalar::of(context.program.type(call.callee.result)),
                        static_cast<int>(*base))
          : Parsed();
  if (text && base && parsed.value == nullptr) context.recorder.noteOverflow(call.node);
  if (throws && text && base && (parsed.value == nullptr || parsed.length == 0))
    context.engine.throwIf(call, Cond::of(true), parsed.value == nullptr ? 1 : 0);
  if (parsed.value == nullptr || context.flow.isDead()) {
    context.engine.mayThrow(call);
    return unknownNumber(context, call);
  }
  if (call.arguments.size() > 1)
    context.store.store(
        call.arguments[1],
        throws ? context.terms.size(parsed.length)
               : context.terms.advance(call.arguments[0], static_cast<int64_t>(parsed.length)));
  return parsed.value;
}

Value fromChars(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Scalar type = Scalar::of(referredType(context, call, 2));
  const Value length = terms.distance(call.arguments[1], call.arguments[0], 1);
  const std::optional<Wide> base = integerArgument(context, call, 3);
  const Text text = length != nullptr && length->isConstant() && base == kDecimal
                        ? bytesAt(context, call.arguments[0], length->number())
                        : Text();
  if (!text || text->empty() || !llvm::isDigit(text->front())) return nullptr;
  const Parsed parsed = parseNumber(terms, *text, type, kDecimal);
  if (parsed.value == nullptr) return nullptr;
  context.store.store(call.arguments[2], parsed.value);
  context.store.store(call.place,
                      terms.advance(call.arguments[0], static_cast<int64_t>(parsed.length)));
  context.store.store(terms.advance(call.place, 8), terms.constant(0, kInt));
  return call.place;
}

/// One conversion of a scanf format.
struct Conversion {
  bool assigns = true;
  size_t width = SIZE_MAX;
  llvm::StringRef size;
  char kind = 0;
  llvm::StringRef set;  ///< What stands between brackets.

  static Conversion read(llvm::StringRef& format) {
    Conversion one{.assigns = !format.consume_front("*")};
    if (format.consumeInteger(kDecimal, one.width)) one.width = SIZE_MAX;
    one.size = format.take_while([](char c) { return llvm::StringRef("hlzjt").contains(c); });
    format = format.drop_front(one.size.size());
    if (format.empty()) return one;
    one.kind = format.front();
    format = format.drop_front();
    if (one.kind == '[') {
      one.set = format.take_front(format.find(']', format.starts_with("^") ? 2 : 1));
      format = format.substr(one.set.size() + 1);
    }
    return one;
  }

  bool accepts(char c) const {
    if (kind != '[') return kind == 'c' || !llvm::isSpace(c);
    llvm::StringRef rest = set;
    const bool negated = rest.consume_front("^");
    for (; !rest.empty(); rest = rest.drop_front()) {
      const bool range = rest.size() > 2 && rest[1] == '-';
      if (rest[0] <= c && c <= rest[range ? 2 : 0]) return !negated;
      if (range) rest = rest.drop_front(2);
    }
    return negated;
  }

  /// Nothing for a conversion that reads no number.
  std::optional<Scalar> type() const {
    if (llvm::StringRef("fgeFGE").contains(kind))
      return Scalar{Scalar::Float, static_cast<uint8_t>(size.empty() ? 32 : 64)};
    if (!llvm::StringRef("diuxXo").contains(kind)) return std::nullopt;
    const uint8_t bits = size == "hh" ? 8 : size == "h" ? 16 : size.empty() ? 32 : 64;
    return Scalar{kind == 'd' || kind == 'i' ? Scalar::Signed : Scalar::Unsigned, bits};
  }

  int base() const {
    return kind == 'i' ? 0 : kind == 'o' ? 8 : llvm::toLower(kind) == 'x' ? 16 : kDecimal;
  }
};

/// Whatever it has stored when it declines is then made unknown.
Value scan(ModelContext& context, const Call& call) {
  const Text whole = textAt(context, call.arguments[0]);
  const Text pattern = textAt(context, call.arguments[1]);
  if (!whole || !pattern) return nullptr;
  llvm::StringRef input = *whole;
  llvm::ArrayRef<Value> outputs = call.arguments.drop_front(2);
  int assigned = 0;
  auto ended = [&] {
    return returnNumber(context, call, assigned == 0 && input.empty() ? -1 : assigned);
  };
  for (llvm::StringRef format = *pattern; !format.empty();) {
    const char next = format.front();
    format = format.drop_front();
    if (llvm::isSpace(next)) {
      input = input.ltrim();
      continue;
    }
    if (next != '%') {
      if (!input.consume_front({&next, 1})) return ended();
      continue;
    }
    const Conversion one = Conversion::read(format);
    const std::optional<Scalar> type = one.type();
    const bool characters = llvm::StringRef("sc[").contains(one.kind) && one.size.empty();
    if (one.assigns && outputs.empty()) return nullptr;
    if (one.kind == 'n' && one.assigns && one.size.empty()) {
      context.store.store(outputs.consume_front(),
                          context.terms.constant(whole->size() - input.size(), kInt));
      continue;
    }
    if ((!type && !characters) || (one.kind == 'c' && one.width != SIZE_MAX)) return nullptr;
    if (one.kind != 'c' && one.kind != '[') input = input.ltrim();
    const llvm::StringRef field =
        input.take_front(one.kind == 'c' ? 1 : one.width).take_while([&](char c) {
          return one.accepts(c);
        });
    const Parsed parsed = type ? parseNumber(context.terms, field.str(), *type, one.base())
                               : Parsed{context.terms.nothing(), field.size()};
    if (parsed.value == nullptr) return nullptr;
    // glibc takes the start of an exponent or of a prefix, and does not give it back.
    if (type && parsed.length < field.size() &&
        (type->kind == Scalar::Float ? llvm::StringRef("eEpPxX")
         : one.base() != 10          ? "xX"
                                     : "")
            .contains(field[parsed.length]))
      return nullptr;
    if (parsed.length == 0) return ended();
    input = input.drop_front(parsed.length);
    if (!one.assigns) continue;
    if (type)
      context.store.store(outputs.consume_front(), parsed.value);
    else if (one.kind == 'c')
      context.store.store(outputs.consume_front(),
                          context.terms.constant(field.front(), {Scalar::Signed, 8}));
    else
      writeText(context, outputs.consume_front(), field);
    ++assigned;
  }
  return returnNumber(context, call, assigned);
}

}  // namespace

void addParsingModels(ModelTable& table) {
  addModels(table, "ato", {"i", "l", "ll", "f"}, convert);
  addModels(table, "strto", {"l", "ul", "ll", "ull", "imax", "umax", "f", "d"}, convert);
  addModels(table, "sto", {"i", "l", "ul", "ll", "ull", "f", "d"}, convert);
  table["from_chars"] = fromChars;
  table["sscanf"] = scan;
  addModels(table, "", {"getenv", "secure_getenv"}, environment);
}

}  // namespace vramscope
