// Work on one card is given memory, a stream or an event of another.

#include "analyzer/symbolic/printer.h"
#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

/// Whether the program lets any card reach the memory of another.
bool grantsPeerAccess(const Program& program) {
  return llvm::any_of(program.code().functions, [&](const ir::Function& function) {
    const llvm::StringRef name = program.text(function.name);
    return name.starts_with("cu") &&
           (name.contains("EnablePeerAccess") || name.ends_with("SetAccess"));
  });
}

/// The card of a block or a handle; null when it is not known.
Value cardOf(const Inquiry& inquiry, ObjectId id) {
  const Occurrence* made = inquiry.makerOf(id);
  if (made == nullptr || made->pool != nullptr) return nullptr;
  if (made->action != Action::Alloc || made->stream == nullptr || made->stream->isConstant())
    return made->device;
  // Stream-ordered memory is on the card of its stream.
  const Value stream = StreamOrder::identity(inquiry, made->stream);
  return stream->form == Form::Address ? cardOf(inquiry, stream->object) : nullptr;
}

/// Whether the card that a call's thread has is all the doing of code that was run.
bool knowsCard(const Inquiry& inquiry, const Occurrence& call) {
  const History& history = inquiry.history();
  const Thread& thread = history.threads[call.thread];
  if (call.callback != 0 || inquiry.hasGapBetween(thread.start.time, call.time)) return false;
  if (call.thread == 0 || !call.device->isConstant() || call.device->number() != 0) return true;
  // A worker of a pool, or of OpenMP, keeps the card that earlier work chose.
  const Program& program = inquiry.evidence().program;
  const FunctionId starter =
      program.findFunction(program.node(inquiry.evidence().paths[thread.start.path].node).name);
  return !thread.isJob && !thread.sharesWork && starter != kNoFunction &&
         !llvm::StringRef(program.text(program.function(starter).name)).contains("omp");
}

/// Whether a card is chosen by an input or by a loop's counter, and is not merely unknown.
bool isFollowed(Terms& terms, Value card) {
  if (card == nullptr) return true;
  if (card->form != Form::Symbol) return isFollowed(terms, card->a) && isFollowed(terms, card->b);
  const Symbol& symbol = terms.symbolOf(card);
  return isGiven(symbol.source) || symbol.step != 0;
}

/// Two unknown cards may be one.
bool areComparable(Terms& terms, Value a, Value b) {
  constexpr uint32_t kMaxWeight = 16;
  const Value unknown = a->isConstant() ? b : a;
  return a != b && (a->isConstant() || b->isConstant()) && unknown->weight <= kMaxWeight &&
         isFollowed(terms, unknown->bare);
}

/// The same for any of their values. This takes no call's conditions, which makes it cheap.
bool mayDiffer(Terms& terms, Value own, Value other) {
  return llvm::any_of(terms.cases(own, Cond::of(true)), [&](const Case& a) {
    return llvm::any_of(terms.cases(other, a.when),
                        [&](const Case& b) { return areComparable(terms, a.value, b.value); });
  });
}

/// Whether two cards are sure to differ for some inputs.
bool differ(const Inquiry& inquiry, const Touch& use, Value own, Value other) {
  Terms& terms = inquiry.terms();
  const History& history = inquiry.history();
  // An entry's caller may have chosen the same card before.
  const bool mayBeCallers = inquiry.evidence().kind != EntryKind::Main && use.by->thread == 0;
  for (const Case& a : terms.cases(own, use.when & inquiry.history().usualPath)) {
    for (const Case& b : terms.cases(other, a.when)) {
      if (!areComparable(terms, a.value, b.value)) continue;
      const Value unknown = a.value->isConstant() ? b.value : a.value;
      if (!terms.possible(b.when & ~terms.equal(a.value, b.value)) ||
          !inquiry.restsOnInputs(b.when.given(use.when & inquiry.history().usualPath)))
        continue;
      // A summarised turn is held to the first of those that it stands for.
      if (unknown->varies
              ? history.inSummary(*use.by) && terms.representative(unknown)->isConstant() &&
                    terms.equal(terms.representative(a.value), terms.representative(b.value))
                        .isFalse()
              : unknown->isConstant() || !mayBeCallers)
        return true;
    }
  }
  return false;
}

std::string describeCard(const Inquiry& inquiry, Value card, Cond when) {
  if (card->varies) return "another card";
  Printer printer(inquiry.terms(), [](const Symbol& symbol) { return symbol.name; });
  return "card " +
         printer.formula(inquiry.terms().simplify(card, when & inquiry.history().usualPath));
}

/// The card that does a call's work, if what the call is given has to be there; else null.
Value workingCard(const Inquiry& inquiry, const Block& given, const Occurrence& call) {
  if (call.action == Action::Record && given.kind != nullptr && given.kind->what == "event") {
    const Value stream = StreamOrder::identity(inquiry, call.stream);
    return stream->isConstant()            ? call.device
           : stream->form == Form::Address ? cardOf(inquiry, stream->object)
                                           : nullptr;
  }
  // Copies, waits and launches of graphs work from any card.
  const bool works = call.action == Action::Launch
                         ? !call.name().ends_with("GraphLaunch")
                         : call.action == Action::Use && call.api == nullptr &&
                               call.stream != nullptr && !call.name().starts_with("nccl") &&
                               !cuda::isHostFunction(call.name());
  return works && (given.kind == nullptr || given.kind->onCard) ? call.device : nullptr;
}

void checkUses(Inquiry& inquiry, const Block& block, llvm::DenseSet<PathId>& reported) {
  const Occurrence& made = inquiry.history().occurrences[block.occurrence];
  const Value own = cardOf(inquiry, block.object);
  if (own == nullptr) return;
  llvm::DenseMap<Value, bool> suspects;
  for (const Touch& use : inquiry.usesOf(block.object)) {
    const Occurrence& call = *use.by;
    const Value card = inFirstCall(call) ? workingCard(inquiry, block, call) : nullptr;
    if (card == nullptr || card == own || reported.contains(call.path)) continue;
    const auto [suspect, isNew] = suspects.try_emplace(card);
    if (isNew) suspect->second = mayDiffer(inquiry.terms(), own, card);
    if (!suspect->second || !knowsCard(inquiry, made) || !knowsCard(inquiry, call) ||
        !differ(inquiry, use, own, card) || !inquiry.isSure(use))
      continue;
    reported.insert(call.path);

    const std::string name = inquiry.nameOf(block.object, call);
    const std::string there = describeCard(inquiry, own, use.when);
    const std::string here = describeCard(inquiry, card, use.when);
    Report report{"wrong-device", &call,
                  describeWork(call) + " works on " + here + ", but " + name + " is on " + there};
    inquiry.narrate(report.steps, made, made.name().str() + " makes it on " + there);
    inquiry.narrate(report.steps, call, "this goes to " + here);
    report.fix = call.thread != made.thread
                     ? "Call cudaSetDevice in this thread: a new one starts on card 0."
                 : block.kind != nullptr
                     ? "Make it on the card that uses it, or call cudaSetDevice first."
                     : "Call cudaSetDevice first, copy the memory over, or enable peer access.";
    report.cause = "the card that " + inquiry.functionAt(made) + " works on";
    inquiry.report(std::move(report));
  }
}

}  // namespace

void checkWrongDevice(Inquiry& inquiry) {
  if (llvm::all_of(inquiry.all(), [](const Occurrence* one) {
        return one->device == nullptr || (one->device->isConstant() && one->device->number() == 0);
      }))
    return;
  llvm::DenseSet<PathId> reported;
  for (const Block& handle : inquiry.history().handles) checkUses(inquiry, handle, reported);
  if (grantsPeerAccess(inquiry.evidence().program)) return;
  for (const Block& block : inquiry.history().blocks)
    if (inquiry.object(block.object).space == Space::Device) checkUses(inquiry, block, reported);
}

}  // namespace vramscope::lint
