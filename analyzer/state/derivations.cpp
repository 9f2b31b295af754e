#include "analyzer/state/derivations.h"

#include "analyzer/state/store.h"

namespace vramscope {

DerivationId Derivations::add(Derivation derivation) {
  if (!isKept_) return 0;
  all_.push_back(std::move(derivation));
  return all_.size() - 1;
}

std::optional<FunctionId> Derivations::ofFormula(Value formula) const {
  const auto found = formulas_.find(formula->value);
  return found != formulas_.end() ? std::optional(found->second) : std::nullopt;
}

Derivations::Scope::Scope(Derivations& all, const Terms& terms, const Memory& memory,
                          DerivationId id)
    : all_(all),
      terms_(terms),
      memory_(memory),
      outer_(all.current_),
      symbols_(terms.symbolCount()),
      objects_(memory.size()) {
  if (id != 0) all.current_ = id;
}

Derivations::Scope::~Scope() {
  const DerivationId id = std::exchange(all_.current_, outer_);
  if (id == outer_ || id == kUnseenCode) return;
  for (SymbolId symbol = symbols_; symbol < terms_.symbolCount(); ++symbol)
    all_.symbols_.try_emplace(symbol, id);
  // So does all that lies behind an unknown pointer.
  for (ObjectId object = objects_; object < memory_.size(); ++object)
    if (memory_[object].storage == Storage::External &&
        all_.objects_.try_emplace(object, id).second)
      all_.noteOverwrite({.object = object}, id);
}

Reading Derivations::read(const Memory& memory, ObjectId id, Offsets at, int64_t bytes,
                          Cond care) const {
  Reading reading{id, at, bytes, care, latest_.lookup(id)};
  const Object& object = memory[id];
  const auto add = [&](Value value) {
    if (value != nullptr && !value->isMarker()) reading.writes.push_back({Cond::of(true), value});
  };
  // An argument is in its cell without a write. Any other such value is an unknown that was read.
  const bool mayHoldArgument = object.storage == Storage::Local && reading.latest == 0;
  const bool isPlain = at.isExact() && !object.hasIndexedCells;
  int64_t covered = 0;
  for (const Cell& cell :
       isPlain ? memory.cellsIn(id, at.first, at.first + bytes) : llvm::ArrayRef(object.cells)) {
    if ((!cell.written && !mayHoldArgument) || cell.writes.back().value->isMarker() ||
        (!isPlain && !at.overlaps(bytes, Store::offsetsOf(cell.offset, cell.index), 1)))
      continue;
    const size_t first = reading.writes.size();
    llvm::append_range(reading.writes, cell.writes);
    reading.writes[first].when = Cond::of(true);
    covered += cell.writes.back().value->type.bits / CHAR_BIT;
    // An unknown that has been read tells its own derivation.
    if (llvm::any_of(cell.writes, [](const Case& one) { return one.value->form == Form::Havoc; }))
      covered = -kWholeObject;
  }
  if (isPlain && covered >= bytes) {
    reading.latest = 0;
    return reading;
  }
  if (reading.latest == 0) add(object.fill);
  for (const Object::Range& range : object.ranges)
    if (!at.isExact() || range.has(at.first)) add(range.write.value);
  return reading;
}

void Derivations::noteOverwrite(Reading before, DerivationId by) {
  if (by == kUnseenCode && before.writes.empty()) return;
  OverwriteId& latest = latest_[before.object];
  // Unseen code that finds just what unseen code has last found there adds nothing but its paths.
  const auto isSame = [](const Case& a, const Case& b) {
    return a.when == b.when && a.value == b.value;
  };
  if (Overwrite& last = overwrites_[latest];
      by == kUnseenCode && last.by == by && last.before.at == before.at &&
      last.before.bytes == before.bytes &&
      std::ranges::equal(last.before.writes, before.writes, isSame)) {
    if (last.before.care != before.care) last.before.care = Cond::of(true);
    return;
  }
  overwrites_.push_back({std::move(before), latest, by});
  standing_.push_back(latest = overwrites_.size() - 1);
}

void Derivations::restore(size_t checkpoint) {
  for (; standing_.size() > checkpoint; standing_.pop_back()) {
    const Overwrite& undone = overwrites_[standing_.back()];
    latest_[undone.before.object] = undone.previous;
  }
}

}  // namespace vramscope
