#include "tests/engine/code.h"

#include <llvm/ADT/STLExtras.h>

namespace vramscope::test {

Code::Code() {
  unit.file = "code.cu";
  unit.files = {intern(unit.file)};
  using enum ir::TypeKind;
  unit.types.insert(unit.types.end(),
                    {{.kind = Bool, .size = 1},
                     {.kind = Signed, .size = 4},
                     {.kind = Unsigned, .size = 8},
                     {.kind = Pointer, .size = 8, .holdsPointers = true},
                     {.kind = Pointer, .size = 8, .element = kPointer, .holdsPointers = true}});
  const auto declare = [&](const std::string& name, std::vector<ir::Slot> slots) {
    const ir::StringId id = intern(name);
    unit.functions.push_back({.link = id,
                              .name = id,
                              .member = id,
                              .origin = ir::Origin::Toolkit,
                              .result = kInt,
                              .parameterCount = static_cast<uint32_t>(slots.size()),
                              .slots = std::move(slots),
                              .isExternC = true});
  };
  declare("cudaMalloc", {{.type = kHolder}, {.type = kSize}});
  declare("cudaFree", {{.type = kPointer}});
}

uint32_t Code::function(const std::string& name, uint32_t parameters,
                        const std::vector<ir::TypeId>& slots, const Ids& body) {
  const ir::StringId id = intern(name);
  ir::Function made{.link = id,
                    .name = id,
                    .member = id,
                    .at = {unit.files[0], 1, 1},
                    .parameterCount = parameters,
                    .isRoot = true};
  Ids statements;
  for (const auto [index, type] : llvm::enumerate(slots)) {
    made.slots.push_back({.name = intern("slot" + std::to_string(index)), .type = type});
    if (index >= parameters)
      statements.push_back(add({.kind = ir::Kind::Declare, .value = static_cast<int64_t>(index)}));
  }
  llvm::append_range(statements, body);
  made.body = block(statements);
  unit.functions.push_back(std::move(made));
  return unit.functions.size() - 1;
}

Code::Id Code::loop(int64_t counter, Id turns, const Ids& body) {
  const Id test = binary(ir::Operator::Less, load(slot(counter)), turns);
  const Id step = add({.kind = ir::Kind::Update, .flags = ir::kDiscarded, .type = kSize},
                      {slot(counter), number(1)});
  return block({store(slot(counter), number(0)),
                add({.kind = ir::Kind::Loop, .op = ir::Operator::Less},
                    {test, block(body), step, load(slot(counter)), turns, number(1)})});
}

ir::StringId Code::intern(const std::string& text) {
  if (!llvm::is_contained(unit.strings, text)) unit.strings.push_back(text);
  return llvm::find(unit.strings, text) - unit.strings.begin();
}

Code::Id Code::add(ir::Node node, const Ids& children) {
  const auto id = static_cast<Id>(unit.nodes.size());
  node.at = {unit.files[0], id, 1};
  node.firstChild = unit.children.size();
  node.childCount = children.size();
  llvm::append_range(unit.children, children);
  unit.nodes.push_back(node);
  return id;
}

}  // namespace vramscope::test
