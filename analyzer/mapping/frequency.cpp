#include "analyzer/mapping/frequency.h"

#include <llvm/ADT/SetVector.h>

namespace vramscope {
namespace {

/// Conditions up to this size are made as small as can be.
constexpr size_t kSmallCondition = 300;

/// Of one call. An entry that needs more is compared by the text of its conditions.
constexpr size_t kMostNodes = 20'000;

constexpr std::array<Round, kOccasions> kRounds = {Round::First, Round::Repeat, Round::Other};

Occasion occasionOf(const Moment& moment) {
  return moment.round == Round::Repeat  ? Occasion::SecondCall
         : moment.round == Round::Other ? Occasion::OtherCall
                                        : Occasion::FirstCall;
}

}  // namespace

// A run that was cut short has only some of the moments.
Frequencies::Frequencies(const EntryRuns& runs, Map& map)
    : runs_(runs),
      history_(runs.survey.history),
      terms_(runs.survey.terms),
      map_(map),
      formulas_(map.formulas),
      origins_(runs.program, *runs.workspace.summaries, runs.survey),
      isExhausted_(!history_.finished) {}

std::vector<FormulaId> Frequencies::withinBudget(
    llvm::function_ref<std::vector<FormulaId>()> write) {
  try {
    if (!isExhausted_) return write();
  } catch (const BudgetExceeded&) {
    isExhausted_ = true;
  }
  return {};
}

Frequencies::Call& Frequencies::callOf(Occasion occasion) {
  std::optional<Call>& call = calls_[static_cast<size_t>(occasion)];
  if (!call)
    call.emplace(
        makeWriter([this](const Symbol& symbol) { return runs_.nameOf(symbol); }, occasion));
  return *call;
}

FormulaWriter Frequencies::makeWriter(FormulaWriter::Namer nameOf, Occasion occasion) {
  const auto made =
      std::ranges::find(history_.calls, kRounds[static_cast<size_t>(occasion)], &EntryCall::round);
  const bool hasOwnInputs = occasion == Occasion::OtherCall && made != history_.calls.end();
  return FormulaWriter(runs_.program, runs_.survey, std::move(nameOf), formulas_,
                       hasOwnInputs ? made->firstSymbol : 0, kMostNodes, &origins_);
}

Occasion Frequencies::lastOccasion() const {
  return std::ranges::count(history_.calls, Round::Other, &EntryCall::round) != 0
             ? Occasion::OtherCall
             : Occasion::FirstCall;
}

void Frequencies::prepareNextCall() {
  const auto nameOf = [this](const Symbol& symbol) { return runs_.nameOf(symbol); };
  next_.emplace(makeWriter(nameOf, lastOccasion()));
  before_.emplace(makeWriter(
      [this](const Symbol& symbol) {
        const Object& holder = runs_.survey.memory[symbol.object];
        const bool lasts = symbol.source == Source::Device || symbol.source == Source::Parsed ||
                           holder.storage == Storage::Global || holder.typeKey != 0 ||
                           runs_.survey.handedOn.contains(symbol.term->value);
        return runs_.nameOf(symbol) + (lasts ? "" : " in the call before");
      },
      lastOccasion()));
}

bool Frequencies::bindState(FormulaId times) {
  bool usesState = false;
  for (const FormulaId part : partsOf(map_.formulas, times, true)) {
    const Value symbol = callOf(lastOccasion()).writer.symbolOf(part);
    const auto left =
        symbol != nullptr ? runs_.survey.handedOn.find(symbol->value) : runs_.survey.handedOn.end();
    if (left == runs_.survey.handedOn.end()) continue;
    if (!next_) prepareNextCall();
    next_->writer.bind(symbol, before_->writer.of(left->second));
    usesState = true;
  }
  return usesState;
}

Times Frequencies::of(llvm::ArrayRef<const Moment*> moments, llvm::ArrayRef<Cond> paths,
                      llvm::ArrayRef<Value> sizes) {
  if (moments.empty()) return {};
  const auto countAt = [&](Call& call, size_t index) {
    return count(call, *moments[index], paths.empty() ? moments[index]->when : paths[index],
                 sizes.empty() ? nullptr : sizes[index]);
  };
  return withinBudget([&] {
    Times times(kOccasions);
    std::array<FormulaId, kOccasions> empty{};
    for (const auto [index, moment] : llvm::enumerate(moments)) {
      const Occasion occasion = occasionOf(*moment);
      // A static is initialised once, whichever call comes to it first.
      // After a failure, a later call may have to make up for the first.
      if ((moment->once != 0 || moment->when.excludes(history_.mainPath)) &&
          occasion != occasionOf(*moments.front()))
        continue;
      Call& call = callOf(occasion);
      const auto slot = static_cast<size_t>(occasion);
      const Value size = sizes.empty() ? nullptr : sizes[index];
      times[slot] = formulas_.add(times[slot], countAt(call, index));
      if (size != nullptr && empty[slot] == 0) empty[slot] = emptiness(call, size);
    }
    for (const auto [slot, round] : llvm::enumerate(kRounds)) {
      times[slot] = formulas_.make(FormulaOp::Unless, times[slot], empty[slot]);
      // A call that the survey did not make, or not in full, is like the one before it.
      const bool isMade = std::ranges::count(history_.calls, round, &EntryCall::round) != 0;
      if (slot > 0 && (!isMade || llvm::any_of(moments, [&](const Moment* one) {
            return one->round == round && isAbridged(*one);
          })))
        times[slot] = times[slot - 1];
    }
    // Any state may be found, so it takes two calls to show that one leaves more work to the next.
    if (const auto last = static_cast<size_t>(lastOccasion());
        !runs_.survey.handedOn.empty() && bindState(times[last])) {
      FormulaId again = 0;
      for (const auto [index, moment] : llvm::enumerate(moments))
        if (occasionOf(*moment) == lastOccasion() && moment->once == 0)
          again = formulas_.add(again, countAt(*next_, index));
      const FormulaId follows = formulas_.make(
          {.op = FormulaOp::Input, .high = toNumber(1), .name = "it follows another call"});
      times.back() = formulas_.choose(
          follows, formulas_.make(FormulaOp::Unless, again, empty[last]), times.back());
    }
    return times;
  });
}

bool Frequencies::isAbridged(const Moment& moment) const {
  return moment.round == Round::Repeat && llvm::any_of(history_.abridged, [&](PathId loop) {
           return history_.isInLoop(moment, loop);
         });
}

std::vector<FormulaId> Frequencies::sizesOf(llvm::ArrayRef<const Occurrence*> occurrences) {
  return withinBudget([&] {
    llvm::SmallSetVector<FormulaId, 2> sizes;
    for (const Occurrence* one : occurrences)
      if (one->round == occurrences.front()->round && one->size != nullptr &&
          (one == occurrences.front() || history_.inSummary(*one)))
        sizes.insert(callOf(occasionOf(*one))
                         .writer.of(terms_.simplify(one->size, one->when & history_.mainPath),
                                    FormulaWriter::Arithmetic::Ideal));
    return std::vector(sizes.begin(), sizes.end());
  });
}

Times Frequencies::success() {
  return withinBudget([&] {
    Times holds(kOccasions, 1);
    const Cond main = history_.mainPath.withoutFault() & ~history_.laterErrors.withoutFault();
    for (const auto [slot, call] : llvm::enumerate(calls_))
      if (const Cond when = slot == 0 ? history_.mainPath : main;
          call && terms_.logic().sizeOf(when, kSmallCondition) < kSmallCondition)
        holds[slot] = call->writer.of(when);
    return holds;
  });
}

FormulaId Frequencies::count(Call& call, const Moment& moment, Cond when, Value size) {
  if (when.isFalse()) return 0;
  llvm::SmallVector<TurnId> around;
  for (TurnId id = moment.turn; id != 0 && (moment.once == 0 || id != moment.onceTurn);
       id = history_.turns[id].parent)
    around.push_back(id);
  // The counters must have their formulas before a condition names them.
  for (const TurnId id : llvm::reverse(around))
    if (history_.turns[id].summary) turnsOf(call, id);

  FormulaId times = 1;
  if (when.excludes(history_.mainPath))
    times = formulas_.make({.op = FormulaOp::Input, .high = toNumber(1), .name = "a call fails"});
  else if (moment.once == 0)
    times = call.writer.of(withoutEmpty(withoutFailures(when), size));
  for (const TurnId id : around) {
    const Turn& turn = history_.turns[id];
    if (turn.summary) {
      const auto [index, turns] = turnsOf(call, id);
      times = formulas_.sum(index, turns, times);
    }
    times = formulas_.make(FormulaOp::Unless, times, idleness(call, turn));
  }
  return times;
}

std::pair<FormulaId, FormulaId> Frequencies::turnsOf(Call& call, TurnId id) {
  if (const auto known = call.turns.find(id); known != call.turns.end()) return known->second;
  const Turn& turn = history_.turns[id];
  FormulaWriter& writer = call.writer;
  TurnId outer = turn.parent;
  while (outer != 0 && !history_.turns[outer].summary) outer = history_.turns[outer].parent;
  FormulaId most = writer.of(turn.times);
  const FormulaId index =
      formulas_.function("the turn", {call.turns.lookup(outer).first, most}, 0, kMostTurns);
  for (const Value counter : turn.counters) {
    const Symbol symbol = terms_.symbolOf(counter);
    writer.bind(counter, formulas_.add(writer.of(symbol.witness),
                                       formulas_.times(formulas_.number(symbol.step), index)));
  }
  const FormulaId begun = writer.of(withoutFailures(turn.when));
  // No run has so many turns. If small inputs lead to them, a count has wrapped, and that is a
  // fault.
  if (turn.times != nullptr && !turn.times->isConstant()) {
    FormulaId isLarge = 0;
    for (const FormulaId operand : operandsOf(most))
      isLarge =
          formulas_.either(formulas_.either(formulas_.less(operand, 0),
                                            formulas_.less(formulas_.number(INT16_MAX), operand)),
                           isLarge);
    most = formulas_.make(FormulaOp::Such, most,
                          formulas_.choose(formulas_.both(begun, isLarge),
                                           formulas_.less(most, formulas_.number(kMostTurns)), 1));
  }
  if (turn.times != nullptr && !turn.mayStopEarly) return call.turns[id] = {index, most};

  const Cond goesOn = withoutFailures(turn.repeats).given(withoutFailures(turn.when));
  const FormulaId again = writer.of(goesOn);
  FormulaId turns = formulas_.turns(again);
  // One test of a counter held after every turn but the last.
  if (const FormulaId last = formulas_.subtract(turns, 1);
      terms_.logic().atomsOf(goesOn).size() == 1 &&
      llvm::is_contained(partsOf(map_.formulas, again, false), index)) {
    const FormulaId ends = formulas_.negation(formulas_.substitute(again, index, last));
    const FormulaId before = formulas_.substitute(again, index, formulas_.subtract(last, 1));
    if (turn.times == nullptr)
      turns = formulas_.make(
          FormulaOp::Such, turns,
          formulas_.choose(begun, formulas_.both(ends, formulas_.choose(last, before, 1)), 1));
  }
  if (turn.times != nullptr) turns = formulas_.choose(formulas_.less(turns, most), turns, most);
  return call.turns[id] = {index, turns};
}

FormulaId Frequencies::idleness(Call& call, const Turn& turn) {
  if (turn.index != 0 || turn.firstTest.isConstant()) return 0;
  const FormulaId idle = formulas_.negation(call.writer.of(turn.firstTest));
  const llvm::SmallVector<AtomId> atoms = terms_.logic().atomsOf(turn.firstTest);
  if (atoms.empty()) return 0;
  const Atom test = terms_.atomAt(atoms.back());
  // The caller's range is empty.
  const auto isInput = [&](Value end) {
    return formulas_[call.writer.of(end, FormulaWriter::Arithmetic::Ideal)].isUnknown();
  };
  if (atoms.size() == 1 && isInput(test.left) && isInput(test.right)) return idle;
  FormulaId none = 0;
  for (const FormulaId operand : operandsOf(call.writer.of(
           turn.trips != nullptr ? turn.trips : test.left, FormulaWriter::Arithmetic::Ideal)))
    none = formulas_.either(formulas_.less(operand, 1), none);
  return formulas_.both(idle, none);
}

FormulaId Frequencies::emptiness(Call& call, Value size) {
  const FormulaId bytes = call.writer.of(size, FormulaWriter::Arithmetic::Ideal);
  FormulaId none = 0;
  for (const FormulaId operand : operandsOf(bytes))
    if (formulas_.substitute(bytes, operand, 0) == 0)
      none = formulas_.either(formulas_.less(operand, 1), none);
  return none;
}

std::vector<FormulaId> Frequencies::operandsOf(FormulaId number) const {
  llvm::SmallSetVector<FormulaId, 16> parts;
  parts.insert(number);
  std::vector<FormulaId> operands;
  for (size_t i = 0; i < parts.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const FormulaNode& node = formulas_[parts[i]];
    if (node.op == FormulaOp::If)
      parts.insert_range(std::array{node.b, node.c});
    else if (!node.isUnknown())
      parts.insert_range(std::array{node.a, node.b});
    else if (node.op < FormulaOp::Function && !node.isFlag())
      operands.push_back(parts[i]);
  }
  return operands;
}

Cond Frequencies::withoutEmpty(Cond when, Value size) {
  if (size == nullptr) return when;
  for (const AtomId id : terms_.logic().atomsOf(when)) {
    const Atom atom = terms_.atomAt(id);
    if (atom.op != ir::Operator::Equal || !atom.right->isConstant() || atom.right->number() != 0 ||
        atom.left->type == kBool)
      continue;
    llvm::DenseMap<Value, Value> known;
    if (const Value bytes = atZero(size, atom.left, known);
        bytes != nullptr && bytes->number() == 0)
      when = when.given(~terms_.logic().atom(id));
  }
  return when;
}

Value Frequencies::atZero(Value term, Value part, llvm::DenseMap<Value, Value>& known) {
  term = term->bare;
  if (term->isConstant()) return term;
  if (term == part) return terms_.constant(0, term->type);
  if (term->a == nullptr || known.contains(term)) return known.lookup(term);
  const Value a = atZero(term->a, part, known);
  const Value b = term->b != nullptr ? atZero(term->b, part, known) : nullptr;
  Value result = nullptr;
  if (term->form == Form::Cast && a != nullptr) result = terms_.cast(a, term->type);
  if (term->form == Form::Choice && a == b) result = a;
  if (term->form == Form::Binary && !ir::isComparison(term->op) && (a != nullptr || b != nullptr))
    result =
        terms_.binary(term->op, a != nullptr ? a : term->a, b != nullptr ? b : term->b, term->type);
  return known[term] = result != nullptr && result->isConstant() ? result : nullptr;
}

Cond Frequencies::withoutFailures(Cond when) {
  when = when.withoutFault();
  if (when.isConstant()) return when;
  const auto [known, isNew] = simplified_.try_emplace(when.id(), when);
  if (!isNew) return known->second;
  const Cond main = history_.mainPath.withoutFault();
  const Cond succeeds = main & ~history_.laterErrors.withoutFault();
  const Cond care = when.excludes(succeeds) ? main : succeeds;
  const Logic& logic = terms_.logic();
  const bool isSmall = logic.sizeOf(care, kSmallCondition) < kSmallCondition &&
                       logic.sizeOf(when, kSmallCondition) < kSmallCondition;
  return known->second = isSmall ? terms_.minimize(when, care) : when.given(care);
}

}  // namespace vramscope
