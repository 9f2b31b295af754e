// The formulas of the allocations, and the inputs that they depend on.

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/json/values.h"
#include "reports/audit/sections.h"
#include "reports/explanation.h"
#include "reports/terminal.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;

/// A JSON string or number is also a TOML one.
std::string asToml(const Json& value) {
  std::string text = dumpJson(value);
  text.pop_back();
  return text;
}

std::string scenarioLine(const MapView& view, const Input& input) {
  const std::string key = asToml(input.name);
  std::vector<std::string> facts{input.type, view.place(input.at)};
  if (input.source == "device" || input.source == "default")
    facts.push_back("from the " + input.source);
  std::erase(facts, "");
  const std::string remark = "  # " + terminal::printable(llvm::join(facts, ", ")) + "\n";
  if (!input.value) return "# " + key + " =" + remark;
  return key + " = " + std::visit([](auto value) { return asToml(value); }, *input.value) + remark;
}

}  // namespace

void addFormulas(Document& out, const MapView& view) {
  Folded formulas;
  size_t count = 0;
  for (const Event* event : view.select(takesMemory)) {
    if (event->size.inputs.empty() && event->size.where.empty() && event->condition.empty())
      continue;
    ++count;
    formulas.body.emplace_back(
        Paragraph{join({code(event->variable), view.shortPath(*event)}, " at ")});
    formulas.body.emplace_back(Listing{sizeSteps(*event)});
  }
  if (count == 0) return;
  formulas.summary = "The sizes of " + counted(count, "allocation") + ", step by step";
  out.emplace_back(Heading{2, "Formulas"});
  out.emplace_back(std::move(formulas));
}

void addInputs(Document& out, const MapView& view) {
  const std::vector<Input>& inputs = view.map().inputs;
  if (inputs.empty()) return;
  std::string file = "[values]\n";
  for (const Input& input : inputs) file += scenarioLine(view, input);
  const auto unset = std::ranges::count_if(inputs, [](const Input& input) { return !input.value; });

  Text text = "Sizes and counts depend on " + counted(inputs.size(), "input") + ". ";
  text += unset == 0 ? "None is unset. To try other values, edit this file"
                     : withCommas(unset) + (unset == 1 ? " is" : " are") +
                           " unset and commented out below. Fill in this file";
  out.emplace_back(Heading{2, "Inputs"});
  out.emplace_back(Paragraph{text + " and pass it to " + code("--scenario") + "."});
  out.emplace_back(Listing{file, "toml"});
}

}  // namespace vramscope::audit
