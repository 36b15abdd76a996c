#include "trainer/validator.h"

#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "model/kernels.h"
#include "trainer/input_records.h"
#include "trainer/metrics.h"
#include "trainer/train_checks.h"

namespace ftrl {
namespace {

absl::Status NoRowsError() { return DataError("it has no rows to evaluate"); }

// Sets the margins of `range`, on every rank, from each one's part of them.
void ScoreAcrossRanks(const Model& model, float bias, RowRange range,
                      Batch& batch) {
  std::vector<MarginSum> sums(range.size());
  SumRows(model, model.rows_learned, batch.slots, range, Prefetched::kNone,
          sums.data(), batch.scratch);
  for (size_t i = 0; Leads(model.team) && i < sums.size(); ++i)
    sums[i] +=
        ToTerm(bias) + ToTerm(batch.rows.rows[range.begin + i].base_margin);
  model.team->StartSum(sums)->Wait();
  batch.margins.Resize(range.end);
  for (size_t i = 0; i < sums.size(); ++i)
    batch.margins[range.begin + i] = ClampMargin(sums[i]);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Validator>> Validator::Open(
    const TrainRequest& request, const Model& model, RunState& state,
    const Environment& environment) {
  auto validator = absl::WrapUnique(
      new Validator(request, *state.mutable_validation(), environment));
  validator->negative_weight_ = 1 / state.presampled_negatives();
  FTRL_ASSIGN_OR_RETURN(validator->inputs_,
                        FindFiles({request.validation()}, environment));
  FTRL_RETURN_IF_ERROR(
      CheckOutputsApart({{"-o", request.output()},
                         {"--predictions", request.predictions()},
                         {"--report", request.report()},
                         {"--checkpoint", request.checkpoint().path()}},
                        validator->inputs_));
  FTRL_RETURN_IF_ERROR(CheckRereadable(validator->inputs_, "--validation"));
  FTRL_RETURN_IF_ERROR(Located(
      "--validation", CheckRanksShare(validator->inputs_, environment.team)));
  FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(validator->inputs_));
  ValidationState& own = validator->state_;
  if (own.has_inputs_checksum() && own.inputs_checksum() != digest) {
    return DataError(
        "cannot resume: --validation has changed. Delete the checkpoint to "
        "start afresh");
  }
  own.set_inputs_checksum(digest);
  FTRL_RETURN_IF_ERROR(Located("--validation", validator->CheckHasRows(model)));
  return validator;
}

absl::StatusOr<std::unique_ptr<RowStream>> Validator::OpenRows(
    const Model& model, Observer& observer) const {
  StreamOptions options = StreamOptionsOf(request_, Purpose::kEval);
  options.input.stored.emplace(model.schema);
  options.input.secondary = true;
  options.lane.bits = model.settings.bits();
  if (model.team == nullptr) {
    options.lane.finish =
        [&model, bias = BiasWeight(model, model.rows_learned)](Batch& batch) {
          ScoreRows(model, bias, batch.rows.rows.data(), batch.slots,
                    batch.margins, batch.scratch);
        };
  }
  return RowStream::Open(
      inputs_, std::move(options),
      {.observer = observer, .stop = environment_.stop, .team = model.team});
}

void Validator::WarnIfLearned(const std::vector<InputPath>& learned) const {
  for (const InputPath& own : inputs_) {
    for (const InputPath& other : learned) {
      if (own.size != other.size || !SameFile(own.path, other.path)) continue;
      return environment_.observer.Warn(
          absl::StrCat("--validation ", own.Name(),
                       " is learned too, so its loss cannot show overfitting"));
    }
  }
}

absl::Status Validator::CheckHasRows(const Model& model) const {
  Observer silent;
  FTRL_ASSIGN_OR_RETURN(const auto stream, OpenRows(model, silent));
  const absl::StatusOr<Piece> first = stream->Next();
  stream->Close();
  return first.ok() && first->kind == Piece::Kind::kEnd ? NoRowsError()
                                                        : first.status();
}

absl::StatusOr<ValidationState::Pass> Validator::Measure(
    const Model& model) const {
  Observer silent;
  WarningsOnly warnings(environment_.observer);
  FTRL_ASSIGN_OR_RETURN(const auto stream,
                        OpenRows(model, passes() == 0 ? warnings : silent));
  const float bias = BiasWeight(model, model.rows_learned);
  Meter meter(negative_weight_);
  const auto take = [&](const Piece& piece) {
    if (piece.kind != Piece::Kind::kRows) return absl::OkStatus();
    Batch& batch = *piece.batch;
    if (model.team != nullptr)
      ScoreAcrossRanks(model, bias, piece.range, batch);
    meter.Add(batch.rows.rows.data(), batch.margins.data(), piece.range);
    return absl::OkStatus();
  };
  FTRL_RETURN_IF_ERROR(stream->Drain(take).status());
  const Quality quality = meter.quality();
  if (!quality.log_loss) return NoRowsError();
  ValidationState::Pass pass;
  *pass.mutable_sums() = meter.sums();
  if (quality.auc) pass.set_auc(*quality.auc);
  return pass;
}

absl::Status Validator::ScorePass(Model& model) {
  const PendingApplied applied(model);
  const absl::StatusOr<ValidationState::Pass> pass = Measure(model);
  FTRL_RETURN_IF_ERROR(Located("--validation", pass.status()));
  *state_.add_passes() = *pass;
  environment_.observer.Note(absl::StrFormat(
      "pass %d: validation log loss %#.5g%s", passes(),
      *QualityOf(pass->sums()).log_loss, done() ? ", which is no better" : ""));
  if (done()) return absl::OkStatus();
  const uint32_t most_passes = model.settings.passes();
  model.settings.set_passes(passes());
  absl::Status kept = best_.Replace(model);
  model.settings.set_passes(most_passes);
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
