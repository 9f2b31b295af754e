// Statements: branches, loops, scopes and jumps.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/program/call_sites.h"
#include "analyzer/summaries/ranges.h"

namespace vramscope {
namespace {

using ir::Kind;
using ir::Operator;

/// The turns that a loop is gone through before what still grows is widened, unless all its turns
/// can be afforded.
constexpr uint64_t kExactTurns = 4;

/// What a node computes, past the scope of its temporaries.
const ir::Node& unwrapped(const Program& program, ir::NodeId id) {
  const ir::Node& node = program.node(id);
  const bool wraps =
      (node.kind == Kind::Scope || node.kind == Kind::Sequence) && node.childCount == 1;
  return wraps ? unwrapped(program, program.children(node)[0]) : node;
}

/// Whether a node only reads memory, so that it may be looked at again.
bool isPlain(const Program& program, const ir::Node& node) {
  return llvm::is_contained(
             {Kind::Nothing, Kind::Integer, Kind::Local, Kind::Global, Kind::Field, Kind::Index,
              Kind::Load, Kind::Binary, Kind::Convert, Kind::Select, Kind::Scope, Kind::Sequence},
             node.kind) &&
         llvm::all_of(program.children(node),
                      [&](ir::NodeId child) { return isPlain(program, program.node(child)); });
}

/// The integer that a node loads, through conversions that keep all its values; else null.
const ir::Node* loadIn(const Program& program, ir::NodeId id) {
  const ir::Node& node = unwrapped(program, id);
  const Interval whole = Interval::of(program.type(node.type));
  if (whole == Interval::all()) return nullptr;
  if (node.kind != Kind::Convert) return node.kind == Kind::Load ? &node : nullptr;
  const ir::Node* inner = loadIn(program, program.children(node)[0]);
  return inner != nullptr && whole.includes(Interval::of(program.type(inner->type))) ? inner
                                                                                     : nullptr;
}

Operator mirrored(Operator op) {
  switch (op) {
    case Operator::Less: return Operator::Greater;
    case Operator::Greater: return Operator::Less;
    case Operator::LessEqual: return Operator::GreaterEqual;
    case Operator::GreaterEqual: return Operator::LessEqual;
    default: return op;
  }
}

}  // namespace

Possible Ranges::visitSteps(const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  if (node.kind == Kind::Cleanup) {
    cleanups_.push_back(&node);
    return {};
  }
  if (node.kind == Kind::Label) {
    isDead_ = false;
    memory_.forgetFacts(true);
  }
  if (node.kind == Kind::Handler)
    memory_.store(slot(node.value), kPointerBytes, Possible::anything());
  const size_t facts = memory_.facts().size();
  const size_t cleanups = cleanups_.size();
  // The children of these may or may not run, and what follows is reached either way.
  const bool branches = llvm::is_contained({Kind::Switch, Kind::Try, Kind::Once}, node.kind);
  Possible last;
  for (const ir::NodeId child : children) {
    last = visit(child);
    if (node.kind == Kind::Unsupported || node.kind == Kind::Opaque) memory_.escape(last);
    if (node.kind == Kind::Unsupported)
      memory_.store(last + Offsets::any(), 1, Possible::anything());
    if (!branches) continue;
    isDead_ = false;
    memory_.dropFacts(facts);
  }
  switch (node.kind) {
    case Kind::Sequence: return last;
    case Kind::Scope: {
      memory_.dropFacts(facts);
      llvm::SmallVector<const ir::Node*, 2> kept;
      while (cleanups_.size() > cleanups) {
        const ir::Node* cleanup = cleanups_.pop_back_val();
        const llvm::SaveAndRestore reached(isDead_, false);
        if (node.has(ir::kTemporaries) && cleanup->has(ir::kExtended))
          kept.push_back(cleanup);
        else
          visitChild(*cleanup, 0);
        memory_.dropFacts(facts);
      }
      cleanups_.append(kept.rbegin(), kept.rend());
      return last;
    }
    case Kind::Return:
      frames_[context_].result.add(last);
      if (frames_[context_].isShared) memory_.escape(last);
      [[fallthrough]];
    case Kind::Goto:
    case Kind::Break:
    case Kind::Continue: isDead_ = true; break;
    case Kind::Throw:
      // Its destructor runs whenever the last handler lets go.
      if (destructorOfThrown(program_, node) != kNoFunction) memory_.lose();
      memory_.escape(last);
      isDead_ = true;
      break;
    case Kind::Unsupported: memory_.lose(); break;
    default: break;
  }
  const ir::Type& type = program_.type(node.type);
  return {Interval::of(type), {}, type.isAddress()};
}

void Ranges::assume(ir::NodeId condition, bool holds) {
  const ir::Node& node = unwrapped(program_, condition);
  const std::span<const ir::NodeId> children = program_.children(node);
  const auto narrow = [&](ir::NodeId side, Operator op, Interval other) {
    const ir::Node* load = loadIn(program_, side);
    if (load == nullptr || isBitField(*load) || other == Interval::all()) return;
    memory_.assume(visitChild(*load, 0), program_.type(load->type),
                   visit(side).number.where(op, other, holds));
  };
  if (node.kind == Kind::Select) {
    // Of `a && b`, one branch is false; of `a || b`, one is true.
    for (const bool first : {true, false}) {
      const ir::Node& other = program_.node(children[first ? 2 : 1]);
      if (other.kind != Kind::Integer || (other.value != 0) == holds) continue;
      assume(children[0], first);
      return assume(children[first ? 1 : 2], holds);
    }
  } else if (node.kind == Kind::Binary && isComparison(node.op)) {
    narrow(children[0], node.op, visit(children[1]).number);
    narrow(children[1], mirrored(node.op), visit(children[0]).number);
  } else {
    narrow(node.kind == Kind::Convert ? children[0] : condition, Operator::NotEqual, {0, 0});
  }
}

Possible Ranges::visitSelect(const ir::Node& node) {
  const ir::NodeId condition = program_.children(node)[0];
  const Interval test = visit(condition).number;
  const bool wasDead = isDead_;
  noteBlock(node, condition);
  const bool tells = !node.has(ir::kHasLabel) && isPlain(program_, program_.node(condition));
  const size_t facts = memory_.facts().size();
  Possible result;
  std::array<bool, 2> goesOn{};
  for (const bool holds : {true, false}) {
    isDead_ =
        wasDead || (!test.isEmpty() && test.where(Operator::NotEqual, {0, 0}, holds).isEmpty());
    if (tells && !isDead_) assume(condition, holds);
    result.add(visitChild(node, holds ? 1 : 2));
    goesOn[holds ? 1 : 0] = !isDead_;
    // What the last branch has shown stays, if it is the only one that goes on.
    if (holds || goesOn[1]) memory_.dropFacts(facts);
  }
  isDead_ = !goesOn[0] && !goesOn[1];
  return result;
}

void Ranges::repeat(llvm::function_ref<uint64_t()> turn) {
  const size_t facts = memory_.facts().size();
  const llvm::SaveAndRestore widening(memory_.isWidening());
  for (uint64_t done = 1;; ++done) {
    const uint64_t version = memory_.version(facts);
    const uint64_t before = steps();
    const uint64_t turns = turn();
    memory_.dropFacts(facts);
    if (done >= turns || memory_.version(facts) == version) return;
    memory_.isWidening() |=
        done >= kExactTurns &&
        llvm::SaturatingMultiplyAdd(turns - done, steps() - before, steps()) > exactSteps_;
  }
}

uint64_t Ranges::countTurns(const ir::Node& loop, Interval first) {
  const ir::Node& counter = *loadIn(program_, program_.children(loop)[3]);
  const Interval bound = visitChild(loop, 4).number;
  const Interval stride = visitChild(loop, 5).number;
  if (first.isEmpty() || bound.isEmpty() || stride.isEmpty()) return Span::kOpen;
  const bool rises = loop.op == Operator::Less || loop.op == Operator::LessEqual;
  const bool falls = loop.op == Operator::Greater || loop.op == Operator::GreaterEqual;
  if (!(rises && stride.low > 0) && !(falls && stride.high < 0)) return Span::kOpen;
  // The values with which a turn may begin, and those that it may leave.
  const Interval inside = (rises ? Interval{first.low, Interval::all().high}
                                 : Interval{Interval::all().low, first.high})
                              .where(loop.op, bound, true);
  const Interval next = inside.apply(Operator::Add, stride);
  if (!Interval::of(program_.type(counter.type)).includes(next)) return Span::kOpen;
  if (inside.isEmpty()) return 0;
  memory_.store(visitChild(counter, 0), static_cast<int64_t>(program_.type(counter.type).size),
                {next}, Interval::of(program_.type(counter.type)));
  const Wide turns = ((inside.high - inside.low) / (rises ? stride.low : -stride.high)) + 1;
  return turns < kAddressSpace ? static_cast<uint64_t>(turns) : Span::kOpen;
}

void Ranges::visitLoop(const ir::Node& node, bool isBodyFirst) {
  const std::span<const ir::NodeId> parts = program_.children(node);
  const bool hasLabel = node.has(ir::kHasLabel);
  const bool tells = isPlain(program_, program_.node(parts[0]));
  const ir::Node* counter =
      parts.size() > 3 && tells && !hasLabel ? loadIn(program_, parts[3]) : nullptr;
  if (counter != nullptr && isBitField(*counter)) counter = nullptr;
  const Interval first = counter != nullptr ? visit(parts[3]).number : Interval();
  const size_t facts = memory_.facts().size();
  uint64_t most = 0;
  bool skipsTest = isBodyFirst;
  const auto turn = [&]() -> uint64_t {
    isDead_ = false;
    if (!std::exchange(skipsTest, false)) {
      isDead_ = visit(parts[0]).number == Interval{0, 0};
      if (isDead_ && !hasLabel) return 0;
      if (tells && !isDead_) assume(parts[0], true);
    }
    const size_t tested = memory_.facts().size();
    const Possible place = counter != nullptr ? visitChild(*counter, 0) : Possible();
    const uint64_t stores = memory_.storesTo(place);
    visit(parts[1]);
    isDead_ = false;
    memory_.dropFacts(tested);
    visit(parts[2]);
    // The step itself is to be the one store to the counter.
    if (place.isAnywhere || memory_.storesTo(place) != stores + 1) counter = nullptr;
    isDead_ = false;
    memory_.dropFacts(facts);
    most = runsOnce(program_, node) ? 1
           : counter != nullptr
               ? llvm::SaturatingAdd(countTurns(node, first), uint64_t{isBodyFirst})
               : Span::kOpen;
    // The turn after the last is only its test.
    return llvm::SaturatingAdd(most, uint64_t{tells ? 0U : 1U});
  };
  // A turn without its test shows nothing of the later ones, even if nothing grows in it.
  if (isBodyFirst) turn();
  if (!runsOnce(program_, node)) repeat(turn);
  isDead_ = false;
  uint64_t& turns = turns_[{context_, program_.idOf(node)}];
  turns = std::max(turns, most);
}

void Ranges::visitBody(ir::NodeId code, bool isPastTest) {
  const size_t facts = memory_.facts().size();
  const auto once = [&] {
    const size_t cleanups = cleanups_.size();
    isDead_ = false;
    if (isPastTest)
      visitLoop(program_.node(code), true);
    else
      visit(code);
    memory_.dropFacts(facts);
    for (isDead_ = false; cleanups_.size() > cleanups; isDead_ = false)
      visitChild(*cleanups_.pop_back_val(), 0);
    return Span::kOpen;
  };
  if (jumpsBack(program_, code))
    repeat(once);
  else
    once();
}

}  // namespace vramscope
