// What each card holds, and which cards the job fits.

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/cards/peaks.h"
#include "reports/audit/sections.h"
#include "reports/wording.h"
#include "rules/budget.h"
#include "support/text.h"

namespace vramscope::audit {
namespace {

using namespace doc;

Text boundsText(const Footprint& footprint) {
  if (!footprint.atMost) return "at least " + formatBytes(footprint.atLeast);
  return formatBytes(footprint.atLeast) + " to " + formatBytes(*footprint.atMost);
}

/// The footprint's parts, which are those of the moment when it is highest.
Text partsText(const CardPeak& card, const Text& name) {
  std::vector<Text> parts;
  for (const FootprintPart& part : card.footprint.parts) {
    if (!card.footprint.bytes || part.bytes == 0) continue;
    const std::string what = part.what == cards::kRequests ? "in use"
                             : part.what == cards::kPools  ? "idle in pools"
                                                           : "for " + part.what;
    parts.emplace_back(formatBytes(part.bytes) + " " + what);
  }
  if (parts.empty()) return {};
  const bool later = card.device.bytes && cards::partOf(card.footprint, cards::kPools) != 0 &&
                     cards::partOf(card.footprint, cards::kRequests) < *card.device.bytes;
  return "The footprint" + name + " is highest " +
         (later ? "at another moment than the peak, since pools keep what was freed. It then has "
                : "with ") +
         series(parts) + ".";
}

Text openText(const Footprint& footprint) {
  std::vector<Text> names;
  for (const std::string& name : footprint.open) names.push_back(code(name));
  return names.empty() ? Text() : ", without what " + series(names, 3) + " may take";
}

/// Cards of one nominal size differ: some have an eleventh less than that to use.
const char* fitWord(uint64_t need, uint64_t card) {
  if (need > card) return "no";
  return card - need < card / 11 ? "barely" : "fits";
}

/// The memory of the card that the map was made for, if the code looks at it.
Amount assumedCardMemory(const Map& map) {
  for (const Input& input : map.inputs)
    if (input.name.ends_with("totalGlobalMem") && input.value)
      return std::visit([](auto value) { return static_cast<uint64_t>(value); }, *input.value);
  return {};
}

/// Code that sizes its buffers by the card may ask a smaller one for less, and a larger for more.
bool mayDifferOn(uint64_t card, uint64_t need, const Amount& assumed) {
  return assumed && (need > card ? card < *assumed : card > *assumed);
}

Table fitTable(const Map& map, const ReportOptions& options) {
  static constexpr std::array<uint64_t, 6> kCardGibibytes = {8, 12, 16, 24, 48, 80};
  Table table{{{"Workers", true}, {"Need", true}}};
  for (const uint64_t card : kCardGibibytes) table.columns.push_back({formatBytes(card << 30)});
  for (const unsigned workers : std::set<unsigned>{1, 2, options.workers}) {
    Sum need;
    const Demand demand = deviceDemand(map, workers);
    need.add(demand.needs ? demand.needs : demand.atMost);
    need.add(options.headroom);
    Row row{{sortedBy(workers, std::to_string(workers)), bytesText(need)}};
    for (const uint64_t card : kCardGibibytes)
      row.cells.push_back(
          fitWord(need.known, card << 30) +
          Text(mayDifferOn(card << 30, need.known, assumedCardMemory(map)) ? " †" : ""));
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Text footprintText(const Footprint& footprint) {
  if (!footprint.bytes) return boundsText(footprint);
  return sortedBy(footprint.bytes, "about " + formatBytes(*footprint.bytes));
}

Text footprintLine(const Map& map) {
  const Footprint& footprint = map.peak.footprint;
  if (map.isForAmd)
    return strong("On the card:") +
           " not known. Nothing was measured on AMD's cards, so there is no footprint, and no call "
           "has a time.";
  if (footprint.bytes.value_or(0) == 0) return {};
  Text text = strong("On the card:") + " " + footprintText(footprint) + " (" +
              boundsText(footprint) + ")" + openText(footprint);
  if (map.peak.cards.size() > 1)
    text += ", on the fullest of " + counted(map.peak.cards.size(), "card");
  const uint64_t pools = cards::partOf(footprint, cards::kPools);
  if (footprint.needs && footprint.needs < footprint.bytes)
    text += ". Pools keep " + formatBytes(pools) + " of that idle; a card of " +
            formatBytes(*footprint.needs) + " is enough, as the driver takes it back";
  return text + ".";
}

void addFootprints(Document& out, const Peaks& peaks) {
  Table table{{{"Card"}, {"Peak", true}, {"Footprint", true}, {"Bounds"}}};
  List parts;
  for (const CardPeak& card : peaks.cards) {
    const std::string name = card.card ? std::to_string(*card.card) : "chosen by an input";
    table.rows.push_back({{name, bytesText(card.device),
                           card.footprint.bytes ? footprintText(card.footprint) : "unknown",
                           boundsText(card.footprint)}});
    const Text which =
        peaks.cards.size() == 1 ? "" : (card.card ? " of card " : " of the card ") + name;
    if (Text text = partsText(card, which); !text.empty()) parts.items.push_back(std::move(text));
  }
  out.emplace_back(std::move(table));
  if (parts.items.size() == 1)
    out.emplace_back(Paragraph{parts.items.front()});
  else
    out.emplace_back(std::move(parts));
}

void addCards(Document& out, const MapView& view) {
  const Peaks& peaks = view.map().peak;
  if (peaks.footprint.bytes.value_or(0) == 0 && peaks.cards.size() < 2) return;
  out.emplace_back(Heading{2, "What each card holds"});
  out.emplace_back(Paragraph{
      "The footprint is the most that the driver would show as used. Its bounds hold if no kernel "
      "needs more stack than the limit."});
  addFootprints(out, peaks);
}

void addFit(Document& out, const MapView& view, const ReportOptions& options) {
  const Map& map = view.map();
  const Demand demand = deviceDemand(map, 1);
  if (demand.atMost.value_or(0) == 0) return;
  const uint64_t highest = demand.atMost.value_or(0);
  Text text = "Workers in one process share " +
              formatBytes(highest - std::min(highest, demand.perCall)) +
              " of init and first-use memory, and each needs " + formatBytes(demand.perCall) +
              " of its own while it works; separate processes share nothing.";
  if (!demand.turnLock.empty())
    text += " Workers take turns on " + code(demand.turnLock) + ", so each further one adds " +
            (demand.perWorker == 0 ? "nothing."
                                   : formatBytes(demand.perWorker) + ", which it holds outside.");
  text += demand.needs ? " The need is the most that the card must have, with the context" +
                             openText(map.peak.footprint) + "."
                       : " The need leaves out the context.";
  if (options.headroom > 0)
    text += " It includes " + formatBytes(options.headroom) + " of headroom.";
  out.emplace_back(Heading{2, "Which cards it fits"});
  out.emplace_back(fitTable(map, options));
  if (const Amount assumed = assumedCardMemory(map))
    out.emplace_back(Paragraph{"† Not settled: the code reads " + code("totalGlobalMem") +
                               ", and these sizes are for a card of " + formatBytes(*assumed) +
                               ". For another card's own figures, map again with its " +
                               code("--device") + " or with " + code("--set totalGlobalMem=SIZE") +
                               "."});
  out.emplace_back(Paragraph{text});
}

}  // namespace vramscope::audit
