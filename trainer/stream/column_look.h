// What the first cells of a column of categories look like.

#ifndef FTRL_TRAINER_STREAM_COLUMN_LOOK_H_
#define FTRL_TRAINER_STREAM_COLUMN_LOOK_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ftrl {

bool NamedAsId(absl::string_view name);

// Whether `count` rows, drawn blindly from `rows`, would hardly ever all be
// among the `of_class`.
bool IsBeyondChance(uint64_t count, uint64_t of_class, uint64_t rows);

class ColumnLook {
 public:
  // The rows to judge by.
  static constexpr uint64_t kRows = 2048;

  // Takes the feature of each cell that has one, in order.
  void Add(uint64_t hash, absl::string_view name);

  bool IsUnique() const;
  bool IsSortedBy() const;
  bool IsMagnitude(absl::string_view name) const;
  bool HoldsTimes() const {
    return !hashes_.empty() && times_ * 10 >= hashes_.size() * 9;
  }

  // For `--time-format`, if it holds times.
  absl::string_view time_format() const { return time_format_; }
  // Those of its cells; none if any holds text.
  std::span<const double> numbers() const {
    return has_text_ ? std::span<const double>() : numbers_;
  }

 private:
  std::vector<uint64_t> hashes_;
  std::vector<double> numbers_;
  bool has_text_ = false;
  uint64_t times_ = 0;
  absl::string_view time_format_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_COLUMN_LOOK_H_
