#include "io/memory/arrow_column.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

template <typename Offset>
absl::string_view StringAt(const ArrowValues& values, int64_t i) {
  const Offset* const offsets = values.Items<Offset>() + i;
  return {static_cast<const char*>(values.array->buffers[2]) + offsets[0],
          static_cast<size_t>(offsets[1] - offsets[0])};
}

const char* FixedAt(const ArrowValues& values, int width, int64_t i) {
  return static_cast<const char*>(values.array->buffers[1]) +
         (values.array->offset + i) * width;
}

// A view holds the size, and then either up to 12 bytes inline, or a prefix, a
// buffer index and an offset.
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

// Translates `index` down through nested structs. Returns false if one of them
// is null there.
bool Descend(const std::vector<ArrowValues>& structs, int64_t& index) {
  for (const ArrowValues& level : structs) {
    if (level.IsNull(index)) return false;
    index += level.array->offset;
  }
  return true;
}

// Metadata is encoded as a count of pairs, and then each key and value with its
// size in front.
absl::string_view ExtensionName(const ArrowSchema& type) {
  if (type.metadata == nullptr) return "";
  const char* at = type.metadata + sizeof(int32_t);
  const auto take = [&] {
    const absl::string_view text(at + sizeof(int32_t), LoadBytes<int32_t>(at));
    at = text.end();
    return text;
  };
  for (auto pairs = LoadBytes<int32_t>(type.metadata); pairs > 0; --pairs) {
    const absl::string_view key = take();
    const absl::string_view value = take();
    if (key == "ARROW:extension:name") return value;
  }
  return "";
}

void WriteDecimal(const char* bytes, int width, int scale, std::string& out) {
  const absl::int128 number =
      width == 4   ? LoadBytes<int32_t>(bytes)
      : width == 8 ? LoadBytes<int64_t>(bytes)
                   : absl::MakeInt128(LoadBytes<int64_t>(bytes + 8),
                                      LoadBytes<uint64_t>(bytes));
  const absl::uint128 magnitude =
      number < 0 ? -absl::uint128(number) : absl::uint128(number);
  out.clear();
  if (absl::Uint128High64(magnitude) == 0) {
    absl::StrAppend(&out, absl::Uint128Low64(magnitude));
  } else {
    absl::StrAppendFormat(&out, "%d", magnitude);
  }
  if (scale < 0 && magnitude != 0) out.append(-scale, '0');
  if (scale > 0) {
    out.insert(0, std::max<ptrdiff_t>(scale + 1 - std::ssize(out), 0), '0');
    out.insert(out.size() - scale, 1, '.');
  }
  if (number < 0) out.insert(0, 1, '-');
}

bool IsArrowList(absl::string_view format) {
  return format == "+l" || format == "+L" || format == "+m" ||
         absl::StartsWith(format, "+w:");
}

// Names an unsupported type for an error message.
std::string DescribeType(const ArrowSchema& type) {
  const absl::string_view format =
      (type.dictionary != nullptr ? type.dictionary : &type)->format;
  for (const auto& [prefix, words] :
       {std::pair("tD", "durations"),
        {"ti", "intervals"},
        {"d:", "256-bit decimals"},
        {"e", "16-bit floats"},
        {"+s", "structs that are empty or nested too deeply"},
        {"+m", "maps within lists, or maps of nested values"},
        {"+l", "lists within lists"},
        {"+L", "lists within lists"},
        {"+w", "lists within lists"},
        {"+u", "unions"}}) {
    if (absl::StartsWith(format, prefix)) return words;
  }
  return "the Arrow type " + Quoted(format);
}

using ChildPath = std::vector<int>;

ChildPath Below(ChildPath path, std::initializer_list<int> steps) {
  path.insert(path.end(), steps);
  return path;
}

absl::string_view NameOf(const ArrowSchema& type) {
  return type.name != nullptr ? type.name : "";
}

bool IsSparkVector(const ArrowSchema& type) {
  constexpr std::array<absl::string_view, 4> kNames = {"type", "size",
                                                       "indices", "values"};
  return std::ranges::equal(
             std::span(type.children, type.n_children), kNames,
             [](const ArrowSchema* child, absl::string_view name) {
               return NameOf(*child) == name;
             }) &&
         IsArrowList(type.children[2]->format) &&
         IsArrowList(type.children[3]->format);
}

// Walks a schema depth first, and collects its flattened fields.
struct FieldFinder {
  // NOLINTNEXTLINE(misc-no-recursion): at most kMaxDepth deep.
  void Add(const ArrowSchema& type, const std::string& name,
           const ChildPath& path, bool in_list) {
    const absl::string_view format = type.format;
    const bool expands =
        format[0] == '+' && path.size() < kMaxDepth && !name.empty() &&
        ((format != "+s" && format != "+m") || !is_ignored(name));
    if (expands && IsArrowList(format) && format != "+m" && !in_list)
      return Add(*type.children[0], name, Below(path, {0}), true);
    ArrowField field = {name};
    if (expands && format == "+m") {
      field = {name, ArrowField::Shape::kMap, At(Below(path, {0, 1})),
               At(Below(path, {0, 0}))};
    } else if (expands && format == "+s" && IsSparkVector(type)) {
      field = {name, ArrowField::Shape::kVector, At(Below(path, {3, 0})),
               At(Below(path, {2, 0}))};
    } else if (expands && format == "+s" && type.n_children > 0) {
      for (int i = 0; i < type.n_children; ++i)
        Add(*type.children[i], NestedName(name, NameOf(*type.children[i])),
            Below(path, {i}), in_list);
      return;
    } else {
      field.values = At(path);
    }
    if (!field.values ||
        (field.shape != ArrowField::Shape::kColumn && !field.keys))
      field = {.name = name, .unreadable = DescribeType(type)};
    fields.push_back(std::move(field));
  }

  std::optional<ArrowColumn> At(ChildPath path) const {
    return ArrowColumn::OfType(table, std::move(path));
  }

  const ArrowSchema& table;
  absl::FunctionRef<bool(const std::string&)> is_ignored;
  std::vector<ArrowField> fields = {};
};

}  // namespace

absl::string_view ArrowValues::String(int64_t i) const {
  return type == 'u'   ? StringAt<int32_t>(*this, i)
         : type == 'U' ? StringAt<int64_t>(*this, i)
                       : ViewAt(*this, i);
}

uint64_t ArrowValues::PresentBits(int64_t first, int64_t count) const {
  const uint64_t all = ~uint64_t{0} >> (64 - count);
  if (array->null_count == 0 || array->buffers[0] == nullptr) return all;
  first += array->offset;
  const auto* const bytes =
      static_cast<const uint8_t*>(array->buffers[0]) + first / 8;
  __builtin_prefetch(bytes + 64);
  const int64_t skipped = first % 8;
  uint64_t bits = bytes[0] >> skipped;
  for (int64_t k = 1; 8 * k < skipped + count; ++k)
    bits |= uint64_t{bytes[k]} << (8 * k - skipped);
  return bits & all;
}

std::optional<ArrowColumn> ArrowColumn::OfType(const ArrowSchema& table,
                                               std::vector<int> path) {
  ArrowColumn column;
  const ArrowSchema* inner = table.children[path[0]];
  for (size_t step = 1; step < path.size();
       inner = inner->children[path[step++]]) {
    absl::string_view format = inner->format;
    if (!IsArrowList(format)) continue;
    if (column.is_list()) return std::nullopt;
    column.list_step_ = step;
    column.list_.type = format == "+L" ? 'l' : 'i';
    if (absl::ConsumePrefix(&format, "+w:") &&
        absl::SimpleAtoi(format, &column.list_size_))
      column.list_.type = 'w';
  }
  column.path_ = std::move(path);
  if (inner->dictionary != nullptr) {
    column.codes_.type = inner->format[0];
    inner = inner->dictionary;
  }
  if (inner->dictionary != nullptr || !column.SetValueType(inner->format))
    return std::nullopt;
  if (column.values_.type == 'w' && column.width_ == 16 &&
      ExtensionName(*inner) == "arrow.uuid")
    column.meaning_ = Meaning::kUuid;
  return column;
}

bool ArrowColumn::SetValueType(absl::string_view format) {
  if (format == "vu" ||
      (format.size() == 1 && absl::StrContains("nbcCsSiIlLfguU", format))) {
    values_.type = format[0];
    return true;
  }
  meaning_ = Meaning::kBytes;
  values_.type = format == "z"    ? 'u'
                 : format == "Z"  ? 'U'
                 : format == "vz" ? 'v'
                                  : 'w';
  if (values_.type != 'w') return true;
  if (absl::ConsumePrefix(&format, "w:"))
    return absl::SimpleAtoi(format, &width_);
  if (!absl::ConsumePrefix(&format, "d:")) return SetTimeType(format);

  // A decimal's format lists its precision, its scale and optionally its bits.
  const std::vector<absl::string_view> numbers = absl::StrSplit(format, ',');
  int bits = 128;
  meaning_ = Meaning::kDecimal;
  values_.type = 'd';
  const bool read =
      numbers.size() >= 2 && absl::SimpleAtoi(numbers[1], &scale_) &&
      (numbers.size() == 2 || absl::SimpleAtoi(numbers[2], &bits));
  width_ = bits / 8;
  return read && bits <= 128 && scale_ >= -100 && scale_ <= 100;
}

bool ArrowColumn::SetTimeType(absl::string_view format) {
  if (format.size() < 3 || format[0] != 't' ||
      !absl::StrContains("sdt", format[1]))
    return false;
  const char unit = format[2];
  nanos_per_count_ = unit == 'n'   ? 1
                     : unit == 'u' ? 1000
                     : unit == 'm'
                         ? 1000000
                         : (unit == 'D' ? kSecondsPerDay : 1) * 1000000000;
  meaning_ = format[1] == 't' ? Meaning::kTimeOfDay : Meaning::kTime;
  values_.type =
      format == "tdD" || format == "tts" || format == "ttm" ? 'i' : 'l';
  // A timestamp's zone follows a colon.
  time_kind_ = format[1] == 'd'    ? WrittenTime::Kind::kDate
               : format.size() > 4 ? WrittenTime::Kind::kInstant
                                   : WrittenTime::Kind::kWallClock;
  return true;
}

void ArrowColumn::Attach(const ArrowArray& table) {
  outer_.clear();
  inner_.clear();
  const ArrowArray* array = table.children[path_[0]];
  for (size_t step = 1; step < path_.size();
       array = array->children[path_[step++]]) {
    if (step == list_step_) {
      list_.array = array;
    } else if (array->null_count != 0 || array->offset != 0) {
      (step < list_step_ ? outer_ : inner_).push_back({'+', array});
    }
  }
  codes_.array = array;
  values_.array = codes_.type != 0 ? array->dictionary : array;
  is_plain_ = !is_list() && codes_.type == 0 && inner_.empty() &&
              meaning_ == Meaning::kPlain;
}

std::pair<int64_t, int64_t> ArrowColumn::ItemsOf(int64_t row) const {
  if (!Descend(outer_, row) || list_.IsNull(row)) return {0, 0};
  if (list_.type == 'i')
    return {list_.Items<int32_t>()[row], list_.Items<int32_t>()[row + 1]};
  if (list_.type == 'l')
    return {list_.Items<int64_t>()[row], list_.Items<int64_t>()[row + 1]};
  const int64_t first = (list_.array->offset + row) * list_size_;
  return {first, first + list_size_};
}

void ArrowTile::SetRange(const ArrowValues& from, int64_t first, size_t size) {
  values = &from;
  count = size;
  present = from.PresentBits(first, static_cast<int64_t>(size));
  std::iota(indices.begin(), indices.end(), first);
}

bool ArrowColumn::Locate(int64_t first, size_t count, ArrowTile& tile) const {
  if (is_list() || !inner_.empty() || meaning_ != Meaning::kPlain ||
      values_.type == 'n' || values_.array->length == 0)
    return false;
  if (codes_.type == 0) {
    tile.SetRange(values_, first, count);
    return true;
  }

  tile.values = &values_;
  tile.count = count;
  tile.present = codes_.PresentBits(first, static_cast<int64_t>(count));
  codes_.WithNumbers([&](const auto* codes) {
    PrefetchNextTile(codes + first, codes + first + count);
    std::copy_n(codes + first, count, tile.indices.begin());
  });
  // The code under a null may be anything.
  ClearNulls(tile.present, tile.indices.data());
  for (size_t k = 0; values_.array->null_count != 0 && k < count; ++k)
    tile.present &=
        ~(uint64_t{values_.IsNull(static_cast<int64_t>(tile.indices[k]))} << k);
  return true;
}

inline std::optional<int64_t> ArrowColumn::ValueIndex(int64_t item) const {
  if (!Descend(inner_, item)) return std::nullopt;
  if (codes_.type != 0) {
    if (codes_.IsNull(item)) return std::nullopt;
    item = codes_.WithNumbers(
        [&](const auto* codes) { return static_cast<int64_t>(codes[item]); });
  }
  return values_.IsNull(item) ? std::nullopt : std::optional(item);
}

int64_t ArrowColumn::MicrosAt(int64_t index) const {
  const int64_t count = values_.type == 'i' ? values_.Items<int32_t>()[index]
                                            : values_.Items<int64_t>()[index];
  if (nanos_per_count_ == 1) return FloorDivide(count, 1000);
  int64_t micros = 0;
  return __builtin_mul_overflow(count, nanos_per_count_ / 1000, &micros)
             ? INT64_MAX
             : micros;
}

std::optional<WrittenTime> ArrowColumn::Time(int64_t item) const {
  const std::optional<int64_t> index = ValueIndex(item);
  if (!index) return std::nullopt;
  return WrittenTime{MicrosAt(*index), time_kind_};
}

CellValue ArrowColumn::ConvertedValue(int64_t item,
                                      std::string& scratch) const {
  const std::optional<int64_t> index = ValueIndex(item);
  if (!index) return {};
  if (meaning_ == Meaning::kPlain) [[likely]]
    return values_.Value(*index);
  if (meaning_ == Meaning::kBytes) {
    const absl::string_view bytes = BytesAt(*index);
    if (IsUtf8Text(bytes)) return bytes;
    scratch = absl::BytesToHexString(bytes);
  } else if (meaning_ == Meaning::kUuid) {
    scratch = absl::BytesToHexString(BytesAt(*index));
    for (const size_t at : {20, 16, 12, 8}) scratch.insert(at, 1, '-');
  } else if (meaning_ == Meaning::kDecimal) {
    WriteDecimal(FixedAt(values_, width_, *index), width_, scale_, scratch);
  } else {
    const char* const pattern =
        meaning_ == Meaning::kTimeOfDay             ? "%H:%M:%E*S"
        : time_kind_ == WrittenTime::Kind::kDate    ? "%E4Y-%m-%d"
        : time_kind_ == WrittenTime::Kind::kInstant ? "%E4Y-%m-%d %H:%M:%E*S%Ez"
                                                    : "%E4Y-%m-%d %H:%M:%E*S";
    scratch = absl::FormatTime(pattern, absl::FromUnixMicros(MicrosAt(*index)),
                               absl::UTCTimeZone());
  }
  return CellValue::Literal(scratch);
}

absl::string_view ArrowColumn::BytesAt(int64_t index) const {
  if (values_.type != 'w') return values_.String(index);
  return {FixedAt(values_, width_, index), static_cast<size_t>(width_)};
}

std::vector<ArrowField> FieldsOf(
    const ArrowSchema& table,
    absl::FunctionRef<bool(const std::string&)> is_ignored) {
  FieldFinder finder = {table, is_ignored};
  for (int i = 0; i < table.n_children; ++i) {
    const absl::string_view name = NameOf(*table.children[i]);
    // pandas stores an unnamed index under such a name. Columns with an empty
    // name are ignored.
    finder.Add(*table.children[i],
               absl::StartsWith(name, "__index_level_") ? "" : ColumnName(name),
               {i}, false);
  }
  return std::move(finder.fields);
}

}  // namespace ftrl
