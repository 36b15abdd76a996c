// Counts the rows of a first pass by minute, and finds a file that a model has
// learned before. Files of one run are not compared with one another, since the
// parts of a day share their minutes.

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
  // `learned` is the record of a model that messages call `who`, unless `saved`
  // has that of a run to resume. `inputs` must outlive the counter.
  MinuteCounter(const LearnedMinutes& learned, std::string who,
                const std::vector<InputPath>& inputs,
                const RunState& saved = {}, size_t max_minutes = kMaxMinutes);

  // The batch has times, if its rows do. It ends the file before, if there is
  // one. Later passes add nothing.
  absl::Status Add(const Batch& batch, RowRange range);
  // Call it after the last row.
  void EndFile();

  // What is wrong with the first ended file that overlaps; else empty.
  const std::string& overlap() const { return overlap_; }

  // The record with all the rows so far. Past the limit, it forgets the oldest
  // minutes.
  LearnedMinutes Total() const;
  void Save(RunState& state) const;

 private:
  using Counts = HashMap<int64_t, uint64_t>;

  // Counts `times`, which lie in one minute.
  void AddMinute(int64_t minute, std::span<const Timestamp> times);
  std::string FindOverlap() const;

  const std::string who_;
  const std::vector<InputPath>& inputs_;
  const size_t max_minutes_;
  std::vector<MinuteRows> before_;
  std::optional<int64_t> latest_before_;  // In microseconds.
  int64_t latest_ = INT64_MIN;            // Of this run's rows.
  size_t minutes_ = 0;                    // Distinct, in this run.
  // The rows of the current file that share the minute of `latest_before_` and
  // are not before it. They are new if the file has a row soon after it, since
  // its times are then finer than minutes.
  uint64_t rows_since_latest_ = 0;
  bool continues_ = false;
  Counts earlier_files_;
  Counts current_file_;
  uint32_t file_ = 0;
  std::string overlap_;
};

// For a model that has `learned` minutes, and rows that are read with `schema`.
void WarnIfTimesAreUnread(const LearnedMinutes& learned, const Schema& schema,
                          Observer& observer);

// The error for training on rows that overlap, unless that is `allowed`.
absl::Status CheckNoOverlap(const MinuteCounter& counter, bool allowed);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_MINUTE_COUNTER_H_
