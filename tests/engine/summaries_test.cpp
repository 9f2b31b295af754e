#include <gmock/gmock.h>

#include "analyzer/summaries/bounds.h"
#include "analyzer/summaries/ranges.h"
#include "tests/engine/code.h"

namespace vramscope::test {
namespace {

using testing::ElementsAre;

class Summarized : public testing::Test, protected Code {
 protected:
  Summaries& summaries() {
    if (!summaries_) {
      program_ = std::make_unique<Program>(std::array<const ir::Unit*, 1>{&unit}, allocators_);
      summaries_ = std::make_unique<Summaries>(*program_);
    }
    return *summaries_;
  }
  Bound boundOf(FunctionId id, llvm::ArrayRef<Possible> arguments = {}) {
    const Ranges ranges = rangesOf(id, arguments);
    return boundOfCall(*program_, summaries(), id, &ranges).device;
  }
  /// Each object of the run holds its own number.
  Ranges rangesOf(FunctionId id, llvm::ArrayRef<Possible> arguments, uint64_t exactSteps = 10'000) {
    static constexpr auto kContent = [](uint32_t object, int64_t, const ir::Type&, ir::StringId) {
      return Possible{{object, object}};
    };
    static constexpr auto kGlobal = [](ir::StringId) { return Possible::anything(); };
    Summaries& all = summaries();
    Ranges ranges({*program_, all, kContent, kGlobal}, exactSteps);
    EXPECT_TRUE(ranges.addCall(id, arguments));
    return ranges;
  }
  static Possible object(uint32_t holding) {
    return Possible::at({Pointee::Kind::Outer, holding, {}, false, true});
  }
  /// What an object may hold during a call that is given it.
  Interval rangeOf(FunctionId id, uint32_t holding, uint64_t exactSteps = 10'000) {
    return rangesOf(id, object(holding), exactSteps)
        .memory()
        .load(object(holding), unit.types[kSize])
        .number;
  }
  /// For each write, the slot whose pointer it goes through, and its offset.
  static std::vector<std::pair<uint32_t, int64_t>> writesOf(const Summary& summary) {
    std::vector<std::pair<uint32_t, int64_t>> found;
    for (const Write& write : summary.writes)
      if (write.to.to->depth() == 1) found.emplace_back(write.to.to->root()->id, write.to.at.first);
    return found;
  }

 private:
  cuda::Allocators allocators_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Summaries> summaries_;
};

TEST_F(Summarized, ACalleesWritesAreToldInItsCallersTerms) {
  function("set", 1, {kPointer}, {store(field(pointerIn(0), 8), number(1))});
  const FunctionId id =
      function("outer", 2, {kPointer, kPointer}, {call("set", {field(pointerIn(1), 16)})});
  EXPECT_THAT(writesOf(summaries().ofFunction(id)), ElementsAre(std::pair(1, 24)));
}

TEST_F(Summarized, ARecursionThatSwapsItsArgumentsWritesBoth) {
  const FunctionId id =
      function("swap", 2, {kPointer, kPointer},
               {store(pointerIn(0), number(1)), call("swap", {pointerIn(1), pointerIn(0)})});
  EXPECT_THAT(writesOf(summaries().ofFunction(id)),
              testing::UnorderedElementsAre(std::pair(0, 0), std::pair(1, 0)));
}

TEST_F(Summarized, EarlierTurnsDoNotDoWhatOnlyTheLastOneDoes) {
  const Id isFound = binary(ir::Operator::Equal, load(slot(1)), number(7));
  const Id search = loop(1, number(9), {when(isFound, {store(pointerIn(0), number(1)), leave()})});
  const FunctionId id = function("find", 1, {kPointer, kSize}, {search});
  EXPECT_EQ(writesOf(summaries().ofStatement(id, search)).size(), 1);
  EXPECT_EQ(writesOf(summaries().ofStatement(id, search, true)).size(), 0);
}

TEST_F(Summarized, ABlockThatEachTurnFreesNeedsNoCount) {
  const FunctionId id = function("turns", 1, {kSize, kSize, kPointer},
                                 {loop(1, load(slot(0)), {allocate(2, number(64)), release(2)})});
  EXPECT_EQ(summaries().ofFunction(id).sites.size(), 1);
  EXPECT_EQ(boundOf(id), (Bound{0, 64}));
}

TEST_F(Summarized, BlocksThatStayAreBoundedByTheRangeOfTheirCount) {
  const FunctionId id = function("keep", 1, {kSize, kSize, kPointer},
                                 {loop(1, load(slot(0)), {allocate(2, number(64))})});
  EXPECT_EQ(boundOf(id, Possible{{0, 10}}), (Bound{640, 640}));
  EXPECT_EQ(boundOf(id).peak, Span::kOpen);
}

TEST_F(Summarized, ASizeMayComeFromMemory) {
  const FunctionId id =
      function("take", 1, {kPointer, kPointer}, {allocate(1, load(pointerIn(0))), release(1)});
  EXPECT_EQ(boundOf(id, object(48)), (Bound{0, 48}));
  EXPECT_EQ(boundOf(id).peak, Span::kOpen);
}

TEST_F(Summarized, ASumHasABoundWhileItsTurnsCanBeAfforded) {
  const Id more = binary(ir::Operator::Add, load(pointerIn(0)), number(8));
  const FunctionId id =
      function("add", 1, {kPointer, kSize}, {loop(1, number(20), {store(pointerIn(0), more)})});
  EXPECT_EQ(rangeOf(id, 100), (Interval{100, 260}));
  EXPECT_EQ(rangeOf(id, 100, 0), Interval::of(unit.types[kSize]));
}

TEST_F(Summarized, ATestKeepsADifferenceFromWrapping) {
  const Id isLarge = binary(ir::Operator::Greater, load(pointerIn(0)), number(64));
  const Id less = binary(ir::Operator::Subtract, load(pointerIn(0)), number(64));
  const FunctionId id =
      function("shrink", 1, {kPointer, kSize},
               {loop(1, number(1'000'000), {when(isLarge, {store(pointerIn(0), less)})})});
  EXPECT_EQ(rangeOf(id, 5000), (Interval{0, 5000}));
}

TEST_F(Summarized, AWriteThroughAnUnknownPointerMayBeToAnything) {
  const FunctionId id = function("poke", 2, {kPointer, kPointer}, {store(pointerIn(1), number(1))});
  EXPECT_EQ(rangeOf(id, 100), Interval::of(unit.types[kSize]));
}

}  // namespace
}  // namespace vramscope::test
