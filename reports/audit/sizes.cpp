// The formulas of the allocations, and the inputs that they depend on.

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/json/values.h"
#include "reports/audit/sections.h"
#include "reports/explanation.h"
#include "reports/size_names.h"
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
  const auto text = [](const Number& number) {
    return std::visit([](auto value) { return asToml(value); }, number);
  };
  if (input.atLeast && input.atMost)
    return key + " = \"" + text(*input.atLeast) + ".." + text(*input.atMost) + "\"" + remark;
  if (!input.value) return "# " + key + " =" + remark;
  return key + " = " + text(*input.value) + remark;
}

}  // namespace

void addFormulas(Document& out, const MapView& view) {
  Folded formulas;
  Folded repeated{.inMarkdown = InMarkdown::Never};
  std::set<std::pair<Location, std::string>> lines;
  for (const Event* event : view.select(takesMemory)) {
    if (event->size.inputs.empty() && event->size.where.empty() && event->condition.empty())
      continue;
    const bool isNew =
        lines.emplace(event->userLine().at, withSourceNames(event->size).expr).second;
    Document& body = isNew ? formulas.body : repeated.body;
    body.emplace_back(
        Item{{Paragraph{join({code(event->variable), view.shortPath(*event)}, " at ")},
              Listing{sizeSteps(*event)}}});
  }
  if (lines.empty()) return;
  formulas.summary = "The sizes of " + counted(lines.size(), "allocation") + ", step by step";
  repeated.summary = "The same formulas on " + counted(repeated.body.size(), "other path");
  out.emplace_back(Heading{2, "Formulas"});
  out.emplace_back(std::move(formulas));
  out.emplace_back(std::move(repeated));
}

void addInputs(Document& out, const MapView& view) {
  const std::vector<Input>& inputs = view.map().inputs;
  if (inputs.empty()) return;
  std::string file = "[values]\n";
  for (const Input& input : inputs) file += scenarioLine(view, input);
  const auto unset = std::ranges::count_if(
      inputs, [](const Input& input) { return !input.value && !input.atMost; });

  Text text = "Sizes and counts depend on " + counted(inputs.size(), "input") + ". ";
  const bool settled = unset == 0 || view.map().peak.device.isSettled();
  text += unset == 0 ? Text("None is unset.")
                     : withCommas(unset) + (unset == 1 ? " is" : " are") +
                           (settled ? " unset, but the peak does not need more."
                                    : " unset and commented out below.");
  text +=
      !view.map().scenario.empty()
          ? Text(settled ? " To try other values, use " : " Add them to the scenario, or use ") +
                code("--set") + "."
      : settled ? " To try other values, use " + code("--set") + " or " + code("--scenario") + "."
                : " Fill in this file and pass it to " + code("--scenario") + ".";
  if (!settled && llvm::any_of(view.map().inputs, [](const Input& input) {
        return input.name.ends_with(".scalar_type()");
      }))
    text += " One value sets all of a tensor, as in " + code("--set 'x=float16[8,2048]'") + ".";

  out.emplace_back(Heading{2, "Inputs"});
  out.emplace_back(Paragraph{text});
  // Whoever has set every input in a scenario has this file already.
  const bool isGiven = unset == 0 && !view.map().scenario.empty();
  if (settled)
    out.emplace_back(Folded{"The inputs as a scenario",
                            {Listing{file, "toml"}},
                            isGiven ? InMarkdown::Never : InMarkdown::IfRoom});
  else
    out.emplace_back(Listing{file, "toml"});
}

}  // namespace vramscope::audit
