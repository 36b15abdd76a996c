#include "trainer/train/training_run.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/roles.h"
#include "model/learning/references.h"
#include "model/rules/settings.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/metrics/model_checks.h"

namespace ftrl {

namespace {

constexpr absl::string_view kGroupedRows =
    "the rows are grouped, for example by label or by item, so the model has "
    "forgotten the early ones";

}  // namespace

absl::StatusOr<TrainResult> ShuffleIfGrouped(
    TrainRequest request, const std::vector<InputPath>& inputs,
    TrainOptions options, const Environment& environment, Attempt attempt) {
  bool are_rows_grouped = false;
  if (CheckRereadable(inputs, "").ok() && !request.has_predictions() &&
      environment.team == nullptr)
    options.are_rows_grouped = &are_rows_grouped;
  WarningLog log(environment, WarningLog::Repeats::kDrop);
  absl::StatusOr<TrainResult> result =
      attempt(request, options, log.environment());
  if (!are_rows_grouped) return result;
  log.Note(
      absl::StrCat(kGroupedRows, ". Training again with --order shuffled"));
  request.mutable_input()->set_order(InputOptions::SHUFFLED);
  result = attempt(request, options, log.environment());
  if (result.ok()) {
    std::vector<std::string>& flags = result->summary.chosen_flags;
    if (std::ranges::count(flags, "--order=shuffled") == 0)
      flags.emplace_back("--order=shuffled");
  } else if (absl::IsDataLoss(result.status()) && inputs[0].is_in_memory()) {
    return StopError(kGroupedRows,
                     ", and they could not be read again. Give --order "
                     "shuffled, or --order given to keep their order");
  }
  return result;
}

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

absl::Status TrainingRun::TakeDefaults(std::vector<InputPath>& inputs,
                                       StartingPoint& start,
                                       const Defaults* defaults) {
  Model& model = *start.model;
  // Scores from within the run must not have the shift of an earlier one.
  model.shift = 0;
  if (start.kind == StartingPoint::Kind::kFresh) {
    if (defaults == nullptr) {
      StartRecording(inputs, request_.has_predictions());
      const TrainConfig given = {request_.input(), request_.settings()};
      FTRL_ASSIGN_OR_RETURN(
          defaults_,
          ChooseDefaults({DefaultsRequest::Purpose::kTrain,
                          given,
                          request_.run(),
                          {request_.files().begin(), request_.files().end()},
                          request_.has_predictions()},
                         inputs, environment()));
      *request_.mutable_input() = defaults_.AppliedTo(given).input;
      model.settings = MergeSettings(model.settings, defaults_.chosen.settings);
      SetInitialBias(model);
      // The heap could otherwise keep the head's memory for the whole run.
      malloc_trim(0);
    } else {
      defaults_ = *defaults;
    }
    model.counts = defaults_.counts.value_or(InputCounts());
    FreezeReferences(defaults_.reference_features, model);
    start.state = FirstState(request_, start.kind);
    if (start.state.has_order())
      start.state.mutable_order()->mutable_dated_columns()->Assign(
          defaults_.dated_columns.begin(), defaults_.dated_columns.end());
    // Shuffled rows are tested before they are learned.
    if (const LeakSuspects& late = defaults_.late_suspects;
        !late.empty() && !start.state.shuffled())
      start.state.mutable_late_leaks()->mutable_exempt()->Assign(
          late.exempt.begin(), late.exempt.end());
    if (defaults == nullptr) NoteChoices(defaults_.chosen, log_);
  }
  if (!defaults_.counts && !model.counts.has_rows() &&
      !CheckRereadable(inputs, "").ok() && !inputs[0].source) {
    // The pipe is not waited for, so its head is read when the run ends.
    StartRecording(inputs, true);
    rows_to_record_ = kHeadRows;
  } else {
    StopRecording(inputs);
  }
  return absl::OkStatus();
}

StreamOptions TrainingRun::OptionsFor(const StartingPoint& start) {
  const Model& model = *start.model;
  StreamOptions options = StreamOptionsOf(request_);
  options.input.resumes = start.kind == StartingPoint::Kind::kResumed;
  if (start.kind != StartingPoint::Kind::kFresh)
    options.input.stored = options_.update != nullptr
                               ? options_.update->schema
                               : SharedSchema(model.schema);
  options.input.is_live = request_.has_predictions();
  options.input.keys = options_.keys;
  options.worker = {.parse = {.ids = request_.has_predictions(), .times = true},
                    .slots = SlotOptions{model.settings.bits()},
                    .checksums = request_.checkpoint().has_path()};
  options.factors = [this, &model](const Schema& schema) {
    return factors_ = model.factors.OptionsFor(model.settings, schema,
                                               FieldRegistry::NewFields::kJoin);
  };
  options.passes = model.settings.passes();
  if (start.state.has_position()) options.resume = start.state.position();
  options.skipped_before = start.state.skipped_rows();
  options.team = environment().team;
  options.history.advancing = model.history;
  options.input.options.set_presampled_negatives(
      start.state.presampled_negatives());
  return options;
}

absl::Status TrainingRun::OpenStream(std::vector<InputPath> inputs,
                                     StartingPoint& start, int min_helpers,
                                     const RowStream::Take& on_item) {
  Model& model = *start.model;
  StreamOptions options = OptionsFor(start);
  options.min_helpers = min_helpers;
  std::shared_ptr<FitMonitor> monitor;
  if (!IsNewModel(start)) {
    // A rank holds only its share of the table.
    FitMonitor::FeatureTest is_known;
    if (environment().team == nullptr)
      is_known = [&model](uint64_t hash) {
        return HasTouched(model, {&hash, 1});
      };
    options.listener = monitor =
        std::make_shared<FitMonitor>(model.counts, std::move(is_known));
  }
  std::shared_ptr<LastBlocks> last_blocks;
  if (start.state.has_late_leaks() &&
      std::ranges::any_of(inputs, &InputPath::may_be_single_pass))
    options.listener = last_blocks = std::make_shared<LastBlocks>();
  const bool shuffles = start.state.shuffled();
  FTRL_ASSIGN_OR_RETURN(
      source_,
      RowStream::Open(
          std::move(inputs),
          shuffles ? OptionsToShuffle(options, defaults_.suspects) : options,
          log_, environment().stop));
  const BlockReader& reader = source_->reader();
  FTRL_RETURN_IF_ERROR(AdoptSchema(reader.shared_schema(), start, log_));
  const HistoryStage* const history = source_->history();
  model.history = history != nullptr ? history->advancing() : nullptr;
  if (shuffles && (model.history || model.settings.has_half_life_seconds()))
    return UsageError(
        "--history and a --half-life that is a duration need the rows in time "
        "order, so they cannot be used with --order shuffled");
  FTRL_RETURN_IF_ERROR(CheckFactorFields(request_.settings(), model.schema));
  WarnOfUnusedFactorFlags(request_.settings(), model.settings, log_);
  WarnIfTimesAreUnread(model.minutes, model.schema, log_);
  if (const Column* const time = FindRole(model.schema, Column::TIME);
      time != nullptr && (!time->lenient() || !model.minutes.rows().empty()))
    minutes_.emplace(model.minutes, "the model", reader.inputs(), start.state);
  if (shuffles)
    FTRL_RETURN_IF_ERROR(Shuffle(start, std::move(options), on_item));
  FTRL_ASSIGN_OR_RETURN(
      review_,
      Review::Create({request_, start, reader, bookmarks_, environment(),
                      factors_.registry.get(), monitor, last_blocks}));
  return absl::OkStatus();
}

absl::Status TrainingRun::Shuffle(const StartingPoint& start,
                                  StreamOptions options,
                                  const RowStream::Take& on_item) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request_.run()));
  // The checkpoint's model already has the minutes of all the rows.
  if (options.input.resumes) minutes_.reset();
  const auto take = [&](const StreamItem& item) {
    FTRL_RETURN_IF_ERROR(TakeSourceItem(item));
    return on_item ? on_item(item) : absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(
      const ShuffledRows rows,
      ShuffledRows::Read(
          *source_, {.seed = start.model->settings.seed(), .threads = threads},
          defaults_.suspects, environment().stop, take));
  FTRL_RETURN_IF_ERROR(StopForLeaks(rows.leaks));
  FTRL_RETURN_IF_ERROR(EndMinutes());
  rounds_ = RoundsFor(rows.weights);
  if (rounds_ > 1)
    log_.Note(
        absl::StrCat("there are few rows and they have large weights, so they "
                     "are learned in ",
                     rounds_, " shuffled rounds"));
  options.passes *= rounds_;
  options.skipped_before = source_->skipped_rows();
  FTRL_ASSIGN_OR_RETURN(
      shuffled_, rows.Open(source_->reader().shared_schema(),
                           std::move(options), log_, environment().stop));
  return absl::OkStatus();
}

absl::Status TrainingRun::TakeSourceItem(const StreamItem& item) {
  bookmarks_.Add(item, *source_);
  if (rows_to_record_ > 0) {
    const std::vector<InputPath>& inputs = source_->reader().inputs();
    if (item.kind == StreamItem::Kind::kRows)
      rows_to_record_ -= static_cast<int64_t>(item.range.size());
    if (IsRecordingFull(inputs)) rows_to_record_ = 0;
    if (rows_to_record_ <= 0) StopRecording(inputs);
  }
  if (!minutes_ || item.kind != StreamItem::Kind::kRows)
    return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(minutes_->Add(*item.batch, item.range));
  return CheckNoOverlap(*minutes_, request_.allow_overlap());
}

void TrainingRun::RecordMinutes(Model& model, RunState* state) const {
  if (!minutes_) return;
  model.minutes = minutes_->Total();
  if (state != nullptr) minutes_->Save(*state);
}

absl::Status TrainingRun::EndMinutes() {
  if (!minutes_) return absl::OkStatus();
  minutes_->EndFile();
  return CheckNoOverlap(*minutes_, request_.allow_overlap());
}

absl::Status TrainingRun::EndInput(Summary& summary) {
  if (summary.rows == 0) return source_->NoRowsTo("learn");
  summary.chosen_flags = ArgumentsOf(defaults_.chosen);
  return EndMinutes();
}

absl::Status TrainingRun::Judge(Model& model, const LossSums& first_pass,
                                size_t index) {
  FTRL_ASSIGN_OR_RETURN(const bool are_rows_grouped,
                        review_->AreRowsGrouped(model, index));
  if (are_rows_grouped) {
    verdict_ = StopError(
        kGroupedRows,
        ". Give --order shuffled, or --order given to keep their order");
    if (options_.are_rows_grouped != nullptr) {
      *options_.are_rows_grouped = true;
      return verdict_;
    }
  } else {
    verdict_ = review_->Judge(
        model, first_pass,
        request_.has_output() || options_.returns == ReturnModel::kYes, index);
  }
  if (verdict_.ok() || !request_.has_output() || !IsLeader(environment().team))
    return absl::OkStatus();
  const bool is_kept = !IsStream(request_.output());
  const std::string path =
      is_kept ? request_.output() + ".rejected" : "/dev/null";
  if (is_kept)
    verdict_ = StopError(
        verdict_.message(),
        ". The model was not saved to the output path, but is kept as ",
        Printable(path));
  FTRL_ASSIGN_OR_RETURN(output_, OutputFile::Create(environment().disk, path));
  return absl::OkStatus();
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
    log_.Warn(
        "all rows have the same label. Check that --label names the right "
        "column");
  FTRL_RETURN_IF_ERROR(
      report_.Write({options_.title,
                     source_->reader(),
                     summary,
                     log_.warnings(),
                     {{request_.output(), model.settings, footer.fingerprint(),
                       &metrics, &timeline}}}));
  return verdict_;
}

}  // namespace ftrl
