#pragma once

#include <llvm/ADT/StringRef.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analyzer/symbolic/terms.h"

namespace vramscope {

/// Writes terms and conditions as C++ expressions. Named intermediates are written by name, and
/// their definitions are gathered on the way.
class Printer {
 public:
  struct Defined {
    std::string name;  ///< With "_at_LINE" when the source gives one name to several values.
    std::string expr;
    const Name* source;
  };
  using SymbolNamer = std::function<std::string(const Symbol&)>;

  /// What is written only needs to hold where `care` does.
  Printer(Terms& terms, SymbolNamer namer, Cond care = Cond::of(true))
      : terms_(terms), namer_(std::move(namer)), care_(care) {}

  /// A formula. If it is nothing but a name, that name's definition.
  std::string formula(Value term);
  /// A formula that can stand as a factor; a name stays a name.
  std::string operand(Value term);
  std::string condition(Cond when);
  /// In an order that defines each name before its use.
  const std::vector<Defined>& definitions() const { return definitions_; }

 private:
  struct Text {
    std::string text;
    int precedence;
  };
  Text print(Value term);
  Text print(Cond when);
  Text named(Value term);
  Text binary(Value term);
  /// Counts how often each name is used, and reserves those of the inputs.
  void survey(Value term, llvm::DenseSet<Value>& seen);
  Value labelOf(Cond when);
  /// `known` has what the tests around the term have settled.
  Text choice(Value term, Cond known, int splits);
  Value settle(Value term, Cond known);
  std::optional<Text> extreme(Cond when, Value a, Value b);
  Text atom(AtomId id, bool holds);
  std::optional<Text> labelled(Cond when);
  std::optional<Text> factored(Cond when, bool conjunction);
  static Text infix(const Text& left, const char* op, int precedence, const Text& right);

  Terms& terms_;
  SymbolNamer namer_;
  Cond care_;
  llvm::DenseMap<Value, int> references_;
  llvm::DenseMap<Value, const Name*> sited_;
  llvm::DenseMap<Value, Value> labels_;
  llvm::StringRef defining_;
  std::vector<Defined> definitions_;
  llvm::DenseMap<Value, std::string> names_;
  std::map<std::string, int> uses_;
  llvm::DenseSet<Value> open_;
  int budget_ = 0;
};

/// A hash of a formula that does not depend on any name in it.
uint64_t shapeOf(Terms& terms, Value term);

}  // namespace vramscope
