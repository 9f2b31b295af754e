#include "analyzer/program/changes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <future>

#include "analyzer/ir/hashes.h"
#include "analyzer/program/callers.h"
#include "analyzer/program/locked_code.h"

namespace vramscope {
namespace {

/// For each link name, a hash of its definitions without the code of their callees.
llvm::StringMap<ir::Hash> hashByLink(const Program& program) {
  const ir::Unit& code = program.code();
  llvm::DenseMap<ir::StringId, ir::Hash> globals;
  ir::Hashes hashes(code, [&](ir::StringId link) {
    return llvm::xxh3_64bits(code.strings[link]) + globals.lookup(link);
  });
  for (const ir::Global& global : code.globals) {
    llvm::SmallVector<ir::Hash> parts;
    ir::addParts(parts, hashes.ofType(global.type), hashes.ofText(global.initializer),
                 global.defined, global.isConst, global.onDevice, global.perThread,
                 global.isVisible);
    globals[global.link] = llvm::stable_hash_combine(parts);
  }
  for (const auto [id, function] : llvm::enumerate(code.functions))
    for (const ir::StringId global : program.facts(id).globalsWritten)
      globals[global] += hashes.ofText(function.link);

  llvm::StringMap<ir::Hash> byLink;
  for (const auto [id, function] : llvm::enumerate(code.functions)) {
    llvm::SmallVector<ir::Hash, 16> parts = {hashes.ofFunction(function)};
    for (const FunctionId callee : program.facts(id).callees)
      parts.push_back(hashes.ofText(program.function(callee).link));
    byLink[program.text(function.link)] += llvm::stable_hash_combine(parts);
  }
  return byLink;
}

/// For each function, whether it is one of `pending` or can come to one, by a table of callbacks
/// too.
std::vector<bool> withCallers(const Program& program, std::vector<FunctionId> pending) {
  Callers callers(program.code().functions.size());
  for (FunctionId id = 0; id < callers.size(); ++id) {
    const Program::Facts& facts = program.facts(id);
    for (const FunctionId used : llvm::concat<const FunctionId>(facts.callees, facts.tables))
      if (used != kNoFunction) callers[used].push_back(id);
  }
  return closeOverCallers(callers, std::move(pending));
}

}  // namespace

std::vector<std::string> unchangedFunctions(const Program& before, const Program& after) {
  auto hashing = std::async(std::launch::async, [&] { return hashByLink(before); });
  const llvm::StringMap<ir::Hash> now = hashByLink(after);
  const llvm::StringMap<ir::Hash> then = hashing.get();
  const std::vector<ir::Function>& functions = after.code().functions;
  std::vector<FunctionId> edited;
  for (const auto [id, function] : llvm::enumerate(functions))
    if (const std::string& link = after.text(function.link); then.lookup(link) != now.lookup(link))
      edited.push_back(id);

  // A function that has lost a callee is itself edited, so one side tells all.
  const std::vector<bool> changed = withCallers(after, std::move(edited));
  std::vector<std::string> links;
  for (const auto [id, function] : llvm::enumerate(functions))
    if (!changed[id] && function.body != 0) links.push_back(after.text(function.link));
  llvm::sort(links);
  return links;
}

std::vector<bool> leadsToGuardedCode(const CallSites& calls,
                                     const std::vector<std::string>& guarded) {
  // Which mutex a section holds is only known to a run, so any that may allocate counts.
  std::vector<FunctionId> holders;
  for (const LockedCode& code : findLockedCode(calls)) {
    const auto names = [&](const std::string& name) {
      return lastName(name) == lastName(code.guard) || lastName(name) == lastName(code.mutex);
    };
    if (llvm::any_of(guarded, names) || !calls.suspects(code.sites).empty())
      holders.push_back(code.function);
  }
  return withCallers(calls.program(), std::move(holders));
}

}  // namespace vramscope
