// The sample on which `tune --auto` searches: the first rows of the input, with
// a profile of their columns. Trials read the rows again from the files.

#ifndef FTRL_TRAINER_TUNE_SAMPLE_H_
#define FTRL_TRAINER_TUNE_SAMPLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trainer/defaults/defaults.h"
#include "trainer/defaults/shuffling.h"
#include "trainer/profile/profile.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"
#include "trainer/tune/base_model.h"

namespace ftrl {

struct Sample {
  static constexpr uint64_t kMaxRows = uint64_t{1} << 20;
  static constexpr uint64_t kMaxFeatures = uint64_t{24} << 20;

  // Reads and profiles rows up to either limit above. Fails if there are none.
  // If the request's order is shuffled, they are the first shuffled rows, among
  // which the suspects of `defaults` are tested again.
  static absl::StatusOr<Sample> Take(const TuneRequest& request,
                                     const BaseModel& base,
                                     const Defaults& defaults,
                                     std::vector<InputPath> inputs,
                                     const Environment& environment);

  // Opens the rows, which may go on past the sample. Shuffled rows are kept for
  // the next call, unless it reads them with other roles.
  absl::StatusOr<std::unique_ptr<RowStream>> Open(
      StreamOptions options, Observer& observer, const StopFlag& stop,
      const LeakSuspects& suspects = {}) const;

  BaseModel base;
  std::vector<InputPath> inputs;  // Only the inputs that the sample reaches.
  Schema schema;                  // The schema under the user's flags.
  uint64_t rows = 0;
  uint64_t skipped_rows = 0;
  bool is_whole_input = true;
  uint64_t distinct = 0;  // The estimated number of distinct features.
  // The ratio of `distinct` to the same count for the first half of the rows.
  double growth = 1;
  Profile profile;
  InputOptions implied;  // See Defaults.
  std::optional<ShuffleOptions> shuffle;
  // The last shuffled rows, and the serialized flags that they were read with.
  mutable std::optional<ShuffledRows> shuffled;
  mutable std::string shuffled_flags;
};

// Passes the next `rows` good rows of a stream to `take`, or fewer if the
// stream ends or `take` returns false. Returns kCancelled if `stop` is set.
absl::Status ReadRows(RowStream& stream, uint64_t rows, const StopFlag& stop,
                      absl::FunctionRef<bool(const Batch&, RowRange)> take);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_SAMPLE_H_
