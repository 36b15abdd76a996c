// The nonzero weights alone: those of an export, or of a model whose table is
// not wanted or does not fit.

#ifndef FTRL_MODEL_WEIGHTS_LISTED_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_LISTED_WEIGHTS_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "model/weights/weights.h"

namespace ftrl {

// The slots rise, and are those of a table of 2^bits.
absl::StatusOr<std::shared_ptr<const Weights>> WeightsOfList(
    const std::vector<WeightAt>& list, uint32_t bits);

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_LISTED_WEIGHTS_H_
