#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "harness/confirm_report.h"
#include "reports/map_view.h"
#include "reports/ranking.h"

namespace vramscope::harness {
namespace {

using namespace doc;

Text number(const Amount& amount) {
  return amount ? sortedBy(amount, withCommas(*amount)) : Text("unknown");
}

Text range(uint64_t low, uint64_t high) {
  return low == high ? number(low) : withCommas(low) + " to " + withCommas(high);
}

Text statusText(Status status) {
  return {std::string(nameOf(status)), fails(status) ? Style::Strong : Style::Plain};
}

Text duration(uint64_t nanoseconds) {
  return formatSeconds(static_cast<double>(nanoseconds) / 1e9);
}

/// The innermost source lines of a stack, outside the compiler's own headers; else its address.
Text stackText(const Trace& trace, const Stack& stack) {
  constexpr size_t kMostSites = 4;
  std::vector<std::string> sites;
  for (const SourceFrame& frame : stack.frames) {
    const llvm::StringRef file = frame.file;
    if (file.empty() || file.contains("/include/c++/") || file.ends_with("cuda_runtime.h") ||
        sites.size() == kMostSites)
      continue;
    sites.push_back(llvm::sys::path::filename(file).str() + ":" + std::to_string(frame.line));
  }
  if (!sites.empty() || stack.addresses.empty())
    return code(llvm::join(llvm::reverse(sites), " › "));
  const Address& address = stack.addresses.front();
  return code(llvm::sys::path::filename(trace.modules[address.module].path).str() + "+0x" +
              llvm::utohexstr(address.offset, /*LowerCase=*/true));
}

class Composer {
 public:
  Composer(const Map& map, const Trace& trace, const Comparison& comparison)
      : view_(map), trace_(trace), result_(comparison) {}

  Document compose() && {
    out_.emplace_back(Heading{
        1, result_.passed() ? "The run confirms the map" : "The run does not confirm the map"});
    addSummary();
    addSection("Allocations", linesTable(result_.allocations));
    addSection("Peak", peakTable());
    addTraffic();
    addSection("Time spent allocating inside locks", timingTable());
    addSection("Allocations inside closed libraries", libraryTable());
    return std::move(out_);
  }

 private:
  void addSection(const char* title, const Table& table) {
    if (table.rows.empty()) return;
    out_.emplace_back(Heading{2, title});
    out_.emplace_back(table);
  }

  static Text tallyText(const std::vector<Line>& lines) {
    std::vector<Text> parts;
    for (const Status status :
         {Status::Exact, Status::Differs, Status::NotPredicted, Status::NotRun, Status::Unknown})
      if (const auto count = std::ranges::count(lines, status, &Line::status); count > 0)
        parts.emplace_back(withCommas(count) + " " + std::string(nameOf(status)));
    return parts.empty() ? Text("none") : join(parts, ", ");
  }

  Text runText() const {
    std::vector<Text> calls;
    calls.reserve(result_.runs.size());
    for (const EntryRun& run : result_.runs)
      calls.push_back(counted(run.calls, "call") + " of " + entryName(run.entry, run.program));
    Text text = calls.empty() ? Text("no entry of the map ran") : series(calls);
    if (trace_.programs.size() > 1)
      text += " in " + counted(trace_.programs.size(), "process", "processes");
    if (!trace_.devices.empty()) text += ", on " + trace_.devices.front().name;
    return text;
  }

  void addSummary() {
    List list;
    list.items.push_back(strong("Allocations:") + " " + tallyText(result_.allocations) + ".");
    if (!result_.traffic.empty())
      list.items.push_back(strong("Copies and syncs:") + " " + tallyText(result_.traffic) + ".");
    for (const PeakCheck& peak : result_.peaks)
      list.items.push_back(strong("Peak, " + peak.what + ":") + " " +
                           std::string(nameOf(peak.status)) + "; " +
                           bytesText(Amount(peak.measured)) + " measured.");
    list.items.push_back(strong("Run:") + " " + runText() + ".");
    for (const std::string& note : result_.notes) list.items.push_back(prose(note));
    list.items.emplace_back(
        "Lock state is not traced: which calls are inside a lock is the map's word alone.");
    out_.emplace_back(std::move(list));
  }

  static Text predictedSize(const Line& line) {
    if (line.event == nullptr || line.event->op == Op::Sync) return {};
    const Size& size = line.event->size;
    return size.bytes || !size.maxBytes ? number(size.bytes)
                                        : range(size.minBytes.value_or(0), *size.maxBytes);
  }

  static Text remarks(const Line& line) {
    std::vector<Text> parts(line.differences.begin(), line.differences.end());
    if (line.by == MatchedBy::NearbyLine) parts.emplace_back("matched by a nearby line");
    if (line.by == MatchedBy::OrderAndSize) parts.emplace_back("matched by order and size");
    return join(parts, "; ");
  }

  Table linesTable(const std::vector<Line>& lines) const {
    Table table{{{"Result"},
                 {"What"},
                 {"Where"},
                 {"Bytes predicted", true},
                 {"Bytes measured", true},
                 {"Count predicted", true},
                 {"Count measured", true},
                 {"Phase"},
                 {"Seen"},
                 {"Remarks"}}};
    for (const Line& line : rankedBy(lines, [](const Line& next) { return fails(next.status); })) {
      const Event* event = line.event;
      const bool ran = line.sample != nullptr;
      const Text what = event == nullptr
                            ? code(line.sample->api)
                            : code(event->variable.empty() ? event->api : event->variable);
      table.rows.push_back(
          {{statusText(line.status), what,
            event != nullptr ? view_.shortPath(*event)
                             : stackText(trace_, trace_.stacks[line.sample->stack]),
            predictedSize(line),
            ran && line.sample->op != Op::Sync
                ? range(line.measured.minBytes, line.measured.maxBytes)
                : Text(),
            event != nullptr && (ran || line.predictedCount) ? number(line.predictedCount) : Text(),
            number(line.measured.count), event != nullptr ? view_.phaseName(event->phase) : "",
            line.seen == "every call" ? "every " + view_.map().unit : line.seen, remarks(line)}});
    }
    return table;
  }

  Table peakTable() const {
    Table table{{{"Result"}, {"Memory"}, {"Bytes predicted", true}, {"Bytes measured", true}}};
    for (const PeakCheck& peak : result_.peaks)
      table.rows.push_back(
          {{statusText(peak.status), peak.what, number(peak.predicted), number(peak.measured)}});
    return table;
  }

  void addTraffic() {
    Table totals{{{"Result"},
                  {"Over the whole run"},
                  {"Count predicted", true},
                  {"Count measured", true},
                  {"Bytes predicted", true},
                  {"Bytes measured", true}}};
    for (const Total& total : result_.totals) {
      const bool sized = total.measured.bytes != 0 || total.predictedBytes != Sum();
      totals.rows.push_back(
          {{statusText(total.status), total.what, number(total.predictedCount.exact()),
            number(total.measured.count), sized ? number(total.predictedBytes.exact()) : Text(),
            sized ? number(total.measured.bytes) : Text()}});
    }
    addSection("Copies and syncs", totals);
    std::vector<Line> inexact = result_.traffic;
    std::erase_if(inexact, [](const Line& line) { return line.status == Status::Exact; });
    out_.emplace_back(Folded{"Copies and syncs that are not exact", {linesTable(inexact)}});
  }

  Table timingTable() const {
    Table table{
        {{"Variable"}, {"Where"}, {"Lock"}, {"Calls", true}, {"Slowest", true}, {"In all", true}}};
    for (const Line& line : rankedBy(result_.allocations,
                                     [](const Line& next) { return next.measured.nanoseconds; })) {
      if (line.event == nullptr || line.sample == nullptr ||
          guardedLock(view_.map(), line.event->locks) == nullptr)
        continue;
      table.rows.push_back(
          {{code(line.event->variable), view_.shortPath(*line.event), locksText(line.event->locks),
            number(line.measured.count), duration(line.measured.slowest),
            duration(line.measured.nanoseconds)}});
    }
    return table;
  }

  Table libraryTable() const {
    Table table{{{"Library"}, {"Call"}, {"Called from"}, {"Bytes", true}, {"Count", true}}};
    for (const Line& line : result_.libraries)
      table.rows.push_back(
          {{line.library, code(line.sample->api),
            stackText(trace_, trace_.stacks[line.sample->stack]),
            range(line.measured.minBytes, line.measured.maxBytes), number(line.measured.count)}});
    return table;
  }

  const MapView view_;
  const Trace& trace_;
  const Comparison& result_;
  Document out_;
};

}  // namespace

Document confirmDocument(const Map& map, const Trace& trace, const Comparison& comparison) {
  return Composer(map, trace, comparison).compose();
}

}  // namespace vramscope::harness
