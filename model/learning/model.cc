#include "model/learning/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/time/time.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/learning/kernels.h"
#include "model/learning/scalar_kernels.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

// Checks the total size of the tables. They take up memory only as they fill,
// so each one alone would appear to fit.
absl::Status CheckRoomForFactors(const LearningSettings& settings,
                                 uint64_t bytes_held) {
  if (settings.factors() == 0) return absl::OkStatus();
  const uint64_t usable = UsableMemory() + bytes_held;
  if (ModelBytes(settings) <= usable) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "a model with ", settings.factors(), " factors needs ",
      ByteSize(ModelBytes(settings)), " of memory, but only ", ByteSize(usable),
      " is free; train with a lower --factor-bits, --factors or --bits"));
}

// Enlarges the tables. Each slot is copied to every slot that its features can
// map to with the additional hash bits.
absl::Status Grow(const LearningSettings& next, Model& model) {
  const LearningSettings& old = model.settings;
  FTRL_RETURN_IF_ERROR(CheckRoomForFactors(next, ModelBytes(old)));
  if (next.bits() > old.bits()) {
    if (next.bits() > kMaxLocalBits)
      return UsageError("--bits cannot be raised above ", kMaxLocalBits);
    FTRL_ASSIGN_OR_RETURN(model.table,
                          model.table.Spread(next.bits() - old.bits()));
  }
  if (old.has_factors() && next.factor_bits() > old.factor_bits()) {
    FTRL_ASSIGN_OR_RETURN(
        model.factors,
        model.factors.Spread(next.factor_bits() - old.factor_bits()));
  }
  return absl::OkStatus();
}

// Returns whether the slots must be rewritten to keep their weights under
// `next`.
bool MovesWeights(const LearningSettings& next, const Model& model) {
  const LearningSettings& old = model.settings;
  const auto box = [](const LearningSettings& settings) {
    return settings.has_max_weight() ? settings.max_weight() : HUGE_VAL;
  };
  const bool new_rate =
      next.alpha() != old.alpha() || next.beta() != old.beta();
  if (!RuleOf(old).stores_weights) return new_rate || box(next) > box(old);
  // This rule stores the weights themselves, before any outstanding penalties.
  return box(next) < box(old) ||
         (model.penalty_clock != 0 &&
          (new_rate || next.l1() != old.l1() || next.l2() != old.l2()));
}

}  // namespace

uint64_t ModelBytes(const LearningSettings& settings) {
  return (SlotBytes(settings) << settings.bits()) + FactorBytes(settings);
}

void SetInitialBias(Model& model) {
  // Without beta, a weight is 0 until n is positive.
  constexpr double kRootOfN = 0x1p-50;
  const LearningSettings& settings = model.settings;
  if (settings.initial_bias() == 0) return;
  model.bias = {
      static_cast<float>(-settings.initial_bias() *
                         (kRootOfN + settings.beta()) / settings.alpha()),
      static_cast<float>(kRootOfN * kRootOfN)};
}

absl::StatusOr<Model> Model::Create(const LearningSettings& settings,
                                    const TableShare& share) {
  FTRL_RETURN_IF_ERROR(CheckSettings(settings));
  const uint32_t bits = settings.bits();
  const int min_ranks = 1 << (bits - std::min(bits, kMaxLocalBits));
  if (share.count < min_ranks)
    return UsageError("--bits ", bits, " needs ftrl-mpi with at least ",
                      min_ranks, " ranks");
  FTRL_RETURN_IF_ERROR(CheckRoomForFactors(settings, 0));
  const SlotRange own = RankRange(bits, share.index, share.count);
  FTRL_ASSIGN_OR_RETURN(
      SlotTable table,
      SlotTable::Create(own.size(), SlotBytes(settings), share.memory));
  Model model = {MergeSettings({}, settings), std::move(table), own.begin,
                 share.index == 0};
  SetInitialBias(model);
  FTRL_RETURN_IF_ERROR(model.factors.Reshape(settings));
  return model;
}

absl::StatusOr<Model> Model::Copy() const {
  FTRL_ASSIGN_OR_RETURN(SlotTable own_table, table.Spread(0));
  FTRL_ASSIGN_OR_RETURN(Factors own_factors, factors.Spread(0));
  return Model{settings,
               std::move(own_table),
               first_slot,
               holds_bias,
               schema,
               bias,
               std::move(own_factors),
               rows_learned,
               squared_gradients,
               penalty_clock,
               minutes,
               shift,
               counts,
               {},
               forgetting_clock};
}

absl::Status ChangeSettings(const LearningSettings& changes, Model& model) {
  const LearningSettings& old = model.settings;
  const LearningSettings next = SettingsToContinue(old, changes);
  if (next.bits() < old.bits())
    return UsageError("--bits cannot be lowered: the model has ", old.bits());
  if (next.algorithm() != old.algorithm() || next.rate() != old.rate()) {
    return UsageError(
        "--algorithm and --rate cannot change: they decide what the model's "
        "slots hold");
  }
  if (next.factors() < old.factors())
    return UsageError("--factors cannot be lowered: the model has ",
                      old.factors());
  if (old.factors() > 0 && next.factor_bits() < old.factor_bits())
    return UsageError("--factor-bits cannot be lowered: the model has ",
                      old.factor_bits());
  if (old.factors() > 0 && next.factor_rank() < old.factor_rank())
    return UsageError("--factor-rank cannot be lowered: the model has ",
                      old.factor_rank());
  FTRL_RETURN_IF_ERROR(CheckSettings(next));
  if (ModelBytes(next) > ModelBytes(old))
    FTRL_RETURN_IF_ERROR(Grow(next, model));
  FTRL_RETURN_IF_ERROR(model.factors.Reshape(next));
  if (MovesWeights(next, model)) scalar::KeepWeightsUnder(next, model);
  model.settings = next;
  return absl::OkStatus();
}

bool RewritesSlots(const LearningSettings& changes, const Model& model) {
  const LearningSettings& old = model.settings;
  const LearningSettings next = SettingsToContinue(old, changes);
  return next.bits() != old.bits() ||
         (old.has_factors() && (next.factor_bits() != old.factor_bits() ||
                                next.factors() != old.factors())) ||
         MovesWeights(next, model);
}

bool HasTouched(const Model& model, std::span<const uint64_t> hashes) {
  const size_t bytes = SlotBytes(model.settings);
  return std::any_of(hashes.begin(), hashes.end(), [&](uint64_t hash) {
    const char* const slot =
        model.table.slots<char>() + SlotOfHash(hash, model) * bytes;
    return std::any_of(slot, slot + bytes, [](char byte) { return byte != 0; });
  });
}

void ApplyPending(Model& model) {
  uint64_t number = model.rows_learned - model.pending.size();
  ScoredRows scored;
  for (const PendingRow& row : model.pending) {
    scored.Restore(row, number++, {0, model.table.size()}, model.first_slot);
    UpdateRows(scored, true, {}, model);
  }
  model.pending.clear();
}

PendingApplied::PendingApplied(Model& model)
    : model_(model),
      slot_bytes_(SlotBytes(model.settings)),
      bias_(model.bias),
      pending_(model.pending) {
  for (const PendingRow& row : pending_) {
    for (const uint64_t slot : row.slots()) {
      const uint64_t local = slot - model.first_slot;
      if (local >= model.table.size()) continue;
      addresses_.push_back(model.table.slots<char>() + local * slot_bytes_);
      states_.append(addresses_.back(), slot_bytes_);
    }
  }
  ApplyPending(model);
}

PendingApplied::~PendingApplied() {
  for (size_t i = 0; i < addresses_.size(); ++i)
    states_.copy(addresses_[i], slot_bytes_, i * slot_bytes_);
  model_.bias = bias_;
  model_.pending = std::move(pending_);
}

std::vector<MinuteRows> DecodeMinutes(const LearnedMinutes& record) {
  std::vector<MinuteRows> list(
      std::min(record.steps_size(), record.rows_size()));
  uint64_t minute = 0;
  for (int i = 0; i < std::ssize(list); ++i)
    list[i] = {static_cast<int64_t>(minute += record.steps(i)), record.rows(i)};
  return list;
}

LearnedMinutes EncodeMinutes(std::vector<MinuteRows> list) {
  std::ranges::stable_sort(list, {}, &MinuteRows::minute);
  LearnedMinutes record;
  uint64_t last = 0;
  for (const auto [minute, rows] : list) {
    const auto step =
        static_cast<int64_t>(minute - std::exchange(last, minute));
    if (step == 0 && !record.rows().empty()) {
      *record.mutable_rows()->rbegin() += rows;
    } else {
      record.add_steps(step);
      record.add_rows(rows);
    }
  }
  return record;
}

std::string MinuteText(int64_t minute) {
  return absl::FormatTime("%Y-%m-%dT%H:%MZ",
                          absl::UnixEpoch() + absl::Minutes(minute),
                          absl::UTCTimeZone());
}

}  // namespace ftrl
