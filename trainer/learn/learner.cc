#include "trainer/learn/learner.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/learning/forgetting.h"
#include "model/learning/kernels.h"
#include "model/learning/references.h"
#include "model/learning/scalar_kernels.h"
#include "model/rules/settings.h"
#include "model/table/slot_selection.h"

namespace ftrl {

Learner::Learner(Model& model, LearnerThreads threads, Team* team)
    : model_(model),
      buffers_(threads.count),
      policy_(threads.count, threads.is_required),
      exchange_(MakeMarginExchange(threads.count, team)) {
  if (model.settings.delay() == 0) return;
  // Delayed updates would reach a reference after it has thawed.
  ThawReferences(model);
  for (int k = 0; k < threads.count; ++k)
    shards_.emplace_back(model, k, threads.count, *exchange_);
}

absl::Status Learner::UseThreadPool(ThreadPool& pool) {
  pool_ = &pool;
  if (static_cast<int>(shards_.size()) <= pool.helpers() + 1)
    return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "the system could not start learner thread ", pool.helpers() + 2, " of ",
      shards_.size(), ". Lower --learner-threads"));
}

PlacedRows Learner::AddFields(const SlotRows& features, RowRange range) {
  if (!model_.factors.empty())
    places_.AddFields(features.factors, range, model_.factors);
  return {features.factors, places_.data()};
}

uint64_t Learner::ExactRowsLeft() const {
  // Even the first rows need the slots that other processes hold.
  if (exchange_->spans_processes()) return 0;
  if (model_.settings.delay() == 0) return UINT64_MAX;
  return kFirstDelayedRow - std::min(kFirstDelayedRow, model_.rows_learned);
}

void Learner::Learn(const Row* rows, const SlotRows& features, RowRange range,
                    Margin* margins, std::span<const Timestamp> times) {
  AddFields(features, range);
  while (range.begin < range.end) {
    const TimedForgetting due =
        FollowTimes(model_.settings, times, range, model_.forgetting_clock);
    LearnStretch({rows, features, {range.begin, due.end}, margins});
    for (int period = 0; period < due.periods; ++period) Forget(model_);
    range.begin = due.end;
  }
}

void Learner::LearnStretch(const Job& job) {
  const auto& [rows, features, range, margins] = job;
  for (size_t r = range.begin, end = r; r < range.end; r = end) {
    const uint64_t before_forgetting = RowsBeforeForgetting(model_);
    const uint64_t exact = ExactRowsLeft();
    end = r + (rows[r].aggregated()
                   ? 1
                   : std::min<uint64_t>(range.end - r, before_forgetting));
    end = ThawMissingReferences(rows, features, {r, end}, model_);
    if (exact == 0) {
      LearnWithDelay({rows, features, {r, end}, margins});
    } else if (rows[r].aggregated()) {
      margins[r] = scalar::LearnAggregatedRow(rows[r], features, r, model_,
                                              buffers_[0].scratch);
    } else {
      end = r + std::min<uint64_t>(end - r, exact);
      end = std::find_if(rows + r, rows + end,
                         [](const Row& row) { return row.aggregated(); }) -
            rows;
      LearnExactly({rows, features, {r, end}, margins});
    }
    if (end - r == before_forgetting) Forget(model_);
  }
}

std::optional<FactorPass> Learner::MakeFactorPass(const Job& job,
                                                  FactorPass::Share share,
                                                  size_t first_row) {
  if (model_.factors.empty()) return std::nullopt;
  return std::optional<FactorPass>(
      std::in_place, model_.settings, model_.factors, share,
      PlacedRows{job.features.factors, places_.data()}, first_row,
      buffers_[share.index].factor_scratch);
}

void Learner::LearnExactly(const Job& job) {
  const auto learn_alone = [&] {
    std::optional<FactorPass> factors = MakeFactorPass(job, {}, 0);
    LearnRows(job.rows, job.features, job.range, model_, job.margins,
              buffers_[0].scratch, factors ? &*factors : nullptr);
  };
  if (pool_ == nullptr || pool_->helpers() == 0 || !shards_.empty() ||
      !IsDefaultRule(model_.settings))
    return learn_alone();

  const size_t features = job.features.offsets[job.range.end] -
                          job.features.offsets[job.range.begin];
  const int wanted = policy_.Threads(
      {job.range.size(), features, model_.factors.blocks.size()},
      clock_.Seconds());
  const int helpers = std::min(wanted - 1, pool_->helpers());
  pool_->Expect({helpers, policy_.is_required()});
  if (policy_.is_required()) pool_->WaitForAvailable(helpers);
  const int threads = 1 + std::min(helpers, pool_->count_available());
  const double start = clock_.Seconds();
  double stalled = 0;
  if (threads == 1) {
    learn_alone();
  } else {
    stalled = LearnInStep(job, threads);
  }
  const double now = clock_.Seconds();
  policy_.Record({threads, features, now - start, stalled}, now);
}

double Learner::LearnInStep(const Job& job, int threads) {
  double stalled = 0;
  step_.Reset(threads);
  pool_->Run(threads, [&](int k) {
    LockStep::Part part(step_, k, threads);
    const bool learned = failure_.Try([&] {
      std::optional<FactorPass> factors = MakeFactorPass(
          job, {static_cast<size_t>(k), static_cast<size_t>(threads)},
          job.range.begin);
      LearnRows(job.rows + job.range.begin, SelectShard(job, k, threads),
                {0, job.range.size()}, model_, job.margins + job.range.begin,
                buffers_[k].scratch, factors ? &*factors : nullptr, &part);
    });
    if (!learned) part.Abandon();
    if (k == 0) stalled = part.seconds_stalled();
  });
  failure_.Rethrow();
  rows_in_step_ += job.range.size();
  return stalled;
}

void Learner::LearnWithDelay(const Job& job) {
  const auto shards = static_cast<int>(shards_.size());
  const auto learn = [&](int k) {
    const bool learned = failure_.Try([&] {
      if (shards == 1)
        return shards_[0].Learn(job.rows, job.features, job.range, job.margins);
      shards_[k].Learn(job.rows + job.range.begin, SelectShard(job, k, shards),
                       {0, job.range.size()},
                       k == 0 ? job.margins + job.range.begin : nullptr);
    });
    if (!learned) exchange_->Abandon(k);
  };
  if (shards == 1) {
    learn(0);
  } else {
    pool_->Expect({shards - 1, true});
    pool_->WaitForAvailable(shards - 1);
    pool_->Run(shards, learn);
  }
  failure_.Rethrow();
  model_.rows_learned += job.range.size();
}

const SlotRows& Learner::SelectShard(const Job& job, int part, int parts) {
  SlotRows& selected = buffers_[part].selected;
  selected.Clear();
  SelectSlots(job.features, job.range,
              ShardRange(model_.table.size(), part, parts), 0, selected);
  selected.Seal();
  return selected;
}

void Learner::ExportPending() {
  model_.pending.clear();
  for (const ShardLearner& shard : shards_) shard.ExportPending(model_.pending);
}

}  // namespace ftrl
