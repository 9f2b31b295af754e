#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FormatVariadic.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "analyzer/json/encoding.h"
#include "analyzer/json/fields.h"
#include "analyzer/json/map_json.h"
#include "analyzer/json/migration.h"
#include "analyzer/json/names.h"
#include "support/error.h"

namespace vramscope {
namespace {

using Value = nlohmann::json;

constexpr std::string_view kRewrite = "write it again with `vramscope map --format json`";

/// Where a value stands in the document. Only an error spells it out.
struct Place {
  const Place* parent = nullptr;
  const char* key = nullptr;  ///< Null for an element of an array.
  size_t index = 0;

  std::string spell() const {
    if (parent == nullptr) return "";
    const std::string outer = parent->spell();
    if (key == nullptr) return llvm::formatv("{0}[{1}]", outer, index);
    return outer.empty() ? key : outer + "." + key;
  }
};

class Damage : public std::runtime_error {
 public:
  Damage(const Place& place, const std::string& problem)
      : std::runtime_error(place.spell() + " " + problem) {}
};

template <SpelledEnum Enum>
Enum decodeEnum(const Value& value, const Place& place) {
  if (value.is_string())
    if (const auto known = fromName<Enum>(value.get_ref<const std::string&>())) return *known;
  std::string choices;
  for (const std::string_view name : kSpellings<Enum>)
    if (!name.empty()) choices.append(choices.empty() ? "" : ", ").append(name);
  throw Damage(place, "must be one of " + choices);
}

class Reader {
 public:
  template <class T>
  using Ref = T&;

  Reader(const Value& object, const Place& place) : object_(object), place_(place) {}

  /// Null stands for an absent field.
  template <class T>
  bool always(const char* key, T& out) {
    const auto member = object_.find(key);
    if (member == object_.end() || member->is_null()) return false;
    decode(*member, Place{&place_, key}, out);
    return true;
  }
  template <class T>
  void required(const char* key, T& out) {
    if (!always(key, out)) throw Damage(Place{&place_, key}, "is missing");
  }
  template <class T>
  void ifSet(const char* key, T& out) {
    always(key, out);
  }

 private:
  template <class T>
  static void decode(const Value& value, const Place& place, T& out) {
    if constexpr (SpelledEnum<T>) {
      out = decodeEnum<T>(value, place);
    } else if constexpr (std::is_unsigned_v<T>) {
      if (!value.is_number_unsigned() || value.get<uint64_t>() > std::numeric_limits<T>::max())
        throw Damage(place, llvm::formatv("must be a whole number from 0 to {0}",
                                          std::numeric_limits<T>::max()));
      out = value.get<T>();
    } else {
      if (!value.is_object()) throw Damage(place, "must be an object");
      Reader reader(value, place);
      json::fields(reader, out);
      if constexpr (std::is_same_v<T, Event>) checkPath(out, place);
    }
  }
  static void decode(const Value& value, const Place& place, bool& out) {
    if (!value.is_boolean()) throw Damage(place, "must be true or false");
    out = value.get<bool>();
  }
  static void decode(const Value& value, const Place& place, std::string& out) {
    if (!value.is_string()) throw Damage(place, "must be a string");
    out = value.get_ref<const std::string&>();
  }
  static void decode(const Value& value, const Place& place, Number& out) {
    if (value.is_number_unsigned())
      out = value.get<uint64_t>();
    else if (value.is_number_integer())
      out = value.get<int64_t>();
    else if (value.is_number_float())
      out = value.get<double>();
    else
      throw Damage(place, "must be a number");
  }
  template <class T>
  static void decode(const Value& value, const Place& place, std::optional<T>& out) {
    decode(value, place, out.emplace());
  }
  template <class T>
  static void decode(const Value& value, const Place& place, std::vector<T>& out) {
    if (!value.is_array()) throw Damage(place, "must be an array");
    out.resize(value.size());
    for (size_t i = 0; i < out.size(); ++i) decode(value[i], Place{&place, nullptr, i}, out[i]);
  }

  static void checkPath(const Event& event, const Place& place) {
    if (event.path.empty()) throw Damage(Place{&place, "path"}, "is empty");
    if (event.userFrame >= event.path.size())
      throw Damage(Place{&place, "user_frame"}, "lies past the end of the path");
  }

  const Value& object_;
  const Place& place_;
};

std::string describeSyntaxError(llvm::StringRef text, size_t offset) {
  if (text.trim().empty()) return "is empty";
  if (!text.ltrim().starts_with("{")) return "is not a vramscope map: it is not a JSON object";
  if (offset > text.rtrim().size()) return "is truncated: its JSON stops short";
  const size_t line = text.take_front(offset).count('\n') + 1;
  if (text.contains("\n<<<<<<< ")) return llvm::formatv("has a merge conflict at line {0}", line);
  return llvm::formatv("is not valid JSON at line {0}", line);
}

Value parse(const std::string& text, const std::string& name) {
  try {
    return Value::parse(text);
  } catch (const Value::parse_error& error) {
    throw UserError(
        llvm::formatv("{0} {1}; {2}", name, describeSyntaxError(text, error.byte), kRewrite));
  } catch (const Value::out_of_range&) {
    throw UserError(llvm::formatv("{0} holds a number that is too large; {1}", name, kRewrite));
  }
}

void checkFormat(const Value& document, const std::string& name) {
  const auto format = document.find("format");
  if (format == document.end() || !format->is_string())
    throw UserError(
        llvm::formatv("{0} is not a vramscope map: it has no \"format\"; {1}", name, kRewrite));
  if (format->get_ref<const std::string&>() != kMapFormat)
    throw UserError(llvm::formatv("{0} is not a vramscope map: its format is {1}; {2}", name,
                                  format->dump(), kRewrite));
  const auto version = document.find("version");
  if (version == document.end() || !version->is_number_unsigned() || *version == 0)
    throw UserError(llvm::formatv("{0} has no valid \"version\"; {1}", name, kRewrite));
  if (version->get<uint64_t>() > kMapVersion)
    throw UserError(
        llvm::formatv("{0} has map version {1}, newer than the version {2} that this vramscope "
                      "reads; upgrade vramscope, or {3}",
                      name, version->get<uint64_t>(), kMapVersion, kRewrite));
}

/// Every formula must be made of earlier ones, and every user of one must name one that exists.
void checkFormulas(const Map& map, const Place& root) {
  const Place place{&root, "formulas"};
  for (const auto [id, node] : llvm::enumerate(map.formulas))
    if (id < 2 ? node != FormulaNode{.low = toNumber(id)}
               : std::max({node.a, node.b, node.c}) >= id ||
                     std::holds_alternative<double>(node.low) ||
                     std::holds_alternative<double>(node.high) ||
                     (node.op != FormulaOp::Constant && toWide(node.low) > toWide(node.high)))
      throw Damage(Place{&place, nullptr, id}, "is no formula");
  const auto check = [&](const std::vector<FormulaId>& ids, bool forOccasions = true) {
    if ((forOccasions && !ids.empty() && ids.size() != kOccasions) ||
        llvm::any_of(ids, [&](FormulaId id) { return id >= map.formulas.size(); }))
      throw Damage(place, "lacks one that the map names");
  };
  for (const Entry& entry : map.entries) check(entry.success);
  for (const Event& event : map.events) {
    check(event.times);
    check(event.size.formulas, false);
    for (const LockState& lock : event.locks) check(lock.times);
  }
  for (const ForeignCall& call : map.foreign)
    for (const LockState& lock : call.locks) check(lock.times);
  for (const Gap& gap : map.coverage.gaps)
    for (const Route& route : gap.routes) check(route.times);
}

}  // namespace

Map mapFromJson(std::string_view text, const std::string& nameForErrors) {
  const Value document = parse(decodeText(text), nameForErrors);
  checkFormat(document, nameForErrors);
  try {
    Map map{.coverage = {.listsSuspects = false, .readsRust = false, .hasFormulas = false}};
    const Place root;
    Reader reader(document, root);
    json::fields(reader, map);
    checkFormulas(map, root);
    migrate(map, document.contains(Value::json_pointer("/peak/device/at_most")));
    return map;
  } catch (const Damage& damage) {
    throw UserError(
        llvm::formatv("{0} is damaged: {1}; {2}", nameForErrors, damage.what(), kRewrite));
  }
}

}  // namespace vramscope
