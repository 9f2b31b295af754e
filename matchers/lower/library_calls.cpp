// Library calls that construct an object of the user's: emplace_back, make_shared and their kin.
// The interpreter's model decides where the object goes; the code that builds it is made here.

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

bool isOneOf(const FunctionDecl* function, std::initializer_list<llvm::StringRef> names) {
  return function->getIdentifier() != nullptr && llvm::is_contained(names, function->getName());
}

}  // namespace

std::optional<FunctionLowering::Element> FunctionLowering::elementBuiltBy(
    const FunctionDecl* callee, llvm::ArrayRef<const Expr*> arguments) const {
  if (callee->isInStdNamespace() && isOneOf(callee, {"make_shared"}) &&
      builder_.models().isModelled(callee))
    return Element{builder_.elementOf(callee->getReturnType())};
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  if (method == nullptr) return std::nullopt;
  const QualType owner = context_.getCanonicalTagType(method->getParent());
  const bool constructs = isa<CXXConstructorDecl>(method);
  switch (builder_.familyOf(owner)) {
    case Family::Sequence: {
      const QualType item = builder_.elementOf(owner);
      if (isOneOf(method, {"push_back", "push_front", "push", "emplace_back", "emplace_front"}))
        return Element{item};
      const bool positioned =
          !arguments.empty() && builder_.familyOf(arguments.front()->getType()) == Family::Iterator;
      if (isOneOf(method, {"emplace"})) return Element{item, positioned ? 1U : 0U};
      if (isOneOf(method, {"insert"}) && positioned &&
          method->parameters().back()->getType()->isReferenceType())
        return Element{item, arguments.size() - 1};
      const bool counted = !arguments.empty() && arguments.front()->getType()->isIntegerType();
      if (counted && (constructs || isOneOf(method, {"resize", "assign"}))) return Element{item, 1};
      return std::nullopt;
    }
    case Family::Table: return tableElement(method, builder_.elementOf(owner));
    case Family::Function: {
      // A std::function keeps its own copy of a closure.
      if (arguments.size() != 1 || (!constructs && method->getOverloadedOperator() != OO_Equal))
        return std::nullopt;
      QualType held = arguments.front()->getType();
      if (held->isFunctionType()) held = context_.getPointerType(held);
      if (held->isNullPtrType() || context_.hasSameUnqualifiedType(held, owner))
        return std::nullopt;
      builder_.exposeConstructor(held, false);
      return Element{held};
    }
    default: return std::nullopt;
  }
}

std::optional<FunctionLowering::Element> FunctionLowering::tableElement(const FunctionDecl* callee,
                                                                        QualType entry) const {
  if (entry.isNull()) return std::nullopt;
  if (isOneOf(callee, {"emplace"}) || (isOneOf(callee, {"insert"}) && callee->getNumParams() == 1))
    return Element{entry};
  const RecordDecl* pair = entry->getAsRecordDecl();
  if (pair == nullptr || (callee->getOverloadedOperator() != OO_Subscript &&
                          !isOneOf(callee, {"try_emplace", "insert_or_assign", "at"})))
    return std::nullopt;
  builder_.instantiate(entry);
  for (const FieldDecl* member : pair->fields())
    if (member->getName() == "second")
      return Element{member->getType(), 1, builder_.offsetOf(member)};
  return std::nullopt;
}

NodeId FunctionLowering::elementInitializer(const Element& built,
                                            llvm::ArrayRef<const Expr*> arguments, uint16_t order,
                                            Nodes& steps) {
  // The arguments are evaluated once, however many elements are built from them.
  llvm::SmallVector<Expr*> forwarded;
  SourceLocation location = scopeEnd_;
  const size_t earlier = steps.size();
  for (const Expr* argument : arguments) {
    if (isa<CXXDefaultArgExpr>(argument)) break;  // The allocator.
    const QualType type = argument->getType();
    const bool byAddress = argument->isGLValue() || isAggregateValue(type);
    const ExprValueKind kind =
        argument->isPRValue() && byAddress ? VK_XValue : argument->getValueKind();
    location = argument->getBeginLoc();
    forwarded.push_back(new (context_) OpaqueValueExpr(location, type, kind));
    Nodes own;
    const NodeId read = remember(value(argument), byAddress ? context_.VoidPtrTy : type, own);
    steps.insert((order & ir::kLastFirst) != 0 ? steps.begin() + earlier : steps.end(), own.begin(),
                 own.end());
    replaced_[forwarded.back()] = read;
  }
  builder_.exposeToLibrary(built.type);
  const NodeId slot = local(addSlot("", context_.VoidPtrTy));
  const NodeId place = load(slot, context_.VoidPtrTy);
  // The construction is not in the text; it stands where the library call does.
  const Expr* construction = builder_.construction(built.type, forwarded, location);
  const ir::Node call = here_;
  const size_t first = builder_.unit().nodes.size();
  const NodeId body = construction != nullptr ? initialize(place, built.type, construction) : 0;
  for (ir::Node& node : llvm::drop_begin(builder_.unit().nodes, first)) {
    node.at = call.at;
    node.endLine = call.endLine;
    node.endColumn = call.endColumn;
  }
  return emit({.kind = Kind::Initializer, .type = builder_.type(built.type), .value = built.offset},
              {slot, body});
}

}  // namespace vramscope
