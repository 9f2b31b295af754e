#include "rust/build_script.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include "rust/resolver.h"

namespace vramscope::rust {
namespace {

class ScriptReader {
 public:
  ScriptReader(const RustFile& script, const std::set<std::string>& features)
      : items_({&script, 1}), features_(features) {}

  std::vector<std::string> run() {
    for (const FunctionIndex main : items_.functionsNamed("main"))
      walk(items_.functions()[main].body);
    std::vector<std::string> flags;
    for (const Builder& builder : builders_)
      if (builder.isForCuda) llvm::append_range(flags, builder.flags);
    return flags;
  }

 private:
  struct Builder {
    size_t number = 0;
    bool isForCuda = false;
    std::vector<std::string> flags;
  };

  /// Follows the code that is certain to run. Returns the builder that an expression gives, or
  /// null.
  Builder* walk(Node node) {
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    const StringRef kind = node.kind();
    if (!node || depth_ > kMaxDepth || kind.ends_with("_item") || kind == "match_expression" ||
        kind == "closure_expression" || kind == "while_expression")
      return nullptr;
    if (kind == "identifier") return builderNamed_.lookup(node.text());
    if (kind == "call_expression") return walkCall(node);
    if (kind == "if_expression") {
      const std::optional<bool> holds = truthOf(node["condition"].text());
      if (holds) return walk(node[*holds ? "consequence" : "alternative"]);
      // Where a branch may not run, only the builders that it makes itself are certain of it.
      const llvm::SaveAndRestore certain(firstCertain_, builders_.size());
      const llvm::SaveAndRestore branch(isInBranch_, true);
      walk(node["consequence"]);
      return nullptr;
    }
    if (kind == "let_declaration") {
      builderNamed_[node["pattern"].text()] = walk(node["value"]);
      textNamed_[node["pattern"].text()] = textOf(node["value"]);
      return nullptr;
    }
    if (kind == "assignment_expression" && node["left"].is("identifier"))
      textNamed_[node["left"].text()] = isInBranch_ ? std::nullopt : textOf(node["right"]);
    Builder* last = nullptr;
    bool isSkipped = false;
    for (const Node child : node.children())
      if (StringRef attribute = child.text(); child.is("attribute_item"))
        isSkipped |= attribute.consume_front("#[cfg") &&
                     truthOf("cfg!" + attribute.drop_back().str()) != true;
      else if (!std::exchange(isSkipped, false))
        last = walk(child);
    return last;
  }

  Builder* walkCall(Node call) {
    const Node callee = calleeOf(call);
    const StringRef name = lastName(callee);
    const Nodes arguments = argumentsOf(call);
    if (!callee.is("field_expression")) {
      for (const FunctionIndex index : callee.is("identifier") ? items_.functionsNamed(name)
                                                               : llvm::ArrayRef<FunctionIndex>()) {
        const Function& function = items_.functions()[index];
        if (!running_.insert(name).second) return nullptr;
        for (const auto [parameter, argument] : llvm::zip(parametersOf(function.node), arguments))
          builderNamed_[parameter["pattern"].text()] = walk(argument);
        Builder* result = walk(function.body);
        running_.erase(name);
        return result;
      }
      // Any function of a library may hand out a builder. It counts once it is given CUDA code.
      return &builders_.emplace_back(builders_.size());
    }
    Builder* builder = walk(callee["value"]);
    if (builder == nullptr) return nullptr;
    if (name == "clone")
      return &builders_.emplace_back(builders_.size(), builder->isForCuda, builder->flags);
    const std::optional<std::string> first =
        arguments.empty() ? std::nullopt : textOf(arguments[0]);
    builder->isForCuda |= (name == "cuda" && call["arguments"].text() == "(true)") ||
                          (name.starts_with("file") && call["arguments"].text().contains(".cu\""));
    if (!first || first->empty() || builder->number < firstCertain_) return builder;
    if (name == "define" && arguments.size() == 2) {
      if (const std::optional<std::string> value = textOf(arguments[1]))
        builder->flags.push_back("-D" + *first + "=" + *value);
      else if (arguments[1].text().starts_with("None"))
        builder->flags.push_back("-D" + *first);
    } else if (name == "include") {
      builder->flags.push_back("-I" + *first);
    } else if (name.starts_with("flag") && (first->starts_with("-D") || first->starts_with("-I"))) {
      builder->flags.push_back(*first);
    }
    return builder;
  }

  /// A string or a path that is made of literals.
  std::optional<std::string> textOf(Node node) const {
    if (node.is("string_literal")) return node.text().drop_front().drop_back().str();
    if (node.is("identifier")) return textNamed_.lookup(node.text());
    if (node.is("reference_expression")) return textOf(node["value"]);
    if (!node.is("call_expression")) return std::nullopt;
    const Node callee = calleeOf(node);
    const Nodes arguments = argumentsOf(node);
    if (llvm::is_contained({"var", "var_os"}, lastName(callee)))
      return node.text().contains("\"CARGO_MANIFEST_DIR\"") ? std::optional(".") : std::nullopt;
    if (!callee.is("field_expression"))
      return arguments.size() == 1 && llvm::is_contained({"Some", "new", "from"}, lastName(callee))
                 ? textOf(arguments[0])
                 : std::nullopt;
    const std::optional<std::string> receiver = textOf(callee["value"]);
    if (lastName(callee) != "join" || arguments.size() != 1)
      return handsOn(lastName(callee)) || lastName(callee).starts_with("as_") ? receiver
                                                                              : std::nullopt;
    const std::optional<std::string> rest = textOf(arguments[0]);
    return receiver && rest ? std::optional(*receiver + "/" + *rest) : std::nullopt;
  }

  /// Of a test for one feature, or for Linux.
  std::optional<bool> truthOf(StringRef test) const {
    std::string tight = test.str();
    std::erase_if(tight, llvm::isSpace);
    StringRef rest = tight;
    bool wanted = !rest.consume_front("!");
    if (!rest.consume_front("cfg!(") || !rest.consume_back(")")) return std::nullopt;
    if (rest.consume_front("not(") && rest.consume_back(")")) wanted = !wanted;
    if (rest == "unix" || rest == "target_os=\"linux\"") return wanted;
    if (rest == "windows" || rest == "target_env=\"msvc\"") return !wanted;
    if (!rest.consume_front("feature=\"") || !rest.consume_back("\"") || rest.contains('"'))
      return std::nullopt;
    // CUDA code is built only with the feature that asks for it.
    return (rest == "cuda" || features_.contains(rest.str())) == wanted;
  }

  Items items_;
  const std::set<std::string>& features_;
  std::deque<Builder> builders_;
  llvm::StringMap<Builder*> builderNamed_;
  llvm::StringMap<std::optional<std::string>> textNamed_;
  llvm::StringSet<> running_;
  size_t firstCertain_ = 0;
  bool isInBranch_ = false;
  unsigned depth_ = 0;
};

}  // namespace

std::vector<std::string> cudaFlagsOf(const RustFile& script,
                                     const std::set<std::string>& features) {
  return ScriptReader(script, features).run();
}

}  // namespace vramscope::rust
