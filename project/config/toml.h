#pragma once

// TOML documents whose every value knows its file and line, so that any complaint can name them.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/map.h"

namespace vramscope {

/// A table, a list or a single value. Accessors throw UserError when the value is of another kind.
class Toml {
 public:
  /// Throws UserError, naming `fileName` and the line, for a syntax error or absurd nesting.
  static Toml parse(std::string_view text, const std::string& fileName);
  /// A document of its own that holds only the top-level `key` of the valid document `text`.
  static std::string extract(std::string_view text, std::string_view key);

  const std::string& key() const { return key_; }
  /// "FILE:LINE: KEY", to start a message with.
  std::string where() const;
  [[noreturn]] void fail(const std::string& problem) const;

  bool isString() const { return kind_ == Kind::String; }
  bool isTable() const { return kind_ == Kind::Table; }
  bool isBoolean() const { return kind_ == Kind::Boolean; }

  /// A table's members, in the order of the file.
  const std::vector<Toml>& members() const;
  /// A table's member, or null.
  const Toml* find(std::string_view key) const;
  /// A table's member that must be there.
  const Toml& at(std::string_view key) const;
  /// Fails, with near matches, on the first member that is not among `known`.
  void expectKeys(const std::vector<std::string>& known) const;

  /// A list's items. A lone value counts as a list of one.
  std::vector<Toml> items() const;
  std::vector<std::string> strings() const;
  /// The strings of a table's member; none when it is absent.
  std::vector<std::string> stringsAt(std::string_view key) const;

  const std::string& string() const;
  bool boolean() const;
  /// A number, a boolean, or a string that parseNumber reads.
  Number number() const;

 private:
  friend struct TomlBuilder;
  enum class Kind : uint8_t { Table, List, String, Number, Boolean, Date };

  Kind kind_ = Kind::Table;
  std::string file_;
  unsigned line_ = 0;
  std::string key_;
  std::string string_;
  Number number_;
  std::vector<Toml> children_;
};

}  // namespace vramscope
