// The kinds ("shapes") of synthetic click log that `generate` can write, and
// the sampling code that they share. Labels are drawn from a hidden logistic
// model, which is the same for every seed.

#ifndef FTRL_TRAINER_DATA_LOG_SHAPE_H_
#define FTRL_TRAINER_DATA_LOG_SHAPE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "io/input.pb.h"

namespace ftrl {

struct DrawnLabel {
  float margin;  // The hidden model's log-odds.
  bool clicked;
};

struct LogShape {
  Format default_format;
  // Returns the header line with its line feed, or an empty string if the
  // format has no header.
  std::string (*header)(Format format);
  // Appends row `index` of the log with this seed to `out`. It is thread-safe.
  // In VW text, the row has the same features as in a table that is read with
  // the shape's roles, except that `_` replaces a space. LIBSVM and libffm text
  // give those features numeric indices.
  DrawnLabel (*append_row)(uint64_t seed, uint64_t index, Format format,
                           std::string& out);
};

// Maps random bits to a uniform number in [0, 1).
inline double UniformOf(uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

// Samples ranks from 1 to `values` by Zipf's law with exponent 1.2.
class ZipfLaw {
 public:
  ZipfLaw() = default;
  explicit ZipfLaw(uint32_t values)
      : values_(values), min_tail_(std::pow(values + 1.0, -0.2)) {}

  // Maps random bits to a rank by inverting the continuous form of the law,
  // whose tail probability is rank^-0.2.
  uint32_t Rank(uint64_t bits) const {
    const double tail = 1 - UniformOf(bits) * (1 - min_tail_);
    const double rank = 1 / (tail * tail * tail * tail * tail);
    return std::clamp(static_cast<uint32_t>(rank), 1U, values_);
  }

 private:
  uint32_t values_ = 1;
  double min_tail_ = 1;
};

// Returns the hidden model's weight for a feature. `feature_id` must be a
// well-mixed hash.
inline float HiddenWeight(uint64_t feature_id) {
  return 0.35F * static_cast<float>(2 * UniformOf(feature_id) - 1);
}

inline bool DrawClick(float margin, uint64_t bits) {
  return UniformOf(bits) < 1 / (1 + std::exp(-margin));
}

// A log like Criteo's, as click_log.h describes.
extern const LogShape kCriteoShape;

// A log like an ad server's, with UUIDs, domains, titles, codes, integer ids, a
// price, an age and a list. Read it with `--bucket price,age --multi segments`.
extern const LogShape kAdLogShape;

}  // namespace ftrl

#endif  // FTRL_TRAINER_DATA_LOG_SHAPE_H_
