#include "matchers/parse.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Pragma.h>
#include "analyzer/ir/compact.h"
#include "analyzer/ir/header_functions.h"
#include "matchers/lower/unit_builder.h"
#include "matchers/openmp.h"
#include "matchers/source_index.h"
#include "matchers/source_text.h"
#include "matchers/toolchain.h"

namespace vramscope {
namespace {

/// What the parts of one parse share.
struct Parse {
  const FileNames& names;
  std::string toolkit;
  std::vector<std::string> libraries;
  ir::Unit unit;
  std::optional<SourceIndex> index;
  SourceRanges ranges;
  clang::Sema* sema = nullptr;
  bool readStandIn = false;
  bool readsKernels = false;
  bool readFallback = false;
  bool readKernel = false;
  bool asksForClang = false;  ///< The user's code names one of Clang's macros.
  llvm::DenseSet<const clang::Decl*> brokenOnDevice;
  std::set<std::string> runClasses;
  Inspector inspect;  ///< If set, it takes the place of lowering.
  // For a shared parse.
  std::string header;
  llvm::function_ref<Sequel()> choose;
  bool hasSequel = false;

  /// The device function that is being parsed, or that asks for what is being instantiated; or
  /// null.
  const clang::FunctionDecl* deviceCode() const {
    if (sema == nullptr) return nullptr;
    for (const clang::DeclContext* context = sema->CurContext; context != nullptr;
         context = context->getParent())
      if (const auto* function = dyn_cast<clang::FunctionDecl>(context))
        if (isDeviceOnly(function)) return function;
    if (!readKernel || sema->CodeSynthesisContexts.empty()) return nullptr;
    const clang::SourceManager& sources = index->sources();
    const clang::SourceLocation at =
        sources.getExpansionLoc(sema->CodeSynthesisContexts.front().PointOfInstantiation);
    for (const clang::Decl* declaration : llvm::reverse(ranges.device)) {
      const clang::FunctionDecl* function = declaration->getAsFunction();
      const clang::CharSourceRange range = sources.getExpansionRange(function->getSourceRange());
      if (at.isValid() && ((declaration == ranges.device.back() && function->willHaveBody()) ||
                           sources.isPointWithin(at, range.getBegin(), range.getEnd())))
        return function;
    }
    return nullptr;
  }
};

/// Keeps the errors in the user's host code. Those in device code and in library headers come from
/// reading nvcc's dialect without its device libraries; if one matters, host code fails as well.
class ErrorCollector : public clang::DiagnosticConsumer {
 public:
  explicit ErrorCollector(Parse& parse) : parse_(parse) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    if (const clang::FunctionDecl* function = parse_.deviceCode()) {
      parse_.brokenOnDevice.insert(function->getCanonicalDecl());
      return;
    }
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    ir::Diagnostic error{parse_.unit.file, 1, 1, message.str().str()};
    if (parse_.index && info.getLocation().isValid()) {
      const SourceIndex::File& file = parse_.index->fileAt(info.getLocation());
      if (file.origin != ir::Origin::User && !error.lacksHeader()) return;
      if (file.origin == ir::Origin::User) {
        const clang::SourceManager& sources = parse_.index->sources();
        const clang::SourceLocation at = sources.getFileLoc(info.getLocation());
        error.file = file.name;
        error.line = sources.getSpellingLineNumber(at);
        error.column = sources.getSpellingColumnNumber(at);
      }
    }
    parse_.unit.errors.push_back(std::move(error));
  }

 private:
  Parse& parse_;
};

class PreprocessorWatcher : public clang::PPCallbacks {
 public:
  PreprocessorWatcher(Parse& parse, clang::Preprocessor& preprocessor)
      : parse_(parse), preprocessor_(preprocessor) {}

  /// The user's code is told that nvcc or hipcc reads it. Libraries are not: they would reach for
  /// nvcc's built-ins.
  void LexedFileChanged(clang::FileID id, LexedFileChangeReason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, clang::SourceLocation) override {
    if (!parse_.index) return;
    const bool user = parse_.index->file(id).origin == ir::Origin::User;
    if (user && !parse_.ranges.files.contains(id)) {
      parse_.ranges.files.insert(id);
      parse_.asksForClang |= preprocessor_.getSourceManager().getBufferData(id).contains("__clang");
    }
    if (const auto entry = preprocessor_.getSourceManager().getFileEntryRefForID(id)) {
      llvm::StringRef name = entry->getName();
      const bool isBuiltin = name.consume_front(kBuiltinFolder);
      parse_.readStandIn |= isBuiltin && name.starts_with(kStandInFolder);
      parse_.readFallback |= isBuiltin && name.starts_with("/fallback/");
      parse_.unit.isHip |= isBuiltin && name.starts_with("/hip/");
    }
    const bool isHipcc = preprocessor_.getIdentifierInfo("__HIPCC__")->hadMacroDefinition();
    parse_.unit.isForClang |= isHipcc;
    showHostCompiler(user && !parse_.unit.isForClang);
    if (!preprocessor_.getLangOpts().CUDA) return;
    for (const char* name : {"__NVCC__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__",
                             "__CUDACC_VER_BUILD__", "__CUDACC_EXTENDED_LAMBDA__",
                             "__CUDACC_RELAXED_CONSTEXPR__", "__CUDACC_DEBUG__", "__CUDACC_EWP__"})
      show(name, user && !isHipcc);
    if (!isHipcc) return show("__CUDA__", !user || parse_.unit.isForClang);
    for (const char* name : {"__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__"}) show(name, user);
    for (const char* name : {"__CUDACC__", "__CUDA__"}) show(name, !user);
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override {
    parse_.ranges.inactive.push_back(range);
  }

  /// Clang ignores OpenMP's pragmas here. A region's statement begins with the parser's next token.
  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind) override {
    const auto* lexer = static_cast<const clang::Lexer*>(preprocessor_.getCurrentLexer());
    if (lexer == nullptr || !parse_.index) return;
    const llvm::StringRef rest =
        lexer->getBuffer().drop_front(lexer->getBufferLocation() - lexer->getBuffer().begin());
    size_t end = rest.find('\n');
    while (end != llvm::StringRef::npos && rest.take_front(end).rtrim('\r').ends_with("\\"))
      end = rest.find('\n', end + 1);
    const llvm::StringRef line = rest.take_front(end);
    pending_ = pragmas_.read(line);
    if (!pending_) return;
    if (!preprocessor_.isMacroDefined("_OPENMP")) {
      pending_.reset();
      const SourceIndex::File& file = parse_.index->fileAt(location);
      if (parse_.unit.ignoredPragmas.empty() && file.origin == ir::Origin::User)
        parse_.unit.ignoredPragmas.push_back(
            {file.name, preprocessor_.getSourceManager().getExpansionLineNumber(location)});
      return;
    }
    pending_->threads = expanded(pending_->threads);
    preprocessor_.setTokenWatcher([this](const clang::Token& token) {
      if (pending_ && !token.isAnnotation())
        parse_.index->addRegion(token.getLocation(), *std::exchange(pending_, std::nullopt));
    });
  }

 private:
  void show(const char* name, bool isShown) {
    clang::IdentifierInfo* macro = preprocessor_.getIdentifierInfo(name);
    if (macro->hadMacroDefinition()) macro->setHasMacroDefinition(isShown);
  }

  /// Clang calls itself GCC 4, and the system's headers rely on that. The user's code is told the
  /// version of the GCC that the C++ library comes from, and nothing of Clang.
  void showHostCompiler(bool isShown) {
    for (const char* name : {"__clang__", "__clang_major__", "__clang_minor__",
                             "__clang_patchlevel__", "__clang_version__", "__llvm__"})
      show(name, !isShown);
    clang::IdentifierInfo* name = preprocessor_.getIdentifierInfo("__GNUC__");
    if (clangsVersion_ == nullptr) clangsVersion_ = preprocessor_.getMacroInfo(name);
    clang::MacroInfo* host =
        preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("_GLIBCXX_RELEASE"));
    if (clangsVersion_ != nullptr && host != nullptr &&
        std::exchange(showsHost_, isShown) != isShown)
      preprocessor_.appendDefMacroDirective(name, isShown ? host : clangsVersion_);
  }

  /// The one token that a macro stands for, or else the text itself.
  std::string expanded(llvm::StringRef text) const {
    const clang::MacroInfo* macro =
        text.empty() ? nullptr : preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(text));
    return macro != nullptr && macro->getNumTokens() == 1
               ? preprocessor_.getSpelling(macro->getReplacementToken(0))
               : text.str();
  }

  OpenMpPragmas pragmas_;
  std::optional<SourceIndex::Region> pending_;
  clang::MacroInfo* clangsVersion_ = nullptr;
  bool showsHost_ = false;
  Parse& parse_;
  clang::Preprocessor& preprocessor_;
};

/// Enters the unit that a shared parse goes on with. That equals a parse of the unit alone if the
/// shared header is empty the second time, and has not read the files that lead to it.
class SequelPragma : public clang::PragmaHandler {
 public:
  explicit SequelPragma(Parse& parse) : PragmaHandler("vramscope_sequel"), parse_(parse) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token&) override {
    preprocessor.CheckEndOfDirective("pragma");
    clang::FileManager& files = preprocessor.getFileManager();
    clang::SourceManager& sources = preprocessor.getSourceManager();
    if (!parse_.header.empty()) {
      const clang::OptionalFileEntryRef header = files.getOptionalFileRef(parse_.header);
      if (!header || !preprocessor.getHeaderSearchInfo().isFileMultipleIncludeGuarded(*header))
        return;
    }
    const Sequel sequel = parse_.choose();
    for (const std::string& name : sequel.leadIn)
      if (const auto file = files.getOptionalFileRef(name); !file || sources.hasFileInfo(*file))
        return;
    parse_.unit.file = parse_.names.display(sequel.file);
    parse_.runClasses = sequel.runClasses;
    const clang::FileEntryRef file = *files.getOptionalFileRef(sequel.file);
    // The search for a header beside its includer counts on this record.
    preprocessor.getHeaderSearchInfo().getFileInfo(file);
    parse_.hasSequel = !preprocessor.EnterSourceFile(
        sources.createFileID(file, introducer.Loc, clang::SrcMgr::C_User), nullptr, introducer.Loc);
  }

 private:
  Parse& parse_;
};

class LoweringConsumer : public clang::SemaConsumer {
 public:
  LoweringConsumer(Parse& parse, SourceIndex& index) : parse_(parse), index_(index) {}

  void InitializeSema(clang::Sema& sema) override { parse_.sema = &sema; }
  void ForgetSema() override { parse_.sema = nullptr; }

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const SourceIndex::File& file = index_.fileAt(declaration->getLocation());
    const clang::FunctionDecl* function = declaration->getAsFunction();
    if (function == nullptr || !isDeviceOnly(function)) return !file.readBodies;
    if (file.origin == ir::Origin::User) parse_.ranges.device.push_back(declaration);
    const bool isRead = parse_.readsKernels && file.origin == ir::Origin::User && file.readBodies;
    parse_.readKernel |= isRead;
    return !isRead;
  }

  /// The library's templates, and those of device code, are instantiated when lowering comes to
  /// them, which most never does.
  bool HandleTopLevelDecl(clang::DeclGroupRef) override {
    auto& pending = parse_.sema->PendingInstantiations;
    const auto isDeferred = [&](const auto& one) {
      auto* function = dyn_cast<clang::FunctionDecl>(one.first);
      if (function == nullptr ||
          (index_.fileAt(function->getLocation()).origin != ir::Origin::System &&
           !isDeviceOnly(function)))
        return false;
      function->setInstantiationIsPending(false);
      return true;
    };
    const auto first = pending.begin() + static_cast<ptrdiff_t>(std::min(kept_, pending.size()));
    pending.erase(std::remove_if(first, pending.end(), isDeferred), pending.end());
    kept_ = pending.size();
    return true;
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (parse_.inspect) return parse_.inspect(context, index_);
    // Lowering instantiates templates of its own; what fails there is not the user's error.
    context.getDiagnostics().setSuppressAllDiagnostics(true);
    // They may be the first to name a builtin, which Sema declares in a scope that has ended by
    // now.
    clang::Scope outermost(nullptr, clang::Scope::DeclScope, context.getDiagnostics());
    outermost.setEntity(context.getTranslationUnitDecl());
    const llvm::SaveAndRestore scope(parse_.sema->TUScope, &outermost);
    dropDeviceErrors(parse_.unit, index_, parse_.ranges);
    const std::optional<LostBodies> lost = findLostBodies(*parse_.sema, index_, parse_.unit.errors);
    parse_.unit.hasHarmlessErrors = lost.has_value();
    for (const ir::Unit parsed = parse_.unit;; parse_.unit = parsed) {
      ModelChoice models(*parse_.sema, std::move(parse_.runClasses));
      UnitBuilder builder(*parse_.sema, index_, models, parse_.unit);
      builder.lowerTranslationUnit(lost.value_or(LostBodies()));
      parse_.runClasses = models.run();
      if (models.hasChanged()) continue;
      recordSourceText(builder, parse_.ranges);
      llvm::append_range(parse_.unit.runClasses, parse_.runClasses);
      llvm::append_range(parse_.unit.modelledClasses, models.modelled());
      if (parse_.readKernel) lowerKernels(builder);
      break;
    }
    ir::compact(parse_.unit);
    ir::shareHeaderFunctions(parse_.unit);
  }

 private:
  void lowerKernels(const UnitBuilder& host) {
    ir::Unit code{.file = parse_.unit.file};
    ModelChoice models(*parse_.sema, {});
    UnitBuilder(*parse_.sema, index_, models, code)
        .lowerKernels(host, [&](const clang::FunctionDecl* function) {
          // The host's side of a unit has not seen the branches that are for the card.
          const llvm::StringRef text = clang::Lexer::getSourceText(
              index_.sources().getExpansionRange(function->getSourceRange()), index_.sources(),
              parse_.sema->getLangOpts());
          return parse_.brokenOnDevice.contains(function->getCanonicalDecl()) ||
                 text.contains("__CUDA_ARCH__");
        });
    ir::compact(code);
    parse_.unit.device.push_back(std::move(code));
  }

  Parse& parse_;
  SourceIndex& index_;
  size_t kept_ = 0;  ///< The pending instantiations that have been looked at.
};

class LoweringAction : public clang::ASTFrontendAction {
 public:
  explicit LoweringAction(Parse& parse) : parse_(parse) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    compiler.getFrontendOpts().DisableFree = true;
    compiler.getDiagnostics().setFatalsAsError(true);
    SourceIndex& index = parse_.index.emplace(compiler.getSourceManager(), parse_.names,
                                              parse_.toolkit, parse_.libraries);
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<PreprocessorWatcher>(parse_, preprocessor));
    if (parse_.choose) preprocessor.AddPragmaHandler(new SequelPragma(parse_));
    return std::make_unique<LoweringConsumer>(parse_, index);
  }

 private:
  Parse& parse_;
};

/// What a parse may take in place of that which the build does.
struct Substitutes {
  bool standIns = false;  ///< For slow ones, and those whose code is compiled.
  bool fallbacks = true;  ///< For those that are not installed.
  bool clang = false;     ///< The branches for Clang, in place of those for GCC.
  bool* tookFallback = nullptr;
  bool* asksForClang = nullptr;
};

std::vector<std::string> commandLine(const UnitRequest& request, const std::string& toolkit,
                                     Substitutes substitutes, bool readsKernels) {
  const std::string builtin(kBuiltinFolder);
  std::vector<std::string> line = toolchain().command;
  auto add = [&](std::initializer_list<std::string> flags) { line.insert(line.end(), flags); };
  if (request.language == Language::Cuda)
    add({"-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "--cuda-path=" + builtin,
         "-include", builtin + "/prelude/nvcc.h"});
  else
    add({"-x", request.language == Language::C ? "c" : "c++"});
  if (request.language == Language::Cuda && readsKernels)
    add({"-include", builtin + "/prelude/device.h"});
  // glibc's isdigit and its kin are then calls, which have models, and not look-ups in its tables.
  if (request.language == Language::C) add({"-D__NO_CTYPE"});
  // Its headers go on to the C++ library's, wherever the flags put that.
  add({"-isystem", builtin + "/runtime"});
  // These come before ROCm's own.
  add({"-I", builtin + "/hip"});
  line.insert(line.end(), request.flags.begin(), request.flags.end());
  // `__FILE__` is the same wherever the sources are.
  for (const SourceRoot& root : request.roots)
    add({"-fmacro-prefix-map=" + FileNames(request).absolute(root.directory) +
         "/=" + (root.name.empty() ? "" : root.name + "/")});
  if (substitutes.standIns) add({"-isystem", builtin + kStandInFolder.str()});
  if (toolkit.empty())
    add({"-isystem", builtin + "/cuda"});
  else
    add({"-isystem", toolkit, "-isystem", toolkit + "/cccl"});
  if (substitutes.fallbacks) add({"-idirafter", builtin + "/fallback"});
  add({"-fsyntax-only", "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking",
       "-fno-caret-diagnostics", "-fbracket-depth=4096", request.file});
  return line;
}

/// The folders of other libraries whose headers count as the system's.
std::vector<std::string> libraryFolders(const UnitRequest& request, const FileNames& names) {
  std::vector<std::string> folders = {"/usr/local/include"};
  for (size_t i = 0; i < request.flags.size(); ++i) {
    llvm::StringRef flag = request.flags[i];
    if (!flag.consume_front("-isystem") && !flag.consume_front("-idirafter")) continue;
    if (flag.empty() && i + 1 < request.flags.size()) flag = request.flags[++i];
    folders.push_back(names.absolute(flag));
  }
  return folders;
}

/// Empty if the unit has errors that a stand-in or device code may have caused.
std::optional<ir::Unit> tryParse(const UnitRequest& request, const FrontendOptions& options,
                                 InputFiles& inputs, Substitutes substitutes,
                                 const std::string& header = "",
                                 llvm::function_ref<Sequel()> choose = {}, Inspector inspect = {}) {
  const FileNames names(request);
  Parse parse{names, options.toolkitInclude.empty() ? "" : names.absolute(options.toolkitInclude),
              libraryFolders(request, names)};
  parse.unit.file = names.display(request.file);
  parse.unit.needsClang = substitutes.clang;
  parse.unit.isForClang = substitutes.clang || llvm::is_contained(request.flags, kClangFlag);
  parse.header = header;
  parse.readsKernels = options.readsKernels;
  parse.runClasses = request.runClasses;
  parse.choose = choose;
  parse.inspect = inspect;
  const std::string mainFile = parse.unit.file;
  auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions{},
                                                             sourceFileSystem(request, inputs));
  ErrorCollector errors(parse);
  clang::tooling::ToolInvocation invocation(
      commandLine(request, parse.toolkit, substitutes, options.readsKernels),
      std::make_unique<LoweringAction>(parse), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  if (substitutes.tookFallback != nullptr) *substitutes.tookFallback = parse.readFallback;
  if (substitutes.asksForClang != nullptr)
    *substitutes.asksForClang = parse.asksForClang && !parse.unit.isForClang;
  if (choose && !parse.hasSequel) return std::nullopt;
  for (ir::Diagnostic& error : parse.unit.errors)
    if (error.file == mainFile) error.file = parse.unit.file;
  if (!parse.index && parse.unit.errors.empty())
    parse.unit.errors.push_back({parse.unit.file, 1, 1, "Clang did not accept the unit's flags"});
  const bool lacksHeader = !parse.unit.errors.empty() && parse.unit.errors.front().lacksHeader();
  const bool hasDeviceCode = options.readsKernels && request.language == Language::Cuda;
  if ((parse.readStandIn || (hasDeviceCode && !lacksHeader) || (choose && parse.asksForClang)) &&
      !parse.unit.errors.empty())
    return std::nullopt;
  return std::move(parse.unit);
}

}  // namespace

ir::Unit parseUnit(const UnitRequest& request, const FrontendOptions& options, InputFiles& inputs) {
  bool tookFallback = false;
  bool asksForClang = false;
  std::optional<ir::Unit> unit =
      tryParse(request, options, inputs,
               {.standIns = true, .tookFallback = &tookFallback, .asksForClang = &asksForClang});
  FrontendOptions hostOnly = options;
  hostOnly.readsKernels = false;
  if (!unit) unit = tryParse(request, hostOnly, inputs, {});
  // Code that asks `__has_include` can do without a header, and may want more than ours declares.
  if (tookFallback && !unit->errors.empty())
    if (std::optional<ir::Unit> without = tryParse(request, hostOnly, inputs, {.fallbacks = false});
        without && without->errors.empty())
      return std::move(*without);
  // The branches for GCC may use what only GCC has.
  if (asksForClang && !unit->errors.empty())
    if (std::optional<ir::Unit> other = tryParse(request, hostOnly, inputs, {.clang = true});
        other && other->errors.size() < unit->errors.size())
      return std::move(*other);
  return std::move(*unit);
}

void inspectUnit(const UnitRequest& request, const FrontendOptions& options, Inspector inspect) {
  FrontendOptions hostOnly = options;
  hostOnly.readsKernels = false;
  InputFiles inputs;
  tryParse(request, hostOnly, inputs, {}, "", {}, inspect);
}

std::optional<ir::Unit> parseShared(const UnitRequest& like, const std::string& header,
                                    const FrontendOptions& options, InputFiles& inputs,
                                    llvm::function_ref<Sequel()> choose) {
  UnitRequest request = like;
  request.file = std::string(kBuiltinFolder) + "/prelude/sequel.h";
  if (!header.empty()) llvm::append_values(request.flags, "-include", header);
  return tryParse(request, options, inputs, {.standIns = true}, header, choose);
}

}  // namespace vramscope
