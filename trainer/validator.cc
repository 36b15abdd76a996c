#include "trainer/validator.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/bytes.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "trainer/input_records.h"
#include "trainer/metrics.h"

namespace ftrl {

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
                         {"--report", request.report()}},
                        validator->inputs_));
  for (const InputPath& input : validator->inputs_) {
    if (!input.size)
      return UsageError("--validation needs files: ", input.Name(),
                        " can be read only once");
  }
  FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(validator->inputs_));
  ValidationState& own = validator->state_;
  if (own.has_inputs_checksum() && own.inputs_checksum() != digest) {
    return DataError(
        "cannot resume: --validation has changed. Delete the checkpoint to "
        "start afresh");
  }
  own.set_inputs_checksum(digest);
  FTRL_RETURN_IF_ERROR(
      Located("--validation", validator->Measure(model, true).status()));
  return validator;
}

absl::StatusOr<ValidationState::Pass> Validator::Measure(const Model& model,
                                                         bool only_open) const {
  Observer silent;
  WarningsOnly warnings(environment_.observer);
  const Scorer scorer({std::shared_ptr<void>(), &model}, {});
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, inputs_, StreamOptionsOf(request_, Purpose::kEval),
                 {passes() == 0 && !only_open ? warnings : silent,
                  environment_.stop}));
  Meter meter(negative_weight_);
  const auto take = [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::kRows)
      meter.Add(piece.batch->rows.rows.data(), piece.batch->margins.data(),
                piece.range);
    return absl::OkStatus();
  };
  ValidationState::Pass pass;
  if (only_open) {
    FTRL_ASSIGN_OR_RETURN(const Piece first, stream->Next());
    if (first.kind != Piece::Kind::kEnd) return pass;
  } else {
    FTRL_RETURN_IF_ERROR(stream->Drain(take).status());
  }
  const Quality quality = meter.quality();
  if (!quality.log_loss) return DataError("it has no rows to evaluate");
  *pass.mutable_sums() = meter.sums();
  if (quality.auc) pass.set_auc(*quality.auc);
  return pass;
}

absl::Status Validator::ScorePass(Model& model) {
  const PendingApplied applied(model);
  const absl::StatusOr<ValidationState::Pass> pass = Measure(model, false);
  FTRL_RETURN_IF_ERROR(Located("--validation", pass.status()));
  *state_.add_passes() = *pass;
  environment_.observer.Note(absl::StrFormat(
      "pass %d: validation log loss %#.5g%s", passes(),
      *QualityOf(pass->sums()).log_loss, done() ? ", which is no better" : ""));
  return done() ? absl::OkStatus() : KeepAsBest(model);
}

absl::Status Validator::KeepAsBest(Model& model) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request_.run()));
  const uint32_t most_passes = model.settings.passes();
  model.settings.set_passes(passes());
  best_.bytes.clear();
  const absl::StatusOr<ModelFooter> footer =
      WriteModel(model, std::nullopt, threads, best_);
  model.settings.set_passes(most_passes);
  FTRL_RETURN_IF_ERROR(footer.status());
  state_.set_best_footer(footer->SerializeAsString());
  state_.set_best_checksum(Checksum(best_.bytes));
  if (!request_.checkpoint().has_path()) return absl::OkStatus();
  // An older checkpoint may still name the pass before. A run that resumes from
  // it comes this way again, so it never needs that one.
  FTRL_ASSIGN_OR_RETURN(const auto file,
                        OutputFile::Create(environment_.disk, BestPath()));
  FTRL_RETURN_IF_ERROR(file->Append(best_.bytes));
  return file->Commit();
}

absl::StatusOr<ModelFooter> Validator::WriteBest(ByteSink& sink) {
  Buffer<char> saved;
  if (best_.bytes.empty()) {
    const auto file = InputFile::Open(BestPath());
    if (!file.ok() ||
        !(*file)->ReadAt(0, (*file)->size().value_or(0), saved).ok() ||
        Checksum(View(saved)) != state_.best_checksum()) {
      return DataError("cannot resume: ", Printable(BestPath()),
                       " no longer holds the best model. Delete the checkpoint "
                       "to start afresh");
    }
  }
  FTRL_RETURN_IF_ERROR(
      sink.Append(best_.bytes.empty() ? View(saved) : best_.bytes));
  ModelFooter footer;
  FTRL_RETURN_IF_ERROR(ParseStrictly(state_.best_footer(), footer));
  return footer;
}

void Validator::CleanUp() {
  if (request_.checkpoint().has_path())
    environment_.disk.Remove(BestPath()).IgnoreError();
}

std::string Validator::BestPath() const {
  return HiddenSibling(request_.checkpoint().path(), "best");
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
