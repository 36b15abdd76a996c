#include "trainer/train/listeners.h"

#include "io/base/status_macros.h"

namespace ftrl {

MetricsListener::MetricsListener(TrainingRun& run, double negative_weight,
                                 const RunState& saved)
    : run_(run),
      negative_weight_(negative_weight),
      first_pass_(negative_weight, saved),
      timeline_(negative_weight),
      all_passes_(saved.sums()),
      recent_(all_passes_) {}

absl::Status MetricsListener::OnItem(const LearnedItem& learned) {
  const auto& [item, rows, margins] = learned;
  if (rows != nullptr) {
    if (learned.in_first_pass()) {
      first_pass_.Add(rows, margins, item.range);
      if (run_.request().has_report())
        timeline_.Add(rows, item.batch->rows.times, margins, item.range);
      all_passes_ = first_pass_.sums();
    } else {
      AddLosses(rows, margins, item.range, negative_weight_, all_passes_);
    }
    recent_.Update(all_passes_);
  }
  run_.stream().ShowProgress(QualityOf(first_pass_.sums()).log_loss);
  return absl::OkStatus();
}

absl::Status MetricsListener::Save(RunState& state) {
  first_pass_.Save(state);
  return absl::OkStatus();
}

absl::Status PredictionListener::OnItem(const LearnedItem& learned) {
  if (learned.item.kind == StreamItem::Kind::kIdle) return file_.ShowToReader();
  if (!learned.in_first_pass()) return absl::OkStatus();
  lines_.clear();
  AppendPredictions(*learned.item.batch, learned.margins, learned.item.range,
                    {.delimiter = file_.DelimiterOr('\t'),
                     .for_terminal = file_.is_terminal()},
                    lines_);
  return file_.Append(lines_);
}

absl::Status PredictionListener::Save(RunState& state) {
  FTRL_ASSIGN_OR_RETURN(*state.mutable_predictions(), file_.Sync());
  return absl::OkStatus();
}

absl::Status CheckpointListener::OnItem(const LearnedItem& learned) {
  if (learned.rows != nullptr) unsaved_rows_ += learned.item.range.size();
  const bool is_timed = options_.has_seconds() || !options_.has_rows();
  // The ranks must save together, so the clock of rank 0 decides.
  const bool is_due =
      RowsUntilDue() == 0 ||
      (is_timed && unsaved_rows_ > 0 &&
       FromLeader(team_, since_saved_.Seconds() >= options_.seconds()) != 0);
  return is_due ? SaveNow() : absl::OkStatus();
}

absl::Status CheckpointListener::SaveNow() {
  FTRL_ASSIGN_OR_RETURN(const RunState* const state, loop_.CurrentState());
  FTRL_RETURN_IF_ERROR(checkpointer_.Save(loop_.CurrentModel(), *state));
  unsaved_rows_ = 0;
  since_saved_ = {};
  return absl::OkStatus();
}

}  // namespace ftrl
