// Made-up days of a click log.

#ifndef FTRL_TESTS_SUPPORT_DAY_LOG_H_
#define FTRL_TESTS_SUPPORT_DAY_LOG_H_

#include <functional>
#include <map>
#include <string>

namespace ftrl {

inline constexpr const char* kDayRoles =
    " --time at --time-format unix --bucket price --numeric score --multi tags";

// One row's cells, by column.
using DayRow = std::map<std::string, std::string>;

// CSV with times that span the day. Its weekday, articles and users change by
// nature; `device`, `browser`, `price`, `score` and `tags` are steady. Each row
// goes through `edit`, if there is one.
std::string DayLog(int day, int rows = 4000,
                   const std::function<void(DayRow&)>& edit = nullptr);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_DAY_LOG_H_
