// What a summary does to host memory.

#include <llvm/ADT/SmallSet.h>

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/c_globals.h"

namespace vramscope {
namespace {

using ir::Kind;
using Targets = Binding::Targets;

/// A pointer with more targets than these becomes one that is not known.
constexpr size_t kMaxTargets = 4;
constexpr uint64_t kStepsForAliases = 16;  ///< For each pair of objects.

/// The labels outside a statement that it jumps to.
llvm::SmallSetVector<int64_t, 2> labelsLeftFor(const Program& program, ir::NodeId code) {
  llvm::SmallSetVector<int64_t, 2> labels;
  llvm::SmallVector<int64_t> own;
  forEachNode(program, code, [&](const ir::Node& node) {
    if (node.kind == Kind::Goto) labels.insert(node.value);
    if (node.kind == Kind::Label) own.push_back(node.value);
  });
  labels.set_subtract(own);
  return labels;
}

/// Whether the library's function makes text of what it is given, and asks the system nothing.
bool makesText(const Program& program, const Call& call) {
  return program.facts(call.id).family == Family::String ||
         program.familyOf(program.type(call.callee.result)) == Family::String;
}

bool isFew(const Targets& targets) {
  return !targets.mayBeNew && !targets.mayBeForeign &&
         targets.places.size() + targets.functions.size() <= kMaxTargets;
}

/// The arguments of a call, after the hidden ones.
llvm::SmallVector<Value> valuesOf(const Call& call) {
  llvm::SmallVector<Value> values;
  for (const Value hidden : {call.place, call.self})
    if (hidden != nullptr) values.push_back(hidden);
  llvm::append_range(values, call.arguments);
  return values;
}

}  // namespace

SummaryEngine::Application SummaryEngine::bind(const ir::Node& site, const Summary& summary,
                                               const llvm::ArrayRef<Value>* arguments,
                                               Source source) {
  const auto root = [&](const Referent& referent) {
    if (referent.kind == Referent::Kind::Handled) {
      Value any = terms_.nothing();
      for (const PathState::Thrown& one :
           flow_.handling().empty() ? llvm::ArrayRef<PathState::Thrown>() : flow_.handling().back())
        any = terms_.choice(one.when, one.object, any);
      return any;
    }
    return referent.kind == Referent::Kind::Global ? globals_.address(referent.id)
                                                   : stack_.top().slots[referent.id];
  };
  Binding binding(summary, terms_, store_, inputs_, budget_, flow_.path(), root, arguments);
  Application use{site, summary, source};
  // What is stored, and what it takes the place of, is what an unknown pointer may now be.
  Targets overwritten;
  const Call* skipped = inputs_.skippedCall();
  const bool isText =
      source == Source::System && skipped != nullptr && makesText(program_, *skipped);
  llvm::SmallSet<Content, 4> writtenEverywhere;
  for (const Write& write : summary.writes) {
    const bool isRepeated = binding.isEverything(write.to.to) && !write.isOutput &&
                            !writtenEverywhere.insert(write.content).second;
    const Targets& places = use.written.emplace_back(isRepeated ? Targets() : binding.of(write.to));
    budget_.charge(places.places.size() / Store::kValuesPerStep);
    if (write.content < Content::Pointer || source == Source::Unseen || isText ||
        binding.isCoarse())
      continue;
    const Offsets words =
        Offsets::every(kPointerBytes, std::max<int64_t>(write.bytes / kPointerBytes, 1));
    for (const Binding::Target& place : places.all()) {
      const Binding::Target each{place.address, place.at + words, place.when};
      if (write.content == Content::Pointer && place.at.isExact() && source == Source::Lost) {
        Targets one;
        one.add(each);
        if (Targets held = binding.load(one); isFew(held)) {
          use.newPointers[{place.address, place.at.first}] = std::move(held);
          continue;
        }
      }
      overwritten.add(each);
    }
  }
  Targets aliased = binding.isCoarse() ? binding.heldByNew() : binding.load(overwritten);
  use.isDerived = store_.derivations().isKept() && (source != Source::System || isText);
  if (use.isDerived)
    for (const Write& read : summary.reads) {
      // A run that widens cannot afford to follow pointers for this.
      if (budget_.isWidening() && read.to.to->kind != Referent::Kind::Slot) continue;
      if (binding.isEverything(read.to.to)) continue;
      const Targets places = binding.of(read.to);
      for (const Binding::Target& place : places.all())
        use.reads
            .emplace_back(
                store_.reading(place.address->object, binding.offsetsOf(place), read.bytes))
            .load = read.accumulator;
    }
  bool exposesEverything = false;
  for (const Write& write : summary.exposed)
    use.exposed.push_back(binding.isEverything(write.to.to) &&
                                  std::exchange(exposesEverything, true)
                              ? Targets()
                              : binding.of(write.to));
  for (const auto [how, pointers] : llvm::enumerate(summary.uses))
    if (how != Summary::kConstructed) use.uses[how] = binding.of(pointers);
  if (store_.racing() != nullptr && history_.threads.size() > 1) noteSharedPointers(use, binding);
  for (const Summary::Use how : {Summary::kReturned, Summary::kThrown}) aliased.add(use.uses[how]);
  if (aliased.mayBeNew && source == Source::Lost) aliased.add(binding.heldByNew());
  if (aliased.places.empty() && (!aliased.mayBeNew || source != Source::Lost)) return use;
  llvm::SetVector<ObjectId> known;
  for (const Binding::Target& target : aliased.all()) known.insert(target.address->object);
  use.aliasSet = store_.makeAliasSet(known.getArrayRef());
  // Later writes to any of them are told to the others.
  if (const uint64_t members = memory_.aliasSet(use.aliasSet).known.size(); !budget_.isLow())
    budget_.charge(std::min(kStepsForAliases * members * members,
                            budget_.limits().runSteps + 1 - budget_.steps()));
  return use;
}

void SummaryEngine::noteSharedPointers(Application& use, Binding& binding) {
  Pointers stored;
  for (const Link& link : use.summary.links) stored.add(link.to);
  const Targets targets = binding.of(stored);
  for (const Binding::Target& target : targets.all()) use.stored.push_back(target.address);
  if (!threads_.onSpawnedThread()) return;
  llvm::SmallDenseSet<const Referent*> seen;
  const auto note = [&](const Referent* referent) {
    for (; referent->from != nullptr && seen.insert(referent).second; referent = referent->from) {
      if (referent->from->kind == Referent::Kind::Slot) continue;
      const Targets holders = binding.of(
          Pointer{referent->from,
                  referent->kind == Referent::Kind::Loaded ? referent->at : Offsets::any()});
      for (const Binding::Target& holder : holders.all())
        if (store_.isShared(holder.address->object))
          store_.races().writeThrough(holder.address->object, binding.offsetsOf(holder));
    }
  };
  for (const Write& write : use.summary.writes) note(write.to.to);
}

DerivationId SummaryEngine::derive(const Application& use, FunctionId id, ir::NodeId code,
                                   const llvm::ArrayRef<Value>* arguments) {
  Derivations& derivations = store_.derivations();
  if (!use.isDerived) return 0;
  Derivation derivation{id, code};
  llvm::append_range(derivation.slots,
                     arguments != nullptr ? *arguments : llvm::ArrayRef(stack_.top().slots));
  llvm::copy_if(use.reads, std::back_inserter(derivation.reads),
                std::not_fn(std::mem_fn(&Reading::isEmpty)));
  if (use.source == Source::System)
    for (const Value value : derivation.slots)
      if (!value->points ||
          (value->form == Form::Address && memory_[value->object].storage == Storage::Literal))
        derivation.values.push_back({flow_.path(), value});
  return code == 0 && derivation.reads.empty() && derivation.values.empty()
             ? derivations.ofUnseenCode()
             : derivations.add(std::move(derivation));
}

bool SummaryEngine::mayReturn(ir::NodeId code) {
  const auto [known, isNew] = mayReturn_.try_emplace(code);
  bool& returns = known->second;
  if (isNew)
    forEachNode(program_, code,
                [&](const ir::Node& node) { returns |= node.kind == Kind::Return; });
  return returns;
}

Cond SummaryEngine::perhaps(const std::string& name) {
  return terms_.truth(terms_.symbol({.name = name, .source = Source::Derived}, kBool));
}

Value SummaryEngine::anyOf(const Targets& targets) {
  if (!isFew(targets)) return nullptr;
  llvm::SmallVector<Value> values(targets.functions.getArrayRef());
  for (const auto [address, at, when] : targets.all()) {
    // A pointer that has moved within an object stands for every place that it may be at.
    if (!at.isExact() && targets.places.size() > 1 &&
        llvm::any_of(targets.all(), [&](const Binding::Target& other) {
          return other.address == address && other.at != at && other.at.includes(at);
        }))
      continue;
    const Value start = terms_.advance(address, at.first);
    const Symbol index{.name = "offset", .source = Source::Derived};
    values.push_back(
        at.isExact() ? start
                     : terms_.advance(start,
                                      at.isBounded() ? terms_.symbol(index, kLong, 0, at.count - 1)
                                                     : terms_.symbol(index, kLong),
                                      at.stride));
  }
  if (targets.mayBeNull) values.push_back(terms_.size(0));
  if (values.empty()) return nullptr;
  Value any = values.pop_back_val();
  for (const Value other : values) any = terms_.choice(perhaps("another target"), other, any);
  return any;
}

void SummaryEngine::applyWrite(const Application& use, const Write& write,
                               const Binding::Target& target, Value marker) {
  const ObjectId id = target.address->object;
  const Object& object = memory_[id];
  if (Store::isSpelled(object) && write.content == Content::Numbers)
    store_.havocCopiesOf(id, marker);
  if (!isWritable(object)) return;
  if (write.content >= Content::Pointer)
    store_.publish(id, Store::offsetsOf(target.address->value, target.address->a) + target.at,
                   use.stored);
  Offsets at = target.at;
  if (write.isOutput && at.count == Offsets::kInArray && at.stride == write.bytes) {
    const Offsets within = store_.confined(id, Offsets{target.address->value} + at);
    const bool isArray =
        object.isArray ? (target.address->value + at.first) % write.bytes == 0 &&
                             (object.storage != Storage::External || write.bytes <= kPointerBytes)
                       : within.isBounded();
    if (!isArray) at = {at.first};
  }
  // Only its initialiser writes a constant.
  const Referent& named = *write.to.to;
  const ir::Global* global =
      named.kind == Referent::Kind::Global ? program_.findGlobal(named.id) : nullptr;
  const llvm::SaveAndRestore changer(
      store_.changer(),
      std::min(store_.changer(),
               global != nullptr && global->isConst ? Changer::Once : Changer::Call));
  flow_.when(target.when, [&] {
    if (applyRanges(use, write, target, marker)) return;
    if (!at.isExact()) {
      const Offsets all = Store::offsetsOf(target.address->value, target.address->a) + at;
      return store_.havocAt(id, store_.confined(id, all), write.bytes, write.content, marker);
    }
    const Value address = terms_.advance(target.address, at.first);
    const auto choices = use.newPointers.find({target.address, at.first});
    const Value chosen = write.content == Content::Pointer && choices != use.newPointers.end()
                             ? anyOf(choices->second)
                             : nullptr;
    if (chosen != nullptr)
      store_.store(address, chosen);
    else
      store_.havoc(address, write.bytes, marker);
  });
}

void SummaryEngine::applyWrites(const Application& use) {
  const Summary& summary = use.summary;
  forgetErrno(models_, use.site);
  if ((summary.fileUses & Summary::kMovesDescriptors) != 0) models_.files.loseDescriptors();
  if ((summary.fileUses & Summary::kChangesFiles) != 0) models_.files.noteChange();
  if (!summary.writes.empty()) {
    const Value marker = inputs_.havocMarker(use.site, use.source, use.aliasSet);
    const Value number = inputs_.havocMarker(use.site, use.source);
    // What an algorithm leaves in an array is data, and no answer of the system that could be a
    // failure.
    const Value data = use.isAlgorithm ? inputs_.havocMarker(use.site, Source::Unseen) : number;
    // Many writes may come to one place. A choice among pointers is made first, so that a wider
    // write to its place replaces it.
    std::set<std::tuple<Value, Offsets, int64_t, Content, bool, uint32_t>> done;
    store_.inBatch([&] {
      for (const bool choices : {true, false})
        for (const auto [write, targets] : llvm::zip(summary.writes, use.written))
          for (const Binding::Target& target : targets.all())
            if (choices == (write.content == Content::Pointer) &&
                (target.at.isExact() ||
                 done.emplace(target.address, target.at,
                              target.at == Offsets::any() ? 1 : write.bytes, write.content,
                              write.isOutput, target.when.id())
                     .second))
              applyWrite(use, write, target,
                         write.content >= Content::Pointer ? marker
                         : target.at.isExact()             ? number
                                                           : data);
    });
    budget_.spend(summary.writes.size() + done.size());
    if (use.source == Source::Lost &&
        llvm::any_of(use.written, std::mem_fn(&Targets::mayBeForeign)))
      store_.havocExposed(number);
  }
  // A library for the host alone is taken to keep no pointer into an array of numbers.
  const bool isHostOnly = !summary.exposed.empty() &&
                          workspace_.firstGapAmong(summary.unseen.getArrayRef()) == kNoFunction;
  for (const auto [write, targets] : llvm::zip(summary.exposed, use.exposed))
    for (const Binding::Target& target : targets.all()) {
      const ObjectId id = target.address->object;
      const Offsets at = Store::offsetsOf(target.address->value, target.address->a) + target.at;
      const Offsets within = store_.confined(id, at);
      const bool isArray = at != Offsets::any() &&
                           (memory_[id].isArray || within != at || write.bytes > kPointerBytes);
      if (!isArray || !isHostOnly) store_.expose(id, within, write.bytes);
    }
}

Value SummaryEngine::resultOf(const Application& use, ir::TypeId type) {
  if (!program_.type(type).isAddress()) return inputs_.unknown(use.site, type, use.source);
  if (const Value any = anyOf(use.uses[Summary::kReturned])) return any;
  return inputs_.unknown(use.site, type, use.source, use.aliasSet);
}

Value SummaryEngine::applyToCall(const Call& call, llvm::ArrayRef<Value> values, PathId path,
                                 Shortcut reason) {
  const Summary& summary = workspace_.summaries->ofFunction(call.id);
  const std::string& name = program_.text(call.callee.name);
  if (summary.has(Summary::kCallsCuda)) budget_.liftAllowance();
  Application use = bind(call.node, summary, &values);
  const CallBound bound = findRanges(use, call.id, values);
  if (const ir::Node& cause = program_.node(bound.unbounded); bound.unbounded != 0)
    recorder_.approximate(path, reason, Bias::Under,
                          name + " was not run, and the size or the count at " +
                              program_.text(cause.at.file) + ":" + llvm::Twine(cause.at.line) +
                              " has no bound");
  else
    recorder_.approximate(path, reason, Bias::Wider,
                          name + " was not run; its summary was applied");
  if (!summary.sites.empty()) listElsewhere(call, reason);

  const auto scope = store_.derivingFrom(derive(use, call.id, call.callee.body, &values));
  noteMemory(use, bound);
  const Value result = applyAndReturn(use, name, call.place, call.callee.result);
  if (call.callee.noReturn && !flow_.isDead()) recorder_.halt(call.node, true);
  return flow_.isDead() ? terms_.nothing() : result;
}

Value SummaryEngine::applyAndReturn(const Application& use, const std::string& subject, Value place,
                                    ir::TypeId result) {
  if (place != nullptr)
    store_.havoc(place, static_cast<int64_t>(program_.type(result).dataSize),
                 inputs_.havocMarker(use.site, Source::Lost, use.aliasSet));
  applyWrites(use);
  applyControl(use, subject);
  if (flow_.isDead()) return terms_.nothing();
  return place != nullptr ? place : resultOf(use, result);
}

Value SummaryEngine::applyOutOfFocus(const Call& call, llvm::ArrayRef<Value> values) {
  for (const ir::StringId link : workspace_.focus->counters.lookup(stack_.pathTo(call.node)))
    store_.havoc(call.node, globals_.address(link), kWholeObject, Source::Lost);
  Application use = bind(
      call.node, workspace_.summaries->ofDeclaration(call.id, values.size(), call.nodes), &values);
  for (Targets& targets : use.exposed) targets = {};
  for (Targets& targets : use.written)
    targets.places.remove_if([&](const auto& place) {
      const ObjectId id = place.second.address->object;
      return history_.outlivesCall(id, memory_[id]);
    });
  if (call.place != nullptr)
    store_.havoc(call.node, call.place,
                 static_cast<int64_t>(program_.type(call.callee.result).dataSize), Source::Lost);
  applyWrites(use);
  return call.place != nullptr ? call.place : resultOf(use, call.callee.result);
}

Value SummaryEngine::applyToDeclaration(const Call& call, Source source) {
  const llvm::SmallVector<Value> values = valuesOf(call);
  const Summary*& summary = declarations_[{call.id, call.nodes.data()}];
  if (summary == nullptr || call.nodes.empty())
    summary = call.callee.body != 0
                  ? &workspace_.summaries->ofFunction(call.id)
                  : &workspace_.summaries->ofDeclaration(call.id, values.size(), call.nodes);
  const llvm::ArrayRef<Value> arguments(values);
  Application use = bind(call.node, *summary, &arguments, source);
  const auto scope = store_.derivingFrom(derive(use, call.id, call.callee.body, &arguments));
  use.isAlgorithm = source == Source::System && !call.callee.isExternC && call.self == nullptr;
  const ir::Type& result = program_.type(call.callee.result);
  // A record that the C library returns is one of its own.
  const bool lendsRecord =
      call.callee.isExternC && !program_.type(result.element).isNumber() && result.element != 0;
  if (call.place != nullptr)
    store_.havoc(call.node, call.place, static_cast<int64_t>(result.size), source);
  applyWrites(use);
  applyLaunches(use);
  applyLater(use);
  if (!summary->unseen.empty()) applyUnseenCode(call.node);

  if (call.place != nullptr) return call.place;
  // `a += b` and the like return their object.
  if (call.self != nullptr && result.kind == ir::TypeKind::Reference &&
      result.element == call.callee.owner)
    return call.self;
  if (lendsRecord) use.aliasSet = 0;
  const Value returned = resultOf(use, call.callee.result);
  // The next call may fill the same record again.
  if (lendsRecord && source == Source::System)
    for (const Value address : terms_.addressesIn(returned))
      if (memory_[address->object].storage == Storage::External)
        store_.races().writeLater(address->object);
  return returned;
}

Value SummaryEngine::applyToAnyTarget(const ir::Node& site, llvm::ArrayRef<Value> values,
                                      ir::TypeId result) {
  const Call* stored = inputs_.skippedCall();
  const bool isStored = stored != nullptr && &stored->node == &site &&
                        program_.facts(stored->id).family == Family::Function &&
                        program_.text(stored->callee.member) == "operator()";
  if (!isStored && site.kind != Kind::CallIndirect) return nullptr;
  if (!workspace_.isSealed &&
      (!isStored || workspace_.summaries->openings().admits(stored->callee.owner)))
    return nullptr;
  const llvm::SmallVector<Value> given = isStored ? valuesOf(*stored) : llvm::to_vector(values);
  const Summary& summary =
      isStored ? workspace_.summaries->ofDeclaration(stored->id, given.size(), stored->nodes)
               : workspace_.summaries->ofPointerCall(site.value, given.size());
  if (summary.has(Summary::kCallsCuda) || !summary.sites.empty()) return nullptr;
  recorder_.approximate(site, Shortcut::Skip, Bias::Wider,
                        "the target of this call is not known; the summaries of all that it may be "
                        "were applied");
  const llvm::ArrayRef<Value> arguments(given);
  const Application use = bind(site, summary, &arguments);
  const DerivationId derivation = derive(use, stack_.top().id, program_.idOf(site), nullptr);
  for (const Value value : arguments.take_front(derivation != 0 ? arguments.size() : 0))
    store_.derivations()[derivation].values.push_back({flow_.path(), value});
  const auto scope = store_.derivingFrom(derivation);
  const ir::TypeId made = isStored ? stored->callee.result : result;
  const bool hasPlace = program_.type(made).kind == ir::TypeKind::Record && !given.empty();
  return applyAndReturn(use, "this call", hasPlace ? given.front() : nullptr, made);
}

void SummaryEngine::applyToCallback(const ir::Node& site, FunctionId id) {
  if (program_.function(id).body == 0) return;
  const llvm::ArrayRef<Value> unknown;
  const Application use = bind(site, workspace_.summaries->ofFunction(id), &unknown);
  const auto scope = store_.derivingFrom(derive(use, id, program_.function(id).body, &unknown));
  noteMemory(use, {});
  applyWrites(use);
  applyLaunches(use);
}

void SummaryEngine::applyAtAnyTime(const ir::Node& site, FunctionId id, Value argument) {
  const llvm::ArrayRef<Value> arguments(argument);
  writeLater(bind(site, workspace_.summaries->ofFunction(id), &arguments));
}

void SummaryEngine::applyUnseenCode(const ir::Node& site) {
  const auto scope = store_.derivingFrom(store_.derivations().ofUnseenCode());
  const Value marker = inputs_.havocMarker(site, Source::Lost);
  store_.havocExposed(marker);
  for (const ir::StringId link : globals_.open())
    store_.havocNumbers(globals_.address(link)->object, marker);
}

bool SummaryEngine::needsTurn(const ir::Node& loop) {
  const ir::NodeId id = program_.idOf(loop);
  const auto [known, isNew] = needsTurn_.try_emplace(id);
  if (!isNew) return known->second;
  const Summary& summary = workspace_.summaries->ofStatement(stack_.top().id, id);
  return known->second =
             summary.actions != 0 || (program_.effectsOf(id) & kWaits) != 0 ||
             !summary.sites.empty() || !summary.throws.empty() ||
             workspace_.firstGapAmong(summary.unseen.getArrayRef()) != kNoFunction ||
             llvm::any_of(std::array{Summary::kCalled, Summary::kLocked, Summary::kUnlocked,
                                     Summary::kInitialized, Summary::kConstructed},
                          [&](Summary::Use how) { return !summary.uses[how].empty(); }) ||
             mayReturn(id) || !labelsLeftFor(program_, id).empty();
}

SummaryEngine::Turns SummaryEngine::applyToTurns(const ir::Node& loop) {
  // A turn that returns is the last, and `needsTurn` has it run.
  const ir::NodeId id = program_.idOf(loop);
  const Summary& summary = workspace_.summaries->ofStatement(stack_.top().id, id, mayReturn(id));
  Application use = bind(loop, summary, nullptr);
  findRanges(use, stack_.top().id, stack_.top().slots, id);
  const auto scope = store_.derivingFrom(derive(use, stack_.top().id, id, nullptr));
  noteMemory(use, {});
  applyWrites(use);
  applyLaunches(use);
  runUnseenCode(use);
  applyLater(use);
  Turns turns;
  for (const Reading& read : use.reads)
    turns.touchesGpuMemory |=
        !budget_.isWidening() && memory_[read.object].storage == Storage::Block;
  for (const Targets& targets : use.written)
    for (const Binding::Target& target : targets.all()) {
      const Object& object = memory_[target.address->object];
      turns.touchesGpuMemory |= object.storage == Storage::Block || object.queued;
    }
  for (const auto [write, targets] : llvm::zip(summary.writes, use.written))
    for (const Binding::Target& target : targets.all())
      if (write.accumulator != 0 && target.at.isExact() && target.address->a == nullptr &&
          targets.places.size() == 1)
        turns.sums.emplace_back(terms_.advance(target.address, target.at.first),
                                &program_.node(write.accumulator));
  return turns;
}

void SummaryEngine::applyToStatement(const ir::Node& code) {
  Activation& frame = stack_.top();
  const ir::NodeId id = program_.idOf(code);
  recorder_.approximate(code, Shortcut::Skip, Bias::Wider,
                        "this code was not run; its summary was applied");
  Application use = bind(code, workspace_.summaries->ofStatement(frame.id, id), nullptr);
  findRanges(use, frame.id, frame.slots, id);
  const auto scope = store_.derivingFrom(derive(use, frame.id, id, nullptr));
  CallBound bound;
  // Only a call through a pointer hides an allocation from those who choose to come here.
  if (!use.summary.sites.empty()) {
    bound = {{Span::kOpen, Span::kOpen}, {Span::kOpen, Span::kOpen}};
    recorder_.reportGap(code, GapKind::Budget, "loop",
                        "this code takes too long to run, and may allocate through a pointer");
  }
  noteMemory(use, bound);
  applyWrites(use);
  applyControl(use, "loop");
  for (const int64_t label : labelsLeftFor(program_, id))
    flow_.when(perhaps("the loop jumps"), [&] { frame.jumps[label] |= flow_.suspend(); });
  if (!mayReturn(id)) return;
  flow_.when(perhaps("the loop returns"), [&] {
    frame.results.push_back({flow_.path(), resultOf(use, frame.function->result)});
    frame.returned |= flow_.suspend();
  });
}

}  // namespace vramscope
