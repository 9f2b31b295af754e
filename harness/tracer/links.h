#pragma once

// Calls whose effect comes later: mapped memory goes when it is both released and unmapped, and a
// graph's nodes run at each launch.

#include <map>
#include <mutex>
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
  void addNode(uint64_t graph, const Record& node);

 private:
  struct Handle {
    unsigned mappings = 0;
    bool released = false;
  };

  Effects unmap(const Call& call);

  std::mutex mutex_;
  std::map<uint64_t, uint64_t> mapped_;  ///< Handles by address.
  std::map<uint64_t, Handle> handles_;   ///< Those that are mapped.
  std::map<uint64_t, std::vector<Record>> graphs_;
  std::map<uint64_t, std::vector<Record>> executables_;
};

}  // namespace vramscope::tracer
