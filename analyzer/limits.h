#pragma once

// What the analysis of one entry may use. docs/architecture.md lists the same figures.

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace vramscope {

namespace limits {

inline constexpr uint64_t kSteps = 40'000'000;         ///< About ten seconds.
inline constexpr size_t kTerms = 2'500'000;            ///< About 300 MiB.
inline constexpr size_t kDiagramNodes = 4'000'000;     ///< About 120 MiB.
inline constexpr uint64_t kDiagramWork = 150'000'000;  ///< About ten seconds.
inline constexpr size_t kObjects = 1'000'000;          ///< About 250 MiB.
inline constexpr size_t kOccurrences = 300'000;        ///< About 100 MiB.
inline constexpr unsigned kCallDepth = 400;
inline constexpr unsigned kAttempts = 64;  ///< At the summary of one loop.
/// A map with more events than these is of no use to anyone.
inline constexpr size_t kAllocationPaths = 5'000;
inline constexpr size_t kEventPaths = 30'000;
/// Beyond so many paths to CUDA calls in the call graph, an entry shares functions.
inline constexpr uint64_t kUnsharedPaths = 30'000;
/// Beyond so many nodes of conditions, a run keeps new conditions small at the cost of precision.
inline constexpr size_t kEasyNodes = 1'000'000;
inline constexpr size_t kEasyNodesOfMany = 15'000;
/// So it does once the work on conditions exceeds what its steps have earned by so much. Runs that
/// stay exact spend one or two for each step; those that will not, spend dozens.
inline constexpr uint64_t kDiagramWorkPerStep = 4;
inline constexpr int64_t kDiagramDebt = 500'000;
/// After so many more nodes, or beyond so many steps, a run hurries: it gives up its upper bounds
/// to come to an end.
inline constexpr size_t kPatientNodes = 400'000;
inline constexpr size_t kPatientNodesOfMany = 85'000;
inline constexpr uint64_t kPatientSteps = 30'000'000;
inline constexpr uint64_t kPatientStepsOfMany = 1'500'000;
/// The turns of a library's caller that are run before anything is widened, unless they have taken
/// so many steps or nodes of conditions; and the turns that may follow.
inline constexpr size_t kExactTurns = 130;
inline constexpr uint64_t kExactTurnSteps = 150'000;
inline constexpr size_t kExactTurnNodes = 20'000;
inline constexpr unsigned kWidenedTurns = 8;
/// The entries that one run counts together.
inline constexpr size_t kLibraryEntries = 128;
/// For trying which other functions empty what an entry keeps.
inline constexpr uint64_t kEmptierSteps = 500'000;
/// The interpreter recurses as deeply as the code nests and calls.
inline constexpr unsigned kStackBytes = 1024U << 20U;

}  // namespace limits

/// Thrown when a limit is reached; the message says which.
class BudgetExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vramscope
