#include "trainer/train/training_loop.h"

#include <algorithm>

#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "model/rules/settings.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {

LearnerThreads ThreadsToLearn(const RunOptions& options,
                              const LearningSettings& settings, int threads,
                              Team* team) {
  const bool given = options.has_learner_threads();
  const int asked =
      given ? static_cast<int>(options.learner_threads()) : threads;
  if (settings.delay() > 0) {
    const int own = given ? asked : std::clamp(threads / 2, 1, UsableCores());
    return {static_cast<int>(FromLeader(team, own)), true};
  }
  // Threads in lock step that shared a core would take turns for every row.
  return {
      IsDefaultRule(settings) && asked > 1 ? std::min(asked, UsableCores()) : 1,
      given};
}

TrainingLoop::TrainingLoop(TrainingRun& run, StartingPoint& start,
                           LearnerThreads threads, Rollback* rollback)
    : run_(run),
      model_(*start.model),
      state_(start.state),
      rollback_(rollback),
      learner_(model_, threads, run.environment().team),
      sampling_(model_.settings, state_.presampled_negatives()) {}

absl::Status TrainingLoop::Run() {
  RowStream& stream = run_.stream();
  FTRL_RETURN_IF_ERROR(learner_.UseThreadPool(stream.pool()));
  for (bool ended = false; !stream.AgreesToStop();) {
    const uint32_t passes = ended ? model_.settings.passes()
                                  : stream.place().pass() / run_.rounds();
    uint64_t max_rows = UINT64_MAX;
    for (TrainingListener* listener : listeners_) {
      FTRL_RETURN_IF_ERROR(listener->OnPassesEnded(passes));
      ended |= listener->wants_to_end();
      max_rows = std::min(max_rows, listener->RowsUntilDue());
    }
    if (ended) return absl::OkStatus();

    FTRL_ASSIGN_OR_RETURN(const StreamItem item, stream.Next(max_rows));
    ended = item.kind == StreamItem::Kind::kEnd;
    if (ended) continue;
    LearnedItem learned = {item};
    FTRL_RETURN_IF_ERROR(run_.TakeItem(item));
    if (item.kind == StreamItem::Kind::kRows)
      FTRL_RETURN_IF_ERROR(Learn(learned));
    for (TrainingListener* listener : listeners_)
      FTRL_RETURN_IF_ERROR(listener->OnItem(learned));
  }
  return absl::CancelledError("stopped");
}

absl::Status TrainingLoop::Learn(LearnedItem& learned) {
  const Batch& batch = *learned.item.batch;
  const SlotRows& slots = batch.slots.whole;
  const RowRange range = learned.item.range;
  const std::span<const Timestamp> times = batch.rows.times;

  if (rollback_ != nullptr)
    FTRL_RETURN_IF_ERROR(rollback_->Save(slots, times, range));

  const Row* const rows = sampling_.Sample(batch.rows.rows.data(), range,
                                           model_.rows_learned, sampled_rows_);
  const Row* const shares = ShareOfRows(rows, range, run_.rounds(), shares_);
  margins_.Resize(range.end);
  Margin* const margins = margins_.data();
  // A row that sampling drops is scored only if its prediction is written.
  if (!sampling_.drops_rows() ||
      (run_.request().has_predictions() && learned.in_first_pass())) {
    learner_.Learn(shares, slots, range, margins, times);
  } else {
    KeepWeighted(rows, slots, range, sampled_slots_);
    learner_.Learn(shares + range.begin, sampled_slots_, {0, range.size()},
                   margins + range.begin,
                   times.subspan(std::min(range.begin, times.size())));
  }
  sampling_.Unshift(margins, range);
  learned.rows = rows;
  learned.margins = margins;
  run_.review().Add({rows, slots, {margins}}, batch.rows.times, range,
                    learned.in_first_pass(),
                    run_.stream().ReleaseSlots(learned.item));
  return absl::OkStatus();
}

Model& TrainingLoop::CurrentModel() {
  run_.RecordMinutes(model_);
  learner_.ExportPending();
  return model_;
}

absl::StatusOr<const RunState*> TrainingLoop::CurrentState() {
  for (TrainingListener* listener : listeners_)
    FTRL_RETURN_IF_ERROR(listener->Save(state_));
  const RowStream& stream = run_.stream();
  if (const auto& position = stream.place().position())
    *state_.mutable_position() = *position;
  FTRL_RETURN_IF_ERROR(
      RecordInputs(run_.source().reader().inputs(), model_.schema, state_));
  state_.set_skipped_rows(stream.skipped_rows());
  run_.RecordMinutes(model_, &state_);
  run_.review().Save(model_, state_);
  return &state_;
}

}  // namespace ftrl
