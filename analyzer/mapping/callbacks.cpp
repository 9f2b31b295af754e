#include "analyzer/mapping/callbacks.h"

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;

bool callsUnseenCode(const Program& program, const ir::Node& call) {
  const FunctionId id = call.kind == Kind::Call ? program.findFunction(call.name) : kNoFunction;
  return id != kNoFunction && program.function(id).body == 0 &&
         (program.facts(id).effects & kUnseen) != 0 &&
         program.function(id).origin == ir::Origin::User;
}

/// How the runs came into each function.
struct Arrivals {
  explicit Arrivals(const Workspace& workspace) {
    const Program& program = workspace.program;
    for (PathId path = 1; path < workspace.paths.size(); ++path) {
      const Paths::Site& site = workspace.paths[path];
      if (site.holder == kNoFunction) continue;
      const ir::Node& call = program.node(workspace.paths[site.parent].node);
      any.insert(site.holder);
      if (call.kind != Kind::Call || call.name != program.function(site.holder).link)
        (callsUnseenCode(program, call) ? byUnseenCode : byAddress).insert(site.holder);
    }
  }

  llvm::DenseSet<FunctionId> any;
  llvm::DenseSet<FunctionId> byAddress;
  llvm::DenseSet<FunctionId> byUnseenCode;
};

/// The initialisers of the variables whose addresses `entries` return.
llvm::DenseSet<FunctionId> returnedTables(const Program& program,
                                          llvm::ArrayRef<FunctionId> entries) {
  llvm::DenseSet<FunctionId> tables;
  for (const FunctionId id : entries)
    forEachNode(program, program.function(id).body, [&](const ir::Node& node) {
      if (node.kind != Kind::Return || node.childCount == 0) return;
      const ir::Node* value = &program.node(program.children(node)[0]);
      while (llvm::is_contained({Kind::Convert, Kind::Field, Kind::Index}, value->kind))
        value = &program.node(program.children(*value)[0]);
      if (const ir::Global* global =
              value->kind == Kind::Global ? program.findGlobal(value->name) : nullptr)
        if (const FunctionId table = program.findFunction(global->initializer);
            table != kNoFunction)
          tables.insert(table);
    });
  return tables;
}

/// The overriding methods of the classes that `makers` construct.
std::vector<FunctionId> overridersMadeBy(const Program& program,
                                         llvm::ArrayRef<FunctionId> makers) {
  llvm::DenseSet<ir::StringId> classes;
  for (const FunctionId id : makers)
    if (program.text(program.function(id).member) == "new")
      classes.insert(program.type(program.function(id).owner).name);
  std::vector<FunctionId> methods;
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (!function.overrides.empty() && function.origin == ir::Origin::User &&
        classes.contains(program.type(function.owner).name))
      methods.push_back(id);
  return methods;
}

bool loadsCode(llvm::StringRef name) {
  return name.starts_with("dl") || name.contains("GetProcAddress") || name.contains("EntryPoint") ||
         name.contains("GetExportTable");
}

bool handsOutPointers(const Program& program, const ir::Function& function) {
  return program.text(function.name) == ir::kUnreadCode ||
         program.type(function.result).holdsPointers ||
         llvm::any_of(function.slots, [&](const ir::Slot& parameter) {
           const ir::Type& type = program.type(parameter.type);
           return !type.readOnly && program.type(type.element).holdsPointers;
         });
}

}  // namespace

bool isSealed(const Workspace& workspace) {
  const Program& program = workspace.program;
  const auto bringsCode = [&](const ir::Function& function) {
    const Program::Facts& facts = program.facts(program.findFunction(function.link));
    if (function.body != 0 || function.isKernel) return function.isBroken;
    return loadsCode(program.text(function.name)) ||
           (function.origin == ir::Origin::User && facts.api == nullptr &&
            facts.overriders.empty() &&
            (!workspace.isHostOnly(function) || handsOutPointers(program, function)));
  };
  return llvm::none_of(program.code().functions, bringsCode) &&
         llvm::none_of(program.code().globals, [&](const ir::Global& global) {
           return !global.defined && global.at.file != 0 && program.type(global.type).holdsPointers;
         });
}

bool isCalledBack(const Workspace& workspace, PathId path) {
  for (; path != 0; path = workspace.paths[path].parent)
    if (callsUnseenCode(workspace.program, workspace.program.node(workspace.paths[path].node)))
      return true;
  return false;
}

std::vector<FunctionId> findCallbacks(const Workspace& workspace,
                                      llvm::ArrayRef<FunctionId> entries, bool hasMain) {
  const Program& program = workspace.program;
  const CallSites& calls = workspace.callSites();
  std::vector<FunctionId> roots(entries.begin(), entries.end());
  std::vector<FunctionId> callable;  // By name, from outside.
  for (const auto [id, function] : llvm::enumerate(program.code().functions)) {
    if (function.body == 0) continue;
    const bool open = function.isExported || (!hasMain && function.isRoot && function.isVisible);
    if (open) callable.push_back(id);
    if (open || function.member == 0) roots.push_back(id);
  }
  const llvm::SetVector<FunctionId> live = program.reachableFrom(roots);
  // A whole program calls its own callbacks, unless it can hand one to other code.
  if (callable.empty() &&
      llvm::none_of(live, [&](FunctionId id) { return calls.takesCallbacks(id); }))
    return {};

  const Arrivals arrivals(workspace);
  const llvm::DenseSet<FunctionId> returned = returnedTables(program, callable);
  llvm::SetVector<FunctionId> found;
  for (const auto [id, taker] : calls.callbacks()) {
    const ir::Function& function = program.function(id);
    // What a closure captures is known only where it is handed over.
    const bool captures = function.hasThis && program.type(function.owner).size > 1;
    const bool outside = arrivals.byUnseenCode.contains(id)
                             ? !captures
                             : !arrivals.byAddress.contains(id) || returned.contains(taker);
    if (outside && live.contains(taker)) found.insert(id);
  }
  for (const FunctionId id : overridersMadeBy(program, live.getArrayRef()))
    if (!arrivals.any.contains(id)) found.insert(id);
  found.remove_if([&](FunctionId id) {
    return program.function(id).body == 0 || llvm::is_contained(entries, id) ||
           ((program.facts(id).effects & kEvents) == 0 && !calls.allocates(id));
  });
  return {found.begin(), found.end()};
}

}  // namespace vramscope
