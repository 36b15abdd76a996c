#include "trainer/tune/trials.h"

#include <algorithm>
#include <memory>
#include <span>

#include "io/base/status_macros.h"
#include "model/rules/settings.h"
#include "trainer/metrics/ranking.h"

namespace ftrl {
namespace {

constexpr uint64_t kRounds = 10;
constexpr uint64_t kFirstScoredRound = 4;
constexpr uint64_t kFirstLateRound = kRounds - 2;
// The memory limit for the models that run at once.
constexpr uint64_t kMaxGroupBytes = uint64_t{768} << 20;
// A model whose loss trails the best by this share is dropped, once this many
// rows of the rarer class have been scored.
constexpr double kMaxLossGap = 0.01;
constexpr uint64_t kMinRowsToDrop = 200;

LearningSettings SettingsToTry(const Sample& sample,
                               LearningSettings settings) {
  // The tables of a base model cannot shrink.
  if (sample.base.model() != nullptr) return settings;
  settings.set_bits(std::min(settings.bits(), Trials::kMaxBits));
  settings.set_factor_bits(
      std::min(settings.factor_bits(), Trials::kMaxFactorBits));
  return settings;
}

}  // namespace

// Configs that race together, on one read of the sample for each pass.
class Trials::Group {
 public:
  Group(const Trials& trials, std::span<TrialResult> results, Watcher watcher)
      : request_(trials.request_),
        sample_(trials.sample_),
        stop_(trials.environment_.stop),
        results_(results),
        watcher_(std::move(watcher)),
        shared_(SettingsToTry(sample_, results[0].config.settings)),
        race_(Sampling(shared_, results[0].config.input.presampled_negatives()),
              sample_.base.rows_learned(),
              ThreadCount(request_.run()).value_or(1)) {
    scored_.assign(results.size(), {request_, race_.negative_weight()});
    late_ = scored_;
  }

  absl::Status Run();

 private:
  absl::StatusOr<std::unique_ptr<RowStream>> Open();
  absl::Status PlayPass(RowStream& stream, bool is_last_pass);
  void Score(const Round& round, bool is_late);
  void DropLosers();

  const TuneRequest& request_;
  const Sample& sample_;
  const StopFlag& stop_;
  const std::span<TrialResult> results_;
  const Watcher watcher_;
  const LearningSettings shared_;  // What all the configs have in common.
  Observer silent_;
  FactorOptions factors_;  // One field registry serves all passes.
  // The losses on the scored rounds and on the late ones, by Racer::number.
  std::vector<Objective> scored_;
  std::vector<Objective> late_;
  Race race_;
};

absl::StatusOr<std::unique_ptr<RowStream>> Trials::Group::Open() {
  StreamOptions options = sample_.base.StreamOptionsFor(request_);
  options.input.options = results_[0].config.input;
  options.worker.slots = {shared_.bits()};
  if (NeedsGroups(request_.metric())) options.input.keys = {request_.group()};
  options.worker.parse.times = shared_.has_half_life_seconds();
  FTRL_ASSIGN_OR_RETURN(options.history.advancing, sample_.base.CopyHistory());
  options.factors = [this](const Schema& schema) {
    LearningSettings settings = shared_;
    if (watcher_) settings.set_factors(kBlockFactors);
    if (!factors_.registry)
      factors_ = sample_.base.FactorOptionsFor(settings, schema);
    return factors_;
  };
  return sample_.Open(std::move(options), silent_, stop_);
}

void Trials::Group::Score(const Round& round, bool is_late) {
  race_.ForEachRacer([&](Racer& racer) {
    racer.Score(round);
    const auto add_to = [&](Objective& objective) {
      objective.Add(round.rows.data(), racer.margins.data(), round.groups,
                    round.all());
    };
    add_to(scored_[racer.number]);
    if (is_late) add_to(late_[racer.number]);
  });
  if (watcher_) watcher_(round, race_.racers()[0]->margins.data());
}

void Trials::Group::DropLosers() {
  const LossSums& first = scored_[race_.racers()[0]->number].sums();
  // Under --max-nonzero, a model that trails may be the only one that fits.
  if (request_.has_max_nonzero() || request_.metric() != Metric::LOG_LOSS ||
      std::min(first.positives(), first.rows() - first.positives()) <
          kMinRowsToDrop)
    return;
  double best = HUGE_VAL;
  for (const auto& racer : race_.racers())
    best = std::min(best, scored_[racer->number].sums().loss());
  std::erase_if(race_.racers(), [&](const auto& racer) {
    return scored_[racer->number].sums().loss() > best * (1 + kMaxLossGap);
  });
}

absl::Status Trials::Group::PlayPass(RowStream& stream, bool is_last_pass) {
  // No pass may learn the rows that a later one scores.
  const uint64_t first_scored =
      shared_.passes() == 1 ? kFirstScoredRound : kFirstLateRound;
  const uint64_t rows = sample_.rows;
  for (uint64_t k = 0; k < (is_last_pass ? kRounds : first_scored); ++k) {
    FTRL_RETURN_IF_ERROR(
        ReadRows(stream, rows * (k + 1) / kRounds - rows * k / kRounds, stop_,
                 [&](const Batch& batch, RowRange range) {
                   race_.Add(batch, range);
                   return true;
                 }));
    race_.Play([this, k, first_scored](const Round& round) {
      if (k >= first_scored) Score(round, k >= kFirstLateRound);
      if (k + 1 == kRounds) return;
      if (k >= first_scored) DropLosers();
      race_.ForEachRacer([&](Racer& racer) { racer.Learn(round); });
    });
  }
  race_.Wait();
  if (stream.skipped_rows() > sample_.skipped_rows)
    return DataError("more rows would be unreadable");
  return absl::OkStatus();
}

absl::Status Trials::Group::Run() {
  for (uint32_t pass = 0; pass < shared_.passes(); ++pass) {
    FTRL_ASSIGN_OR_RETURN(const auto stream, Open());
    for (size_t k = 0; pass == 0 && k < results_.size(); ++k) {
      FTRL_ASSIGN_OR_RETURN(StartingPoint start,
                            sample_.base.Start(SettingsToTry(
                                sample_, results_[k].config.settings)));
      FTRL_RETURN_IF_ERROR(
          race_.Enter(std::move(start), stream->reader().shared_schema()));
    }
    FTRL_RETURN_IF_ERROR(PlayPass(*stream, pass + 1 == shared_.passes()));
  }
  FTRL_RETURN_IF_ERROR(race_.Finish());
  for (const auto& racer : race_.racers()) {
    TrialResult& result = results_[racer->number];
    FTRL_ASSIGN_OR_RETURN(result.loss, scored_[racer->number].Finish());
    FTRL_ASSIGN_OR_RETURN(result.late_loss, late_[racer->number].Finish());
    result.footer = racer->footer;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TrialResult>> Trials::TryAll(
    const std::vector<TrainConfig>& configs) {
  std::vector<TrialResult> results;
  results.reserve(configs.size());
  for (const TrainConfig& config : configs) results.push_back({config});
  for (size_t begin = 0, end = 0; begin < results.size(); begin = end) {
    for (uint64_t bytes = 0; end < results.size(); ++end) {
      bytes += ModelBytes(SettingsToTry(sample_, configs[end].settings));
      if (bytes > kMaxGroupBytes && end > begin) break;
    }
    FTRL_RETURN_IF_ERROR(
        Group(*this, std::span(results).subspan(begin, end - begin), nullptr)
            .Run());
  }
  count_ += results.size();
  return results;
}

absl::StatusOr<TrialResult> Trials::Try(const TrainConfig& config,
                                        const Watcher& watcher) {
  TrialResult result = {config};
  FTRL_RETURN_IF_ERROR(Group(*this, {&result, 1}, watcher).Run());
  ++count_;
  return result;
}

}  // namespace ftrl
