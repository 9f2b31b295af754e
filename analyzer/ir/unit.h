#pragma once

// The intermediate representation: host code as structured trees, free of Clang.
//
// Every expression yields a scalar. An lvalue yields its address, a reference is a pointer, and a
// value of class type is built in place at an address that the caller provides. Destructors,
// temporaries and implicit conversions are explicit.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vramscope::ir {

using StringId = uint32_t;  ///< 0 is the empty string.
using TypeId = uint32_t;    ///< 0 is void.
using NodeId = uint32_t;    ///< 0 is a node that does nothing.

/// Starts the link name of what only its own unit can name.
inline constexpr std::string_view kLocalLinkPrefix = "@local:";
/// Names a function that leaves the GPU alone, and may do anything with what it is given.
inline constexpr std::string_view kUnreadCode = "code that lacks a header";

struct Position {
  StringId file = 0;  ///< 0 within a system header.
  uint32_t line = 0;
  uint32_t column = 0;
  bool operator==(const Position&) const = default;
};

enum class TypeKind : uint8_t { Void, Bool, Signed, Unsigned, Float, Pointer, Reference, Record };

/// A scalar within a record.
struct Leaf {
  uint32_t offset = 0;
  TypeId type = 0;
  StringId name = 0;  ///< The member path: "shape.rows".
  bool operator==(const Leaf&) const = default;
};

/// A base of a class, at any depth, as it lies in a complete object.
struct Base {
  StringId name = 0;
  uint32_t offset = 0;
  uint32_t isHidden = 0;  ///< It is reached through a base that is not public.
  bool operator==(const Base&) const = default;
};

struct Type {
  TypeKind kind = TypeKind::Void;
  uint64_t size = 0;
  StringId name = 0;          ///< Records: qualified, with template arguments.
  StringId family = 0;        ///< Records: qualified, without them.
  TypeId element = 0;         ///< The pointee, or what a modelled container holds.
  StringId destructor = 0;    ///< A link name; 0 when trivial.
  StringId callOperator = 0;  ///< A link name, for closures and function objects.
  StringId copier = 0;        ///< The link name of a copy constructor that a container calls.
  StringId mover = 0;         ///< The same for a move.
  StringId allocate = 0;      ///< The link names of the members of a container's own allocator.
  StringId deallocate = 0;
  bool isRun = false;          ///< A class of the library whose model has declined.
  bool readOnly = false;       ///< The pointee is const.
  bool handle = false;         ///< The pointee is an incomplete class or a function.
  bool wrapper = false;        ///< A record around one data pointer.
  bool copiedBitwise = false;  ///< A record that has neither a copy nor a move of its own.
  bool holdsPointers = false;  ///< It is a pointer, or may have one among its bytes.
  bool hidesPointers = false;  ///< Some are not among its leaves: they lie in an array or a union.
  bool hasOneLineOfBases = false;  ///< So a pointer to any base is one to the whole object.
  /// Of a function, or a pointer to a member function. Pointers of any type count as one.
  uint64_t signature = 0;
  std::vector<Leaf> leaves;  ///< Outside arrays.
  std::vector<Base> bases;
  /// Records: the bytes that a copy writes. The rest may belong to an enclosing object's members.
  uint64_t dataSize = 0;
  uint32_t fieldCount = 0;  ///< Records: its own members; 0 with bases, bit-fields or overlap.

  bool isAddress() const { return kind == TypeKind::Pointer || kind == TypeKind::Reference; }
  bool isNumber() const {
    return kind == TypeKind::Bool || kind == TypeKind::Signed || kind == TypeKind::Unsigned ||
           kind == TypeKind::Float;
  }
  /// Where the part of a record lies that is of the class `wanted`, which may be its own.
  std::optional<int64_t> offsetOf(StringId wanted) const {
    if (wanted == name) return 0;
    const auto found = std::ranges::find(bases, wanted, &Base::name);
    return found != bases.end() ? std::optional<int64_t>(found->offset) : std::nullopt;
  }
  /// Whether anyone may convert to that class, if it is a base: it is public, and there is only
  /// one.
  bool isOpenTo(StringId wanted) const {
    return std::ranges::none_of(bases, [&](const Base& base) {
      return base.name == wanted && (base.isHidden != 0 || base.offset != offsetOf(wanted));
    });
  }
  bool operator==(const Type&) const = default;
};

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,
  Greater,
  LessEqual,
  GreaterEqual,
  Equal,
  NotEqual,
};

constexpr bool isAdditive(Operator op) { return op == Operator::Add || op == Operator::Subtract; }

constexpr bool isComparison(Operator op) {
  return op == Operator::Less || op == Operator::Greater || op == Operator::LessEqual ||
         op == Operator::GreaterEqual || op == Operator::Equal || op == Operator::NotEqual;
}

/// In the comments, (a, b) are a node's children.
enum class Kind : uint8_t {
  Nothing,
  Integer,      ///< `value`.
  Real,         ///< `value` holds a double's bits.
  String,       ///< The address of the literal `name`, of `value` bytes.
  Function,     ///< The address of the function `name`.
  Opaque,       ///< (operands...) Some value that does not matter to the analysis.
  Unsupported,  ///< (operands...) A construct, `name`, that could not be lowered.

  Local,   ///< The address of slot `value`.
  Global,  ///< The address of the variable `name`.
  Field,   ///< (address [, mask of a bit-field]) plus `value` bytes; `name` identifies the member.
  Index,   ///< (address, index) in steps of `value` bytes.
  Load,    ///< (address)
  Store,   ///< (address, value) Yields the address.
  Update,  ///< (address, operand) `op` in the operand's type; pointers step by `value` bytes.
  Copy,    ///< (to, from) A trivial copy of `type`. Yields `to`.
  Zero,    ///< (address) Clears `value` bytes.

  Binary,    ///< (left, right) `op`.
  Distance,  ///< (left, right) The difference of two pointers in steps of `value` bytes.
  Convert,   ///< (operand) to `type`.
  Select,    ///< (condition, then, else) Both `?:` and `if`.
  Sequence,  ///< (parts...) Yields the last.

  Call,          ///< (arguments...) of the function `name`: [result place] [this] parameters.
  CallIndirect,  ///< (callee, arguments...) `value` is the signature.
  CallVirtual,   ///< (arguments...) `name` is the static target, `value` the index of `this`.
  SetClass,      ///< (address) The object there is now the part at offset `value` of a `type`.
  /// (address) The part of class `type` of the object that the address is a part of; null if it has
  /// none, and the whole object for void. It is `value` bytes away if the class is not known.
  DynamicCast,
  VirtualBase,  ///< (address) The same for a virtual base, which every such object has.
  Launch,       ///< (stream, grid, block, shared bytes, kernel, arguments...) `name` spells it.
  Assert,       ///< (condition)
  /// (place, body) A model stores an address in `place`; `body` builds a `type` there.
  Initializer,
  New,     ///< (count) Heap memory for objects of `type`'s pointee.
  Delete,  ///< (address) Releases heap memory.

  Scope,    ///< (statements...) Runs its clean-ups on every way out. Yields the last.
  Declare,  ///< Begins the life of slot `value`.
  Cleanup,  ///< (action) Registers with the innermost scope.
  Once,     ///< (address, body) The initialiser of a function's static.
  Loop,     ///< (condition, body, step [, counter address, bound, stride]) `op` compares.
  Switch,   ///< (selector, body, cases...)
  Case,     ///< (low, high) or none for `default`; jumps to label `value`.
  Label,    ///< `value`.
  Goto,     ///< to label `value`.
  Break,
  Continue,
  Return,   ///< (value)
  Try,      ///< (body, handlers...)
  Handler,  ///< (body) Catches `type`, or anything if void; slot `value` gets the address.
  Throw,    ///< (address) of an object of `type`; no child rethrows.
};

enum Flag : uint16_t {
  kNoFlags = 0,
  kHasLabel = 1U << 0U,     ///< A jump can enter this subtree.
  kPostfix = 1U << 1U,      ///< Update: yields the old value, not the address.
  kAccumulates = 1U << 2U,  ///< Store: the new value is computed from the old.
  kTemporaries = 1U << 3U,  ///< Scope: a full expression.
  kExtended = 1U << 4U,     ///< Cleanup: belongs to the innermost scope that is a block.
  kOnThrow = 1U << 5U,      ///< Cleanup: only when an exception leaves the scope.
  kBodyFirst = 1U << 6U,    ///< Loop: do-while.
  kFailure = 1U << 7U,      ///< Return: looks like an error code.
  kEarly = 1U << 8U,        ///< Return: not the function's last statement.
  kSole = 1U << 9U,         ///< Field: its record's only pointer of this sort.
  kDiscarded = 1U << 10U,   ///< Call, Update: the result is not used.
  kScopeEnd = 1U << 11U,    ///< Call: an automatic object's destructor.
  kArray = 1U << 12U,       ///< New, Delete.
  kZeroed = 1U << 13U,      ///< New: value-initialised.
  kOwnLine = 1U << 14U,     ///< Integer: `__LINE__`.
  kLayout = 1U << 15U,      ///< SetClass: the class of the complete object, while it is built too.
  kBitField = kLayout,      ///< Field.
  /// Calls and Launch: the arguments are evaluated from the last to the first, after the callee,
  /// the object and the launch's shape.
  kLastFirst = kZeroed,
  kObjectLast = kArray,    ///< Call, CallVirtual: with kLastFirst, the object is one more argument.
  kAcross = kArray,        ///< DynamicCast: not to a derived class, so `value` says nothing.
  kWalksAll = kBodyFirst,  ///< Call: in the header of a loop that no jump leaves early.
  kUnordered = kZeroed,    ///< Binary: the variable on the left is read before or after the right.
};

struct Node {
  Kind kind = Kind::Nothing;
  Operator op = Operator::Add;
  uint16_t flags = 0;
  TypeId type = 0;
  StringId name = 0;
  StringId text = 0;  ///< The source's spelling, when that is an access path: "p[i].n".
  int64_t value = 0;
  Position at;
  uint32_t endLine = 0;
  uint32_t endColumn = 0;
  uint32_t firstChild = 0;
  uint32_t childCount = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  /// The index of the child of a call or a launch that is evaluated in some turn.
  size_t operandAt(size_t turn) const {
    constexpr size_t kBeforeKernelArguments = 5;
    const size_t first = kind == Kind::Launch         ? kBeforeKernelArguments
                         : kind == Kind::CallIndirect ? 1
                         : has(kObjectLast)           ? 0
                                                      : static_cast<size_t>(value + 1);
    return has(kLastFirst) && turn >= first ? childCount - 1 - (turn - first) : turn;
  }
  bool operator==(const Node&) const = default;
};

/// A parameter, a local variable or a temporary.
struct Slot {
  StringId name = 0;
  TypeId type = 0;
  StringId alias = 0;  ///< The access path that it is initialised from.
  Position at;
  TypeId byValue = 0;  ///< The record, for a parameter that the source passes by value.
  uint32_t isRvalue =
      0;  ///< An rvalue reference. It is as wide as the rest, so there is no padding.
  bool operator==(const Slot&) const = default;
};

enum class Origin : uint8_t { User, System, Toolkit };

struct Function {
  StringId link = 0;  ///< Unique in a program.
  StringId name = 0;  ///< Qualified, without template arguments.
  /// The last part of the name; "new" for a constructor, "delete" for a destructor.
  StringId member = 0;
  Position at;
  uint32_t endLine = 0;
  Origin origin = Origin::User;
  TypeId result = 0;  ///< A record is built at the address in the first parameter.
  TypeId owner = 0;   ///< The class of `this`.
  uint32_t parameterCount = 0;
  std::vector<Slot> slots;  ///< Parameters first. One of record type is passed by address.
  NodeId body = 0;          ///< 0 for a declaration.
  bool noReturn = false;
  bool noThrow = false;
  bool isInline = false;  ///< Other units may define it too.
  bool isWeak = false;    ///< Any other definition takes its place, and it may have none.
  bool isKernel = false;
  bool hasThis = false;
  bool isBroken = false;   ///< It has a compile error.
  bool isRoot = false;     ///< It could be an entry: other code can name and call it.
  bool isVisible = false;  ///< Other units can name it, and override it if it is virtual.
  /// Declared in another library's header, by `-isystem`. It is as unknown as a function of the
  /// user's without a body, and has that origin; `at` names the file alone.
  bool isThirdParty = false;
  std::vector<StringId> overrides;
  bool isExported = false;       ///< Its linkage or an attribute offers it to other programs.
  bool isExternC = false;        ///< Its symbol is its plain name.
  bool perThreadStream = false;  ///< Its unit makes stream 0 the thread's own.
  /// Of the standard library's, without a body: the user's functions that it may call.
  std::vector<StringId> hiddenCalls;
  uint64_t signature = 0;  ///< As in Type.
  StringId instance = 0;   ///< The template arguments of an explicit instantiation: "<float, 4>".

  bool returnsRecord(std::span<const Type> types) const {
    return types[result].kind == TypeKind::Record;
  }
  bool operator==(const Function&) const = default;
};

struct Global {
  StringId link = 0;
  StringId name = 0;
  TypeId type = 0;
  Position at;
  StringId initializer = 0;  ///< The link name of a function, or 0.
  bool defined = false;
  bool isConst = false;
  bool onDevice = false;
  bool perThread = false;
  bool isLocal = false;    ///< A function's static.
  bool isVisible = false;  ///< Other units can name it.
  bool operator==(const Global&) const = default;
};

struct Enumerator {
  int64_t value = 0;
  StringId name = 0;
  StringId owner = 0;  ///< The qualified name of its enum.
  bool operator==(const Enumerator&) const = default;
};

/// A compile error, or a crash of the compiler.
struct Diagnostic {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string message;

  bool lacksHeader() const { return message.ends_with("file not found"); }
  bool operator==(const Diagnostic&) const = default;
};

enum class Context : uint8_t { Code, Inactive, Device, Macro };

/// A name in the text that may be a CUDA memory call.
struct Mention {
  Position at;
  StringId name = 0;
  Context context = Context::Code;
  bool operator==(const Mention&) const = default;
};

/// A name that an inactive #if branch calls or constructs.
struct InactiveCall {
  Position at;
  StringId name = 0;
  StringId leadsTo = 0;  ///< The allocation function that the unit's text says it comes to, if any.
  uint32_t afterLock = 0;  ///< The line at which inactive code takes a lock around it, or 0.
  bool operator==(const InactiveCall&) const = default;
};

/// A `// vramscope: allow(RULE) reason` comment.
struct Allowance {
  Position at;
  uint32_t appliesTo = 0;  ///< The line of code that it stands on or above.
  StringId rule = 0;
  StringId reason = 0;
  bool operator==(const Allowance&) const = default;
};

/// One translation unit, or several linked into a program.
struct Unit {
  std::string file;
  std::string target;
  std::vector<std::string> strings{""};
  std::vector<Type> types{Type{}};
  std::vector<Node> nodes{Node{}};
  std::vector<NodeId> children;
  std::vector<Function> functions;
  std::vector<Global> globals;
  std::vector<Enumerator> enumerators;  ///< Of the enums that the code uses. Linking drops them.
  std::vector<StringId> files;          ///< Those outside system folders.
  std::vector<Mention> mentions;
  std::vector<InactiveCall> inactiveCalls;
  std::vector<Allowance> allowances;
  bool isHip = false;       ///< It includes HIP's headers.
  bool isForClang = false;  ///< Its host code is compiled by Clang, not by GCC.
  bool needsClang = false;  ///< It was taken to be that, because it has errors otherwise.
  std::vector<Diagnostic> errors;
  /// They come of headers that have no bearing on the GPU. Each function that needs one calls
  /// `kUnreadCode` in place of its body.
  bool hasHarmlessErrors = false;
  std::vector<Diagnostic> ignoredPragmas;  ///< The first of OpenMP's, if that is switched off.
  /// The keys of the library's classes whose code it runs, and of those that it leaves to models.
  std::vector<std::string> runClasses;
  std::vector<std::string> modelledClasses;
  /// Its kernels and all that they call, if they were read. A kernel has its link name in both.
  std::vector<Unit> device;

  std::span<const NodeId> childrenOf(const Node& node) const {
    return {children.data() + node.firstChild, node.childCount};
  }
  bool operator==(const Unit&) const = default;
};

/// Units that are kept elsewhere. The two sides of a comparison share those that they both have.
struct Units : std::vector<std::reference_wrapper<const Unit>> {
  Units() = default;
  Units(std::span<const Unit> units) : vector(units.begin(), units.end()) {}
  Units(const std::vector<Unit>& units) : Units(std::span(units)) {}

  const Unit& operator[](size_t index) const { return at(index); }
  std::vector<const Unit*> addresses() const {
    std::vector<const Unit*> all;
    for (const Unit& unit : *this) all.push_back(&unit);
    return all;
  }
};

}  // namespace vramscope::ir
