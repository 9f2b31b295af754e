#include "analyzer/program/locking_roots.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/program/locked_code.h"

namespace vramscope {
namespace {

using Functions = llvm::DenseSet<FunctionId>;

/// A function without a body is known by its name.
llvm::hash_code hashOf(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  llvm::hash_code hash = llvm::hash_value(program.text(function.body == 0 ? function.name : 0));
  forEachNode(program, function.body, [&](const ir::Node& node) {
    const bool isText = node.kind == ir::Kind::String;
    hash = llvm::hash_combine(hash, node.kind, node.op, node.childCount, isText ? 0 : node.value);
  });
  return hash;
}

/// The functions that `root` runs without passing one of `entries`.
llvm::SetVector<FunctionId> ownCode(const Program& program, FunctionId root,
                                    const Functions& entries) {
  llvm::SetVector<FunctionId> reached;
  reached.insert(root);
  for (size_t i = 0; i < reached.size(); ++i)
    for (const FunctionId callee : program.facts(reached[i]).callees)
      if (!entries.contains(callee)) reached.insert(callee);
  return reached;
}

}  // namespace

std::vector<LockingRoot> findLockingRoots(const Program& program,
                                          const std::vector<std::string>& entries) {
  const CallSites calls(program);
  Functions locking;
  for (const LockedCode& code : findLockedCode(calls))
    if (!calls.suspects(code.sites).empty()) locking.insert(code.function);
  if (locking.empty()) return {};

  Functions named;
  Functions called;
  for (const auto [id, function] : llvm::enumerate(program.code().functions)) {
    const llvm::StringRef name = program.text(function.name);
    if (llvm::any_of(entries, [&](const std::string& entry) {
          return name == entry || name.ends_with("::" + entry);
        }))
      named.insert(id);
    for (const CallSites::Site& site : calls.sitesOf(id))
      if (site.callee != id && site.callee != kNoFunction &&
          program.node(site.node).kind != ir::Kind::Function)
        called.insert(site.callee);
  }
  const llvm::SetVector<FunctionId> mapped =
      program.reachableFrom(std::vector(named.begin(), named.end()));

  std::vector<LockingRoot> found;
  llvm::DenseMap<FunctionId, uint64_t> hashes;
  for (const auto [id, function] : llvm::enumerate(program.code().functions)) {
    if (!function.isRoot || called.contains(id) || mapped.contains(id) || !calls.mayAllocate(id))
      continue;
    const llvm::SetVector<FunctionId> own = ownCode(program, id, named);
    if (llvm::none_of(own, [&](FunctionId one) { return locking.contains(one); })) continue;
    LockingRoot root{program.text(function.name)};
    for (const FunctionId one : own) {
      const auto [entry, isNew] = hashes.try_emplace(one);
      if (isNew) entry->second = hashOf(program, one);
      root.code = llvm::hash_combine(root.code, entry->second);
    }
    found.push_back(std::move(root));
  }
  return found;
}

}  // namespace vramscope
