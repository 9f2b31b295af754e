#include "matchers/variants.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "analyzer/ir/serialize.h"

namespace vramscope {

void separateVariants(std::vector<ir::Unit>& units) {
  std::map<std::string, unsigned> commands;
  for (const ir::Unit& unit : units) ++commands[unit.file];
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(units, [&](const ir::Unit& unit) {
    return commands[unit.file] > 1 && !seen.emplace(unit.target, ir::serialize(unit)).second;
  });

  std::map<std::string, unsigned> earlier;
  for (ir::Unit& unit : units)
    if (const unsigned variant = earlier[unit.file]++; variant != 0)
      for (std::string& text : unit.strings)
        if (text.starts_with(ir::kLocalLinkPrefix)) text += '/' + std::to_string(variant);
}

}  // namespace vramscope
