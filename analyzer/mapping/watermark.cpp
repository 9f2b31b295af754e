#include "analyzer/mapping/watermark.h"

namespace vramscope {
namespace {

/// The alternatives that are put together to show that one of them happens.
constexpr size_t kMaxAlternatives = 64;

}  // namespace

void Watermark::see(Card card, const Usage& usage, Cond when, const std::vector<Value>& mutexes) {
  auto& [bytes, paths] = reached_[card == nullptr ? 1 : 0][when.id()];
  bytes = std::max(bytes, usage.bytes.low);
  paths = when;
  Mark& mark = marks_[card];
  mark.highest.open.insert(usage.open.begin(), usage.open.end());
  if (std::tuple(usage.bytes.low, usage.bytes.high) >
      std::tuple(mark.highest.bytes.low, mark.highest.bytes.high)) {
    mark.highest.bytes = usage.bytes;
    mark.highest.events = usage.events;
  }
  if (usage.bytes.high <= mark.most) return;
  mark.most = usage.bytes.high;
  mark.mutexes = mutexes;
}

uint64_t Watermark::certain(const Run& count, bool pinned) const {
  std::vector<std::pair<uint64_t, Cond>> figures;
  for (const auto& [id, figure] : reached_[pinned ? 1 : 0]) figures.push_back(figure);
  llvm::stable_sort(figures, [](const auto& a, const auto& b) { return a.first > b.first; });
  const Cond scope = scope_ & count.history.mainPath;
  Cond left = scope;
  for (const auto [index, figure] : llvm::enumerate(figures)) {
    if (scope.implies(figure.second)) return figure.first;
    if (index >= kMaxAlternatives) continue;
    left &= ~figure.second;
    if (!count.terms.possible(left)) return figure.first;
  }
  return 0;
}

Peaks Watermark::peaks(EntryRuns& runs, const Map& map) const {
  Peaks peaks;
  for (const bool pinned : {false, true}) {
    Peak& peak = pinned ? peaks.pinned : peaks.device;
    Span bytes{certain(runs.count, pinned), 0};
    const Usage* fullest = nullptr;
    for (const auto& [card, mark] : marks_) {
      if ((card == nullptr) != pinned) continue;
      bytes.high = std::max(bytes.high, mark.most);
      if (fullest == nullptr || mark.highest.bytes.low > fullest->bytes.low)
        fullest = &mark.highest;
    }
    bytes.low = std::min(bytes.low, bytes.high);
    peak = {bytes.exact(), bytes.low, bytes.bounds().atMost};
    if (fullest != nullptr)
      for (const auto& [event, count] : fullest->events) peak.live.push_back(map.events[event].id);
    std::set<std::string> missing;
    for (const auto& [card, mark] : marks_)
      if ((card == nullptr) == pinned && !peak.bytes)
        for (const auto& [path, open] : mark.highest.open)
          for (const std::string& name : missingInputs(runs, *open)) missing.insert(name);
    peak.missing.assign(missing.begin(), missing.end());
  }
  return peaks;
}

}  // namespace vramscope
