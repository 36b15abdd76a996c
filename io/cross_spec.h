// From `--cross` to the crosses of a Schema.

#ifndef FTRL_IO_CROSS_SPEC_H_
#define FTRL_IO_CROSS_SPEC_H_

#include <cstdint>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "io/input.pb.h"

namespace ftrl {

// Sets the crosses of `schema`, whose columns are final, if `options` has any.
// Otherwise drops those that name a column which is no longer a feature.
absl::Status ResolveCrosses(const InputOptions& options, Schema& schema);

// Adds to `tuples` each way to take one item from every list, sorted. Refuses
// past kMaxCrosses.
absl::Status AddCombinations(const std::vector<std::vector<uint32_t>>& lists,
                             std::set<std::vector<uint32_t>>& tuples);

}  // namespace ftrl

#endif  // FTRL_IO_CROSS_SPEC_H_
