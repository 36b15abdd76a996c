#include "io/memory/arrow_column.h"

#include <charconv>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

template <typename Number>
char* WriteNumber(Number number, char* begin, char* end) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return begin;
    // Python writes an exponent in the same cases.
    const double size = std::abs(number);
    const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
    if (size >= 1 && size < 1e7 && number == std::floor(number))
      return std::to_chars(begin, end, static_cast<int32_t>(number)).ptr;
    return std::to_chars(
               begin, end, number,
               fixed ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
  } else {
    return std::to_chars(begin, end, number).ptr;
  }
}

template <typename Offset>
absl::string_view StringAt(const ArrowValues& values, int64_t i) {
  const Offset* const offsets = values.Items<Offset>() + i;
  return {static_cast<const char*>(values.array->buffers[2]) + offsets[0],
          static_cast<size_t>(offsets[1] - offsets[0])};
}

// A view holds its size, and then up to 12 bytes, or else where they lie.
absl::string_view ViewAt(const ArrowValues& values, int64_t i) {
  const std::array<int32_t, 4>& view =
      values.Items<std::array<int32_t, 4>>()[i];
  const char* const text =
      view[0] <= 12
          ? reinterpret_cast<const char*>(&view[1])
          : static_cast<const char*>(values.array->buffers[2 + view[2]]) +
                view[3];
  return {text, static_cast<size_t>(view[0])};
}

}  // namespace

uint64_t ArrowValues::PresentBits(int64_t first, int64_t count) const {
  const uint64_t all = ~uint64_t{0} >> (64 - count);
  if (array->null_count == 0 || array->buffers[0] == nullptr) return all;
  first += array->offset;
  const auto* const bytes =
      static_cast<const uint8_t*>(array->buffers[0]) + first / 8;
  const int64_t skipped = first % 8;
  uint64_t bits = bytes[0] >> skipped;
  for (int64_t k = 1; 8 * k < skipped + count; ++k)
    bits |= uint64_t{bytes[k]} << (8 * k - skipped);
  return bits & all;
}

std::optional<ArrowColumn> ArrowColumn::OfType(const ArrowSchema& type) {
  ArrowColumn column;
  const ArrowSchema* inner = &type;
  absl::string_view format = type.format;
  if (format == "+l" || format == "+L")
    column.list_.type = format == "+l" ? 'i' : 'l';
  if (absl::ConsumePrefix(&format, "+w:") &&
      absl::SimpleAtoi(format, &column.list_size_))
    column.list_.type = 'w';
  if (column.is_list()) inner = type.children[0];
  if (inner->dictionary != nullptr) {
    column.codes_.type = inner->format[0];
    inner = inner->dictionary;
  }
  format = inner->format;
  const bool known =
      format == "vu" ||
      (format.size() == 1 && absl::StrContains("nbcCsSiIlLfguU", format));
  if (!known || inner->dictionary != nullptr) return std::nullopt;
  column.values_.type = format[0];
  return column;
}

void ArrowColumn::Attach(const ArrowArray& array) {
  list_.array = &array;
  codes_.array = is_list() ? array.children[0] : &array;
  values_.array = codes_.type != 0 ? codes_.array->dictionary : codes_.array;
}

std::pair<int64_t, int64_t> ArrowColumn::ItemsOf(int64_t row) const {
  if (list_.IsNull(row)) return {0, 0};
  if (list_.type == 'i')
    return {list_.Items<int32_t>()[row], list_.Items<int32_t>()[row + 1]};
  if (list_.type == 'l')
    return {list_.Items<int64_t>()[row], list_.Items<int64_t>()[row + 1]};
  const int64_t first = (list_.array->offset + row) * list_size_;
  return {first, first + list_size_};
}

inline std::optional<int64_t> ArrowColumn::PlaceOf(int64_t item) const {
  if (codes_.type != 0) {
    if (codes_.IsNull(item)) return std::nullopt;
    item = codes_.WithNumbers(
        [&](const auto* codes) { return static_cast<int64_t>(codes[item]); });
  }
  return values_.IsNull(item) ? std::nullopt : std::optional(item);
}

std::optional<float> ArrowColumn::FindLargeFloat(int64_t item) const {
  const std::optional<int64_t> place = PlaceOf(item);
  const float number = place ? values_.Items<float>()[*place] : 0;
  const double size = std::abs(number);
  return size >= 1e6 && size < 1e16 ? std::optional(number) : std::nullopt;
}

absl::string_view ArrowColumn::Text(int64_t item, Digits& digits) const {
  const std::optional<int64_t> place = PlaceOf(item);
  if (!place) return "";
  item = *place;
  switch (values_.type) {
    case 'u':
      return StringAt<int32_t>(values_, item);
    case 'U':
      return StringAt<int64_t>(values_, item);
    case 'v':
      return ViewAt(values_, item);
    case 'b':
      return values_.Bit(1, item) ? "true" : "false";
    default:
      const char* const end = values_.WithNumbers([&](const auto* numbers) {
        return WriteNumber(numbers[item], digits.data(), &digits.back());
      });
      return {digits.data(), static_cast<size_t>(end - digits.data())};
  }
}

std::string DescribeType(const ArrowSchema& type) {
  const absl::string_view format =
      (type.dictionary != nullptr ? type.dictionary : &type)->format;
  for (const auto& [prefix, words] : {std::pair("ts", "timestamps"),
                                      {"td", "dates"},
                                      {"t", "times"},
                                      {"d:", "decimals"},
                                      {"e", "16-bit floats"},
                                      {"+s", "structs"},
                                      {"+m", "maps"},
                                      {"+l", "lists of another type"},
                                      {"+L", "lists of another type"},
                                      {"z", "bytes"},
                                      {"Z", "bytes"},
                                      {"vz", "bytes"}}) {
    if (absl::StartsWith(format, prefix)) return words;
  }
  return "the Arrow type " + Quoted(format);
}

}  // namespace ftrl
