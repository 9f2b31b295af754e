// map, set and their unordered kinds. The object points to a list of slots, one for each insertion
// that was seen; a slot points to its entry on the paths where that exists. An iterator is a
// pointer to an entry, and the end is null. A table from the caller is taken to start out empty.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr int64_t kSlotBytes = 8;
/// Older entries than these are not found again.
constexpr int64_t kMaxSlotsSearched = 512;

/// The number of slots, which a list keeps in `number`.
int64_t slotCount(Machine& machine, ObjectId list) {
  const uint32_t count = machine.memory()[list].number;
  return count == kNoBlock ? 0 : count;
}

Value slotAt(Machine& machine, ObjectId list, int64_t index) {
  return machine.terms().address(list, index * kSlotBytes);
}

/// The first entry from slot `from` on that `accepts`.
Value firstEntry(Machine& machine, ObjectId list, int64_t from,
                 llvm::function_ref<Cond(Value)> accepts) {
  Terms& terms = machine.terms();
  Value found = terms.size(0);
  const int64_t count = slotCount(machine, list);
  for (int64_t index = std::min(count, from + kMaxSlotsSearched); index-- > from;) {
    const Value entry = machine.loadPointer(slotAt(machine, list, index), 0, "");
    const Cond present = terms.truth(entry);
    if (!present.excludes(machine.path()))
      found = terms.choice(present & accepts(entry), entry, found);
  }
  return terms.resolve(found, machine.path());
}

class Table {
 public:
  Table(Machine& machine, const Call& call)
      : machine_(machine),
        terms_(machine.terms()),
        call_(call),
        self_(call.self),
        type_(elementType(machine, call)) {}

  Value begin() {
    return search([](Value) { return Cond::of(true); });
  }

  Value find(Value key) {
    return search([&](Value entry) { return sameKey(entry, key); });
  }

  /// The entry with the least key that is above `key`, or equal to it if `inclusive`.
  Value bound(Value key, bool inclusive) {
    const llvm::SmallVector<ir::Leaf> leaves = keyLeaves();
    if (leaves.size() != 1 || !machine_.program().type(leaves[0].type).isNumber()) return nullptr;
    auto number = [&](Value holder) {
      return machine_.load(terms_.advance(holder, leaves[0].offset), leaves[0].type);
    };
    const Value wanted = number(key);
    Value best = terms_.size(0);
    Value least = wanted;
    forEachEntry([&](Value entry) {
      if (terms_.truth(entry).excludes(machine_.path())) return;
      const Value own = number(entry);
      const Cond better = terms_.truth(entry) &
                          (inclusive ? ~terms_.less(own, wanted) : terms_.less(wanted, own)) &
                          (~terms_.truth(best) | terms_.less(own, least));
      best = terms_.choice(better, entry, best);
      least = terms_.choice(better, own, least);
    });
    return terms_.resolve(best, machine_.path());
  }

  /// Adds a copy of each entry of a table or of a list in braces. False if they are not known.
  bool copyFrom(Value source, bool isList) {
    auto copy = [&](Value from) {
      keep([&](Value entry) { machine_.copyConstruct(call_.node, entry, from, type_); });
    };
    if (machine_.program().type(type_).destructor != 0 &&
        machine_.program().type(type_).copier == 0)
      return false;
    if (isList) {
      const Value count = machine_.loadNumber(terms_.advance(source, kSlotBytes), kSize, "");
      if (!count->isConstant() || count->number() > kMaxSlotsSearched) return false;
      const auto stride = static_cast<int64_t>(machine_.program().type(type_).size);
      for (int64_t index = 0; index < count->number(); ++index)
        copy(terms_.advance(machine_.loadPointer(source, 0, "", false), index * stride));
      return true;
    }
    Table other = *this;
    other.self_ = source;
    if (llvm::any_of(other.lists(), [&](const Case& list) {
          return machine_.memory()[list.value->object].storage != Storage::Heap;
        }))
      return false;
    other.forEachEntry(
        [&](Value entry) { machine_.when(terms_.truth(entry), [&] { copy(entry); }); });
    return true;
  }

  Value size() {
    Value count = terms_.size(0);
    forEachEntry([&](Value entry) {
      count = terms_.add(count, terms_.cast(terms_.boolean(terms_.truth(entry)), kSize));
    });
    return count;
  }

  /// The entry for a key, made by the call's initialiser if there is none.
  Value findOrAdd(Value key) {
    const Value known = find(key);
    return machine_.branch(
        terms_.truth(known), [&] { return known; },
        [&] {
          const Value entry = newEntry();
          for (const ir::Leaf& leaf : keyLeaves())
            machine_.store(terms_.advance(entry, leaf.offset),
                           machine_.load(terms_.advance(key, leaf.offset), leaf.type));
          machine_.construct(call_, terms_.advance(entry, call_.initializer->value));
          return link(entry);
        });
  }

  Value add() {
    return keep([&](Value entry) { machine_.construct(call_, entry); });
  }

  /// Builds an entry, and keeps it unless its key is taken and may not repeat.
  Value keep(llvm::function_ref<void(Value)> build) {
    const Value entry = newEntry();
    build(entry);
    if (llvm::StringRef(machine_.program().text(machine_.program().type(call_.callee.owner).family))
            .contains("multi"))
      return link(entry);
    const Value known = find(entry);
    return machine_.branch(
        terms_.truth(known),
        [&] {
          machine_.destroy(call_.node, entry, type_);
          return known;
        },
        [&] { return link(entry); });
  }

  void erase(Value entry) {
    for (const Case& target : machine_.targets(entry)) {
      const Object& object = machine_.memory()[target.value->object];
      if (object.number == kNoBlock || object.storage != Storage::Heap) continue;
      machine_.when(target.when, [&] {
        machine_.destroy(call_.node, target.value, type_);
        machine_.store(slotAt(machine_, object.parent, object.number), terms_.size(0));
      });
    }
  }

  void clear() {
    forEachEntry([&](Value entry) { erase(entry); });
  }

 private:
  /// The scalars that make up a key. A string is known by its first word.
  llvm::SmallVector<ir::Leaf> keyLeaves() const {
    const Program& program = machine_.program();
    const ir::Type& entry = program.type(type_);
    if (entry.kind != ir::TypeKind::Record) return {{0, type_, 0}};
    llvm::SmallVector<ir::Leaf> leaves;
    const bool isMap =
        llvm::StringRef(program.text(program.type(call_.callee.owner).family)).ends_with("map");
    for (const ir::Leaf& leaf : entry.leaves)
      if (const llvm::StringRef name = program.text(leaf.name);
          (!isMap || name.starts_with("first")) && !name.ends_with("_M_string_length"))
        leaves.push_back(leaf);
    return leaves;
  }

  Cond sameKey(Value a, Value b) {
    Cond same = Cond::of(true);
    for (const ir::Leaf& leaf : keyLeaves())
      same &= terms_.equal(machine_.load(terms_.advance(a, leaf.offset), leaf.type),
                           machine_.load(terms_.advance(b, leaf.offset), leaf.type));
    return same;
  }

  llvm::SmallVector<Case, 2> lists() {
    return machine_.targets(machine_.loadPointer(self_, 0, "", false));
  }

  Value search(llvm::function_ref<Cond(Value)> accepts) {
    Value found = terms_.size(0);
    for (const Case& list : lists()) {
      const Object& slots = machine_.memory()[list.value->object];
      Value entry = firstEntry(machine_, list.value->object, 0, accepts);
      // A table that unseen code has filled may hold any other entry too.
      if (slots.storage == Storage::External && slots.shape == 0 &&
          !machine_.path().implies(terms_.truth(entry))) {
        const Value other =
            machine_.create({.storage = Storage::External, .fill = terms_.marker(Form::Forgotten)});
        const Cond present =
            terms_.truth(machine_.unknownNumber(call_.node, kBool, "key is present"));
        entry = terms_.choice(terms_.truth(entry), entry,
                              terms_.choice(present, other, terms_.size(0)));
      }
      found = terms_.choice(list.when.given(machine_.path()), entry, found);
    }
    return found;
  }

  void forEachEntry(llvm::function_ref<void(Value)> visit) {
    for (const Case& list : lists())
      for (int64_t index = 0; index < slotCount(machine_, list.value->object); ++index)
        visit(machine_.loadPointer(slotAt(machine_, list.value->object, index), 0, ""));
  }

  Value newEntry() { return machine_.create({.storage = Storage::Heap}); }

  Value link(Value entry) {
    machine_.when(~terms_.truth(machine_.loadPointer(call_.self, 0, "", false)),
                  [&] { machine_.store(call_.self, machine_.create({.storage = Storage::Heap})); });
    for (const Case& list : lists()) {
      const ObjectId id = list.value->object;
      const int64_t index = slotCount(machine_, id);
      machine_.memory()[id].number = index + 1;
      machine_.memory()[entry->object].number = index;
      machine_.memory()[entry->object].parent = id;
      machine_.memory().cell(slotAt(machine_, id, index)).writes = {
          {Cond::of(true), terms_.size(0)}, {list.when, entry}};
    }
    return entry;
  }

  Machine& machine_;
  Terms& terms_;
  const Call& call_;
  Value self_;
  ir::TypeId type_;
};

Value assign(Machine& machine, const Call& call) {
  const bool moves = isSibling(machine, call, 0) && isMovable(machine, call, 0);
  if (memberName(machine, call) != "new") Table(machine, call).clear();
  machine.store(call.self, moves ? machine.loadPointer(call.arguments[0], 0, "", false)
                                 : machine.terms().size(0));
  if (moves) machine.store(call.arguments[0], machine.terms().size(0));
  if (moves || call.arguments.empty()) return call.self;
  const bool isList =
      machine.program().text(referredType(machine, call, 0).family) == "std::initializer_list";
  if ((!isList && !isSibling(machine, call, 0)) ||
      !Table(machine, call).copyFrom(call.arguments[0], isList))
    machine.forget(call.node, call.self, kSlotBytes);
  return call.self;
}

Value insert(Machine& machine, const Call& call) {
  if (call.initializer == nullptr) return nullptr;
  Table table(machine, call);
  const bool keyed = !call.arguments.empty();
  const Cond existed = keyed ? machine.terms().truth(table.find(call.arguments[0])) : Cond();
  if (memberName(machine, call) == "insert_or_assign") table.erase(table.find(call.arguments[0]));
  const Value entry = keyed ? table.findOrAdd(call.arguments[0]) : table.add();
  if (call.place == nullptr) return machine.terms().advance(entry, call.initializer->value);
  // Where keys may repeat, the result is the iterator alone.
  if (machine.program().type(call.callee.result).size > kSlotBytes)
    machine.store(machine.terms().advance(call.place, kSlotBytes),
                  machine.terms().boolean(~existed));
  return returnPointer(machine, call, entry);
}

Value at(Machine& machine, const Call& call) {
  if (call.initializer == nullptr) return nullptr;
  Terms& terms = machine.terms();
  const Value entry = Table(machine, call).find(call.arguments[0]);
  return terms.choice(terms.truth(entry), terms.advance(entry, call.initializer->value),
                      machine.unknown(call.node, call.callee.result));
}

Value erase(Machine& machine, const Call& call) {
  Table table(machine, call);
  const bool byIterator = call.place != nullptr;
  const Value entry =
      byIterator ? machine.loadPointer(call.arguments[0], 0, "") : table.find(call.arguments[0]);
  const Value next = nextEntry(machine, entry);
  table.erase(entry);
  return byIterator
             ? returnPointer(machine, call, next)
             : machine.terms().cast(machine.terms().boolean(machine.terms().truth(entry)), kSize);
}

}  // namespace

Value nextEntry(Machine& machine, Value entry) {
  Terms& terms = machine.terms();
  Value next = terms.size(0);
  for (const Case& target : machine.targets(entry))
    if (const Object& object = machine.memory()[target.value->object];
        object.storage == Storage::Heap && object.number != kNoBlock)
      next = terms.choice(target.when.given(machine.path()),
                          firstEntry(machine, object.parent, object.number + 1,
                                     [](Value) { return Cond::of(true); }),
                          next);
  return next;
}

void addTableModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "table::", names, one);
  };
  add({"new", "operator="}, assign);
  add({"operator[]", "try_emplace", "emplace", "insert", "insert_or_assign"}, insert);
  add({"at"}, at);
  add({"erase"}, erase);
  add({"delete", "clear"}, [](Machine& machine, const Call& call) {
    Table(machine, call).clear();
    return machine.nothing();
  });
  add({"find"}, [](Machine& machine, const Call& call) {
    return returnPointer(machine, call, Table(machine, call).find(call.arguments[0]));
  });
  add({"lower_bound", "upper_bound"}, [](Machine& machine, const Call& call) {
    const Value entry =
        Table(machine, call).bound(call.arguments[0], memberName(machine, call) == "lower_bound");
    return entry != nullptr ? returnPointer(machine, call, entry) : nullptr;
  });
  add({"count", "contains"}, [](Machine& machine, const Call& call) {
    Terms& terms = machine.terms();
    return terms.cast(terms.boolean(terms.truth(Table(machine, call).find(call.arguments[0]))),
                      Scalar::of(machine.program().type(call.callee.result)));
  });
  add({"begin", "cbegin"}, [](Machine& machine, const Call& call) {
    return returnPointer(machine, call, Table(machine, call).begin());
  });
  add({"end", "cend"}, [](Machine& machine, const Call& call) {
    return returnPointer(machine, call, machine.terms().size(0));
  });
  add({"size"}, [](Machine& machine, const Call& call) { return Table(machine, call).size(); });
  add({"empty"}, [](Machine& machine, const Call& call) {
    return machine.terms().boolean(~machine.terms().truth(Table(machine, call).begin()));
  });
  add({"reserve", "rehash"}, [](Machine& machine, const Call&) { return machine.nothing(); });
}

}  // namespace vramscope
