#include "matchers/edits/buffer.h"

namespace vramscope::edits {
namespace {

using namespace clang;

/// Such a distance leads to the buffer from the other pointer.
bool isInDistanceToOther(Ancestry way, const VarDecl* pointer) {
  return llvm::any_of(way, [&](const Stmt* one) {
    const auto* difference = dyn_cast<BinaryOperator>(one);
    if (difference == nullptr || difference->getOpcode() != BO_Sub ||
        !difference->getRHS()->getType()->isPointerType())
      return false;
    return !mentions(difference->getLHS(), pointer) || !mentions(difference->getRHS(), pointer);
  });
}

}  // namespace

Objection Buffer::read(ArrayRef<Location> usedAt) {
  const Objection objection = findStatements();
  return objection != nullptr ? objection : findUses(usedAt);
}

const CallExpr* Buffer::callIn(size_t statement) const {
  const Block::Statement& one = block[statement];
  const Block::Directives directives = block.directivesBetween(one.begin, one.end);
  return directives.isNeutral && !directives.hasConditions ? soleCall(one.code, pointer, finder)
                                                           : nullptr;
}

/// The free in `for (auto* one : {a, b}) cudaFree(one);`, if the buffer is in that list.
const CallExpr* Buffer::listedFree(const Stmt* statement) const {
  const auto* loop = dyn_cast<CXXForRangeStmt>(statement);
  const CallExpr* call =
      loop != nullptr ? soleCall(loop->getBody(), loop->getLoopVariable(), finder) : nullptr;
  if (call == nullptr || calleeName(call) != "cudaFree" ||
      variableOf(call->getArg(0)) != loop->getLoopVariable())
    return nullptr;
  bool isListed = false;
  forEachMention(loop->getRangeInit(), pointer,
                 [&](Ancestry way) { isListed = isa<InitListExpr>(userOf(userOf(way)).back()); });
  return isListed ? call : nullptr;
}

Objection Buffer::findStatements() {
  made = block.gapBefore(*block.offsetOf(allocation.getBeginLoc()));
  const auto* address = dyn_cast<UnaryOperator>(allocation.getArg(0)->IgnoreParenCasts());
  if (address != nullptr && address->getOpcode() == UO_AddrOf)
    pointer = variableOf(address->getSubExpr());
  if (pointer == nullptr || !pointer->hasLocalStorage() || !pointer->getType()->isPointerType() ||
      pointer->hasAttr<CleanupAttr>())
    return "its pointer is no local variable, so other code may read it";
  if (!block.rangeOf(allocation.getArg(1)->getSourceRange()))
    return "a macro supplies its allocation";
  const VarDecl* status = isa<DeclStmt>(block[made].code) ? statusSetBy(block[made].code) : nullptr;
  declaresResult = status != nullptr && status->getInit()->IgnoreParenImpCasts() == &allocation;
  if (!declaresResult && callIn(made) != &allocation) return kDoesMore;
  for (freed = made + 1; freed < block.statements().size(); ++freed) {
    const CallExpr* call = callIn(freed);
    if (call != nullptr && calleeName(call) == "cudaFree" && variableOf(call->getArg(0)) == pointer)
      free = call;
    else if (free = listedFree(block[freed].code); free != nullptr)
      isListed = true;
    if (free != nullptr) break;
  }
  return nullptr;
}

/// Finds all that needs the buffer between its allocation and its free, or the end of the block.
Objection Buffer::findUses(ArrayRef<Location> usedAt) {
  const unsigned begin = block[made].end;
  const unsigned end = free != nullptr ? block[freed].begin : block.statements().back().end;
  const unsigned last = free != nullptr ? block[freed].end : end;
  const auto isOwn = [&](std::optional<unsigned> at) {
    return at && block[made].begin <= *at && *at < last;
  };
  Objection objection = nullptr;
  forEachMention(function.getBody(), pointer, [&](Ancestry way) {
    const std::optional<unsigned> at = block.offsetOf(way.back()->getBeginLoc());
    if (isOwn(at) && (*at < begin || *at >= end)) return;
    const Stmt* user = userOf(way).back();
    const auto* assignment = dyn_cast<BinaryOperator>(user);
    const bool isSet = (assignment != nullptr && assignment->isAssignmentOp()) ||
                       (isa<UnaryOperator>(user) &&
                        calleeName(userOf(userOf(way)).back()).starts_with("cudaMalloc"));
    if (!isOnlyRead(way) && (isOwn(at) || !isSet))
      objection = "its pointer is assigned to, or is known by its address";
    if (isInDistanceToOther(way, pointer)) objection = "its distance to another pointer is taken";
    isNamedOutside |= !isOwn(at);
    if (!isOwn(at)) return;
    needs.insert(*at);
    hasAliases |= !isOnlyLent(way);
  });
  for (const unsigned at : block.occurrences(pointer->getName(), begin, end)) {
    needs.insert(at);
    // What inactive code does with it is not known.
    hasAliases |= isBetweenStatements(at);
  }
  // The map does not see a use that a constant switches off, so other names count as its own.
  for (const VarDecl* copy : copiesOf(function.getBody(), pointer)) {
    hasGlobalAlias |= !copy->isLocalVarDeclOrParm();
    if (copy->getIdentifier() != nullptr)
      for (const unsigned at : block.occurrences(copy->getName(), begin, end)) needs.insert(at);
  }
  for (const Location& place : usedAt) {
    const std::optional<unsigned> at = block.offsetOf(place);
    // The free may be anywhere, as long as nothing but the allocation moves.
    if (!isOwn(at))
      isUsedOutside = true;
    else if (*at >= begin && *at < end)
      needs.insert(*at);
  }
  return objection;
}

}  // namespace vramscope::edits
