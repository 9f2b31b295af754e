#include "analyzer/mapping/sections.h"

#include <llvm/ADT/StringMap.h>

#include <set>

#include <llvm/ADT/Sequence.h>
#include "analyzer/program/locked_code.h"

namespace vramscope {
namespace {

/// The calls in inactive branches that may allocate, by the function that they stand in.
class InactiveCode {
 public:
  explicit InactiveCode(const CallSites& calls) : calls_(calls), program_(calls.program()) {
    llvm::StringMap<FunctionId> allocating;
    for (const auto [id, function] : llvm::enumerate(program_.code().functions)) {
      const llvm::StringRef name = program_.text(function.name);
      if (calls.allocates(id) && function.origin == ir::Origin::User)
        allocating.try_emplace(name.substr(name.rfind(':') + 1), id);
    }
    std::set<Location> seen;
    for (ir::InactiveCall call : program_.code().inactiveCalls) {
      const std::string& name = program_.text(call.name);
      if ((call.leadsTo == 0 && !allocating.contains(name) && !namesLibraryAllocator(name)) ||
          !seen.insert(program_.location(call.at)).second)
        continue;
      if (call.afterLock != 0)
        afterLock_.push_back(call);
      else if (const ir::Function* holder = holderOf(call.at))
        byHolder_[program_.location(holder->at)].push_back(call);
    }
  }

  /// Those that come after a lock which is itself inactive.
  const std::vector<ir::InactiveCall>& afterLock() const { return afterLock_; }

  std::vector<Suspect> within(const LockedCode& code) const {
    std::vector<Suspect> suspects;
    if (byHolder_.empty()) return suspects;
    for (const ir::InactiveCall& call : callsIn(code.function))
      if (program_.node(code.lock).at.line < call.at.line && call.at.line < code.lastLine)
        suspects.push_back(suspect(call, {}));
    for (const auto& [id, traffic] : calls_.follow(code.sites, {}))
      for (const ir::InactiveCall& call : callsIn(id)) suspects.push_back(suspect(call, traffic));
    return suspects;
  }

  Suspect suspect(const ir::InactiveCall& call, Traffic traffic) const {
    return {program_.location(call.at), program_.text(call.name), traffic.routes, traffic.repeats,
            true};
  }

 private:
  const ir::Function* holderOf(ir::Position at) const {
    const ir::Function* holder = nullptr;
    for (const ir::Function& function : program_.code().functions)
      if (function.body != 0 && function.at.file == at.file && function.at.line <= at.line &&
          at.line <= function.endLine && (holder == nullptr || holder->at.line < function.at.line))
        holder = &function;
    return holder;
  }

  llvm::ArrayRef<ir::InactiveCall> callsIn(FunctionId id) const {
    const auto found = byHolder_.find(program_.location(program_.function(id).at));
    if (found == byHolder_.end()) return {};
    return found->second;
  }

  const CallSites& calls_;
  const Program& program_;
  std::map<Location, std::vector<ir::InactiveCall>> byHolder_;
  std::vector<ir::InactiveCall> afterLock_;
};

std::vector<Suspect> suspectsOf(const CallSites& calls, const LockedCode& code, Traffic in) {
  const Program& program = calls.program();
  std::vector<Suspect> suspects = calls.suspects(code.sites, in);
  for (const CallSites::Site& site : code.sites) {
    const cuda::Api* api = site.callee != kNoFunction ? program.facts(site.callee).api : nullptr;
    const ir::Node& call = program.node(site.node);
    if (api == nullptr || !api->acquires() || call.kind != ir::Kind::Call || code.endsEarly)
      continue;
    for (Suspect& suspect : suspects)
      suspect.direct |= suspect.at == program.location(call.at) &&
                        suspect.what == program.text(program.function(site.callee).name);
  }
  return suspects;
}

/// What is known to allocate behind the calls below a lock that no run made.
std::vector<Suspect> deadSuspects(const CallSites& calls, const LockedCode& code,
                                  const llvm::DenseSet<ir::NodeId>& run) {
  CallSites::Sites dead;
  llvm::SetVector<FunctionId> entered;
  const auto visit = [&](const CallSites::Site& site) {
    const ir::Node& call = calls.program().node(site.node);
    if (site.callee == kNoFunction || call.kind != ir::Kind::Call ||
        !(calls.allocates(site.callee) || isAllocator(calls.program(), site.callee)))
      return;
    if (!run.contains(site.node))
      dead.push_back({site.node, site.callee});
    else if (calls.program().function(site.callee).origin == ir::Origin::User)
      entered.insert(site.callee);
  };
  llvm::for_each(code.sites, visit);
  const size_t own = dead.size();
  for (size_t i = 0; i < entered.size(); ++i)  // NOLINT(modernize-loop-convert): it grows
    llvm::for_each(calls.sitesOf(entered[i]), visit);
  std::vector<Suspect> suspects;
  for (const auto [index, site] : llvm::enumerate(dead))
    suspects.push_back(
        {.at = calls.program().location(calls.program().node(site.node).at),
         .what = calls.program().text(calls.program().function(site.callee).name),
         .routes = 1,
         .direct = index < own && !code.endsEarly && isAllocator(calls.program(), site.callee),
         .dead = true});
  return suspects;
}

/// The loops that the locked code and the functions with CUDA below it run on the host alone.
std::vector<Step> hostWorkOf(const CallSites& calls, const LockedCode& code) {
  const Program& program = calls.program();
  const auto loopsOnHost = [&](const ir::Node& node) {
    return node.kind == ir::Kind::Loop && node.at.file != 0 && !node.has(ir::kBodyFirst) &&
           (program.effectsOf(program.idOf(node)) & (kCuda | kThreads | kIndirect)) == 0;
  };
  std::vector<Step> work;
  forEachNode(program, program.function(code.function).body, [&](const ir::Node& node) {
    if (loopsOnHost(node) && program.node(code.lock).at.line < node.at.line &&
        node.at.line < code.lastLine)
      work.push_back({program.location(node.at), "a loop"});
  });
  for (const CallSites::Site& site : code.sites) {
    if (site.callee == kNoFunction || (program.facts(site.callee).effects & kCuda) != 0 ||
        program.node(site.node).at.line < program.node(code.lock).at.line)
      continue;
    const ir::Function& callee = program.function(site.callee);
    bool works = program.facts(site.callee).family == Family::Thread &&
                 program.text(callee.member) == "join";
    if (callee.origin == ir::Origin::User)
      for (const FunctionId id : program.reachableFrom(site.callee))
        if (!works && program.function(id).origin == ir::Origin::User)
          forEachNode(program, program.function(id).body,
                      [&](const ir::Node& node) { works |= loopsOnHost(node); });
    if (works)
      work.push_back({program.location(program.node(site.node).at),
                      "a call of `" + program.text(callee.name) + "`"});
  }
  return work;
}

/// The functions below `entries`, each with its traffic from the entry that has most.
CallSites::Reached busiest(const CallSites& calls, llvm::ArrayRef<FunctionId> entries) {
  CallSites::Reached all;
  for (const FunctionId entry : entries)
    for (const auto& [id, traffic] : calls.follow({{0, entry}}, {}))
      if (Traffic& known = all.insert({id, traffic}).first->second;
          std::tie(known.routes, known.repeats) < std::tie(traffic.routes, traffic.repeats))
        known = traffic;
  return all;
}

}  // namespace

void SectionBuilder::addProgram(const Workspace& workspace, llvm::ArrayRef<FunctionId> unfinished) {
  const Program& program = workspace.program;
  const CallSites& calls = workspace.callSites();
  const InactiveCode inactive(calls);
  // No run tells how often an entry comes to a function that it passes over.
  std::vector<FunctionId> incomplete(unfinished.begin(), unfinished.end());
  llvm::copy_if(llvm::seq<FunctionId>(program.code().functions.size()),
                std::back_inserter(incomplete), [&](FunctionId id) {
                  return workspace.sharing.appliesTo(id) && !workspace.sharing.isShared(id);
                });
  const CallSites::Reached cutOff = busiest(calls, incomplete);
  llvm::DenseSet<ir::NodeId> run;
  for (PathId path = 1; path < workspace.paths.size(); ++path)
    run.insert(workspace.paths[path].node);

  std::map<Location, Known> found;
  for (const LockedCode& code : findLockedCode(calls)) {
    const Location at = program.location(program.node(code.lock).at);
    const Visit visit = cutOff.contains(code.function) ? Visit::CutOff
                        : run.contains(code.lock)      ? Visit::Run
                                                       : Visit::None;
    Known& known = found[at];
    known.visit = std::max(known.visit, visit);
    known.section.lock = {.name = code.guard, .mutex = code.mutex, .acquired = at};
    known.section.function = program.text(program.function(code.function).name);
    llvm::append_range(known.section.suspects, inactive.within(code));
    llvm::append_range(known.section.suspects,
                       visit == Visit::Run ? deadSuspects(calls, code, run)
                                           : suspectsOf(calls, code, cutOff.lookup(code.function)));
    if (visit != Visit::None) known.section.hostWork = hostWorkOf(calls, code);
  }
  for (const ir::InactiveCall& call : inactive.afterLock()) {
    const Location at{program.text(call.at.file), call.afterLock, 1};
    found[at].section.lock.acquired = at;
    found[at].section.suspects.push_back(inactive.suspect(call, {}));
  }
  for (const auto& [at, known] : found)
    if (Known& kept = sections_.try_emplace(at, known).first->second; kept.visit < known.visit)
      kept = known;
}

std::vector<CriticalSection> SectionBuilder::finish() const {
  std::vector<CriticalSection> sections;
  for (const auto& [at, known] : sections_)
    if (!known.section.suspects.empty() || !known.section.hostWork.empty())
      sections.push_back(known.section);
  return sections;
}

}  // namespace vramscope
