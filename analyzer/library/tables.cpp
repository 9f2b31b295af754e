// map, set and their unordered kinds. The object points to a list of slots, one for each insertion
// that was seen; a slot points to its entry on the paths where that exists. An iterator is a
// pointer to an entry, and the end is null. A key that is looked up in a table from the caller
// is taken to be new. Known keys of an ordered table are visited in order, and others as they came.

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/FormatVariadic.h>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

constexpr int64_t kSlotBytes = 8;
/// Where a list says that the table has more entries than it has slots.
constexpr int64_t kUnlisted = -8;
/// Where an entry points to a literal that sorts as its key does.
constexpr int64_t kRank = -8;
/// A list is searched as far as this.
constexpr int64_t kMaxSlotsSearched = 512;

/// The number of slots, which a list keeps in `number`.
int64_t slotCount(ModelContext& context, ObjectId list) {
  const uint32_t count = context.store.memory()[list].number;
  return count == kNoBlock ? 0 : count;
}

Value slotAt(ModelContext& context, ObjectId list, int64_t index) {
  return context.terms.address(list, index * kSlotBytes);
}

Value newList(ModelContext& context) {
  return context.store.create({.storage = Storage::Heap, .fill = context.terms.size(0)});
}

Cond hasUnlisted(ModelContext& context, ObjectId list) {
  const Cell* flag = context.store.memory().find(context.terms.address(list, kUnlisted));
  if (!context.store.isShared(list) && (flag == nullptr || !flag->written)) return {};
  return context.terms.truth(
      context.store.loadNumber(context.terms.address(list, kUnlisted), kBool, "more entries"));
}

/// The unknowns that stand for the entries which a list lacks come of what was put into it.
Derivations::Scope asUnlisted(ModelContext& context, ObjectId list) {
  return context.store.derivingFrom(
      context.store.derivationAt(context.terms.address(list, kUnlisted)));
}

/// `entry`, or where that is null and the table may have others, one that is not known.
Value orUnlisted(ModelContext& context, const ir::Node& node, ObjectId list, Value entry,
                 Cond possible, const std::string& name) {
  Terms& terms = context.terms;
  const Cond open = possible & ~terms.truth(entry);
  if (open.excludes(context.flow.path())) return entry;
  const auto scope = asUnlisted(context, list);
  const Value other = context.store.unknownPartOf(node, list);
  return terms.choice(open & terms.truth(context.inputs.number(node, kBool, name)), other, entry);
}

/// The slots that are searched, in the order of iteration.
llvm::SmallVector<int64_t> slotOrder(ModelContext& context, ObjectId list) {
  const Memory& memory = context.store.memory();
  auto order = llvm::to_vector(llvm::seq(std::min(slotCount(context, list), kMaxSlotsSearched)));
  llvm::SmallVector<llvm::StringRef> ranks(order.size());
  for (const int64_t index : order) {
    for (const Case& write : memory.find(slotAt(context, list, index))->writes) {
      if (write.value->form != Form::Address) continue;
      const Cell* rank = memory.find(context.terms.advance(write.value, kRank));
      if (rank == nullptr || rank->writes.back().value->form != Form::Address) return order;
      ranks[index] = memory[rank->writes.back().value->object].name;
    }
  }
  std::ranges::stable_sort(order, {}, [&](int64_t index) { return ranks[index]; });
  return order;
}

/// The first entry that `accepts`, of those that follow the slot `after`.
Value firstEntry(ModelContext& context, ObjectId list, std::optional<int64_t> after,
                 llvm::function_ref<Cond(Value)> accepts) {
  Terms& terms = context.terms;
  Value found = terms.size(0);
  if (after >= kMaxSlotsSearched) return found;
  for (const auto order = slotOrder(context, list); const int64_t index : llvm::reverse(order)) {
    if (index == after) break;
    const Value entry = context.store.loadPointer(slotAt(context, list, index), 0, "");
    const Cond present = terms.truth(entry);
    if (!present.excludes(context.flow.path()))
      found = terms.choice(present & accepts(entry), entry, found);
  }
  return terms.resolve(found, context.flow.path());
}

class Table {
 public:
  Table(ModelContext& context, const Call& call)
      : context_(context),
        terms_(context.terms),
        call_(call),
        self_(call.self),
        type_(elementType(context, call)) {}

  Value begin() {
    return search([](Value) { return Cond::of(true); }, true);
  }

  /// Where the order is not known, any entry may come first. That is all the same to a loop that
  /// goes through all of them.
  Value first() {
    bool isOrdered = true;
    if (!call_.node.has(ir::kWalksAll))
      forEachEntry([&](Value entry) {
        for (const Case& one : context_.store.targets(entry))
          isOrdered &= context_.store.memory().find(terms_.advance(one.value, kRank)) != nullptr;
      });
    if (isOrdered) return begin();
    const Value any = search(
        [&](Value) { return terms_.truth(context_.inputs.number(call_.node, kBool, "")); }, true);
    return terms_.choice(terms_.truth(any), any, begin());
  }

  Value find(Value key) {
    return search([&](Value entry) { return sameKey(entry, key); }, false);
  }

  /// The entry with the least key that is above `key`, or equal to it if `inclusive`.
  Value bound(Value key, bool inclusive) {
    const llvm::SmallVector<ir::Leaf> leaves = keyLeaves();
    if (leaves.size() != 1 || !context_.program.type(leaves[0].type).isNumber()) return nullptr;
    auto number = [&](Value holder) {
      return context_.store.load(terms_.advance(holder, leaves[0].offset), leaves[0].type);
    };
    const Value wanted = number(key);
    Value best = terms_.size(0);
    Value least = wanted;
    forEachEntry([&](Value entry) {
      if (terms_.truth(entry).excludes(context_.flow.path())) return;
      const Value own = number(entry);
      const Cond better = terms_.truth(entry) &
                          (inclusive ? ~terms_.less(own, wanted) : terms_.less(wanted, own)) &
                          (~terms_.truth(best) | terms_.less(own, least));
      best = terms_.choice(better, entry, best);
      least = terms_.choice(better, own, least);
    });
    return terms_.resolve(best, context_.flow.path());
  }

  /// Adds a copy of each entry of a table or of a list in braces. False if they are not known.
  bool copyFrom(Value source, bool isList) {
    auto copy = [&](Value from) {
      keep([&](Value entry) { context_.engine.copyConstruct(call_.node, entry, from, type_); });
    };
    if (context_.program.type(type_).destructor != 0 && context_.program.type(type_).copier == 0)
      return false;
    if (isList) {
      const Value count = context_.store.loadNumber(terms_.advance(source, kSlotBytes), kSize, "");
      if (!count->isConstant() || count->number() > kMaxSlotsSearched) return false;
      const auto stride = static_cast<int64_t>(context_.program.type(type_).size);
      for (int64_t index = 0; index < count->number(); ++index)
        copy(terms_.advance(context_.store.loadPointer(source, 0, "", false), index * stride));
      return true;
    }
    Table other = *this;
    other.self_ = source;
    if (llvm::any_of(other.lists(), [&](const Case& list) {
          return context_.store.memory()[list.value->object].storage != Storage::Heap;
        }))
      return false;
    other.forEachEntry(
        [&](Value entry) { context_.flow.when(terms_.truth(entry), [&] { copy(entry); }); });
    return true;
  }

  Value size() {
    for (const Case& list : lists())
      if (context_.store.memory()[list.value->object].storage == Storage::External ||
          !hasUnlisted(context_, list.value->object).excludes(list.when)) {
        const auto scope = asUnlisted(context_, list.value->object);
        return context_.inputs.number(call_.node, kSize, spelled(".size()"));
      }
    Value count = terms_.size(0);
    forEachEntry([&](Value entry) {
      count = terms_.add(count, terms_.cast(terms_.boolean(terms_.truth(entry)), kSize));
    });
    return count;
  }

  /// The entry for a key, made by the call's initialiser if there is none.
  Value findOrAdd(Value key) {
    const Value known = find(key);
    return context_.flow.branch(
        terms_.truth(known), [&] { return known; },
        [&] {
          const Value entry = newEntry();
          for (const ir::Leaf& leaf : keyLeaves()) {
            const Value to = terms_.advance(entry, leaf.offset);
            const Value from = terms_.advance(key, leaf.offset);
            if (const Text text = isText(leaf) ? textOfString(context_, from) : Text())
              setString(context_, call_.node, to, *text);
            else
              context_.store.store(to, context_.store.load(from, leaf.type));
          }
          context_.engine.construct(call_, terms_.advance(entry, call_.initializer->value));
          return link(entry);
        });
  }

  Value add(Cond& existed) {
    return keep([&](Value entry) { context_.engine.construct(call_, entry); }, &existed);
  }

  /// Builds an entry, and keeps it unless its key is taken.
  Value keep(llvm::function_ref<void(Value)> build, Cond* existed = nullptr) {
    const Value entry = newEntry();
    build(entry);
    const Value known = find(entry);
    if (existed != nullptr) *existed = terms_.truth(known);
    return context_.flow.branch(
        terms_.truth(known),
        [&] {
          context_.engine.destroy(call_.node, entry, type_);
          return known;
        },
        [&] { return link(entry); });
  }

  void erase(Value entry) {
    for (const Case& target : context_.store.targets(entry)) {
      const Object& object = context_.store.memory()[target.value->object];
      if (object.number == kNoBlock || object.storage != Storage::Heap) continue;
      context_.flow.when(target.when, [&] {
        context_.engine.destroy(call_.node, target.value, type_);
        context_.store.store(slotAt(context_, object.parent, object.number), terms_.size(0));
      });
    }
  }

  void clear() {
    forEachEntry([&](Value entry) { erase(entry); });
  }

 private:
  /// The name of an unknown: the table as the source spells it, and `member`.
  std::string spelled(const std::string& member) const {
    const size_t self = call_.hidden() - 1;
    const std::string table =
        self < call_.nodes.size() ? context_.stack.outermostSpelling(call_.nodes[self], false) : "";
    return table.empty() ? "" : table + member;
  }

  /// The scalars that make up a key. A string is known by its first word.
  llvm::SmallVector<ir::Leaf> keyLeaves() const {
    const Program& program = context_.program;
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

  bool isText(const ir::Leaf& leaf) const {
    return llvm::StringRef(context_.program.text(leaf.name)).ends_with("_M_dataplus._M_p");
  }

  Cond sameKey(Value a, Value b) {
    Cond same = Cond::of(true);
    for (const ir::Leaf& leaf : keyLeaves()) {
      const std::array at = {terms_.advance(a, leaf.offset), terms_.advance(b, leaf.offset)};
      Cond equal = terms_.equal(context_.store.load(at[0], leaf.type),
                                context_.store.load(at[1], leaf.type));
      if (isText(leaf) && !context_.flow.path().implies(equal)) {
        const Text left = textOfString(context_, at[0]);
        const Text right = textOfString(context_, at[1]);
        const auto scope =
            context_.store.derivingFrom(left && right ? 0 : context_.store.derivationAt(at));
        equal |= left && right ? Cond::of(left == right)
                               : terms_.truth(context_.inputs.number(call_.node, kBool, ""));
      }
      same &= equal;
    }
    return same;
  }

  /// Text that sorts as the entry's key does; nothing if the table has no order or that is unknown.
  Text rankOf(Value entry) {
    const Program& program = context_.program;
    const ir::Type& table = program.type(call_.callee.owner);
    if (llvm::StringRef(program.text(table.family)).contains("unordered")) return std::nullopt;
    std::string rank;
    for (const ir::Leaf& leaf : keyLeaves()) {
      const Value at = terms_.advance(entry, leaf.offset);
      const Value number = context_.store.load(at, leaf.type);
      const Text part = isText(leaf) ? textOfString(context_, at)
                        : number->isConstant()
                            ? llvm::formatv("{0:x-16}", static_cast<uint64_t>(number->number() -
                                                                              number->type.min()))
                                  .str()
                            : Text();
      if (!part) return std::nullopt;
      rank += *part + '\0';
    }
    return rank;
  }

  llvm::SmallVector<Case, 2> lists() {
    return context_.store.targets(context_.store.loadPointer(self_, 0, "", false));
  }

  Value search(llvm::function_ref<Cond(Value)> accepts, bool iterates) {
    Value found = terms_.size(0);
    for (const Case& list : lists()) {
      const Object& slots = context_.store.memory()[list.value->object];
      // A table that unseen code has filled may hold any other entry too.
      const Cond open = slots.storage == Storage::External && (slots.shape == 0 || iterates)
                            ? Cond::of(true)
                            : hasUnlisted(context_, list.value->object);
      const Value entry = orUnlisted(
          context_, call_.node, list.value->object,
          firstEntry(context_, list.value->object, {}, accepts), open,
          iterates ? "" : spelled(".contains(" + context_.stack.spellingOf(call_, 0, false) + ")"));
      found = terms_.choice(list.when.given(context_.flow.path()), entry, found);
    }
    return found;
  }

  void forEachEntry(llvm::function_ref<void(Value)> visit) {
    for (const Case& list : lists())
      for (int64_t index = 0; index < slotCount(context_, list.value->object); ++index)
        visit(context_.store.loadPointer(slotAt(context_, list.value->object, index), 0, ""));
  }

  Value newEntry() { return context_.store.create({.storage = Storage::Heap}); }

  Value link(Value entry) {
    Derivation insertion;
    if (context_.recorder.keepsEvidence()) {
      llvm::SmallVector<Value> key;
      for (const ir::Leaf& leaf : keyLeaves())
        key.push_back(context_.store.load(terms_.advance(entry, leaf.offset), leaf.type));
      context_.recorder.noteInsertion(call_, entry, key);
      // What a loop puts in is told by its keys, and by the tests that let them in.
      for (const Value part : key) insertion.values.push_back({context_.flow.path(), part});
      for (const Cond test : context_.flow.testsInLoop())
        insertion.values.push_back({Cond::of(true), terms_.boolean(test)});
    }
    if (const Text rank = rankOf(entry))
      context_.store.store(terms_.advance(entry, kRank), context_.store.literal(*rank, 0));
    context_.flow.when(~terms_.truth(context_.store.loadPointer(call_.self, 0, "", false)),
                       [&] { context_.store.store(call_.self, newList(context_)); });
    for (const Case& list : lists()) {
      const ObjectId id = list.value->object;
      const int64_t index = slotCount(context_, id);
      // To a thread that has looked already, this is an entry that it does not know of.
      // One that looks later may in truth come first.
      if (context_.store.isShared(id)) {
        Races& races = context_.store.races();
        races.write(terms_.address(id, kUnlisted), context_.flow.path(), terms_.constant(0, kBool),
                    terms_.constant(1, kBool), Races::Write::Commuting);
        races.write(slotAt(context_, id, index), list.when, terms_.size(0), entry,
                    Races::Write::Store);
      }
      context_.store.memory().edit(id).number = index + 1;
      context_.store.memory().edit(entry->object).number = index;
      context_.store.memory().edit(entry->object).parent = id;
      context_.store.memory().editCell(slotAt(context_, id, index)).writes = {
          {Cond::of(true), terms_.size(0)}, {list.when, entry}};
      if (Derivations& derivations = context_.store.derivations(); derivations.isKept())
        derivations.noteOverwrite({.object = id}, derivations.add(insertion));
      // One entry then stands for many, or the list is too long to search.
      if (index >= kMaxSlotsSearched || context_.store.loops().summaries > 0)
        context_.flow.when(list.when, [&] {
          context_.store.store(terms_.address(id, kUnlisted), terms_.constant(1, kBool));
        });
    }
    return entry;
  }

  ModelContext& context_;
  Terms& terms_;
  const Call& call_;
  Value self_;
  ir::TypeId type_;
};

Value assign(ModelContext& context, const Call& call) {
  const bool moves = isSibling(context, call, 0) && isMovable(context, call, 0);
  if (memberName(context, call) != "new") Table(context, call).clear();
  context.store.store(call.self, moves ? context.store.loadPointer(call.arguments[0], 0, "", false)
                                       : newList(context));
  if (moves) context.store.store(call.arguments[0], newList(context));
  if (moves || call.arguments.empty()) return call.self;
  const bool isList =
      context.program.text(referredType(context, call, 0).family) == "std::initializer_list";
  if ((!isList && !isSibling(context, call, 0)) ||
      !Table(context, call).copyFrom(call.arguments[0], isList))
    context.store.havoc(call.node, call.self, kSlotBytes);
  return call.self;
}

Value insert(ModelContext& context, const Call& call) {
  if (call.initializer == nullptr) return nullptr;
  Table table(context, call);
  const bool keyed = !call.arguments.empty();
  Cond existed = keyed ? context.terms.truth(table.find(call.arguments[0])) : Cond();
  if (memberName(context, call) == "insert_or_assign") table.erase(table.find(call.arguments[0]));
  const Value entry = keyed ? table.findOrAdd(call.arguments[0]) : table.add(existed);
  if (call.place == nullptr) return context.terms.advance(entry, call.initializer->value);
  context.store.store(context.terms.advance(call.place, kSlotBytes),
                      context.terms.boolean(~existed));
  return returnPointer(context, call, entry);
}

Value at(ModelContext& context, const Call& call) {
  if (call.initializer == nullptr) return nullptr;
  Terms& terms = context.terms;
  const Value entry = Table(context, call).find(call.arguments[0]);
  context.engine.throwIf(call, ~terms.truth(entry));
  return terms.choice(terms.truth(entry), terms.advance(entry, call.initializer->value),
                      context.inputs.unknown(call.node, call.callee.result));
}

Value erase(ModelContext& context, const Call& call) {
  Table table(context, call);
  const bool byIterator = call.place != nullptr;
  const Value entry = byIterator ? context.store.loadPointer(call.arguments[0], 0, "")
                                 : table.find(call.arguments[0]);
  const Value next = nextEntry(context, call.node, entry);
  table.erase(entry);
  return byIterator ? returnPointer(context, call, next)
                    : context.terms.cast(context.terms.boolean(context.terms.truth(entry)), kSize);
}

}  // namespace

Value nextEntry(ModelContext& context, const ir::Node& node, Value entry) {
  Terms& terms = context.terms;
  Value next = terms.size(0);
  for (const Case& target : context.store.targets(entry)) {
    const Object& object = context.store.memory()[target.value->object];
    const bool listed = object.storage == Storage::Heap && object.number != kNoBlock;
    const Value following = listed ? firstEntry(context, object.parent, object.number,
                                                [](Value) { return Cond::of(true); })
                                   : terms.size(0);
    next = terms.choice(
        target.when.given(context.flow.path()),
        orUnlisted(context, node, listed ? object.parent : target.value->object, following,
                   listed ? hasUnlisted(context, object.parent) : Cond::of(true), ""),
        next);
  }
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
  add({"delete", "clear"}, [](ModelContext& context, const Call& call) {
    Table(context, call).clear();
    return context.terms.nothing();
  });
  add({"find"}, [](ModelContext& context, const Call& call) {
    return returnPointer(context, call, Table(context, call).find(call.arguments[0]));
  });
  add({"lower_bound", "upper_bound"}, [](ModelContext& context, const Call& call) {
    const Value entry =
        Table(context, call).bound(call.arguments[0], memberName(context, call) == "lower_bound");
    return entry != nullptr ? returnPointer(context, call, entry) : nullptr;
  });
  add({"count", "contains"}, [](ModelContext& context, const Call& call) {
    Terms& terms = context.terms;
    return terms.cast(terms.boolean(terms.truth(Table(context, call).find(call.arguments[0]))),
                      Scalar::of(context.program.type(call.callee.result)));
  });
  add({"begin", "cbegin"}, [](ModelContext& context, const Call& call) {
    return returnPointer(context, call, Table(context, call).first());
  });
  add({"end", "cend"}, [](ModelContext& context, const Call& call) {
    return returnPointer(context, call, context.terms.size(0));
  });
  add({"size"},
      [](ModelContext& context, const Call& call) { return Table(context, call).size(); });
  add({"empty"}, [](ModelContext& context, const Call& call) {
    return context.terms.boolean(~context.terms.truth(Table(context, call).begin()));
  });
  add({"reserve"}, [](ModelContext& context, const Call&) { return context.terms.nothing(); });
}

}  // namespace vramscope
