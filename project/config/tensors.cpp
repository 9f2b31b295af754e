#include "project/config/tensors.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/program/tensors.h"
#include "project/config/quantity.h"
#include "support/error.h"
#include "support/suggest.h"

namespace vramscope {
namespace {

int64_t typeNamed(llvm::StringRef name, const std::string& where) {
  name.consume_front("torch.");
  std::vector<std::string> names;
  for (const torch::ElementType& type : torch::kElementTypes) {
    if (type.name == name) return type.number;
    names.push_back(type.name.str());
  }
  throw UserError(where + ": `" + name.str() + "` is none of PyTorch's types; " +
                  suggest(name.str(), names));
}

void spellOut(const Setting& tensor, std::vector<Setting>& settings) {
  const std::string where = "the tensor " + tensor.name;
  auto [type, list] = llvm::StringRef(tensor.enumerator).split('[');
  llvm::SmallVector<llvm::StringRef> sizes;
  const bool isClosed = list.consume_back("]");
  if (!list.trim().empty()) list.trim().rtrim(',').split(sizes, ',');
  if (!isClosed || sizes.size() > torch::kMostDimensions)
    throw UserError(where + ": write its type and up to " + std::to_string(torch::kMostDimensions) +
                    " sizes, as in float16[8,2048]");
  // A wrong name is reported once, for the rank; the source "device" is never reported.
  const auto add = [&](const std::string& property, Number value, const std::string& source) {
    settings.push_back({tensor.name + "." + property, value, source});
  };
  add("dim()", int64_t{std::ssize(sizes)}, tensor.source);
  add("scalar_type()", typeNamed(type.trim(), where), "device");
  add("get_device()", int64_t{0}, "device");
  for (const char* property : {"is_contiguous()", "defined()", "has_value()"})
    add(property, int64_t{1}, "device");
  for (const auto [index, size] : llvm::enumerate(sizes)) {
    const Number number = parseNumber(size, where);
    if (std::visit([](auto value) { return value < 0; }, number))
      throw UserError(where + ": a size is never negative; got " + size.trim().str());
    add("size(" + std::to_string(index) + ")", number, tensor.source);
  }
}

}  // namespace

bool isTensor(llvm::StringRef value) { return value.contains('[') && llvm::isAlpha(value.front()); }

std::vector<Setting> withTensorsSpelledOut(std::span<const Setting> settings) {
  std::vector<Setting> all;
  for (const Setting& setting : settings) {
    if (isTensor(setting.enumerator))
      spellOut(setting, all);
    else
      all.push_back(setting);
  }
  return all;
}

}  // namespace vramscope
