#include <map>

#include "analyzer/symbolic/printer.h"
#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// Coefficients, by the sorted ids of the factors that they multiply.
using Polynomial = std::map<std::vector<uint32_t>, Wide>;
constexpr uint32_t kMaxWeight = 48;

/// A size as a sum of products, on the assumption that none of its arithmetic wraps.
Polynomial expand(Value term) {
  term = term->bare;
  while (term->form == Form::Cast && term->type.kind != Scalar::Float &&
         term->type.bits >= kInt.bits && term->a->type.kind != Scalar::Float)
    term = term->a;
  if (term->isConstant())
    return {{{}, term->type == kSize ? kLong.wrap(term->number()) : term->number()}};
  if (term->form != Form::Binary || (!isAdditive(term->op) && term->op != ir::Operator::Multiply) ||
      term->weight > kMaxWeight)
    return {{{term->id}, 1}};
  Polynomial result = term->op == ir::Operator::Multiply ? Polynomial() : expand(term->a);
  for (const auto& [factors, coefficient] : expand(term->b)) {
    if (term->op != ir::Operator::Multiply) {
      result[factors] += term->op == ir::Operator::Add ? coefficient : -coefficient;
      continue;
    }
    for (const auto& [others, scale] : expand(term->a)) {
      std::vector<uint32_t> all;
      std::ranges::merge(factors, others, std::back_inserter(all));
      result[all] += kLong.wrap(coefficient) * kLong.wrap(scale);
    }
  }
  return result;
}

/// Whether `size` is above `room` for all positive values of what both are made of.
bool exceeds(Value size, Value room) {
  if (size->isConstant() && room->isConstant()) return size->number() > room->number();
  Polynomial excess = expand(size);
  const Polynomial available = expand(room);
  // A term that the buffer's size lacks may be zero whenever the copy happens.
  if (llvm::any_of(excess, [&](const auto& one) {
        return !one.first.empty() && !available.contains(one.first);
      }))
    return false;
  for (const auto& [factors, coefficient] : available) excess[factors] -= coefficient;
  return llvm::all_of(excess, [](const auto& one) { return one.second >= 0; }) &&
         llvm::any_of(excess, [](const auto& one) { return one.second > 0; });
}

bool checkRoom(Inquiry& inquiry, const Run& run, const Occurrence& copy, const Room& room) {
  Terms& terms = run.terms;
  const Cond when = room.when & run.history.usualPath;
  if (!terms.possible(when) || copy.size->narrowing != 0 || room.bytes->narrowing != 0)
    return false;
  const Value size = terms.simplify(copy.size, when);
  const Value bytes = terms.simplify(room.bytes, when);
  if (!exceeds(size, bytes)) return false;

  const Object& buffer = run.memory[room.object];
  const Block* block =
      buffer.storage == Storage::Block ? &run.history.blocks[buffer.number] : nullptr;
  const std::string& variable = block != nullptr ? block->variable : buffer.name;
  const std::string name = !variable.empty() ? "'" + variable + "'"
                           : room.isSource   ? "its source"
                                             : "its destination";
  Printer printer(terms, [](const Symbol& symbol) { return symbol.name; });
  Report report{"copy-overflow", &copy,
                copy.name().str() + (room.isSource ? " reads " : " writes ") +
                    printer.formula(size) + " bytes where " + name + " has " +
                    printer.formula(bytes)};
  if (block != nullptr)
    inquiry.narrate(report.steps, run.history.occurrences[block->occurrence],
                    name + " is allocated");
  inquiry.narrate(report.steps, copy, "this runs past the end of " + name);
  report.fix = "Compute the allocation and the copy from the same size in bytes.";
  inquiry.report(std::move(report));
  return true;
}

}  // namespace

void checkCopyOverflow(Inquiry& inquiry) {
  llvm::DenseSet<PathId> reported;
  for (const Run* run : {&inquiry.evidence().survey, &inquiry.evidence().count})
    for (const Occurrence& copy : run->history.occurrences)
      for (const Room& room : copy.rooms)
        // Which of several buffers goes with which size may not have been followed.
        if (inFirstCall(copy) && !reported.contains(copy.path) &&
            (copy.when & run->history.usualPath).implies(room.when) &&
            checkRoom(inquiry, *run, copy, room))
          reported.insert(copy.path);
}

}  // namespace vramscope::lint
