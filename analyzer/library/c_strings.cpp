// The C library's functions on strings and characters. Each declines text that is not known.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

llvm::StringRef plainName(const ModelContext& context, const Call& call) {
  llvm::StringRef name = memberName(context, call);
  name.consume_front("__builtin_");
  return name;
}

Value length(ModelContext& context, const Call& call) {
  const std::optional<Wide> most =
      call.arguments.size() > 1 ? integerArgument(context, call, 1) : Wide{SIZE_MAX};
  const Text text = most ? textAt(context, call.arguments[0], *most) : Text();
  return text ? context.terms.size(text->size()) : nullptr;
}

Value wideLength(ModelContext& context, const Call& call) {
  const auto width = static_cast<int64_t>(referredType(context, call, 0).size);
  for (int64_t count = 0;; ++count) {
    const Text unit =
        bytesAt(context, context.terms.advance(call.arguments[0], count * width), width);
    if (!unit || count == kLongestBuiltText) return nullptr;
    if (unit->find_first_not_of('\0') == std::string::npos) return context.terms.size(count);
  }
}

Value order(ModelContext& context, const Call& call) {
  const llvm::StringRef name = plainName(context, call);
  const std::optional<Wide> most =
      call.arguments.size() > 2 ? integerArgument(context, call, 2) : Wide{SIZE_MAX};
  if (call.arguments[0]->form == Form::Address && call.arguments[0] == call.arguments[1])
    return returnNumber(context, call, 0);
  if (!most) return nullptr;
  auto read = [&](Value pointer) {
    return name == "memcmp" ? bytesAt(context, pointer, *most) : textAt(context, pointer, *most);
  };
  const Text a = read(call.arguments[0]);
  const Text b = a ? read(call.arguments[1]) : Text();
  if (!b) return nullptr;
  return returnNumber(context, call,
                      name.contains("case") ? llvm::StringRef(*a).compare_insensitive(*b)
                                            : llvm::StringRef(*a).compare(*b));
}

Value pointInto(ModelContext& context, Value text, size_t index) {
  return index == std::string::npos ? context.terms.size(0)
                                    : context.terms.advance(text, static_cast<int64_t>(index));
}

Value findCharacter(ModelContext& context, const Call& call) {
  const llvm::StringRef name = plainName(context, call);
  const std::optional<Wide> wanted = integerArgument(context, call, 1);
  const std::optional<Wide> count = integerArgument(context, call, 2);
  Text text = name != "memchr" ? textAt(context, call.arguments[0])
              : count          ? bytesAt(context, call.arguments[0], *count)
                               : Text();
  if (!text || !wanted) return nullptr;
  if (name != "memchr") text->push_back('\0');
  const auto c = static_cast<char>(*wanted);
  return pointInto(context, call.arguments[0], name == "strrchr" ? text->rfind(c) : text->find(c));
}

Value findText(ModelContext& context, const Call& call) {
  const llvm::StringRef name = plainName(context, call);
  const Text text = textAt(context, call.arguments[0]);
  const Text wanted = textAt(context, call.arguments[1]);
  if (!text || !wanted) return nullptr;
  const size_t index = name == "strstr"   ? text->find(*wanted)
                       : name == "strspn" ? text->find_first_not_of(*wanted)
                                          : text->find_first_of(*wanted);
  return name.ends_with("spn") ? context.terms.size(std::min(index, text->size()))
                               : pointInto(context, call.arguments[0], index);
}

Value copy(ModelContext& context, const Call& call) {
  const bool appends = plainName(context, call).ends_with("cat");
  const std::optional<Wide> room =
      call.arguments.size() > 2 ? integerArgument(context, call, 2) : Wide{kWholeObject};
  if (!room || *room > kWholeObject) return nullptr;
  const Text text = textAt(context, call.arguments[1], *room);
  const Text kept = appends ? textAt(context, call.arguments[0]) : Text("");
  if (!text || !kept) return nullptr;
  if (appends || call.arguments.size() == 2) {
    writeText(context, call.arguments[0], *kept + *text);
  } else {
    // strncpy pads with zeros, and adds none to text that fills the room.
    const Value whole = newText(context, *text);
    context.store.fill(call.arguments[0], static_cast<int64_t>(*room), context.terms.size(0));
    context.store.copyBytes(call.arguments[0], whole, std::ssize(*text));
  }
  return call.arguments[0];
}

/// strtok_r, and strtok with the place where it goes on.
Value nextToken(ModelContext& context, const Call& call, Value saved) {
  const Value start = call.arguments[0]->isConstant()
                          ? context.store.loadPointer(saved, 1, "", false)
                          : call.arguments[0];
  const Text text = textAt(context, start);
  const Text separators = textAt(context, call.arguments[1]);
  if (!text || !separators) {
    context.store.havoc(call.node, start, kWholeObject);
    context.store.havoc(call.node, saved, 1);
    return nullptr;
  }
  const size_t begin = text->find_first_not_of(*separators);
  const size_t end = text->find_first_of(*separators, begin);
  if (end != std::string::npos) writeText(context, pointInto(context, start, end), "");
  context.store.store(saved,
                      pointInto(context, start, end != std::string::npos ? end + 1 : text->size()));
  return pointInto(context, start, begin);
}

/// All locales agree on ASCII, so one that is given does not matter.
template <auto kTest>
Value classify(ModelContext& context, const Call& call) {
  const std::optional<Wide> c = integerArgument(context, call, 0);
  if (!c || *c < 0 || *c > INT8_MAX) return nullptr;
  return returnNumber(context, call, kTest(static_cast<char>(*c)));
}

/// glibc's tests yield a bit of a table, which is not always 1.
template <auto kTest, int kBit>
Value test(ModelContext& context, const Call& call) {
  const Value holds = classify<kTest>(context, call);
  return holds == nullptr || holds->type == kBool
             ? holds
             : returnNumber(context, call, holds->number() * kBit);
}

}  // namespace

void addCStringModels(ModelTable& table) {
  addModels(table, "", {"strlen", "strnlen"}, length);
  table["wcslen"] = wideLength;
  addModels(table, "", {"strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp"}, order);
  addModels(table, "", {"strchr", "strrchr", "memchr"}, findCharacter);
  addModels(table, "", {"strstr", "strpbrk", "strspn", "strcspn"}, findText);
  addModels(table, "", {"strcpy", "strncpy", "strcat", "strncat"}, copy);
  table["strdup"] = [](ModelContext& context, const Call& call) {
    const Text text = textAt(context, call.arguments[0]);
    return text ? newText(context, *text) : nullptr;
  };
  table["strtok_r"] = [](ModelContext& context, const Call& call) {
    return nextToken(context, call, call.arguments[2]);
  };
  table["strtok"] = [](ModelContext& context, const Call& call) {
    return nextToken(context, call, context.engine.libraryVariable("strtok"));
  };
  table["isupper"] = test<llvm::isUpper, 0x100>;
  table["islower"] = test<llvm::isLower, 0x200>;
  table["isalpha"] = test<llvm::isAlpha, 0x400>;
  table["isdigit"] = test<llvm::isDigit, 1>;
  table["isxdigit"] = test<llvm::isHexDigit, 0x1000>;
  table["isspace"] = test<llvm::isSpace, 0x2000>;
  table["isalnum"] = test<llvm::isAlnum, 8>;
  table["isprint"] = test<llvm::isPrint, 0x4000>;
  table["ispunct"] = test<llvm::isPunct, 4>;
  table["tolower"] = classify<llvm::toLower>;
  table["toupper"] = classify<llvm::toUpper>;
}

}  // namespace vramscope
