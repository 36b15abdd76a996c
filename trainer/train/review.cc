#include "trainer/train/review.h"

#include <algorithm>
#include <cmath>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/defaults/head.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/metrics/metrics.h"
#include "trainer/profile/dates.h"
#include "trainer/profile/input_counts.h"

namespace ftrl {

absl::StatusOr<std::unique_ptr<Review>> Review::Create(const Subject& subject) {
  const RunState& state = subject.start.state;
  const Model& model = *subject.start.model;
  FTRL_ASSIGN_OR_RETURN(
      KeptRows tail,
      KeptRows::Restore(state.tail().rows(), model, subject.registry));
  FTRL_ASSIGN_OR_RETURN(
      KeptRows sample,
      KeptRows::Restore(state.order().rows(), model, subject.registry));
  return absl::WrapUnique(
      new Review(subject, std::move(tail), std::move(sample)));
}

Review::Review(const Subject& subject, KeptRows tail, KeptRows sample)
    : subject_(subject),
      team_(subject.environment.team),
      sampling_(subject.start.model->settings,
                subject.start.state.presampled_negatives()),
      counts_before_(subject.start.model->counts),
      keys_(subject.request.input(), subject.start, counts_before_,
            subject.reader, subject.environment),
      tail_(team_, subject.start.state.tail(), std::move(tail)) {
  if (subject.start.state.has_order())
    sample_.emplace(team_, subject.start.state.order(), std::move(sample));
}

void Review::Add(const LearnedRows& learned, const Buffer<Timestamp>& times,
                 RowRange range, bool in_first_pass, SlotRows* whole) {
  if (sample_ && in_first_pass) sample_->Add(learned, times, range);
  tail_.Add(learned, range, whole);
}

void Review::Save(Model& model, RunState& state) const {
  const bool recenters = state.tail().recenters();
  *state.mutable_tail() = tail_.Save(model);
  state.mutable_tail()->set_recenters(recenters);
  if (sample_) sample_->Save(model, *state.mutable_order());
  keys_.Record(model);
}

StreamOptions Review::OptionsToReread() const {
  StreamOptions options = StreamOptionsOf(subject_.request);
  options.input.stored = subject_.reader.shared_schema();
  options.input.resumes = true;
  return options;
}

absl::Status Review::CountColumnsOf(Model& model) const {
  const std::vector<InputPath>& inputs = subject_.reader.inputs();
  if (std::ranges::any_of(inputs, [](const InputPath& input) {
        return input.may_be_single_pass() && !input.recording;
      }))
    return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(
      const Head head,
      ReadHead(inputs, OptionsToReread(), false, subject_.environment.stop));
  CountColumns(head.profile, 1, model.counts);
  return absl::OkStatus();
}

LossSums Review::LossesOf(const KeptRows& kept, size_t index) const {
  LossSums sums;
  if (kept.size() > 0)
    AddLosses(kept.rows.data(), kept.margins[index].data(), {0, kept.size()},
              sampling_.negative_weight(), sums);
  return sums;
}

absl::Status Review::Complete(Model& model, size_t index) const {
  // On fewer rows, the shift would add more noise than it removes.
  constexpr uint64_t kMinRowsToRecenter = 1000;
  model.shift = 0;
  keys_.Record(model);
  if (tail_.rows_seen() < kMinRowsToCount) return absl::OkStatus();
  if (!model.counts.has_rows()) FTRL_RETURN_IF_ERROR(CountColumnsOf(model));

  const KeptRows latest = tail_.Latest();
  if (latest.size() == 0) return absl::OkStatus();
  tail_.MarkChangedColumns(latest.size(), model);
  const LossSums sums = LossesOf(latest, index);
  if (const double weight = sums.positive_weight() + sums.negative_weight();
      weight > 0) {
    // One short day must not set what is usual.
    const double share =
        counts_before_.has_click_rate()
            ? std::min(static_cast<double>(tail_.rows_seen()) / Tail::kRows,
                       1.0)
            : 1;
    // The predictions are the better estimate only where clicks are few.
    const double clicks =
        sums.positives() >= 20 ? sums.positive_weight() : sums.predicted();
    model.counts.set_click_rate(share * clicks / weight +
                                (1 - share) * counts_before_.click_rate());
  }
  if (subject_.start.state.tail().recenters() &&
      tail_.rows_seen() >= kMinRowsToRecenter)
    model.shift = ShiftToMatch(latest.rows,
                               tail_.ScoreLast(latest.size(), model, sampling_),
                               latest.margins[index], sampling_);
  return absl::OkStatus();
}

absl::StatusOr<bool> Review::HasRisingDates() const {
  constexpr size_t kMaxTexts = 2048;
  const auto& dated = subject_.start.state.order().dated_columns();
  if (dated.empty()) return false;
  const std::vector<InputPath>& inputs = subject_.reader.inputs();
  if (subject_.reader.packed() || !CheckRereadable(inputs, "").ok())
    return true;

  // A date may be constant in the head, so all the rows are read again.
  StreamOptions options = OptionsToReread();
  options.input.keys = {dated.begin(), dated.end()};
  std::vector<Names> texts(dated.size());
  uint64_t rows = 0;
  uint64_t step = 1;
  const auto take = [&](const RowStream& /*stream*/, const Batch& batch,
                        RowRange range) {
    for (size_t r = range.begin; r < range.end; ++r) {
      if (rows++ % step != 0) continue;
      const bool is_full = texts[0].size() == kMaxTexts;
      step *= is_full ? 2 : 1;
      for (size_t k = 0; k < texts.size(); ++k) {
        if (is_full) KeepEveryOther(texts[k]);
        texts[k].emplace_back(batch.rows.keys[k][r]);
      }
    }
    return true;
  };
  absl::Status status =
      PreviewRows(inputs, std::move(options), subject_.environment.stop, take)
          .status();
  if (absl::IsCancelled(status)) return status;
  if (!status.ok() || rows == 0) return true;
  return std::ranges::any_of(texts, [](const Names& cells) {
    return TrendOfDates(cells) == Trend::kRising;
  });
}

absl::StatusOr<bool> Review::AreRowsGrouped(Model& model, size_t index) {
  model.shift = 0;
  if (!sample_ || !sample_->IsForgottenBy(model, index, sampling_))
    return false;
  const OrderSample::Runs runs = sample_->FindRuns();
  if (runs.is_sorted_by_label) return true;
  if ((!runs.of_features && !runs.of_labels) || sample_->HasRisingTimes())
    return false;
  FTRL_ASSIGN_OR_RETURN(const bool is_dated, HasRisingDates());
  return !is_dated;
}

absl::Status Review::CheckBetterThanConstant(const LossSums& first_pass,
                                             const LossSums& latest,
                                             bool is_kept) const {
  const auto entropy_of = [](const LossSums& sums) {
    return QualityOf(sums).normalized_entropy.value_or(0);
  };
  // The variance of a sum of losses is about the sum itself, or less.
  const auto is_worse = [&](const LossSums& sums, double limit,
                            double deviations) {
    const double loss =
        QualityOf(sums).log_loss.value_or(0) * static_cast<double>(sums.rows());
    return entropy_of(sums) > limit &&
           loss * (1 - 1 / entropy_of(sums)) > deviations * std::sqrt(loss);
  };
  if (!is_worse(latest, 1.01, 2)) return absl::OkStatus();
  const std::string finding = absl::StrFormat(
      "the model is worse than a constant prediction: its log loss on its "
      "latest rows was %.2f times that of always predicting their positive "
      "rate. Try a lower --alpha, --bucket for columns of large numbers, or "
      "more rows",
      entropy_of(latest));
  if (is_kept && IsNewModel(subject_.start) &&
      !subject_.request.allow_worse() && is_worse(first_pass, 1.05, 4) &&
      is_worse(latest, 1.05, 4))
    return StopError(finding, ". To save the model anyway, give --allow-worse");
  subject_.environment.observer.Warn(finding);
  return absl::OkStatus();
}

absl::Status Review::CheckLateLeaks(const LossSums& first_pass,
                                    const LossSums& latest) const {
  // Few honest click models are below 0.75.
  constexpr double kSuspiciousEntropy = 0.5;
  const auto is_suspicious = [](const LossSums& sums) {
    return QualityOf(sums).normalized_entropy.value_or(1) < kSuspiciousEntropy;
  };
  const RunState& state = subject_.start.state;
  if (!state.has_late_leaks() ||
      !(is_suspicious(latest) || is_suspicious(first_pass)))
    return absl::OkStatus();

  const BlockReader& reader = subject_.reader;
  Names columns = reader.keys().Names().value_or(Names());
  for (const Column& column : reader.schema().columns()) {
    if (IsFeature(column.role())) columns.push_back(column.name());
  }
  const auto& exempt = state.late_leaks().exempt();
  columns = LeakSuspects{{exempt.begin(), exempt.end()}}.Among(columns);
  if (columns.empty()) return absl::OkStatus();
  // Reading again comes first, since it reaches further back for rare clicks.
  absl::Status reread = CheckRereadable(reader.inputs(), "");
  if (reread.ok()) {
    const absl::StatusOr<Names> leaks =
        FindLateLeaks(columns, first_pass, subject_.bookmarks, reader.inputs(),
                      OptionsToReread());
    if (leaks.ok()) return StopForLeaks(*leaks);
    reread = leaks.status();
  }
  if (subject_.last_blocks)
    return StopForLeaks(
        FindLateLeaks(columns, *subject_.last_blocks, reader.shared_schema()));
  return StopError(
      "the loss is so low that a column may give away the label, but the last "
      "rows could not be read again to test that (",
      reread.message(),
      "). Keep the input in place until the run ends, or turn this check off "
      "with --no-infer");
}

absl::Status Review::Judge(Model& model, const LossSums& first_pass,
                           bool is_kept, size_t index) const {
  absl::Status verdict = keys_.CheckIgnoredNames(model.schema);
  const LossSums latest = LatestLosses(index);
  verdict.Update(CheckBetterThanConstant(first_pass, latest, is_kept));
  verdict.Update(CheckLateLeaks(first_pass, latest));
  if (subject_.monitor) {
    std::vector<Misfit> misfits = subject_.monitor->Finish();
    // An accepted change must not stop the next run too. For new values,
    // MarkChangedColumns sees to that.
    for (const Misfit& misfit : misfits) {
      if (!misfit.is_emptied || !subject_.request.run().allow_drift()) continue;
      auto& columns = *model.counts.mutable_columns();
      std::ranges::find(columns, misfit.column, &ColumnCounts::name)
          ->set_filled(0);
    }
    if (std::optional<Misfit> rate =
            JudgeClickRate(counts_before_, first_pass, false))
      misfits.push_back(*std::move(rate));
    verdict.Update(ActOnMisfits(misfits, subject_.reader.inputs(),
                                subject_.request.run(), subject_.environment));
  }
  if (AnyRank(team_, !verdict.ok()) && verdict.ok())
    return StopError(
        "the rows that another rank has read no longer fit the model. Fix the "
        "rows, or give --allow-drift if they are right");
  return verdict;
}

}  // namespace ftrl
