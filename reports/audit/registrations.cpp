// Whether host memory is registered, and whether that is always undone.

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "reports/audit/sections.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;

constexpr size_t kMostPlaces = 8;

/// The registrations that the report lists elsewhere and that no rule has followed, with why not.
std::vector<Text> uncheckedSites(const MapView& view) {
  std::vector<Text> sites;
  const auto gather = [&](const auto& calls, const char* why) {
    for (const auto& call : calls)
      if (llvm::StringRef(call.api).contains("HostRegister"))
        sites.push_back(code(view.place(call.at)) + " (" + why + ")");
  };
  gather(view.map().foreign, "in Rust");
  gather(view.map().coverage.unreached, "no entry reaches it");
  gather(view.map().coverage.inactive, "in an inactive #if branch");
  return sites;
}

List verdicts(const Map& map, const ReportOptions& options) {
  const auto verdict = [&](const std::string& rule, const char* clean) -> Text {
    if (options.rulesOff.contains(rule)) return code(rule) + " is off.";
    const auto count = std::ranges::count(map.findings, rule, &Finding::rule) +
                       std::ranges::count(map.accepted, rule, &Finding::rule);
    if (count == 0) return clean;
    return strong(counted(count, "finding")) + " of " + code(rule) + " below.";
  };
  return {{verdict("missing-unregister",
                   "No way out, errors and exceptions included, loses a registration."),
           verdict("stale-registration",
                   "Nothing is freed, resized or registered again while it is registered.")}};
}

}  // namespace

void addRegistrations(Document& out, const MapView& view, const ReportOptions& options) {
  const Map& map = view.map();
  std::set<Location> sites;
  for (const Event& event : map.events)
    if (event.op == Op::Pin) sites.insert(event.userLine().at);
  const std::vector<Text> unchecked = uncheckedSites(view);
  const bool copies = std::ranges::count(map.events, Op::Copy, &Event::op) != 0;
  if (sites.empty() && unchecked.empty() && !copies) return;

  out.emplace_back(Heading{2, "Registered host memory"});
  const Text caveat = map.coverage.complete ? "" : "In the code that was understood: ";
  if (!sites.empty()) {
    std::vector<Text> places;
    places.reserve(sites.size());
    for (const Location& at : sites) places.push_back(code(view.place(at)));
    out.emplace_back(
        Paragraph{caveat + "Host memory is registered at " + series(places, kMostPlaces) + "."});
    out.emplace_back(verdicts(map, options));
  } else if (unchecked.empty()) {
    out.emplace_back(Paragraph{caveat + "Nothing calls " + code("cudaHostRegister") +
                               ", so nothing can be left registered, or be resized while it is."});
  }
  if (!unchecked.empty())
    out.emplace_back(Paragraph{strong("Not checked:") + " whether what is registered at " +
                               series(unchecked, kMostPlaces) + " is undone." +
                               (sites.empty() && map.coverage.complete
                                    ? " The entries themselves register nothing."
                                    : "")});
}

}  // namespace vramscope::audit
