// The arguments of `main`, and getopt and getopt_long as the GNU C library has them.

#include <algorithm>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

/// The layout of `struct option`.
enum Member : uint8_t { kName = 0, kHasArgument = 8, kFlag = 16, kValue = 24, kOptionBytes = 32 };
enum Takes : uint8_t { kNone, kRequired, kOptional };

/// The scanner's variables, of which a program can name only the first.
constexpr std::array<std::pair<const char*, int>, 4> kInitialState = {
    {{"optind", 1},
     {"getopt's letter", 0},
     {"getopt's first operand", 1},
     {"getopt's last operand", 1}}};

struct LongOption {
  std::string name;
  Wide takes;
  Value flag;
  Value value;
};

/// One call. It reads the scanner's state from memory, and writes it back.
class OptionScanner {
 public:
  OptionScanner(ModelContext& context, const Call& call)
      : context_(context), terms_(context.terms), call_(call) {}

  /// Null if anything that it reads is not known.
  Value run() {
    if (!readArguments() || !readState()) return nullptr;
    // Short options work even where the table of long ones lacks its end.
    const auto isLong = [](const Word& word) { return word.text.starts_with("--"); };
    if ((llvm::any_of(words_, isLong) || memberName(context_, call_) == "getopt_long_only") &&
        !readLongOptions())
      return nullptr;
    const Value result = next();
    for (const auto [index, word] : llvm::enumerate(words_))
      context_.store.store(slot(index), word.pointer);
    context_.store.store(variable("optarg"), argument_);
    for (const auto& [name, number] : state())
      context_.store.store(variable(name), terms_.constant(*number, kInt));
    return result;
  }

  void forget() {
    for (const auto& [name, number] : state()) context_.store.havoc(call_.node, variable(name), 1);
    for (const char* name : {"optarg", "optopt"})
      context_.store.havoc(call_.node, variable(name), 1);
    // A long option may set a flag.
    readLongOptions();
    for (const LongOption& option : longOptions_) context_.store.havoc(call_.node, option.flag, 1);
  }

 private:
  struct Word {
    Value pointer;
    std::string text;
    bool isOption() const { return text.size() > 1 && text[0] == '-'; }
  };

  std::array<std::pair<const char*, size_t*>, 4> state() {
    return {{{kInitialState[0].first, &index_},
             {kInitialState[1].first, &letter_},
             {kInitialState[2].first, &firstOperand_},
             {kInitialState[3].first, &lastOperand_}}};
  }
  Value variable(const char* name) { return context_.engine.libraryVariable(name); }
  Value slot(size_t index) {
    return terms_.advance(call_.arguments[1], static_cast<int64_t>(index) * kPointerBytes);
  }
  Value code(int number) { return terms_.constant(number, kInt); }

  bool readArguments() {
    const std::optional<Wide> count = integerArgument(context_, call_, 0);
    const Text letters = textAt(context_, call_.arguments[2]);
    if (!count || !letters) return false;
    letters_ = *letters;
    if (letters_.starts_with('+') || letters_.starts_with('-')) {
      order_ = letters_[0];
      letters_.erase(0, 1);
    }
    while (words_.size() < *count) {
      const Value pointer = context_.store.loadPointer(slot(words_.size()), 1, "");
      const Text text = textAt(context_, pointer);
      if (!text) return false;
      words_.push_back({pointer, *text});
    }
    return true;
  }

  bool readState() {
    for (const auto& [name, number] : state()) {
      const Value value = context_.store.loadNumber(variable(name), kInt, name);
      if (!value->isConstant() || value->number() < 0) return false;
      *number = value->number();
    }
    if (index_ == 0)
      std::tie(index_, letter_, firstOperand_, lastOperand_) = std::tuple(1, 0, 1, 1);
    return index_ <= words_.size() &&
           (letter_ == 0 || (index_ < words_.size() && letter_ < words_[index_].text.size()));
  }

  bool readLongOptions() {
    longOptions_.clear();
    if (call_.arguments.size() <= 3 || call_.arguments[3]->isConstant()) return true;
    for (Value at = call_.arguments[3];; at = terms_.advance(at, kOptionBytes)) {
      const Value name = context_.store.loadPointer(terms_.advance(at, kName), 1, "");
      if (name->isConstant()) return true;
      const Text text = textAt(context_, name);
      const Value takes = context_.store.loadNumber(terms_.advance(at, kHasArgument), kInt, "");
      const Value flag = context_.store.loadPointer(terms_.advance(at, kFlag), 0, "");
      if (!text || !takes->isConstant() || flag->is(Form::Choice)) return false;
      longOptions_.push_back({*text, takes->number(), flag,
                              context_.store.loadNumber(terms_.advance(at, kValue), kInt, "")});
    }
  }

  /// Moves the operands that were passed over behind the options that followed them.
  void gatherOperands() {
    if (firstOperand_ != lastOperand_) {
      std::rotate(words_.data() + firstOperand_, words_.data() + lastOperand_,
                  words_.data() + index_);
      firstOperand_ += index_ - lastOperand_;
    } else {
      firstOperand_ = index_;
    }
    lastOperand_ = index_;
  }

  Value next() {
    if (letter_ != 0) return shortOption();
    lastOperand_ = std::min(lastOperand_, index_);
    firstOperand_ = std::min(firstOperand_, index_);
    if (order_ == 0) {
      gatherOperands();
      while (index_ < words_.size() && !words_[index_].isOption()) ++index_;
      lastOperand_ = index_;
    }
    if (index_ < words_.size() && words_[index_].text == "--") {
      ++index_;
      gatherOperands();
      index_ = lastOperand_ = words_.size();
    }
    if (index_ == words_.size()) {
      if (firstOperand_ != lastOperand_) index_ = firstOperand_;
      return code(-1);
    }
    if (!words_[index_].isOption()) {
      if (order_ == '+') return code(-1);
      argument_ = words_[index_++].pointer;
      return code(1);
    }
    const std::string& text = words_[index_].text;
    if (call_.arguments.size() > 3 && text[1] == '-') return longOption(2);
    const bool isLetter = letters_.find(text[1]) != std::string::npos;
    if (memberName(context_, call_) == "getopt_long_only" &&
        (!isLetter || (text.size() > 2 && !candidates(text.substr(1)).empty())))
      return longOption(1);
    letter_ = 1;
    return shortOption();
  }

  Value refuse(Value option, bool lacksArgument) {
    context_.store.store(variable("optopt"), option);
    return code(lacksArgument && letters_.starts_with(':') ? ':' : '?');
  }

  Value shortOption() {
    const Word& word = words_[index_];
    const char letter = word.text[letter_++];
    const size_t at = letter == ':' ? std::string::npos : letters_.find(letter);
    const llvm::StringRef marks =
        at == std::string::npos ? "" : llvm::StringRef(letters_).substr(at + 1);
    const bool attached = letter_ < word.text.size();
    if (attached && marks.starts_with(":"))
      argument_ = terms_.advance(word.pointer, static_cast<int64_t>(letter_));
    if (!attached || marks.starts_with(":")) {
      letter_ = 0;
      ++index_;
    }
    if (at == std::string::npos) return refuse(code(letter), false);
    if (!attached && marks.starts_with(":") && !marks.starts_with("::")) {
      if (index_ == words_.size()) return refuse(code(letter), true);
      argument_ = words_[index_++].pointer;
    }
    return code(letter);
  }

  /// The options that `name` or `name=value` may mean: one of that name, or those that start so.
  llvm::SmallVector<const LongOption*> candidates(llvm::StringRef text) const {
    const llvm::StringRef name = text.split('=').first;
    llvm::SmallVector<const LongOption*> found;
    for (const LongOption& option : longOptions_) {
      if (option.name == name) return {&option};
      const bool repeats = !found.empty() && found[0]->takes == option.takes &&
                           found[0]->flag == option.flag && found[0]->value == option.value;
      if (option.name.starts_with(name) && !repeats) found.push_back(&option);
    }
    return found;
  }

  Value longOption(size_t dashes) {
    const Word& word = words_[index_++];
    const auto found = candidates(llvm::StringRef(word.text).drop_front(dashes));
    if (found.size() != 1) return refuse(code(0), false);
    const LongOption& option = *found[0];
    if (const size_t equals = word.text.find('='); equals != std::string::npos) {
      if (option.takes == kNone) return refuse(option.value, false);
      argument_ = terms_.advance(word.pointer, static_cast<int64_t>(equals) + 1);
    } else if (option.takes == kRequired) {
      if (index_ == words_.size()) return refuse(option.value, true);
      argument_ = words_[index_++].pointer;
    }
    context_.store.store(call_.arguments[4], code(static_cast<int>(&option - longOptions_.data())));
    context_.store.store(option.flag, option.value);
    return option.flag->isConstant() ? option.value : code(0);
  }

  ModelContext& context_;
  Terms& terms_;
  const Call& call_;
  std::vector<Word> words_;
  std::string letters_;
  char order_ = 0;  ///< '+' stops at an operand, and '-' yields it; otherwise it is passed over.
  std::vector<LongOption> longOptions_;
  size_t index_ = 1;
  size_t letter_ = 0;  ///< The next one of a word of several; else 0.
  size_t firstOperand_ = 1;
  size_t lastOperand_ = 1;
  Value argument_ = terms_.size(0);
};

Value scanOptions(ModelContext& context, const Call& call) {
  OptionScanner scanner(context, call);
  const Value result = scanner.run();
  if (result == nullptr) scanner.forget();
  return result;
}

}  // namespace

std::pair<Value, Value> commandLine(ModelContext& context, std::span<const std::string> words) {
  Terms& terms = context.terms;
  const auto count = static_cast<int64_t>(words.size()) + 1;
  const Value argv = context.store.create({.storage = Storage::Heap,
                                           .isArray = true,
                                           .size = terms.size((count + 1) * kPointerBytes),
                                           .fill = terms.size(0),
                                           .name = "argv"});
  for (int64_t i = 0; i < count; ++i)
    context.store.store(terms.advance(argv, i * kPointerBytes),
                        newText(context, i == 0 ? "./a.out" : words[i - 1]));
  for (const auto& [name, number] : kInitialState)
    context.store.store(context.engine.libraryVariable(name), terms.constant(number, kInt));
  return {terms.constant(count, kInt), argv};
}

void addOptionModels(ModelTable& table) {
  addModels(table, "", {"getopt", "getopt_long", "getopt_long_only"}, scanOptions);
}

}  // namespace vramscope
