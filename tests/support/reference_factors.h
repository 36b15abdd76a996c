// A reference implementation of factors that follows docs/algorithm.md. It
// works pair by pair, in double precision.

#ifndef FTRL_TESTS_SUPPORT_REFERENCE_FACTORS_H_
#define FTRL_TESTS_SUPPORT_REFERENCE_FACTORS_H_

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "model/model.pb.h"
#include "tests/support/reference.h"

namespace ftrl {

struct FieldRow {
  double label = 0;
  double importance = 1;
  // Feature values, keyed by field and name.
  std::map<std::pair<std::string, std::string>, double> features = {};
};

class ReferenceFactors {
 public:
  // A block of 16 factors and a slot.
  using VectorKey = std::pair<uint32_t, uint64_t>;
  // A block, a field, a term of the rank, and 0 for a or 1 for b.
  using FieldKey = std::tuple<uint32_t, std::string, uint32_t, int>;
  using Lanes = std::array<double, 16>;

  struct Vector {
    Lanes values = {};
    double squares = 0;
  };
  struct FieldVector {
    Lanes values = {};
    Lanes squares = {};
    Lanes gradient = {};
  };
  // The pairs' part of a margin, and its derivatives.
  struct Slopes {
    double margin = 0;
    std::map<VectorKey, Lanes> vectors;
    std::map<FieldKey, Lanes> fields;
  };

  // `rows` is how many the model has learned already, to no effect.
  explicit ReferenceFactors(const LearningSettings& settings, uint64_t rows = 0)
      : settings_(settings), linear_(settings), rows_(rows) {}

  Slopes SlopesOf(const FieldRow& row);

  // Learns from `row`, and returns the probability predicted before the update.
  double Learn(const FieldRow& row);

  std::map<VectorKey, Vector> vectors;
  std::map<FieldKey, FieldVector> fields;

 private:
  size_t WidthOf(uint32_t block) const;
  Lanes RandomLanes(uint32_t block, uint64_t key, double size) const;
  uint64_t KeyOf(uint32_t block) const;
  const Lanes& ValuesOf(const FieldKey& key);

  LearningSettings settings_;
  ReferenceLearner linear_;
  uint64_t rows_;
};

// Seeded random rows whose labels depend on a pair of fields. A field may be
// absent, or may hold a list, a repeated feature or a value.
struct PairedRows {
  PairedRows(int count, int fields, uint64_t seed);

  std::string text;      // The rows as VW text.
  std::string reversed;  // The same, with fields and items in the other order.
  std::vector<FieldRow> rows;
};

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_REFERENCE_FACTORS_H_
