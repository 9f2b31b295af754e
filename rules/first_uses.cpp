#include "rules/first_uses.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/json/names.h"

namespace vramscope {

std::string describeOnceFor(const std::vector<OnceFor>& units) {
  if (units == std::vector{OnceFor::Process}) return "once for the process";
  const auto name = [](OnceFor unit) { return std::string(nameOf(unit)); };
  return "once for each " + llvm::join(llvm::map_range(units, name), " and ");
}

std::string describeEmptier(const Emptier& emptier) {
  return emptier.function.empty() ? "a call with another key"
                                  : "a call of `" + emptier.function + "`";
}

std::string describeFirstUse(const Event& event) {
  std::string once = describeOnceFor(event.onceFor);
  if (event.emptiedBy.empty()) return once;
  return once + ", and again after " +
         llvm::join(llvm::map_range(event.emptiedBy, describeEmptier), " or ");
}

}  // namespace vramscope
