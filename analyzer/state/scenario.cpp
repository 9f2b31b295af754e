#include "analyzer/state/scenario.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace vramscope {
namespace {

llvm::StringRef lastPart(llvm::StringRef shape) { return shape.substr(shape.rfind('.') + 1); }

double realOf(const Number& value) {
  return std::visit([](auto number) { return static_cast<double>(number); }, value);
}

Wide integerOf(const std::string& name, const Number& value, Scalar type) {
  if (const double real = realOf(value); real != std::floor(real) || std::abs(real) > 0x1p64)
    throw UserError("the input " + name + " is an integer (" + type.name() +
                    "); give it a whole number");
  const Wide number = std::visit([](auto one) { return static_cast<Wide>(one); }, value);
  if (number < type.min() || number > type.max())
    throw UserError("the input " + name + " cannot be " + toString(number) + ": it is a " +
                    type.name() + (number < 0 ? ", which is never negative" : "") +
                    "; give it a value from " + toString(type.min()) + " to " +
                    toString(type.max()));
  return number;
}

/// Lower for a name that is shorter to say.
int clumsiness(llvm::StringRef text) {
  const bool callsWithArguments = text.count('(') != text.count("()");
  return static_cast<int>(text.count('.') + text.count("->")) + (callsWithArguments ? 2 : 0);
}

}  // namespace

std::vector<Setting> withNumbers(std::vector<Setting> settings, const ir::Units& units) {
  for (Setting& setting : settings) {
    if (setting.enumerator.empty()) continue;
    std::map<int64_t, std::string> found;
    std::set<std::string> all;
    for (const ir::Unit& unit : units) {
      for (const auto& [value, name, owner] : unit.enumerators) {
        const std::string whole = unit.strings[owner] + "::" + unit.strings[name];
        if (("::" + whole).ends_with("::" + setting.enumerator)) found.emplace(value, whole);
        all.insert(unit.strings[name]);
      }
    }
    const std::string what = "the input " + setting.name + ": `" + setting.enumerator + "` ";
    if (found.size() > 1)
      throw UserError(what + "is ambiguous; write " +
                      llvm::join(llvm::make_second_range(found), " or "));
    if (found.empty()) {
      const std::vector<std::string> near =
          nearMatches(setting.enumerator, std::vector(all.begin(), all.end()));
      throw UserError(what + "is not a number, nor an enumerator that the sources use; " +
                      (near.empty() ? "write a number such as 1024, 2^20 or 4GiB"
                                    : "did you mean " + llvm::join(near, " or ") + "?"));
    }
    setting.value = found.begin()->first;
  }
  return settings;
}

bool isNondescript(llvm::StringRef name) {
  return name.starts_with("__") ||
         llvm::is_contained({"", "i", "j", "p", "ptr", "it", "tmp", "temp", "cin"}, name);
}

void Aliases::add(const Spelling& spelling, bool mayBeBest, ir::Position where, int penalty) {
  all.emplace(spelling.text, spelling.function);
  const std::tuple candidate{clumsiness(spelling.text) + penalty, spelling.depth};
  // Of the spellings of one read, a later one is nearer to the value's source.
  if (!mayBeBest || isNondescript(spelling.text) || candidate > rank ||
      (candidate == rank && where != at))
    return;
  rank = candidate;
  best = spelling.text;
  function = spelling.function.str();
  at = where;
}

Scenario::Path Scenario::parse(llvm::StringRef text) {
  Path path;
  text = text.ltrim(" *&");
  text.consume_front("this->");
  while (!text.empty()) {
    if (text.consume_front("->")) {
      path.shape += '.';
    } else if (text.front() == '[') {
      size_t end = 0;
      for (int depth = 0; end < text.size() && (end == 0 || depth > 0); ++end)
        depth += static_cast<int>(text[end] == '[') - static_cast<int>(text[end] == ']');
      int64_t index = 0;
      const bool literal = !text.slice(1, end - 1).trim().getAsInteger(0, index);
      path.indexesRoot |= path.shape.find('.') == std::string::npos;
      path.indices.push_back(literal ? std::optional(index) : std::nullopt);
      path.shape += "[]";
      text = text.drop_front(end);
    } else {
      if (text.front() != ' ') path.shape += text.front();
      text = text.drop_front();
    }
  }
  return path;
}

Scenario::Scenario(std::span<const Setting> settings) : settings_(settings) {
  for (const Setting& setting : settings) {
    const llvm::StringRef name = setting.name;
    const size_t scope = name.take_front(name.find_first_of("[(")).rfind("::");
    const bool narrowed = scope != llvm::StringRef::npos;
    states_.push_back({narrowed ? name.take_front(scope).trim().str() : "",
                       parse(narrowed ? name.drop_front(scope + 2) : name)});
    endings_.insert(lastPart(states_.back().path.shape));
  }
}

bool Scenario::mayName(llvm::StringRef text) const {
  if (settings_.empty()) return false;
  const Path path = parse(text);
  // `p[i]` may be a parameter's name for the caller's `a.b[i]`.
  return endings_.contains(lastPart(path.shape)) || path.indexesRoot;
}

const Setting* Scenario::find(const Spelling& spelling, std::optional<int64_t> element) {
  Path path = parse(spelling.text);
  if (element && path.indexesRoot) path.indices.front() = element;
  const Setting* best = nullptr;
  int bestPrecision = 0;
  for (auto [setting, state] : llvm::zip(settings_, states_)) {
    if (state.path.shape != path.shape) continue;
    if (!state.function.empty() && spelling.function != state.function &&
        !spelling.function.ends_with("::" + state.function) &&
        !spelling.function.starts_with(state.function + "::"))
      continue;
    int precision = state.function.empty() ? 0 : 1;
    for (const auto& [wanted, index] : llvm::zip(state.path.indices, path.indices))
      if (wanted) precision = wanted == index && precision >= 0 ? precision + 1 : -1;
    state.matched = true;
    if (precision < bestPrecision) continue;
    best = &setting;
    bestPrecision = precision;
  }
  return best;
}

Value Scenario::use(const Setting& setting, Scalar type, Terms& terms, Symbol symbol) {
  stateOf(setting).used = true;
  if (type.kind == Scalar::Float && setting.upTo)
    throw UserError("the input " + setting.name + " is a " + type.name() +
                    ", and only an integer takes a range; give it one value");
  if (type.kind == Scalar::Float) return terms.real(realOf(setting.value), type);
  const Wide low = integerOf(setting.name, setting.value, type);
  if (!setting.upTo) return terms.constant(low, type);
  symbol.isRanged = true;
  return terms.symbol(std::move(symbol), type, low, integerOf(setting.name, *setting.upTo, type));
}

void Scenario::settleBareNames(InputCatalog& catalog) const {
  for (const Setting& setting : settings_) {
    const std::string& name = setting.name;
    if (setting.source != "scenario" ||
        !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
      continue;
    std::map<std::string, std::vector<Aliases*>> fitting;
    std::string own;
    for (auto& [origin, input] : catalog.aliases) {
      const auto spells = [&](const auto& alias) { return alias.first == name; };
      const bool isMember = input.best != name && lastPart(parse(input.best).shape) == name;
      if (input.source == Source::Lost || input.best.empty() ||
          (input.isPointer && input.best != name) ||
          (!isMember && llvm::none_of(input.all, spells)))
        continue;
      const bool isLocal =
          input.best == name && input.source != Source::Parameter && !input.function.empty();
      const std::string full = isLocal ? input.function + "::" + name : input.best;
      fitting[full].push_back(&input);
      if (full == name) own = full;
    }
    if (own.empty() && fitting.size() > 1)
      throw UserError("the input " + name +
                      " fits several: " + llvm::join(llvm::make_first_range(fitting), ", ") +
                      "; write one of these names");
    for (const auto& [full, inputs] : fitting)
      for (Aliases* input : inputs)
        if (own.empty() || full == own)
          input->all.emplace(name, "");
        else
          std::erase_if(input->all, [&](const auto& alias) { return alias.first == name; });
    if (!fitting.empty()) catalog.settled.insert(name);
  }
}

void Scenario::merge(const Scenario& other) {
  for (auto [state, found] : llvm::zip(states_, other.states_)) {
    state.matched |= found.matched;
    state.used |= found.used;
    state.overruled |= found.overruled;
  }
}

std::vector<std::string> Scenario::warnings(const std::string& nothing) const {
  const std::vector<std::string> names(known_.begin(), known_.end());
  std::vector<std::string> messages;
  for (const auto [setting, state] : llvm::zip(settings_, states_)) {
    if (setting.source != "scenario" || state.used) continue;
    if (state.overruled) {
      messages.push_back("the input " + setting.name +
                         " has no effect: the source gives it another value");
    } else if (!state.matched && !known_.contains(setting.name)) {
      const std::vector<std::string> near = nearMatches(setting.name, names);
      messages.push_back("the input " + setting.name + " matches " + nothing +
                         (near.empty() ? "" : "; did you mean " + llvm::join(near, " or ") + "?"));
    }
  }
  return messages;
}

}  // namespace vramscope
