#include "matchers/edits/placement.h"

namespace vramscope::edits {

using namespace clang;

Placement::Placement(const Buffer& buffer, std::span<const Location> work)
    : buffer_(buffer), block_(buffer.block) {
  for (const Location& place : work)
    if (const std::optional<unsigned> offset = block_.offsetOf(place))
      if (const size_t at = block_.gapBefore(*offset);
          at < block_.statements().size() && block_[at].begin <= *offset)
        working_.insert(at);
}

Objection Placement::mayCross(size_t moved, size_t gap) const {
  const size_t first = std::min(moved + 1, gap);
  const size_t last = std::max(moved, gap);
  if (!block_.isOpen(gap)) return "no line of its own can be put there";
  const unsigned from = block_[moved].begin;
  const unsigned to = block_[gap - 1].end;
  const Block::Directives directives =
      block_.directivesBetween(std::min(from, to), std::max(from, to));
  if (block_.hasPragma(moved) || !directives.isNeutral ||
      (directives.hasConditions && buffer_.hasAliases))
    return "it would cross a directive of the preprocessor";
  const bool isSeenOutside = buffer_.isNamedOutside || buffer_.isUsedOutside || buffer_.hasAliases;
  if (buffer_.isInTry && isSeenOutside) return "a handler of exceptions may use it";
  for (size_t i = first; i < last; ++i) {
    if (dependsOnOrder(block_[i].code))
      return "it would cross a call that chooses the card or asks what is free on it";
    const Jumps jumps = jumpsOutOf(block_[i].code);
    if ((jumps.breaks && isSeenOutside) || (jumps.returns && buffer_.hasAliases))
      return "it would cross a jump after which its address is still known";
    if (const auto* declarations = dyn_cast<DeclStmt>(block_[i].code))
      for (const Decl* one : declarations->decls())
        if (hides(one, moved)) return "a name in its statement means something else there";
  }
  return nullptr;
}

bool Placement::hides(const Decl* declaration, size_t moved) const {
  const auto* named = dyn_cast<NamedDecl>(declaration);
  if (named == nullptr || named->getIdentifier() == nullptr || isa<EnumDecl>(named))
    return !isa<StaticAssertDecl>(declaration);
  bool isNamed =
      !block_.occurrences(named->getName(), block_[moved].begin, block_[moved].end).empty();
  walk(block_[moved].code, [&](Ancestry way) {
    if (const auto* name = dyn_cast<DeclRefExpr>(way.back()))
      isNamed |= name->getDecl()->getDeclName() == named->getDeclName();
  });
  return isNamed;
}

Objection Placement::mayDelay(size_t moved, size_t gap, ArrayRef<size_t> along) const {
  const Objection objection = mayCross(moved, gap);
  return objection != nullptr ? objection : keepsInputs(moved, gap, along);
}

Objection Placement::keepsInputs(size_t moved, size_t gap, ArrayRef<size_t> along) const {
  const CallExpr& call = *buffer_.callIn(moved);
  llvm::SmallVector<Place> inputs;
  for (const Expr* argument : call.arguments()) {
    const auto own = buffer_.finder.inputsOf(argument);
    if (!own) return "an argument of its call has to be computed where it is";
    llvm::append_range(inputs, *own);
  }
  const std::optional<Place> source =
      calleeName(&call) == "cudaMemcpy" ? buffer_.finder.pointeeOf(call.getArg(1)) : std::nullopt;
  if (block_.directivesBetween(block_[moved].end, block_[gap - 1].end).hasConditions) {
    if (source) return "inactive code may change what it uploads";
    for (const Place input : inputs)
      if (input.variable == nullptr || isInInactiveCode(input.variable, moved, gap))
        return "inactive code may change its size";
  }
  for (size_t i = moved + 1; i < gap; ++i) {
    if (llvm::is_contained(along, i)) continue;
    const Effects effects = buffer_.finder.effectsOf(block_[i].code);
    if (llvm::any_of(inputs, [&](Place one) { return buffer_.finder.mayChange(effects, one); }))
      return "an argument of its call may change on the way";
    if (source && buffer_.finder.mayChange(effects, *source, /*isPageable=*/true))
      return "the host may change what it uploads on the way";
  }
  return nullptr;
}

/// Whether the text between two statements names a variable more often than their code does.
bool Placement::isInInactiveCode(const VarDecl* variable, size_t after, size_t gap) const {
  const SourceManager& sources = buffer_.function.getASTContext().getSourceManager();
  std::set<unsigned> active;
  for (size_t i = after + 1; i < gap; ++i)
    forEachMention(block_[i].code, variable, [&](Ancestry way) {
      active.insert(sources.getFileOffset(sources.getFileLoc(way.back()->getBeginLoc())));
    });
  return llvm::any_of(
      block_.occurrences(variable->getName(), block_[after].end, block_[gap - 1].end),
      [&](unsigned at) { return !active.contains(at); });
}

/// Where the code pauses between the two pieces of work around a gap: at the first blank line
/// after the last wait, so that what is timed or checked stays together. Frees and allocations
/// all go there, which keeps their order.
size_t Placement::pauseAround(size_t gap) const {
  const auto next = working_.lower_bound(gap);
  size_t first = next == working_.begin() ? 1 : *std::prev(next) + 1;
  const size_t last = next == working_.end() ? block_.statements().size() : *next;
  for (size_t i = first; i < last; ++i)
    walk(block_[i].code, [&](Ancestry way) {
      const StringRef name = calleeName(way.back());
      if (name.ends_with("Synchronize") || name.ends_with("LastError")) first = i + 1;
    });
  for (size_t at = first; at <= last; ++at)
    if (block_.hasBlankLine(at)) return at;
  return first;
}

Objection Placement::choose(size_t anchor, size_t first, size_t last, size_t& gap,
                            llvm::function_ref<Objection(size_t)> check) const {
  if (first > last) return "with other inputs or flags it is needed there";
  gap = std::clamp(pauseAround(anchor), first, last);
  if (check(gap) == nullptr) return nullptr;
  // An open gap may be a statement further, where several share a line.
  gap = anchor;
  while (gap >= first && gap <= last && !block_.isOpen(gap))
    gap = anchor == first ? gap + 1 : gap - 1;
  return gap >= first && gap <= last ? check(gap) : "no line of its own can be put there";
}

}  // namespace vramscope::edits
