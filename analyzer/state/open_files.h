#pragma once

// The files that the program has open. Each has a *box* in memory that holds which file it is and
// its cursor, so branches and summaries treat these as they treat any variable.
//
// A long loop over data is *skimmed*: one turn is run on unknown data, and its reads are only noted
// on a tape. If they are the same on every path, the tape is played on the file once for each turn.

#include <functional>

#include "analyzer/state/cursor.h"
#include "analyzer/state/store.h"
#include "analyzer/working_folder.h"

namespace vramscope {

class OpenFiles {
 public:
  using File = WorkingFolder::File;
  /// Moves a cursor as a call does. False if it cannot tell how.
  using Read = std::function<bool(Cursor&)>;
  /// Offsets in a box. The models of streams keep a number of their own at `kSpare`.
  enum Field : uint8_t { kFile = 0, kPosition = 8, kSpare = 16, kFlags = 24, kBoxBytes = 32 };

  OpenFiles(Terms& terms, PathState& flow, Inputs& inputs, Store& store)
      : terms_(terms), flow_(flow), inputs_(inputs), store_(store) {}

  bool areKnown() const { return inputs_.folder() != nullptr; }
  /// Null if it is not known, or the program may have changed it.
  const File* find(llvm::StringRef name);
  /// The program may write, make or remove a file. Without a name, any.
  void noteChange(std::optional<llvm::StringRef> name = {});

  /// With no file, the box is that of a stream which is closed.
  void open(Value box, const File* file);
  /// Null if that is not known, or it is closed.
  const File* fileOf(Value box);
  bool isClosed(Value box) { return numberAt(box, kFile) == kClosed; }
  std::optional<Cursor> cursorOf(Value box);
  /// The same for a box whose bytes are kept elsewhere.
  std::optional<Cursor> cursorOn(Value box, llvm::StringRef bytes);
  void setCursor(Value box, const Cursor& cursor);
  /// Sets the cursor of a file, which makes the loops around it loops over that file.
  void move(Value box, const Cursor& cursor);

  /// A number for a new box, which stands for it in the system's calls.
  Value newDescriptor(const ir::Node& site, const File& file);
  /// The program has this stream's descriptor, through which it may move the stream.
  void exposeAsDescriptor(Value box) { descriptors_[box] = box; }
  /// Null if that is not known.
  Value boxOf(Value descriptor);
  /// Code that is not followed may read or seek with any descriptor.
  void loseDescriptors();

  /// Counts the reads.
  uint64_t clock() const { return clock_; }
  llvm::SmallVector<Value> readSince(uint64_t clock) const;
  bool isSkimming() const { return skims_ != 0; }
  /// Notes a read that is taken to succeed. False unless the box is being skimmed.
  bool defer(Value box, Read read);
  /// `forget` makes memory what it may be before any of the turns, and `turn` runs one. False if
  /// either declines, or the boxes' places after all the turns are not known.
  bool skim(llvm::ArrayRef<Value> boxes, uint64_t turns, llvm::function_ref<bool()> forget,
            llvm::function_ref<bool()> turn);

 private:
  static constexpr int64_t kClosed = -1;

  /// One step on a tape: a read, or so many times some steps. The first step does nothing.
  struct Step {
    size_t previous = 0;
    Read read;
    uint64_t times = 0;
    std::vector<size_t> repeated;
  };

  std::optional<int64_t> numberAt(Value box, Field field);
  void setNumber(Value box, Field field, int64_t number);
  /// A negative position names the last step on a box's tape.
  std::optional<size_t> tapeOf(Value box);
  size_t append(Value box, Step step);
  bool play(const Step& step, Cursor& cursor) const;
  void noteRead(Value box);
  Value changeOf(const std::string& identity);
  bool mayHaveChanged(const std::string& identity);

  Terms& terms_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  /// Cells that tell whether the program has changed a file, by its identity; "" is for all.
  std::map<std::string, Value> changes_;
  llvm::DenseMap<uint32_t, std::string> identities_;
  llvm::MapVector<Value, Value> descriptors_;
  std::vector<std::pair<Value, uint64_t>> lastReads_;  ///< Of each box, the latest last.
  std::vector<Step> steps_;
  uint64_t clock_ = 0;
  unsigned skims_ = 0;
};

}  // namespace vramscope
