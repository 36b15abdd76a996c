// Detects "total" rows in aggregated reports: rows whose clicks and impressions
// are the sums of other rows in the file, and would be counted twice.

#ifndef FTRL_TRAINER_STREAM_TOTAL_FINDER_H_
#define FTRL_TRAINER_STREAM_TOTAL_FINDER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "io/observer.h"
#include "trainer/stream/batch.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {

// Not thread-safe.
class TotalFinder {
 public:
  // `place` and `observer` must outlive this object. `resume` is the position
  // that the stream continues from, if any.
  TotalFinder(StreamPlace& place, const std::optional<StreamPosition>& resume,
              Observer& observer);

  // Returns the rows of `batch` that are totals, by index. A file's last row
  // has BadRow::is_total, and any other is an ordinary bad row. `batch` must be
  // the one that `place` last entered, whose position this adds its sums to.
  std::map<size_t, BadRow> Find(const Batch& batch);

 private:
  struct Counts {
    // `tolerance` is a share of `other`. The default allows for rounding, since
    // a
    // Row stores its counts as floats.
    bool Equals(const Counts& other, double tolerance = 4e-7) const;
    void Add(const Counts& other) {
      clicks += other.clicks;
      impressions += other.impressions;
    }
    bool HasRateOf(const Counts& other) const;

    double clicks = 0;
    double impressions = 0;
  };

  struct FileSums {
    uint32_t pass;
    uint32_t file;
    uint64_t rows = 0;
    Counts all = {};
    // The sums since the last total, if there has been one.
    std::optional<Counts> section = std::nullopt;
    Counts first = {};
    Counts last = {};
    std::string first_place = {};
  };

  bool IsFinalTotal(const Counts& counts) const;
  bool IsSubtotal(const Counts& counts, const Row& row);
  bool IsFirstRowTotal() const;
  // Returns whether `total` is unlikely to equal the sum of `rows` rows by
  // chance. `at_edge` is set for the first or the last row of a file.
  static bool IsConclusive(const Counts& total, uint64_t rows, bool at_edge);

  StreamPlace& place_;
  Observer& observer_;
  std::optional<FileSums> sums_;
  bool has_warned_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_TOTAL_FINDER_H_
