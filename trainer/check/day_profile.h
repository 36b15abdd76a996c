// What a day's rows hold, column by column. The lanes do the counting, in
// integers, so no result depends on them.

#ifndef FTRL_TRAINER_CHECK_DAY_PROFILE_H_
#define FTRL_TRAINER_CHECK_DAY_PROFILE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>

#include "model/scorer.h"
#include "trainer/check/value_sample.h"
#include "trainer/stream/lane.h"

namespace ftrl {

struct ColumnCounts {
  void Add(const ColumnCounts& more);

  uint64_t filled = 0;     // Rows.
  uint64_t cells = 0;      // Each item of a list is one.
  uint64_t unknown = 0;    // Cells that have no weight.
  MarginSum terms = 0;     // Of its own features, so without crosses and pairs.
  uint64_t exponents = 0;  // The sum of the exponent fields of its values.
};

struct ColumnProfile {
  ColumnCounts counts;
  // Of a numeric column: its signs and sizes, in halves of powers of two.
  ValueSample values;
};

struct DayProfile {
  // An empty one if no row has had it.
  const ColumnProfile& Of(const std::string& column) const;
  // Whether it has the counts that a copy of that day would, in any order.
  bool HasSameRowsAs(const DayProfile& other) const;

  std::string name;  // Of its first file.
  uint64_t rows = 0;
  double predicted = 0;  // Clicks.
  std::map<std::string, ColumnProfile> columns;
};

class DayProfiler {
 public:
  static constexpr size_t kMostColumns = 10000;

  // `scorer` must outlive it.
  explicit DayProfiler(const Scorer& scorer);
  ~DayProfiler();

  // Makes the lanes of a scored stream count. It must outlive the stream, whose
  // batches get an error in their scores past the limit of columns.
  void Attach(LaneOptions& lane);
  // Once the stream is closed.
  DayProfile Finish() const;

 private:
  class Counter;

  const Scorer& scorer_;
  std::deque<std::unique_ptr<Counter>> counters_;  // One for each lane.
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_CHECK_DAY_PROFILE_H_
