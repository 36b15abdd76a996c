// Counts the rows of a run's first pass by the minute of their timestamps, to
// detect a file that a model has already been trained on. Files of the same run
// are not compared with each other, because the parts of one day's log cover
// the same minutes.

#ifndef FTRL_TRAINER_STREAM_MINUTE_COUNTER_H_
#define FTRL_TRAINER_STREAM_MINUTE_COUNTER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/files/input_path.h"
#include "io/observer.h"
#include "model/learning/model.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// Not thread-safe.
class MinuteCounter {
 public:
  // Compares files with `learned`, the record of a model that messages call
  // `who`. If `saved` has counts from a checkpoint, it continues from those and
  // ignores `learned`. `inputs` must outlive the counter.
  MinuteCounter(const LearnedMinutes& learned, std::string who,
                const std::vector<InputPath>& inputs,
                const RunState& saved = {}, size_t max_minutes = kMaxMinutes);

  // Counts the rows of `range` that have a timestamp. A batch from a new file
  // ends the previous file. Rows of later passes are not counted. Fails if the
  // run has more than `max_minutes` distinct minutes.
  absl::Status Add(const Batch& batch, RowRange range);
  // Checks the current file for overlap. Call it after the last row.
  void EndFile();

  // Describes the first ended file that overlaps the model's record, or is
  // empty if there is none.
  const std::string& overlap() const { return overlap_; }

  // Returns the model's record with this run's rows added. Only the latest
  // `max_minutes` minutes are kept.
  LearnedMinutes Total() const;
  // Stores the counts in a checkpoint's state.
  void Save(RunState& state) const;

 private:
  using Counts = HashMap<int64_t, uint64_t>;

  // Counts `times`, which must all be in `minute`.
  void AddMinute(int64_t minute, std::span<const Timestamp> times);
  std::string FindOverlap() const;

  const std::string who_;
  const std::vector<InputPath>& inputs_;
  const size_t max_minutes_;
  std::vector<MinuteRows> before_;  // The model's record, sorted by minute.
  // The latest timestamps of the model and of this run, in microseconds.
  std::optional<int64_t> latest_before_;
  int64_t latest_ = INT64_MIN;
  size_t minutes_ = 0;  // The number of distinct minutes in this run.
  // The number of rows in the current file that are in the same minute as
  // `latest_before_` and not before it. They count as new if `continues_` is
  // set: the file has a row less than a minute after `latest_before_`, so its
  // timestamps are finer than minutes.
  uint64_t rows_since_latest_ = 0;
  bool continues_ = false;
  Counts earlier_files_;
  Counts current_file_;
  uint32_t file_ = 0;
  std::string overlap_;
};

// Warns if a model has `learned` minutes but `schema` has no time column, so
// that an overlap could not be detected.
void WarnIfTimesAreUnread(const LearnedMinutes& learned, const Schema& schema,
                          Observer& observer);

// Returns an error if `counter` found an overlap, unless that is `allowed`.
absl::Status CheckNoOverlap(const MinuteCounter& counter, bool allowed);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_MINUTE_COUNTER_H_
