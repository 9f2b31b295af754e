#include "rust/syntax.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>
#include <tree_sitter/api.h>

extern "C" const TSLanguage* tree_sitter_rust();  // NOLINT(readability-identifier-naming)

namespace vramscope::rust {
namespace {

TSTree* parse(StringRef text, const TSRange* range) {
  const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(),
                                                                      ts_parser_delete);
  ts_parser_set_language(parser.get(), tree_sitter_rust());
  if (range != nullptr) ts_parser_set_included_ranges(parser.get(), range, 1);
  return ts_parser_parse_string(parser.get(), nullptr, text.data(), text.size());
}

/// The grammar predates `unsafe extern "C" { safe fn ...; }`.
std::string withoutSafetyWords(std::string text) {
  const auto blank = [&](StringRef word, const llvm::Regex& follows) {
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
      if ((at == 0 || llvm::isSpace(text[at - 1])) &&
          follows.match(StringRef(text).substr(at + word.size(), 32)))
        text.replace(at, word.size(), word.size(), ' ');
  };
  blank("unsafe", llvm::Regex(R"(^ +(extern *("[^"]*")?[[:space:]]*\{|static ))"));
  blank("safe", llvm::Regex("^ +(fn|static) "));
  return text;
}

}  // namespace

Node::Node(const File& file, const TSNode& node) : file_(&file), id_(node.id), tree_(node.tree) {
  std::ranges::copy(node.context, context_.begin());
}

TSNode Node::raw() const {
  return {{context_[0], context_[1], context_[2], context_[3]}, id_, tree_};
}

StringRef Node::kind() const { return *this ? ts_node_type(raw()) : ""; }

StringRef Node::text() const {
  if (!*this) return "";
  return StringRef(file_->parsed_).slice(ts_node_start_byte(raw()), ts_node_end_byte(raw()));
}

std::string Node::spelling() const {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text(), words);
  std::string line;
  for (const StringRef word : words)
    line += (line.empty() || word.starts_with(".") ? "" : " ") + word.str();
  return line;
}

Location Node::location() const {
  const TSPoint start = ts_node_start_point(raw());
  return {file_->source_.name, start.row + 1, start.column + 1};
}

Node Node::operator[](StringRef field) const {
  if (!*this) return {};
  return {*file_, ts_node_child_by_field_name(raw(), field.data(), field.size())};
}

Nodes Node::collect(bool named) const {
  Nodes nodes;
  if (!*this) return nodes;
  TSTreeCursor cursor = ts_tree_cursor_new(raw());
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
       more = ts_tree_cursor_goto_next_sibling(&cursor)) {
    const Node child(*file_, ts_tree_cursor_current_node(&cursor));
    if ((!named || ts_node_is_named(child.raw())) && !child.kind().ends_with("_comment"))
      nodes.push_back(child);
  }
  ts_tree_cursor_delete(&cursor);
  return nodes;
}

Nodes Node::children() const { return collect(true); }

Nodes Node::tokens() const { return collect(false); }

Node Node::first() const {
  const Nodes all = children();
  return all.empty() ? Node() : all.front();
}

Node Node::firstError() const {
  if (!*this || !ts_node_has_error(raw())) return {};
  for (Node node = *this;;) {
    const Nodes parts = node.tokens();
    const auto* const broken =
        llvm::find_if(parts, [](const Node& part) { return ts_node_has_error(part.raw()); });
    if (broken == parts.end()) return node;
    node = *broken;
  }
}

Node Node::expansion() const {
  if (!text().starts_with("{") || text().size() < 3) return {};
  TSTree*& tree = file_->expansions_[id_];
  if (tree == nullptr) {
    TSRange inside{ts_node_start_point(raw()), ts_node_end_point(raw()),
                   ts_node_start_byte(raw()) + 1, ts_node_end_byte(raw()) - 1};
    ++inside.start_point.column;
    tree = parse(file_->parsed_, &inside);
  }
  const TSNode root = ts_tree_root_node(tree);
  return ts_node_has_error(root) ? Node() : Node(*file_, root);
}

File::File(const RustFile& source)
    : source_(source), parsed_(withoutSafetyWords(source.text)), tree_(parse(parsed_, nullptr)) {}

File::~File() {
  for (const auto& [macro, tree] : expansions_) ts_tree_delete(tree);
  ts_tree_delete(tree_);
}

StringRef File::module() const {
  namespace path = llvm::sys::path;
  const StringRef stem = path::stem(source_.name);
  return stem == "mod" ? path::filename(path::parent_path(source_.name)) : stem;
}

Node File::root() const { return {*this, ts_tree_root_node(tree_)}; }

StringRef lastName(Node node) {
  for (;;) {
    const StringRef kind = node.kind();
    if (kind.starts_with("scoped_"))
      node = node["name"];
    else if (kind == "generic_function")
      node = node["function"];
    else if (kind.starts_with("generic_type") || kind == "reference_type" || kind == "pointer_type")
      node = node["type"];
    else if (kind == "field_expression")
      node = node["field"];
    else
      return node.text();
  }
}

}  // namespace vramscope::rust
