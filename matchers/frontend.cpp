#include "matchers/frontend.h"

#include <unistd.h>

#include "analyzer/ir/serialize.h"
#include "analyzer/program/link.h"
#include "matchers/batches.h"
#include "matchers/parse.h"
#include "matchers/processes.h"
#include "matchers/unit_cache.h"

namespace vramscope {
namespace {

/// Up to `jobs` units take no longer side by side.
bool isWorthSharing(const Batch& batch, const FrontendOptions& options) {
  return batch.members.size() > options.jobs;
}

class Reader {
 public:
  Reader(std::span<const UnitRequest> requests, const FrontendOptions& options)
      : requests_(requests), options_(options), units_(requests.size()), isRead_(requests.size()) {}

  /// Members that it fails on are left to be read alone. The shared part keeps one processor busy,
  /// so the units of no batch are read beside it.
  void readTogether(Batch batch, const std::vector<bool>& isInBatch) {
    std::erase_if(batch.members, [&](const Batch::Member& one) { return !isNeeded(one.request); });
    if (!isWorthSharing(batch, options_)) return;
    const std::optional<Forked> child = forkEach(
        1 + requests_.size(), options_.jobs,
        {[&](size_t task) { return task == 0 || (!isInBatch[task - 1] && isNeeded(task - 1)); },
         [&](size_t index, llvm::StringRef bytes) { receive(index, bytes); },
         [](size_t, const std::string&) {}});
    if (child && child->index != 0) parseAlone(*child, child->index - 1);
    if (child) workAndExit([&] { parseTogether(batch, *child); });
  }

  void readRest() {
    const std::optional<Forked> child =
        forkEach(requests_.size(), options_.jobs,
                 {[&](size_t index) { return isNeeded(index); },
                  [&](size_t index, llvm::StringRef bytes) { receive(index, bytes); },
                  [&](size_t index, const std::string& how) { noteEnd(index, how); }});
    if (child) parseAlone(*child, child->index);
  }

  /// The units that have to be read again without their kernels.
  const std::vector<size_t>& crashed() const { return crashed_; }
  std::vector<ir::Unit> takeUnits() { return std::move(units_); }

 private:
  [[noreturn]] void parseAlone(const Forked& self, size_t index) const {
    workAndExit([&] {
      InputFiles inputs;
      const ir::Unit unit = parseUnit(requests_[index], options_, inputs);
      handIn(self, index, unit, inputs);
    });
  }

  void parseTogether(const Batch& batch, const Forked& self) const {
    std::optional<Forked> worker;
    auto fork = [&]() -> Sequel {
      worker = forkEach(batch.members.size(), options_.jobs,
                        {[](size_t) { return true; },
                         [&](size_t index, llvm::StringRef bytes) { self.send(index, bytes); },
                         [](size_t, const std::string&) {}});
      if (!worker) _exit(0);
      const Batch::Member& member = batch.members[worker->index];
      return {requests_[member.request].file, member.leadIn, requests_[member.request].runClasses};
    };
    InputFiles inputs;
    const std::optional<ir::Unit> unit =
        parseShared(requests_[batch.members.front().request], batch.header, options_, inputs, fork);
    if (unit && worker) handIn(*worker, batch.members[worker->index].request, *unit, inputs);
  }

  void handIn(const Forked& self, size_t index, const ir::Unit& unit,
              const InputFiles& inputs) const {
    const std::string bytes = ir::serialize(unit);
    UnitCache(requests_[index], options_).store(bytes, inputs);
    self.send(index, bytes);
  }

  /// Whether a unit has to be parsed. Takes it from the cache if it is there.
  bool isNeeded(size_t index) {
    if (isRead_[index]) return false;
    std::optional<ir::Unit> unit = UnitCache(requests_[index], options_).find(fingerprints_);
    if (unit) deliver(index, std::move(*unit), true);
    return !unit;
  }

  void receive(size_t index, llvm::StringRef bytes) {
    if (std::optional<ir::Unit> unit = ir::deserialize(bytes))
      deliver(index, std::move(*unit), false);
  }

  void noteEnd(size_t index, const std::string& how) {
    if (isRead_[index]) return;
    if (options_.readsKernels) return crashed_.push_back(index);
    ir::Unit unit;
    unit.file = FileNames(requests_[index]).display(requests_[index].file);
    unit.errors.push_back({unit.file, 1, 1,
                           "Clang " + (how.empty() ? "crashed (it exited early)" : how) +
                               " on the unit " + unit.file});
    deliver(index, std::move(unit), false);
  }

  void deliver(size_t index, ir::Unit unit, bool cached) {
    units_[index] = std::move(unit);
    units_[index].target = requests_[index].target;
    isRead_[index] = true;
    ++done_;
    if (options_.progress) options_.progress(requests_[index], done_, cached);
  }

  std::span<const UnitRequest> requests_;
  const FrontendOptions& options_;
  std::vector<ir::Unit> units_;
  std::vector<bool> isRead_;
  std::vector<size_t> crashed_;
  size_t done_ = 0;
  InputFiles fingerprints_;
};

std::vector<ir::Unit> readEach(std::span<const UnitRequest> requests,
                               const FrontendOptions& options) {
  Reader reader(requests, options);
  std::vector<Batch> batches = findBatches(requests);
  std::erase_if(batches, [&](const Batch& batch) { return !isWorthSharing(batch, options); });
  std::vector<bool> isInBatch(requests.size());
  for (const Batch& batch : batches)
    for (const Batch::Member& member : batch.members) isInBatch[member.request] = true;
  for (Batch& batch : batches) reader.readTogether(std::move(batch), isInBatch);
  reader.readRest();
  std::vector<ir::Unit> units = reader.takeUnits();
  FrontendOptions hostOnly = options;
  hostOnly.readsKernels = false;
  for (const size_t index : reader.crashed())
    units[index] = std::move(readEach(requests.subspan(index, 1), hostOnly).front());
  return units;
}

/// The units that model a class which another unit of their program runs, each with all that is
/// run.
std::map<size_t, std::set<std::string>> findDisagreements(const std::vector<ir::Unit>& units) {
  std::map<size_t, std::set<std::string>> found;
  if (llvm::all_of(units, [](const ir::Unit& unit) { return unit.runClasses.empty(); }))
    return found;
  for (const std::vector<const ir::Unit*>& program : splitIntoPrograms(units)) {
    std::set<std::string> run;
    for (const ir::Unit* unit : program)
      run.insert(unit->runClasses.begin(), unit->runClasses.end());
    for (const ir::Unit* unit : program)
      if (llvm::any_of(unit->modelledClasses,
                       [&](const std::string& key) { return run.contains(key); }))
        found[unit - units.data()].insert(run.begin(), run.end());
  }
  return found;
}

}  // namespace

std::vector<ir::Unit> readUnits(std::span<const UnitRequest> requests,
                                const FrontendOptions& options) {
  std::vector<ir::Unit> units = readEach(requests, options);
  FrontendOptions quiet = options;
  quiet.progress = nullptr;
  for (auto stale = findDisagreements(units); !stale.empty(); stale = findDisagreements(units)) {
    std::vector<UnitRequest> again;
    for (const auto& [index, run] : stale) again.emplace_back(requests[index]).runClasses = run;
    std::vector<ir::Unit> read = readEach(again, quiet);
    for (auto [index, unit] : llvm::zip(llvm::make_first_range(stale), read))
      units[index] = std::move(unit);
  }
  return units;
}

}  // namespace vramscope
