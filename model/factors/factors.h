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

// The weights of the pairs of fields in one block of factors.

// The numbers in a vector of one block, and the fields in a tile.
inline constexpr size_t kBlockFactors = 8;

struct PairState {
  float weight = 0.3F;
  float squares = 0;   // The sum of squared gradients.
  float gradient = 0;  // Summed over the rows since the last step.
};

// Fields are known by their places among the model's.
class PairWeights {
 public:
  // Of one field against the eight of a tile.
  struct alignas(32) Line {
    std::array<float, kBlockFactors> of;
  };

  // All pairs start afresh.
  explicit PairWeights(size_t fields = 0);

  // In either order. A field may be paired with itself.
  PairState Get(size_t f, size_t g) const;
  void Set(size_t f, size_t g, PairState state);

  // The rest is the kernel's. A tile has a line for each field, in which the
  // field's pair with itself is 0, and then one line with those own pairs.
  size_t tiles() const { return tiles_; }
  size_t own_line() const { return tiles_ * kBlockFactors; }
  size_t LineOf(size_t tile, size_t field) const {
    return tile * (own_line() + 1) + field;
  }

  std::vector<Line> weights;
  // These two are kept only in the lines of fields up to the tile's last.
  std::vector<Line> squares;
  std::vector<Line> gradients;
  // For each tile, a bit for each tile with which it may have gradients.
  std::array<uint64_t, kMaxFactorFields / kBlockFactors> waiting = {};

 private:
  size_t tiles_;
};

// Calls `visit` with each pair of places f <= g, in the order of files.
template <typename Visit>
void ForEachPair(size_t fields, const Visit& visit) {
  for (size_t g = 0; g < fields; ++g) {
    for (size_t f = 0; f <= g; ++f) visit(f, g);
  }
}

constexpr size_t PairCount(size_t fields) { return fields * (fields + 1) / 2; }
constexpr size_t PairIndex(size_t f, size_t g) { return PairCount(g) + f; }

// All zero until its first update.
struct FactorVector {
  bool in_use() const { return squares > 0; }

  std::array<float, kBlockFactors> values;
  float squares;  // The sum of mean squared gradients.
};

// Blocks share only the margin, so each may belong to another thread.
struct alignas(128) FactorBlock {
  std::span<FactorVector> vectors() {
    return {table.slots<FactorVector>(), table.size() - 1};
  }
  std::span<const FactorVector> vectors() const {
    return {table.slots<FactorVector>(), table.size() - 1};
  }

  // It ends in a spare vector, which the kernel uses for a field that is
  // absent.
  SlotTable table;
  PairWeights pairs;
};

struct Factors {
  bool empty() const { return blocks.empty(); }

  // Adds the blocks that `settings` ask for. They change no margin at first.
  absl::Status AddBlocks(const LearningSettings& settings);
  // A copy whose tables have `more_bits`, with each vector in all the slots
  // that its features can move to.
  absl::StatusOr<Factors> Spread(uint32_t more_bits) const;
  // Gives pair weights to fields that have none. The others' places may rise.
  void AddFields(std::vector<std::string> names);
  // fields.size() for one that it does not have.
  size_t PlaceOf(const std::string& field) const;

  // For finding the features of rows that these factors are to learn or score.
  FactorOptions OptionsFor(const LearningSettings& settings,
                           const Schema& schema,
                           FieldRegistry::NewFields new_fields) const;

  std::vector<std::string> fields;  // In rising order of their hashes.
  std::vector<FactorBlock> blocks;
};

// Of all the tables of vectors.
uint64_t FactorBytes(const LearningSettings& settings);

// From a roster's numbers to the places of fields in a model.
class FieldPlaces {
 public:
  // Adds the new fields of the rows in `range` to `factors`, so that a model
  // has those of the rows that it has learned, whatever lanes have read ahead.
  // Calls must have the same `factors`, and one roster.
  void Meet(const FactorRows& rows, RowRange range, Factors& factors);

  // Valid for the fields that have been met.
  const uint16_t* data() const { return places_.data(); }

 private:
  static constexpr uint16_t kNoPlace = 0xFFFF;

  void Find(const FieldRegistry& registry, const Factors& factors);

  std::vector<uint16_t> places_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTORS_H_
