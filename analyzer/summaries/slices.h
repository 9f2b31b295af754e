#pragma once

// The part of some code that bears on one of its results, as a hash that is the same in two
// revisions if that part is. Like a summary, a slice ignores the order of statements. It tells
// places apart by how the code names them.

#include <set>

#include "analyzer/ir/hashes.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {

/// Two hashes of one thing. A member, a global or an input counts by its name in one and by its
/// place in the other, so one of them survives a renaming and the other a new layout.
struct Fingerprint {
  ir::Hash byName = 0;
  ir::Hash byPlace = 0;

  bool isEmpty() const { return *this == Fingerprint(); }
  bool operator==(const Fingerprint&) const = default;
  void add(Fingerprint part) {
    byName = llvm::stable_hash_combine(byName, part.byName);
    byPlace = llvm::stable_hash_combine(byPlace, part.byPlace);
  }
  template <class... Numbers>
  void addNumbers(Numbers... numbers) {
    (add({static_cast<ir::Hash>(numbers), static_cast<ir::Hash>(numbers)}), ...);
  }
};

/// What an address is of.
struct Place {
  enum class Kind : uint8_t {
    Variable,  ///< Slot `id`, to which nothing points.
    Member,    ///< The scalar member `id` of any object.
    Global,
    Element,  ///< Of any array of scalars.
    Memory,   ///< Any but a Variable.
  };

  /// Of a load or a store that does not name a variable.
  static Place inMemory(const Program& program, const ir::Node& access);
  bool mayBe(Place other) const {
    return *this == other || (kind != Kind::Variable && other.kind != Kind::Variable &&
                              (kind == Kind::Memory || other.kind == Kind::Memory));
  }
  auto operator<=>(const Place&) const = default;

  Kind kind = Kind::Memory;
  uint32_t id = 0;
};

class Slices {
 public:
  struct Slice {
    Fingerprint code;                 ///< With all that it calls.
    llvm::SetVector<uint32_t> slots;  ///< The variables that it uses, as it comes to them.
    std::set<Place> places;           ///< Those whose values it needs.

    bool needs(Place place) const {
      return llvm::any_of(places, [&](Place one) { return one.mayBe(place); });
    }
  };

  Slices(const Program& program, Summaries& summaries) : program_(program), summaries_(summaries) {}

  /// Of a statement or the body of a function: what bears on a place, and for any memory also on
  /// what is returned.
  const Slice& of(FunctionId function, ir::NodeId code, Place place = {});

 private:
  /// A slice without the code of its callees.
  struct Part : Slice {
    llvm::SetVector<FunctionId> callees;
  };
  class Slicer;
  using Key = std::tuple<FunctionId, ir::NodeId, Place>;

  const Part& partOf(const Key& key);

  const Program& program_;
  Summaries& summaries_;
  std::map<Key, Part> parts_;
  std::map<Key, Slice> slices_;
};

}  // namespace vramscope
