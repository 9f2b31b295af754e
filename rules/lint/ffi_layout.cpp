// ffi-layout: a Rust `extern "C"` function or `#[repr(C)]` struct disagrees with its C++ side.

#include "rules/lint/ffi_layout.h"

#include <llvm/Support/FormatVariadic.h>

#include <set>

#include "rust/layout.h"

namespace vramscope::lint {
namespace {

using llvm::formatv;
using llvm::StringRef;
using rust::Layout;
using rust::Node;
using Kind = Layout::Kind;

struct Mismatch {
  Node at;
  std::string text;
};

Kind kindOf(const ir::Type& type) {
  if (type.kind == ir::TypeKind::Void) return Kind::Void;
  if (type.kind == ir::TypeKind::Float) return Kind::Float;
  if (type.isAddress()) return Kind::Pointer;
  return type.isNumber() ? Kind::Integer : Kind::Struct;
}

std::string describe(Kind kind, uint64_t size) {
  if (kind == Kind::Void) return "nothing";
  if (kind == Kind::Pointer) return "a pointer";
  return formatv("{0} of {1} byte{2}",
                 kind == Kind::Integer ? "an integer"
                 : kind == Kind::Float ? "a float"
                                       : "a value",
                 size, size == 1 ? "" : "s");
}

/// An integer may stand for a pointer, and bytes for anything, of the same width.
std::optional<std::string> compareValues(Kind kind, uint64_t size, const ir::Type& type) {
  const auto isScalar = [](Kind one) { return one != Kind::Struct && one != Kind::Bytes; };
  const bool clash = isScalar(kind) && isScalar(kindOf(type)) &&
                     (kind == Kind::Float) != (kindOf(type) == Kind::Float);
  if (!clash && size == type.size) return std::nullopt;
  return describe(kind, size) + " in Rust, and " + describe(kindOf(type), type.size) + " in C++";
}

class LayoutCheck {
 public:
  LayoutCheck(const rust::Side& side, Map& map)
      : side_(side), program_(side.program()), map_(map) {}

  void run() {
    for (const rust::Import& import : side_.items().imports())
      for (const FunctionId id : side_.definitionsOf(import.symbol).take_front())
        if (!program_.function(id).isBroken) checkFunction(import.node, program_.function(id));
    checkNamesakes();
  }

 private:
  void report(Node at, const std::string& message, const ir::Function& definition) {
    map_.findings.push_back(
        {.rule = "ffi-layout",
         .level = Level::Error,
         .at = at.location(),
         .message = message,
         .related = {{program_.location(definition.at),
                      "the C++ side: `" + program_.text(definition.name) + "`"}}});
  }

  void checkFunction(Node declaration, const ir::Function& function) {
    const StringRef name = declaration["name"].text();
    for (const ir::Slot& slot : function.slots) noteRecords(slot.type, function);
    const llvm::ArrayRef<ir::Slot> slots =
        llvm::ArrayRef(function.slots)
            .take_front(function.parameterCount)
            .drop_front(function.returnsRecord(program_.code().types) ? 1 : 0);
    rust::Nodes parameters = rust::parametersOf(declaration);
    llvm::erase_if(parameters, [](const Node& one) { return one.is("variadic_parameter"); });
    if (parameters.size() != slots.size())
      return report(declaration,
                    formatv("`{0}` has {1} parameter{2} in Rust, and {3} in C++", name,
                            parameters.size(), parameters.size() == 1 ? "" : "s", slots.size()),
                    function);
    for (const auto [index, parameter] : llvm::enumerate(parameters)) {
      const StringRef own = parameter["pattern"].text();
      const ir::Slot& slot = slots[index];
      std::optional<std::string> problem =
          compare(parameter["type"], slot.byValue != 0 ? slot.byValue : slot.type, function);
      // Names may differ, but two that have changed places tell of an order that has.
      for (const auto [other, twin] : llvm::enumerate(slots))
        if (other != index && program_.text(twin.name) == own &&
            llvm::any_of(parameters, [&](const Node& one) {
              return one["pattern"].text() == program_.text(slot.name);
            }))
          problem = formatv("number {0} in Rust, and number {1} in C++", index + 1, other + 1);
      if (problem)
        return report(parameter,
                      formatv("the parameter `{0}` of `{1}` is {2}", own, name, *problem),
                      function);
    }
    // A result in a register may be ignored.
    if (!declaration["return_type"] && program_.type(function.result).size <= 16) return;
    if (const auto problem = compare(declaration["return_type"], function.result, function))
      report(declaration, formatv("the result of `{0}` is {1}", name, *problem), function);
  }

  /// What is wrong with the value itself. A struct that disagrees gets a finding of its own.
  std::optional<std::string> compare(Node type, ir::TypeId id, const ir::Function& function) {
    const Layout layout = rust::layoutOf(type, side_.items());
    const ir::Type& other = program_.type(id);
    if (layout.kind == Kind::Unknown) return std::nullopt;
    if (layout.kind == Kind::Struct && other.kind == ir::TypeKind::Record) {
      checkStruct(layout, other, function);
      return std::nullopt;
    }
    if (!layout.complete) return std::nullopt;
    if (auto problem = compareValues(layout.kind, layout.size, other)) return problem;
    if (!layout.pointee || !other.isAddress()) return std::nullopt;
    const Layout pointee = rust::layoutOf(layout.pointee, side_.items());
    const ir::Type& target = program_.type(other.element);
    if (pointee.kind == Kind::Struct && target.kind == ir::TypeKind::Record)
      checkStruct(pointee, target, function);
    // A pointer to bytes is how both languages spell "any memory".
    if ((pointee.kind == Kind::Integer || pointee.kind == Kind::Float) && target.isNumber() &&
        pointee.size > 1 && target.size > 1)
      if (const auto problem = compareValues(pointee.kind, pointee.size, target))
        return "a pointer to " + *problem;
    return std::nullopt;
  }

  void noteRecords(ir::TypeId id, const ir::Function& function) {
    if (id == 0 || !shared_.try_emplace(id, &function).second) return;
    noteRecords(program_.type(id).element, function);
    for (const ir::Leaf& leaf : program_.type(id).leaves) noteRecords(leaf.type, function);
  }

  /// A struct that travels as `void*` is known by its name, among those that the functions use.
  void checkNamesakes() {
    std::map<StringRef, std::vector<ir::TypeId>> byName;
    for (const auto& [id, function] : shared_)
      if (const StringRef family = program_.text(program_.type(id).family);
          !family.starts_with("std::"))
        byName[family.substr(family.rfind(':') + 1)].push_back(id);
    for (const auto& [name, ids] : byName) {
      const auto items = side_.items().types().find(name);
      if (items == side_.items().types().end()) continue;
      for (const rust::Item& item : items->second) {
        const Layout layout = rust::layoutOf(item, side_.items());
        if (layout.kind != Kind::Struct) continue;
        const auto fitting = llvm::find_if(
            ids, [&](ir::TypeId id) { return !mismatchOf(layout, program_.type(id)); });
        const ir::TypeId id = fitting != ids.end() ? *fitting : ids.front();
        checkStruct(layout, program_.type(id), *shared_[id]);
      }
    }
  }

  void checkStruct(const Layout& layout, const ir::Type& type, const ir::Function& function) {
    if (type.dataSize != 0 && compared_.insert(layout.declaration.id()).second)
      map_.coverage.sharedStructs.push_back(
          {layout.declaration.location(), layout.declaration["name"].text().str()});
    const std::optional<Mismatch> mismatch = mismatchOf(layout, type);
    if (mismatch && reported_.insert(layout.declaration.id()).second)
      report(mismatch->at,
             formatv("`{0}` disagrees with C++'s `{1}`: {2}", layout.declaration["name"].text(),
                     program_.text(type.family), mismatch->text),
             function);
  }

  std::optional<Mismatch> mismatchOf(const Layout& layout, const ir::Type& type) const {
    // Declared only, or an empty class.
    if (type.dataSize == 0) return std::nullopt;
    std::optional<Mismatch> mismatch = firstDifference(layout, type);
    std::string totals;
    if (layout.complete && layout.size != type.size)
      totals = formatv("it has {0} bytes in Rust, and {1} in C++", layout.size, type.size);
    else if (!layout.complete && layout.fieldCount != 0 && type.fieldCount != 0 &&
             layout.fieldCount != type.fieldCount)
      totals =
          formatv("it has {0} fields in Rust, and {1} in C++", layout.fieldCount, type.fieldCount);
    if (totals.empty()) return mismatch;
    return Mismatch{layout.declaration, mismatch ? totals + "; " + mismatch->text : totals};
  }

  std::optional<Mismatch> firstDifference(const Layout& layout, const ir::Type& type) const {
    for (const ir::Leaf& leaf : type.leaves) {
      const std::string& name = program_.text(leaf.name);
      const auto namesake = std::ranges::find(layout.leaves, name, &Layout::Leaf::name);
      if (namesake != layout.leaves.end() && namesake->offset != leaf.offset)
        return Mismatch{namesake->node, formatv("`{0}` is at byte {1} in Rust, and at {2} in C++",
                                                name, namesake->offset, leaf.offset)};
      const auto own = llvm::find_if(layout.leaves, [&](const Layout::Leaf& one) {
        return one.offset <= leaf.offset && leaf.offset < one.offset + one.size;
      });
      if (own == layout.leaves.end() && !layout.complete) break;
      // What is at its place belongs to a later member.
      const bool displaced = own != layout.leaves.end() && namesake == layout.leaves.end() &&
                             llvm::any_of(type.leaves, [&](const ir::Leaf& other) {
                               return program_.text(other.name) == own->name;
                             });
      if (own == layout.leaves.end() || displaced)
        return Mismatch{layout.declaration, "Rust lacks `" + name + "`"};
      if (own->kind == Kind::Bytes) continue;
      if (const auto problem = compareValues(own->kind, own->size, program_.type(leaf.type)))
        return Mismatch{own->node, "`" + own->name + "` is " + *problem};
    }
    return std::nullopt;
  }

  const rust::Side& side_;
  const Program& program_;
  Map& map_;
  std::map<ir::TypeId, const ir::Function*> shared_;  ///< The types that Rust's callees use.
  std::set<const void*> reported_;
  std::set<const void*> compared_;
};

}  // namespace

void checkFfiLayout(const rust::Side& side, Map& map) { LayoutCheck(side, map).run(); }

}  // namespace vramscope::lint
