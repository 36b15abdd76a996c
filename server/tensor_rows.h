// Converts the tensors of an inference request into rows of hashed features.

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

// Treats each tensor as a column of a table. Tensors of length 1 form the
// context. Not thread-safe.
class TensorRows {
 public:
  // `layout` must come from LayOutNamedRows. Both arguments must outlive this
  // object.
  TensorRows(const FileLayout& layout, FieldTable& fields)
      : layout_(layout), reader_(layout, {.fields = true}, fields) {}

  // Begins a request by matching `inputs` to columns, and adds the cell counts
  // of ignored columns to `batch`. `inputs` must stay valid until the last Add.
  absl::Status Start(const std::deque<Tensor>& inputs, RowBatch& batch);

  // Appends one part of the request to `batch` and `features`. Part 0 is the
  // context, which must be added first, and part k is the k-th row.
  absl::Status Add(size_t part, RowBatch& batch, FeatureRows& features);

 private:
  struct Input {
    const Tensor* tensor;
    uint32_t cell;
    bool holds_lists;
  };

  // Returns false on an error, which `reader_.fault()` describes.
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
