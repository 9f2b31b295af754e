#include "analyzer/library/text.h"

#include <cerrno>
#include <cstdlib>

namespace vramscope {
namespace {

constexpr int64_t kWidest = 8;
constexpr Scalar kChar{Scalar::Signed, 8};

/// What `read` finds at every place that a pointer may be.
template <typename Read>
std::invoke_result_t<Read, Value, Cond> agreed(ModelContext& context, Value pointer, Read read) {
  if (pointer->varies) return std::nullopt;
  std::invoke_result_t<Read, Value, Cond> found;
  for (const auto [when, address] : context.terms.cases(pointer, context.flow.path())) {
    if (address->form != Form::Address || address->a != nullptr) return std::nullopt;
    const auto one = read(address, when);
    if (!one || (found && found != one)) return std::nullopt;
    found = one;
  }
  return found;
}

/// Of a string whose characters and final zero are this object.
std::optional<size_t> lengthOf(const Object& object) {
  if (object.storage == Storage::External || object.size == nullptr || !object.size->isConstant() ||
      object.size->number() == 0)
    return std::nullopt;
  return object.size->number() - 1;
}

std::optional<char> characterAt(ModelContext& context, Value start, size_t index, Cond when) {
  Memory& memory = context.store.memory();
  const Object& object = memory[start->object];
  const int64_t offset = start->value + static_cast<int64_t>(index);
  if (object.storage == Storage::Literal)
    return Store::isSpelled(object) && offset >= 0 && offset <= std::ssize(object.name)
               ? std::optional(object.name[offset])
               : std::nullopt;
  if (object.hasIndexedCells) return std::nullopt;
  if (object.hasFileBytes) context.store.fetch(context.terms.address(start->object, offset), 1);
  // The byte may be part of a wider number.
  int64_t begin = offset;
  for (const Cell& cell : memory.cellsIn(start->object, offset - kWidest + 1, offset))
    if (cell.offset + cell.bytes > offset) begin = cell.offset;
  const Value address = context.terms.address(start->object, begin);
  if (object.storage == Storage::External && !memory.find(address)) return std::nullopt;
  const Cell& cell = memory.cell(address);
  const bool isFilled = cell.bytes == 0;
  const Value value = context.store.peek(cell, when);
  if (!value->isConstant() || (context.store.isShared(start->object) &&
                               !context.store.loadNumber(address, value->type, "")->isConstant()))
    return std::nullopt;
  const int64_t width = std::max(value->type.bits / CHAR_BIT, 1);
  const int64_t place = isFilled ? offset % width : offset - begin;
  if (place < 0 || (place >= width && value->number() != 0)) return std::nullopt;
  return static_cast<char>(value->number() >> (place * CHAR_BIT));
}

Text readAt(ModelContext& context, Value start, Cond when, size_t most, bool stopsAtZero) {
  std::string text;
  while (text.size() < most) {
    const std::optional<char> next = characterAt(context, start, text.size(), when);
    if (!next || text.size() == kLongestText) return std::nullopt;
    if (*next == 0 && stopsAtZero) break;
    text += *next;
  }
  return text;
}

}  // namespace

Text textAt(ModelContext& context, Value pointer, size_t most) {
  return agreed(context, pointer,
                [&](Value start, Cond when) { return readAt(context, start, when, most, true); });
}

Text bytesAt(ModelContext& context, Value pointer, size_t count) {
  return agreed(context, pointer,
                [&](Value start, Cond when) { return readAt(context, start, when, count, false); });
}

Text textOfString(ModelContext& context, Value string) {
  return agreed(context, context.store.loadPointer(string, 1, "", false),
                [&](Value start, Cond when) {
                  const Object& object = context.store.memory()[start->object];
                  if (Store::isSpelled(object) && start->value == 0) return Text(object.name);
                  const std::optional<size_t> length = lengthOf(object);
                  return length ? readAt(context, start, when, *length, false) : Text();
                });
}

std::optional<size_t> lengthOfString(ModelContext& context, Value string) {
  return agreed(context, context.store.loadPointer(string, 1, "", false), [&](Value start, Cond) {
    return start->value == 0 ? lengthOf(context.store.memory()[start->object]) : std::nullopt;
  });
}

bool isString(const ModelContext& context, const ir::Type& type) {
  return context.program.familyOf(type) == Family::String &&
         context.program.type(type.element).size == 1;
}

Text textOfArgument(ModelContext& context, const Call& call, size_t argument) {
  if (argument >= call.arguments.size()) return std::nullopt;
  const Value value = call.arguments[argument];
  const ir::Type& type = context.program.type(call.parameterType(argument));
  const ir::Type& referred = context.program.type(type.element);
  const bool isArray = referred.kind == ir::TypeKind::Record && referred.name == 0;
  if (type.kind == ir::TypeKind::Pointer || isArray) {
    const ir::Type& letter = isArray ? context.program.type(referred.element) : referred;
    return letter.size == 1 && letter.isNumber() ? textAt(context, value) : Text();
  }
  if (type.isNumber())
    return type.size == 1 && type.kind != ir::TypeKind::Bool && value->isConstant()
               ? Text(std::string(1, static_cast<char>(value->number())))
               : Text();
  // A path starts with its string.
  if (isString(context, referred) ||
      context.program.text(referred.family) == "std::filesystem::path")
    return textOfString(context, value);
  if (context.program.text(referred.family) != "std::basic_string_view" ||
      context.program.type(referred.element).size != 1)
    return std::nullopt;
  const Value length = context.store.loadNumber(value, kSize, "");
  const Value start = context.store.loadPointer(context.terms.advance(value, 8), 1, "", false);
  return length->isConstant() ? bytesAt(context, start, length->number()) : Text();
}

void writeText(ModelContext& context, Value pointer, llvm::StringRef text) {
  for (int64_t i = 0; i <= std::ssize(text); ++i) {
    const Value place = context.terms.advance(pointer, i);
    context.store.makeRoom(place, 1);
    context.store.store(
        place, context.terms.constant(i < std::ssize(text) ? kChar.wrap(text[i]) : 0, kChar));
  }
}

Value newText(ModelContext& context, llvm::StringRef text) {
  const Value copy = newZeros(context, text.size());
  writeText(context, copy, text.rtrim('\0'));
  return copy;
}

Value newZeros(ModelContext& context, size_t length) {
  return context.store.create({.storage = Storage::Heap,
                               .isArray = true,
                               .size = context.terms.size(length + 1),
                               .fill = context.terms.size(0)});
}

void setString(ModelContext& context, const ir::Node& node, Value string,
               std::optional<llvm::StringRef> text) {
  if (!text || text->size() >= kLongestText)
    context.store.havoc(node, string, 1);
  else
    context.store.store(string, context.store.literal(*text, std::ssize(*text) + 1));
}

std::optional<Wide> integerArgument(ModelContext& context, const Call& call, size_t argument) {
  if (argument >= call.arguments.size()) return std::nullopt;
  const Value value = context.terms.resolve(call.arguments[argument], context.flow.path());
  return value->isConstant() ? std::optional(value->number()) : std::nullopt;
}

Value returnNumber(ModelContext& context, const Call& call, Wide number) {
  const Scalar type = Scalar::of(context.program.type(call.callee.result));
  return context.terms.constant(type.wrap(number), type);
}

Value Parsed::value(Terms& terms) const {
  if (!fits) return nullptr;
  return type.kind == Scalar::Float ? terms.real(real, type) : terms.constant(integer, type);
}

Parsed parseNumber(const std::string& text, Scalar type, int base) {
  char* end = nullptr;
  errno = 0;
  Parsed parsed{type};
  if (type.kind == Scalar::Float)
    parsed.real =
        type.bits == 32 ? std::strtof(text.c_str(), &end) : std::strtod(text.c_str(), &end);
  else
    parsed.integer = type.kind == Scalar::Signed ? Wide{std::strtoll(text.c_str(), &end, base)}
                                                 : Wide{std::strtoull(text.c_str(), &end, base)};
  parsed.fits =
      errno == 0 && (type.kind == Scalar::Float || type.wrap(parsed.integer) == parsed.integer);
  parsed.length = end - text.c_str();
  return parsed;
}

void storeParsed(ModelContext& context, const Call& call, Value into, const Parsed& number) {
  Inputs& inputs = context.inputs;
  const Value given = into->form != Form::Address ? nullptr : inputs.settingFor([&] {
    return inputs.materialize(inputs.fileMarker(call.node), into, {.type = number.type});
  });
  context.store.makeRoom(into, number.type.bits / CHAR_BIT);
  if (const Value value = given != nullptr ? given : number.value(context.terms))
    context.store.store(into, value);
  else
    context.store.havoc(call.node, into, number.type.bits / CHAR_BIT, Source::System);
}

}  // namespace vramscope
