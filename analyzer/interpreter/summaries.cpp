// One turn that stands for all the remaining turns of a loop.
//
// Every variable that the last turn computed from its own old value becomes a symbol. Sizes and
// branches see that symbol, so they hold for any turn. Array indices see its witness, the value in
// the first remaining turn, so `p[i]` in one loop and `p[i]` in the next are the same element.

#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

std::string nameOf(const Program& program, const ir::Node* node) {
  if (node == nullptr) return "";
  llvm::StringRef text = program.text(program.node(program.children(*node)[0]).text);
  text.consume_front("this->");
  return text.str();
}

}  // namespace

void LoopEngine::summarize(const LoopCode& code, LoopRun& run) {
  Value remaining = code.remaining();
  // A bound that moves makes the count worthless.
  if (remaining != nullptr && run.trips != nullptr && remaining->isConstant() &&
      run.trips->isConstant() && remaining->number() + run.turns != run.trips->number())
    remaining = nullptr;
  auto current = [&](const Change& change) {
    return change.before->points ? store_.loadPointer(change.address, 0, "")
                                 : store_.loadNumber(change.address, change.before->type, "");
  };

  const llvm::SaveAndRestore active(store_.loops().turnSymbols);
  const llvm::SaveAndRestore host(store_.loops().inHostSummary, !run.hasEvents);
  const size_t firstSymbol = terms_.symbolCount();
  llvm::DenseMap<Value, std::pair<Value, Value>> replaced;  // Exact value, and its stand-in.
  for (const Change& change : store_.changesSince(run.journalAtTurn, run.stampAtTurn)) {
    const Value exact = current(change);
    if (exact->bare == terms_.resolve(change.before, flow_.path())->bare) continue;
    const Value later = laterValue(change, exact, remaining, code);
    store_.store(change.address, later);
    replaced[change.address] = {exact, later};
  }
  for (size_t id = firstSymbol; id < terms_.symbolCount(); ++id)
    store_.loops().turnSymbols.insert(id);

  runTurn(code, run, {.summary = true, .times = remaining});
  const bool counted = remaining != nullptr && !run.leavesUnevenly;
  run.exits |= flow_.path();
  flow_.resume(run.exits & ~flow_.halted());
  if (flow_.isDead()) return;

  for (const Change& change : store_.changesSince(run.journalAtStart, run.stampAtStart)) {
    const Value now = current(change);
    const auto [exact, later] = replaced.lookup(change.address);
    if (now->points ||
        (later == nullptr && now->bare == terms_.resolve(change.before, flow_.path())->bare))
      continue;
    // A variable that gains the same amount in every turn has a closed form.
    const Value gain = counted && later != nullptr && later->is(Form::Symbol)
                           ? terms_.subtract(terms_.resolve(now, run.exits & flow_.path()), later)
                           : nullptr;
    if (gain != nullptr && gain->isConstant() && remaining->isConstant() &&
        now->type.kind != Scalar::Float)
      store_.store(change.address,
                   terms_.add(exact, terms_.multiply(gain, terms_.cast(remaining, now->type))));
    else if ((!run.hasEvents && change.node != nullptr) || (later == nullptr && !now->varies))
      store_.update(change.address, change.before, finalValue(code, run, change), change.node);
  }
}

Value LoopEngine::laterValue(const Change& change, Value current, Value remaining,
                             const LoopCode& code) {
  auto turnSymbol = [&](Value witness, Wide low, Wide high) {
    const std::string name = nameOf(program_, change.node);
    Symbol symbol{.name = name.empty() ? "i" : name,
                  .source = Source::Turn,
                  .at = code.node.at,
                  .witness = witness};
    symbol.origin = mix(stack_.pathTo(code.node), llvm::xxh3_64bits(name));
    const Value known = inputs_.turnSymbol(std::move(symbol), low, high);
    store_.loops().turnSymbols.insert(known->value);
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

  const Value before = terms_.resolve(change.before, flow_.path());
  const Value step =
      terms_.subtract(terms_.cast(current->bare, kLong), terms_.cast(before->bare, kLong));
  const bool steady =
      change.node == nullptr ||
      (change.node->kind == ir::Kind::Update &&
       (isAdditive(change.node->op) || change.node->op == ir::Operator::Multiply)) ||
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
  const llvm::SmallVector<Case, 2> options = terms_.cases(current, flow_.path());
  if (options.size() > 4) return leaf(current->bare);
  Value result = terms_.nothing();
  for (const Case& option : options)
    result = terms_.choice(option.when.given(flow_.path()), leaf(option.value), result);
  return result;
}

/// What a variable holds after the loop: an input under its own name if the loop reads data, else
/// a value derived from what the loop's test depends on.
Value LoopEngine::finalValue(const LoopCode& code, const LoopRun& run, const Change& change) {
  const std::string name = nameOf(program_, change.node);
  Symbol symbol{.name = name,
                .source = run.touchesData ? Source::Unseen : Source::Derived,
                .origin = mix(stack_.pathTo(code.node), llvm::xxh3_64bits(name) + 1),
                .at = code.node.at};
  if (!run.touchesData) symbol.from = {terms_.boolean(run.firstTest), change.before};
  const uint64_t touches = inputs_.dataTouches();
  const Value value = inputs_.mint(std::move(symbol), {.type = change.before->type}, {}, {});
  if (!run.touchesData) inputs_.dataTouches() = touches;
  return value;
}

}  // namespace vramscope
