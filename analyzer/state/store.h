#pragma once

// Loads and stores on the current paths, through pointers that may have several targets and
// unknown offsets.
//
// An address that varies with a summarised turn is worked on as its *representative*, the element
// of the first turn that the summary stands for. What is read there holds for all the elements that
// the address may be, and a write there leaves the others unknown.

#include <map>

#include "analyzer/state/budget.h"
#include "analyzer/state/inputs.h"

namespace vramscope {

class Store {
 public:
  /// A cell that was written inside a loop.
  struct Change {
    Value address;
    Value before;  ///< Null unless the new value was computed from it.
    const ir::Node* node;
  };
  /// A read, or a write of an element, in a summarised turn.
  struct Access {
    Value address;  ///< An Address, which may vary.
    Value value;
    bool writes;
    uint32_t writtenAt = 0;  ///< For a read: the turn that wrote the value, if only one can have.
  };
  /// What the loops around the current statement mean for memory. The LoopEngine sets it.
  struct Loops {
    unsigned depth = 0;
    unsigned summaries = 0;
    bool inHostLoop = false;               ///< The innermost loop makes no CUDA call.
    llvm::DenseSet<SymbolId> turnSymbols;  ///< Of the summaries in progress.
    std::vector<Access> accesses;          ///< Since the outermost of them began.
  };
  /// A walk through memory looks at so many values in the time of a step.
  static constexpr size_t kValuesPerStep = 16;

  using Reads = std::vector<std::pair<Value, Scalar>>;

  /// Without `racing`, the reads that were found to race, threads are taken to keep one schedule.
  Store(const Program& program, Run& run, Budget& budget, const CallStack& stack, PathState& flow,
        Inputs& inputs, const Races::Reads* racing);

  Memory& memory() { return memory_; }
  Value create(Object object);
  /// The managed blocks and the variables on the card, which kernels may write and the host read.
  llvm::ArrayRef<ObjectId> managed() const { return managed_; }
  /// The Addresses that a pointer can be on the current paths.
  llvm::SmallVector<Case, 2> targets(Value pointer);

  Value load(Value pointer, ir::TypeId type, ir::StringId text = 0, bool isBitField = false);
  /// For the cells that models keep inside library objects. Unknown ones get `name`.
  Value loadNumber(Value pointer, Scalar type, const std::string& name);
  Value loadPointer(Value pointer, int64_t stride, const std::string& name, bool nullable = true);
  /// What a cell holds where `care` does, without making an unknown: a marker if that is needed.
  Value peek(const Cell& cell, Cond care);

  void store(Value pointer, Value value) { update(pointer, nullptr, value); }
  /// A store by `node`, of a value that was computed from `before` if that is not null.
  void update(Value pointer, Value before, Value value, const ir::Node* node = nullptr);
  /// For a cell that the program cannot reach, so that no summary changes it.
  void storeFixed(Value pointer, Value value);
  /// Makes the object at `pointer` the part at `offset` of a `type`.
  void setClass(Value pointer, ir::TypeId type, int64_t offset);
  /// Where a part has the tag of its complete object, which constructors do not change on the way.
  static constexpr int64_t kLayoutTag = 1;
  void setLayout(Value pointer, ir::TypeId type, int64_t offset);
  void copy(Value to, Value from, ir::TypeId type, ir::StringId text = 0);
  void copyBytes(Value to, Value from, int64_t bytes);
  void fill(Value pointer, int64_t bytes, Value value);

  // literals.cpp
  /// The one object for a string literal of `size` bytes; 0 if that is not known. The string at an
  /// `owner` has one of its own.
  Value literal(llvm::StringRef text, int64_t size, Value owner = nullptr);
  /// The same literal, as memory that its owner may change; null if it has never had one.
  Value writableLiteral(llvm::StringRef text, Value owner);
  /// Whether an object is a literal whose characters are its name.
  static bool isSpelled(const Object& object);
  /// Makes unknown the characters that strings with the text of a literal have handed out.
  void havocCopiesOf(ObjectId literal, Value marker);

  // aliases.cpp
  /// A new object for one of those that `whole` leads to and that are not known. It may be another
  /// such object, and may point to what they do.
  Value unknownPartOf(const ir::Node& node, ObjectId whole);
  /// A pointer is read from an unknown object of the set, so it may be to all that the set leads
  /// to.
  void closeAliasSet(AliasSetId id);
  /// Runs `writes`, and only then forgets their aliases, each once.
  void inBatch(llvm::function_ref<void()> writes);

  // bytes.cpp
  /// The program is about to store a scalar of so many bytes.
  void makeRoom(Value pointer, int64_t bytes);

  // file_bytes.cpp
  /// Puts bytes of a file into memory. They must last as long as the run.
  void fillFromFile(const ir::Node& cause, Value pointer, llvm::StringRef bytes);
  /// Makes a large array of numbers unknown. Until it is read, no writes to it are kept.
  void forgetIfData(ObjectId id);
  /// Gives cells to the bytes of files that lie at an Address.
  void fetch(Value address, int64_t bytes);

  // havoc.cpp
  /// Makes the content of a range unknown.
  void havoc(const ir::Node& cause, Value pointer, int64_t bytes, Source source = Source::Unseen);
  void havoc(Value pointer, int64_t bytes, Value marker);
  /// The same for so many bytes at several offsets, as far as they can hold that content.
  void havocAt(ObjectId id, Offsets at, int64_t bytes, Content content, Value marker);
  /// Makes unknown the numbers in an object. Its pointers to what has been seen stay.
  void havocNumbers(ObjectId id, Value marker);
  /// The offsets that a cell or an Address may stand at.
  static Offsets offsetsOf(int64_t offset, Value index);
  /// Gives bounds to offsets that stay within an array of an object, where its type tells them.
  Offsets confined(ObjectId id, Offsets at) const;
  AliasSetId makeAliasSet(llvm::ArrayRef<ObjectId> known) { return memory_.makeAliasSet(known); }
  /// Code that is not in sight has the address of these bytes, and `havocExposed` stands for it.
  void expose(ObjectId id, Offsets at, int64_t bytes);
  void havocExposed(Value marker);
  /// The same for all that a value leads to.
  void exposeAll(llvm::ArrayRef<Value> values);
  /// Code that is not followed keeps these pointers, and may write through them at any time.
  void keep(llvm::ArrayRef<Value> values);
  /// Pointers are stored where a thread that was run earlier may take them from.
  void publish(ObjectId id, Offsets at, llvm::ArrayRef<Value> pointers);
  /// The card has these pointers, and may keep them. So any later kernel may write the memory that
  /// they lead to, as far as that is shared with the host.
  void sendToCard(llvm::ArrayRef<Value> values);
  /// These pointers have been copied to the card, so a copy from there may bring them back.
  void noteCarried(llvm::ArrayRef<Value> addresses);
  /// What a pointer that comes from the card may lead to on the host.
  AliasSetId carriedAliases() const { return carried_; }
  /// A kernel runs. It may write pointers too into what it is `given`.
  void havocShared(const ir::Node& cause, llvm::ArrayRef<Value> given);

  /// Notes that code which is not followed now has the blocks that `value` leads to.
  void escape(Value value);
  /// An escape for which the analysis is to blame, not the program: which path it is on says
  /// nothing.
  void lose(llvm::ArrayRef<Value> values);
  /// All that has escaped since this was last asked. A call whose target is not known may be of it,
  /// or be given it.
  llvm::ArrayRef<Value> newlyLost() {
    return lost_.getArrayRef().drop_front(std::exchange(toldLost_, lost_.size()));
  }
  bool hasLost() const { return !lost_.empty(); }

  // store_derivations.cpp
  Derivations& derivations() { return derivations_; }
  [[nodiscard]] Derivations::Scope derivingFrom(DerivationId id) {
    return {derivations_, terms_, memory_, id};
  }
  /// What the program has put there, on the current paths.
  Reading reading(ObjectId id, Offsets at, int64_t bytes) const;
  Reading reading(Value address, int64_t bytes = 1) const;
  /// Of a value that is made of what some Addresses hold; 0 if that is nothing of the program's.
  DerivationId derivationAt(llvm::ArrayRef<Value> addresses);

  // elements.cpp
  /// Whether a value depends on which turn of a summary in progress this is.
  bool variesNow(Value value);
  /// Whether a varying Address is another one in each turn.
  bool neverRepeats(Value address);
  /// Whether either value can stand for the other: they are equal, or point to things of one shape.
  bool similar(Value a, Value b, Cond care, int depth = 0);
  /// Whether two Addresses may be the same, and whether the first may be all that the second may.
  static bool mayAlias(Value a, Value b);
  static bool covers(Value a, Value b);
  /// Makes unknown every element that a varying Address may be.
  void havocElements(Value address);

  Races& races() { return races_; }
  /// The reads that earlier counts have found to race; null if this run looks for none.
  const Races::Reads* racing() const { return racing_; }
  /// Whether this run looks for races, and an object may have some.
  bool isShared(ObjectId id) const { return racing_ != nullptr && races_.watches(id, memory_[id]); }
  /// While the result lives, reads race with nothing and writes commute.
  [[nodiscard]] llvm::SaveAndRestore<bool> commute(bool commutes = true) {
    return {commutes_, commutes};
  }

  /// What the current code counts as. Initialisers set it while they run.
  Changer& changer() { return changer_; }
  /// How often the present kind of changer has written to an object that outlives the call.
  uint64_t lastingWrites() const { return lastingWrites_[static_cast<size_t>(changer_)]; }
  WriteLog& log() { return log_; }
  Loops& loops() { return loops_; }
  size_t journalSize() const { return journal_.size(); }
  void trimJournal(size_t size) { journal_.resize(std::min(size, journal_.size())); }
  /// The distinct cells noted since then, of objects that are older than the turn `stamp`.
  std::vector<Change> changesSince(size_t journalSize, uint32_t stamp);

  /// Collects the numbers and null pointers that are read from older objects, for as long as the
  /// result lives.
  [[nodiscard]] llvm::SaveAndRestore<Reads*> watchReads(Reads* into) {
    return {watchedReads_, into != nullptr ? into : watchedReads_};
  }

 private:
  /// An Address, and the one that is worked on for it.
  struct Place {
    Cond when;
    Value address;
    Value representative;
  };

  llvm::SmallVector<Place, 2> places(Value pointer);
  Value read(Value pointer, const Wanted& wanted);
  Value readCell(Value address, const Wanted& wanted, Cond care);
  /// Trades a number that many tests of data went into for one symbol.
  Value abstracted(Value value, const Wanted& wanted);
  /// What the source calls a value that is being read.
  static std::string nameOf(const Wanted& wanted) {
    std::string name = wanted.name ? wanted.name() : "";
    return name.empty() ? "value" : name;
  }
  void noteRead(Value address, Value value, Cond when);
  void noteDereference(Value address);
  /// Every change to a cell goes through here.
  void write(ObjectId id, Cell& cell, Case write, Value before = nullptr,
             const ir::Node* node = nullptr);
  void noteLastingWrite(ObjectId id, Value value);
  void noteLoan(Value address, Case write);
  void noteWrite(ObjectId id, Value value = nullptr);
  /// Whether an object is a block or a handle that the history has.
  bool isMade(ObjectId id) const;
  /// Adds to what is lost, and returns the objects that it may lead to on any path.
  llvm::SetVector<ObjectId> noteLost(llvm::ArrayRef<Value> values);

  // bytes.cpp
  /// The value of another type with the same bits; null if that is not known.
  Value reinterpreted(Value value, Scalar type);
  Value byteOf(Value value, int64_t index);
  /// Sees to it that no cell reaches across an offset.
  void splitAt(ObjectId id, int64_t offset);
  /// The cells of another width that an access may overlap, where an index hides which of their
  /// bytes it touches.
  llvm::SmallVector<Value> cellsCutBy(Value address, int64_t bytes);
  /// Null if the cell at the address has all the bytes.
  Value readJoined(const Place& place, const Wanted& wanted);

  // file_bytes.cpp
  /// The range that gives an offset its content, if that is a file's.
  const Object::Range* fileRangeAt(ObjectId id, int64_t offset) const;
  bool dropsNumbers(Value pointer) const {
    return pointer->form == Form::Address && memory_[pointer->object].isData &&
           memory_[pointer->object].cells.empty();
  }
  /// Fetches a number, and lets the scenario set it.
  void fetchNumber(Value address, const Wanted& wanted);

  // large_values.cpp
  /// Whether a run that widens cannot afford a value.
  bool isTooLarge(Value value) const;
  /// A value that may be any that `values` may, under no condition that is known.
  Value widened(llvm::ArrayRef<Value> values, const Wanted& wanted);

  /// Tells of a read that another thread may race with. Returns the value to go on with.
  Value shared(Value address, Value value, const Wanted& wanted);

  // store_derivations.cpp
  /// The code that is being summarised, if any, may write these bytes.
  void noteOverwrite(ObjectId id, Offsets at, int64_t bytes);
  /// An unknown in place of what is at an Address.
  Value materialize(Value marker, Value address, const Wanted& wanted);
  /// The same for a value that the analysis cannot tell from what is at some places.
  Value lostAt(llvm::ArrayRef<Place> places, const Wanted& wanted);

  // literals.cpp
  /// Gives a literal its cells, once they are read.
  void spell(ObjectId id);

  // aliases.cpp
  /// What is stored in one unknown object of a set may be read from another.
  void noteStoredInUnknown(AliasSetId id, Value pointer);
  /// An object of an alias set is written.
  void havocAliases(ObjectId id, bool writesPointer);
  void forgetAliases();

  // havoc.cpp
  /// All that some values may lead to, on any path.
  llvm::SetVector<ObjectId> reachedFrom(llvm::ArrayRef<Value> values);
  /// For an unknown object, the known one from which pointers led to it, if any; else itself.
  ObjectId sourceOf(ObjectId id) const;
  /// A write through a number may go to any object whose address has been lost sight of.
  void noteBlindWrite(Value pointer);

  // elements.cpp
  Value readElement(Value address, const Wanted& wanted, Cond care);
  Value typicalFor(Value address);
  Value readFilled(Value address, const Wanted& wanted, Cond care);
  Value readAliased(Value address, const Wanted& wanted, Cond care);
  Value readAnyElement(const Place& place, const Wanted& wanted);
  Value anyNumberOf(llvm::ArrayRef<Value> values, const Wanted& wanted);
  Value anyPointerOf(llvm::ArrayRef<Value> values, const Place& place);
  void writeAliases(Value address, Value value, Cond when);
  void writeOtherElements(const Place& place, Value value);
  void fillAtIndex(const Place& place, int64_t bytes, Value value);

  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  WriteLog& log_;
  Derivations& derivations_;
  Budget& budget_;
  const CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Loops loops_;

  std::vector<Change> journal_;
  Reads* watchedReads_ = nullptr;
  Races races_;
  const Races::Reads* racing_;
  Cond keepsSchedule_;  ///< False until a pointer is read in a race.
  bool commutes_ = false;
  bool isHavockingAliases_ = false;
  bool isInBatch_ = false;
  /// By alias set, whether a pointer was written, and whether to an unknown object: that object, or
  /// 0 for several.
  llvm::MapVector<std::tuple<AliasSetId, int, int>, ObjectId> writtenAliases_;
  llvm::MapVector<ObjectId, llvm::SmallVector<std::pair<Offsets, int64_t>, 1>> exposed_;
  llvm::SetVector<Value> lost_;
  size_t toldLost_ = 0;
  std::vector<ObjectId> managed_;
  llvm::SetVector<ObjectId> sentToCard_;
  AliasSetId carried_ = 0;
  /// By whole: the sets of its unknown parts, and of what they point to.
  llvm::DenseMap<ObjectId, std::pair<AliasSetId, AliasSetId>> parts_;
  Changer changer_ = Changer::Call;
  std::array<uint64_t, 3> lastingWrites_{};  ///< By Changer.
  llvm::DenseMap<Value, Value> abstractions_;
  llvm::DenseMap<Value, Value> widenings_;
  /// What was read at a varying address, by that and by the values that it may have.
  llvm::DenseMap<Value, Value> anyElements_;
  /// A rollback makes a literal again of what was made writable.
  std::map<std::tuple<std::string, int64_t, Value>, llvm::SmallVector<Value, 1>> literals_;
};

}  // namespace vramscope
