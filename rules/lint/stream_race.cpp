// Two streams touch the same bytes, one of them writes, and nothing orders them.

#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

using kernels::Access;

/// Of the uses of a buffer before a use, so many of the latest are looked at, and so many unlike
/// ones.
constexpr size_t kMostEarlier = 300;
constexpr size_t kMostKinds = 8;
/// And of the pairs on two call paths, so many of the first.
constexpr int kMostPairs = 6;
constexpr int kMostOrdered = 4;

class RaceCheck {
 public:
  explicit RaceCheck(Inquiry& inquiry) : inquiry_(inquiry), history_(inquiry.history()) {}

  void check(ObjectId id) {
    std::vector<std::pair<const Touch*, std::pair<Value, ThreadId>>> works;
    for (const Touch& use : inquiry_.usesOf(id)) {
      const Occurrence& work = *use.by;
      if (work.round != Round::First || work.stream == nullptr || work.callback != 0 ||
          cuda::isHostFunction(work.name()) || !isCertain(use))
        continue;
      const std::pair stream(inquiry_.terms().representative(work.stream)->bare,
                             work.stream->isConstant() ? work.thread : 0);
      // Of like work on one stream, the latest is the last to be over.
      std::set<std::tuple<Value, Value, Action, FunctionId>> seen;
      for (const auto& [earlier, other] :
           llvm::reverse(llvm::ArrayRef(works).take_back(kMostEarlier))) {
        if (other == stream || seen.size() == kMostKinds) continue;
        const Occurrence& by = *earlier->by;
        const bool isRead = inquiry_.accesses().isRead(by);
        const std::tuple kind(other.first, earlier->address, by.action,
                              isRead ? by.kernel->kernel : 0);
        if (seen.contains(kind) || earlier->when.withoutFault().excludes(use.when.withoutFault()))
          continue;
        seen.insert(kind);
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
    if (!isOneAddress(first.address, second.address) && !(tellsBytes(first) && tellsBytes(second)))
      return false;
    // What one turn stands for is known in its first instance, so both must be of that one.
    if ((history_.inSummary(a) && !history_.isWithin(b, a.turn)) ||
        a.captured.isFalse() != b.captured.isFalse())
      return false;
    // What orders the work below two calls a few times is taken to order all of it.
    const Paths& paths = inquiry_.evidence().paths;
    const uint32_t depth = paths[paths.common(a.path, b.path)].depth + 1;
    int& ordered = ordered_[{paths.prefix(a.path, depth), paths.prefix(b.path, depth),
                             a.stream->bare, b.stream->bare}];
    if (ordered == kMostOrdered) return false;
    Cond both =
        first.when.withoutFault() & second.when.withoutFault() & history_.usualPath.withoutFault();
    const Value one = StreamOrder::firstStreamOf(inquiry_, a, both);
    const Value other = StreamOrder::firstStreamOf(inquiry_, b, both);
    if (one == nullptr || other == nullptr || one == other || !inquiry_.terms().possible(both))
      return false;
    if (StreamOrder::mayOrderFirstInstances(inquiry_, a, b, both)) {
      ++ordered;
      return false;
    }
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
        "the order of the work on " + name + " from " + inquiry_.place(*inquiry_.makerOf(id));
    // A wrapper in another file launches for all its callers.
    const Evidence& evidence = inquiry_.evidence();
    const Location owner = siteOf(evidence.program, evidence.paths, inquiry_.blockOf(id)->userSite);
    for (const Frame& frame : framesOf(evidence.program, evidence.paths, b.path))
      if (frame.at.file == owner.file && inquiry_.site(b).file != owner.file) report.at = frame.at;
    if (!before->isMade || !after->isMade) report.atMost = Level::Warning;
    inquiry_.report(std::move(report));
    return true;
  }

  /// Code that serves the host too chooses between its memory and the card's.
  bool isHostCopy(Value other, Value buffer) const {
    const Object& object = inquiry_.object(other->object);
    return inquiry_.object(buffer->object).space == Space::Device &&
           (object.storage == Storage::Heap || object.space == Space::Pinned);
  }

  /// Whether the work is given this buffer whenever it runs, and not just one of several.
  bool isCertain(const Touch& use) const {
    const Occurrence& work = *use.by;
    return llvm::all_of(llvm::concat<const Value>(std::array{work.pointer, work.from}, work.used),
                        [&](Value pointer) {
                          const llvm::ArrayRef<Value> addresses =
                              pointer != nullptr ? inquiry_.terms().addressesIn(pointer)
                                                 : llvm::ArrayRef<Value>();
                          return !llvm::is_contained(addresses, use.address) ||
                                 llvm::all_of(addresses, [&](Value one) {
                                   return one->object == use.address->object ||
                                          isHostCopy(one, use.address);
                                 });
                        }) ||
           (work.when.withoutFault() & history_.usualPath.withoutFault())
               .implies(use.when.withoutFault());
  }

  std::pair<const Access*, const Access*> findConflict(ObjectId id, const Occurrence& a,
                                                       const Occurrence& b, Cond both) {
    constexpr size_t kMostQuestions = 8;
    constexpr size_t kMostAccesses = 32;
    kernels::Accesses& accesses = inquiry_.accesses();
    Formulas& formulas = accesses.formulas();
    const kernels::Work& first = accesses.of(a);
    const kernels::Work& second = accesses.of(b);
    std::set<std::array<FormulaId, 4>> asked;
    // The accesses to the buffer, each with the inputs that decide its bytes, if nothing else does.
    const auto onBuffer = [&](const kernels::Work& work) {
      std::vector<std::pair<const Access*, std::optional<std::vector<FormulaId>>>> own;
      for (const Access& one : work.accesses)
        if (one.buffer == id && own.size() < kMostAccesses)
          own.emplace_back(
              &one, one.isMade
                        ? accesses.inputsOf({one.offset, one.bytes, one.when, work.exists}, work)
                        : std::nullopt);
      return own;
    };
    const auto later = onBuffer(second);
    for (const auto& [one, left] : onBuffer(first))
      for (const auto& [other, right] : later) {
        const Access& x = *one;
        const Access& y = *other;
        if (!(x.writes || y.writes) || (x.isAtomic && y.isAtomic)) continue;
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

  /// Whether work is a copy or a kernel that was read, with a place and a shape that the inputs
  /// give.
  bool tellsBytes(const Touch& use) {
    kernels::Accesses& accesses = inquiry_.accesses();
    const Occurrence& work = *use.by;
    if (work.pointer == nullptr && !accesses.isRead(work)) return false;
    const auto [known, isNew] = tellsBytes_.try_emplace(&use);
    if (!isNew) return known->second;
    llvm::SmallVector<FormulaId> numbers = {accesses.offsetOf(use.address),
                                            accesses.ofHost(work.size)};
    if (work.kernel != nullptr)
      for (const auto [offset, extent] : work.kernel->grid)
        numbers.push_back(accesses.ofHost(extent));
    return known->second = accesses.inputsOf(numbers, {}).has_value();
  }

  bool isOneAddress(Value a, Value b) const {
    return inquiry_.terms().representative(a)->bare == inquiry_.terms().representative(b)->bare;
  }

  /// Where the bytes are not known, work that is given one address is taken to touch the same.
  bool startAlike(const Occurrence& a, const Access& x, const Occurrence& b,
                  const Access& y) const {
    if (!isOneAddress(x.given, y.given)) return false;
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
  std::map<std::tuple<PathId, PathId, Value, Value>, int> ordered_;
  llvm::DenseMap<const Touch*, bool> tellsBytes_;
};

}  // namespace

void checkStreamRace(Inquiry& inquiry) {
  RaceCheck races(inquiry);
  for (const Block& block : inquiry.history().blocks) races.check(block.object);
}

}  // namespace vramscope::lint
