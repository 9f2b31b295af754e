#pragma once

// Findings and the gate's changes in one shape, for the formats that pin messages to lines.

#include <string>
#include <vector>

#include "analyzer/map.h"
#include "reports/repository_paths.h"
#include "rules/gate/gate.h"

namespace vramscope {

struct Diagnostic {
  std::string rule;
  Level level = Level::Warning;
  std::string message;
  Frame at;  ///< In the repository whenever any part of its path is.
  std::vector<Step> flow;
  std::string accepted;  ///< The reason of an `allow` comment.
};

/// A rule that diagnostics may name: a lint rule, or one of the gate's own.
struct DiagnosticRule {
  std::string name;
  Level level = Level::Error;
  std::string summary;
  std::string description;
  std::string help;
};

std::vector<DiagnosticRule> diagnosticRules();

/// A map's findings, accepted ones included, and its parse errors.
std::vector<Diagnostic> diagnosticsOf(const Map& map, const RepositoryPaths& paths);

/// What fails, what was accepted, new findings and doubts. A change of the whole map stands at the
/// head's first entry.
std::vector<Diagnostic> diagnosticsOf(const gate::Verdict& verdict, const Map& head,
                                      const RepositoryPaths& paths);

/// SARIF 2.1.0 as GitHub's code scanning takes it. `complete` is false when code went unread.
/// What was accepted is left out, since code scanning would show it as open.
std::string sarifReport(const std::vector<Diagnostic>& diagnostics, const RepositoryPaths& paths,
                        bool complete);

/// GitHub Actions workflow commands, one line for each diagnostic that was not accepted.
std::string annotationsReport(const std::vector<Diagnostic>& diagnostics,
                              const RepositoryPaths& paths);

}  // namespace vramscope
