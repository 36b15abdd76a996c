// The `predict` command. It either writes a file, whose lines the parse workers
// format in parallel, or appends numbers to a vector for the C API.

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "trainer/core.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/score/explainer.h"
#include "trainer/stream/prediction_writer.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

constexpr uint32_t kMaxContributions = 10000;

// Returns the first line of the output, or "" without --header.
absl::StatusOr<std::string> HeaderLine(const PredictRequest& request,
                                       const BlockReader& reader,
                                       char delimiter) {
  const int names = request.header_size();
  if (names == 0) return "";
  const bool has_tags = InfoOf(reader.schema().dialect().format()).has_tags;
  if (names > 2 || (!has_tags && (names == 2) != reader.has_id_column())) {
    return UsageError(
        reader.has_id_column() || has_tags
            ? "--header needs two names, for the id and the probability"
            : "--header needs one name, or two with --id COL");
  }
  std::string line;
  const auto add = [&](absl::string_view name) {
    AppendCell(name, delimiter, line);
    line += delimiter;
  };
  for (const std::string& name : request.header()) add(name);
  if (request.uncertainty()) add("uncertainty");
  for (const std::string& column : request.contributions())
    add("part_" + column);
  if (!request.contributions().empty()) add("rest");
  for (uint32_t k = 1; request.explain() && k <= request.top(); ++k) {
    add(absl::StrCat("feature_", k));
    add(absl::StrCat("contribution_", k));
  }
  line.back() = '\n';
  return line;
}

absl::Status CheckExtras(const PredictRequest& request, const Scorer& scorer) {
  if (request.has_top() && (!request.explain() || request.top() < 1 ||
                            request.top() > kMaxContributions)) {
    return UsageError("--top needs --explain, and must be from 1 to ",
                      kMaxContributions);
  }
  return request.uncertainty() ? scorer.CheckHasState("--uncertainty")
                               : absl::OkStatus();
}

absl::Status CheckNoTextOptions(const PredictRequest& request) {
  if (request.explain() || request.uncertainty() || !request.header().empty())
    return UsageError(
        "--explain, --uncertainty and --header need --output FILE");
  return absl::OkStatus();
}

bool NeedsNames(const PredictRequest& request) {
  return request.explain() || !request.contributions().empty();
}

PredictionStyle StyleOf(const PredictRequest& request,
                        const PredictionsFile& file) {
  PredictionStyle style;
  style.delimiter = file.DelimiterOr(request.header().empty() ? '\t' : ',');
  if (!request.header().empty()) style.ids = request.header_size() == 2;
  style.margins = request.margin();
  style.for_terminal = file.is_terminal();
  return style;
}

// Returns the function with which one parse worker formats its batches into
// `scores.text`.
WorkerOptions::Finish MakeLineFormatter(const PredictRequest& request,
                                        const Scorer& scorer,
                                        PredictionStyle style) {
  std::shared_ptr<Explainer> explainer;
  if (NeedsNames(request) || request.uncertainty()) {
    explainer = std::make_shared<Explainer>(request, scorer, style.delimiter);
    style.more = std::bind_front(&Explainer::Append, explainer);
  }
  return [style = std::move(style), explainer](Batch& batch) {
    batch.scores.text.clear();
    AppendPredictions(batch, batch.scores.margins.data(),
                      {0, batch.rows.rows.size()}, style, batch.scores.text);
    if (explainer) batch.scores.status = explainer->status();
  };
}

// Writes a batch's lines all at once, when `item` reaches its last row.
absl::Status WriteLines(const StreamItem& item, PredictionsFile& file) {
  if (item.kind == StreamItem::Kind::kIdle) return file.ShowToReader();
  if (item.range.end < item.batch->rows.rows.size()) return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(item.batch->scores.status);
  return file.Append(item.batch->scores.text);
}

absl::Status AppendScores(const PredictRequest& request, const StreamItem& item,
                          std::optional<ColumnParts>& columns,
                          std::vector<double>& scores) {
  for (size_t r = item.range.begin; r < item.range.end; ++r) {
    const Margin margin = item.batch->scores.margins[r];
    scores.push_back(item.kind == StreamItem::Kind::kSkipped ? NAN
                     : request.margin()                      ? LogOdds(margin)
                                        : Probability(margin));
    if (columns) FTRL_RETURN_IF_ERROR(columns->Append(*item.batch, r, scores));
  }
  return absl::OkStatus();
}

// Returns a misfit if more than a few rows come long after the model's history.
std::optional<Misfit> JudgeHistory(const RowStream& stream,
                                   const Scorer& scorer, uint64_t rows) {
  constexpr uint64_t kMinStaleRows = 100;
  const uint64_t stale =
      stream.history() != nullptr ? stream.history()->stale_rows() : 0;
  if (stale == 0 || (stale < kMinStaleRows && 2 * stale < rows))
    return std::nullopt;
  return Misfit{
      "",
      absl::StrCat(
          "the model's history ends at ",
          MinuteText(FloorDivide(scorer.history()->End().value_or(0), 60)),
          ", which is over ", History::kMaxStepsAhead, " history steps before ",
          WithCommas(stale), " of ", Counted(rows, "row"),
          ", so the history features are out of date (to bring them up to "
          "date, train on the rows in between, or use eval, which advances the "
          "history)")};
}

}  // namespace

absl::StatusOr<Summary> PredictOn(const PredictRequest& request,
                                  GetScorer get_scorer,
                                  std::vector<InputPath> inputs,
                                  const Environment& environment,
                                  std::vector<double>* scores) {
  const Stopwatch watch;
  const bool is_in_memory = inputs[0].is_in_memory();
  std::optional<PredictionsFile> file;
  if (scores == nullptr) {
    FTRL_RETURN_IF_ERROR(
        CheckOutputs(request, inputs, {{"the model", request.model()}}));
    FTRL_ASSIGN_OR_RETURN(
        file, PredictionsFile::Create(environment.disk, request.output()));
  }
  FTRL_ASSIGN_OR_RETURN(
      const Scorer scorer,
      get_scorer(request.uncertainty() ? ModelNeeds::kStateIfItFits
                                       : ModelNeeds::kWeights));
  FTRL_RETURN_IF_ERROR(file ? CheckExtras(request, scorer)
                            : CheckNoTextOptions(request));
  WarnOfUnknownContributions(request, scorer.schema(), environment.observer);

  StreamOptions options = StreamOptionsOf(request, Labels::kUnused);
  options.input.keeps_places = true;
  const std::shared_ptr<FitMonitor> monitor = MonitorOf(scorer);
  options.listener = monitor;
  options.input.needs_names = options.worker.parse.names = NeedsNames(request);
  PredictionStyle style;
  std::optional<ColumnParts> columns;
  if (file) {
    style = StyleOf(request, *file);
    options.worker.parse.ids = true;
    options.worker.make_finish = [&] {
      return MakeLineFormatter(request, scorer, style);
    };
  } else if (!request.contributions().empty()) {
    columns.emplace(request, scorer);
  }
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options),
                 environment.observer, environment.stop));
  if (file) {
    FTRL_ASSIGN_OR_RETURN(
        const std::string header,
        HeaderLine(request, stream->reader(), style.delimiter));
    FTRL_RETURN_IF_ERROR(file->Append(header));
  }
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(std::nullopt);
    return file ? WriteLines(item, *file)
                : AppendScores(request, item, columns, *scores);
  };
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      DrainScored(*stream, scorer, environment.observer, take));
  std::vector<Misfit> misfits = monitor->Finish();
  if (std::optional<Misfit> stale = JudgeHistory(*stream, scorer, summary.rows))
    misfits.push_back(*std::move(stale));
  FTRL_RETURN_IF_ERROR(ActOnMisfits(misfits, stream->reader().inputs(),
                                    request.run(), environment));
  if (file) FTRL_RETURN_IF_ERROR(file->Commit());

  if (summary.rows_read == 0 && !is_in_memory)
    environment.observer.Warn(
        "the input has no rows, so there are no predictions");
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
