#include "io/tables/criteo.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"

namespace ftrl {

bool LooksLikeCriteo(absl::string_view line) {
  const std::vector<absl::string_view> cells =
      absl::StrSplit(line, absl::MaxSplits('\t', 64));
  return cells.size() == 1 + kCriteoCounts + kCriteoCategories &&
         ParseLabel(Trim(cells[0])) &&
         std::all_of(cells.begin() + 1, cells.begin() + 1 + kCriteoCounts,
                     [](absl::string_view cell) {
                       return IsMissing(Trim(cell)) || ParseNumber(Trim(cell));
                     });
}

std::vector<std::string> CriteoColumns() {
  std::vector<std::string> names = {"label"};
  for (int i = 1; i <= kCriteoCounts; ++i)
    names.push_back(absl::StrCat("i", i));
  for (int i = 1; i <= kCriteoCategories; ++i)
    names.push_back(absl::StrCat("c", i));
  return names;
}

Column::Role CriteoRole(absl::string_view column) {
  const bool is_count =
      column.size() > 1 && column[0] == 'i' && IsDigit(column[1]);
  return is_count ? Column::BUCKET : Column::CATEGORY;
}

}  // namespace ftrl
