// How much of a model's file its reader must keep.

#ifndef FTRL_MODEL_FILES_MODEL_NEEDS_H_
#define FTRL_MODEL_FILES_MODEL_NEEDS_H_

#include <cstdint>

namespace ftrl {

enum class ModelNeeds : uint8_t {
  kState,
  kStateIfItFits,  // Or else the weights.
  kWeights,        // In whichever form scores soonest.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_MODEL_NEEDS_H_
