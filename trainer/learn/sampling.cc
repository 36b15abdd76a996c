#include "trainer/learn/sampling.h"

#include <cmath>

#include "io/base/bytes.h"
#include "io/base/portable_math.h"

namespace ftrl {

Sampling::Sampling(const LearningSettings& settings, double presampled)
    : rate_(settings.sample_negatives()),
      negative_weight_(1 / (rate_ * presampled)),
      shift_(static_cast<float>(LogOnePlus(negative_weight_ - 1))),
      // The complement keeps these draws independent of stochastic rounding's.
      seed_(MixBits(~settings.seed())) {}

const Row* Sampling::Sample(const Row* rows, RowRange range, uint64_t number,
                            Buffer<Row>& room) const {
  if (shift_ == 0) return rows;
  room.Resize(range.end);
  for (size_t r = range.begin; r < range.end; ++r, ++number) {
    const double draw =
        static_cast<double>(MixBits(number + seed_) >> 11) * 0x1p-53;
    Row& row = room[r] = rows[r];
    row.weight *= static_cast<float>((draw < rate_) | (row.label != 0));
    row.base_margin += shift_;
  }
  return room.data();
}

void Sampling::Unshift(Margin* margins, RowRange range) const {
  if (shift_ == 0) return;
  for (size_t r = range.begin; r < range.end; ++r)
    margins[r] = ClampMargin(margins[r] - ToTerm(shift_));
}

const Row* ShareOfRows(const Row* rows, RowRange range, uint32_t rounds,
                       Buffer<Row>& room) {
  if (rounds == 1) return rows;
  room.Resize(range.end);
  for (size_t r = range.begin; r < range.end; ++r) {
    Row& row = room[r] = rows[r];
    (row.aggregated() ? row.impressions : row.weight) /=
        static_cast<float>(rounds);
    // With exactly one impression, its share of clicks would be read as a
    // label.
    if (rows[r].aggregated() && !row.aggregated())
      row.impressions = std::nextafter(1.0F, 0.0F);
  }
  return room.data();
}

void KeepWeighted(const Row* rows, const SlotRows& features, RowRange range,
                  SlotRows& out) {
  out.Clear();
  for (size_t r = range.begin; r < range.end; ++r) {
    if (rows[r].weight != 0) {
      out.Append(features, {r, r + 1});
    } else {
      out.offsets.Add(out.offsets.back());
      // The model must see the same fields whether or not rows are dropped.
      out.factors.Append(features.factors, {r, r + 1});
    }
  }
  out.factors.skips_unweighted = true;
  out.Seal();
}

}  // namespace ftrl
