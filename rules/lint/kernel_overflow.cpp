// A thread of a launch reads or writes outside a buffer.

#include <llvm/ADT/StringExtras.h>

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

using kernels::Access;

std::string describeIndex(const kernels::Example& example, llvm::ArrayRef<FormulaId> axes) {
  while (axes.size() > 1 && example.at(axes.back()) == 0) axes = axes.drop_back();
  const std::string numbers = llvm::join(
      llvm::map_range(axes, [&](FormulaId id) { return toString(example.at(id)); }), ", ");
  return axes.size() == 1 ? numbers : "(" + numbers + ")";
}

class LaunchCheck {
 public:
  LaunchCheck(Inquiry& inquiry, const Occurrence& launch)
      : inquiry_(inquiry),
        accesses_(inquiry.accesses()),
        formulas_(accesses_.formulas()),
        launch_(launch),
        when_(launch.when & inquiry.history().usualPath) {}

  /// All accesses go into one question, since nearly all launches are right.
  bool run() {
    const llvm::SmallVector<ObjectId> buffers = checkableBuffers();
    if (buffers.empty()) return false;
    work_ = accesses_.ofAnyTurn(launch_, when_, buffers);
    FormulaId any = 0;
    std::vector<FormulaId> shown = work_.indexes;
    llvm::SetVector<FormulaId> inputs;
    std::vector<std::tuple<const Access*, FormulaId, FormulaId>> suspects;
    for (const Access& access : work_.accesses) {
      const FormulaId size = sizeOf(access.buffer);
      const auto all = accesses_.inputsOf({access.when, access.offset, work_.exists, size}, work_);
      if (!access.isMade || !all || !decideSize(*all, size)) continue;
      // Nearly every kernel fails on inputs so large that an int no longer counts the bytes.
      const FormulaId isUsual = accesses_.inputsOf(size, work_)->empty()
                                    ? 1
                                    : formulas_.less(size, formulas_.number(INT32_MAX));
      const FormulaId outside = formulas_.both(
          formulas_.both(access.when, formulas_.both(formulas_.less(0, size), isUsual)),
          formulas_.either(formulas_.less(access.offset, 0),
                           formulas_.less(size, formulas_.add(access.offset, access.bytes))));
      any = formulas_.either(outside, any);
      inputs.insert_range(*all);
      suspects.emplace_back(&access, outside, size);
      llvm::append_values(shown, outside, size, access.offset);
    }
    if (any == 0) return false;
    const FormulaId goal = formulas_.both(formulas_.both(work_.exists, any), work_.happens);
    const std::optional<kernels::Example> example =
        inquiry_.examples().find(goal, inputs.getArrayRef(), shown);
    for (const auto [access, outside, size] : suspects)
      if (example && example->at(outside) != 0) {
        complain(*access, size, inputs.getArrayRef(), *example);
        return true;
      }
    return false;
  }

 private:
  /// An input that has no say in the size may be tied to it by a promise of the caller's.
  bool decideSize(llvm::ArrayRef<FormulaId> inputs, FormulaId size) {
    const auto own = accesses_.inputsOf(size, work_);
    return size != 0 && own && llvm::all_of(inputs, [&](FormulaId id) {
             return llvm::is_contained(*own, id) || accesses_.isOfCard(id);
           });
  }

  /// Those that the launch's shape does not rule out, which spares most kernels from being read.
  llvm::SmallVector<ObjectId> checkableBuffers() {
    llvm::SmallVector<ObjectId> buffers;
    const auto shape = accesses_.inputsOfShape(launch_, when_);
    if (!shape) return buffers;
    for (const Value pointer : launch_.used)
      for (const Value address : inquiry_.terms().addressesIn(pointer))
        if (decideSize(*shape, sizeOf(address->object))) buffers.push_back(address->object);
    return buffers;
  }

  /// 0 if it is not known for certain.
  FormulaId sizeOf(ObjectId buffer) {
    const Occurrence* made = inquiry_.allocationOf(buffer);
    // A pitched buffer and an allocator of the project's own may have more than was asked for.
    if (made == nullptr || made->api->declared || made->api->size.size() != 1 ||
        inquiry_.standsForMany(buffer, launch_))
      return 0;
    return accesses_.ofHost(inquiry_.terms().simplify(made->size, when_));
  }

  void complain(const Access& access, FormulaId size, llvm::ArrayRef<FormulaId> inputs,
                const kernels::Example& example) {
    const std::string name = inquiry_.nameOf(access.buffer, launch_);
    const llvm::ArrayRef<FormulaId> indexes = work_.indexes;
    std::vector<std::string> values;
    for (const FormulaId id : inputs)
      values.push_back(formulas_[id].name + " = " + toString(example.at(id)));
    const std::string deed = "thread " + describeIndex(example, indexes.slice(3, 3)) +
                             " of block " + describeIndex(example, indexes.take_front(3)) +
                             (access.writes ? " writes" : " reads") + " at byte " +
                             toString(example.at(access.offset)) + " of " + name + ", which has " +
                             toString(example.at(size));
    Report report{"kernel-overflow", &launch_,
                  "in " + describeWork(launch_) + ", " + deed +
                      (values.empty() ? "" : ", when " + llvm::join(values, " and "))};
    inquiry_.narrateAllocation(report.steps, access.buffer);
    inquiry_.narrate(report.steps, launch_, describeWork(launch_) + " is launched");
    if (!access.at.file.empty()) report.steps.push_back({access.at, deed});
    report.fix =
        "Test the index against the number of elements, or make the buffer as large as the grid "
        "needs.";
    inquiry_.report(std::move(report));
  }

  Inquiry& inquiry_;
  kernels::Accesses& accesses_;
  Formulas& formulas_;
  const Occurrence& launch_;
  kernels::Work work_;
  Cond when_;
};

}  // namespace

void checkKernelOverflow(Inquiry& inquiry) {
  // Of the launches that one line makes, the first and the last are the likeliest to be wrong.
  constexpr size_t kLaunchesAtEachEnd = 2;
  const Cond usual = inquiry.history().usualPath;
  llvm::MapVector<PathId, llvm::SmallVector<const Occurrence*>> byPath;
  for (const Occurrence& launch : inquiry.history().occurrences)
    if (launch.kernel != nullptr && inFirstCall(launch) && !launch.used.empty() &&
        !launch.when.excludes(usual))
      byPath[launch.path].push_back(&launch);
  for (auto& [path, launches] : byPath) {
    if (launches.size() > 2 * kLaunchesAtEachEnd)
      launches.erase(launches.begin() + kLaunchesAtEachEnd, launches.end() - kLaunchesAtEachEnd);
    // The other launches of a line are no easier than one that was too hard.
    const unsigned failures = inquiry.examples().failures();
    for (const Occurrence* launch : launches)
      if (LaunchCheck(inquiry, *launch).run() || inquiry.examples().failures() != failures) break;
  }
}

}  // namespace vramscope::lint
