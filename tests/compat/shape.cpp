#include "tests/compat/shape.h"

#include <set>

namespace vramscope::test {
namespace {

using Json = nlohmann::json;

void addFields(const Json& value, const std::string& path, std::set<std::string>& fields) {
  fields.insert(path + ": " + (value.is_null() ? "number" : value.type_name()));
  if (value.is_object())
    for (const auto& [key, member] : value.items()) addFields(member, path + "." + key, fields);
  if (value.is_array())
    for (const Json& element : value) addFields(element, path + "[]", fields);
}

}  // namespace

std::vector<std::string> lostFields(const Json& old, const Json& now) {
  std::set<std::string> before;
  std::set<std::string> after;
  addFields(old, "", before);
  addFields(now, "", after);
  std::vector<std::string> lost;
  for (const std::string& field : before)
    if (!after.contains(field)) lost.push_back(field);
  return lost;
}

std::vector<std::string> lostValues(const Json& old, const Json& now) {
  const Json before = old.flatten();
  const Json after = now.flatten();
  std::vector<std::string> lost;
  for (const auto& [pointer, value] : before.items())
    if (!after.contains(pointer) || after[pointer] != value) lost.push_back(pointer);
  return lost;
}

}  // namespace vramscope::test
