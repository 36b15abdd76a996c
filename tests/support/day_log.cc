#include "tests/support/day_log.h"

#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ftrl {

std::string DayLog(int day, int rows,
                   const std::function<void(DayRow&)>& edit) {
  std::mt19937_64 random(day);
  const auto share = [&] {
    return static_cast<double>(random() % 100000) / 100000;
  };
  const auto skewed = [&](int count) {
    return static_cast<int>(count * share() * share());
  };
  std::string text;
  for (int r = 0; r < rows; ++r) {
    const int device = skewed(4);
    const double score = share();
    const bool click = share() < 1 / (1 + std::exp(2 - device * 0.7 - score));
    DayRow row = {
        {"at", absl::StrCat(1700006400 + int64_t{86400} * day +
                            int64_t{86400} * r / rows)},
        {"click", absl::StrCat(click)},
        {"weekday", absl::StrCat(day % 7)},
        {"article", absl::StrCat("a", 100 * day - skewed(400))},
        {"user", absl::StrCat("u", skewed(20000))},
        {"device", absl::StrCat("d", device)},
        {"browser", absl::StrCat("d", 3 - skewed(4))},
        {"price", absl::StrCat(std::exp2(1 + 4 * share()))},
        {"score", absl::StrCat(score)},
        {"tags", absl::StrCat("\"t", skewed(30), ",", "t", skewed(30), "\"")}};
    if (edit) edit(row);
    const auto add_line = [&](auto cell) {
      absl::StrAppend(&text,
                      absl::StrJoin(row, ",",
                                    [&](std::string* out, const auto& entry) {
                                      *out += entry.*cell;
                                    }),
                      "\n");
    };
    if (r == 0) add_line(&DayRow::value_type::first);
    add_line(&DayRow::value_type::second);
  }
  return text;
}

}  // namespace ftrl
