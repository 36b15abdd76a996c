#include <functional>
#include <memory>
#include <utility>

#include "io/cells.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "model/kernels.h"
#include "model/model_file.h"
#include "trainer/commands.h"
#include "trainer/metrics.h"
#include "trainer/predictions.h"
#include "trainer/row_stream.h"

namespace ftrl {
namespace {

// What predicting and evaluating share. Rows are scored in the lanes.
class ScoringRun {
 public:
  static absl::StatusOr<std::unique_ptr<ScoringRun>> Open(
      const ScoreRequest& request, std::vector<InputPath> inputs,
      Purpose purpose, std::function<void(Batch&)> after_scoring,
      const Environment& environment);

  explicit ScoringRun(ModelFile file) : file_(std::move(file)) {}

  RowStream& stream() { return *stream_; }

  // Gives each piece to `take`, idle ones too.
  absl::StatusOr<Summary> Run(
      const std::function<absl::Status(const Piece&)>& take);

 private:
  const ModelFile file_;
  std::unique_ptr<RowStream> stream_;
};

absl::StatusOr<std::unique_ptr<ScoringRun>> ScoringRun::Open(
    const ScoreRequest& request, std::vector<InputPath> inputs, Purpose purpose,
    std::function<void(Batch&)> after_scoring, const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_ASSIGN_OR_RETURN(ModelFile file, LoadModel(request.model(), threads));
  auto run = std::make_unique<ScoringRun>(std::move(file));
  const Model& model = run->file_.model;
  StreamOptions options;
  options.input = {request.input(), model.schema, purpose};
  options.run = request.run();
  options.lane.parse.ids = purpose == Purpose::kPredict;
  options.lane.bits = model.settings.bits();
  options.lane.finish = [&model,
                         then = std::move(after_scoring)](Batch& batch) {
    ScoreRows(model, batch.rows.rows.data(), batch.slots, batch.margins,
              batch.scratch);
    if (then) then(batch);
  };
  FTRL_ASSIGN_OR_RETURN(
      run->stream_,
      RowStream::Open(std::move(inputs), std::move(options), environment));
  return run;
}

absl::StatusOr<Summary> ScoringRun::Run(
    const std::function<absl::Status(const Piece&)>& take) {
  FTRL_ASSIGN_OR_RETURN(Summary summary, stream_->Drain(take));
  summary.nonzero_weights = file_.footer.nonzero_weights();
  summary.fingerprint = file_.footer.fingerprint();
  return summary;
}

absl::StatusOr<std::string> HeaderLine(const ScoreRequest& request,
                                       const BlockReader& reader) {
  const int names = request.header_size();
  if (names == 0) return "";
  const bool has_tags = reader.schema().dialect().format() == FORMAT_VW;
  if (names > 2 || (!has_tags && (names == 2) != reader.has_id_column())) {
    return UsageError(
        reader.has_id_column() || has_tags
            ? "--header needs two names, for the id and the probability"
            : "--header needs one name, or two with --id COL");
  }
  std::string line;
  for (const std::string& name : request.header()) {
    AppendCell(name, ',', line);
    line += ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace

absl::StatusOr<Summary> Predict(const ScoreRequest& request,
                                const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(
      std::vector<InputPath> inputs,
      ListInputs({request.files().begin(), request.files().end()}));
  FTRL_RETURN_IF_ERROR(CheckOutputsApart({{"-o", request.output()}}, inputs,
                                         {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(
      PredictionsFile output,
      PredictionsFile::Create(environment.disk, request.output()));
  PredictionStyle style;
  if (!request.header().empty()) style = {',', request.header_size() == 2};
  const auto write_lines = [style](Batch& batch) {
    batch.text.clear();
    AppendPredictions(batch, {0, batch.rows.rows.size()}, style, batch.text);
  };
  FTRL_ASSIGN_OR_RETURN(
      const auto run,
      ScoringRun::Open(request, std::move(inputs), Purpose::kPredict,
                       write_lines, environment));
  FTRL_ASSIGN_OR_RETURN(const std::string header,
                        HeaderLine(request, run->stream().reader()));
  FTRL_RETURN_IF_ERROR(output.Append(header));
  const auto take = [&](const Piece& piece) {
    run->stream().ShowProgress(std::nullopt);
    if (piece.kind == Piece::Kind::kIdle) return output.Flush();
    const bool ends_batch = piece.range.end == piece.batch->rows.rows.size();
    return ends_batch ? output.Append(piece.batch->text) : absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, run->Run(take));
  FTRL_RETURN_IF_ERROR(output.Commit());
  summary.seconds = watch.Seconds();
  return summary;
}

absl::StatusOr<Summary> Evaluate(const ScoreRequest& request,
                                 const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(
      std::vector<InputPath> inputs,
      ListInputs({request.files().begin(), request.files().end()}));
  FTRL_ASSIGN_OR_RETURN(const auto run,
                        ScoringRun::Open(request, std::move(inputs),
                                         Purpose::kEval, nullptr, environment));
  LossSums sums;
  AucHistogram auc;
  const auto take = [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::kRows) {
      const Row* rows = piece.batch->rows.rows.data();
      AddLosses(rows, piece.batch->margins.data(), piece.range, sums);
      auc.Add(rows, piece.batch->margins.data(), piece.range);
    }
    run->stream().ShowProgress(QualityOf(sums).log_loss);
    return absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, run->Run(take));
  if (summary.rows == 0) return DataError("the input has no rows to evaluate");
  summary.positives = sums.positives();
  summary.quality.emplace(QualityOf(sums)).auc = auc.Auc();
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
