#include "trainer/learn/shard_learner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/learning/kernels.h"

namespace ftrl {

uint64_t GroupSize(uint64_t row, uint32_t delay) {
  const uint64_t by_rows = uint64_t{1}
                           << (std::bit_width(row / kFirstDelayedRow) - 1) / 2;
  return std::min(by_rows, std::bit_floor((uint64_t{delay} + 1) / 2));
}

ShardLearner::ShardLearner(Model& model, int shard, int shards,
                           MarginExchange& exchange)
    : model_(model),
      shard_(shard),
      has_bias_(shard == 0 && model.holds_bias),
      exchange_(exchange) {
  uint64_t number = model.rows_learned - model.pending.size();
  for (const PendingRow& row : model.pending) {
    AddSegment().scored.Restore(row, number++,
                                ShardRange(model.table.size(), shard, shards),
                                model.first_slot);
  }
}

ShardLearner::Segment& ShardLearner::AddSegment() {
  if (spare_.empty()) spare_.push_back(std::make_unique<Segment>());
  pending_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  return *pending_.back();
}

void ShardLearner::Learn(const Row* rows, const SlotRows& features,
                         RowRange range, Margin* margins) {
  uint64_t number = model_.rows_learned;
  for (size_t r = range.begin; r < range.end;) {
    const bool exact = number < kFirstDelayedRow;
    const uint64_t group =
        exact ? 1 : GroupSize(number, model_.settings.delay());
    const uint64_t group_start = number & ~(group - 1);
    const uint64_t rows_applied = exact ? number : group_start - group;
    std::span<const uint32_t> upcoming(&features.slots[features.offsets[r]],
                                       features.slots.end());
    Prefetched prefetched = Prefetched::kNone;
    while (!pending_.empty() &&
           pending_.front()->scored.first_row < rows_applied) {
      upcoming = ApplyOldest(rows, margins, upcoming);
      prefetched = Prefetched::kHalf;
    }

    const size_t count = std::min(range.end - r, group_start + group - number);
    Segment& segment = AddSegment();
    segment.range = {r, r + count};
    segment.scored.first_row = number;
    sums_.Resize(count);
    SumRows(model_, rows_applied, features, segment.range, prefetched,
            sums_.data(), segment.scored.weights);
    if (has_bias_) {
      segment.scored.bias_weight = BiasWeight(model_, rows_applied);
      // Only this shard has the bias, so it adds the offset to its part.
      for (size_t i = 0; i < count; ++i)
        sums_[i] +=
            OffsetOf(segment.scored.bias_weight, rows[r + i].base_margin);
    }
    exchange_.Post(shard_, {sums_.data(), count});
    segment.scored.CopyFeatures(features, segment.range);
    if (exact) ApplyOldest(rows, margins, {});
    r += count;
    number += count;
  }
  for (const auto& segment : pending_) CollectMargins(*segment, rows, margins);
}

std::span<const uint32_t> ShardLearner::ApplyOldest(
    const Row* rows, Margin* margins, std::span<const uint32_t> upcoming) {
  CollectMargins(*pending_.front(), rows, margins);
  const ScoredRows& due = pending_.front()->scored;
  UpdateRows(due, has_bias_, upcoming, model_);
  upcoming = upcoming.subspan(std::min(upcoming.size(), due.weights.size()));
  spare_.push_back(std::move(pending_.front()));
  pending_.pop_front();
  return upcoming;
}

void ShardLearner::CollectMargins(Segment& segment, const Row* rows,
                                  Margin* margins) {
  const RowRange range = std::exchange(segment.range, {});
  if (range.size() == 0) return;
  sums_.Resize(range.size());
  exchange_.Collect(shard_, {sums_.data(), range.size()});
  segment.scored.residuals.Resize(range.size());
  for (size_t r = range.begin; r < range.end; ++r) {
    const Margin margin = MarginOf(sums_[r - range.begin], 0);
    if (margins != nullptr) margins[r] = margin;
    segment.scored.residuals[r - range.begin] =
        Residual(margin, rows[r].label, rows[r].weight);
  }
}

void ShardLearner::ExportPending(std::vector<PendingRow>& pending) const {
  size_t index = 0;
  for (const auto& segment : pending_) {
    const ScoredRows& scored = segment->scored;
    for (size_t r = 0; r < scored.residuals.size(); ++r, ++index) {
      if (shard_ == 0) {
        PendingRow& row = pending.emplace_back();
        row.set_residual(scored.residuals[r]);
        row.set_bias_weight(scored.bias_weight);
      }
      scored.Export(r, model_.first_slot, pending[index]);
    }
  }
}

}  // namespace ftrl
