// Expressions.

#include "analyzer/summaries/ranges.h"

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;
using ir::Operator;

/// The steps after which the analysis gives up, beyond the exact ones.
constexpr uint64_t kMaxSteps = 60'000;

/// The offsets of the elements that an index may pick.
Offsets offsetsAt(Interval index, int64_t stride) {
  const Interval bytes = index.apply(Operator::Multiply, {stride, stride});
  if (index.isEmpty() || !Interval{-kAddressSpace, kAddressSpace}.includes(bytes))
    return Offsets::every(stride);
  return Offsets{static_cast<int64_t>(bytes.low)} +
         Offsets::every(stride, static_cast<int64_t>(index.high - index.low) + 1);
}

}  // namespace

Ranges::Ranges(const Surroundings& around, uint64_t exactSteps)
    : program_(around.program),
      summaries_(around.summaries),
      global_(around.global),
      memory_(around.content),
      exactSteps_(exactSteps) {}

bool Ranges::addCall(FunctionId id, llvm::ArrayRef<Possible> arguments) try {
  enter(newContext(id, false), arguments);
  return true;
} catch (const Exhausted&) {
  return false;
}

bool Ranges::addStatement(FunctionId id, ir::NodeId code, llvm::ArrayRef<Possible> slots) try {
  context_ = newContext(id, false);
  llvm::copy(slots, frames_[context_].slots.begin());
  const ir::Node& node = program_.node(code);
  // A loop may be under way, and past its test.
  const bool isLoop = node.kind == Kind::Loop;
  forEachNode(program_, isLoop ? program_.children(node)[1] : code, [&](const ir::Node& one) {
    if (one.kind == Kind::Declare) frames_[context_].slots[one.value] = {};
  });
  visitBody(code, isLoop);
  return true;
} catch (const Exhausted&) {
  return false;
}

llvm::ArrayRef<Ranges::Callee> Ranges::calleesOf(Context context, ir::NodeId call) const {
  const auto found = callees_.find({context, call});
  if (found == callees_.end()) return {};
  return found->second;
}

Span Ranges::argument(Context context, ir::NodeId id) const {
  const Interval range = arguments_.lookup({context, id});
  if (range.isEmpty() || !Interval{0, kAddressSpace}.includes(range)) return {0, Span::kOpen};
  return {static_cast<uint64_t>(range.low), static_cast<uint64_t>(range.high)};
}

Possible Ranges::slot(size_t index) {
  Frame& frame = frames_[context_];
  Possible& address = frame.slots[index];
  if (address.places.empty()) {
    const bool isPrivate = !program_.facts(frame.id).slotEscapes[index];
    address = Possible::at(
        {Pointee::Kind::Own, ++objects_, {}, isPrivate, isPrivate || !frame.isRepeated});
  }
  return address;
}

void Ranges::spend() {
  ++visits_;
  if (steps() > exactSteps_ + kMaxSteps) throw Exhausted();
}

Possible Ranges::visit(ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  if (id == 0 || (isDead_ && !node.has(ir::kHasLabel))) return {};
  spend();
  const ir::Type& type = program_.type(node.type);
  switch (node.kind) {
    case Kind::Integer:
      return {Interval{node.value, node.value}.as(type), {}, type.isAddress() && node.value != 0};
    case Kind::String: return Possible::at({});
    case Kind::Function:
      return Possible::at({Pointee::Kind::Function, program_.findFunction(node.name)});
    case Kind::Local: return slot(node.value);
    case Kind::Global: return global_(node.name);
    case Kind::Field: return visitChild(node, 0) + Offsets{node.value};
    case Kind::DynamicCast:
    case Kind::VirtualBase: return visitChild(node, 0) + Offsets::any();
    case Kind::Index: return visitIndex(node);
    case Kind::Load: {
      const Possible from = visitChild(node, 0);
      if (type.isAddress()) loadedFrom_[id] = from;
      return isBitField(node) ? Possible{Interval::of(type)} : memory_.load(from, type, node.text);
    }
    case Kind::Store: {
      Possible value = visitChild(node, 1);
      const Possible to = visitChild(node, 0);
      assign(node, to, std::move(value));
      return to;
    }
    case Kind::Update: return visitUpdate(node);
    case Kind::Copy: return visitCopy(node);
    case Kind::Zero: memory_.store(visitChild(node, 0), node.value, {{0, 0}}); return {};
    case Kind::SetClass:
      memory_.store(visitChild(node, 0), kPointerBytes, Possible::at({}));
      return {};
    case Kind::Binary: return visitBinary(node);
    case Kind::Convert: {
      const Possible value = visitChild(node, 0);
      if (!type.isAddress() && type.kind != ir::TypeKind::Bool) memory_.escape(value);
      return type.isAddress() ? value.asPointer() : Possible{value.number.as(type)};
    }
    case Kind::New: {
      visitChild(node, 0);
      const auto [object, isNew] = made_.try_emplace({context_, id}, objects_ + 1);
      objects_ += isNew ? 1 : 0;
      const Possible address = Possible::at({Pointee::Kind::Own, object->second});
      memory_.escape(address);
      if (node.has(ir::kZeroed)) memory_.store(address, kAddressSpace, {{0, 0}});
      return address;
    }
    case Kind::Call:
    case Kind::CallIndirect:
    case Kind::CallVirtual: return visitCall(node);
    case Kind::Select: return visitSelect(node);
    case Kind::Loop: visitLoop(node, node.has(ir::kBodyFirst)); return {};
    default: return visitSteps(node);
  }
}

void Ranges::noteBlock(const ir::Node& user, ir::NodeId pointer) {
  const ir::Node& node = program_.node(pointer);
  const std::span<const ir::NodeId> children = program_.children(node);
  const bool testsNull = node.kind == Kind::Binary && node.op == Operator::NotEqual &&
                         program_.node(children[1]).kind == Kind::Integer &&
                         program_.node(children[1]).value == 0;
  if (node.kind == Kind::Convert || testsNull) return noteBlock(user, children[0]);
  if (node.kind != Kind::Load || !program_.type(node.type).isAddress()) return;
  const std::optional<Allocation> made = memory_.blockAt(loadedFrom_.lookup(pointer));
  if (auto& known = blocks_.try_emplace({context_, program_.idOf(user)}, made).first->second;
      known != made)
    known.reset();
}

bool Ranges::isBitField(const ir::Node& access) const {
  const ir::Node& place = program_.node(program_.children(access)[0]);
  return place.kind == Kind::Field && place.has(ir::kBitField);
}

Possible Ranges::visitIndex(const ir::Node& node) {
  const Possible base = visitChild(node, 0);
  return base + offsetsAt(visitChild(node, 1).number, node.value);
}

Possible Ranges::visitBinary(const ir::Node& node) {
  Interval left = visitChild(node, 0).number;
  const Interval right = visitChild(node, 1).number;
  if (node.has(ir::kUnordered)) left = left.hull(visitChild(node, 0).number);
  const ir::Type& type = program_.type(node.type);
  return {left.apply(node.op, right).as(type), {}, type.isAddress()};
}

void Ranges::assign(const ir::Node& node, const Possible& to, Possible value) {
  const ir::Type& type = program_.type(node.type);
  if (isBitField(node))
    return memory_.store(to, static_cast<int64_t>(type.size) + 1, {Interval::all()});
  value.number = value.number.as(type);
  memory_.escape(value);
  // A union may make a pointer of it.
  if (!type.isAddress() && type.size == kPointerBytes && value.number != Interval{0, 0})
    value.isAnywhere = llvm::all_of(to.places, [](const Pointee& one) { return one.at.isExact(); });
  memory_.store(to, static_cast<int64_t>(type.size), value, Interval::of(type),
                program_.idOf(node));
}

Possible Ranges::visitUpdate(const ir::Node& node) {
  const Interval operand = visitChild(node, 1).number;
  const Possible to = visitChild(node, 0);
  const ir::Type& type = program_.type(node.type);
  const Possible old = isBitField(node) ? Possible{Interval::of(type)} : memory_.load(to, type);
  if (type.isAddress()) {
    assign(node, to, old + offsetsAt(operand, node.op == Operator::Add ? node.value : -node.value));
  } else {
    // The operand has the type that the operation is done in, unless it shifts.
    const bool shifts = node.op == Operator::ShiftLeft || node.op == Operator::ShiftRight;
    const ir::Type& wide =
        shifts ? type : program_.type(program_.node(program_.children(node)[1]).type);
    assign(node, to, {old.number.as(wide).apply(node.op, operand).as(wide)});
  }
  return node.has(ir::kPostfix) ? old : to;
}

Possible Ranges::visitCopy(const ir::Node& node) {
  const Possible from = visitChild(node, 1);
  const Possible to = visitChild(node, 0);
  const ir::Type& type = program_.type(node.type);
  if (type.kind != ir::TypeKind::Record) {
    assign(node, to, memory_.load(from, type));
    return to;
  }
  int64_t end = 0;
  const auto passTo = [&](int64_t offset) {
    if (offset > end)
      memory_.store(to + Offsets{end}, offset - end, {Interval::all(), {}, type.hidesPointers});
  };
  for (const ir::Leaf& leaf : type.leaves) {
    const ir::Type& member = program_.type(leaf.type);
    passTo(leaf.offset);
    Possible value = memory_.load(from + Offsets{leaf.offset}, member, leaf.name);
    value.isAnywhere |= type.hidesPointers && !member.isAddress();
    memory_.store(to + Offsets{leaf.offset}, static_cast<int64_t>(member.size), value,
                  Interval::of(member));
    end = std::max(end, static_cast<int64_t>(leaf.offset + member.size));
  }
  passTo(static_cast<int64_t>(type.dataSize));
  return to;
}

}  // namespace vramscope
