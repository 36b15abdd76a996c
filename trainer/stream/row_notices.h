// Reports the rows of a stream that are bad, left out or possibly truncated,
// and enforces --max-bad-rows. Only the first pass is reported.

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
    uint64_t skipped_before;  // Rows skipped before the checkpoint.
    bool predicts;            // The caller expects a prediction for every row.
  };

  // `place` and `observer` must outlive this object.
  RowNotices(const Options& options, const StreamPlace& place,
             Observer& observer)
      : options_(options),
        place_(place),
        observer_(observer),
        skipped_(options.skipped_before) {}

  // Counts the rows that were left out of `batch`. Here and in Skip, `batch`
  // must be the one that `place` last reached.
  void CountOmissions(const Batch& batch);
  // Skips a bad row, with a warning for the first few. Returns an error if the
  // row is fatal or exceeds the limit.
  absl::Status Skip(const Batch& batch, size_t row, const BadRow& bad);

  uint64_t skipped_rows() const { return skipped_; }
  uint64_t rows_outside_window() const { return rows_outside_window_; }

  // Reports the totals, and the crosses that none of the `rows` had. `matched`
  // has a positive count for each cross of `schema` that some row had.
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
