// Decides whether folders such as `day=2024-03-14` are columns of a new model.

#ifndef FTRL_TRAINER_DEFAULTS_PARTITION_COLUMNS_H_
#define FTRL_TRAINER_DEFAULTS_PARTITION_COLUMNS_H_

#include <string>
#include <vector>

#include "io/files/input_path.h"
#include "io/input.pb.h"
#include "io/schema/roles.h"

namespace ftrl {

// Adds flags to `chosen` if `inputs` lie in partition folders that `schema` has
// no columns for. `paths` are the files and folders as the user named them.
void ChoosePartitions(const std::vector<std::string>& paths,
                      const std::vector<InputPath>& inputs,
                      const Schema& schema, InputOptions& chosen);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_PARTITION_COLUMNS_H_
