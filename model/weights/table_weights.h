// The weights of a model, worked out from its slots as they are needed.

#ifndef FTRL_MODEL_WEIGHTS_TABLE_WEIGHTS_H_
#define FTRL_MODEL_WEIGHTS_TABLE_WEIGHTS_H_

#include <memory>

#include "model/files/table_parts.h"
#include "model/learning/model.h"
#include "model/weights/weights.h"

namespace ftrl {

// `model` has no pending rows, and must not change while they are used. If it
// is one of several `parts`, every process sums the same rows, from one thread.
std::shared_ptr<const Weights> WeightsOfTable(
    std::shared_ptr<const Model> model, TableParts& parts);

}  // namespace ftrl

#endif  // FTRL_MODEL_WEIGHTS_TABLE_WEIGHTS_H_
