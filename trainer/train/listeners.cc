#include "trainer/train/listeners.h"

#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {

MetricsListener::MetricsListener(TrainingRun& run, double negative_weight,
                                 const RunState& saved)
    : run_(run),
      timeline_(negative_weight),
      first_pass_(negative_weight, saved) {}

absl::Status MetricsListener::OnItem(const LearnedItem& learned) {
  constexpr size_t kGroupRows = 16384;
  const auto& [item, rows, margins] = learned;
  if (rows != nullptr && learned.in_first_pass()) {
    waiting_.rows.Append({rows + item.range.begin, item.range.size()});
    waiting_.margins.Append({margins + item.range.begin, item.range.size()});
    if (run_.request().has_report())
      timeline_.Add(rows, item.batch->rows.times, margins, item.range);
  }
  // The progress must not lag at the start, or while a pipe is silent.
  if (!loss_to_show_ || item.kind == StreamItem::Kind::kIdle) FirstPass();
  if (waiting_.rows.size() >= kGroupRows) OfferGroup();
  run_.stream().ShowProgress(loss_to_show_);
  return absl::OkStatus();
}

void MetricsListener::AddGroup(Group& group) {
  first_pass_.Add(group.rows.data(), group.margins.data(),
                  {0, group.rows.size()});
  group.rows.Clear();
  group.margins.Clear();
}

void MetricsListener::OfferGroup() {
  ThreadPool& pool = run_.stream().pool();
  pool.FinishOffer();
  loss_to_show_ = QualityOf(first_pass_.sums()).log_loss;
  std::swap(waiting_, offered_);
  pool.Offer([this] { AddGroup(offered_); });
}

const Metrics& MetricsListener::FirstPass() {
  run_.stream().pool().FinishOffer();
  AddGroup(waiting_);
  loss_to_show_ = QualityOf(first_pass_.sums()).log_loss;
  return first_pass_;
}

absl::Status MetricsListener::Save(RunState& state) {
  FirstPass().Save(state);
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

absl::Status ShuffledPredictions::AddSourceItem(const StreamItem& item) {
  if (item.batch == nullptr) return absl::OkStatus();
  Lines& lines =
      lines_.emplace_back(Lines{item.batch->part.layout,
                                {},
                                item.range.size(),
                                item.kind == StreamItem::Kind::kSkipped});
  for (size_t r = 0; r < lines.count && !item.batch->rows.ids.empty(); ++r)
    lines.ids.Set(r, item.batch->rows.ids[item.range.begin + r]);
  if (!lines.is_skipped) margins_.resize(margins_.size() + lines.count);
  if (margins_.size() <= UINT32_MAX) return absl::OkStatus();
  return UsageError("--predictions with --order shuffled is limited to ",
                    Counted(UINT32_MAX, "row"));
}

absl::Status ShuffledPredictions::OnItem(const LearnedItem& learned) {
  if (learned.item.batch == nullptr || !learned.in_first_pass())
    return absl::OkStatus();
  for (size_t r = learned.item.range.begin;
       r < learned.item.range.end && learned.rows != nullptr; ++r)
    margins_[learned.rows[r].line] = learned.margins[r];
  return absl::OkStatus();
}

absl::Status ShuffledPredictions::WriteTo(
    PredictionListener& predictions) const {
  Batch batch;
  const Margin* next = margins_.data();
  for (const Lines& lines : lines_) {
    batch.part.layout = lines.layout;
    batch.rows.Clear();
    batch.rows.ids.Append(0, lines.ids);
    const StreamItem item = {StreamItem::Kind::kRows, &batch, {0, lines.count}};
    FTRL_RETURN_IF_ERROR(
        predictions.OnItem({item, nullptr, lines.is_skipped ? nullptr : next}));
    next += lines.is_skipped ? 0 : lines.count;
  }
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
