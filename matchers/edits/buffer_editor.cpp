// The text of each kind of edit.

#include "matchers/edits/buffer_editor.h"

#include "matchers/edits/placement.h"

namespace vramscope::edits {
namespace {

using namespace clang;

/// At one place, memory is given back before any is taken. Allocations keep their order.
enum Rank : uint8_t { kFree, kPark, kAllocation };

class BufferEditor {
 public:
  BufferEditor(const Buffer& buffer, const Request& request, std::span<const Location> work)
      : buffer_(buffer), block_(buffer.block), placement_(buffer, work), request_(request) {}

  Answer run() {
    const Objection objection = edit();
    return objection == nullptr ? Answer{edits_} : Answer{.refusal = objection};
  }

 private:
  Objection edit() {
    if (buffer_.declaresResult && (request_.change != Change::FreeEarlier || buffer_.isListed))
      return kDoesMore;
    switch (request_.change) {
      case Change::Drop: return drop();
      case Change::FreeEarlier: return freeEarlier();
      case Change::Park: return park();
      default: return allocateLater();
    }
  }

  Objection mayMoveFree() const {
    if (buffer_.free == nullptr) return "it has no plain cudaFree in the block that allocates it";
    return buffer_.isUsedOutside ? "it is used or freed outside the block that allocates it"
                                 : nullptr;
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

  std::string name() const { return buffer_.pointer->getName().str(); }
  std::string null() const { return buffer_.function.getLangOpts().CPlusPlus11 ? "nullptr" : "0"; }

  Objection removeFree() {
    if (buffer_.isListed)
      return buffer_.hasAliases ? "it is freed in a loop, and has other names" : nullptr;
    edits_.push_back(block_.removal(buffer_.freed));
    if (!request_.keepsWait) return nullptr;
    const std::string wait = checkedLike(buffer_.freed, *buffer_.free, "cudaDeviceSynchronize()");
    if (wait.empty() || !block_
                             .occurrences(name(), block_[buffer_.freed].begin,
                                          block_.rangeOf(buffer_.free->getSourceRange())->first)
                             .empty())
      return "its free also waits for other work";
    edits_.back() = {block_[buffer_.freed].begin,
                     block_[buffer_.freed].end - block_[buffer_.freed].begin, wait};
    return nullptr;
  }

  Objection freeEarlier() {
    if (const Objection objection = mayMoveFree()) return objection;
    if (buffer_.hasGlobalAlias) return "a global variable has its address";
    const size_t first =
        buffer_.needs.empty() ? buffer_.made + 1 : block_.gapAfter(*buffer_.needs.rbegin());
    size_t gap = 0;
    if (const Objection objection =
            placement_.choose(first, first, buffer_.freed - 1, gap,
                              [&](size_t at) { return placement_.mayCross(buffer_.freed, at); }))
      return objection;
    std::vector lines{block_.withComment(buffer_.freed)};
    if (buffer_.isListed) {
      // The loop stays, and frees a null pointer.
      lines = {checkedLike(buffer_.made, buffer_.allocation, "cudaFree(" + name() + ")"),
               name() + " = " + null() + ";"};
      if (lines.front().empty()) return "a macro supplies its allocation";
    }
    edits_.push_back(block_.insertion(gap, buffer_.freed, lines, kFree));
    return removeFree();
  }

  Objection allocateLater() {
    llvm::SmallVector<size_t> moved{buffer_.made};
    for (const Location& place : request_.uses) {
      const std::optional<unsigned> at = block_.offsetOf(place);
      const size_t index = at ? block_.gapBefore(*at) : buffer_.made;
      const CallExpr* call =
          index > buffer_.made && index < buffer_.freed ? buffer_.callIn(index) : nullptr;
      if (call == nullptr || variableOf(call->getArg(0)) != buffer_.pointer ||
          !llvm::is_contained({"cudaMemcpy", "cudaMemset"}, calleeName(call)))
        return "it is not filled by a plain statement of the block that allocates it";
      moved.push_back(index);
    }
    const auto need = llvm::find_if(buffer_.needs, [&](unsigned at) {
      return buffer_.isBetweenStatements(at) || !llvm::is_contained(moved, block_.gapBefore(at));
    });
    if (need == buffer_.needs.end()) return "it is first used outside the block that allocates it";
    const size_t last = block_.gapBefore(*need);
    // The advice names the first use, so an upload must be the same there too.
    for (const size_t index : llvm::drop_begin(moved))
      if (const Objection objection = placement_.keepsInputs(index, last, moved)) return objection;
    size_t gap = 0;
    const auto check = [&](size_t at) -> Objection {
      for (const size_t index : moved)
        if (const Objection objection = placement_.mayDelay(index, at, moved)) return objection;
      return nullptr;
    };
    if (const Objection objection = placement_.choose(last, moved.back() + 2, last, gap, check))
      return objection;
    for (const size_t index : moved) {
      edits_.push_back(block_.removal(index));
      edits_.push_back(
          block_.insertion(gap, buffer_.made, {block_.withComment(index)}, kAllocation + index));
    }
    return nullptr;
  }

  Objection drop() {
    if (buffer_.free != nullptr || buffer_.isUsedOutside)
      if (const Objection objection = mayMoveFree()) return objection;
    if (!buffer_.needs.empty() || buffer_.isNamedOutside) return "other code names its pointer";
    if (block_.hasPragma(buffer_.made) ||
        (buffer_.free != nullptr && block_.hasPragma(buffer_.freed)))
      return "a pragma applies to it";
    if (!buffer_.finder.inputsOf(buffer_.allocation.getArg(1)))
      return "an argument of its call has to be computed where it is";
    edits_.push_back(block_.removal(buffer_.made));
    if (buffer_.isListed) {
      edits_.back() = {block_[buffer_.made].begin,
                       block_[buffer_.made].end - block_[buffer_.made].begin,
                       name() + " = " + null() + ";"};
      return nullptr;
    }
    removeDeclaration();
    return buffer_.free != nullptr ? removeFree() : nullptr;
  }

  /// The first of several declarators stays, since it may have the type's text.
  void removeDeclaration() {
    if ((buffer_.pointer->hasInit() && !buffer_.finder.inputsOf(buffer_.pointer->getInit())) ||
        block_.occurrences(name(), block_[0].begin, block_.statements().back().end).size() >
            (buffer_.free != nullptr ? 3U : 2U))
      return;
    for (size_t i = 0; i < buffer_.made; ++i) {
      const auto* statement = dyn_cast<DeclStmt>(block_[i].code);
      if (statement == nullptr || !llvm::is_contained(statement->decls(), buffer_.pointer))
        continue;
      if (statement->isSingleDecl()) edits_.push_back(block_.removal(i));
      if (*statement->decl_begin() == buffer_.pointer) return;
      const auto before = block_.rangeOf(
          (*std::prev(llvm::find(statement->decls(), buffer_.pointer)))->getEndLoc());
      const auto own = block_.rangeOf(buffer_.pointer->getEndLoc());
      if (before && own) edits_.push_back({before->second, own->second - before->second});
    }
  }

  Objection park() {
    if (buffer_.hasAliases || buffer_.isUsedOutside)
      return "it has other names, which would keep the old address";
    const std::optional<unsigned> before = block_.offsetOf(request_.uses.front());
    const std::optional<unsigned> after = block_.offsetOf(request_.uses.back());
    if (!before || !after || *after < *before)
      return "it is not idle between two statements of its block";
    const size_t first = block_.gapAfter(*before);
    const size_t last = block_.gapBefore(*after);
    if (first >= last) return "it is not idle between two statements of its block";
    if (*buffer_.needs.lower_bound(block_[first - 1].end) < block_[last - 1].end)
      return "with other inputs or flags it is needed there";
    size_t out = 0;
    size_t back = 0;
    const auto check = [&](size_t at) { return placement_.mayDelay(buffer_.made, at, {}); };
    if (const Objection objection = placement_.choose(first, first, last - 1, out, check))
      return objection;
    if (const Objection objection = placement_.choose(last, out + 1, last, back, check))
      return objection;
    for (size_t i = out; i < back; ++i)
      if (const Jumps jumps = jumpsOutOf(block_[i].code); jumps.breaks || jumps.returns)
        return "a jump would leave its copy on the host behind";
    const auto [sizeBegin, sizeEnd] =
        *block_.rangeOf(buffer_.allocation.getArg(1)->getSourceRange());
    const std::string bytes = block_.text(sizeBegin, sizeEnd).str();
    const std::string copy =
        name() + "_parked" +
        (request_.earlierPauses == 0 ? "" : std::to_string(request_.earlierPauses + 1));
    const auto checked = [&](const std::string& call) {
      return checkedLike(buffer_.made, buffer_.allocation, call);
    };
    if (checked("f").empty() || !buffer_.function.getLangOpts().CPlusPlus ||
        buffer_.function.getASTContext().Idents.find(copy) !=
            buffer_.function.getASTContext().Idents.end())
      return "no copy on the host can be declared there";
    std::vector leave{
        "char* " + copy + " = new char[" + bytes + "];",
        checked("cudaMemcpy(" + copy + ", " + name() + ", " + bytes + ", cudaMemcpyDeviceToHost)"),
        checked("cudaFree(" + name() + ")")};
    std::vector come{
        block_.text(buffer_.made).str(),
        checked("cudaMemcpy(" + name() + ", " + copy + ", " + bytes + ", cudaMemcpyHostToDevice)"),
        "delete[] " + copy + ";"};
    if (request_.keepsWait) {
      leave.insert(leave.begin(), checked("cudaDeviceSynchronize()"));
      come.push_back(leave.front());
    }
    edits_ = {block_.insertion(out, buffer_.made, leave, kPark),
              block_.insertion(back, buffer_.made, come, kAllocation + buffer_.made)};
    return nullptr;
  }

  const Buffer& buffer_;
  const Block& block_;
  const Placement placement_;
  const Request& request_;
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
  const EffectFinder finder(function, index);
  Buffer buffer{function, finder, *block, *cast<CallExpr>(found.back()),
                llvm::any_of(found, llvm::IsaPred<CXXTryStmt>)};
  if (const Objection objection = buffer.read(request.usedAt)) return Answer{.refusal = objection};
  return BufferEditor(buffer, request, work).run();
}

}  // namespace vramscope::edits
