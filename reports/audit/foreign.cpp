// What Rust calls.

#include "reports/audit/sections.h"
#include "reports/wording.h"

namespace vramscope::audit {

using namespace doc;

Text foreignLine(const Map& map) {
  if (map.foreign.empty()) return {};
  size_t direct = 0;
  size_t allocating = 0;
  size_t locked = 0;
  for (const ForeignCall& call : map.foreign) {
    direct += call.kind == ForeignKind::CudaCall ? 1 : 0;
    allocating += call.kind == ForeignKind::CudaCall && call.allocates ? 1 : 0;
    locked += call.locks.empty() ? 0 : 1;
  }
  Text text = strong("Rust:") + " " + counted(map.foreign.size() - direct, "call") +
              " of this code and " + counted(direct, "CUDA call") + " of its own, " +
              (locked == 0 ? "none" : withCommas(locked)) + " of them under a Rust lock.";
  if (allocating > 0)
    text += " Peaks and totals leave out its " + counted(allocating, "allocation") + ".";
  return text;
}

void addForeign(Document& out, const MapView& view) {
  constexpr size_t kMostCallers = 4;
  if (view.map().foreign.empty()) return;
  Table table{{{"Where"}, {"Call"}, {"Size"}, {"In"}, {"Lock"}, {"Reached from"}}};
  for (const ForeignCall& call : view.map().foreign) {
    std::vector<Text> callers;
    callers.reserve(call.callers.size());
    for (const Frame& caller : call.callers)
      callers.push_back(code(caller.function) + " (" + code(view.place(caller.at)) + ")");
    const bool allocatingEntry = call.kind == ForeignKind::EntryCall && call.allocates;
    table.rows.push_back(
        {{code(view.place(call.at)), code(call.api) + (allocatingEntry ? " (allocates)" : ""),
          code(call.size), code(call.function), locksText(call.locks),
          series(callers, kMostCallers)}});
  }
  out.emplace_back(Heading{2, "Calls from Rust"});
  out.emplace_back(Paragraph{
      "Sizes are as written. Peaks and totals leave out what Rust itself allocates and copies."});
  out.emplace_back(std::move(table));
  std::vector<Text> structs;
  for (const Step& shared : view.map().coverage.sharedStructs)
    structs.push_back(code(shared.message) + " (" + code(view.place(shared.at)) + ")");
  if (!structs.empty())
    out.emplace_back(Paragraph{code("ffi-layout") + " compared " + series(structs) + " with C++."});
}

}  // namespace vramscope::audit
