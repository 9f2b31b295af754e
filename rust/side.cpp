#include "rust/side.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/GlobPattern.h>

namespace vramscope::rust {
namespace {

constexpr size_t kMostCallers = 100;

bool isCuda(StringRef name) { return cuda::findApi(name, 0) != nullptr && name.starts_with("cu"); }

std::vector<LockState> statesOf(const Holdings& holdings) {
  std::vector<LockState> locks;
  for (const auto& [mutex, holding] : holdings) {
    LockState& lock = locks.emplace_back(holding.lock);
    const std::string& file = lock.acquired.file;
    lock.reason = std::string(lock.held == Held::Always ? "" : "on some paths, ") +
                  "its caller in Rust holds " + lock.name + ", taken at " +
                  file.substr(file.rfind('/') + 1) + ":" + std::to_string(lock.acquired.line);
  }
  return locks;
}

std::string sizeAsWritten(const cuda::Api& api, const std::vector<std::string>& arguments) {
  std::vector<std::string> factors;
  for (const int index : api.size) {
    if (std::cmp_greater_equal(index, arguments.size())) return "";
    const bool compound = api.size.size() > 1 && StringRef(arguments[index]).contains(' ');
    factors.push_back(compound ? "(" + arguments[index] + ")" : arguments[index]);
  }
  return llvm::join(factors, " * ");
}

void addGap(Map& map, GapKind kind, const Location& at, const std::string& subject,
            const std::string& message, std::vector<LockState> locks = {}) {
  Gap& gap = map.coverage.gaps.emplace_back(kind, at, subject, message, "", std::move(locks));
  for (LockState& lock : gap.locks) gap.routes.push_back({.times = std::exchange(lock.times, {})});
  map.coverage.complete = false;
}

std::optional<EntryKind> kindOf(const std::string& symbol, const Map& map) {
  const auto entry = std::ranges::find(map.entries, symbol, &Entry::name);
  return entry != map.entries.end() ? std::optional(entry->kind) : std::nullopt;
}

bool isHostOnly(StringRef symbol, const AnalysisOptions& options) {
  return llvm::any_of(options.hostOnly, [&](const std::string& glob) {
    llvm::Expected<llvm::GlobPattern> pattern = llvm::GlobPattern::create(glob);
    if (!pattern) llvm::consumeError(pattern.takeError());
    return pattern && pattern->match(symbol);
  });
}

}  // namespace

Side::Side(const ir::Units& units, const AnalysisOptions& options)
    : options_(options),
      allocators_(cuda::loadAllocators(options.allocators)),
      program_(units.addresses(), allocators_),
      items_(options.rust),
      graph_(buildCallGraph(items_, isCuda)),
      routes_(graph_) {
  for (const auto [id, function] : llvm::enumerate(program_.code().functions))
    if (function.isExternC && function.body != 0 && function.origin == ir::Origin::User)
      definitions_[program_.text(function.member)].push_back(id);
  llvm::SetVector<FunctionIndex> above;
  for (const Call& call : graph_.calls)
    if (isOfMappedCode(call) || !call.crate.empty()) above.insert(call.caller);
  for (size_t i = 0; i < above.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    involved_.insert(crateOf(above[i]));
    for (const Call* caller : routes_.callersOf(above[i])) above.insert(caller->caller);
  }
}

bool Side::isOfMappedCode(const Call& call) const {
  const StringRef symbol = call.crate.empty() ? StringRef(call.symbol) : "";
  // The runtime's names are in camel case; `cuda_available` is somebody's own.
  const bool isRuntime =
      symbol.size() > 4 && symbol.starts_with("cuda") && llvm::isUpper(symbol[4]);
  return !definitionsOf(symbol).empty() || isCuda(symbol) || isRuntime || symbol.ends_with("!");
}

const std::string& Side::crateOf(FunctionIndex function) const {
  return items_.functions()[graph_.holders[function]].node.file().source().crate;
}

std::map<FunctionIndex, uint64_t> Side::turnsAbove(const Call& call) const {
  std::map<FunctionIndex, uint64_t> turns{{call.caller, call.turns}};
  for (const Call* step : routes_.leadingTo(call.caller))
    for (const FunctionIndex target : step->once ? Targets() : step->targets)
      if (const auto below = turns.find(target); below != turns.end())
        turns.emplace(step->caller, llvm::SaturatingMultiply(below->second, step->turns));
  return turns;
}

std::map<FunctionIndex, uint64_t> Side::findHotCallers(const Map& map) const {
  std::map<FunctionIndex, uint64_t> callers;
  llvm::DenseSet<FunctionIndex> seen;
  for (const Call& call : graph_.calls)
    if (kindOf(call.symbol, map) == EntryKind::Hot && seen.insert(call.caller).second)
      callers.merge(turnsAbove(call));
  return callers;
}

bool Side::isPerCall(const Call& call) const {
  return llvm::any_of(turnsAbove(call), [&](const auto& own) {
    const auto hot = hotCallers_.find(own.first);
    // What `main` does once is start-up.
    return hot != hotCallers_.end() && own.second >= hot->second &&
           (own.second > 1 || graph_.names[own.first] != "main");
  });
}

llvm::ArrayRef<FunctionId> Side::definitionsOf(StringRef symbol) const {
  const auto found = definitions_.find(symbol);
  if (found == definitions_.end()) return {};
  return found->second;
}

bool Side::mayAllocate(StringRef symbol) const {
  return llvm::any_of(program_.reachableFrom(definitionsOf(symbol)), [&](FunctionId id) {
    const Program::Facts& facts = program_.facts(id);
    return (facts.api != nullptr && facts.api->acquires()) || facts.owner != nullptr;
  });
}

void Side::addLocks(AnalysisOptions& options) {
  std::map<std::string, Holdings> bySymbol;
  for (const Call& call : graph_.calls) {
    if (call.onlyNamed || !call.crate.empty() || definitionsOf(call.symbol).empty()) continue;
    const auto [known, isNew] = bySymbol.try_emplace(call.symbol);
    addRoute(known->second, routes_.around(call), isNew);
  }
  for (const auto& [symbol, holdings] : bySymbol) {
    const FunctionId id = definitionsOf(symbol).front();
    if (holdings.empty() || (program_.facts(id).effects & (kEvents | kUnseen | kIndirect)) == 0)
      continue;
    const std::string& name = program_.text(program_.function(id).name);
    for (const LockState& lock : statesOf(holdings)) {
      options.callerLocks.push_back({name, lock});
      if (guardedLock({.guardedLocks = options.locks}, {lock}) != nullptr)
        options.addedEntries.push_back(name);
    }
  }
}

void Side::addCall(const Call& call, Frequency& frequency, Map& map) {
  const bool isEntry = !definitionsOf(call.symbol).empty();
  const cuda::Api* api = isEntry ? nullptr : cuda::findApi(call.symbol, call.arguments.size());
  const Holdings holdings = routes_.around(call);
  std::vector<LockState> locks = statesOf(holdings);
  const bool counts = isOfMappedCode(call) || involved_.contains(crateOf(call.caller));
  for (LockState& lock : locks)
    if (counts && guardedLock(map, {lock}) != nullptr) lock.times = frequency.of(call, lock.mutex);
  if (!call.crate.empty()) {
    if (guardedLock(map, locks) != nullptr && !isHostOnly(call.symbol, options_))
      addGap(map, GapKind::UnseenCall, call.at, call.symbol,
             "Rust calls `" + call.symbol + "` of the crate `" + call.crate.str() +
                 "`, which is not read",
             locks);
    return;
  }
  if (StringRef name = call.symbol; name.consume_back("!"))
    return addGap(map, GapKind::Unsupported, call.at, name.str(),
                  "a macro computes the symbol of `" + name.str() + "`", locks);
  if (!isOfMappedCode(call)) {
    if (counts && guardedLock(map, locks) != nullptr && !isHostOnly(call.symbol, options_))
      addGap(map, GapKind::UnseenCall, call.at, call.symbol,
             "Rust calls `" + call.symbol + "`, whose body is not in sight", locks);
    return;
  }
  const bool allocates = api != nullptr ? api->acquires() : mayAllocate(call.symbol);
  if (api != nullptr && allocates) {
    const bool pins = api->space == Space::Pinned;
    (pins ? map.peak.pinned : map.peak.device).open();
    if (!pins) {
      map.peak.footprint.atMost = map.peak.footprint.needs = std::nullopt;
      for (CardPeak& card : map.peak.cards)
        card.device.bytes = card.device.atMost = card.perWorker.atMost = card.perCall.atMost =
            card.footprint.atMost = card.footprint.needs = std::nullopt;
    }
    map.coverage.approximations.push_back(
        {Shortcut::Skip, Bias::Under, call.at,
         "Rust calls `" + call.symbol + "`; peaks and totals leave that memory out"});
  }
  if (call.onlyNamed) {
    if (allocates)
      addGap(map, GapKind::IndirectCall, call.at, call.symbol,
             "Rust takes the address of `" + call.symbol + "`, and its calls are not followed",
             locks);
    return;
  }
  ForeignCall& made = map.foreign.emplace_back(ForeignCall{
      .language = "rust",
      .kind = isEntry ? ForeignKind::EntryCall : ForeignKind::CudaCall,
      .api = api != nullptr ? api->name : call.symbol,
      .at = call.at,
      .function = graph_.names[call.caller],
      .locks = std::move(locks),
      .size = api != nullptr ? sizeAsWritten(*api, call.arguments) : "",
      .allocates = allocates,
      .repeatsSetUp =
          allocates && kindOf(call.symbol, map) == EntryKind::Setup && isPerCall(call)});
  for (const auto& [mutex, holding] : holdings) made.weights.push_back(holding.turns);
  std::vector<FunctionIndex> above = {call.caller};
  for (const Call* step : routes_.leadingTo(call.caller)) {
    above.push_back(step->caller);
    const bool entersClosure = step->targets.front() >= items_.functions().size();
    if (!entersClosure && made.callers.size() < kMostCallers)
      made.callers.push_back({step->at, graph_.names[step->caller]});
  }
  for (const FunctionIndex index : allocates ? above : std::vector<FunctionIndex>())
    if (index < items_.functions().size() && items_.functions()[index].trait == "Drop")
      return addGap(
          map, GapKind::Unsupported, items_.functions()[index].node.location(), graph_.names[index],
          "`" + graph_.names[index] + "` may allocate, and where it runs is not followed");
}

void Side::addRegions(Map& map) const {
  std::set<std::string> used;
  for (const ForeignCall& call : map.foreign)
    for (const LockState& lock : call.locks) used.insert(lock.mutex);
  for (const Gap& gap : map.coverage.gaps)
    for (const LockState& lock : gap.locks)
      if (gap.entry.empty()) used.insert(lock.mutex);
  for (const auto& [lock, function] : graph_.locks) {
    const bool guarded = guardedLock(map, {lock}) != nullptr;
    if (!used.contains(lock.mutex) &&
        (!guarded || map.guardedLocks.empty() || !involved_.contains(crateOf(function))))
      continue;
    std::erase(map.missingLocks, lock.name);
    std::erase(map.missingLocks, lock.mutex);
    const auto isAround = [&](const CallerLock& one) { return one.lock.acquired == lock.acquired; };
    const size_t before = map.regions.size();
    for (const CallerLock& held : llvm::make_filter_range(options_.callerLocks, isAround))
      for (const Entry& entry : map.entries)
        if (entry.name == held.function)
          map.regions.push_back({lock.name,
                                 lock.mutex,
                                 entry.name,
                                 entry.program,
                                 guarded,
                                 lock.acquired,
                                 {},
                                 entry.firstCall,
                                 entry.steadyState});
    if (map.regions.size() == before)
      map.regions.push_back(
          {lock.name, lock.mutex, graph_.names[function], "", guarded, lock.acquired});
  }
}

void Side::addFileGaps(Map& map) const {
  std::set<std::string> involved;
  for (const ForeignCall& call : map.foreign) {
    involved.insert(call.at.file);
    for (const Frame& caller : call.callers) involved.insert(caller.at.file);
  }
  for (const File& file : items_.files()) {
    const Node error = file.root().firstError();
    if (!error) continue;
    const StringRef text = file.source().text;
    std::vector<LockState> locks;
    for (const Region& region : map.regions)
      if (region.acquired.file == file.source().name || text.contains(region.mutex))
        locks.push_back({region.lock, region.mutex, Held::Sometimes, region.acquired});
    if (involved.contains(file.source().name) || !locks.empty() || text.contains("cuda") ||
        llvm::any_of(definitions_.keys(), [&](StringRef symbol) { return text.contains(symbol); }))
      addGap(map, GapKind::Unsupported, error.location(), file.source().name,
             "this Rust does not parse, so calls and locks in it may be missing", locks);
  }
  for (const StringRef crate : gpuCrates()) {
    const auto use = llvm::find_if(items_.uses(), [&](const Node& one) {
      return one[one.is("use_declaration") ? "argument" : "name"].text().split("::").first == crate;
    });
    const auto call = std::ranges::find(graph_.calls, crate, &Call::crate);
    if (use == items_.uses().end() && call == graph_.calls.end()) continue;
    addGap(map, GapKind::UnseenCall, use != items_.uses().end() ? use->location() : call->at,
           crate.str(), "the crate `" + crate.str() + "` may allocate GPU memory, and is not read");
    for (Peak* peak : {&map.peak.device, &map.peak.pinned}) peak->open();
  }
}

void Side::addTo(Map& map) {
  Formulas formulas(map.formulas);
  Frequency frequency(items_, graph_, routes_, formulas);
  if (std::ranges::count(map.entries, EntryKind::Setup, &Entry::kind) != 0)
    hotCallers_ = findHotCallers(map);
  for (const Call& call : graph_.calls)
    if (!call.symbol.empty()) addCall(call, frequency, map);
  llvm::stable_sort(map.foreign, [](const auto& a, const auto& b) { return a.at < b.at; });
  addRegions(map);
  addFileGaps(map);
}

}  // namespace vramscope::rust
