// What callers ask of the project's own pools.

#include "reports/audit/sections.h"
#include "reports/wording.h"
#include "support/text.h"

namespace vramscope::audit {

using namespace doc;

void addRequests(Document& out, const MapView& view) {
  Table table{{{"Variable"}, {"Where"}, {"Pool"}, {"Size"}, {"Times"}}};
  for (const Event& request : view.map().requests) {
    if (request.count == 0 || request.errorPath) continue;
    table.rows.push_back(
        {{code(request.variable), code(view.place(request.userLine().at)), code(request.api),
          request.size.bytes ? Text(formatBytes(*request.size.bytes)) : code(request.size.expr),
          request.count ? withCommas(*request.count) : "?"}});
  }
  if (table.rows.empty()) return;
  out.emplace_back(Heading{2, "Asked of pools"});
  out.emplace_back(
      Paragraph{"Peaks and totals count what the pools take from CUDA, and not these requests."});
  out.emplace_back(std::move(table));
}

}  // namespace vramscope::audit
