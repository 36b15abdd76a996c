#include "trainer/tune/trials.h"

#include <algorithm>
#include <memory>
#include <span>

#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "model/files/model_file.h"
#include "model/rules/settings.h"
#include "model/scorer.h"

namespace ftrl {
namespace {

constexpr uint64_t kRounds = 10;
constexpr uint64_t kFirstScoredRound = 4;
constexpr uint64_t kFirstLateRound = kRounds - 2;
// Of the models that run at once.
constexpr uint64_t kMaxGroupBytes = uint64_t{768} << 20;
// One that trails by this share, on so many rows of the rarer class, is
// dropped.
constexpr double kHopelessLag = 0.01;
constexpr uint64_t kMinRowsToDrop = 200;

LearningSettings SettingsToTry(const Sample& sample,
                               LearningSettings settings) {
  // A model's tables cannot shrink.
  if (sample.base.model() != nullptr) return settings;
  settings.set_bits(std::min(settings.bits(), Trials::kMaxBits));
  settings.set_factor_bits(
      std::min(settings.factor_bits(), Trials::kMaxFactorBits));
  return settings;
}

}  // namespace

struct Trials::Runner {
  Runner(Model model, const Sampling& sampling, TrialResult& own)
      : contestant(std::move(model), sampling), result(own) {}

  void Score(const Round& round, const Sampling& sampling, bool is_late);

  Contestant contestant;
  TrialResult& result;
  LossSums sums;
  LossSums late_sums;
};

void Trials::Runner::Score(const Round& round, const Sampling& sampling,
                           bool is_late) {
  Model& model = contestant.model;
  Learner& learner = contestant.learner;
  Buffer<Margin>& margins = contestant.margins;
  const PlacedRows placed = learner.Meet(round.features, round.all());
  learner.ExportPending();
  const PendingApplied applied(model);
  Buffer<float> scratch;
  Scorer({std::shared_ptr<void>(), &model}, {})
      .Score(round.rows.data(), round.features, placed, margins, scratch);
  sampling.Unshift(margins.data(), round.all());
  AddLosses(round.rows.data(), margins.data(), round.all(),
            sampling.negative_weight(), sums);
  if (is_late)
    AddLosses(round.rows.data(), margins.data(), round.all(),
              sampling.negative_weight(), late_sums);
}

// Recipes that run together, on one read of the sample for each pass.
class Trials::Group {
 public:
  Group(const Trials& trials, std::span<TrialResult> results, Watcher watcher)
      : trials_(trials),
        results_(results),
        watcher_(std::move(watcher)),
        shared_(SettingsToTry(trials.sample_, results[0].config.settings)),
        sampling_(shared_, results[0].config.input.presampled_negatives()) {
    round_.is_measured = false;
  }

  absl::Status Run();

 private:
  absl::StatusOr<std::unique_ptr<RowStream>> Open();
  absl::Status Play(RowStream& stream, bool is_last_pass);
  void DropLosers();
  void ForEachRunner(const std::function<void(Runner&)>& work) {
    ForEachInParallel(runners_.size(), threads_,
                      [&](size_t k) { work(*runners_[k]); });
  }

  const Trials& trials_;
  const std::span<TrialResult> results_;
  const Watcher watcher_;
  const LearningSettings shared_;
  const Sampling sampling_;
  int threads_ = 1;
  Observer silent_;
  FactorOptions factors_;  // One roster serves all passes.
  std::vector<std::unique_ptr<Runner>> runners_;
  Round round_;
  uint64_t rows_ = trials_.sample_.base.rows_learned();
};

absl::StatusOr<std::unique_ptr<RowStream>> Trials::Group::Open() {
  StreamOptions options =
      trials_.sample_.base.StreamOptionsFor(trials_.request_);
  options.input.options = results_[0].config.input;
  options.worker.slots = {shared_.bits()};
  options.factors = [this](const Schema& schema) {
    LearningSettings settings = shared_;
    if (watcher_) settings.set_factors(kBlockFactors);
    if (!factors_.registry)
      factors_ = trials_.sample_.base.FactorOptionsFor(settings, schema);
    return factors_;
  };
  return RowStream::Open(trials_.sample_.inputs, std::move(options), silent_,
                         trials_.environment_.stop);
}

void Trials::Group::DropLosers() {
  const LossSums& first = runners_[0]->sums;
  // Under a limit of size, a model that trails may be the only one that fits.
  if (trials_.request_.has_max_nonzero() ||
      std::min(first.positives(), first.rows() - first.positives()) <
          kMinRowsToDrop)
    return;
  double least = HUGE_VAL;
  for (const auto& runner : runners_)
    least = std::min(least, runner->sums.loss());
  std::erase_if(runners_, [&](const auto& runner) {
    return runner->sums.loss() > least * (1 + kHopelessLag);
  });
}

absl::Status Trials::Group::Play(RowStream& stream, bool is_last_pass) {
  // No pass may learn the rows that a later one scores.
  const uint64_t first_scored =
      shared_.passes() == 1 ? kFirstScoredRound : kFirstLateRound;
  const uint64_t rows = trials_.sample_.rows;
  for (uint64_t k = 0; k < (is_last_pass ? kRounds : first_scored); ++k) {
    round_.Clear();
    FTRL_RETURN_IF_ERROR(ReadRows(
        stream, rows * (k + 1) / kRounds - rows * k / kRounds,
        trials_.environment_.stop, [&](const Batch& batch, RowRange range) {
          round_.Add(batch, range, sampling_, rows_);
          rows_ += range.size();
          return true;
        }));
    round_.features.Seal();
    if (k >= first_scored) {
      ForEachRunner([&](Runner& runner) {
        runner.Score(round_, sampling_, k >= kFirstLateRound);
      });
      if (watcher_) watcher_(round_, runners_[0]->contestant.margins.data());
      if (k + 1 == kRounds) break;
      DropLosers();
    }
    ForEachRunner(
        [&](Runner& runner) { runner.contestant.Learn(round_, sampling_); });
  }
  if (stream.skipped_rows() > trials_.sample_.skipped_rows)
    return DataError("it makes more rows bad");
  return absl::OkStatus();
}

absl::Status Trials::Group::Run() {
  FTRL_ASSIGN_OR_RETURN(threads_, ThreadCount(trials_.request_.run()));
  for (uint32_t pass = 0; pass < shared_.passes(); ++pass) {
    FTRL_ASSIGN_OR_RETURN(const auto stream, Open());
    for (TrialResult& result :
         results_.subspan(runners_.empty() ? 0 : results_.size())) {
      FTRL_ASSIGN_OR_RETURN(
          Model model,
          trials_.sample_.base.Start(
              SettingsToTry(trials_.sample_, result.config.settings),
              stream->reader().shared_schema()));
      runners_.push_back(
          std::make_unique<Runner>(std::move(model), sampling_, result));
    }
    FTRL_RETURN_IF_ERROR(Play(*stream, pass + 1 == shared_.passes()));
  }
  for (const auto& runner : runners_) {
    runner->result.log_loss = QualityOf(runner->sums).log_loss.value_or(0);
    runner->result.late_log_loss =
        QualityOf(runner->late_sums).log_loss.value_or(0);
    FTRL_ASSIGN_OR_RETURN(runner->result.footer,
                          DescribeModel(runner->contestant.model, threads_));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TrialResult>> Trials::Race(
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
