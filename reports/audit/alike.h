#pragma once

// Allocations that a reader takes in as one.

#include "reports/map_view.h"

namespace vramscope::audit {

/// Sorts events into groups, in order of first appearance. Most stand alone. A group is what one
/// line allocates in one size on many paths, or the small things that one function allocates once.
std::vector<Events> groupAlike(const Map& map, const Events& events);

/// "12 allocations in Tables::Tables".
std::string groupName(const Events& group);

/// The row for a group: the cells in which all of its parts agree, under the group's name.
doc::Row groupRow(const Events& group, std::vector<doc::Row> parts);

}  // namespace vramscope::audit
