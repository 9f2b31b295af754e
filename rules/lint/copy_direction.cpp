#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// Whether an object is certainly on the device, or certainly on the host.
std::optional<bool> isOnDevice(const Object& object) {
  if (object.space == Space::Device) return true;
  if (object.space == Space::Managed || object.mapped || object.storage == Storage::Handle)
    return {};
  if (object.storage == Storage::External && object.space == Space::None) return {};
  return false;
}

const char* words(Direction direction) {
  switch (direction) {
    case Direction::HostToDevice: return "host to device";
    case Direction::DeviceToHost: return "device to host";
    case Direction::DeviceToDevice: return "device to device";
    default: return "host to host";
  }
}

bool checkEnd(Inquiry& inquiry, const Occurrence& copy, bool isSource) {
  const bool claimed =
      copy.direction == Direction::DeviceToDevice ||
      copy.direction == (isSource ? Direction::DeviceToHost : Direction::HostToDevice);
  const Cond usual = copy.when & inquiry.history().usualPath;
  for (const Case& target :
       targetsOf(inquiry.evidence().survey, isSource ? copy.from : copy.pointer, usual)) {
    if (isOnDevice(inquiry.object(target.value->object)).value_or(claimed) == claimed) continue;
    if (!inquiry.terms().possible(target.when) || !inquiry.restsOnInputs(target.when.given(usual)))
      continue;
    const std::string end = isSource ? "source" : "destination";
    const std::string side = claimed ? "host" : "device";
    Report report{"copy-direction", &copy,
                  std::string("this copy is marked ") + words(copy.direction) + ", but its " + end +
                      " is " + side + " memory"};
    inquiry.narrateAllocation(report.steps, target.value->object);
    inquiry.narrate(report.steps, copy,
                    copy.name().str() + " takes " + side + " memory as its " + end);
    report.fix = "Correct the kind or the order of the arguments, or pass cudaMemcpyDefault.";
    inquiry.report(std::move(report));
    return true;
  }
  return false;
}

}  // namespace

void checkCopyDirection(Inquiry& inquiry) {
  llvm::DenseSet<PathId> reported;
  for (const Occurrence& copy : inquiry.history().occurrences)
    if (copy.action == Action::Copy && copy.direction != Direction::Unknown && inFirstCall(copy) &&
        !reported.contains(copy.path) &&
        (checkEnd(inquiry, copy, true) || checkEnd(inquiry, copy, false)))
      reported.insert(copy.path);
}

}  // namespace vramscope::lint
