#include "tests/support/reference.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

double ReferenceLearner::Weight(uint64_t index) {
  const double l1 = index == kBias ? 0 : settings_.l1();
  const double l2 = index == kBias ? 0 : settings_.l2();
  const Slot& s = slots_[index];
  const double denominator =
      (settings_.beta() + std::sqrt(s.n)) / settings_.alpha() + l2;
  if (std::abs(s.z) <= l1 || denominator == 0) return 0;
  return -(s.z - std::copysign(l1, s.z)) / denominator;
}

uint64_t ReferenceLearner::RowsSeenBy(uint64_t row) const {
  if (settings_.delay() == 0 || row < 1024) return row;
  uint64_t group = 1;
  while (4 * group - 1 <= settings_.delay() && 4096 * group * group <= row)
    group *= 2;
  return (row / group - 1) * group;
}

double ReferenceLearner::Learn(const ReferenceRow& row) {
  const uint64_t seen =
      std::max(RowsSeenBy(scored_), std::min<uint64_t>(scored_, 1024));
  for (; scored_ - waiting_.size() < seen; waiting_.pop_front()) {
    for (const auto& [index, w, g] : waiting_.front()) {
      Slot& s = slots_[index];
      s.z +=
          g - w * (std::sqrt(s.n + g * g) - std::sqrt(s.n)) / settings_.alpha();
      s.n += g * g;
    }
  }
  std::map<uint64_t, double> values = {{kBias, 1}};
  for (const auto& [index, value] : row.features) values[index] += value;
  double margin = row.base_margin;
  for (const auto& [index, value] : values) margin += Weight(index) * value;
  const double p = 1 / (1 + std::exp(-std::clamp(margin, -30.0, 30.0)));
  std::vector<Update>& updates = waiting_.emplace_back();
  for (const auto& [index, value] : values) {
    updates.push_back(
        {index, Weight(index), row.importance * (p - row.label) * value});
  }
  ++scored_;
  return p;
}

RandomRows::RandomRows(int count, uint32_t bits, uint64_t seed) {
  std::mt19937_64 random(seed);
  for (int r = 0; r < count; ++r) {
    ReferenceRow row;
    row.importance =
        random() % 4 == 0 ? static_cast<double>(random() % 12) / 4 : 1;
    row.base_margin = random() % 8 == 0 ? -0.75 : 0;
    std::string features;
    double truth = 0;
    const bool valued = r / 500 % 2 == 0;
    for (uint64_t left = random() % 45; left > 0; --left) {
      const uint64_t id = random() % (1 + random() % 600);
      const double value =
          valued ? static_cast<double>(random() % 17) / 8 - 1 : 1;
      const std::string name = absl::StrCat("f", id);
      row.features.emplace_back(
          HashFeature(FieldSeed("k"), name) >> (64 - bits), value);
      absl::StrAppend(&features, " ", name, ":", value);
      truth += value * static_cast<double>(id % 3) - value;
    }
    row.label = truth + static_cast<double>(random() % 7) > 3 ? 1 : 0;
    absl::StrAppend(&text, row.label, " ", row.importance, " ", row.base_margin,
                    " |k", features, "\n");
    rows.push_back(std::move(row));
  }
}

}  // namespace ftrl
