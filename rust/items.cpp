#include "rust/items.h"

#include <llvm/ADT/StringExtras.h>

namespace vramscope::rust {
namespace {

bool isForTests(StringRef attributes) {
  return attributes.contains("[cfg(test)]") || attributes.contains("[cfg(all(test,") ||
         attributes.contains("[test]") || attributes.contains("::test]") ||
         attributes.contains("[bench]");
}

std::string symbolOf(const Item& item) {
  StringRef rest = StringRef(item.attributes).split("link_name=").second;
  if (rest.empty()) {
    const StringRef name = item.node["name"].text();
    return name.starts_with("$") ? "" : name.str();
  }
  return rest.consume_front("\"") ? rest.split('"').first.str() : "";
}

/// 2 for the same file, 1 for the same crate.
int closeness(const File& a, const File& b) {
  return &a == &b ? 2 : static_cast<int>(a.source().crate == b.source().crate);
}

const Item* nearest(const llvm::StringMap<std::vector<Item>>& table, StringRef name,
                    const File& file) {
  const auto found = table.find(name);
  if (found == table.end()) return nullptr;
  const auto rank = [&](const Item& item) { return closeness(item.node.file(), file); };
  const Item& best = *std::ranges::max_element(found->second, {}, rank);
  return std::ranges::count(found->second, rank(best), rank) == 1 ? &best : nullptr;
}

}  // namespace

Items::Items(std::span<const RustFile> sources) {
  for (const RustFile& source : sources) {
    const File& file = files_.emplace_back(source);
    collect(file.root(), {.module = file.module()});
  }
}

void Items::collect(Node parent, Scope scope) {
  if (++scope.depth > kMaxDepth) return;
  std::string attributes;
  for (const Node child : parent.children()) {
    if (child.is("attribute_item")) {
      llvm::copy_if(child.text(), std::back_inserter(attributes), std::not_fn(llvm::isSpace));
      continue;
    }
    const Item item{child, std::exchange(attributes, {})};
    if (!isForTests(item.attributes)) add(item, scope);
  }
}

void Items::add(const Item& item, Scope scope) {
  const Node node = item.node;
  const StringRef kind = node.kind();
  const StringRef name = kind.ends_with("_item") ? node["name"].text() : "";
  if (kind == "function_item") {
    addFunction(node, node["body"], name.str(), scope);
    scope.owner = scope.trait = "";
  } else if (kind == "function_signature_item" && scope.foreign) {
    importsByName_[name].push_back(&imports_.emplace_back(Import{item, symbolOf(item)}));
  } else if (kind == "macro_definition") {
    addFunction(node, node, node["name"].text().str() + "!", {.module = scope.module});
  } else if (kind == "static_item" || kind == "const_item") {
    values_[name].push_back(item);
    if (kind == "static_item") addFunction(node, node["value"], "static " + name.str(), {});
  } else if (llvm::is_contained({"struct_item", "enum_item", "union_item", "type_item"}, kind)) {
    if (scope.owner.empty()) types_[name].push_back(item);
  } else if (kind == "impl_item") {
    scope.owner = lastName(node["type"]);
    scope.trait = lastName(node["trait"]);
  } else if (kind == "trait_item") {
    scope.owner = scope.trait = name;
    scope.foreign = false;
  } else if (kind == "mod_item") {
    scope.module = name;
  } else if (kind == "foreign_mod_item") {
    scope.foreign = true;
  } else if (kind == "use_declaration" || kind == "extern_crate_declaration") {
    uses_.push_back(node);
  } else if (kind == "use_as_clause") {
    renamed_[{&node.file(), node["alias"].text()}] = lastName(node["path"]);
  } else if (kind == "token_tree") {
    // Outside a trait, only an `extern` block can hold a signature without a body.
    scope.foreign |= scope.trait.empty();
    if (const Node expansion = node.expansion()) return collect(expansion, scope);
  }
  collect(node, scope);
}

void Items::addFunction(Node node, Node body, std::string name, const Scope& scope) {
  const Node receiver = node["parameters"].first();
  functionsByName_[name].push_back(functions_.size());
  functions_.push_back({node, body, std::move(name), scope.owner, scope.trait, scope.module,
                        receiver.is("self_parameter") || receiver["pattern"].is("self"),
                        parametersOf(node).size()});
}

llvm::ArrayRef<FunctionIndex> Items::functionsNamed(StringRef name) const {
  const auto found = functionsByName_.find(name);
  if (found == functionsByName_.end()) return {};
  return found->second;
}

const Import* Items::findImport(StringRef name, const File& file) const {
  const auto found = importsByName_.find(name);
  if (found == importsByName_.end()) return nullptr;
  return *std::ranges::max_element(
      found->second, {}, [&](const Import* one) { return closeness(one->node.file(), file); });
}

const Item* Items::findType(StringRef name, const File& file) const {
  return nearest(types_, original(name, file), file);
}

const Item* Items::findValue(StringRef name, const File& file) const {
  return nearest(values_, original(name, file), file);
}

StringRef Items::original(StringRef name, const File& file) const {
  const auto found = renamed_.find({&file, name});
  return found == renamed_.end() ? name : found->second;
}

bool Items::imports(const File& file, StringRef crate, StringRef name) const {
  const auto [known, isNew] = usesOfCrate_.try_emplace({&file, crate});
  std::string& words = known->second;
  if (isNew && StringRef(file.source().text).contains(crate.str() + "::")) {
    words = " ";
    for (const Node use : uses_)
      if (&use.file() == &file && use["argument"].text().split("::").first == crate)
        for (const char c : use.text()) words += llvm::isAlnum(c) || c == '_' ? c : ' ';
  }
  return !words.empty() && (name.empty() || StringRef(words).contains(" " + name.str() + " "));
}

Nodes parametersOf(Node function) {
  Nodes parameters = function["parameters"].children();
  llvm::erase_if(parameters, [](const Node& one) {
    return one.is("self_parameter") || one.is("attribute_item") || one["pattern"].is("self");
  });
  return parameters;
}

}  // namespace vramscope::rust
