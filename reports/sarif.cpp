#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/json/names.h"
#include "analyzer/json/values.h"
#include "reports/diagnostics.h"
#include "support/resources.h"

namespace vramscope {
namespace {

// GitHub refuses a file with more.
constexpr size_t kMaxResults = 25'000;
constexpr size_t kMaxFlowSteps = 10'000;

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

Json text(const std::string& content) { return {{"text", content}}; }

/// In a message, SARIF reads brackets as a link.
Json message(std::string_view content) {
  std::string escaped;
  for (const char c : content) {
    if (c == '[' || c == ']') escaped += '\\';
    escaped += c;
  }
  return text(escaped);
}

Json region(const Frame& frame) {
  const unsigned line = std::max(frame.at.line, 1U);
  const unsigned column = std::max(frame.at.column, 1U);
  const auto [endLine, endColumn] =
      std::max(std::pair(frame.endLine, frame.endColumn), std::pair(line, column + 1));
  return {{"startLine", line},
          {"startColumn", column},
          {"endLine", endLine},
          {"endColumn", std::max(endColumn, 1U)}};
}

Json location(const Frame& frame, const RepositoryPaths& paths) {
  const std::string uri = toUri(paths.of(frame.at.file).value_or(frame.at.file));
  return {{"physicalLocation", {{"artifactLocation", {{"uri", uri}}}, {"region", region(frame)}}}};
}

Json codeFlow(const std::vector<Step>& flow, const RepositoryPaths& paths) {
  Json steps = Json::array();
  for (const Step& step : flow) {
    if (steps.size() == kMaxFlowSteps) break;
    Json place = step.at.file.empty() ? Json::object() : location({.at = step.at}, paths);
    place["message"] = message(step.message);
    steps.push_back({{"location", std::move(place)}});
  }
  return {{"threadFlows", Json::array({{{"locations", std::move(steps)}}})}};
}

/// There are no fingerprints: GitHub computes the only kind that it uses.
Json result(const Diagnostic& diagnostic, const std::vector<DiagnosticRule>& rules,
            const RepositoryPaths& paths) {
  Json value = {{"ruleId", diagnostic.rule}};
  const auto rule = std::ranges::find(rules, diagnostic.rule, &DiagnosticRule::name);
  if (rule != rules.end()) value["ruleIndex"] = rule - rules.begin();
  value["level"] = nameOf(diagnostic.level);
  value["message"] = message(diagnostic.message);
  value["locations"] = Json::array({location(diagnostic.at, paths)});
  if (!diagnostic.flow.empty())
    value["codeFlows"] = Json::array({codeFlow(diagnostic.flow, paths)});
  if (!diagnostic.accepted.empty())
    value["suppressions"] =
        Json::array({{{"kind", "inSource"}, {"justification", diagnostic.accepted}}});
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
  Json results = Json::array();
  for (const Level level : {Level::Error, Level::Warning, Level::Note})
    for (const Diagnostic& diagnostic : diagnostics)
      if (diagnostic.level == level && results.size() < kMaxResults)
        results.push_back(result(diagnostic, rules, paths));
  const Json run = {{"tool", {{"driver", driver(rules)}}},
                    {"invocations", Json::array({{{"executionSuccessful", complete}}})},
                    {"results", std::move(results)}};
  return dumpJson({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", Json::array({run})}});
}

}  // namespace vramscope
