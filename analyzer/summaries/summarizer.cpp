// Statements, expressions, and calls of functions with a body.

#include "analyzer/summaries/summarizer.h"

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;
using To = Referent::Kind;

Content contentOf(const ir::Type& type) {
  if (type.isAddress()) return Content::Pointer;
  if (type.kind == ir::TypeKind::Record)
    return type.holdsPointers ? Content::Anything : Content::Numbers;
  if (type.kind == ir::TypeKind::Float) return Content::Real;
  return type.size > 1 ? Content::Integer : Content::Numbers;
}

bool canHoldAddress(const ir::Type& type) {
  return type.isAddress() || (type.size == kPointerBytes && type.kind != ir::TypeKind::Float);
}

bool endsInReturn(const Program& program, ir::NodeId code) {
  const ir::Node* last = &program.node(code);
  while ((last->kind == Kind::Scope || last->kind == Kind::Sequence) && last->childCount != 0)
    last = &program.node(program.children(*last).back());
  if (last->kind != Kind::Return) return false;
  bool jumps = false;
  forEachNode(program, code, [&](const ir::Node& node) {
    jumps |= node.kind == Kind::Break || node.kind == Kind::Continue || node.kind == Kind::Goto;
  });
  return !jumps;
}

}  // namespace

Summarizer::Summarizer(const Surroundings& around, std::vector<PointsTo::Slot> slots)
    : program_(around.program),
      targets_(around.targets),
      referents_(around.referents),
      callees_(around.callees),
      graph_(around.referents, std::move(slots)) {}

bool Summarizer::settle(llvm::function_ref<void()> pass) {
  const auto size = [&] {
    return graph_.version() + grown_ + found_.throws.size() + found_.unseen.size() +
           found_.sites.size() + found_.actions + found_.fileUses;
  };
  const uint64_t first = size();
  for (uint64_t before = ~first; before != size();) {
    before = size();
    held_.clear();
    found_.uses[Summary::kUnlocked] = {};
    pass();
  }
  return size() != first;
}

bool Summarizer::addCode(ir::NodeId code) {
  return settle([&] {
    visit(code);
    while (!cleanups_.empty()) visit(cleanups_.pop_back_val());
  });
}

bool Summarizer::addDeclaration(FunctionId id, size_t arguments, llvm::ArrayRef<ir::NodeId> nodes) {
  if (!nodes.empty() && program_.node(nodes.back()).kind == Kind::Initializer)
    arguments = std::min(arguments, nodes.size() - 1);
  Site site = siteWithSlots(arguments);
  site.nodes = nodes.take_front(arguments);
  return settle([&] { use(Summary::kReturned, callDeclaration(site, id)); });
}

bool Summarizer::addPointerCall(uint64_t signature, size_t arguments) {
  const Site site = siteWithSlots(arguments);
  return settle(
      [&] { use(Summary::kReturned, callPointer(site, referents_.of(To::Unseen), signature)); });
}

Summarizer::Site Summarizer::siteWithSlots(size_t arguments) {
  Site site;
  for (uint32_t i = 0; i < arguments; ++i)
    site.arguments.push_back(graph_.load(referents_.of(To::Slot, i)));
  return site;
}

Summary Summarizer::summary() {
  Summary summary = found_;
  for (const auto& [mutex, branches] : held_) summary.uses[Summary::kLocked].add(mutex);
  graph_.exportTo(summary);
  return summary;
}

void Summarizer::use(Summary::Use how, const Pointers& pointers) {
  if (how == Summary::kUnlocked) return unlock(pointers);
  if (how != Summary::kLocked) {
    grown_ += found_.uses[how].add(pointers) ? 1 : 0;
    return;
  }
  for (const Pointer& mutex : pointers) held_.emplace_back(mutex, branches_);
}

/// An unlock in a branch that the lock is not in leaves the mutex held on the other side.
void Summarizer::unlock(const Pointers& mutexes) {
  const auto isNamed = [&](const auto& hold) { return llvm::is_contained(mutexes, hold.first); };
  if (llvm::none_of(held_, isNamed)) found_.uses[Summary::kUnlocked].add(mutexes);
  std::erase_if(held_, [&](const auto& hold) { return isNamed(hold) && branches_ <= hold.second; });
}

std::optional<int64_t> Summarizer::constantOf(ir::NodeId id) const {
  const ir::Node& node = program_.node(id);
  if (node.kind == Kind::Convert && program_.type(node.type).size == sizeof(int64_t))
    return constantOf(program_.children(node)[0]);
  constexpr int64_t kLargest = int64_t{1} << 24;
  return node.kind == Kind::Integer && -kLargest < node.value && node.value < kLargest
             ? std::optional(node.value)
             : std::nullopt;
}

Pointers Summarizer::visitChildren(const ir::Node& node, bool isPointer) {
  Pointers all;
  for (const ir::NodeId child : program_.children(node)) all.add(visit(child, isPointer));
  return all;
}

Pointers Summarizer::visit(ir::NodeId id, bool isPointer) {
  const ir::Node& node = program_.node(id);
  const std::span<const ir::NodeId> children = program_.children(node);
  const ir::Type& type = program_.type(node.type);
  switch (node.kind) {
    case Kind::Integer: return type.isAddress() ? referents_.of(To::Null) : Pointers();
    case Kind::String: return fresh(0);
    case Kind::Function: return referents_.of(To::Function, program_.findFunction(node.name));
    case Kind::Local: return referents_.of(To::Slot, node.value);
    case Kind::Global: {
      const Pointers variable = referents_.of(To::Global, node.name);
      if (const ir::Global* global = program_.findGlobal(node.name);
          global != nullptr && global->isLocal && program_.type(global->type).destructor != 0)
        use(Summary::kConstructed, variable);
      return variable;
    }
    case Kind::Field: return visit(children[0], true) + Offsets{node.value};
    case Kind::DynamicCast:
    case Kind::VirtualBase: return visit(children[0], true) + Offsets::any();
    case Kind::Index: return visitIndex(node);
    case Kind::Load:
    case Kind::Store:
    case Kind::Update:
    case Kind::Copy:
    case Kind::Zero:
    case Kind::SetClass: return visitAccess(node, isPointer);
    case Kind::Convert:
    case Kind::Binary: {
      const bool keeps = canHoldAddress(type);
      const Pointers all = visitChildren(node, keeps && (isPointer || type.isAddress()));
      return !keeps ? Pointers() : node.kind == Kind::Binary ? all + Offsets::any() : all;
    }
    case Kind::Select:
    case Kind::Loop:
    case Kind::Switch: {
      visit(children[0]);
      const llvm::SaveAndRestore deeper(branches_, branches_ + 1);
      Pointers all;
      for (const ir::NodeId child : children.subspan(1))
        if (!leavesOutReturns_ || node.kind != Kind::Select || !endsInReturn(program_, child))
          all.add(visit(child, isPointer));
      return node.kind == Kind::Select ? all : Pointers();
    }
    case Kind::Sequence:
    case Kind::Scope: return visitScope(node, isPointer);
    case Kind::Cleanup: cleanups_.push_back(children[0]); return {};
    case Kind::Call:
    case Kind::CallIndirect:
    case Kind::CallVirtual: return visitCall(node);
    case Kind::Launch:
      found_.actions |= Summary::kCallsCuda;
      launchOn(visitChildren(node));
      return {};
    case Kind::New: visitChildren(node); return fresh(id);
    case Kind::Once:
      use(Summary::kInitialized, visit(children[0]));
      visit(children[1]);
      return {};
    case Kind::Return: use(Summary::kReturned, visitChildren(node)); return {};
    case Kind::Throw:
      use(Summary::kThrown, children.empty() ? handled() : visitChildren(node));
      if (const FunctionId end = destructorOfThrown(program_, node); end != kNoFunction)
        callOn(id, end, {{found_.uses[Summary::kThrown], node.type}});
      if (!children.empty() || !caught_)
        found_.throws.insert(children.empty() ? 0 : node.type);
      else
        found_.throws.insert_range(*caught_);
      return {};
    case Kind::Try: visitTry(node); return {};
    case Kind::Opaque: return visitChildren(node);
    case Kind::Unsupported: {
      const Pointers operands = visitChildren(node) + Offsets::any();
      graph_.write(operands, {.bytes = 1});
      graph_.write(graph_.reach(operands), {.bytes = 1, .content = Content::Numbers});
      if (node.name != 0 && node.at.file != 0) found_.actions |= Summary::kIsUnsupported;
      return referents_.of(To::Unseen);
    }
    default: visitChildren(node); return {};
  }
}

Pointers Summarizer::visitIndex(const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  const Pointers base = visit(children[0], true);
  visit(children[1]);
  if (const std::optional<int64_t> index = constantOf(children[1]))
    return base + Offsets{*index * node.value};
  const ir::Node& holder = program_.node(children[0]);
  const ir::Type& array = program_.type(holder.type);
  // The last member of a record may be declared shorter than it is.
  const bool isMember = holder.kind == Kind::Field && array.kind == ir::TypeKind::Record &&
                        array.name == 0 && node.value > 0 &&
                        static_cast<int64_t>(array.size) > node.value;
  return base + Offsets::every(node.value, isMember ? static_cast<int64_t>(array.size) / node.value
                                                    : Offsets::kInArray);
}

Pointers Summarizer::visitAccess(const ir::Node& node, bool isPointer) {
  const std::span<const ir::NodeId> children = program_.children(node);
  const ir::Type& type = program_.type(node.type);
  Pointers place = visit(children[0], true);
  const auto content = [&] {
    if (!canHoldAddress(type)) return Pointers();
    return type.isAddress() || isPointer ? graph_.load(place) : graph_.stored(place);
  };
  if (node.kind == Kind::Load) {
    graph_.read(place, static_cast<int64_t>(type.size), program_.idOf(node));
    return content();
  }
  if (node.kind == Kind::Zero || node.kind == Kind::SetClass) {
    graph_.write(place, {.bytes = node.kind == Kind::Zero ? node.value : kPointerBytes});
    return {};
  }
  const Pointers operand = visit(children[1]);
  if (node.kind == Kind::Copy) {
    copy(place, operand, node.type);
    return place;
  }
  const bool accumulates = node.kind == Kind::Update || node.has(ir::kAccumulates);
  graph_.write(place, {.bytes = static_cast<int64_t>(type.size),
                       .content = contentOf(type),
                       .accumulator = accumulates && type.isNumber() ? program_.idOf(node) : 0});
  if (node.kind == Kind::Store) {
    if (canHoldAddress(type)) graph_.store(place, operand);
    return place;
  }
  graph_.read(place, static_cast<int64_t>(type.size), program_.idOf(node));
  graph_.store(place, content() + (type.isAddress() ? Offsets::every(node.value) : Offsets::any()));
  return node.has(ir::kPostfix) ? content() : place;
}

void Summarizer::overwrite(const Pointers& objects, ir::TypeId id) {
  const ir::Type& type = program_.type(id);
  const uint64_t bytes = type.kind == ir::TypeKind::Record ? type.dataSize : type.size;
  if (bytes != 0)
    graph_.write(objects, {.bytes = static_cast<int64_t>(bytes), .content = contentOf(type)});
}

void Summarizer::copy(const Pointers& to, const Pointers& from, ir::TypeId id) {
  const ir::Type& type = program_.type(id);
  graph_.read(from, static_cast<int64_t>(type.size));
  overwrite(to, id);
  const auto move = [&](Offsets at) { graph_.store(to + at, graph_.load(from + at)); };
  if (type.isAddress()) move({});
  if (type.hidesPointers)
    return move(Offsets::every(kPointerBytes, static_cast<int64_t>(type.size) / kPointerBytes));
  for (const ir::Leaf& leaf : type.leaves)
    if (program_.type(leaf.type).isAddress()) move({leaf.offset});
}

Pointers Summarizer::visitScope(const ir::Node& node, bool isPointer) {
  const size_t base = cleanups_.size();
  Pointers last;
  for (const auto [index, child] : llvm::enumerate(program_.children(node)))
    last = visit(child, isPointer && index + 1 == node.childCount);
  if (node.kind == Kind::Scope && !node.has(ir::kTemporaries))
    while (cleanups_.size() > base) visit(cleanups_.pop_back_val());
  return last;
}

Pointers Summarizer::handled() {
  Pointers all = found_.uses[Summary::kThrown];
  if (!caught_) all.add(Pointer{referents_.of(To::Handled), Offsets::any()});
  return all;
}

void Summarizer::visitTry(const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  // What is thrown on the way to a `return` may be caught here.
  const llvm::SaveAndRestore whole(leavesOutReturns_, false);
  llvm::SetVector<ir::TypeId> pending = std::exchange(found_.throws, {});
  visit(children[0]);
  std::swap(pending, found_.throws);
  const llvm::SaveAndRestore caught(caught_, std::optional(pending));
  const llvm::SaveAndRestore deeper(branches_, branches_ + 1);
  for (const ir::NodeId id : children.subspan(1)) {
    const ir::Node& handler = program_.node(id);
    pending.remove_if([&](ir::TypeId type) { return program_.catches(handler, type); });
    graph_.store(referents_.of(To::Slot, handler.value), Pointers(found_.uses[Summary::kThrown]));
    visitChildren(handler);
  }
  found_.throws.insert_range(pending);
}

Pointers Summarizer::visitCall(const ir::Node& node) {
  Site site{program_.idOf(node), {}, {program_.children(node).data(), node.childCount}};
  if (!site.nodes.empty() && program_.node(site.nodes.back()).kind == Kind::Initializer)
    site.initializer = &program_.node(site.nodes.consume_back());
  const Pointers callee =
      node.kind == Kind::CallIndirect ? visit(site.nodes.consume_front(), true) : Pointers();
  for (const ir::NodeId argument : site.nodes) site.arguments.push_back(visit(argument));
  if (node.kind == Kind::CallIndirect) return callPointer(site, callee, node.value);

  const FunctionId id = program_.findFunction(node.name);
  if (id == kNoFunction) return {};
  if (node.kind == Kind::Call) return call(site, id);
  const ir::Function& named = program_.function(id);
  const std::vector<FunctionId>& overriders = program_.facts(id).overriders;
  Pointers result = named.body != 0 || overriders.empty() ? call(site, id) : Pointers();
  const Pointers self = site.arguments[node.value];
  if (named.origin == ir::Origin::User && named.isVisible) callUnknown(site, graph_.load(self));
  for (const FunctionId overrider : overriders)
    result.add(call(onWholeObject(site, overrider), overrider) +
               Offsets{offsetOfResult(program_, overrider, id)});
  return result;
}

Pointers Summarizer::callPointer(const Site& site, const Pointers& callee, uint64_t signature) {
  llvm::SetVector<FunctionId> all;
  for (const Pointer& one : callee) {
    if (one.to->kind == To::Null) continue;
    if (one.to->kind == To::Function) {
      all.insert(one.to->id);
      all.insert_range(program_.facts(one.to->id).overriders);
    } else {
      all.insert_range(targets_.ofSignature(signature));
      callUnknown(site, one.to);
    }
  }
  Pointers result;
  for (const FunctionId id : all) result.add(call(onWholeObject(site, id), id));
  return result;
}

Summarizer::Site Summarizer::onWholeObject(Site site, FunctionId id) const {
  const ir::Function& member = program_.function(id);
  const size_t self = member.returnsRecord(program_.code().types) ? 1 : 0;
  // A class with several bases may have the one that is named anywhere.
  if (!member.overrides.empty() && self < site.arguments.size() &&
      !program_.type(member.owner).hasOneLineOfBases)
    site.arguments[self] = site.arguments[self] + Offsets::any();
  return site;
}

void Summarizer::callUnknown(const Site& site, const Pointers& callee) {
  use(Summary::kCalled, callee);
  for (const Pointers& argument : site.arguments) use(Summary::kGiven, argument);
}

Pointers Summarizer::call(const Site& site, FunctionId id) {
  if (program_.function(id).body == 0) return callDeclaration(site, id);
  const Summary* known = callees_(id);
  return known != nullptr ? instantiate(site, *known) : Pointers();
}

Pointers Summarizer::instantiate(const Site& site, const Summary& callee) {
  llvm::SmallDenseMap<const Referent*, Pointers, 8> bound;
  const std::function<Pointers(const Referent*)> bind = [&](const Referent* referent) -> Pointers {
    if (referent->kind == To::Fresh) return fresh(site.node);
    if (referent->kind == To::Handled) return handled();
    if (referent->from == nullptr) return referent;
    if (const auto known = bound.find(referent); known != bound.end()) return known->second;
    Pointers found;
    if (const Referent* from = referent->from; from->kind != To::Slot) {
      found = referent->kind == To::Loaded ? graph_.load(bind(from) + referent->at)
                                           : graph_.reach(bind(from));
    } else if (from->id < site.arguments.size()) {
      found = site.arguments[from->id];
      // The callee uses an integer as a pointer.
      if (from->id < site.nodes.size() && program_.node(site.nodes[from->id]).kind == Kind::Load)
        found.add(visit(site.nodes[from->id], true));
      if (referent->kind == To::Reachable) found.add(graph_.reach(found));
    }
    return bound[referent] = found;
  };
  const auto one = [&](const Pointer& pointer) { return bind(pointer.to) + pointer.at; };
  const auto all = [&](const Pointers& pointers) {
    Pointers found;
    for (const Pointer& pointer : pointers) found.add(one(pointer));
    return found;
  };
  for (const Link& link : callee.links) graph_.store(one(link.from), all(link.to));
  for (const Write& write : callee.writes) graph_.write(one(write.to), write);
  for (const Write& write : callee.exposed) graph_.expose(one(write.to), write);
  for (const Write& read : callee.reads) graph_.read(one(read.to), read.bytes, read.accumulator);
  for (const Summary::Use how :
       {Summary::kThrown, Summary::kCalled, Summary::kGiven, Summary::kFreed, Summary::kLaunchedOn,
        Summary::kKept, Summary::kInitialized, Summary::kConstructed, Summary::kUnlocked,
        Summary::kLocked})
    if (!callee.uses[how].empty()) use(how, all(callee.uses[how]));
  found_.throws.insert_range(callee.throws);
  found_.unseen.insert_range(callee.unseen);
  found_.sites.insert_range(callee.sites);
  found_.actions |= callee.actions;
  found_.fileUses |= callee.fileUses;
  return all(callee.uses[Summary::kReturned]);
}

}  // namespace vramscope
