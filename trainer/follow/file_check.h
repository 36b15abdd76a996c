// Reads a file whole before any of its rows is learned, and finds the reasons
// to skip it: damage, drift, and rows that were delivered before.

#ifndef FTRL_TRAINER_FOLLOW_FILE_CHECK_H_
#define FTRL_TRAINER_FOLLOW_FILE_CHECK_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

struct CheckedFile {
  InputPath input;
  SharedSchema schema = SharedSchema();  // The one that it was read with.
  LossSums labels = {};                  // The counts of its rows and clicks.
  RowSketch sketch = {};
  // Why its rows seem to have been learned already, or else empty.
  std::string repeat = {};
  // How its rows do not fit the model, or else empty. Files that drift alike
  // have the same `drift_kind`, which is empty for a drift that is never meant.
  std::string drift = {};
  std::string drift_kind = {};
};

// Checks `input` against `model` and the record in `state`. Fails if it cannot
// be read to its end with `options`.
absl::StatusOr<CheckedFile> CheckFile(const InputPath& input,
                                      StreamOptions options, const Model& model,
                                      const FollowState& state,
                                      const StopFlag& stop);

// Adds the sketch of a file that was learned, and drops the oldest of many.
void RememberRows(const RowSketch& sketch, FollowState& state);

}  // namespace ftrl

#endif  // FTRL_TRAINER_FOLLOW_FILE_CHECK_H_
