#include "analyzer/library/scanning.h"

namespace vramscope {
namespace {

using Kind = ScannedField::Kind;

constexpr int kDecimal = 10;
constexpr size_t kLongestNumber = 400;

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

  bool readsCharacters() const { return llvm::StringRef("sc[").contains(kind) && size.empty(); }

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

enum class Outcome : uint8_t { Matched, Mismatched, Unknown };

Outcome readNumber(Cursor& input, const Conversion& one, Scalar type, ScannedField& field) {
  const llvm::StringRef word =
      input.rest().take_front(std::min(one.width, kLongestNumber)).take_while([](char c) {
        return llvm::isAlnum(c) || c == '+' || c == '-' || c == '.';
      });
  field.number = parseNumber(word.str(), type, one.base());
  const size_t length = field.number.length;
  // glibc takes a sign, or the start of an exponent or of a prefix, and does not give it back.
  const llvm::StringRef kept = length == 0 ? (type.kind == Scalar::Float ? "+-.iInN" : "+-")
                               : type.kind == Scalar::Float ? "eEpPxX"
                               : one.base() != kDecimal     ? "xX"
                                                            : "";
  if (length == kLongestNumber || (length < word.size() && kept.contains(word[length])))
    return Outcome::Unknown;
  if (length == 0) return Outcome::Mismatched;
  field.text = length == one.width ? input.take(length) : input.takeAndLook(length);
  return Outcome::Matched;
}

Outcome readField(Cursor& input, const Conversion& one, ScannedField& field) {
  if (one.kind != 'c' && one.kind != '[') input.skipSpace();
  if (const std::optional<Scalar> type = one.type()) return readNumber(input, one, *type, field);
  if (!one.readsCharacters()) return Outcome::Unknown;
  if (one.kind == 'c') {
    const size_t count = one.width == SIZE_MAX ? 1 : one.width;
    field = {.kind = Kind::Characters, .text = input.take(count)};
    if (!field.text.empty() && field.text.size() < count) return Outcome::Unknown;
  } else {
    const size_t length = input.rest()
                              .take_front(one.width)
                              .take_while([&](char c) { return one.accepts(c); })
                              .size();
    field = {.kind = Kind::Word,
             .text = length == one.width ? input.take(length) : input.takeAndLook(length)};
  }
  return field.text.empty() ? Outcome::Mismatched : Outcome::Matched;
}

}  // namespace

std::optional<Scanned> scan(Cursor& input, llvm::StringRef format) {
  Scanned scanned;
  const size_t start = input.position;
  const auto mismatch = [&] {
    input.hasFailed = true;
    input.sawEnd |= input.rest().empty();
    if (scanned.result == 0 && input.rest().empty()) scanned.result = EOF;
    return scanned;
  };
  while (!format.empty()) {
    const char next = format.front();
    format = format.drop_front();
    if (llvm::isSpace(next)) {
      input.skipSpace();
      continue;
    }
    const bool isPercent = next == '%' && format.consume_front("%");
    if (isPercent) input.skipSpace();
    if (next != '%' || isPercent) {
      if (!input.rest().starts_with(next)) return mismatch();
      input.take(1);
      continue;
    }
    const Conversion one = Conversion::read(format);
    if (one.kind == 'n' && one.assigns && one.size.empty()) {
      scanned.fields.push_back({Kind::Count, {kInt, true, input.position - start}});
      continue;
    }
    ScannedField field;
    const Outcome outcome = readField(input, one, field);
    if (outcome == Outcome::Unknown) return std::nullopt;
    if (outcome == Outcome::Mismatched) return mismatch();
    if (!one.assigns) continue;
    scanned.fields.push_back(field);
    ++scanned.result;
  }
  return scanned;
}

Value assignScanned(ModelContext& context, const Call& call, const Scanned& scanned) {
  for (const auto [field, output] : llvm::zip(scanned.fields, call.arguments.drop_front(2))) {
    if (field.kind == Kind::Word) {
      writeText(context, output, field.text);
    } else if (field.kind != Kind::Characters) {
      storeParsed(context, call, output, field.number);
    } else {
      constexpr Scalar kChar{Scalar::Signed, CHAR_BIT};
      for (const auto [index, c] : llvm::enumerate(field.text))
        storeParsed(context, call, context.terms.advance(output, static_cast<int64_t>(index)),
                    {kChar, true, kChar.wrap(c)});
    }
  }
  return returnNumber(context, call, scanned.result);
}

Value assignUnknown(ModelContext& context, const Call& call, llvm::StringRef format) {
  llvm::ArrayRef<Value> outputs = call.arguments.drop_front(2);
  int assigned = 0;
  while (!(format = format.substr(format.find('%'))).empty() && !outputs.empty()) {
    if (format.consume_front("%%")) continue;
    format = format.drop_front();
    const Conversion one = Conversion::read(format);
    if (!one.assigns) continue;
    const std::optional<Scalar> type = one.kind == 'n' ? kInt : one.type();
    const int64_t bytes = type                                       ? type->bits / CHAR_BIT
                          : one.kind == 'c' && one.width == SIZE_MAX ? 1
                                                                     : kWholeObject;
    context.store.havoc(call.node, outputs.consume_front(), bytes);
    assigned += one.kind != 'n' ? 1 : 0;
  }
  return returnNumber(context, call, assigned);
}

}  // namespace vramscope
