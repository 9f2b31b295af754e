// The values and the memory of one thread of a kernel.

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

#include "rules/kernels/reader.h"

namespace vramscope::kernels {
namespace {

using ir::Operator;

constexpr Wide kMostThreadsInBlock = 1024;
constexpr Wide kWarp = 32;

}  // namespace

Reader::Datum Reader::fromHost(Value value, const ir::Type& type) {
  const Run& run = host_.evidence().survey;
  const Cond usual = launch_.when & run.history.usualPath;
  const Cond when = usual.isFalse() ? launch_.when : usual;
  if (value->isMarker()) return unknown(type);
  if (!value->points) {
    if (value->type.kind == Scalar::Float) return unknown(type);
    return {host_.ofHost(run.terms.simplify(value, when))};
  }
  const llvm::SmallVector<Case, 2> targets = targetsOf(run, value, when);
  Datum pointer{0, In::Elsewhere};
  for (const Case& target : targets) {
    pointer = {host_.offsetOf(target.value), In::Buffer, static_cast<unsigned>(buffers_.size())};
    buffers_.push_back(target.value);
    if (targets.size() > 1) lose(std::exchange(pointer, {0, In::Elsewhere}));
  }
  return pointer;
}

Reader::Datum Reader::place(const KernelCall::Bytes& bytes) {
  const unsigned variable = ++variables_;
  for (const auto [offset, value] : bytes) cells_[{variable, offset}] = fromHost(value, {});
  return {0, In::Variable, variable};
}

void Reader::shapeThreads() {
  FormulaId threads = 1;
  for (const bool isGrid : {true, false}) {
    const Datum extents = builtIns_[isGrid ? "gridDim" : "blockDim"] =
        place(isGrid ? launch_.kernel->grid : launch_.kernel->block);
    const Datum indexes = builtIns_[isGrid ? "blockIdx" : "threadIdx"] = place({});
    for (const int64_t offset : {0, 4, 8}) {
      const FormulaId extent =
          cells_.try_emplace({extents.index, offset}, unknown({})).first->second.number;
      const FormulaId index = formulas_.fresh(0, kInt.max());
      cells_[{indexes.index, offset}] = {extent == 1 ? 0 : index};
      work_.indexes.push_back(index);
      work_.exists = formulas_.both(work_.exists, formulas_.less(index, extent));
      if (!isGrid) threads = formulas_.times(threads, extent);
    }
  }
  work_.exists = formulas_.both(work_.exists,
                                formulas_.less(threads, formulas_.number(kMostThreadsInBlock + 1)));
  cells_[{(builtIns_["warpSize"] = place({})).index, 0}] = {formulas_.number(kWarp)};
}

Reader::Datum Reader::global(const ir::Node& node) {
  const ir::Global* variable = kernel_.module->globals.lookup(node.name);
  const auto builtIn =
      variable != nullptr ? builtIns_.find(code_.strings[variable->name]) : builtIns_.end();
  return builtIn != builtIns_.end() ? builtIn->second : Datum{0, In::Elsewhere};
}

Reader::Datum Reader::moved(Datum address, FormulaId bytes) {
  address.number = formulas_.add(address.number, bytes);
  return address;
}

void Reader::withEach(Datum pointer, llvm::function_ref<void(Datum)> use) {
  const auto [test, then, otherwise] = choices_[pointer.index];
  for (const auto [holds, target] :
       {std::pair(test, then), {formulas_.negation(test), otherwise}}) {
    const llvm::SaveAndRestore narrowed(path_, formulas_.both(path_, holds));
    use(moved(target, pointer.number));
  }
}

Reader::Datum Reader::load(const ir::Node& node, Datum address, const ir::Type& type) {
  if (address.in == In::Either) {
    llvm::SmallVector<Datum, 2> found;
    withEach(address, [&](Datum one) { found.push_back(load(node, one, type)); });
    return merge(choices_[address.index].test, found[0], found[1]);
  }
  note(node, address, type.size, kReads);
  if (address.in != In::Variable) return unknown(type);
  const std::optional<Wide> offset = formulas_.valueOf(address.number);
  if (!offset) {
    if (type.isAddress()) lose(address);
    return unknown(type);
  }
  const auto cell = cells_.find({address.index, static_cast<int64_t>(*offset)});
  return cell != cells_.end() ? cell->second : unknown(type);
}

void Reader::store(const ir::Node& node, Datum address, uint64_t bytes, Datum value) {
  if (address.in == In::Either)
    return withEach(address, [&](Datum one) { store(node, one, bytes, value); });
  note(node, address, bytes, kWrites);
  const std::optional<Wide> offset = formulas_.valueOf(address.number);
  if (address.in != In::Variable || !offset) {
    lose(value);
    if (address.in == In::Variable) lose(address);
    return;
  }
  const auto [cell, isNew] =
      cells_.try_emplace({address.index, static_cast<int64_t>(*offset)}, value);
  if (!isNew) {
    const Datum merged = merge(path_, value, cell->second);
    cells_[{address.index, static_cast<int64_t>(*offset)}] = merged;
  }
}

void Reader::copy(const ir::Node& node, Datum to, Datum from, uint64_t bytes) {
  note(node, from, bytes, kReads);
  note(node, to, bytes, kWrites);
  for (const Datum side : {from, to})
    if (side.in == In::Either && choices_[side.index].then.in == In::Variable) lose(side);
  const std::optional<Wide> source =
      from.in == In::Variable ? formulas_.valueOf(from.number) : std::nullopt;
  const std::optional<Wide> target =
      to.in == In::Variable ? formulas_.valueOf(to.number) : std::nullopt;
  std::vector<std::pair<int64_t, Datum>> copied;
  for (const auto& [key, value] : llvm::make_range(cells_.lower_bound({from.index, INT64_MIN}),
                                                   cells_.lower_bound({from.index + 1, INT64_MIN})))
    if (from.in == In::Variable &&
        (!source || (key.second >= *source && key.second < *source + bytes)))
      copied.emplace_back(key.second - source.value_or(0), value);
  if (target)
    forget(to.index, static_cast<int64_t>(*target), static_cast<int64_t>(*target + bytes));
  else if (to.in == In::Variable)
    lose(to);
  for (const auto& [offset, value] : copied)
    if (source && target)
      cells_[{to.index, static_cast<int64_t>(*target) + offset}] = value;
    else
      lose(value);
}

void Reader::note(const ir::Node& node, Datum address, uint64_t bytes, unsigned use) {
  if (address.in == In::Either) withEach(address, [&](Datum one) { note(node, one, bytes, use); });
  const FormulaId when = formulas_.both(outer_, path_);
  if (address.in != In::Buffer || when == 0) return;
  work_.accesses.push_back({.buffer = buffers_[address.index]->object,
                            .given = buffers_[address.index],
                            .reads = (use & kReads) != 0,
                            .writes = (use & kWrites) != 0,
                            .isAtomic = (use & kAtomic) != 0,
                            .isMade = true,
                            .when = when,
                            .offset = address.number,
                            .bytes = formulas_.number(bytes),
                            .at = {code_.strings[node.at.file], node.at.line, node.at.column}});
}

void Reader::lose(Datum pointer, bool onlyReads) {
  if (pointer.in == In::Either) withEach(pointer, [&](Datum one) { lose(one, onlyReads); });
  if (pointer.in == In::Buffer)
    work_.accesses.push_back({.buffer = buffers_[pointer.index]->object,
                              .given = buffers_[pointer.index],
                              .reads = true,
                              .writes = !onlyReads});
  if (pointer.in != In::Variable) return;
  const Cells held(cells_.lower_bound({pointer.index, INT64_MIN}),
                   cells_.lower_bound({pointer.index + 1, INT64_MIN}));
  for (const auto& [key, value] : held) cells_.erase(key);
  for (const auto& [key, value] : held) lose(value);
  if (onlyReads) cells_.insert(held.begin(), held.end());
}

void Reader::forget(unsigned variable, int64_t begin, int64_t end) {
  const Cells held(cells_.lower_bound({variable, begin}), cells_.lower_bound({variable, end}));
  for (const auto& [key, value] : held) {
    cells_.erase(key);
    // The paths that are not here still have it.
    if (path_ != 1 && (value.in == In::Buffer || value.in == In::Either)) lose(value);
  }
}

Reader::Datum Reader::merge(FormulaId test, Datum then, Datum otherwise) {
  if (const std::optional<Wide> known = formulas_.valueOf(test))
    return known != 0 ? then : otherwise;
  if (then.in == otherwise.in && (then.in == In::Nothing || then.index == otherwise.index))
    return {formulas_.choose(test, then.number, otherwise.number), then.in, then.index};
  if (then.in == otherwise.in && (then.in == In::Variable || then.in == In::Buffer)) {
    choices_.push_back({test, then, otherwise});
    return {0, In::Either, static_cast<unsigned>(choices_.size() - 1)};
  }
  lose(then);
  lose(otherwise);
  return {0, In::Elsewhere};
}

Reader::Datum Reader::unknown(const ir::Type& type) {
  return {formulas_.fresh(kLong.min(), kLong.max()),
          type.isAddress() ? In::Elsewhere : In::Nothing};
}

FormulaId Reader::truth(Datum value) {
  if (value.in == In::Nothing) return formulas_.choose(value.number, 1, 0);
  return value.in == In::Elsewhere ? formulas_.choose(unknown({}).number, 1, 0) : 1;
}

Reader::Datum Reader::binary(Operator op, Datum a, Datum b, const ir::Type& type) {
  const bool isPlain = a.in == In::Nothing && b.in == In::Nothing;
  if (type.kind == ir::TypeKind::Float) return unknown({});
  if (ir::isComparison(op)) {
    const bool isEquality = op == Operator::Equal || op == Operator::NotEqual;
    FormulaId holds =
        op == Operator::Greater || op == Operator::LessEqual
            ? formulas_.less(b.number, a.number)
            : formulas_.make(isEquality ? FormulaOp::Equal : FormulaOp::Less, a.number, b.number);
    if (!isPlain && (a.in == In::Elsewhere || a.in != b.in || a.index != b.index))
      holds = isEquality && b == Datum() ? formulas_.negation(truth(a)) : truth(unknown({}));
    return {op == Operator::NotEqual || op == Operator::LessEqual || op == Operator::GreaterEqual
                ? formulas_.negation(holds)
                : holds};
  }
  if (op == Operator::Add && (a.in == In::Nothing || b.in == In::Nothing))
    return a.in == In::Nothing ? moved(b, a.number) : moved(a, b.number);
  if (op == Operator::Subtract && b.in == In::Nothing) {
    a.number = formulas_.subtract(a.number, b.number);
    return isPlain && type.kind == ir::TypeKind::Unsigned
               ? convert(a, {.kind = ir::TypeKind::Signed, .size = type.size}, type)
               : a;
  }
  lose(a);
  lose(b);
  const std::optional<Wide> constant = formulas_.valueOf(b.number);
  const bool isShift = constant && *constant >= 0 && *constant < kLong.bits - 1;
  if (!isPlain) return unknown({});
  if (op == Operator::Multiply) return {formulas_.times(a.number, b.number)};
  if (op == Operator::Divide || op == Operator::Remainder)
    return {formulas_.make(op == Operator::Divide ? FormulaOp::Divide : FormulaOp::Remainder,
                           a.number, b.number)};
  if ((op == Operator::ShiftLeft || op == Operator::ShiftRight) && isShift)
    return {formulas_.make(op == Operator::ShiftLeft ? FormulaOp::Multiply : FormulaOp::Divide,
                           a.number, formulas_.number(Wide{1} << *constant))};
  if (op == Operator::BitAnd && constant > 0 && (*constant & (*constant + 1)) == 0)
    return {formulas_.make({.op = FormulaOp::Wrap, .a = a.number, .high = toNumber(*constant)})};
  return unknown({});
}

Reader::Datum Reader::convert(Datum value, const ir::Type& from, const ir::Type& to) {
  if (from.kind == ir::TypeKind::Float || to.kind == ir::TypeKind::Float) return unknown({});
  if (to.kind == ir::TypeKind::Bool) return {truth(value)};
  if (value.in != In::Nothing || !from.isNumber() || !to.isNumber()) return value;
  const Scalar source = Scalar::of(from);
  const Scalar target = Scalar::of(to);
  if (target.min() <= source.min() && source.max() <= target.max()) return value;
  return {formulas_.make({.op = FormulaOp::Wrap,
                          .a = value.number,
                          .low = toNumber(target.min()),
                          .high = toNumber(target.max())})};
}

}  // namespace vramscope::kernels
