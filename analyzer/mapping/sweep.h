#pragma once

// The peaks of one project for many values of its inputs, from one survey.

#include <map>
#include <memory>
#include <span>

#include "analyzer/ir/unit.h"
#include "analyzer/map.h"
#include "analyzer/options.h"

namespace vramscope {

struct Surveys;

struct Trial {
  Peaks peak;
  std::map<std::string, uint64_t> sizes;  ///< The largest of each allocation that happens.
  std::optional<Location> wraps;          ///< Where a size has lost its high bits.
  std::string refusal;                    ///< Why the program does not do its work; else empty.
  uint64_t steps = 0;                     ///< What it cost.
};

class Sweep {
 public:
  /// Maps the units, which must outlive the sweep. Throws as `analyze` does.
  Sweep(const ir::Units& units, const AnalysisOptions& options);
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep();

  /// For the first options. It has the events that trials name.
  const Map& map() const { return map_; }
  const Trial& first() const;
  uint64_t steps() const;

  /// `options` may differ from the first in the values of settings and arguments.
  Trial count(const AnalysisOptions& options);

 private:
  ir::Units units_;
  std::unique_ptr<Surveys> surveys_;
  Map map_;
};

}  // namespace vramscope
