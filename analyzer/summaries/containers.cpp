// The members of the library classes that are modelled. The first word of a container or an
// iterator leads to the elements; a shared pointer or a std::function has its count behind the
// second. These are the layouts that the models in analyzer/library use.

#include "analyzer/summaries/summarizer.h"

namespace vramscope {
namespace {

constexpr Offsets kSecondWord{kPointerBytes};

/// Whether a member that is not const only leads to elements.
bool isAccessor(llvm::StringRef member, Family family) {
  member.consume_front("c");
  member.consume_front("r");
  return (member == "operator[]" && family != Family::Table) ||
         llvm::is_contained({"begin", "end", "data", "at", "front", "back", "top", "find",
                             "lower_bound", "upper_bound", "equal_range"},
                            member);
}

}  // namespace

Family Summarizer::familyOf(ir::TypeId type) const {
  return program_.familyOf(program_.type(type));
}

ir::TypeId Summarizer::pointeeOf(FunctionId id, size_t index) const {
  const ir::Function& callee = program_.function(id);
  return index < callee.parameterCount ? program_.type(callee.slots[index].type).element : 0;
}

Summarizer::Objects Summarizer::elementsOf(const Objects& holders) {
  const ir::Type& type = program_.type(holders.type);
  const Family family = familyOf(holders.type);
  const llvm::StringRef name = program_.text(type.family);
  const bool leads =
      llvm::is_contained({Family::Sequence, Family::Table, Family::Iterator, Family::Shared},
                         family) ||
      (family == Family::None && type.holdsPointers &&
       (name.starts_with("std::") || name.starts_with("thrust::")));
  if (!leads || type.element == 0) return {};
  Pointers first = graph_.load(holders.at);
  if (family == Family::Table) first = graph_.load(first + Offsets::every(kPointerBytes));
  const auto stride = static_cast<int64_t>(std::max<uint64_t>(program_.type(type.element).size, 1));
  return {first + Offsets::every(stride), type.element};
}

void Summarizer::construct(const Site& site, const Pointers& place) {
  const std::span<const ir::NodeId> parts = program_.children(*site.initializer);
  graph_.store(visit(parts[0]), place + Offsets{site.initializer->value});
  visit(parts[1]);
}

Pointers Summarizer::callMember(const Site& site, FunctionId id, Family family) {
  const llvm::StringRef member = program_.text(program_.function(id).member);
  if (site.arguments.empty()) return {};
  const Pointers& self = site.arguments.front();
  const auto words =
      static_cast<int64_t>(program_.type(program_.function(id).owner).size / kPointerBytes);
  switch (family) {
    case Family::Sequence:
    case Family::Table: return callContainer(site, id);
    case Family::Iterator: return callIterator(site, id);
    case Family::Shared:
    case Family::Function: return callOwner(site, id);
    case Family::Mutex:
      if (member.contains("lock"))
        use(member.starts_with("unlock") ? Summary::kUnlocked : Summary::kLocked, self);
      return {};
    case Family::Condition: callBack(site, id); return {};
    case Family::Atomic: {
      const ir::Function& callee = program_.function(id);
      const ir::TypeId held = program_.type(callee.owner).element;
      if (!program_.type(held).isNumber() || member.starts_with("compare_exchange")) break;
      graph_.read(self, static_cast<int64_t>(program_.type(held).size));
      if (!program_.type(callee.slots[0].type).readOnly) overwrite(self, held);
      return {};
    }
    case Family::Future:
      if (member == "get") found_.throws.insert(0);
      // Its state lies behind a pointer.
      graph_.write(graph_.load(self + Offsets::every(kPointerBytes, words)) + Offsets::any(),
                   {.bytes = 1});
      break;
    default: break;
  }
  Pointers result = callLibrary(site, id);
  if (family == Family::Atomic) result.add(graph_.load(self));
  return result;
}

Pointers Summarizer::callContainer(const Site& site, FunctionId id) {
  const ir::Function& callee = program_.function(id);
  const llvm::StringRef member = program_.text(callee.member);
  const Family family = program_.facts(id).family;
  const size_t own = callee.returnsRecord(program_.code().types) ? 1 : 0;
  const Objects self{site.arguments[own], callee.owner};
  graph_.read(self.at, static_cast<int64_t>(program_.type(self.type).size));

  if (!program_.type(callee.slots[own].type).readOnly && !isAccessor(member, family)) {
    const Pointers storage = fresh(site.node);
    if (member != "delete") overwrite(self.at, self.type);
    graph_.store(self.at, storage);
    if (family == Family::Table) graph_.store(storage + Offsets::every(kPointerBytes), storage);
    const Objects elements = elementsOf(self);
    // These leave the elements that were there as they are, and the new ones are in no cell yet.
    const bool keeps = llvm::is_contained({"new", "delete", "reserve", "shrink_to_fit"}, member) ||
                       (family == Family::Table && member != "insert_or_assign");
    if (site.initializer != nullptr)
      construct(site, keeps ? storage + Offsets::every(1) : elements.at);
    if (!keeps && site.initializer == nullptr) overwrite(elements.at, elements.type);
    if (!keeps && member.starts_with("insert")) overwrite(elements.at, elements.type);
    if (program_.type(elements.type).holdsPointers && !keeps && site.initializer == nullptr)
      copy(elements.at, elements.at, elements.type);

    for (size_t index = own + 1; index < site.arguments.size(); ++index) {
      const Objects other{site.arguments[index], pointeeOf(id, index)};
      const bool isSibling = familyOf(other.type) == family;
      if (isSibling && !program_.type(callee.slots[index].type).readOnly) {
        overwrite(other.at, other.type);
        graph_.store(self.at, graph_.load(other.at));
        graph_.store(other.at, member == "swap" ? graph_.load(self.at) : storage);
      }
      if (site.initializer != nullptr || !program_.type(elements.type).holdsPointers) continue;
      Pointers source = elementsOf(other).at;
      if (source.empty()) source = other.at + Offsets::every(1);
      graph_.store(elements.at + Offsets::every(kPointerBytes),
                   graph_.load(source + Offsets::every(kPointerBytes)));
    }
  }
  callBack(site, id);
  for (const FunctionId task : targets_.tasksQueuedBy(program_.node(site.node))) {
    found_.actions |= Summary::kStartsThreads;
    callOn(site.node, task, {{graph_.load(elementsOf(self).at), program_.function(task).owner}});
  }
  const ir::Type& result = program_.type(callee.result);
  if (!result.isAddress() && own == 0) return {};
  if (result.element == callee.owner && own == 0) return self.at;
  // A table gives the value of an entry, which lies after its key.
  Pointers found =
      elementsOf(self).at + Offsets{site.initializer != nullptr ? site.initializer->value : 0};
  if (own == 0) return found;
  overwrite(site.arguments.front(), callee.result);
  const auto words = std::max<int64_t>(static_cast<int64_t>(result.size) / kPointerBytes, 1);
  graph_.store(site.arguments.front() + Offsets::every(kPointerBytes, words), elementsOf(self).at);
  return {};
}

Pointers Summarizer::callIterator(const Site& site, FunctionId id) {
  const ir::Function& callee = program_.function(id);
  const llvm::StringRef member = program_.text(callee.member);
  const size_t own = callee.returnsRecord(program_.code().types) ? 1 : 0;
  const Pointers& self = site.arguments[own];
  Pointers position = elementsOf({self, callee.owner}).at;
  if (member == "new" || member == "operator=")
    for (const Pointers& source : llvm::drop_begin(site.arguments)) {
      position.add(graph_.load(source));
      if (program_.type(callee.slots[1].type).kind == ir::TypeKind::Pointer) position.add(source);
    }
  const bool moves = !program_.type(callee.slots[own].type).readOnly;
  for (const Pointers& to :
       {moves ? self : Pointers(), own != 0 ? site.arguments[0] : Pointers()}) {
    graph_.write(to, {.bytes = kPointerBytes, .content = Content::Pointer});
    graph_.store(to, position);
  }
  return moves || member == "base" ? self : position;
}

Pointers Summarizer::callOwner(const Site& site, FunctionId id) {
  const ir::Function& callee = program_.function(id);
  const llvm::StringRef member = program_.text(callee.member);
  const bool hasPlace = callee.returnsRecord(program_.code().types);
  const size_t own = hasPlace && callee.hasThis ? 1 : 0;
  const Pointers& self = site.arguments[own];
  const auto box = [&](const Pointers& owner) { return graph_.load(owner + kSecondWord); };
  const auto count = [&](const Pointers& owner) {
    graph_.write(box(owner), {.bytes = kPointerBytes, .content = Content::Integer});
  };
  const auto transfer = [&](const Pointers& to, const Pointers& from) {
    for (const Offsets word : {Offsets(), kSecondWord}) {
      graph_.write(to + word, {.bytes = kPointerBytes, .content = Content::Pointer});
      graph_.store(to + word, graph_.load(from + word));
      graph_.store(to + word, referents_.of(Referent::Kind::Null));
    }
  };
  llvm::SmallVector<Objects> objects;
  const auto run = [&](llvm::ArrayRef<FunctionId> targets) {
    Pointers result;
    for (const FunctionId target : targets) {
      llvm::SmallVector<Objects> all(objects);
      all.push_back({graph_.load(self), program_.function(target).owner});
      result.add(callOn(site.node, target, all));
    }
    return result;
  };
  graph_.read(self, kPointerBytes);

  if (member == "operator()") {
    callUnknown(site, box(self));
    for (size_t index = own + 1; index < site.arguments.size(); ++index)
      objects.push_back({site.arguments[index], pointeeOf(id, index)});
    Pointers result = run(targets_.heldBy(callee.owner));
    if (hasPlace) copy(site.arguments.front(), fresh(site.node), callee.result);
    return result;
  }
  if (llvm::is_contained({"delete", "reset", "operator="}, member)) {
    count(self);
    objects.push_back({graph_.load(self), program_.type(callee.owner).element});
    objects.push_back({graph_.load(box(self) + Offsets::any()), 0});
    run(targets_.disposersOf(callee.owner));
  }
  if (hasPlace && callee.hasThis) {
    transfer(site.arguments.front(), self);
    count(self);
  }
  if (member == "delete") return {};
  if (callee.hasThis && program_.type(callee.slots[own].type).readOnly)
    return member == "operator[]" ? elementsOf({self, callee.owner}).at : graph_.load(self);

  transfer(self, {});
  const Pointers made = fresh(site.node);
  graph_.store(self + kSecondWord, made);
  if (site.initializer != nullptr) {
    graph_.store(self, made);
    construct(site, made);
  }
  for (size_t index = own + 1;
       index < std::min<size_t>(site.arguments.size(), callee.parameterCount); ++index) {
    const Pointers& other = site.arguments[index];
    const ir::Type& type = program_.type(callee.slots[index].type);
    if (type.kind == ir::TypeKind::Pointer) {
      graph_.store(self, other);
      continue;
    }
    graph_.store(self, graph_.load(other));
    if (familyOf(type.element) != program_.facts(id).family) {
      graph_.store(made + Offsets::any(), graph_.load(other + Offsets::every(kPointerBytes)));
      if (!type.readOnly) overwrite(other, type.element);
      continue;
    }
    graph_.store(self + kSecondWord, box(other));
    count(other);
    if (!type.readOnly) transfer(other, member == "swap" ? self : Pointers());
  }
  return self;
}

}  // namespace vramscope
