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

  // Returns the rows of `batch` that are totals, by index. Those that end a
  // file have BadRow::is_total, and any other is an ordinary bad row. `batch`
  // must be the one that `place` last entered, whose position this adds its
  // sums to.
  std::map<size_t, BadRow> Find(const Batch& batch);

 private:
  struct Counts {
    // `tolerance` is a share of `other`. The default allows for rounding, since
    // a Row stores its counts as floats.
    bool Equals(const Counts& other, double tolerance = 4e-7) const;
    void Add(const Counts& other) {
      clicks += other.clicks;
      impressions += other.impressions;
    }
    bool HasRateOf(const Counts& other) const;

    double clicks = 0;
    double impressions = 0;
  };

  // Describes consecutive rows.
  struct Sums {
    // Returns whether `total` is unlikely to match these sums by chance or by
    // design. `at_edge` is set for the first or the last row of a file.
    bool IsConclusive(const Counts& total, bool at_edge) const;
    // A few rows with the same click rate may add up by design.
    bool MayBeByDesign(const Counts& total) const {
      return rows < 10 && total.HasRateOf(last);
    }

    uint64_t rows = 0;
    Counts all = {};
    Counts last = {};
  };

  struct FileSums {
    uint32_t pass;
    uint32_t file;
    Sums above = {};
    Sums before_last = {};  // Leaves out the last row of `above`.
    // The sums since the last total, if there has been one.
    std::optional<Counts> section = std::nullopt;
    Counts first = {};
    std::string first_place = {};
    // The fewest features in the file's first two rows.
    size_t min_features = 0;
  };

  // These two judge a file's last row. The second returns whether both it and
  // the row before it are totals of the rest.
  bool IsFinalTotal(const Counts& counts, size_t features) const;
  bool IsSecondTotal(const Counts& counts) const;
  bool IsSubtotal(const Counts& counts, const Row& row);
  bool IsFirstRowTotal() const;

  StreamPlace& place_;
  Observer& observer_;
  std::optional<FileSums> sums_;
  bool has_warned_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_TOTAL_FINDER_H_
