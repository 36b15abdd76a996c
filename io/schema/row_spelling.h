// Finds how a table in text spells its numbers and dates, from its first rows.
// This belongs to the file, so no model stores it, and a flag always wins.

#ifndef FTRL_IO_SCHEMA_ROW_SPELLING_H_
#define FTRL_IO_SCHEMA_ROW_SPELLING_H_

#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/rows/block.h"
#include "io/rows/numbers.h"
#include "io/rows/time_format.h"

namespace ftrl {

// A member is unknown if the rows do not show it, or contradict one another.
struct RowSpelling {
  bool operator==(const RowSpelling&) const = default;

  DecimalMark mark = DecimalMark::kUnknown;
  DateOrder order = DateOrder::kUnknown;
};

// `rows` follow the header of a file that has been bound to `layout`. Only
// their first 8 KiB count. The mark is left unknown if no number can hold a
// comma.
RowSpelling SpellingOfRows(const FileLayout& layout, absl::string_view rows);

// Returns `layout` with the spelling, where `dialect` states none.
FileLayout WithSpelling(FileLayout layout, const Dialect& dialect,
                        RowSpelling spelling);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROW_SPELLING_H_
