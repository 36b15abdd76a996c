#include "server/tensor.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/json/json_walker.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

absl::Status ReadUint64(JsonNode& node, absl::string_view what,
                        uint64_t& number) {
  return absl::SimpleAtoi(JsonReader::Token(node), &number)
             ? absl::OkStatus()
             : DataError(what, " takes whole numbers of 0 or more");
}

template <typename Number>
CellValue LoadNumber(const char* bytes) {
  if constexpr (std::is_same_v<Number, bool>) {
    return CellValue::Of(*bytes != 0);
  } else {
    return CellValue::Of(LoadBytes<Number>(bytes));
  }
}

// `text` is a JSON number, `true` or `false`.
template <typename Number>
CellValue ParseElement(absl::string_view text) {
  if (text[0] == 't' || text[0] == 'f') return CellValue::Of(text[0] == 't');
  const double number = ParseNumber(text).value_or(NAN);
  if constexpr (std::is_same_v<Number, bool>) return CellValue::Of(number != 0);
  if constexpr (std::is_same_v<Number, float>)
    return CellValue::Of(static_cast<float>(number));
  if constexpr (std::is_integral_v<Number>) {
    std::conditional_t<std::is_signed_v<Number>, int64_t, uint64_t> integer = 0;
    if (absl::SimpleAtoi(text, &integer)) return CellValue::Of(integer);
  }
  return CellValue::Of(number);
}

}  // namespace

struct Tensor::NumberType {
  template <typename Number>
  static constexpr NumberType Of(absl::string_view name) {
    return {name, sizeof(Number), LoadNumber<Number>, ParseElement<Number>};
  }

  // Returns null if `name` is not a supported numeric datatype.
  static const NumberType* Find(absl::string_view name) {
    static constexpr NumberType kTypes[] = {
        Of<bool>("BOOL"),       Of<int8_t>("INT8"),     Of<uint8_t>("UINT8"),
        Of<int16_t>("INT16"),   Of<uint16_t>("UINT16"), Of<int32_t>("INT32"),
        Of<uint32_t>("UINT32"), Of<int64_t>("INT64"),   Of<uint64_t>("UINT64"),
        Of<float>("FP32"),      Of<double>("FP64")};
    const NumberType* const found =
        std::ranges::find(kTypes, name, &NumberType::name);
    return found == std::end(kTypes) ? nullptr : found;
  }

  absl::string_view name;
  size_t bytes;
  CellValue (*load)(const char* bytes);
  CellValue (*parse)(absl::string_view text);
};

// NOLINTNEXTLINE(misc-no-recursion): at most kMaxDepth deep.
absl::Status Tensor::ReadData(JsonNode& node, int depth) {
  if (depth > kMaxDepth)
    return DataError("'data' exceeds the limit of ", kMaxDepth,
                     " levels of nested lists");
  return JsonReader::ForEachItem(node, "'data'", [&](JsonNode& item) {
    const absl::string_view token = JsonReader::Token(item);
    if (token == "[") {
      FTRL_RETURN_IF_ERROR(ReadData(item, depth + 1));
      if (depth == 1) list_ends_.push_back(size_);
      return absl::OkStatus();
    }
    if (absl::StartsWith(token, "\"")) {
      FTRL_ASSIGN_OR_RETURN(const absl::string_view text,
                            JsonReader::String(item, "'data'"));
      has_strings_ = true;
      Add(text);
    } else if (token == "null" || token == "NaN") {
      Add("");
    } else if (token == "true" || token == "false" || IsJsonNumber(token)) {
      Add(token);
    } else {
      return DataError("'data' takes strings, numbers and booleans");
    }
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
      return ReadUint64(item, "'shape'", shape_.emplace_back());
    });
  if (key != "parameters")
    return DataError("an input cannot have the key ", Quoted(key));
  if (JsonReader::Token(node) == "null") return absl::OkStatus();
  return JsonReader::ForEachMember(
      node, "'parameters'", [&](absl::string_view parameter, JsonNode& value) {
        return parameter == "binary_data_size"
                   ? ReadUint64(value, "'binary_data_size'",
                                binary_bytes_.emplace())
                   : absl::OkStatus();
      });
}

absl::Status Tensor::ReadBinaryStrings(absl::string_view bytes) {
  constexpr size_t kPrefixBytes = sizeof(uint32_t);
  while (!bytes.empty()) {
    if (bytes.size() < kPrefixBytes ||
        LoadBytes<uint32_t>(bytes.data()) > bytes.size() - kPrefixBytes)
      return DataError("its binary data ends in the middle of an element");
    const absl::string_view text =
        bytes.substr(kPrefixBytes, LoadBytes<uint32_t>(bytes.data()));
    if (!IsUtf8Text(text))
      return DataError("element ", size_, " is not UTF-8 text");
    Add(text);
    bytes.remove_prefix(kPrefixBytes + text.size());
  }
  return absl::OkStatus();
}

absl::Status Tensor::Finish(absl::string_view& binary) {
  if (name_.empty()) return DataError("it needs a name");
  if (binary_bytes_ && (size_ > 0 || *binary_bytes_ > binary.size()))
    return DataError(size_ > 0
                         ? "it has both 'data' and 'binary_data_size'"
                         : "the body is too short for its 'binary_data_size'");
  number_type_ = NumberType::Find(datatype_);
  const absl::string_view bytes = binary.substr(0, binary_bytes_.value_or(0));
  if (is_text()) {
    FTRL_RETURN_IF_ERROR(ReadBinaryStrings(bytes));
  } else if (number_type_ == nullptr) {
    return DataError(
        "the datatype ", Quoted(datatype_),
        " is not supported. Use BYTES, BOOL, an integer, FP32 or FP64");
  } else if (bytes.size() % number_type_->bytes != 0) {
    return DataError("its binary data ends in the middle of a number");
  } else {
    binary_numbers_ = bytes;
    size_ += bytes.size() / number_type_->bytes;
  }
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
                       " in each row, but data[", k,
                       "] has a different number");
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
                     : WithContext(name_.empty() ? "an input"
                                                 : "the input " + Quoted(name_),
                                   status);
}

CellValue Tensor::At(size_t row, size_t k) const {
  const size_t i = row * width() + k;
  if (!binary_numbers_.empty())
    return number_type_->load(&binary_numbers_[i * number_type_->bytes]);
  const absl::string_view text = elements_[i];
  return number_type_ == nullptr || text.empty() ? text
                                                 : number_type_->parse(text);
}

}  // namespace ftrl
