// The state of a factorisation machine whose weights for pairs of fields have a
// low rank, after Shtoff et al., "Low Rank Field-Weighted Factorization
// Machines for Low Latency Item Recommendation" (RecSys 2024).
// docs/algorithm.md has the model.

#ifndef FTRL_MODEL_FACTORS_FACTORS_H_
#define FTRL_MODEL_FACTORS_FACTORS_H_

#include <algorithm>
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

// Factors are held in blocks of this many dimensions. If a model has an odd
// multiple of 8, the upper lanes of its last block's vectors stay 0.
inline constexpr size_t kBlockFactors = 16;

// One number for each factor of a block. It fills a cache line.
struct alignas(64) Line {
  std::array<float, kBlockFactors> lanes;
};

// The two vectors of one field, for one term of the rank.
struct FieldLines {
  Line a;
  Line b;
};

// The field vectors of one block. A field is identified by its "place", which
// is its index in Factors::fields. Each list is indexed by place * rank + term.
struct FieldVectors {
  std::vector<FieldLines> weights;
  std::vector<FieldLines> squares;    // The sums of squared gradients.
  std::vector<FieldLines> gradients;  // Summed since the last step.
};

// Sixteen dimensions of the model. Blocks interact only through the margin, so
// different threads may learn different blocks.
struct alignas(128) FactorBlock {
  size_t size() const { return vector_table.size(); }
  // A feature's vector is all zero until its first update.
  Line* vectors() { return vector_table.slots<Line>(); }
  const Line* vectors() const { return vector_table.slots<Line>(); }
  // Each vector's sum of mean squared gradients. It is 0 for one not in use.
  float* squares() { return square_table.slots<float>(); }
  const float* squares() const { return square_table.slots<float>(); }

  SlotTable vector_table;
  SlotTable square_table;
  FieldVectors fields;
};

// The settings that a model's factors have been laid out for.
struct FactorShape {
  // Returns how many lanes of a block are in use.
  size_t Width(size_t block) const {
    return std::min(kBlockFactors, count - block * kBlockFactors);
  }
  // Returns what the vector in `slot` of a block starts from.
  Line FirstVector(size_t block, size_t slot) const;
  FieldLines FirstFieldLines(size_t block, const std::string& field,
                             size_t term) const;

  size_t count = 0;
  size_t rank = 0;
  uint64_t seed = 0;
};

// All the factor state of a model. It is empty if the model has no factors.
struct Factors {
  bool empty() const { return blocks.empty(); }

  // Raises the number of factors and the rank to those of `settings`, and takes
  // its seed. That changes no margin until the model learns.
  absl::Status Reshape(const LearningSettings& settings);
  // Returns a copy whose tables are 2^more_bits times as large. Each vector is
  // copied to every slot that its features can now hash to.
  absl::StatusOr<Factors> Spread(uint32_t more_bits) const;
  // Adds the fields that are new, with their first vectors. This may change
  // the places of existing fields.
  void AddFields(std::vector<std::string> names);
  // Returns the index of `field` in `fields`, or fields.size() if it is absent.
  size_t PlaceOf(const std::string& field) const;

  // Returns the options for a FactorFinder whose rows these factors will learn
  // or score, with a new field registry.
  FactorOptions OptionsFor(const LearningSettings& settings,
                           const Schema& schema,
                           FieldRegistry::NewFields new_fields) const;

  FactorShape shape;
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

// Rows, together with the places of their fields in a model.
struct PlacedRows {
  const FactorRows& rows;
  const uint16_t* places;  // Indexed by the field registry's numbers.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FACTORS_FACTORS_H_
