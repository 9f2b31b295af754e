#include "analyzer/program/exceptions.h"

#include <llvm/ADT/STLExtras.h>

#include <array>

namespace vramscope {
namespace {

/// Each class, without `std::`, and its base, which comes before it.
constexpr auto kClasses = std::to_array<std::pair<llvm::StringRef, llvm::StringRef>>({
    {"exception", ""},
    {"bad_alloc", "exception"},
    {"bad_array_new_length", "bad_alloc"},
    {"bad_cast", "exception"},
    {"bad_function_call", "exception"},
    {"logic_error", "exception"},
    {"domain_error", "logic_error"},
    {"future_error", "logic_error"},
    {"invalid_argument", "logic_error"},
    {"length_error", "logic_error"},
    {"out_of_range", "logic_error"},
    {"runtime_error", "exception"},
    {"overflow_error", "runtime_error"},
    {"range_error", "runtime_error"},
    {"regex_error", "runtime_error"},
    {"underflow_error", "runtime_error"},
    {"system_error", "runtime_error"},
    {"filesystem::filesystem_error", "system_error"},
    {"ios_base::failure", "system_error"},
});

bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

}  // namespace

LibraryExceptions::LibraryExceptions(ir::Unit& code) : code_(code) {
  for (const auto& [name, base] : kClasses) {
    const std::string full = "std::" + name.str();
    const auto id =
        static_cast<ir::StringId>(llvm::find(code.strings, full) - code.strings.begin());
    if (id == code.strings.size()) code.strings.push_back(full);
    ir::Type type{.kind = ir::TypeKind::Record, .name = id, .family = id};
    if (!base.empty()) {
      type.bases = code.types[types_[base]].bases;
      type.bases.push_back({code.types[types_[base]].name});
    }
    types_[name] = code.types.size();
    code.types.push_back(std::move(type));
  }
  streamsThrow_ = llvm::any_of(code.functions, [&](const ir::Function& function) {
    return function.parameterCount == 2 &&
           code.strings[function.name] == "std::basic_ios::exceptions";
  });
}

Throws LibraryExceptions::of(const ir::Function& function, Family family) const {
  llvm::StringRef name = code_.strings[function.name];
  const llvm::StringRef member = code_.strings[function.member];
  const auto only = [&](llvm::StringRef thrown) { return Throws{{types_.lookup(thrown)}}; };
  if (function.noThrow || !name.consume_front("std::")) return {};
  if (name.consume_front("__throw_")) {
    name.consume_back("_fmt");
    return {{types_.contains(name) ? types_.lookup(name) : types_.lookup("runtime_error")},
            isOneOf(name, {"bad_alloc", "bad_array_new_length", "length_error"})
                ? Throws::When::OutOfMemory
                : Throws::When::Always};
  }
  if (isOneOf(name, {"stoi", "stol", "stoul", "stoll", "stoull", "stof", "stod", "stold"}))
    return {{types_.lookup("invalid_argument"), types_.lookup("out_of_range")}};
  if (member == "at" || (family == Family::String &&
                         isOneOf(member, {"substr", "erase", "insert", "replace", "copy"})))
    return only("out_of_range");
  if (name == "function::operator()") return only("bad_function_call");
  if (family == Family::Future || name.starts_with("packaged_task::")) return only("future_error");
  if (name.starts_with("filesystem::") && !name.starts_with("filesystem::path::"))
    return only("filesystem::filesystem_error");
  if (name.starts_with("basic_regex::")) return only("regex_error");
  const bool isOfStream = family == Family::Stream || name.contains("stream") || name == "getline";
  return streamsThrow_ && isOfStream ? only("ios_base::failure") : Throws();
}

}  // namespace vramscope
