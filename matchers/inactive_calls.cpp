#include "matchers/inactive_calls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "analyzer/program/api_table.h"

namespace vramscope {
namespace {

using Tokens = llvm::ArrayRef<TextToken>;

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return llvm::is_contained(names, name);
}

bool takesLock(std::string_view name) {
  return isOneOf(name, {"lock", "try_lock", "lock_guard", "unique_lock", "scoped_lock",
                        "shared_lock", "pthread_mutex_lock"});
}

/// Whether the first token is a name that is called, or the type of a variable.
bool isCalled(Tokens tokens) {
  if (!tokens[0].isName || tokens.size() < 2) return false;
  return tokens[1].isName || isOneOf(tokens[1].text, {"(", "<", "{"}) ||
         (tokens[1].text == ";" && llvm::StringRef(tokens[0].text).upper() == tokens[0].text);
}

/// Words that stand before a parenthesis and name no function.
bool isSyntax(std::string_view name) {
  return name.starts_with("__") || isOneOf(name, {"alignas", "decltype", "noexcept", "requires",
                                                  "if", "for", "while", "switch", "operator"});
}

}  // namespace

class InactiveCalls::FileReader {
 public:
  FileReader(InactiveCalls& out, ir::StringId file, llvm::function_ref<bool(size_t)> isInactive)
      : out_(out), file_(file), isInactive_(isInactive) {}

  void read(Tokens tokens) {
    while (!tokens.empty()) {
      if (tokens[0].startsLine && tokens[0].text == "#") {
        const Tokens line =
            tokens.drop_front().take_until([](const TextToken& token) { return token.startsLine; });
        if (!line.empty()) readDirective(line[0].text, line.drop_front());
        tokens = tokens.drop_front(line.size() + 1);
        continue;
      }
      if (deadDepth_ == 0) readCode(tokens);
      tokens = tokens.drop_front();
    }
  }

 private:
  void readDirective(std::string_view word, Tokens rest) {
    const bool never = rest.size() == 1 && isOneOf(rest[0].text, {"0", "false"});
    if (word.starts_with("if")) {
      depthsAtIf_.push_back(depth_);
      if (deadDepth_ == 0 && never) deadDepth_ = depthsAtIf_.size();
    } else if (!depthsAtIf_.empty() && (word.starts_with("el") || word == "endif")) {
      if (deadDepth_ == depthsAtIf_.size() && !never) deadDepth_ = 0;
      // Each branch may open the same brace.
      if (word == "endif")
        depthsAtIf_.pop_back();
      else
        depth_ = depthsAtIf_.back();
    } else if (word == "define" && !rest.empty() && deadDepth_ == 0) {
      for (const TextToken& token : rest.drop_front())
        if (token.isName) out_.callers_[token.text].insert(rest[0].text);
    }
  }

  void readCode(Tokens tokens) {
    const TextToken& token = tokens[0];
    if (token.text == "{") {
      ++depth_;
      if (bodyDepth_ == 0 && !function_.empty()) bodyDepth_ = depth_;
    } else if (token.text == "}") {
      if (--depth_ < lockDepth_) lockLine_ = 0;
      // A brace may also end the initialiser of a member.
      if (depth_ < bodyDepth_) {
        bodyDepth_ = 0;
        if (tokens.size() < 2 || !isOneOf(tokens[1].text, {",", "{"})) function_ = {};
      }
    } else if (bodyDepth_ == 0 && (token.text == ";" || token.text == "namespace")) {
      function_ = {};
    } else if (function_.empty()) {
      if (token.isName && tokens.size() > 1 && tokens[1].text == "(" && !isSyntax(token.text))
        function_ = token.text;
    } else if (isCalled(tokens) && !isSyntax(token.text)) {
      out_.callers_[token.text].insert(function_);
      if (bodyDepth_ != 0 && isInactive_(token.offset)) noteInactive(token);
    }
  }

  void noteInactive(const TextToken& token) {
    if (takesLock(token.text)) {
      lockLine_ = token.line;
      lockDepth_ = depth_;
    } else if (isOneOf(token.text, {"unlock", "pthread_mutex_unlock"})) {
      if (depth_ <= lockDepth_) lockLine_ = 0;
    } else {
      out_.calls_.push_back({{file_, token.line, token.column}, token.text, {}, lockLine_});
    }
  }

  InactiveCalls& out_;
  ir::StringId file_;
  llvm::function_ref<bool(size_t)> isInactive_;
  std::string_view function_;  ///< Whose declaration or body this is; empty outside any.
  int depth_ = 0;              ///< Of braces.
  int bodyDepth_ = 0;
  int lockDepth_ = 0;
  uint32_t lockLine_ = 0;
  std::vector<int> depthsAtIf_;
  size_t deadDepth_ = 0;  ///< How many #if are open at an `#if 0` that is still open.
};

void InactiveCalls::read(ir::StringId file, llvm::ArrayRef<TextToken> tokens,
                         llvm::function_ref<bool(size_t offset)> isInactive) {
  FileReader(*this, file, isInactive).read(tokens);
}

std::vector<InactiveCalls::Call> InactiveCalls::finish() {
  std::map<std::string_view, std::string_view> leadsTo;
  for (const auto& [api, direct] : callers_) {
    if (!api.starts_with("cu") || !cuda::isAllocationApi(api)) continue;
    for (std::vector pending = {api}; !pending.empty();) {
      const std::string_view name = pending.back();
      pending.pop_back();
      const auto found = callers_.find(name);
      if (leadsTo.try_emplace(name, api).second && found != callers_.end())
        llvm::append_range(pending, found->second);
    }
  }
  for (Call& call : calls_)
    if (const auto found = leadsTo.find(call.name); found != leadsTo.end())
      call.leadsTo = found->second;
  return std::move(calls_);
}

}  // namespace vramscope
