// One input of the Open Inference Protocol, with its elements as JSON text, so
// that they are read as the same values of a row are.

#ifndef FTRL_SERVER_TENSOR_H_
#define FTRL_SERVER_TENSOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/rows/row_batch.h"
#include "server/json_text.h"

namespace ftrl {

// Errors name it.
class Tensor {
 public:
  // `binary` is the rest of the bytes after the JSON, from which it takes its
  // own.
  absl::Status Read(JsonNode& node, absl::string_view& binary);

  const std::string& name() const { return name_; }
  // Its first dimension.
  uint64_t length() const { return shape_.empty() ? 1 : shape_[0]; }
  bool is_text() const { return datatype_ == "BYTES"; }

  // One element, or a list if it has several for each row.
  void AppendCell(size_t row, std::string& out) const;

 private:
  absl::Status ReadMember(absl::string_view key, JsonNode& node);
  absl::Status ReadData(JsonNode& node, int depth);
  absl::Status ReadBinary(absl::string_view bytes);
  template <typename Number>
  absl::Status ReadNumbers(absl::string_view bytes);
  absl::Status ReadStrings(absl::string_view bytes);
  absl::Status Finish(absl::string_view& binary);
  void Add(absl::string_view element) { elements_.Set(size_++, element); }

  std::string name_;
  std::string datatype_;
  std::vector<uint64_t> shape_;
  std::optional<uint64_t> binary_bytes_;
  StringList elements_;
  size_t size_ = 0;
  std::vector<size_t> list_ends_;  // Of the lists within its data.
  bool has_strings_ = false;       // In its data.
};

}  // namespace ftrl

#endif  // FTRL_SERVER_TENSOR_H_
