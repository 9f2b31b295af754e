#include "analyzer/state/races.h"

#include "analyzer/span.h"
#include "analyzer/state/store.h"

namespace vramscope {

void Races::Hull::add(Value value) {
  if (value == nullptr || value->form == Form::Undefined || value->form == Form::Absent) return;
  if (value->points || value->isMarker() || value->type.kind == Scalar::Float ||
      value->high - value->low > kAddressSpace)
    *this = full();
  else
    *this = join({value->low, value->high});
}

void Races::begin(ThreadId id, uint32_t stamp) {
  const uint32_t parent = running_.back();
  ++epoch_;
  now();
  threads_.push_back({threads_[parent].clock, stamp});
  ++threads_[parent].clock[parent];
  running_.push_back(numbers_[id] = threads_.size() - 1);
}

void Races::merge(const Clock& other) {
  ++epoch_;
  Clock& own = threads_[running_.back()].clock;
  for (const auto [thread, time] : other) own[thread] = std::max(own[thread], time);
}

void Races::join(ThreadId id) {
  const auto found = numbers_.find(id);
  if (found != numbers_.end() && found->second != running_.back())
    merge(threads_[found->second].clock);
}

void Races::signal(Value object) {
  const uint32_t thread = now().thread;
  signals_[object->bare].try_emplace(thread, threads_[thread].clock);
  ++threads_[thread].clock[thread];
  ++epoch_;
}

void Races::await(Value object, llvm::function_ref<bool()> needs) {
  llvm::SmallVector<std::pair<uint32_t, Clock>, 1> unordered;
  for (const auto& [thread, clock] : signals_[object->bare])
    if (isUnordered({thread, clock.lookup(thread)})) unordered.emplace_back(thread, clock);
  if (needs && unordered.size() > 1)
    llvm::erase_if(unordered, [&](const auto& one) {
      const llvm::SaveAndRestore<std::optional<uint32_t>> absent(absent_, one.first);
      return !needs();
    });
  for (const auto& [thread, clock] : unordered) merge(clock);
}

Value Races::withoutAbsent(Value address, Value value, Terms& terms) const {
  const Cell* cell = absent_ ? find(address) : nullptr;
  if (cell == nullptr || !cell->shares.contains(*absent_)) return value;
  const Share share = cell->shares.lookup(*absent_);
  if (cell->shares.size() == 1 && share.before->isConstant())
    return terms.cast(share.before, value->type);
  const bool adds =
      llvm::all_of(cell->shares, [](const auto& one) { return one.second.step.has_value(); });
  return adds && value->isConstant()
             ? terms.constant(value->number() - share.step.value_or(0), value->type)
             : value;
}

const Races::Cell* Races::find(Value address) const {
  const auto object = cells_.find(address->object);
  if (object == cells_.end()) return nullptr;
  const auto cell = object->second.find(address->value);
  return cell != object->second.end() ? &cell->second : nullptr;
}

Races::Access Races::now() {
  const uint32_t thread = running_.back();
  return {thread, threads_[thread].clock.try_emplace(thread, 1).first->second};
}

bool Races::isUnordered(const Access& earlier) const {
  return !threads_[earlier.thread].isCancelled &&
         threads_[running_.back()].clock.lookup(earlier.thread) < earlier.time;
}

Races::Cell& Races::forEachAlias(Value address, llvm::function_ref<void(Cell&)> visit,
                                 bool isUnknown) {
  std::map<int64_t, Cell>& cells = cells_[address->object];
  // The key of the accesses at an unknown index tells their stride, and their offset within it.
  constexpr int64_t kMostStride = int64_t{1} << 24;
  const auto offsetsAt = [](int64_t key) {
    if (key > kAnyOffset / 2) return Offsets{key};
    return Offsets{(key - kAnyOffset) % kMostStride,
                   std::max<int64_t>((key - kAnyOffset) / kMostStride, 1), Offsets::kAnywhere};
  };
  Offsets at = Store::offsetsOf(address->value, address->a);
  if (at.stride >= kMostStride) at = Offsets::any();
  const int64_t key = at.isExact() ? at.first
                                   : kAnyOffset + (at.stride * kMostStride) +
                                         (((at.first % at.stride) + at.stride) % at.stride);
  Cell& own = cells[key];
  if (isUnknown && own.lostAt == epoch_) return own;
  for (auto& [other, cell] : cells) {
    if (at.isExact() && other > kAnyOffset / 2) break;
    if (at.overlaps(1, offsetsAt(other), 1)) visit(cell);
  }
  if (at.isExact()) visit(own);
  return own;
}

std::optional<Races::Hull> Races::read(Value address, Cond when, uint64_t site, Value value,
                                       const Reads& assumed) {
  std::optional<Hull> allowed;
  if (const auto known = assumed.find(site); known != assumed.end()) allowed = known->second;
  llvm::SmallVector<Cell*, 1> racing;
  Cell& own = forEachAlias(address, [&](Cell& cell) {
    if (cell.isContested ||
        llvm::any_of(cell.writes, [&](const Access& one) { return conflicts(one, when); }))
      racing.push_back(&cell);
  });
  own.hull.add(value);
  for (const Cell* cell : racing)
    allowed = allowed.value_or(own.hull).join(cell->hull).join(own.hull);
  if (allowed) racing.push_back(&own);
  for (Cell* cell : racing) cell->races.try_emplace(site, *allowed);
  // What the entry's own thread does comes before every thread that is run later.
  Access access = now();
  if (allowed || access.thread == 0) return allowed;
  access.site = site;
  access.when = when;
  auto* same = llvm::find_if(
      own.reads, [&](const Access& one) { return one.site == site && !isUnordered(one); });
  if (same != own.reads.end()) access.when |= same->when;
  *(same != own.reads.end() ? same : &own.reads.emplace_back()) = access;
  return std::nullopt;
}

void Races::write(Value address, Cond when, Value before, Value value, Write how) {
  const bool commutes = how == Write::Commuting;
  Access access = now();
  access.when = when;
  access.value = value->bare;
  access.commutes = commutes;
  const bool isUnknown = value->form == Form::Havoc;
  bool tellsAll = isUnknown;  // The same write on other paths would find nothing new.
  const auto tell = [&](Cell& cell) {
    cell.hull.add(value);
    for (const Access& read : cell.reads) {
      if (conflicts(read, when))
        cell.races[read.site] = {};
      else
        tellsAll &= !isUnordered(read);
    }
    for (const Access& other : cell.writes) {
      cell.isContested |= conflicts(other, when) && !(commutes && other.commutes) &&
                          (commutes || other.commutes || other.value != access.value);
      tellsAll &= cell.isContested || !isUnordered(other);
    }
  };
  Cell& own = forEachAlias(address, tell, isUnknown);
  if (tellsAll) own.lostAt = epoch_;
  own.hull.add(before);
  // Other orders of such writes pass through other values, though each moves the cell only so far.
  if (value->type != kBool && !own.hull.isFull()) {
    if (commutes && value->isConstant() && before->isConstant()) {
      const Wide step = value->number() - before->number();
      const Hull move{std::min<Wide>(step, 0), std::max<Wide>(step, 0)};
      if (!own.moves.isEmpty() || own.isContested) own.hull = own.hull + move;
      own.moves = own.moves.isEmpty() ? move : own.moves + move;
    } else if (commutes || (how == Write::Update && own.isContested)) {
      own.hull = Hull::full();
    } else if (own.isContested && !own.moves.isEmpty()) {
      own.hull = own.hull.join(Hull{value->low, value->high} + own.moves);
    }
  }
  if (access.thread == 0) return;
  std::optional<Wide>& step =
      own.shares.try_emplace(access.thread, Share{before}).first->second.step;
  const bool adds = step && how != Write::Store && value->isConstant() && before->isConstant();
  step = adds ? std::optional(*step + value->number() - before->number()) : std::nullopt;
  auto* same = llvm::find_if(
      own.writes, [&](const Access& one) { return one.commutes == commutes && !isUnordered(one); });
  if (same != own.writes.end()) access.when |= same->when;
  *(same != own.writes.end() ? same : &own.writes.emplace_back()) = access;
}

bool Races::mayBeWrittenLater(Value address) const {
  const Cell* cell = find(address);
  return cell != nullptr &&
         llvm::any_of(cell->writes, [&](const Access& one) { return isUnordered(one); });
}

bool Races::contends(Value flag, uint64_t site, uint64_t inputs, const Reads& assumed) {
  Access arrival = now();
  arrival.site = site;
  auto& earlier = arrivals_[flag];
  if (llvm::all_of(earlier, [&](const auto& one) {
        return isUnordered(one.first) || threads_[one.first.thread].isCancelled;
      })) {
    for (const auto& [other, given] : earlier)
      if (given != inputs && isUnordered(other))
        contended_.insert_range(std::array{site, other.site});
    earlier.emplace_back(arrival, inputs);
  }
  return assumed.contains(site);
}

void Races::writeLater(ObjectId id) {
  Cell& any = cells_[id][kAnyOffset];
  any.hull = Hull::full();
  any.isContested = true;
}

void Races::writeThrough(ObjectId id, Offsets at) {
  if (running_.back() == 0) return;
  auto& writes = writtenThrough_[id];
  llvm::erase_if(writes,
                 [&](const auto& one) { return one.first == at && !isUnordered(one.second); });
  writes.emplace_back(at, now());
}

bool Races::isWrittenThrough(ObjectId id, Offsets at) const {
  const auto writes = writtenThrough_.find(id);
  return writes != writtenThrough_.end() && llvm::any_of(writes->second, [&](const auto& one) {
           return one.first.overlaps(1, at, kPointerBytes) && isUnordered(one.second);
         });
}

bool Races::addTo(Reads& assumed) const {
  Reads found;
  for (const auto& [object, cells] : cells_)
    for (const auto& [offset, cell] : cells)
      for (const auto& [site, allowed] : cell.races)
        if (!allowed.includes(cell.hull)) found[site] = found[site].join(cell.hull);
  for (const uint64_t site : contended_)
    if (!assumed.contains(site)) found[site] = Hull::full();
  for (const auto& [site, hull] : found) {
    const auto [known, isNew] = assumed.try_emplace(site, hull);
    if (!isNew) known->second = Hull::full();
  }
  return !found.empty();
}

void Races::restore(size_t checkpoint) {
  epoch_ += checkpoint < threads_.size() ? 1 : 0;
  for (Thread& thread : llvm::drop_begin(threads_, checkpoint)) thread.isCancelled = true;
  std::erase_if(running_, [&](uint32_t thread) { return thread >= checkpoint; });
}

}  // namespace vramscope
