#include "rust/layout.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace vramscope::rust {
namespace {

using Kind = Layout::Kind;

constexpr unsigned kMaxNesting = 16;
constexpr unsigned kMaxTypes = 10000;

Layout scalar(Kind kind, uint64_t size) { return {kind, size, size}; }

Layout pointerTo(Node pointee) { return {Kind::Pointer, 8, 8, pointee}; }

Layout primitive(StringRef name) {
  if (name == "f32" || name == "c_float") return scalar(Kind::Float, 4);
  if (name == "f64" || name == "c_double") return scalar(Kind::Float, 8);
  const unsigned size = llvm::StringSwitch<unsigned>(name)
                            .Cases({"u8", "i8", "bool", "c_char", "c_schar", "c_uchar"}, 1)
                            .Cases({"u16", "i16", "c_short", "c_ushort"}, 2)
                            .Cases({"u32", "i32", "char", "c_int", "c_uint"}, 4)
                            .Cases({"u64", "i64", "usize", "isize", "size_t", "ssize_t"}, 8)
                            .Cases({"c_long", "c_ulong", "c_longlong", "c_ulonglong"}, 8)
                            .Cases({"u128", "i128"}, 16)
                            .Default(0);
  return size == 0 ? Layout() : scalar(Kind::Integer, size);
}

/// The words of the `repr` attributes: {"C", "align", "16"}.
llvm::SmallVector<StringRef> reprOf(StringRef attributes) {
  llvm::SmallVector<StringRef> words;
  for (StringRef rest = attributes.split("[repr(").second; !rest.empty();
       rest = rest.split("[repr(").second)
    llvm::SplitString(rest.split(']').first, words, "(),");
  return words;
}

/// The number after `word`: 0 without the word, `fallback` without a number.
uint64_t numberAfter(llvm::ArrayRef<StringRef> words, StringRef word, uint64_t fallback) {
  const auto* found = llvm::find(words, word);
  uint64_t number = 0;
  if (found == words.end()) return 0;
  return found + 1 == words.end() || found[1].getAsInteger(0, number) ? fallback : number;
}

class Layouts {
 public:
  explicit Layouts(const Items& items) : items_(items) {}

  Layout of(Node type) {
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    const StringRef kind = type.kind();
    if (depth_ > kMaxNesting || ++visited_ > kMaxTypes) return {};
    if (!type || kind == "unit_type" || kind == "never_type") return {Kind::Void};
    if (kind == "function_type") return pointerTo({});
    if (kind == "pointer_type" || kind == "reference_type") {
      const Node to = type["type"];
      const bool wide =
          (to.is("array_type") && !to["length"]) || to.is("dynamic_type") || to.text() == "str";
      return wide ? Layout{Kind::Bytes, 16, 8} : pointerTo(to);
    }
    if (kind == "array_type") {
      const Layout element = of(type["element"]);
      const std::optional<uint64_t> length = evaluate(type["length"]);
      if (!length || element.kind == Kind::Unknown || !element.complete) return {};
      return {Kind::Bytes, llvm::SaturatingMultiply(element.size, *length), element.alignment};
    }
    return named(type);
  }

  Layout of(const Item& item) {
    if (item.node.is("type_item")) return of(item.node["type"]);
    const llvm::SmallVector<StringRef> repr = reprOf(item.attributes);
    if (item.node.is("enum_item")) {
      const Nodes variants = item.node["body"].children();
      if (variants.empty() || llvm::any_of(variants, [](const Node& one) { return !!one["body"]; }))
        return {};
      for (const StringRef word : repr)
        if (primitive(word).kind == Kind::Integer) return primitive(word);
      return llvm::is_contained(repr, "C") ? scalar(Kind::Integer, 4) : Layout();
    }
    const bool transparent = llvm::is_contained(repr, "transparent");
    if (!transparent && !llvm::is_contained(repr, "C")) return {};
    const llvm::SaveAndRestore generics(generics_, item.node["type_parameters"]);
    Layout layout =
        record(item.node, numberAfter(repr, "packed", 1), numberAfter(repr, "align", 1));
    if (transparent && layout.complete && layout.leaves.size() == 1)
      layout.kind = layout.leaves.front().kind;
    // An empty struct stands for a type that only C knows.
    return layout.complete && layout.size == 0 ? Layout() : layout;
  }

 private:
  Layout named(Node type) {
    const StringRef name = lastName(type);
    const Node argument = type["type_arguments"].first();
    if (name == "PhantomData" || name == "PhantomPinned") return {Kind::Void};
    if (name == "NonNull" || name == "Box") return pointerTo(argument);
    if (name == "MaybeUninit" || name == "ManuallyDrop" || name == "UnsafeCell")
      return of(argument);
    if (name == "Option") return of(argument).kind == Kind::Pointer ? of(argument) : Layout();
    if (llvm::any_of(generics_.children(),
                     [&](const Node& one) { return one["name"].text() == name; }))
      return {};
    if (primitive(name).kind != Kind::Unknown) return primitive(name);
    const Item* item = items_.findType(name, type.file());
    return item != nullptr ? of(*item) : Layout();
  }

  Layout record(Node declaration, uint64_t packed, uint64_t aligned) {
    Layout layout{.kind = Kind::Struct, .declaration = declaration};
    const bool isUnion = declaration.is("union_item");
    for (const Node field : declaration["body"].children()) {
      if (field.is("attribute_item") && field.text().contains("cfg(")) {
        layout.complete = false;
        layout.fieldCount = 0;
        break;
      }
      if (field.is("attribute_item") || field.is("visibility_modifier")) continue;
      const bool hasName = field.is("field_declaration");
      const Layout part = of(hasName ? field["type"] : field);
      if (part.kind == Kind::Void) continue;
      const std::string name =
          hasName ? field["name"].text().str() : std::to_string(layout.fieldCount);
      ++layout.fieldCount;
      layout.complete &= part.kind != Kind::Unknown && part.complete;
      if (!layout.complete) continue;
      const uint64_t alignment = packed != 0 ? std::min(packed, part.alignment) : part.alignment;
      const uint64_t offset = isUnion ? 0 : llvm::alignTo(layout.size, alignment);
      if (part.kind != Kind::Struct)
        layout.leaves.push_back({name, part.kind, offset, part.size, field});
      for (const Layout::Leaf& leaf : part.leaves)
        if (part.kind == Kind::Struct)
          layout.leaves.push_back(
              {name + "." + leaf.name, leaf.kind, offset + leaf.offset, leaf.size, field});
      layout.size = std::max(layout.size, offset + part.size);
      layout.alignment = std::max(layout.alignment, alignment);
    }
    layout.alignment = std::max(layout.alignment, aligned);
    layout.size = llvm::alignTo(layout.size, layout.alignment);
    if (!isUnion) return layout;
    return layout.complete ? Layout{Kind::Bytes, layout.size, layout.alignment} : Layout();
  }

  std::optional<uint64_t> evaluate(Node length) {
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (!length || depth_ > kMaxNesting) return std::nullopt;
    uint64_t number = 0;
    if (length.is("integer_literal")) {
      std::string digits =
          length.text().take_until([](char c) { return c == 'u' || c == 'i'; }).str();
      std::erase(digits, '_');
      return StringRef(digits).getAsInteger(0, number) ? std::nullopt : std::optional(number);
    }
    if (length.is("binary_expression")) {
      const std::optional<uint64_t> left = evaluate(length["left"]);
      const std::optional<uint64_t> right = evaluate(length["right"]);
      if (left && right && length["operator"].is("*")) return *left * *right;
      if (left && right && length["operator"].is("+")) return *left + *right;
      return std::nullopt;
    }
    const Item* constant = items_.findValue(lastName(length), length.file());
    return constant != nullptr ? evaluate(constant->node["value"]) : std::nullopt;
  }

  const Items& items_;
  Node generics_;
  unsigned depth_ = 0;
  unsigned visited_ = 0;
};

}  // namespace

Layout layoutOf(Node type, const Items& items) { return Layouts(items).of(type); }

Layout layoutOf(const Item& item, const Items& items) { return Layouts(items).of(item); }

}  // namespace vramscope::rust
