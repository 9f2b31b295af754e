#include "matchers/edits/edits.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/ADT/Sequence.h>

#include <nlohmann/json.hpp>

#include "matchers/edits/buffer_editor.h"
#include "matchers/parse.h"
#include "matchers/processes.h"

namespace vramscope::edits {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edit, offset, length, text, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, edits, refusal)

namespace {

/// The user's functions for the host, with each instance of a template.
class Functions : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit Functions(SourceIndex& index) : index_(index) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(clang::Decl* declaration) override {
    if (declaration != nullptr && !isa<clang::TranslationUnitDecl>(declaration) &&
        index_.fileAt(declaration->getLocation()).origin != ir::Origin::User)
      return true;
    return clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }
  bool VisitFunctionDecl(clang::FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr &&
        !function->isDependentContext() && !isDeviceOnly(function))
      all.push_back(function);
    return true;
  }

  std::vector<const clang::FunctionDecl*> all;

 private:
  SourceIndex& index_;
};

/// Empty if the unit does not have the allocation. All instances of a template must agree.
std::optional<Answer> answerIn(const Functions& functions, SourceIndex& index,
                               const Request& request, std::span<const Location> work) {
  std::optional<Answer> agreed;
  for (const clang::FunctionDecl* function : functions.all) {
    std::optional<Answer> answer = editBuffer(*function, index, request, work);
    if (!answer) continue;
    if (!answer->refusal.empty()) return answer;
    if (agreed && nlohmann::json(*agreed) != nlohmann::json(*answer))
      return Answer{.refusal = "the instances of its template need different edits"};
    agreed = std::move(answer);
  }
  return agreed;
}

}  // namespace

std::vector<Answer> findEdits(std::span<const UnitRequest> units, const FrontendOptions& options,
                              std::span<const Request> requests, std::span<const Location> work) {
  std::vector<std::optional<Answer>> found(requests.size());
  const auto isUnit = [&](const std::string& file, const UnitRequest& unit) {
    return FileNames(unit).display(unit.file) == file;
  };
  // Any unit may have a header, so they are read until one does.
  const auto needs = [&](size_t unit) {
    return llvm::any_of(llvm::seq(requests.size()), [&](size_t i) {
      const std::string& file = requests[i].allocation.file;
      return !found[i] && (isUnit(file, units[unit]) || llvm::none_of(units, [&](const auto& one) {
                             return isUnit(file, one);
                           }));
    });
  };
  const auto receive = [&](size_t i, llvm::StringRef bytes) {
    if (!found[i]) found[i] = nlohmann::json::from_cbor(bytes).get<Answer>();
  };
  if (const std::optional<Forked> child =
          forkEach(units.size(), 1, {needs, receive, [](size_t, const std::string&) {}}))
    workAndExit([&] {
      inspectUnit(units[child->index], options, [&](clang::ASTContext& ast, SourceIndex& index) {
        Functions functions(index);
        functions.TraverseAST(ast);
        for (const auto [i, request] : llvm::enumerate(requests))
          if (const std::optional<Answer> answer = answerIn(functions, index, request, work))
            child->send(i, llvm::toStringRef(nlohmann::json::to_cbor(*answer)));
      });
    });
  std::vector<Answer> answers;
  for (std::optional<Answer>& one : found)
    answers.push_back(
        one.value_or(Answer{.refusal = "its allocation is no plain call of cudaMalloc"}));
  return answers;
}

}  // namespace vramscope::edits
