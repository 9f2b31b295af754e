// Evaluation of the nodes that compute values.

#include <llvm/Support/xxhash.h>

#include <bit>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ir::Kind;
using ir::Operator;

/// A few thousand of these overflow 32 bits.
constexpr Wide kLargeFactor = 1 << 20;
constexpr Wide kPageBytes = 4096;
/// A larger term is not searched for the constants that it may be.
constexpr uint32_t kMaxWeightOfDefault = 32;

/// The constants that a number is on some paths, as where an option has a default.
llvm::SmallVector<Case, 2> knownCases(Terms& terms, Value number, Cond paths) {
  if (number->isConstant()) return {{paths, number}};
  llvm::SmallVector<Case, 2> known;
  if (number->bare->weight > kMaxWeightOfDefault) return known;
  for (llvm::SmallVector<Value> pending = {number->bare}; !pending.empty();) {
    const Value part = pending.pop_back_val();
    if (part->form == Form::Binary) pending.append({part->a, part->b});
    if (part->form == Form::Cast) pending.push_back(part->a);
    if (part->form != Form::Choice || part->when.isOnData()) continue;
    for (const Cond side : {paths & part->when, paths & ~part->when})
      if (const Value value = side.isFalse() ? number : terms.simplify(number->bare, side);
          value->isConstant())
        known.push_back({side, value});
    break;
  }
  return known;
}

/// The paths on which arithmetic is known to wrap, if there are any.
std::optional<Narrowing> findWrap(Terms& terms, Operator op, Narrowing operands, Scalar type) {
  for (const Case& first : knownCases(terms, operands.left, operands.when)) {
    for (const Case& second : knownCases(terms, operands.right, first.when)) {
      const Wide left = first.value->number();
      const Wide right = second.value->number();
      if (left < 0 || right < 0 || (op == Operator::Add && right > kInt.max())) continue;
      operands.exact = op == Operator::Multiply ? left * right
                       : op == Operator::Add    ? left + right
                                                : left << std::min<Wide>(right, 64);
      operands.when = second.when;
      if (operands.exact > type.max()) return operands;
    }
  }
  return std::nullopt;
}

/// An integer of 128 bits is known only while it fits in 64.
bool isOverWide(const ir::Type& type) {
  return type.size > sizeof(uint64_t) &&
         (type.kind == ir::TypeKind::Signed || type.kind == ir::TypeKind::Unsigned);
}

bool staysInWord(Operator op, Value left, Value right, Scalar type) {
  if (!left->isConstant() || !right->isConstant()) return false;
  const Wide a = left->number();
  const Wide b = right->number();
  const bool shifts = op == Operator::ShiftLeft || op == Operator::ShiftRight;
  if (shifts && b >= kSize.bits) return false;
  Wide exact = op == Operator::Add ? a + b : op == Operator::Subtract ? a - b : 0;
  if ((op == Operator::Multiply || op == Operator::ShiftLeft) &&
      __builtin_mul_overflow(a, shifts ? Wide{1} << b : b, &exact))
    return false;
  return type.wrap(exact) == exact;
}

/// A pointer that was made from a number, or from null, as code does to lay out a buffer.
bool isPlainNumber(Value pointer) {
  return !pointer->points && !pointer->isMarker() && pointer->type.kind != Scalar::Float;
}

Value moved(Terms& terms, Value pointer, Value index, int64_t stride) {
  if (!isPlainNumber(pointer) || !isPlainNumber(index))
    return terms.advance(pointer, index, stride);
  return terms.add(terms.cast(pointer, kSize),
                   terms.multiply(terms.cast(index, kSize), terms.size(kSize.wrap(stride))));
}

}  // namespace

Value Evaluator::evaluate(ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  if (id == 0 || (flow_.isDead() && !node.has(ir::kHasLabel))) return terms_.nothing();
  budget_.spend();

  switch (node.kind) {
    case Kind::Integer: return terms_.constant(node.value, scalar(node.type));
    case Kind::Real: return terms_.real(std::bit_cast<double>(node.value), scalar(node.type));
    case Kind::String: {
      Value& literal = literals_[node.name];
      if (literal == nullptr) literal = store_.literal(program_.text(node.name), node.value);
      return literal;
    }
    case Kind::Function: {
      const FunctionId target = program_.findFunction(node.name);
      const Value address = terms_.marker(Form::Function, target);
      const ir::Function& function = program_.function(target);
      if (!function.isWeak || function.body != 0 || function.origin != ir::Origin::User)
        return address;
      return terms_.choice(
          terms_.truth(inputs_.environment(program_.text(function.name) + " is linked", kBool)),
          address, terms_.size(0));
    }
    case Kind::Opaque:
    case Kind::Unsupported: return evaluateOpaque(node);
    case Kind::Local: return slotAddress(node.value);
    case Kind::Global: return globals_.address(node.name);
    case Kind::Field: {
      const Value base = evaluateChild(node, 0);
      // Without a member's name it is a cast to a base, which keeps null.
      return node.name != 0 && isPlainNumber(base) ? moved(terms_, base, terms_.size(1), node.value)
                                                   : terms_.advance(base, node.value);
    }
    case Kind::Index: {
      const Value base = evaluateChild(node, 0);
      const Value index = evaluateChild(node, 1);
      return flow_.isDead() ? terms_.nothing()
                            : moved(terms_, base, withinArray(node, index), node.value);
    }
    case Kind::Load: {
      const Value address = evaluateChild(node, 0);
      if (flow_.isDead()) return terms_.nothing();
      recorder_.noteHostAccess(node, address, Action::Read);
      stack_.top().access = &node;
      const Value value = fetch(node, address, node.text);
      return program_.type(node.type).isNumber()
                 ? naming_.withName(node, node.text, inputs_.observe(node, value))
                 : value;
    }
    case Kind::Store: return evaluateStore(node);
    case Kind::Update: return evaluateUpdate(node);
    case Kind::Copy: {
      const Value from = evaluateChild(node, 1);
      const Value to = evaluateChild(node, 0);
      if (flow_.isDead()) return to;
      if (program_.type(node.type).dataSize != 0) {
        recorder_.noteHostAccess(node, from, Action::Read);
        recorder_.noteHostAccess(node, to, Action::Write);
      }
      stack_.top().access = &node;
      store_.copy(to, from, node.type, program_.node(program_.children(node)[1]).text);
      return to;
    }
    case Kind::Zero:
      store_.fill(evaluateChild(node, 0), node.value, terms_.size(0));
      return terms_.nothing();
    case Kind::Binary:
    case Kind::Distance: return evaluateBinary(node);
    case Kind::Convert: return convert(node, evaluateChild(node, 0));
    case Kind::Call:
    case Kind::CallIndirect:
    case Kind::CallVirtual: return calls_.evaluateCall(node);
    case Kind::SetClass: {
      const Value object = evaluateChild(node, 0);
      if (node.has(ir::kLayout)) {
        store_.setLayout(object, node.type, node.value);
        return terms_.nothing();
      }
      store_.setClass(object, node.type, node.value);
      calls_.allowForOverriders(node, object);
      return terms_.nothing();
    }
    case Kind::DynamicCast:
    case Kind::VirtualBase: return calls_.evaluateCast(node);
    case Kind::Launch: {
      const llvm::SmallVector<Value> values = evaluateOperands(node);
      if (!flow_.isDead()) cuda::launchKernel(models_, node, values);
      return terms_.nothing();
    }
    case Kind::New: return evaluateNew(node);
    case Kind::Delete:
      cuda::releaseHostMemory(models_, node, evaluateChild(node, 0),
                              node.has(ir::kArray) ? "delete[]" : "delete");
      return terms_.nothing();
    case Kind::Declare: declare(node.value); return terms_.nothing();
    default: return evaluateControl(node);
  }
}

/// A correct program keeps an index within its array, or one past it; so an unknown one cannot lead
/// to the members beside the array.
Value Evaluator::withinArray(const ir::Node& node, Value index) {
  const ir::Node& base = program_.node(program_.children(node)[0]);
  const ir::Type& array = program_.type(base.type);
  if ((base.kind != Kind::Field && base.kind != Kind::Index) ||
      array.kind != ir::TypeKind::Record || array.name != 0 || node.value <= 0 || index->isMarker())
    return index;
  const Wide length = array.size / node.value;
  if (length <= 1 || (index->low >= 0 && index->high <= length) || store_.variesNow(index->bare))
    return index;
  return terms_.binary(Operator::Remainder, terms_.cast(index->bare, kSize),
                       terms_.size(length + 1), kSize);
}

Value Evaluator::slotAddress(size_t slot) {
  if (stack_.top().slots[slot] == nullptr) declare(slot);  // A jump passed over its declaration.
  return stack_.top().slots[slot];
}

void Evaluator::declare(size_t slot) {
  const ir::Slot& declared = stack_.top().function->slots[slot];
  Value& address = stack_.top().slots[slot];
  // Most variables are scalars that nothing points to; their objects are used again.
  if (!program_.facts(stack_.top().id).slotEscapes[slot] &&
      (address != nullptr || !freeScalars_.empty())) {
    if (address == nullptr) {
      address = terms_.address(freeScalars_.back());
      freeScalars_.pop_back();
    }
    Object& object = memory_.edit(address->object);
    object.cells.clear();
    object.ranges.clear();
    object.born = memory_.stamp();
    store_.derivations().forget(address->object);
    return;
  }
  if (address != nullptr) endScope(address, program_.node(stack_.top().function->body));
  const ir::Type& type = program_.type(declared.type);
  address = store_.create({.isArray = type.kind == ir::TypeKind::Record && type.name == 0,
                           .isScalarSlot = !program_.facts(stack_.top().id).slotEscapes[slot],
                           .type = declared.type,
                           .size = type.size != 0 ? terms_.size(type.size) : nullptr,
                           .name = program_.facts(stack_.top().id).slotEscapes[slot]
                                       ? program_.text(declared.name)
                                       : ""});
}

void Evaluator::releaseSlots(const Activation& frame) {
  for (const auto [slot, address] : llvm::enumerate(frame.slots)) {
    if (address == nullptr) continue;
    if (!program_.facts(frame.id).slotEscapes[slot]) {
      freeScalars_.push_back(address->object);
      continue;
    }
    endScope(address, program_.node(frame.function->body));
    if (memory_[address->object].exposed) memory_.edit(address->object).exposed = false;
  }
}

void Evaluator::endScope(Value variable, const ir::Node& body) {
  if (!memory_[variable->object].queued || flow_.isDead()) return;
  Occurrence& release = recorder_.record(body, Action::Release);
  release.what = "scope";
  release.pointer = variable;
}

llvm::SmallVector<Value> Evaluator::evaluateOperands(const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  const bool builds = !children.empty() && program_.node(children.back()).kind == Kind::Initializer;
  llvm::SmallVector<Value> values(children.size() - (builds ? 1 : 0));
  for (size_t turn = 0; turn < children.size(); ++turn)
    if (const size_t index = node.operandAt(turn); index < values.size())
      values[index] = evaluate(children[index]);
  return values;
}

Value Evaluator::evaluateBinary(const ir::Node& node) {
  Value left = evaluateChild(node, 0);
  const Value right = evaluateChild(node, 1);
  if (flow_.isDead()) return terms_.nothing();
  if (node.has(ir::kUnordered))
    if (const Value later = evaluateChild(node, 0);
        terms_.resolve(later, flow_.path())->bare != terms_.resolve(left, flow_.path())->bare)
      left = terms_.choice(terms_.truth(terms_.symbol(
                               {.name = "it is read last", .source = Source::Derived}, kBool)),
                           later, left);
  // Code that compares a variable with itself asks whether it is a NaN.
  if (const auto textOf =
          [&](size_t side) { return program_.node(program_.children(node)[side]).text; };
      (node.op == ir::Operator::Equal || node.op == ir::Operator::NotEqual) &&
      left->type.kind == Scalar::Float && !left->isKnown() && textOf(0) != 0 &&
      textOf(0) == textOf(1))
    return inputs_.unknown(node, node.type);
  return arithmetic(node, left, right, scalar(node.type));
}

Value Evaluator::evaluateStore(const ir::Node& node) {
  const Naming::Mark since = naming_.mark();
  Value value = evaluateChild(node, 1);
  const Value address = evaluateChild(node, 0);
  if (flow_.isDead()) return terms_.nothing();
  recorder_.noteHostAccess(node, address, Action::Write);
  const ir::StringId text = program_.node(program_.children(node)[0]).text;
  if (program_.type(node.type).isNumber()) value = naming_.withName(node, text, value);
  inputs_.observeStore(node, text, value);
  const Value before =
      node.has(ir::kAccumulates) && store_.loops().depth > 0 ? fetch(node, address, text) : nullptr;
  assign(node, address, before, value);
  naming_.nameStored(since, node, value);
  return address;
}

Value Evaluator::evaluateUpdate(const ir::Node& node) {
  const Value operand = evaluateChild(node, 1);
  const Value address = evaluateChild(node, 0);
  if (flow_.isDead()) return terms_.nothing();
  const ir::Node& target = program_.node(program_.children(node)[0]);
  recorder_.noteHostAccess(node, address, Action::Write);
  stack_.top().access = &node;
  const auto commutes = store_.commute(node.has(ir::kDiscarded) && isAdditive(node.op) &&
                                       program_.type(node.type).isNumber());
  Value old = fetch(node, address, target.text);
  Value value = nullptr;
  if (program_.type(node.type).isAddress()) {
    value = moved(terms_, old, operand, node.op == Operator::Add ? node.value : -node.value);
  } else {
    old = naming_.withName(target, target.text, old);
    const Scalar type = scalar(node.type);
    // The operand has been converted to the type that the operation is done in, unless it shifts.
    const bool shifts = node.op == Operator::ShiftLeft || node.op == Operator::ShiftRight;
    const Scalar wide = !shifts ? operand->type : type.bits < kInt.bits ? kInt : type;
    value = naming_.withName(
        node, target.text,
        terms_.cast(arithmetic(node, terms_.cast(old, wide), operand, wide), type));
  }
  assign(node, address, old, value);
  return node.has(ir::kPostfix) ? old : address;
}

/// Each unknown pointer has an object of its own, but may be another unknown one, or a global's
/// address.
Cond Evaluator::coincide(const ir::Node& node, Value left, Value right) {
  const auto isForeign = [&](Value one) {
    return memory_[one->object].storage == Storage::External;
  };
  // A pointer that a summary made unknown may still be what it was.
  const auto isLost = [&](Value one) {
    return memory_[one->object].aliasSet != 0 || (memory_[one->object].fill != nullptr &&
                                                  memory_[one->object].fill->form == Form::Havoc &&
                                                  memory_[one->object].fill->value != 0);
  };
  const auto mayBe = [&](Value a, Value b) {
    if (a->form != Form::Address) return false;
    if (b->form != Form::Address) return b->form == Form::Function && isForeign(a);
    return a->object != b->object && isForeign(a) &&
           (isForeign(b) || memory_[b->object].storage == Storage::Global || isLost(a) ||
            memory_[b->object].exposed);
  };
  if (llvm::none_of(terms_.addressesIn(left), isForeign) &&
      llvm::none_of(terms_.addressesIn(right), isForeign))
    return {};
  const auto spelling = [&](size_t side) {
    const std::string text = stack_.outermostSpelling(program_.children(node)[side], false);
    return text.empty() ? "a pointer" : text;
  };
  Cond same;
  for (const Case& one : terms_.cases(left, Cond::of(true)))
    for (const Case& other : terms_.cases(right, one.when)) {
      Value a = one.value;
      Value b = other.value;
      if (!mayBe(a, b) && !mayBe(b, a)) continue;
      if (a->object > b->object) std::swap(a, b);
      const std::tuple key(a, b, mix(memory_[a->object].origin, memory_[b->object].origin));
      if (a->varies || b->varies || !coincidences_.contains(key))
        coincidences_[key] =
            terms_.truth(inputs_.number(node, kBool, spelling(0) + " is " + spelling(1)));
      same |= other.when & coincidences_[key];
    }
  return same;
}

std::optional<Cond> Evaluator::liesBelow(Value left, Value right) {
  const auto isOwn = [&](Value one) {
    return one->form == Form::Address && memory_[one->object].storage != Storage::External &&
           one->a == nullptr && one->value == 0;
  };
  if (!left->points || !right->points) return std::nullopt;
  for (Value* side : {&left, &right}) *side = terms_.resolve(*side, flow_.path())->bare;
  if (!isOwn(left) || !isOwn(right) || left->object == right->object) return std::nullopt;
  return left->object < right->object ? terms_.less(left, right) : ~terms_.less(right, left);
}

Value Evaluator::arithmetic(const ir::Node& node, Value left, Value right, Scalar type) {
  auto garbage = [&] {
    store_.escape(left);
    store_.escape(right);
    store_.exposeAll({left, right});
    return inputs_.number(node, type, "");
  };
  // The bits of a word that was never written may be given their values one by one.
  if (left->form == Form::Undefined && (node.op == Operator::BitAnd || node.op == Operator::BitOr))
    left = inputs_.number(node, type, "");
  if (left->isMarker() || right->isMarker()) return garbage();
  if (node.kind == Kind::Distance) {
    const Value steps =
        isPlainNumber(left) && isPlainNumber(right) && node.value > 0
            ? terms_.binary(Operator::Divide,
                            terms_.subtract(terms_.cast(left, kLong), terms_.cast(right, kLong)),
                            terms_.constant(node.value, kLong), kLong)
            : terms_.distance(left, right, node.value);
    if (steps != nullptr) return terms_.cast(steps, type);
    // With the distance between two blocks, either leads to the other.
    for (const Value pointer : {left, right})
      for (const Value address : terms_.addressesIn(pointer))
        if (memory_[address->object].storage == Storage::Block) store_.escape(address);
    return inputs_.number(node, type, "");
  }
  // A test of alignment keeps too little of an address to make it again.
  if (left->points && right->isConstant() && right->number() <= kPageBytes && right->number() > 0 &&
      (node.op == Operator::Remainder || node.op == Operator::BitAnd))
    return terms_.binary(node.op, inputs_.number(node, type, "address"), right, type);
  if (isComparison(node.op)) {
    if (left->isConstant() || right->isConstant()) recorder_.noteTest(left->points ? left : right);
    const bool equal = node.op == Operator::Equal;
    if (left->points && right->points && (equal || node.op == Operator::NotEqual))
      if (const Cond same = coincide(node, left, right); !same.isFalse()) {
        const Cond holds = same | terms_.truth(terms_.comparison(Operator::Equal, left, right));
        return terms_.cast(terms_.boolean(equal ? holds : ~holds), type);
      }
    if (const std::optional<Cond> isBelow =
            equal || node.op == Operator::NotEqual ? std::nullopt : liesBelow(left, right)) {
      const bool asksBelow = node.op == Operator::Less || node.op == Operator::LessEqual;
      return terms_.cast(terms_.boolean(asksBelow ? *isBelow : ~*isBelow), type);
    }
    return terms_.cast(terms_.comparison(node.op, left, right), type);
  }
  if ((left->points || right->points) && !isAdditive(node.op)) return garbage();

  if (isOverWide(program_.type(node.type)) && !staysInWord(node.op, left, right, type))
    return garbage();

  const Value result = terms_.binary(node.op, left, right, type);
  if (result->form == Form::Undefined) {
    if (recorder_.scope().round == Round::First && node.at.file != 0 &&
        (~flow_.halted()).implies(flow_.path()))
      inputs_.rejectDivision(node);
    return garbage();
  }

  const bool grows =
      node.op == Operator::Multiply || node.op == Operator::ShiftLeft || node.op == Operator::Add;
  if (!grows || type.kind == Scalar::Float || type.bits != kInt.bits || node.at.file == 0)
    return result;
  Narrowing narrowing{.when = flow_.path(), .left = left, .right = right};
  if (const std::optional<Narrowing> sure = findWrap(terms_, node.op, narrowing, type)) {
    narrowing = *sure;
  } else if (const Value product = result->bare;
             node.op == Operator::Multiply && result->narrowing == 0 &&
             product->form == Form::Binary && product->op == Operator::Multiply &&
             product->b->isConstant() && product->b->number() >= kLargeFactor) {
    narrowing.left = narrowing.right = product->a;
  } else if (node.op != Operator::Multiply || left->isConstant() || right->isConstant() ||
             result->narrowing != 0 || (result->low > type.min() || result->high < type.max())) {
    return result;
  }
  return terms_.withNarrowing(result, recorder_.noteNarrowing(node, narrowing));
}

Value Evaluator::convert(const ir::Node& node, Value operand) {
  if (operand == terms_.nothing()) return operand;
  const Scalar type = scalar(node.type);
  if (operand->form == Form::Undefined)
    return type == kSize ? operand : inputs_.number(node, type, "");
  if (type == kBool) recorder_.noteTest(operand);
  if ((operand->points && type != kBool && type.bits < kSize.bits) ||
      (isOverWide(program_.type(node.type)) &&
       (operand->type.kind == Scalar::Float || operand->low < type.min() ||
        operand->high > type.max())))
    return inputs_.number(node, type, "");
  const Value result = terms_.cast(operand, type);
  if (type.bits != kInt.bits || type.kind == Scalar::Float || operand->type.bits <= type.bits ||
      operand->type.kind == Scalar::Float || operand->high <= type.max() || node.at.file == 0)
    return result;
  Narrowing narrowing{.when = flow_.path(), .left = operand};
  for (const Case& known : knownCases(terms_, operand, flow_.path()))
    if (known.value->number() > type.max() && known.value->number() <= kLong.max())
      narrowing = {.when = known.when, .exact = known.value->number(), .left = operand};
  const bool isSize = operand->is(Form::Symbol)
                          ? terms_.symbolOf(operand).source == Source::Parameter
                          : operand->is(Form::Binary) && operand->bare->op == Operator::Multiply;
  if (!narrowing.exact &&
      (!isSize || operand->narrowing != 0 || operand->fromData || !policy_.keepsEvidence))
    return result;
  return terms_.withNarrowing(result, recorder_.noteNarrowing(node, narrowing));
}

Value Evaluator::evaluateOpaque(const ir::Node& node) {
  for (const ir::NodeId child : program_.children(node)) {
    const Value operand = evaluate(child);
    if (node.kind != Kind::Unsupported) continue;
    store_.escape(operand);
    if (program_.node(child).kind == Kind::Local) store_.havoc(node, operand, kWholeObject);
  }
  if (node.kind == Kind::Unsupported && node.name != 0 && node.at.file != 0)
    recorder_.reportGap(node, GapKind::Unsupported, program_.text(node.name),
                        "this construct (" + program_.text(node.name) + ") is not interpreted");
  return flow_.isDead() ? terms_.nothing() : inputs_.unknown(node, node.type);
}

Value Evaluator::evaluateNew(const ir::Node& node) {
  const Value count = evaluateChild(node, 0);
  if (flow_.isDead()) return terms_.nothing();
  const ir::Type& type = program_.type(program_.type(node.type).element);
  checkHostSize(models_, node, terms_.cast(count, kSize), type.size);
  return store_.create(
      {.storage = Storage::Heap,
       .isArray = node.has(ir::kArray),
       .type = program_.type(node.type).element,
       .size = terms_.multiply(terms_.cast(count, kSize), terms_.size(type.size)),
       .fill = node.has(ir::kZeroed) ? terms_.size(0) : nullptr,
       .typeKey = type.name != 0 ? llvm::xxh3_64bits(program_.text(type.name)) : 0});
}

}  // namespace vramscope
