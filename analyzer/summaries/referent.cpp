#include "analyzer/summaries/referent.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace vramscope {
namespace {

/// The sets of offsets into one referent that are kept apart.
constexpr size_t kMaxOffsets = 6;

Pointer normalized(Pointer pointer) {
  using enum Referent::Kind;
  if (pointer.to->kind == Function || pointer.to->kind == Null) pointer.at = {};
  if (pointer.to->kind == Reachable || pointer.to->kind == Unseen) pointer.at = Offsets::any();
  return pointer;
}

}  // namespace

bool Referent::covers(const Referent* other) const {
  if (kind != Kind::Reachable) return false;
  for (; other != nullptr; other = other->from)
    if (other->from == from) return true;
  return false;
}

const Referent* Referents::intern(const Referent& referent) {
  return &all_.try_emplace({referent.from, referent.kind, referent.id, referent.at}, referent)
              .first->second;
}

bool Pointers::add(Pointer pointer) {
  using enum Referent::Kind;
  pointer = normalized(pointer);
  size_t siblings = 0;
  for (const Pointer& known : all_) {
    if (known.to == pointer.to ? known.at.includes(pointer.at) : known.to->covers(pointer.to))
      return false;
    siblings += known.to == pointer.to ? 1 : 0;
  }
  for (const Pointer& known : all_)
    if (siblings >= kMaxOffsets && known.to == pointer.to) pointer.at = pointer.at.join(known.at);
  if (siblings != 0 || pointer.to->kind == Reachable)
    llvm::erase_if(all_, [&](const Pointer& known) {
      return known.to == pointer.to ? pointer.at.includes(known.at) : pointer.to->covers(known.to);
    });
  all_.push_back(pointer);
  return true;
}

bool Pointers::add(const Pointers& more) {
  if (empty()) {
    all_ = more.all_;
    return !empty();
  }
  bool hasGrown = false;
  // Most are there already, and in the same order.
  size_t next = 0;
  for (const Pointer& one : more) {
    const auto isSame = [&](const Pointer& known) {
      return known.to == one.to && (known.at == one.at || known.at.includes(one.at));
    };
    if (next >= all_.size() || !isSame(all_[next]))
      next = llvm::find_if(all_, isSame) - all_.begin();
    if (next++ == all_.size()) hasGrown |= add(one);
  }
  return hasGrown;
}

Pointers Pointers::operator+(Offsets by) const {
  if (by == Offsets()) return *this;
  Pointers moved;
  llvm::SmallDenseSet<const Referent*, 32> seen;
  for (const Pointer& one : all_) {
    const Pointer next = normalized({one.to, one.at + by});
    if (seen.insert(one.to).second)
      moved.all_.push_back(next);
    else
      moved.add(next);
  }
  return moved;
}

}  // namespace vramscope
