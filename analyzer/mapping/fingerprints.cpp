#include "analyzer/mapping/fingerprints.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

namespace vramscope {
namespace {

/// Adds what is new, so one more call of unseen code with what it had before changes nothing.
void join(Fingerprint& all, Fingerprint part) {
  if (all.isEmpty())
    all = part;
  else if (!part.isEmpty() && part != all)
    all.add(part);
}

template <class Key, class Compute>
Fingerprint remembered(llvm::DenseMap<Key, Fingerprint>& known, Key key, Compute compute) {
  if (const auto [entry, isNew] = known.try_emplace(key); !isNew) return entry->second;
  const Fingerprint found = compute();
  return known[key] = found;
}

}  // namespace

std::string Origins::shapeOf(Value unknown) {
  const Fingerprint whole = whole_.originOf(unknown);
  if (whole.isEmpty()) return "";
  const Fingerprint near = near_.originOf(unknown);
  return llvm::formatv("{0:X-} {1:X-}/{2:X-} {3:X-}", near.byName, near.byPlace, whole.byName,
                       whole.byPlace);
}

Fingerprint Fingerprints::originOf(Value unknown) {
  if (unknown->form == Form::Symbol) return of(derivations_.ofSymbol(unknown->value), Reading());
  const std::optional<FunctionId> id = derivations_.ofFormula(unknown);
  return id ? slices_.of(*id, program_.function(*id).body).code : Fingerprint();
}

Fingerprint Fingerprints::of(Value term) {
  if (term == nullptr) return {};
  return remembered(values_, term->bare, [&] { return translate(term->bare); });
}

Fingerprint Fingerprints::translate(Value term) {
  // Whether the code has checked a caller's pointer for null makes no difference.
  if (term->form == Form::Choice)
    for (const auto [pointer, otherwise] : {std::pair(term->a, ~term->when), {term->b, term->when}})
      if (pointer->form == Form::Address && run_.memory[pointer->object].absent == otherwise)
        return of(pointer);
  Fingerprint own;
  own.addNumbers(term->form, term->op);
  switch (term->form) {
    case Form::Symbol: return ofSymbol(term);
    case Form::Constant:
    case Form::Real: own.addNumbers(term->value); break;
    case Form::Choice: own.add(of(term->when)); break;
    case Form::Function:
      own.add(slices_.of(term->value, program_.function(term->value).body).code);
      break;
    case Form::Apply:
      if (derivations_.ofFormula(term))
        own.add(originOf(term));
      else
        own.addNumbers(llvm::xxh3_64bits(terms_.nameOf(term).text));
      break;
    case Form::Address: {
      // What the program has put into an object counts where it is read.
      const Object& object = run_.memory[term->object];
      const ir::Hash name = llvm::xxh3_64bits(object.name);
      if (object.storage == Storage::Literal) own.addNumbers(name);
      if (object.shape != 0) own.add({name, object.shape});
      if (followsOrigins_) own.add(of(derivations_.ofObject(term->object), Reading()));
      if (object.isArray) own.addNumbers(term->value);
      break;
    }
    case Form::Binary:
    case Form::Cast: own.addNumbers(term->type.kind, term->type.bits); break;
    default: break;
  }
  for (const Value operand : {term->a, term->b}) own.add(of(operand));
  return own;
}

Fingerprint Fingerprints::ofSymbol(Value term) {
  const Symbol& symbol = terms_.symbolOf(term);
  Fingerprint own;
  own.addNumbers(symbol.source);
  if (isGiven(symbol.source)) own.add({llvm::xxh3_64bits(symbol.name), symbol.shape});
  for (const Value part : {symbol.cause, symbol.witness}) own.add(of(part));
  for (const Value part : symbol.from) own.add(of(part));
  if (followsOrigins_) own.add(originOf(term));
  return own;
}

Fingerprint Fingerprints::of(Cond condition) {
  condition = condition.withoutFault();
  return remembered(conditions_, condition.id(), [&] {
    Fingerprint own;
    if (condition.isConstant()) {
      own.addNumbers(condition.isTrue());
      return own;
    }
    const auto [id, otherwise, then] = terms_.logic().split(condition);
    const Atom atom = terms_.atomAt(id);
    own.addNumbers(atom.op);
    for (const Value side : {atom.left, atom.right}) own.add(of(side));
    for (const Cond branch : {then, otherwise}) own.add(of(branch));
    return own;
  });
}

Fingerprint Fingerprints::of(llvm::ArrayRef<Case> writes, Cond care) {
  Fingerprint all;
  care = care.withoutFault();
  bool isHidden = false;  // By a later write to the same cell.
  for (const Case& write : llvm::reverse(writes)) {
    if (const Cond when = write.when.withoutFault(); !isHidden && !care.excludes(when)) {
      isHidden = care.implies(when);
      if (!write.value->isMarker()) {
        all.add(of(when.given(care)));
        all.add(of(terms_.resolve(write.value, care)));
      }
    }
    isHidden &= !write.when.isTrue();
  }
  return all;
}

Fingerprint Fingerprints::ofPast(const Reading& reading) {
  const bool isArray = run_.memory[reading.object].isArray;
  // Of an array that counts as data, only a table of constants is kept.
  if (isArray && !followsOrigins_ && llvm::any_of(reading.writes, [](const Case& write) {
        return !write.value->isKnown() && !write.value->isMarker();
      }))
    return {};
  Fingerprint all = data_.of(reading.writes, reading.care);
  if (&data_ == this || isArray) return all;
  // What earlier code made of the same variable is no data.
  Terms::SymbolSet symbols;
  for (const Case& write : reading.writes) terms_.collectSymbols(write.value, symbols);
  for (const SymbolId id : symbols)
    if (const Derivation& made = derivations_[derivations_.ofSymbol(id)];
        made.code == 0 && !made.reads.empty() && made.reads.front().object == reading.object)
      all.add(originOf(terms_.symbolAt(id).term));
  return all;
}

Fingerprint Fingerprints::of(const Reading& reading) {
  Fingerprint all = ofPast(reading);
  join(all, ofOverwrites(reading.latest, reading));
  return all;
}

Fingerprint Fingerprints::ofOverwrites(OverwriteId latest, const Reading& reading) {
  if (latest == 0) return {};
  const uint64_t bytes =
      mix(mix(reading.at.first, reading.at.stride), mix(reading.at.count, reading.bytes));
  return remembered(overwritten_, {latest, bytes}, [&] {
    const auto& [before, previous, by] = derivations_.overwrite(latest);
    // What came before a known value makes no difference.
    const bool wasKnown = before.latest == 0 && before.at.isExact() && before.at == reading.at &&
                          before.bytes >= reading.bytes;
    Fingerprint all = wasKnown ? Fingerprint() : ofOverwrites(previous, reading);
    if (!before.at.overlaps(before.bytes, reading.at, reading.bytes)) return all;
    join(all, ofPast(before));
    if (followsOrigins_) join(all, of(by, reading));
    return all;
  });
}

Place Fingerprints::placeOf(const Derivation& derivation, const Reading& reading) const {
  if (const auto* slot = llvm::find(derivation.slots, terms_.address(reading.object));
      slot != derivation.slots.end() && run_.memory[reading.object].isScalarSlot)
    return {Place::Kind::Variable, static_cast<uint32_t>(slot - derivation.slots.begin())};
  return reading.load != 0 ? Place::inMemory(program_, program_.node(reading.load)) : Place();
}

Fingerprint Fingerprints::of(DerivationId id, const Reading& target) {
  const Derivation& derivation = derivations_[id];
  // If the code reads those bytes too, it has a name for them.
  const auto* read = llvm::find_if(derivation.reads, [&](const Reading& one) {
    return one.object == target.object && one.at.isExact() && one.at == target.at;
  });
  const Place place =
      placeOf(derivation, read != derivation.reads.end() ? *read : Reading{target.object});
  return remembered(derived_, {id, target.object, place.id}, [&] {
    Fingerprint all;
    if (derivation.code != 0)
      join(all, ofCode(derivation, target.object, place));
    else
      for (const Reading& reading : derivation.reads) join(all, of(reading));
    for (const auto [care, value] : derivation.values)
      join(all, of(terms_.simplify(value, care.withoutFault())));
    return all;
  });
}

Fingerprint Fingerprints::ofCode(const Derivation& derivation, ObjectId object, Place place) {
  const Slices::Slice& slice = slices_.of(derivation.function, derivation.code, place);
  const auto input = [&](const Reading& reading) {
    if (reading.object == object || run_.memory[reading.object].isArray) return data_.of(reading);
    Fingerprint all = of(reading);
    if (!all.isEmpty()) all.add(of(reading.writes, reading.care));
    return all;
  };
  const bool isBody = derivation.code == program_.function(derivation.function).body;
  Fingerprint all = slice.code;
  for (const uint32_t used : slice.slots) {
    const Value given = used < derivation.slots.size() ? derivation.slots[used] : nullptr;
    if (given == nullptr) continue;
    if (isBody)
      all.add(of(given));
    else if (const auto* reading = llvm::find_if(
                 derivation.reads, [&](const Reading& one) { return one.object == given->object; });
             reading != derivation.reads.end())
      all.add(input(*reading));
  }
  // Many pointers hash alike, and how many of them are read is no matter.
  llvm::SmallDenseSet<std::pair<ir::Hash, ir::Hash>> seen;
  for (const Reading& reading : derivation.reads)
    if (!run_.memory[reading.object].isScalarSlot && slice.needs(placeOf(derivation, reading)))
      if (const Fingerprint part = input(reading);
          !part.isEmpty() && seen.insert({part.byName, part.byPlace}).second)
        all.add(part);
  return all;
}

}  // namespace vramscope
