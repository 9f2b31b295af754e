#pragma once

// Totals over events. Entries are alternatives to each other, so totals never span two of them.

#include <vector>

#include "reports/map_view.h"
#include "reports/wording.h"

namespace vramscope::audit {

struct Tally {
  Sum count;  ///< In the first call.
  Sum bytes;
  Sum laterCount;
  Sum laterBytes;
  size_t paths = 0;

  void add(const Event& event);
};

Tally tally(const Events& events, const std::function<bool(const Event&)>& wanted = nullptr);

/// The events of one entry that are inside one lock, or inside none.
struct Scope {
  std::string entry;
  std::string program;
  std::string lock;  ///< Empty for outside every lock.
  bool guarded = false;
  bool repeats = false;  ///< The entry is called again and again.
  Events events;
};

/// Scopes in order of first appearance. An event inside two locks is in two scopes.
std::vector<Scope> byScope(const MapView& view, const Events& events);

/// "`gpu_lock`" or "no lock", with the entry where `all` spans several.
doc::Text scopeText(const Scope& scope, const Events& all);

/// Where a copy's bytes really go, whatever it is marked as.
Direction trueDirection(const Event& event);
/// The copy has one end on the host and one on the card.
bool crossesBus(const Event& event);

/// The host waits for the GPU at this event.
inline bool blocks(const Event& event) { return event.op == Op::Sync || event.blocking; }

}  // namespace vramscope::audit
