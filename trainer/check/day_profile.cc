#include "trainer/check/day_profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/rows/feature_hash.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

constexpr double kPredictionScale = 0x1p30;

}  // namespace

void ColumnCounts::Add(const ColumnCounts& more) {
  filled += more.filled;
  cells += more.cells;
  unknown += more.unknown;
  terms += more.terms;
  exponents += more.exponents;
}

const ColumnProfile& DayProfile::Of(const std::string& column) const {
  static const auto* const empty = new ColumnProfile();
  const auto found = columns.find(column);
  return found == columns.end() ? *empty : found->second;
}

bool DayProfile::HasSameRowsAs(const DayProfile& other) const {
  return rows == other.rows && predicted == other.predicted &&
         std::ranges::equal(
             columns, other.columns, [](const auto& a, const auto& b) {
               return a.first == b.first &&
                      a.second.values.entries == b.second.values.entries;
             });
}

class DayProfiler::Counter {
 public:
  struct Tally {
    std::string name;
    uint64_t unnamed_hash;  // That of a numeric column's feature.
    uint64_t last_row = 0;
    ColumnCounts counts = {};
    ValueSampler values = {};
  };

  absl::Status Add(const Weights& weights, const Batch& batch);

  uint64_t rows = 0;
  uint64_t predicted = 0;
  std::vector<Tally> tallies;  // By the lane's numbers of fields.

 private:
  struct SampledValue {
    ValueSampler* sampler;
    uint64_t hash;
  };

  Buffer<float> weights_;  // Of the batch's features.
  Buffer<SampledValue> sampled_;
};

absl::Status DayProfiler::Counter::Add(const Weights& weights,
                                       const Batch& batch) {
  constexpr ptrdiff_t kAhead = 16;
  const std::vector<std::string>& names = batch.features.field_names;
  if (names.size() > kMostColumns)
    return DataError("the rows are past the limit of ",
                     Counted(kMostColumns, "column"), " to check");
  while (tallies.size() < names.size()) {
    const std::string& name = names[tallies.size()];
    tallies.push_back({name, HashFeature(FieldSeed(name), "")});
  }
  const FeatureRows& features = batch.features.rows;
  const size_t count = features.hashes.size();
  weights_.Resize(count);
  weights.OfEach({features.hashes.data(), count}, weights_.data());
  sampled_.Clear();
  SampledValue* const first = sampled_.Room(count);
  SampledValue* last = first;
  for (size_t r = 0; r < features.rows(); ++r) {
    if (batch.rows.bad_rows.contains(r)) continue;
    ++rows;
    predicted +=
        std::llrint(Probability(batch.scores.margins[r]) * kPredictionScale);
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      Tally& tally = tallies[features.fields[i]];
      const uint64_t hash = features.hashes[i];
      const float value = features.value(i);
      tally.counts.Add({std::exchange(tally.last_row, rows) != rows, 1,
                        weights_[i] == 0,
                        ClampMargin(ToTerm(weights_[i] * value)),
                        std::bit_cast<uint32_t>(value) >> 23 & 0xFF});
      *last = {&tally.values,
               hash == tally.unnamed_hash
                   ? MixBits(std::bit_cast<uint32_t>(value) >> 22)
                   : hash};
      last += tally.values.Wants(last->hash);
    }
  }
  // Together the samples outgrow the cache.
  for (const SampledValue* next = first; next != last; ++next) {
    if (last - next > kAhead) next[kAhead].sampler->Prefetch(next[kAhead].hash);
    next->sampler->Add(next->hash);
  }
  return absl::OkStatus();
}

DayProfiler::DayProfiler(const Scorer& scorer) : scorer_(scorer) {}
DayProfiler::~DayProfiler() = default;

void DayProfiler::Attach(LaneOptions& lane) {
  lane.keeps_features = true;
  lane.make_finish = [this]() -> LaneOptions::Finish {
    Counter* const counter =
        counters_.emplace_back(std::make_unique<Counter>()).get();
    return [this, counter](Batch& batch) {
      batch.scores.status = counter->Add(scorer_.weights(), batch);
    };
  };
}

DayProfile DayProfiler::Finish() const {
  DayProfile day;
  uint64_t predicted = 0;
  std::map<std::string, ValueSampler> values;
  for (const auto& counter : counters_) {
    day.rows += counter->rows;
    predicted += counter->predicted;
    for (const Counter::Tally& tally : counter->tallies) {
      if (tally.counts.cells == 0) continue;
      day.columns[tally.name].counts.Add(tally.counts);
      values[tally.name].Merge(tally.values);
    }
  }
  day.predicted = static_cast<double>(predicted) / kPredictionScale;
  for (const auto& [name, sampler] : values)
    day.columns[name].values = sampler.Sample();
  return day;
}

}  // namespace ftrl
