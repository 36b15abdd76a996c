// Parses one input tensor of the Open Inference Protocol, from JSON or binary
// data, and presents its elements as typed table cells.

#ifndef FTRL_SERVER_TENSOR_H_
#define FTRL_SERVER_TENSOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/rows/cell_value.h"
#include "io/rows/row_batch.h"
#include "server/json_text.h"

namespace ftrl {

// A tensor of at most two dimensions: rows, and elements within a row.
class Tensor {
 public:
  // Reads and validates the tensor that `node` describes. Call it only once.
  // `binary` holds the unread bytes after the request's JSON. The tensor
  // removes its own data from the front, and those bytes must outlive it.
  // Errors name the tensor.
  absl::Status Read(JsonNode& node, absl::string_view& binary);

  const std::string& name() const { return name_; }
  // Returns the number of rows, which is 1 for a scalar.
  uint64_t length() const { return shape_.empty() ? 1 : shape_[0]; }
  // Returns the number of elements in each row.
  uint64_t width() const { return has_two_dimensions() ? shape_[1] : 1; }
  bool has_two_dimensions() const { return shape_.size() == 2; }
  bool is_text() const { return datatype_ == "BYTES"; }

  // Returns element `k` of `row`. A number has the tensor's datatype, whether
  // it was sent as JSON or as binary data.
  CellValue At(size_t row, size_t k) const;

 private:
  struct NumberType;

  absl::Status ReadMember(absl::string_view key, JsonNode& node);
  absl::Status ReadData(JsonNode& node, int depth);
  absl::Status ReadBinaryStrings(absl::string_view bytes);
  // Consumes the binary data, and checks the elements against the shape and the
  // datatype.
  absl::Status Finish(absl::string_view& binary);
  void Add(absl::string_view element) { elements_.Set(size_++, element); }

  std::string name_;
  std::string datatype_;
  std::vector<uint64_t> shape_;
  std::optional<uint64_t> binary_bytes_;
  const NumberType* number_type_ = nullptr;  // Null for BYTES.
  absl::string_view binary_numbers_;  // Numbers that came as binary data.
  StringList elements_;               // The text of all other elements.
  size_t size_ = 0;
  // The value of `size_` at the end of each list directly within "data".
  std::vector<size_t> list_ends_;
  bool has_strings_ = false;  // Whether "data" contains a string.
};

}  // namespace ftrl

#endif  // FTRL_SERVER_TENSOR_H_
