#pragma once

// The two maps that `check --base` compares, made so that they can be compared.

#include <optional>
#include <string>
#include <vector>

#include "project/analysis.h"
#include "project/git/scratch.h"

namespace vramscope {

struct Side {
  Relocation tree;
  Project project;
  Map map;
};

struct Sides {
  Side base;
  Side head;
  Config policy;                           ///< The base's config under the overrides.
  std::vector<std::string> proposedLocks;  ///< What the head's config would guard.
  std::vector<std::string> notes;
};

struct SidesRequest {
  Path path;              ///< Resolved; with a `head`, the working tree need not have it.
  std::string shownPath;  ///< As the user wrote it.
  std::string base;
  std::optional<std::string> head;  ///< The working tree when there is none.
  std::optional<Path> configFile;
  Config overrides;  ///< What outranks both sides' configs.
};

/// Maps the merge base of the base and the head, and the head. Revisions are unpacked in `scratch`.
Sides mapSides(const SidesRequest& request, const ScratchFolder& scratch,
               const ShowProgress& progress);

}  // namespace vramscope
