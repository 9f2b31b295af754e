#pragma once

// Edits of the source that shorten the life of a buffer. This header includes no Clang.
//
// An edit must hold for all inputs, so it is made only where the text shows that it does: the
// pointer is a local variable, and all that concerns it stands in one block of statements.

#include <span>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "matchers/frontend.h"

namespace vramscope::edits {

enum class Change : uint8_t { Drop, FreeEarlier, AllocateLater, FillLater, Park };

struct Request {
  Change change = Change::Drop;
  Location allocation;
  std::vector<Location> usedAt;  ///< As in Event, of all the allocation's call paths.
  /// For FillLater, the calls that move with the allocation. For Park, the uses around the pause.
  std::vector<Location> uses;
  bool keepsWait = false;      ///< A sync must take the place of the free.
  unsigned earlierPauses = 0;  ///< Of the same buffer; each has a copy of its own.
};

/// A replacement of bytes in the file of the allocation.
struct Edit {
  unsigned offset = 0;
  unsigned length = 0;
  std::string text;
  unsigned rank = 0;  ///< Orders the insertions at one offset.
};

struct Answer {
  std::vector<Edit> edits;
  std::string refusal;  ///< Why there are none.
};

/// One answer for each request. `work` has the places of all calls that use the card or its memory:
/// what is moved stays between the same two of them as its use. Each unit that is needed is parsed
/// in a child process, so call this while the program has one thread.
std::vector<Answer> findEdits(std::span<const UnitRequest> units, const FrontendOptions& options,
                              std::span<const Request> requests, std::span<const Location> work);

/// A file with its edits, and those as the hunks of a unified diff.
struct Rewritten {
  std::string text;
  std::string hunks;
};
/// Empty if edits overlap.
std::optional<Rewritten> rewrite(const std::string& text, std::vector<Edit> edits);

}  // namespace vramscope::edits
