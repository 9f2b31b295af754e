// The count's unknowns: each gets the scenario's value, if it has one under any name that the
// survey noted.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/state/inputs.h"
#include "support/error.h"

namespace vramscope {
namespace {

/// `p=0` and `p=1` say whether a pointer is set; `*p`, or any other number, what it points to.
bool isForPointee(const Setting& setting) {
  return llvm::StringRef(setting.name).contains('*') ||
         std::visit([](auto number) { return number != 0 && number != 1; }, setting.value);
}

class ScenarioInputs final : public Inputs {
 public:
  using Inputs::Inputs;

  bool setsElements() const override { return workspace_.scenario.setsElements(); }

  Value observe(const ir::Node& node, Value value) override {
    if (node.text == 0 || value->points || value == terms_.nothing()) return value;
    const auto [nameable, isNew] = nameable_.try_emplace(program_.idOf(node));
    if (isNew)
      nameable->second = node.at.file != 0 && workspace_.scenario.mayName(program_.text(node.text));
    if (!nameable->second) return value;
    const auto [entry, first] = settingAt_.try_emplace(stack_.pathTo(node));
    if (first)
      for (const Spelling& spelling : stack_.spellings(program_.text(node.text), false))
        if (const Setting* found = workspace_.scenario.find(spelling)) entry->second = found;
    const Setting* setting = entry->second;
    if (setting == nullptr) return value;
    // Once an input has been born with the setting, what else has its name is computed from it.
    if (!value->isKnown() && born_.contains(setting)) return value;
    if (setting->upTo) return withinRange(node, *setting, value);
    if (value->varies) return value;
    if (value->isKnown()) {
      if (value->real() !=
          std::visit([](auto number) { return static_cast<double>(number); }, setting->value))
        workspace_.scenario.overruled(*setting);
      return value;
    }
    if (isOtherValue(*setting, value)) return value;
    catalog_.boundByName[setting->name] = {setting->name, value->type.name(),
                                           program_.location(node.at), setting->value,
                                           setting->source};
    return workspace_.scenario.use(*setting, value->type, terms_);
  }

  void observeName(const ir::Node& node, Value value) override {
    catalog_.values.try_emplace(stack_.keyOf(node), value);
  }

  void rejectDivision(const ir::Node& division) override {
    if (!workspace_.scenario.hasOwnValues()) return;
    const ir::StringId divisor = program_.node(program_.children(division)[1]).text;
    throw UserError(
        "with these inputs, " + program_.text(division.at.file) + ":" +
        std::to_string(division.at.line) + " divides by zero" +
        (divisor != 0 ? ": " + stack_.spellings(program_.text(divisor), true).back().text + " is 0"
                      : "") +
        "; correct the scenario");
  }

  std::optional<std::string> givenText(const ir::Node& node, const std::string& name) override {
    const Setting* setting = workspace_.scenario.find({name});
    if (setting == nullptr || setting->source == "device" || setting->upTo) return std::nullopt;
    const bool real = std::holds_alternative<double>(setting->value);
    const Scalar type = real                                              ? kDouble
                        : std::holds_alternative<int64_t>(setting->value) ? kLong
                                                                          : kSize;
    catalog_.boundByName[name] = {name, type.name(), program_.location(node.at), setting->value,
                                  setting->source};
    const Value value = workspace_.scenario.use(*setting, type, terms_);
    return real ? toString(value->real()) : toString(value->number());
  }

  const std::vector<std::string>* commandLine() const override { return workspace_.arguments; }
  WorkingFolder* folder() const override { return workspace_.folder.get(); }

  Value settingFor(llvm::function_ref<Value()> input) override {
    if (folder() == nullptr || !workspace_.scenario.hasOwnValues()) return nullptr;
    const llvm::SaveAndRestore all(dataTouches_);
    const llvm::SaveAndRestore own(ownTouches_);
    const Value made = input();
    return made->isKnown() || (made->is(Form::Symbol) && terms_.symbolOf(made).isRanged) ? made
                                                                                         : nullptr;
  }

 private:
  /// Whether a value only has the name of an input, and is computed from others.
  bool isOtherValue(const Setting& setting, Value value) {
    if (!catalog_.settled.contains(setting.name)) return false;
    Terms::SymbolSet symbols;
    terms_.collectSymbols(value, symbols);
    return llvm::all_of(symbols, [&](SymbolId id) { return isGiven(terms_.symbolAt(id).source); });
  }

  Value withinRange(const ir::Node& node, const Setting& setting, Value value) {
    if (value->isKnown() || isOtherValue(setting, value)) return value;
    Terms::SymbolSet symbols;
    terms_.collectSymbols(value, symbols);
    if (llvm::all_of(symbols, [&](SymbolId id) { return terms_.symbolAt(id).isRanged; }))
      return value;
    Value& ranged = ranged_[{&setting, value->bare}];
    if (ranged != nullptr) return ranged;
    ranged =
        workspace_.scenario.use(setting, value->type, terms_,
                                {.name = setting.name, .source = Source::Unseen, .at = node.at});
    if (ranged->low <= value->low && value->high <= ranged->high) ranged = value;
    return ranged;
  }

  Value mintNumber(Symbol symbol, Scalar type, std::optional<int64_t> element) override {
    // What only library code reads has no spelling but the name that it was made under.
    if (!isFromLoop(symbol.source) && !symbol.isPointer &&
        workspace_.scenario.mayName(symbol.name) && !catalog_.aliases.contains(symbol.origin))
      catalog_.aliases[symbol.origin].add({symbol.name, "", 0}, true, symbol.at);
    if (const auto known = catalog_.aliases.find(symbol.origin); known != catalog_.aliases.end()) {
      catalog_.types[symbol.origin] = type;
      const Setting* setting = nullptr;
      for (const auto& [text, function] : known->second.all) {
        const Setting* found = workspace_.scenario.find({text, function}, element);
        if (found != nullptr && symbol.isPointer && isForPointee(*found)) continue;
        // Of two names for one value, the later setting holds; one that names its function beats
        // both.
        auto rank = [](const Setting* one) {
          return std::pair(one->name.find("::") != std::string::npos, one);
        };
        if (found != nullptr && (setting == nullptr || rank(found) > rank(setting)))
          setting = found;
      }
      if (setting != nullptr) {
        born_.insert(setting);
        if (!setting->upTo) catalog_.bound[symbol.origin] = {setting->value, setting->source};
        return workspace_.scenario.use(*setting, type, terms_, std::move(symbol));
      }
    }
    const Nullness nullness = catalog_.pointers.lookup(symbol.origin);
    if (symbol.isPointer && symbol.source == Source::Parameter && nullness != Nullness::Unknown)
      return terms_.constant(nullness == Nullness::Set ? 1 : 0, kBool);
    return terms_.symbol(std::move(symbol), type);
  }

  Value defaulted(Value input, Wide usual) override {
    catalog_.bound[terms_.symbolOf(input).origin] = {static_cast<int64_t>(usual), "default"};
    return terms_.constant(usual, input->type);
  }

  llvm::DenseMap<std::pair<const Setting*, Value>, Value> ranged_;
  llvm::DenseSet<const Setting*> born_;
  llvm::DenseMap<ir::NodeId, bool> nameable_;
  llvm::DenseMap<PathId, const Setting*> settingAt_;
};

}  // namespace

std::unique_ptr<Inputs> scenarioInputs(const Inputs::Surroundings& around) {
  return std::make_unique<ScenarioInputs>(around);
}

}  // namespace vramscope
