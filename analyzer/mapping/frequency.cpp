// Conditions and loop bounds, written so that the gate can compare those of two revisions.

#include "analyzer/mapping/frequency.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>

#include <array>

namespace vramscope {
namespace {

constexpr size_t kMaxNodes = 300;
constexpr unsigned kSamples = 12;

std::string hex(uint64_t hash) { return llvm::utohexstr(hash & 0xFFFFFFFFFFFF, true, 12); }

/// Hashes of terms, which do not depend on the order in which a run made them.
class Hashes {
 public:
  Hashes(const EntryRuns& runs, bool withNames)
      : runs_(runs), terms_(runs.survey.terms), withNames_(withNames) {}

  uint64_t of(const Atom& atom) {
    return pair(static_cast<uint64_t>(atom.op), atom.left, atom.right,
                atom.op == ir::Operator::Equal);
  }

  uint64_t of(Value term) {
    if (term == nullptr) return 0;
    term = withoutWidening(term->bare);
    if (const auto known = done_.find(term); known != done_.end()) return known->second;
    auto own = static_cast<uint64_t>(term->isKnown() ? term->value : static_cast<int>(term->op));
    if (term->form == Form::Symbol) {
      const Symbol& symbol = terms_.symbolOf(term);
      own = withNames_ ? llvm::xxh3_64bits(runs_.nameOf(symbol)) : symbol.shape;
    } else if (term->form == Form::Choice) {
      for (const AtomId id : terms_.logic().atomsOf(term->when.withoutFault()))
        own += of(terms_.atomAt(id));
    }
    const uint64_t hash = pair(mix(static_cast<uint64_t>(term->form), own), term->a, term->b,
                               term->op == ir::Operator::Add || term->op == ir::Operator::Multiply);
    return done_[term] = hash;
  }

 private:
  uint64_t pair(uint64_t own, Value left, Value right, bool unordered) {
    uint64_t a = of(left);
    uint64_t b = of(right);
    if (unordered && a > b) std::swap(a, b);
    return mix(mix(own, a), b);
  }

  const EntryRuns& runs_;
  Terms& terms_;
  bool withNames_;
  llvm::DenseMap<Value, uint64_t> done_;
};

/// The values of terms when each unknown is some number that depends on its name alone.
class Sample {
 public:
  Sample(Terms& terms, Hashes& names, unsigned index)
      : terms_(terms), names_(names), index_(index) {}

  Value of(Value term) {
    term = term->bare;
    if (term->isKnown()) return term;
    if (const Value known = done_.lookup(term)) return known;
    Value value = nullptr;
    if (term->form == Form::Choice)
      value = of(holds(term->when.withoutFault()) ? term->a : term->b);
    else if (term->form == Form::Cast)
      value = terms_.cast(of(term->a), term->type);
    else if (term->form == Form::Binary && !ir::isComparison(term->op))
      value = terms_.binary(term->op, of(term->a), of(term->b), term->type);
    if (value == nullptr || !value->isKnown()) {
      const uint64_t hash = mix(names_.of(term), index_);
      const uint64_t number = term->type == kBool ? hash % 2 : 1 + hash % (uint64_t{4} << index_);
      value = terms_.cast(terms_.size(number), term->type);
    }
    return done_[term] = value;
  }

 private:
  bool holds(Cond when) {
    for (const AtomId id : terms_.logic().atomsOf(when)) {
      const Atom atom = terms_.atomAt(id);
      const Cond test = terms_.logic().atom(id);
      when = when.given(terms_.compare(atom.op, of(atom.left), of(atom.right)).isTrue() ? test
                                                                                        : ~test);
    }
    return when.isTrue();
  }

  Terms& terms_;
  Hashes& names_;
  unsigned index_;
  llvm::DenseMap<Value, Value> done_;
};

class FrequencyWriter {
 public:
  explicit FrequencyWriter(EntryRuns& runs)
      : history_(runs.survey.history),
        branches_(runs.survey.branches),
        terms_(runs.survey.terms),
        names_(runs, true),
        shapes_(runs, false) {}

  Frequency write(llvm::ArrayRef<const Moment*> moments, llvm::ArrayRef<Value> sizes) {
    std::array<Cond, kOccasions> conditions = gather(moments);
    std::set<AtomId> atoms;
    bool small = true;
    for (Cond& when : conditions) {
      when = withoutFailures(withoutEmpty(when, sizes));
      small &= terms_.logic().sizeOf(when, kMaxNodes) < kMaxNodes;
      for (const AtomId id : terms_.logic().atomsOf(when)) atoms.insert(id);
    }
    for (const AtomId id : atoms) addTest(id);
    if (small)
      for (const Cond when : conditions) result_.when.push_back(nodeOf(when));
    const auto* const usual = llvm::find_if(
        moments, [&](const Moment* one) { return !one->when.excludes(history_.mainPath); });
    if (usual != moments.end()) sampleTurns(**usual);
    return std::move(result_);
  }

 private:
  std::array<Cond, kOccasions> gather(llvm::ArrayRef<const Moment*> moments) {
    std::array<Cond, kOccasions> conditions;
    const auto add = [&](Occasion occasion, Cond when) {
      conditions[static_cast<size_t>(occasion)] |= when;
    };
    for (const Moment* moment : moments) {
      const Cond when = moment->when.withoutFault();
      if (isLater(moment->round)) {
        add(moment->round == Round::Repeat ? Occasion::SecondCall : Occasion::OtherCall, when);
        continue;
      }
      add(Occasion::FirstCall, when);
      if (!history_.inFirstTurn(*moment)) add(Occasion::LaterTurn, when);
      if (!history_.inSummary(*moment)) continue;
      Cond turning = Cond::of(true);
      for (BranchId id = moment->branch; id != 0; id = branches_[id].parent)
        if (branches_[id].isLoop) turning &= branches_[id].taken.withoutFault();
      add(Occasion::LateTurn, withoutFailures(when, turning));
    }
    return conditions;
  }

  /// Leaves out the tests that only spare an allocation of no bytes.
  Cond withoutEmpty(Cond when, llvm::ArrayRef<Value> sizes) {
    for (const AtomId id : terms_.logic().atomsOf(when)) {
      const Atom& atom = terms_.atomAt(id);
      if (atom.op == ir::Operator::Equal && atom.right->isConstant() && atom.right->number() == 0 &&
          llvm::any_of(sizes, [&](Value size) {
            const Value bytes = size != nullptr ? atZero(size, atom.left) : nullptr;
            return bytes != nullptr && bytes->number() == 0;
          }))
        when = when.given(~terms_.logic().atom(id));
    }
    return when;
  }

  /// The constant that a term is when `part` of it is 0, or null.
  Value atZero(Value term, Value part) {
    constexpr uint32_t kMaxWeight = 512;
    term = term->bare;
    if (term->isConstant()) return term;
    if (term == part) return terms_.constant(0, term->type);
    if (term->weight > kMaxWeight || term->a == nullptr) return nullptr;
    const Value a = atZero(term->a, part);
    const Value b = term->b != nullptr ? atZero(term->b, part) : nullptr;
    Value result = nullptr;
    if (term->form == Form::Cast && a != nullptr) result = terms_.cast(a, term->type);
    if (term->form == Form::Choice && a == b) result = a;
    if (term->form == Form::Binary && !ir::isComparison(term->op))
      result = terms_.binary(term->op, a != nullptr ? a : term->a, b != nullptr ? b : term->b,
                             term->type);
    return result != nullptr && result->isConstant() ? result : nullptr;
  }

  /// Leaves out the tests that only assertions and other failures make.
  Cond withoutFailures(Cond when, Cond assumed = Cond::of(true)) {
    const Cond main = history_.mainPath.withoutFault() & assumed;
    if (when.excludes(main)) return {};
    const Cond succeeds = main & ~history_.laterErrors.withoutFault();
    const Cond care = when.excludes(succeeds) ? main : succeeds;
    Logic& logic = terms_.logic();
    if (logic.sizeOf(care, kMaxNodes) < kMaxNodes && logic.sizeOf(when, kMaxNodes) < kMaxNodes)
      return terms_.minimize(when, care);
    when = when.given(care);
    if (logic.sizeOf(when, 4 * kMaxNodes) >= 4 * kMaxNodes) return when;
    for (const llvm::SmallVector<AtomId> atoms = logic.atomsOf(when);
         const AtomId id : llvm::reverse(atoms))
      if (const Cond either = when.given(logic.atom(id)) | when.given(~logic.atom(id));
          (either & ~when).excludes(care))
        when = either;
    return when;
  }

  void addTest(AtomId id) {
    const Atom& atom = terms_.atomAt(id);
    const bool bounded = atom.right->isConstant() && atom.right->number() <= kLong.max();
    const uint64_t hash = bounded ? names_.of(atom.left) : names_.of(atom);
    // Terms that read alike are told apart by their order.
    auto& alike = alike_[hash];
    const std::pair subject(atom.left, bounded ? nullptr : atom.right);
    if (!llvm::is_contained(alike, subject)) alike.push_back(subject);
    Criterion test{hex(mix(hash, llvm::find(alike, subject) - alike.begin())),
                   hex(bounded ? shapes_.of(atom.left) : shapes_.of(atom))};
    if (bounded)
      (atom.op == ir::Operator::Less ? test.below : test.equals) =
          static_cast<int64_t>(atom.right->number());
    testOf_[id] = result_.tests.size();
    result_.tests.push_back(std::move(test));
  }

  unsigned nodeOf(Cond when) {
    if (when.isConstant()) return when.isTrue() ? 1 : 0;
    if (const unsigned known = nodes_.lookup(when.id())) return known;
    const AtomId newest = terms_.logic().atomsOf(when).back();
    const Cond test = terms_.logic().atom(newest);
    const unsigned otherwise = nodeOf(when.given(~test));
    const unsigned then = nodeOf(when.given(test));
    result_.decisions.insert(result_.decisions.end(), {testOf_[newest], otherwise, then});
    return nodes_[when.id()] = 1 + result_.decisions.size() / 3;
  }

  void sampleTurns(const Moment& moment) {
    std::vector<Value> trips;
    const TurnId outer = moment.once != 0 ? moment.onceTurn : 0;
    for (TurnId id = moment.turn; id != outer && id != 0; id = history_.turns[id].parent)
      if (history_.turns[id].trips != nullptr) trips.push_back(history_.turns[id].trips);
    if (llvm::all_of(trips, [](Value one) { return one->isConstant(); })) return;
    uint64_t shape = 0;
    for (const Value one : trips) shape += shapes_.of(one);
    result_.turnsShape = hex(shape);
    for (unsigned index = 0; index < kSamples; ++index) {
      Sample sample(terms_, names_, index);
      uint64_t turns = 1;
      for (const Value one : trips)
        turns = llvm::SaturatingMultiply(
            turns, static_cast<uint64_t>(std::max<Wide>(sample.of(one)->number(), 0)));
      result_.turns.push_back(turns);
    }
  }

  const History& history_;
  const std::vector<Branch>& branches_;
  Terms& terms_;
  Hashes names_;
  Hashes shapes_;
  std::map<uint64_t, std::vector<std::pair<Value, Value>>> alike_;
  llvm::DenseMap<AtomId, unsigned> testOf_;
  llvm::DenseMap<uint32_t, unsigned> nodes_;
  Frequency result_;
};

}  // namespace

Frequency frequencyOf(EntryRuns& runs, llvm::ArrayRef<const Moment*> moments,
                      llvm::ArrayRef<Value> sizes) {
  // A run that was cut short has little room left for conditions, and only some of the moments.
  if (moments.empty() || !runs.survey.history.finished) return {};
  return FrequencyWriter(runs).write(moments, sizes);
}

}  // namespace vramscope
