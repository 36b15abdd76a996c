// What `generate` needs of a shape of synthetic click log. Labels come from a
// hidden logistic model, which is the same for every seed.

#ifndef FTRL_TRAINER_DATA_LOG_SHAPE_H_
#define FTRL_TRAINER_DATA_LOG_SHAPE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "io/input.pb.h"

namespace ftrl {

struct DrawnLabel {
  float margin;  // Of the hidden model.
  bool clicked;
};

struct LogShape {
  Format default_format;
  // With its line end; empty for a format with no header.
  std::string (*header)(Format format);
  // Appends row `index` of the log with this seed. As VW text, it has the same
  // features as in a table with the shape's roles, but for `_` in place of a
  // space. LIBSVM and libffm number those features. Any thread may call it.
  DrawnLabel (*append_row)(uint64_t seed, uint64_t index, Format format,
                           std::string& out);
};

// From 0 up to 1.
inline double UniformOf(uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

// Ranks from 1 to `values`, by Zipf's law with exponent 1.2.
class ZipfLaw {
 public:
  ZipfLaw() = default;
  explicit ZipfLaw(uint32_t values)
      : values_(values), min_tail_(std::pow(values + 1.0, -0.2)) {}

  // Inverts the continuous form of the law, whose tail is rank^-0.2.
  uint32_t Rank(uint64_t bits) const {
    const double tail = 1 - UniformOf(bits) * (1 - min_tail_);
    const double rank = 1 / (tail * tail * tail * tail * tail);
    return std::clamp(static_cast<uint32_t>(rank), 1U, values_);
  }

 private:
  uint32_t values_ = 1;
  double min_tail_ = 1;
};

// The hidden model's weight for the feature that these bits stand for.
inline float HiddenWeight(uint64_t feature_id) {
  return 0.35F * static_cast<float>(2 * UniformOf(feature_id) - 1);
}

inline bool DrawClick(float margin, uint64_t bits) {
  return UniformOf(bits) < 1 / (1 + std::exp(-margin));
}

extern const LogShape kCriteoShape;

// A synthetic click log as an ad server writes one: UUIDs, domains, titles,
// codes, integer ids, a price, an age and a list. Its roles are
// `--bucket price,age --multi segments`.
extern const LogShape kAdLogShape;

}  // namespace ftrl

#endif  // FTRL_TRAINER_DATA_LOG_SHAPE_H_
