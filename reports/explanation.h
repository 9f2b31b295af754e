#pragma once

// Everything about one event, for `explain` and for the HTML page's panel.

#include "reports/document/document.h"
#include "reports/map_view.h"
#include "reports/source_lines.h"

namespace vramscope {

/// The call path with its source lines, why the lock state, why the phase, and the size.
doc::Document explainEvent(const MapView& view, const Event& event, SourceLines& source);

/// The heading of that, and all that follows the call path.
doc::Heading eventHeading(const Event& event);
doc::Document eventFacts(const MapView& view, const Event& event);

/// The size's named intermediates, the formula itself and its conditions, one a line.
std::string sizeSteps(const Event& event);

}  // namespace vramscope
