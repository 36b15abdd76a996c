#include "model/factors/factors.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/rows/feature_hash.h"

namespace ftrl {
namespace {

bool HashesLower(const std::string& a, const std::string& b) {
  return FieldSeed(a) < FieldSeed(b);
}

uint64_t KeyOfBlock(uint64_t seed, size_t block) {
  return MixBits(MixBits(seed) + block);
}

// Lays out the field vectors of every block for `fields` and `rank`, which have
// at least what `factors` has.
void Rearrange(std::vector<std::string> fields, size_t rank, Factors& factors) {
  const size_t old_rank = factors.shape.rank;
  const size_t size = fields.size() * rank;
  std::vector<size_t> old_places(fields.size());
  for (size_t f = 0; f < fields.size(); ++f)
    old_places[f] = factors.PlaceOf(fields[f]);
  for (size_t k = 0; k < factors.blocks.size(); ++k) {
    const std::vector<FieldLines> zeros(size);
    const FieldVectors old =
        std::exchange(factors.blocks[k].fields, {zeros, zeros, zeros});
    FieldVectors& next = factors.blocks[k].fields;
    for (size_t i = 0; i < size; ++i) {
      const size_t term = i % rank;
      const size_t from = old_places[i / rank] * old_rank + term;
      const bool is_known = from - term < old.weights.size();
      if (is_known && term < old_rank) {
        next.weights[i] = old.weights[from];
        next.squares[i] = old.squares[from];
        next.gradients[i] = old.gradients[from];
        continue;
      }
      next.weights[i] =
          factors.shape.FirstFieldLines(k, fields[i / rank], term);
      // With a = 0, a new term adds nothing to a margin, and yet can learn.
      if (is_known) next.weights[i].a = {};
    }
  }
  factors.fields = std::move(fields);
  factors.shape.rank = rank;
}

// Puts the upper half of block `k` to use. Vectors that stayed 0 there would
// never get a gradient, so they start as new ones do, and a = 0 hides them.
void Widen(size_t k, Factors& factors) {
  constexpr size_t kHalf = kBlockFactors / 2;
  const auto set_upper = [](const Line& from, Line& to) {
    std::copy_n(&from.lanes[kHalf], kHalf, &to.lanes[kHalf]);
  };
  const FactorShape& shape = factors.shape;
  FactorBlock& block = factors.blocks[k];
  for (size_t slot = 0; slot < block.size(); ++slot) {
    if (block.squares()[slot] > 0)
      set_upper(shape.FirstVector(k, slot), block.vectors()[slot]);
  }
  for (size_t i = 0; i < block.fields.weights.size(); ++i) {
    set_upper({}, block.fields.weights[i].a);
    set_upper(
        shape.FirstFieldLines(k, factors.fields[i / shape.rank], i % shape.rank)
            .b,
        block.fields.weights[i].b);
  }
}

// Returns a line whose first `width` lanes are pseudo-random numbers within
// +/- `size`, and whose others are 0. It uses the keys from `key` to `key` + 3.
Line RandomLine(uint64_t key, float size, size_t width) {
  std::array<uint64_t, 4> words;
  for (uint64_t& word : words) word = MixBits(key++);
  const auto numbers = std::bit_cast<std::array<int16_t, kBlockFactors>>(words);
  Line line;
  for (size_t k = 0; k < kBlockFactors; ++k)
    line.lanes[k] = (static_cast<float>(numbers[k]) + 0.5F) * (size / 0x8000);
  std::fill(line.lanes.begin() + width, line.lanes.end(), 0.0F);
  return line;
}

}  // namespace

Line FactorShape::FirstVector(size_t block, size_t slot) const {
  return RandomLine(KeyOfBlock(seed, block) + 4 * slot, 0.3F, Width(block));
}

FieldLines FactorShape::FirstFieldLines(size_t block, const std::string& field,
                                        size_t term) const {
  const uint64_t key =
      MixBits(KeyOfBlock(seed, block) + FieldSeed(field)) + 8 * term;
  return {RandomLine(key, 0.6F, Width(block)),
          RandomLine(key + 4, 0.6F, Width(block))};
}

absl::Status Factors::Reshape(const LearningSettings& settings) {
  shape.seed = settings.seed();
  if (settings.factors() == 0 || (settings.factors() == shape.count &&
                                  settings.factor_rank() == shape.rank))
    return absl::OkStatus();
  const size_t old_count = std::exchange(shape.count, settings.factors());
  if (old_count % kBlockFactors != 0 && shape.count > old_count)
    Widen(blocks.size() - 1, *this);
  const uint64_t size = uint64_t{1} << settings.factor_bits();
  while (blocks.size() * kBlockFactors < shape.count) {
    FTRL_ASSIGN_OR_RETURN(SlotTable vectors,
                          SlotTable::Create(size, sizeof(Line)));
    FTRL_ASSIGN_OR_RETURN(SlotTable squares,
                          SlotTable::Create(size, sizeof(float)));
    blocks.push_back({std::move(vectors), std::move(squares), {}});
  }
  Rearrange(fields, settings.factor_rank(), *this);
  return absl::OkStatus();
}

absl::StatusOr<Factors> Factors::Spread(uint32_t more_bits) const {
  Factors wider = {shape, fields, {}};
  for (const FactorBlock& block : blocks) {
    FTRL_ASSIGN_OR_RETURN(SlotTable vectors,
                          block.vector_table.Spread(more_bits));
    FTRL_ASSIGN_OR_RETURN(SlotTable squares,
                          block.square_table.Spread(more_bits));
    wider.blocks.push_back(
        {std::move(vectors), std::move(squares), block.fields});
  }
  return wider;
}

void Factors::AddFields(std::vector<std::string> names) {
  names.insert(names.end(), fields.begin(), fields.end());
  std::sort(names.begin(), names.end(), HashesLower);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  Rearrange(std::move(names), shape.rank, *this);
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
  const uint64_t blocks =
      (settings.factors() + kBlockFactors - 1) / kBlockFactors;
  return blocks * (sizeof(Line) + sizeof(float)) << settings.factor_bits();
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
