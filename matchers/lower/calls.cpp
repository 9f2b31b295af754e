// Calls and kernel launches.

#include "matchers/lower/function_lowering.h"
#include "matchers/lower/spelling.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

bool isTrivialAssignment(const CXXMethodDecl* method) {
  return method->isTrivial() &&
         (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator());
}

}  // namespace

uint16_t FunctionLowering::orderOf(const Expr* invocation) const {
  const auto acts = [&](const Stmt* operand) {
    return cast<Expr>(operand)->HasSideEffects(context_);
  };
  if (llvm::none_of(invocation->children(), acts)) return ir::kNoFlags;
  constexpr uint16_t kAllLastFirst = ir::kLastFirst | ir::kObjectLast;
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(invocation);
  if (operation != nullptr && operation->isAssignmentOp()) return kAllLastFirst;
  const auto* construction = dyn_cast<CXXConstructExpr>(invocation);
  if (builder_.unit().isForClang ||
      (construction != nullptr && construction->isListInitialization()))
    return ir::kNoFlags;
  // Where the language leaves the order open, GCC goes from right to left.
  if (operation == nullptr || operation->getOperator() == OO_Call) return ir::kLastFirst;
  return llvm::is_contained({OO_LessLess, OO_GreaterGreater, OO_Subscript, OO_Comma, OO_AmpAmp,
                             OO_PipePipe, OO_ArrowStar},
                            operation->getOperator())
             ? uint16_t{ir::kNoFlags}
             : kAllLastFirst;
}

NodeId FunctionLowering::call(const CallExpr* invocation, NodeId place) {
  if (const auto* kernel = dyn_cast<CUDAKernelCallExpr>(invocation)) return launch(kernel);
  const FunctionDecl* callee = invocation->getDirectCallee();
  if (callee == nullptr) return indirectCall(invocation, place);
  if (const NodeId builtin = builtinCall(invocation, callee->getBuiltinID())) return builtin;
  if ((callee->isConstexpr() || callee->getBuiltinID() != 0) && invocation->isPRValue())
    if (const std::optional<int64_t> number = constant(invocation))
      return integer(*number, invocation->getType());

  // Of a channel format, sizes need the bits of all its channels together.
  if (const TemplateArgumentList* texel = callee->getTemplateSpecializationArgs();
      texel != nullptr && place != 0 && plainName(callee) == "cudaCreateChannelDesc")
    return sequence(
        {zero(place, invocation->getType()),
         store(place, integer(8 * builder_.sizeOf(texel->get(0).getAsType()), context_.IntTy),
               context_.IntTy)});

  if (builder_.models().hasOwnHeap())
    if (const FunctionDecl* behind = builder_.heapFunctionBehind(callee); behind != callee) {
      llvm::SmallVector<const Expr*> kept = {invocation->getArg(0)};
      for (const Expr* argument : invocation->arguments())
        if (argument->getType()->isAlignValT()) kept.push_back(argument);
      return directCall(behind, {}, kept, {});
    }

  const llvm::SmallVector<const Expr*> written(invocation->arguments());
  llvm::ArrayRef<const Expr*> arguments = written;
  Nodes leading;
  if (place != 0) leading.push_back(place);
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* access = dyn_cast<MemberExpr>(invocation->getCallee()->IgnoreParenImpCasts());
  if (method == nullptr || !method->isImplicitObjectMemberFunction())
    return directCall(callee, leading, arguments, {.order = orderOf(invocation)});

  const NodeId object = value(access != nullptr ? access->getBase() : arguments.consume_front());
  if (isTrivialAssignment(method))
    return emit(
        {.kind = Kind::Copy, .type = builder_.type(method->getFunctionObjectParameterType())},
        {object, value(arguments.front())});
  if (isa<CXXDestructorDecl>(method) && method->isTrivial()) return object;
  leading.push_back(object);
  return directCall(
      callee, leading, arguments,
      {.isVirtual = method->isVirtual() && (access == nullptr || !access->hasQualifier()),
       .order = orderOf(invocation)});
}

NodeId FunctionLowering::indirectCall(const CallExpr* invocation, NodeId place) {
  const Expr* callee = invocation->getCallee()->IgnoreParens();
  if (isa<CXXPseudoDestructorExpr>(callee)) return 0;
  const auto* member = dyn_cast<BinaryOperator>(callee);
  if (member != nullptr && !member->isPtrMemOp()) member = nullptr;
  Nodes children = {value(member != nullptr ? member->getRHS() : callee)};
  if (place != 0) children.push_back(place);
  if (member != nullptr) children.push_back(value(member->getLHS()));
  const llvm::SmallVector<const Expr*> arguments(invocation->arguments());
  const QualType pointee = callee->getType()->getPointeeType();
  const auto* prototype = pointee.isNull() ? nullptr : pointee->getAs<FunctionProtoType>();
  const bool isVariadic = prototype != nullptr && prototype->isVariadic();
  const size_t fixed = isVariadic ? prototype->getNumParams() : arguments.size();
  for (const Expr* argument : llvm::ArrayRef(arguments).take_front(fixed))
    children.push_back(value(argument));
  const uint16_t order = orderOf(invocation);
  if (isVariadic) children.push_back(packed(llvm::ArrayRef(arguments).drop_front(fixed), order));
  return emit({.kind = Kind::CallIndirect,
               .flags = order,
               .type = builder_.type(invocation->getCallReturnType(context_)),
               .value = static_cast<int64_t>(builder_.signatureOf(
                   (member != nullptr ? member->getRHS() : callee)->getType()))},
              children);
}

NodeId FunctionLowering::launch(const CUDAKernelCallExpr* invocation) {
  const CallExpr* configuration = invocation->getConfig();
  constexpr unsigned kStream = 3;
  if (configuration->getNumArgs() <= kStream) return unsupported(invocation);
  Nodes children = {value(configuration->getArg(kStream))};
  for (unsigned i = 0; i < kStream; ++i) children.push_back(value(configuration->getArg(i)));
  children.push_back(value(invocation->getCallee()));
  for (const Expr* argument : invocation->arguments()) {
    // The type tells the interpreter to look for pointers inside an argument of class type.
    const QualType type = argument->getType();
    const NodeId passed = value(argument);
    children.push_back(isAggregateValue(type)
                           ? emit({.kind = Kind::Field, .type = builder_.type(type)}, {passed})
                           : convert(passed, argument->isGLValue() ? context_.VoidPtrTy : type));
  }
  return emit({.kind = Kind::Launch,
               .flags = orderOf(invocation),
               .name = builder_.string(spell(invocation->getCallee()))},
              children);
}

NodeId FunctionLowering::directCall(const FunctionDecl* callee, Nodes leading,
                                    llvm::ArrayRef<const Expr*> arguments, Manner manner) {
  const ir::Node node{.kind = manner.isVirtual ? Kind::CallVirtual : Kind::Call,
                      .flags = manner.order,
                      .type = builder_.type(callee->getReturnType()),
                      .name = builder_.function(callee, manner.isForBase),
                      .value = static_cast<int64_t>(leading.size()) - 1};
  const SourceIndex::File& file = builder_.index().fileAt(callee->getLocation());
  const bool inSight =
      file.readBodies && !builder_.models().isModelled(callee) &&
      (callee->hasBody() || callee->isImplicitlyInstantiable() || callee->isDefaulted());
  if (!inSight) {
    for (const Expr* argument : arguments) builder_.exposeToLibrary(argument->getType());
    builder_.exposeToLibrary(callee->getReturnType());
    if (const auto* method = dyn_cast<CXXMethodDecl>(callee))
      builder_.exposeToLibrary(context_.getCanonicalTagType(method->getParent()));
  }

  // A thread gets copies of its arguments.
  if (const std::string name = inSight ? "" : plainName(callee);
      llvm::is_contained({"std::thread::thread", "std::jthread::jthread", "std::async"},
                         llvm::StringRef(name)) &&
      callee->getPrimaryTemplate() != nullptr)
    for (const Expr* argument : arguments)
      builder_.exposeConstructor(argument->getType(), !argument->isLValue());

  if (!inSight && !arguments.empty() && memberName(callee).starts_with("set_value"))
    builder_.exposeConstructor(arguments.front()->getType(), !arguments.front()->isLValue());

  if (!inSight && memberName(callee) == "make_exception_ptr")
    builder_.exposeConstructor(arguments.front()->getType(), false);

  Nodes steps;
  const std::optional<Element> built = inSight ? std::nullopt : elementBuiltBy(callee, arguments);
  const bool packs = takesPackedExtras(builder_.index(), callee);
  const size_t passed = built   ? built->firstArgument
                        : packs ? std::min<size_t>(callee->getNumParams(), arguments.size())
                                : arguments.size();
  for (const Expr* argument : arguments.take_front(passed)) leading.push_back(value(argument));
  if (built)
    leading.push_back(
        elementInitializer(*built, arguments.drop_front(passed), manner.order, steps));
  if (packs) leading.push_back(packed(arguments.drop_front(passed), manner.order));
  steps.push_back(emit(node, leading));
  return sequence(steps);
}

}  // namespace vramscope
