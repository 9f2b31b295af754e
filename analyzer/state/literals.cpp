// String literals, and the copies of them that strings hand out as their characters.

#include "analyzer/state/store.h"

namespace vramscope {

Value Store::literal(llvm::StringRef text, int64_t size, Value owner) {
  llvm::SmallVector<Value, 1>& known = literals_[{text.str(), size, owner}];
  for (const Value one : known)
    if (memory_[one->object].storage == Storage::Literal) return one;
  known.push_back(create({.storage = Storage::Literal,
                          .size = size != 0 ? terms_.size(size) : nullptr,
                          .fill = terms_.marker(Form::Havoc),
                          .name = text.str()}));
  memory_.backdate(known.back()->object, 0);
  return known.back();
}

Value Store::writableLiteral(llvm::StringRef text, Value owner) {
  if (!literals_.contains({text.str(), std::ssize(text) + 1, owner})) return nullptr;
  const Value address = literal(text, std::ssize(text) + 1, owner);
  spell(address->object);
  Object& object = memory_.edit(address->object);
  object.storage = Storage::Heap;
  object.isArray = true;
  object.name.clear();
  object.born = owner->form == Form::Address ? memory_[owner->object].born : 0;
  return address;
}

bool Store::isSpelled(const Object& object) {
  return object.storage == Storage::Literal && object.size != nullptr &&
         object.size->number() == object.name.size() + 1;
}

void Store::spell(ObjectId id) {
  constexpr Scalar kChar{Scalar::Signed, 8};
  if (!isSpelled(memory_[id]) || !memory_[id].cells.empty()) return;
  const std::string text = memory_[id].name;
  for (int64_t i = 0; i <= std::ssize(text); ++i) {
    Cell& cell = memory_.editCell(terms_.address(id, i));
    cell.written = true;
    cell.bytes = 1;
    cell.writes.front().value = terms_.constant(kChar.wrap(text[i]), kChar);
  }
}

void Store::havocCopiesOf(ObjectId literal, Value marker) {
  const std::string text = memory_[literal].name;
  const auto size = std::ssize(text) + 1;
  for (auto copy = literals_.upper_bound({text, size, nullptr});
       copy != literals_.end() && std::get<0>(copy->first) == text &&
       std::get<1>(copy->first) == size;
       ++copy)
    havocNumbers(writableLiteral(text, std::get<Value>(copy->first))->object, marker);
}

}  // namespace vramscope
