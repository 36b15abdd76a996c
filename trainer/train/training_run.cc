#include "trainer/train/training_run.h"

#include <utility>

#include "io/base/status_macros.h"
#include "model/rules/settings.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/profile/advisor.h"

namespace ftrl {

absl::Status TrainingRun::CreateOutputs() {
  if (!request_.has_output() && options_.returns == ReturnModel::kNo)
    log_.Note("without -o, the model is not saved");
  FileSystem& disk = environment().disk;
  const bool writes = IsLeader(environment().team);
  FTRL_ASSIGN_OR_RETURN(output_,
                        OutputFile::Create(disk, writes && request_.has_output()
                                                     ? request_.output()
                                                     : "/dev/null"));
  FTRL_ASSIGN_OR_RETURN(
      report_, ReportFile::Create(disk, writes ? request_.report() : ""));
  return absl::OkStatus();
}

absl::Status TrainingRun::OpenStream(std::vector<InputPath> inputs,
                                     StartingPoint& start, int min_helpers) {
  const Model& model = *start.model;
  const bool resumes = start.kind == StartingPoint::Kind::kResumed;
  StreamOptions options = StreamOptionsOf(request_);
  options.input.resumes = resumes;
  if (start.kind != StartingPoint::Kind::kFresh)
    options.input.stored = options_.update != nullptr
                               ? options_.update->schema
                               : SharedSchema(model.schema);
  options.input.is_live = request_.has_predictions();
  options.worker = {.parse = {.ids = request_.has_predictions(), .times = true},
                    .slots = SlotOptions{model.settings.bits()},
                    .checksums = request_.checkpoint().has_path()};
  options.factors = [&model](const Schema& schema) {
    return model.factors.OptionsFor(model.settings, schema,
                                    FieldRegistry::NewFields::kJoin);
  };
  options.passes = model.settings.passes();
  options.min_helpers = min_helpers;
  if (start.state.has_position()) options.resume = start.state.position();
  options.skipped_before = start.state.skipped_rows();
  options.team = environment().team;

  Advice advice = {
      .learns = !resumes,
      .stored = options.input.stored ? &**options.input.stored : nullptr};
  if (!resumes && model.rows_learned > 0)
    advice.is_known = [&model](std::span<const uint64_t> hashes) {
      return HasTouched(model, hashes);
    };
  options.listener = MakeAdvisor(options, std::move(advice), log_);
  FTRL_ASSIGN_OR_RETURN(
      stream_, RowStream::Open(std::move(inputs), std::move(options), log_,
                               environment().stop));

  FTRL_RETURN_IF_ERROR(
      AdoptSchema(stream_->reader().shared_schema(), start, log_));
  FTRL_RETURN_IF_ERROR(CheckFactorFields(request_.settings(), model.schema));
  WarnOfUnusedFactorFlags(request_.settings(), model.settings, log_);
  WarnIfTimesAreUnread(model.minutes, model.schema, log_);
  if (FindRole(model.schema, Column::TIME) != nullptr)
    minutes_.emplace(model.minutes, "the model", stream_->reader().inputs(),
                     start.state);
  return absl::OkStatus();
}

absl::Status TrainingRun::CountMinutes(const StreamItem& item) {
  if (!minutes_) return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(minutes_->Add(*item.batch, item.range));
  return CheckNoOverlap(*minutes_, request_.allow_overlap());
}

void TrainingRun::RecordMinutes(Model& model, RunState* state) const {
  if (!minutes_) return;
  model.minutes = minutes_->Total();
  if (state != nullptr) minutes_->Save(*state);
}

absl::Status TrainingRun::EndInput(const Summary& summary) {
  if (summary.rows == 0) return stream_->NoRowsTo("learn");
  if (!minutes_) return absl::OkStatus();
  minutes_->EndFile();
  return CheckNoOverlap(*minutes_, request_.allow_overlap());
}

absl::Status TrainingRun::Finish(const Model& model, const ModelFooter& footer,
                                 const Metrics& metrics,
                                 const Timeline& timeline, Summary& summary) {
  FTRL_RETURN_IF_ERROR(output_->Commit());
  summary.seconds = options_.watch.Seconds();
  WarnIfCrowded(model, footer, log_);
  WarnOfUnusedFactors(model, log_);
  // A small update may well have only one class.
  if (options_.update == nullptr &&
      (summary.positives == 0 ||
       summary.positives == summary.impressions.value_or(summary.rows)))
    log_.Warn("all rows have the same label; is --label right?");
  return report_.Write({options_.title,
                        stream_->reader(),
                        summary,
                        log_.warnings(),
                        {{request_.output(), model.settings,
                          footer.fingerprint(), &metrics, &timeline}}});
}

}  // namespace ftrl
