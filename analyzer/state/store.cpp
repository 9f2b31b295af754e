#include "analyzer/state/store.h"

#include <llvm/Support/xxhash.h>

namespace vramscope {
namespace {

/// Limits on how far a number is followed through tests of data; loops over data get the least.
constexpr uint8_t kMaxDataChoices = 40;
constexpr uint32_t kMaxLoopWeight = 24;
constexpr size_t kMaxDataWrites = 8;
constexpr size_t kMaxWideningWrites = 4;

constexpr size_t kManyCells = 64;
/// Where more objects than these escape in a run that widens, they do so on every path.
constexpr size_t kMaxWideningReach = 8;

/// The links of a chain like `if (err == cudaSuccess) err = ...` differ only by faults, and are
/// one.
size_t testsOfData(llvm::ArrayRef<Case> writes) {
  llvm::SmallDenseSet<uint32_t, 8> tests;
  for (const Case& write : writes)
    if (write.when.isOnData()) tests.insert(write.when.withoutFault().id());
  return tests.size();
}

}  // namespace

Store::Store(const Program& program, Run& run, Budget& budget, const CallStack& stack,
             PathState& flow, Inputs& inputs, const Races::Reads* racing)
    : program_(program),
      terms_(run.terms),
      memory_(run.memory),
      history_(run.history),
      log_(run.writes),
      derivations_(run.derivations),
      budget_(budget),
      stack_(stack),
      flow_(flow),
      inputs_(inputs),
      racing_(racing) {}

Value Store::create(Object object) {
  const bool isManaged =
      object.space == (object.storage == Storage::Global ? Space::Device : Space::Managed);
  const Value address = memory_.create(std::move(object), terms_);
  if (isManaged) managed_.push_back(address->object);
  return address;
}

llvm::SmallVector<Store::Place, 2> Store::places(Value pointer) {
  if (pointer->form == Form::Address && !pointer->varies) return {{flow_.path(), pointer, pointer}};
  llvm::SmallVector<Place, 2> found;
  for (const auto [when, address] : terms_.cases(pointer, flow_.path())) {
    if (address->form != Form::Address) continue;
    const Value start = terms_.address(address->object, address->value);
    for (const Case& first :
         terms_.cases(address->varies ? terms_.advance(start, terms_.representative(address->a), 1)
                                      : address,
                      when))
      found.push_back({first.when, address, first.value});
  }
  return found;
}

llvm::SmallVector<Case, 2> Store::targets(Value pointer) {
  llvm::SmallVector<Case, 2> found;
  for (const Place& place : places(pointer)) found.push_back({place.when, place.representative});
  return found;
}

Value Store::load(Value pointer, ir::TypeId type, ir::StringId text, bool isBitField) {
  auto name = [&] {
    return text != 0 ? stack_.spellings(program_.text(text), false).back().text : "";
  };
  Wanted wanted = inputs_.wantedFor(type, name);
  if (const uint64_t bytes = program_.type(type).size;
      !wanted.isPointer && !isBitField && bytes <= kPointerBytes)
    wanted.bytes = static_cast<int64_t>(bytes);
  return read(pointer, wanted);
}

Value Store::loadNumber(Value pointer, Scalar type, const std::string& name) {
  auto named = [&] { return name; };
  return read(pointer, {.type = type, .name = named});
}

Value Store::loadPointer(Value pointer, int64_t stride, const std::string& name, bool nullable) {
  auto named = [&] { return name; };
  return read(pointer, {.isPointer = true, .nullable = nullable, .stride = stride, .name = named});
}

Value Store::read(Value pointer, const Wanted& wanted) {
  Value result = terms_.nothing();
  const llvm::SmallVector<Place, 2> found = places(pointer);
  for (const Place& place : found) {
    const Object& object = memory_[place.address->object];
    if (object.storage == Storage::Literal) spell(place.address->object);
    if (object.hasFileBytes && wanted.bytes != 0) fetchNumber(place.address, wanted);
    Value value = wanted.bytes != 0 ? readJoined(place, wanted) : nullptr;
    if (value == nullptr)
      value = place.address->varies ? readAnyElement(place, wanted)
                                    : readElement(place.address, wanted, place.when);
    if (value == terms_.nothing() && found.size() > 1 && place.address->a != nullptr)
      value = lostAt(place, wanted);
    if (isShared(place.address->object)) value = shared(place.address, value, wanted);
    noteRead(place.address, value, place.when);
    if (watchedReads_ != nullptr && !value->points && object.born < memory_.stamp())
      watchedReads_->emplace_back(place.representative, wanted.type);
    result =
        found.size() == 1 ? value : terms_.choice(place.when.given(flow_.path()), value, result);
  }
  if (result == terms_.nothing() ||
      (result->form == Form::Undefined && !wanted.isPointer && wanted.type != kSize))
    return lostAt(found, wanted);
  if (isTooLarge(result)) {
    Value known = widenings_.lookup(result->bare);
    if (known == nullptr) known = widened(result, wanted);
    result = widenings_[result->bare] = known;
  }
  if (result->dataChoices != 0 && !result->points && !wanted.isPointer)
    result = abstracted(result, wanted);
  if (result->type == wanted.type || result->points) return result;
  const bool punned = (result->type.kind == Scalar::Float) != (wanted.type.kind == Scalar::Float) ||
                      result->type.bits < wanted.type.bits;
  if (const Value same = punned && result->type.bits == wanted.type.bits
                             ? reinterpreted(result, wanted.type)
                             : nullptr)
    return same;
  const bool zero = result->isConstant() && result->number() == 0;
  if (punned && !zero && !result->is(Form::Choice) && result->type != kBool &&
      result->form != Form::Undefined)
    return lostAt(found, wanted);
  return terms_.cast(result, wanted.type);
}

Value Store::shared(Value address, Value value, const Wanted& wanted) {
  // What a wait tests is dealt with there, and data is unknown in any schedule.
  if (watchedReads_ != nullptr) return races_.withoutAbsent(address, value, terms_);
  const Object& object = memory_[address->object];
  if (commutes_ || stack_.top().access == nullptr || !isWritable(object) ||
      wanted.type.kind == Scalar::Float ||
      (value->fromData && value->is(Form::Symbol) && value->low == value->type.min() &&
       value->high == value->type.max()))
    return value;
  const uint64_t site = stack_.keyOf(*stack_.top().access);
  const std::optional<Races::Hull> race = races_.read(address, flow_.path(), site, value, *racing_);
  if (!race) return value;
  const Races::Hull hull = *race;
  const Symbol scheduled{.name = nameOf(wanted), .source = Source::Derived};
  if (!hull.isFull() && !wanted.isPointer && hull.low >= wanted.type.min() &&
      hull.high <= wanted.type.max() && hull.low <= hull.high)
    return hull.low == hull.high ? terms_.constant(hull.low, wanted.type)
                                 : terms_.symbol(scheduled, wanted.type, hull.low, hull.high);
  llvm::SmallVector<ObjectId> known;
  for (const Value target : terms_.addressesIn(value)) known.push_back(target->object);
  lose(value);
  const AliasSetId aliasSet = wanted.isPointer ? makeAliasSet(known) : 0;
  const size_t firstNew = memory_.size();
  const Value unknown = inputs_.materialize(
      inputs_.havocMarker(*stack_.top().access, Source::Lost, aliasSet), nullptr, wanted);
  for (const Value target : terms_.addressesIn(unknown))
    if (target->object >= firstNew) memory_.edit(target->object).parent = address->object;
  if (!value->points) return unknown;
  // The unknown pointer covers every schedule, so one test can keep the run's own apart for all
  // reads.
  if (keepsSchedule_.isFalse())
    keepsSchedule_ = terms_.truth(
        terms_.symbol({.name = "the order of threads", .source = Source::Derived}, kBool));
  return terms_.choice(keepsSchedule_, value, unknown);
}

Value Store::peek(const Cell& cell, Cond care) {
  llvm::SmallVector<Case, 4> writes;
  Value blank = nullptr;
  for (const Case& write : llvm::reverse(cell.writes)) {
    if (care.excludes(write.when)) continue;
    if (write.value->form == Form::Havoc) return write.value;
    if (write.value->isMarker())
      blank = write.value;
    else
      writes.insert(writes.begin(), write);
    if (care.implies(write.when)) break;
  }
  if (!writes.empty()) return terms_.latest(writes, care);
  return blank != nullptr ? blank : terms_.marker(Form::Undefined);
}

Value Store::abstracted(Value value, const Wanted& wanted) {
  const bool light = loops_.inHostLoop
                         ? value->bare->dataChoices <= 2 && value->bare->weight <= kMaxLoopWeight
                         : value->bare->dataChoices <= kMaxDataChoices;
  if (light) return value;
  const auto [entry, isNew] = abstractions_.try_emplace(value->bare);
  if (isNew)
    entry->second =
        terms_.symbol({.name = nameOf(wanted), .source = Source::Derived, .from = {value->bare}},
                      value->type, value->low, value->high);
  return entry->second;
}

Value Store::readCell(Value address, const Wanted& wanted, Cond care) {
  Cell* cell = &memory_.cell(address);
  if (const Case& last = cell->writes.back(); !last.value->isMarker() && care.implies(last.when))
    return terms_.resolve(last.value, care);
  llvm::SmallVector<Case, 4> writes;
  for (size_t i = cell->writes.size(); i-- > 0;) {
    Case write = cell->writes[i];
    if (care.excludes(write.when)) continue;
    if (write.value->form == Form::Havoc) {
      if (const AliasSetId own = memory_[address->object].aliasSet; own != 0 && wanted.isPointer)
        closeAliasSet(own);
      write.value = materialize(write.value, address, wanted);
      cell = &memory_.cell(address);
      cell->writes[i].value = write.value;
    } else if (write.value->isConstant() && write.value->number() == 0) {
      write.value = terms_.withNarrowing(terms_.constant(0, wanted.type), write.value->narrowing);
    }
    writes.push_back(write);
    if (care.implies(write.when)) break;
  }
  if (budget_.isWidening() && writes.size() > kMaxWideningWrites) {
    const Value any =
        widened(llvm::to_vector(llvm::map_range(writes, std::mem_fn(&Case::value))), wanted);
    Memory::write(memory_.editCell(address), {care, any});
    return any;
  }
  if (!wanted.isPointer &&
      llvm::none_of(writes, [](const Case& write) { return write.value->points; }) &&
      testsOfData(writes) > kMaxDataWrites) {
    const Value unknown = materialize(inputs_.lostMarker(), address, wanted);
    Memory::write(memory_.editCell(address), {care, unknown});
    return unknown;
  }
  // A correct program does not read a number that it never wrote.
  if (!wanted.isPointer && writes.size() > 1 && writes.back().value->form == Form::Undefined &&
      llvm::none_of(writes, [](const Case& write) { return write.value->points; })) {
    writes.pop_back();
    writes.back().when = Cond::of(true);
  }
  std::ranges::reverse(writes);
  const Value merged = terms_.latest(writes, care);
  const auto* named =
      llvm::find_if(writes, [](const Case& write) { return write.value->form == Form::Named; });
  if (merged->form != Form::Choice || merged->points || named == writes.end()) return merged;
  return terms_.named({terms_.nameOf(named->value).text, terms_.nameOf(named->value).at}, merged);
}

void Store::update(Value pointer, Value before, Value value, const ir::Node* node) {
  if (value == terms_.nothing()) return;
  if (value->type.kind == Scalar::Float) ++inputs_.dataTouches();
  if (!value->points && dropsNumbers(pointer)) return noteWrite(pointer->object);
  const llvm::SmallVector<Place, 2> found = places(pointer);
  if (found.empty()) {
    escape(value);
    noteBlindWrite(pointer);
  }
  for (const Place& place : found) {
    const ObjectId id = place.address->object;
    noteWrite(id, value);
    if (memory_[id].storage == Storage::Block && memory_[id].space == Space::Device) {
      escape(value);
      sendToCard(value);
      continue;
    }
    if (value->points) noteDereference(place.address);
    if (value->points && memory_[id].aliasSet != 0)
      noteStoredInUnknown(memory_[id].aliasSet, value);
    if (value->points) publish(id, offsetsOf(place.address->value, place.address->a), value);

    if (place.address->varies) writeOtherElements(place, value);
    if (place.representative->a != nullptr || memory_[id].hasIndexedCells)
      writeAliases(place.representative, value, place.when);
    if (log_.loans && history_.outlivesCall(id, memory_[id]))
      noteLoan(place.representative, {place.when, value});
    Cell& cell = memory_.editCell(place.representative);
    cell.via = place.address->varies ? place.address : nullptr;

    const Value old = cell.writes.back().value;
    if (cell.writes.size() == 1 && old->isConstant() && value->isConstant() &&
        cell.index == nullptr && !memory_[id].hasTypicalPointers && !isShared(id) &&
        old->number() == value->number() && old->narrowing == value->narrowing &&
        (old->number() == 0 || old->type == value->type))
      continue;
    write(id, cell, {place.when, value}, before, node);
  }
}

void Store::setClass(Value pointer, ir::TypeId type, int64_t offset) {
  store(pointer, terms_.size(Wide{type} << 32 | offset));
  // Other storage, such as a union or a variant, may be given to an object of another class.
  const uint64_t key = llvm::xxh3_64bits(program_.text(program_.type(type).name));
  for (const Case& target : targets(pointer))
    if (const Object& object = memory_[target.value->object];
        object.storage == Storage::Heap && object.typeKey == key && !object.isArray &&
        target.value->a == nullptr)
      memory_.editCell(target.value).isFixed = true;
}

void Store::setLayout(Value pointer, ir::TypeId type, int64_t offset) {
  storeFixed(terms_.advance(pointer, kLayoutTag), terms_.size(Wide{type} << 32 | offset));
}

void Store::storeFixed(Value pointer, Value value) {
  store(pointer, value);
  for (const Case& target : targets(pointer))
    if (target.value->a == nullptr) memory_.editCell(target.value).isFixed = true;
}

void Store::write(ObjectId id, Cell& cell, Case write, Value before, const ir::Node* node) {
  cell.isFixed &= write.value->form == Form::Havoc;
  if (cell.isFixed) return;
  if (isShared(id))
    races_.write(terms_.address(id, cell.offset, cell.index), write.when, cell.writes.back().value,
                 write.value,
                 commutes_           ? Races::Write::Commuting
                 : before != nullptr ? Races::Write::Update
                                     : Races::Write::Store);
  // What has not been read since it was last given up is as unknown as it can be.
  if (const Case& last = cell.writes.back();
      memory_[id].cells.size() > kManyCells && write.value->form == Form::Havoc &&
      last.value->form == Form::Havoc && write.when.implies(last.when))
    return;
  if (loops_.depth > 0 && std::exchange(cell.journaled, memory_.stamp()) != memory_.stamp() &&
      memory_[id].born < memory_.stamp())
    journal_.push_back({terms_.address(id, cell.offset, cell.index), before, node});
  cell.written |= write.value->form != Form::Havoc;
  Memory::write(cell, write);
}

void Store::noteLoan(Value address, Case write) {
  const Loan loan{write, peek(memory_.cell(address), write.when), history_.clock};
  log_.loans->try_emplace(address, loan).first->second.end = history_.clock;
}

void Store::noteRead(Value address, Value value, Cond when) {
  if (loops_.summaries == 0 || memory_[address->object].born >= memory_.stamp()) return;
  const Cell* cell = address->a == nullptr ? memory_.find(address) : nullptr;
  const bool settled = cell != nullptr && when.implies(cell->writes.back().when);
  loops_.accesses.push_back({address, value, false, settled ? cell->journaled : 0});
}

void Store::noteDereference(Value address) {
  for (ObjectId id = address->object; id != 0; id = memory_[id].parent)
    if (!flow_.path().excludes(memory_[id].absent)) log_.crashes |= memory_[id].absent;
}

void Store::copy(Value to, Value from, ir::TypeId id, ir::StringId text) {
  const ir::Type& type = program_.type(id);
  if (to == from) return;
  if (type.kind != ir::TypeKind::Record) {
    const Value value = load(from, id, text);
    makeRoom(to, static_cast<int64_t>(type.size));
    return store(to, value);
  }
  llvm::SmallVector<Value> values;
  uint64_t covered = 0;
  for (const ir::Leaf& leaf : type.leaves) {
    auto name = [&] {
      return (text != 0 ? stack_.spellings(program_.text(text), false).back().text + "." : "") +
             program_.text(leaf.name);
    };
    // Reading gives the unknown members an identity, which the copy then shares.
    const Value member = terms_.advance(from, leaf.offset);
    const bool blank = member->form == Form::Address && member->a == nullptr &&
                       memory_.cell(member).writes.back().value->form == Form::Undefined;
    Wanted wanted = inputs_.wantedFor(leaf.type, name);
    if (!wanted.isPointer)
      wanted.bytes =
          std::min<int64_t>(static_cast<int64_t>(program_.type(leaf.type).size), kPointerBytes);
    const Value joined =
        blank && wanted.bytes != 0 ? readJoined({flow_.path(), member, member}, wanted) : nullptr;
    values.push_back(blank && joined == nullptr &&
                             memory_.cell(member).writes.back().value->form == Form::Undefined
                         ? terms_.marker(Form::Undefined)
                         : read(member, wanted));
    covered += program_.type(leaf.type).size;
  }
  inBatch([&] {
    if (covered < type.dataSize && from->varies)
      fill(to, static_cast<int64_t>(type.dataSize), inputs_.lostMarker());
    else if (covered < type.dataSize)
      copyBytes(to, from, static_cast<int64_t>(type.dataSize));
    for (const auto [leaf, value] : llvm::zip(type.leaves, values)) {
      makeRoom(terms_.advance(to, leaf.offset),
               static_cast<int64_t>(program_.type(leaf.type).size));
      store(terms_.advance(to, leaf.offset), value);
    }
  });
}

void Store::copyBytes(Value to, Value from, int64_t bytes) {
  const llvm::SmallVector<Case, 2> sources = targets(from);
  if (from->varies)
    for (const Case& source : sources) escape(source.value);
  if (sources.empty() || from->varies) return fill(to, bytes, inputs_.lostMarker());
  for (const Case& source : sources) {
    spell(source.value->object);
    fetch(source.value, bytes);
    const Object& object = memory_[source.value->object];
    const int64_t begin = source.value->value;
    if (source.value->a == nullptr)
      for (const int64_t end : {begin, begin + bytes}) splitAt(source.value->object, end);
    llvm::SmallVector<std::tuple<int64_t, Value, uint8_t>> known;
    for (const Cell& cell : object.cells) {
      if (cell.index != source.value->a || cell.offset < begin || cell.offset >= begin + bytes)
        continue;
      known.emplace_back(cell.offset - begin, peek(cell, source.when), cell.bytes);
      noteRead(terms_.address(source.value->object, cell.offset, cell.index),
               std::get<Value>(known.back()), source.when);
    }
    const bool plain = object.ranges.empty() && object.fill->form != Form::Havoc &&
                       object.fill != terms_.nothing() && !object.hasIndexedCells &&
                       source.value->a == nullptr;
    const bool cleared = object.ranges.size() == 1 && object.ranges[0].at == Offsets::any() &&
                         object.ranges[0].write.value->isConstant() &&
                         source.when.implies(object.ranges[0].write.when) &&
                         object.ranges[0].begin <= begin && begin + bytes <= object.ranges[0].end;
    const Value rest = plain     ? object.fill
                       : cleared ? object.ranges[0].write.value
                                 : inputs_.lostMarker();
    flow_.when(source.when, [&] {
      fill(to, bytes, rest);
      for (const auto& [offset, value, width] : known) {
        if (!value->points && dropsNumbers(to)) continue;
        const Value place = terms_.advance(to, offset);
        if (width != 0 && value != terms_.nothing()) makeRoom(place, width);
        if (value->form != Form::Havoc)
          store(place, value);
        else if (rest->form != Form::Havoc)
          fill(place, 1, inputs_.lostMarker());
      }
    });
  }
}

void Store::fill(Value pointer, int64_t bytes, Value value) {
  if (value->form == Form::Havoc && derivations_.current() != 0)
    for (const Place& place : places(pointer))
      noteOverwrite(place.address->object, offsetsOf(place.address->value, place.address->a),
                    bytes);
  if (!value->points && dropsNumbers(pointer)) return noteWrite(pointer->object);
  noteBlindWrite(pointer);
  for (const Place& place : places(pointer)) {
    const ObjectId id = place.address->object;
    noteWrite(id);
    if (memory_[id].fill == value && memory_[id].cells.empty() && memory_[id].ranges.empty())
      continue;

    if (place.address->a != nullptr) {
      fillAtIndex(place, bytes, value);
      continue;
    }
    const int64_t begin = place.address->value;
    splitAt(id, begin);
    // One unknown byte stands for the whole scalar at its address.
    if (bytes > 1 || value->form != Form::Havoc) splitAt(id, begin + bytes);
    const Value unknown =
        value->form == Form::Havoc || !memory_[id].hasIndexedCells ? value : inputs_.lostMarker();
    budget_.charge(memory_[id].cells.size() / kValuesPerStep);
    for (Cell& cell : memory_.edit(id).cells) {
      const bool inside = begin <= cell.offset && cell.offset - begin < bytes;
      if (cell.index == nullptr ? inside : inside && bytes >= kWholeObject)
        write(id, cell, {place.when, value});
      else if (cell.index != nullptr)
        write(id, cell, {place.when, unknown});
    }
    memory_.addRange(id, {begin, begin + std::min(bytes, kWholeObject), {place.when, value}});
  }
}

bool Store::isMade(ObjectId id) const {
  const Object& object = memory_[id];
  return object.storage == Storage::Block ? object.number < history_.blocks.size()
                                          : object.handle < history_.handles.size();
}

llvm::SetVector<ObjectId> Store::noteLost(llvm::ArrayRef<Value> values) {
  llvm::SetVector<ObjectId> near;
  for (const Value value : values) {
    if (value->points) lost_.insert(value->bare);
    if (history_.blocks.empty() && history_.handles.empty()) continue;
    for (const Value address : terms_.addressesIn(value)) near.insert(address->object);
  }
  budget_.charge(memory_.closeOver(near, terms_) / kValuesPerStep);
  return near;
}

void Store::lose(llvm::ArrayRef<Value> values) {
  for (const ObjectId id : noteLost(values))
    if (isMade(id)) log_.escapes[id] = Cond::of(true);
}

void Store::escape(Value value) {
  const llvm::SetVector<ObjectId> near = noteLost(value);
  if (llvm::none_of(
          near, [&](ObjectId id) { return isMade(id) && !flow_.path().implies(log_.escaped(id)); }))
    return;
  if (budget_.isWidening() && near.size() > kMaxWideningReach) return lose(value);
  for (const auto& [id, when] : memory_.reachable({{flow_.path(), value}}, terms_))
    if (isMade(id)) log_.escapes[id] = terms_.logic().atLeast(log_.escaped(id) | when);
}

std::vector<Store::Change> Store::changesSince(size_t journalSize, uint32_t stamp) {
  std::vector<Change> changes;
  llvm::DenseSet<Value> seen;
  for (const Change& change : llvm::drop_begin(journal_, std::min(journalSize, journal_.size())))
    if (memory_[change.address->object].born < stamp && seen.insert(change.address).second)
      changes.push_back(change);
  return changes;
}

void Store::noteLastingWrite(ObjectId id, Value value) {
  const Object& object = memory_[id];
  const bool isGlobal = object.storage == Storage::Global;
  if (isGlobal && value != nullptr && value->points && !object.wasGivenPointer)
    memory_.edit(id).wasGivenPointer = true;
  const bool onlyCounts = isGlobal && object.typeKey != 0 && !object.wasGivenPointer;
  if (!onlyCounts) ++lastingWrites_[static_cast<size_t>(changer_)];
  if (changer_ != Changer::Call) return;
  if (onlyCounts)
    log_.counting.insert({stack_.top().path, object.typeKey});
  else
    log_.changing.insert(stack_.top().path);
}

void Store::noteWrite(ObjectId id, Value value) {
  Changer changer = changer_;
  if (changer == Changer::Once && value != nullptr && !value->isKnown()) {
    Terms::SymbolSet symbols;
    terms_.collectSymbols(value, symbols);
    if (llvm::any_of(symbols, [&](SymbolId one) {
          return terms_.symbolAt(one).shape != 0 &&
                 terms_.symbolAt(one).source == Source::Parameter;
        }))
      changer = Changer::Call;
  }
  // An object that only stands for a lost one lasts if that does, which has its own write.
  const Value fill = memory_[id].fill;
  const bool isStandIn = fill->form == Form::Havoc && inputs_.causeOf(fill).source == Source::Lost;
  if (history_.outlivesCall(id, memory_[id]) && !isStandIn &&
      !flow_.path().withoutFault().isFalse())
    noteLastingWrite(id, value);
  if (const ObjectId source = racing_ != nullptr ? sourceOf(id) : id;
      memory_[source].storage != Storage::External && source != id)
    races_.writeThrough(source, Offsets::any());
  if (memory_[id].changedBy < changer) memory_.edit(id).changedBy = changer;
  if (memory_[id].isAliased)
    havocAliases(id, value != nullptr && (value->points || value->isMarker()));
}

}  // namespace vramscope
