#include "analyzer/summaries/slices.h"

#include <llvm/Support/xxhash.h>

namespace vramscope {

using ir::Kind;

Place Place::inMemory(const Program& program, const ir::Node& access) {
  const ir::Node& address = program.node(program.children(access)[0]);
  const ir::Type& type = program.type(access.type);
  // Characters and records may lie over anything.
  if (access.kind > ir::Kind::Update || (type.size == 1 && type.kind != ir::TypeKind::Bool))
    return {};
  if (address.kind == ir::Kind::Field && address.name != 0) return {Kind::Member, address.name};
  if (address.kind == ir::Kind::Global) return {Kind::Global, address.name};
  return {address.kind == ir::Kind::Index ? Kind::Element : Kind::Memory};
}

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
      case Kind::SetClass: return part_.needs(placeOf(node));
      case Kind::Call: {
        if (!part_.needs({})) return false;
        const Summary& summary = summaryOf(node);
        return !summary.writes.empty() || !summary.unseen.empty();
      }
      case Kind::CallIndirect:
      case Kind::CallVirtual:
      case Kind::Unsupported: return part_.needs({});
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

  Place placeOf(const ir::Node& access) const {
    const ir::Node& address = program_.node(program_.children(access)[0]);
    return address.kind == Kind::Local && !escapes_[address.value]
               ? Place{Place::Kind::Variable, static_cast<uint32_t>(address.value)}
               : Place::inMemory(program_, access);
  }

  const Summary& summaryOf(const ir::Node& call) {
    const FunctionId id = program_.findFunction(call.name);
    if (program_.function(id).body != 0) return summaries_.ofFunction(id);
    const auto isValue = [&](ir::NodeId one) {
      return program_.node(one).kind != Kind::Initializer;
    };
    return summaries_.ofDeclaration(id, llvm::count_if(program_.children(call), isValue), {});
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
      case Kind::Copy: part_.places.insert(placeOf(node)); break;
      case Kind::Call:
        if (!summaryOf(node).reads.empty()) part_.places.emplace();
        [[fallthrough]];
      case Kind::Function: addCallee(own, program_.findFunction(node.name)); break;
      case Kind::CallVirtual:
        part_.places.emplace();
        addCallee(own, program_.findFunction(node.name));
        for (const FunctionId id : program_.facts(program_.findFunction(node.name)).overriders)
          addCallee(own, id);
        break;
      case Kind::CallIndirect:
        part_.places.emplace();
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
  const auto [function, code, place] = key;
  if (code == 0) {
    part.code.addNumbers(llvm::xxh3_64bits(program_.text(program_.function(function).name)));
    part.callees.insert_range(summaries_.targets().calleesOf(function));
    return part;
  }
  part.places.insert(place);
  Slicer slicer(program_, summaries_, function, part, place == Place());
  for (size_t known = 0; std::exchange(known, part.places.size()) != part.places.size();) {
    part.slots.clear();
    part.callees.clear();
    part.code = slicer.of(code, false);
  }
  // A body's callers give it their values by position.
  if (code == program_.function(function).body)
    for (const auto [number, used] : llvm::enumerate(part.slots))
      if (used < program_.function(function).parameterCount) part.code.addNumbers(number, used);
  return part;
}

const Slices::Slice& Slices::of(FunctionId function, ir::NodeId code, Place place) {
  const auto [entry, isNew] = slices_.try_emplace({function, code, place});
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
    const Part& callee = partOf({id, program_.function(id).body, {}});
    slice.code.add(callee.code);
    addCalls(callee);
  }
  return slice;
}

}  // namespace vramscope
