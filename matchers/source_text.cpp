#include "matchers/source_text.h"

#include "matchers/inactive_calls.h"
#include "matchers/text_scan.h"

namespace vramscope {
namespace {

using Span = std::pair<size_t, size_t>;

/// The offsets of the braces around the body that follows a declaration.
Span bodyAfter(llvm::StringRef text, size_t offset) {
  clang::Lexer lexer({}, {}, text.begin(), text.begin() + offset, text.end());
  clang::Token token{};
  int depth = 0;
  while (!lexer.LexFromRawLexer(token)) {
    if (token.is(clang::tok::l_brace)) ++depth;
    if (token.is(clang::tok::r_brace) && --depth <= 0) break;
  }
  return {offset, static_cast<size_t>(lexer.getBufferLocation() - text.begin())};
}

bool covers(const std::vector<Span>& spans, size_t offset) {
  return llvm::any_of(spans,
                      [&](Span span) { return span.first <= offset && offset < span.second; });
}

ir::Context contextOf(const ApiMention& mention, const std::vector<Span>& inactive,
                      const std::vector<Span>& device) {
  if (covers(inactive, mention.offset)) return ir::Context::Inactive;
  if (mention.inMacro) return ir::Context::Macro;
  return covers(device, mention.offset) ? ir::Context::Device : ir::Context::Code;
}

}  // namespace

void dropDeviceErrors(ir::Unit& unit, SourceIndex& index, const SourceRanges& ranges) {
  const clang::SourceManager& sources = index.sources();
  for (const clang::Decl* function : ranges.device) {
    const std::string& file = index.fileAt(function->getLocation()).name;
    const unsigned first = sources.getExpansionLineNumber(function->getBeginLoc());
    const unsigned last = sources.getExpansionLineNumber(function->getEndLoc());
    // Host code that launches a kernel with a broken signature loses the launch, so that stays.
    if (function->getAsFunction()->hasAttr<clang::CUDAGlobalAttr>()) continue;
    std::erase_if(unit.errors, [&](const ir::Diagnostic& error) {
      return error.file == file && first <= error.line && error.line <= last;
    });
  }
}

void recordSourceText(UnitBuilder& builder, const SourceRanges& ranges) {
  const clang::SourceManager& sources = builder.index().sources();
  ir::Unit& unit = builder.unit();
  InactiveCalls inactiveCalls;
  // By name, since a shared parse enters them in another order.
  std::vector<clang::FileID> files(ranges.files.begin(), ranges.files.end());
  std::ranges::stable_sort(files, {},
                           [&](clang::FileID id) { return builder.index().file(id).name; });
  for (const clang::FileID id : files) {
    const ir::StringId file = builder.string(builder.index().file(id).name);
    if (llvm::is_contained(unit.files, file)) continue;
    unit.files.push_back(file);

    const llvm::StringRef text = sources.getBufferData(id);
    const TextScan scan = scanText(text);
    for (const AllowComment& comment : scan.allowances)
      unit.allowances.push_back({{file, comment.line, 1},
                                 comment.appliesTo,
                                 builder.string(comment.rule),
                                 builder.string(comment.reason)});

    std::vector<Span> inactive;
    std::vector<Span> device;
    for (const clang::SourceRange range : ranges.inactive)
      if (sources.getFileID(range.getBegin()) == id)
        inactive.emplace_back(sources.getFileOffset(range.getBegin()),
                              sources.getFileOffset(range.getEnd()));
    for (const clang::Decl* function : ranges.device)
      if (const auto [in, offset] = sources.getDecomposedLoc(function->getLocation()); in == id)
        device.push_back(bodyAfter(text, offset));
    for (const ApiMention& mention : scan.mentions)
      unit.mentions.push_back({{file, mention.line, mention.column},
                               builder.string(mention.name),
                               contextOf(mention, inactive, device)});
    inactiveCalls.read(file, scan.tokens, [&](size_t offset) {
      return covers(inactive, offset) && !covers(device, offset);
    });
  }
  for (const InactiveCalls::Call& call : inactiveCalls.finish())
    unit.inactiveCalls.push_back(
        {call.at, builder.string(call.name), builder.string(call.leadsTo), call.afterLock});
}

}  // namespace vramscope
