// Two streams touch the same bytes, one of them writes, and nothing orders them.

#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

using kernels::Access;

/// Of the uses of a buffer on other streams before a use, so many of the latest are looked at.
constexpr size_t kMostEarlier = 12;
/// And of the pairs on two call paths, so many of the first.
constexpr int kMostPairs = 6;

class RaceCheck {
 public:
  explicit RaceCheck(Inquiry& inquiry) : inquiry_(inquiry), history_(inquiry.history()) {}

  void check(ObjectId id) {
    std::vector<std::pair<const Touch*, Value>> works;
    for (const Touch& use : inquiry_.usesOf(id)) {
      const Occurrence& work = *use.by;
      if (work.round != Round::First || work.stream == nullptr || work.callback != 0 ||
          cuda::isHostFunction(work.name()))
        continue;
      const Value stream = StreamOrder::firstStreamOf(inquiry_, work);
      if (stream == nullptr) continue;
      size_t seen = 0;
      for (const auto& [earlier, other] : llvm::reverse(works)) {
        if (other == stream) continue;
        if (++seen > kMostEarlier) break;
        int& pairs = pairs_[{earlier->by->path, work.path}];
        if (++pairs <= kMostPairs && checkPair(id, *earlier, use)) pairs = kMostPairs;
      }
      works.emplace_back(&use, stream);
    }
  }

 private:
  bool checkPair(ObjectId id, const Touch& first, const Touch& second) {
    const Occurrence& a = *first.by;
    const Occurrence& b = *second.by;
    const Cond both = first.when & second.when & history_.usualPath;
    // What one turn stands for is known in its first instance, so both must be of that one.
    if ((history_.inSummary(a) && !history_.isWithin(b, a.turn)) ||
        a.captured.isFalse() != b.captured.isFalse() || !inquiry_.terms().possible(both) ||
        !isCertain(first) || !isCertain(second) ||
        StreamOrder::mayOrderFirstInstances(inquiry_, a, b, both))
      return false;
    const auto [before, after] = findConflict(id, a, b, both);
    if (before == nullptr) return false;

    const std::string name = inquiry_.nameOf(id, b);
    const auto deed = [](const Occurrence& work, const Access& access) {
      const char* verb = !access.writes ? " reads " : access.isMade ? " writes " : " may write ";
      return describeWork(work) + " on " + describeStream(work) + verb;
    };
    Report report{"stream-race", &b,
                  deed(b, *after) + name + " while " + deed(a, *before) +
                      "the same bytes, and nothing orders the two"};
    inquiry_.narrateAllocation(report.steps, id);
    for (const auto [work, access] : {std::pair(&a, before), {&b, after}}) {
      inquiry_.narrate(report.steps, *work, deed(*work, *access) + name);
      if (!access->at.file.empty()) report.steps.push_back({access->at, "this is the access"});
    }
    report.fix =
        "Record an event after the first, and make the stream of the second wait for it; or put "
        "both on one stream.";
    report.cause =
        "the order of the work on " + name + " in " + inquiry_.functionAt(*inquiry_.makerOf(id));
    if (!before->isMade || !after->isMade) report.atMost = Level::Warning;
    inquiry_.report(std::move(report));
    return true;
  }

  /// Whether the work is given this buffer whenever it runs, and not just one of several.
  bool isCertain(const Touch& use) const {
    return !inquiry_.isGuess(use) &&
           (use.by->when & history_.usualPath & inquiry_.makerOf(use.address->object)->succeeded)
               .implies(use.when);
  }

  std::pair<const Access*, const Access*> findConflict(ObjectId id, const Occurrence& a,
                                                       const Occurrence& b, Cond both) {
    constexpr size_t kMostQuestions = 8;
    kernels::Accesses& accesses = inquiry_.accesses();
    Formulas& formulas = accesses.formulas();
    const kernels::Work& first = accesses.of(a);
    const kernels::Work& second = accesses.of(b);
    std::set<std::array<FormulaId, 4>> asked;
    for (const Access& x : first.accesses)
      for (const Access& y : second.accesses) {
        if (x.buffer != id || y.buffer != id || !(x.writes || y.writes) ||
            (x.isAtomic && y.isAtomic))
          continue;
        const auto left = x.isMade
                              ? accesses.inputsOf({x.offset, x.bytes, x.when, first.exists}, first)
                              : std::nullopt;
        const auto right =
            y.isMade ? accesses.inputsOf({y.offset, y.bytes, y.when, second.exists}, second)
                     : std::nullopt;
        if (!left || !right) {
          if (startAlike(a, x, b, y)) return {&x, &y};
          continue;
        }
        if (asked.size() == kMostQuestions ||
            !asked.insert({x.offset, x.when, y.offset, y.when}).second)
          continue;
        FormulaId goal = accesses.ofHost(both);
        for (const FormulaId part :
             {first.exists, second.exists, x.when, y.when, formulas.less(0, x.bytes),
              formulas.less(0, y.bytes), formulas.less(x.offset, formulas.add(y.offset, y.bytes)),
              formulas.less(y.offset, formulas.add(x.offset, x.bytes))})
          goal = formulas.both(part, goal);
        // Where the caller alone decides whether two ranges meet, it is taken to keep them apart.
        if (*left != *right && !startAlike(a, x, b, y) && !std::ranges::includes(*left, *right) &&
            !std::ranges::includes(*right, *left))
          continue;
        if (inquiry_.examples().find(goal,
                                     llvm::to_vector(llvm::concat<const FormulaId>(*left, *right))))
          return {&x, &y};
      }
    return {};
  }

  /// Where the bytes are not known, work that is given one address is taken to touch the same.
  bool startAlike(const Occurrence& a, const Access& x, const Occurrence& b,
                  const Access& y) const {
    Terms& terms = inquiry_.terms();
    if (terms.representative(x.given)->bare != terms.representative(y.given)->bare) return false;
    // A kernel that was read may find its own part through another argument.
    const auto findsItsPart = [&](const Occurrence& work, const Access& access) {
      kernels::Accesses& accesses = inquiry_.accesses();
      const FormulaId offset =
          accesses.formulas().subtract(access.offset, accesses.offsetOf(access.given));
      return work.action == Action::Launch && access.isMade &&
             !accesses.inputsOf(offset, accesses.of(work));
    };
    const bool isSameCall = a.kernel != nullptr && b.kernel != nullptr &&
                            a.kernel->kernel == b.kernel->kernel &&
                            a.kernel->arguments == b.kernel->arguments;
    return isSameCall || (!findsItsPart(a, x) && !findsItsPart(b, y));
  }

  Inquiry& inquiry_;
  const History& history_;
  llvm::DenseMap<std::pair<PathId, PathId>, int> pairs_;
};

}  // namespace

void checkStreamRace(Inquiry& inquiry) {
  RaceCheck races(inquiry);
  for (const Block& block : inquiry.history().blocks) races.check(block.object);
}

}  // namespace vramscope::lint
