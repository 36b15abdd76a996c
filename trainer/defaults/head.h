// Reads the head of an input, which is the first rows across its files, before
// the run that learns them. Every default is chosen from the head, so that none
// depends on the format, the threads or the timing of a pipe.

#ifndef FTRL_TRAINER_DEFAULTS_HEAD_H_
#define FTRL_TRAINER_DEFAULTS_HEAD_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/files/input_path.h"
#include "io/observer.h"
#include "io/rows/row_batch.h"
#include "model/table/slot_rows.h"
#include "trainer/profile/profile.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

inline constexpr uint64_t kHeadRows = 16384;
// A head of very wide rows ends at this many cells.
inline constexpr uint64_t kMaxHeadCells = uint64_t{2} << 20;

// Makes pipes and Arrow streams keep what is read from them, until
// StopRecording. Set `is_live` if the writer may be waiting for predictions.
void StartRecording(std::vector<InputPath>& inputs, bool is_live);
void StopRecording(const std::vector<InputPath>& inputs);
// Returns whether a pipe has recorded so much that recording should stop.
bool IsRecordingFull(const std::vector<InputPath>& inputs);

// Sums over the weights of rows, where an aggregated row weighs as much as its
// impressions.
struct RowWeights {
  void Add(const Row& row);
  // Returns the mean importance of the rows that have any, or else 1.
  double MeanImportance() const {
    return weighted_rows == 0 ? 1
                              : importance / static_cast<double>(weighted_rows);
  }
  // Returns the weight of the row that a typical impression is in.
  double TypicalWeight() const { return sum == 0 ? 0 : squares / sum; }

  uint64_t rows = 0;
  uint64_t weighted_rows = 0;
  double importance = 0;
  double sum = 0;
  double squares = 0;
  double clicks = 0;  // The part of `sum` that is clicks.
  bool has_base_margins = false;
};

// Sums over the values of features, crosses included. They do not depend on the
// order of a row's features.
struct RowValues {
  void Add(const SlotRows& slots, size_t r);
  // Returns the median magnitude, rounded down to an eighth of a doubling.
  double Median() const;

  uint64_t features = 0;
  double magnitudes = 0;
  // The sum of squared values, where a large value counts for less. Its own
  // learning rate soon falls, so it need not hold back the others.
  double squares = 0;
  std::array<uint64_t, 2048> by_magnitude = {};  // By the top bits of a float.
};

struct Head {
  Schema schema;
  Profile profile;
  RowValues values;
  RowWeights weights;
  bool has_failed = false;  // An error ended it early.
};

// Reads up to `max_rows` rows, or fewer if they are very wide, and skips bad
// ones. The profile has their text if `with_text` is set, and otherwise
// `values` is filled. The only error is kCancelled, since the run that follows
// reports any other.
absl::StatusOr<Head> ReadHead(const std::vector<InputPath>& inputs,
                              StreamOptions options, bool with_text,
                              const StopFlag& stop,
                              uint64_t max_rows = kHeadRows);

// Passes good rows to `take` until it returns false, and returns whether the
// input ended first. A stream that skips bad rows and reports nothing is opened
// with `options`.
absl::StatusOr<bool> PreviewRows(
    const std::vector<InputPath>& inputs, StreamOptions options,
    const StopFlag& stop,
    absl::FunctionRef<bool(const RowStream&, const Batch&, RowRange)> take);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DEFAULTS_HEAD_H_
