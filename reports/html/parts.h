#pragma once

// What the HTML page carries for its scripts, besides the audit.

#include <string>

#include "analyzer/json/values.h"
#include "reports/map_reports.h"
#include "reports/map_view.h"

namespace vramscope::html {

/// The chart of an entry's first call, in the shape of the Timeline type of data/html/stack.js.
Json chartData(const MapView& view, const Entry& entry);

/// A template for each thing that the side panel can show: events, and findings with their source.
std::string panels(const MapView& view, const ReportOptions& options);

}  // namespace vramscope::html
