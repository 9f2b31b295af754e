#include "analyzer/library/sequence.h"

#include "analyzer/cuda/calls.h"
#include "analyzer/library/text.h"

namespace vramscope {
namespace {

constexpr int64_t kSizeAt = 8;
constexpr int64_t kCapacityAt = 16;
constexpr int64_t kHeaderBytes = 24;
/// So few elements are destroyed one by one even when that has nothing to do with CUDA.
constexpr Wide kFewElements = 16;

/// So many strings are copied one by one.
constexpr Wide kMostStrings = 256;

bool isZero(Value count) { return count->isConstant() && count->number() == 0; }

}  // namespace

Sequence::Sequence(ModelContext& context, const Call& call, Value object)
    : context_(context),
      terms_(context.terms),
      call_(call),
      type_(call.self != nullptr ? context.program.type(call.callee.owner)
                                 : referredType(context, call, 0)),
      element_(context.program.type(type_.element)),
      stride_(static_cast<int64_t>(element_.size)),
      self_(object != nullptr      ? object
            : call.self != nullptr ? call.self
                                   : call.arguments[0]) {}

bool Sequence::isWorkQueue() {
  if (family() == "std::vector" || context_.program.familyOf(element_) != Family::Function)
    return false;
  const auto unordered = context_.store.commute();
  return llvm::any_of(terms_.addressesIn(self_), [&](Value queue) {
    if (context_.threads.onSpawnedThread() && call_.initializer == nullptr && isZero(size()))
      context_.threads.servedQueues().insert(queue);
    return context_.threads.servedQueues().contains(queue) || !size()->isConstant();
  });
}

std::string Sequence::name() {
  const size_t index = call_.place != nullptr ? 1 : 0;
  return index < call_.nodes.size() ? context_.stack.outermostSpelling(call_.nodes[index], false)
                                    : "";
}

Value Sequence::number(int64_t offset, const char* accessor) {
  const Value cell = terms_.advance(self_, offset);
  const bool settled = cell->form == Form::Address && !cell->varies &&
                       context_.store.memory().cell(cell).writes.back().value->form != Form::Havoc;
  return context_.store.loadNumber(cell, kSize, settled ? "" : name() + "." + accessor);
}

Value Sequence::size() { return number(kSizeAt, "size()"); }
Value Sequence::capacity() { return number(kCapacityAt, "capacity()"); }
Value Sequence::toldCapacity() {
  if (llvm::none_of(context_.store.targets(data()), [&](const Case& target) {
        return context_.store.memory()[target.value->object].hasGrown;
      }))
    return capacity();
  const Value count = size();
  const Value room = context_.inputs.number(call_.node, kSize, name() + ".capacity()");
  return terms_.choice(terms_.less(room, count), count, room);
}

void Sequence::setSize(Value count) { context_.store.store(terms_.advance(self_, kSizeAt), count); }
void Sequence::reset() {
  context_.store.fill(self_, kHeaderBytes, terms_.size(0));
  // One place for the elements from the start serves every path and turn that adds the first.
  if (!hasAllocator()) giveStorage();
}

void Sequence::giveStorage() {
  context_.store.store(
      self_,
      context_.store.create(
          {.storage = Storage::Heap, .isArray = true, .fill = terms_.nothing(), .name = name()}));
}

Value Sequence::begin() { return isZero(size()) && isZero(capacity()) ? terms_.size(0) : data(); }

int64_t Sequence::bytesOf(Value count) const {
  return count->high < kWholeObject / stride_ ? static_cast<int64_t>(count->high) * stride_
                                              : kWholeObject;
}

void Sequence::adoptAllocator() {
  const int64_t bytes = static_cast<int64_t>(type_.size) - kHeaderBytes;
  if (!hasAllocator() || bytes <= 0) return;
  const Value own = terms_.advance(self_, kHeaderBytes);
  if (isSibling(context_, call_, 0))
    context_.store.copyBytes(own, terms_.advance(call_.arguments[0], kHeaderBytes), bytes);
  else
    context_.store.havoc(call_.node, own, bytes);
  const Program& program = context_.program;
  const ir::TypeId allocator = program.function(program.findFunction(type_.allocate)).owner;
  if (!call_.arguments.empty() && referredType(context_, call_, call_.arguments.size() - 1).name ==
                                      program.type(allocator).name)
    context_.store.copy(own, call_.arguments.back(), allocator);
}

void Sequence::deallocate() {
  const FunctionId id = context_.program.findFunction(type_.deallocate);
  if (id == kNoFunction) return;
  context_.flow.when(terms_.truth(data()), [&] {
    context_.engine.invoke(call_.node, id,
                           {terms_.advance(self_, kHeaderBytes), data(), capacity()});
  });
}

void Sequence::reallocate(Value capacity) {
  const FunctionId id = context_.program.findFunction(type_.allocate);
  const Value fresh = context_.flow.branch(
      terms_.truth(capacity),
      [&] {
        // Some allocators take a hint as well.
        llvm::SmallVector<Value> values = {terms_.advance(self_, kHeaderBytes), capacity};
        values.resize(context_.program.function(id).parameterCount, terms_.size(0));
        return context_.engine.invoke(call_.node, id, values);
      },
      [&] { return terms_.size(0); });
  if (context_.flow.isDead()) return;
  if (!isZero(size())) context_.store.copyBytes(fresh, data(), bytesOf(size()));
  deallocate();
  context_.store.store(self_, fresh);
  context_.store.update(terms_.advance(self_, kCapacityAt), this->capacity(), capacity);
}

void Sequence::reserve(Value wanted, bool doubles) {
  if (!hasAllocator()) checkHostSize(context_, call_.node, wanted, stride_);
  if (hasAllocator())
    return context_.flow.when(terms_.less(capacity(), wanted), [&] {
      const Value twice = doubles ? terms_.multiply(size(), terms_.size(2)) : terms_.size(0);
      reallocate(isZero(twice) ? wanted : terms_.choice(terms_.less(wanted, twice), twice, wanted));
    });
  context_.flow.when(~terms_.truth(data()), [&] { giveStorage(); });
  const Value old = capacity();
  const bool isChosen =
      llvm::is_contained({"reserve", "resize", "new"}, memberName(context_, call_));
  const bool isKnown = old->isConstant() && wanted->isConstant() && size()->isConstant();
  Value room = wanted;
  if (isKnown)
    room = wanted->number() <= old->number()
               ? old
               : terms_.size(std::max(wanted->number(), doubles ? 2 * size()->number() : 0));
  else if (!old->isConstant() && !terms_.possible(context_.flow.path() & terms_.less(old, wanted)))
    return;
  // Growth copies the elements and destroys the old ones, which an owner without a move notices.
  if (element_.copiedBitwise && family() == "std::vector" && room->isConstant() &&
      room->bare != old->bare && size()->isConstant() && matters(element_.destructor, size()))
    destroy(terms_.size(0), size());
  for (const Case& target : context_.store.targets(data())) {
    Object& storage = context_.store.memory().edit(target.value->object);
    const bool exact = room->isConstant() || isZero(old);
    if (storage.storage == Storage::Heap)
      storage.size =
          exact && (storage.size == nullptr || context_.flow.path().withoutFault().isTrue())
              ? terms_.multiply(room->bare, terms_.size(stride_))
              : nullptr;
    // Pushes of unknown number are taken to fit what was reserved for them.
    const bool fits = storage.reserved && memberName(context_, call_).ends_with("_back") &&
                      !context_.flow.path().implies(terms_.less(old, wanted));
    storage.hasGrown |= !isKnown && !(isChosen && isZero(old));
    storage.reserved |= !doubles && memberName(context_, call_) == "reserve";
    if ((storage.registered || storage.queued) && !fits && family() == "std::vector" &&
        context_.recorder.keepsEvidence())
      context_.flow.when(target.when & terms_.less(old, wanted), [&] {
        Occurrence& moved = context_.recorder.record(call_.node, Action::Release);
        moved.what = "growth";
        moved.pointer = target.value;
      });
  }
  // A push onto a vector of unknown size is taken to fit what was reserved, if anything was.
  if (room->isConstant() || isChosen)
    context_.store.store(terms_.advance(self_, kCapacityAt), room->bare);
}

void Sequence::shrinkToFit() {
  if (hasAllocator())
    context_.flow.when(terms_.less(size(), capacity()), [&] { reallocate(size()); });
  else
    context_.store.store(terms_.advance(self_, kCapacityAt), size()->bare);
}

Value Sequence::push(bool inFront) {
  const Value count = size();
  const Value more = terms_.add(count, terms_.size(1));
  reserve(more, true);
  if (inFront) context_.store.store(self_, terms_.advance(data(), -stride_));
  const Value place = inFront ? data() : at(count);
  context_.engine.construct(call_, place);
  if (!context_.flow.isDead()) context_.store.update(terms_.advance(self_, kSizeAt), size(), more);
  context_.recorder.noteInsertion(call_, place, {});
  return place;
}

void Sequence::pop(bool inFront) {
  context_.engine.destroy(call_.node, inFront ? data() : last(), type_.element);
  if (inFront) context_.store.store(self_, terms_.advance(data(), stride_));
  context_.store.update(terms_.advance(self_, kSizeAt), size(),
                        terms_.subtract(size(), terms_.size(1)));
}

void Sequence::resize(Value count) {
  const Value old = size();
  if (!isZero(old) && matters(element_.destructor, old))
    context_.flow.when(terms_.less(count, old),
                       [&] { destroy(count, terms_.subtract(old, count)); });
  if (isZero(count)) return setSize(count);
  reserve(count, true);
  context_.flow.when(isZero(old) ? Cond::of(true) : terms_.less(old, count),
                     [&] { build(at(old), terms_.subtract(count, old)); });
  setSize(count);
}

void Sequence::clear() {
  if (matters(element_.destructor, size())) destroy(terms_.size(0), size());
  setSize(terms_.size(0));
}

void Sequence::release() {
  clear();
  if (hasAllocator())
    deallocate();
  else
    cuda::releaseHostMemory(context_, call_.node, data(), "destructor");
}

void Sequence::takeFrom(Value other) {
  Sequence from(context_, call_, other);
  const std::array header = {from.data(), from.size(), from.capacity()};
  from.reset();
  for (const auto [index, value] : llvm::enumerate(header))
    context_.store.store(terms_.advance(self_, static_cast<int64_t>(index) * kSizeAt), value);
}

void Sequence::copyTo(Value to, Value from, Value count) {
  if (isString(context_, element_) && from->points && count->isConstant() &&
      count->number() <= kMostStrings) {
    for (int64_t at = 0; at < bytesOf(count); at += stride_)
      setString(context_, call_.node, terms_.advance(to, at),
                textOfString(context_, terms_.advance(from, at)));
    return;
  }
  if (element_.destructor == 0 && element_.copier == 0)
    return context_.store.copyBytes(to, from, bytesOf(count));
  if (element_.copier != 0 && from->points &&
      (element_.destructor == 0 || matters(element_.copier, count) ||
       matters(element_.destructor, count)))
    return context_.engine.repeat(call_.node, count, [&](Value index) {
      context_.engine.copyConstruct(call_.node, terms_.advance(to, index, stride_),
                                    terms_.advance(from, index, stride_), type_.element);
    });
  // A copy of the bits would have each owner destroyed twice.
  context_.store.escape(from);
  context_.store.havoc(call_.node, to, bytesOf(count));
}

void Sequence::fillFromArguments() {
  if (call_.arguments.empty()) return;
  const Value first = call_.arguments[0];
  if (call_.initializer != nullptr) return resize(terms_.cast(first, kSize));
  if (isSibling(context_, call_, 0) && isMovable(context_, call_, 0)) return takeFrom(first);
  const auto [begin, count] = source(0);
  if (begin == nullptr) return;
  reserve(count, false);
  copyTo(data(), begin, count);
  setSize(count);
}

Value Sequence::position(size_t argument) {
  const bool pointer =
      context_.program.type(call_.parameterType(argument)).kind == ir::TypeKind::Pointer;
  return pointer ? call_.arguments[argument]
                 : context_.store.loadPointer(call_.arguments[argument], stride_, "", false);
}

Value Sequence::indexOf(size_t argument) {
  if (isZero(size())) return size();
  const Value apart = terms_.distance(position(argument), data(), stride_);
  return apart != nullptr ? terms_.cast(apart, kSize) : nullptr;
}

std::pair<Value, Value> Sequence::source(size_t first) {
  const Program& program = context_.program;
  const ir::Type& given = referredType(context_, call_, first);
  if (isSibling(context_, call_, first) || program.text(given.family) == "std::initializer_list") {
    Sequence from(context_, call_, call_.arguments[first]);
    return {from.data(), from.size()};
  }
  if (call_.arguments.size() < first + 2) return {};  // An allocator.
  // Only a plain run of the same elements can be copied as it stands.
  const ir::Type& item =
      program.familyOf(given) == Family::Iterator ? program.type(given.element) : given;
  const bool alike =
      item.kind == element_.kind && item.size == element_.size && item.family == element_.family;
  const bool plain =
      &item != &given || program.type(call_.parameterType(first)).kind == ir::TypeKind::Pointer;
  const Value apart = plain && item.size > 0 ? terms_.distance(position(first + 1), position(first),
                                                               static_cast<int64_t>(item.size))
                                             : nullptr;
  // The words of a command line become strings.
  if (apart != nullptr && apart->isConstant() && apart->number() <= kMostStrings &&
      isString(context_, element_) && item.kind == ir::TypeKind::Pointer) {
    const Value strings = context_.store.create({.isArray = true});
    for (int64_t i = 0; i < apart->number(); ++i) {
      const Value word = terms_.advance(position(first), i * static_cast<int64_t>(item.size));
      setString(context_, call_.node, terms_.advance(strings, i * stride_),
                textAt(context_, context_.store.loadPointer(word, 1, "")));
    }
    return {strings, terms_.cast(apart, kSize)};
  }
  if (apart == nullptr || !alike) {
    reportLostOwners(context_, call_, type_.element);
    context_.store.escape(call_.arguments[first]);
  }
  return {apart != nullptr && alike ? position(first) : terms_.size(0),
          apart != nullptr ? terms_.cast(apart, kSize)
                           : context_.inputs.number(call_.node, kSize, name() + ".size()")};
}

bool Sequence::shift(Value index, Value by) {
  const Value count = terms_.subtract(size(), index);
  if (isZero(count)) return true;
  if (!index->isConstant() || !count->isConstant() || !by->isConstant()) return false;
  const Value spare = context_.store.create({.isArray = true});
  context_.store.copyBytes(spare, at(index), bytesOf(count));
  context_.store.copyBytes(at(terms_.add(index, by)), spare, bytesOf(count));
  return true;
}

Value Sequence::insert() {
  const Value index = indexOf(0);
  const bool counted =
      call_.arguments.size() > 1 && context_.program.type(call_.parameterType(1)).isNumber();
  if (index == nullptr || (call_.initializer == nullptr && counted)) return scramble();
  const auto [begin, count] =
      call_.initializer == nullptr
          ? source(1)
          : std::pair(Value(), counted ? terms_.cast(call_.arguments[1], kSize) : terms_.size(1));
  if (count == nullptr) return scramble();
  const Value old = size();
  // What is inserted may be made from an element that is about to move.
  const bool buildsAside = begin == nullptr && count->isConstant() && index->bare != old->bare;
  const Value aside = buildsAside ? context_.store.create({.isArray = true}) : nullptr;
  if (buildsAside) build(aside, count);
  reserve(terms_.add(old, count), true);
  if (!shift(index, count)) return scramble();
  if (begin != nullptr)
    copyTo(at(index), begin, count);
  else if (buildsAside)
    context_.store.copyBytes(at(index), aside, bytesOf(count));
  else
    build(at(index), count);
  context_.store.update(terms_.advance(self_, kSizeAt), old, terms_.add(old, count));
  return at(index);
}

Value Sequence::erase() {
  const Value index = indexOf(0);
  if (index == nullptr) return scramble();
  const Value end = call_.arguments.size() > 1 ? indexOf(1) : terms_.add(index, terms_.size(1));
  if (end == nullptr) return scramble();
  const Value count = terms_.subtract(end, index);
  const Value old = size();
  if (matters(element_.destructor, count)) destroy(index, count);
  if (isZero(index) && !hasAllocator() && (family() != "std::vector" || !old->isConstant()))
    context_.store.store(self_, at(count));
  else if (!shift(end, terms_.subtract(index, end)))
    return scramble();
  context_.store.update(terms_.advance(self_, kSizeAt), old, terms_.subtract(old, count));
  return at(index);
}

Value Sequence::scramble() {
  reportLostOwners(context_, call_, type_.element);
  context_.store.escape(data());
  for (const Value argument : call_.arguments) context_.store.escape(argument);
  const Value count = context_.inputs.number(call_.node, kSize, name() + ".size()");
  if (memberName(context_, call_) != "erase") reserve(terms_.add(size(), terms_.size(1)), true);
  context_.store.havoc(call_.node, data(), kWholeObject);
  setSize(count);
  return data();
}

bool Sequence::matters(ir::StringId function, Value count) const {
  const FunctionId id = context_.program.findFunction(function);
  return id != kNoFunction && ((context_.program.facts(id).effects & kReachesOut) != 0 ||
                               (count->high <= kFewElements && !count->varies));
}

void Sequence::destroy(Value from, Value count) {
  const Value first = at(from);
  context_.engine.repeat(call_.node, count, [&](Value index) {
    context_.engine.destroy(call_.node, terms_.advance(first, index, stride_), type_.element);
  });
}

void Sequence::build(Value first, Value count) {
  const Program& program = context_.program;
  const ir::Node& body = program.node(program.children(*call_.initializer)[1]);
  if (body.kind == ir::Kind::Zero)
    return context_.store.fill(first, bytesOf(count), terms_.size(0));
  if (element_.kind != ir::TypeKind::Record) {
    const Value sample = context_.store.create({});
    context_.engine.construct(call_, sample);
    return context_.store.fill(first, bytesOf(count), context_.store.load(sample, type_.element));
  }
  context_.engine.repeat(call_.node, count, [&](Value index) {
    context_.engine.construct(call_, terms_.advance(first, index, stride_));
  });
}

}  // namespace vramscope
