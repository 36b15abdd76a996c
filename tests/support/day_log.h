// Generates days of a synthetic click log.

#ifndef FTRL_TESTS_SUPPORT_DAY_LOG_H_
#define FTRL_TESTS_SUPPORT_DAY_LOG_H_

#include <functional>
#include <map>
#include <string>

namespace ftrl {

inline constexpr const char* kDayRoles =
    " --time at --time-format unix --bucket price --numeric score --multi tags";

// Maps each column name to one row's cell.
using DayRow = std::map<std::string, std::string>;

// Returns CSV whose timestamps span the day. The weekday, articles and users
// change from day to day, while `device`, `browser`, `price`, `score` and
// `tags` keep their distributions. If `edit` is set, it is applied to each row.
std::string DayLog(int day, int rows = 4000,
                   const std::function<void(DayRow&)>& edit = nullptr);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_DAY_LOG_H_
