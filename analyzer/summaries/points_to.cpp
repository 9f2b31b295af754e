#include "analyzer/summaries/points_to.h"

namespace vramscope {
namespace {

using Kind = Referent::Kind;

/// A longer chain of loads stands for all that its end leads to.
constexpr unsigned kMaxDepth = 5;

/// In a larger set of pointers, each stands for all that its variable leads to.
constexpr size_t kMaxPointers = 24;

/// A summary with more tells only which objects it reads.
constexpr size_t kMaxReads = 64;

/// The work on sets of pointers after which a graph keeps no more detail.
constexpr uint64_t kMaxWork = 200'000;
/// Beyond this much, a large set becomes one pointer that may lead to any object of any such set.
constexpr uint64_t kMaxCoarseWork = 20 * kMaxWork;

bool isObject(const Referent* referent) {
  return referent->kind != Kind::Function && referent->kind != Kind::Null;
}

Content join(Content a, Content b) {
  if (a == b) return a;
  return std::max(a, b) <= Content::Numbers ? Content::Numbers : Content::Anything;
}

}  // namespace

bool PointsTo::Writes::add(Write write, size_t detail) {
  Entry& entry = entries_[write.to.to];
  const Key key(write.to.at, write.bytes, write.content, write.isOutput, write.accumulator != 0);
  if (entry.parts.contains(key)) return false;
  if (!entry.whole && entry.parts.size() < detail && write.to.at != Offsets::any())
    return entry.parts.emplace(key, write.accumulator).second;
  const Content whole = join(entry.whole.value_or(write.content), write.content);
  if (entry.whole && whole != entry.whole && entry.parts.size() < detail &&
      write.to.at != Offsets::any())
    return entry.parts.emplace(key, write.accumulator).second;
  return std::exchange(entry.whole, whole) != whole;
}

std::vector<Write> PointsTo::Writes::all() const {
  std::vector<Write> writes;
  for (const auto& [referent, entry] : entries_) {
    if (entry.whole) writes.push_back({{referent, Offsets::any()}, 1, *entry.whole});
    for (const auto& [key, accumulator] : entry.parts) {
      const auto [at, bytes, content, isOutput, accumulates] = key;
      writes.push_back({{referent, at}, bytes, content, accumulator, isOutput});
    }
  }
  return writes;
}

bool PointsTo::isOutside(const Referent* referent) const {
  if (referent->kind == Kind::Slot) return slots_[referent->id] == Slot::Outer;
  return isObject(referent) && referent->kind != Kind::Fresh;
}

bool PointsTo::hasOlderContent(const Referent* referent) const {
  return referent->kind == Kind::Slot ? slots_[referent->id] != Slot::Own : isOutside(referent);
}

void PointsTo::addStored(const Pointer& from, Pointers& into) const {
  if (const auto* found = stores_.find(from.to); found != stores_.end())
    for (const Stored& one : found->second)
      if (one.at.overlaps(1, from.at, 1)) into.add(one.values);
}

bool PointsTo::isToBeMerged(const Pointers& pointers) const {
  return work_ > kMaxCoarseWork && pointers.size() > kMaxPointers;
}

Pointers PointsTo::merged(const Pointers& pointers) {
  const Referent* any = referents_.reachable(referents_.of(Kind::Fresh));
  for (const Pointer& one : pointers) {
    if (one.to == any || !merged_.insert(one.to)) continue;
    if (isObject(one.to) && !isOutside(one.to)) aliases_[one.to].add(Pointer{any, Offsets::any()});
    ++version_;
  }
  return {any, Offsets::any()};
}

Pointers PointsTo::widened(Pointers pointers) {
  if (isToBeMerged(pointers)) return merged(pointers);
  work_ += pointers.size() * pointers.size();
  if (work_ > kMaxWork && std::exchange(detail_, 0) != 0) loaded_.clear();
  const bool dropsOffsets = work_ > kMaxWork && pointers.size() > kMaxPointers;
  if ((pointers.size() <= kMaxPointers && work_ <= kMaxWork) ||
      llvm::all_of(pointers, [&](const Pointer& one) {
        const Kind kind = one.to->kind;
        return one.to->depth() <= (kind == Kind::Reachable ? 2 : 1) &&
               (!dropsOffsets || !isObject(one.to) || one.at == Offsets::any());
      }))
    return pointers;
  Pointers fewer;
  for (const Pointer& one : pointers) {
    const Referent* start = one.to;
    while (start->depth() > 1) start = start->from;
    fewer.add(start != one.to ? Pointer{referents_.reachable(start)}
              : dropsOffsets  ? Pointer{start, Offsets::any()}
                              : one);
  }
  return fewer;
}

const Referent* PointsTo::loadedFrom(const Pointer& from) {
  if (from.to->kind == Kind::Reachable || from.to->kind == Kind::Unseen) return from.to;
  if (from.to->depth() >= kMaxDepth) return referents_.reachable(from.to);
  const Referent* loaded = referents_.loaded(from.to, from.at);
  if (loaded_.contains(loaded)) return loaded;
  const Referent* root = from.to->root();
  size_t& below = loadedBelow_[root];
  // A parameter's own value is always told from what it leads to.
  if (below >= detail_ && (from.to != root || root->kind != Kind::Slot || !from.at.isExact()))
    return referents_.reachable(from.to);
  ++below;
  loaded_.insert(loaded);
  return loaded;
}

Pointers PointsTo::load(const Pointers& from) {
  Pointers found;
  for (const Pointer& one : from) {
    addStored(one, found);
    if (hasOlderContent(one.to)) found.add(Pointer{loadedFrom(one)});
    // Code may have stored a pointer into it under another name.
    if (const auto aliases = aliases_.find(one.to); aliases != aliases_.end())
      for (const Pointer& alias : aliases->second)
        found.add(Pointer{loadedFrom({alias.to, alias.at + one.at})});
  }
  return widened(std::move(found));
}

Pointers PointsTo::stored(const Pointers& from) const {
  Pointers found;
  for (const Pointer& one : from) addStored(one, found);
  return found;
}

Pointers PointsTo::reach(const Pointers& from) {
  llvm::SetVector<const Referent*> seen;
  for (const Pointer& one : from) seen.insert(one.to);
  Pointers found;
  llvm::SmallDenseSet<const Referent*, 32> added;
  for (size_t i = 0; i < seen.size(); ++i) {
    const Referent* referent = seen[i];
    Pointers next = stored({referent, Offsets::any()});
    if (hasOlderContent(referent))
      next.add(Pointer{referent->kind == Kind::Unseen ? referent : referents_.reachable(referent)});
    for (const Pointer& one : next) {
      seen.insert(one.to);
      if (added.insert(one.to).second) found.add(Pointer{one.to, Offsets::any()});
    }
  }
  return isToBeMerged(found) ? merged(found) : found;
}

void PointsTo::link(const Pointer& from, const Pointers& values) {
  llvm::SmallVector<Stored, 1>& all = stores_[from.to];
  const Offsets at = all.size() < detail_ || all.empty() ? from.at : Offsets::any();
  auto* known = llvm::find_if(all, [&](const Stored& one) { return one.at == from.at; });
  if (known == all.end()) known = llvm::find_if(all, [&](auto& one) { return one.at == at; });
  if (known == all.end()) known = &all.emplace_back(Stored{at});
  // What has been merged stays so, or the same pointers would be new again and again.
  if (!known->values.add(known->isMerged ? merged(values) : values)) return;
  known->isMerged = isToBeMerged(known->values);
  known->values = known->isMerged ? merged(known->values) : widened(std::move(known->values));
  ++version_;
}

void PointsTo::store(const Pointers& to, const Pointers& values) {
  if (values.empty()) return;
  for (const Pointer& place : to) {
    if (!isObject(place.to)) continue;
    link(place, values);
    if (!isOutside(place.to)) continue;
    for (const Pointer& value : values)
      if (isObject(value.to) && !isOutside(value.to) && !aliases_.contains(value.to)) {
        const Offsets back = value.at.isExact() ? Offsets{-value.at.first} : Offsets::any();
        aliases_[value.to].add(Pointer{loadedFrom(place), back});
        ++version_;
      }
  }
}

void PointsTo::write(const Pointers& to, Write how) {
  for (const Pointer& place : to) {
    how.to = place;
    if (isOutside(place.to)) version_ += writes_.add(how, detail_) ? 1 : 0;
  }
}

void PointsTo::expose(const Pointers& to, Write how) {
  for (const Pointer& place : to) {
    how.to = place;
    if (place.to->kind == Kind::Unseen || !isObject(place.to)) continue;
    if (isOutside(place.to))
      version_ += exposed_.add(how, detail_) ? 1 : 0;
    else if (how.content >= Content::Pointer)
      link({place.to, Offsets::any()}, referents_.of(Kind::Unseen));
  }
}

void PointsTo::read(const Pointers& from, int64_t bytes, ir::NodeId load) {
  for (const Pointer& place : from)
    if (isOutside(place.to))
      reads_.add({.to = place, .bytes = bytes, .accumulator = load}, detail_ / 4);
}

void PointsTo::exportTo(Summary& summary) {
  summary.writes = writes_.all();
  summary.exposed = exposed_.all();
  summary.reads = reads_.all();
  if (summary.reads.size() > kMaxReads) {
    Writes objects;
    for (const Write& read : summary.reads) objects.add({{read.to.to, Offsets::any()}, 1}, 0);
    summary.reads = objects.all();
  }
  const Referent* fresh = referents_.of(Kind::Fresh);
  llvm::SetVector<const Referent*> published;
  const auto translated = [&](const Pointers& pointers) {
    Pointers outer;
    for (const Pointer& one : pointers) {
      const bool isOwn = isObject(one.to) && !isOutside(one.to);
      if (isOwn) published.insert(one.to);
      outer.add(Pointer{isOwn ? fresh : one.to, one.at});
    }
    return outer;
  };
  for (Pointers& pointers : summary.uses) pointers = translated(pointers);
  summary.links.clear();
  for (const auto& [referent, stores] : stores_)
    if (isOutside(referent))
      for (const Stored& one : stores)
        summary.links.push_back({{referent, one.at}, translated(one.values)});
  std::map<Offsets, Pointers> inFresh;
  for (const Referent* one : merged_)
    inFresh[Offsets::any()].add(translated({one, Offsets::any()}));
  for (size_t i = 0; i < published.size(); ++i)  // NOLINT(modernize-loop-convert): it grows
    for (const Stored& one : stores_.lookup(published[i]))
      inFresh[inFresh.size() < detail_ ? one.at : Offsets::any()].add(translated(one.values));
  for (auto& [at, values] : inFresh) summary.links.push_back({{fresh, at}, std::move(values)});
}

}  // namespace vramscope
