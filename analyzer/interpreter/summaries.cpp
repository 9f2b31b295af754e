// One turn that stands for all the remaining turns of a loop.
//
// Every variable that the last turn computed from its own old value becomes a symbol. Sizes and
// branches see that symbol, so they hold for any turn. Array indices see its witness, the value in
// the first remaining turn, so `p[i]` in one loop and `p[i]` in the next are the same element.

#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/loop_run.h"

namespace vramscope {
namespace {

std::string nameOf(const Program& program, const ir::Node* node) {
  if (node == nullptr) return "";
  llvm::StringRef text = program.text(program.node(program.children(*node)[0]).text);
  text.consume_front("this->");
  return text.str();
}

}  // namespace

/// The distinct cells noted since then, of objects that are older than the turn `stamp`.
std::vector<Machine::Change> Machine::changesSince(size_t journalSize, uint32_t stamp) {
  std::vector<Change> changes;
  llvm::DenseSet<Value> seen;
  for (const Change& change : llvm::drop_begin(journal_, std::min(journalSize, journal_.size())))
    if (memory_[change.address->object].born < stamp && change.before->form < Form::Undefined &&
        seen.insert(change.address).second)
      changes.push_back(change);
  return changes;
}

void Machine::summarize(const LoopCode& code, LoopRun& run) {
  Value remaining = code.remaining();
  // A bound that moves makes the count worthless.
  if (remaining != nullptr && run.trips != nullptr && remaining->isConstant() &&
      run.trips->isConstant() && remaining->number() + run.turns != run.trips->number())
    remaining = nullptr;
  auto current = [&](const Change& change) {
    return change.before->points ? loadPointer(change.address, 0, "")
                                 : loadNumber(change.address, change.before->type, "");
  };

  const llvm::SaveAndRestore active(activeTurnSymbols_);
  const llvm::SaveAndRestore host(inHostSummary_, !run.hasEvents);
  const size_t firstSymbol = terms_.symbolCount();
  llvm::DenseMap<Value, std::pair<Value, Value>> replaced;  // Exact value, and its stand-in.
  for (const Change& change : changesSince(run.journalAtTurn, run.stampAtTurn)) {
    const Value exact = current(change);
    if (exact->bare == terms_.resolve(change.before, path_)->bare) continue;
    const Value later = laterValue(change, exact, remaining, code);
    store(change.address, later);
    replaced[change.address] = {exact, later};
  }
  for (size_t id = firstSymbol; id < terms_.symbolCount(); ++id) activeTurnSymbols_.insert(id);

  runTurn(code, run, {.summary = true, .times = remaining});
  const bool counted = remaining != nullptr && !run.leavesUnevenly;
  run.exits |= path_;
  path_ = run.exits & ~halted_;
  if (path_.isFalse()) return;

  for (const Change& change : changesSince(run.journalAtStart, run.stampAtStart)) {
    const Value now = current(change);
    const auto [exact, later] = replaced.lookup(change.address);
    if (now->points ||
        (later == nullptr && now->bare == terms_.resolve(change.before, path_)->bare))
      continue;
    // A variable that gains the same amount in every turn has a closed form.
    const Value gain = counted && later != nullptr && later->is(Form::Symbol)
                           ? terms_.subtract(terms_.resolve(now, run.exits & path_), later)
                           : nullptr;
    if (gain != nullptr && gain->isConstant() && remaining->isConstant() &&
        now->type.kind != Scalar::Float)
      store(change.address,
            terms_.add(exact, terms_.multiply(gain, terms_.cast(remaining, now->type))));
    else if ((!run.hasEvents && change.node != nullptr) || (later == nullptr && !now->varies))
      update(change.address, change.before, finalValue(code, run, change), change.node);
  }
}

Value Machine::laterValue(const Change& change, Value current, Value remaining,
                          const LoopCode& code) {
  auto turnSymbol = [&](Value witness, Wide low, Wide high) {
    const std::string name = nameOf(program_, change.node);
    Symbol symbol{.name = name.empty() ? "i" : name,
                  .source = Source::Turn,
                  .at = code.node.at,
                  .witness = witness};
    symbol.origin = mix(pathTo(code.node), llvm::xxh3_64bits(name));
    // A repeated call sees the same turn.
    Value& known =
        minted_[{mix(symbol.origin, witness->bare->id), static_cast<uint32_t>(low ^ high)}];
    if (known == nullptr || round_ != Round::Repeat)
      known = terms_.symbol(std::move(symbol), witness->type, low, high);
    activeTurnSymbols_.insert(known->value);
    return known;
  };
  if (current->points) {
    const int64_t stride =
        change.node != nullptr && change.node->value != 0 ? change.node->value : 1;
    return terms_.advance(current, turnSymbol(terms_.constant(0, kLong), 0, kLong.max() >> 16),
                          stride);
  }
  const Scalar type = current->type;
  if (type.kind == Scalar::Float || type == kBool)
    return turnSymbol(current, type.min(), type.max());

  const Value before = terms_.resolve(change.before, path_);
  const Value step =
      terms_.subtract(terms_.cast(current->bare, kLong), terms_.cast(before->bare, kLong));
  const bool steady =
      change.node == nullptr ||
      (change.node->kind == ir::Kind::Update && change.node->op <= ir::Operator::Multiply) ||
      change.node->op == ir::Operator::ShiftLeft;
  const bool rises =
      steady && (step->low >= 0 ||
                 (change.node != nullptr && change.node->op == ir::Operator::Add &&
                  program_.node(program_.children(*change.node)[1]).kind == ir::Kind::Convert &&
                  type.kind == Scalar::Unsigned));
  const bool isCounter = change.address == code.counter && remaining != nullptr &&
                         remaining->isConstant() && step->isConstant();
  auto leaf = [&](Value exact) {
    if (isCounter && exact->isConstant()) {
      const Wide last = exact->number() + step->number() * (remaining->number() - 1);
      return turnSymbol(exact, std::min(exact->number(), last), std::max(exact->number(), last));
    }
    // Half the type's range leaves room to add to it without wrapping.
    return rises ? turnSymbol(exact, exact->low, std::max(exact->low, type.max() / 2))
                 : turnSymbol(exact, type.min(), type.max());
  };
  const llvm::SmallVector<Case, 2> options = terms_.cases(current, path_);
  if (options.size() > 4) return leaf(current->bare);
  Value result = nothing_;
  for (const Case& option : options)
    result = terms_.choice(option.when.given(path_), leaf(option.value), result);
  return result;
}

/// What a variable holds after the loop: an input under its own name if the loop reads data, else
/// a value derived from what the loop's test depends on.
Value Machine::finalValue(const LoopCode& code, const LoopRun& run, const Change& change) {
  const std::string name = nameOf(program_, change.node);
  Symbol symbol{.name = name,
                .source = run.touchesData ? Source::Unseen : Source::Derived,
                .origin = mix(pathTo(code.node), llvm::xxh3_64bits(name) + 1),
                .at = code.node.at};
  if (!run.touchesData) symbol.from = {terms_.boolean(run.firstTest), change.before};
  const uint64_t touches = dataTouches_;
  const Value value = mint(std::move(symbol), {.type = change.before->type}, {}, {});
  if (!run.touchesData) dataTouches_ = touches;
  return value;
}

}  // namespace vramscope
