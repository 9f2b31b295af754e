#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "reports/diff_reports.h"
#include "reports/wording.h"

namespace vramscope {
namespace {

constexpr double kNegligibleSeconds = 1e-6;

std::string signedSeconds(double seconds) {
  return (seconds < 0 ? "-" : "+") + formatSeconds(std::abs(seconds));
}

/// "1.2 s before, 2 s after (pinning +1.3 s, copies -500 ms)"; empty for no change.
std::string change(const plan::TimeSpent::ByWork& before, const plan::TimeSpent::ByWork& after) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < before.size(); ++i)
    if (std::abs(after[i] - before[i]) >= kNegligibleSeconds)
      parts.push_back(std::string(plan::kWorkNames[i]) + " " + signedSeconds(after[i] - before[i]));
  if (parts.empty()) return "";
  return formatSeconds(plan::total(before)) + " before, " + formatSeconds(plan::total(after)) +
         " after (" + llvm::join(parts, ", ") + ")";
}

}  // namespace

std::string diffTime(const gate::Verdict& verdict) {
  if (!verdict.times) return "";
  const auto& [before, after] = *verdict.times;
  const std::string inside = change(before.inLock, after.inLock);
  const std::string all = change(before.perCall, after.perCall);
  if (inside.empty() && all.empty()) return "";
  std::string text = "Time of each " + verdict.unit + ", without kernels: ";
  if (inside == all)
    text += all + ", all of it inside the lock.";
  else
    text += (all.empty() ? "the same" : all) +
            ". Inside the lock: " + (inside.empty() ? "the same" : inside) + ".";
  return before.exact && after.exact ? text
                                     : text + " Calls of unknown size or count are left out.";
}

}  // namespace vramscope
