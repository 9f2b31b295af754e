// Numbers from text: the ato*, strto* and sto* families and from_chars; and the environment.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/library/c_globals.h"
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
      text && base ? parseNumber(*text, Scalar::of(context.program.type(call.callee.result)),
                                 static_cast<int>(*base))
                   : Parsed();
  if (text && base && !parsed.fits) context.recorder.noteOverflow(call.node);
  if (throws && text && base && (!parsed.fits || parsed.length == 0))
    context.engine.throwIf(call, Cond::of(true), parsed.fits ? 0 : 1);
  if (!parsed.fits || context.flow.isDead()) {
    forgetErrno(context, call.node);
    context.engine.mayThrow(call);
    return unknownNumber(context, call);
  }
  if (call.arguments.size() > 1)
    context.store.store(
        call.arguments[1],
        throws ? context.terms.size(parsed.length)
               : context.terms.advance(call.arguments[0], static_cast<int64_t>(parsed.length)));
  const Value given = context.files.clock() == 0 ? nullptr : context.inputs.settingFor([&] {
    return context.inputs.unknown(call.node, call.callee.result, Source::Parsed);
  });
  return given != nullptr ? given : parsed.value(context.terms);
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
  const Parsed parsed = parseNumber(*text, type, kDecimal);
  if (!parsed.fits) return nullptr;
  context.store.store(call.arguments[2], parsed.value(terms));
  context.store.store(call.place,
                      terms.advance(call.arguments[0], static_cast<int64_t>(parsed.length)));
  context.store.store(terms.advance(call.place, 8), terms.constant(0, kInt));
  return call.place;
}

}  // namespace

void addParsingModels(ModelTable& table) {
  addModels(table, "ato", {"i", "l", "ll", "f"}, convert);
  addModels(table, "strto", {"l", "ul", "ll", "ull", "imax", "umax", "f", "d"}, convert);
  addModels(table, "sto", {"i", "l", "ul", "ll", "ull", "f", "d"}, convert);
  table["from_chars"] = fromChars;
  addModels(table, "", {"getenv", "secure_getenv"}, environment);
}

}  // namespace vramscope
