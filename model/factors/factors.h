// The state of a field-weighted factorisation machine: Pan et al., "Field-
// weighted Factorization Machines for Click-Through Rate Prediction in Display
// Advertising" (WWW 2018). docs/factors.md has the model.

#ifndef FTRL_MODEL_FACTORS_FACTORS_H_
#define FTRL_MODEL_FACTORS_FACTORS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/base/limits.h"
#include "io/rows/row_batch.h"
#include "model/model.pb.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_rows.h"
#include "model/table/slot_table.h"

namespace ftrl {

// Factors are stored in blocks of this many dimensions. It is also the number
// of fields in a tile of PairWeights.
inline constexpr size_t kBlockFactors = 8;

// The learning state of one pair of fields.
struct PairState {
  float weight = 0.3F;
  float squares = 0;   // The sum of squared gradients.
  float gradient = 0;  // Summed over the rows since the last step.
};

// The weights of all pairs of fields in one block of factors. A field is
// identified by its "place", which is its index in Factors::fields.
class PairWeights {
 public:
  // The values for the pairs of one field with the eight fields of a tile.
  struct alignas(32) Line {
    std::array<float, kBlockFactors> of;
  };

  // Every pair starts with the default PairState.
  explicit PairWeights(size_t fields = 0);

  // The order of `f` and `g` does not matter, and they may be equal.
  PairState Get(size_t f, size_t g) const;
  void Set(size_t f, size_t g, PairState state);

  // The remaining members are for the kernel. A tile has one line for each
  // field, in which that field's pair with itself is 0, and then one line that
  // holds those self-pairs.
  size_t tiles() const { return tiles_; }
  size_t own_line() const { return tiles_ * kBlockFactors; }
  size_t LineOf(size_t tile, size_t field) const {
    return tile * (own_line() + 1) + field;
  }

  std::vector<Line> weights;
  // These two are valid only in the lines of fields up to the tile's last.
  std::vector<Line> squares;
  std::vector<Line> gradients;
  // For each tile, a bit for each tile with which it may have gradients.
  std::array<uint64_t, kMaxFactorFields / kBlockFactors> waiting = {};

 private:
  size_t tiles_;
};

// Calls `visit` with each pair of places f <= g, in the order that files use.
template <typename Visit>
void ForEachPair(size_t fields, const Visit& visit) {
  for (size_t g = 0; g < fields; ++g) {
    for (size_t f = 0; f <= g; ++f) visit(f, g);
  }
}

constexpr size_t PairCount(size_t fields) { return fields * (fields + 1) / 2; }
// Returns the position of the pair f <= g in the order of ForEachPair.
constexpr size_t PairIndex(size_t f, size_t g) { return PairCount(g) + f; }

// One slot of a table of vectors. It is all zero until its first update.
struct FactorVector {
  bool in_use() const { return squares > 0; }

  std::array<float, kBlockFactors> values;
  float squares;  // The sum of mean squared gradients.
};

// Eight dimensions of the model. Blocks interact only through the margin, so
// different threads may learn different blocks.
struct alignas(128) FactorBlock {
  std::span<FactorVector> vectors() {
    return {table.slots<FactorVector>(), table.size() - 1};
  }
  std::span<const FactorVector> vectors() const {
    return {table.slots<FactorVector>(), table.size() - 1};
  }

  // The last slot is a spare vector, which the kernel uses for absent fields.
  SlotTable table;
  PairWeights pairs;
};

// All the factor state of a model. It is empty if the model has no factors.
struct Factors {
  bool empty() const { return blocks.empty(); }

  // Adds blocks until there are as many as `settings` ask for. New blocks do
  // not change any margin until they learn.
  absl::Status AddBlocks(const LearningSettings& settings);
  // Returns a copy whose tables are 2^more_bits times as large. Each vector is
  // copied to every slot that its features can now hash to.
  absl::StatusOr<Factors> Spread(uint32_t more_bits) const;
  // Adds the fields that are new, with default pair weights. This may change
  // the places of existing fields.
  void AddFields(std::vector<std::string> names);
  // Returns the index of `field` in `fields`, or fields.size() if it is absent.
  size_t PlaceOf(const std::string& field) const;

  // Returns the options for a FactorFinder whose rows these factors will learn
  // or score, with a new field registry.
  FactorOptions OptionsFor(const LearningSettings& settings,
                           const Schema& schema,
                           FieldRegistry::NewFields new_fields) const;

  std::vector<std::string> fields;  // Sorted by hash.
  std::vector<FactorBlock> blocks;
};

// Returns the total size of the tables of vectors.
uint64_t FactorBytes(const LearningSettings& settings);

// Maps the numbers of a field registry to the places of fields in a model.
class FieldPlaces {
 public:
  // Adds the new fields of the rows in `range` to `factors`. A model thus has
  // only the fields of rows that it has learned, however far the parse workers
  // have read ahead. All calls must use the same `factors` and registry.
  void AddFields(const FactorRows& rows, RowRange range, Factors& factors);

  // Returns the places by registry number. Only the entries of fields that
  // AddFields has seen are valid.
  const uint16_t* data() const { return places_.data(); }

 private:
  static constexpr uint16_t kNoPlace = 0xFFFF;

  void Find(const FieldRegistry& registry, const Factors& factors);

  std::vector<uint16_t> places_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTORS_H_
