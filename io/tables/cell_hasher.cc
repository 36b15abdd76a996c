#include "io/tables/cell_hasher.h"

#include <bit>
#include <cmath>
#include <span>

#include "io/rows/feature_hash.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/tables/cell_hasher.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Words = hn::CappedTag<uint64_t, CellHasher::kGroupCells>;
using SignedWords = hn::RebindToSigned<Words>;
using Halves = hn::Rebind<uint32_t, Words>;
using Vector = hn::Vec<Words>;
using Mask = hn::Mask<Words>;

constexpr Words kWords;
constexpr size_t kLanes = hn::MaxLanes(kWords);
constexpr uint64_t kEachByte = 0x0101010101010101;

HWY_INLINE Vector All(uint64_t word) { return hn::Set(kWords, word); }

HWY_INLINE hn::Vec<SignedWords> Signed(Vector words) {
  return hn::BitCast(SignedWords(), words);
}

// For words below 2^63.
HWY_INLINE Mask Below(Vector a, Vector b) {
  return hn::RebindMask(kWords, hn::Lt(Signed(a), Signed(b)));
}

// Returns how many it wrote; junk may follow them.
HWY_INLINE size_t Emit(Vector hashes, uint64_t keep, const uint32_t* fields,
                       uint64_t* out, uint32_t* out_fields) {
  hn::StoreU(KeepLanes(kWords, hashes, keep), kWords, out);
  if (fields != nullptr) {
    hn::StoreU(KeepLanes(Halves(), hn::LoadU(Halves(), fields), keep), Halves(),
               out_fields);
  }
  return std::popcount(keep);
}

// A cell's first bytes, and the same moved up so that its last byte is on top.
struct Cells {
  Vector sizes;
  Vector words;
  Vector at_top;
};

// ShortNameHasher, in every lane.
HWY_INLINE Vector HashNames(const Cells& cells, Vector keys) {
  const Vector multiplier = All(ShortNameHasher::kMultiplier);
  Vector x = hn::Xor(keys, hn::Or(hn::ShiftLeft<32>(cells.words),
                                  hn::ShiftRight<32>(cells.at_top)));
  x = hn::Xor(x, hn::Xor(hn::RotateRight<15>(x), hn::RotateRight<40>(x)));
  x = hn::Mul(x, multiplier);
  x = hn::Xor(x, hn::Add(hn::ShiftRight<35>(x), cells.sizes));
  x = hn::Mul(x, multiplier);
  return hn::Xor(x, hn::ShiftRight<28>(x));
}

// Whether trimming, or the rules for `731.0` and `True`, might change a cell.
HWY_INLINE Mask MayNeedRewriting(const Cells& cells) {
  const Vector first = hn::And(cells.words, All(0xFF));
  const Vector last = hn::ShiftRight<56>(cells.at_top);
  const Mask padded = hn::Or(Below(first, All('!')), Below(last, All('!')));
  const Vector others = hn::Xor(cells.at_top, All(kEachByte * '.'));
  const Vector points = hn::And(
      hn::AndNot(others, hn::Sub(others, All(kEachByte))), All(kEachByte << 7));
  const Mask wordy = hn::And(hn::Eq(hn::Or(last, All(0x20)), All('e')),
                             Below(cells.sizes, All(6)));
  return hn::Or(hn::Or(padded, wordy), hn::Ne(points, All(0)));
}

// Sets `indices` into CellHasher::BucketHashes, where the cell is an integer.
HWY_INLINE Mask FindBuckets(const Cells& cells, Vector unused_bits,
                            Vector& indices) {
  const Mask negative =
      hn::And(hn::Eq(hn::And(cells.words, All(0xFF)), All('-')),
              Below(All(1), cells.sizes));
  Vector digits = hn::Xor(hn::Xor(cells.words, All(kEachByte * '0')),
                          hn::IfThenElseZero(negative, All('-' ^ '0')));
  digits = hn::Shl(digits, unused_bits);
  const Vector not_digits =
      hn::And(hn::Or(hn::Add(digits, All(kEachByte * 0x76)), digits),
              All(kEachByte << 7));
  // Joins neighbours: 8 digits, 4 pairs, 2 fours, 1 number.
  digits = hn::And(hn::ShiftRight<8>(hn::Mul(digits, All(10 << 8 | 1))),
                   All(0x00FF00FF00FF00FF));
  digits = hn::And(hn::ShiftRight<16>(hn::Mul(digits, All(100 << 16 | 1))),
                   All(0x0000FFFF0000FFFF));
  const Vector size =
      hn::ShiftRight<32>(hn::Mul(digits, All(uint64_t{10000} << 32 | 1)));
  // The exponent of size + 0.5, as a double, is the top bit of 2 size + 1.
  const hn::RebindToFloat<Words> reals;
  const auto exact =
      hn::BitCast(reals, hn::Or(size, All(std::bit_cast<uint64_t>(0x1p52))));
  const Vector exponent = hn::ShiftRight<52>(
      hn::BitCast(kWords, hn::Sub(exact, hn::Set(reals, 0x1p52 - 0.5))));
  const Vector step = hn::Sub(hn::Sub(exponent, All(1022)),
                              hn::VecFromMask(kWords, Below(All(2), size)));
  indices = hn::Sub(hn::Add(step, step), hn::VecFromMask(kWords, negative));
  return hn::Eq(not_digits, All(0));
}

// The cells of up to eight groups, between the passes of HashRow.
struct HeldCells {
  static constexpr size_t kGroups = 8;
  static constexpr size_t kCells = kGroups * CellHasher::kGroupCells;

  // A cell's first bytes, and later its hash.
  alignas(64) std::array<uint64_t, kCells> words;
  alignas(64) std::array<uint64_t, kCells> sizes;
};

HWY_INLINE void GatherCells(std::span<const CellHasher::Group> groups,
                            const char* text, const uint32_t* ends,
                            HeldCells& held) {
  size_t place = 0;
  for (const CellHasher::Group& group : groups) {
    for (size_t i = 0; i < CellHasher::kGroupCells;
         i += kLanes, place += kLanes) {
      const Vector used = hn::Or(hn::Load(kWords, &group.categories[i]),
                                 hn::Load(kWords, &group.buckets[i]));
      const uint32_t* const at = ends + group.first_cell + i;
      const auto begins =
          hn::Add(hn::LoadU(Halves(), at), hn::Set(Halves(), 1));
      const auto sizes = hn::Sub(hn::LoadU(Halves(), at + 1), begins);
      const Vector words = hn::GatherOffset(
          kWords, reinterpret_cast<const uint64_t*>(text),
          Signed(hn::And(used, hn::PromoteTo(kWords, begins))));
      hn::Store(hn::And(used, hn::PromoteTo(kWords, sizes)), kWords,
                &held.sizes[place]);
      hn::Store(words, kWords, &held.words[place]);
    }
  }
}

// A bit for each held cell.
struct HashedCells {
  uint64_t done = 0;
  uint64_t irregular = 0;
};

HWY_INLINE HashedCells HashCells(std::span<const CellHasher::Group> groups,
                                 const uint64_t* bucket_hashes, bool tidy,
                                 HeldCells& held) {
  HashedCells hashed;
  size_t place = 0;
  for (const CellHasher::Group& group : groups) {
    for (size_t i = 0; i < CellHasher::kGroupCells;
         i += kLanes, place += kLanes) {
      const Vector keys = hn::Load(kWords, &group.keys[i]);
      Cells cells;
      cells.sizes = hn::Load(kWords, &held.sizes[place]);
      cells.words = hn::Load(kWords, &held.words[place]);
      const Vector unused_bits =
          hn::And(hn::ShiftLeft<3>(hn::Sub(All(8), cells.sizes)), All(63));
      cells.at_top = hn::Shl(cells.words, unused_bits);
      const Mask filled = hn::Ne(cells.sizes, All(0));
      const Mask fits = hn::And(filled, Below(cells.sizes, All(9)));

      Vector hashes = All(0);
      Mask done = hn::Ne(hashes, hashes);
      if (group.has_categories) {
        hashes = HashNames(cells, keys);
        done = hn::And(hn::And(fits, hn::MaskFromVec(hn::Load(
                                         kWords, &group.categories[i]))),
                       Below(All(3), cells.sizes));
        if (!tidy) done = hn::AndNot(MayNeedRewriting(cells), done);
      }
      if (group.has_buckets) {
        Vector indices;
        const Mask found = hn::And(
            hn::And(fits, hn::MaskFromVec(hn::Load(kWords, &group.buckets[i]))),
            FindBuckets(cells, unused_bits, indices));
        indices = hn::IfThenElseZero(found, hn::Add(indices, keys));
        hashes = hn::IfThenElse(
            found, hn::GatherIndex(kWords, bucket_hashes, Signed(indices)),
            hashes);
        done = hn::Or(done, found);
      }
      hn::Store(hashes, kWords, &held.words[place]);
      hashed.done |= BitsOf(kWords, done) << place;
      hashed.irregular |= BitsOf(kWords, hn::AndNot(done, filled)) << place;
    }
  }
  return hashed;
}

// Gathers and multiplies are slow to finish. In passes of their own, those of
// all the groups overlap. No store's address hangs on a cell's content until
// the last pass; see docs/architecture.md.
void HashRow(std::span<const CellHasher::Group> groups,
             const uint64_t* bucket_hashes, const char* text,
             const uint32_t* ends, bool tidy, bool with_fields,
             FeatureRows& features, Buffer<uint32_t>& others) {
  constexpr size_t kGroupCells = CellHasher::kGroupCells;
  const size_t most = groups.size() * kGroupCells;
  uint64_t* const hashes_out = features.hashes.Room(most);
  uint32_t* const fields_out = features.fields.Room(with_fields ? most : 0);
  others.Clear();
  uint32_t* next_other = others.Room(most);
  size_t count = 0;
  while (!groups.empty()) {
    const auto some = groups.first(std::min(groups.size(), HeldCells::kGroups));
    groups = groups.subspan(some.size());
    HeldCells held;
    GatherCells(some, text, ends, held);
    const HashedCells hashed = HashCells(some, bucket_hashes, tidy, held);

    for (size_t i = 0; i < some.size() * kGroupCells; i += kLanes) {
      const uint32_t* fields = &some[i / kGroupCells].fields[i % kGroupCells];
      count += Emit(hn::Load(kWords, &held.words[i]),
                    hashed.done >> i & ((1 << kLanes) - 1),
                    with_fields ? fields : nullptr, hashes_out + count,
                    fields_out + (with_fields ? count : 0));
    }
    for (uint64_t left = hashed.irregular; left != 0; left &= left - 1) {
      const uint32_t i = std::countr_zero(left);
      *next_other++ = some[i / kGroupCells].first_cell + i % kGroupCells;
    }
  }
  features.hashes.Keep(count);
  if (with_fields) features.fields.Keep(count);
  others.Keep(next_other - others.data());
}

HWY_INLINE Mask Present(const ColumnTile& tile, size_t i) {
  return hn::TestBit(All(tile.present >> i),
                     hn::Shl(All(1), hn::Iota(kWords, 0)));
}

uint64_t HashCategoryTile(uint64_t key, ColumnTile& tile) {
  uint64_t others = 0;
  for (size_t i = 0; i < ColumnTile::kCells; i += kLanes) {
    Cells cells;
    cells.sizes = hn::LoadU(kWords, &tile.sizes[i]);
    cells.words = hn::LoadU(kWords, &tile.words[i]);
    cells.at_top = hn::Shl(
        cells.words,
        hn::And(hn::Sub(All(64), hn::ShiftLeft<3>(cells.sizes)), All(63)));
    const Mask filled = hn::And(Present(tile, i), Below(All(0), cells.sizes));
    const Mask unusual =
        hn::Or(hn::Or(Below(cells.sizes, All(4)), Below(All(8), cells.sizes)),
               MayNeedRewriting(cells));
    others |= uint64_t{BitsOf(kWords, hn::And(filled, unusual))} << i;
    hn::StoreU(hn::IfThenElseZero(filled, HashNames(cells, All(key))), kWords,
               &tile.words[i]);
  }
  return others;
}

// Doubles of one sign are in the order of their bits.
uint64_t HashBucketTile(const uint64_t* bucket_hashes, ColumnTile& tile) {
  const auto bits = [](double x)
                        HWY_ATTR { return All(std::bit_cast<uint64_t>(x)); };
  uint64_t others = 0;
  for (size_t i = 0; i < ColumnTile::kCells; i += kLanes) {
    const Vector words = hn::LoadU(kWords, &tile.words[i]);
    const Vector size = hn::AndNot(bits(-0.0), words);
    const Mask filled =
        hn::AndNot(Below(bits(HUGE_VAL), size), Present(tile, i));
    const Mask above_two = hn::And(
        Below(bits(2), size), Below(size, bits(1 << CellHasher::kKnownPowers)));
    const Mask one_or_two =
        hn::Or(hn::Eq(size, bits(1)), hn::Eq(size, bits(2)));
    const Mask nonzero = hn::Or(above_two, one_or_two);
    const Vector step = hn::IfThenElseZero(
        nonzero, hn::Sub(hn::Sub(hn::ShiftRight<52>(size), All(1022)),
                         hn::VecFromMask(kWords, above_two)));
    const Vector index =
        hn::Add(hn::Add(step, step), hn::ShiftRight<63>(words));
    others |=
        uint64_t{BitsOf(
            kWords, hn::AndNot(hn::Or(nonzero, hn::Eq(size, All(0))), filled))}
        << i;
    hn::StoreU(hn::IfThenElseZero(filled, hn::GatherIndex(kWords, bucket_hashes,
                                                          Signed(index))),
               kWords, &tile.words[i]);
  }
  return others;
}

void AddNonzeroHashes(const uint64_t* hashes, const uint32_t* fields,
                      size_t count, FeatureRows& features) {
  const bool with_fields = fields != nullptr;
  uint64_t* const out = features.hashes.Room(count);
  uint32_t* const fields_out = features.fields.Room(with_fields ? count : 0);
  size_t kept = 0;
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector some = hn::LoadU(kWords, hashes + i);
    const Mask keep = hn::And(hn::Ne(some, All(0)),
                              hn::FirstN(kWords, std::min(count - i, kLanes)));
    kept += Emit(some, BitsOf(kWords, keep), with_fields ? fields + i : nullptr,
                 out + kept, fields_out + (with_fields ? kept : 0));
  }
  features.hashes.Keep(kept);
  if (with_fields) features.fields.Keep(kept);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(HashRow);
HWY_EXPORT(HashCategoryTile);
HWY_EXPORT(HashBucketTile);
HWY_EXPORT(AddNonzeroHashes);

CellHasher::Group& CellHasher::GroupOf(uint32_t cell, uint32_t field) {
  if (groups_.empty() || cell >= groups_.back().first_cell + kGroupCells) {
    groups_.emplace_back().first_cell = cell;
  }
  Group& group = groups_.back();
  group.fields[cell - group.first_cell] = field;
  return group;
}

void CellHasher::AddCategory(uint32_t cell, const FieldTable::Field& field) {
  Group& group = GroupOf(cell, field.index);
  group.has_categories = true;
  group.categories[cell - group.first_cell] = ~uint64_t{0};
  group.keys[cell - group.first_cell] = ShortNameHasher(field.seed).key();
}

void CellHasher::AddBucket(uint32_t cell, const FieldTable::Field& field) {
  const size_t first = bucket_hashes_.size();
  Group& group = GroupOf(cell, field.index);
  group.has_buckets = true;
  group.buckets[cell - group.first_cell] = ~uint64_t{0};
  group.keys[cell - group.first_cell] = first;
  first_bucket_hash_.resize(cell + 1, first);
  for (uint32_t size = 0; size < 1U << kKnownPowers;
       size = size < 4 ? size + 1 : size * 2) {
    for (const double sign : {1, -1}) {
      bucket_hashes_.push_back(
          HashFeature(field.seed, BucketName(sign * size)));
    }
  }
}

void CellHasher::HashRow(const char* text, const uint32_t* ends, bool tidy,
                         bool with_fields, FeatureRows& features,
                         Buffer<uint32_t>& others) const {
  HWY_DYNAMIC_DISPATCH(HashRow)
  (groups_, bucket_hashes_.data(), text, ends, tidy, with_fields, features,
   others);
}

uint64_t HashCategoryTile(uint64_t field_seed, ColumnTile& tile) {
  return HWY_DYNAMIC_DISPATCH(HashCategoryTile)(
      ShortNameHasher(field_seed).key(), tile);
}

uint64_t HashBucketTile(const uint64_t* bucket_hashes, ColumnTile& tile) {
  return HWY_DYNAMIC_DISPATCH(HashBucketTile)(bucket_hashes, tile);
}

void AddNonzeroHashes(const uint64_t* hashes, const uint32_t* fields,
                      size_t count, FeatureRows& features) {
  HWY_DYNAMIC_DISPATCH(AddNonzeroHashes)(hashes, fields, count, features);
}

}  // namespace ftrl
#endif
