#include "server/tensor_rows.h"

#include <algorithm>
#include <set>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/candidate_scorer.h"

namespace ftrl {

absl::Status TensorRows::Start(const std::deque<Tensor>& inputs,
                               RowBatch& batch) {
  constexpr uint64_t kMaxRowElements = uint64_t{1} << 19;
  context_.clear();
  columns_.clear();
  context_row_ = {};
  bool has_base_margin = false;
  std::set<uint32_t> cells;
  uint64_t elements = 0;
  for (const Tensor& tensor : inputs) {
    const std::optional<uint32_t> cell =
        reader_.FindCell(ColumnName(tensor.name()));
    if (!cell) return DataError(reader_.fault().cause);
    if (!cells.insert(*cell).second)
      return DataError("the input ", Quoted(tensor.name()), " is repeated");
    const bool learned_lists =
        *cell < layout_.columns.size() && layout_.columns[*cell].number_lists();
    const Column::Role role = reader_.column(*cell).role;
    if (role == Column::IGNORED) {
      batch.ignored_cells[*cell] += tensor.length();
    } else if (learned_lists && !tensor.has_two_dimensions()) {
      return DataError("the input ", Quoted(tensor.name()),
                       " holds a list of numbers for each row, so its shape "
                       "must be [rows, numbers]");
    } else if (tensor.width() > 0) {
      has_base_margin |= role == Column::BASE_MARGIN;
      elements += std::min(tensor.width(), kMaxRowElements + 1);
      (tensor.length() == 1 ? context_ : columns_)
          .push_back({&tensor, *cell, learned_lists || tensor.width() > 1});
    }
  }
  if (elements > kMaxRowElements)
    return absl::ResourceExhaustedError("a row exceeds the limit of " +
                                        Counted(kMaxRowElements, "element"));
  for (const Column& column : layout_.columns) {
    if (column.role() == Column::BASE_MARGIN && !has_base_margin)
      return DataError("the request lacks the base margin ",
                       Quoted(column.name()));
  }
  return absl::OkStatus();
}

bool TensorRows::AddInput(const Input& input, size_t index, Row& row,
                          FeatureRows& features) {
  if (input.holds_lists) {
    for (size_t k = 0; k < input.tensor->width(); ++k) {
      if (!reader_.AddListItem(input.cell, k, input.tensor->At(index, k),
                               features))
        return false;
    }
    return true;
  }
  const CellValue value = input.tensor->At(index, 0);
  const Column::Role role = reader_.column(input.cell).role;
  if (role == Column::BASE_MARGIN) return reader_.SetBaseMargin(value, row);
  if (role == Column::TIME)
    return reader_.SetTime(value) && reader_.AddDerived(features);
  return reader_.AddCell(input.cell, value, features);
}

absl::Status TensorRows::Add(size_t part, RowBatch& batch,
                             FeatureRows& features) {
  Row row = context_row_;
  for (const Input& input : part == 0 ? context_ : columns_) {
    if (!AddInput(input, part == 0 ? 0 : part - 1, row, features))
      return DataError(PartName(part), ", ", reader_.fault().column, ": ",
                       reader_.fault().cause);
  }
  if (part == 0) context_row_ = row;
  features.EndRow();
  batch.rows.Add(row);
  return absl::OkStatus();
}

}  // namespace ftrl
