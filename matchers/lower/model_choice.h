#pragma once

// Which of the standard library's classes a unit runs, and which it leaves to their models.
//
// A model follows containers of unknown length, which the library's own code cannot. But it is
// exact only for plain elements and for some members. If the unit needs more of a class, the model
// *declines*, and the class is run. Classes that share a layout, such as a map and its iterators,
// have one *key* and decline together.

#include <set>
#include <string>

#include "analyzer/program/families.h"
#include "matchers/clang.h"

namespace clang {
class Sema;
}

namespace vramscope {

class ModelChoice {
 public:
  /// The key of every class, in a program that has a global `operator new` of its own.
  static constexpr const char* kOwnHeap = "operator new";

  /// `run` has the keys that are known to decline.
  ModelChoice(clang::Sema& sema, std::set<std::string> run) : sema_(sema), run_(std::move(run)) {}

  /// The family whose model stands for a class, or for the class that a type refers to.
  Family familyOf(const clang::RecordDecl* record);
  Family familyOf(clang::QualType type) {
    return familyOf(type.getNonReferenceType()->getAsRecordDecl());
  }
  /// Whether a function has a model in place of its code.
  bool isModelled(const clang::FunctionDecl* function);
  bool hasOwnHeap() const { return run_.contains(kOwnHeap); }

  /// The unit calls a function, or names a member variable of a class.
  void noteCall(const clang::FunctionDecl* function);
  void noteField(const clang::RecordDecl* record) { decline(record); }

  /// Whether a class has declined that was taken to be modelled. The unit must then be lowered
  /// anew.
  bool hasChanged() const { return !declined_.empty(); }
  std::set<std::string> run() const;
  std::set<std::string> modelled() const;

 private:
  struct Choice {
    Family family = Family::None;
    std::string key;  ///< Empty for a class whose code cannot be run.
  };

  const Choice& choiceFor(const clang::RecordDecl* record);
  void decline(const clang::RecordDecl* record);
  /// Whether the model is exact for a class's template arguments.
  bool suits(const clang::ClassTemplateSpecializationDecl* record, Family family);
  bool isCopiedOnGrowth(clang::QualType element);

  clang::Sema& sema_;
  std::set<std::string> run_;
  std::set<std::string> declined_;
  std::map<const clang::Decl*, Choice> choices_;
};

}  // namespace vramscope
