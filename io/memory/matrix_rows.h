// A numeric matrix as input. It has the features of LIBSVM text with the same
// indices. NaN is a missing value.

#ifndef FTRL_IO_MEMORY_MATRIX_ROWS_H_
#define FTRL_IO_MEMORY_MATRIX_ROWS_H_

#include <cstdint>

#include "io/files/input_path.h"
#include "io/memory/memory_rows.h"

namespace ftrl {

// Compressed sparse rows; or, with null `offsets`, dense row after row. The
// arrays must outlive the run.
struct Matrix {
  size_t rows = 0;
  size_t columns = 0;  // Of a dense one.
  const float* values = nullptr;
  const int64_t* offsets = nullptr;  // rows + 1 of them.
  // One of these.
  const int32_t* indices = nullptr;
  const int64_t* wide_indices = nullptr;
};

InputPath MatrixInput(const Matrix& matrix, Targets targets);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_MATRIX_ROWS_H_
