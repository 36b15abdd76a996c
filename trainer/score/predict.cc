#include <cmath>
#include <optional>
#include <utility>

#include "io/cells.h"
#include "io/status_macros.h"
#include "trainer/commands.h"
#include "trainer/explainer.h"
#include "trainer/predictions.h"
#include "trainer/scoring.h"

namespace ftrl {
namespace {

constexpr uint32_t kMostContributions = 10000;

absl::StatusOr<std::string> HeaderLine(const PredictRequest& request,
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
  if (request.uncertainty()) line += "uncertainty,";
  for (uint32_t k = 1; request.explain() && k <= request.top(); ++k)
    absl::StrAppend(&line, "feature_", k, ",contribution_", k, ",");
  line.back() = '\n';
  return line;
}

absl::Status CheckExtras(const PredictRequest& request, const Scorer& scorer) {
  if (request.has_top() && (!request.explain() || request.top() < 1 ||
                            request.top() > kMostContributions)) {
    return UsageError("--top goes with --explain, and is from 1 to ",
                      kMostContributions);
  }
  return request.uncertainty() ? scorer.CheckHasState("--uncertainty")
                               : absl::OkStatus();
}

absl::StatusOr<Summary> PredictNumbers(const PredictRequest& request,
                                       const Scorer& scorer,
                                       std::vector<InputPath> inputs,
                                       const Environment& environment) {
  if (request.explain() || request.uncertainty() || !request.header().empty())
    return UsageError(
        "--explain, --uncertainty and --header need --output FILE");
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs),
                 StreamOptionsOf(request, Purpose::kPredict), environment));
  return DrainScored(
      *stream, scorer, environment.observer, [&](const Piece& piece) {
        stream->ShowProgress(std::nullopt);
        for (size_t r = piece.range.begin; r < piece.range.end; ++r) {
          const Margin margin = piece.batch->margins[r];
          environment.attached.scores->push_back(
              piece.kind == Piece::Kind::kSkipped ? NAN
              : request.margin()                  ? LogOdds(margin)
                                                  : Probability(margin));
        }
        return absl::OkStatus();
      });
}

absl::StatusOr<Summary> PredictText(const PredictRequest& request,
                                    const Scorer& scorer,
                                    std::vector<InputPath> inputs,
                                    const Environment& environment,
                                    PredictionsFile& output) {
  FTRL_RETURN_IF_ERROR(CheckExtras(request, scorer));
  PredictionStyle style;
  if (!request.header().empty()) style = {',', request.header_size() == 2};
  style.margins = request.margin();
  style.for_terminal = output.is_terminal();
  const auto write_lines = [&style](Batch& batch) {
    batch.text.clear();
    AppendPredictions(batch, {0, batch.rows.rows.size()}, style, batch.text);
  };
  const bool explains = request.explain() || request.uncertainty();
  StreamOptions options = StreamOptionsOf(request, Purpose::kPredict);
  options.input.needs_names = request.explain();
  options.lane.parse = {.names = request.explain(), .ids = true};
  if (!explains) options.lane.finish = write_lines;
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options), environment));
  Explainer explainer(request, scorer, stream->reader().shared_schema(),
                      style.delimiter);
  if (explains) style.more = std::bind_front(&Explainer::Append, &explainer);
  FTRL_ASSIGN_OR_RETURN(const std::string header,
                        HeaderLine(request, stream->reader()));
  FTRL_RETURN_IF_ERROR(output.Append(header));

  const auto take = [&](const Piece& piece) {
    stream->ShowProgress(std::nullopt);
    if (piece.kind == Piece::Kind::kIdle) return output.ShowToReader();
    if (piece.range.end < piece.batch->rows.rows.size())
      return absl::OkStatus();
    if (explains) write_lines(*piece.batch);
    FTRL_RETURN_IF_ERROR(explainer.status());
    return output.Append(piece.batch->text);
  };
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      DrainScored(*stream, scorer, environment.observer, take));
  FTRL_RETURN_IF_ERROR(output.Commit());
  return summary;
}

}  // namespace

absl::StatusOr<Summary> Predict(const PredictRequest& request,
                                const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs,
                        FindInputs(request.files(), environment));
  // A bad output is refused before the model, which may be large, is loaded.
  std::optional<PredictionsFile> output;
  if (environment.attached.scores == nullptr) {
    FTRL_RETURN_IF_ERROR(CheckOutputsApart({{"-o", request.output()}}, inputs,
                                           {{"the model", request.model()}}));
    FTRL_ASSIGN_OR_RETURN(
        output, PredictionsFile::Create(environment.disk, request.output()));
  }
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer, ScorerOf(request, environment));
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      output ? PredictText(request, scorer, std::move(inputs), environment,
                           *output)
             : PredictNumbers(request, scorer, std::move(inputs), environment));
  if (summary.rows_read == 0 && environment.attached.rows.empty())
    environment.observer.Warn(
        "the input has no rows, so there are no predictions");
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
