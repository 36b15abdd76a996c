#include <cmath>
#include <optional>
#include <utility>

#include "io/base/status_macros.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "trainer/core.h"
#include "trainer/profile/advisor.h"
#include "trainer/score/explainer.h"
#include "trainer/stream/prediction_writer.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

constexpr uint32_t kMaxContributions = 10000;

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
    return UsageError("--top goes with --explain, and is from 1 to ",
                      kMaxContributions);
  }
  return request.uncertainty() ? scorer.CheckHasState("--uncertainty")
                               : absl::OkStatus();
}

// Where the predictions go.
class PredictionSink {
 public:
  virtual ~PredictionSink() = default;

  // Asks the lanes for what it needs.
  virtual absl::Status Prepare(const Scorer& scorer,
                               StreamOptions& options) = 0;
  virtual absl::Status Start(const BlockReader& /*reader*/) {
    return absl::OkStatus();
  }
  virtual absl::Status Take(const StreamItem& item) = 0;
  virtual absl::Status Finish() { return absl::OkStatus(); }
};

class NumberSink final : public PredictionSink {
 public:
  NumberSink(const PredictRequest& request, std::vector<double>& scores)
      : request_(request), scores_(scores) {}

  absl::Status Prepare(const Scorer& scorer, StreamOptions& options) override {
    if (!request_.contributions().empty()) {
      options.input.needs_names = options.worker.parse.names = true;
      columns_.emplace(request_, scorer);
    }
    if (!request_.explain() && !request_.uncertainty() &&
        request_.header().empty())
      return absl::OkStatus();
    return UsageError(
        "--explain, --uncertainty and --header need --output FILE");
  }

  absl::Status Take(const StreamItem& item) override {
    for (size_t r = item.range.begin; r < item.range.end; ++r) {
      const Margin margin = item.batch->scores.margins[r];
      scores_.push_back(item.kind == StreamItem::Kind::kSkipped ? NAN
                        : request_.margin() ? LogOdds(margin)
                                            : Probability(margin));
      if (columns_)
        FTRL_RETURN_IF_ERROR(columns_->Append(*item.batch, r, scores_));
    }
    return absl::OkStatus();
  }

 private:
  const PredictRequest& request_;
  std::vector<double>& scores_;
  std::optional<ColumnParts> columns_;
};

// The lanes write the lines.
class TextSink final : public PredictionSink {
 public:
  TextSink(const PredictRequest& request, PredictionsFile file)
      : request_(request), file_(std::move(file)) {
    style_.delimiter = file_.DelimiterOr(request.header().empty() ? '\t' : ',');
    if (!request.header().empty()) style_.ids = request.header_size() == 2;
    style_.margins = request.margin();
    style_.for_terminal = file_.is_terminal();
  }

  absl::Status Prepare(const Scorer& scorer, StreamOptions& options) override {
    const bool names = request_.explain() || !request_.contributions().empty();
    options.input.needs_names = names;
    options.worker.parse = {.names = names, .ids = true};
    options.worker.make_finish = [this, &scorer,
                                  names]() -> WorkerOptions::Finish {
      if (!names && !request_.uncertainty())
        return [this](Batch& batch) { WriteLines(style_, batch); };
      const auto explainer =
          std::make_shared<Explainer>(request_, scorer, style_.delimiter);
      PredictionStyle style = style_;
      style.more = std::bind_front(&Explainer::Append, explainer);
      return [style, explainer](Batch& batch) {
        WriteLines(style, batch);
        batch.scores.status = explainer->status();
      };
    };
    return CheckExtras(request_, scorer);
  }

  absl::Status Start(const BlockReader& reader) override {
    FTRL_ASSIGN_OR_RETURN(const std::string header,
                          HeaderLine(request_, reader, style_.delimiter));
    return file_.Append(header);
  }

  absl::Status Take(const StreamItem& item) override {
    if (item.kind == StreamItem::Kind::kIdle) return file_.ShowToReader();
    if (item.range.end < item.batch->rows.rows.size()) return absl::OkStatus();
    FTRL_RETURN_IF_ERROR(item.batch->scores.status);
    return file_.Append(item.batch->scores.text);
  }

  absl::Status Finish() override { return file_.Commit(); }

 private:
  static void WriteLines(const PredictionStyle& style, Batch& batch) {
    batch.scores.text.clear();
    AppendPredictions(batch, batch.scores.margins.data(),
                      {0, batch.rows.rows.size()}, style, batch.scores.text);
  }

  const PredictRequest& request_;
  PredictionsFile file_;
  PredictionStyle style_;
};

absl::StatusOr<std::unique_ptr<PredictionSink>> CreateSink(
    const PredictRequest& request, const std::vector<InputPath>& inputs,
    FileSystem& disk, std::vector<double>* scores) {
  if (scores != nullptr) return std::make_unique<NumberSink>(request, *scores);
  FTRL_RETURN_IF_ERROR(
      CheckOutputs(request, inputs, {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(PredictionsFile file,
                        PredictionsFile::Create(disk, request.output()));
  return std::make_unique<TextSink>(request, std::move(file));
}

}  // namespace

absl::StatusOr<Summary> PredictOn(const PredictRequest& request,
                                  GetScorer get_scorer,
                                  std::vector<InputPath> inputs,
                                  const Environment& environment,
                                  std::vector<double>* scores) {
  const Stopwatch watch;
  const bool is_in_memory = inputs[0].is_in_memory();
  FTRL_ASSIGN_OR_RETURN(const auto sink,
                        CreateSink(request, inputs, environment.disk, scores));
  FTRL_ASSIGN_OR_RETURN(
      const Scorer scorer,
      get_scorer(request.uncertainty() ? ModelNeeds::kStateIfItFits
                                       : ModelNeeds::kWeights));

  StreamOptions options = StreamOptionsOf(request, Labels::kUnused);
  options.input.keeps_places = true;
  options.listener = MakeAdvisor(
      options, AdviceToScore(scorer, request.model()), environment.observer);
  FTRL_RETURN_IF_ERROR(sink->Prepare(scorer, options));
  WarnOfUnknownContributions(request, scorer.schema(), environment.observer);
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options),
                 environment.observer, environment.stop));
  FTRL_RETURN_IF_ERROR(sink->Start(stream->reader()));
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(std::nullopt);
    return sink->Take(item);
  };
  FTRL_ASSIGN_OR_RETURN(
      Summary summary,
      DrainScored(*stream, scorer, environment.observer, take));
  FTRL_RETURN_IF_ERROR(sink->Finish());

  if (summary.rows_read == 0 && !is_in_memory)
    environment.observer.Warn(
        "the input has no rows, so there are no predictions");
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
