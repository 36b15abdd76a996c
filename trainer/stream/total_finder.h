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
  // `place` and `observer` must outlive this object.
  TotalFinder(const StreamPlace& place, Observer& observer)
      : place_(place), observer_(observer) {}

  // Returns the rows of `batch` that are certainly totals, by index. `batch`
  // must be the one that `place` last reached. Totals are missed in a file that
  // is resumed partway, since the earlier sums are unknown.
  std::map<size_t, BadRow> Find(const Batch& batch);

 private:
  struct Counts {
    bool Equals(const Counts& other) const;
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

  bool IsTotalOfRowsAbove(const Counts& counts, size_t row, const Batch& batch);
  bool IsFirstRowTotal() const;
  // Returns whether `total` is unlikely to equal the sum of `rows` rows by
  // chance. `at_edge` is set for the first row of a file or the last of a
  // block.
  static bool IsConclusive(const Counts& total, uint64_t rows, bool at_edge);

  const StreamPlace& place_;
  Observer& observer_;
  std::optional<FileSums> sums_;
  bool has_warned_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_TOTAL_FINDER_H_
