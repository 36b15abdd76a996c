// Training as the last step of another command.

#ifndef FTRL_TRAINER_TRAIN_TRAIN_H_
#define FTRL_TRAINER_TRAIN_TRAIN_H_

#include <functional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/machine.h"
#include "trainer/run.h"

namespace ftrl {

struct Oversight {
  absl::string_view title = "Training";  // Of the report.
  Stopwatch watch = {};                  // From the start of the command.
  // May add to the summary. After an error, no output is replaced.
  std::function<absl::Status(Summary&)> review = nullptr;
};

absl::StatusOr<Summary> TrainUnder(const Oversight& oversight,
                                   const TrainRequest& request,
                                   const Environment& given);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_TRAIN_H_
