// `tune --auto`: a search on the first rows, and then training on them all.

#ifndef FTRL_TRAINER_TUNE_AUTO_TUNING_H_
#define FTRL_TRAINER_TUNE_AUTO_TUNING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "trainer/run.h"
#include "trainer/tune/base_model.h"

namespace ftrl {

absl::StatusOr<Summary> TuneAutomatically(const TuneRequest& request,
                                          const BaseModel& base,
                                          std::vector<InputPath> inputs,
                                          const WarningLog& log);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_AUTO_TUNING_H_
