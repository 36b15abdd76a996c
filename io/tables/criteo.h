// The table of Criteo Labs' display-ad data: tabs, no header, and fixed
// columns.

#ifndef FTRL_IO_TABLES_CRITEO_H_
#define FTRL_IO_TABLES_CRITEO_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/input.pb.h"

namespace ftrl {

inline constexpr int kCriteoCounts = 13;
inline constexpr int kCriteoCategories = 26;

bool LooksLikeCriteo(absl::string_view line);
std::vector<std::string> CriteoColumns();
Column::Role CriteoRole(absl::string_view column);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CRITEO_H_
