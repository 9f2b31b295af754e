#include "analyzer/program/locked_code.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>

namespace vramscope {
namespace {

using ir::Kind;

/// How some code spells a lock.
struct Spelled {
  std::string guard;
  std::string mutex;
  bool isGlobal = false;  ///< The spelling holds in its callers too.
};

/// What a call of a function does to the locks that its caller holds.
struct Summary {
  std::optional<Spelled> takes;
  std::optional<Spelled> releases;
};

std::optional<Summary> primitiveSummary(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  llvm::StringRef name = program.text(function.member);
  const bool posix = name.consume_front("pthread_");
  const bool member = function.hasThis && program.facts(id).family != Family::Shared &&
                      (function.parameterCount == 1 || name.starts_with("try_"));
  if (!posix && !member && program.text(function.name) != "std::lock") return std::nullopt;
  if (posix ? name.ends_with("_unlock") : name == "unlock" || name == "unlock_shared")
    return Summary{.releases = Spelled{}};
  if (posix ? name.ends_with("lock")
            : name == "lock" || name == "lock_shared" || name.starts_with("try_lock"))
    return Summary{.takes = Spelled{}};
  return std::nullopt;
}

class Finder {
 public:
  explicit Finder(const CallSites& calls)
      : calls_(calls), program_(calls.program()), summaries_(program_.code().functions.size()) {}

  std::vector<LockedCode> run() {
    for (FunctionId id = 0; id < summaries_.size(); ++id) summaryOf(id);
    return std::move(found_);
  }

 private:
  struct Open {
    LockedCode code;
    Spelled spelled;
    unsigned depth = 0;   ///< Of the blocks and branches around the call that took it.
    bool scoped = false;  ///< A local guard holds it.
    bool unlockedSomewhere = false;
  };
  struct Walk {
    FunctionId id;
    Summary summary;
    std::vector<Open> open;
    size_t nextSite = 0;
    unsigned depth = 0;
  };

  Summary summaryOf(FunctionId id) {
    if (summaries_[id]) return *summaries_[id];
    const std::optional<Summary> primitive = primitiveSummary(program_, id);
    summaries_[id] = primitive.value_or(Summary{});
    Walk walk{id};
    const ir::Function& function = program_.function(id);
    visit(walk, function.body, false);
    const bool reportsSuccess = program_.type(function.result).kind == ir::TypeKind::Bool;
    while (!walk.open.empty()) {
      if (!walk.open.back().unlockedSomewhere || reportsSuccess)
        walk.summary.takes = walk.open.back().spelled;
      close(walk, walk.open.size() - 1, function.endLine);
    }
    if (!primitive || (primitive->takes && walk.summary.takes)) summaries_[id] = walk.summary;
    return *summaries_[id];
  }

  void visit(Walk& walk, ir::NodeId id, bool inCleanup) {
    const ir::Node& node = program_.node(id);
    const bool block = node.kind == Kind::Scope && !node.has(ir::kTemporaries);
    for (const auto [index, child] : llvm::enumerate(program_.children(node))) {
      const unsigned deeper =
          block || (index > 0 && (node.kind == Kind::Select || node.kind == Kind::Loop)) ? 1 : 0;
      walk.depth += deeper;
      visit(walk, child, inCleanup || node.kind == Kind::Cleanup);
      walk.depth -= deeper;
    }
    const CallSites::Sites& sites = calls_.sitesOf(walk.id);
    for (; walk.nextSite < sites.size() && sites[walk.nextSite].node == id; ++walk.nextSite)
      for (Open& open : walk.open) open.code.sites.push_back(sites[walk.nextSite]);
    if ((node.kind == Kind::Call || node.kind == Kind::CallVirtual) && !inCleanup) call(walk, node);
    for (size_t i = walk.open.size(); block && i-- > 0;)
      if (walk.open[i].scoped && walk.open[i].depth > walk.depth)
        close(walk, i, std::max(node.endLine, node.at.line));
  }

  void call(Walk& walk, const ir::Node& node) {
    const FunctionId callee = program_.findFunction(node.name);
    if (callee == kNoFunction) return;
    const Summary summary = summaryOf(callee);
    if (summary.releases) release(walk, node, spell(node, *summary.releases, 0));
    if (!summary.takes) return;
    const ir::Function& function = program_.function(callee);
    const bool builds = node.childCount > 0 && (program_.text(function.member) == "new" ||
                                                function.returnsRecord(program_.code().types));
    const ir::Node& place = program_.node(builds ? program_.children(node)[0] : 0);
    Open open{.spelled = spell(node, *summary.takes, builds ? 1 : 0), .depth = walk.depth};
    if (builds && place.text != 0) open.spelled.guard = program_.text(place.text);
    if (place.kind == Kind::Local) {
      const ir::Function& holder = program_.function(walk.id);
      const ir::Slot& slot = holder.slots[place.value];
      if (slot.name != 0) open.spelled.guard = program_.text(slot.name);
      // A guard that is moved into the result stays locked.
      open.scoped = program_.type(slot.type).name != program_.type(holder.result).name;
    }
    // A guard that is locked again names the mutex that it had.
    for (const LockedCode& earlier : found_)
      if (!builds && earlier.function == walk.id && earlier.guard == open.spelled.guard) {
        open.spelled.mutex = earlier.mutex;
        open.unlockedSomewhere = true;
      }
    open.code = {walk.id, program_.idOf(node), open.spelled.guard, open.spelled.mutex};
    // A thread that was started before may still run.
    for (const CallSites::Site& site :
         llvm::ArrayRef(calls_.sitesOf(walk.id)).take_front(walk.nextSite))
      if (site.callee != kNoFunction && program_.facts(site.callee).family == Family::Thread)
        open.code.sites.push_back(site);
    walk.open.push_back(std::move(open));
  }

  void release(Walk& walk, const ir::Node& node, const Spelled& spelled) {
    for (size_t i = walk.open.size(); i-- > 0;) {
      Open& open = walk.open[i];
      if (open.spelled.guard != spelled.guard && open.spelled.mutex != spelled.mutex) continue;
      open.unlockedSomewhere = true;
      open.code.endsEarly |= walk.depth > open.depth;
      if (walk.depth <= open.depth) close(walk, i, node.at.line);
      return;
    }
    walk.summary.releases = spelled;
  }

  /// A lock of the callee's as the caller spells it: by the first argument from `first` on.
  Spelled spell(const ir::Node& call, Spelled inner, size_t first) const {
    if (inner.isGlobal || first >= call.childCount) return inner;
    Spelled spelled;
    forEachNode(program_, program_.children(call)[first], [&](const ir::Node& node) {
      if (spelled.mutex.empty()) spelled.guard = spelled.mutex = program_.text(node.text);
      spelled.isGlobal |= node.kind == Kind::Global;
    });
    // An object that locks a member of its own is known by that member.
    const ir::Function& callee = program_.function(program_.findFunction(call.name));
    const bool ownMember =
        first == 0 && callee.hasThis && callee.origin == ir::Origin::User && !inner.mutex.empty();
    return spelled.mutex.empty() || ownMember ? inner : spelled;
  }

  void close(Walk& walk, size_t index, uint32_t line) {
    LockedCode& code = walk.open[index].code;
    code.lastLine = line;
    if (program_.node(code.lock).at.file != 0) found_.push_back(std::move(code));
    walk.open.erase(walk.open.begin() + static_cast<ptrdiff_t>(index));
  }

  const CallSites& calls_;
  const Program& program_;
  std::vector<std::optional<Summary>> summaries_;
  std::vector<LockedCode> found_;
};

}  // namespace

std::vector<LockedCode> findLockedCode(const CallSites& calls) { return Finder(calls).run(); }

}  // namespace vramscope
