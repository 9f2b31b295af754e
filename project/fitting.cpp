#include "project/fitting.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/cards/driver.h"
#include "project/config/profile.h"
#include "project/entries.h"
#include "support/error.h"

namespace vramscope {
namespace {

/// No input counts more than this, unless the range says so.
constexpr uint64_t kUsualEnd = uint64_t{1} << 40U;
/// A small program is searched for so many steps, though its map takes fewer.
constexpr uint64_t kLeastSteps = 300'000;

class Variation {
 public:
  Variation(const Profile* profile, const std::string& name, AnalysisOptions options)
      : profile_(profile), name_(name), options_(std::move(options)), given_(options_.settings) {
    std::erase_if(given_, [&](const Setting& one) { return one.name == name; });
    if (options_.arguments) words_ = *options_.arguments;
  }

  bool isPlaceholder() const {
    return llvm::any_of(words_, [&](llvm::StringRef word) { return word.contains(braced()); });
  }

  const AnalysisOptions& at(uint64_t value) {
    if (!isPlaceholder()) {
      options_.settings = given_;
      if (profile_ != nullptr)
        for (const auto& [cause, effect] : profile_->implies)
          if (cause == name_) options_.settings.push_back({effect, value, "device"});
      options_.settings.push_back({name_, value});
      return options_;
    }
    options_.arguments = words_;
    for (std::string& word : *options_.arguments)
      for (size_t at = 0; (at = word.find(braced(), at)) != std::string::npos;)
        word.replace(at, braced().size(), std::to_string(value));
    return options_;
  }

 private:
  std::string braced() const { return "{" + name_ + "}"; }

  const Profile* profile_;
  const std::string& name_;
  AnalysisOptions options_;
  std::vector<Setting> given_;
  std::vector<std::string> words_;
};

/// The lowest values may divide by zero.
std::pair<std::unique_ptr<Sweep>, uint64_t> survey(const ir::Units& units, Variation& variation,
                                                   const plan::Range& range) {
  constexpr uint64_t kStride = 1024;
  for (uint64_t value = range.low;;) {
    try {
      return {std::make_unique<Sweep>(units, variation.at(value)), value};
    } catch (const UserError& error) {
      if (value >= range.high || !llvm::StringRef(error.what()).contains("divides by zero")) throw;
      value = std::min(range.high, llvm::SaturatingMultiply(std::max<uint64_t>(value, 1), kStride));
    }
  }
}

/// The greatest value of the input's type.
uint64_t endOf(const Map& map, const std::string& name) {
  const auto input = std::ranges::find(map.inputs, name, &Input::name);
  if (input == map.inputs.end()) return UINT64_MAX;
  if (input->type == "bool") return 1;
  llvm::StringRef type = input->type;
  const bool isUnsigned = type.consume_front("u");
  unsigned bits = 0;
  if (!type.consume_front("int") || type.getAsInteger(10, bits) || bits > 64) return UINT64_MAX;
  return llvm::maxUIntN(isUnsigned ? bits : bits - 1);
}

}  // namespace

Fitted fitProject(const Project& project, const Config& config, const std::string& name,
                  std::optional<std::pair<uint64_t, uint64_t>> range,
                  const ShowProgress& progress) {
  const SizeConfig& sizes = config.sizes;
  const InputValues inputs = resolveInputs(sizes, project.profile);
  Fitted fitted;
  const cards::Hardware hardware = cards::hardwareOf(inputs.settings);
  // With no footprint, it is the requests that must fit.
  fitted.room = {!sizes.budget && hardware.isAmd ? hardware.memory : sizes.budget, hardware.memory,
                 sizes.headroom.value_or(0), sizes.workers.value_or(1)};
  if (!fitted.room.limit())
    throw UserError("`fit` needs something to fit: --budget SIZE or --device CARD");

  const ProjectCode code = readProject(project, config.run, inputs, progress);
  AnalysisOptions options = analysisOptions(project, config.scope, inputs);
  completeProfileEntries({code.units, options});
  Variation variation(project.profile, name, std::move(options));
  plan::Range values{1, kUsualEnd};
  if (range) values = {range->first, range->second, true};

  progress("analysing");
  const auto [sweep, surveyed] = survey(code.units, variation, values);
  std::vector<std::string> warnings = project.warnings;
  llvm::append_range(warnings, code.warnings);
  for (const std::string& warning : sweep->map().warnings) {
    if (!variation.isPlaceholder() && warning.starts_with("the input " + name + " "))
      throw UserError("--vary: " + warning);
    // Those that start so are about the first value alone.
    if (!warning.starts_with("with these inputs")) warnings.push_back(warning);
  }
  if (!variation.isPlaceholder())
    values.high = std::max(values.low, std::min(values.high, endOf(sweep->map(), name)));
  if (std::ranges::count(sweep->map().coverage.gaps, GapKind::Parse, &Gap::kind) == 0)
    fitted.fit = plan::findLargest(
        [&](uint64_t value) {
          progress("trying " + name + " = " + std::to_string(value));
          return value == surveyed ? sweep->first() : sweep->count(variation.at(value));
        },
        fitted.room, values, std::max(sweep->steps(), kLeastSteps));
  fitted.map = sweep->map();
  fitted.map.device = inputs.device;
  fitted.map.warnings = std::move(warnings);
  llvm::append_range(fitted.map.warnings, inputs.warnings);
  return fitted;
}

}  // namespace vramscope
