#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/map_reports.h"

namespace vramscope {

/// Lines of the project's files, each file read once through ReportOptions::readSource.
class SourceLines {
 public:
  explicit SourceLines(const ReportOptions& options) : options_(options) {}

  /// The line without its ending; nothing when the file cannot be read or is shorter.
  std::optional<std::string> line(const Location& at);

 private:
  const ReportOptions& options_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace vramscope
