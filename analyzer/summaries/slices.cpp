#include "analyzer/summaries/slices.h"

#include <llvm/Support/xxhash.h>

namespace vramscope {

using ir::Kind;

class Slices::Slicer {
 public:
  Slicer(const Program& program, Summaries& summaries, FunctionId function, Part& part,
         bool needsResult)
      : program_(program),
        summaries_(summaries),
        escapes_(program.facts(function).slotEscapes),
        part_(part),
        needsResult_(needsResult) {}

  /// Empty if neither the node's value is needed, nor anything that it does.
  Fingerprint of(llvm::ArrayRef<ir::NodeId> code, bool isNeeded) {
    Fingerprint all;
    for (const ir::NodeId id : code) visit(id, isNeeded, all);
    return all;
  }

 private:
  /// What only holds other code leaves no trace, so that braces may come and go.
  void visit(ir::NodeId id, bool isNeeded, Fingerprint& into) {
    const ir::Node& node = program_.node(id);
    const llvm::ArrayRef<ir::NodeId> children(program_.children(node).data(), node.childCount);
    if (llvm::is_contained({Kind::Select, Kind::Loop, Kind::Switch}, node.kind))
      return visitBranches(node, children, isNeeded, into);
    // What is thrown is a message, and what is returned may not be asked for.
    const bool isJump = node.kind == Kind::Throw || (node.kind == Kind::Return && !needsResult_);
    const bool isList =
        node.kind == Kind::Scope || node.kind == Kind::Sequence ||
        (node.kind == Kind::Convert && program_.node(children[0]).type == node.type);
    const bool counts = !isList && (isNeeded || hasEffect(node));
    Fingerprint own = counts ? describe(node, isNeeded) : Fingerprint();
    for (const auto [index, child] : llvm::enumerate(children))
      if (node.kind != Kind::Throw)
        visit(child, isList ? isNeeded && index + 1 == children.size() : counts && !isJump,
              counts ? own : into);
    if (counts) into.add(own);
  }

  void visitBranches(const ir::Node& node, llvm::ArrayRef<ir::NodeId> children, bool isNeeded,
                     Fingerprint& into) {
    llvm::SmallVector<Fingerprint, 2> branches;
    if (node.kind != Kind::Loop) {
      for (const ir::NodeId child : children.drop_front()) branches.push_back(of(child, isNeeded));
    } else {
      // The step is the end of the body, unless a `continue` tells them apart.
      const unsigned continues = continues_;
      branches.push_back(of(children.slice(1, 2), false));
      if (continues_ != continues) branches.push_back(of(children[2], false));
    }
    if (llvm::all_of(branches, std::mem_fn(&Fingerprint::isEmpty)))
      return visit(children.front(), false, into);
    into.addNumbers(node.kind, node.has(ir::kBodyFirst));
    into.add(of(children.front(), true));
    for (const Fingerprint branch : branches) into.add(branch);
  }

  bool hasEffect(const ir::Node& node) {
    switch (node.kind) {
      case Kind::Store:
      case Kind::Update:
      case Kind::Copy:
      case Kind::Zero:
      case Kind::SetClass: {
        const ir::Node& place = program_.node(program_.children(node)[0]);
        return isPrivate(place) ? part_.slots.contains(place.value) : part_.usesMemory;
      }
      case Kind::Call: {
        if (!part_.usesMemory) return false;
        const Summary& summary = summaryOf(node);
        return !summary.writes.empty() || !summary.unseen.empty();
      }
      case Kind::CallIndirect:
      case Kind::CallVirtual:
      case Kind::Unsupported: return part_.usesMemory;
      case Kind::Continue: ++continues_; return true;
      case Kind::Case:
      case Kind::Label:
      case Kind::Goto:
      case Kind::Break:
      case Kind::Return:
      case Kind::Throw: return true;
      default: return false;
    }
  }

  bool isPrivate(const ir::Node& place) const {
    return place.kind == Kind::Local && !escapes_[place.value];
  }

  const Summary& summaryOf(const ir::Node& call) {
    const FunctionId id = program_.findFunction(call.name);
    const llvm::ArrayRef<ir::NodeId> nodes(program_.children(call).data(), call.childCount);
    return program_.function(id).body != 0 ? summaries_.ofFunction(id)
                                           : summaries_.ofDeclaration(id, nodes.size(), nodes);
  }

  /// A node of the slice, without its children.
  Fingerprint describe(const ir::Node& node, bool isNeeded) {
    const ir::Type& type = program_.type(node.type);
    const ir::Hash name = llvm::xxh3_64bits(program_.text(node.name));
    Fingerprint own;
    own.addNumbers(node.kind, node.op, isNeeded && node.has(ir::kPostfix), type.kind,
                   type.isNumber() ? type.size : 0);
    switch (node.kind) {
      case Kind::Local: own.addNumbers(numberIn(part_.slots, node.value)); break;
      case Kind::Integer:
      case Kind::Real: own.addNumbers(node.has(ir::kOwnLine) ? 0 : node.value); break;
      case Kind::String: own.addNumbers(name); break;
      case Kind::Field: {
        const llvm::StringRef text = program_.text(node.name != 0 ? node.text : 0);
        own.add({text.empty() ? name : llvm::xxh3_64bits(text.substr(text.find_last_of(".>") + 1)),
                 static_cast<ir::Hash>(node.value)});
        break;
      }
      case Kind::Global:
        if (const ir::Global* global = program_.findGlobal(node.name)) {
          own.add({name, static_cast<ir::Hash>(global - program_.code().globals.data())});
          addCallee(own, program_.findFunction(global->initializer));
        }
        break;
      case Kind::Load:
      case Kind::Update:
      case Kind::Copy:
        part_.usesMemory |= !isPrivate(program_.node(program_.children(node)[0]));
        break;
      case Kind::Call: part_.usesMemory |= !summaryOf(node).reads.empty(); [[fallthrough]];
      case Kind::Function: addCallee(own, program_.findFunction(node.name)); break;
      case Kind::CallVirtual:
        part_.usesMemory = true;
        addCallee(own, program_.findFunction(node.name));
        for (const FunctionId id : program_.facts(program_.findFunction(node.name)).overriders)
          addCallee(own, id);
        break;
      case Kind::CallIndirect:
        part_.usesMemory = true;
        for (const FunctionId id : summaries_.targets().ofSignature(node.value)) addCallee(own, id);
        break;
      default: own.add({name, static_cast<ir::Hash>(node.value)});
    }
    return own;
  }

  void addCallee(Fingerprint& into, FunctionId id) {
    if (id != kNoFunction) into.addNumbers(numberIn(part_.callees, id));
  }

  static size_t numberIn(llvm::SetVector<uint32_t>& all, uint32_t one) {
    return all.insert(one) ? all.size() - 1 : llvm::find(all, one) - all.begin();
  }

  const Program& program_;
  Summaries& summaries_;
  const std::vector<bool>& escapes_;
  Part& part_;
  bool needsResult_;
  unsigned continues_ = 0;
};

const Slices::Part& Slices::partOf(const Key& key) {
  const auto [entry, isNew] = parts_.try_emplace(key);
  Part& part = entry->second;
  if (!isNew) return part;
  const auto [function, code, slot] = key;
  if (code == 0) {
    part.code.addNumbers(llvm::xxh3_64bits(program_.text(program_.function(function).name)));
    part.callees.insert_range(summaries_.targets().calleesOf(function));
    return part;
  }
  part.usesMemory = !slot;
  if (slot) part.slots.insert(*slot);
  Slicer slicer(program_, summaries_, function, part, !slot);
  const auto size = [&] { return part.slots.size() + (part.usesMemory ? 1 : 0); };
  for (size_t known = 0; std::exchange(known, size()) != size();)
    part.code = slicer.of(code, false);
  // A body's callers give it their values by position.
  if (code == program_.function(function).body)
    for (const auto [number, used] : llvm::enumerate(part.slots))
      if (used < program_.function(function).parameterCount) part.code.addNumbers(number, used);
  return part;
}

const Slices::Slice& Slices::of(FunctionId function, ir::NodeId code,
                                std::optional<uint32_t> slot) {
  const auto [entry, isNew] = slices_.try_emplace({function, code, slot});
  Slice& slice = entry->second;
  if (!isNew) return slice;
  const Part& own = partOf(entry->first);
  slice = static_cast<const Slice&>(own);
  llvm::MapVector<FunctionId, size_t> numbers;
  const auto addCalls = [&](const Part& part) {
    for (const FunctionId id : part.callees)
      slice.code.addNumbers(numbers.try_emplace(id, numbers.size()).first->second);
  };
  addCalls(own);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const FunctionId id = numbers.getArrayRef()[i].first;
    const Part& callee = partOf({id, program_.function(id).body, std::nullopt});
    slice.code.add(callee.code);
    addCalls(callee);
  }
  return slice;
}

}  // namespace vramscope
