#include "trainer/train/tail.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "io/base/hash_tables.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

constexpr uint64_t kMaxTailFeatures = uint64_t{1} << 23;

// Returns 1 if the last kRows rows hold enough clicks, which lets runs that
// split a log end alike. Otherwise the span holds about kWantedClicks, but
// stays within the later half of the rows.
uint64_t StrideAfter(uint64_t rows, uint64_t clicks) {
  constexpr uint64_t kEnoughClicks = 256;
  constexpr uint64_t kWantedClicks = 2048;
  const uint64_t spans = rows / Tail::kRows;
  if (clicks >= spans * kEnoughClicks) return 1;
  return std::max<uint64_t>(
      1, spans * kWantedClicks / std::max(clicks, 2 * kWantedClicks));
}

// Noise in the weights cancels out among sampled rows, but raises the small
// predictions of the true scale. The progressive scores show by how much,
// against the `clicks` that they expect.
float ShiftForSampling(const Buffer<Row>& rows,
                       const Buffer<Margin>& progressive,
                       const Sampling& sampling, double clicks) {
  constexpr uint64_t kMinRowsOfEachClass = 100;
  if (sampling.negative_weight() == 1) return 0;
  std::array<uint64_t, 2> learned = {};
  double predicted = 0;
  for (size_t r = 0; r < rows.size(); ++r) {
    const ClassWeights weights = WeightsOf(rows[r], sampling.negative_weight());
    for (const size_t label : {0, 1}) learned[label] += weights[label] > 0;
    predicted += (weights[0] + weights[1]) * Probability(progressive[r]);
  }
  if (std::ranges::min(learned) < kMinRowsOfEachClass || predicted == 0)
    return 0;
  // This is close to the logarithm of their ratio, and is the same on every
  // machine.
  return static_cast<float>(2 * (clicks - predicted) / (clicks + predicted));
}

}  // namespace

Tail::Tail(Team* team, const TailState& saved, KeptRows kept)
    : team_(team),
      rows_(kept.size()),
      features_(kept.slots.slots.size()),
      rows_seen_(saved.rows_seen()),
      clicks_seen_(saved.clicks_seen()),
      stride_(std::max<uint64_t>(saved.stride(), 1)) {
  if (rows_ > 0) chunks_.push_back(std::move(kept));
}

void Tail::Add(const LearnedRows& learned, RowRange range, SlotRows* whole) {
  constexpr uint64_t kStretchRows = 256;
  for (size_t begin = range.begin; begin < range.end;) {
    // The stride changes only when the number of rows is a power of two.
    const uint64_t unit = stride_ == 1
                              ? std::bit_ceil(std::max(rows_seen_ + 1, kRows))
                              : kStretchRows;
    const RowRange part = {
        begin, std::min<size_t>(range.end, begin + unit - rows_seen_ % unit)};
    for (size_t r = part.begin; r < part.end; ++r)
      clicks_seen_ += learned.rows[r].label > 0;
    if (rows_seen_ / kStretchRows % stride_ == 0)
      Keep(learned, part, part.size() == range.size() ? whole : nullptr);
    rows_seen_ += part.size();
    begin = part.end;
    if (std::has_single_bit(rows_seen_))
      stride_ = StrideAfter(rows_seen_, clicks_seen_);
  }
}

void Tail::Keep(const LearnedRows& learned, RowRange range, SlotRows* whole) {
  // Smaller batches, as from a slow pipe, are copied into one chunk.
  constexpr size_t kChunkFeatures = 4096;
  constexpr size_t kChunkRows = 1024;

  const size_t features =
      learned.slots.offsets[range.end] - learned.slots.offsets[range.begin];
  const bool swaps = whole != nullptr && features >= kChunkFeatures;
  if (swaps || chunks_.empty() || chunks_.back().size() >= kChunkRows ||
      chunks_.back().slots.slots.size() >= kChunkFeatures) {
    if (spare_.empty()) spare_.emplace_back();
    chunks_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    chunks_.back().Clear();
  }
  KeptRows& chunk = chunks_.back();
  if (swaps) {
    chunk.AppendWithoutSlots(learned, range);
    std::swap(chunk.slots, *whole);
  } else {
    chunk.Append(learned, range);
  }

  rows_ += range.size();
  features_ += features;
  // A rank has only some of the features, but all ranks must keep the same
  // rows.
  while (rows_ - chunks_[0].size() >= kRows ||
         (team_ == nullptr &&
          features_ - chunks_[0].slots.slots.size() > kMaxTailFeatures)) {
    rows_ -= chunks_[0].size();
    features_ -= chunks_[0].slots.slots.size();
    spare_.push_back(std::move(chunks_[0]));
    chunks_.pop_front();
  }
}

KeptRows Tail::Last(uint64_t rows, Features features) const {
  // The sizes of the rows, from the last one back.
  std::vector<int64_t> sizes;
  for (auto chunk = chunks_.rbegin(); chunk != chunks_.rend(); ++chunk) {
    const Buffer<uint32_t>& offsets = chunk->slots.offsets;
    for (size_t r = chunk->size(); r-- > 0 && sizes.size() < rows;)
      sizes.push_back(offsets[r + 1] - offsets[r]);
  }
  SumEachOver(team_, sizes);
  uint64_t wanted = 0;
  for (uint64_t total = 0;
       wanted < sizes.size() && (total += sizes[wanted]) <= kMaxTailFeatures;)
    ++wanted;

  KeptRows last;
  uint64_t skipped = rows_ - wanted;
  for (const KeptRows& chunk : chunks_) {
    const size_t begin = std::min<uint64_t>(skipped, chunk.size());
    skipped -= begin;
    const bool is_first = last.size() == 0 && begin < chunk.size();
    last.AppendWithoutSlots(chunk.View(), {begin, chunk.size()});
    if (features == Features::kOmit) continue;
    last.slots.Append(chunk.slots, {begin, chunk.size()});
    if (is_first)
      last.slots.Reserve(1.1 * static_cast<double>(features_) /
                         static_cast<double>(last.slots.slots.size() + 1));
  }
  return last;
}

TailState Tail::Save(Model& model) const {
  TailState state;
  state.set_rows_seen(rows_seen_);
  state.set_clicks_seen(clicks_seen_);
  state.set_stride(stride_);
  *state.mutable_rows() = Last(kRows, Features::kCopy).Save(model, team_);
  return state;
}

float ShiftToMatch(const Buffer<Row>& rows, const Buffer<Margin>& scores,
                   const Buffer<Margin>& progressive,
                   const Sampling& sampling) {
  constexpr int kMaxSteps = 20;
  const MarginSum offset = ToTerm(sampling.shift());
  std::vector<double> weights(rows.size());
  double target = 0;
  for (size_t r = 0; r < rows.size(); ++r) {
    weights[r] = double{rows[r].weight} * rows[r].impressions;
    target += weights[r] * Probability(ClampMargin(progressive[r] + offset));
  }
  // This is Newton's method, with steps of at most 1 since the sigmoid
  // flattens.
  float shift = 0;
  for (int step = 0; step < kMaxSteps; ++step) {
    double predicted = 0;
    double slope = 0;
    for (size_t r = 0; r < rows.size(); ++r) {
      const double p =
          Probability(ClampMargin(scores[r] + offset + ToTerm(shift)));
      predicted += weights[r] * p;
      slope += weights[r] * p * (1 - p);
    }
    if (slope == 0 || std::abs(target - predicted) < 1e-6 * slope) break;
    shift +=
        static_cast<float>(std::clamp((target - predicted) / slope, -1.0, 1.0));
  }
  return shift + ShiftForSampling(rows, progressive, sampling, target);
}

void MarkChangedColumns(const KeptRows& latest, Model& model, Team* team) {
  constexpr size_t kRowsToLookAt = 2048;
  constexpr double kMinExpectedRows = 40;
  auto& columns = *model.counts.mutable_columns();
  HashMap<uint64_t, int> column_of_slot;
  for (int k = 0; k < columns.size(); ++k) {
    for (const uint64_t hash : columns[k].common())
      column_of_slot[hash >> (64 - model.settings.bits())] = k;
  }
  const size_t rows = std::min(latest.size(), kRowsToLookAt);
  std::vector<int64_t> cells(columns.size());
  for (size_t i = latest.slots.offsets[latest.size() - rows];
       i < latest.slots.slots.size(); ++i) {
    const auto found =
        column_of_slot.find(model.first_slot + latest.slots.slots[i]);
    if (found != column_of_slot.end()) ++cells[found->second];
  }
  SumEachOver(team, cells);
  for (int k = 0; k < columns.size(); ++k) {
    const double expected =
        columns[k].common_share() * static_cast<double>(rows);
    columns[k].clear_changed();
    if (expected >= kMinExpectedRows &&
        static_cast<double>(cells[k]) < expected / 2)
      columns[k].set_changed(true);
  }
}

}  // namespace ftrl
