// Finds the features of a row that share a slot, for many rows at once.

#ifndef FTRL_MODEL_TABLE_REPEAT_FINDER_H_
#define FTRL_MODEL_TABLE_REPEAT_FINDER_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/feature_hash.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// In a longer row, searching for repeats costs more than merging them does.
inline constexpr size_t kMaxSearchedFeatures = 600;

// Not thread-safe.
struct RepeatFinder {
  // Writes each hash of `in`, shifted right by `shift`, to `slots`, and sets
  // `repeats`. `slots` must point into a Buffer, since it is read past its end.
  void Find(const FeatureRows& in, uint32_t shift, uint32_t* slots);

  // The increasing indices in `slots` of the features whose slot occurs again
  // later in the same row. A row longer than kMaxSearchedFeatures is not
  // searched, and contributes only its first index.
  Buffer<uint32_t> repeats;

  // Scratch space.
  Buffer<uint16_t> keys;
  RepeatFilter filter;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_REPEAT_FINDER_H_
