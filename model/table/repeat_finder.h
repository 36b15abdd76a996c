// Finds the features of a row that share a slot, for many rows at once.

#ifndef FTRL_MODEL_TABLE_REPEAT_FINDER_H_
#define FTRL_MODEL_TABLE_REPEAT_FINDER_H_

#include <cstdint>

#include "io/base/buffer.h"
#include "io/rows/feature_hash.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// In a longer row, looking for repeats costs more than merging does.
inline constexpr size_t kMaxSearchedFeatures = 600;

// One thread at a time.
struct RepeatFinder {
  // Writes each hash of `in`, shifted right by `shift`, to `slots`, which is in
  // a Buffer, and sets `repeats`.
  void Find(const FeatureRows& in, uint32_t shift, uint32_t* slots);

  // Rising places in `slots`: each whose slot comes again later in its row, and
  // of a row past kMaxSearchedFeatures, only the first.
  Buffer<uint32_t> repeats;

  Buffer<uint16_t> keys;
  RepeatFilter filter;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_REPEAT_FINDER_H_
