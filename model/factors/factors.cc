#include "model/factors/factors.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "io/base/status_macros.h"
#include "io/rows/feature_hash.h"

namespace ftrl {
namespace {

bool HashesLower(const std::string& a, const std::string& b) {
  return FieldSeed(a) < FieldSeed(b);
}

}  // namespace

PairWeights::PairWeights(size_t fields)
    : tiles_((fields + kBlockFactors - 1) / kBlockFactors) {
  const size_t lines = LineOf(tiles_, 0);
  Line fresh = {};
  fresh.of.fill(PairState().weight);
  weights.assign(lines, fresh);
  squares.resize(lines);
  gradients.resize(lines);
  for (size_t f = 0; f < own_line(); ++f)
    weights[LineOf(f / kBlockFactors, f)].of[f % kBlockFactors] = 0;
}

PairState PairWeights::Get(size_t f, size_t g) const {
  const size_t last = std::max(f, g);
  const size_t line =
      LineOf(last / kBlockFactors, f == g ? own_line() : std::min(f, g));
  const size_t lane = last % kBlockFactors;
  return {weights[line].of[lane], squares[line].of[lane],
          gradients[line].of[lane]};
}

void PairWeights::Set(size_t f, size_t g, PairState state) {
  for (int side = 0; side < 2; ++side, std::swap(f, g)) {
    const size_t line = LineOf(g / kBlockFactors, f == g ? own_line() : f);
    const size_t lane = g % kBlockFactors;
    weights[line].of[lane] = state.weight;
    squares[line].of[lane] = state.squares;
    gradients[line].of[lane] = state.gradient;
    if (state.gradient != 0)
      waiting[g / kBlockFactors] |= uint64_t{1} << f / kBlockFactors;
  }
}

absl::Status Factors::AddBlocks(const LearningSettings& settings) {
  while (blocks.size() < settings.factors() / kBlockFactors) {
    FTRL_ASSIGN_OR_RETURN(
        SlotTable table,
        SlotTable::Create((uint64_t{1} << settings.factor_bits()) + 1,
                          sizeof(FactorVector)));
    blocks.push_back({std::move(table), PairWeights(fields.size())});
  }
  return absl::OkStatus();
}

absl::StatusOr<Factors> Factors::Spread(uint32_t more_bits) const {
  Factors wider = {fields, {}};
  for (const FactorBlock& block : blocks) {
    FTRL_ASSIGN_OR_RETURN(
        SlotTable table, block.table.Spread(block.vectors().size(), more_bits));
    wider.blocks.push_back({std::move(table), block.pairs});
  }
  return wider;
}

void Factors::AddFields(std::vector<std::string> names) {
  names.insert(names.end(), fields.begin(), fields.end());
  std::sort(names.begin(), names.end(), HashesLower);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const std::vector<std::string> old = std::exchange(fields, std::move(names));
  std::vector<size_t> moved(old.size());
  for (size_t f = 0; f < old.size(); ++f) moved[f] = PlaceOf(old[f]);
  for (FactorBlock& block : blocks) {
    PairWeights wider(fields.size());
    ForEachPair(old.size(), [&](size_t f, size_t g) {
      wider.Set(moved[f], moved[g], block.pairs.Get(f, g));
    });
    block.pairs = std::move(wider);
  }
}

size_t Factors::PlaceOf(const std::string& field) const {
  const auto found =
      std::lower_bound(fields.begin(), fields.end(), field, HashesLower);
  return found != fields.end() && *found == field ? found - fields.begin()
                                                  : fields.size();
}

FactorOptions Factors::OptionsFor(const LearningSettings& settings,
                                  const Schema& schema,
                                  FieldRegistry::NewFields new_fields) const {
  if (settings.factors() == 0) return {};
  return {settings.factor_bits(), std::make_shared<FieldRegistry>(
                                      settings, schema, fields, new_fields)};
}

uint64_t FactorBytes(const LearningSettings& settings) {
  return settings.factors() / kBlockFactors * sizeof(FactorVector)
         << settings.factor_bits();
}

void FieldPlaces::Find(const FieldRegistry& registry, const Factors& factors) {
  places_.resize(registry.size());
  for (uint32_t number = 0; number < places_.size(); ++number) {
    const size_t place = factors.PlaceOf(registry.name(number));
    places_[number] = place < factors.fields.size() ? place : kNoPlace;
  }
}

void FieldPlaces::AddFields(const FactorRows& rows, RowRange range,
                            Factors& factors) {
  if (range.size() == 0) return;
  if (places_.size() < rows.registry->size()) Find(*rows.registry, factors);
  if (std::ranges::find(places_, kNoPlace) == places_.end()) return;
  std::vector<std::string> names;
  for (size_t r = range.begin; r < range.end; ++r) {
    for (const FactorFeature& feature : rows[r]) {
      if (places_[feature.field] != kNoPlace) continue;
      names.push_back(rows.registry->name(feature.field));
      places_[feature.field] = 0;
    }
  }
  if (names.empty()) return;
  factors.AddFields(std::move(names));
  Find(*rows.registry, factors);
}

}  // namespace ftrl
