#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "analyzer/json/names.h"
#include "reports/explanation.h"
#include "reports/map_reports.h"
#include "reports/ranking.h"
#include "reports/terminal.h"
#include "reports/wording.h"
#include "rules/causes.h"
#include "support/error.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;

/// A line near the top of a call tree leads to hundreds of events; only the first get full detail.
constexpr size_t kMostExplained = 12;

[[noreturn]] void fail(const std::string& message) {
  throw UserError(terminal::printable(message));
}

std::set<std::string> filesOf(const Map& map) {
  std::set<std::string> files;
  for (const FileCoverage& file : map.coverage.files) files.insert(file.path);
  for (const Unreached& call : map.coverage.unreached) files.insert(call.at.file);
  for (const Event& event : map.events)
    for (const Frame& frame : event.path) files.insert(frame.at.file);
  return files;
}

std::string resolveFile(const Map& map, llvm::StringRef wanted) {
  wanted = llvm::sys::path::remove_leading_dotslash(wanted);
  const std::set<std::string> files = filesOf(map);
  if (files.contains(wanted.str())) return wanted.str();
  std::vector<std::string> longer;
  std::string contained;
  std::vector<std::string> names;
  for (const std::string& file : files) {
    if (llvm::StringRef(file).ends_with("/" + wanted.str())) longer.push_back(file);
    if (wanted.ends_with("/" + file) && file.size() > contained.size()) contained = file;
    names.push_back(llvm::sys::path::filename(file).str());
  }
  if (!contained.empty()) return contained;
  if (longer.size() == 1) return longer.front();
  if (longer.size() > 1)
    fail(wanted.str() + " could be " + llvm::join(longer, " or ") + "; give more of its path");
  const std::vector<std::string> near = nearMatches(llvm::sys::path::filename(wanted), names);
  fail("the map has no file named " + wanted.str() +
       (near.empty() ? "" : "; did you mean " + llvm::join(near, " or ") + "?"));
}

/// Events with a call site that starts on the line, or failing that, one whose text spans it.
Events eventsAt(const Map& map, const std::string& file, unsigned line) {
  Events starting;
  Events spanning;
  for (const Event& event : map.events) {
    const auto has = [&](const auto& covers) {
      return std::ranges::any_of(
          event.path, [&](const Frame& frame) { return frame.at.file == file && covers(frame); });
    };
    if (has([&](const Frame& frame) { return frame.at.line == line; })) starting.push_back(&event);
    if (has([&](const Frame& frame) {
          return !frame.startsThread && frame.at.line < line && line <= frame.endLine;
        }))
      spanning.push_back(&event);
  }
  return rankedBy(starting.empty() ? spanning : starting, [](const Event* event) {
    return std::pair(happens(*event), takesMemory(*event));
  });
}

/// What the map says of a line besides its events.
List remarksAt(const Map& map, const std::string& file, unsigned line) {
  const auto isHere = [&](const Location& at) { return at.file == file && at.line == line; };
  List remarks;
  for (const Finding& finding : unfold(map.findings))
    if (isHere(finding.at) && finding.level != Level::Note)
      remarks.items.push_back(strong(std::string(nameOf(finding.level)) + ":") + " " +
                              prose(finding.message) + " [" + finding.rule + "]");
  for (const Region& region : map.regions) {
    if (isHere(region.acquired))
      remarks.items.push_back(code(region.entry) + " takes " + code(region.lock) + " here.");
    if (std::ranges::any_of(region.released, isHere))
      remarks.items.push_back(code(region.entry) + " releases " + code(region.lock) + " here.");
  }
  for (const Gap& gap : map.coverage.gaps)
    if (isHere(gap.at)) remarks.items.push_back("Not understood: " + prose(gap.message));
  std::set<std::string> unmapped;
  for (const auto* calls : {&map.coverage.unreached, &map.coverage.inactive})
    for (const Unreached& call : *calls)
      if (isHere(call.at) && unmapped.insert(call.api).second)
        remarks.items.push_back(code(call.api) + " is not in the map: " + prose(call.reason));
  return remarks;
}

[[noreturn]] void failWithNearestLines(const Map& map, const std::string& file, unsigned line) {
  std::set<std::pair<unsigned, unsigned>> byDistance;
  for (const Event& event : map.events)
    for (const Frame& frame : event.path)
      if (frame.at.file == file)
        byDistance.emplace(std::max(frame.at.line, line) - std::min(frame.at.line, line),
                           frame.at.line);
  std::vector<std::string> nearest;
  for (const auto& [distance, other] : byDistance)
    if (nearest.size() < 3) nearest.push_back(std::to_string(other));
  fail("no CUDA call is reached through " + file + ":" + std::to_string(line) +
       (nearest.empty() ? ", nor through any other line of that file"
                        : "; the nearest lines that reach one are " + llvm::join(nearest, ", ")));
}

Table overview(const MapView& view, const Events& events) {
  Table table{{{"Call"}, {"Variable"}, {"Count", true}, {"Size", true}, {"Where"}}};
  for (const Event* event : events)
    table.rows.push_back(
        {{code(event->api), code(event->variable), countText(*event),
          event->size.expr.empty() ? Text() : sizeText(*event), view.shortPath(*event)}});
  return table;
}

}  // namespace

std::string explainReport(const Map& map, const std::string& file, unsigned line,
                          const ReportOptions& options) {
  const std::string name = resolveFile(map, file);
  const Events events = eventsAt(map, name, line);
  const List remarks = remarksAt(map, name, line);
  if (events.empty() && remarks.items.empty()) failWithNearestLines(map, name, line);

  const MapView view(map);
  SourceLines source(options);
  Document out;
  out.emplace_back(Paragraph{strong(name + ":" + std::to_string(line)) + " leads to " +
                             counted(events.size(), "CUDA call") + "."});
  out.emplace_back(remarks);
  Events others;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event& event = *events[i];
    if (i >= kMostExplained || (!happens(event) && happens(*events.front()))) {
      others.push_back(&event);
      continue;
    }
    std::ranges::move(explainEvent(view, event, source), std::back_inserter(out));
  }
  out.emplace_back(Folded{"Also through this line", {overview(view, others)}});
  return toText(out, options.color);
}

}  // namespace vramscope
