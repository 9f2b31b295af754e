// The survey's unknowns: each is a symbol, and every name that it is read under is noted.

#include "analyzer/state/inputs.h"

namespace vramscope {
namespace {

class SurveyInputs final : public Inputs {
 public:
  using Inputs::Inputs;

  Value observe(const ir::Node& node, Value value) override {
    if (node.text == 0 || value->points || value == terms_.nothing()) return value;

    Value core = value->bare;
    while (core->form == Form::Cast && core->type != kBool) core = core->a;
    if (core->form != Form::Symbol || node.at.file == 0 ||
        !observed_.insert({core->value, program_.idOf(node)}).second)
      return value;
    const Symbol& symbol = terms_.symbolOf(core);
    // What only stands for a large term has no origin, and would share the names of all such.
    if (symbol.source == Source::Turn || symbol.source == Source::Device || symbol.origin == 0)
      return value;
    const llvm::StringRef text = program_.text(node.text);
    // A local copy is one more alias of an input, but a poor name for it. So is a private member.
    const bool plainVariable = text.find_first_of(".>[(") == llvm::StringRef::npos;
    const ir::Node& place =
        program_.node(node.kind == ir::Kind::Load ? program_.children(node)[0] : 0);
    const bool parameter =
        place.kind == ir::Kind::Local && place.value < stack_.top().function->parameterCount;
    const bool poor =
        (plainVariable && symbol.source == Source::Parameter && symbol.shape != 0) || parameter ||

        (text.starts_with("this->") && node.kind == ir::Kind::Load && stack_.top().depth > 1);
    Aliases& aliases = catalog_.aliases[symbol.origin];
    aliases.source = symbol.source;
    const bool behindPointer = symbol.name.starts_with('*') && place.kind == ir::Kind::Load &&
                               place.text == node.text &&
                               program_.type(place.type).kind == ir::TypeKind::Pointer;
    for (Spelling& spelling : stack_.spellings(text, false)) {
      if (behindPointer) spelling.text.insert(0, "*");
      // What is read from a file is best known by the member that keeps it, and least by the call.
      const bool isCall = llvm::StringRef(spelling.text).ends_with(")");
      const int penalty = symbol.source != Source::System        ? 0
                          : isCall                               ? 4
                          : plainVariable || text.ends_with("]") ? 3
                                                                 : 0;
      aliases.add(spelling, !poor || behindPointer, node.at, penalty);
    }
    return value;
  }

  /// What a call returns is best known by the variable that first receives it.
  void observeStore(const ir::Node& store, ir::StringId text, Value value) override {
    if (value->form != Form::Symbol || text == 0 || store.at.file == 0) return;
    Symbol& symbol = terms_.symbolOf(value);
    const llvm::StringRef name = symbol.name;
    if (!llvm::is_contained({Source::Unseen, Source::System, Source::Parsed}, symbol.source) ||
        !name.ends_with(")") || name.ends_with("()"))
      return;
    const Spelling target = stack_.spellings(program_.text(text), false).front();
    Aliases& aliases = catalog_.aliases[symbol.origin];
    aliases.add(target, false, store.at);
    aliases.best = symbol.name = target.text;
    aliases.function = target.function.str();
    aliases.source = symbol.source;
    aliases.rank = {symbol.source == Source::System ? 2 : -1, 0};
    aliases.at = store.at;
  }

 private:
  Value describe(const Call& call) override {
    constexpr uint32_t kLargestArgument = 32;
    // The name of a function with a body may change, like any other of the user's.
    std::string name = call.callee.body == 0 ? program_.text(call.callee.member) : "";
    llvm::SmallVector<Value> numbers;
    for (const Value argument : call.arguments)
      if (argument->form == Form::Address)
        name += textAt(argument->object);
      else if (!argument->points && !argument->isMarker() && argument->weight <= kLargestArgument)
        numbers.push_back(argument->bare);
    return terms_.apply(name, numbers, kSize);
  }

  /// The literal that an object is, or that a string holds.
  std::string textAt(ObjectId id) const {
    for (const Cell& cell : llvm::ArrayRef(memory_[id].cells).take_front(2))
      if (const Value held = cell.writes.back().value;
          held->form == Form::Address && memory_[held->object].storage == Storage::Literal)
        id = held->object;
    return memory_[id].storage == Storage::Literal ? " \"" + memory_[id].name + '"' : "";
  }

  Value mintNumber(Symbol symbol, Scalar type, std::optional<int64_t> /*element*/) override {
    if (symbol.isPointer) {
      Aliases& aliases = catalog_.aliases[symbol.origin];
      aliases.add({symbol.name, "", 0}, true, symbol.at);
      aliases.isPointer = true;
      aliases.source = symbol.source;
    }
    return terms_.symbol(std::move(symbol), type);
  }

  llvm::DenseSet<std::pair<SymbolId, ir::NodeId>> observed_;
};

}  // namespace

std::unique_ptr<Inputs> surveyInputs(const Inputs::Surroundings& around) {
  return std::make_unique<SurveyInputs>(around);
}

}  // namespace vramscope
