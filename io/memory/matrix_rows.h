// Reads a dense or sparse matrix of floats. It gives the same features as
// LIBSVM text with the same indices. NaN is a missing value.

#ifndef FTRL_IO_MEMORY_MATRIX_ROWS_H_
#define FTRL_IO_MEMORY_MATRIX_ROWS_H_

#include <cstdint>

#include "io/files/input_path.h"
#include "io/memory/memory_rows.h"

namespace ftrl {

// A matrix in compressed sparse row (CSR) form, or a dense one in row-major
// order if `offsets` is null. The arrays must outlive the run.
struct Matrix {
  size_t rows = 0;
  size_t columns = 0;  // Only a dense matrix uses this.
  const float* values = nullptr;
  const int64_t* offsets = nullptr;  // It has rows + 1 items.
  // A sparse matrix has its column indices in exactly one of these.
  const int32_t* indices = nullptr;
  const int64_t* wide_indices = nullptr;
};

InputPath MatrixInput(const Matrix& matrix, Targets targets);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_MATRIX_ROWS_H_
