#include "trainer/tune/grid_tuning.h"

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <memory>
#include <utility>

#include "io/base/machine.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/sampling.h"
#include "trainer/metrics/metrics.h"
#include "trainer/metrics/mixture.h"
#include "trainer/metrics/model_checks.h"
#include "trainer/profile/advisor.h"
#include "trainer/report/report_page.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/row_stream.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/tune/contestant.h"
#include "trainer/tune/grid.h"
#include "trainer/tune/train_config.h"

namespace ftrl {
namespace {

// A candidate learns this much at a time, so that its busy slots, which the
// others have pushed out of the cache, are worth fetching again.
constexpr size_t kRoundFeatures = size_t{4} << 20;
constexpr size_t kRoundRows = size_t{1} << 17;

// All contestants learn one round, on other threads, while the next is
// gathered.
class Contest {
 public:
  // The contestants have learned `rows` before.
  Contest(size_t size, int threads, const Sampling& sampling, uint64_t rows)
      : threads_(threads),
        sampling_(sampling),
        rows_(rows),
        mixture_(size, sampling.negative_weight()) {}

  std::deque<Contestant>& contestants() { return contestants_; }
  std::optional<double> best_loss() const { return best_loss_; }

  void Add(const Batch& batch, RowRange range);
  absl::Status Finish();
  Tuning Results();

 private:
  void StartRound();
  void AwaitRound();
  void Play(const Round& round);

  const int threads_;
  const Sampling sampling_;
  uint64_t rows_;
  std::deque<Contestant> contestants_;
  Mixture mixture_;
  std::optional<double> best_loss_;
  Round gathering_;
  Round playing_;
  std::future<void> played_;  // Last, since its destructor waits for the round.
};

void Contest::Add(const Batch& batch, RowRange range) {
  const bool first_pass = batch.part.place.pass == 0;
  if (gathering_.rows.size() >= kRoundRows ||
      gathering_.features.slots.size() >= kRoundFeatures ||
      gathering_.is_measured != first_pass)
    StartRound();
  gathering_.is_measured = first_pass;
  gathering_.Add(batch, range, sampling_, rows_);
  rows_ += range.size();
}

void Contest::AwaitRound() {
  if (!played_.valid()) return;
  played_.get();
  for (const Contestant& contestant : contestants_) {
    const std::optional<double> loss =
        QualityOf(contestant.metrics.sums()).log_loss;
    if (&contestant == &contestants_.front() || loss < best_loss_)
      best_loss_ = loss;
  }
}

void Contest::StartRound() {
  AwaitRound();
  std::swap(gathering_, playing_);
  gathering_.Clear();
  playing_.features.Seal();
  // Deferred only if no thread can start.
  played_ = std::async(std::launch::async | std::launch::deferred,
                       [this] { Play(playing_); });
}

void Contest::Play(const Round& round) {
  ForEachInParallel(contestants_.size(), threads_,
                    [&](size_t k) { contestants_[k].Learn(round, sampling_); });
  if (!round.is_measured) return;
  std::vector<const Margin*> margins;
  margins.reserve(contestants_.size());
  for (const Contestant& one : contestants_)
    margins.push_back(one.margins.data());
  mixture_.Add(round.rows, margins);
}

absl::Status Contest::Finish() {
  StartRound();
  AwaitRound();
  for (Contestant& one : contestants_) {
    one.learner.ExportPending();
    ApplyPending(one.model);
    FTRL_ASSIGN_OR_RETURN(one.footer, DescribeModel(one.model, threads_));
  }
  return absl::OkStatus();
}

Tuning Contest::Results() {
  Tuning tuning;
  const std::span<const double> weights = mixture_.Weights();
  for (const Contestant& one : contestants_) {
    Candidate candidate = {one.model.settings, one.metrics.quality(),
                           one.footer.nonzero_weights(),
                           weights[tuning.candidates.size()]};

    tuning.candidates.push_back(std::move(candidate));
  }
  Rank(tuning.candidates);
  const LossSums& sums = contestants_.front().metrics.sums();
  const double weight = sums.positive_weight() + sums.negative_weight();
  if (weight > 0) tuning.mixture_log_loss = mixture_.total_loss() / weight;
  tuning.hedge_eta = mixture_.eta();
  return tuning;
}

absl::Status CheckMemory(const std::vector<LearningSettings>& grid,
                         Observer& observer) {
  const uint64_t bytes = grid.size() * ModelBytes(grid[0]);
  const std::string need =
      absl::StrCat(Counted(grid.size(), "candidate"), " of 2^", grid[0].bits(),
                   " slots", grid[0].has_factors() ? " and factors: " : ": ",
                   ByteSize(bytes), " of memory");
  if (const uint64_t usable = UsableMemory(); bytes > usable) {
    return absl::ResourceExhaustedError(
        absl::StrCat(need, ", but only ", ByteSize(usable),
                     " is free; give shorter lists or a lower --bits"));
  }
  observer.Note("tuning " + need);
  return absl::OkStatus();
}

// Marks the best candidate that is small enough, and returns its contestant.
absl::StatusOr<Contestant*> Choose(const TuneRequest& request,
                                   std::deque<Contestant>& contestants,
                                   Tuning& tuning) {
  uint64_t fewest = ~uint64_t{0};
  for (Candidate& candidate : tuning.candidates) {
    fewest = std::min(fewest, candidate.nonzero_weights);
    if (request.has_max_nonzero() &&
        candidate.nonzero_weights > request.max_nonzero())
      continue;
    candidate.chosen = true;
    return &*std::find_if(
        contestants.begin(), contestants.end(), [&](const Contestant& one) {
          return SettingChanges(one.model.settings, candidate.settings).empty();
        });
  }
  return DataError("no candidate is within --max-nonzero ",
                   request.max_nonzero(), ": the smallest has ",
                   Counted(fewest, "nonzero weight"), "; try a larger --l1");
}

}  // namespace

absl::StatusOr<Summary> TuneGrid(const TuneRequest& request,
                                 const BaseModel& base,
                                 std::vector<InputPath> inputs,
                                 const WarningLog& log) {
  const Environment& environment = log.environment();
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_ASSIGN_OR_RETURN(const auto grid, ExpandGrid(request));
  FTRL_ASSIGN_OR_RETURN(ReportFile report,
                        ReportFile::Create(environment.disk, request.report()));
  FTRL_ASSIGN_OR_RETURN(
      const auto output,
      CreateModelOutput(request.has_output(), request.output(), environment));
  FTRL_RETURN_IF_ERROR(CheckMemory(grid, environment.observer));
  if (!request.beta().empty()) WarnIfBetaIsIdle(grid[0], environment.observer);

  StreamOptions options = base.StreamOptionsFor(request);
  options.worker.parse.times = true;
  options.worker.slots = {grid[0].bits()};
  options.factors = [&](const Schema& schema) {
    return base.FactorOptionsFor(grid[0], schema);
  };
  options.passes = grid[0].passes();
  options.listener = MakeAdvisor(
      options,
      {.learns = true,
       .stored = options.input.stored ? &**options.input.stored : nullptr},
      environment.observer);
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      RowStream::Open(std::move(inputs), std::move(options),
                      environment.observer, environment.stop));
  const Schema& schema = stream->reader().schema();
  FTRL_RETURN_IF_ERROR(CheckFactorFields(grid[0], schema));
  WarnIfFactorFlagsAreIdle(request.settings(), grid[0], environment.observer);
  const Sampling sampling(grid[0], request.input().presampled_negatives());
  Contest contest(grid.size(), threads, sampling, base.rows_learned());
  for (const LearningSettings& settings : grid) {
    FTRL_ASSIGN_OR_RETURN(
        Model model, base.Start(settings, stream->reader().shared_schema()));
    contest.contestants().emplace_back(std::move(model), sampling);
  }
  MinuteCounter minutes(contest.contestants()[0].model.minutes, "the model",
                        stream->reader().inputs());
  const bool timed = FindRole(schema, Column::TIME) != nullptr;
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(contest.best_loss());
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    contest.Add(*item.batch, item.range);
    if (timed) FTRL_RETURN_IF_ERROR(minutes.Add(*item.batch, item.range));
    return CheckNoOverlap(minutes, request.allow_overlap());
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, stream->Drain(take));
  if (summary.rows == 0) return stream->NoRowsTo("learn");
  minutes.EndFile();
  FTRL_RETURN_IF_ERROR(CheckNoOverlap(minutes, request.allow_overlap()));
  FTRL_RETURN_IF_ERROR(contest.Finish());

  Tuning& tuning = summary.tuning.emplace(contest.Results());
  FTRL_ASSIGN_OR_RETURN(Contestant* const winner,
                        Choose(request, contest.contestants(), tuning));
  winner->model.minutes = minutes.Total();
  if (request.has_output())
    FTRL_RETURN_IF_ERROR(
        WriteModel(winner->model, std::nullopt, threads, *output).status());
  FTRL_RETURN_IF_ERROR(output->Commit());
  WarnIfOnEdge(winner->model.settings, grid, environment.observer);
  NoteWhatElseToTry(request, tuning, environment.observer);
  WarnIfCrowded(winner->model, winner->footer, environment.observer);
  WarnOfIdleFactors(winner->model, environment.observer);
  winner->metrics.Summarize(schema, summary);
  Summarize(winner->footer, summary);
  summary.chosen_flags = ArgumentsOf(
      {request.input(), base.Stated(winner->model.settings)}, request);
  summary.limited_by.clear();
  summary.seconds = watch.Seconds();
  FTRL_RETURN_IF_ERROR(report.Write(
      {"Tuning",
       stream->reader(),
       summary,
       log.warnings(),
       {{request.output(), winner->model.settings, winner->footer.fingerprint(),
         &winner->metrics, &winner->timeline}}}));
  if (environment.attached.model != nullptr)
    *environment.attached.model =
        std::make_shared<Model>(std::move(winner->model));
  return summary;
}

}  // namespace ftrl
