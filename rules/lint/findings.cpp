// The words and the lines of findings.

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

std::string describeWork(const Occurrence& work) {
  if (work.name().starts_with("vramscope::torch::")) return "an operator of PyTorch";
  return work.action == Action::Launch && !work.name().ends_with("GraphLaunch")
             ? "the kernel " + work.variable
             : work.name().str();
}

std::string describeStream(const Occurrence& work) {
  if (work.streamName == "default" || work.streamName == "per-thread")
    return "the " + work.streamName + " stream";
  return work.streamName.empty() ? "its stream" : "stream " + work.streamName;
}

std::string describeWayOut(const Occurrence& leave) {
  return leave.what == "throw" ? "an exception" : "a " + leave.what.str();
}

std::string Inquiry::nameOf(ObjectId id, const Occurrence& mention) const {
  const Block* block = blockOf(id);
  const std::string& own = block != nullptr ? block->variable : mention.variable;
  const std::string& name = own.empty() ? object(id).name : own;
  if (block != nullptr && block->kind != nullptr)
    return "the " + block->kind->what + (name.empty() ? "" : " '" + name + "'");
  return name.empty() ? "the buffer" : "'" + name + "'";
}

std::string Inquiry::functionAt(const Moment& moment) const {
  const std::vector<Frame> frames = framesOf(evidence_.program, evidence_.paths, moment.path);
  return frames.empty() ? "" : frames.back().function;
}

Location Inquiry::site(const Moment& moment) const {
  return siteOf(evidence_.program, evidence_.paths, moment.path);
}

std::string Inquiry::place(const Occurrence& occurrence) const {
  const Event* event = evidence_.event(occurrence);
  const Location at = event != nullptr ? event->userLine().at : site(occurrence);
  return at.file.substr(at.file.rfind('/') + 1) + ":" + std::to_string(at.line);
}

void Inquiry::narrate(std::vector<Step>& steps, const Moment& moment, std::string message) const {
  const std::vector<Frame> frames = framesOf(evidence_.program, evidence_.paths, moment.path);
  for (size_t i = 0; i + 1 < frames.size(); ++i) {
    Step call{frames[i].at, frames[i].function +
                                (frames[i].startsThread ? " starts a thread in " : " calls ") +
                                frames[i + 1].function};
    if (llvm::none_of(steps, [&](const Step& told) {
          return told.at == call.at && told.message == call.message;
        }))
      steps.push_back(std::move(call));
  }
  steps.push_back({site(moment), std::move(message)});
}

void Inquiry::narrateFault(std::vector<Step>& steps, Cond condition) const {
  const FaultId fault = terms().logic().firstFault(condition);
  if (fault == 0 || fault >= history().faults.size()) return;
  const Program& program = evidence_.program;
  const PathId path = history().faults[fault];
  const FunctionId callee = program.findFunction(program.node(evidence_.paths[path].node).name);
  narrate(steps, {.path = path},
          (callee != kNoFunction ? program.text(program.function(callee).name) : "a CUDA call") +
              " fails");
}

void Inquiry::narrateAllocation(std::vector<Step>& steps, ObjectId id) const {
  if (const Occurrence* made = makerOf(id))
    narrate(steps, *made,
            made->name().str() + (made->action == Action::Create ? " makes " : " allocates ") +
                nameOf(id, *made));
}

/// A wrapper in the user's own file is to blame if all its uses go wrong; else its caller is.
Location Inquiry::blame(const Report& report) const {
  if (report.at) return *report.at;
  const Event* event = evidence_.event(*report.about);
  if (event == nullptr) return site(*report.about);
  const Location& call = event->path.back().at;
  if (call.file != event->userLine().at.file) return event->userLine().at;
  for (const Event& other : llvm::drop_begin(evidence_.map.events, evidence_.firstEvent)) {
    if (other.path.back().at != call || other.errorPath) continue;
    const bool reported = llvm::any_of(reports_, [&](const Report& one) {
      const Event* about = evidence_.event(*one.about);
      return one.rule == report.rule && about != nullptr &&
             about->userLine().at == other.userLine().at;
    });
    if (!reported) return event->userLine().at;
  }
  return call;
}

std::vector<Finding> Inquiry::findings() const {
  std::vector<Finding> found;
  std::set<std::pair<llvm::StringRef, PathId>> seen;
  for (const Report& report : reports_) {
    if (!report.at && !seen.emplace(report.rule, report.about->path).second) continue;
    const Event* event = evidence_.event(*report.about);
    found.push_back({.rule = report.rule,
                     .level = report.atMost,
                     .at = blame(report),
                     .message = report.message,
                     .related = report.steps,
                     .fix = report.fix,
                     .event = event != nullptr ? event->id : "",
                     .cause = report.cause});
  }
  return found;
}

}  // namespace vramscope::lint
