// The nonzero weights in the order of their slots, behind one bit for each
// slot. At a quarter of a byte a slot, it stays in the cache where a table does
// not.

#ifndef FTRL_MODEL_WEIGHTS_RANKED_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_RANKED_WEIGHTS_H_

#include <memory>
#include <vector>

#include "model/weights/weights.h"

namespace ftrl {

// The slots rise, and are those of a table of 2^bits, up to 2^31.
std::shared_ptr<const Weights> RankWeights(const std::vector<WeightAt>& list,
                                           uint32_t bits);

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_RANKED_WEIGHTS_H_
