#include "trainer/tune/race.h"

#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "model/files/model_file.h"
#include "model/scorer.h"
#include "trainer/metrics/ranking.h"

namespace ftrl {

void Racer::Learn(const Round& round) {
  margins.Resize(round.rows.size());
  learner.Learn((round.shares.empty() ? round.rows : round.shares).data(),
                round.features, round.all(), margins.data(), round.times);
  sampling.Unshift(margins.data(), round.all());
}

void Racer::Score(const Round& round) {
  const PlacedRows placed = learner.AddFields(round.features, round.all());
  learner.ExportPending();
  const PendingApplied applied(*model);
  Buffer<float> scratch;
  Scorer(model, {}).Score(round.rows.data(), round.features, placed, margins,
                          scratch);
  sampling.Unshift(margins.data(), round.all());
}

absl::Status Race::Enter(StartingPoint start, const SharedSchema& schema) {
  Observer silent;
  FTRL_RETURN_IF_ERROR(AdoptSchema(schema, start, silent));
  racers_.push_back(
      std::make_unique<Racer>(racers_.size(), start.model, sampling_));
  return absl::OkStatus();
}

void Race::Add(const Batch& batch, RowRange range) {
  Round& round = gathering_;
  const Row* const rows = sampling_.Sample(batch.rows.rows.data(), range,
                                           rows_learned_, sampled_rows_);
  rows_learned_ += range.size();
  if (!batch.rows.times.empty()) {
    round.times.Fill(round.rows.size(), Timestamp());
    for (size_t r = range.begin; r < range.end; ++r)
      round.times.Add(batch.rows.time(r));
  }
  round.rows.Append({rows + range.begin, range.size()});
  if (!batch.rows.keys.empty()) {
    AppendGroups(batch.rows.keys[0], range, round.groups);
  }
  if (!sampling_.drops_rows())
    return round.features.Append(batch.slots.whole, range);
  KeepWeighted(rows, batch.slots.whole, range, sampled_slots_);
  round.features.Append(sampled_slots_, {0, range.size()});
}

void Race::Play(std::function<void(const Round&)> step) {
  Wait();
  std::swap(gathering_, playing_);
  playing_.features.Seal();
  ShareOfRows(playing_.rows.data(), playing_.all(), shares_, playing_.shares);
  gathering_.rows.Clear();
  gathering_.times.Clear();
  gathering_.groups.Clear();
  gathering_.features.Clear();
  // The step is deferred to Wait only if no thread can start.
  step_ = std::async(std::launch::async | std::launch::deferred,
                     [this, step = std::move(step)] { step(playing_); });
}

void Race::Wait() {
  if (step_.valid()) step_.get();
}

void Race::ForEachRacer(absl::FunctionRef<void(Racer&)> work) {
  ForEachInParallel(racers_.size(), threads_,
                    [&](size_t k) { work(*racers_[k]); });
}

absl::Status Race::Finish() {
  Wait();
  for (const std::unique_ptr<Racer>& racer : racers_) {
    racer->learner.ExportPending();
    ApplyPending(*racer->model);
    FTRL_ASSIGN_OR_RETURN(racer->footer,
                          DescribeModel(*racer->model, threads_));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
