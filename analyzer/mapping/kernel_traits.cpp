#include "analyzer/mapping/kernel_traits.h"

#include <llvm/ADT/DenseSet.h>

namespace vramscope {

using ir::Kind;

/// One pass over the body of one function.
class KernelScanner::Scan {
 public:
  Scan(KernelScanner& scanner, const DeviceCode::Module& module, const ir::Function& function)
      : scanner_(scanner), module_(module), code_(module.code), function_(function) {}

  Summary run() {
    if (function_.isBroken) allowAll();
    walk(code_.nodes[function_.body], [&](const ir::Node& node) { visit(node); });
    found_.keepsPointers |= numbers_ > masked_;
    return found_;
  }

 private:
  /// A mask or a remainder up to this tests an alignment, and leaves no address.
  static constexpr int64_t kMostAlignment = 4096;

  const ir::Node& child(const ir::Node& node, size_t index) const {
    return code_.nodes[code_.childrenOf(node)[index]];
  }
  const ir::Type& typeOf(const ir::Node& node) const { return code_.types[node.type]; }

  void walk(const ir::Node& root, llvm::function_ref<void(const ir::Node&)> visit) const {
    for (llvm::SmallVector<const ir::Node*> pending{&root}; !pending.empty();) {
      const ir::Node& node = *pending.pop_back_val();
      visit(node);
      for (const ir::NodeId id : code_.childrenOf(node)) pending.push_back(&code_.nodes[id]);
    }
  }

  void allowAll() { found_.keepsPointers = found_.followsPointers = found_.mayWait = true; }

  void visit(const ir::Node& node) {
    switch (node.kind) {
      case Kind::Convert: numbers_ += isAddressAsNumber(node) ? 1 : 0; break;
      case Kind::Binary: masked_ += testsAlignment(node) ? 1 : 0; break;
      case Kind::Load:
        if (typeOf(node).isAddress())
          noteRead(child(node, 0));
        else
          found_.keepsPointers |= mayOverlayPointer(child(node, 0));
        break;
      case Kind::Distance: found_.keepsPointers |= spansParameters(node); break;
      case Kind::Opaque:
        // An operand of inline assembly.
        for (const ir::NodeId operand : code_.childrenOf(node))
          found_.keepsPointers |= typeOf(code_.nodes[operand]).kind == ir::TypeKind::Pointer;
        break;
      case Kind::Store:
        if (typeOf(node).isAddress()) noteStore(child(node, 0));
        break;
      case Kind::Copy:
        if (!typeOf(node).holdsPointers) break;
        noteStore(child(node, 0));
        noteRead(child(node, 1));
        break;
      case Kind::Loop: found_.mayWait |= !counts(node); break;
      case Kind::Goto: found_.mayWait = true; break;
      case Kind::Call: call(node); break;
      case Kind::CallIndirect:
      case Kind::CallVirtual:
      case Kind::Launch:
      case Kind::Unsupported: allowAll(); break;
      default: break;
    }
  }

  bool isAddressAsNumber(const ir::Node& node) const {
    return node.kind == Kind::Convert && typeOf(node).isNumber() &&
           typeOf(node).size == sizeof(uint64_t) && !typeOf(child(node, 0)).isNumber();
  }

  const ir::Node& withoutConversions(const ir::Node& node) const {
    const ir::Node* inner = &node;
    while (inner->kind == Kind::Convert && !isAddressAsNumber(*inner)) inner = &child(*inner, 0);
    return *inner;
  }

  bool testsAlignment(const ir::Node& node) const {
    const ir::Node& mask = withoutConversions(child(node, 1));
    return (node.op == ir::Operator::BitAnd || node.op == ir::Operator::Remainder) &&
           isAddressAsNumber(withoutConversions(child(node, 0))) && mask.kind == Kind::Integer &&
           mask.value >= 0 && mask.value <= kMostAlignment;
  }

  bool isPointerVariable(const ir::Node& address) const {
    return address.kind == Kind::Local &&
           code_.types[function_.slots[address.value].type].kind == ir::TypeKind::Pointer;
  }

  /// The expression from whose value an address is an offset.
  const ir::Node& baseOf(const ir::Node& address) const {
    const ir::Node* base = &address;
    while (base->kind == Kind::Field || base->kind == Kind::Index) base = &child(*base, 0);
    return *base;
  }

  /// Whether a number that is read at an address may be the bytes of a pointer.
  bool mayOverlayPointer(const ir::Node& address) const {
    const ir::Node& base = baseOf(address);
    return isPointerVariable(base) || (base.kind == Kind::Local &&
                                       code_.types[function_.slots[base.value].type].hidesPointers);
  }

  /// The parameter whose value an address is an offset from, if there is one.
  std::optional<int64_t> parameterOf(const ir::Node& address) const {
    const ir::Node& base = withoutConversions(baseOf(withoutConversions(address)));
    const ir::Node* variable = base.kind == Kind::Load ? &child(base, 0) : nullptr;
    if (variable == nullptr || variable->kind != Kind::Local ||
        std::cmp_greater_equal(variable->value, function_.parameterCount))
      return std::nullopt;
    return variable->value;
  }

  /// The distance between two buffers leads from one to the other.
  bool spansParameters(const ir::Node& distance) const {
    const std::optional<int64_t> to = parameterOf(child(distance, 0));
    const std::optional<int64_t> from = parameterOf(child(distance, 1));
    return to && from && to != from;
  }

  /// Notes an access at an address: under the parameter that it comes from, or else as one to any
  /// memory. The function's own variables do not count.
  void note(const ir::Node& address, llvm::SmallVectorImpl<size_t>& through, bool& anywhere) const {
    if (baseOf(address).kind == Kind::Local) return;
    const std::optional<int64_t> parameter = parameterOf(address);
    if (!parameter)
      anywhere = true;
    else if (function_.slots[*parameter].byValue == 0 && !llvm::is_contained(through, *parameter))
      through.push_back(*parameter);
  }
  void noteStore(const ir::Node& at) { note(at, found_.storesThrough, found_.keepsPointers); }
  void noteRead(const ir::Node& at) { note(at, found_.readsThrough, found_.followsPointers); }

  void call(const ir::Node& node) {
    const ir::Function* callee = module_.functions.lookup(node.name);
    if (callee == nullptr || callee->body == 0) {
      // Such as memcpy, or a function of another unit.
      for (const ir::NodeId argument : code_.childrenOf(node))
        found_.keepsPointers |= isPointerVariable(code_.nodes[argument]);
      if (callee != nullptr && callee->origin == ir::Origin::User && callee->at.file != 0 &&
          !llvm::StringRef(code_.strings[callee->member]).starts_with("__"))
        allowAll();
      return;
    }
    const Summary inner = scanner_.summaryOf(module_, *callee);
    found_.keepsPointers |= inner.keepsPointers;
    found_.followsPointers |= inner.followsPointers;
    found_.mayWait |= inner.mayWait;
    for (size_t i = 0; i < node.childCount; ++i) {
      if (llvm::is_contained(inner.storesThrough, i)) noteStore(child(node, i));
      if (llvm::is_contained(inner.readsThrough, i)) noteRead(child(node, i));
    }
  }

  /// Whether each turn steps a variable that the loop's condition reads, or there is only one.
  bool counts(const ir::Node& loop) const {
    const ir::Node& condition = withoutConversions(child(loop, 0));
    if (condition.kind == Kind::Integer) return condition.value == 0;
    llvm::SmallDenseSet<int64_t> tested;
    walk(condition, [&](const ir::Node& node) {
      if (node.kind == Kind::Local) tested.insert(node.value);
    });
    bool steps = false;
    walk(loop, [&](const ir::Node& node) {
      if (node.kind == Kind::Update || (node.kind == Kind::Store && node.has(ir::kAccumulates)))
        steps |= child(node, 0).kind == Kind::Local && tested.contains(child(node, 0).value);
    });
    return steps;
  }

  KernelScanner& scanner_;
  const DeviceCode::Module& module_;
  const ir::Unit& code_;
  const ir::Function& function_;
  Summary found_;
  size_t numbers_ = 0;  ///< The addresses that become numbers,
  size_t masked_ = 0;   ///< and those of them that only test an alignment.
};

KernelScanner::Summary KernelScanner::summaryOf(const DeviceCode::Module& module,
                                                const ir::Function& function) {
  if (const auto [entry, isNew] = known_.try_emplace(&function); !isNew) return entry->second;
  const Summary summary = Scan(*this, module, function).run();
  return known_[&function] = summary;
}

std::optional<KernelTraits> KernelScanner::traitsOf(const Occurrence& launch) {
  if (launch.kernel == nullptr) return std::nullopt;
  const DeviceCode::Kernel kernel =
      program_.deviceCode().find(program_.text(program_.function(launch.kernel->kernel).link));
  if (kernel.function == nullptr) return std::nullopt;
  const Summary summary = summaryOf(*kernel.module, *kernel.function);
  return KernelTraits{summary.keepsPointers || !summary.storesThrough.empty(),
                      summary.followsPointers || !summary.readsThrough.empty(), summary.mayWait};
}

}  // namespace vramscope
