#include <algorithm>
#include <type_traits>

#include "analyzer/json/fields.h"
#include "analyzer/json/map_json.h"
#include "analyzer/json/names.h"
#include "analyzer/json/values.h"

namespace vramscope {
namespace {

template <class T>
bool isSet(const T& value) {
  if constexpr (requires { value.empty(); })
    return !value.empty();
  else if constexpr (std::is_same_v<T, Number>)
    return toWide(value) != 0;
  else
    return value != T{};
}

class Writer {
 public:
  template <class T>
  using Ref = const T&;

  explicit Writer(Json& object) : members_(object.get_ref<Json::object_t&>()) {}

  template <class T>
  void always(const char* key, const T& value) {
    members_.emplace_back(key, encode(value));
  }
  template <class T>
  void required(const char* key, const T& value) {
    always(key, value);
  }
  template <class T>
  void ifSet(const char* key, const T& value) {
    if (isSet(value)) always(key, value);
  }

  template <class T>
  static Json encode(const T& value) {
    if constexpr (SpelledEnum<T>) {
      return nameOf(value).empty() ? Json() : Json(nameOf(value));
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return Json(value);
    } else {
      Json object = Json::object();
      // An ordered object has const keys, so growing it would copy every member in depth.
      object.get_ref<Json::object_t&>().reserve(countFields(value));
      Writer writer(object);
      json::fields(writer, value);
      return object;
    }
  }
  static Json encode(const Number& number) {
    return std::visit([](auto value) { return Json(value); }, number);
  }
  template <class T>
  static Json encode(const std::optional<T>& value) {
    return value ? encode(*value) : Json();
  }
  template <class T>
  static Json encode(const std::vector<T>& values) {
    Json array = Json::array();
    for (const T& value : values) array.push_back(encode(value));
    return array;
  }

 private:
  struct Counter {
    template <class T>
    using Ref = const T&;
    size_t count = 0;
    void required(const char* /*key*/, const auto& /*value*/) { ++count; }
    void always(const char* /*key*/, const auto& /*value*/) { ++count; }
    void ifSet(const char* /*key*/, const auto& value) { count += isSet(value) ? 1 : 0; }
  };

  template <class T>
  static size_t countFields(const T& value) {
    Counter counter;
    json::fields(counter, value);
    return counter.count;
  }

  Json::object_t& members_;
};

Json startDocument(std::string_view format) {
  constexpr size_t kTopLevelMembers = 32;
  Json document = {{"format", format}, {"version", kMapVersion}};
  document.get_ref<Json::object_t&>().reserve(kTopLevelMembers);
  return document;
}

std::string dumpOnOneLine(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

bool nestsNothing(const Json& value) {
  return !value.is_structured() || std::none_of(value.begin(), value.end(), [](const Json& member) {
    return member.is_structured() && !member.empty();
  });
}

void appendIndented(std::string& out, const Json& value, size_t indent) {
  if (indent > 0 && nestsNothing(value)) {
    out += dumpOnOneLine(value);
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (auto member = value.begin(); member != value.end(); ++member) {
    out += member == value.begin() ? "\n" : ",\n";
    out.append(indent + 2, ' ');
    if (value.is_object()) out += dumpOnOneLine(member.key()) + ": ";
    appendIndented(out, *member, indent + 2);
  }
  out += '\n';
  out.append(indent, ' ');
  out += value.is_object() ? '}' : ']';
}

}  // namespace

Json toJson(const Amount& amount) { return Writer::encode(amount); }
Json toJson(const Location& location) { return Writer::encode(location); }
Json toJson(const Event& event) { return Writer::encode(event); }
Json toJson(const Finding& finding) { return Writer::encode(finding); }
Json toJson(const Gap& gap) { return Writer::encode(gap); }
Json toJson(const Peak& peak) { return Writer::encode(peak); }
Json toJson(const Peaks& peaks) { return Writer::encode(peaks); }

std::string dumpJson(const Json& document) {
  if (!document.is_structured()) return dumpOnOneLine(document) + '\n';
  std::string out;
  appendIndented(out, document, 0);
  out += '\n';
  return out;
}

std::string mapToJson(const Map& map) {
  Json document = startDocument(kMapFormat);
  Writer writer(document);
  json::fields(writer, map);
  return dumpJson(document);
}

std::string findingsToJson(const Map& map) {
  Json document = startDocument("vramscope-lint");
  Writer writer(document);
  writer.always("tool_version", map.toolVersion);
  json::findingFields(writer, map);
  return dumpJson(document);
}

}  // namespace vramscope
