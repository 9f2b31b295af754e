#include "harness/align.h"

#include <llvm/Support/Path.h>

#include <algorithm>
#include <vector>

namespace vramscope::harness {
namespace {

namespace path = llvm::sys::path;

Misfit operator+(Misfit a, const Misfit& b) {
  return {a.conflicts + b.conflicts, a.lost + b.lost, a.distance + b.distance,
          a.folders + b.folders};
}

/// The call's text holds the body of a lambda through which the path goes on.
bool holdsLambda(std::span<const Frame> path, size_t index) {
  const Frame& site = path[index];
  return std::ranges::any_of(path.subspan(index + 1), [&](const Frame& inner) {
    return inner.at.file == site.at.file && site.at.line < inner.at.line &&
           inner.at.line < site.endLine;
  });
}

/// A call is on any line of its text, except that the lines of a lambda are the lambda's own.
unsigned linesOff(unsigned line, std::span<const Frame> path, size_t index) {
  const auto gap = [&](unsigned other) { return std::max(line, other) - std::min(line, other); };
  const unsigned first = path[index].at.line;
  const unsigned last = std::max(first, path[index].endLine);
  if (first <= line && line <= last && !holdsLambda(path, index)) return 0;
  return std::min(gap(first), gap(last));
}

/// Files are compared by name, because the build and the map need not agree on any folder.
std::optional<Misfit> compare(const SourceFrame& seen, std::span<const Frame> sites, size_t index) {
  const std::string& file = sites[index].at.file;
  if (path::filename(seen.file) != path::filename(file)) return std::nullopt;
  const auto folder = [](llvm::StringRef name) { return path::filename(path::parent_path(name)); };
  const unsigned distance = linesOff(seen.line, sites, index);
  return Misfit{distance > 0 ? 1U : 0U, 0, distance, folder(seen.file) != folder(file) ? 1U : 0U};
}

/// The stack may end at this frame of the path: it is the entry's or a thread's outermost.
bool isRoot(std::span<const Frame> path, size_t index) {
  return index == 0 || path[index - 1].startsThread;
}

/// A constructor or destructor may be two functions, of which one only calls the other.
bool isForwarder(std::span<const SourceFrame* const> stack, size_t index) {
  return index > 0 && !stack[index]->function.empty() &&
         stack[index]->function == stack[index - 1]->function &&
         stack[index]->file == stack[index - 1]->file;
}

void keepBest(std::optional<Misfit>& best, const Misfit& candidate) {
  if (!best || candidate < *best) best = candidate;
}

/// An edit distance. A cell holds the best misfit of so many frames of the stack and of the path,
/// counted from the inside, of which at least one pair was matched.
class Alignment {
 public:
  Alignment(std::span<const SourceFrame* const> stack, std::span<const Frame> path)
      : stack_(stack), path_(path), cells_((stack.size() + 1) * (path.size() + 1)) {}

  std::optional<Misfit> solve() {
    unsigned strays = 0;
    for (size_t seen = 0; seen <= stack_.size(); ++seen) {
      for (size_t sites = 0; sites <= path_.size(); ++sites) {
        match(seen, sites, Misfit{strays, static_cast<unsigned>(sites)});
        if (const std::optional<Misfit> misfit = cell(seen, sites)) extend(seen, sites, *misfit);
      }
      ++strays;
    }
    return best_;
  }

 private:
  std::optional<Misfit>& cell(size_t seen, size_t sites) {
    return cells_[(seen * (path_.size() + 1)) + sites];
  }

  void match(size_t seen, size_t sites, const Misfit& misfit) {
    if (seen == stack_.size() || sites == path_.size()) return;
    const size_t index = path_.size() - 1 - sites;
    const std::optional<Misfit> step = compare(*stack_[seen], path_, index);
    if (!step) return;
    keepBest(cell(seen + 1, sites + 1), misfit + *step);
    // What is left of the stack beyond a root is the entry's caller, or a thread pool's loop.
    if (isRoot(path_, index)) keepBest(best_, misfit + *step);
  }

  void extend(size_t seen, size_t sites, const Misfit& misfit) {
    match(seen, sites, misfit);
    if (seen < stack_.size())
      keepBest(cell(seen + 1, sites), misfit + Misfit{isForwarder(stack_, seen) ? 0U : 1U});
    if (sites < path_.size()) keepBest(cell(seen, sites + 1), misfit + Misfit{0, 1});
    if (seen == stack_.size() && isRoot(path_, path_.size() - sites)) keepBest(best_, misfit);
  }

  std::span<const SourceFrame* const> stack_;
  std::span<const Frame> path_;
  std::vector<std::optional<Misfit>> cells_;
  std::optional<Misfit> best_;
};

}  // namespace

std::optional<Misfit> align(std::span<const SourceFrame* const> stack,
                            std::span<const Frame> path) {
  return Alignment(stack, path).solve();
}

}  // namespace vramscope::harness
