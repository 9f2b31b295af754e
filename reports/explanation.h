#pragma once

// Everything about one event, for `explain` and for the HTML page's side panel.

#include "reports/document/document.h"
#include "reports/map_view.h"
#include "reports/source_lines.h"

namespace vramscope {

/// The call path with its source lines, why the lock state, why the phase, and the size.
doc::Document explainEvent(const MapView& view, const Event& event, SourceLines& source);

/// The size's named intermediates, the formula itself and its conditions, one a line.
std::string sizeSteps(const Event& event);

}  // namespace vramscope
