#include "trainer/learn/learner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/learning/kernels.h"
#include "model/learning/scalar_kernels.h"

namespace ftrl {

Learner::Learner(Model& model, int shards, bool spin,
                 std::unique_ptr<MarginExchange> exchange)
    : model_(model),
      spin_(spin),
      exchange_(exchange ? std::move(exchange)
                         : MakeThreadExchange(shards, spin)),
      finished_(shards),
      failures_(shards) {
  for (int k = 0; k < shards; ++k) {
    shards_.emplace_back(model, k, shards, *exchange_);
  }
}

absl::Status Learner::Start() {
  for (size_t k = 1; k < shards_.size(); ++k) {
    if (helpers_.Start([this, k] { Help(k); })) continue;
    return absl::UnavailableError(
        absl::StrCat("the system gives no thread for learner ", k + 1, " of ",
                     shards_.size(), "; give fewer --learner-threads"));
  }
  return absl::OkStatus();
}

Learner::~Learner() {
  job_ = {};
  started_.Raise(++jobs_);
}

void Learner::Learn(const Row* rows, const SlotRows& features,
                    std::span<const SlotRows> parts, RowRange range,
                    Margin* margins) {
  // Even the first rows need the slots that other processes hold.
  size_t exact = exchange_->spans_processes() ? 0 : range.size();
  if (model_.settings.delay() > 0) {
    exact = std::min(exact, kFirstDelayedRow - std::min(kFirstDelayedRow,
                                                        model_.rows_learned));
  }
  LearnExactly(rows, features, {range.begin, range.begin + exact}, margins);
  range.begin += exact;
  if (range.size() == 0) return;
  job_ = {rows, parts, range};
  started_.Raise(++jobs_);
  LearnShard(0, parts.empty() ? features : parts[0], margins);
  for (size_t k = 1; k < shards_.size(); ++k) finished_[k].Await(jobs_, spin_);
  for (const std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(failure);
  }
  model_.rows_learned += range.size();
}

void Learner::LearnShard(size_t shard, const SlotRows& features,
                         Margin* margins) {
  try {
    shards_[shard].Learn(job_.rows, features, job_.range, margins);
  } catch (const std::bad_alloc&) {
    failures_[shard] = std::current_exception();
    exchange_->Abandon(static_cast<int>(shard));
  }
}

void Learner::LearnExactly(const Row* rows, const SlotRows& features,
                           RowRange range, Margin* margins) {
  for (size_t begin = range.begin; begin < range.end;) {
    size_t end = begin;
    while (end < range.end && !rows[end].aggregated()) ++end;
    if (end > begin)
      LearnRows(rows, features, {begin, end}, model_, margins, scratch_);
    if (end < range.end)
      margins[end] = scalar::LearnAggregatedRow(rows[end], features, end,
                                                model_, scratch_);
    begin = end + 1;
  }
}

void Learner::Help(size_t shard) {
  for (uint64_t job = 1;; ++job) {
    started_.Await(job, spin_);
    if (job_.rows == nullptr) return;
    LearnShard(shard, job_.parts[shard], nullptr);
    finished_[shard].Raise(job);
  }
}

void Learner::ExportPending() {
  model_.pending.clear();
  for (const ShardLearner& shard : shards_) shard.ExportPending(model_.pending);
}

}  // namespace ftrl
