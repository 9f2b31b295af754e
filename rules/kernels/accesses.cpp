#include "rules/kernels/accesses.h"

namespace vramscope::kernels {

Accesses::Accesses(const Evidence& evidence)
    : evidence_(evidence),
      writer_(
          evidence.program, evidence.survey, [](const Symbol& symbol) { return symbol.name; },
          formulas_, 0, SIZE_MAX) {}

FormulaId Accesses::ofHost(Value number) {
  return writer_.of(number, FormulaWriter::Arithmetic::Ideal);
}

FormulaId Accesses::ofHost(Cond condition) {
  constexpr size_t kLargest = 200;
  return evidence_.survey.terms.logic().sizeOf(condition, kLargest) < kLargest
             ? writer_.of(condition)
             : 1;
}

FormulaId Accesses::offsetOf(Value address) {
  return formulas_.add(formulas_.number(address->value), ofHost(address->a));
}

DeviceCode::Kernel Accesses::kernelOf(const Occurrence& launch) const {
  const Program& program = evidence_.program;
  return program.deviceCode().find(program.text(program.function(launch.kernel->kernel).link));
}

bool Accesses::isRead(const Occurrence& launch) const {
  const ir::Function* code = launch.kernel != nullptr ? kernelOf(launch).function : nullptr;
  return code != nullptr && !code->isBroken &&
         code->parameterCount == launch.kernel->arguments.size();
}

const Work& Accesses::of(const Occurrence& occurrence) {
  const auto [entry, isNew] = known_.try_emplace(&occurrence);
  Work& work = entry->second;
  if (!isNew) return work;
  if (occurrence.action != Action::Copy && occurrence.action != Action::Fill) {
    if (!isRead(occurrence) || !readKernel(*this, occurrence, work)) {
      work = {};
      addMayTouch(occurrence, work);
    }
    return work;
  }
  // The rows of a pitched copy have gaps between them.
  const bool isPlain = occurrence.api != nullptr && occurrence.api->size.size() == 1;
  for (const Value pointer : {occurrence.from, occurrence.pointer})
    for (const Case& target : pointer != nullptr && pointer->points
                                  ? targetsOf(evidence_.survey, pointer, occurrence.when)
                                  : llvm::SmallVector<Case, 2>()) {
      const bool writes = pointer == occurrence.pointer;
      work.accesses.push_back({.buffer = target.value->object,
                               .given = target.value,
                               .reads = !writes,
                               .writes = writes,
                               .isMade = isPlain,
                               .offset = offsetOf(target.value),
                               .bytes = ofHost(occurrence.size)});
    }
  return work;
}

llvm::SmallVector<const Turn*> Accesses::summariesAround(const Occurrence& launch) const {
  const History& history = evidence_.survey.history;
  llvm::SmallVector<const Turn*> turns;
  for (TurnId id = launch.turn; id != 0; id = history.turns[id].parent)
    if (history.turns[id].summary) turns.push_back(&history.turns[id]);
  return turns;
}

std::optional<std::vector<FormulaId>> Accesses::inputsOfShape(const Occurrence& launch, Cond when) {
  Work counters;
  std::vector<FormulaId> shape;
  for (const Turn* turn : summariesAround(launch)) {
    if (turn->times == nullptr || turn->mayStopEarly) return std::nullopt;
    shape.push_back(ofHost(turn->times));
    for (const Value counter : turn->counters) counters.indexes.push_back(ofHost(counter));
  }
  for (const auto* extents : {&launch.kernel->grid, &launch.kernel->block})
    for (const auto [offset, extent] : *extents)
      if (!extent->isMarker())
        shape.push_back(ofHost(evidence_.survey.terms.simplify(extent, when)));
  return inputsOf(shape, counters);
}

Work Accesses::ofAnyTurn(const Occurrence& launch, Cond when, llvm::ArrayRef<ObjectId> buffers) {
  Work work = of(launch);
  std::erase_if(work.accesses,
                [&](const Access& one) { return !llvm::is_contained(buffers, one.buffer); });
  work.happens = ofHost(when);
  for (const Turn* turn : summariesAround(launch)) {
    const FormulaId index = work.indexes.emplace_back(formulas_.fresh(0, kMostTurns));
    work.exists = formulas_.both(work.exists, formulas_.less(index, ofHost(turn->times)));
    for (const Value counter : turn->counters) {
      const Symbol& symbol = evidence_.survey.terms.symbolOf(counter);
      const FormulaId now = formulas_.add(ofHost(symbol.witness),
                                          formulas_.times(formulas_.number(symbol.step), index));
      const auto bind = [&](FormulaId& one) {
        one = formulas_.substitute(one, ofHost(counter), now);
      };
      for (Access& access : work.accesses) {
        bind(access.when);
        bind(access.offset);
      }
      bind(work.exists);
      bind(work.happens);
    }
  }
  return work;
}

void Accesses::addMayTouch(const Occurrence& occurrence, Work& work) const {
  auto readOnly = llvm::to_vector(occurrence.readOnly);
  if (occurrence.kernel != nullptr)
    for (const auto [parameter, argument] :
         llvm::zip(evidence_.program.function(occurrence.kernel->kernel).slots,
                   occurrence.kernel->arguments))
      if (parameter.byValue == 0 && evidence_.program.type(parameter.type).readOnly &&
          !argument.empty())
        readOnly.push_back(argument.front().second);
  Terms& terms = evidence_.survey.terms;
  const auto timesIn = [&](llvm::ArrayRef<Value> pointers, Value address) {
    return llvm::count_if(
        pointers, [&](Value one) { return llvm::is_contained(terms.addressesIn(one), address); });
  };
  for (const Value pointer : occurrence.used)
    for (const Case& target : targetsOf(evidence_.survey, pointer, occurrence.when))
      work.accesses.push_back(
          {.buffer = target.value->object,
           .given = target.value,
           .reads = true,
           .writes = timesIn(occurrence.used, target.value) > timesIn(readOnly, target.value)});
}

std::optional<std::vector<FormulaId>> Accesses::inputsOf(llvm::ArrayRef<FormulaId> roots,
                                                         const Work& work) {
  std::vector<FormulaId> inputs;
  for (const FormulaId id : partsOf(nodes_, roots, false)) {
    if (!nodes_[id].isUnknown() || llvm::is_contained(work.indexes, id)) continue;
    const Source source = writer_.sourceOf(id).value_or(Source::Unseen);
    if (!isGiven(source) && source != Source::System) return std::nullopt;
    inputs.push_back(id);
  }
  return inputs;
}

}  // namespace vramscope::kernels
