#include "project/patch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include "matchers/dialect.h"
#include "matchers/edits/edits.h"
#include "project/discovery/toolkit.h"
#include "rules/plan/plan.h"
#include "support/files.h"
#include "support/text.h"

namespace vramscope {
namespace {

using plan::Cut;
using plan::Saving;

/// When the steps fail together, so many of them are tried one by one. Each trial is a whole map.
constexpr size_t kMostTrials = 24;

const Location& allocationOf(const Cut& cut) { return cut.events.front()->path.back().at; }

/// What is known to speak against an edit before the source is read; empty if nothing does.
std::string objectionTo(const Project& project, const Cut& cut) {
  const Event& event = *cut.events.front();
  if (!event.wrapper.empty()) return "`" + event.wrapper + "` allocates it, which others may share";
  if (cut.kind == Saving::FreeBeforeReplacing)
    return "other inputs may need the old block's contents";
  const std::optional<Path> file = project.pathOf(allocationOf(cut).file);
  if (!file || !isWithin(resolvePath(".", *file), project.root) ||
      llvm::any_of(project.roots, [&](const SourceRoot& root) {
        return !root.name.empty() && isWithin(*file, root.directory);
      }))
    return "it is in a dependency";
  if (const std::string text = readFile(*file); inClangsDialect(text).size() != text.size())
    return "Clang reads its file only in a rewritten form";
  return "";
}

edits::Request requestFor(const Cut& cut) {
  using edits::Change;
  edits::Request request{
      .allocation = allocationOf(cut), .uses = cut.fills, .keepsWait = cut.keepsWait};
  for (const Event* event : cut.events) llvm::append_range(request.usedAt, event->usedAt);
  switch (cut.kind) {
    case Saving::Drop: request.change = Change::Drop; break;
    case Saving::FreeEarlier:
    case Saving::FreeBeforeReplacing: request.change = Change::FreeEarlier; break;
    case Saving::AllocateLater: request.change = Change::AllocateLater; break;
    case Saving::FillLater: request.change = Change::FillLater; break;
    case Saving::Park: request.change = Change::Park; request.uses = {cut.after, cut.before};
  }
  return request;
}

std::vector<edits::Answer> editsFor(const PlanSubject& subject, llvm::ArrayRef<Cut> cuts) {
  std::vector<edits::Answer> answers;
  std::vector<edits::Request> requests;
  std::map<size_t, unsigned> pauses;
  for (const Cut& cut : cuts) {
    answers.push_back({.refusal = objectionTo(subject.project, cut)});
    if (!answers.back().refusal.empty()) continue;
    requests.push_back(requestFor(cut));
    if (cut.kind == Saving::Park) requests.back().earlierPauses = pauses[cut.buffer]++;
  }
  std::vector<Location> work;
  for (const Event& event : subject.map.events) {
    llvm::append_range(work, event.usedAt);
    for (const Frame& frame : event.path)
      if (event.op != Op::Sync) work.push_back(frame.at);
  }
  subject.progress("looking for edits");
  const RunConfig& run = subject.config.run;
  const std::vector<edits::Answer> found = edits::findEdits(
      subject.project.units, frontendOptions(run, findToolkit(run, subject.project.toolkitHint)),
      requests, work);
  auto next = found.begin();
  for (edits::Answer& answer : answers)
    if (answer.refusal.empty()) answer = *next++;
  return answers;
}

/// What a patch must not add to, by names that no moved line changes.
std::map<std::string, uint64_t> faultsOf(const Map& map) {
  llvm::StringMap<const Event*> events;
  for (const Event& event : map.events) events[event.id] = &event;
  std::map<std::string, uint64_t> faults;
  for (const Finding& finding : llvm::concat<const Finding>(map.findings, map.accepted)) {
    const Event* event = events.lookup(finding.event);
    if (finding.level != Level::Note)
      ++faults["lint would report " + finding.rule +
               (event != nullptr ? " of `" + plan::bufferOf(*event) + "`" : "")];
  }
  for (const Gap& gap : map.coverage.gaps)
    ++faults[gap.kind == GapKind::Parse ? "the patched code would not parse"
                                        : "less of the patched code would be understood"];
  for (const Event& event : map.events)
    if (event.op == Op::Alloc && event.firstUse.empty())
      faults["nothing would use `" + plan::bufferOf(event) + "`"] = 1;
  return faults;
}

std::vector<std::pair<std::string, Amount>> launchesOf(const Map& map) {
  std::vector<std::pair<std::string, Amount>> launches;
  for (const Event& event : map.events)
    if (event.op == Op::Launch) launches.emplace_back(event.variable, event.count);
  std::ranges::sort(launches);
  return launches;
}

/// As `git apply` looks for it: from the top of its checkout, else from where the user stands.
std::string nameInDiff(const Path& file, const Project& project) {
  const Path here = resolvePath(".", ".");
  return relativeName(
      file, checkoutTop(file.parent_path()).value_or(isWithin(file, here) ? here : project.root));
}

class Patcher {
 public:
  Patcher(const PlanSubject& subject, plan::Lowering& plan)
      : subject_(subject),
        plan_(plan),
        schedule_(*plan::scheduleOf(subject.map)),
        answers_(editsFor(subject, plan.steps)) {}

  std::string run() {
    for (const auto [step, answer] : llvm::zip(plan_.steps, answers_))
      step.whyAdvice = answer.refusal;
    leaveOutUseless();
    if (!fault(chosen()).empty()) {
      Chosen good;
      for (const auto [trials, index] : llvm::enumerate(chosen())) {
        good.push_back(index);
        std::string& why = plan_.steps[index].whyAdvice;
        why = trials < kMostTrials ? fault(good) : "too many steps had to be tried one by one";
        if (!why.empty()) good.pop_back();
      }
      leaveOutUseless();
      if (const std::string why = chosen() != good ? fault(chosen()) : ""; !why.empty())
        for (const size_t index : chosen()) plan_.steps[index].whyAdvice = why;
    }
    plan_.patchedPeak = schedule_.peakWith(cutsOf(chosen())).bytes;
    std::string diff;
    const std::optional<Files> files = rewritten(chosen());
    for (const auto& [file, result] : *files) {
      const std::string name = nameInDiff(resolvePath(".", file), subject_.project);
      const std::string end = name.find(' ') != std::string::npos ? "\t\n" : "\n";
      diff += "diff --git a/" + name + " b/" + name + "\n--- a/" + name + end + "+++ b/" + name +
              end + result.hunks;
    }
    return diff;
  }

 private:
  using Chosen = std::vector<size_t>;
  using Files = std::map<Path, edits::Rewritten>;

  Chosen chosen() const {
    Chosen indices;
    for (const auto [index, step] : llvm::enumerate(plan_.steps))
      if (step.whyAdvice.empty()) indices.push_back(index);
    return indices;
  }

  std::vector<Cut> cutsOf(const Chosen& indices) const {
    std::vector<Cut> cuts;
    for (const size_t index : indices) cuts.push_back(plan_.steps[index]);
    return cuts;
  }

  void leaveOutUseless() {
    const std::vector<Cut> cuts = cutsOf(chosen());
    const std::vector<Cut> needed = schedule_.pruned(cuts, schedule_.peakWith(cuts).bytes);
    for (Cut& step : plan_.steps)
      if (step.whyAdvice.empty() && llvm::none_of(needed, [&](const Cut& one) {
            return std::tie(one.kind, one.buffer, one.after) ==
                   std::tie(step.kind, step.buffer, step.after);
          }))
        step.whyAdvice = "it lowers nothing without the other steps that are advice";
  }

  /// Empty if edits overlap.
  std::optional<Files> rewritten(const Chosen& indices) const {
    std::map<Path, std::vector<edits::Edit>> byFile;
    for (const size_t index : indices)
      llvm::append_range(byFile[*subject_.project.pathOf(allocationOf(plan_.steps[index]).file)],
                         answers_[index].edits);
    Files files;
    for (const auto& [file, all] : byFile) {
      std::optional<edits::Rewritten> result = edits::rewrite(readFile(file), all);
      if (!result) return std::nullopt;
      files[file] = std::move(*result);
    }
    return files;
  }

  Map mapWith(const Files& files) const {
    Project project = subject_.project;
    for (const auto& [file, result] : files) {
      const auto isOwn = [&](const UnitRequest& unit) { return unit.file == file; };
      const bool isHeader = llvm::none_of(project.units, isOwn);
      for (UnitRequest& unit : project.units)
        if (isHeader || isOwn(unit)) unit.standIns[file] = inClangsDialect(result.text);
    }
    const Config& config = subject_.config;
    return mapProject(project, config, resolveInputs(config.sizes, project.profile),
                      subject_.progress);
  }

  /// What is wrong with the sources after some steps; empty if nothing is.
  std::string fault(const Chosen& indices) const {
    if (indices.empty()) return "";
    const std::optional<Files> files = rewritten(indices);
    if (!files) return "it edits the same text as an earlier step";
    const Map after = mapWith(*files);
    std::map<std::string, uint64_t> before = faultsOf(subject_.map);
    for (const auto& [fault, count] : faultsOf(after))
      if (count > before[fault]) return fault;
    if (launchesOf(after) != launchesOf(subject_.map)) return "other kernels would run";
    const Amount peak = after.peak.device.bytes;
    if (peak == schedule_.peakWith(cutsOf(indices)).bytes) return "";
    return "moved as far as its block of code allows, it leaves " +
           (peak ? "a peak of " + formatBytes(*peak) : "no exact peak");
  }

  const PlanSubject& subject_;
  plan::Lowering& plan_;
  const plan::Schedule schedule_;
  const std::vector<edits::Answer> answers_;
};

}  // namespace

plan::Lowering planForPeak(const PlanSubject& subject, const Room& room) {
  const std::optional<plan::Schedule> schedule = plan::scheduleOf(subject.map);
  const std::vector<Cut> fills = schedule ? schedule->laterFills() : std::vector<Cut>();
  plan::Lowering hoped = plan::lowerPeak(subject.map, room, fills);
  if (std::ranges::count(hoped.steps, Saving::FillLater, &Cut::kind) == 0 &&
      hoped.lowest.bytes == plan::lowerPeak(subject.map, room, {}).lowest.bytes)
    return hoped;
  std::vector<Cut> safe;
  for (const auto [fill, answer] : llvm::zip(fills, editsFor(subject, fills)))
    if (answer.refusal.empty()) safe.push_back(fill);
  return plan::lowerPeak(subject.map, room, safe);
}

std::string makePatch(const PlanSubject& subject, plan::Lowering& plan) {
  if (!plan.steps.empty()) return Patcher(subject, plan).run();
  plan.patchedPeak = subject.map.peak.device.bytes;
  return "";
}

}  // namespace vramscope
