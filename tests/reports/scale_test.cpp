#include <ctime>

#include "reports/map_reports.h"
#include "tests/reports/sample_map.h"

namespace vramscope::test {
namespace {

/// The sample with that many entries like `prove`, each with its own events, lock and note.
Map withEntries(unsigned count) {
  Map map = sampleMap();
  const Map sample = map;
  for (unsigned i = 0; i < count; ++i) {
    const std::string suffix = std::to_string(i);
    Entry& entry = map.entries.emplace_back(sample.entries.back());
    entry.name += suffix;
    for (Lifetime& block : entry.timeline.blocks) block.event += suffix;
    map.regions.emplace_back(sample.regions.front()).entry = entry.name;
    map.findings.emplace_back(sample.findings.back()).event = "wait" + suffix;
    for (const Event& original : sample.events) {
      Event& event = map.events.emplace_back(original);
      event.id += suffix;
      event.entry = entry.name;
      for (std::string& id : event.freedBy) id += suffix;
    }
  }
  return map;
}

double processorSeconds(const Map& map) {
  const std::clock_t start = std::clock();
  EXPECT_THAT(markdownReport(map, {}), testing::HasSubstr("## Coverage"));
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// Time in step gives a factor of 8, and time by the square one of 64.
TEST(Scale, MarkdownTakesTimeInStepWithTheEntries) {
  EXPECT_LT(processorSeconds(withEntries(4800)), 24 * processorSeconds(withEntries(600)));
}

TEST(Scale, TheAuditOfVeryManyEntriesLeavesThePlanToItsCommand) {
  EXPECT_THAT(markdownReport(withEntries(3), {}), testing::HasSubstr("## What would save"));
  EXPECT_THAT(lineWith(markdownReport(withEntries(600), {}), "so many entries"),
              testing::HasSubstr("`vramscope plan`"));
}

}  // namespace
}  // namespace vramscope::test
