#include "reports/audit/sections.h"
#include "reports/map_reports.h"
#include "reports/markdown_text.h"

namespace vramscope {

std::string markdownReport(const Map& map, const ReportOptions& options) {
  // With the line that names what was left out, that is less than 25 KB.
  constexpr size_t kReadableBytes = 24'500;
  return doc::toMarkdown(audit::compose(MapView(map), options), markdown::kCommentLimit,
                         kReadableBytes);
}

std::string lintMarkdown(const Map& map, const ReportOptions& /*options*/) {
  const MapView view(map);
  doc::Document out;
  out.emplace_back(doc::Heading{1, "vramscope lint: " + audit::findingTotals(map)});
  for (const std::string& warning : map.warnings)
    out.emplace_back(doc::Paragraph{doc::strong("Warning:") + " " + doc::prose(warning)});
  audit::addAllFindings(out, view);
  audit::addGaps(out, view);
  return doc::toMarkdown(out, markdown::kCommentLimit);
}

}  // namespace vramscope
