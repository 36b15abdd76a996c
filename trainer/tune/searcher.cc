#include "trainer/tune/searcher.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_format.h"
#include "io/base/portable_math.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/history_spec.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"
#include "model/rules/settings.h"
#include "trainer/defaults/inferred_roles.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/profile/leaks.h"
#include "trainer/tune/cross_finder.h"
#include "trainer/tune/grid.h"

namespace ftrl {
namespace {

// With fewer rows of either class, trials cannot tell settings apart.
constexpr uint64_t kMinRowsOfClass = 20;
constexpr int kMaxRateSteps = 5;
constexpr int kMaxFactorSteps = 3;
constexpr size_t kMaxNewCrosses = 8;
constexpr uint32_t kMinBits = 18;
constexpr uint32_t kMaxChosenBits = 26;

uint32_t BitsFor(double slots, uint32_t min_bits, uint32_t max_bits) {
  return std::clamp<uint32_t>(
      std::bit_width(static_cast<uint64_t>(std::min(slots, 0x1p40))), min_bits,
      max_bits);
}

// Returns enough slots that new features will seldom collide with these.
double RoomFor(uint64_t features) { return 16 * static_cast<double>(features); }

bool IsNoWorse(const TrialResult& result, const TrialResult& other) {
  return result.loss <= other.loss * (1 + kNearTie);
}

// Returns whether a trial failed because of its config, and not because the run
// was stopped or ran out of memory.
bool IsConfigError(const absl::Status& status) {
  return !absl::IsCancelled(status) && !absl::IsResourceExhausted(status);
}

}  // namespace

Searcher::Searcher(const TuneRequest& request, const Defaults& defaults,
                   const Sample& sample, const Environment& environment)
    : request_(request),
      defaults_(defaults),
      sample_(sample),
      stop_(environment.stop),
      observer_(environment.observer),
      max_nonzero_(request.has_max_nonzero() ? request.max_nonzero()
                                             : UINT64_MAX),
      trials_(request, sample, environment) {}

absl::StatusOr<std::optional<TrialResult>> Searcher::TryIfPossible(
    const TrainConfig& config, const Trials::Watcher& watcher) {
  absl::StatusOr<TrialResult> result = trials_.Try(config, watcher);
  if (result.ok()) return *std::move(result);
  if (!IsConfigError(result.status())) return result.status();
  if (!watcher) {
    observer_.Note(
        absl::StrCat("cannot try ",
                     Shortened(ShellWords(NewArguments(best_.config, config))),
                     ": ", result.status().message()));
  }
  return std::nullopt;
}

bool Searcher::Gains(const TrialResult& result) const {
  return !IsNoWorse(best_, result) &&
         result.footer.nonzero_weights() <= max_nonzero_;
}

void Searcher::Record(const char* step, const std::string& reason,
                      const TrialResult& result, bool kept) {
  const Choice choice = {step,
                         NewArguments(best_.config, result.config),
                         reason,
                         result.loss,
                         best_.loss - result.loss,
                         kept};
  if (kept) best_ = result;
  if (choice.flags.empty()) return;
  choices_.push_back(choice);
  observer_.Note(absl::StrFormat(
      "%s: %s %s, for a gain of %+.5f", step, kept ? "kept" : "rejected",
      Shortened(ShellWords(choice.flags)), choice.gain));
}

absl::Status Searcher::TryProposal(const RoleProposal& proposal) {
  std::optional<TrialResult> best;
  for (InputOptions alternative : proposal.alternatives) {
    TrainConfig config = best_.config;
    for (const RoleFlag& flag : RoleFlagsOf(alternative))
      ClearRole(flag.pattern, config.input);
    // Rows after the sample may hold other text.
    if (std::ranges::count(config.input.lenient(), "*") == 0)
      MakeLenient(request_.input(), alternative);
    config.input.MergeFrom(alternative);
    if (!config.input.has_time() && (!config.input.history().empty() ||
                                     config.settings.half_life_seconds() > 0))
      continue;
    FTRL_ASSIGN_OR_RETURN(std::optional<TrialResult> result,
                          TryIfPossible(config));
    if (!result || (best && IsNoWorse(*best, *result))) continue;
    best = std::move(result);
  }
  if (!best) return absl::OkStatus();
  using Requirement = RoleProposal::Requirement;
  const bool kept = proposal.requirement == Requirement::kNoLoss
                        ? IsNoWorse(*best, best_)
                        : !IsNoWorse(best_, *best);
  Record("roles", proposal.reason, *best, kept);
  return absl::OkStatus();
}

absl::Status Searcher::ChooseRoles() {
  for (const auto [propose, revisits_inferred] : RoleProposers()) {
    InputOptions named =
        revisits_inferred ? request_.input() : best_.config.input;
    named.mutable_ignore()->MergeFrom(best_.config.input.ignore());
    for (const std::string& key : ColumnsInHistoryFlags(best_.config.input))
      named.add_category(key);
    for (const RoleProposal& proposal : propose(sample_, named))
      FTRL_RETURN_IF_ERROR(TryProposal(proposal));
  }
  return LeaveOutNewLeaks();
}

absl::Status Searcher::LeaveOutNewLeaks() {
  TrainConfig config = best_.config;
  std::vector<std::string> changed;
  for (const RoleFlag& flag : RoleFlagsOf(config.input)) {
    if (IsFeature(flag.role)) changed.push_back(flag.pattern);
  }
  changed = defaults_.suspects.Among(std::move(changed));
  if (changed.empty()) return absl::OkStatus();
  StreamOptions options = sample_.base.StreamOptionsFor(request_);
  options.input.options = config.input;
  options.input.options.MergeFrom(defaults_.implied);
  FTRL_ASSIGN_OR_RETURN(
      const Head head,
      ReadHead(sample_.inputs, std::move(options), false, stop_));
  const Names leaks = FindLeaksAmong(head.profile, changed);
  if (leaks.empty()) return absl::OkStatus();
  LeaveOutLeaks(leaks, config.input, observer_);
  FTRL_ASSIGN_OR_RETURN(const TrialResult result, trials_.Try(config));
  Record("roles", "likely to leak the label", result, true);
  return absl::OkStatus();
}

absl::StatusOr<TrialResult> Searcher::SearchRates(
    const std::vector<LearningSettings>& starts) {
  CoordinateSearch search(trials_, best_.config, RateAxes(request_),
                          max_nonzero_);
  FTRL_RETURN_IF_ERROR(search.Start(starts));
  const int max_steps = kMaxRateSteps * (request_.has_max_nonzero() ? 3 : 1);
  bool continues = true;
  for (int step = 0; continues && step < max_steps; ++step) {
    FTRL_ASSIGN_OR_RETURN(continues, search.Step());
  }
  return search.Pick();
}

absl::Status Searcher::RetuneBaseModel() {
  std::vector<LearningSettings> starts;
  for (const double rows : request_.half_life())
    kHalfLifeAxis.set(starts.emplace_back(best_.config.settings), rows);
  FTRL_ASSIGN_OR_RETURN(const TrialResult best, SearchRates(starts));
  const bool is_too_large = best_.footer.nonzero_weights() > max_nonzero_;
  Record("rates", "learning rates, penalties and the half-life", best,
         is_too_large || Gains(best));
  return absl::OkStatus();
}

absl::Status Searcher::ChooseRates() {
  // A trial makes one round, so its best rates are not those of several.
  if (defaults_.needs_rounds) return absl::OkStatus();
  std::vector<LearningSettings> starts = {best_.config.settings};
  for (const double alpha : {0.03, 0.1, 0.3, 1.0, 3.0}) {
    LearningSettings& damped = starts.emplace_back(best_.config.settings);
    damped.set_alpha(alpha);
    damped.set_beta(1);
    LearningSettings free = WithoutPenalties(damped);
    free.set_beta(0.1);
    starts.push_back(free);
  }
  FTRL_ASSIGN_OR_RETURN(const TrialResult best, SearchRates(starts));
  Record("rates", "learning rates and penalties", best, true);
  return absl::OkStatus();
}

TrainConfig Searcher::WithCrosses(
    TrainConfig config, const std::vector<std::string>& crosses) const {
  config.input.mutable_cross()->Assign(crosses.begin(), crosses.end());
  if (request_.settings().has_bits()) return config;
  // The user's crosses may be globs, so their number is unknown.
  config.settings.set_bits(
      request_.input().cross().empty()
          ? BitsFor(
                RoomFor(sample_.distinct + crosses.size() * sample_.rows / 4),
                kMinBits, Trials::kMaxBits)
          : Trials::kMaxBits);
  return config;
}

absl::Status Searcher::ChooseCrosses() {
  if (!request_.input().cross().empty() || sample_.profile.columns.size() < 2)
    return absl::OkStatus();
  CrossFinder finder(
      Sampling(best_.config.settings, request_.input().presampled_negatives())
          .negative_weight());
  FTRL_RETURN_IF_ERROR(
      TryIfPossible(best_.config, std::bind_front(&CrossFinder::Add, &finder))
          .status());
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request_.run()));
  const std::vector<std::string> promising =
      finder.Best(kMaxNewCrosses, HasFixedFields(sample_.schema), threads);

  std::optional<TrialResult> best;
  for (size_t count = 0; count < promising.size();) {
    count = std::min(std::max<size_t>(2, 2 * count), promising.size());
    const std::vector<std::string> crosses(promising.begin(),
                                           promising.begin() + count);
    FTRL_ASSIGN_OR_RETURN(std::optional<TrialResult> result,
                          TryIfPossible(WithCrosses(best_.config, crosses)));
    if (!result || (best && Gains(*best) &&
                    (IsNoWorse(*best, *result) || !Gains(*result))))
      break;
    best = std::move(result);
    if (best->loss >= best_.loss) break;
  }
  if (!best) return absl::OkStatus();
  const bool kept = Gains(*best);
  if (kept)
    crosses_.assign(best->config.input.cross().begin(),
                    best->config.input.cross().end());
  Record("crosses", "the most promising pairs", *best, kept);
  return absl::OkStatus();
}

std::optional<TrainConfig> Searcher::WithFactors() const {
  const LearningSettings& given = request_.settings();
  if (given.factors() == 0 &&
      (given.has_factors() || request_.has_max_nonzero() ||
       !ObstacleToFactors(given).empty() ||
       FindRole(sample_.schema, Column::IMPRESSIONS) != nullptr))
    return std::nullopt;
  TrainConfig config =
      crosses_.empty() ? best_.config : WithCrosses(best_.config, {});
  LearningSettings& settings = config.settings;
  settings.set_factors(16);
  settings.set_factor_bits(given.has_factor_bits()
                               ? given.factor_bits()
                               : BitsFor(RoomFor(sample_.distinct),
                                         kMinBits - 2, Trials::kMaxFactorBits));
  *settings.mutable_factor_fields() = given.factor_fields();
  settings.mutable_factor_fields()->Add(defaults_.factor_fields.begin(),
                                        defaults_.factor_fields.end());
  return config;
}

absl::Status Searcher::ChooseFactors() {
  const std::optional<TrainConfig> base = WithFactors();
  if (!base) return absl::OkStatus();
  const bool is_asked = request_.settings().factors() > 0;
  const LearningSettings& settings = base->settings;
  // Factors take over some of the weights' work.
  std::vector<LearningSettings> starts(2, settings);
  starts[1].set_alpha(settings.alpha() / 2);
  starts[1].set_factor_rate(settings.factor_rate() / 2);
  CoordinateSearch search(trials_, *base, FactorAxes(request_), max_nonzero_);
  if (absl::Status started = search.Start(starts); !started.ok()) {
    if (is_asked || !IsConfigError(started)) return started;
    observer_.Note(absl::StrCat("cannot try factors: ", started.message()));
    return absl::OkStatus();
  }
  // Factors are expensive, so they get more trials only if they show promise.
  bool continues = is_asked || IsNoWorse(search.Pick(), best_);
  for (int step = 0; continues && step < kMaxFactorSteps; ++step) {
    FTRL_ASSIGN_OR_RETURN(continues, search.Step());
    continues &= is_asked || Gains(search.Pick());
  }
  const bool kept = is_asked || Gains(search.Pick());
  Record("factors",
         crosses_.empty() ? "interactions of all pairs of columns"
                          : "in place of the crosses",
         search.Pick(), kept);
  if (!kept || crosses_.empty()) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(const TrialResult both,
                        trials_.Try(WithCrosses(best_.config, crosses_)));
  Record("crosses", "in addition to the factors", both, Gains(both));
  return absl::OkStatus();
}

absl::Status Searcher::ChoosePasses() {
  // Extra passes are slow and are scored on fewer rows, so they must gain 1%,
  // or more where that would be within the noise of so few rows.
  const double min_gain =
      std::max(0.01, 1 / std::sqrt(static_cast<double>(sample_.rows) / 5));
  std::optional<TrainConfig> base = WithFactors();
  if (!base || !sample_.is_whole_input || request_.settings().has_passes())
    return absl::OkStatus();
  if (best_.config.settings.factors() > 0) base = best_.config;
  for (const uint32_t passes : {3, 6}) {
    base->settings.set_passes(passes);
    // The rates that suit one pass may overfit in several.
    std::vector<LearningSettings> starts(2, base->settings);
    starts[1].set_alpha(base->settings.alpha() / 3);
    starts[1].set_factor_rate(base->settings.factor_rate() / 2);
    CoordinateSearch search(trials_, *base, FactorAxes(request_), max_nonzero_);
    if (const absl::Status started = search.Start(starts); !started.ok())
      return IsConfigError(started) ? absl::OkStatus() : started;
    const TrialResult result = search.Pick();
    const bool kept = result.loss < best_.late_loss * (1 - min_gain);
    const double whole_loss = std::exchange(best_.loss, best_.late_loss);
    Record("passes", "measured on the last fifth of the rows", result, kept);
    if (!kept) best_.loss = whole_loss;
    if (result.loss > best_.late_loss) break;
  }
  return absl::OkStatus();
}

absl::Status Searcher::ChooseBits() {
  if (request_.settings().has_bits()) return absl::OkStatus();
  const double slots =
      std::ldexp(1, static_cast<int>(best_.config.settings.bits()));
  const double use = std::min(
      static_cast<double>(best_.footer.touched_slots()) / slots, 0.999);
  // This many distinct features would be expected to fill that share of slots.
  const double features = slots * LogOnePlus(use / (1 - use));
  TrialResult sized = best_;
  if (!sample_.is_whole_input) {
    // The input's size in rows is not known, and its size in bytes would let
    // compression change the model. So this allows for six more doublings.
    double all = features;
    for (int doubling = 0; doubling < 6; ++doubling) all *= sample_.growth;
    sized.config.settings.set_bits(
        BitsFor(std::max(all, 4 * features), kMinBits, kMaxChosenBits));
    Record("bits", "a table with room for the rest of the input", sized, true);
    return absl::OkStatus();
  }
  const uint32_t roomy = BitsFor(RoomFor(static_cast<uint64_t>(features)),
                                 kMinBits, LearningSettings().bits());
  sized.config.settings.set_bits(roomy);
  if (std::min(roomy, Trials::kMaxBits) != best_.config.settings.bits()) {
    FTRL_ASSIGN_OR_RETURN(sized, trials_.Try(sized.config));
  }
  Record("bits", "a table that fits the features", sized, true);
  const uint32_t smaller = roomy - 2;
  if (smaller < kMinBits || smaller >= Trials::kMaxBits)
    return absl::OkStatus();
  sized.config.settings.set_bits(smaller);
  FTRL_ASSIGN_OR_RETURN(sized, trials_.Try(sized.config));
  Record("bits", "a smaller table", sized,
         sized.loss <= best_.loss * (1 + kNearTie / 4));
  return absl::OkStatus();
}

absl::StatusOr<TrainConfig> Searcher::Run(Search& search) {
  search.rows = sample_.rows;
  search.metric = request_.metric();
  TrainConfig start = {
      request_.input(),
      MergeSettings(request_.settings(), defaults_.chosen.settings)};
  start.input.MergeFrom(defaults_.chosen.input);
  // The user's lists bound the rates.
  for (const Axis& axis : kAxes) {
    const auto& list = (request_.*axis.list)();
    const auto distance = [&](double value) {
      return std::abs(value - axis.get(start.settings));
    };
    if (!list.empty())
      axis.set(start.settings, std::ranges::min(list, {}, distance));
  }
  if (std::min(sample_.profile.classes[0], sample_.profile.classes[1]) <
          kMinRowsOfClass &&
      FindRole(sample_.schema, Column::IMPRESSIONS) == nullptr) {
    observer_.Warn(absl::StrCat(
        "--auto needs ", kMinRowsOfClass,
        " rows of each class among the first ", WithCommas(sample_.rows),
        " to compare settings, so it keeps the defaults"));
    return start;
  }
  observer_.Note(absl::StrCat("searching on ",
                              sample_.is_whole_input ? "all " : "the first ",
                              Counted(sample_.rows, "row")));
  std::vector steps = {&Searcher::RetuneBaseModel};
  if (!request_.has_init()) {
    if (start.input.has_history_step() && !start.input.has_time())
      return UsageError(
          "--history-step needs the time of each row; name its column with "
          "--time");
    // Factors come last, since they slow every trial.
    start.settings.set_factors(0);
    start.settings = MergeSettings({}, start.settings);
    start = WithCrosses(
        start, {start.input.cross().begin(), start.input.cross().end()});
    // A learning rate that is too high can hide the gain of a history, so the
    // keys get a second trial after the rates.
    steps = {&Searcher::ChooseHistory, &Searcher::ChooseRoles,
             &Searcher::ChooseRates,   &Searcher::ChooseHistory,
             &Searcher::ChooseCrosses, &Searcher::ChooseFactors,
             &Searcher::ChoosePasses,  &Searcher::ChooseBits};
  }
  FTRL_ASSIGN_OR_RETURN(best_, trials_.Try(start));
  search.first_loss = best_.loss;
  for (const auto step : steps) FTRL_RETURN_IF_ERROR((this->*step)());
  search.trials = trials_.count();
  search.choices = std::move(choices_);
  return best_.config;
}

}  // namespace ftrl
