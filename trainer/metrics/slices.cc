#include "trainer/metrics/slices.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr int kEvictedBits = 26;

}  // namespace

Slice Slicer::Tally::ToSlice() const {
  Slice slice = {value,        sums.rows(),     sums.positives(),
                 std::nullopt, QualityOf(sums), partial};
  const double weight = sums.positive_weight() + sums.negative_weight();
  if (weight > 0) slice.click_rate = sums.positive_weight() / weight;
  slice.quality.auc = histogram.Auc();
  return slice;
}

void Slicer::Add(const Row* rows, const Margin* margins,
                 const StringList& values, RowRange range) {
  for (size_t r = range.begin; r < range.end; ++r) {
    Tally& tally = Find(values[r]);
    AddLosses(rows, margins, {r, r + 1}, negative_weight_, tally.sums);
    tally.histogram.Add(rows, margins, {r, r + 1}, negative_weight_);
  }
}

Slicer::Tally& Slicer::Find(absl::string_view value) {
  const uint64_t hash = Checksum(value);
  if (const auto found = tallies_.find(hash); found != tallies_.end())
    return *found->second;
  if (tallies_.size() == kMaxValues) KeepLargest(kMaxValues / 2, true);
  Tally& tally = *(tallies_[hash] = std::make_unique<Tally>());
  // The value is not escaped here, since JSON and tables escape it differently.
  const absl::string_view kept = FirstCharacters(value, 256);
  tally.value = absl::StrCat(kept, kept.size() < value.size() ? "..." : "");
  tally.hash = hash;
  tally.partial = !evicted_.empty() && evicted_[hash >> (64 - kEvictedBits)];
  tally.max_missed = max_evicted_;
  return tally;
}

std::vector<Slicer::Tally*> Slicer::KeepLargest(size_t count,
                                                bool with_missed) {
  const auto size = [&](const Tally* tally) {
    return tally->sums.rows() + (with_missed ? tally->max_missed : 0);
  };
  std::vector<Tally*> order;
  order.reserve(tallies_.size());
  for (const auto& [hash, tally] : tallies_) order.push_back(tally.get());
  std::sort(order.begin(), order.end(), [&](const Tally* a, const Tally* b) {
    if (size(a) != size(b)) return size(a) > size(b);
    return std::tie(a->value, a->hash) < std::tie(b->value, b->hash);
  });
  for (; order.size() > count; order.pop_back()) {
    const Tally& tally = *order.back();
    AddSums(tally.sums, 1, others_.sums);
    others_.histogram.Merge(tally.histogram);
    max_evicted_ = std::max(max_evicted_, size(&tally));
    evicted_.resize(size_t{1} << kEvictedBits);
    evicted_[tally.hash >> (64 - kEvictedBits)] = true;
    tallies_.erase(uint64_t{tally.hash});
  }
  return order;
}

Slicing Slicer::Finish(std::string column, size_t top) {
  Slicing slicing = {std::move(column), {}, {}};
  for (const Tally* tally : KeepLargest(top, false))
    slicing.slices.push_back(tally->ToSlice());
  if (others_.sums.rows() > 0) slicing.others = others_.ToSlice();
  return slicing;
}

void AddBaseline(const Slicing& baseline, Slicing& slicing) {
  HashMap<absl::string_view, const Slice*> by_value;
  for (const Slice& slice : baseline.slices)
    by_value.try_emplace(slice.value, &slice);
  for (Slice& slice : slicing.slices) {
    if (const auto found = by_value.find(slice.value); found != by_value.end())
      slice.baseline = found->second->quality;
  }
  if (slicing.others && baseline.others)
    slicing.others->baseline = baseline.others->quality;
}

}  // namespace ftrl
