// What the user must hear of a stream's rows: those that are bad, left out, or
// open to doubt. It hears only of the first pass.

#ifndef FTRL_TRAINER_STREAM_ROW_NOTICES_H_
#define FTRL_TRAINER_STREAM_ROW_NOTICES_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "io/observer.h"
#include "trainer/stream/batch.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {

// Not thread-safe.
class RowNotices {
 public:
  struct Options {
    uint64_t max_bad_rows;
    uint64_t skipped_before;  // By the run that this one resumes.
    bool predicts;
  };

  // Both must outlive it.
  RowNotices(const Options& options, const StreamPlace& place,
             Observer& observer)
      : options_(options),
        place_(place),
        observer_(observer),
        skipped_(options.skipped_before) {}

  // These take the batch that `place` has reached.
  void CountOmissions(const Batch& batch);
  // An error, unless the rule for bad rows lets that one be skipped.
  absl::Status Skip(const Batch& batch, size_t row, const BadRow& bad);

  uint64_t skipped_rows() const { return skipped_; }
  uint64_t rows_outside_window() const { return rows_outside_window_; }

  // `matched` has a count above 0 for each cross of `schema` that a row had.
  void Finish(const Schema& schema, const std::vector<int64_t>& matched,
              uint64_t rows);

 private:
  const Options options_;
  const StreamPlace& place_;
  Observer& observer_;
  uint64_t skipped_;
  uint64_t delimiter_only_rows_ = 0;
  uint64_t rows_outside_window_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_ROW_NOTICES_H_
