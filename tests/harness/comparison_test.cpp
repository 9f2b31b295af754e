#include <gmock/gmock.h>

#include "harness/on_device.h"
#include "tests/harness/experiment.h"

namespace vramscope::test {
namespace {

using harness::MatchedBy;
using harness::Status;
using testing::ElementsAre;
using testing::HasSubstr;

class Comparison : public testing::Test, public Experiment {
 protected:
  void stripLines() {
    for (harness::Stack& stack : trace.stacks) stack.frames.clear();
  }
};

TEST_F(Comparison, TellsCallersOfOneWrapperApart) {
  predict("a", {10, 90}, 100);
  predict("b", {20, 90}, 200);
  record({20, 90}, 200);
  record({10, 90}, 101);
  EXPECT_THAT(results(), ElementsAre("a: differs", "b: exact"));
  EXPECT_FALSE(compare().passed());
}

TEST_F(Comparison, OneMoreCallOfAWrapperIsNotPredictedEvenOnTheNextLine) {
  predict("a", {10, 90}, 100);
  record({10, 90}, 100);
  record({11, 90}, 100);
  EXPECT_THAT(results(), ElementsAre("a: exact", "?: not predicted"));
  EXPECT_FALSE(compare().passed());
}

TEST_F(Comparison, WhatDidNotRunIsListedAndDoesNotFail) {
  predict("a", {10}, 100);
  predict("b", {20}, 200);
  record({10}, 100);
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: not run"));
  EXPECT_TRUE(compare().passed());
}

TEST_F(Comparison, ACopyThatDidNotRunFailsThroughItsTotal) {
  predict("a", {10}, 100);
  predict("upload", {20}, 100, Op::Copy);
  record({10}, 100);
  EXPECT_EQ(compare().totals.at(0).status, Status::Differs);
}

TEST_F(Comparison, NothingComparedIsNoConfirmation) {
  Event& event = predict("a", {10}, 0);
  event.size.bytes = event.totalBytes = std::nullopt;
  record({10}, 100);
  EXPECT_THAT(results(), ElementsAre("a: unknown"));
  EXPECT_FALSE(compare().passed());
}

TEST_F(Comparison, SurvivesTailCallsAndTheEntrysCaller) {
  predict("a", {10, 50, 90}, 100);
  record({5, 10, 90}, 100);
  EXPECT_EQ(compare().allocations.at(0).by, MatchedBy::Path);
  EXPECT_THAT(results(), ElementsAre("a: exact"));
}

TEST_F(Comparison, AThreadsStackLacksItsStarter) {
  predict("a", {10, 50, 90}, 100).path[0].startsThread = true;
  record({70, 50, 90}, 100);
  EXPECT_EQ(compare().allocations.at(0).by, MatchedBy::Path);
  EXPECT_THAT(results(), ElementsAre("a: exact"));
}

TEST_F(Comparison, MergedBranchesGoToTheBranchThatIsPredicted) {
  predict("split", {10, 90}, 100);
  Event& dense = predict("dense", {13, 90}, 900);
  dense.count = dense.steadyCount = 0;
  record({13, 90}, 100);
  EXPECT_THAT(results(), ElementsAre("split: exact"));
  EXPECT_EQ(compare().allocations.at(0).by, MatchedBy::NearbyLine);
}

TEST_F(Comparison, MergedBranchesInALongLambdaStayApart) {
  const auto inThread = [&](const std::string& id, const Lines& path, uint64_t bytes) -> Event& {
    Event& event = predict(id, path, bytes);
    event.path[0].startsThread = true;
    event.path[0].endLine = 60;
    return event;
  };
  inThread("other", {10, 15, 90}, 50);
  for (const unsigned line : {30U, 40U}) {
    inThread("split " + std::to_string(line), {10, line, 90}, line);
    Event& dense = inThread("dense", {10, line + 3, 90}, 900);
    dense.count = dense.steadyCount = 0;
  }
  record({15, 90}, 50);
  record({33, 90}, 30);
  record({43, 90}, 40);
  EXPECT_THAT(results(), ElementsAre("other: exact", "split 30: exact", "split 40: exact"));
}

TEST_F(Comparison, ALineInALambdaIsNotTheCallThatTakesTheLambda) {
  predict("a", {10, 20, 90}, 100).path[0].endLine = 40;
  record({10, 20, 90}, 100);
  record({40, 20, 90}, 100);
  record({10, 30, 90}, 100);
  record({30, 90}, 100);
  EXPECT_THAT(results(), ElementsAre("a: exact", "?: not predicted", "?: not predicted"));
}

TEST_F(Comparison, AnEventOffItsLineDoesNotTakeEveryCallOfItsSize) {
  predict("a", {10, 50, 90}, 100);
  predict("b", {30}, 200);
  record({20, 60, 90}, 100);
  record({10, 46, 90}, 100);
  record({30}, 200);
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: exact", "?: not predicted"));
}

TEST_F(Comparison, AFormulaInALoopMayHoldForTheFirstTurnAlone) {
  map.inputs.push_back({.name = "multiProcessorCount"});
  trace.devices = {{"card", {{"multiProcessorCount", 100}}}};
  for (const unsigned line : {10U, 20U, 30U}) {
    Event& event = predict(std::to_string(line), {line}, 0);
    event.size = {.expr = "multiProcessorCount"};
    event.totalBytes = event.steadyTotalBytes = std::nullopt;
    event.count = event.steadyCount = 2;
    event.inLoop = true;
  }
  for (const uint64_t bytes : {100, 100}) record({10}, bytes);
  for (const uint64_t bytes : {100, 7}) record({20}, bytes);
  for (const uint64_t bytes : {7, 100}) record({30}, bytes);
  map = harness::onTracedDevice(map, trace);
  EXPECT_THAT(results(), ElementsAre("10: exact", "20: unknown", "30: differs"));
}

TEST_F(Comparison, ARuledOutAllocationThatRunsDiffers) {
  Event& event = predict("a", {10}, 100);
  event.count = event.steadyCount = 0;
  record({10}, 100);
  EXPECT_THAT(results(), ElementsAre("a: differs"));
}

TEST_F(Comparison, EventsOnOneLineTakeTurns) {
  predict("a", {10, 90}, 0, Op::Sync);
  predict("b", {10, 90}, 0, Op::Sync);
  for (int i = 0; i < 4; ++i) record({10, 90}, 0, Op::Sync);
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: exact"));
  EXPECT_EQ(compare().runs.at(0).calls, 2U);
}

TEST_F(Comparison, ChecksPhasesOverSeveralCalls) {
  predict("work", {10}, 1);
  predict("more", {20}, 2);
  predict("cache", {30}, 3).phase = Phase::FirstUse;
  predict("no cache", {40}, 4).phase = Phase::FirstUse;
  predict("cached after all", {50}, 5);
  for (const unsigned line : {10, 20, 30, 40, 50, 10, 20, 40}) record({line}, line / 10);
  EXPECT_THAT(results(), ElementsAre("work: exact", "more: exact", "cache: exact",
                                     "no cache: differs", "cached after all: differs"));
  EXPECT_EQ(compare().allocations[2].seen, "once");
  EXPECT_EQ(compare().allocations[3].seen, "every call");
}

TEST_F(Comparison, OfTwoEntriesWithOneThreadBodyOnlyOneRan) {
  predict("a", {10, 90}, 100).path[0].startsThread = true;
  Event& other = predict("b", {20, 90}, 100);
  other.path[0].startsThread = true;
  other.entry = "other";
  record({90}, 100);
  record({90}, 100);
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: not run"));
}

TEST_F(Comparison, ComparesThePeak) {
  predict("a", {10}, 100);
  predict("b", {20}, 200);
  const uint64_t address = record({10}, 100).address;
  record({15}, 0, Op::Free).address = address;
  record({20}, 200);
  map.peak.device = {200, 200, 200, {"b"}};
  EXPECT_EQ(compare().peaks.at(0).status, Status::Exact);
  map.peak.device = {300, 300, 300, {"a", "b"}};
  EXPECT_EQ(compare().peaks.at(0).status, Status::Differs);
  trace.calls.back().thread = 2;
  EXPECT_EQ(compare().peaks.at(0).status, Status::Within);
}

TEST_F(Comparison, AFailedCallIsNotCompared) {
  predict("a", {10}, 100);
  record({10}, 999).result = 2;
  record({10}, 100);
  EXPECT_THAT(results(), ElementsAre("a: exact"));
}

TEST_F(Comparison, NotesASurpriseInHostMemory) {
  predict("upload", {10}, 100, Op::Copy).hostMemory = HostMemory::Pinned;
  record({10}, 100, Op::Copy).hostMemory = HostMemory::Pageable;
  EXPECT_THAT(compare().notes, ElementsAre(HasSubstr("used pageable host memory")));
}

TEST_F(Comparison, WithoutLinesARangeOfSizesKeepsToOnePlace) {
  Event& varying = predict("a", {10}, 400);
  varying.size.bytes.reset();
  varying.size.minBytes = 100;
  varying.size.maxBytes = 300;
  varying.count = varying.steadyCount = 2;
  predict("b", {20}, 200);
  const size_t loop = record({1}, 100).stack;
  record({2}, 200);
  record({1}, 300).stack = loop;
  stripLines();
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: exact"));
}

TEST_F(Comparison, WithoutLinesACopyKeepsItsDirection) {
  predict("a", {10}, 8);
  predict("down", {20}, 100, Op::Copy).direction = Direction::DeviceToHost;
  Event& up = predict("up", {30}, 100, Op::Copy);
  up.count = up.steadyCount = 2;
  up.totalBytes = up.steadyTotalBytes = 200;
  record({1}, 8);
  record({2}, 100, Op::Copy);
  record({2}, 100, Op::Copy);
  harness::Call& down = record({3}, 100, Op::Copy);
  down.direction = down.actualDirection = Direction::DeviceToHost;
  stripLines();
  EXPECT_TRUE(compare().passed());
}

TEST_F(Comparison, WithoutLinesMatchesByOrderAndSize) {
  predict("a", {10}, 100);
  predict("b", {20}, 100);
  predict("c", {30}, 300);
  for (const uint64_t bytes : {100, 100, 301}) record({1}, bytes);
  stripLines();
  EXPECT_THAT(results(), ElementsAre("a: exact", "b: exact", "c: differs"));
  EXPECT_EQ(compare().allocations[0].by, MatchedBy::OrderAndSize);
}

}  // namespace
}  // namespace vramscope::test
