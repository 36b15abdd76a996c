// A reference implementation of factors that follows docs/factors.md. It works
// pair by pair, in double precision.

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
  // Each key is a block followed by a slot, or by two fields in order.
  using VectorKey = std::pair<uint32_t, uint64_t>;
  using PairKey = std::tuple<uint32_t, std::string, std::string>;
  using Eight = std::array<double, 8>;

  struct Vector {
    Eight values = {};
    double squares = 0;
  };
  struct Pair {
    double weight = 0.3;
    double squares = 0;
    double gradient = 0;
  };
  // The pairs' part of a margin, and its derivatives.
  struct Slopes {
    double margin = 0;
    std::map<VectorKey, Eight> vectors;
    std::map<PairKey, double> pairs;
  };

  explicit ReferenceFactors(const LearningSettings& settings)
      : settings_(settings), linear_(settings) {}

  Slopes SlopesOf(const FieldRow& row);

  // Learns from `row`, and returns the probability predicted before the update.
  double Learn(const FieldRow& row);

  std::map<VectorKey, Vector> vectors;
  std::map<PairKey, Pair> pairs;

 private:
  Eight StartOf(VectorKey key) const;

  LearningSettings settings_;
  ReferenceLearner linear_;
  uint64_t rows_ = 0;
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
