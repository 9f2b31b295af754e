#pragma once

// The fields of the JSON map, stated once for the writer and the reader. An archive offers:
//
//   required(key, value)   always written; a file without it is refused
//   always(key, value)     always written; may be absent from a file
//   ifSet(key, value)      written unless it is empty, zero or false; may be absent from a file

#include "analyzer/map.h"

namespace vramscope::json {

/// `const T&` for an archive that writes, `T&` for one that reads.
template <class Archive, class T>
using Ref = typename Archive::template Ref<T>;

template <class A>
void fields(A& a, Ref<A, Location> location) {
  a.always("file", location.file);
  a.always("line", location.line);
  a.always("column", location.column);
}

template <class A>
void fields(A& a, Ref<A, Frame> frame) {
  fields(a, frame.at);
  a.always("function", frame.function);
  a.ifSet("end_line", frame.endLine);
  a.ifSet("end_column", frame.endColumn);
  a.ifSet("starts_thread", frame.startsThread);
}

template <class A>
void fields(A& a, Ref<A, LockState> lock) {
  a.required("name", lock.name);
  a.always("held", lock.held);
  a.ifSet("mutex", lock.mutex);
  a.ifSet("acquired", lock.acquired);
  a.ifSet("reason", lock.reason);
  a.ifSet("object", lock.object);
  a.ifSet("local", lock.local);
  a.ifSet("outlived", lock.outlived);
  a.ifSet("times", lock.times);
}

template <class A>
void fields(A& a, Ref<A, Definition> definition) {
  a.required("name", definition.name);
  a.always("expr", definition.expr);
  a.ifSet("value", definition.value);
  fields(a, definition.at);
}

template <class A>
void fields(A& a, Ref<A, Size> size) {
  a.always("expr", size.expr);
  a.always("bytes", size.bytes);
  a.ifSet("min_bytes", size.minBytes);
  a.ifSet("max_bytes", size.maxBytes);
  a.ifSet("where", size.where);
  a.ifSet("cases", size.cases);
  a.ifSet("shape", size.shape);
  a.ifSet("inputs", size.inputs);
  a.ifSet("formulas", size.formulas);
}

template <class A>
void fields(A& a, Ref<A, Bounds> bounds) {
  a.always("at_least", bounds.atLeast);
  a.always("at_most", bounds.atMost);
}

template <class A>
void fields(A& a, Ref<A, FormulaNode> node) {
  a.required("op", node.op);
  a.ifSet("a", node.a);
  a.ifSet("b", node.b);
  a.ifSet("c", node.c);
  a.ifSet("low", node.low);
  a.ifSet("high", node.high);
  a.ifSet("name", node.name);
  a.ifSet("shape", node.shape);
  a.ifSet("ordinal", node.ordinal);
  a.ifSet("initial", node.initial);
}

template <class A>
void fields(A& a, Ref<A, Emptier> emptier) {
  a.always("function", emptier.function);
  fields(a, emptier.at);
}

template <class A>
void fields(A& a, Ref<A, CardShare> share) {
  a.always("card", share.card);
  a.always("count", share.count);
  a.always("bytes", share.bytes);
}

template <class A>
void fields(A& a, Ref<A, Event> event) {
  a.required("id", event.id);
  a.required("op", event.op);
  a.always("api", event.api);
  a.always("space", event.space);
  a.always("variable", event.variable);
  a.always("entry", event.entry);
  a.ifSet("program", event.program);
  a.required("path", event.path);
  a.always("user_frame", event.userFrame);
  a.ifSet("wrapper", event.wrapper);
  a.always("phase", event.phase);
  a.ifSet("phase_reason", event.phaseReason);
  a.ifSet("once", event.once);
  a.ifSet("once_for", event.onceFor);
  a.ifSet("emptied_by", event.emptiedBy);
  a.always("locks", event.locks);
  a.always("size", event.size);
  a.always("count", event.count);
  a.always("total_bytes", event.totalBytes);
  a.always("steady_count", event.steadyCount);
  a.always("steady_total_bytes", event.steadyTotalBytes);
  a.always("total", event.total);
  a.always("steady_total", event.steadyTotal);
  a.ifSet("count_expr", event.countExpr);
  a.ifSet("condition", event.condition);
  a.ifSet("in_loop", event.inLoop);
  a.ifSet("error_path", event.errorPath);
  a.ifSet("blocking", event.blocking);
  a.ifSet("scope_end", event.scopeEnd);
  a.ifSet("stream", event.stream);
  a.always("freed_by", event.freedBy);
  a.ifSet("kept_by", event.keptBy);
  a.ifSet("hoistable", event.hoistable);
  a.ifSet("direction", event.direction);
  a.ifSet("host_memory", event.hostMemory);
  a.ifSet("times", event.times);
  a.ifSet("pooled", event.pooled);
  a.ifSet("pool_hit", event.poolHit);
  a.ifSet("ready", event.ready);
  a.ifSet("needless", event.needless);
  a.ifSet("on_card", event.onCard);
  a.ifSet("extent", event.extent);
  a.ifSet("side_by_side", event.sideBySide);
  a.ifSet("first_use", event.firstUse);
  a.ifSet("last_use", event.lastUse);
  a.ifSet("uses_known", event.usesKnown);
  a.ifSet("used_at", event.usedAt);
  a.ifSet("host_variable", event.hostVariable);
  a.ifSet("host_named_at", event.hostNamedAt);
}

template <class A>
void fields(A& a, Ref<A, Peak> peak) {
  a.always("bytes", peak.bytes);
  a.always("at_least", peak.atLeast);
  a.always("at_most", peak.atMost);
  a.always("live", peak.live);
  a.ifSet("missing", peak.missing);
}

template <class A>
void fields(A& a, Ref<A, FootprintPart> part) {
  a.required("what", part.what);
  a.always("bytes", part.bytes);
}

template <class A>
void fields(A& a, Ref<A, Footprint> footprint) {
  a.always("bytes", footprint.bytes);
  a.always("at_least", footprint.atLeast);
  a.always("at_most", footprint.atMost);
  a.always("needs", footprint.needs);
  a.always("parts", footprint.parts);
  a.ifSet("open", footprint.open);
}

template <class A>
void fields(A& a, Ref<A, CardPeak> card) {
  a.always("card", card.card);
  a.always("device", card.device);
  a.always("footprint", card.footprint);
  a.always("per_worker", card.perWorker);
  a.ifSet("turn_lock", card.turnLock);
  if (!card.turnLock.empty()) a.always("per_call", card.perCall);
}

template <class A>
void fields(A& a, Ref<A, Timing> timing) {
  a.required("call", timing.call);
  a.always("measured_nanoseconds", timing.measuredNanoseconds);
  a.always("model_nanoseconds", timing.modelNanoseconds);
}

template <class A>
void fields(A& a, Ref<A, Peaks> peaks) {
  a.always("device", peaks.device);
  a.always("pinned", peaks.pinned);
  a.ifSet("footprint", peaks.footprint);
  a.ifSet("cards", peaks.cards);
}

template <class A>
void fields(A& a, Ref<A, Lifetime> block) {
  a.required("event", block.event);
  a.always("bytes", block.bytes);
  a.always("begin", block.begin);
  a.always("end", block.end);
  a.ifSet("card", block.card);
}

template <class A>
void fields(A& a, Ref<A, LockSpan> span) {
  a.required("name", span.name);
  a.always("begin", span.begin);
  a.always("end", span.end);
}

template <class A>
void fields(A& a, Ref<A, Timeline> timeline) {
  a.always("steps", timeline.steps);
  a.always("blocks", timeline.blocks);
  a.always("locks", timeline.locks);
  a.ifSet("truncated", timeline.truncated);
}

template <class A>
void fields(A& a, Ref<A, BlockUse> use) {
  a.always("begin", use.begin);
  a.always("end", use.end);
  fields(a, use.at);
  a.ifSet("fills", use.fills);
}

template <class A>
void fields(A& a, Ref<A, Stay> stay) {
  a.required("event", stay.event);
  a.always("bytes", stay.bytes);
  a.always("begin", stay.begin);
  a.always("end", stay.end);
  a.always("first_use", stay.firstUse);
  a.always("last_use", stay.lastUse);
  a.ifSet("unused", stay.isUnused);
  a.ifSet("cached", stay.isCached);
  a.ifSet("uses", stay.uses);
  a.ifSet("doubt", stay.doubt);
  a.ifSet("concurrent", stay.isConcurrent);
  a.ifSet("free_waits", stay.freeWaits);
}

template <class A>
void fields(A& a, Ref<A, Entry> entry) {
  a.required("name", entry.name);
  a.ifSet("program", entry.program);
  a.always("kind", entry.kind);
  fields(a, entry.at);
  a.always("first_call", entry.firstCall);
  a.always("steady_state", entry.steadyState);
  a.always("timeline", entry.timeline);
  a.ifSet("schedule", entry.schedule);
  a.ifSet("parameters", entry.parameters);
  a.ifSet("success", entry.success);
}

template <class A>
void fields(A& a, Ref<A, Region> region) {
  a.required("lock", region.lock);
  a.always("mutex", region.mutex);
  a.always("entry", region.entry);
  a.ifSet("program", region.program);
  a.always("guarded", region.guarded);
  a.always("acquired", region.acquired);
  a.always("released", region.released);
  a.always("first_call", region.firstCall);
  a.always("steady_state", region.steadyState);
  a.ifSet("object", region.object);
}

template <class A>
void fields(A& a, Ref<A, Input> input) {
  a.required("name", input.name);
  a.always("type", input.type);
  a.always("value", input.value);
  a.ifSet("source", input.source);
  a.ifSet("at_least", input.atLeast);
  a.ifSet("at_most", input.atMost);
  fields(a, input.at);
}

template <class A>
void fields(A& a, Ref<A, Step> step) {
  fields(a, step.at);
  a.always("message", step.message);
}

template <class A>
void fields(A& a, Ref<A, Symptom> place) {
  fields(a, place.at);
  a.ifSet("message", place.message);
  a.ifSet("event", place.event);
}

template <class A>
void fields(A& a, Ref<A, Finding> finding) {
  a.required("rule", finding.rule);
  a.always("level", finding.level);
  fields(a, finding.at);
  a.always("message", finding.message);
  a.always("related", finding.related);
  a.ifSet("fix", finding.fix);
  a.ifSet("event", finding.event);
  a.ifSet("reason", finding.reason);
  a.ifSet("cause", finding.cause);
  a.ifSet("places", finding.places);
}

template <class A>
void fields(A& a, Ref<A, ForeignCall> call) {
  a.always("language", call.language);
  a.always("kind", call.kind);
  a.required("api", call.api);
  fields(a, call.at);
  a.always("function", call.function);
  a.always("locks", call.locks);
  a.ifSet("weights", call.weights);
  a.ifSet("size", call.size);
  a.always("allocates", call.allocates);
  a.ifSet("repeats_set_up", call.repeatsSetUp);
  a.always("callers", call.callers);
}

template <class A>
void fields(A& a, Ref<A, Route> route) {
  a.always("entry", route.entry);
  a.always("section", route.section);
  a.always("phase", route.phase);
  a.ifSet("count_expr", route.countExpr);
  a.ifSet("times", route.times);
}

template <class A>
void fields(A& a, Ref<A, Suspect> suspect) {
  fields(a, suspect.at);
  a.always("what", suspect.what);
  a.always("routes", suspect.routes);
  a.always("repeats", suspect.repeats);
  a.ifSet("inactive", suspect.inactive);
  a.ifSet("direct", suspect.direct);
  a.ifSet("dead", suspect.dead);
}

template <class A>
void fields(A& a, Ref<A, CriticalSection> section) {
  a.always("lock", section.lock);
  a.always("function", section.function);
  a.always("suspects", section.suspects);
  a.ifSet("host_work", section.hostWork);
}

template <class A>
void fields(A& a, Ref<A, Acceptance> comment) {
  a.always("rule", comment.rule);
  fields(a, comment.at);
  a.always("reason", comment.reason);
}

template <class A>
void fields(A& a, Ref<A, Gap> gap) {
  a.always("kind", gap.kind);
  fields(a, gap.at);
  a.always("subject", gap.subject);
  a.always("message", gap.message);
  a.ifSet("entry", gap.entry);
  a.always("locks", gap.locks);
  a.ifSet("shape", gap.shape);
  a.ifSet("routes", gap.routes);
  a.ifSet("behind", gap.behind);
  a.ifSet("fatal", gap.fatal);
}

template <class A>
void fields(A& a, Ref<A, Approximation> shortcut) {
  a.always("kind", shortcut.kind);
  a.always("direction", shortcut.direction);
  fields(a, shortcut.at);
  a.always("message", shortcut.message);
  a.ifSet("entry", shortcut.entry);
}

template <class A>
void fields(A& a, Ref<A, FileCoverage> file) {
  a.required("path", file.path);
  a.always("events", file.events);
  a.always("allocations", file.allocations);
}

template <class A>
void fields(A& a, Ref<A, Unreached> call) {
  fields(a, call.at);
  a.always("api", call.api);
  a.always("reason", call.reason);
}

template <class A>
void fields(A& a, Ref<A, Coverage> coverage) {
  a.always("complete", coverage.complete);
  a.always("files", coverage.files);
  a.always("gaps", coverage.gaps);
  a.always("unreached", coverage.unreached);
  a.always("inactive", coverage.inactive);
  a.always("approximations", coverage.approximations);
  a.ifSet("sections", coverage.sections);
  a.ifSet("lists_suspects", coverage.listsSuspects);
  a.ifSet("reads_rust", coverage.readsRust);
  a.ifSet("has_formulas", coverage.hasFormulas);
  a.ifSet("shared_structs", coverage.sharedStructs);
}

template <class A>
void fields(A& a, Ref<A, FileRead> file) {
  a.required("path", file.path);
  a.always("bytes", file.bytes);
}

template <typename A>
void fields(A& a, Ref<A, Dependency> dependency) {
  a.required("name", dependency.name);
  a.always("version", dependency.version);
  a.always("origin", dependency.origin);
}

/// The part of the map that `lint` prints too.
template <class A>
void findingFields(A& a, Ref<A, Map> map) {
  a.always("findings", map.findings);
  a.always("accepted", map.accepted);
  a.always("coverage", map.coverage);
  a.always("warnings", map.warnings);
}

template <class A>
void fields(A& a, Ref<A, Map> map) {
  a.always("tool_version", map.toolVersion);
  a.always("profile", map.profile);
  a.always("unit", map.unit);
  a.always("scenario", map.scenario);
  a.always("device", map.device);
  a.ifSet("card_memory", map.cardMemory);
  a.ifSet("is_for_amd", map.isForAmd);
  a.ifSet("timings", map.timings);
  a.always("dependencies", map.dependencies);
  a.always("files_read", map.filesRead);
  a.always("guarded_locks", map.guardedLocks);
  a.always("missing_locks", map.missingLocks);
  a.always("inputs", map.inputs);
  a.always("entries", map.entries);
  a.always("regions", map.regions);
  a.required("events", map.events);
  a.ifSet("requests", map.requests);
  a.always("peak", map.peak);
  a.always("foreign", map.foreign);
  a.ifSet("allow_comments", map.allowComments);
  a.ifSet("formulas", map.formulas);
  a.ifSet("globals", map.globals);
  findingFields(a, map);
}

}  // namespace vramscope::json
