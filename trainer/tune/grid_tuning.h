// Plain `tune`: every combination of some lists, on one read of the rows.

#ifndef FTRL_TRAINER_TUNE_GRID_TUNING_H_
#define FTRL_TRAINER_TUNE_GRID_TUNING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.h"
#include "trainer/tune/base_model.h"

namespace ftrl {

absl::StatusOr<Summary> TuneGrid(const TuneRequest& request,
                                 const BaseModel& base,
                                 std::vector<InputPath> inputs,
                                 const WarningLog& log);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_GRID_TUNING_H_
