// The columns of an Arrow table, with what is nested named as in JSON.

#ifndef FTRL_IO_MEMORY_ARROW_FIELDS_H_
#define FTRL_IO_MEMORY_ARROW_FIELDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "io/memory/arrow_column.h"

namespace ftrl {

struct ArrowField {
  enum class Shape : uint8_t {
    kColumn,
    kMap,     // Each key gives a column.
    kVector,  // Spark's, dense or sparse.
  };

  std::string name;
  Shape shape = Shape::kColumn;
  std::optional<ArrowColumn> values = std::nullopt;
  std::optional<ArrowColumn> keys =
      std::nullopt;             // A map's, or a vector's indices.
  std::string unreadable = {};  // What it holds, if `values` is unset.
};

// A struct or a map for which `is_left_out` holds stays one field.
std::vector<ArrowField> FieldsOf(
    const ArrowSchema& table,
    absl::FunctionRef<bool(const std::string&)> is_left_out);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_FIELDS_H_
