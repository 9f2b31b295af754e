#include "reports/distinct_changes.h"

#include <map>
#include <tuple>

#include "reports/wording.h"

namespace vramscope {

std::vector<gate::Change> distinctChanges(const gate::Verdict& verdict) {
  const auto keyOf = [](const gate::Change& change) {
    return std::tuple(change.site.at, change.message, change.fails, change.accepted);
  };
  std::map<std::tuple<Location, std::string, bool, std::string>, size_t> paths;
  std::vector<gate::Change> distinct;
  for (const gate::Change& change : verdict.changes)
    if (++paths[keyOf(change)] == 1) distinct.push_back(change);
  for (gate::Change& change : distinct)
    if (const size_t count = paths[keyOf(change)]; count > 1)
      change.message = asSentence(change.message) + " The same holds on " +
                       counted(count - 1, "more call path") + ".";
  return distinct;
}

}  // namespace vramscope
