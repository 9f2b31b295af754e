#pragma once

// Unknown values. The survey makes a symbol of each and notes its names; the count gives it the
// scenario's value under any of those names.

#include <memory>

#include "analyzer/state/call.h"
#include "analyzer/state/call_stack.h"
#include "analyzer/state/path_state.h"
#include "analyzer/state/workspace.h"

namespace vramscope {

/// What to make when something of unknown content is read.
struct Wanted {
  Scalar type;
  bool isPointer = false;
  bool nullable = true;
  int64_t stride = 0;
  llvm::function_ref<std::string()> name;
  Value within = nullptr;  ///< A term whose bounds it keeps to, if any.
  int64_t bytes = 0;       ///< Of a number that is read from all the cells that it covers; else 0.
};

class Inputs {
 public:
  struct Surroundings {
    Run& run;
    Workspace& workspace;
    InputCatalog& catalog;
    const CallStack& stack;
  };

  explicit Inputs(const Surroundings& around);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  virtual ~Inputs() = default;

  /// Which unknowns a call of an entry gets.
  enum class Draw : uint8_t {
    Fresh,
    Remembered,  ///< New ones, which are kept for later calls.
    Repeated,    ///< Those that were kept.
  };
  void beginCall(Draw draw);
  /// While the result lives, a repeated call gets new unknowns if it `mustNotRepeat`.
  [[nodiscard]] llvm::SaveAndRestore<Draw> drawAnew(bool mustNotRepeat) {
    return {draw_, mustNotRepeat && draw_ == Draw::Repeated ? Draw::Fresh : draw_};
  }
  /// Lets the numbers of an object that only other code writes be other unknowns from now on.
  void refresh(ObjectId object);
  /// The unknowns that the card and the environment decide, once for the whole process.
  std::vector<SymbolId> processWide() const;

  /// The call that is under way, if it is not being run. The unknowns that are made are its work.
  const Call*& skippedCall() { return skipped_; }

  /// An unknown result of the code at `node`.
  Value unknown(const ir::Node& node, ir::TypeId type, Source source = Source::Unseen,
                AliasSetId aliasSet = 0);
  Value number(const ir::Node& node, Scalar type, const std::string& name);
  /// A new unknown, kept between bounds. One that the user has set stays as it is.
  Value within(Value unknown, Wide low, Wide high);
  /// An input that is the same everywhere, with the value that it has unless the scenario sets it.
  Value deviceInput(const std::string& name, Scalar type, std::optional<Wide> usual = {});
  /// An input that is the same everywhere, and comes from the process's environment.
  Value environment(const std::string& name, Scalar type);
  /// The value that the scenario gives a name, as the code at `node` would read it in text.
  virtual std::optional<std::string> givenText(const ir::Node& /*node*/,
                                               const std::string& /*name*/) {
    return std::nullopt;
  }
  /// The arguments of `main`; null if they are unknown.
  virtual const std::vector<std::string>* commandLine() const { return nullptr; }
  /// The files that the program finds; null if they are unknown.
  virtual WorkingFolder* folder() const { return nullptr; }
  /// A setting takes the place of a number from a file. `input` makes the unknown that the number
  /// is when no file is read. Returns its setting, or null.
  virtual Value settingFor(llvm::function_ref<Value()> /*input*/) { return nullptr; }
  /// The argument that an entry's caller passes.
  Value parameter(FunctionId entry, uint32_t index);
  /// A number that a function of the caller's object tells, such as a tensor's `dim()`.
  Value property(ObjectId object, const std::string& name, llvm::StringRef function, Wide low,
                 Wide high);
  /// An unknown that is the same for the same argument.
  Value functionOf(const std::string& function, Value argument, Wide low, Wide high);
  /// A symbol for one loop's variable, the same one when a call is repeated.
  Value turnSymbol(Symbol symbol, Wide low, Wide high);
  /// A new unknown. A pointer gets a `pointee`; `element` is its index in the caller's array.
  Value mint(Symbol symbol, const Wanted& wanted, std::optional<int64_t> element, Object pointee);
  Wanted wantedFor(ir::TypeId type, llvm::function_ref<std::string()> name) const;

  /// What stands in memory of unknown content, until `materialize` makes an unknown of it.
  Value havocMarker(const ir::Node& cause, Source source = Source::Unseen, AliasSetId aliasSet = 0);
  struct Havoc {
    uint64_t site = 0;
    Source source = Source::Unseen;
    uint32_t stamp = 0;
    AliasSetId aliasSet = 0;  ///< Of the pointers that it stands for.
    Value cause = nullptr;    ///< As in Symbol.
    uint64_t given = 0;       ///< A hash of what that call was given.
  };
  const Havoc& causeOf(Value marker) const { return havocs_[marker->value]; }
  /// The same for what a file gives, which is known and so is no data.
  Value fileMarker(const ir::Node& cause);
  /// The same where the analysis gives up what it knew.
  Value lostMarker() { return havocMarker(program_.node(0), Source::Lost); }
  Value materialize(Value marker, Value address, const Wanted& wanted);

  /// Visits each address that has been read as one of these markers, with the unknown that it gave.
  void forEachRead(llvm::ArrayRef<Value> markers,
                   llvm::function_ref<void(Value, Value)> visit) const;

  /// Makes the unknowns after a checkpoint count as never made.
  size_t checkpoint() const { return made_.size(); }
  void restore(size_t checkpoint);

  /// Counts the unknowns made and the floating-point values stored, which tells a loop over data.
  uint64_t& dataTouches() { return dataTouches_; }
  /// Those of them that the user's own code made.
  uint64_t ownTouches() const { return ownTouches_; }

  /// Whether single elements of arrays have values of their own.
  virtual bool setsElements() const { return false; }
  /// The code at `node` has read `value`. Returns the value to go on with.
  virtual Value observe(const ir::Node& node, Value value) = 0;
  /// The code stores `value` in the variable `text`.
  virtual void observeStore(const ir::Node& /*store*/, ir::StringId /*text*/, Value /*value*/) {}
  /// The code at `node` gives a name to a known number.
  virtual void observeName(const ir::Node& /*node*/, Value /*value*/) {}
  /// The code divides by zero on every path. Throws UserError if the user's values are to blame.
  virtual void rejectDivision(const ir::Node& /*division*/) {}

 protected:
  /// As in Symbol.
  virtual Value describe(const Call& /*call*/) { return nullptr; }
  virtual Value mintNumber(Symbol symbol, Scalar type, std::optional<int64_t> element) = 0;
  /// The value of an unset input that has a usual one.
  virtual Value defaulted(Value input, Wide /*usual*/) { return input; }

  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  Workspace& workspace_;
  InputCatalog& catalog_;
  const CallStack& stack_;
  uint64_t dataTouches_ = 0;
  uint64_t ownTouches_ = 0;

 private:
  void touchData();
  /// A hash of what the skipped call is given, which is the same if a repeated call gives the same.
  uint64_t given();
  uint64_t hashOf(Value value, unsigned depth);
  Value currentCause() { return skipped_ != nullptr ? describe(*skipped_) : nullptr; }
  /// Each answer of the system, such as a read of a file, is an input of its own.
  uint64_t originAt(const ir::Node& node, Source source) const {
    return source == Source::System ? mix(stack_.keyOf(node), stack_.turnKey())
                                    : stack_.keyOf(node);
  }
  /// Puts a name that the user can know and set in place of the library's, or of none.
  void nameForUsers(Symbol& symbol) const;
  Value materializeCell(Symbol symbol, Value marker, Value address, const Wanted& wanted);

  const Call* skipped_ = nullptr;
  Draw draw_ = Draw::Fresh;
  std::optional<uint64_t> givenThen_;  ///< While a marker is read: that of the call which left it.
  /// For this call's own objects, what all the skipped calls were given that may have written them.
  llvm::DenseMap<ObjectId, uint64_t> fed_;

  std::vector<Havoc> havocs_{Havoc{}};                           ///< Of each marker.
  llvm::DenseMap<std::pair<Value, Value>, Value> materialized_;  ///< By marker and address.
  std::vector<uint64_t> made_;  ///< The identity of each unknown of this round.
  llvm::DenseMap<uint64_t, uint32_t> ordinals_;
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, Value> minted_;
  llvm::StringMap<Value> deviceInputs_;
  llvm::StringMap<Value> environment_;
  llvm::DenseMap<Value, Value> results_;  ///< Of `functionOf`.
};

using MakeInputs = std::unique_ptr<Inputs> (*)(const Inputs::Surroundings&);

std::unique_ptr<Inputs> surveyInputs(const Inputs::Surroundings& around);
std::unique_ptr<Inputs> scenarioInputs(const Inputs::Surroundings& around);

}  // namespace vramscope
