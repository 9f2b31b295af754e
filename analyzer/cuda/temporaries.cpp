// The memory that the algorithms of Thrust and CUB need. The copies of keys and values follow from
// the arguments. The state of the tiles also depends on the card and on the compiled kernels, so it
// has bounds; docs/footprint.md holds them against measurements.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

/// A reduction keeps one result for each block: five waves of 16 blocks on up to 200 processors.
constexpr Wide kMostBlocks = 16'000;
/// Beside two values, a block's result may hold two indices.
constexpr Wide kIndexBytes = 16;
/// The state of the tiles takes at most a byte for so many bytes of the widest item,
constexpr Wide kBytesForOne = 16;
/// and a byte for so many items.
constexpr Wide kItemsForOne = 4;
/// A tile of wider items may not fit in shared memory. It then lies in the temporary, twice at
/// most.
constexpr uint64_t kWidestInShared = 64;
constexpr Wide kMostInTile = 1024;
constexpr Wide kOnePassBits = 11;
/// A sort of fewer items may fit one tile, which needs no copy.
constexpr Wide kOneTile = 100'000;

/// What the arguments say of the items.
struct Items {
  Value count = nullptr;                 ///< Null when it is not known.
  bool isExact = true;                   ///< Else `count` is only the most that there are.
  llvm::SmallVector<uint64_t, 4> sizes;  ///< Of the elements of each iterator; 0 if not known.
  uint64_t widest = 0;                   ///< Of all the values that the algorithm sees.
  Wide sortedBits = kSize.bits;          ///< The least that a radix sort looks at.
  bool doubleBuffered = false;
  bool ownAllocator = false;
};

/// Null if it is not known.
Value lengthOf(Terms& terms, const PlainIterator& begin, const PlainIterator& end) {
  const Value length =
      terms.distance(end.position, begin.position,
                     std::max<int64_t>(static_cast<int64_t>(begin.element->size), 1));
  return length != nullptr ? terms.cast(length, kSize) : nullptr;
}

Items itemsOf(ModelContext& context, const Call& call, bool takesScratch) {
  const Program& program = context.program;
  Terms& terms = context.terms;
  Items items{.widest = program.type(call.callee.result).size};
  const size_t ranges =
      llvm::StringRef(program.text(call.callee.member)).starts_with("merge") ? 2 : 1;
  std::optional<PlainIterator> begin;
  llvm::SmallVector<Value, 2> lengths;
  for (size_t i = takesScratch ? 2 : 0; i < call.arguments.size(); ++i) {
    const ir::Type& type = program.type(call.parameterType(i));
    const ir::Type& held = program.type(type.element);
    const llvm::StringRef name = program.text(held.name);
    const llvm::StringRef family = program.text(held.family);
    items.ownAllocator |= name.contains("execute_with_allocator");
    if (type.isNumber()) {
      items.widest = std::max(items.widest, type.size);
      if (!takesScratch || type.kind == ir::TypeKind::Float) continue;
      if (const llvm::StringRef own = program.text(call.callee.slots[call.hidden() + i].name);
          own.ends_with("_bit")) {
        if (own == "end_bit")
          items.sortedBits = call.arguments[i]->low - call.arguments[i - 1]->high;
        continue;
      }
      // No other number that CUB takes means anything beyond the count of the items.
      const Value number = terms.cast(call.arguments[i], kSize);
      if (program.text(call.callee.slots[call.hidden() + i].name) == "num_items" ||
          items.count == nullptr) {
        items.isExact = program.text(call.callee.slots[call.hidden() + i].name) == "num_items";
        items.count = number;
      } else if (!items.isExact) {
        items.count = terms.choice(terms.less(items.count, number), number, items.count);
      }
    } else if (family == "cub::DoubleBuffer") {
      items.doubleBuffered = true;
      items.sizes.push_back(program.type(held.element).size);
    } else if (const auto iterator = type.handle ? std::nullopt : plainIterator(context, call, i)) {
      items.sizes.push_back(iterator->element->size);
      if (takesScratch || items.sizes.size() > 2 * ranges) continue;
      if (items.sizes.size() % 2 == 1)
        begin = iterator;
      else if (const Value length = begin ? lengthOf(terms, *begin, *iterator) : nullptr)
        lengths.push_back(length);
    } else if (family == "thrust::constant_iterator" || family == "thrust::counting_iterator") {
      items.sizes.push_back(program.type(held.element).size);
    } else if (family.contains("iterator")) {
      items.sizes.push_back(0);
    } else {
      items.widest = std::max(items.widest, held.size);
    }
  }
  for (const uint64_t size : items.sizes) items.widest = std::max(items.widest, size);
  if (lengths.size() == ranges)
    items.count = ranges == 1 ? lengths[0] : terms.add(lengths[0], lengths[1]);
  return items;
}

}  // namespace

Value chosenBetween(ModelContext& context, const Call& call, Wide low, Wide high,
                    llvm::ArrayRef<Value> from) {
  const Symbol symbol{.name = "state of " + context.program.text(call.callee.member),
                      .source = Source::Derived,
                      .origin = mix(context.stack.keyOf(call.node), 1),
                      .at = call.node.at,
                      .from = {from.begin(), from.end()}};
  return context.inputs.mint(
      symbol, {.type = kSize, .within = context.terms.symbol(symbol, kSize, low, high)}, {}, {});
}

Value itemCount(ModelContext& context, const Call& call) {
  return itemsOf(context, call, false).count;
}

Value temporaryBytes(ModelContext& context, const Call& call, const Needs& needs) {
  Terms& terms = context.terms;
  const bool takesScratch = context.program.facts(call.id).api->use == LibraryUse::Scratch;
  const Items items = itemsOf(context, call, takesScratch);
  const Wide fixed = kMostBlocks * (2 * Wide{items.widest} + kIndexBytes);
  const bool allKnown = !items.sizes.empty() && !llvm::is_contained(items.sizes, 0);
  // Thrust reduces into the type of its result, and CUB into that of an iterator.
  if (items.ownAllocator || ((needs.perItem || takesScratch) && !allKnown)) return nullptr;
  if (!needs.perItem) return chosenBetween(context, call, takesScratch ? 1 : 0, fixed);
  if (items.count == nullptr) return nullptr;

  Wide copied = needs.arrays > 0 ? items.sizes.front() : 0;
  if (needs.arrays > 1) copied += items.sizes.back();
  if (items.doubleBuffered) copied = 0;
  if (!items.count->isConstant() && context.recorder.keepsEvidence()) {
    const Value state = chosenBetween(context, call, 0, kSize.max(), items.count);
    return takesScratch ? state : terms.add(terms.multiply(items.count, terms.size(copied)), state);
  }
  const Wide count = items.count->high;
  // A radix sort of one pass goes straight into the output.
  const bool copies =
      items.isExact && items.count->low >= kOneTile &&
      std::min<Wide>(items.sizes.front() * CHAR_BIT, items.sortedBits) > kOnePassBits;
  const Wide pair = Wide{items.sizes.front()} + items.sizes.back();
  const Wide spilled =
      items.widest > kWidestInShared
          ? (count + kMostInTile) * (2 * std::max<Wide>(pair, items.widest) + kIndexBytes)
          : 0;
  return chosenBetween(context, call, copies ? items.count->low * copied : (takesScratch ? 1 : 0),
                       std::min(kSize.max(), count * copied + count * items.widest / kBytesForOne +
                                                 count / kItemsForOne + fixed + spilled),
                       items.count);
}

}  // namespace vramscope::cuda
