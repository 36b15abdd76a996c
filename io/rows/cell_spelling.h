// How a file spells numbers and missing values, where flags say so.

#ifndef FTRL_IO_ROWS_CELL_SPELLING_H_
#define FTRL_IO_ROWS_CELL_SPELLING_H_

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/input.pb.h"

namespace ftrl {

// All text is trimmed.
class CellSpelling {
 public:
  CellSpelling() = default;
  explicit CellSpelling(const Dialect& dialect);

  bool has_missing() const { return !missing_.empty(); }
  bool IsMissing(absl::string_view text) const {
    return std::any_of(missing_.begin(), missing_.end(),
                       [&](absl::string_view word) { return word == text; });
  }

  // Whether the user has said what a point means.
  bool is_stated() const { return is_stated_; }
  bool respells_numbers() const { return decimal_ != '.' || thousands_ != 0; }
  // Writes `text` at `out`, with a decimal point and no thousands marks, and
  // returns its size, which is no larger. Unset if a mark is out of place.
  std::optional<size_t> Respell(absl::string_view text, char* out) const;
  std::string WhyNot(absl::string_view text) const;

 private:
  std::vector<std::string> missing_;
  char decimal_ = '.';
  char thousands_ = 0;
  bool is_stated_ = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_CELL_SPELLING_H_
