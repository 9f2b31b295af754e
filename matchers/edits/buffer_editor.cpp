// The edits of one buffer, and the reasons for which each is declined.

#include "matchers/edits/buffer_editor.h"

#include <llvm/ADT/SmallPtrSet.h>

#include <set>

#include "matchers/edits/block.h"
#include "matchers/edits/effects.h"

namespace vramscope::edits {
namespace {

using namespace clang;

/// Why an edit must not be made; null if nothing speaks against it.
using Objection = const char*;

/// At one place, memory is given back before any is taken. Allocations keep their order.
enum Rank : uint8_t { kFree, kPark, kAllocation };

/// A pointer is followed into the user's functions this many calls deep.
constexpr int kMostDepth = 4;

void forEachMention(const Stmt* code, const VarDecl* variable,
                    llvm::function_ref<void(Ancestry)> visit) {
  walk(code, [&](Ancestry way) {
    if (const auto* name = dyn_cast<DeclRefExpr>(way.back());
        name != nullptr && name->getDecl() == variable)
      visit(way);
  });
}

/// Whether all that is said of the parameter holds that gets an expression as its argument.
bool holdsForParameter(Ancestry argument, int depth, bool (*holds)(Ancestry, int)) {
  const Ancestry user = userOf(argument);
  const auto* call = dyn_cast<CallExpr>(user.back());
  const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (callee == nullptr || isa<CXXOperatorCallExpr>(call) ||
      (method != nullptr && method->isVirtual()))
    return false;
  const size_t index = llvm::find(call->arguments(), argument[user.size()]) - call->arg_begin();
  const Stmt* body = callee->getBody(callee);
  bool all = body != nullptr && depth < kMostDepth && index < callee->getNumParams();
  if (all)
    forEachMention(body, callee->getParamDecl(index),
                   [&](Ancestry inner) { all = all && holds(inner, depth + 1); });
  return all;
}

/// Whether a variable, where it is named, is read and no more; a callee may do that by reference.
bool isOnlyRead(Ancestry way, int depth = 0) {
  const Stmt* user = userOf(way).back();
  if (isLoad(user) || isa<UnaryExprOrTypeTraitExpr>(user)) return true;
  if (calleeName(user) == "forward" && cast<CallExpr>(user)->getDirectCallee()->isInStdNamespace())
    return isOnlyRead(userOf(way), depth);
  return holdsForParameter(way, depth, isOnlyRead);
}

/// Whether the value of a pointer variable, where it is named, goes no further than to one call.
bool isOnlyLent(Ancestry way, int depth = 0) {
  if (llvm::any_of(way, llvm::IsaPred<UnaryExprOrTypeTraitExpr>)) return true;
  if (llvm::any_of(way, llvm::IsaPred<LambdaExpr>) || !isLoad(userOf(way).back())) return false;
  for (way = userOf(way);; way = userOf(way)) {
    const Stmt* user = userOf(way).back();
    const auto* binary = dyn_cast<BinaryOperator>(user);
    const auto* unary = dyn_cast<UnaryOperator>(user);
    const auto* cast = dyn_cast<CastExpr>(user);
    if ((binary != nullptr && binary->isComparisonOp()) || isa<CUDAKernelCallExpr>(user) ||
        (cast != nullptr && cast->getCastKind() == CK_PointerToBoolean))
      return true;
    if ((binary != nullptr && binary->isAdditiveOp()) || isa<ArraySubscriptExpr>(user) ||
        (unary != nullptr && unary->getOpcode() == UO_AddrOf))
      continue;
    const StringRef name = calleeName(user);
    return name == "cudaFree" || name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset") ||
           holdsForParameter(way, depth, isOnlyLent);
  }
}

struct Jumps {
  bool returns = false;  ///< By a return or a throw.
  bool breaks = false;   ///< By a break or a continue.
};

Jumps jumpsOutOf(const Stmt* statement) {
  Jumps jumps;
  walk(statement, [&](Ancestry way) {
    if (llvm::any_of(way, llvm::IsaPred<LambdaExpr>)) return;
    const bool isInLoop =
        llvm::any_of(way, llvm::IsaPred<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>);
    jumps.returns |= isa<ReturnStmt, CXXThrowExpr>(way.back());
    jumps.breaks |= !isInLoop &&
                    (isa<ContinueStmt>(way.back()) ||
                     (isa<BreakStmt>(way.back()) && llvm::none_of(way, llvm::IsaPred<SwitchStmt>)));
  });
  return jumps;
}

/// Whether control can come into a block other than at its top.
bool hasSideEntry(const FunctionDecl& function, const CompoundStmt& block) {
  bool found = false;
  walk(function.getBody(), [&](Ancestry way) {
    found |= isa<LabelStmt>(way.back()) || calleeName(way.back()).ends_with("setjmp");
  });
  walk(&block, [&](Ancestry way) {
    found |= isa<SwitchCase>(way.back()) && llvm::none_of(way, llvm::IsaPred<SwitchStmt>);
  });
  return found;
}

class BufferEditor {
 public:
  BufferEditor(const FunctionDecl& function, SourceIndex& index, const Request& request,
               std::span<const Location> work, Block block, Ancestry way)
      : function_(function),
        finder_(function, index),
        request_(request),
        block_(std::move(block)),
        malloc_(*cast<CallExpr>(way.back())),
        made_(block_.gapBefore(*block_.offsetOf(malloc_.getBeginLoc()))),
        isInTry_(llvm::any_of(way, llvm::IsaPred<CXXTryStmt>)) {
    for (const Location& place : work)
      if (const std::optional<unsigned> offset = block_.offsetOf(place))
        if (const size_t at = block_.gapBefore(*offset);
            at < block_.statements().size() && block_[at].begin <= *offset)
          working_.insert(at);
  }

  Answer run() {
    Objection objection = findBuffer();
    if (objection == nullptr) objection = findUses();
    if (objection == nullptr) objection = edit();
    return objection == nullptr ? Answer{edits_} : Answer{.refusal = objection};
  }

 private:
  Objection edit() {
    switch (request_.change) {
      case Change::Drop: return drop();
      case Change::FreeEarlier: return freeEarlier();
      case Change::Park: return park();
      default: return allocateLater();
    }
  }

  /// The one call of CUDA's that a statement always makes with the buffer; else null. All else in
  /// it must only check the result.
  const CallExpr* soleCall(const Stmt* statement, const VarDecl* pointer) const {
    llvm::SmallVector<const CallExpr*, 1> calls;
    bool isPlain = !isa<DeclStmt>(statement) && !jumpsOutOf(statement).breaks;
    llvm::SmallPtrSet<const Decl*, 4> own;
    walk(statement, [&](Ancestry way) {
      if (const auto* declarations = dyn_cast<DeclStmt>(way.back()))
        own.insert_range(declarations->decls());
      if (!isMemoryCall(way.back())) {
        isPlain &= !isa<CallExpr>(way.back()) || llvm::any_of(way, isMemoryCall) ||
                   !runsAlways(way, pointer) || isCheck(*cast<CallExpr>(way.back()));
        const auto* name = dyn_cast<DeclRefExpr>(way.back());
        const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
        isPlain &= variable == nullptr || variable == pointer || own.contains(variable) ||
                   !variable->hasLocalStorage() || llvm::any_of(way, isMemoryCall);
      } else if (runsAlways(way, pointer)) {
        calls.push_back(cast<CallExpr>(way.back()));
      } else {
        isPlain = false;
      }
    });
    isPlain &= llvm::all_of(finder_.effectsOf(statement).writes,
                            [&](Place one) { return one == Place{pointer}; });
    return isPlain && calls.size() == 1 ? calls.front() : nullptr;
  }

  /// Whether a call looks at the status of a call of CUDA's, and is not there to print it.
  static bool isCheck(const CallExpr& call) {
    const StringRef name = calleeName(&call);
    if (name.starts_with("cuda") &&
        (name.ends_with("LastError") || name.starts_with("cudaGetError")))
      return true;
    return name == "__builtin_expect" ||
           (!isa<CXXOperatorCallExpr>(call) && !name.ends_with("printf") &&
            llvm::any_of(call.arguments(), [](const Expr* argument) {
              const EnumDecl* type = argument->IgnoreParenCasts()->getType()->getAsEnumDecl();
              return type != nullptr && type->getName() == "cudaError";
            }));
  }

  static bool isMemoryCall(const Stmt* statement) {
    return isa<CUDAKernelCallExpr>(statement) ||
           llvm::is_contained({"cudaMalloc", "cudaFree", "cudaMemcpy", "cudaMemset"},
                              calleeName(statement));
  }

  /// Only `if (pointer)` may stand between a statement and its call.
  bool runsAlways(Ancestry way, const VarDecl* pointer) const {
    for (const auto [outer, inner] : llvm::zip(way, way.drop_front())) {
      if (const auto* test = dyn_cast<IfStmt>(outer)) {
        const bool isGuard = inner == test->getThen() && test->getElse() == nullptr &&
                             variableOf(test->getCond()) == pointer;
        if (inner != test->getCond() && !isGuard) return false;
      } else if (const auto* once = dyn_cast<DoStmt>(outer)) {
        bool repeats = true;
        if (!once->getCond()->EvaluateAsBooleanCondition(repeats, function_.getASTContext()) ||
            repeats)
          return false;
      } else if (const auto* binary = dyn_cast<BinaryOperator>(outer)) {
        if (binary->isLogicalOp()) return false;
      } else if (!isa<Expr, CompoundStmt, DeclStmt>(outer) ||
                 isa<AbstractConditionalOperator, LambdaExpr>(outer)) {
        return false;
      }
    }
    return true;
  }

  /// The free in `for (auto* one : {a, b}) cudaFree(one);`, if the buffer is in that list.
  const CallExpr* listedFree(const Stmt* statement) const {
    const auto* loop = dyn_cast<CXXForRangeStmt>(statement);
    const CallExpr* call =
        loop != nullptr ? soleCall(loop->getBody(), loop->getLoopVariable()) : nullptr;
    if (call == nullptr || calleeName(call) != "cudaFree" ||
        variableOf(call->getArg(0)) != loop->getLoopVariable())
      return nullptr;
    bool isListed = false;
    forEachMention(loop->getRangeInit(), pointer_,
                   [&](Ancestry way) { isListed = isa<InitListExpr>(userOf(userOf(way)).back()); });
    return isListed ? call : nullptr;
  }

  Objection findBuffer() {
    const auto* address = dyn_cast<UnaryOperator>(malloc_.getArg(0)->IgnoreParenCasts());
    if (address != nullptr && address->getOpcode() == UO_AddrOf)
      pointer_ = variableOf(address->getSubExpr());
    if (pointer_ == nullptr || !pointer_->hasLocalStorage() ||
        !pointer_->getType()->isPointerType() || pointer_->hasAttr<CleanupAttr>())
      return "its pointer is no local variable, so other code may read it";
    if (!block_.rangeOf(malloc_.getArg(1)->getSourceRange()))
      return "a macro supplies its allocation";
    if (soleCall(block_[made_].code, pointer_) != &malloc_)
      return "the statement that allocates it does more than check the result";
    for (freed_ = made_ + 1; freed_ < block_.statements().size(); ++freed_) {
      const CallExpr* call = soleCall(block_[freed_].code, pointer_);
      if (call != nullptr && calleeName(call) == "cudaFree" &&
          variableOf(call->getArg(0)) == pointer_)
        free_ = call;
      else if (free_ = listedFree(block_[freed_].code); free_ != nullptr)
        isListed_ = true;
      if (free_ != nullptr) break;
    }
    return nullptr;
  }

  /// Finds all that needs the buffer between its allocation and its free, or the end of the block.
  Objection findUses() {
    const unsigned begin = block_[made_].end;
    const unsigned end = free_ != nullptr ? block_[freed_].begin : block_.statements().back().end;
    const unsigned last = free_ != nullptr ? block_[freed_].end : end;
    const auto isOwn = [&](std::optional<unsigned> at) {
      return at && block_[made_].begin <= *at && *at < last;
    };
    Objection objection = nullptr;
    forEachMention(function_.getBody(), pointer_, [&](Ancestry way) {
      const std::optional<unsigned> at = block_.offsetOf(way.back()->getBeginLoc());
      if (isOwn(at) && (*at < begin || *at >= end)) return;
      const Stmt* user = userOf(way).back();
      const auto* assignment = dyn_cast<BinaryOperator>(user);
      const bool isSet = (assignment != nullptr && assignment->isAssignmentOp()) ||
                         (isa<UnaryOperator>(user) &&
                          calleeName(userOf(userOf(way)).back()).starts_with("cudaMalloc"));
      if (!isOnlyRead(way) && (isOwn(at) || !isSet))
        objection = "its pointer is assigned to, or is known by its address";
      isNamedOutside_ |= !isOwn(at);
      if (!isOwn(at)) return;
      needs_.insert(*at);
      hasAliases_ |= !isOnlyLent(way);
    });
    for (const unsigned at : block_.occurrences(pointer_->getName(), begin, end)) {
      needs_.insert(at);
      // What inactive code does with it is not known.
      hasAliases_ |= isBetweenStatements(at);
    }
    for (const Location& place : request_.usedAt) {
      const std::optional<unsigned> at = block_.offsetOf(place);
      // The free may be anywhere, as long as nothing but the allocation moves.
      if (!isOwn(at))
        isUsedOutside_ = true;
      else if (*at >= begin && *at < end)
        needs_.insert(*at);
    }
    return objection;
  }

  bool isBetweenStatements(unsigned offset) const {
    return offset < block_[block_.gapBefore(offset)].begin;
  }

  Objection mayMoveFree() const {
    if (free_ == nullptr) return "it has no plain cudaFree in the block that allocates it";
    return isUsedOutside_ ? "it is used or freed outside the block that allocates it" : nullptr;
  }

  /// Whether the statement `moved` still means the same in a gap.
  Objection mayCross(size_t moved, size_t gap) const {
    const size_t first = std::min(moved + 1, gap);
    const size_t last = std::max(moved, gap);
    if (!block_.isOpen(gap)) return "no line of its own can be put there";
    const unsigned from = block_[moved].begin;
    const unsigned to = block_[gap - 1].end;
    const Block::Directives directives =
        block_.directivesBetween(std::min(from, to), std::max(from, to));
    if (block_.hasPragma(moved) || !directives.isNeutral ||
        (directives.hasConditions && hasAliases_))
      return "it would cross a directive of the preprocessor";
    const bool isSeenOutside = isNamedOutside_ || isUsedOutside_ || hasAliases_;
    if (isInTry_ && isSeenOutside) return "a handler of exceptions may use it";
    for (size_t i = first; i < last; ++i) {
      if (finder_.effectsOf(block_[i].code).dependsOnOrder)
        return "it would cross a call that chooses the card or asks what is free on it";
      const Jumps jumps = jumpsOutOf(block_[i].code);
      if ((jumps.breaks && isSeenOutside) || (jumps.returns && hasAliases_))
        return "it would cross a jump after which its address is still known";
      if (const auto* declarations = dyn_cast<DeclStmt>(block_[i].code))
        for (const Decl* one : declarations->decls())
          if (hides(one, moved)) return "a name in its statement means something else there";
    }
    return nullptr;
  }

  bool hides(const Decl* declaration, size_t moved) const {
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

  /// Whether a later call, in a gap, would be given the same arguments and copy the same bytes.
  Objection mayDelay(size_t moved, size_t gap, ArrayRef<size_t> along) const {
    if (const Objection objection = mayCross(moved, gap)) return objection;
    const CallExpr& call = *soleCall(block_[moved].code, pointer_);
    llvm::SmallVector<Place> inputs;
    for (const Expr* argument : call.arguments()) {
      const auto own = finder_.inputsOf(argument);
      if (!own) return "an argument of its call has to be computed where it is";
      llvm::append_range(inputs, *own);
    }
    const std::optional<Place> source =
        calleeName(&call) == "cudaMemcpy" ? finder_.pointeeOf(call.getArg(1)) : std::nullopt;
    if (block_.directivesBetween(block_[moved].end, block_[gap - 1].end).hasConditions) {
      if (source) return "inactive code may change what it uploads";
      for (const Place input : inputs)
        if (input.variable == nullptr || isInInactiveCode(input.variable, moved, gap))
          return "inactive code may change its size";
    }
    for (size_t i = moved + 1; i < gap; ++i) {
      if (llvm::is_contained(along, i)) continue;
      const Effects effects = finder_.effectsOf(block_[i].code);
      if (llvm::any_of(inputs, [&](Place one) { return finder_.mayChange(effects, one); }))
        return "an argument of its call may change on the way";
      if (source && finder_.mayChange(effects, *source, /*isPageable=*/true))
        return "the host may change what it uploads on the way";
    }
    return nullptr;
  }

  /// Whether the text between two statements names a variable more often than their code does.
  bool isInInactiveCode(const VarDecl* variable, size_t after, size_t gap) const {
    const SourceManager& sources = function_.getASTContext().getSourceManager();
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
  size_t pauseAround(size_t gap) const {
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

  /// The best gap of a range to which `check` has no objection. It begins next to `anchor`.
  Objection choose(size_t anchor, size_t first, size_t last, size_t& gap,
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

  /// A call that is checked as that of a statement is; empty if a macro supplies that one.
  std::string checkedLike(size_t index, const CallExpr& model, const std::string& call) const {
    const auto part = block_.rangeOf(model.getSourceRange());
    const bool isWritten =
        part && block_.text(part->first, part->second).starts_with(calleeName(&model));
    if (!isWritten) return "";
    return block_.text(block_[index].begin, part->first).str() + call +
           block_.text(part->second, block_[index].end).str();
  }

  std::string name() const { return pointer_->getName().str(); }
  std::string null() const { return function_.getLangOpts().CPlusPlus11 ? "nullptr" : "0"; }

  Objection removeFree() {
    if (isListed_) return hasAliases_ ? "it is freed in a loop, and has other names" : nullptr;
    edits_.push_back(block_.removal(freed_));
    if (!request_.keepsWait) return nullptr;
    const std::string wait = checkedLike(freed_, *free_, "cudaDeviceSynchronize()");
    if (wait.empty() || !block_
                             .occurrences(name(), block_[freed_].begin,
                                          block_.rangeOf(free_->getSourceRange())->first)
                             .empty())
      return "its free also waits for other work";
    edits_.back() = {block_[freed_].begin, block_[freed_].end - block_[freed_].begin, wait};
    return nullptr;
  }

  Objection freeEarlier() {
    if (const Objection objection = mayMoveFree()) return objection;
    const size_t first = needs_.empty() ? made_ + 1 : block_.gapAfter(*needs_.rbegin());
    size_t gap = 0;
    if (const Objection objection =
            choose(first, first, freed_ - 1, gap, [&](size_t at) { return mayCross(freed_, at); }))
      return objection;
    std::vector lines{block_.withComment(freed_)};
    if (isListed_) {
      // The loop stays, and frees a null pointer.
      lines = {checkedLike(made_, malloc_, "cudaFree(" + name() + ")"),
               name() + " = " + null() + ";"};
      if (lines.front().empty()) return "a macro supplies its allocation";
    }
    edits_.push_back(block_.insertion(gap, freed_, lines, kFree));
    return removeFree();
  }

  Objection allocateLater() {
    llvm::SmallVector<size_t> moved{made_};
    for (const Location& place : request_.uses) {
      const std::optional<unsigned> at = block_.offsetOf(place);
      const size_t index = at ? block_.gapBefore(*at) : made_;
      const CallExpr* call =
          index > made_ && index < freed_ ? soleCall(block_[index].code, pointer_) : nullptr;
      if (call == nullptr || variableOf(call->getArg(0)) != pointer_ ||
          !llvm::is_contained({"cudaMemcpy", "cudaMemset"}, calleeName(call)))
        return "it is not filled by a plain statement of the block that allocates it";
      moved.push_back(index);
    }
    const auto need = llvm::find_if(needs_, [&](unsigned at) {
      return isBetweenStatements(at) || !llvm::is_contained(moved, block_.gapBefore(at));
    });
    if (need == needs_.end()) return "it is first used outside the block that allocates it";
    const size_t last = block_.gapBefore(*need);
    size_t gap = 0;
    const auto check = [&](size_t at) -> Objection {
      for (const size_t index : moved)
        if (const Objection objection = mayDelay(index, at, moved)) return objection;
      return nullptr;
    };
    if (const Objection objection = choose(last, moved.back() + 2, last, gap, check))
      return objection;
    for (const size_t index : moved) {
      edits_.push_back(block_.removal(index));
      edits_.push_back(
          block_.insertion(gap, made_, {block_.withComment(index)}, kAllocation + index));
    }
    return nullptr;
  }

  Objection drop() {
    if (free_ != nullptr || isUsedOutside_)
      if (const Objection objection = mayMoveFree()) return objection;
    if (!needs_.empty() || isNamedOutside_) return "other code names its pointer";
    if (block_.hasPragma(made_) || (free_ != nullptr && block_.hasPragma(freed_)))
      return "a pragma applies to it";
    if (!finder_.inputsOf(malloc_.getArg(1)))
      return "an argument of its call has to be computed where it is";
    edits_.push_back(block_.removal(made_));
    if (isListed_) {
      edits_.back() = {block_[made_].begin, block_[made_].end - block_[made_].begin,
                       name() + " = " + null() + ";"};
      return nullptr;
    }
    removeDeclaration();
    return free_ != nullptr ? removeFree() : nullptr;
  }

  /// The first of several declarators stays, since it may have the type's text.
  void removeDeclaration() {
    if ((pointer_->hasInit() && !finder_.inputsOf(pointer_->getInit())) ||
        block_.occurrences(name(), block_[0].begin, block_.statements().back().end).size() >
            (free_ != nullptr ? 3U : 2U))
      return;
    for (size_t i = 0; i < made_; ++i) {
      const auto* statement = dyn_cast<DeclStmt>(block_[i].code);
      if (statement == nullptr || !llvm::is_contained(statement->decls(), pointer_)) continue;
      if (statement->isSingleDecl()) edits_.push_back(block_.removal(i));
      if (*statement->decl_begin() == pointer_) return;
      const auto before =
          block_.rangeOf((*std::prev(llvm::find(statement->decls(), pointer_)))->getEndLoc());
      const auto own = block_.rangeOf(pointer_->getEndLoc());
      if (before && own) edits_.push_back({before->second, own->second - before->second});
    }
  }

  Objection park() {
    if (hasAliases_ || isUsedOutside_)
      return "it has other names, which would keep the old address";
    const std::optional<unsigned> before = block_.offsetOf(request_.uses.front());
    const std::optional<unsigned> after = block_.offsetOf(request_.uses.back());
    if (!before || !after || *after < *before)
      return "it is not idle between two statements of its block";
    const size_t first = block_.gapAfter(*before);
    const size_t last = block_.gapBefore(*after);
    if (first >= last) return "it is not idle between two statements of its block";
    if (*needs_.lower_bound(block_[first - 1].end) < block_[last - 1].end)
      return "with other inputs or flags it is needed there";
    size_t out = 0;
    size_t back = 0;
    const auto check = [&](size_t at) { return mayDelay(made_, at, {}); };
    if (const Objection objection = choose(first, first, last - 1, out, check)) return objection;
    if (const Objection objection = choose(last, out + 1, last, back, check)) return objection;
    for (size_t i = out; i < back; ++i)
      if (const Jumps jumps = jumpsOutOf(block_[i].code); jumps.breaks || jumps.returns)
        return "a jump would leave its copy on the host behind";
    const auto [sizeBegin, sizeEnd] = *block_.rangeOf(malloc_.getArg(1)->getSourceRange());
    const std::string bytes = block_.text(sizeBegin, sizeEnd).str();
    const std::string copy =
        name() + "_parked" +
        (request_.earlierPauses == 0 ? "" : std::to_string(request_.earlierPauses + 1));
    const auto checked = [&](const std::string& call) { return checkedLike(made_, malloc_, call); };
    if (checked("f").empty() || !function_.getLangOpts().CPlusPlus ||
        function_.getASTContext().Idents.find(copy) != function_.getASTContext().Idents.end())
      return "no copy on the host can be declared there";
    std::vector leave{
        "char* " + copy + " = new char[" + bytes + "];",
        checked("cudaMemcpy(" + copy + ", " + name() + ", " + bytes + ", cudaMemcpyDeviceToHost)"),
        checked("cudaFree(" + name() + ")")};
    std::vector come{
        block_.text(made_).str(),
        checked("cudaMemcpy(" + name() + ", " + copy + ", " + bytes + ", cudaMemcpyHostToDevice)"),
        "delete[] " + copy + ";"};
    if (request_.keepsWait) {
      leave.insert(leave.begin(), checked("cudaDeviceSynchronize()"));
      come.push_back(leave.front());
    }
    edits_ = {block_.insertion(out, made_, leave, kPark),
              block_.insertion(back, made_, come, kAllocation + made_)};
    return nullptr;
  }

  const FunctionDecl& function_;
  const EffectFinder finder_;
  const Request& request_;
  const Block block_;
  const CallExpr& malloc_;
  const size_t made_;  ///< The statement that allocates,
  size_t freed_ = 0;   ///< and the one that frees, or else the number of statements.
  const bool isInTry_;
  const VarDecl* pointer_ = nullptr;
  const CallExpr* free_ = nullptr;
  bool isListed_ = false;
  std::set<size_t> working_;  ///< The statements that use the card.
  std::set<unsigned> needs_;  ///< The offsets at which the buffer or its pointer is needed.
  bool hasAliases_ = false;
  bool isNamedOutside_ = false;
  bool isUsedOutside_ = false;
  std::vector<Edit> edits_;
};

}  // namespace

std::optional<Answer> editBuffer(const FunctionDecl& function, SourceIndex& index,
                                 const Request& request, std::span<const Location> work) {
  const SourceManager& sources = index.sources();
  if (index.fileAt(function.getBody()->getBeginLoc()).name != request.allocation.file)
    return std::nullopt;
  llvm::SmallVector<const Stmt*> found;
  walk(function.getBody(), [&](Ancestry way) {
    if (calleeName(way.back()) != "cudaMalloc" || cast<CallExpr>(way.back())->getNumArgs() != 2)
      return;
    const SourceLocation at = sources.getFileLoc(way.back()->getBeginLoc());
    if (found.empty() && sources.getSpellingLineNumber(at) == request.allocation.line &&
        sources.getSpellingColumnNumber(at) == request.allocation.column)
      found.assign(way.begin(), way.end());
  });
  if (found.empty()) return std::nullopt;
  if (llvm::any_of(found, llvm::IsaPred<LambdaExpr>))
    return Answer{.refusal = "it is allocated in a lambda"};
  const auto written = llvm::find_if(llvm::reverse(found), [](const Stmt* one) {
    return isa<CompoundStmt>(one) && one->getBeginLoc().isFileID();
  });
  std::optional<Block> block =
      written != found.rend()
          ? Block::read(*cast<CompoundStmt>(*written), function.getASTContext(), index)
          : std::nullopt;
  if (!block) return Answer{.refusal = "a macro supplies the code around it"};
  if (hasSideEntry(function, *cast<CompoundStmt>(*written)))
    return Answer{.refusal = "its function has a label that control can jump to"};
  return BufferEditor(function, index, request, work, std::move(*block), found).run();
}

}  // namespace vramscope::edits
