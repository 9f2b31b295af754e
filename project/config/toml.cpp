#include "project/config/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "project/config/quantity.h"
#include "support/error.h"
#include "support/fault.h"
#include "support/suggest.h"

namespace vramscope {

/// No config or manifest comes near it.
constexpr unsigned kMaxDepth = 64;

struct TomlBuilder {
  const std::string& file;

  Toml build(const toml::node& node, std::string_view key, unsigned depth = 0) const {
    Toml result;
    result.file_ = file;
    result.line_ = node.source().begin.line;
    result.key_ = key;
    if (depth > kMaxDepth) result.fail("nested more than " + std::to_string(kMaxDepth) + " deep");
    if (const toml::table* table = node.as_table()) {
      for (const auto& [name, member] : *table)
        result.children_.push_back(build(member, name, depth + 1));
      std::ranges::stable_sort(result.children_, {}, &Toml::line_);
    } else if (const toml::array* list = node.as_array()) {
      result.kind_ = Toml::Kind::List;
      for (const toml::node& item : *list) result.children_.push_back(build(item, key, depth + 1));
    } else {
      setScalar(result, node);
    }
    return result;
  }

  static void setScalar(Toml& result, const toml::node& node) {
    if (const auto* text = node.as_string()) {
      result.kind_ = Toml::Kind::String;
      result.string_ = text->get();
    } else if (const auto* flag = node.as_boolean()) {
      result.kind_ = Toml::Kind::Boolean;
      result.number_ = int64_t{flag->get() ? 1 : 0};
    } else if (const auto* whole = node.as_integer()) {
      result.kind_ = Toml::Kind::Number;
      result.number_ = whole->get();
    } else if (const auto* real = node.as_floating_point()) {
      if (!std::isfinite(real->get())) result.fail("expected a finite number");
      result.kind_ = Toml::Kind::Number;
      result.number_ = normalized(real->get());
    } else {
      result.kind_ = Toml::Kind::Date;
    }
  }
};

namespace {

/// toml++ limits the nesting of brackets, but recurses once for each dot of a key.
unsigned stackFor(std::string_view text) {
  constexpr size_t kBase = size_t{8} << 20U;
  constexpr size_t kPerDot = 1024;
  constexpr size_t kMost = size_t{1} << 30U;
  return std::min(kBase + kPerDot * std::ranges::count(text, '.'), kMost);
}

std::string lineOf(std::string_view text, unsigned number) {
  constexpr size_t kShown = 120;
  std::istringstream lines{std::string(text)};
  std::string line;
  for (unsigned i = 0; i < number; ++i) std::getline(lines, line);
  return line.substr(0, std::min(line.find('\r'), kShown));
}

}  // namespace

Toml Toml::parse(std::string_view text, const std::string& fileName) {
  try {
    const Activity activity("reading " + fileName);
    Toml document;
    Worker(stackFor(text), [&] {
      document = TomlBuilder{fileName}.build(toml::parse(text), "");
    }).join();
    return document;
  } catch (const toml::parse_error& error) {
    const unsigned line = error.source().begin.line;
    throw UserError(fileName + ":" + std::to_string(line) + ": not valid TOML: " +
                    std::string(error.description()) + "\n    " + lineOf(text, line) +
                    "\n  Text, sizes with a unit, and names with brackets or colons go in straight "
                    "double quotes.");
  }
}

std::string Toml::extract(std::string_view text, std::string_view key) {
  toml::table document = toml::parse(text);
  for (auto it = document.begin(); it != document.end();)
    it = it->first == key ? std::next(it) : document.erase(it);
  std::ostringstream out;
  out << document;
  return out.str();
}

std::string Toml::where() const {
  return key_.empty() ? file_ : file_ + ":" + std::to_string(line_) + ": " + key_;
}

void Toml::fail(const std::string& problem) const { throw UserError(where() + ": " + problem); }

const std::vector<Toml>& Toml::members() const {
  if (!isTable()) fail("expected a table, as in [" + key_ + "]");
  return children_;
}

const Toml* Toml::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Toml::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Toml& Toml::at(std::string_view key) const {
  const Toml* member = find(key);
  if (member == nullptr) fail("`" + std::string(key) + "` is missing");
  return *member;
}

void Toml::expectKeys(const std::vector<std::string>& known) const {
  for (const Toml& member : members())
    if (std::ranges::find(known, member.key_) == known.end())
      member.fail("unknown key; " + suggest(member.key_, known));
}

std::vector<Toml> Toml::items() const {
  return kind_ == Kind::List ? children_ : std::vector{*this};
}

std::vector<std::string> Toml::strings() const {
  std::vector<std::string> result;
  for (const Toml& item : items()) result.push_back(item.string());
  return result;
}

std::vector<std::string> Toml::stringsAt(std::string_view key) const {
  const Toml* member = find(key);
  return member == nullptr ? std::vector<std::string>{} : member->strings();
}

const std::string& Toml::string() const {
  if (kind_ != Kind::String) fail("expected text in quotes");
  return string_;
}

bool Toml::boolean() const {
  if (!isBoolean()) fail("expected true or false, without quotes");
  return std::get<int64_t>(number_) != 0;
}

Number Toml::number() const {
  if (kind_ == Kind::String) return parseNumber(string_, where());
  if (kind_ != Kind::Number && !isBoolean()) fail("expected a number");
  return number_;
}

}  // namespace vramscope
