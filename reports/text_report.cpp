#include "reports/audit/sections.h"
#include "reports/map_reports.h"

namespace vramscope {

std::string textReport(const Map& map, const ReportOptions& options) {
  return doc::toText(audit::compose(MapView(map), options), options.color);
}

}  // namespace vramscope
