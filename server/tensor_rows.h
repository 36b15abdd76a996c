// Reads the tensors of a request as the rows of a table.

#ifndef FTRL_SERVER_TENSOR_ROWS_H_
#define FTRL_SERVER_TENSOR_ROWS_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/status/status.h"
#include "io/rows/block.h"
#include "io/rows/row_batch.h"
#include "io/tables/cell_reader.h"
#include "server/tensor.h"

namespace ftrl {

// Each tensor is a column. Those of length 1 are the context. One thread at a
// time.
class TensorRows {
 public:
  // `layout` is one of requests. Both arguments must outlive it.
  TensorRows(const FileLayout& layout, FieldTable& fields)
      : layout_(layout), reader_(layout, {.fields = true}, fields) {}

  // Finds the columns of `inputs`, which must last for the request, and counts
  // the cells of those that are ignored in `batch`.
  absl::Status Start(const std::deque<Tensor>& inputs, RowBatch& batch);

  // Appends the context, for part 0, and then each row, as PartName numbers
  // them.
  absl::Status Add(size_t part, RowBatch& batch, FeatureRows& features);

 private:
  struct Input {
    const Tensor* tensor;
    uint32_t cell;
    bool holds_lists;
  };

  // Returns false after a fault of `reader_`.
  bool AddInput(const Input& input, size_t index, Row& row,
                FeatureRows& features);

  const FileLayout& layout_;
  CellReader reader_;
  std::vector<Input> context_;
  std::vector<Input> columns_;
  Row context_row_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_TENSOR_ROWS_H_
