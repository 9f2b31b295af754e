#include "analyzer/program/handle_table.h"

#include <llvm/Support/GlobPattern.h>
#include <toml++/toml.h>

#include <deque>
#include <optional>

#include "support/resources.h"

namespace vramscope::cuda {
namespace {

constexpr size_t kMaxAlternatives = 32;

struct Rule {
  std::string glob;  ///< The pattern refers to it.
  std::optional<llvm::GlobPattern> pattern;
  HandleUse use;
};

struct Table {
  Table() {
    const toml::table document = toml::parse(resource("handles.toml"));
    for (const toml::node& node : *document["handle"].as_array()) {
      const toml::table& table = *node.as_table();
      kinds.push_back({.what = table["what"].value_or(""),
                       .out = table["out"].value_or(0),
                       .onCard = table["on_card"].value_or(false),
                       .allocates = table["allocates"].value_or(false),
                       .hasStream = table.contains("set_stream")});
      add(table["create"].as_array(), HandleUse::Create);
      add(table["destroy"].as_array(), HandleUse::Destroy);
      add(table["set_stream"].as_array(), HandleUse::SetStream);
    }
  }

  void add(const toml::array* globs, HandleUse::Verb verb) {
    if (globs == nullptr) return;
    for (const toml::node& glob : *globs) {
      Rule& rule = rules.emplace_back(Rule{glob.value_or(""), {}, {verb, &kinds.back()}});
      rule.pattern = llvm::cantFail(llvm::GlobPattern::create(rule.glob, kMaxAlternatives));
    }
  }

  std::deque<HandleKind> kinds;
  std::deque<Rule> rules;
};

}  // namespace

const HandleUse* findHandleUse(llvm::StringRef function) {
  static const Table kTable;
  for (const Rule& rule : kTable.rules)
    if (rule.pattern->match(function)) return &rule.use;
  return nullptr;
}

}  // namespace vramscope::cuda
