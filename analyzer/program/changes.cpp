#include "analyzer/program/changes.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <future>

#include "analyzer/program/locked_code.h"

namespace vramscope {
namespace {

using llvm::hash_code;
using llvm::hash_combine;

/// Hashes of a program's parts that are equal in two programs when the parts are.
class Hashes {
 public:
  explicit Hashes(const Program& program) : program_(program) {
    const ir::Unit& code = program.code();
    for (const std::string& text : code.strings) strings_.push_back(llvm::hash_value(text));
    for (const ir::Type& type : code.types) types_.push_back(of(type));
    for (const auto [id, function] : llvm::enumerate(code.functions))
      for (const ir::StringId global : program.facts(id).globalsWritten)
        writers_[global] += strings_[function.link];
    // Children precede their parents in the table.
    nodes_.reserve(code.nodes.size());
    for (const ir::Node& node : code.nodes) nodes_.push_back(of(node));
  }

  /// Of each link name's definitions, without the code of their callees.
  llvm::StringMap<size_t> byLink() const {
    llvm::StringMap<size_t> hashes;
    for (const auto [id, function] : llvm::enumerate(program_.code().functions))
      hashes[program_.text(function.link)] += of(function, program_.facts(id));
    return hashes;
  }

 private:
  /// What a type's pointers lead to counts where it is used.
  hash_code briefly(ir::TypeId id) const {
    const ir::Type& type = program_.type(id);
    return hash_combine(type.kind, type.size, strings_[type.name]);
  }

  hash_code of(const ir::Type& type) const {
    hash_code hash = hash_combine(type.kind, type.size, briefly(type.element), type.readOnly,
                                  type.handle, type.wrapper, type.copiedBitwise, type.dataSize);
    for (const ir::StringId text : {type.name, type.destructor, type.callOperator, type.copier,
                                    type.allocate, type.deallocate})
      hash = hash_combine(hash, strings_[text]);
    for (const ir::StringId base : type.bases) hash = hash_combine(hash, strings_[base]);
    for (const ir::Leaf& leaf : type.leaves)
      hash = hash_combine(hash, leaf.offset, briefly(leaf.type), strings_[leaf.name]);
    return hash;
  }

  hash_code of(const ir::Node& node) const {
    hash_code hash = hash_combine(node.kind, node.op, node.flags, node.value, types_[node.type],
                                  strings_[node.name], strings_[node.text]);
    for (const ir::NodeId child : program_.children(node)) hash = hash_combine(hash, nodes_[child]);
    const ir::Global* global =
        node.kind == ir::Kind::Global ? program_.findGlobal(node.name) : nullptr;
    if (global == nullptr) return hash;
    return hash_combine(hash, types_[global->type], strings_[global->initializer], global->defined,
                        global->isConst, global->onDevice, global->perThread, global->isVisible,
                        writers_.lookup(node.name));
  }

  hash_code of(const ir::Function& function, const Program::Facts& facts) const {
    hash_code hash =
        hash_combine(strings_[function.name], nodes_[function.body], types_[function.result],
                     function.origin, function.parameterCount, function.noReturn, function.noThrow,
                     function.isKernel, function.isBroken, function.isRoot, function.isVisible,
                     function.isExported, function.perThreadStream);
    for (const ir::Slot& slot : function.slots)
      hash = hash_combine(hash, strings_[slot.name], types_[slot.type]);
    for (const FunctionId callee : facts.callees)
      hash = hash_combine(hash, strings_[program_.function(callee).link]);
    return hash;
  }

  const Program& program_;
  std::vector<hash_code> strings_;
  std::vector<hash_code> types_;
  std::vector<hash_code> nodes_;
  llvm::DenseMap<ir::StringId, size_t> writers_;
};

/// For each function, whether it is one of `pending` or can come to one, by a table of callbacks
/// too.
std::vector<bool> withCallers(const Program& program, std::vector<FunctionId> pending) {
  std::vector<std::vector<FunctionId>> callers(program.code().functions.size());
  for (FunctionId id = 0; id < callers.size(); ++id) {
    const Program::Facts& facts = program.facts(id);
    for (const FunctionId used : llvm::concat<const FunctionId>(facts.callees, facts.tables))
      if (used != kNoFunction) callers[used].push_back(id);
  }
  std::vector<bool> reaches(callers.size());
  while (!pending.empty()) {
    const FunctionId id = pending.back();
    pending.pop_back();
    if (!reaches[id]) llvm::append_range(pending, callers[id]);
    reaches[id] = true;
  }
  return reaches;
}

}  // namespace

std::vector<std::string> unchangedFunctions(const Program& before, const Program& after) {
  auto hashing = std::async(std::launch::async, [&] { return Hashes(before).byLink(); });
  const llvm::StringMap<size_t> now = Hashes(after).byLink();
  const llvm::StringMap<size_t> then = hashing.get();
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
  const std::vector<LockedCode> sections = findLockedCode(calls);
  std::vector<llvm::StringRef> names;
  for (const std::string& name : guarded) names.push_back(lastName(name));
  // A guarded mutex is guarded under any guard's name.
  for (const LockedCode& code : sections)
    if (llvm::is_contained(guarded, code.guard)) names.push_back(lastName(code.mutex));

  std::vector<FunctionId> holders;
  for (const LockedCode& code : sections) {
    const bool isNamed = llvm::is_contained(names, lastName(code.guard)) ||
                         llvm::is_contained(names, lastName(code.mutex));
    if (isNamed || ((guarded.empty() || !code.isGlobal) && !calls.suspects(code.sites).empty()))
      holders.push_back(code.function);
  }
  return withCallers(calls.program(), std::move(holders));
}

}  // namespace vramscope
