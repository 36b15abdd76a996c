#include "server/tensor.h"

#include <array>
#include <cmath>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/rows/number_text.h"

namespace ftrl {
namespace {

absl::Status ReadWhole(JsonNode& node, absl::string_view what,
                       uint64_t& number) {
  return absl::SimpleAtoi(JsonReader::Token(node), &number)
             ? absl::OkStatus()
             : DataError(what, " takes whole numbers of 0 or more");
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): at most kMaxDepth deep.
absl::Status Tensor::ReadData(JsonNode& node, int depth) {
  if (depth > kMaxDepth)
    return DataError("'data' is past the limit of ", kMaxDepth,
                     " lists within one another");
  return JsonReader::ForEachItem(node, "'data'", [&](JsonNode& item) {
    const absl::string_view token = JsonReader::Token(item);
    if (token == "[") {
      FTRL_RETURN_IF_ERROR(ReadData(item, depth + 1));
      if (depth == 1) list_ends_.push_back(size_);
      return absl::OkStatus();
    }
    if (token.empty() || absl::StrContains("{}],:", token[0]))
      return DataError("'data' takes strings, numbers and booleans");
    has_strings_ |= token[0] == '"';
    Add(token);
    return absl::OkStatus();
  });
}

absl::Status Tensor::ReadMember(absl::string_view key, JsonNode& node) {
  if (key == "name" || key == "datatype") {
    FTRL_ASSIGN_OR_RETURN(const absl::string_view text,
                          JsonReader::String(node, Quoted(key)));
    (key == "name" ? name_ : datatype_) = std::string(text);
    return absl::OkStatus();
  }
  if (key == "data")
    return JsonReader::Token(node) == "null" ? absl::OkStatus()
                                             : ReadData(node, 1);
  if (key == "shape")
    return JsonReader::ForEachItem(node, "'shape'", [&](JsonNode& item) {
      return ReadWhole(item, "'shape'", shape_.emplace_back());
    });
  if (key != "parameters")
    return DataError("an input takes no key ", Quoted(key));
  if (JsonReader::Token(node) == "null") return absl::OkStatus();
  return JsonReader::ForEachMember(
      node, "'parameters'", [&](absl::string_view parameter, JsonNode& value) {
        return parameter == "binary_data_size"
                   ? ReadWhole(value, "'binary_data_size'",
                               binary_bytes_.emplace())
                   : absl::OkStatus();
      });
}

template <typename Number>
absl::Status Tensor::ReadNumbers(absl::string_view bytes) {
  if (bytes.size() % sizeof(Number) != 0)
    return DataError("its bytes end within a number");
  std::array<char, kLongestNumber> digits;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Number)) {
    const auto number = LoadBytes<Number>(&bytes[at]);
    const absl::string_view text(
        digits.data(),
        WriteNumber(number, digits.begin(), digits.end()) - digits.data());
    std::isfinite(static_cast<double>(number)) ? Add(text)
                                               : Add(JsonString(text));
  }
  return absl::OkStatus();
}

absl::Status Tensor::ReadStrings(absl::string_view bytes) {
  constexpr size_t kHead = sizeof(uint32_t);
  while (!bytes.empty()) {
    if (bytes.size() < kHead ||
        LoadBytes<uint32_t>(bytes.data()) > bytes.size() - kHead)
      return DataError("its bytes end within an element");
    const absl::string_view text =
        bytes.substr(kHead, LoadBytes<uint32_t>(bytes.data()));
    if (!IsUtf8Text(text))
      return DataError("element ", size_, " is not UTF-8 text");
    Add(JsonString(text));
    bytes.remove_prefix(kHead + text.size());
  }
  return absl::OkStatus();
}

absl::Status Tensor::ReadBinary(absl::string_view bytes) {
  if (datatype_ == "BOOL") {
    for (const char byte : bytes) Add(byte != 0 ? "true" : "false");
    return absl::OkStatus();
  }
  for (const auto& [datatype, read] :
       {std::pair("BYTES", &Tensor::ReadStrings),
        {"INT8", &Tensor::ReadNumbers<int8_t>},
        {"UINT8", &Tensor::ReadNumbers<uint8_t>},
        {"INT16", &Tensor::ReadNumbers<int16_t>},
        {"UINT16", &Tensor::ReadNumbers<uint16_t>},
        {"INT32", &Tensor::ReadNumbers<int32_t>},
        {"UINT32", &Tensor::ReadNumbers<uint32_t>},
        {"INT64", &Tensor::ReadNumbers<int64_t>},
        {"UINT64", &Tensor::ReadNumbers<uint64_t>},
        {"FP32", &Tensor::ReadNumbers<float>},
        {"FP64", &Tensor::ReadNumbers<double>}}) {
    if (datatype_ == datatype) return (this->*read)(bytes);
  }
  return DataError(
      "the datatype ", Quoted(datatype_),
      " cannot be read; give BYTES, BOOL, an integer, FP32 or FP64");
}

absl::Status Tensor::Finish(absl::string_view& binary) {
  if (name_.empty()) return DataError("it needs a name");
  if (binary_bytes_ && (size_ > 0 || *binary_bytes_ > binary.size()))
    return DataError(size_ > 0 ? "it has both 'data' and 'binary_data_size'"
                               : "the body ends before its bytes do");
  // With no bytes, this only checks the datatype.
  FTRL_RETURN_IF_ERROR(ReadBinary(binary.substr(0, binary_bytes_.value_or(0))));
  binary.remove_prefix(binary_bytes_.value_or(0));
  double elements = 1;
  for (const uint64_t size : shape_) elements *= static_cast<double>(size);
  if (shape_.size() > 2) return DataError("it has more than two dimensions");
  if (elements != static_cast<double>(size_))
    return DataError("it has ", Counted(size_, "element"),
                     ", but its shape says ", elements);
  if (has_strings_ && !is_text())
    return DataError("it holds strings, but its datatype is not BYTES");
  for (size_t k = 0; shape_.size() == 2 && k < list_ends_.size(); ++k) {
    if (list_ends_[k] != (k + 1) * shape_[1])
      return DataError("its shape says ", Counted(shape_[1], "element"),
                       " a row, which data[", k, "] does not have");
  }
  return absl::OkStatus();
}

absl::Status Tensor::Read(JsonNode& node, absl::string_view& binary) {
  absl::Status status = JsonReader::ForEachMember(
      node, "it", [&](absl::string_view key, JsonNode& value) {
        return ReadMember(key, value);
      });
  if (status.ok()) status = Finish(binary);
  return status.ok() ? status
                     : Located(name_.empty() ? "an input"
                                             : "the input " + Quoted(name_),
                               status);
}

void Tensor::AppendCell(size_t row, std::string& out) const {
  const size_t width = size_ / length();
  if (width != 1) out += '[';
  for (size_t k = 0; k < width; ++k)
    absl::StrAppend(&out, k == 0 ? "" : ",", elements_[row * width + k]);
  if (width != 1) out += ']';
}

}  // namespace ftrl
