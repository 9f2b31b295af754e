#include "analyzer/interpreter/recurrences.h"

#include <llvm/Support/xxhash.h>

namespace vramscope {
namespace {

using ir::Operator;
using Kind = Recurrence::Kind;

/// No gain that is followed is greater.
constexpr Wide kHugeGain = Wide{1} << 66;
/// After so many attempts, every number that a turn writes is given up at once.
constexpr unsigned kPreciseAttempts = 5;
constexpr uint8_t kMaxWidenings = 3;
constexpr size_t kMaxTargets = 8;
constexpr int kMaxGainDepth = 24;

Wide mostOf(Value turns) {
  return turns != nullptr ? std::min(turns->high, kMostTurns) : kMostTurns;
}

bool isInteger(Scalar type) { return type.kind == Scalar::Signed || type.kind == Scalar::Unsigned; }

}  // namespace

std::string Recurrences::nameOf(const Recurrence& cell) const {
  if (cell.node == nullptr) return "";
  return withoutThis(program_.text(program_.node(program_.children(*cell.node)[0]).text)).str();
}

bool Recurrences::isKept(Value before, Value now) {
  if (now->bare == before->bare) return true;
  const Cond usual = flow_.path() & terms_.logic().fault(0);
  return terms_.resolve(now, usual)->bare == terms_.resolve(before, usual)->bare;
}

void Recurrences::guess(const Store::Change& change, bool repeats) {
  const Value now = current(change.address);
  if (now->isMarker() || change.address->a != nullptr || hypotheses_.cells.contains(change.address))
    return;
  if (change.before == nullptr || change.before->isMarker()) {
    // A variable that each turn works out anew would only cost an attempt to find. So would one
    // that no statement has written, but the library has made unknown.
    repeats |= change.node == nullptr && now->fromData;
    if (!delaysWidening_ && !now->points && !now->isKnown() && repeats &&
        memory_.cell(change.address).via == nullptr)
      hypotheses_.cells[change.address] = {.node = change.node, .type = now->type};
    return;
  }
  const Value before = terms_.resolve(change.before, flow_.path());
  if (isKept(before, now)) return;
  Recurrence cell{.node = change.node, .type = now->type};
  if (now->points) {
    const Value step = terms_.distance(now, before, 1);
    if (step == nullptr || !step->isConstant()) return;
    cell = {Kind::Stride, change.node, kSize, step->number(), step->number()};
  } else if (const std::optional<Interval> gain =
                 isInteger(now->type) ? gainOf(now->bare, before->bare) : std::nullopt;
             gain && (change.node == nullptr || change.node->kind != ir::Kind::Update ||
                      isAdditive(change.node->op))) {
    cell = {Kind::Gain, change.node, now->type, gain->first, gain->second};
  }
  hypotheses_.cells[change.address] = cell;
}

void Recurrences::assume(Value turns) {
  lines_.clear();
  counters_.clear();
  carried_.clear();
  uint32_t number = 0;
  for (auto& [address, cell] : hypotheses_.cells) {
    cell.first = current(address);
    cell.number = number++;
  }
  for (const Value array : hypotheses_.arrays) {
    const auto scope = carry(array->object, Store::offsetsOf(array->value, array->a));
    store_.havocElements(array);
  }
  for (const ObjectId id : hypotheses_.objects) {
    const auto scope = carry(id, Offsets::any());
    store_.havocNumbers(id, inputs_.havocMarker(loop_));
  }
  for (auto& [address, cell] : hypotheses_.cells) {
    const auto scope = carry(address->object, Store::offsetsOf(address->value, address->a));
    if (cell.kind == Kind::Havoc) {
      cell.later = nullptr;
      store_.havoc(address, 1, inputs_.havocMarker(loop_, Source::Lost, aliasesOf(cell)));
      continue;
    }
    const bool pointer = cell.kind == Kind::Stride || cell.kind == Kind::Targets;
    cell.later = pointer ? laterPointer(cell, turns) : laterNumber(cell, turns);
    store_.update(address, nullptr, cell.later, cell.node);
  }
}

Derivations::Scope Recurrences::carry(ObjectId id, Offsets at) {
  Derivations& derivations = store_.derivations();
  if (!derivations.isKept()) return store_.derivingFrom(0);
  carried_.push_back(derivations.add({.reads = {store_.reading(id, at, 1)}}));
  return store_.derivingFrom(carried_.back());
}

void Recurrences::derive(size_t firstAccess, Value end) {
  Derivations& derivations = store_.derivations();
  if (!derivations.isKept()) return;
  const Case turns{flow_.path(), end};
  for (const DerivationId id : carried_) {
    Derivation& carried = derivations[id];
    carried.reads.push_back(store_.reading(carried.reads[0].object, carried.reads[0].at, 1));
    carried.values.push_back(turns);
  }
  for (const Store::Access& access : llvm::drop_begin(store_.loops().accesses, firstAccess))
    if (access.writes && store_.variesNow(access.address))
      derivations.noteOverwrite(
          store_.reading(access.address),
          derivations.add({.values = {turns, {flow_.path(), access.address->a}}}));
}

Value Recurrences::symbolFor(const Recurrence& cell, Value witness, Interval range, Wide step) {
  const std::string name = nameOf(cell);
  const Value symbol = inputs_.turnSymbol(
      {.name = name.empty() ? "i" : name,
       .source = Source::Turn,
       .origin = mix(stack_.keyOf(loop_), llvm::xxh3_64bits(name) + 2 * cell.number),
       .at = loop_.at,
       .witness = witness,
       .step = step},
      range.first, range.second);
  store_.loops().turnSymbols.insert(symbol->value);
  if (step != 0) counters_.push_back(symbol);
  if (step != 0 && witness->isConstant()) lines_[symbol] = {witness->number(), step};
  return symbol;
}

Value Recurrences::laterNumber(const Recurrence& cell, Value turns) {
  const Scalar type = cell.type;
  const Interval whole{type.min(), type.max()};
  if (cell.first->isMarker() || cell.first->points)
    return symbolFor(cell, terms_.constant(0, type), whole, 0);
  const Value first = terms_.cast(cell.first, type);
  if (cell.kind == Kind::Any) return symbolFor(cell, first, whole, 0);
  auto leaf = [&](Value exact) {
    if (cell.kind == Kind::Range)
      return symbolFor(cell, exact,
                       {std::min(cell.low, exact->low), std::max(cell.high, exact->high)}, 0);
    const Wide later = mostOf(turns) - 1;
    Interval range{exact->low + std::min<Wide>(cell.low, 0) * later,
                   exact->high + std::max<Wide>(cell.high, 0) * later};
    // Signed numbers do not overflow in a correct program, and neither do sizes and counts.
    const bool wraps =
        type.bits < kInt.bits ||
        (type.kind == Scalar::Unsigned && !(cell.isSteady() && (cell.low == 1 || cell.low == -1)) &&
         (type.bits < kSize.bits || cell.low < 0));
    if (wraps && (range.first < whole.first || range.second > whole.second)) range = whole;
    const Wide room = cell.isSteady() && !wraps ? cell.low : 0;
    range = {std::max(range.first, std::min(exact->low, whole.first - std::min<Wide>(room, 0))),
             std::min(range.second, std::max(exact->high, whole.second - std::max<Wide>(room, 0)))};
    return range.first == range.second
               ? exact
               : symbolFor(cell, exact, range,
                           cell.isSteady() && (!wraps || range != whole) ? cell.low : 0);
  };
  const llvm::SmallVector<Case, 2> options = terms_.cases(first, flow_.path());
  if (options.size() > 4 || cell.kind == Kind::Range) return leaf(first->bare);
  Value result = terms_.nothing();
  for (const Case& option : options)
    result = terms_.choice(option.when.given(flow_.path()), leaf(option.value), result);
  return result;
}

AliasSetId Recurrences::aliasesOf(const Recurrence& cell) {
  llvm::SetVector<ObjectId> known;
  for (const Value pointer : llvm::concat<const Value>(llvm::ArrayRef(cell.first), cell.targets))
    for (const Value address : terms_.addressesIn(pointer)) known.insert(address->object);
  if (known.empty()) return 0;
  budget_.charge(memory_.closeOver(known, terms_) / Store::kValuesPerStep);
  return store_.makeAliasSet(known.getArrayRef());
}

Value Recurrences::laterPointer(const Recurrence& cell, Value turns) {
  const Value zero = terms_.constant(0, kLong);
  if (cell.kind == Kind::Stride) {
    if (cell.isSteady())
      return terms_.advance(cell.first, symbolFor(cell, zero, {0, mostOf(turns) - 1}, 1),
                            static_cast<int64_t>(cell.low));
    return terms_.advance(
        cell.first,
        symbolFor(cell, zero, {cell.low < 0 ? -kMostTurns : 0, cell.high > 0 ? kMostTurns : 0}, 0),
        1);
  }
  Value later = cell.first->isMarker() ? terms_.marker(Form::Undefined) : cell.first;
  const Cond open =
      cell.onlyIfNull && !cell.first->isMarker() ? ~terms_.truth(cell.first) : Cond::of(true);
  llvm::SmallVector<Value, 2> targets = cell.targets;
  if (cell.anyTarget) {
    flow_.when(open, [&] { store_.escape(later); });
    const AliasSetId aliases = aliasesOf(cell);
    targets.push_back(store_.create({.storage = Storage::External,
                                     .isArray = true,
                                     .aliasSet = aliases,
                                     .fill = inputs_.havocMarker(loop_, Source::Lost, aliases),
                                     .name = nameOf(cell)}));
  }
  for (const auto [index, target] : llvm::enumerate(targets)) {
    // The witness only keeps the symbols of one cell apart.
    const Value chosen =
        symbolFor(cell, terms_.constant(index, kInt), {0, std::max<Wide>(index, 1)}, 0);
    later = terms_.choice(open & terms_.truth(chosen), target, later);
  }
  return later;
}

bool Recurrences::widen(const Transaction& attempt, size_t firstAccess, bool leavesUnevenly) {
  const Cond going = flow_.path().withoutFault() & ~history_.errors & ~history_.refusals;
  if (flow_.path().withoutFault().isFalse()) return false;
  llvm::DenseSet<Value> exposed;  // What the turn read from before it.
  for (const Store::Access& read : llvm::drop_begin(store_.loops().accesses, firstAccess))
    if (!read.writes && read.writtenAt < memory_.checkpointStamp())
      exposed.insert(read.address->a != nullptr ? terms_.address(read.address->object, kWholeObject)
                                                : read.address);
  const bool atOnce = ++attempts_ >= kPreciseAttempts;
  bool widened = false;
  std::vector<Store::Change> unchanged;
  for (const Store::Change& change : store_.changesSince(attempt.journalStart(), ~0U)) {
    // Elements at a varying address have been left unknown as they were written.
    if (!memory_.predatesCheckpoint(change.address->object) ||
        memory_.cell(change.address).via != nullptr)
      continue;
    // A cell that every turn writes before it reads it hands nothing on.
    if (!leavesUnevenly && !exposed.contains(change.address) &&
        !exposed.contains(terms_.address(change.address->object, kWholeObject)) &&
        going.implies(memory_.cell(change.address).writes.back().when.withoutFault()) &&
        !hypotheses_.cells.contains(change.address))
      continue;
    if (widenCell(change.address, change.node, atOnce))
      widened = true;
    else
      unchanged.push_back(change);
  }
  // In a chain of assignments each attempt would find one more link.
  for (const Store::Change& change :
       widened&& atOnce ? llvm::ArrayRef(unchanged) : llvm::ArrayRef<Store::Change>())
    if (const Value now = current(change.address); !now->isMarker() && !now->points)
      hypotheses_.cells.insert({change.address, {.node = change.node, .type = now->type}});
  return widenArrays(firstAccess) || widened;
}

bool Recurrences::widenCell(Value address, const ir::Node* node, bool atOnce) {
  const Cond going = flow_.path().withoutFault();
  const Value now = store_.peek(memory_.cell(address), going & flow_.path());
  auto* known = hypotheses_.cells.find(address);
  const bool isNew = known == hypotheses_.cells.end();
  if (!isNew &&
      (known->second.kind == Kind::Havoc || (known->second.kind == Kind::Any && !now->points)))
    return false;
  const bool isNumber =
      !now->points && !store_.peek(memory_.cellAtCheckpoint(address), going)->points;
  if (isNew && isNumber && hypotheses_.objects.contains(address->object)) return false;
  const Value before = isNew ? store_.peek(memory_.cellAtCheckpoint(address), going)
                             : terms_.resolve(known->second.later, going);
  // A turn that leaves a cell alone refutes a step that is never 0.
  const bool steps = !isNew &&
                     (known->second.kind == Kind::Gain || known->second.kind == Kind::Stride) &&
                     (known->second.low > 0 || known->second.high < 0);
  // What was never written is not read before a turn writes it.
  if (before->form == Form::Undefined || before->form == Form::Absent ||
      now->form == Form::Undefined ||
      (isNew && before->form == Form::Havoc && now->form == Form::Havoc) ||
      (!now->isMarker() && !before->isMarker() && !steps && !isLinked(now, before) &&
       (isKept(before, now) || store_.similar(before, now, going))))
    return false;
  // Each attempt may come to other elements of an array, so one by one they would never end.
  if (isNew && isNumber &&
      (address->a != nullptr ||
       firstWidened_.try_emplace(address->object, attempts_).first->second + 1 < attempts_))
    return hypotheses_.objects.insert(address->object);
  Recurrence cell = isNew ? Recurrence{.node = node, .type = now->type} : known->second;
  bool widened = true;
  if (now->isMarker() || (before->isMarker() && now->points))
    cell.kind = Kind::Havoc;
  else if (now->points || before->points || (!isNew && cell.kind == Kind::Targets))
    widened = widenPointer(cell, isNew || (cell.kind != Kind::Stride && cell.kind != Kind::Targets),
                           before, now);
  else if (before->isMarker() || now->type.kind == Scalar::Float || now->type == kBool)
    cell.kind = Kind::Any;
  else
    widened = widenNumber(cell, isNew, terms_.cast(before, now->type)->bare, now->bare, atOnce);
  if (widened) hypotheses_.cells[address] = std::move(cell);
  return widened;
}

bool Recurrences::isLinked(Value now, Value before) {
  llvm::SetVector<ObjectId> reached;
  for (const Value address : terms_.addressesIn(now))
    if (!memory_.predatesCheckpoint(address->object)) reached.insert(address->object);
  memory_.closeOver(reached, terms_);
  return llvm::any_of(terms_.addressesIn(before), [&](Value address) {
    return memory_[address->object].storage == Storage::Heap && reached.contains(address->object);
  });
}

bool Recurrences::widenNumber(Recurrence& cell, bool isNew, Value before, Value now, bool atOnce) {
  const bool accumulates = !isNew || cell.node == nullptr || cell.node->kind == ir::Kind::Update ||
                           cell.node->has(ir::kAccumulates);
  std::optional<Interval> gain = accumulates ? gainOf(now, before) : std::nullopt;
  if (!isNew && cell.kind == Kind::Gain && gain && cell.low <= gain->first &&
      gain->second <= cell.high)
    return false;
  if (!isNew && cell.kind == Kind::Range && before->low <= now->low && now->high <= before->high)
    return false;
  const bool givesUp = ++cell.widenings > (delaysWidening_ && !atOnce ? kMaxWidenings : 1);
  if (gain && !isNew && cell.kind == Kind::Gain) {
    gain = Interval{std::min(cell.low, gain->first), std::max(cell.high, gain->second)};
    if (givesUp)
      gain = Interval{gain->first < 0 ? -kHugeGain : 0, gain->second > 0 ? kHugeGain : 0};
  }
  if (gain && (gain->first > -kHugeGain || gain->second < kHugeGain)) {
    cell.kind = Kind::Gain;
    std::tie(cell.low, cell.high) = *gain;
  } else if (!givesUp && cell.kind != Kind::Gain && now->high - now->low < kMostTurns) {
    cell.kind = Kind::Range;
    std::tie(cell.low, cell.high) =
        Interval{std::min(before->low, now->low), std::max(before->high, now->high)};
  } else {
    cell.kind = Kind::Any;
  }
  return true;
}

bool Recurrences::widenPointer(Recurrence& cell, bool isNew, Value before, Value now) {
  const Cond going = flow_.path().withoutFault();
  auto sameObject = [&](const Case& one) {
    return llvm::all_of(terms_.cases(before, one.when), [&](const Case& old) {
      return old.value == one.value ||
             (old.value->form == Form::Address && one.value->form == Form::Address &&
              old.value->object == one.value->object);
    });
  };
  const llvm::SmallVector<Case, 2> options = terms_.cases(now, going);
  const Value apart =
      (isNew || cell.kind == Kind::Stride) && llvm::all_of(options, sameObject)
          ? terms_.distance(terms_.resolve(now, going), terms_.resolve(before, going), 1)
          : nullptr;
  if (apart != nullptr) {
    const Value step = terms_.simplify(apart, going);
    const bool holds = cell.isSteady()
                           ? step->low == cell.low && step->high == cell.low
                           : (cell.low < 0 || step->low >= 0) && (cell.high > 0 || step->high <= 0);
    if (!isNew && holds) return false;
    cell.low = isNew ? step->low : std::min(cell.low, step->low);
    cell.high = isNew ? step->high : std::max(cell.high, step->high);
    cell.kind = Kind::Stride;
    return true;
  }
  bool widened = isNew || cell.kind != Kind::Targets;
  if (widened && (cell.kind == Kind::Stride || (!before->points && !before->isConstant()))) {
    cell.kind = Kind::Havoc;
    return true;
  }
  cell.kind = Kind::Targets;
  const Value first = isNew ? before : cell.first;
  for (const auto [when, target] : options) {
    if (target->form == Form::Undefined ||
        (!isLinked(target, before) && store_.similar(terms_.resolve(before, when), target, when)))
      continue;
    const bool isOld = target->form == Form::Function || target->isConstant() ||
                       (target->form == Form::Address && !target->varies &&
                        memory_.predatesCheckpoint(target->object));
    if (cell.onlyIfNull && !first->isMarker() && !when.excludes(terms_.truth(first))) {
      cell.onlyIfNull = false;
      widened = true;
    }
    if (isOld && llvm::is_contained(cell.targets, target)) continue;
    if (isOld && cell.targets.size() < kMaxTargets) {
      cell.targets.push_back(target);
      widened = true;
      continue;
    }
    store_.escape(target);
    widened |= !std::exchange(cell.anyTarget, true);
  }
  return widened;
}

bool Recurrences::standsFor(Value read, Value address) {
  return llvm::all_of(store_.targets(address), [&](const Case& place) {
    const Value left = store_.peek(memory_.cell(place.value), place.when);
    return !left->isMarker() && store_.similar(read, left, place.when);
  });
}

/// A turn may read what an earlier one wrote at a varying address, unless it is the turn's own
/// element or the value that was read stands for the written one too.
bool Recurrences::widenArrays(size_t firstAccess) {
  llvm::SmallDenseMap<ObjectId, llvm::SmallVector<const Store::Access*, 2>> writes;
  const llvm::ArrayRef<Store::Access> accesses =
      llvm::ArrayRef(store_.loops().accesses).drop_front(firstAccess);
  for (const Store::Access& access : accesses)
    if (access.writes && memory_.predatesCheckpoint(access.address->object) &&
        (store_.variesNow(access.address) || !access.address->varies))
      writes[access.address->object].push_back(&access);
  bool widened = false;
  for (const Store::Access& read : writes.empty() ? llvm::ArrayRef<Store::Access>() : accesses) {
    const auto found = writes.find(read.address->object);
    if (read.writes || found == writes.end() || read.value->isMarker()) continue;
    const bool unknown = read.value->fromData && !read.value->points &&
                         read.value->is(Form::Symbol) && !read.value->varies;
    for (const Store::Access* write : found->second) {
      const Value address = write->address;
      if (!store_.mayAlias(read.address, address) ||
          (read.address == address && store_.neverRepeats(address)) ||
          (unknown && read.address->varies) || standsFor(read.value, address) ||
          llvm::any_of(hypotheses_.arrays,
                       [&](Value known) { return store_.covers(known, address); }))
        continue;
      // An index whose bounds keep growing may be any.
      const Value anywhere = terms_.advance(terms_.address(address->object),
                                            inputs_.number(loop_, kLong, "offset"), 1);
      hypotheses_.arrays.insert(attempts_ < kPreciseAttempts ? address : anywhere);
      widened = true;
    }
  }
  return widened;
}

std::optional<Recurrences::Interval> Recurrences::gainOf(Value value, Value start, int depth) {
  if (value == start) return Interval{0, 0};
  if (value->isConstant() && start->isConstant()) {
    const Wide gain = value->number() - start->number();
    return Interval{gain, gain};
  }
  if (depth > kMaxGainDepth || value->weight > 4096) return std::nullopt;
  if (value->form == Form::Choice) {
    const auto a = gainOf(value->a, terms_.resolve(start, value->when)->bare, depth + 1);
    const auto b = a ? gainOf(value->b, terms_.resolve(start, ~value->when)->bare, depth + 1) : a;
    if (!b) return std::nullopt;
    return Interval{std::min(a->first, b->first), std::max(a->second, b->second)};
  }
  if (value->form == Form::Cast && isInteger(value->a->type) &&
      value->type.bits >= start->type.bits)
    return gainOf(value->a, start, depth + 1);
  if (value->form != Form::Binary || !isAdditive(value->op)) return std::nullopt;
  if (const Value apart = value->type == start->type ? terms_.subtract(value, start) : value;
      apart->isConstant()) {
    const Wide gain = Scalar{Scalar::Signed, apart->type.bits}.wrap(apart->number());
    return Interval{gain, gain};
  }
  if (start->form == Form::Binary && isAdditive(start->op) && start->a == value->a &&
      start->b->isConstant() && value->b->isConstant()) {
    const auto added = [](Value sum) {
      return sum->op == Operator::Add ? sum->b->number() : -sum->b->number();
    };
    const Wide gain = Scalar{Scalar::Signed, value->type.bits}.wrap(added(value) - added(start));
    return Interval{gain, gain};
  }
  for (const auto [own, other] : {std::pair(value->a, value->b), std::pair(value->b, value->a)}) {
    if (value->op == Operator::Subtract && own != value->a) break;
    if (const std::optional<Interval> gain =
            own->isConstant() && own != start ? std::nullopt : gainOf(own, start, depth + 1))
      return value->op == Operator::Add
                 ? Interval{gain->first + other->low, gain->second + other->high}
                 : Interval{gain->first - other->high, gain->second - other->low};
  }
  return std::nullopt;
}

std::optional<Recurrences::Interval> Recurrences::asLine(Value term) {
  if (term->isConstant()) return Interval{term->number(), 0};
  if (const auto known = lines_.find(term); known != lines_.end()) return known->second;
  if (!term->varies || term->weight > 64 || !isInteger(term->type)) return std::nullopt;
  if (term->form == Form::Cast) return asLine(term->a);
  if (term->form != Form::Binary) return std::nullopt;
  const std::optional<Interval> a = asLine(term->a);
  const std::optional<Interval> b = asLine(term->b);
  if (!a || !b || std::max({a->first, -a->first, b->first, -b->first}) > kMostTurns)
    return std::nullopt;
  if (term->op == Operator::Add) return Interval{a->first + b->first, a->second + b->second};
  if (term->op == Operator::Subtract) return Interval{a->first - b->first, a->second - b->second};
  if (term->op == Operator::Multiply && b->second == 0)
    return Interval{a->first * b->first, a->second * b->first};
  return std::nullopt;
}

std::optional<Wide> Recurrences::firstChange(AtomId begin, AtomId end) {
  std::optional<Wide> first;
  for (AtomId id = begin; id < end; ++id) {
    const Atom atom = terms_.atomAt(id);
    const std::optional<Interval> left = asLine(atom.left);
    const std::optional<Interval> right = asLine(atom.right);
    if (!left || !right || left->second == right->second) continue;
    // The atom compares `gap + slope * turn` with zero.
    const Wide gap = left->first - right->first;
    const Wide slope = left->second - right->second;
    Wide turn = -1;
    if (atom.op == Operator::Equal)
      turn = gap == 0                   ? 0
             : (gap < 0) == (slope > 0) ? (-gap + slope + (slope > 0 ? -1 : 1)) / slope
                                        : -1;
    else if (gap < 0 && slope > 0)
      turn = (-gap + slope - 1) / slope;
    else if (gap >= 0 && slope < 0)
      turn = gap / -slope + 1;
    if (turn >= 0) first = std::min(first.value_or(turn), turn);
  }
  return first;
}

Value Recurrences::after(const Recurrence& cell, Wide turns) {
  if (!cell.isSteady() || cell.first->isMarker()) return nullptr;
  if (cell.kind == Kind::Stride)
    return terms_.advance(cell.first, static_cast<int64_t>(cell.low * turns));
  return terms_.add(terms_.cast(cell.first, cell.type),
                    terms_.constant(cell.low * turns, cell.type));
}

}  // namespace vramscope
