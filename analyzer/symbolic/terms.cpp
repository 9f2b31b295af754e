#include "analyzer/symbolic/terms.h"

#include <llvm/Support/xxhash.h>

#include <array>
#include <bit>
#include <charconv>

namespace vramscope {
namespace {

constexpr uint32_t kMaxWeight = 1U << 20U;
constexpr size_t kMaxDataChoices = 64;

}  // namespace

std::string toString(Wide value) {
  return value < 0 ? "-" + std::to_string(static_cast<uint64_t>(-value))
                   : std::to_string(static_cast<uint64_t>(value));
}

std::string toString(double value) {
  std::array<char, 32> text{};
  const std::string shortest(text.data(), std::to_chars(text.begin(), text.end(), value).ptr);
  return shortest.find_first_of(".en") == std::string::npos ? shortest + ".0" : shortest;
}

Scalar Scalar::of(const ir::Type& type) {
  const auto bits = static_cast<uint8_t>(std::clamp<uint64_t>(type.size, 1, 8) * 8);
  switch (type.kind) {
    case ir::TypeKind::Bool: return kBool;
    case ir::TypeKind::Signed: return {Signed, bits};
    case ir::TypeKind::Unsigned: return {Unsigned, bits};
    case ir::TypeKind::Float: return type.size > sizeof(double) ? kLongDouble : Scalar{Float, bits};
    default: return kSize;
  }
}

Wide Scalar::wrap(Wide value) const {
  if (kind == Bool) return value != 0 ? 1 : 0;
  const Wide span = Wide{1} << bits;
  value &= span - 1;
  return value > max() ? value - span : value;
}

std::string Scalar::name() const {
  if (kind == Bool) return "bool";
  if (kind == Float) return *this == kLongDouble ? "long double" : bits > 32 ? "double" : "float";
  return (kind == Signed ? "int" : "uint") + std::to_string(bits);
}

double Term::real() const {
  return isConstant() ? static_cast<double>(number()) : std::bit_cast<double>(bare->value);
}

Value Terms::intern(const Term& term) {
  // The table's order is never looked at, so addresses may go into the hash.
  auto bits = [](Value part) { return static_cast<uint64_t>(reinterpret_cast<uintptr_t>(part)); };
  uint64_t hash = uint64_t{term.narrowing} << 32U | static_cast<uint64_t>(term.form) << 24U |
                  static_cast<uint64_t>(term.op) << 16U | uint64_t{term.type.kind} << 8U |
                  term.type.bits;
  for (const uint64_t part : {static_cast<uint64_t>(term.value), bits(term.a), bits(term.b),
                              uint64_t{term.object} << 32U | term.when.id()})
    hash = std::rotl(hash * 0x9E3779B97F4A7C15ULL, 29) ^ part;
  hash *= 0x9E3779B97F4A7C15ULL;
  for (uint64_t at = hash >> 36U;; ++at) {
    const Slot& slot = interned_[at & (interned_.size() - 1)];
    const Value known = slot.term;
    if (known == nullptr) return insert(term, hash);
    if (slot.hash == hash && known->form == term.form && known->value == term.value &&
        known->a == term.a && known->b == term.b && known->type == term.type &&
        known->op == term.op && known->object == term.object && known->when == term.when &&
        known->narrowing == term.narrowing)
      return known;
  }
}

Value Terms::make(const Term& term) {
  if (termCount_ > mostTerms_) throw BudgetExceeded("it computes too many distinct values");
  Term* made = new (arena_) Term(term);
  made->id = ++termCount_;
  for (const Value part : {term.a, term.b}) {
    if (part == nullptr) continue;
    made->weight = std::min(made->weight + part->weight, kMaxWeight);
    made->varies |= part->varies;
    made->fromData |= part->fromData;
    made->dataChoices = std::max(made->dataChoices, part->dataChoices);
  }
  if (const Cond usual = term.when.withoutFault(); usual.isOnData()) {
    made->fromData = true;
    made->dataChoices = std::max<size_t>(made->dataChoices, logic_.sizeOf(usual, kMaxDataChoices));
  }
  made->points = term.form == Form::Address || term.form == Form::Function ||
                 (term.form == Form::Choice && (term.a->points || term.b->points));
  if (made->bare == nullptr) made->bare = made;
  made->low = made->bare->low;
  made->high = made->bare->high;
  return made;
}

Value Terms::insert(const Term& term, uint64_t hash) {
  const Value made = make(term);
  auto place = [&](Slot slot) {
    uint64_t at = slot.hash >> 36U;
    while (interned_[at & (interned_.size() - 1)].term != nullptr) ++at;
    interned_[at & (interned_.size() - 1)] = slot;
  };
  if (++internedCount_ > interned_.size() / 2)
    for (const Slot& slot : std::exchange(interned_, std::vector<Slot>(interned_.size() * 4)))
      if (slot.term != nullptr) place(slot);
  place({hash, made});
  return made;
}

Value Terms::show(Term shown, Value bare) {
  shown.bare = bare;
  shown.type = bare->type;
  return intern(shown);
}

Value Terms::constant(Wide value, Scalar type) {
  if (type.kind == Scalar::Float) return real(static_cast<double>(value), type);
  value = type.wrap(value);
  const auto bits = static_cast<int64_t>(value);
  Value& recent = recentConstants_[(static_cast<uint64_t>(bits) * 131 + type.bits + type.kind) *
                                       0x9E3779B97F4A7C15ULL >>
                                   54U];
  if (recent == nullptr || recent->value != bits || recent->type != type)
    recent = intern({.type = type, .value = bits, .low = value, .high = value});
  return recent;
}

Value Terms::real(double value, Scalar type) {
  if (type.bits <= 32) value = static_cast<float>(value);
  return intern({.form = Form::Real, .type = type, .value = std::bit_cast<int64_t>(value)});
}

Value Terms::address(ObjectId object, int64_t offset, Value variable) {
  const Term term{.form = Form::Address,
                  .object = object,
                  .value = offset,
                  .a = variable,
                  .low = 1,
                  .high = kSize.max()};
  if (variable != nullptr) return intern(term);
  if (object >= firstAddresses_.size()) firstAddresses_.resize(object + 1);
  for (Value& known : firstAddresses_[object]) {
    if (known == nullptr) known = make(term);
    if (known->value == offset) return known;
  }
  return intern(term);
}

Value Terms::symbol(Symbol symbol, Scalar type) {
  return this->symbol(std::move(symbol), type, type.min(), type.max());
}

Value Terms::symbol(Symbol symbol, Scalar type, Wide low, Wide high) {
  symbol.term = make({.form = Form::Symbol,
                      .type = type,
                      .value = static_cast<int64_t>(symbols_.size()),
                      .varies = symbol.witness != nullptr,
                      .fromData = !isGiven(symbol.source),
                      .low = low,
                      .high = high});
  return symbols_.emplace_back(std::move(symbol)).term;
}

Value Terms::named(Name name, Value value) {
  const auto [entry, isNew] = nameIds_.try_emplace({name.site, value}, names_.size());
  if (isNew) names_.push_back(std::move(name));
  const Value result =
      show({.form = Form::Named, .narrowing = value->narrowing, .value = entry->second, .a = value},
           value->bare);
  if (result->type == kBool && result->is(Form::Choice)) label(truth(result), result);
  return result;
}

Value Terms::apply(const std::string& function, llvm::ArrayRef<Value> arguments, Scalar type,
                   uint64_t instance) {
  const auto [entry, isNew] =
      nameIds_.try_emplace({llvm::xxh3_64bits(function) + instance, nullptr}, names_.size());
  if (isNew) names_.push_back({function, {}, 0});
  return applyNamed(entry->second, arguments, type);
}

Value Terms::applyNamed(uint32_t name, llvm::ArrayRef<Value> arguments, Scalar type) {
  Value bare = nullptr;
  Value shown = nullptr;
  for (const Value argument : llvm::reverse(arguments)) {
    bare = intern({.form = Form::Arguments, .a = argument->bare, .b = bare});
    shown = show({.form = Form::Arguments, .a = argument, .b = shown}, bare);
  }
  return show({.form = Form::Apply, .value = name, .a = shown}, intern({.form = Form::Apply,
                                                                        .type = type,
                                                                        .value = name,
                                                                        .a = bare,
                                                                        .low = type.min(),
                                                                        .high = type.max()}));
}

Value Terms::withNarrowing(Value value, uint32_t narrowing) {
  if (value->narrowing == narrowing || value->points) return value;
  if (narrowing == 0 && value->form == Form::Symbol) return value->bare;
  Term marked = *value;
  marked.narrowing = narrowing;
  marked.weight = 1;
  return intern(marked);
}

Value Terms::bareChoice(Cond when, Value a, Value b) {
  // Where one side of a nested choice repeats the other value, one choice is enough.
  if (a->form == Form::Choice && (a->b == b || a->a == b))
    return a->b == b ? bareChoice(when & a->when, a->a, b) : bareChoice(when & ~a->when, a->b, b);
  if (b->form == Form::Choice && (b->a == a || b->b == a))
    return b->a == a ? bareChoice(when | b->when, a, b->b) : bareChoice(when | ~b->when, a, b->a);
  if (a->form == Form::Choice && a->when == when) a = a->a;
  if (b->form == Form::Choice && b->when == when) b = b->b;
  if (when.isTrue() || a == b) return a;
  if (when.isFalse()) return b;
  const Scalar type = a->form == Form::Undefined ? b->type : a->type;
  if (type == kBool && a->form != Form::Undefined && b->form != Form::Undefined &&
      !(a->isConstant() && b->isConstant()))
    return boolean((when & truth(a)) | (~when & truth(b)));
  if (a->id > b->id) return bareChoice(~when, b, a);
  const bool numbers = a->form != Form::Undefined && b->form != Form::Undefined;
  return intern({.form = Form::Choice,
                 .type = type,
                 .when = when,
                 .a = a,
                 .b = b,
                 .low = numbers ? std::min(a->low, b->low) : type.min(),
                 .high = numbers ? std::max(a->high, b->high) : type.max()});
}

Value Terms::choice(Cond when, Value a, Value b) {
  if (when.isTrue() || a == b || b->form == Form::Absent) return a;
  if (when.isFalse() || a->form == Form::Absent) return b;
  const Value bare = bareChoice(when, a->bare, b->bare);
  if (bare == a->bare) return a;
  if (bare == b->bare) return b;
  if ((a == a->bare && b == b->bare) || bare->type == kBool || bare->points) return bare;
  return show({.form = Form::Choice,
               .narrowing = std::max(a->narrowing, b->narrowing),
               .when = when,
               .a = a,
               .b = b},
              bare);
}

Value Terms::latest(llvm::ArrayRef<Case> writes, Cond care) {
  llvm::SmallVector<Case, 4> options;
  Value result = nullptr;
  for (const Case& write : llvm::reverse(writes)) {
    if (care.implies(write.when)) {
      result = resolve(write.value, care);
      break;
    }
    if (care.excludes(write.when)) continue;
    options.push_back({write.when.given(care), write.value->is(Form::Choice)
                                                   ? resolve(write.value, care & write.when)
                                                   : write.value});
    // Conjunctions with a path are dear, and one plain value that is left needs none.
    if (const Case& oldest = writes.front();
        &write == &oldest + 1 && oldest.when.isTrue() && !oldest.value->is(Form::Choice)) {
      result = oldest.value;
      break;
    }
    care &= ~write.when;
  }
  if (result == nullptr) result = marker(Form::Absent);
  for (const Case& option : llvm::reverse(options))
    result = choice(option.when, option.value, result);
  return result;
}

}  // namespace vramscope
