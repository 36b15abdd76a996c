#include "io/memory/memory_rows.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"

namespace ftrl {

FileShape MemorySplitter::Shape() const {
  FileShape shape;
  shape.labels_beside = targets_.labels.has_value();
  shape.base_margins_beside = targets_.base_margins.has_value();
  shape.layout.has_groups_beside = targets_.groups.has_value();
  return shape;
}

absl::StatusOr<Flow> MemorySplitter::Refill() {
  if (rest_.begin < rest_.end) return Flow::kData;
  FTRL_RETURN_IF_ERROR(NextChunk(rest_));
  const bool ended = rest_.chunk == nullptr;
  const uint64_t rows = rows_done_ + rest_.end - rest_.begin;
  const auto check = [&](const auto& list, absl::string_view noun) {
    if (!list || (ended ? rows == list->size() : rows <= list->size()))
      return absl::OkStatus();
    return DataError("it has ", ended ? "" : "at least ", Counted(rows, "row"),
                     ", but ", Counted(list->size(), noun));
  };
  FTRL_RETURN_IF_ERROR(check(targets_.labels, "label"));
  FTRL_RETURN_IF_ERROR(check(targets_.weights, "weight"));
  FTRL_RETURN_IF_ERROR(check(targets_.base_margins, "base margin"));
  FTRL_RETURN_IF_ERROR(check(targets_.groups, "group id"));
  if (ended) return Flow::kEnd;
  return rest_.begin < rest_.end ? Flow::kData : Flow::kIdle;
}

absl::StatusOr<Flow> MemorySplitter::SkipTo(uint64_t offset,
                                            uint64_t /*lines_above*/,
                                            size_t /*size*/) {
  FTRL_ASSIGN_OR_RETURN(const Flow flow, Refill());
  if (flow != Flow::kData) return flow;
  const size_t count = std::min(offset - rows_done_, rest_.end - rest_.begin);
  rest_.begin += count;
  rows_done_ += count;
  return rows_done_ == offset ? Flow::kData : Flow::kIdle;
}

absl::StatusOr<Flow> MemorySplitter::Next(size_t /*size*/, Block& block) {
  FTRL_ASSIGN_OR_RETURN(const Flow flow, Refill());
  if (flow != Flow::kData) return flow;
  const size_t count = std::min(block_rows_, rest_.end - rest_.begin);
  const auto from_here = [&](const auto& list) {
    return list ? list->data() + rows_done_ : nullptr;
  };
  block.memory = {rest_.chunk,
                  rest_.begin,
                  rest_.begin + count,
                  from_here(targets_.labels),
                  from_here(targets_.weights),
                  from_here(targets_.base_margins),
                  from_here(targets_.groups)};
  block.bytes.Clear();
  block.layout = layout_;
  block.place.offset = rows_done_;
  block.place.lines_above = rows_done_;
  rest_.begin += count;
  rows_done_ += count;
  block.place.ends_file = rows_done_ == total_rows_;
  const double share =
      total_rows_ == 0
          ? 0
          : static_cast<double>(std::min(rows_done_, total_rows_)) /
                static_cast<double>(total_rows_);
  block.place.disk_begin = block.place.disk_end =
      static_cast<uint64_t>(share * static_cast<double>(size_));
  return flow;
}

std::optional<BadRow> MemoryParser::ReadTargets(Row& row,
                                                RowBatch& batch) const {
  if (slice_.groups != nullptr)
    batch.groups.Set(batch.rows.size(),
                     absl::AlphaNum(slice_.groups[line_]).Piece());
  if (slice_.labels != nullptr) {
    const float label = slice_.labels[line_];
    if ((label != 0) & (std::abs(label) != 1))
      return BadRow{"", WhyNotLabel(absl::StrCat(label))};
    row.label = static_cast<float>(label > 0);
  }
  if (slice_.weights != nullptr) {
    row.weight = slice_.weights[line_];
    if (!(row.weight >= 0 && row.weight <= kMaxValue))
      return BadRow{"", WhyNotWeight(absl::StrCat(row.weight))};
  }
  if (slice_.base_margins != nullptr) {
    row.base_margin += slice_.base_margins[line_];
    if (!(std::abs(row.base_margin) <= kMaxValue))
      return BadRow{
          "", "bad base margin: " + WhyNotValue(absl::StrCat(row.base_margin))};
  }
  return std::nullopt;
}

}  // namespace ftrl
