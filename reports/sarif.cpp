#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/json/names.h"
#include "analyzer/json/values.h"
#include "reports/diagnostics.h"
#include "reports/source_lines.h"
#include "support/resources.h"

namespace vramscope {
namespace {

// GitHub refuses a file with more.
constexpr size_t kMaxResults = 25'000;
constexpr size_t kMaxFlowSteps = 10'000;
/// With no more in all, the file stays well below the 10 MB that it may have when gzipped.
constexpr size_t kMaxStepsInAll = 100'000;

std::string toUri(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    if (llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c))
      uri += c;
    else
      uri += "%" + llvm::toHex(llvm::StringRef(&c, 1));
  }
  return uri;
}

/// SARIF reads single braces as a placeholder, in the text of a rule as in that of a result.
Json text(std::string_view content) {
  std::string escaped;
  for (const char c : content) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return {{"text", escaped}};
}

/// In a message, SARIF reads brackets as a link.
Json message(std::string_view content) {
  std::string escaped;
  for (const char c : content) {
    if (c == '[' || c == ']') escaped += '\\';
    escaped += c;
  }
  return text(escaped);
}

/// A map counts columns in bytes, and SARIF in UTF-16 code units.
unsigned inCodeUnits(SourceLines& source, const Location& at) {
  const std::optional<std::string> line = source.line(at);
  if (!line || at.column == 0) return std::max(at.column, 1U);
  unsigned column = at.column;
  for (const unsigned char byte : std::string_view(*line).substr(0, at.column - 1)) {
    if ((byte & 0xC0U) == 0x80U) --column;
    if (byte >= 0xF0U) ++column;
  }
  return column;
}

Json region(const Frame& frame, SourceLines& source) {
  const unsigned line = std::max(frame.at.line, 1U);
  const unsigned column = inCodeUnits(source, frame.at);
  const unsigned end = inCodeUnits(source, {frame.at.file, frame.endLine, frame.endColumn});
  const auto [endLine, endColumn] =
      std::max(std::pair(frame.endLine, end), std::pair(line, column + 1));
  return {{"startLine", line},
          {"startColumn", column},
          {"endLine", endLine},
          {"endColumn", std::max(endColumn, 1U)}};
}

Json location(const Frame& frame, const RepositoryPaths& paths, SourceLines& source) {
  const std::string uri = toUri(paths.of(frame.at.file).value_or(frame.at.file));
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri}}}, {"region", region(frame, source)}}}};
}

Json codeFlow(const std::vector<Step>& flow, const RepositoryPaths& paths, SourceLines& source) {
  Json steps = Json::array();
  for (const Step& step : flow) {
    if (steps.size() == kMaxFlowSteps) break;
    Json place = step.at.file.empty() ? Json::object() : location({.at = step.at}, paths, source);
    place["message"] = message(step.message);
    steps.push_back({{"location", std::move(place)}});
  }
  return {{"threadFlows", Json::array({{{"locations", std::move(steps)}}})}};
}

/// There are no fingerprints: GitHub computes the only kind that it uses.
Json result(const Diagnostic& diagnostic, const std::vector<DiagnosticRule>& rules,
            const RepositoryPaths& paths, SourceLines& source) {
  Json value = {{"ruleId", diagnostic.rule}};
  const auto rule = std::ranges::find(rules, diagnostic.rule, &DiagnosticRule::name);
  if (rule != rules.end()) value["ruleIndex"] = rule - rules.begin();
  value["level"] = nameOf(diagnostic.level);
  value["message"] = message(diagnostic.message);
  value["locations"] = Json::array({location(diagnostic.at, paths, source)});
  return value;
}

Json driver(const std::vector<DiagnosticRule>& rules) {
  Json described = Json::array();
  for (const DiagnosticRule& rule : rules)
    described.push_back({{"id", rule.name},
                         {"shortDescription", text(rule.summary)},
                         {"fullDescription", text(rule.description)},
                         {"help", text(rule.help)},
                         {"defaultConfiguration", {{"level", nameOf(rule.level)}}}});
  return {{"name", "vramscope"},
          {"version", toolVersion()},
          {"semanticVersion", toolVersion()},
          {"rules", std::move(described)}};
}

}  // namespace

std::string sarifReport(const std::vector<Diagnostic>& diagnostics, const RepositoryPaths& paths,
                        bool complete) {
  const std::vector<DiagnosticRule> rules = diagnosticRules();
  const ReportOptions options{.readSource = paths.readSource};
  SourceLines source(options);
  Json results = Json::array();
  size_t steps = 0;
  for (const Level level : {Level::Error, Level::Warning, Level::Note}) {
    for (const Diagnostic& diagnostic : diagnostics) {
      if (diagnostic.level != level || !diagnostic.accepted.empty() ||
          results.size() == kMaxResults)
        continue;
      Json& added = results.emplace_back(result(diagnostic, rules, paths, source));
      steps += diagnostic.flow.size();
      if (!diagnostic.flow.empty() && steps <= kMaxStepsInAll)
        added["codeFlows"] = Json::array({codeFlow(diagnostic.flow, paths, source)});
    }
  }
  const Json run = {{"tool", {{"driver", driver(rules)}}},
                    {"invocations", Json::array({{{"executionSuccessful", complete}}})},
                    {"columnKind", "utf16CodeUnits"},
                    {"results", std::move(results)}};
  return dumpJson({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", Json::array({run})}});
}

}  // namespace vramscope
