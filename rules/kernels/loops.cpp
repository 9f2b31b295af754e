// Loops of device code. One turn stands for all. A variable that a turn changes is unknown in it,
// unless every turn adds the same to it. Trial turns find out which.

#include <llvm/Support/SaveAndRestore.h>

#include "rules/kernels/reader.h"

namespace vramscope::kernels {
namespace {

using ir::Kind;

/// Whether a condition depends on `index` through at most one test of the order of two lines.
bool changesOnce(const Formulas& formulas, llvm::ArrayRef<FormulaNode> nodes, FormulaId condition,
                 FormulaId index) {
  llvm::SmallDenseSet<FormulaId> lines = {index};
  llvm::SmallDenseSet<FormulaId> tests;
  bool hasTest = false;
  for (const FormulaId id : partsOf(nodes, condition, false)) {
    const FormulaNode& node = formulas[id];
    if (node.isUnknown() || node.op == FormulaOp::Constant) continue;
    const std::array operands = {node.a, node.b, node.c};
    const auto moving =
        llvm::count_if(operands, [&](FormulaId one) { return lines.contains(one); });
    if (llvm::any_of(operands, [&](FormulaId one) { return tests.contains(one); })) {
      if (node.op != FormulaOp::If || moving != 0) return false;
      tests.insert(id);
    } else if (moving != 0 && node.op == FormulaOp::Less) {
      if (std::exchange(hasTest, true)) return false;
      tests.insert(id);
    } else if (moving != 0) {
      const bool isLine = node.op == FormulaOp::Add || node.op == FormulaOp::Subtract ||
                          (node.op == FormulaOp::Multiply && moving == 1) ||
                          (node.op == FormulaOp::Wrap && toWide(node.high) >= INT32_MAX);
      if (!isLine) return false;
      lines.insert(id);
    }
  }
  return !lines.contains(condition);
}

}  // namespace

void Reader::loop(const ir::Node& node) {
  const std::span<const ir::NodeId> parts = code_.childrenOf(node);
  Frame& frame = frames_.back();
  const Cells before = cells_;
  size_t accesses = work_.accesses.size();
  size_t indexes = work_.indexes.size();
  const unsigned variables = variables_;
  const FormulaId entered = path_;
  const FormulaId returned = frame.returned;
  const std::optional<Datum> result = frame.result;
  const FormulaId reached = formulas_.both(outer_, path_);
  const llvm::SaveAndRestore outer(outer_);
  const llvm::SaveAndRestore broken(frame.broken);
  const llvm::SaveAndRestore continued(frame.continued);
  // Whether a turn has an exit other than its test.
  bool leaves = false;
  FormulaId goesOn = 1;  // Of the paths that begin a turn, those that come to the next test.
  const auto turn = [&](const Cells& carried, FormulaId begins) {
    cells_ = before;
    for (const auto& [key, value] : carried) cells_[key] = value;
    work_.accesses.resize(accesses);
    work_.indexes.resize(indexes);
    frame.broken = frame.continued = frame.returned = 0;
    frame.result = result;
    outer_ = formulas_.both(reached, begins);
    path_ = 1;
    if (!node.has(ir::kBodyFirst)) outer_ = formulas_.both(outer_, truth(evaluate(parts[0])));
    if (outer_ == 0) return;
    evaluate(parts[1]);
    leaves = frame.broken != 0 || frame.returned != 0;
    path_ = leaves ? formulas_.either(path_, frame.continued) : 1;
    evaluate(parts[2]);
    goesOn = node.has(ir::kBodyFirst) ? formulas_.both(path_, truth(evaluate(parts[0]))) : path_;
  };

  const auto firstNew = static_cast<FormulaId>(formulas_.size());
  Cells carried;
  for (bool grew = true; std::exchange(grew, false);) {
    turn(carried, 1);
    for (const auto& [key, first] : before) {
      const auto now = cells_.find(key);
      const auto known = carried.find(key);
      const bool moves =
          now == cells_.end() || now->second.in != first.in || now->second.index != first.index;
      if (known != carried.end() ? !moves || known->second.in == In::Elsewhere
                                 : !moves && now->second == first)
        continue;
      carried[key] = {unknown({}).number, moves ? In::Elsewhere : first.in, first.index};
      grew = true;
    }
  }
  const FormulaId index = formulas_.fresh(0, kMostTurns);
  const Cells after = carried;
  bool areSteady = true;
  FormulaId isNear = 1;  // Only the turns before any counter can wrap are followed.
  for (auto& [key, value] : carried) {
    if (value.in == In::Elsewhere || !cells_.contains(key)) continue;
    FormulaNode next = formulas_[cells_[key].number];
    if (next.op == FormulaOp::If && next.a == path_ && next.c == value.number)
      next = formulas_[next.b];
    if (next.op == FormulaOp::Wrap) next = formulas_[next.a];
    const FormulaId step = next.a == value.number ? next.b : next.a;
    const bool isSteady =
        (next.op == FormulaOp::Add || (next.op == FormulaOp::Subtract && next.a == value.number)) &&
        (next.a == value.number || next.b == value.number) &&
        llvm::none_of(partsOf(host_.nodes(), step, false),
                      [&](FormulaId id) { return id >= firstNew && formulas_[id].isUnknown(); });
    areSteady &= isSteady;
    if (!isSteady) continue;
    const FormulaId way = formulas_.times(step, index);
    value.number = formulas_.make(next.op, before.at(key).number, way);
    isNear =
        formulas_.both(isNear, formulas_.both(formulas_.less(formulas_.number(INT32_MIN), way),
                                              formulas_.less(way, formulas_.number(INT32_MAX))));
  }
  // Only a test of order that holds in a turn has held in those before it.
  const ir::Node& test = code_.nodes[parts[0]];
  bool isCounted = node.has(ir::kBodyFirst) || parts[0] == 0 || test.kind == Kind::Integer ||
                   (parts.size() > 3 ? node.op != ir::Operator::NotEqual
                                     : test.kind == Kind::Binary && test.op >= ir::Operator::Less &&
                                           test.op <= ir::Operator::GreaterEqual);
  FormulaId begins = isNear;
  if (isCounted && (leaves || node.has(ir::kBodyFirst))) {
    turn(carried, isNear);
    // What changes at most once, and holds in the first turn and the last, holds between them.
    isCounted = changesOnce(formulas_, host_.nodes(), goesOn, index);
    begins = formulas_.both(
        isNear, formulas_.either(formulas_.less(index, 1),
                                 formulas_.both(formulas_.substitute(goesOn, index, 0),
                                                formulas_.substitute(
                                                    goesOn, index, formulas_.subtract(index, 1)))));
  }
  // The first turn is known even where the others are not.
  if (!isCounted || !areSteady) {
    turn({}, 1);
    accesses = work_.accesses.size();
    indexes = work_.indexes.size();
  }
  work_.indexes.resize(indexes++);
  work_.indexes.push_back(index);
  turn(carried, isCounted ? begins : truth(unknown({})));

  for (const auto& [key, value] : carried)
    if (value.in == In::Elsewhere) lose(before.at(key));
  std::vector<std::pair<Cells::key_type, Datum>> left(cells_.begin(), cells_.end());
  cells_ = before;
  for (const auto& [key, value] : after)
    cells_[key] = merge(entered, {unknown({}).number, value.in, value.index}, before.at(key));
  // A variable that the loop is the first to set may point anywhere afterwards.
  for (const auto& [key, value] : left)
    if (key.first <= variables &&
        (!before.contains(key) || (after.contains(key) && after.at(key).in == In::Elsewhere)) &&
        value.in != In::Nothing)
      lose(value);
  const FormulaId returns = frame.returned != 0 ? formulas_.both(entered, truth(unknown({}))) : 0;
  frame.returned = formulas_.either(returns, returned);
  path_ = formulas_.choose(returns, 0, entered);
}

}  // namespace vramscope::kernels
