#pragma once

// The reports of the gate's verdict. Its SARIF and annotations are in reports/diagnostics.h.

#include <string>

#include "rules/gate/gate.h"

namespace vramscope {

/// A short comment for the pull request; it always fits one.
std::string diffMarkdown(const gate::Verdict& verdict);

/// The verdict as a compiler would print it.
std::string diffText(const gate::Verdict& verdict, bool color);

std::string diffJson(const gate::Verdict& verdict);

/// The verdict in one sentence, with names in backticks.
std::string diffSummary(const gate::Verdict& verdict);

/// The peak before and after in one sentence, with names in backticks.
std::string diffPeak(const gate::Verdict& verdict);

/// The change in time, in a few sentences; empty when there is none worth a word.
std::string diffTime(const gate::Verdict& verdict);

}  // namespace vramscope
