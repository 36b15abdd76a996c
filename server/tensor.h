// One input of the Open Inference Protocol, whose elements are typed cells.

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

// Errors name it.
class Tensor {
 public:
  // `binary` is the rest of the bytes after the JSON, from which it takes its
  // own.
  // Those must outlive it.
  absl::Status Read(JsonNode& node, absl::string_view& binary);

  const std::string& name() const { return name_; }
  // Its first dimension.
  uint64_t length() const { return shape_.empty() ? 1 : shape_[0]; }
  // The elements of each row.
  uint64_t width() const { return has_two_dimensions() ? shape_[1] : 1; }
  bool has_two_dimensions() const { return shape_.size() == 2; }
  bool is_text() const { return datatype_ == "BYTES"; }

  // Element `k` of a row. A number has the tensor's datatype, however it was
  // sent.
  CellValue At(size_t row, size_t k) const;

 private:
  struct NumberType;

  absl::Status ReadMember(absl::string_view key, JsonNode& node);
  absl::Status ReadData(JsonNode& node, int depth);
  absl::Status ReadBinaryStrings(absl::string_view bytes);
  absl::Status Finish(absl::string_view& binary);
  void Add(absl::string_view element) { elements_.Set(size_++, element); }

  std::string name_;
  std::string datatype_;
  std::vector<uint64_t> shape_;
  std::optional<uint64_t> binary_bytes_;
  const NumberType* number_type_ = nullptr;  // Null for BYTES.
  absl::string_view binary_numbers_;         // If they came in binary.
  StringList elements_;                      // Otherwise their text.
  size_t size_ = 0;
  std::vector<size_t> list_ends_;  // Of the lists within its data.
  bool has_strings_ = false;       // In its data.
};

}  // namespace ftrl

#endif  // FTRL_SERVER_TENSOR_H_
