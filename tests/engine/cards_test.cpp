#include <gtest/gtest.h>

#include "analyzer/cards/driver.h"
#include "analyzer/cards/simulator.h"

namespace vramscope::cards {
namespace {

TEST(Cards, ALargeBlockTakesWholePagesAndSmallOnesShareOne) {
  Simulator card;
  card.allocate({driver().page + 1});
  EXPECT_EQ(card.held().total(), 2 * driver().page);
  for (int i = 0; i < 10; ++i) card.allocate({100});
  EXPECT_EQ(card.held().total(), 3 * driver().page);
  EXPECT_EQ(card.held().requested, driver().page + 1001);
}

TEST(Cards, OnlyItsOwnStreamCanUseAFreedBlockBeforeASync) {
  const Request block{driver().poolChunk, kDefaultPool};
  Simulator card;
  EXPECT_FALSE(card.allocate(block, 1));
  card.release(block, 1);
  EXPECT_TRUE(card.allocate(block, 1));
  card.release(block, 1);
  EXPECT_FALSE(card.allocate(block, 2));
  EXPECT_EQ(card.held().total(), 2 * block.bytes);
  card.synchronize(1, 0);
  EXPECT_EQ(card.held().total(), block.bytes);
}

}  // namespace
}  // namespace vramscope::cards
