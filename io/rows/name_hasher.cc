#include "io/rows/name_hasher.h"

#include <algorithm>
#include <array>
#include <bit>

#include "io/base/text.h"
#include "io/rows/feature_hash.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rows/name_hasher.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/chunks-inl.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

constexpr size_t kTileNames = 64;
using TileWords = std::array<uint64_t, kTileNames>;

// These test the last two bytes of a name. `00` and `.0` differ only in the
// bits of kPointOrZero, and both equal kZeroFraction once those are set.
constexpr uint16_t kPointOrZero = 0x1E;
constexpr uint16_t kZeroFraction = 0x303E;
// Likewise, `ue` and `se` in any letter case equal kBooleanEnd once the bits of
// kBooleanEndsDiffer are set.
constexpr uint16_t kBooleanEndsDiffer = 0x2026;
constexpr uint16_t kBooleanEnd = 0x6577;

// Returns a word whose top bytes are `text`, which has at most 8.
constexpr uint64_t AtTop(absl::string_view text) {
  uint64_t word = 0;
  for (const char c : text)
    word = word >> 8 | uint64_t{static_cast<uint8_t>(c)} << 56;
  return word;
}

constexpr uint64_t kTinyNull = AtTop(kNullWords[0]);
constexpr uint64_t kSmallNull = AtTop(kNullWords[1]);
static_assert(kNullWords[0].size() == 2 && kNullWords[1].size() == 4);

constexpr bool IsForCells(NameRule rule) {
  return rule == NameRule::kCell || rule == NameRule::kNullableCell;
}

// A group of up to kTileNames names. With `kOwnSeeds` each has its own seed;
// otherwise all use the first.
template <bool kOwnSeeds>
struct NameTile {
  uint64_t Seed(size_t i) const { return seeds[kOwnSeeds ? i : 0]; }

  const char* const* starts;
  const uint64_t* sizes;
  const uint64_t* seeds;
  size_t count;
  NameRule rule;
  uint64_t* out;
};

HWY_INLINE WordVector SwapBytes(WordVector words) {
#if HWY_TARGET == HWY_SCALAR
  return All(__builtin_bswap64(hn::GetLane(words)));
#else
  alignas(16) static constexpr std::array<uint64_t, 2> kOrder = {
      0x0001020304050607, 0x08090A0B0C0D0E0F};
  return hn::TableLookupBytes(words, hn::LoadDup128(kWords, kOrder.data()));
#endif
}

// XXH3 has one case for names of 1 to 3 bytes, and one for those of 4 to 8.
enum class Lengths : uint8_t { kTiny, kSmall, kBoth };

template <Lengths kLengths>
HWY_INLINE WordVector Pick(WordVector sizes, WordVector if_tiny,
                           WordVector if_small) {
  if (kLengths == Lengths::kBoth)
    return hn::IfThenElse(Below(sizes, All(4)), if_tiny, if_small);
  return kLengths == Lengths::kTiny ? if_tiny : if_small;
}

HWY_INLINE WordMask AreShort(WordVector sizes) {
  return hn::Eq(hn::ShiftRight<3>(hn::Sub(sizes, All(1))), All(0));
}

// Computes XXH3 of 1 to 8 bytes up to its first multiplication, following the
// XXH3 specification.
template <Lengths kLengths>
HWY_INLINE WordVector Keyed(WordVector words, WordVector sizes,
                            WordVector seeds) {
  constexpr uint64_t kSecret = 0x1CAD21F72C81017C ^ 0xDB979083E96DD4DE;
  constexpr uint64_t kTinySecret = 0x396CFEB8 ^ 0xBE4BA423;
  const WordVector top = hn::Shl(words, UnusedBits(sizes));
  const WordVector swapped = SwapBytes(hn::And(seeds, All(0xFFFFFFFF)));
  const WordVector x =
      hn::Xor(hn::Sub(All(kSecret), hn::Xor(seeds, swapped)),
              hn::Or(hn::ShiftLeft<32>(words), hn::ShiftRight<32>(top)));

  const WordVector last = hn::ShiftRight<56>(top);
  const WordVector first_two = hn::IfThenElse(
      hn::Eq(sizes, All(1)), hn::Or(last, hn::ShiftLeft<8>(last)),
      hn::And(words, All(0xFFFF)));
  const WordVector y = hn::Xor(hn::Add(All(kTinySecret), seeds),
                               hn::Or(hn::ShiftLeft<16>(first_two),
                                      hn::Or(last, hn::ShiftLeft<8>(sizes))));
  return Pick<kLengths>(
      sizes, hn::Xor(y, hn::ShiftRight<33>(y)),
      hn::Xor(x, hn::Xor(hn::RotateRight<15>(x), hn::RotateRight<40>(x))));
}

constexpr uint64_t kSmallMultiplier = 0x9FB21C651E98DF25;

// FirstRound and LastRound finish the hash that Keyed starts.
template <Lengths kLengths>
HWY_INLINE WordVector FirstRound(WordVector x, WordVector sizes) {
  x = hn::Mul(
      x, Pick<kLengths>(sizes, All(0xC2B2AE3D27D4EB4F), All(kSmallMultiplier)));
  return hn::Xor(x, Pick<kLengths>(sizes, hn::ShiftRight<29>(x),
                                   hn::Add(hn::ShiftRight<35>(x), sizes)));
}
template <Lengths kLengths>
HWY_INLINE WordVector LastRound(WordVector x, WordVector sizes) {
  x = hn::Mul(
      x, Pick<kLengths>(sizes, All(0x165667B19E3779F9), All(kSmallMultiplier)));
  return hn::Xor(
      x, Pick<kLengths>(sizes, hn::ShiftRight<32>(x), hn::ShiftRight<28>(x)));
}

// Returns the lanes whose name Trim or CanonicalCategory might change.
template <Lengths kLengths>
HWY_INLINE WordMask MayChange(WordVector words, WordVector sizes) {
  const WordVector unused_bits = UnusedBits(sizes);
  const WordVector top = hn::Shl(words, unused_bits);
  const WordVector last = hn::ShiftRight<56>(top);
  const WordMask padded =
      hn::Or(Below(hn::And(words, All(0xFF)), All('!')), Below(last, All('!')));
  const WordMask zero_fraction =
      hn::AndNot(hn::Eq(FindByte(top, '.'), All(0)), hn::Eq(last, All('0')));
  if (kLengths == Lengths::kTiny) return hn::Or(padded, zero_fraction);
  const WordVector lower =
      hn::Shl(hn::Or(words, All(kEachByte * ' ')), unused_bits);
  constexpr uint64_t kTrue = 0x6575727400000000;
  constexpr uint64_t kFalse = 0x65736C6166000000;
  const WordMask capital_boolean =
      hn::AndNot(hn::Eq(lower, top),
                 hn::Or(hn::Eq(lower, All(kTrue)), hn::Eq(lower, All(kFalse))));
  return hn::Or(padded, hn::Or(zero_fraction, capital_boolean));
}

// Returns the lanes whose name is a null word, perhaps after NUL bytes.
// MayChange selects the latter names, so they are hashed again.
template <Lengths kLengths>
HWY_INLINE WordMask AreNull(WordVector words, WordVector sizes) {
  const WordVector top = hn::Shl(words, UnusedBits(sizes));
  return hn::Eq(top, Pick<kLengths>(sizes, All(kTinyNull), All(kSmallNull)));
}

// Hashes the names of 1 to 8 bytes and writes 0 for the others. Like HashEach,
// it returns a mask of the names that HashCanonical must hash again. It makes
// several passes, because one loop would be a dependency chain too long for the
// CPU to overlap its iterations.
template <Lengths kLengths, bool kOwnSeeds>
HWY_INLINE uint64_t HashShort(NameTile<kOwnSeeds> tile) {
  alignas(64) TileWords first_bytes;
  alignas(64) TileWords states;
  LoadWords(tile.starts, tile.count, first_bytes.data());
  const auto pass = [&](const TileWords& from, const auto& step) HWY_ATTR {
#pragma GCC unroll 2
    for (size_t i = 0; i < tile.count; i += kWordLanes)
      step(i, hn::Load(kWords, &from[i]), hn::LoadU(kWords, tile.sizes + i));
  };
  const WordVector seed = All(tile.Seed(0));
  pass(first_bytes, [&](size_t i, WordVector words, WordVector sizes) HWY_ATTR {
    const WordVector seeds =
        kOwnSeeds ? hn::LoadU(kWords, tile.seeds + i) : seed;
    hn::Store(Keyed<kLengths>(words, sizes, seeds), kWords, &states[i]);
  });
  pass(states, [&](size_t i, WordVector x, WordVector sizes) HWY_ATTR {
    hn::Store(FirstRound<kLengths>(x, sizes), kWords, &states[i]);
  });
  pass(states, [&](size_t i, WordVector x, WordVector sizes) HWY_ATTR {
    hn::StoreU(
        hn::IfThenElseZero(AreShort(sizes), LastRound<kLengths>(x, sizes)),
        kWords, tile.out + i);
  });
  if (tile.rule == NameRule::kVerbatim) return 0;
  uint64_t recheck = 0;
  pass(first_bytes, [&](size_t i, WordVector words, WordVector sizes) HWY_ATTR {
    recheck |= BitsOf(kWords, MayChange<kLengths>(words, sizes)) << i;
    // Nulls may fill much of a column, so they are not left to the recheck.
    if (tile.rule == NameRule::kNullableCell) {
      hn::StoreU(hn::IfThenZeroElse(AreNull<kLengths>(words, sizes),
                                    hn::LoadU(kWords, tile.out + i)),
                 kWords, tile.out + i);
    }
  });
  return recheck;
}

// Returns true if Trim or CanonicalCategory might change a name of at least
// kMin bytes, or if it might be a null word. Each test is a branch that is
// rarely taken.
template <size_t kMin>
HWY_INLINE bool MayChangeOne(const char* name, size_t size) {
  if (static_cast<uint8_t>(name[0]) <= ' ') return true;
  if (kMin < 2 && size < 2) return false;
  const auto last_two = LoadBytes<uint16_t>(name + size - 2);
  return (last_two | kPointOrZero) == kZeroFraction || last_two < '!' << 8 ||
         (kMin == 4 && (last_two | kBooleanEndsDiffer) == kBooleanEnd) ||
         (kMin <= 4 && last_two == (kMin == 4 ? kSmallNull : kTinyNull) >> 48);
}

// Hashes the names in the mask `which` one by one. Their sizes must be in
// [kMin, kMax], which lets the compiler drop XXH3's other cases. If this were
// inlined, its loop's variables would be spilled, and without HWY_FLATTEN the
// compiler would call the general XXH3 for each name.
template <size_t kMin, size_t kMax, bool kOwnSeeds>
HWY_NOINLINE HWY_FLATTEN uint64_t HashSome(const NameTile<kOwnSeeds>& names,
                                           uint64_t which) {
  const NameTile<kOwnSeeds> tile = names;
  const uint64_t seed = tile.Seed(0);
  uint64_t recheck = 0;
  for (; which != 0; which &= which - 1) {
    const int i = std::countr_zero(which);
    const char* const name = tile.starts[i];
    const size_t size = tile.sizes[i];
    if (size < kMin || size > kMax) __builtin_unreachable();
    if (MayChangeOne<kMin>(name, size)) [[unlikely]]
      recheck |= which & -which;
    tile.out[i] = HashFeature(kOwnSeeds ? tile.Seed(i) : seed, {name, size});
  }
  return tile.rule == NameRule::kVerbatim ? 0 : recheck;
}

template <size_t kMin, size_t kMax, bool kOwnSeeds>
HWY_INLINE uint64_t HashEach(const NameTile<kOwnSeeds>& tile, uint64_t which) {
  return which == 0 ? 0 : HashSome<kMin, kMax>(tile, which);
}

HWY_NOINLINE uint64_t HashCanonical(uint64_t seed, absl::string_view text,
                                    NameRule rule) {
  if (IsForCells(rule)) text = Trim(text);
  if (rule == NameRule::kNullableCell && IsNullWord(text)) return 0;
  if (!text.empty()) return HashFeature(seed, CanonicalCategory(text));
  return IsForCells(rule) ? 0 : HashFeature(seed, "");
}

// The sizes of a tile's names, capped at 127 so that one comparison covers
// many.
using SmallSizes = std::array<int8_t, kTileNames>;

HWY_INLINE SmallSizes Narrowed(const uint64_t* sizes) {
  SmallSizes small;
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < kTileNames; ++i)
    small[i] = static_cast<int8_t>(std::min<uint64_t>(sizes[i], 127));
#else
  const hn::Repartition<int32_t, Words> d;
  const hn::Rebind<int8_t, decltype(d)> bytes;
#pragma GCC unroll 8
  for (size_t i = 0; i < kTileNames; i += 2 * kWordLanes) {
    const auto low_halves = hn::ConcatEven(
        d, hn::BitCast(d, hn::LoadU(kWords, sizes + i + kWordLanes)),
        hn::BitCast(d, hn::LoadU(kWords, sizes + i)));
    hn::StoreU(hn::DemoteTo(bytes, low_halves), bytes, &small[i]);
  }
#endif
  return small;
}

HWY_INLINE uint64_t SizesAbove(const SmallSizes& sizes, int8_t size) {
  return BitsWhere(reinterpret_cast<const char*>(sizes.data()),
                   [size](ByteVector bytes) HWY_ATTR {
                     return hn::Gt(bytes, hn::Set(Bytes(), size));
                   });
}

template <bool kOwnSeeds>
HWY_INLINE void HashTile(const NameTile<kOwnSeeds>& tile) {
  const uint64_t all = ~uint64_t{0} >> (kTileNames - tile.count);
  const SmallSizes small_sizes = Narrowed(tile.sizes);
  const auto above = [&](int8_t size) HWY_ATTR {
    return SizesAbove(small_sizes, size) & all;
  };
  const uint64_t nonempty = above(0);
  const uint64_t above8 = above(8);
  uint64_t recheck = IsForCells(tile.rule) ? 0 : all & ~nonempty;
  const uint64_t up_to8 = nonempty & ~above8;
  const uint64_t tiny = up_to8 == 0 ? 0 : up_to8 & ~above(3);
  // The vector code processes the whole tile, so a few short names are faster
  // to hash one by one.
  if (std::popcount(up_to8) * kWordLanes > 2 * tile.count) {
    recheck |= up_to8 & (tiny == 0        ? HashShort<Lengths::kSmall>(tile)
                         : tiny == up_to8 ? HashShort<Lengths::kTiny>(tile)
                                          : HashShort<Lengths::kBoth>(tile));
  } else {
    if (nonempty != all) std::fill_n(tile.out, tile.count, 0);
    recheck |= HashEach<1, 3>(tile, tiny);
    recheck |= HashEach<4, 8>(tile, up_to8 & ~tiny);
  }
  if (above8 != 0) {
    const uint64_t above16 = above(16);
    const uint64_t above32 = above(32);
    recheck |= HashEach<9, 16>(tile, above8 & ~above16);
    recheck |= HashEach<17, 32>(tile, above16 & ~above32);
    recheck |= HashEach<33, SIZE_MAX>(tile, above32);
  }
  for (recheck &= all; recheck != 0; recheck &= recheck - 1) {
    const int i = std::countr_zero(recheck);
    tile.out[i] =
        HashCanonical(tile.Seed(i), {tile.starts[i], tile.sizes[i]}, tile.rule);
  }
}

template <bool kOwnSeeds>
void HashAll(const TextSpans& names, const uint64_t* seeds, NameRule rule,
             uint64_t* out) {
  for (size_t i = 0; i < names.size(); i += kTileNames) {
    HashTile(NameTile<kOwnSeeds>{
        &names.starts[i], &names.sizes[i], kOwnSeeds ? seeds + i : seeds,
        std::min(kTileNames, names.size() - i), rule, out + i});
  }
}

void HashEither(const TextSpans& names, const uint64_t* seeds, bool own_seeds,
                NameRule rule, uint64_t* out) {
  (own_seeds ? HashAll<true> : HashAll<false>)(names, seeds, rule, out);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(HashEither);

void HashNames(const TextSpans& names, uint64_t field_seed, NameRule rule,
               uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(HashEither)(names, &field_seed, false, rule, out);
}

void HashNames(const TextSpans& names, const Buffer<uint64_t>& field_seeds,
               NameRule rule, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(HashEither)(names, field_seeds.data(), true, rule, out);
}

}  // namespace ftrl
#endif
