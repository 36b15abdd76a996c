#include "trainer/train/kept_rows.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "io/base/status_macros.h"
#include "io/crosses/shared_schema.h"
#include "io/files/records.h"

namespace ftrl {
namespace {

bool IsSoundlySaved(const SavedRows& saved, const Model& model) {
  const int rows = saved.labels_size();
  const auto total = [](const auto& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  };
  const auto all_below = [](const auto& numbers, uint64_t limit) {
    return std::ranges::all_of(numbers,
                               [&](uint64_t number) { return number < limit; });
  };
  const auto are_finite = [](const auto& numbers) {
    return std::ranges::all_of(numbers,
                               [](float x) { return std::isfinite(x); });
  };
  const int pairs = saved.factor_slots_size();
  return saved.weights_size() == rows && saved.base_margins_size() == rows &&
         saved.impressions_size() == rows && saved.margins_size() == rows &&
         saved.sizes_size() == rows &&
         total(saved.sizes()) == saved.slots_size() &&
         (saved.values().empty() ||
          saved.values_size() == saved.slots_size()) &&
         all_below(saved.slots(), uint64_t{1} << model.settings.bits()) &&
         std::ranges::all_of(
             saved.margins(),
             [](Margin margin) { return ClampMargin(margin) == margin; }) &&
         std::ranges::all_of(
             saved.labels(),
             [](float label) { return label >= 0 && label <= 1; }) &&
         are_finite(saved.weights()) && are_finite(saved.base_margins()) &&
         are_finite(saved.impressions()) && are_finite(saved.values()) &&
         are_finite(saved.factor_values()) &&
         saved.factor_sizes_size() == (model.factors.empty() ? 0 : rows) &&
         total(saved.factor_sizes()) == pairs &&
         saved.factor_fields_size() == pairs &&
         saved.factor_values_size() == pairs &&
         all_below(saved.factor_slots(),
                   uint64_t{1} << model.settings.factor_bits()) &&
         all_below(saved.factor_fields(), model.factors.fields.size());
}

// Returns each rank's `own` on rank 0, and nothing on the others.
std::vector<SavedRows> GatherFeatures(SavedRows own, Team* team) {
  if (team == nullptr) return {std::move(own)};
  Buffer<uint64_t> words;
  PutBytes(own.SerializeAsString(), words);
  RankBuffers all;
  GatherToLeader(*team, words, all);
  std::vector<SavedRows> parts(IsLeader(team) ? team->size() : 0);
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    std::span<const uint64_t> message = all.From(rank);
    parts[rank].ParseFromString(std::string(TakeBytes(message)));
  }
  return parts;
}

}  // namespace

size_t WordsOf(const SlotRows& slots, RowRange range) {
  const Buffer<uint32_t>& ends = slots.factors.ends;
  const auto words_before = [&](size_t r) {
    const size_t factors = r == 0 || ends.empty() ? 0 : ends[r - 1];
    return slots.offsets[r] + factors * sizeof(FactorFeature) / 4;
  };
  return words_before(range.end) - words_before(range.begin);
}

LearnedRows KeptRows::View() const {
  LearnedRows view = {rows.data(), slots, {}};
  for (const Buffer<Margin>& own : margins) view.margins.push_back(own.data());
  return view;
}

void KeptRows::Clear() {
  rows.Clear();
  slots.Clear();
  for (Buffer<Margin>& own : margins) own.Clear();
}

void KeptRows::Append(const LearnedRows& from, RowRange range) {
  AppendWithoutSlots(from, range);
  slots.Append(from.slots, range);
}

void KeptRows::AppendWithoutSlots(const LearnedRows& from, RowRange range) {
  rows.Append({from.rows + range.begin, range.size()});
  margins.resize(from.margins.size());
  for (size_t k = 0; k < margins.size(); ++k)
    margins[k].Append({from.margins[k] + range.begin, range.size()});
}

SavedRows KeptRows::Save(Model& model, Team* team) const {
  SavedRows own;
  for (size_t r = 0; r < size(); ++r)
    own.add_sizes(slots.offsets[r + 1] - slots.offsets[r]);
  for (const uint32_t slot : slots.slots)
    own.add_slots(model.first_slot + slot);
  own.mutable_values()->Add(slots.values.begin(), slots.values.end());
  const std::vector<SavedRows> parts = GatherFeatures(std::move(own), team);

  SavedRows saved;
  const bool has_values = std::ranges::any_of(parts, [](const SavedRows& part) {
    return std::ranges::any_of(part.values(),
                               [](float value) { return value != 1; });
  });
  std::vector<int> next(parts.size());
  for (int r = 0; r < static_cast<int>(size()); ++r) {
    saved.add_labels(rows[r].label);
    saved.add_weights(rows[r].weight);
    saved.add_base_margins(rows[r].base_margin);
    saved.add_impressions(rows[r].impressions);
    saved.add_margins(rows[r].weight == 0 ? 0 : margins[0][r]);
    const int before = saved.slots_size();
    for (size_t k = 0; k < parts.size(); ++k) {
      for (const int end = next[k] + static_cast<int>(parts[k].sizes(r));
           next[k] < end; ++next[k]) {
        saved.add_slots(parts[k].slots(next[k]));
        if (has_values)
          saved.add_values(
              parts[k].values().empty() ? 1 : parts[k].values(next[k]));
      }
    }
    saved.add_sizes(saved.slots_size() - before);
  }
  if (model.factors.empty()) return saved;

  FieldPlaces places;
  places.AddFields(slots.factors, {0, size()}, model.factors);
  for (size_t r = 0; r < size(); ++r) {
    saved.add_factor_sizes(static_cast<uint32_t>(slots.factors[r].size()));
    for (const FactorFeature& feature : slots.factors[r]) {
      saved.add_factor_slots(feature.slot);
      saved.add_factor_fields(places.data()[feature.field]);
      saved.add_factor_values(feature.value);
    }
  }
  return saved;
}

absl::StatusOr<KeptRows> KeptRows::Restore(const SavedRows& saved,
                                           const Model& model,
                                           const FieldRegistry* registry) {
  KeptRows kept;
  if (saved.labels().empty()) return kept;
  if (!IsSoundlySaved(saved, model))
    return DamagedError("the checkpoint's last rows are invalid");
  kept.margins.emplace_back().Append(
      {saved.margins().data(), static_cast<size_t>(saved.margins_size())});
  SlotRows& slots = kept.slots;
  for (int r = 0, i = 0; r < saved.labels_size(); ++r) {
    kept.rows.Add({saved.labels(r), saved.weights(r), saved.base_margins(r),
                   saved.impressions(r)});
    for (const int end = i + static_cast<int>(saved.sizes(r)); i < end; ++i) {
      const uint64_t local = saved.slots(i) - model.first_slot;
      if (local >= model.table.size()) continue;
      slots.slots.Add(static_cast<uint32_t>(local));
      if (!saved.values().empty()) slots.values.Add(saved.values(i));
    }
    slots.offsets.Add(static_cast<uint32_t>(slots.slots.size()));
  }
  FactorRows& factors = slots.factors;
  factors.registry = registry;
  for (int r = 0, i = 0; r < saved.factor_sizes_size(); ++r) {
    for (const int end = i + static_cast<int>(saved.factor_sizes(r)); i < end;
         ++i)
      factors.features.Add({saved.factor_slots(i), saved.factor_fields(i),
                            saved.factor_values(i)});
    factors.EndRow();
  }
  return kept;
}

Rescorer::Rescorer(Model& model, const Sampling& sampling, Team* team)
    : factors_(model.factors),
      sampling_(sampling),
      // The pointer does not own the model, which outlives the scorer.
      scorer_({std::shared_ptr<void>(), &model}, {}, SharedSchema(), team) {}

const Buffer<Margin>& Rescorer::Score(KeptRows& kept) {
  const RowRange all = {0, kept.size()};
  kept.slots.Seal();
  if (!factors_.empty()) places_.AddFields(kept.slots.factors, all, factors_);
  scorer_.Score(kept.rows.data(), kept.slots,
                PlacedRows{kept.slots.factors, places_.data()}, scores_,
                scratch_);
  sampling_.Unshift(scores_.data(), all);
  return scores_;
}

}  // namespace ftrl
