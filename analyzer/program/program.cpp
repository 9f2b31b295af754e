// The call graph, and the effects that follow from it.

#include "analyzer/program/program.h"

#include "analyzer/ir/statements.h"
#include "analyzer/program/call_sites.h"
#include "analyzer/program/libraries.h"
#include "analyzer/program/link.h"

namespace vramscope {

using ir::Kind;

namespace {

/// An assignment yields the address of its target, which escapes unless that is dropped or read.
void noteAssignedAddresses(const ir::Unit& code, const ir::Node& node, bool isStatement,
                           bool isRead, std::vector<bool>& escapes) {
  const std::span<const ir::NodeId> children = code.childrenOf(node);
  const bool yieldsAddress =
      node.kind == Kind::Store || (node.kind == Kind::Update && !node.has(ir::kPostfix));
  if (yieldsAddress && !isStatement && !isRead && code.nodes[children[0]].kind == Kind::Local)
    escapes[code.nodes[children[0]].value] = true;
  for (const auto [index, child] : llvm::enumerate(children))
    if (code.nodes[child].childCount != 0)
      noteAssignedAddresses(code, code.nodes[child], ir::isStatement(node, isStatement, index),
                            node.kind == Kind::Load, escapes);
}

}  // namespace

Program::Program(std::span<const ir::Unit* const> units, const cuda::Allocators& allocators)
    : deviceCode_(units) {
  Linker linker(units);
  code_ = std::move(linker.code);
  functionOf_ = std::move(linker.functionOf);
  globalOf_ = std::move(linker.globalOf);
  facts_.resize(code_.functions.size());
  const LibraryExceptions exceptions(code_);
  functionOf_.resize(code_.strings.size(), kNoFunction);
  futureError_ = exceptions.named("future_error");
  for (FunctionId id = 0; id < facts_.size(); ++id) {
    classify(id, allocators);
    if (function(id).body == 0 && function(id).origin == ir::Origin::System)
      facts_[id].throws = exceptions.of(function(id), facts_[id].family);
  }
  for (FunctionId id = 0; id < facts_.size(); ++id) {
    facts_[id].slotEscapes.resize(function(id).slots.size());
    const bool followed = facts_[id].api == nullptr && facts_[id].owner == nullptr;
    if (!followed) code_.functions[id].body = 0;
    scan(id, function(id).body, false, false);
    noteAssignedAddresses(code_, node(function(id).body), true, false, facts_[id].slotEscapes);
    if (function(id).body == 0) {
      for (const ir::Slot& parameter : function(id).slots) addCallables(id, parameter.type);
      addCallables(id, function(id).result);
      for (const ir::StringId hidden : function(id).hiddenCalls)
        addCallee(id, findFunction(hidden));
    }
  }
  propagateEffects();
  for (FunctionId id = 0; id < facts_.size(); ++id) weigh(id);
  nodeEffects_.resize(code_.nodes.size());
  for (ir::NodeId id = 1; id < code_.nodes.size(); ++id) nodeEffects_[id] = gatherEffects(id);
  std::vector<FunctionId> callables;
  for (const ir::Node& one : code_.nodes) {
    const FunctionId id = findFunction(one.kind == Kind::Function      ? one.name
                                       : one.kind == Kind::Initializer ? type(one.type).callOperator
                                                                       : 0);
    if (id != kNoFunction) callables.push_back(id);
  }
  for (const FunctionId id : reachableFrom(callables))
    writtenByCallables_.insert_range(facts_[id].globalsWritten);
}

const ir::Global* Program::findGlobal(ir::StringId link) const {
  const auto found = globalOf_.find(link);
  return found == globalOf_.end() ? nullptr : &code_.globals[found->second];
}

bool Program::catches(const ir::Node& handler, ir::TypeId thrown) const {
  const ir::Type& wanted = type(handler.type);
  const ir::Type& given = type(thrown);
  if (handler.type == 0 || thrown == 0) return handler.type == 0;
  const auto fits = [](const ir::Type& a, const ir::Type& b) {
    return b.kind == a.kind && (a.name != 0 ? b.offsetOf(a.name).has_value() && b.isOpenTo(a.name)
                                            : b.name == 0 && b.size == a.size);
  };
  return fits(wanted, given) &&
         (wanted.kind != ir::TypeKind::Pointer || wanted.element == 0 || given.element == 0 ||
          fits(type(wanted.element), type(given.element)));
}

void Program::classify(FunctionId id, const cuda::Allocators& allocators) {
  const ir::Function& declared = function(id);
  Facts& facts = facts_[id];
  const llvm::StringRef name = text(declared.name);
  const llvm::StringRef member = text(declared.member);
  ir::TypeId subject = declared.owner;
  if (subject == 0 && member.starts_with("operator") && declared.origin != ir::Origin::User &&
      !declared.slots.empty())
    subject =
        type(
            declared.slots[declared.returnsRecord(code_.types) && declared.slots.size() > 1 ? 1 : 0]
                .type)
            .element;
  facts.family = familyOf(type(subject));

  if (const auto pool = allocators.pools.find(name); pool != allocators.pools.end()) {
    facts.pool = &pool->second;
    facts.effects |= kEvents | kCuda;
  }
  if (const cuda::Role role = cuda::roleOf(code_, declared, allocators); role.api || role.owner) {
    facts.api = role.api;
    facts.owner = role.owner;
    facts.effects |= role.isNoted ? kEvents | kCuda : role.api != nullptr ? kCuda : 0;
    if (role.api != nullptr && role.api->operation == cuda::Operation::Launch)
      facts.effects |= kLaunches;
  } else if (declared.body == 0) {
    if (declared.origin == ir::Origin::User) facts.effects |= kUnseen;
    if (facts.family == Family::Thread || facts.family == Family::Future || name == "std::async" ||
        name == "pthread_create" || name == "pthread_join")
      facts.effects |= kThreads;
    if (facts.family == Family::Condition || name.starts_with("pthread_cond_"))
      facts.effects |= kWaits;
    // A task that is queued for a pool of threads is run there and then.
    const bool queues = facts.family == Family::Sequence &&
                        text(type(subject).family) != "std::vector" &&
                        familyOf(type(type(subject).element)) == Family::Function &&
                        (member.starts_with("push") || member.starts_with("emplace"));
    if (queues || (facts.family == Family::Function && member == "operator()"))
      facts.effects |= kIndirect;
  }

  if (declared.origin != ir::Origin::User || (declared.isThirdParty && declared.body == 0))
    facts.handle = cuda::findHandleUse(name);
  if (facts.handle != nullptr) facts.effects |= kCuda;

  llvm::SmallVector<ir::StringId> overridden(declared.overrides.begin(), declared.overrides.end());
  while (!overridden.empty()) {
    const FunctionId base = findFunction(overridden.pop_back_val());
    if (base == kNoFunction || llvm::is_contained(facts_[base].overriders, id)) continue;
    facts_[base].overriders.push_back(id);
    llvm::append_range(overridden, function(base).overrides);
  }
}

void Program::addCallee(FunctionId caller, FunctionId callee) {
  if (callee == kNoFunction) return;
  facts_[caller].callees.insert(callee);
  facts_[callee].called |= callee != caller;
}

/// Library code may call or destroy whatever it is given.
void Program::addCallables(FunctionId caller, ir::TypeId id) {
  constexpr int kMaxNesting = 6;
  const llvm::StringRef member = text(function(caller).member);
  for (int depth = 0; id != 0 && depth < kMaxNesting; id = type(id).element, ++depth) {
    const bool destroys =
        (facts_[caller].family != Family::None || facts_[caller].owner != nullptr) &&
        llvm::is_contained({"delete", "clear", "reset", "resize", "erase", "pop", "pop_back",
                            "pop_front", "operator=", "assign", "insert_or_assign"},
                           member);
    if (destroys) addCallee(caller, findFunction(type(id).destructor));
    if (facts_[caller].family != Family::None &&
        llvm::is_contained({"new", "operator=", "assign", "insert"}, member))
      addCallee(caller, findFunction(type(id).copier));
    if (facts_[caller].family == Family::Thread || facts_[caller].family == Family::Future ||
        member == "async")
      for (const ir::StringId link : {type(id).copier, type(id).mover, type(id).destructor})
        addCallee(caller, findFunction(link));
    if ((facts_[caller].family == Family::Sequence || facts_[caller].owner != nullptr) &&
        llvm::is_contained({"new", "operator=", "assign", "insert", "emplace", "push_back",
                            "emplace_back", "resize", "reserve", "shrink_to_fit"},
                           member))
      addCallee(caller, findFunction(type(id).allocate));
    if (destroys) addCallee(caller, findFunction(type(id).deallocate));
    const FunctionId call = findFunction(type(id).callOperator);
    if (call != kNoFunction && function(call).body != 0) addCallee(caller, call);
  }
}

/// `readOnly`: the address that this subtree yields is only read through. `accessed`: it goes
/// straight into a load or a store.
void Program::scan(FunctionId id, ir::NodeId at, bool readOnly, bool accessed) {
  const ir::Node& current = node(at);
  Facts& facts = facts_[id];
  const FunctionId target = current.kind == Kind::Function || current.kind == Kind::Call ||
                                    current.kind == Kind::CallVirtual
                                ? findFunction(current.name)
                                : kNoFunction;
  addCallee(id, target);
  switch (current.kind) {
    case Kind::Local:
      if (!accessed) facts.slotEscapes[current.value] = true;
      break;
    case Kind::Global:
      facts.globalsUsed.insert(current.name);
      if (const ir::Global* global = findGlobal(current.name); global && global->initializer != 0)
        facts.tables.insert(findFunction(global->initializer));
      if (const ir::Global* global = findGlobal(current.name); global && !global->isConst) {
        if (global->initializer != function(id).link) facts.effects |= kGlobals;
        if (global->isVisible && !global->onDevice && familyOf(type(global->type)) != Family::Mutex)
          facts.openGlobals.insert(current.name);
        if (!readOnly) facts.globalsWritten.insert(current.name);
      }
      break;
    case Kind::Throw: addCallee(id, destructorOfThrown(*this, current)); break;
    case Kind::Function:
    case Kind::CallVirtual:
      if (target != kNoFunction)
        for (const FunctionId overrider : facts_[target].overriders) addCallee(id, overrider);
      break;
    case Kind::Store:
    case Kind::Update:
    case Kind::Copy:
    case Kind::Zero:
      if (isDeep(id, &node(children(current)[0]))) facts.effects |= kDeepWrites;
      break;
    case Kind::Call:
      if (target != kNoFunction && function(target).isExternC && current.childCount != 0 &&
          llvm::is_contained({"setenv", "unsetenv", "putenv"},
                             llvm::StringRef(text(function(target).name)))) {
        const ir::Node& name = node(children(current)[0]);
        setsEnvironment_.insert(
            name.kind == Kind::String ? llvm::StringRef(text(name.name)).split('=').first : "");
      }
      break;
    case Kind::CallIndirect: facts.effects |= kIndirect; break;
    case Kind::Launch: facts.effects |= kEvents | kCuda | kLaunches; break;
    case Kind::Loop: facts.effects |= kRepeats; break;
    case Kind::Initializer: addCallables(id, current.type); break;
    default: break;
  }
  const bool access =
      current.kind == Kind::Load || current.kind == Kind::Store || current.kind == Kind::Update;
  const bool part = current.kind == Kind::Field || current.kind == Kind::Index;
  for (const auto [index, child] : llvm::enumerate(children(current))) {
    const bool constArgument = target != kNoFunction && index < function(target).parameterCount &&
                               type(function(target).slots[index].type).readOnly;
    scan(id, child,
         current.kind == Kind::Load || constArgument || (part && readOnly) ||
             (current.kind == Kind::Copy && index == 1),
         access && index == 0);
    if (target != kNoFunction && index < function(target).parameterCount && !constArgument &&
        type(function(target).slots[index].type).isAddress() && node(child).kind != Kind::String &&
        isDeep(id, &node(child)))
      facts.effects |= kDeepWrites;
  }
}

/// Whether an address comes out of memory other than the function's own parameters.
bool Program::isDeep(FunctionId id, const ir::Node* address) const {
  while (address->kind == Kind::Field || address->kind == Kind::Index ||
         address->kind == Kind::Convert)
    address = &node(children(*address)[0]);
  if (address->kind != Kind::Load)
    return address->kind != Kind::Local && address->kind != Kind::Global;
  const ir::Node& holder = node(children(*address)[0]);
  return holder.kind != Kind::Local || holder.value >= function(id).parameterCount;
}

void Program::propagateEffects() {
  std::vector<std::vector<FunctionId>> callers(facts_.size());
  std::vector<FunctionId> pending;
  for (FunctionId id = 0; id < facts_.size(); ++id) {
    for (const FunctionId callee : facts_[id].callees) callers[callee].push_back(id);
    pending.push_back(id);
  }
  while (!pending.empty()) {
    const FunctionId callee = pending.back();
    pending.pop_back();
    for (const FunctionId caller : callers[callee]) {
      if ((facts_[callee].effects & ~facts_[caller].effects) == 0) continue;
      facts_[caller].effects |= facts_[callee].effects;
      pending.push_back(caller);
    }
  }
}

uint32_t Program::weigh(FunctionId id) {
  if (facts_[id].weight != 0) return facts_[id].weight;
  facts_[id].weight = ~0U;
  uint32_t weight = 1;
  for (llvm::SmallVector<ir::NodeId> pending = {function(id).body}; !pending.empty();) {
    const ir::Node& current = node(pending.pop_back_val());
    llvm::append_range(pending, children(current));
    const bool calls = current.kind == Kind::Call || current.kind == Kind::CallVirtual;
    const FunctionId callee = calls ? findFunction(current.name) : kNoFunction;
    weight = llvm::SaturatingAdd(weight, callee != kNoFunction ? weigh(callee) : 1);
    if (current.kind == Kind::CallVirtual && callee != kNoFunction)
      for (const FunctionId overrider : facts_[callee].overriders)
        weight = llvm::SaturatingAdd(weight, weigh(overrider));
  }
  return facts_[id].weight = weight;
}

/// Children precede their parents in the table, so their effects are known by now.
uint16_t Program::gatherEffects(ir::NodeId id) {
  const ir::Node& current = node(id);
  uint16_t effects = 0;
  for (const ir::NodeId child : children(current)) effects |= nodeEffects_[child];
  if (current.kind == Kind::Launch) effects |= kEvents | kCuda;
  if (current.kind == Kind::CallIndirect) effects |= kIndirect;
  const bool calls = current.kind == Kind::Call || current.kind == Kind::CallVirtual;
  const FunctionId target =
      findFunction(current.kind == Kind::Initializer ? type(current.type).callOperator
                   : calls                           ? current.name
                                                     : 0);
  if (target == kNoFunction) return effects;
  if (current.kind == Kind::CallVirtual)
    for (const FunctionId overrider : facts_[target].overriders)
      effects |= facts_[overrider].effects;
  return effects | facts_[target].effects;
}

llvm::SetVector<FunctionId> Program::reachableWithTables(llvm::ArrayRef<FunctionId> roots) const {
  llvm::SetVector<FunctionId> reached(roots.begin(), roots.end());
  for (size_t i = 0; i < reached.size(); ++i) {
    const Facts& facts = facts_[reached[i]];
    reached.insert_range(facts.callees);
    for (const FunctionId table : facts.tables)
      if (table != kNoFunction) reached.insert(table);
  }
  return reached;
}

llvm::SetVector<FunctionId> Program::reachableFrom(llvm::ArrayRef<FunctionId> roots) const {
  llvm::SetVector<FunctionId> reached(roots.begin(), roots.end());
  for (size_t i = 0; i < reached.size(); ++i) reached.insert_range(facts_[reached[i]].callees);
  return reached;
}

}  // namespace vramscope
