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

constexpr uint64_t kMaxTailWords = uint64_t{1} << 22;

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
      words_(kept.words()),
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
  rows_ += range.size();
  words_ += WordsOf(learned.slots, range);
  KeptRows& chunk = chunks_.back();
  if (swaps) {
    chunk.AppendWithoutSlots(learned, range);
    std::swap(chunk.slots, *whole);
    // Otherwise rare batches with values would leave their memory in every
    // chunk.
    if (chunk.slots.values.empty()) chunk.slots.values = {};
  } else {
    chunk.Append(learned, range);
  }

  // A rank has only some of the features, but all ranks must keep the same
  // rows.
  while (rows_ - chunks_[0].size() >= kRows ||
         (team_ == nullptr && words_ - chunks_[0].words() > kMaxTailWords)) {
    rows_ -= chunks_[0].size();
    words_ -= chunks_[0].words();
    spare_.push_back(std::move(chunks_[0]));
    chunks_.pop_front();
  }
}

size_t Tail::CountLast(uint64_t rows) const {
  // The sizes of the rows, from the last one back.
  std::vector<int64_t> sizes;
  for (auto chunk = chunks_.rbegin(); chunk != chunks_.rend(); ++chunk) {
    for (size_t r = chunk->size(); r-- > 0 && sizes.size() < rows;)
      sizes.push_back(static_cast<int64_t>(WordsOf(chunk->slots, {r, r + 1})));
  }
  SumEachOver(team_, sizes);
  size_t count = 0;
  for (uint64_t total = 0;
       count < sizes.size() && (total += sizes[count]) <= kMaxTailWords;)
    ++count;
  return count;
}

void Tail::ForEachPart(
    RowRange range,
    absl::FunctionRef<void(const KeptRows& chunk, RowRange part)> visit) const {
  for (size_t first = 0; const KeptRows& chunk : chunks_) {
    const size_t begin = std::max(range.begin, first);
    const size_t end = std::min(range.end, first + chunk.size());
    if (begin < end) visit(chunk, {begin - first, end - first});
    first += chunk.size();
  }
}

void Tail::CopyRows(RowRange range, KeptRows& out) const {
  out.Clear();
  ForEachPart(range, [&](const KeptRows& chunk, RowRange part) {
    out.Append(chunk.View(), part);
  });
}

KeptRows Tail::Latest() const {
  const size_t count = CountLast(rows_seen_ >= kRows ? kRows : rows_seen_ / 2);
  KeptRows latest;
  ForEachPart({rows_ - count, rows_},
              [&](const KeptRows& chunk, RowRange part) {
                latest.AppendWithoutSlots(chunk.View(), part);
              });
  return latest;
}

Buffer<Margin> Tail::ScoreLast(size_t count, Model& model,
                               const Sampling& sampling) const {
  // Ranks must score the same rows at once, and their chunks differ.
  constexpr size_t kRowsAtOnce = 512;
  Rescorer rescorer(model, sampling, team_);
  Buffer<Margin> scores;
  KeptRows some;
  for (size_t r = rows_ - count; r < rows_; r += kRowsAtOnce) {
    CopyRows({r, std::min<size_t>(r + kRowsAtOnce, rows_)}, some);
    scores.Append({rescorer.Score(some).data(), some.size()});
  }
  return scores;
}

void Tail::MarkChangedColumns(size_t count, Model& model) const {
  constexpr size_t kRowsToLookAt = 2048;
  constexpr double kMinExpectedRows = 40;
  auto& columns = *model.counts.mutable_columns();
  HashMap<uint64_t, int> column_of_slot;
  for (int k = 0; k < columns.size(); ++k) {
    for (const uint64_t hash : columns[k].common())
      column_of_slot[SlotOfHash(hash, model)] = k;
  }
  const size_t rows = std::min(count, kRowsToLookAt);
  std::vector<int64_t> cells(columns.size());
  ForEachPart({rows_ - rows, rows_}, [&](const KeptRows& chunk, RowRange part) {
    const SlotRows& slots = chunk.slots;
    for (size_t i = slots.offsets[part.begin]; i < slots.offsets[part.end];
         ++i) {
      const auto found = column_of_slot.find(model.first_slot + slots.slots[i]);
      if (found != column_of_slot.end()) ++cells[found->second];
    }
  });
  SumEachOver(team_, cells);
  for (int k = 0; k < columns.size(); ++k) {
    const double expected =
        columns[k].common_share() * static_cast<double>(rows);
    columns[k].clear_changed();
    if (expected >= kMinExpectedRows &&
        static_cast<double>(cells[k]) < expected / 2)
      columns[k].set_changed(true);
  }
}

TailState Tail::Save(Model& model) const {
  TailState state;
  state.set_rows_seen(rows_seen_);
  state.set_clicks_seen(clicks_seen_);
  state.set_stride(stride_);
  KeptRows last;
  CopyRows({rows_ - CountLast(kRows), rows_}, last);
  *state.mutable_rows() = last.Save(model, team_);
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

}  // namespace ftrl
