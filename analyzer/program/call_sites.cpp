#include "analyzer/program/call_sites.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <array>
#include <map>

#include "analyzer/program/callers.h"

namespace vramscope {
namespace {

using ir::Kind;

/// Whether a call may leave its function other than by an abort or an exit with an error. A C
/// function of the user's that never returns is taken to do that.
bool mayGoOn(const Program& program, const ir::Node& call) {
  const FunctionId id = program.findFunction(call.name);
  if (id == kNoFunction || !program.function(id).noReturn || program.function(id).body != 0)
    return false;
  const ir::Function& callee = program.function(id);
  if (callee.origin == ir::Origin::User) return !callee.isExternC;
  const llvm::StringRef name = program.text(callee.member);
  if (llvm::is_contained({"exit", "_exit", "_Exit", "quick_exit"}, name))
    return program.node(program.children(call)[0]).kind != Kind::Integer ||
           program.node(program.children(call)[0]).value == 0;
  return !llvm::is_contained({"abort", "terminate", "__assert_fail", "__builtin_trap"}, name);
}

bool onlyEnds(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  if (!function.noReturn || function.body == 0 ||
      (program.facts(id).effects & (kEvents | kIndirect | kThreads)) != 0)
    return false;
  return llvm::none_of(program.reachableFrom(id), [&](FunctionId one) {
    bool goesOn = isAllocator(program, one) || program.facts(one).weight == ~0U;
    forEachNode(program, program.function(one).body, [&](const ir::Node& node) {
      goesOn |= llvm::is_contained({Kind::Loop, Kind::Goto, Kind::Throw}, node.kind) ||
                (node.kind == Kind::Call && mayGoOn(program, node));
    });
    return goesOn;
  });
}

}  // namespace

bool isAllocator(const Program& program, FunctionId id) {
  const Program::Facts& facts = program.facts(id);
  const ir::Function& function = program.function(id);
  if (facts.api != nullptr) return facts.api->mayTakeMemory();
  if (facts.owner != nullptr)
    return facts.owner->space != Space::None &&
           llvm::is_contained({"new", "operator=", "assign", "insert", "push_back", "reserve",
                               "resize", "shrink_to_fit"},
                              llvm::StringRef(program.text(function.member)));
  return function.body == 0 && function.origin == ir::Origin::Toolkit &&
         namesLibraryAllocator(program.text(function.member));
}

bool namesLibraryAllocator(llvm::StringRef name) {
  const auto has = [&](llvm::StringRef part) { return name.contains(part); };
  if (name.starts_with("cu") || name.starts_with("nccl") || name.starts_with("nvjpeg"))
    return !name.starts_with("cuda") && !has("Descr") &&
           llvm::any_of(std::array{"Create", "Plan", "Alloc", "CommInit"}, has);
  return llvm::is_contained(
      {"device_vector", "universal_vector", "device_malloc", "DeviceAllocate"}, name);
}

FunctionId destructorOfThrown(const Program& program, const ir::Node& node) {
  const FunctionId id = node.kind == ir::Kind::Throw
                            ? program.findFunction(program.type(node.type).destructor)
                            : kNoFunction;
  return id != kNoFunction && program.function(id).body != 0 &&
                 program.function(id).origin == ir::Origin::User
             ? id
             : kNoFunction;
}

bool jumpsBack(const Program& program, ir::NodeId code) {
  llvm::SmallDenseSet<int64_t> labels;
  bool repeats = false;
  forEachNode(program, program.node(code).has(ir::kHasLabel) ? code : 0, [&](const ir::Node& node) {
    if (node.kind == ir::Kind::Label) labels.insert(node.value);
    repeats |= node.kind == ir::Kind::Goto && labels.contains(node.value);
  });
  return repeats;
}

bool runsOnce(const Program& program, const ir::Node& loop) {
  const ir::Node* test = &program.node(program.children(loop)[0]);
  if (test->kind == ir::Kind::Convert) test = &program.node(program.children(*test)[0]);
  return loop.has(ir::kBodyFirst) && test->kind == ir::Kind::Integer && test->value == 0;
}

void forEachNode(const Program& program, ir::NodeId root,
                 llvm::function_ref<void(const ir::Node&)> visit) {
  for (llvm::SmallVector<ir::NodeId> pending = {root}; !pending.empty();) {
    const ir::Node& node = program.node(pending.pop_back_val());
    for (const ir::NodeId child : llvm::reverse(program.children(node))) pending.push_back(child);
    visit(node);
  }
}

Traffic& Traffic::operator+=(const Traffic& more) {
  routes = llvm::SaturatingAdd(routes, more.routes);
  recurring = llvm::SaturatingAdd(recurring, more.recurring);
  repeats = llvm::SaturatingAdd(repeats, more.repeats);
  return *this;
}

Traffic CallSites::Site::carry(Traffic in) const {
  if (once) return {in.routes, 0, 0};
  in.repeats = llvm::SaturatingMultiplyAdd(in.recurring, uint64_t{loops}, in.repeats);
  return in;
}

CallSites::CallSites(const Program& program, std::function<bool(const ir::Function&)> isHostOnly)
    : program_(program), isHostOnly_(std::move(isHostOnly)) {
  for (FunctionId id = 0; id < program.code().functions.size(); ++id)
    fatal_.push_back(onlyEnds(program, id));
  for (const auto [id, function] : llvm::enumerate(program.code().functions)) {
    Sites& sites = sites_.emplace_back(sitesIn(function.body));
    if (function.body == 0)
      for (const FunctionId callee : program.facts(id).callees) sites.push_back({0, callee});
    findCallbacks(id);
  }
  mayAllocate_ = reaching([&](const Site& site) { return hazardAt(site).has_value(); });
  allocates_ = reaching([&](const Site& site) {
    return site.callee != kNoFunction && isAllocator(program, site.callee);
  });
}

CallSites::Sites CallSites::sitesIn(ir::NodeId root) const {
  Sites sites;
  collect(root, {}, sites);
  return sites;
}

void CallSites::collect(ir::NodeId id, Site around, Sites& into) const {
  const ir::Node& node = program_.node(id);
  around.loops += node.kind == Kind::Loop ? 1 : 0;
  around.once |= node.kind == Kind::Once;
  for (const ir::NodeId child : program_.children(node)) collect(child, around, into);
  const auto add = [&](FunctionId callee) {
    into.push_back({id, callee, around.loops, around.once});
  };
  if (node.kind == Kind::CallIndirect || node.kind == Kind::Unsupported) add(kNoFunction);
  if (node.kind != Kind::Call && node.kind != Kind::CallVirtual && node.kind != Kind::Function)
    return;
  const FunctionId callee = program_.findFunction(node.name);
  if (callee == kNoFunction || program_.function(callee).isKernel) return;
  if (node.kind == Kind::Call && fatal_[callee]) return;
  add(callee);
  if (node.kind != Kind::Call) llvm::for_each(program_.facts(callee).overriders, add);
}

void CallSites::findCallbacks(FunctionId taker) {
  const auto add = [&](FunctionId id) {
    if (id != kNoFunction && program_.function(id).origin == ir::Origin::User &&
        !program_.function(id).isKernel)
      callbacks_.push_back({id, taker});
  };
  // The body of a thread is called where the thread is started, and by nothing else.
  llvm::DenseSet<const ir::Node*> threadBodies;
  forEachNode(program_, program_.function(taker).body, [&](const ir::Node& node) {
    if (node.kind == Kind::Function && !threadBodies.contains(&node))
      add(program_.findFunction(node.name));
    if (node.kind == Kind::Initializer)
      add(program_.findFunction(program_.type(node.type).callOperator));
    const FunctionId callee =
        node.kind == Kind::Call ? program_.findFunction(node.name) : kNoFunction;
    if (callee == kNoFunction || program_.function(callee).body != 0) return;
    if (program_.function(callee).origin == ir::Origin::User)
      llvm::for_each(program_.facts(callee).callees, add);
    else if ((program_.facts(callee).effects & kThreads) != 0)
      for (const ir::NodeId child : program_.children(node))
        threadBodies.insert(&program_.node(child));
  });
}

std::vector<bool> CallSites::reaching(llvm::function_ref<bool(const Site&)> wanted) const {
  Callers callers(sites_.size());
  std::vector<FunctionId> pending;
  for (FunctionId id = 0; id < sites_.size(); ++id) {
    for (const Site& site : sites_[id])
      if (site.callee != kNoFunction) callers[site.callee].push_back(id);
    if (llvm::any_of(sites_[id], wanted)) pending.push_back(id);
  }
  return closeOverCallers(callers, std::move(pending));
}

bool CallSites::isIndirect(const Site& site) const {
  if (site.callee == kNoFunction) return program_.node(site.node).kind == Kind::CallIndirect;
  return program_.facts(site.callee).family == Family::Function &&
         program_.text(program_.function(site.callee).member) == "operator()";
}

std::optional<std::string> CallSites::hazardAt(const Site& site) const {
  if (isIndirect(site)) return "a pointer";
  const ir::Node& node = program_.node(site.node);
  if (site.callee == kNoFunction) return program_.text(node.name);
  const ir::Function& callee = program_.function(site.callee);
  const Program::Facts& facts = program_.facts(site.callee);
  const bool unseen = callee.body == 0 && callee.origin == ir::Origin::User &&
                      facts.api == nullptr && facts.owner == nullptr && !callee.noReturn &&
                      facts.overriders.empty() && !(isHostOnly_ && isHostOnly_(callee));
  if (unseen || isAllocator(program_, site.callee)) return program_.text(callee.name);
  return std::nullopt;
}

bool CallSites::takesCallbacks(FunctionId id) const {
  const ir::Function& function = program_.function(id);
  return function.body == 0 && function.origin == ir::Origin::User && !function.isKernel &&
         program_.facts(id).api == nullptr &&
         llvm::any_of(function.slots, [&](const ir::Slot& parameter) {
           const ir::Type& type = program_.type(parameter.type);
           const ir::Type& pointee = program_.type(type.element);
           return type.isAddress() && !pointee.isNumber() &&
                  program_.familyOf(pointee) != Family::String;
         });
}

CallSites::Sites CallSites::targetsOf(ir::NodeId node) const {
  const ir::Node& call = program_.node(node);
  const FunctionId named = call.kind == Kind::Call ? program_.findFunction(call.name) : kNoFunction;
  const auto fits = [&](const ir::Function& function) {
    const bool isClosure = function.hasThis && program_.text(function.member) == "operator()";
    if (call.kind == Kind::CallIndirect)
      return !isClosure && function.parameterCount + 1 == call.childCount &&
             (function.result == 0) == (call.type == 0);
    if (named == kNoFunction || !isIndirect({node, named})) return call.kind != Kind::CallVirtual;
    return function.parameterCount + (isClosure ? 0 : 1) == call.childCount;
  };
  llvm::SetVector<FunctionId> targets;
  for (const Callback& callback : callbacks_)
    if (fits(program_.function(callback.function))) targets.insert(callback.function);
  Sites sites;
  for (const FunctionId id : targets) sites.push_back({0, id});
  return sites;
}

CallSites::Sites CallSites::registered() const {
  std::vector<bool> takes(sites_.size());
  for (FunctionId id = 0; id < takes.size(); ++id) takes[id] = takesCallbacks(id);
  if (!llvm::is_contained(takes, true)) return {};
  const std::vector<bool> handsOver =
      reaching([&](const Site& site) { return site.callee != kNoFunction && takes[site.callee]; });
  llvm::SetVector<FunctionId> given;
  // An initialiser makes a table, and a conversion makes a pointer, for other code to hand over.
  for (const auto [function, taker] : callbacks_)
    if (const ir::StringId member = program_.function(taker).member;
        handsOver[taker] || member == 0 || program_.text(member) == "operator cast")
      given.insert(function);
  Sites sites;
  for (const FunctionId id : given) sites.push_back({0, id});
  return sites;
}

const std::vector<Suspect>& CallSites::registeredSuspects() const {
  if (!registeredSuspects_) registeredSuspects_ = suspects(registered());
  return *registeredSuspects_;
}

CallSites::Reached CallSites::follow(llvm::ArrayRef<Site> starts, Traffic in) const {
  // Callees come before their callers here, except around a recursion.
  std::vector<FunctionId> order;
  llvm::DenseSet<FunctionId> seen;
  llvm::SetVector<ir::NodeId> indirect;
  const std::function<void(const Site&)> visit = [&](const Site& site) {
    if (isIndirect(site)) indirect.insert(site.node);
    if (site.callee == kNoFunction || !seen.insert(site.callee).second) return;
    llvm::for_each(sites_[site.callee], visit);
    order.push_back(site.callee);
  };
  llvm::for_each(starts, visit);
  // A callback counts once, however many calls it fits: each of those is a suspect itself.
  llvm::SetVector<FunctionId> targets;
  for (size_t i = 0; i < indirect.size(); ++i)  // NOLINT(modernize-loop-convert): it grows
    for (const Site& target : targetsOf(indirect[i]))
      if (targets.insert(target.callee)) visit(target);

  Reached reached;
  for (const FunctionId id : llvm::reverse(order)) reached[id] = {0, 0, 0};
  for (const Site& site : starts)
    if (site.callee != kNoFunction) reached[site.callee] += site.carry(in);
  for (const FunctionId id : targets) reached[id] += in;
  for (const FunctionId id : llvm::reverse(order)) {
    const Traffic here = reached[id];
    for (const Site& site : sites_[id])
      if (site.callee != kNoFunction) reached[site.callee] += site.carry(here);
  }
  return reached;
}

std::vector<Suspect> CallSites::suspects(llvm::ArrayRef<Site> starts, Traffic in) const {
  std::map<std::pair<Location, std::string>, Traffic> found;
  const auto add = [&](const Site& site, Traffic traffic) {
    const std::optional<std::string> what = hazardAt(site);
    if (!what) return;
    ir::Position at = program_.node(site.node).at;
    if (at.file == 0 && site.callee != kNoFunction) at = program_.function(site.callee).at;
    found.try_emplace({program_.location(at), *what}, Traffic{0, 0, 0}).first->second +=
        site.carry(traffic);
  };
  for (const Site& site : starts) add(site, in);
  for (const auto& [id, traffic] : follow(starts, in))
    for (const Site& site : sites_[id]) add(site, traffic);
  std::vector<Suspect> suspects;
  suspects.reserve(found.size());
  for (const auto& [key, traffic] : found)
    suspects.push_back({key.first, key.second, traffic.routes, traffic.repeats});
  return suspects;
}

int64_t offsetOfResult(const Program& program, FunctionId overrider, FunctionId overridden) {
  const auto pointee = [&](FunctionId id) -> const ir::Type& {
    const ir::Type& result = program.type(program.function(id).result);
    return program.type(result.isAddress() ? result.element : 0);
  };
  return pointee(overrider).offsetOf(pointee(overridden).name).value_or(0);
}

}  // namespace vramscope
