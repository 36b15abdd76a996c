#include "io/rows/feature_columns.h"

#include <algorithm>
#include <bit>

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rows/feature_columns.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Halves = hn::Rebind<uint32_t, Words>;

constexpr size_t kSquareSide = 4;
constexpr size_t kTransposedRows = FeatureColumns::kTransposedRows;

// Writes kTransposedRows rows of singles from `first` on, `width` to a row.
HWY_INLINE void TransposeSingles(const uint64_t* first, size_t stride,
                                 size_t width, uint64_t* out) {
  using Line = uint64_t __attribute__((vector_size(32), aligned(8)));
  for (size_t k = 0; k < width; k += kSquareSide) {
    for (size_t r = 0; r < kTransposedRows; r += kSquareSide) {
      const auto column = [&](size_t i) HWY_ATTR {
        return reinterpret_cast<const Line*>(first + (k + i) * stride + r);
      };
      const auto row = [&](size_t i) HWY_ATTR {
        return reinterpret_cast<Line*>(out + (r + i) * width + k);
      };
      const Line a =
          __builtin_shufflevector(*column(0), *column(1), 0, 4, 2, 6);
      const Line b =
          __builtin_shufflevector(*column(0), *column(1), 1, 5, 3, 7);
      const Line c =
          __builtin_shufflevector(*column(2), *column(3), 0, 4, 2, 6);
      const Line d =
          __builtin_shufflevector(*column(2), *column(3), 1, 5, 3, 7);
      *row(0) = __builtin_shufflevector(a, c, 0, 1, 4, 5);
      *row(1) = __builtin_shufflevector(b, d, 0, 1, 4, 5);
      *row(2) = __builtin_shufflevector(a, c, 2, 3, 6, 7);
      *row(3) = __builtin_shufflevector(b, d, 2, 3, 6, 7);
    }
  }
}

// Writes features through pointers that can stay in registers. It may write
// garbage after the last feature.
template <bool kWithFields>
struct ColumnWriter {
  // Appends the nonzero hashes. `fields_at(i)` returns the fields for the
  // vector of hashes that starts at index i.
  template <typename FieldsAt>
  HWY_INLINE void AddNonzero(const uint64_t* from, size_t size,
                             const FieldsAt& fields_at) {
    size_t i = 0;
    do {
      const WordVector chunk = hn::LoadU(kWords, from + i);
      const uint64_t keep =
          BitsOf(kWords, hn::Ne(chunk, All(0))) &
          ((uint64_t{1} << std::min(size - i, kWordLanes)) - 1);
      hn::StoreU(KeepLanes(kWords, chunk, keep), kWords, hashes + count);
      if constexpr (kWithFields)
        hn::StoreU(KeepLanes(Halves(), fields_at(i), keep), Halves(),
                   fields + count);
      count += std::popcount(keep);
      i += kWordLanes;
    } while (i < size);
  }

  uint64_t* hashes;
  uint32_t* fields;
  size_t count;
};

template <bool kWithFields>
void Append(FeatureColumns& in, size_t begin, size_t end, FeatureRows& out) {
  const size_t rows = in.rows;
  const size_t singles = in.single_fields.size();
  const size_t lists = in.list_fields.size();
  const size_t numerics = in.numeric_fields.size();
  const uint32_t* const item_starts = in.item_starts.data();
  size_t max_features = (end - begin) * (singles + numerics);
  for (size_t k = 0; k < lists; ++k)
    max_features += item_starts[k * rows + end] - item_starts[k * rows + begin];
  const size_t before = out.hashes.size();
  out.hashes.Room(max_features);
  if (kWithFields) out.fields.Room(max_features);
  if (numerics > 0) out.values.Fill(before + max_features, 1);
  uint32_t* const offsets = out.offsets.Room(end - begin);

  ColumnWriter<kWithFields> writer = {out.hashes.data(), out.fields.data(),
                                      before};
  const size_t width = hwy::RoundUpTo(singles, kTransposedRows);
  uint64_t* const transposed = CacheAligned(in.transposed.data());
  const uint32_t* const single_fields = in.single_fields.data();
  for (size_t r = begin; r < end; ++r) {
    if (const size_t first = r - r % kTransposedRows;
        first != in.first_transposed) {
      TransposeSingles(in.Singles(0) + first, in.stride(), width, transposed);
      in.first_transposed = first;
    }
    writer.AddNonzero(transposed + r % kTransposedRows * width, singles,
                      [&](size_t i) HWY_ATTR {
                        return hn::LoadU(Halves(), single_fields + i);
                      });
    for (size_t k = 0; k < lists; ++k) {
      const uint32_t* const start = item_starts + k * rows + r;
      writer.AddNonzero(&in.items[start[0]], start[1] - start[0],
                        [&](size_t) HWY_ATTR {
                          return hn::Set(Halves(), in.list_fields[k]);
                        });
    }
    for (size_t k = 0; k < numerics; ++k) {
      const float value = in.values[r * numerics + k];
      writer.hashes[writer.count] = in.numeric_hashes[k];
      if (kWithFields) writer.fields[writer.count] = in.numeric_fields[k];
      out.values[writer.count] = value + static_cast<float>(value == 0);
      writer.count += value != 0;
    }
    offsets[r - begin] = static_cast<uint32_t>(writer.count);
  }
  out.hashes.Keep(writer.count - before);
  if (kWithFields) out.fields.Keep(writer.count - before);
  if (numerics > 0) out.values.Resize(writer.count);
  out.offsets.Keep(end - begin - 1);
}

void AppendColumns(FeatureColumns& in, size_t begin, size_t end,
                   bool with_fields, FeatureRows& out) {
  (with_fields ? Append<true> : Append<false>)(in, begin, end, out);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(AppendColumns);

void FeatureColumns::Resize(size_t count) {
  rows = count;
  // AppendRows transposes whole squares.
  const size_t width = hwy::RoundUpTo(single_fields.size(), kTransposedRows);
  singles.Resize(stride() * width + kMaxRows);
  transposed.Resize(kTransposedRows * width);
  first_transposed = kMaxRows;
  item_starts.Resize(rows * list_fields.size() + 1);
  items.Clear();
  values.Resize(rows * numeric_fields.size());
}

void FeatureColumns::AppendRows(size_t begin, size_t end, bool with_fields,
                                FeatureRows& out) {
  HWY_DYNAMIC_DISPATCH(AppendColumns)(*this, begin, end, with_fields, out);
}

}  // namespace ftrl
#endif
