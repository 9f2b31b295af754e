// Loads and stores through pointers that may have several targets and unknown offsets.

#include <numeric>

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

/// A read at an unknown index chooses among this many elements; among more it is unknown.
constexpr size_t kMaxAliases = 16;
/// Limits on how far a number is followed through tests of data; loops over data get the least.
constexpr uint8_t kMaxTangle = 40;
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

Value Machine::create(Object object) {
  object.born = stamp_;
  if (object.fill == nullptr) object.fill = terms_.marker(Form::Undefined);
  return terms_.address(memory_.create(std::move(object)));
}

llvm::SmallVector<Case, 2> Machine::targets(Value pointer) {
  llvm::SmallVector<Case, 2> found;
  if (pointer->form == Form::Address && !pointer->varies) return {{path_, pointer}};
  for (const Case& target : terms_.cases(pointer, path_)) {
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

bool Machine::variesNow(Value pointer) {
  if (!pointer->varies || activeTurnSymbols_.empty()) return false;
  if (pointer->form == Form::Symbol) return activeTurnSymbols_.contains(pointer->value);
  return (pointer->a != nullptr && variesNow(pointer->a)) ||
         (pointer->b != nullptr && pointer->weight < 4096 && variesNow(pointer->b));
}

Value Machine::load(Value pointer, ir::TypeId type, ir::StringId text) {
  auto name = [&] { return text != 0 ? spellings(program_.text(text), false).back().text : ""; };
  return read(pointer, wantedFor(type, name));
}

Value Machine::loadNumber(Value pointer, Scalar type, const std::string& name) {
  auto named = [&] { return name; };
  return read(pointer, {.type = type, .name = named});
}

Value Machine::loadPointer(Value pointer, int64_t stride, const std::string& name, bool nullable) {
  auto named = [&] { return name; };
  return read(pointer, {.isPointer = true, .nullable = nullable, .stride = stride, .name = named});
}

Value Machine::read(Value pointer, const Wanted& wanted) {
  Value result = nothing_;
  const bool anyElement = !wanted.isPointer && variesNow(pointer->bare);
  const llvm::SmallVector<Case, 2> places = targets(pointer);
  for (const Case& place : places) {
    const Object& object = memory_[place.value->object];
    const bool aliased = place.value->a != nullptr || object.hasIndexedCells;
    if (wanted.isPointer && object.hasTypicalPointers && variesNow(pointer->bare))
      loseInterleaved(place.value);
    const Value stead =
        wanted.isPointer && object.hasTypicalPointers ? typicalFor(place.value) : nullptr;
    Value value = stead != nullptr ? readFilled(stead, wanted, place.when)
                  : aliased        ? readAliased(place.value, wanted, place.when)
                                   : readCell(place.value, wanted, place.when);
    // One element's number does not stand for the others', unless this very turn wrote it.
    if (anyElement && object.storage != Storage::External && !value->points &&
        memory_.cell(place.value).journaled != stamp_)
      value = nothing_;
    if (watchedReads_ != nullptr && !wanted.isPointer && object.born < stamp_)
      watchedReads_->emplace_back(place.value, wanted.type);
    result = places.size() == 1 ? value : terms_.choice(place.when.given(path_), value, result);
  }
  if (result == nothing_ ||
      (result->form == Form::Undefined && !wanted.isPointer && wanted.type != kSize))
    return materialize(forgotten(program_.node(0)), nullptr, wanted);
  if (result->tangle != 0 && !result->points && !wanted.isPointer) result = untangle(result);
  if (result->type == wanted.type || result->points) return result;
  const bool punned = (result->type.kind == Scalar::Float) != (wanted.type.kind == Scalar::Float) ||
                      result->type.bits < wanted.type.bits;
  const bool zero = result->isConstant() && result->number() == 0;
  if (punned && !zero && !result->is(Form::Choice) && result->type != kBool &&
      result->form != Form::Undefined)
    return materialize(forgotten(program_.node(0)), nullptr, wanted);
  return terms_.cast(result, wanted.type);
}

/// The cell that a summarised turn wrote in the stead of the element at a fixed address, or null.
Value Machine::typicalFor(Value address) {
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
void Machine::loseInterleaved(Value address) {
  llvm::SmallVector<Value> held;
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.typical != 0 && cell.journaled != stamp_ && cell.writes.back().value->points &&
        congruent(cell.offset, address->value, cell.typical))
      held.push_back(cell.writes.back().value);
  if (held.size() > 1)
    for (const Value value : held) escape(value);
}

Value Machine::untangle(Value value) {
  const bool light = inHostLoop_ ? value->bare->tangle <= 2 && value->bare->weight <= kMaxLoopWeight
                                 : value->bare->tangle <= kMaxTangle;
  if (light) return value;
  const auto [entry, isNew] = untangled_.try_emplace(value->bare);
  if (isNew)
    entry->second =
        terms_.symbol({.name = "unknown", .source = Source::Derived, .from = {value->bare}},
                      value->type, value->low, value->high);
  return entry->second;
}

Value Machine::readCell(Value address, const Wanted& wanted, Cond care) {
  Cell* cell = &memory_.cell(address);
  if (const Case& last = cell->writes.back();
      last.value->form < Form::Undefined && care.implies(last.when))
    return terms_.resolve(last.value, care);
  llvm::SmallVector<Case, 4> writes;
  for (size_t i = cell->writes.size(); i-- > 0;) {
    Case write = cell->writes[i];
    if (care.excludes(write.when)) continue;
    if (write.value->form == Form::Forgotten) {
      write.value = materialize(write.value, address, wanted);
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
    const Value unknown = materialize(forgotten(program_.node(0)), address, wanted);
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
Value Machine::readFilled(Value address, const Wanted& wanted, Cond care) {
  llvm::SmallVector<Case, 2> last;
  for (const Case& write : llvm::reverse(memory_.cell(address).writes))
    if (last.size() < 2 && !care.excludes(write.when)) last.push_back(write);
  const bool overwrites = last.size() == 2 && last[0].value->form < Form::Undefined &&
                          (last[1].value->form >= Form::Undefined ||
                           (last[1].value->isConstant() && last[1].value->number() == 0));
  return readCell(address, wanted, overwrites ? care & last[0].when : care);
}

Value Machine::readAliased(Value address, const Wanted& wanted, Cond care) {
  if (memory_.cell(address).written) return readCell(address, wanted, care);
  llvm::SmallVector<Value> others;
  auto step = [](Value index) { return index != nullptr ? Terms::multipleOf(index) : 0; };
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.written && cell.index != address->a &&
        congruent(cell.offset, address->value, std::gcd(step(cell.index), step(address->a))))
      others.push_back(terms_.address(address->object, cell.offset, cell.index));
  if (others.size() > kMaxAliases) return nothing_;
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

void Machine::store(Value pointer, Value value) {
  if (value == nothing_) return;
  if (value->type.kind == Scalar::Float) ++dataTouches_;
  const llvm::SmallVector<Case, 2> places = targets(pointer);
  if (places.empty()) escape(value);
  const bool anyElement = variesNow(pointer->bare);
  for (const Case& place : places) {
    writeCell(place.value, value, place.when);
    if (value->points) noteDereference(place.value);
    if (!anyElement) continue;
    // The other turns write other elements, which are unknown from here on.
    Object& object = memory_[place.value->object];
    const Case unknown{place.when, forgotten(program_.node(0))};
    memory_.cell(place.value).journaled = stamp_;
    const bool strided = pointer->form == Form::Address && pointer->a != nullptr;
    memory_.cell(place.value).typical =
        std::clamp<uint64_t>(strided ? Terms::multipleOf(pointer->a) : 0, 1, ~0U);
    object.hasTypicalPointers |=
        strided && value->points && !value->varies && risesWithTurn(terms_, pointer->a);
    if (object.ranges.empty() || object.ranges.back().write.value->form != Form::Forgotten)
      object.ranges.push_back({place.value->value + 1, kWholeObject, unknown});
    if (!inHostSummary_ || value->points || pointer->form != Form::Address) continue;
    const bool rises = risesWithTurn(terms_, pointer->a);
    for (Cell& cell : object.cells)
      if ((rises ? cell.offset > place.value->value : cell.offset != place.value->value) &&
          cell.journaled < stamp_ - 1 &&
          congruent(cell.offset, place.value->value, Terms::multipleOf(pointer->a)))
        Memory::write(cell, unknown);
  }
}

void Machine::noteDereference(Value address) {
  for (ObjectId id = address->object; id != 0; id = memory_[id].parent)
    if (!path_.excludes(memory_[id].absent)) history_.crashes |= memory_[id].absent;
}

void Machine::writeCell(Value address, Value value, Cond when) {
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

void Machine::update(Value pointer, Value before, Value value, const ir::Node* node) {
  if (loopDepth_ > 0) {
    for (const Case& place : targets(pointer)) {
      uint32_t& noted = memory_.cell(place.value).journaled;
      if (std::exchange(noted, stamp_) != stamp_) journal_.push_back({place.value, before, node});
    }
  }
  store(pointer, value);
}

void Machine::copy(Value to, Value from, ir::TypeId id, ir::StringId text) {
  const ir::Type& type = program_.type(id);
  if (to == from) return;
  if (type.kind != ir::TypeKind::Record) return store(to, load(from, id, text));
  llvm::SmallVector<Value> values;
  uint64_t covered = 0;
  for (const ir::Leaf& leaf : type.leaves) {
    auto name = [&] {
      return (text != 0 ? spellings(program_.text(text), false).back().text + "." : "") +
             program_.text(leaf.name);
    };
    // Reading gives the unknown members an identity, which the copy then shares.
    const Value member = terms_.advance(from, leaf.offset);
    const bool blank = member->form == Form::Address && member->a == nullptr &&
                       memory_.cell(member).writes.back().value->form == Form::Undefined;
    values.push_back(blank ? terms_.marker(Form::Undefined)
                           : read(member, wantedFor(leaf.type, name)));
    covered += program_.type(leaf.type).size;
  }
  if (covered < type.dataSize) copyBytes(to, from, static_cast<int64_t>(type.dataSize));
  for (const auto [leaf, value] : llvm::zip(type.leaves, values))
    store(terms_.advance(to, leaf.offset), value);
}

void Machine::copyBytes(Value to, Value from, int64_t bytes) {
  const llvm::SmallVector<Case, 2> sources = targets(from);
  if (sources.empty()) return fill(to, bytes, forgotten(program_.node(0)));
  for (const Case& source : sources) {
    const Object& object = memory_[source.value->object];
    const int64_t begin = source.value->value;
    llvm::SmallVector<std::pair<int64_t, Value>> known;
    for (const Cell& cell : object.cells) {
      if (cell.index != source.value->a || cell.offset < begin || cell.offset >= begin + bytes)
        continue;
      if (llvm::none_of(cell.writes, [&](const Case& write) {
            return write.value->form == Form::Forgotten &&
                   !source.when.implies(cell.writes.back().when);
          }))
        known.emplace_back(cell.offset - begin, terms_.latest(cell.writes, source.when));
    }
    const bool plain = object.ranges.empty() && object.fill->form != Form::Forgotten &&
                       object.fill != nothing_ && !object.hasIndexedCells &&
                       source.value->a == nullptr;
    const bool cleared = object.ranges.size() == 1 && object.ranges[0].write.value->isConstant() &&
                         source.when.implies(object.ranges[0].write.when) &&
                         object.ranges[0].begin <= begin && begin + bytes <= object.ranges[0].end;
    const Value rest = plain     ? object.fill
                       : cleared ? object.ranges[0].write.value
                                 : forgotten(program_.node(0));
    when(source.when, [&] {
      fill(to, bytes, rest);
      for (const auto& [offset, value] : known)
        if (value->form != Form::Forgotten) store(terms_.advance(to, offset), value);
    });
  }
}

void Machine::fill(Value pointer, int64_t bytes, Value value) {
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
      object.ranges.push_back({begin, kWholeObject, {place.when, forgotten(program_.node(0))}});
    memory_.fill(place.value->object, begin, begin + bytes, {place.when, value});
  }
}

Value Machine::forgotten(const ir::Node& cause) {
  ++dataTouches_;
  forgettings_.push_back(mix(frame_->path, program_.idOf(cause)));
  return terms_.marker(Form::Forgotten, static_cast<int64_t>(forgettings_.size()) - 1);
}

void Machine::forget(const ir::Node& cause, Value pointer, int64_t bytes) {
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
  fill(pointer, bytes, forgotten(cause));
}

void Machine::escape(Value value) {
  if (!value->points || history_.blocks.empty()) return;
  for (const auto& [id, when] : memory_.reachable({{path_, value}}, terms_))
    if (memory_[id].storage == Storage::Block) history_.blocks[memory_[id].number].escaped |= when;
}

}  // namespace vramscope
