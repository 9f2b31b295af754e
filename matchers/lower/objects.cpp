// The lives of objects: initialisation in place, temporaries, destruction, new and delete.

#include <llvm/Support/SaveAndRestore.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

/// A longer list is a table of data, not of sizes.
constexpr size_t kMaxListedItems = 256;

template <class Range>
llvm::SmallVector<const Expr*> listOf(const Range& range) {
  return {range.begin(), range.end()};
}

}  // namespace

NodeId FunctionLowering::initialize(NodeId place, QualType type, const Expr* initializer) {
  if (initializer == nullptr || isa<NoInitExpr>(initializer)) return 0;
  if (!isAggregateValue(type)) return store(place, value(initializer), type);
  return buildObject(place, initializer);
}

std::optional<NodeId> FunctionLowering::constantObject(NodeId place, QualType type,
                                                       const APValue& object) {
  if (object.isInt() && object.getInt().getBitWidth() <= 64)
    return store(place, integer(object.getInt().getExtValue(), type), type);
  Nodes steps;
  const auto add = [&](NodeId at, QualType part, const APValue& value) {
    const std::optional<NodeId> step = constantObject(at, part, value);
    if (step) steps.push_back(*step);
    return step.has_value();
  };
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || record->isDynamicClass() ||
      builder_.models().familyOf(type) != Family::None)
    return std::nullopt;
  if (object.isUnion()) {
    const FieldDecl* member = object.getUnionField();
    if (member != nullptr && !add(field(place, member), member->getType(), object.getUnionValue()))
      return std::nullopt;
    return sequence(steps);
  }
  if (!object.isStruct()) return std::nullopt;
  for (const auto [index, base] : llvm::enumerate(record->bases()))
    if (!add(offset(place, builder_.offsetOfBase(record, base)), base.getType(),
             object.getStructBase(index)))
      return std::nullopt;
  for (const FieldDecl* member : record->fields())
    if (member->isBitField() || !add(field(place, member), member->getType(),
                                     object.getStructField(member->getFieldIndex())))
      return std::nullopt;
  return sequence(steps);
}

NodeId FunctionLowering::buildObject(NodeId place, const Expr* expression) {
  expression = essence(expression);
  const QualType type = expression->getType();
  if (type.isNull()) return unsupported(expression);
  auto copyOf = [&](NodeId source) {
    return emit({.kind = Kind::Copy, .type = builder_.type(type)}, {place, source});
  };
  if (expression->isGLValue() || isa<MemberExpr>(expression) || replaced_.contains(expression))
    return type->isVoidType() ? value(expression) : copyOf(value(expression));
  if (const auto* construction = dyn_cast<CXXConstructExpr>(expression))
    return construct(place, type, construction);
  const At at(*this, expression->getSourceRange());
  if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(expression))
    return buildObject(place, bound->getSubExpr());
  if (const auto* cast = dyn_cast<CastExpr>(expression);
      cast != nullptr && (!type->isAnyComplexType() ||
                          context_.hasSameUnqualifiedType(type, cast->getSubExpr()->getType())))
    return buildObject(place, cast->getSubExpr());
  if (const auto* invocation = dyn_cast<CallExpr>(expression)) return call(invocation, place);
  if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) return closure(place, lambda);
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(expression))
    return buildObject(place, literal->getInitializer());
  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(expression))
    return conditional(choice, [&](const Expr* branch) { return buildObject(place, branch); });
  if (const auto* list = dyn_cast<InitListExpr>(expression)) {
    if (list->isTransparent() || list->isStringLiteralInit())
      return buildObject(place, list->getInit(0));
    return listInitialize(place, type, listOf(list->inits()), list->getArrayFiller(),
                          list->getInitializedFieldInUnion());
  }
  if (const auto* list = dyn_cast<CXXParenListInitExpr>(expression))
    return listInitialize(place, type, listOf(list->getInitExprs()), list->getArrayFiller(),
                          list->getInitializedFieldInUnion());
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(expression)) return zero(place, type);
  if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(expression)) {
    const auto* array = context_.getAsConstantArrayType(list->getSubExpr()->getType());
    const QualType size = context_.getSizeType();
    return sequence(
        {store(place, value(list->getSubExpr()), context_.VoidPtrTy),
         store(offset(place, builder_.sizeOf(size)), integer(array->getSExtSize(), size), size)});
  }
  if (const auto* each = dyn_cast<ArrayInitLoopExpr>(expression)) {
    Nodes steps;
    const NodeId source =
        remember(value(each->getCommonExpr()->getSourceExpr()), context_.VoidPtrTy, steps);
    replaced_[each->getCommonExpr()] = source;
    const QualType item = each->getSubExpr()->getType();
    steps.push_back(countedLoop(
        integer(each->getArraySize().getSExtValue(), context_.getSizeType()), [&](NodeId index) {
          const llvm::SaveAndRestore current(arrayIndex_, index);
          return initialize(element(place, index, item), item, each->getSubExpr());
        }));
    return sequence(steps);
  }
  if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(expression))
    return forwardTo(inherited->getConstructor(), place, true);
  if (const auto* operation = dyn_cast<BinaryOperator>(expression)) {
    if (operation->isCommaOp())
      return sequence({discarded(operation->getLHS()), buildObject(place, operation->getRHS())});
    if (operation->isAssignmentOp()) return copyOf(assignment(operation));
    if (operation->getOpcode() == BO_Cmp) return threeWay(place, operation);
  }
  if (const auto* extra = dyn_cast<VAArgExpr>(expression)) return copyOf(nextExtra(extra));
  if (const auto* raise = dyn_cast<CXXThrowExpr>(expression)) return throwExpression(raise);
  if (isa<StringLiteral>(expression)) return copyOf(literal(expression));
  // Complex and vector arithmetic holds no sizes; only its operands' effects matter.
  const NodeId operands = unsupported(expression);
  if (!type->isRecordType()) builder_.unit().nodes[operands].kind = Kind::Opaque;
  return copyOf(operands);
}

NodeId FunctionLowering::construct(NodeId place, QualType type,
                                   const CXXConstructExpr* construction) {
  const CXXConstructorDecl* constructor = construction->getConstructor();
  if (construction->isElidable())
    if (const auto* made =
            dyn_cast<MaterializeTemporaryExpr>(construction->getArg(0)->IgnoreParens()))
      return buildObject(place, made->getSubExpr());
  const At at(*this, {construction->getLocation(), construction->getEndLoc()});
  const NodeId cleared = construction->requiresZeroInitialization() ? zero(place, type) : 0;
  if (constructor->isTrivial() && construction->getNumArgs() == 0) return cleared;
  if (constructor->isTrivial()) {
    const NodeId source = value(construction->getArg(0));
    return emit({.kind = Kind::Copy, .type = builder_.type(type)}, {place, source});
  }
  auto build = [&](NodeId object) {
    const CXXConstructionKind kind = construction->getConstructionKind();
    return directCall(constructor, {object}, listOf(construction->arguments()),
                      {.isForBase = kind == CXXConstructionKind::Delegating
                                        ? isForBase_
                                        : kind != CXXConstructionKind::Complete,
                       .order = orderOf(construction)});
  };
  const ConstantArrayType* array = context_.getAsConstantArrayType(type);
  if (array == nullptr) return sequence({cleared, build(place)});
  const auto count = static_cast<int64_t>(context_.getConstantArrayElementCount(array));
  return sequence({cleared, countedLoop(integer(count, context_.getSizeType()), [&](NodeId index) {
                     return build(element(place, index, context_.getBaseElementType(type)));
                   })});
}

NodeId FunctionLowering::listInitialize(NodeId place, QualType type,
                                        llvm::ArrayRef<const Expr*> items, const Expr* filler,
                                        const FieldDecl* unionMember) {
  Nodes steps;
  if (const ArrayType* array = context_.getAsArrayType(type)) {
    const QualType item = array->getElementType();
    if (items.size() > kMaxListedItems && item.isTriviallyCopyableType(context_))
      return emit({.kind = Kind::Copy, .type = builder_.type(type)},
                  {place, emit({.kind = Kind::String})});
    const int64_t size = builder_.sizeOf(item);
    const auto listed = static_cast<int64_t>(items.size());
    if (isa_and_nonnull<ImplicitValueInitExpr>(filler)) steps.push_back(zero(place, type));
    for (int64_t i = 0; i < listed; ++i)
      steps.push_back(initialize(offset(place, i * size), item, items[i]));
    if (filler != nullptr && !isa<ImplicitValueInitExpr>(filler) && size > 0)
      steps.push_back(countedLoop(
          integer(std::max<int64_t>(builder_.sizeOf(type) / size - listed, 0),
                  context_.getSizeType()),
          [&](NodeId index) {
            return initialize(element(offset(place, listed * size), index, item), item, filler);
          }));
    return sequence(steps);
  }
  if (const auto* number = type->getAs<ComplexType>(); number != nullptr && items.size() == 2) {
    const QualType part = number->getElementType();
    return sequence({initialize(place, part, items[0]),
                     initialize(offset(place, builder_.sizeOf(part)), part, items[1])});
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getDefinition() == nullptr) return 0;
  auto next = [&](NodeId part, QualType partType) {
    if (items.empty()) return;
    // A default member initialiser may name the aggregate's other members.
    const Expr* item = items.consume_front();
    const llvm::SaveAndRestore object(
        thisValue_, isa_and_nonnull<CXXDefaultInitExpr>(item) ? place : thisValue_);
    steps.push_back(initialize(part, partType, item));
  };
  if (record->isUnion()) {
    steps.push_back(zero(place, type));
    if (unionMember != nullptr) next(place, unionMember->getType());
    return sequence(steps);
  }
  if (const auto* derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier& base : derived->bases())
      next(offset(place, builder_.offsetOfBase(derived, base)), base.getType());
  for (const FieldDecl* member : record->getDefinition()->fields())
    if (!member->isUnnamedBitField()) next(field(place, member), member->getType());
  return sequence(steps);
}

NodeId FunctionLowering::closure(NodeId place, const LambdaExpr* lambda) {
  Nodes steps;
  const CXXRecordDecl* record = lambda->getLambdaClass();
  for (const auto [member, initializer] : llvm::zip(record->fields(), lambda->capture_inits()))
    steps.push_back(
        initialize(offset(place, builder_.offsetOf(member)), member->getType(), initializer));
  return sequence(steps);
}

NodeId FunctionLowering::temporary(const Expr* expression, StorageDuration duration) {
  const QualType type = expression->getType();
  const uint32_t slot = addSlot("", type);
  const NodeId place = local(slot);
  Nodes steps = {declare(slot), initialize(place, type, expression)};
  if (duration == SD_Automatic) steps.push_back(cleanup(place, type, ir::kExtended));
  if (duration == SD_FullExpression) {
    if (const NodeId destruction = destroy(place, type, ir::kScopeEnd)) {
      steps.push_back(emit({.kind = Kind::Cleanup}, {destruction}));
      ++cleanups_;
    }
  }
  steps.push_back(local(slot));
  return sequence(steps);
}

NodeId FunctionLowering::destroy(NodeId place, QualType type, uint16_t flags, bool isBase) {
  const QualType item = context_.getBaseElementType(type);
  const CXXDestructorDecl* destructor = builder_.destructorOf(item);
  if (destructor == nullptr) return 0;
  if (builder_.familyOf(item) != Family::None) builder_.exposeToLibrary(item);
  auto one = [&](NodeId object) {
    return emit({.kind = Kind::Call, .flags = flags, .name = builder_.function(destructor, isBase)},
                {object});
  };
  const ConstantArrayType* array = context_.getAsConstantArrayType(type);
  if (array == nullptr) return one(place);
  const auto count = static_cast<int64_t>(context_.getConstantArrayElementCount(array));
  return countedLoop(integer(count, context_.getSizeType()),
                     [&](NodeId index) { return one(element(place, index, item)); });
}

NodeId FunctionLowering::cleanup(NodeId place, QualType type, uint16_t flags, bool isBase) {
  const At at(*this, scopeEnd_);
  const NodeId destruction = destroy(place, type, ir::kScopeEnd, isBase);
  return destruction == 0 ? 0 : emit({.kind = Kind::Cleanup, .flags = flags}, {destruction});
}

/// Whether an object that is deleted as one of its bases goes to an `operator delete` which that
/// base does not know.
static bool hidesItsDeallocation(const CXXRecordDecl* record, const FunctionDecl* deallocation) {
  const auto* member = dyn_cast_or_null<CXXMethodDecl>(deallocation);
  if (member == nullptr || record == nullptr || !record->hasDefinition()) return false;
  return !record->forallBases([&](const CXXRecordDecl* base) {
    const CXXDestructorDecl* destructor = base->getDestructor();
    return destructor == nullptr || !destructor->isVirtual() ||
           declaresSameEntity(base, member->getParent()) ||
           base->isDerivedFrom(member->getParent());
  });
}

bool FunctionLowering::isOwnHeap(const FunctionDecl* function) const {
  return function != nullptr &&
         (!function->isReplaceableGlobalAllocationFunction() || builder_.models().hasOwnHeap());
}

int64_t FunctionLowering::cookieOf(QualType element, bool isSizeWanted) {
  if (!isSizeWanted && builder_.destructorOf(context_.getBaseElementType(element)) == nullptr)
    return 0;
  return std::max<int64_t>(builder_.sizeOf(context_.getSizeType()),
                           context_.getTypeAlignInChars(element).getQuantity());
}

NodeId FunctionLowering::newExpression(const CXXNewExpr* allocation) {
  const QualType pointer = allocation->getType();
  const QualType type = allocation->getAllocatedType();
  const QualType size = context_.getSizeType();
  const Expr* initializer = allocation->getInitializer();
  const FunctionDecl* allocator = allocation->getOperatorNew();
  Nodes steps;
  const std::optional<const Expr*> length = allocation->getArraySize();
  const NodeId count =
      length ? remember(convert(value(*length), size), size, steps) : integer(1, size);

  NodeId memory = 0;
  if (allocator != nullptr && allocator->isReservedGlobalPlacementOperator()) {
    memory = value(allocation->getPlacementArg(0));
  } else if (isOwnHeap(allocator)) {
    const int64_t cookie = length ? cookieOf(type, allocation->doesUsualArrayDeleteWantSize()) : 0;
    NodeId bytes =
        binary(ir::Operator::Multiply, count, integer(builder_.sizeOf(type), size), size);
    if (cookie != 0) bytes = binary(ir::Operator::Add, bytes, integer(cookie, size), size);
    const FunctionDecl* called = builder_.heapFunctionBehind(allocator);
    memory = directCall(
        called,
        allocation->passAlignment()
            ? Nodes{bytes, integer(context_.getTypeAlignInChars(type).getQuantity(), size)}
            : Nodes{bytes},
        called == allocator ? listOf(allocation->placement_arguments())
                            : decltype(listOf(allocation->placement_arguments()))(),
        {});
    if (cookie != 0) {
      memory = remember(offset(memory, cookie), pointer, steps);
      steps.push_back(store(offset(memory, -builder_.sizeOf(size)), count, size));
    }
  } else {
    const bool zeroed = length && isa_and_nonnull<ImplicitValueInitExpr, InitListExpr>(initializer);
    memory = emit(
        {.kind = Kind::New,
         .flags = static_cast<uint16_t>((length ? ir::kArray : 0) | (zeroed ? ir::kZeroed : 0)),
         .type = builder_.type(pointer)},
        {count});
  }
  const NodeId place = remember(memory, pointer, steps);
  const auto* construction = dyn_cast_or_null<CXXConstructExpr>(initializer);
  // The memory goes back if the constructor throws.
  const size_t firstOfBuilding = steps.size();
  const bool givesBack =
      !length && isOwnHeap(allocator) && !allocator->isReservedGlobalPlacementOperator() &&
      allocation->getOperatorDelete() != nullptr && allocation->getNumPlacementArgs() == 0;
  if (givesBack)
    steps.push_back(emit({.kind = Kind::Cleanup, .flags = ir::kOnThrow},
                         {giveBack(allocation->getOperatorDelete(), type, place,
                                   integer(builder_.sizeOf(type), size))}));
  if (!length || isa_and_nonnull<InitListExpr>(initializer))
    steps.push_back(initialize(place, length ? initializer->getType() : type, initializer));
  else if (construction != nullptr && !construction->getConstructor()->isTrivial())
    steps.push_back(countedLoop(count, [&](NodeId index) {
      return construct(element(place, index, type), type, construction);
    }));
  if (givesBack) {
    const NodeId building =
        emit({.kind = Kind::Scope}, llvm::ArrayRef(steps).drop_front(firstOfBuilding));
    steps.truncate(firstOfBuilding);
    steps.push_back(building);
  }
  if (!length && hidesItsDeallocation(type->getAsCXXRecordDecl(), allocation->getOperatorDelete()))
    steps.push_back(emit(
        {.kind = Kind::Unsupported, .name = builder_.string("operator delete of a derived class")},
        {place}));
  steps.push_back(place);
  return sequence(steps);
}

NodeId FunctionLowering::giveBack(const FunctionDecl* function, QualType type, NodeId memory,
                                  NodeId bytes) {
  function = builder_.heapFunctionBehind(function);
  Nodes arguments;
  for (const ParmVarDecl* parameter : function->parameters())
    arguments.push_back(
        parameter->getType()->isAlignValT()
            ? integer(context_.getTypeAlignInChars(type).getQuantity(), parameter->getType())
            : bytes);
  arguments.front() = memory;
  return directCall(function, arguments, {}, {});
}

NodeId FunctionLowering::deleteExpression(const CXXDeleteExpr* release) {
  Nodes steps;
  const QualType type = release->getDestroyedType();
  const NodeId object = remember(value(release->getArgument()), context_.VoidPtrTy, steps);
  const QualType size = context_.getSizeType();
  const bool isOwn = isOwnHeap(release->getOperatorDelete()) && !type.isNull();
  const int64_t cookie =
      isOwn && release->isArrayForm() ? cookieOf(type, release->doesUsualArrayDeleteWantSize()) : 0;
  const CXXDestructorDecl* destructor = type.isNull() ? nullptr : builder_.destructorOf(type);
  Nodes actions;
  NodeId count = integer(1, size);
  if (cookie != 0)
    count = remember(load(offset(object, -builder_.sizeOf(size)), size), size, actions);
  else if (destructor != nullptr && release->isArrayForm())
    count =
        emit({.kind = Kind::Call,
              .type = builder_.type(size),
              .name = builder_.intrinsic("heap::length", size, {context_.getPointerType(type)})},
             {object});
  if (destructor != nullptr && release->isArrayForm())
    actions.push_back(countedLoop(
        count, [&](NodeId index) { return destroy(element(object, index, type), type, 0); }));
  else if (destructor != nullptr)
    actions.push_back(directCall(destructor, {object}, {}, {.isVirtual = destructor->isVirtual()}));
  if (isOwn)
    actions.push_back(giveBack(
        release->getOperatorDelete(), type, offset(object, -cookie),
        binary(ir::Operator::Add,
               binary(ir::Operator::Multiply, count, integer(builder_.sizeOf(type), size), size),
               integer(cookie, size), size)));
  else
    actions.push_back(
        emit({.kind = Kind::Delete, .flags = release->isArrayForm() ? ir::kArray : ir::kNoFlags},
             {object}));
  steps.push_back(
      emit({.kind = Kind::Select}, {convert(object, context_.BoolTy), sequence(actions), 0}));
  return sequence(steps);
}

NodeId FunctionLowering::throwExpression(const CXXThrowExpr* raise) {
  const Expr* thrown = raise->getSubExpr();
  if (thrown == nullptr) return emit({.kind = Kind::Throw});
  builder_.exposeToLibrary(thrown->getType());
  return emit({.kind = Kind::Throw, .type = builder_.type(thrown->getType())},
              {temporary(thrown, SD_Static)});
}

}  // namespace vramscope
