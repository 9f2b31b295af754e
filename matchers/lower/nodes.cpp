// Small factories for IR nodes.

#include "matchers/lower/function_lowering.h"
#include "matchers/lower/spelling.h"

namespace vramscope {

using ir::NodeId;

FunctionLowering::At::At(FunctionLowering& lowering, clang::SourceRange range)
    : lowering_(lowering), outer_(lowering.here_) {
  const ir::Position begin = lowering.builder_.position(range.getBegin());
  if (begin.file == 0) return;
  ir::Position end = lowering.builder_.position(range.getEnd());
  if (end.file != begin.file || std::tie(end.line, end.column) < std::tie(begin.line, begin.column))
    end = begin;
  lowering.here_ = {.at = begin, .endLine = end.line, .endColumn = end.column + 1};
}

NodeId FunctionLowering::emit(ir::Node node, llvm::ArrayRef<NodeId> children) {
  node.at = here_.at;
  node.endLine = here_.endLine;
  node.endColumn = here_.endColumn;
  return builder_.node(node, children);
}

NodeId FunctionLowering::integer(int64_t value, QualType type) {
  return emit({.kind = Kind::Integer, .type = builder_.type(type), .value = value});
}

NodeId FunctionLowering::load(NodeId address, QualType type) {
  const ir::TypeId id = builder_.type(type);
  return emit({.kind = Kind::Load, .type = id, .text = builder_.unit().nodes[address].text},
              {address});
}

NodeId FunctionLowering::store(NodeId address, NodeId value, QualType type) {
  return emit({.kind = Kind::Store, .type = builder_.type(type)}, {address, value});
}

NodeId FunctionLowering::convert(NodeId value, QualType type) {
  return emit({.kind = Kind::Convert, .type = builder_.type(type)}, {value});
}

NodeId FunctionLowering::binary(ir::Operator op, NodeId left, NodeId right, QualType type) {
  return emit({.kind = Kind::Binary, .op = op, .type = builder_.type(type)}, {left, right});
}

NodeId FunctionLowering::offset(NodeId address, int64_t bytes) {
  if (bytes == 0) return address;
  return emit({.kind = Kind::Field, .text = builder_.unit().nodes[address].text, .value = bytes},
              {address});
}

NodeId FunctionLowering::element(NodeId address, NodeId index, QualType type) {
  return emit({.kind = Kind::Index,
               .text = builder_.unit().nodes[address].text,
               .value = builder_.sizeOf(type)},
              {address, index});
}

NodeId FunctionLowering::field(NodeId address, const clang::FieldDecl* declaration) {
  builder_.models().noteField(declaration->getParent());
  const uint64_t firstBit =
      declaration->isBitField() ? context_.getFieldOffset(declaration) % CHAR_BIT : 0;
  const unsigned width = declaration->isBitField() ? declaration->getBitWidthValue() : 0;
  const bool isWithinWord = firstBit + width <= 64;
  Nodes children = {address};
  if (declaration->isBitField() && isWithinWord)
    children.push_back(
        integer(static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(width) << firstBit),
                context_.UnsignedLongTy));
  if (!isWithinWord)
    return emit({.kind = Kind::Opaque,
                 .type = builder_.type(context_.getLValueReferenceType(declaration->getType()))},
                {address});
  std::string text = builder_.unit().strings[builder_.unit().nodes[address].text];
  if (!text.empty() && declaration->getIdentifier() != nullptr)
    text += (text == "this" ? "->" : ".") + declaration->getName().str();
  const std::string identity =
      plainName(declaration->getParent()) + "#" + std::to_string(declaration->getFieldIndex());
  return emit({.kind = Kind::Field,
               .flags = declaration->isBitField()             ? ir::kBitField
                        : builder_.isSolePointer(declaration) ? ir::kSole
                                                              : ir::kNoFlags,
               .type = builder_.type(declaration->getType()),
               .name = builder_.string(identity),
               .text = builder_.string(text),
               .value = builder_.offsetOf(declaration)},
              children);
}

NodeId FunctionLowering::sequence(llvm::ArrayRef<NodeId> parts) {
  Nodes kept;
  llvm::copy_if(parts, std::back_inserter(kept), [](NodeId part) { return part != 0; });
  if (kept.size() <= 1) return kept.empty() ? 0 : kept.front();
  return emit({.kind = Kind::Sequence, .text = builder_.unit().nodes[kept.back()].text}, kept);
}

NodeId FunctionLowering::zero(NodeId place, QualType type) {
  if (!isAggregateValue(type)) return store(place, convert(integer(0, context_.IntTy), type), type);
  // An empty class may share its address with a member that is already set.
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && record->isEmpty()) return 0;
  return emit({.kind = Kind::Zero, .value = builder_.sizeOf(type)}, {place});
}

NodeId FunctionLowering::withText(NodeId id, llvm::StringRef text) {
  if (id == 0 || text.empty()) return id;
  const ir::StringId wanted = builder_.string(text);
  std::vector<ir::Node>& nodes = builder_.unit().nodes;
  if (nodes[id].text == wanted) return id;
  if (nodes[id].text != 0) {  // Places are shared between their uses.
    const ir::Node copy = nodes[id];
    nodes.push_back(copy);
    id = nodes.size() - 1;
  }
  nodes[id].text = wanted;
  return id;
}

uint32_t FunctionLowering::addSlot(llvm::StringRef name, QualType type, const Expr* initializer) {
  function_.slots.push_back(
      {builder_.string(name), builder_.type(type), builder_.string(spell(initializer)), here_.at});
  return function_.slots.size() - 1;
}

NodeId FunctionLowering::local(uint32_t slot) {
  return emit({.kind = Kind::Local, .text = function_.slots[slot].name, .value = slot});
}

NodeId FunctionLowering::declare(uint32_t slot) {
  return emit({.kind = Kind::Declare, .value = slot});
}

NodeId FunctionLowering::remember(NodeId value, QualType type, Nodes& steps) {
  const uint32_t slot = addSlot("", type);
  steps.append({declare(slot), store(local(slot), value, type)});
  const std::string text = builder_.unit().strings[builder_.unit().nodes[value].text];
  return withText(load(local(slot), type), text);
}

NodeId FunctionLowering::countedLoop(NodeId count, llvm::function_ref<NodeId(NodeId)> body) {
  const QualType type = context_.getSizeType();
  const uint32_t slot = addSlot("", type);
  const NodeId counter = local(slot);
  const NodeId one = integer(1, type);
  const NodeId step = emit({.kind = Kind::Update, .type = builder_.type(type)}, {counter, one});
  const NodeId test = binary(ir::Operator::Less, load(counter, type), count, context_.BoolTy);
  const NodeId turn = body(load(counter, type));
  return sequence({declare(slot), store(counter, integer(0, type), type),
                   emit({.kind = Kind::Loop, .op = ir::Operator::Less},
                        {test, turn, step, load(counter, type), count, one})});
}

NodeId FunctionLowering::unsupported(const clang::Stmt* statement) {
  Nodes operands;
  const auto* expression = dyn_cast<Expr>(statement);
  // The other children of `co_await` are the compiler's own calls on its operand.
  const size_t written = isa<clang::CoroutineSuspendExpr>(statement) ? 1 : SIZE_MAX;
  for (const clang::Stmt* child : statement->children()) {
    if (operands.size() == written) break;
    const auto* operand = dyn_cast_or_null<Expr>(child);
    if (operand != nullptr && !operand->getType().isNull() && !operand->hasPlaceholderType())
      operands.push_back(value(operand));
  }
  // A compile error is reported where it stands; other constructs only matter if they are reached.
  const bool reported = expression != nullptr && expression->containsErrors();
  QualType type = expression != nullptr ? expression->getType() : QualType();
  if (!type.isNull() && !type->isVoidType() && !expression->hasPlaceholderType() &&
      (expression->isGLValue() || isAggregateValue(type)))
    type = context_.getLValueReferenceType(type);
  return emit({.kind = Kind::Unsupported,
               .type = builder_.type(type),
               .name = reported ? 0 : builder_.string(statement->getStmtClassName())},
              operands);
}

std::optional<int64_t> FunctionLowering::constant(const Expr* expression) const {
  Expr::EvalResult result;
  if (expression->isValueDependent() || !expression->getType()->isIntegralOrEnumerationType() ||
      !expression->EvaluateAsInt(result, context_) ||
      !(result.Val.getInt().isSigned() ? result.Val.getInt().isSignedIntN(64)
                                       : result.Val.getInt().isIntN(64)))
    return std::nullopt;
  // Code that asks `std::is_constant_evaluated` may get both answers in one call.
  if (Expr::EvalResult early; !isa<clang::IntegerLiteral>(expression) &&
                              expression->EvaluateAsInt(early, context_, Expr::SE_NoSideEffects,
                                                        /*InConstantContext=*/true) &&
                              early.Val.getInt() != result.Val.getInt())
    return std::nullopt;
  return result.Val.getInt().extOrTrunc(64).getSExtValue();
}

}  // namespace vramscope
