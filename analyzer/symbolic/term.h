#pragma once

// Values. Terms are interned, so equal terms are equal pointers.
//
// A term has two faces. As built, it keeps the source's names and the shape of its arithmetic, for
// people to read. Its `bare` form has no names and is simplified; all reasoning uses that one.

#include <cstdint>
#include <string>

#include "analyzer/formulas.h"
#include "analyzer/ir/unit.h"
#include "analyzer/symbolic/logic.h"

namespace vramscope {

std::string toString(Wide value);
std::string toString(double value);

/// The type of a scalar. A pointer is an unsigned 64-bit integer.
struct Scalar {
  enum Kind : uint8_t { Bool, Signed, Unsigned, Float };
  Kind kind = Unsigned;
  uint8_t bits = 64;

  static Scalar of(const ir::Type& type);
  bool operator==(const Scalar&) const = default;
  Wide min() const { return kind == Signed ? -(Wide{1} << (bits - 1)) : 0; }
  Wide max() const { return (Wide{1} << (kind == Signed ? bits - 1 : bits)) - 1; }
  /// The value that a conversion to this integer type gives.
  Wide wrap(Wide value) const;
  std::string name() const;
};

inline constexpr Scalar kBool{Scalar::Bool, 1};
inline constexpr Scalar kInt{Scalar::Signed, 32};
inline constexpr Scalar kLong{Scalar::Signed, 64};
inline constexpr Scalar kSize{Scalar::Unsigned, 64};
inline constexpr Scalar kDouble{Scalar::Float, 64};
/// Its constants are those that a double holds. Arithmetic that leads to others stays a formula.
inline constexpr Scalar kLongDouble{Scalar::Float, 80};

using ObjectId = uint32_t;
using FunctionId = uint32_t;
using SymbolId = uint32_t;

enum class Form : uint8_t {
  Constant,   ///< `value`.
  Real,       ///< `value` holds a double's bits.
  Symbol,     ///< Number `value`.
  Binary,     ///< `a` `op` `b`.
  Cast,       ///< `a`.
  Choice,     ///< `a` where `when` holds, else `b`.
  Named,      ///< `a`, under name number `value`.
  Apply,      ///< Function name number `value` of the Arguments `a`.
  Arguments,  ///< `a`, then the Arguments `b` if not null.
  Address,    ///< `value` bytes, plus `a` if not null, into `object`.
  Function,   ///< Number `value`.
  Undefined,  ///< Memory that was never written.
  Absent,     ///< An element that does not exist; a correct program never reads it.
  Havoc,      ///< Memory of unknown content that has not been read yet; `value` tells why.
};

struct Term {
  Form form = Form::Constant;
  Scalar type;
  ir::Operator op = ir::Operator::Add;
  /// Some 32-bit arithmetic that this value came through and that may have wrapped; 0 for none.
  uint32_t narrowing = 0;
  ObjectId object = 0;
  int64_t value = 0;
  Cond when;
  const Term* a = nullptr;
  const Term* b = nullptr;

  // Derived from the fields above.
  const Term* bare = nullptr;
  uint32_t id = 0;
  uint32_t weight = 1;      ///< Its size as a tree, saturated.
  bool varies = false;      ///< It depends on which turn of a summarised loop this is.
  bool points = false;      ///< It is an address or a function in some case.
  bool fromData = false;    ///< It depends on a value that is no input of the entry.
  uint8_t dataChoices = 0;  ///< The size of its largest choice on data, saturated.
  Wide low = 0;             ///< Bounds of an integer.
  Wide high = 0;

  bool is(Form wanted) const { return bare->form == wanted; }
  bool isConstant() const { return is(Form::Constant); }
  bool isKnown() const { return isConstant() || is(Form::Real); }
  /// It stands for the lack of a value.
  bool isMarker() const {
    return form == Form::Undefined || form == Form::Absent || form == Form::Havoc;
  }
  /// The value of an integer constant.
  Wide number() const { return bare->low; }
  double real() const;
};

using Value = const Term*;

/// Where an unknown value comes from.
enum class Source : uint8_t {
  Parameter,  ///< The entry's caller gives it.
  Choice,     ///< Whether that caller calls an entry.
  Device,
  Parsed,   ///< atoi and its kin.
  Unseen,   ///< Data, or what code that is not in sight wrote or returned.
  Lost,     ///< The analysis gave it up at a shortcut.
  System,   ///< The same for a function of the system, which may fail.
  Derived,  ///< A summarised loop computes it from other values.
  Turn,     ///< The value of a variable in some later turn of a summarised loop.
};

/// Whether the user or the card decides such a value, and not the program's work on its data.
constexpr bool isGiven(Source source) {
  return source == Source::Parameter || source == Source::Choice || source == Source::Device ||
         source == Source::Parsed;
}

/// Whether such a value only stands for what a summarised loop computes.
constexpr bool isFromLoop(Source source) {
  return source == Source::Derived || source == Source::Turn;
}

struct Symbol {
  std::string name;
  Source source = Source::Unseen;
  /// Identifies the same input in another run of the interpreter; array indices do not count.
  uint64_t origin = 0;
  /// Tells inputs apart across revisions: a parameter's position and a member's offset.
  uint64_t shape = 0;
  ir::Position at;
  /// For Turn: its value in the first turn that the summary stands for.
  Value witness = nullptr;
  Wide step = 0;  ///< For Turn: what it gains in every turn; 0 when that is not one number.
  llvm::SmallVector<Value, 1> from;  ///< For Derived and Turn: what it is computed from.
  bool isPointer = false;            ///< It tells whether a pointer is not null.
  bool isRanged = false;             ///< Its bounds are those that the user has given it.
  /// In the survey: the call, not run, that made it, as an Apply of the arguments that are known.
  Value cause = nullptr;
  ObjectId object = 0;  ///< That an input was read from.
  Value term = nullptr;
};

/// One of the values that a term can have.
struct Case {
  Cond when;
  Value value = nullptr;
};

}  // namespace vramscope
