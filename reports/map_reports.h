#pragma once

// The reports of one map. Each is a pure function of the map and the options.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "analyzer/map.h"

namespace vramscope {

/// What a PCIe 4.0 x16 link sustains with pinned memory, of its 31.5 GB/s on the wire.
inline constexpr double kDefaultBusBytesPerSecond = 25e9;

struct ReportOptions {
  std::optional<uint64_t> budget;
  uint64_t headroom = 0;
  unsigned workers = 1;  ///< Calls that run at one time on one card.
  double busBytesPerSecond = kDefaultBusBytesPerSecond;
  bool color = false;              ///< ANSI colours in the text formats.
  std::string suggestedScenario;   ///< A built-in one that sets the inputs which are missing.
  std::string projectName;         ///< For the title, where no profile names the project.
  std::set<std::string> rulesOff;  ///< Their silence proves nothing.
  /// The content of a file as the map names it, for quoting source lines. May be left empty.
  std::function<std::optional<std::string>(const std::string& mapFileName)> readSource;
};

/// The audit for a pull request. A long one leaves out detail, and is cut to fit a GitHub comment.
std::string markdownReport(const Map& map, const ReportOptions& options);

/// The audit as one page that needs no network.
std::string htmlReport(const Map& map, const ReportOptions& options);

/// The audit for a terminal.
std::string textReport(const Map& map, const ReportOptions& options);

/// Findings and gaps as a compiler prints them, with a line of totals.
std::string lintText(const Map& map, const ReportOptions& options);

std::string lintMarkdown(const Map& map, const ReportOptions& options);

/// Path, lock, phase and size of every event whose path passes through that line. `file` is a name
/// of the map, or ends in one, or is the end of one. Throws UserError, with the nearest lines that
/// have events, when the map knows nothing of the line.
std::string explainReport(const Map& map, const std::string& file, unsigned line,
                          const ReportOptions& options);

}  // namespace vramscope
