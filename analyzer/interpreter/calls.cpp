// Calls: finding the callee, entering it, and deciding when not to.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/machine.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

constexpr unsigned kMaxDepth = 400;
/// Activations of one function: when the inputs leave open whether it recurs, and when they don't.
constexpr unsigned kMaxUndecidedRecursion = 2;
constexpr unsigned kMaxSurveyRecursion = 24;
constexpr unsigned kMaxCountRecursion = 200;
/// The steps that a call without CUDA in it may take before the rest of it is skipped.
constexpr uint64_t kSurveyHostSteps = 150'000;
constexpr uint64_t kCountHostSteps = 1'500'000;

}  // namespace

Value Machine::evaluateCall(const ir::Node& node) {
  const Mark since = mark();
  llvm::ArrayRef<ir::NodeId> nodes(program_.children(node).data(), node.childCount);
  llvm::SmallVector<Value, 6> values;
  for (const ir::NodeId child : nodes)
    if (program_.node(child).kind != ir::Kind::Initializer) values.push_back(evaluate(child));
  if (path_.isFalse()) return nothing_;
  if (node.kind == ir::Kind::CallIndirect)
    return invokePointer(node, values[0], llvm::ArrayRef(values).drop_front(), node.type);

  const size_t firstSymbol = terms_.symbolCount();
  const FunctionId id = program_.findFunction(node.name);
  const Value result = node.kind == ir::Kind::CallVirtual
                           ? dispatchVirtual(node, id, values, node.value, nodes)
                           : invoke(node, id, values, nodes);
  nameAcquired(since, node, id, values);
  if (!program_.type(node.type).isNumber() || path_.isFalse()) return result;
  const Value number = observe(node, terms_.symbolCount() > firstSymbol + 1
                                         ? withoutParsing(node, result, firstSymbol)
                                         : result);
  return number->varies && !variesNow(number->bare) ? withName(node, node.text, number) : number;
}

Value Machine::invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
                      llvm::ArrayRef<ir::NodeId> nodes) {
  if (path_.isFalse()) return nothing_;
  const ir::Function& callee = program_.function(id);
  Call call{.node = site, .id = id, .callee = callee, .arguments = values, .nodes = nodes};
  if (callee.returnsRecord(program_.code().types) && !call.arguments.empty())
    call.place = call.arguments.consume_front();
  if (callee.hasThis && !call.arguments.empty()) call.self = call.arguments.consume_front();
  if (nodes.size() > values.size()) call.initializer = &program_.node(nodes.back());

  const Program::Facts& facts = program_.facts(id);
  if (facts.api != nullptr) return cuda::call(*this, call, *facts.api);
  if (facts.owner != nullptr) return cuda::callOwner(*this, call, *facts.owner);
  if (callee.origin != ir::Origin::User) {
    const auto [model, isNew] = models_.try_emplace(id);
    if (isNew) model->second = findModel(program_, id);
    if (const Model found = model->second)
      if (const Value result = found(*this, call)) return result;
  }
  const size_t holds = history_.holds.size();
  Value result = nullptr;
  if (callee.body == 0)
    result = unseenCall(call);
  else if (attempting_ || (facts.effects & (kCuda | kThreads)) != 0 ||
           (facts.effects & kRepeats) == 0)
    result = interpret(call, values);
  else if (!attempt(site, [&] { result = interpret(call, values); }))
    result = skipAbandoned(call);
  if (callee.origin == ir::Origin::User && call.self != nullptr && call.arguments.empty() &&
      callee.result == 0 &&
      llvm::is_contained({"lock", "unlock"}, llvm::StringRef(program_.text(callee.member))))
    noteOwnMutex(call, holds);
  return call.place != nullptr ? call.place : result;
}

Value Machine::interpret(const Call& call, llvm::ArrayRef<Value> values) {
  if (workspace_.watchedCrunchers.contains(call.id) && pendingJobs_.empty())
    return skipCruncher(call, values);
  PathId path = pathTo(call.node);
  if (const Value result = shortcut(call, path)) return result;
  if (call.node.at.file != 0) lastCall_ = path;
  const ir::Function& callee = call.callee;
  const Program::Facts& facts = program_.facts(call.id);
  const bool host = (facts.effects & (kCuda | kThreads | kIndirect)) == 0;
  const uint64_t share = mode_ == Mode::Survey ? kSurveyHostSteps : kCountHostSteps;
  const llvm::SaveAndRestore deadline(hostDeadline_, !host                ? 0
                                                     : hostDeadline_ != 0 ? hostDeadline_
                                                                          : steps_ + share);

  Frame frame{.id = call.id,
              .function = &callee,
              .caller = frame_,
              .path = path,
              .depth = frame_->depth + 1,
              .entered = path_,
              .argumentNodes = call.nodes};
  frame.slots.resize(callee.slots.size());
  const llvm::SaveAndRestore current(frame_, &frame);
  for (size_t i = 0; i < std::min<size_t>(callee.parameterCount, values.size()); ++i) {
    declare(i);
    if (values[i] != nothing_) {
      Cell& cell = memory_.cell(frame.slots[i]);
      cell.writes.front().value = values[i];
    }
  }
  const size_t thrown = thrown_.size();
  const Cond halted = halted_;
  const bool watched = host && mode_ == Mode::Survey && (facts.effects & kRepeats) != 0;
  if (watched) writtenObjects_.push_back(0);  // So that no write is taken for the one before it.
  const Watch watch{steps_, memory_.size(), writtenObjects_.size(), history_.unread.size()};
  watches_ += watched ? 1 : 0;
  evaluate(callee.body);

  for (const auto& [label, waiting] : frame.jumps) {
    if (waiting.isFalse()) continue;
    path_ |= waiting;
    reportGap(program_.node(callee.body), GapKind::Unsupported, "goto",
              "a goto into a loop or back into a nested block is not followed");
  }
  if (callee.noThrow) terminateOnThrow(thrown);
  path_ = halted == halted_ && thrown == thrown_.size()
              ? frame.entered
              : ((path_ | frame.returned) & ~halted_).pruned();
  if (watched && path_ == frame.entered) learnFromCall(call, values, watch);
  watches_ -= watched ? 1 : 0;
  if (callee.noReturn && !path_.isFalse()) halt(call.node, true);
  if (frame.depth == 1 && program_.text(callee.name) == "main") {
    llvm::copy_if(frame.slots, std::back_inserter(entrySlots_),
                  [](Value slot) { return slot != nullptr; });
  } else {
    for (const auto [slot, address] : llvm::enumerate(frame.slots))
      if (address != nullptr && !facts.slotEscapes[slot]) freeScalars_.push_back(address->object);
  }
  // A destructor has had its chance to free what the object holds.
  if (call.node.has(ir::kScopeEnd) && frame.depth == 2 && call.self != nullptr &&
      call.self->form == Form::Address && mode_ == Mode::Survey)
    memory_[call.self->object].dead |= path_ & terms_.logic().fault(0) & ~history_.errors;
  if (frame.results.size() == 1) return terms_.resolve(frame.results[0].value, path_);
  return path_.isFalse() ? nothing_ : terms_.latest(frame.results, path_);
}

Value Machine::shortcut(const Call& call, PathId& path) {
  const uint8_t effects = program_.facts(call.id).effects;
  const ir::Type& result = program_.type(call.callee.result);
  const bool pure = (effects & ~kRepeats) == 0 && result.isNumber() && call.self == nullptr &&
                    llvm::none_of(call.arguments, [](Value one) {
                      return one->points || one->form >= Form::Undefined;
                    });
  const bool open = llvm::any_of(call.arguments, [](Value one) { return !one->isKnown(); });
  // A loop over unknown numbers reads best as the function that it is: lg2(n).
  auto formula = [&] {
    return terms_.apply(program_.text(call.callee.member), call.arguments, Scalar::of(result));
  };
  if (pure && open && effects == kRepeats) return formula();
  if (onlyCrunchesData(call.id) || (hostDeadline_ != 0 && steps_ > hostDeadline_))
    return skipCall(call);

  unsigned activations = 0;
  bool undecided = false;
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->id != call.id) continue;
    undecided |= frame->entered.withoutFault() != path_.withoutFault();
    ++activations;
    path = frame->path;  // Every level of a recursion counts as the same path.
  }
  if (activations == 0 && frame_->depth < kMaxDepth) return nullptr;
  if (pure && open) return formula();
  const unsigned limit = undecided               ? kMaxUndecidedRecursion
                         : mode_ == Mode::Survey ? kMaxSurveyRecursion
                                                 : kMaxCountRecursion;
  if (activations < limit && frame_->depth < kMaxDepth) return nullptr;
  if ((effects & kEvents) != 0) {
    history_.truncated.push_back(path);
    if (mode_ == Mode::Survey)
      reportGap(call.node, GapKind::Budget, program_.text(call.callee.name),
                "calls of " + program_.text(call.callee.name) + " were followed " +
                    std::to_string(activations != 0 ? activations : kMaxDepth) +
                    " deep; how often its events happen is not known");
  }
  return skipCall(call);
}

}  // namespace vramscope
