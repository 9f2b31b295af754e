// Statements and calls of device code.

#include "rules/kernels/reader.h"

#include <llvm/Support/SaveAndRestore.h>

namespace vramscope::kernels {
namespace {

using ir::Kind;

constexpr unsigned kMostSteps = 30'000;
constexpr size_t kDeepestCall = 40;

}  // namespace

bool readKernel(Accesses& accesses, const Occurrence& launch, Work& work) {
  try {
    Reader(accesses, launch, accesses.kernelOf(launch), work).run();
  } catch (const BudgetExceeded&) {
    return false;
  }
  // One that does nothing is the host's stand-in for the real code.
  return !work.accesses.empty();
}

Reader::Reader(Accesses& host, const Occurrence& launch, DeviceCode::Kernel kernel, Work& work)
    : host_(host),
      formulas_(host.formulas()),
      launch_(launch),
      kernel_(kernel),
      code_(kernel.module->code),
      work_(work) {}

void Reader::run() {
  shapeThreads();
  llvm::SmallVector<Datum> arguments;
  for (const auto [parameter, bytes] :
       llvm::zip(kernel_.function->slots, launch_.kernel->arguments)) {
    const ir::Type& type = code_.types[parameter.type];
    arguments.push_back(parameter.byValue != 0 ? place(bytes)
                        : bytes.empty()        ? unknown(type)
                                               : fromHost(bytes.front().second, type));
  }
  // What the host passed in a way that was not followed.
  for (const Value pointer : launch_.used)
    for (const Case& target : targetsOf(host_.evidence().survey, pointer, launch_.when))
      if (!llvm::is_contained(buffers_, target.value)) lose(fromHost(target.value, {}));
  enter(*kernel_.function, arguments);
}

Reader::Datum Reader::evaluate(ir::NodeId id) {
  const ir::Node& node = code_.nodes[id];
  if (id == 0 || (path_ == 0 && !node.has(ir::kHasLabel))) return {};
  if (++steps_ > kMostSteps) throw BudgetExceeded("the kernel is long");
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  const ir::Type& type = code_.types[node.type];
  switch (node.kind) {
    case Kind::Integer:
      return {formulas_.number(type.isNumber() ? Scalar::of(type).wrap(node.value) : node.value)};
    case Kind::String:
    case Kind::Function: return {0, In::Elsewhere};
    case Kind::Local: return {0, In::Variable, frames_.back().slots[node.value]};
    case Kind::Global: return global(node);
    case Kind::Field: return moved(evaluate(parts[0]), formulas_.number(node.value));
    case Kind::Index: {
      const Datum address = evaluate(parts[0]);
      return moved(address,
                   formulas_.times(evaluate(parts[1]).number, formulas_.number(node.value)));
    }
    case Kind::Load: return load(node, evaluate(parts[0]), type);
    case Kind::Store: {
      const Datum value = evaluate(parts[1]);
      const Datum address = evaluate(parts[0]);
      store(node, address, type.size != 0 ? type.size : typeOf(parts[1]).size, value);
      return address;
    }
    case Kind::Update: return update(node);
    case Kind::Copy: {
      const Datum from = evaluate(parts[1]);
      const Datum to = evaluate(parts[0]);
      copy(node, to, from, type.size);
      return to;
    }
    case Kind::Zero: {
      const Datum address = evaluate(parts[0]);
      copy(node, address, {0, In::Elsewhere}, node.value);
      return address;
    }
    case Kind::Binary: {
      const Datum left = evaluate(parts[0]);
      return binary(node.op, left, evaluate(parts[1]), typeOf(parts[0]));
    }
    case Kind::Convert: return convert(evaluate(parts[0]), typeOf(parts[0]), type);
    case Kind::Call: return call(node);
    case Kind::SetClass:
    case Kind::Declare:
      if (node.kind == Kind::Declare) forget(frames_.back().slots[node.value] = ++variables_);
      return {};
    default: return evaluateControl(node);
  }
}

Reader::Datum Reader::evaluateControl(const ir::Node& node) {
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  Frame& frame = frames_.back();
  const auto leave = [&](FormulaId& gone) {
    gone = formulas_.either(std::exchange(path_, 0), gone);
  };
  Datum last;
  switch (node.kind) {
    case Kind::Select: return select(node);
    case Kind::Loop: loop(node); break;
    case Kind::Sequence:
    case Kind::Scope:
      for (const ir::NodeId part : parts) last = evaluate(part);
      break;
    case Kind::Cleanup: frame.cleanups.push_back(parts[0]); break;
    case Kind::Assert: path_ = formulas_.both(path_, truth(evaluate(parts[0]))); break;
    case Kind::Break: leave(frame.broken); break;
    case Kind::Continue: leave(frame.continued); break;
    case Kind::Return:
      if (!parts.empty()) {
        last = evaluate(parts[0]);
        frame.result =
            frame.result ? merge(formulas_.both(outer_, path_), last, *frame.result) : last;
      }
      leave(frame.returned);
      break;
    case Kind::Switch: branchOnCases(node); break;
    case Kind::Label: path_ = formulas_.either(path_, frame.cases[node.value]); break;
    case Kind::Goto:
    case Kind::Try:
    case Kind::Throw: throw BudgetExceeded("the kernel jumps");
    default:
      for (const ir::NodeId part : parts) lose(evaluate(part));
      return unknown(code_.types[node.type]);
  }
  return last;
}

Reader::Datum Reader::select(const ir::Node& node) {
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  const FormulaId test = truth(evaluate(parts[0]));
  const FormulaId before = path_;
  std::array<FormulaId, 2> ends{};
  std::array<Datum, 2> values;
  bool staysWhole = true;
  for (const size_t side : {0U, 1U}) {
    const FormulaId begun = path_ =
        formulas_.both(before, side == 0 ? test : formulas_.negation(test));
    values[side] = evaluate(parts[1 + side]);
    ends[side] = path_;
    staysWhole &= path_ == begun;
  }
  path_ = staysWhole ? before : formulas_.either(ends[0], ends[1]);
  return code_.types[node.type].kind == ir::TypeKind::Void ? Datum()
                                                           : merge(test, values[0], values[1]);
}

void Reader::branchOnCases(const ir::Node& node) {
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  Frame& frame = frames_.back();
  const FormulaId selector = evaluate(parts[0]).number;
  const FormulaId entered = path_;
  FormulaId unmatched = entered;
  std::optional<int64_t> fallback;
  for (const ir::NodeId id : parts.subspan(2)) {
    const ir::Node& label = code_.nodes[id];
    if (label.childCount == 0) {
      fallback = label.value;
      continue;
    }
    const FormulaId misses =
        formulas_.either(formulas_.less(selector, evaluate(code_.childrenOf(label)[0]).number),
                         formulas_.less(evaluate(code_.childrenOf(label)[1]).number, selector));
    frame.cases[label.value] = formulas_.choose(misses, 0, entered);
    unmatched = formulas_.both(misses, unmatched);
  }
  if (fallback) frame.cases[*fallback] = std::exchange(unmatched, 0);
  const std::pair left(frame.returned, frame.continued);
  const llvm::SaveAndRestore<FormulaId> broken(frame.broken, 0);
  path_ = 0;
  evaluate(parts[1]);
  path_ = left == std::pair(frame.returned, frame.continued)
              ? entered
              : formulas_.either(path_, formulas_.either(frame.broken, unmatched));
}

Reader::Datum Reader::update(const ir::Node& node) {
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  const ir::Type& type = code_.types[node.type];
  Datum operand = evaluate(parts[1]);
  const Datum address = evaluate(parts[0]);
  const Datum old = load(node, address, type);
  if (type.isAddress())
    operand.number = formulas_.times(operand.number, formulas_.number(node.value));
  store(node, address, type.size, binary(node.op, old, operand, type));
  return node.has(ir::kPostfix) ? old : address;
}

Reader::Datum Reader::call(const ir::Node& node) {
  llvm::SmallVector<Datum> arguments;
  for (const ir::NodeId part : code_.childrenOf(node)) arguments.push_back(evaluate(part));
  const ir::Function* callee = kernel_.module->functions.lookup(node.name);
  const bool isRead = callee != nullptr && callee->body != 0 && !callee->isBroken &&
                      !code_.strings[callee->member].starts_with("atomic");
  return isRead ? enter(*callee, arguments) : callUnread(node, callee, arguments);
}

Reader::Datum Reader::enter(const ir::Function& function, llvm::ArrayRef<Datum> arguments) {
  if (frames_.size() > kDeepestCall) throw BudgetExceeded("the kernel's calls are deep");
  const unsigned first = variables_ + 1;
  Frame& frame = frames_.emplace_back();
  for (size_t slot = 0; slot < function.slots.size(); ++slot) {
    frame.slots.push_back(++variables_);
    if (slot < std::min<size_t>(arguments.size(), function.parameterCount))
      cells_[{variables_, 0}] = arguments[slot];
  }
  const FormulaId entered = path_;
  evaluate(function.body);
  path_ = function.noReturn ? 0 : entered;
  const std::vector<ir::NodeId> cleanups = std::move(frame.cleanups);
  for (const ir::NodeId cleanup : llvm::reverse(cleanups)) evaluate(cleanup);
  const Datum result = function.returnsRecord(code_.types) && !arguments.empty()
                           ? arguments.front()
                           : frame.result.value_or(Datum());
  frames_.pop_back();
  cells_.erase(cells_.lower_bound({first, INT64_MIN}), cells_.end());
  return result;
}

Reader::Datum Reader::callUnread(const ir::Node& node, const ir::Function* callee,
                                 llvm::ArrayRef<Datum> arguments) {
  const llvm::StringRef name =
      callee != nullptr ? llvm::StringRef(code_.strings[callee->member]) : "";
  const ir::Type& type = code_.types[node.type];
  if ((name == "__mul24" || name == "__umul24") && arguments.size() == 2)
    return {formulas_.times(arguments[0].number, arguments[1].number)};
  const bool isAtomic = name.starts_with("atomic");
  if ((isAtomic || name.starts_with("__ld")) && type.isNumber() && !arguments.empty() &&
      arguments.front().in != In::Variable) {
    // An exchange needs no earlier value.
    const unsigned atomically = kWrites | kAtomic | (name.starts_with("atomicExch") ? 0 : kReads);
    note(node, arguments.front(), type.size, isAtomic ? atomically : kReads);
    return unknown(type);
  }
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const ir::Slot* parameter =
        callee != nullptr && index < callee->parameterCount ? &callee->slots[index] : nullptr;
    lose(argument, parameter != nullptr && code_.types[parameter->type].readOnly);
  }
  if (callee != nullptr && callee->noReturn) path_ = 0;
  return callee != nullptr && callee->returnsRecord(code_.types) && !arguments.empty()
             ? arguments.front()
             : unknown(type);
}

}  // namespace vramscope::kernels
