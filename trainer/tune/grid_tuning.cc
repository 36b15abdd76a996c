#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/files/model_file.h"
#include "model/learning/references.h"
#include "model/rules/settings.h"
#include "trainer/metrics/mixture.h"
#include "trainer/metrics/ranking.h"
#include "trainer/stream/scored_stream.h"
#include "trainer/tune/grid.h"
#include "trainer/tune/race.h"
#include "trainer/tune/tune.h"

namespace ftrl {
namespace {

// A candidate learns this much at a time. The other candidates have pushed its
// frequent slots out of the cache, and a long round pays for fetching them.
constexpr size_t kRoundFeatures = size_t{4} << 20;
constexpr size_t kRoundRows = size_t{1} << 17;

// A race that measures each candidate's progressive metrics in the first pass.
class GridRace {
 public:
  GridRace(const TuneRequest& request, size_t size, const Sampling& sampling,
           uint64_t rows_learned, int threads, TrainingRun& run)
      : metric_(request.metric()),
        review_(run.review()),
        objectives_(metric_ == Metric::LOG_LOSS ? 0 : size,
                    Objective(request, sampling.negative_weight())),
        metrics_(size, Metrics(sampling.negative_weight())),
        timelines_(size, Timeline(sampling.negative_weight())),
        mixture_(size, sampling.negative_weight()),
        race_(sampling, rows_learned, threads, run.rounds()) {}

  Race& race() { return race_; }
  const Metrics& metrics(const Racer& racer) const {
    return metrics_[racer.number];
  }
  const Timeline& timeline(const Racer& racer) const {
    return timelines_[racer.number];
  }
  std::optional<double> best_loss() const { return best_loss_; }

  void Add(const Batch& batch, RowRange range);
  // Learns the last rows, and returns the candidates with the best first.
  absl::StatusOr<Tuning> Finish();

 private:
  void PlayRound();

  const Metric::Name metric_;
  Review& review_;
  std::vector<Objective> objectives_;  // Empty if the metric is the log loss.
  std::vector<Metrics> metrics_;
  std::vector<Timeline> timelines_;
  Mixture mixture_;
  std::optional<double> best_loss_;
  bool in_first_pass_ = true;
  Race race_;
};

void GridRace::Add(const Batch& batch, RowRange range) {
  const bool in_first_pass = batch.part.place.pass == 0;
  const Round& round = race_.gathered();
  if (round.rows.size() >= kRoundRows ||
      round.features.slots.size() >= kRoundFeatures ||
      in_first_pass != in_first_pass_)
    PlayRound();
  in_first_pass_ = in_first_pass;
  race_.Add(batch, range);
}

void GridRace::PlayRound() {
  race_.Wait();
  const auto loss = [](const Metrics& of) {
    return QualityOf(of.sums()).log_loss;
  };
  best_loss_ = loss(*std::ranges::min_element(metrics_, {}, loss));
  race_.Play([this, measures = in_first_pass_](const Round& round) {
    std::vector<const Margin*> margins(metrics_.size());
    race_.ForEachRacer([&](Racer& racer) {
      racer.Learn(round);
      const size_t k = racer.number;
      margins[k] = racer.margins.data();
      if (!measures) return;
      metrics_[k].Add(round.rows.data(), margins[k], round.all());
      if (!objectives_.empty())
        objectives_[k].Add(round.rows.data(), margins[k], round.groups,
                           round.all());
      timelines_[k].Add(round.rows.data(), round.times, margins[k],
                        round.all());
    });
    if (measures) mixture_.Add(round.rows, margins);
    review_.Add({round.rows.data(), round.features, margins}, round.times,
                round.all(), measures);
  });
}

absl::StatusOr<Tuning> GridRace::Finish() {
  PlayRound();
  FTRL_RETURN_IF_ERROR(race_.Finish());
  Tuning tuning;
  const std::span<const double> weights = mixture_.Weights();
  tuning.metric = metric_;
  for (const auto& racer : race_.racers()) {
    Candidate& candidate = tuning.candidates.emplace_back(
        Candidate{racer->model->settings, metrics(*racer).quality(),
                  racer->footer.nonzero_weights(), weights[racer->number]});
    candidate.loss = candidate.quality.log_loss;
    if (objectives_.empty()) continue;
    FTRL_ASSIGN_OR_RETURN(candidate.loss, objectives_[racer->number].Finish());
  }
  Rank(tuning.candidates);
  const LossSums& sums = metrics_[0].sums();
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

// Marks the best candidate that is small enough, and returns its racer.
absl::StatusOr<const Racer*> Choose(const TuneRequest& request, Race& race,
                                    Tuning& tuning) {
  uint64_t fewest = UINT64_MAX;
  for (Candidate& candidate : tuning.candidates) {
    fewest = std::min(fewest, candidate.nonzero_weights);
    if (request.has_max_nonzero() &&
        candidate.nonzero_weights > request.max_nonzero())
      continue;
    candidate.chosen = true;
    for (const auto& racer : race.racers()) {
      if (SettingChanges(racer->model->settings, candidate.settings).empty())
        return racer.get();
    }
  }
  return DataError("no candidate is within --max-nonzero ",
                   request.max_nonzero(), ": the smallest has ",
                   Counted(fewest, "nonzero weight"), "; try a larger --l1");
}

// `shared` has all the defaults, and `request` has those of the settings.
absl::StatusOr<TrainResult> RaceGrid(const TuneRequest& request,
                                     const TrainRequest& shared,
                                     const BaseModel& base,
                                     const Defaults& defaults,
                                     std::vector<InputPath> inputs,
                                     const TrainOptions& options,
                                     const Environment& environment) {
  StartingPoint first;
  TrainingRun run(shared, options, environment);
  Observer& observer = run.environment().observer;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  FTRL_ASSIGN_OR_RETURN(const auto grid, ExpandGrid(request));
  FTRL_RETURN_IF_ERROR(run.CreateOutputs());
  FTRL_RETURN_IF_ERROR(CheckMemory(grid, observer));
  if (!request.beta().empty()) WarnIfBetaIsUnused(grid[0], observer);
  FTRL_ASSIGN_OR_RETURN(first, base.Start(grid[0]));
  FTRL_ASSIGN_OR_RETURN(first.model->history, base.CopyHistory());
  first.state = FirstState(shared, first.kind);
  FTRL_RETURN_IF_ERROR(run.TakeDefaults(inputs, first, &defaults));
  FTRL_RETURN_IF_ERROR(run.OpenStream(std::move(inputs), first));

  GridRace candidates(request, grid.size(),
                      Sampling(grid[0], request.input().presampled_negatives()),
                      base.rows_learned(), threads, run);
  for (size_t k = 0; k < grid.size(); ++k) {
    FTRL_ASSIGN_OR_RETURN(StartingPoint start,
                          k == 0 ? first : base.Start(grid[k]));
    if (k > 0) FreezeReferences(defaults.reference_features, *start.model);
    FTRL_RETURN_IF_ERROR(candidates.race().Enter(
        std::move(start), run.stream().reader().shared_schema()));
  }
  const auto take = [&](const StreamItem& item) {
    run.stream().ShowProgress(candidates.best_loss());
    if (item.kind == StreamItem::Kind::kRows)
      candidates.Add(*item.batch, item.range);
    return run.TakeItem(item);
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, run.stream().Drain(take));
  FTRL_RETURN_IF_ERROR(run.EndInput(summary));
  FTRL_ASSIGN_OR_RETURN(summary.tuning, candidates.Finish());
  FTRL_ASSIGN_OR_RETURN(const Racer* const winner,
                        Choose(request, candidates.race(), *summary.tuning));

  Model& model = *winner->model;
  run.RecordMinutes(model);
  model.counts = first.model->counts;
  model.history = first.model->history;
  FTRL_RETURN_IF_ERROR(
      run.Judge(model, candidates.metrics(*winner).sums(), winner->number));
  FTRL_RETURN_IF_ERROR(run.review().Complete(model, winner->number));
  FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                        request.has_output() ? WriteModel(model, std::nullopt,
                                                          threads, run.output())
                                             : DescribeModel(model, threads));
  WarnIfOnEdge(model.settings, grid, observer);
  NoteWhatElseToTry(request, *summary.tuning, observer);
  candidates.metrics(*winner).Summarize(model.schema, summary);
  Summarize(footer, summary);
  // The flags that are only implied are not shown.
  InputOptions shown = request.input();
  shown.MergeFrom(defaults.chosen.input);
  if (shared.input().has_order()) shown.set_order(shared.input().order());
  summary.chosen_flags =
      ArgumentsOf({shown, base.WithExplicitResets(model.settings)}, request);
  summary.limited_by.clear();
  FTRL_RETURN_IF_ERROR(run.Finish(model, footer, candidates.metrics(*winner),
                                  candidates.timeline(*winner), summary));
  return TrainResult{std::move(summary), options.returns == ReturnModel::kYes
                                             ? winner->model
                                             : nullptr};
}

}  // namespace

absl::StatusOr<TrainResult> TuneGrid(const TuneRequest& request,
                                     const BaseModel& base,
                                     const Defaults& defaults,
                                     const std::vector<InputPath>& inputs,
                                     const TrainOptions& options,
                                     const Environment& environment) {
  TrainConfig config =
      defaults.AppliedTo({request.input(), request.settings()});
  TuneRequest applied = request;
  *applied.mutable_settings() = config.settings;
  if (!request.half_life().empty())
    kHalfLifeAxis.set(config.settings, std::ranges::max(request.half_life()));
  TrainOptions with_groups = options;
  if (NeedsGroups(request.metric())) with_groups.keys = {request.group()};
  return ShuffleIfGrouped(
      RequestToTrain(request, config), inputs, with_groups, environment,
      [&](const TrainRequest& shared, const TrainOptions& adapted,
          const Environment& within) {
        return RaceGrid(applied, shared, base, defaults, inputs, adapted,
                        within);
      });
}

}  // namespace ftrl
