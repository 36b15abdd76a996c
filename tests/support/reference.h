// A reference learner that follows the paper directly. It is slow and simple,
// and uses double precision.

#ifndef FTRL_TESTS_SUPPORT_REFERENCE_H_
#define FTRL_TESTS_SUPPORT_REFERENCE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/model.pb.h"

namespace ftrl {

struct ReferenceRow {
  double label = 0;
  double importance = 1;
  double base_margin = 0;
  std::vector<std::pair<uint64_t, double>> features = {};  // Slots and values.
};

class ReferenceLearner {
 public:
  struct Slot {
    double z = 0;
    double n = 0;
  };
  static constexpr uint64_t kBias = ~uint64_t{0};

  explicit ReferenceLearner(LearningSettings settings)
      : settings_(std::move(settings)) {}

  // Learns from `row`, and returns the probability predicted before the update.
  double Learn(const ReferenceRow& row);

  Slot& slot(uint64_t index) { return slots_[index]; }

 private:
  struct Update {
    uint64_t slot;
    double weight;
    double gradient;
  };

  double Weight(uint64_t index);
  uint64_t RowsSeenBy(uint64_t row) const;

  LearningSettings settings_;
  std::map<uint64_t, Slot> slots_;
  std::deque<std::vector<Update>> waiting_;
  uint64_t scored_ = 0;
};

// Seeded random rows with values, importances, base margins and repeated
// features, both as VW text and as input for the reference learner.
struct RandomRows {
  RandomRows(int count, uint32_t bits, uint64_t seed);

  std::string text;
  std::vector<ReferenceRow> rows;
};

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_REFERENCE_H_
