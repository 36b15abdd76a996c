#include "model/learning/learned_minutes.h"

#include <algorithm>
#include <utility>

#include "absl/time/time.h"

namespace ftrl {

std::vector<MinuteRows> ListOf(const LearnedMinutes& record) {
  std::vector<MinuteRows> list(
      std::min(record.steps_size(), record.rows_size()));
  uint64_t minute = 0;
  for (int i = 0; i < std::ssize(list); ++i)
    list[i] = {static_cast<int64_t>(minute += record.steps(i)), record.rows(i)};
  return list;
}

LearnedMinutes RecordOf(std::vector<MinuteRows> list) {
  std::ranges::stable_sort(list, {}, &MinuteRows::minute);
  LearnedMinutes record;
  uint64_t last = 0;
  for (const auto [minute, rows] : list) {
    const auto step =
        static_cast<int64_t>(minute - std::exchange(last, minute));
    if (step == 0 && !record.rows().empty()) {
      *record.mutable_rows()->rbegin() += rows;
    } else {
      record.add_steps(step);
      record.add_rows(rows);
    }
  }
  return record;
}

std::string MinuteText(int64_t minute) {
  return absl::FormatTime("%Y-%m-%dT%H:%MZ",
                          absl::UnixEpoch() + absl::Minutes(minute),
                          absl::UTCTimeZone());
}

}  // namespace ftrl
