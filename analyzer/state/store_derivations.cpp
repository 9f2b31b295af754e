// Notes what went into the unknowns that memory gives.

#include "analyzer/state/store.h"

namespace vramscope {

Reading Store::reading(ObjectId id, Offsets at, int64_t bytes) const {
  return derivations_.read(memory_, id, at, std::min(bytes, kWholeObject), flow_.path());
}

Reading Store::reading(Value address, int64_t bytes) const {
  return reading(address->object, offsetsOf(address->value, address->a), bytes);
}

DerivationId Store::derivationAt(llvm::ArrayRef<Value> addresses) {
  if (!derivations_.isKept()) return 0;
  Derivation derivation;
  for (const Value address : addresses)
    if (Reading found = reading(address); !found.isEmpty())
      derivation.reads.push_back(std::move(found));
  return derivation.reads.empty() ? 0 : derivations_.add(std::move(derivation));
}

void Store::noteOverwrite(ObjectId id, Offsets at, int64_t bytes) {
  if (derivations_.current() == 0) return;
  // In a run that widens, nearly all code may write anywhere in nearly every object.
  const bool isVague = budget_.isWidening() && at == Offsets::any();
  derivations_.noteOverwrite(reading(id, at, bytes),
                             isVague ? derivations_.ofUnseenCode() : derivations_.current());
}

Value Store::materialize(Value marker, Value address, const Wanted& wanted) {
  // What a file, the card or the caller has put there owes nothing to the program's own values.
  const bool isOwn =
      inputs_.causeOf(marker).source == Source::Lost || derivations_.isOverwritten(address->object);
  const auto scope = derivingFrom(isOwn ? derivationAt(address) : 0);
  return inputs_.materialize(marker, address, wanted);
}

Value Store::lostAt(llvm::ArrayRef<Place> places, const Wanted& wanted) {
  const auto scope = derivingFrom(
      derivationAt(llvm::to_vector(llvm::map_range(places, std::mem_fn(&Place::address)))));
  return inputs_.materialize(inputs_.lostMarker(), nullptr, wanted);
}

}  // namespace vramscope
