#include "analyzer/summaries/range_memory.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace vramscope {
namespace {

/// Whether two accesses share all of `bytes` wherever they share one.
bool areAligned(Offsets a, Offsets b, int64_t bytes) {
  return std::gcd(std::gcd(a.stride, b.stride), a.first - b.first) % bytes == 0;
}

}  // namespace

bool Possible::add(const Possible& more) {
  bool hasGrown = !number.includes(more.number) || (more.isAnywhere && !isAnywhere);
  number = number.hull(more.number);
  isAnywhere |= more.isAnywhere;
  for (const Pointee& place : more.places) {
    auto* known =
        llvm::find_if(places, [&](const Pointee& one) { return one.object() == place.object(); });
    if (known != places.end() && known->at.includes(place.at)) continue;
    hasGrown = true;
    if (known == places.end())
      places.push_back(place);
    else
      known->at = known->at.join(place.at);
  }
  return hasGrown;
}

Possible Possible::operator+(Offsets by) const {
  Possible moved{Interval::all(), places, isAnywhere};
  for (Pointee& place : moved.places) place = place + by;
  return moved;
}

Possible RangeMemory::initial(Pointee place, const ir::Type& type, ir::StringId text) {
  if (place.kind == Pointee::Kind::Own) return {};
  if (place.kind != Pointee::Kind::Outer || !place.at.isBounded() || place.at.count > kMaxElements)
    return Possible::anything();
  Possible found;
  for (int64_t index = 0; index < place.at.count; ++index) {
    const int64_t offset = place.at.first + (index * place.at.stride);
    const auto [known, isNew] = initial_.try_emplace({place.id, offset, &type});
    if (isNew) known->second = outer_(place.id, offset, type, text);
    found.add(known->second);
  }
  return found;
}

Possible RangeMemory::load(const Possible& from, const ir::Type& type, ir::StringId text) {
  const Interval whole = Interval::of(type);
  const auto bytes = static_cast<int64_t>(std::max<uint64_t>(type.size, 1));
  if (from.isAnywhere || (!type.isAddress() && whole == Interval::all()))
    return {whole, {}, type.isAddress()};
  Possible found;
  for (const Pointee& place : from.places) {
    Possible one = isLost_ && !place.isPrivate ? Possible::anything() : initial(place, type, text);
    one.number = one.number.as(type);
    const auto& all = objects_[place.object()].stored;
    work_ += all.size();
    for (const Stored& stored : all) {
      if (!place.at.overlaps(bytes, stored.at, stored.bytes)) continue;
      work_ += stored.value.places.size() * one.places.size();
      const bool fits = stored.bytes == bytes ||
                        (stored.value.number == Interval{0, 0} && stored.bytes % bytes == 0);
      one.add(
          {fits && areAligned(place.at, stored.at, bytes) ? stored.value.number.as(type) : whole,
           stored.value.places, stored.value.isAnywhere});
    }
    for (const Fact& fact : facts_)
      if (fact.place.object() == place.object() && fact.place.at == place.at &&
          fact.bytes == bytes && whole.includes(fact.range))
        one.number = one.number.meet(fact.range);
    work_ += facts_.size() + (one.places.size() * found.places.size());
    found.add(one);
  }
  if (!type.isAddress()) return {found.number};
  found.number = whole;
  return found;
}

void RangeMemory::store(const Possible& to, int64_t bytes, const Possible& value, Interval whole,
                        ir::NodeId node) {
  if (to.isAnywhere) lose();
  for (const Pointee& place : to.places) {
    Object& object = objects_[place.object()];
    ++object.stores;
    llvm::erase_if(object.blocks, [&](const auto& one) {
      return place.at.overlaps(bytes, one.first, kPointerBytes);
    });
    for (Fact& fact : facts_)
      if (fact.place.object() == place.object() &&
          place.at.overlaps(bytes, fact.place.at, fact.bytes))
        fact.range = Interval::all();
    work_ += object.stored.size() + facts_.size();
    auto* known = llvm::find_if(object.stored, [&](const Stored& one) {
      return one.bytes == bytes &&
             (one.at == place.at || (isWidening_ && one.at.includes(place.at)));
    });
    if (known == object.stored.end())
      known = &object.stored.emplace_back(Stored{place.at, bytes, node});
    Interval& number = known->value.number;
    const Interval before = number;
    work_ += known->value.places.size() * value.places.size();
    if (!known->value.add(value)) continue;
    ++version_;
    if (!isWidening_ || before.isEmpty()) continue;
    // A number that has not been negative may turn out to stay so.
    if (number.low < before.low) number.low = number.low >= 0 ? 0 : std::min(number.low, whole.low);
    if (number.high > before.high) number.high = std::max(number.high, whole.high);
  }
}

void RangeMemory::lose() {
  version_ += std::exchange(isLost_, true) ? 0 : 1;
  ++unorderedStores_;
  forgetBlocks();
  forgetFacts(false);
}

void RangeMemory::noteUnorderedStores() {
  ++unorderedStores_;
  forgetBlocks();
  forgetFacts(true);
}

void RangeMemory::own(const Possible& holder, Allocation made) {
  if (holder.isAnywhere || holder.places.size() != 1) return;
  const Pointee& place = holder.places.front();
  if (!place.at.isExact() || place.kind == Pointee::Kind::Library) return;
  objects_[place.object()].blocks.emplace_back(place.at, made);
  holders_.insert(place.object());
}

std::optional<Allocation> RangeMemory::blockAt(const Possible& holder) const {
  if (holder.isAnywhere || holder.places.size() != 1) return std::nullopt;
  const Pointee& place = holder.places.front();
  const auto object = objects_.find(place.object());
  // Of the many that an object may stand for, only the newest is at hand until one escapes.
  if (object == objects_.end() || (!place.isSingle && object->second.hasEscaped))
    return std::nullopt;
  for (const auto& [at, made] : object->second.blocks)
    if (at == place.at) return made;
  return std::nullopt;
}

void RangeMemory::escape(const Possible& pointers) {
  for (const Pointee& place : pointers.places)
    if (!std::exchange(objects_[place.object()].hasEscaped, true)) ++version_;
}

void RangeMemory::forgetBlocks() {
  std::erase_if(holders_, [&](const auto& key) {
    Object& object = objects_[key];
    if (key.first == Pointee::Kind::Outer || object.hasEscaped) object.blocks.clear();
    return object.blocks.empty();
  });
}

void RangeMemory::assume(const Possible& from, const ir::Type& type, Interval range) {
  if (from.isAnywhere || from.places.size() != 1) return;
  if (const Pointee& place = from.places.front(); place.isSingle && place.at.isExact())
    facts_.push_back({place, static_cast<int64_t>(type.size), range});
}

void RangeMemory::forgetFacts(bool evenPrivate) {
  for (Fact& fact : facts_)
    if (evenPrivate || !fact.place.isPrivate) fact.range = Interval::all();
}

uint64_t RangeMemory::version(size_t facts) const {
  return version_ + llvm::count_if(llvm::ArrayRef(facts_).take_front(facts),
                                   [](const Fact& fact) { return fact.range == Interval::all(); });
}

uint64_t RangeMemory::storesTo(const Possible& objects) const {
  uint64_t stores = 0;
  for (const Pointee& place : objects.places) {
    if (!place.isPrivate) stores += unorderedStores_;
    if (const auto known = objects_.find(place.object()); known != objects_.end())
      stores += known->second.stores;
  }
  return stores;
}

std::optional<ir::NodeId> RangeMemory::writerOf(Pointee place, int64_t bytes) const {
  if (isLost_ && !place.isPrivate) return 0;
  std::optional<ir::NodeId> writer;
  if (const auto known = objects_.find(place.object()); known != objects_.end())
    for (const Stored& one : known->second.stored)
      if (place.at.overlaps(bytes, one.at, one.bytes) && writer.value_or(0) == 0)
        writer = one.bytes == bytes ? one.node : 0;
  return writer;
}

}  // namespace vramscope
