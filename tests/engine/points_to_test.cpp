#include "analyzer/summaries/points_to.h"

#include <gmock/gmock.h>

#include <random>

namespace vramscope::test {
namespace {

using Kind = Referent::Kind;
using Slot = PointsTo::Slot;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

class Graph : public testing::Test {
 protected:
  const Referent* slot(uint32_t id) { return referents.of(Kind::Slot, id); }
  const Referent* global(uint32_t id) { return referents.of(Kind::Global, id); }
  std::vector<Pointer> load(const Referent* from, Offsets at = {}) {
    const Pointers found = graph.load({from, at});
    return {found.begin(), found.end()};
  }

  Referents referents;
  PointsTo graph{referents, {Slot::Own, Slot::Parameter, Slot::Outer}};
};

TEST_F(Graph, FieldsStayApart) {
  graph.store({slot(0), {0}}, global(1));
  graph.store({slot(0), {8}}, global(2));
  EXPECT_THAT(load(slot(0), {8}), ElementsAre(Pointer{global(2)}));
}

TEST_F(Graph, MuchWorkMergesLargeSetsAndLosesNoWrite) {
  for (uint32_t id = 1; id <= 100; ++id) graph.store(slot(0), global(id));
  for (int round = 0; round < 1000; ++round) load(slot(0));
  const Pointers merged = graph.load(slot(0));
  ASSERT_EQ(merged.size(), 1);
  const auto storeAll = [&] {
    for (uint32_t id = 1; id <= 100; ++id) graph.store({slot(0), {8}}, global(id));
    return graph.version();
  };
  const uint64_t version = storeAll();
  EXPECT_EQ(storeAll(), version);
  graph.write(merged, {.bytes = 4});
  Summary summary;
  graph.exportTo(summary);
  const Referent* fresh = referents.of(Kind::Fresh);
  ASSERT_EQ(summary.writes.size(), 1);
  EXPECT_EQ(summary.writes[0].to.to, referents.reachable(fresh));
  ASSERT_EQ(summary.links.size(), 1);
  EXPECT_EQ(summary.links[0].from.to, fresh);
  EXPECT_EQ(summary.links[0].to.size(), 100);
}

TEST_F(Graph, TheMembersOfAnArraysElementsStayApart) {
  graph.store({slot(0), Offsets::every(16)}, global(1));
  EXPECT_THAT(load(slot(0), {32}), Contains(Pointer{global(1)}));
  EXPECT_THAT(load(slot(0), {40}), Not(Contains(Pointer{global(1)})));
}

TEST_F(Graph, AnOuterVariableAlsoHoldsWhatItDidBefore) {
  graph.store(slot(2), global(1));
  EXPECT_THAT(load(slot(2)), testing::UnorderedElementsAre(Pointer{global(1)},
                                                           Pointer{referents.loaded(slot(2), {})}));
}

TEST_F(Graph, WritesToTheCodesOwnVariablesAreNotInItsSummary) {
  graph.write(slot(0), {.bytes = 8});
  graph.write({global(1), {4}}, {.bytes = 4});
  Summary summary;
  graph.exportTo(summary);
  ASSERT_EQ(summary.writes.size(), 1);
  EXPECT_EQ(summary.writes[0].to, (Pointer{global(1), {4}}));
}

TEST(Offsets, SumsJoinsAndOverlapsCoverTheirMembers) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a repeatable test.
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto some = [&] {
    return Offsets{below(40)} + Offsets::every(1 + below(12), 1 + below(4));
  };
  const auto member = [&](Offsets of) { return of.first + (of.stride * below(of.count)); };
  for (int round = 0; round < 5000; ++round) {
    const Offsets a = some();
    const Offsets b = some();
    const int64_t x = member(a);
    const int64_t y = member(b);
    EXPECT_TRUE((a + b).overlaps(1, {x + y}, 1));
    EXPECT_TRUE(a.join(b).overlaps(1, {x}, 1) && a.join(b).overlaps(1, {y}, 1));
    EXPECT_TRUE(x >= y + 4 || y >= x + 4 || a.overlaps(4, b, 4));
    EXPECT_TRUE(!a.includes(b) || a.overlaps(1, {y}, 1));
  }
}

}  // namespace
}  // namespace vramscope::test
