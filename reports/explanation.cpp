#include "reports/explanation.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

#include "analyzer/json/names.h"
#include "reports/size_names.h"
#include "reports/terminal.h"
#include "reports/wording.h"
#include "rules/first_uses.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;

bool hasSize(const Event& event) { return takesMemory(event) || event.op == Op::Copy; }

Text titleOf(const Event& event) {
  static constexpr std::array kNouns = {"Allocation", "Free", "Pinning", "Unpinning",
                                        "Copy",       "Sync", "Launch"};
  return join({kNouns[static_cast<size_t>(event.op)], code(event.variable)}, " of ") + " by " +
         callText(event);
}

std::string pathListing(const Event& event, SourceLines& source) {
  constexpr size_t kLongestQuote = 160;
  std::string text;
  for (const Frame& frame : event.path) {
    text += (&frame == &event.userLine() ? "> " : "  ") + terminal::printable(frame.at.file) + ":" +
            std::to_string(frame.at.line);
    if (!frame.function.empty()) text += " in " + frame.function;
    text += frame.startsThread ? ", which starts a thread\n" : "\n";
    if (const std::optional<std::string> line = source.line(frame.at))
      text += "      " + llvm::StringRef(*line).ltrim().take_front(kLongestQuote).str() + "\n";
  }
  return text;
}

void addLockFacts(List& facts, const MapView& view, const Event& event) {
  if (event.locks.empty()) facts.items.push_back(strong("Lock:") + " none is held on this path.");
  for (const LockState& lock : event.locks) {
    Text text =
        strong("Lock:") + " " + std::string(nameOf(lock.held)) + " inside " + code(lock.name);
    if (!lock.acquired.file.empty()) text += ", taken at " + code(view.place(lock.acquired));
    facts.items.push_back(join({text + ".", prose(asSentence(lock.reason))}, " "));
  }
}

Text countFact(const MapView& view, const Event& event) {
  if (event.errorPath) return "none on the main path; it happens only after a failure.";
  if (!happens(event)) return "0; the inputs rule it out.";
  Text text = countText(event) + " in the first call of " + entryName(event.entry, event.program);
  if (event.steadyCount && event.steadyCount != event.count && event.phase != Phase::Init)
    text += ", " + withCommas(*event.steadyCount) + " in each later " + view.map().unit;
  if (hasSize(event) && event.totalBytes && event.count != 1)
    text += "; " + formatBytes(*event.totalBytes) + " in all";
  return text + ".";
}

/// The line at which the path to a use parts from the path to the allocation.
Text useText(const MapView& view, const Event& event, const std::vector<Frame>& use) {
  const auto parting = std::ranges::mismatch(use, event.path, {}, &Frame::at, &Frame::at).in1;
  return code(view.place((parting != use.end() ? *parting : use.back()).at));
}

List factsOf(const MapView& view, const Event& event) {
  List facts;
  addLockFacts(facts, view, event);
  facts.items.push_back(join(
      {strong("Phase:"), view.phaseName(event.phase) + ".", prose(asSentence(event.phaseReason))},
      " "));
  if (!event.onceFor.empty())
    facts.items.push_back(strong("Happens:") + " " + prose(asSentence(describeFirstUse(event))));
  facts.items.push_back(strong("Count:") + " " + countFact(view, event));
  if (hasSize(event)) facts.items.push_back(strong("Size:") + " " + sizeText(event) + ".");
  if (event.op == Op::Copy) {
    const std::string host(nameOf(event.hostMemory));
    facts.items.push_back(strong("Direction:") + " " + std::string(nameOf(event.direction)) +
                          (host.empty() ? "." : "; the host side is " + host + "."));
  }
  if (!event.stream.empty())
    facts.items.push_back(strong("Stream:") + " " + code(event.stream) + ".");
  if (!event.firstUse.empty() && !event.lastUse.empty() && event.usesKnown)
    facts.items.push_back(strong("Used:") + " first at " + useText(view, event, event.firstUse) +
                          ", last at " + useText(view, event, event.lastUse) + ".");
  if (takesMemory(event))
    facts.items.push_back(strong("Freed:") + " " + view.releaseText(event) + ".");
  return facts;
}

}  // namespace

std::string sizeSteps(const Event& event) {
  const Size size = withSourceNames(event.size);
  std::string text;
  const auto addStep = [&](const std::string& name, const std::string& expr,
                           const std::string& value) {
    text += name + " = " + expr + (value.empty() || value == expr ? "" : "  // " + value) + "\n";
  };
  for (const Definition& step : size.where) addStep(step.name, step.expr, step.value);
  if (!size.expr.empty())
    addStep("bytes", size.expr, size.bytes ? std::to_string(*size.bytes) : "");
  if (!size.cases.empty()) text += "// " + size.cases + "\n";
  if (const std::string turns = turnsFormula(event); !turns.empty())
    addStep("count", turns, event.count ? std::to_string(*event.count) : "");
  if (!event.condition.empty()) text += "// only if " + event.condition + "\n";
  return text;
}

Heading eventHeading(const Event& event) { return {2, titleOf(event)}; }

Document eventFacts(const MapView& view, const Event& event) {
  Document out{factsOf(view, event)};
  if (const std::string steps = sizeSteps(event); !steps.empty()) out.emplace_back(Listing{steps});
  return out;
}

Document explainEvent(const MapView& view, const Event& event, SourceLines& source) {
  Document out{eventHeading(event), Listing{pathListing(event, source)}};
  std::ranges::move(eventFacts(view, event), std::back_inserter(out));
  return out;
}

}  // namespace vramscope
