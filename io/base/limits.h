// The documented limits on input. docs/input.md lists them for users.

#ifndef FTRL_IO_BASE_LIMITS_H_
#define FTRL_IO_BASE_LIMITS_H_

#include <cstddef>

namespace ftrl {

inline constexpr size_t kMaxRowBytes = size_t{64} << 20;

// The features in a row, counted after crossing. This also limits the columns
// of a table.
inline constexpr size_t kMaxRowFeatures = size_t{1} << 22;

// The distinct namespaces, libffm fields or JSON keys of one input.
inline constexpr size_t kMaxFields = size_t{1} << 20;

// The length of a JSON or map key, including the keys of the enclosing objects.
inline constexpr size_t kMaxKeyBytes = 1024;
// The keys of JSON Lines that a model stores, to recognize misspelt ones.
inline constexpr size_t kMaxStoredKeys = 10000;
// The nesting depth of objects and lists, counting the row itself.
inline constexpr int kMaxDepth = 32;

// Bounds a value, an importance weight and their product, so that a squared
// gradient can be added to a float 10^14 times without overflow.
inline constexpr float kMaxValue = 1e12F;

// The number of crosses after globs are expanded, and of fields in one cross.
inline constexpr size_t kMaxCrosses = size_t{1} << 20;
inline constexpr size_t kMaxCrossFields = 8;

// The fields that take part in factors over the whole life of a model.
inline constexpr size_t kMaxFactorFields = 512;

// The distinct minutes that the timestamps of one run may fall in, and that a
// model remembers. This is 31 years without a gap.
inline constexpr size_t kMaxMinutes = size_t{1} << 24;
// The rows in one block of a packed file.
inline constexpr size_t kMaxPackedRows = size_t{1} << 20;

// The smallest fraction of negative rows that sampling may keep.
inline constexpr double kMinSamplingRate = 1e-6;

inline constexpr int kMaxThreads = 1024;

}  // namespace ftrl

#endif  // FTRL_IO_BASE_LIMITS_H_
