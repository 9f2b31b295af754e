#pragma once

// The two maps that `check --base` compares, made so that they can be compared.

#include <string>
#include <vector>

#include "cli/analysis.h"
#include "cli/git/scratch.h"

namespace vramscope {

struct Side {
  Relocation tree;
  Project project;
  Map map;
};

struct Sides {
  Side base;
  Side head;
  Config policy;                           ///< The base's config under the command line.
  std::vector<std::string> proposedLocks;  ///< What the head's config would guard.
  std::vector<std::string> notes;
};

/// Maps the merge base of `base` and the head, and the head. Revisions are unpacked in `scratch`.
Sides mapSides(const Invocation& invocation, const std::string& base, const ScratchFolder& scratch);

}  // namespace vramscope
