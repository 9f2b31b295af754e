#pragma once

// The sections of the audit, in the order of reading. Each appends to `out`, or appends nothing
// when it has nothing to say.

#include "reports/document/document.h"
#include "reports/map_reports.h"
#include "reports/map_view.h"
#include "rules/plan/plan.h"

namespace vramscope::audit {

/// The whole audit, which the markdown, HTML and text reports render.
doc::Document compose(const MapView& view, const ReportOptions& options);

void addVerdict(doc::Document& out, const MapView& view, const ReportOptions& options,
                const plan::Plan& plan);
void addTopSteps(doc::Document& out, const MapView& view, const ReportOptions& options,
                 const plan::Plan& plan);
void addAllocations(doc::Document& out, const MapView& view);
void addPeak(doc::Document& out, const MapView& view);
void addCards(doc::Document& out, const MapView& view);
void addFit(doc::Document& out, const MapView& view, const ReportOptions& options);
void addTransfers(doc::Document& out, const MapView& view, const ReportOptions& options);
void addSyncs(doc::Document& out, const MapView& view);
void addHoisting(doc::Document& out, const MapView& view);
void addRegistrations(doc::Document& out, const MapView& view, const ReportOptions& options);
void addFindings(doc::Document& out, const MapView& view);
void addLockRegions(doc::Document& out, const MapView& view);
void addRequests(doc::Document& out, const MapView& view);
void addForeign(doc::Document& out, const MapView& view);
void addFormulas(doc::Document& out, const MapView& view);
void addInputs(doc::Document& out, const MapView& view);
void addCoverage(doc::Document& out, const MapView& view);

/// The first steps of the plan, without those that save next to nothing.
plan::Plan topSteps(const Map& map, const ReportOptions& options);
/// What a step changes, and where.
doc::Text actionText(const MapView& view, const plan::Move& move);

/// The verdict's line on what matters most; empty when nothing does.
doc::Text firstStepLine(const MapView& view, const ReportOptions& options, const plan::Plan& plan);
/// The errors and warnings, the gravest first.
std::vector<const Finding*> rankedDefects(const MapView& view);

/// What `lint` prints in place of addFindings: it has no tables to stand for the notes on locks.
void addAllFindings(doc::Document& out, const MapView& view);
/// The part of addCoverage that `lint` prints too.
void addGaps(doc::Document& out, const MapView& view);

/// The verdict's line on calls from other languages; empty when there are none.
doc::Text foreignLine(const Map& map);

/// The verdict's line on the footprint; empty when there is no estimate.
doc::Text footprintLine(const Map& map);
/// "about 15.6 GiB", or the bounds when there is no estimate.
doc::Text footprintText(const Footprint& footprint);
/// Each card's peak and footprint, and what the footprint is made of.
void addFootprints(doc::Document& out, const Peaks& peaks);

/// The guarded locks by name, or "a lock" when every lock is guarded and there are several.
doc::Text guardedLocksText(const Map& map);

/// Whether the project takes any guarded lock.
bool hasGuardedRegion(const Map& map);

/// The allocations of `peak.live`, largest first.
Events liveAt(const MapView& view, const Peak& peak);

/// For a peak that is exact. Its rows add up to that.
doc::Table liveTable(const MapView& view, const Peak& peak);

/// The findings by level: "1 error, 2 warnings and 5 notes", or "no findings".
std::string findingTotals(const Map& map);

}  // namespace vramscope::audit
