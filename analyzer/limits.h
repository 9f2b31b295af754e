#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace vramscope {

/// What one run of an entry may use. docs/architecture.md lists the same figures.
struct Limits {
  // Beyond one of these, summaries take the place of running. Bounds get wider, and still hold.
  uint64_t hostSteps = 150'000;     ///< For one call or loop without CUDA.
  uint64_t hostNodes = 100'000;     ///< Of conditions, likewise.
  uint64_t loopSteps = 60'000;      ///< For one loop that is run turn by turn.
  uint64_t fileSteps = 20'000'000;  ///< For one that reads a known file, and cannot be skimmed.
  uint64_t loopAttempts = 64;       ///< At the recurrences of one loop.
  uint64_t recursion = 24;          ///< Activations of one function, when the inputs decide them.
  uint64_t countFactor = 16;        ///< The count gets this many times the steps and the recursion.
  uint64_t callDepth = 400;
  uint64_t callPaths = 30'000;      ///< From an entry to CUDA calls, in the call graph.
  uint64_t exactNodes = 1'000'000;  ///< Of conditions, before large ones become single unknowns.
  uint64_t runNodes = 400'000;      ///< After those, before every loop is summarised.
  uint64_t runSteps = 30'000'000;   ///< Likewise.
  uint64_t rangeSteps = 2'000'000;  ///< For the ranges of what summaries write.
  uint64_t reruns = 6;              ///< Of a count whose threads interfere.
  /// Summarises one call or loop in so many without need, which tests the summaries. 0 is none.
  uint64_t forceOneIn = 0;

  // The turns of a library's caller that are run before anything is widened, unless they have taken
  // so many steps or nodes; the turns that may follow; and the entries that are counted together.
  uint64_t exactTurns = 130;
  uint64_t exactTurnSteps = 150'000;
  uint64_t exactTurnNodes = 20'000;
  uint64_t widenedTurns = 8;
  uint64_t libraryEntries = 128;
  uint64_t emptierSteps = 500'000;  ///< For trying which functions empty what an entry keeps.

  // Beyond one of these, the run ends.
  uint64_t steps = 40'000'000;       ///< About ten seconds.
  uint64_t terms = 2'500'000;        ///< About 300 MiB.
  uint64_t nodes = 4'000'000;        ///< About 120 MiB.
  uint64_t nodeWork = 150'000'000;   ///< About ten seconds.
  uint64_t objects = 1'000'000;      ///< About 250 MiB.
  uint64_t occurrences = 300'000;    ///< About 100 MiB.
  uint64_t allocationPaths = 5'000;  ///< A map with more events is of no use to anyone.
  uint64_t eventPaths = 30'000;

  /// For a run that is one of very many in its program.
  Limits shareOfMany() const {
    Limits share = *this;
    share.exactNodes /= 64;
    share.runNodes /= 5;
    share.runSteps /= 20;
    share.rangeSteps /= 20;
    share.countFactor = 1;
    return share;
  }
};

struct NamedLimit {
  std::string_view name;
  uint64_t Limits::* value;
};

/// Those that users may set.
inline constexpr auto kNamedLimits = std::to_array<NamedLimit>({
    {"host_steps", &Limits::hostSteps},
    {"host_nodes", &Limits::hostNodes},
    {"loop_steps", &Limits::loopSteps},
    {"file_steps", &Limits::fileSteps},
    {"loop_attempts", &Limits::loopAttempts},
    {"recursion", &Limits::recursion},
    {"call_depth", &Limits::callDepth},
    {"call_paths", &Limits::callPaths},
    {"exact_nodes", &Limits::exactNodes},
    {"run_nodes", &Limits::runNodes},
    {"run_steps", &Limits::runSteps},
    {"steps", &Limits::steps},
    {"force_one_in", &Limits::forceOneIn},
});

/// The interpreter recurses as deeply as the code nests and calls.
inline constexpr unsigned kStackBytes = 1024U << 20U;

/// Thrown when a limit is reached; the message says which.
class BudgetExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vramscope
