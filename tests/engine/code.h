#pragma once

// Writes the IR of small programs by hand, so that the engine is tested with no parser.

#include "analyzer/ir/unit.h"

namespace vramscope::test {

class Code {
 public:
  using Id = ir::NodeId;
  using Ids = std::vector<Id>;
  static constexpr ir::TypeId kBool = 1;
  static constexpr ir::TypeId kInt = 2;
  static constexpr ir::TypeId kSize = 3;
  static constexpr ir::TypeId kPointer = 4;  ///< `void*`
  static constexpr ir::TypeId kHolder = 5;   ///< `void**`

  Code();

  /// Its first slots are its parameters. Returns its number in a program of this unit alone.
  uint32_t function(const std::string& name, uint32_t parameters,
                    const std::vector<ir::TypeId>& slots, const Ids& body);

  Id number(int64_t value) {
    return add({.kind = ir::Kind::Integer, .type = kSize, .value = value});
  }
  Id slot(int64_t index) { return add({.kind = ir::Kind::Local, .type = kHolder, .value = index}); }
  Id field(Id address, int64_t offset) {
    return add({.kind = ir::Kind::Field, .type = kSize, .value = offset}, {address});
  }
  Id load(Id address, ir::TypeId type = kSize) {
    return add({.kind = ir::Kind::Load, .type = type}, {address});
  }
  Id pointerIn(int64_t index) { return load(slot(index), kPointer); }
  Id store(Id address, Id value, ir::TypeId type = kSize) {
    return add({.kind = ir::Kind::Store, .type = type}, {address, value});
  }
  Id binary(ir::Operator op, Id left, Id right) {
    return add({.kind = ir::Kind::Binary, .op = op, .type = isComparison(op) ? kBool : kSize},
               {left, right});
  }
  Id block(const Ids& statements) { return add({.kind = ir::Kind::Scope}, statements); }
  Id when(Id test, const Ids& then) {
    return add({.kind = ir::Kind::Select}, {test, block(then), 0});
  }
  Id leave() { return add({.kind = ir::Kind::Return}); }
  /// `for (counter = 0; counter < turns; ++counter) body`
  Id loop(int64_t counter, Id turns, const Ids& body);
  Id call(const std::string& name, const Ids& arguments, ir::TypeId result = 0) {
    return add({.kind = ir::Kind::Call, .type = result, .name = intern(name)}, arguments);
  }
  Id allocate(int64_t holder, Id bytes) { return call("cudaMalloc", {slot(holder), bytes}, kInt); }
  Id release(int64_t holder) { return call("cudaFree", {pointerIn(holder)}, kInt); }

  ir::Unit unit;

 private:
  ir::StringId intern(const std::string& text);
  Id add(ir::Node node, const Ids& children = {});
};

}  // namespace vramscope::test
