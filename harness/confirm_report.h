#pragma once

#include <string>

#include "harness/comparison.h"
#include "reports/document/document.h"

namespace vramscope::harness {

doc::Document confirmDocument(const Map& map, const Trace& trace, const Comparison& comparison);

std::string confirmJson(const Trace& trace, const Comparison& comparison);

}  // namespace vramscope::harness
