#pragma once

// Follows the replay of the counting run with what the driver and closed libraries hold beyond the
// requests. Each card is simulated twice: for the estimate, and for the upper bound.

#include <array>
#include <vector>

#include "analyzer/cards/caching_allocator.h"
#include "analyzer/cards/simulator.h"
#include "analyzer/mapping/holdings.h"

namespace vramscope {

/// Whether PyTorch's caching allocator makes the block.
inline bool isOfTorch(const Occurrence& made) { return made.api->name.starts_with("c10::"); }

class DriverMemory {
 public:
  DriverMemory(const Run& count, Process& process) : count_(count), process_(process) {}

  /// A block is added to the holdings (1), or taken from them (-1).
  void account(const Holdings::Live& block, int sign);
  /// It has just been allocated. Returns true if a pool had kept enough for it.
  bool draw(const Holdings::Live& block);
  /// It is about to be freed.
  void defer(const Holdings::Live& block, const Occurrence& freed);
  void synchronize(Card card, const Occurrence& sync);
  /// A library takes or gives back memory of its own, or the program sets a limit.
  void reserve(Card card, const Occurrence& call);
  void reset(Card card, const Occurrence& reset);

  void beginTurn();
  /// The other turns that a summary stands for do as the first did.
  void finishTurn(TurnId turn);

  Overhead overhead(Card card, const Usage& usage);
  /// Adds what is the same at all times.
  void finish(CardPeak& peak) const;

 private:
  /// Memory that is no request of the program's, until a call gives it back.
  struct Taken {
    const Occurrence* call;
    uint64_t bytes;
    uint64_t copies = 1;
  };
  struct Outlook {
    cards::Simulator simulator;
    std::vector<Taken> taken;
    std::map<Wide, uint64_t> limits;  ///< What each costs, by its cudaLimit.
    std::vector<std::map<cards::Key, uint64_t>> deferredBefore;  ///< Each summarised turn.
  };
  struct State {
    Outlook likely;
    Outlook worst{cards::Simulator(cards::Simulator::Outlook::Worst)};
    std::map<cards::Key, Cond> deferredWhen;  ///< The paths on which a stream has frees pending.
    cards::CachingAllocator tensors;
    Wide managed = 0;
    std::map<std::string, uint64_t> code;  ///< By library.
    std::vector<std::string> open;
  };

  cards::Key streamOf(const Occurrence& call) const;
  void callLibrary(State& state, const Occurrence& call);
  void setLimit(State& state, const Occurrence& call);
  void giveBack(State& state, const Occurrence& call, llvm::function_ref<bool(const Taken&)> its);

  const Run& count_;
  Process& process_;
  llvm::MapVector<Card, State> states_;
  size_t depth_ = 0;
};

}  // namespace vramscope
