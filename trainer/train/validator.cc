#include "trainer/train/validator.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/copies.h"
#include "trainer/metrics/metrics.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/stream/stream_place.h"
#include "trainer/train/train_checks.h"

namespace ftrl {
namespace {

absl::Status NoRowsError(const InputOptions& input) {
  return DataError("it has no rows to evaluate",
                   input.has_until()   ? " from --until on"
                   : input.has_since() ? " from --since on"
                                       : "");
}

}  // namespace

Validator::Validator(TrainingRun& run, TrainingLoop& loop, StartingPoint& start,
                     ReturnModel returns)
    : run_(run),
      loop_(loop),
      request_(run.request()),
      environment_(run.environment()),
      model_(start.model),
      state_(*start.state.mutable_validation()),
      negative_weight_(1 / start.state.presampled_negatives()),
      learned_before_(start.state.has_minutes() ? LearnedMinutes()
                                                : model_->minutes),
      best_(request_, state_, environment_, returns) {}

absl::Status Validator::Open() {
  FTRL_RETURN_IF_ERROR(FindRows());
  FTRL_RETURN_IF_ERROR(WithContext("--validation", CheckHasRows()));
  return CheckHeldOut();
}

absl::Status Validator::FindRows() {
  FTRL_ASSIGN_OR_RETURN(inputs_, environment_.catalog.FindRows(
                                     std::vector{request_.validation()}));
  if (request_.checkpoint().has_path() && inputs_[0].is_in_memory())
    return UsageError(
        "--checkpoint needs the --validation rows to be in files, not in "
        "memory");
  FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request_), inputs_));
  FTRL_RETURN_IF_ERROR(CheckRereadable(inputs_, "--validation"));
  FTRL_RETURN_IF_ERROR(WithContext(
      "--validation", CheckSameOnAllRanks(inputs_, environment_.team)));
  FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(inputs_));
  std::string partitions;
  for (const InputPath& input : inputs_)
    partitions += UsedPartitions(input, model_->schema);
  if ((state_.has_inputs_checksum() && state_.inputs_checksum() != digest) ||
      (state_.has_partitions() && state_.partitions() != partitions)) {
    return DataError(
        "cannot resume: --validation has changed. Delete the checkpoint to "
        "start afresh");
  }
  state_.set_inputs_checksum(digest);
  if (!partitions.empty()) state_.set_partitions(partitions);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<RowStream>> Validator::OpenRows(
    const Scorer& scorer, Observer& observer) const {
  StreamOptions options = StreamOptionsOf(request_);
  options.input.secondary = true;
  // Training ends at --until, so the rows from then on are the held-out ones.
  InputOptions& input = options.input.options;
  if (input.has_until()) input.set_since(input.until());
  input.clear_until();
  options.team = environment_.team;
  options.worker.parse.times = !learned_before_.rows().empty();
  return OpenScored(scorer, inputs_, std::move(options), observer,
                    environment_.stop);
}

absl::Status Validator::CheckHeldOut() const {
  if (request_.input().has_until() || request_.allow_overlap())
    return absl::OkStatus();
  std::vector<InputPath> learned = run_.source().reader().inputs();
  learned.insert(learned.end(), inputs_.begin(), inputs_.end());
  absl::Status status = CheckNoCopies(learned);
  if (status.ok()) return status;
  return UsageError(
      "--validation needs rows that are not used for training, or --until to "
      "split one file by time: ",
      status.message());
}

absl::Status Validator::CheckHasRows() const {
  const Scorer scorer = MakeScorer();
  Observer silent;
  FTRL_ASSIGN_OR_RETURN(const auto stream, OpenRows(scorer, silent));
  const absl::StatusOr<StreamItem> first = stream->Next();
  stream->Close();
  return first.ok() && first->kind == StreamItem::Kind::kEnd
             ? NoRowsError(request_.input())
             : first.status();
}

absl::StatusOr<ValidationState::Pass> Validator::Measure() const {
  const Scorer scorer = MakeScorer();
  Observer silent;
  WarningsOnly warnings(environment_.observer);
  FTRL_ASSIGN_OR_RETURN(const auto stream,
                        OpenRows(scorer, passes() == 0 ? warnings : silent));
  Metrics metrics(negative_weight_);
  MinuteCounter minutes(learned_before_, "the model",
                        stream->reader().inputs());
  const auto take = [&](const StreamItem& item) {
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    metrics.Add(item.batch->rows.rows.data(), item.batch->scores.margins.data(),
                item.range);
    return minutes.Add(*item.batch, item.range);
  };
  FTRL_RETURN_IF_ERROR(stream->Drain(take).status());
  minutes.EndFile();
  if (passes() == 0 && !minutes.overlap().empty())
    environment_.observer.Warn("--validation " + minutes.overlap() +
                               ", so its loss cannot show overfitting");
  const Quality quality = metrics.quality();
  if (!quality.log_loss) return NoRowsError(request_.input());
  ValidationState::Pass pass;
  *pass.mutable_sums() = metrics.sums();
  if (quality.auc) pass.set_auc(*quality.auc);
  return pass;
}

absl::Status Validator::OnPassesEnded(uint32_t passes_ended) {
  if (passes() >= passes_ended) return absl::OkStatus();
  Model& model = loop_.CurrentModel();
  const PendingApplied applied(model);
  // Learning goes on from the model as it was, and so does a checkpoint.
  InputCounts counts = model.counts;
  const absl::Cleanup restore = [&] {
    model.shift = 0;
    model.counts.Swap(&counts);
  };
  FTRL_RETURN_IF_ERROR(run_.review().Complete(model));
  const absl::StatusOr<ValidationState::Pass> pass = Measure();
  FTRL_RETURN_IF_ERROR(WithContext("--validation", pass.status()));
  *state_.add_passes() = *pass;
  environment_.observer.Note(
      absl::StrFormat("pass %d: validation log loss %#.5g%s", passes(),
                      *QualityOf(pass->sums()).log_loss,
                      wants_to_end() ? ", which is no improvement" : ""));
  if (wants_to_end()) return absl::OkStatus();

  // The file must be the one that asking for this many passes would give.
  const uint32_t max_passes = model.settings.passes();
  model.settings.set_passes(passes());
  absl::Status kept = best_.Replace(model);
  model.settings.set_passes(max_passes);
  return kept;
}

size_t Validator::BestPass() const {
  const auto loss = [&](uint32_t pass) {
    return state_.passes(static_cast<int>(pass) - 1).sums().loss();
  };
  return passes() - (passes() > 1 && !(loss(passes()) < loss(passes() - 1)));
}

Validation Validator::Results() const {
  Validation validation = {{}, BestPass()};
  for (const ValidationState::Pass& pass : state_.passes()) {
    Quality& quality = validation.passes.emplace_back(QualityOf(pass.sums()));
    if (pass.has_auc()) quality.auc = pass.auc();
  }
  return validation;
}

}  // namespace ftrl
