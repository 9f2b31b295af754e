#include "reports/audit/sections.h"

namespace vramscope::audit {

doc::Document compose(const MapView& view, const ReportOptions& options) {
  doc::Document out;
  const plan::Plan plan = topSteps(view.map(), options);
  addVerdict(out, view, options, plan);
  addTopSteps(out, view, options, plan);
  addAllocations(out, view);
  addPeak(out, view);
  addCards(out, view);
  addFit(out, view, options);
  addTransfers(out, view, options);
  addSyncs(out, view);
  addHoisting(out, view);
  addRegistrations(out, view, options);
  addFindings(out, view);
  addLockRegions(out, view);
  addRequests(out, view);
  addForeign(out, view);
  addFormulas(out, view);
  addInputs(out, view);
  addCoverage(out, view);
  return out;
}

}  // namespace vramscope::audit
