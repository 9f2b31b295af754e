#include "analyzer/summaries/ranges.h"

namespace vramscope {
namespace {

using ir::Kind;
using ir::Operator;

/// What a value in `range` may be once it has an integer type.
Span fitted(Span range, const ir::Type& type) {
  if (!type.isNumber() || type.kind == ir::TypeKind::Float) return Ranges::kAny;
  const Wide most = Scalar::of(type).max();
  if (range.high != Span::kOpen && range.high <= most) return range;
  return type.kind == ir::TypeKind::Signed ? Ranges::kAny : Span{0, static_cast<uint64_t>(most)};
}

}  // namespace

Ranges::Ranges(const Program& program, FunctionId id, llvm::ArrayRef<Span> arguments)
    : program_(program), function_(program.function(id)), variables_(function_.slots.size()) {
  scan(function_.body, nullptr);
  for (auto [variable, range] :
       llvm::zip(variables_, arguments.take_front(function_.parameterCount)))
    if (variable.writes + variable.escapes == 0) variable.range = range;
}

void Ranges::scan(ir::NodeId id, const ir::Node* access) {
  const ir::Node& node = program_.node(id);
  const std::span<const ir::NodeId> children = program_.children(node);
  if (node.kind == Kind::Local) {
    Variable& variable = variables_[node.value];
    variable.escapes += access == nullptr ? 1 : 0;
    variable.writes += access != nullptr && access->kind != Kind::Load ? 1 : 0;
    if (access != nullptr && access->kind == Kind::Store)
      variable.value = program_.children(*access)[1];
  }
  if (node.kind == Kind::Loop && children.size() > 3 &&
      (node.op == Operator::Less || node.op == Operator::LessEqual) &&
      program_.node(children[5]).kind == Kind::Integer && program_.node(children[5]).value == 1)
    if (Variable* counter = loadedBy(children[3])) counter->loop = &node;
  const bool accesses = llvm::is_contained({Kind::Load, Kind::Store, Kind::Update}, node.kind);
  for (const auto [index, child] : llvm::enumerate(children))
    scan(child, index != 0                 ? nullptr
                : accesses                 ? &node
                : node.kind == Kind::Field ? access
                                           : nullptr);
}

Ranges::Variable* Ranges::loadedBy(ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  if (node.kind == Kind::Convert) return loadedBy(program_.children(node)[0]);
  const ir::Node& place = program_.node(node.kind == Kind::Load ? program_.children(node)[0] : 0);
  return place.kind == Kind::Local ? &variables_[place.value] : nullptr;
}

Span Ranges::ofVariable(Variable& variable, bool isParameter) {
  if (variable.range) return *variable.range;
  variable.range = kAny;
  if (isParameter || variable.escapes != 0 || variable.value == 0) return kAny;
  const Span first = of(variable.value);
  // A counter is written where it is declared, and by its loop's step.
  if (variable.writes == 1)
    variable.range = first;
  else if (variable.writes == 2 && variable.loop != nullptr && first.high != Span::kOpen)
    variable.range = first.hull(of(program_.children(*variable.loop)[4]) + Span{0, 1});
  return *variable.range;
}

uint64_t Ranges::turnsOf(const ir::Node& loop) {
  const Variable* counter = loop.childCount > 3 ? loadedBy(program_.children(loop)[3]) : nullptr;
  if (counter == nullptr || counter->loop != &loop) return Span::kOpen;
  const Span values = of(program_.children(loop)[3]);
  const Span bound = of(program_.children(loop)[4]);
  const bool isFollowed = counter->writes == 2 && counter->escapes == 0 && counter->range &&
                          values.high != Span::kOpen && values.high == counter->range->high;
  if (!isFollowed) return Span::kOpen;
  return (bound + Span::of(loop.op == Operator::LessEqual ? 1 : 0) - values).high;
}

Span Ranges::ofBinary(const ir::Node& node) {
  if (isComparison(node.op)) return {0, 1};
  const Span a = of(program_.children(node)[0]);
  const Span b = of(program_.children(node)[1]);
  const bool isUnsigned = program_.type(node.type).kind == ir::TypeKind::Unsigned;
  if (node.op == Operator::BitAnd) return {0, std::min(a.high, b.high)};
  if (node.op == Operator::Remainder && b.high != Span::kOpen && b.high != 0 &&
      (isUnsigned || a.high != Span::kOpen))
    return {0, std::min(a.high, b.high - 1)};
  if (a.high == Span::kOpen || b.high == Span::kOpen) return kAny;
  constexpr uint64_t kBits = 64;
  switch (node.op) {
    case Operator::Add: return a + b;
    case Operator::Multiply: return a * b;
    case Operator::Subtract: return a.low >= b.high ? a - b : kAny;
    case Operator::Divide:
      return {a.low / std::max<uint64_t>(b.high, 1), a.high / std::max<uint64_t>(b.low, 1)};
    case Operator::ShiftLeft:
      return b.high < kBits ? a * Span{uint64_t{1} << b.low, uint64_t{1} << b.high} : kAny;
    case Operator::ShiftRight:
      return b.high < kBits ? Span{a.low >> b.high, a.high >> b.low} : kAny;
    default: return kAny;
  }
}

Span Ranges::of(ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  const std::span<const ir::NodeId> children = program_.children(node);
  const ir::Type& type = program_.type(node.type);
  switch (node.kind) {
    case Kind::Integer: return fitted(node.value >= 0 ? Span::of(node.value) : kAny, type);
    case Kind::Convert: return fitted(of(children[0]), type);
    case Kind::Binary: return fitted(ofBinary(node), type);
    case Kind::Select: return of(children[1]).hull(of(children[2]));
    case Kind::Sequence:
    case Kind::Scope: return children.empty() ? kAny : of(children.back());
    case Kind::Load: {
      Variable* variable = loadedBy(id);
      if (variable == nullptr) return fitted(kAny, type);
      const auto slot = variable - variables_.data();
      return fitted(ofVariable(*variable, slot < function_.parameterCount), type);
    }
    default: return kAny;
  }
}

}  // namespace vramscope
