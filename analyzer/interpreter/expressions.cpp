// Evaluation of the nodes that compute values.

#include <llvm/Support/xxhash.h>

#include <bit>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/machine.h"
#include "support/error.h"

namespace vramscope {
namespace {

using ir::Kind;
using ir::Operator;

/// About ten seconds.
constexpr uint64_t kMaxSteps = 40'000'000;
/// A few thousand of these overflow 32 bits.
constexpr Wide kLargeFactor = 1 << 20;

}  // namespace

Value Machine::evaluate(ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  if (id == 0 || (path_.isFalse() && !node.has(ir::kHasLabel))) return nothing_;
  if (++steps_ > kMaxSteps)
    throw BudgetExceeded("it takes more than " + std::to_string(kMaxSteps) + " steps");
  switch (node.kind) {
    case Kind::Integer: return terms_.constant(node.value, scalar(node.type));
    case Kind::Real: return terms_.real(std::bit_cast<double>(node.value), scalar(node.type));
    case Kind::String: {
      Value& literal = literals_[node.name];
      if (literal == nullptr)
        literal = create({.storage = Storage::Literal,
                          .size = node.value != 0 ? terms_.size(node.value) : nullptr,
                          .fill = terms_.marker(Form::Forgotten),
                          .name = program_.text(node.name)});
      return literal;
    }
    case Kind::Function: return terms_.marker(Form::Function, program_.findFunction(node.name));
    case Kind::Opaque:
    case Kind::Unsupported: return evaluateOpaque(node);
    case Kind::Local: return slotAddress(node.value);
    case Kind::Global: return globalAddress(node.name);
    case Kind::Field: return terms_.advance(evaluateChild(node, 0), node.value);
    case Kind::Index: {
      const Value base = evaluateChild(node, 0);
      const Value index = evaluateChild(node, 1);
      return path_.isFalse() ? nothing_ : terms_.advance(base, index, node.value);
    }
    case Kind::Load: {
      const Value address = evaluateChild(node, 0);
      if (path_.isFalse()) return nothing_;
      noteHostAccess(node, address);
      const Value value = load(address, node.type, node.text);
      return program_.type(node.type).isNumber() ? withName(node, node.text, observe(node, value))
                                                 : value;
    }
    case Kind::Store: return evaluateStore(node);
    case Kind::Update: return evaluateUpdate(node);
    case Kind::Copy: {
      const Value from = evaluateChild(node, 1);
      const Value to = evaluateChild(node, 0);
      if (!path_.isFalse())
        copy(to, from, node.type, program_.node(program_.children(node)[1]).text);
      return to;
    }
    case Kind::Zero: fill(evaluateChild(node, 0), node.value, terms_.size(0)); return nothing_;
    case Kind::Binary:
    case Kind::Distance: {
      const Value left = evaluateChild(node, 0);
      const Value right = evaluateChild(node, 1);
      return path_.isFalse() ? nothing_ : arithmetic(node, left, right, scalar(node.type));
    }
    case Kind::Convert: return convert(node, evaluateChild(node, 0));
    case Kind::Call:
    case Kind::CallIndirect:
    case Kind::CallVirtual: return evaluateCall(node);
    case Kind::SetClass:
      store(evaluateChild(node, 0), terms_.size(Wide{node.type} << 32 | node.value));
      return nothing_;
    case Kind::IsA: return evaluateIsA(node);
    case Kind::Launch: {
      llvm::SmallVector<Value> values;
      for (const ir::NodeId child : program_.children(node)) values.push_back(evaluate(child));
      if (!path_.isFalse()) cuda::launchKernel(*this, node, values);
      return nothing_;
    }
    case Kind::New: return evaluateNew(node);
    case Kind::Delete:
      cuda::releaseHostMemory(*this, node, evaluateChild(node, 0),
                              node.has(ir::kArray) ? "delete[]" : "delete");
      return nothing_;
    case Kind::Declare: declare(node.value); return nothing_;
    default: return evaluateControl(node);
  }
}

Value Machine::slotAddress(size_t slot) {
  if (frame_->slots[slot] == nullptr) declare(slot);  // A jump passed over its declaration.
  return frame_->slots[slot];
}

void Machine::declare(size_t slot) {
  const ir::Slot& declared = frame_->function->slots[slot];
  Value& address = frame_->slots[slot];
  // Most variables are scalars that nothing points to; their objects are used again.
  if (!program_.facts(frame_->id).slotEscapes[slot] &&
      (address != nullptr || !freeScalars_.empty())) {
    if (address == nullptr) {
      address = terms_.address(freeScalars_.back());
      freeScalars_.pop_back();
    }
    Object& object = memory_[address->object];
    object.cells.clear();
    object.born = stamp_;
    return;
  }
  const ir::Type& type = program_.type(declared.type);
  address = create(
      {.isArray = type.kind == ir::TypeKind::Record && type.name == 0,
       .isScalarSlot = !program_.facts(frame_->id).slotEscapes[slot],
       .size = type.size != 0 ? terms_.size(type.size) : nullptr,
       .name = program_.facts(frame_->id).slotEscapes[slot] ? program_.text(declared.name) : ""});
}

Value Machine::evaluateStore(const ir::Node& node) {
  const Mark since = mark();
  Value value = evaluateChild(node, 1);
  const Value address = evaluateChild(node, 0);
  if (path_.isFalse()) return nothing_;
  storesRun_[program_.idOf(node)] = true;
  noteHostAccess(node, address);
  const ir::StringId text = program_.node(program_.children(node)[0]).text;
  if (program_.type(node.type).isNumber()) value = withName(node, text, value);
  // What a call returns is best known by the variable that first receives it.
  if (value->form == Form::Symbol && text != 0 && node.at.file != 0 && mode_ == Mode::Survey)
    nameResult(node, text, value);
  if (node.has(ir::kAccumulates) && loopDepth_ > 0)
    update(address, load(address, node.type, text), value, &node);
  else
    store(address, value);
  nameStored(since, node, value);
  return address;
}

Value Machine::evaluateUpdate(const ir::Node& node) {
  const Value operand = evaluateChild(node, 1);
  const Value address = evaluateChild(node, 0);
  if (path_.isFalse()) return nothing_;
  const ir::Node& target = program_.node(program_.children(node)[0]);
  storesRun_[program_.idOf(node)] = true;
  Value old = load(address, node.type, target.text);
  Value value = nullptr;
  if (program_.type(node.type).isAddress()) {
    value = terms_.advance(old, operand, node.op == Operator::Add ? node.value : -node.value);
  } else {
    old = withName(target, target.text, old);
    const Scalar type = scalar(node.type);
    // The operand has been converted to the type that the operation is done in, unless it shifts.
    const bool shifts = node.op == Operator::ShiftLeft || node.op == Operator::ShiftRight;
    const Scalar wide = !shifts ? operand->type : type.bits < kInt.bits ? kInt : type;
    value = withName(node, target.text,
                     terms_.cast(arithmetic(node, terms_.cast(old, wide), operand, wide), type));
  }
  update(address, old, value, &node);
  return node.has(ir::kPostfix) ? old : address;
}

Value Machine::arithmetic(const ir::Node& node, Value left, Value right, Scalar type) {
  auto garbage = [&] {
    escape(left);
    escape(right);
    return unknownNumber(node, type, "");
  };
  if (left->form >= Form::Undefined || right->form >= Form::Undefined) return garbage();
  if (node.kind == Kind::Distance) {
    const Value steps = terms_.distance(left, right, node.value);
    return steps != nullptr ? terms_.cast(steps, type) : unknownNumber(node, type, "");
  }
  if (node.op >= Operator::Less) return terms_.cast(terms_.comparison(node.op, left, right), type);
  if ((left->points || right->points) && node.op > Operator::Subtract) return garbage();

  const Value result = terms_.binary(node.op, left, right, type);
  if (result->form == Form::Undefined) {
    if (mode_ == Mode::Count && round_ == Round::First && node.at.file != 0 &&
        (~halted_).implies(path_) && workspace_.scenario.hasOwnValues()) {
      const ir::Node& divisor = program_.node(program_.children(node)[1]);
      throw UserError(
          "with these inputs, " + program_.text(node.at.file) + ":" + std::to_string(node.at.line) +
          " divides by zero" +
          (divisor.text != 0
               ? ": " + spellings(program_.text(divisor.text), true).back().text + " is 0"
               : "") +
          "; correct the scenario");
    }
    return garbage();
  }

  const bool grows =
      node.op == Operator::Multiply || node.op == Operator::ShiftLeft || node.op == Operator::Add;
  if (!grows || type.kind == Scalar::Float || type.bits != kInt.bits || node.at.file == 0)
    return result;
  Narrowing narrowing{.when = path_, .left = left, .right = right};
  if (left->isConstant() && right->isConstant()) {
    if (left->number() < 0 || right->number() < 0 ||
        (node.op == Operator::Add && right->number() > kInt.max()))
      return result;
    narrowing.exact = node.op == Operator::Multiply ? left->number() * right->number()
                      : node.op == Operator::Add
                          ? left->number() + right->number()
                          : left->number() << std::min<Wide>(right->number(), 64);
    if (narrowing.exact == result->number()) return result;
  } else if (const Value product = result->bare;
             node.op == Operator::Multiply && result->narrowing == 0 &&
             product->form == Form::Binary && product->op == Operator::Multiply &&
             product->b->isConstant() && product->b->number() >= kLargeFactor) {
    narrowing.left = narrowing.right = product->a;
  } else if (node.op != Operator::Multiply || left->isConstant() || right->isConstant() ||
             result->narrowing != 0 || (result->low > type.min() || result->high < type.max())) {
    return result;
  }
  narrowing.path = pathTo(node);
  history_.narrowings.push_back(narrowing);
  return terms_.withNarrowing(result, history_.narrowings.size() - 1);
}

Value Machine::convert(const ir::Node& node, Value operand) {
  if (operand == nothing_) return operand;
  const Scalar type = scalar(node.type);
  if (operand->form == Form::Undefined)
    return type == kSize ? operand : unknownNumber(node, type, "");
  if (operand->points && type != kBool && type.bits < kSize.bits)
    return unknownNumber(node, type, "");
  const Value result = terms_.cast(operand, type);
  const bool truncates = type.bits == kInt.bits && type.kind != Scalar::Float &&
                         operand->isConstant() && operand->number() > type.max() &&
                         operand->number() <= kLong.max() && operand->type.bits > type.bits &&
                         node.at.file != 0;
  if (!truncates) return result;
  history_.narrowings.push_back({pathTo(node), path_, operand->number(), operand, nullptr});
  return terms_.withNarrowing(result, history_.narrowings.size() - 1);
}

Value Machine::evaluateOpaque(const ir::Node& node) {
  for (const ir::NodeId child : program_.children(node)) {
    const Value operand = evaluate(child);
    if (node.kind != Kind::Unsupported) continue;
    escape(operand);
    if (program_.node(child).kind == Kind::Local) forget(node, operand, kWholeObject);
  }
  if (node.kind == Kind::Unsupported && node.name != 0 && node.at.file != 0)
    reportGap(node, GapKind::Unsupported, program_.text(node.name),
              "this construct (" + program_.text(node.name) + ") is not interpreted");
  return path_.isFalse() ? nothing_ : unknown(node, node.type);
}

Value Machine::evaluateNew(const ir::Node& node) {
  const Value count = evaluateChild(node, 0);
  if (path_.isFalse()) return nothing_;
  const ir::Type& type = program_.type(program_.type(node.type).element);
  return create({.storage = Storage::Heap,
                 .isArray = node.has(ir::kArray),
                 .size = terms_.multiply(terms_.cast(count, kSize), terms_.size(type.size)),
                 .fill = node.has(ir::kZeroed) ? terms_.size(0) : nullptr,
                 .typeKey = type.name != 0 ? llvm::xxh3_64bits(program_.text(type.name)) : 0});
}

}  // namespace vramscope
