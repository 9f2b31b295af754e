// sscanf, and printf into strings.

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "analyzer/library/scanning.h"

namespace vramscope {
namespace {

Value scanText(ModelContext& context, const Call& call) {
  const Text text = textAt(context, call.arguments[0]);
  const Text format = textAt(context, call.arguments[1]);
  if (!text || !format) return nullptr;
  Cursor input{*text};
  const std::optional<Scanned> scanned = scan(input, *format);
  return scanned ? assignScanned(context, call, *scanned) : nullptr;
}

/// One conversion, from after its `%`. Its flags, width and precision must be written out.
Text printed(ModelContext& context, llvm::StringRef& format, Value value) {
  constexpr size_t kLongestFlags = 5;
  const auto takeAny = [&](llvm::StringRef characters) {
    const llvm::StringRef taken = format.take_front(format.find_first_not_of(characters));
    format = format.drop_front(taken.size());
    return taken;
  };
  const llvm::StringRef flags = takeAny("-+ #.0123456789");
  const llvm::StringRef size = takeAny("lzjt");
  if (format.empty() || flags.size() > kLongestFlags) return std::nullopt;
  const char kind = format.front();
  format = format.drop_front();
  const auto print = [&](llvm::StringRef length, auto argument) {
    std::string text;
    llvm::raw_string_ostream(text)
        << llvm::format(("%" + flags + length + llvm::Twine(kind)).str().c_str(), argument);
    return text;
  };
  value = context.terms.resolve(value, context.flow.path());
  if (kind == 's' && size.empty()) {
    const Text text = textAt(context, value);
    return text ? print("", text->c_str()) : Text();
  }
  if (llvm::StringRef("fFeEgG").contains(kind) && value->is(Form::Real))
    return print("", value->real());
  if (!llvm::StringRef("diuxXoc").contains(kind) || !value->isConstant()) return std::nullopt;
  return size.empty() ? print("", static_cast<int>(value->number()))
                      : print("ll", static_cast<long long>(value->number()));
}

/// The text that the format at argument `first` makes of those after it.
Text formatted(ModelContext& context, const Call& call, size_t first) {
  const Text whole = textAt(context, call.arguments[first]);
  if (!whole) return std::nullopt;
  llvm::ArrayRef<Value> values = call.arguments.drop_front(first + 1);
  std::string text;
  for (llvm::StringRef format = *whole; !format.empty();) {
    if (!format.consume_front("%") || format.starts_with("%")) {
      text += format.front();
      format = format.drop_front();
    } else if (const Text one =
                   values.empty() ? Text() : printed(context, format, values.consume_front())) {
      text += *one;
    } else {
      return std::nullopt;
    }
  }
  return text.size() <= kLongestBuiltText ? Text(text) : std::nullopt;
}

Value printInto(ModelContext& context, const Call& call) {
  const llvm::StringRef name = memberName(context, call);
  const bool isBounded = name.ends_with("snprintf");
  const std::optional<Wide> room = isBounded ? integerArgument(context, call, 1) : Wide{SIZE_MAX};
  const Text text = room ? formatted(context, call, isBounded ? 2 : 1) : Text();
  if (!text) return nullptr;
  if (name == "asprintf")
    context.store.store(call.arguments[0], newText(context, *text));
  else if (*room != 0)
    writeText(context, call.arguments[0], llvm::StringRef(*text).take_front(*room - 1));
  return returnNumber(context, call, text->size());
}

}  // namespace

void addFormatModels(ModelTable& table) {
  table["sscanf"] = scanText;
  addModels(table, "", {"sprintf", "snprintf", "asprintf"}, printInto);
}

}  // namespace vramscope
