#pragma once

// Calls whose effect comes later: mapped memory goes when it is both released and unmapped, and a
// graph's nodes run at each launch.

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "call.h"
#include "record.h"

namespace vramscope::tracer {

struct Effects {
  std::vector<Call> calls;    ///< To be recorded in the call's place.
  std::vector<Record> nodes;  ///< Of the graph that it launches.
};

class Links {
 public:
  /// Of a call that has succeeded.
  Effects follow(const Call& call);
  void addNode(const Call& call, const Record& node);

 private:
  struct Handle {
    unsigned mappings = 0;
    bool released = false;
  };

  struct Graph {
    std::vector<Record> nodes;
    std::set<uint64_t> kept;  ///< The addresses that it allocates and does not free.
  };
  struct Executable {
    Graph graph;
    bool freesOnLaunch = false;
  };

  Effects unmap(const Call& call);
  Effects launch(const Call& call);

  std::mutex mutex_;
  std::map<uint64_t, uint64_t> mapped_;  ///< Handles by address.
  std::map<uint64_t, Handle> handles_;   ///< Those that are mapped.
  std::map<uint64_t, Graph> graphs_;
  std::map<uint64_t, Executable> executables_;
  std::set<uint64_t> leftByGraphs_;  ///< Addresses that no one has freed since their launch.
};

}  // namespace vramscope::tracer
