// Numeric functions that sizes pass through. Known arguments give a number, others a formula.

#include <llvm/ADT/bit.h>

#include <bit>
#include <cmath>

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value formula(ModelContext& context, const Call& call) {
  llvm::StringRef name = memberName(context, call);
  name.consume_front("__builtin_");
  if (llvm::any_of(call.arguments, [](Value one) { return one->points || one->isMarker(); }))
    return context.inputs.unknown(call.node, call.callee.result);
  return context.terms.apply(name.str(), call.arguments,
                             Scalar::of(context.program.type(call.callee.result)));
}

bool allKnown(const Call& call) {
  return !call.arguments.empty() &&
         llvm::all_of(call.arguments, [](Value one) { return one->isKnown(); });
}

template <auto kFunction>
Value real(ModelContext& context, const Call& call) {
  if (!allKnown(call)) return formula(context, call);
  const Scalar type = Scalar::of(context.program.type(call.callee.result));
  const double result = kFunction(call.arguments.front()->real(), call.arguments.back()->real());
  return context.terms.cast(context.terms.real(result, type.kind == Scalar::Float ? type : kDouble),
                            type);
}

/// `kFunction` gets the argument's bits, and how many it has.
template <auto kFunction>
Value bits(ModelContext& context, const Call& call) {
  if (!allKnown(call)) return formula(context, call);
  const Scalar type{Scalar::Unsigned, call.arguments[0]->type.bits};
  return context.terms.constant(
      kFunction(static_cast<uint64_t>(type.wrap(call.arguments[0]->number())), type.bits), kInt);
}

template <auto kTest>
Value classify(ModelContext& context, const Call& call) {
  return allKnown(call)
             ? context.terms.constant(kTest(call.arguments[0]->real()) ? 1 : 0,
                                      Scalar::of(context.program.type(call.callee.result)))
             : nullptr;
}

Value swapBytes(ModelContext& context, const Call& call) {
  if (!allKnown(call)) return formula(context, call);
  const Scalar type = call.arguments[0]->type;
  const uint64_t swapped = llvm::byteswap(static_cast<uint64_t>(call.arguments[0]->number()));
  return context.terms.constant(swapped >> (kSize.bits - type.bits), type);
}

Value absolute(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Value value = call.arguments[0];
  const Value zero = terms.constant(0, value->type);
  return terms.choice(terms.less(value, zero), terms.subtract(zero, value), value);
}

}  // namespace

void addMathModels(ModelTable& table) {
  auto addReal = [&](llvm::StringRef name, Model model) {
    addModels(table, name, {"", "f", "l"}, model);
  };
  addReal("ceil", real<[](double x, double) { return std::ceil(x); }>);
  addReal("floor", real<[](double x, double) { return std::floor(x); }>);
  addReal("trunc", real<[](double x, double) { return std::trunc(x); }>);
  for (const char* name : {"round", "lround", "llround"})
    addReal(name, real<[](double x, double) { return std::round(x); }>);
  for (const char* name : {"rint", "lrint", "nearbyint"})
    addReal(name, real<[](double x, double) { return std::rint(x); }>);
  addReal("sqrt", real<[](double x, double) { return std::sqrt(x); }>);
  addReal("cbrt", real<[](double x, double) { return std::cbrt(x); }>);
  addReal("log", real<[](double x, double) { return std::log(x); }>);
  addReal("log2", real<[](double x, double) { return std::log2(x); }>);
  addReal("log10", real<[](double x, double) { return std::log10(x); }>);
  addReal("exp", real<[](double x, double) { return std::exp(x); }>);
  addReal("exp2", real<[](double x, double) { return std::exp2(x); }>);
  addReal("fabs", real<[](double x, double) { return std::fabs(x); }>);
  addReal("pow", real<[](double x, double y) { return std::pow(x, y); }>);
  addReal("fmod", real<[](double x, double y) { return std::fmod(x, y); }>);
  addReal("fmin", real<[](double x, double y) { return std::fmin(x, y); }>);
  addReal("fmax", real<[](double x, double y) { return std::fmax(x, y); }>);
  addReal("ldexp", real<[](double x, double y) { return x * std::exp2(y); }>);

  table["isfinite"] = classify<[](double x) { return std::isfinite(x); }>;
  table["isnan"] = classify<[](double x) { return std::isnan(x); }>;

  auto addBits = [&](llvm::StringRef name, Model model) {
    addModels(table, name, {"", "l", "ll"}, model);
  };
  addBits("popcount", bits<[](uint64_t x, int) { return std::popcount(x); }>);
  addBits("clz",
          bits<[](uint64_t x, int width) { return width - static_cast<int>(std::bit_width(x)); }>);
  addBits("ctz", bits<[](uint64_t x, int width) { return std::min(std::countr_zero(x), width); }>);
  addBits("ffs", bits<[](uint64_t x, int) { return x == 0 ? 0 : std::countr_zero(x) + 1; }>);
  addModels(table, "", {"bswap16", "bswap32", "bswap64", "ntohl", "ntohs", "htonl", "htons"},
            swapBytes);
  addModels(table, "", {"abs", "labs", "llabs"}, absolute);
}

}  // namespace vramscope
