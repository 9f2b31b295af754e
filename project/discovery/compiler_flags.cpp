#include "project/discovery/compiler_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <array>

#include "support/error.h"

namespace vramscope {
namespace {

using llvm::StringRef;

/// Response files may name each other; real ones nest once or twice.
constexpr unsigned kMaxNesting = 16;

enum class Action : uint8_t {
  Folder,         ///< Keep, with an absolute folder.
  File,           ///< Keep, with an absolute file if it is there.
  Macro,          ///< Keep, joined to its value.
  Standard,       ///< -std=
  Language,       ///< -x
  Output,         ///< -o
  HostCompiler,   ///< Names the compiler that nvcc hands host code to.
  HostFlags,      ///< More flags, for the host compiler.
  OptionsFile,    ///< More flags, in a file.
  DefaultStream,  ///< Selects the per-thread default stream.
  Relocatable,    ///< Separate compilation of device code.
  CudaPath,       ///< Names the toolkit.
  Skip,           ///< Irrelevant, and so is its value.
};

/// An option with a value, which follows as the next word, after `=`, or, if `joins`, directly.
struct ValueOption {
  StringRef name;
  Action action;
  StringRef clangName = "";
  bool joins = false;
};

// A name comes before any that is a prefix of it.
constexpr auto kValueOptions = std::to_array<ValueOption>({
    {"-I", Action::Folder, "-I", true},
    {"--include-path", Action::Folder, "-I"},
    {"--include-directory", Action::Folder, "-I"},
    {"-isystem", Action::Folder, "-isystem", true},
    {"--system-include", Action::Folder, "-isystem"},
    {"-iquote", Action::Folder, "-iquote", true},
    {"-idirafter", Action::Folder, "-idirafter", true},
    {"-include-pch", Action::Skip},
    {"-include", Action::File, "-include", true},
    {"--include", Action::File, "-include"},
    {"--pre-include", Action::File, "-include"},
    {"-imacros", Action::File, "-imacros"},
    {"-D", Action::Macro, "-D", true},
    {"--define-macro", Action::Macro, "-D"},
    {"-U", Action::Macro, "-U", true},
    {"--undefine-macro", Action::Macro, "-U"},
    {"-std", Action::Standard},
    {"--std", Action::Standard},
    {"-x", Action::Language, "", true},
    {"--x", Action::Language},
    {"-ccbin", Action::HostCompiler},
    {"--compiler-bindir", Action::HostCompiler},
    {"-Xcompiler", Action::HostFlags},
    {"--compiler-options", Action::HostFlags},
    {"-optf", Action::OptionsFile},
    {"--options-file", Action::OptionsFile},
    {"-o", Action::Output},
    {"--output-file", Action::Output},
    {"-default-stream", Action::DefaultStream},
    {"--default-stream", Action::DefaultStream},
    {"-rdc", Action::Relocatable},
    {"--relocatable-device-code", Action::Relocatable},
    {"--cuda-path", Action::CudaPath},
});

constexpr auto kSkippedWithValue = std::to_array<StringRef>({"-gencode",
                                                             "--generate-code",
                                                             "-arch",
                                                             "--gpu-architecture",
                                                             "-code",
                                                             "--gpu-code",
                                                             "-Xptxas",
                                                             "--ptxas-options",
                                                             "-Xlinker",
                                                             "--linker-options",
                                                             "-Xcudafe",
                                                             "-Xfatbin",
                                                             "-Xnvlink",
                                                             "-Xcuda-ptxas",
                                                             "-Xcuda-fatbinary",
                                                             "-Xarch_device",
                                                             "-Xassembler",
                                                             "-mllvm",
                                                             "-MF",
                                                             "-MT",
                                                             "-MQ",
                                                             "-L",
                                                             "-l",
                                                             "-t",
                                                             "--threads",
                                                             "-maxrregcount",
                                                             "--maxrregcount",
                                                             "-cudart",
                                                             "--cudart",
                                                             "-Werror=",
                                                             "--Werror",
                                                             "-diag-suppress",
                                                             "--diag-suppress",
                                                             "-odir",
                                                             "--output-directory",
                                                             "-target",
                                                             "--sysroot",
                                                             "-isysroot"});

/// Switches that define a macro. nvcc takes its own with one dash or two. OpenMP's pragmas are not
/// read, so of that switch only the macro is kept, with gcc's value.
constexpr auto kMacroSwitches = std::to_array<std::pair<StringRef, StringRef>>({
    {"dc", "-D__CUDACC_RDC__"},
    {"device-c", "-D__CUDACC_RDC__"},
    {"dlto", "-D__CUDACC_RDC__"},
    {"dlink-time-opt", "-D__CUDACC_RDC__"},
    {"ewp", "-D__CUDACC_EWP__"},
    {"extensible-whole-program", "-D__CUDACC_EWP__"},
    {"extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"expt-extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"expt-relaxed-constexpr", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"G", "-D__CUDACC_DEBUG__"},
    {"device-debug", "-D__CUDACC_DEBUG__"},
    {"fgpu-default-stream=per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"},
    {"fopenmp", "-D_OPENMP=201511"},
    {"fopenmp=libomp", "-D_OPENMP=201511"},
    {"fopenmp=libgomp", "-D_OPENMP=201511"},
    {"fopenmp=libiomp5", "-D_OPENMP=201511"},
    {"fno-openmp", "-U_OPENMP"},
});

/// Switches of gcc and clang alike that change the language or the predefined macros.
constexpr auto kKeptSwitches = std::to_array<StringRef>(
    {"-fexceptions", "-fno-exceptions", "-fno-rtti", "-fsigned-char", "-funsigned-char",
     "-fshort-enums", "-fshort-wchar", "-fms-extensions", "-fchar8_t", "-fno-char8_t",
     "-fno-operator-names", "-pthread"});

constexpr auto kKeptPrefixes =
    std::to_array<StringRef>({"-ftemplate-depth=", "-fconstexpr-depth="});

/// `-march=CPU`, `-mFEATURE` or `-mno-FEATURE`, if Clang knows it for this machine's architecture.
bool selectsInstructions(StringRef flag) {
  static const llvm::Triple kHost(llvm::sys::getDefaultTargetTriple());
  if (flag.consume_front("-march=")) {
    if (flag == "native") return true;
    if (kHost.isAArch64()) return llvm::AArch64::parseArch(flag.split('+').first) != nullptr;
    return kHost.isX86() && llvm::X86::parseArchX86(flag, /*Only64Bit=*/true) != llvm::X86::CK_None;
  }
  // It names every feature, whether or not this processor has it.
  static const llvm::StringMap<bool> kFeatures = llvm::sys::getHostCPUFeatures();
  return kHost.isX86() && (flag.consume_front("-mno-") || flag.consume_front("-m")) &&
         kFeatures.contains(flag);
}

bool isLauncher(StringRef word) {
  const std::string name = Path(word.str()).filename();
  return llvm::is_contained({"ccache", "sccache", "distcc", "icecc", "buildcache", "env"}, name) ||
         word.contains('=');
}

/// Text from a web page may have no-break spaces, which join flags into one word and so hide them.
void refuseJoinedFlags(StringRef word) {
  if (word.contains("\xC2\xA0-"))
    throw UserError("`" + word.str() + "` has a no-break space before a flag; type a plain one");
}

bool isFolderFlag(StringRef flag) {
  return llvm::is_contained({"-I", "-isystem", "-iquote", "-idirafter"}, flag);
}

/// nvcc takes comma-separated lists, in which `\,` and commas in quotes are literal.
std::vector<std::string> splitList(StringRef list) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i] == '"') quoted = !quoted;
    if (list.substr(i).starts_with("\\,"))
      items.back() += list[++i];
    else if (list[i] == ',' && !quoted)
      items.emplace_back();
    else
      items.back() += list[i];
  }
  std::erase(items, "");
  return items;
}

std::optional<Language> languageNamed(StringRef name) {
  if (name == "cu" || name == "cuda" || name == "hip") return Language::Cuda;
  if (name == "c++") return Language::Cxx;
  if (name == "c") return Language::C;
  return std::nullopt;
}

class Translator {
 public:
  Translator(const Path& directory, CompileCommand& command)
      : directory_(directory), command_(command) {}

  /// Returns the words that are no options.
  std::vector<std::string> read(std::span<const std::string> words, bool commaLists) {
    if (++nesting_ > kMaxNesting) throw UserError("response files include each other in a circle");
    std::vector<std::string> operands;
    while (!words.empty()) {
      const StringRef word = words.front();
      words = words.subspan(1);
      refuseJoinedFlags(word);
      if (word.starts_with("@"))
        readOptionsFile(word.drop_front(), commaLists);
      else if (!word.starts_with("-"))
        operands.push_back(word.str());
      else if (!readValueOption(word, words, commaLists))
        readSwitch(word, words);
    }
    --nesting_;
    return operands;
  }

 private:
  bool readValueOption(StringRef word, std::span<const std::string>& rest, bool commaLists) {
    for (const ValueOption& option : kValueOptions) {
      StringRef value = word;
      if (!value.consume_front(option.name)) continue;
      if (value.empty()) {
        value = takeValue(word, rest);
      } else if (!value.consume_front("=") && !option.joins) {
        continue;
      }
      const bool isList =
          option.action == Action::HostFlags || (commaLists && option.action != Action::Output);
      for (const std::string& item : isList ? splitList(value) : std::vector{value.str()})
        apply(option, item, commaLists);
      return true;
    }
    return false;
  }

  /// `-Xclang -include -Xclang FILE` is how CMake forces a header on clang.
  static StringRef takeValue(StringRef option, std::span<const std::string>& rest) {
    if (!rest.empty() && rest.front() == "-Xclang") rest = rest.subspan(1);
    if (rest.empty()) throw UserError("the compiler flag " + option.str() + " needs a value");
    const StringRef value = rest.front();
    rest = rest.subspan(1);
    return value;
  }

  void readSwitch(StringRef word, std::span<const std::string>& rest) {
    if (llvm::is_contained(kSkippedWithValue, word)) takeValue(word, rest);
    for (const auto& [name, macro] : kMacroSwitches)
      if (word.ltrim('-') == name) command_.flags.push_back(macro.str());
    if (llvm::is_contained(kKeptSwitches, word) || selectsInstructions(word) ||
        llvm::any_of(kKeptPrefixes, [&](StringRef prefix) { return word.starts_with(prefix); }))
      command_.flags.push_back(word.str());
  }

  void apply(const ValueOption& option, const std::string& value, bool commaLists) {
    std::vector<std::string>& flags = command_.flags;
    switch (option.action) {
      case Action::Folder: addFolder(option.clangName, resolvePath(directory_, value)); break;
      case Action::File: addFile(option.clangName, value); break;
      case Action::Macro: flags.push_back(option.clangName.str() + value); break;
      case Action::Standard: flags.push_back("-std=" + value); break;
      case Action::Language:
        command_.language = languageNamed(value);
        command_.isHipcc |= value == "hip";
        break;
      case Action::Output: command_.output = value; break;
      case Action::HostCompiler:
        if (llvm::sys::path::filename(value).contains("clang")) flags.emplace_back(kClangFlag);
        break;
      case Action::HostFlags: addHostFlags(value); break;
      case Action::OptionsFile: readOptionsFile(value, commaLists); break;
      case Action::DefaultStream:
        if (value == "per-thread") flags.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
        break;
      case Action::Relocatable:
        if (value == "true") flags.emplace_back("-D__CUDACC_RDC__");
        break;
      case Action::CudaPath: noteToolkit(resolvePath(directory_, value) / "include"); break;
      case Action::Skip: break;
    }
  }

  /// The front end adds CUDA's folders itself, from the toolkit or from its own declarations.
  void addFolder(StringRef flag, const Path& folder) {
    const Path include = folder.filename() == "cccl" ? folder.parent_path() : folder;
    if (isFile(include / "crt" / "host_config.h")) return noteToolkit(include);
    llvm::append_values(command_.flags, flag.str(), folder.string());
  }

  /// A forced include that is not in the working folder is looked up like any other.
  void addFile(StringRef flag, const std::string& name) {
    const Path file = resolvePath(directory_, name);
    llvm::append_values(command_.flags, flag.str(), isFile(file) ? file.string() : name);
  }

  /// A host flag and its value may arrive in separate pieces: `-Xcompiler -include,config.h`.
  void addHostFlags(StringRef piece) {
    llvm::append_range(hostWords_, splitCommand(piece));
    const auto needsValue = [&](const ValueOption& option) {
      return option.name == hostWords_.back();
    };
    if (hostWords_.empty() || llvm::any_of(kValueOptions, needsValue) ||
        llvm::is_contained(kSkippedWithValue, hostWords_.back()))
      return;
    read(std::exchange(hostWords_, {}), /*commaLists=*/false);
  }

  void readOptionsFile(StringRef name, bool commaLists) {
    const Path file = resolvePath(directory_, name.str());
    // CMake writes C++20 module maps only during the build, and they name no headers.
    if (file.extension() == ".modmap") return;
    if (!isFile(file))
      throw UserError("the response file " + file.string() +
                      " is missing; configure the build again, which writes it");
    read(splitCommand(readText(file)), commaLists);
  }

  void noteToolkit(const Path& include) {
    if (command_.toolkitInclude.empty()) command_.toolkitInclude = include;
  }

  const Path& directory_;
  CompileCommand& command_;
  std::vector<std::string> hostWords_;
  unsigned nesting_ = 0;
};

}  // namespace

std::vector<std::string> splitCommand(std::string_view command) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*, 64> words;
  llvm::cl::TokenizeGNUCommandLine(command, saver, words);
  return {words.begin(), words.end()};
}

void compileWithHipcc(UnitRequest& unit) {
  unit.language = Language::Cuda;
  llvm::append_values(unit.flags, "-D__HIPCC__", "-D__HIP__", "-D__HIP_PLATFORM_AMD__");
}

CompileCommand translateCommand(std::span<const std::string> words, const Path& directory) {
  if (words.empty()) throw UserError("the command is empty");
  refuseJoinedFlags(words.front());
  while (!words.empty() && isLauncher(words.front())) words = words.subspan(1);
  CompileCommand command;
  if (words.empty()) return command;
  const Path compiler = words.front();
  const std::string name = compiler.filename();
  command.isNvcc = StringRef(name).contains("nvcc");
  command.isHipcc = StringRef(name).contains("hipcc");
  command.isCxxDriver = StringRef(name).contains("++");
  if (command.isNvcc && compiler.is_absolute())
    command.toolkitInclude =
        resolvePath(directory, compiler).parent_path().parent_path() / "include";
  Translator(directory, command).read(words.subspan(1), /*commaLists=*/command.isNvcc);
  if (StringRef(name).contains("clang")) command.flags.emplace_back(kClangFlag);
  return command;
}

std::vector<std::string> translateUserFlags(std::span<const std::string> words,
                                            const Path& directory, const std::string& where) {
  CompileCommand command;
  const std::vector<std::string> operands =
      Translator(directory, command).read(words, /*commaLists=*/false);
  if (!operands.empty())
    throw UserError(where + ": `" + operands.front() +
                    "` is not a compiler flag; join a value to its flag with `=`");
  return command.flags;
}

bool isCudaSwitchMacro(std::string_view flag) {
  return flag.starts_with("-D__CUDACC_") &&
         llvm::is_contained(llvm::make_second_range(kMacroSwitches), StringRef(flag));
}

std::vector<Path> includeFolders(const std::vector<std::string>& flags) {
  std::vector<Path> folders;
  for (size_t i = 1; i < flags.size(); ++i)
    if (isFolderFlag(flags[i - 1])) folders.emplace_back(flags[i]);
  return folders;
}

std::vector<std::string> relocateFlags(std::vector<std::string> flags, const Relocation& move) {
  for (std::string& flag : flags)
    if (flag.starts_with('/')) flag = move.prefer(flag);
  return flags;
}

}  // namespace vramscope
