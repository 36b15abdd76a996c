#include "trainer/train/validator.h"

#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/metrics/metrics.h"
#include "trainer/stream/input_records.h"
#include "trainer/stream/minute_tally.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

absl::Status NoRowsError() { return DataError("it has no rows to evaluate"); }

}  // namespace

absl::StatusOr<std::unique_ptr<Validator>> Validator::Open(
    const TrainRequest& request, std::shared_ptr<const Model> model,
    RunState& state, const Environment& environment, Peers& peers) {
  auto validator = absl::WrapUnique(
      new Validator(request, std::move(model), state, environment, peers));
  FTRL_RETURN_IF_ERROR(validator->FindRows());
  FTRL_RETURN_IF_ERROR(Located("--validation", validator->CheckHasRows()));
  return validator;
}

absl::Status Validator::FindRows() {
  FTRL_ASSIGN_OR_RETURN(inputs_,
                        FindFiles({request_.validation()}, environment_));
  FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request_), inputs_));
  FTRL_RETURN_IF_ERROR(CheckRereadable(inputs_, "--validation"));
  FTRL_RETURN_IF_ERROR(Located("--validation", peers_.CheckInputs(inputs_)));
  FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(inputs_));
  if (state_.has_inputs_checksum() && state_.inputs_checksum() != digest) {
    return DataError(
        "cannot resume: --validation has changed. Delete the checkpoint to "
        "start afresh");
  }
  state_.set_inputs_checksum(digest);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<RowStream>> Validator::OpenRows(
    const Scorer& scorer, Observer& observer) const {
  StreamOptions options = StreamOptionsOf(request_, Purpose::kEval);
  options.input.secondary = true;
  options.input.options.clear_since();
  options.input.options.clear_until();
  options.sharing = peers_.blocks();
  options.lane.parse.times = !learned_before_.rows().empty();
  return OpenScored(scorer, inputs_, std::move(options), observer,
                    environment_.stop);
}

void Validator::WarnIfLearned(const std::vector<InputPath>& learned) const {
  for (const InputPath& own : inputs_) {
    for (const InputPath& other : learned) {
      if (own.size != other.size || !own.stamp ||
          !SameFile(own.path, other.path))
        continue;
      return environment_.observer.Warn(
          absl::StrCat("--validation ", own.Name(),
                       " is learned too, so its loss cannot show overfitting"));
    }
  }
}

absl::Status Validator::CheckHasRows() const {
  const Scorer scorer = MakeScorer();
  Observer silent;
  FTRL_ASSIGN_OR_RETURN(const auto stream, OpenRows(scorer, silent));
  const absl::StatusOr<Piece> first = stream->Next();
  stream->Close();
  return first.ok() && first->kind == Piece::Kind::kEnd ? NoRowsError()
                                                        : first.status();
}

absl::StatusOr<ValidationState::Pass> Validator::Measure() const {
  const Scorer scorer = MakeScorer();
  Observer silent;
  WarningsOnly warnings(environment_.observer);
  FTRL_ASSIGN_OR_RETURN(const auto stream,
                        OpenRows(scorer, passes() == 0 ? warnings : silent));
  Meter meter(negative_weight_);
  MinuteTally minutes(learned_before_, "the model", stream->reader().inputs());
  const auto take = [&](const Piece& piece) {
    if (piece.kind != Piece::Kind::kRows) return absl::OkStatus();
    meter.Add(piece.batch->rows.rows.data(), piece.batch->scores.margins.data(),
              piece.range);
    return minutes.Add(*piece.batch, piece.range);
  };
  FTRL_RETURN_IF_ERROR(stream->Drain(take).status());
  minutes.EndFile();
  if (passes() == 0 && !minutes.overlap().empty())
    environment_.observer.Warn("--validation " + minutes.overlap() +
                               ", so its loss cannot show overfitting");
  const Quality quality = meter.quality();
  if (!quality.log_loss) return NoRowsError();
  ValidationState::Pass pass;
  *pass.mutable_sums() = meter.sums();
  if (quality.auc) pass.set_auc(*quality.auc);
  return pass;
}

absl::Status Validator::ScorePass() {
  const absl::StatusOr<ValidationState::Pass> pass = Measure();
  FTRL_RETURN_IF_ERROR(Located("--validation", pass.status()));
  *state_.add_passes() = *pass;
  environment_.observer.Note(absl::StrFormat(
      "pass %d: validation log loss %#.5g%s", passes(),
      *QualityOf(pass->sums()).log_loss, done() ? ", which is no better" : ""));
  return absl::OkStatus();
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
