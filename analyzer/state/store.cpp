#include "analyzer/state/store.h"

#include <numeric>

namespace vramscope {
namespace {

/// A read at an unknown index chooses among this many elements; among more it is unknown.
constexpr size_t kMaxAliases = 16;
/// Limits on how far a number is followed through tests of data; loops over data get the least.
constexpr uint8_t kMaxDataChoices = 40;
constexpr uint32_t kMaxLoopWeight = 24;
constexpr ptrdiff_t kMaxDataWrites = 8;

bool congruent(int64_t a, int64_t b, uint64_t stride) {
  return stride == 0 ? a == b : static_cast<uint64_t>(std::abs(a - b)) % stride == 0;
}

/// Whether an offset is at its least in the first of the turns that it stands for.
bool risesWithTurn(Terms& terms, Value offset) {
  using ir::Operator;
  if (!offset->varies) return true;
  if (offset->form == Form::Symbol) return offset->low >= terms.symbolOf(offset).witness->high;
  if (offset->form == Form::Cast) return risesWithTurn(terms, offset->a);
  if (offset->form != Form::Binary || offset->weight > 32) return false;
  const bool scales = offset->op == Operator::Multiply || offset->op == Operator::Divide;
  return (offset->op == Operator::Add ||
          (scales && offset->b->isConstant() && offset->b->number() > 0)) &&
         risesWithTurn(terms, offset->a) && risesWithTurn(terms, offset->b);
}

}  // namespace

Store::Store(const Program& program, Run& run, const CallStack& stack, PathState& flow,
             Inputs& inputs)
    : program_(program),
      terms_(run.terms),
      memory_(run.memory),
      history_(run.history),
      stack_(stack),
      flow_(flow),
      inputs_(inputs) {}

llvm::SmallVector<Case, 2> Store::targets(Value pointer) {
  llvm::SmallVector<Case, 2> found;
  if (pointer->form == Form::Address && !pointer->varies) return {{flow_.path(), pointer}};
  for (const Case& target : terms_.cases(pointer, flow_.path())) {
    if (target.value->form != Form::Address) continue;
    if (!target.value->varies) {
      found.push_back(target);
      continue;
    }
    // A summarised turn works on the element of the first turn that it stands for.
    const Value start = terms_.address(target.value->object, target.value->value);
    llvm::append_range(
        found, terms_.cases(terms_.advance(start, terms_.representative(target.value->a), 1),
                            target.when));
  }
  return found;
}

bool Store::variesNow(Value value) {
  if (!value->varies || loops_.turnSymbols.empty()) return false;
  if (value->form == Form::Symbol) return loops_.turnSymbols.contains(value->value);
  return (value->a != nullptr && variesNow(value->a)) ||
         (value->b != nullptr && value->weight < 4096 && variesNow(value->b));
}

Value Store::load(Value pointer, ir::TypeId type, ir::StringId text) {
  auto name = [&] {
    return text != 0 ? stack_.spellings(program_.text(text), false).back().text : "";
  };
  return read(pointer, inputs_.wantedFor(type, name));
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
  const bool anyElement = !wanted.isPointer && variesNow(pointer->bare);
  const llvm::SmallVector<Case, 2> places = targets(pointer);
  for (const Case& place : places) {
    const Object& object = memory_[place.value->object];
    const bool aliased = place.value->a != nullptr || object.hasIndexedCells;
    if (wanted.isPointer && object.hasTypicalPointers && variesNow(pointer->bare))
      loseInterleaved(place.value);
    const Value typical =
        wanted.isPointer && object.hasTypicalPointers ? typicalFor(place.value) : nullptr;
    Value value = typical != nullptr ? readFilled(typical, wanted, place.when)
                  : aliased          ? readAliased(place.value, wanted, place.when)
                                     : readCell(place.value, wanted, place.when);
    // One element's number does not stand for the others', unless this very turn wrote it.
    if (anyElement && object.storage != Storage::External && !value->points &&
        memory_.cell(place.value).journaled != memory_.stamp())
      value = terms_.nothing();
    if (watchedReads_ != nullptr && !wanted.isPointer && object.born < memory_.stamp())
      watchedReads_->emplace_back(place.value, wanted.type);
    result =
        places.size() == 1 ? value : terms_.choice(place.when.given(flow_.path()), value, result);
  }
  if (result == terms_.nothing() ||
      (result->form == Form::Undefined && !wanted.isPointer && wanted.type != kSize))
    return inputs_.materialize(inputs_.havocMarker(program_.node(0)), nullptr, wanted);
  if (result->dataChoices != 0 && !result->points && !wanted.isPointer) result = abstracted(result);
  if (result->type == wanted.type || result->points) return result;
  const bool punned = (result->type.kind == Scalar::Float) != (wanted.type.kind == Scalar::Float) ||
                      result->type.bits < wanted.type.bits;
  const bool zero = result->isConstant() && result->number() == 0;
  if (punned && !zero && !result->is(Form::Choice) && result->type != kBool &&
      result->form != Form::Undefined)
    return inputs_.materialize(inputs_.havocMarker(program_.node(0)), nullptr, wanted);
  return terms_.cast(result, wanted.type);
}

/// The cell that a summarised turn wrote on behalf of the element at a fixed address, or null.
Value Store::typicalFor(Value address) {
  const Cell* own = memory_.find(address);
  if (address->a != nullptr || (own != nullptr && own->written)) return nullptr;
  llvm::SmallVector<const Cell*> typical;
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.typical != 0 && cell.index == nullptr && cell.offset < address->value &&
        congruent(cell.offset, address->value, cell.typical))
      typical.push_back(&cell);
  // A turn that appends several elements has a cell for each, side by side.
  for (const Cell* cell : typical)
    if (congruent(cell->offset, address->value, cell->typical * typical.size()))
      return terms_.address(address->object, cell->offset);
  return nullptr;
}

/// Where one loop appended several pointers a turn, a turn of another cannot tell which it reads.
void Store::loseInterleaved(Value address) {
  llvm::SmallVector<Value> held;
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.typical != 0 && cell.journaled != memory_.stamp() &&
        cell.writes.back().value->points && congruent(cell.offset, address->value, cell.typical))
      held.push_back(cell.writes.back().value);
  if (held.size() > 1)
    for (const Value value : held) escape(value);
}

Value Store::abstracted(Value value) {
  const bool light = loops_.inHostLoop
                         ? value->bare->dataChoices <= 2 && value->bare->weight <= kMaxLoopWeight
                         : value->bare->dataChoices <= kMaxDataChoices;
  if (light) return value;
  const auto [entry, isNew] = abstractions_.try_emplace(value->bare);
  if (isNew)
    entry->second =
        terms_.symbol({.name = "unknown", .source = Source::Derived, .from = {value->bare}},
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
      write.value = inputs_.materialize(write.value, address, wanted);
      cell = &memory_.cell(address);
      cell->writes[i].value = write.value;
    } else if (write.value->isConstant() && write.value->number() == 0) {
      write.value = terms_.withNarrowing(terms_.constant(0, wanted.type), write.value->narrowing);
    }
    writes.push_back(write);
    if (care.implies(write.when)) break;
  }
  if (!wanted.isPointer &&
      llvm::none_of(writes, [](const Case& write) { return write.value->points; }) &&
      llvm::count_if(writes, [](const Case& write) {
        return write.when.withoutFault().isOnData();
      }) > kMaxDataWrites) {
    const Value unknown =
        inputs_.materialize(inputs_.havocMarker(program_.node(0)), address, wanted);
    Memory::write(memory_.cell(address), {care, unknown});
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

/// An element that a loop filled. Whoever reads it knows that the loop came that far.
Value Store::readFilled(Value address, const Wanted& wanted, Cond care) {
  llvm::SmallVector<Case, 2> last;
  for (const Case& write : llvm::reverse(memory_.cell(address).writes))
    if (last.size() < 2 && !care.excludes(write.when)) last.push_back(write);
  const bool overwrites =
      last.size() == 2 && !last[0].value->isMarker() &&
      (last[1].value->isMarker() || (last[1].value->isConstant() && last[1].value->number() == 0));
  return readCell(address, wanted, overwrites ? care & last[0].when : care);
}

Value Store::readAliased(Value address, const Wanted& wanted, Cond care) {
  if (memory_.cell(address).written) return readCell(address, wanted, care);
  llvm::SmallVector<Value> others;
  auto step = [](Value index) { return index != nullptr ? Terms::multipleOf(index) : 0; };
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.written && cell.index != address->a &&
        congruent(cell.offset, address->value, std::gcd(step(cell.index), step(address->a))))
      others.push_back(terms_.address(address->object, cell.offset, cell.index));
  if (others.size() > kMaxAliases) return terms_.nothing();
  // What a summarised turn wrote stands for all the elements that are not known one by one.
  const auto* typical = llvm::find_if(others, [&](Value other) {
    return address->a != nullptr && memory_.cell(other).typical != 0;
  });
  const bool filled = typical != others.end() && !readFilled(*typical, wanted, care)->varies;
  Value result = filled ? readFilled(*typical, wanted, care) : readCell(address, wanted, care);
  for (const Value other : others)
    if (const Cond same = terms_.equal(address, other); !same.isFalse())
      result = terms_.choice(
          same, filled ? readFilled(other, wanted, care) : readCell(other, wanted, care), result);
  return result;
}

void Store::store(Value pointer, Value value) {
  if (value == terms_.nothing()) return;
  if (value->type.kind == Scalar::Float) ++inputs_.dataTouches();
  const llvm::SmallVector<Case, 2> places = targets(pointer);
  if (places.empty()) escape(value);
  const bool anyElement = variesNow(pointer->bare);
  for (const Case& place : places) {
    writeCell(place.value, value, place.when);
    if (value->points) noteDereference(place.value);
    if (!anyElement) continue;
    // The other turns write other elements, which are unknown from here on.
    Object& object = memory_[place.value->object];
    const Case unknown{place.when, inputs_.havocMarker(program_.node(0))};
    memory_.cell(place.value).journaled = memory_.stamp();
    const bool strided = pointer->form == Form::Address && pointer->a != nullptr;
    memory_.cell(place.value).typical =
        std::clamp<uint64_t>(strided ? Terms::multipleOf(pointer->a) : 0, 1, ~0U);
    object.hasTypicalPointers |=
        strided && value->points && !value->varies && risesWithTurn(terms_, pointer->a);
    if (object.ranges.empty() || object.ranges.back().write.value->form != Form::Havoc)
      object.ranges.push_back({place.value->value + 1, kWholeObject, unknown});
    if (!loops_.inHostSummary || value->points || pointer->form != Form::Address) continue;
    const bool rises = risesWithTurn(terms_, pointer->a);
    for (Cell& cell : object.cells)
      if ((rises ? cell.offset > place.value->value : cell.offset != place.value->value) &&
          cell.journaled < memory_.stamp() - 1 &&
          congruent(cell.offset, place.value->value, Terms::multipleOf(pointer->a)))
        Memory::write(cell, unknown);
  }
}

void Store::noteDereference(Value address) {
  for (ObjectId id = address->object; id != 0; id = memory_[id].parent)
    if (!flow_.path().excludes(memory_[id].absent)) history_.crashes |= memory_[id].absent;
}

void Store::writeCell(Value address, Value value, Cond when) {
  noteWrite(address->object);
  Object& object = memory_[address->object];
  if (object.storage == Storage::Block && object.space == Space::Device) return escape(value);
  Cell& cell = memory_.cell(address);
  const Value old = cell.writes.back().value;
  if (cell.writes.size() == 1 && old->isConstant() && value->isConstant() &&
      old->number() == value->number() && old->narrowing == value->narrowing &&
      (old->number() == 0 || old->type == value->type))
    return;
  cell.written = true;
  Memory::write(cell, {when, value});
}

void Store::update(Value pointer, Value before, Value value, const ir::Node* node) {
  if (loops_.depth > 0) {
    for (const Case& place : targets(pointer)) {
      uint32_t& noted = memory_.cell(place.value).journaled;
      if (std::exchange(noted, memory_.stamp()) != memory_.stamp())
        journal_.push_back({place.value, before, node});
    }
  }
  store(pointer, value);
}

void Store::copy(Value to, Value from, ir::TypeId id, ir::StringId text) {
  const ir::Type& type = program_.type(id);
  if (to == from) return;
  if (type.kind != ir::TypeKind::Record) return store(to, load(from, id, text));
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
    values.push_back(blank ? terms_.marker(Form::Undefined)
                           : read(member, inputs_.wantedFor(leaf.type, name)));
    covered += program_.type(leaf.type).size;
  }
  if (covered < type.dataSize) copyBytes(to, from, static_cast<int64_t>(type.dataSize));
  for (const auto [leaf, value] : llvm::zip(type.leaves, values))
    store(terms_.advance(to, leaf.offset), value);
}

void Store::copyBytes(Value to, Value from, int64_t bytes) {
  const llvm::SmallVector<Case, 2> sources = targets(from);
  if (sources.empty()) return fill(to, bytes, inputs_.havocMarker(program_.node(0)));
  for (const Case& source : sources) {
    const Object& object = memory_[source.value->object];
    const int64_t begin = source.value->value;
    llvm::SmallVector<std::pair<int64_t, Value>> known;
    for (const Cell& cell : object.cells) {
      if (cell.index != source.value->a || cell.offset < begin || cell.offset >= begin + bytes)
        continue;
      if (llvm::none_of(cell.writes, [&](const Case& write) {
            return write.value->form == Form::Havoc &&
                   !source.when.implies(cell.writes.back().when);
          }))
        known.emplace_back(cell.offset - begin, terms_.latest(cell.writes, source.when));
    }
    const bool plain = object.ranges.empty() && object.fill->form != Form::Havoc &&
                       object.fill != terms_.nothing() && !object.hasIndexedCells &&
                       source.value->a == nullptr;
    const bool cleared = object.ranges.size() == 1 && object.ranges[0].write.value->isConstant() &&
                         source.when.implies(object.ranges[0].write.when) &&
                         object.ranges[0].begin <= begin && begin + bytes <= object.ranges[0].end;
    const Value rest = plain     ? object.fill
                       : cleared ? object.ranges[0].write.value
                                 : inputs_.havocMarker(program_.node(0));
    flow_.when(source.when, [&] {
      fill(to, bytes, rest);
      for (const auto& [offset, value] : known)
        if (value->form != Form::Havoc) store(terms_.advance(to, offset), value);
    });
  }
}

void Store::fill(Value pointer, int64_t bytes, Value value) {
  const bool anyElement = variesNow(pointer->bare);
  for (const Case& place : targets(pointer)) {
    Object& object = memory_[place.value->object];
    noteWrite(place.value->object);
    if (object.fill == value && object.cells.empty() && object.ranges.empty()) continue;
    if (place.value->a != nullptr) {  // Only the cells at this very index are known to be in it.
      for (Cell& cell : object.cells)
        if (cell.index == place.value->a && cell.offset >= place.value->value &&
            cell.offset < place.value->value + bytes)
          Memory::write(cell, {place.when, value});
      continue;
    }
    const int64_t begin = place.value->value;
    if (anyElement && object.ranges.empty())
      object.ranges.push_back(
          {begin, kWholeObject, {place.when, inputs_.havocMarker(program_.node(0))}});
    memory_.fill(place.value->object, begin, begin + bytes, {place.when, value});
  }
}

void Store::havoc(const ir::Node& cause, Value pointer, int64_t bytes) {
  for (const Case& place :
       history_.blocks.empty() ? llvm::SmallVector<Case, 2>() : targets(pointer)) {
    llvm::SmallVector<Value> held;
    memory_.forEachPointer(
        place.value->object, terms_, place.when, [&](const Case& target, const Cell& cell) {
          if (cell.offset >= place.value->value && cell.offset - place.value->value < bytes)
            held.push_back(target.value);
        });
    for (const Value value : held) escape(value);
  }
  fill(pointer, bytes, inputs_.havocMarker(cause));
}

void Store::escape(Value value) {
  if (!value->points || history_.blocks.empty()) return;
  for (const auto& [id, when] : memory_.reachable({{flow_.path(), value}}, terms_))
    if (memory_[id].storage == Storage::Block) history_.blocks[memory_[id].number].escaped |= when;
}

/// Of an array, anything may have changed; of another object, what has been written at some time
/// on a condition about data.
void Store::havocWritten(const ir::Node& cause, ObjectId id) {
  if (memory_[id].isArray || memory_[id].cells.size() == 1)
    return havoc(cause, terms_.address(id), kWholeObject);
  llvm::SmallVector<int64_t> offsets;
  for (const Cell& cell : memory_[id].cells)
    if (cell.written &&
        (cell.writes.back().value->fromData || !flow_.path().implies(cell.writes.back().when)))
      offsets.push_back(cell.offset);
  for (const int64_t offset : offsets) havoc(cause, terms_.address(id, offset), 1);
}

std::vector<Store::Change> Store::changesSince(size_t journalSize, uint32_t stamp) {
  std::vector<Change> changes;
  llvm::DenseSet<Value> seen;
  for (const Change& change : llvm::drop_begin(journal_, std::min(journalSize, journal_.size())))
    if (memory_[change.address->object].born < stamp && !change.before->isMarker() &&
        seen.insert(change.address).second)
      changes.push_back(change);
  return changes;
}

void Store::noteWrite(ObjectId id) {
  if (watches_ != 0 && !memory_[id].isScalarSlot && writtenObjects_.back() != id)
    writtenObjects_.push_back(id);
}

Store::WriteWatch::WriteWatch(Store& store)
    : store_(store), writes_(store.writtenObjects_.size()), objects_(store.memory_.size()) {
  ++store_.watches_;
  store_.writtenObjects_.push_back(0);  // So that no write is taken for the one before it.
}

Store::WriteWatch::~WriteWatch() {
  if (--store_.watches_ == 0) store_.writtenObjects_.clear();
}

llvm::SetVector<ObjectId> Store::WriteWatch::written() const {
  llvm::SetVector<ObjectId> ids;
  for (const ObjectId id : llvm::drop_begin(store_.writtenObjects_, writes_))
    if (id != 0 && id < objects_) ids.insert(id);
  return ids;
}

}  // namespace vramscope
