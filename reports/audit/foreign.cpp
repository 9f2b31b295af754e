// What Rust calls.

#include <llvm/ADT/STLExtras.h>

#include "reports/audit/sections.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;

Table callsTable(const MapView& view, bool allocating) {
  constexpr size_t kMostCallers = 4;
  Table table{{{"Where"},
               {"Call"},
               {"Size"},
               {"In"},
               {"Lock"},
               {.title = "Reached from", .dispensable = true}}};
  for (const ForeignCall& call : view.map().foreign) {
    if (call.allocates != allocating) continue;
    std::vector<Text> callers;
    callers.reserve(call.callers.size());
    for (const Frame& caller : call.callers)
      callers.push_back(code(caller.function) + " (" + code(view.place(caller.at)) + ")");
    table.rows.push_back(
        {{code(view.place(call.at)), code(call.api), code(call.size), code(call.function),
          locksText(call.locks), series(callers, kMostCallers)}});
  }
  return table;
}

}  // namespace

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
              " of this code and " + (direct == 0 ? "no CUDA call" : counted(direct, "CUDA call")) +
              " of its own, " + (locked == 0 ? "none" : withCommas(locked)) +
              " of them under a Rust lock.";
  if (allocating > 0)
    text += " Peaks and totals leave out its " + counted(allocating, "allocation") + ".";
  return text;
}

void addForeign(Document& out, const MapView& view) {
  const std::vector<ForeignCall>& calls = view.map().foreign;
  if (calls.empty()) return;
  const auto allocating =
      llvm::count_if(calls, [](const ForeignCall& call) { return call.allocates; });
  Text text = allocating == 0 ? Text("None of its calls allocates.")
                              : Text("These calls allocate, or lead to code that does.");
  if (llvm::any_of(calls,
                   [](const ForeignCall& call) { return call.allocates && !call.size.empty(); }))
    text += " Sizes are as written.";
  out.emplace_back(Heading{2, "Calls from Rust"});
  out.emplace_back(
      Paragraph{text + " Peaks and totals leave out what Rust itself allocates and copies."});
  out.emplace_back(callsTable(view, /*allocating=*/true));
  out.emplace_back(Folded{
      counted(calls.size() - allocating, "call that allocates", "calls that allocate") + " nothing",
      {callsTable(view, /*allocating=*/false)},
      InMarkdown::Never});
  std::vector<Text> structs;
  for (const Step& shared : view.map().coverage.sharedStructs)
    structs.push_back(code(shared.message) + " (" + code(view.place(shared.at)) + ")");
  if (!structs.empty())
    out.emplace_back(Paragraph{code("ffi-layout") + " compared " + series(structs) + " with C++."});
}

}  // namespace vramscope::audit
