// The state of a field-weighted factorisation machine: Pan et al., "Field-
// weighted Factorization Machines for Click-Through Rate Prediction in Display
// Advertising" (WWW 2018). docs/factors.md has the model.

#ifndef FTRL_MODEL_FACTORS_FACTORS_H_
#define FTRL_MODEL_FACTORS_FACTORS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/rows/row_batch.h"
#include "model/factors/pair_weights.h"
#include "model/model.pb.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_rows.h"
#include "model/table/slot_table.h"

namespace ftrl {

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
