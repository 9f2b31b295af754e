#include "reports/audit/alike.h"

#include <llvm/ADT/STLExtras.h>

#include "reports/wording.h"

namespace vramscope::audit {
namespace {

constexpr size_t kLeastGroup = 4;

/// Against the peak, or in itself while that is not known.
bool isSmall(const Map& map, const Event& event) {
  constexpr uint64_t kPartsOfPeak = 100;
  constexpr uint64_t kSmallBytes = uint64_t{16} << 20;
  const Peak& peak = map.peak.device;
  return event.size.bytes &&
         *event.size.bytes <= (peak.isSettled() ? peak.atLeast / kPartsOfPeak : kSmallBytes);
}

std::vector<std::string> keyOf(const Map& map, const Event& event) {
  const Frame& line = event.userLine();
  std::vector<std::string> key = {event.entry,
                                  event.program,
                                  line.at.file,
                                  line.function,
                                  event.keptBy,
                                  std::to_string(static_cast<int>(event.phase)),
                                  std::to_string(static_cast<int>(event.space))};
  if (event.phase == Phase::PerCall || !isSmall(map, event))
    key.insert(key.end(), {std::to_string(line.at.line),
                           event.size.bytes ? std::to_string(*event.size.bytes) : event.id});
  for (const LockState& lock : event.locks) key.push_back(lock.name);
  return key;
}

bool same(const doc::Text& a, const doc::Text& b) {
  return std::ranges::equal(a.spans, b.spans, {}, &doc::Span::text, &doc::Span::text);
}

}  // namespace

std::vector<Events> groupAlike(const Map& map, const Events& events) {
  std::map<std::vector<std::string>, Events> alike;
  for (const Event* event : events) alike[keyOf(map, *event)].push_back(event);
  std::vector<Events> groups;
  for (const Event* event : events) {
    const Events& group = alike[keyOf(map, *event)];
    if (group.size() < kLeastGroup)
      groups.push_back({event});
    else if (group.front() == event)
      groups.push_back(group);
  }
  return groups;
}

std::string groupName(const Events& group) {
  const llvm::StringRef function = group.front()->userLine().function;
  // A constructor reads better as its class.
  const auto [owner, member] = function.rsplit("::");
  return counted(group.size(), "allocation") + " in " +
         (!member.empty() && owner.ends_with(member) ? owner : function).str();
}

doc::Row groupRow(const Events& group, std::vector<doc::Row> parts) {
  doc::Row row{parts.front().cells};
  for (auto [column, cell] : llvm::enumerate(row.cells))
    if (llvm::any_of(parts, [&](const doc::Row& part) { return !same(part.cells[column], cell); }))
      cell = {};
  row.cells[0] = groupName(group);
  row.parts = std::move(parts);
  return row;
}

}  // namespace vramscope::audit
