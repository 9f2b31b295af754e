// The usual parts of Boost.Program_options, whose own parser is compiled, as plain C++ that
// vramscope can run. It has the default style. A unit that needs more is read with Boost's header.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace boost {
namespace program_options {
// Nothing here links with a unit that has seen Boost's own classes.
inline namespace stand_in {

struct error : std::logic_error {
  using std::logic_error::logic_error;
};
struct unknown_option : error {
  unknown_option() : error("unrecognised option") {}
};
struct required_option : error {
  required_option() : error("an option is required but missing") {}
};

namespace detail {

template <class T>
void convert(const std::string& word, T& value, bool isSet) {
  std::istringstream text(word);
  char rest;
  if (isSet || !(text >> value) || text >> rest) throw error("invalid value");
}

inline void convert(const std::string& word, std::string& value, bool isSet) {
  if (isSet) throw error("an option is given twice");
  value = word;
}

inline void convert(const std::string& word, bool& value, bool isSet) {
  std::string lower;
  for (const char c : word) lower.push_back(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  value = lower.empty() || lower == "on" || lower == "yes" || lower == "1" || lower == "true";
  if (isSet || !(value || lower == "off" || lower == "no" || lower == "0" || lower == "false"))
    throw error("invalid value");
}

template <class T>
void convert(const std::string& word, std::vector<T>& values, bool isSet) {
  if (!isSet) values.clear();
  T value{};
  convert(word, value, false);
  values.push_back(value);
}

template <class T>
struct notifier {
  virtual void tell(const T&) {}
};

template <class T, class Callback>
struct calling_notifier : notifier<T> {
  explicit calling_notifier(Callback given) : callback(given) {}
  void tell(const T& value) override { callback(value); }
  Callback callback;
};

}  // namespace detail

/// An option that takes no value is this class itself. A variables_map has copies of its own.
class value_semantic {
 public:
  virtual ~value_semantic() = default;
  virtual value_semantic* copy() const { return new value_semantic(*this); }
  virtual void take(const std::string&) {}
  virtual void takeNone() {
    if (isGiven) throw error("an option is given twice");
  }
  virtual void notify() const {}

  unsigned fewestWords = 0;
  unsigned mostWords = 0;
  bool isRequired = false;
  bool hasDefault = false;
  bool isGiven = false;
};

template <class T>
class typed_value : public value_semantic {
 public:
  explicit typed_value(T* variable) : variable_(variable) { fewestWords = mostWords = 1; }

  typed_value* default_value(const T& usual, const std::string& = "") {
    value = usual;
    hasDefault = true;
    return this;
  }
  typed_value* implicit_value(const T& meant, const std::string& = "") {
    implicit_ = meant;
    fewestWords = 0;
    return this;
  }
  typed_value* multitoken() {
    mostWords = ~0U;
    return this;
  }
  typed_value* required() {
    isRequired = true;
    return this;
  }
  template <class Callback>
  typed_value* notifier(Callback callback) {
    notifier_ = new detail::calling_notifier<T, Callback>(callback);
    return this;
  }
  typed_value* value_name(const std::string&) { return this; }

  value_semantic* copy() const override { return new typed_value(*this); }
  void take(const std::string& word) override { detail::convert(word, value, isGiven); }
  void takeNone() override {
    if (mostWords == 0) value_semantic::takeNone();
    value = implicit_;
  }
  void notify() const override {
    if (variable_) *variable_ = value;
    if (notifier_) notifier_->tell(value);
  }

  T value{};

 private:
  T implicit_{};
  T* variable_;
  detail::notifier<T>* notifier_ = nullptr;
};

template <class T>
typed_value<T>* value(T* variable = nullptr) {
  return new typed_value<T>(variable);
}

inline typed_value<bool>* bool_switch(bool* variable = nullptr) {
  typed_value<bool>* made = value(variable)->default_value(false)->implicit_value(true);
  made->mostWords = 0;
  return made;
}

class variable_value {
 public:
  bool empty() const { return !semantic || !(semantic->isGiven || semantic->hasDefault); }
  bool defaulted() const { return !empty() && !semantic->isGiven; }
  template <class T>
  const T& as() const {
    if (empty()) throw std::bad_cast();
    return static_cast<const typed_value<T>*>(semantic)->value;
  }

  std::string name;  ///< For an option with a letter alone, that with its dash.
  std::string letter;
  value_semantic* semantic = nullptr;
};

class options_description {
 public:
  struct Adder {
    Adder& operator()(const char* names, const char*) { return (*this)(names, new value_semantic); }
    Adder& operator()(const char* names, value_semantic* semantic, const char* = "") {
      const std::string both = names;
      const size_t comma = both.find(',');
      const std::string letter = comma < both.size() ? both.substr(comma + 1) : "";
      owner->options.push_back({comma == 0 ? "-" + letter : both.substr(0, comma), letter, semantic});
      return *this;
    }
    options_description* owner;
  };

  options_description(unsigned = 0, unsigned = 0) {}
  options_description(const std::string&, unsigned = 0, unsigned = 0) {}

  Adder add_options() { return {this}; }
  options_description& add(const options_description& more) {
    for (const variable_value& option : more.options) options.push_back(option);
    return *this;
  }
  friend std::ostream& operator<<(std::ostream& out, const options_description&) { return out; }

  /// A long name may be cut short, as far as it stays the only one.
  const variable_value& find(const std::string& name, bool isLetter) const {
    const variable_value* found = nullptr;
    unsigned beginnings = 0;
    for (const variable_value& option : options) {
      if ((isLetter ? option.letter : option.name) == name) return option;
      if (isLetter || option.name.substr(0, name.size()) != name) continue;
      found = &option;
      ++beginnings;
    }
    if (beginnings == 0) throw unknown_option();
    if (beginnings > 1) throw error("an option is ambiguous");
    return *found;
  }

  std::vector<variable_value> options;
};

class positional_options_description {
 public:
  positional_options_description& add(const char* name, int most) {
    if (most < 0) rest = name;
    for (int i = 0; i < most; ++i) names.push_back(name);
    return *this;
  }

  std::vector<std::string> names;
  std::string rest;
};

struct parsed_options {
  struct Use {
    const variable_value* option;
    std::vector<std::string> words;
  };
  const options_description* description = nullptr;
  std::vector<Use> uses;
};

class command_line_parser {
 public:
  command_line_parser(int count, const char* const* words) : count_(count), words_(words) {}

  command_line_parser& options(const options_description& description) {
    options_ = &description;
    return *this;
  }
  command_line_parser& positional(const positional_options_description& description) {
    positional_ = &description;
    return *this;
  }

  parsed_options run() {
    bool isPastOptions = false;
    while (next_ < count_) {
      const std::string word = words_[next_++];
      if (isPastOptions || !isOption(word))
        takePositional(word);
      else if (word == "--")
        isPastOptions = true;
      else if (word[1] == '-')
        takeLong(word.substr(2));
      else
        takeLetters(word.substr(1));
    }
    parsed_.description = options_;
    return parsed_;
  }

 private:
  static bool isOption(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

  void takePositional(const std::string& word) {
    if (!positional_) return;
    const size_t place = places_++;
    const std::string& name =
        place < positional_->names.size() ? positional_->names[place] : positional_->rest;
    if (name.empty()) throw error("too many positional options");
    parsed_.uses.push_back({&options_->find(name, false), {word}});
  }

  void takeLong(const std::string& word) {
    const size_t sign = word.find('=');
    if (sign == word.size() - 1) throw error("a value is missing");
    takeWords(options_->find(word.substr(0, sign), false),
              sign < word.size() ? word.substr(sign + 1) : "");
  }

  void takeLetters(const std::string& word) {
    for (size_t i = 0; i < word.size(); ++i) {
      const variable_value& option = options_->find(word.substr(i, 1), true);
      if (option.semantic->mostWords != 0) return takeWords(option, word.substr(i + 1));
      takeWords(option, "");
    }
  }

  /// A word that is needed may look like an option, as a negative number does, but not be one.
  bool isValue(const std::string& word, bool isNeeded) const {
    for (const variable_value& option : options_->options)
      if (!option.letter.empty() && word == "-" + option.letter) return false;
    return isNeeded || !isOption(word);
  }

  void takeWords(const variable_value& option, const std::string& adjacent) {
    const size_t fewest = option.semantic->fewestWords;
    const size_t most = option.semantic->mostWords;
    std::vector<std::string> words;
    if (!adjacent.empty()) words.push_back(adjacent);
    while (next_ < count_ && words.size() < most && isValue(words_[next_], words.size() < fewest))
      words.push_back(words_[next_++]);
    if (words.size() < fewest || words.size() > most) throw error("a wrong number of values");
    parsed_.uses.push_back({&option, words});
  }

  parsed_options parsed_;
  int count_;
  const char* const* words_;
  int next_ = 1;
  size_t places_ = 0;
  const options_description* options_ = nullptr;
  const positional_options_description* positional_ = nullptr;
};

inline parsed_options parse_command_line(int count, const char* const* words,
                                         const options_description& description) {
  return command_line_parser(count, words).options(description).run();
}

class variables_map {
 public:
  const variable_value& operator[](const std::string& name) const {
    for (const variable_value& option : options)
      if (option.name == name) return option;
    return none_;
  }
  size_t count(const std::string& name) const { return (*this)[name].empty() ? 0 : 1; }
  void notify() const {
    for (const variable_value& option : options)
      if (option.semantic->isRequired && option.empty()) throw required_option();
    for (const variable_value& option : options)
      if (!option.empty()) option.semantic->notify();
  }

  std::vector<variable_value> options;  ///< By name, which is the order of `notify`.

 private:
  variable_value none_;
};

/// What an earlier call has stored stays, unless it was a default.
inline void store(const parsed_options& parsed, variables_map& variables) {
  std::vector<variable_value>& known = variables.options;
  for (const variable_value& option : parsed.description->options) {
    const value_semantic* earlier = variables[option.name].semantic;
    if (earlier && earlier->isGiven) continue;
    value_semantic* own = option.semantic->copy();
    for (const parsed_options::Use& use : parsed.uses) {
      if (use.option != &option) continue;
      if (use.words.empty()) own->takeNone();
      for (const std::string& word : use.words) {
        own->take(word);
        own->isGiven = true;
      }
      own->isGiven = true;
    }
    size_t place = 0;
    while (place < known.size() && known[place].name < option.name) ++place;
    if (!earlier) {
      known.push_back(option);
      for (size_t i = known.size() - 1; i > place; --i) known[i] = known[i - 1];
    }
    if (!earlier || own->isGiven || !earlier->hasDefault)
      known[place] = {option.name, option.letter, own};
  }
}

inline void notify(const variables_map& variables) { variables.notify(); }

}  // namespace stand_in
}  // namespace program_options
}  // namespace boost
