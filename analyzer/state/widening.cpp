#include "analyzer/state/widening.h"

namespace vramscope {
namespace {

/// After so many attempts, an object that still gains locations is given up with its pointer.
constexpr unsigned kAttemptsAtCells = 3;
/// A counter's interval ends so many steps short of its type's, so that the next sums do not wrap.
constexpr Wide kStepsOfRoom = 1024;

bool isInteger(Value value) {
  return !value->points && !value->isMarker() && value->type.kind != Scalar::Float;
}

llvm::ArrayRef<Snapshot::Content> contentsAt(const Snapshot& snapshot, Snapshot::Key key) {
  const auto* found = snapshot.locations.find(key);
  return found != snapshot.locations.end() ? llvm::ArrayRef(found->second.contents)
                                           : llvm::ArrayRef<Snapshot::Content>();
}

}  // namespace

void Widening::widen(const Snapshot& before, const Snapshot& after, bool all) {
  attempts_ += all ? 1 : 0;
  std::vector<Snapshot::Key> changes;
  for (const auto& [key, location] : after.locations) {
    const llvm::ArrayRef<Snapshot::Content> earlier = contentsAt(before, key);
    for (const Snapshot::Content& content : location.contents) {
      if (content.value == nullptr || content.kind == Snapshot::kUnknown ||
          llvm::any_of(earlier, [&](const auto& one) { return one.kind == content.kind; }))
        continue;
      // A pointer that comes and goes is no trend.
      if (content.value->points && !pointers_.insert({key, content.kind}).second) continue;
      const bool isNewUnknown = !content.value->isKnown() && !content.value->points;
      if (earlier.empty() && location.parent != 0 && attempts_ > kAttemptsAtCells)
        widened_[location.parent] = {};
      else if ((all || isNewUnknown) && changed_.contains(key))
        widenAt(before, key, content.value);
      changes.push_back(key);
    }
  }
  changed_.insert_range(changes);
}

void Widening::widenAt(const Snapshot& before, Snapshot::Key key, Value value) {
  const auto [entry, isNew] = widened_.try_emplace(key);
  if (!isNew) return;
  Widened& widened = entry->second;
  const llvm::ArrayRef<Snapshot::Content> earlier = contentsAt(before, key);
  // A location that nothing has written holds zero, if it holds a known number.
  Wide least = earlier.empty() ? 0 : value->type.max();
  Wide most = earlier.empty() ? 0 : value->type.min();
  for (const Snapshot::Content& content : earlier) {
    if (content.value->isKnown() || content.value->points) widened.exact.insert(content.kind);
    least = std::min(least, content.value->low);
    most = std::max(most, content.value->high);
  }
  if (!isInteger(value)) return;
  widened.witness = value->isConstant() ? value : terms_.constant(value->low, value->type);
  widened.low = value->low;
  widened.high = value->high;
  // As in a loop, a counter of 32 bits or more is taken not to wrap.
  if (value->type.bits < kInt.bits || !value->isConstant()) return;
  if (value->low > most) {
    widened.room = std::min((value->low - most) * kStepsOfRoom, value->type.max() / 2);
    widened.high = value->type.max();
  } else if (value->low < least) {
    widened.room = std::max((value->low - least) * kStepsOfRoom, -value->type.max() / 2);
    widened.low = value->type.min();
  }
}

Value Widening::abstract(Widened& widened, Value value) {
  const Scalar type = widened.witness->type;
  if (value->low < widened.low || value->high > widened.high)
    widened = {widened.exact, widened.witness, type.min(), type.max()};
  const Wide low = std::min(widened.low - std::min<Wide>(widened.room, 0), widened.witness->low);
  const Wide high = std::max(widened.high - std::max<Wide>(widened.room, 0), widened.witness->low);
  if (low == high) return widened.witness;
  const Value symbol = terms_.symbol(
      {.name = "what earlier calls left", .source = Source::Turn, .witness = widened.witness}, type,
      low, high);
  intervals_.insert(symbol->bare);
  return symbol;
}

bool Widening::apply(const Snapshot& state) {
  bool changed = false;
  const Cond paths = flow_.path();
  for (const auto& [key, location] : state.locations) {
    const auto found = widened_.find(key);
    if (found == widened_.end()) continue;
    Widened& widened = found->second;
    llvm::SmallMapVector<Value, Cond, 1> cells;
    Value number = nullptr;
    bool isNumber = widened.witness != nullptr;
    for (const Snapshot::Content& content : location.contents) {
      if (content.value == nullptr || content.kind == Snapshot::kUnknown ||
          widened.exact.contains(content.kind))
        continue;
      cells[content.address] |= content.when;
      isNumber &= isInteger(content.value) && content.address->a == nullptr;
      if (isNumber) number = abstract(widened, content.value);
    }
    for (const auto& [address, when] : cells) {
      flow_.resume(when);
      if (isNumber)
        store_.store(address, number);
      else
        store_.havoc(site_, address, 1, Source::Lost);
      changed = true;
    }
  }
  flow_.resume(paths);
  return changed;
}

}  // namespace vramscope
