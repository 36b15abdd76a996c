// The part of the input that `tune --auto` searches on, its first rows, and
// what their fields hold.

#ifndef FTRL_TRAINER_TUNE_SAMPLE_H_
#define FTRL_TRAINER_TUNE_SAMPLE_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trainer/profile/profile.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"
#include "trainer/tune/base_model.h"

namespace ftrl {

struct Sample {
  static constexpr uint64_t kMaxRows = uint64_t{1} << 20;
  static constexpr uint64_t kMaxFeatures = uint64_t{24} << 20;

  static absl::StatusOr<Sample> Take(const TuneRequest& request,
                                     const BaseModel& base,
                                     std::vector<InputPath> inputs,
                                     const Environment& environment);

  BaseModel base;
  std::vector<InputPath> inputs;  // As far as it reaches.
  Schema schema;                  // Under the user's flags.
  uint64_t rows = 0;
  uint64_t skipped_rows = 0;
  bool is_whole_input = true;
  uint64_t distinct = 0;  // Features.
  // How many times as many there are as in its first half.
  double growth = 1;
  Profile profile;
};

// Gives `take` the next `rows` good rows of a stream, or fewer if it ends or
// `take` returns false.
absl::Status ReadRows(RowStream& stream, uint64_t rows, const StopFlag& stop,
                      absl::FunctionRef<bool(const Batch&, RowRange)> take);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_SAMPLE_H_
