// Flattens an Arrow table into columns, and reads their cells. The values of a
// column may be dictionary-encoded, and may be nested in structs and in at most
// one list or map. The arrays are trusted to follow the Arrow format.

#ifndef FTRL_IO_MEMORY_ARROW_COLUMN_H_
#define FTRL_IO_MEMORY_ARROW_COLUMN_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "io/memory/arrow_abi.h"
#include "io/memory/tile_words.h"
#include "io/rows/cell_value.h"
#include "io/rows/timestamp.h"

namespace ftrl {

// A typed view of the buffers of one array, which it does not own. Indices are
// logical: the methods add the array's offset.
struct ArrowValues {
  bool is_number() const { return absl::StrContains("cCsSiIlLfg", type); }
  bool is_text() const { return type == 'u' || type == 'U' || type == 'v'; }
  template <typename T>
  const T* Items() const {
    return static_cast<const T*>(array->buffers[1]) + array->offset;
  }

  bool Bit(int buffer, int64_t i) const {
    i += array->offset;
    return (static_cast<const uint8_t*>(array->buffers[buffer])[i >> 3] >>
                (i & 7) &
            1) != 0;
  }
  bool IsNull(int64_t i) const {
    return type == 'n' || (array->null_count != 0 &&
                           array->buffers[0] != nullptr && !Bit(0, i));
  }

  // Returns a mask whose bit k is set if item `first` + k is not null. `count`
  // must be from 1 to 64.
  uint64_t PresentBits(int64_t first, int64_t count) const;

  // Calls `visit` with a typed pointer to the items. Requires is_number().
  template <typename Visit>
  auto WithNumbers(const Visit& visit) const {
    switch (type) {
      case 'c':
        return visit(Items<int8_t>());
      case 'C':
        return visit(Items<uint8_t>());
      case 's':
        return visit(Items<int16_t>());
      case 'S':
        return visit(Items<uint16_t>());
      case 'i':
        return visit(Items<int32_t>());
      case 'I':
        return visit(Items<uint32_t>());
      case 'l':
        return visit(Items<int64_t>());
      case 'L':
        return visit(Items<uint64_t>());
      case 'f':
        return visit(Items<float>());
      default:
        return visit(Items<double>());
    }
  }

  // Requires a variable-length string or binary type.
  absl::string_view String(int64_t i) const;

  // Requires a string, number, boolean or null type.
  CellValue Value(int64_t i) const {
    if (IsNull(i)) return {};
    if (is_text()) return String(i);
    if (type == 'b') return CellValue::Of(Bit(1, i));
    return WithNumbers(
        [&](const auto* items) { return CellValue::Of(items[i]); });
  }

  // The first letter of Arrow's format string, or 0 if there is no array. So
  // `v` is a view, `w` is fixed-size binary and `d` is a decimal.
  // Variable-length binary uses the letters of strings, and times use those of
  // their integers.
  char type = 0;
  const ArrowArray* array = nullptr;
};

// Prefetches the bytes after a tile. A table can have more columns than the
// hardware prefetcher has streams.
inline void PrefetchNextTile(const void* begin, const void* end) {
  const auto* const next = static_cast<const char*>(end);
  const ptrdiff_t size =
      std::min<ptrdiff_t>(next - static_cast<const char*>(begin), 1024);
  for (ptrdiff_t at = 0; at < size + 64; at += 64)
    __builtin_prefetch(next + at, 0, 2);
}

// Where the values of up to 64 consecutive items lie in an array.
struct ArrowTile {
  static constexpr size_t kMaxItems = kTileWords;

  // Refers to the `size` values of `from` that start at `first`.
  void SetRange(const ArrowValues& from, int64_t first, size_t size);
  // Returns the text of item k, which is empty for a null. Requires
  // `values->is_text()`.
  absl::string_view Text(size_t k) const {
    return (present >> k & 1) == 0
               ? ""
               : values->String(static_cast<int64_t>(indices[k]));
  }

  const ArrowValues* values = nullptr;
  size_t count = 0;
  uint64_t present = 0;  // Bit k is set if item k is not null.
  // Each is valid, even for a null.
  std::array<uint64_t, kMaxItems> indices = {};
};

// Reads one column of a record batch. Once it is attached, any number of
// threads may call its const methods.
class ArrowColumn {
 public:
  // Returns the column at `path`, or nullopt if its type is not supported.
  // `path` holds the child index at each level from the table down to the
  // values.
  static std::optional<ArrowColumn> OfType(const ArrowSchema& table,
                                           std::vector<int> path);
  // Points the column at a record batch, which must have the schema that OfType
  // was given, and must outlive the calls below.
  void Attach(const ArrowArray& table);

  bool is_list() const { return list_.type != 0; }
  bool is_time() const { return meaning_ == Meaning::kTime; }
  bool is_text() const {
    return meaning_ == Meaning::kPlain && values_.is_text();
  }
  // Returns the dictionary's entries, or null if the column has no dictionary.
  const ArrowValues* dictionary() const {
    return codes_.type != 0 ? &values_ : nullptr;
  }
  // Locates `count` items from `first` on, through any dictionary. Returns
  // false if they must be read with Value, since they are nested or need
  // conversion.
  bool Locate(int64_t first, size_t count, ArrowTile& tile) const;

  // Returns the range [first, second) of the items of a row, which is empty for
  // a null. Requires is_list(); in other columns, item i is row i.
  std::pair<int64_t, int64_t> ItemsOf(int64_t row) const;
  // Returns the value of an item. Decimals, UUIDs, times (as ISO 8601) and
  // binary that is not UTF-8 (as hexadecimal) are converted to text, and the
  // result then points into `scratch`.
  CellValue Value(int64_t item, std::string& scratch) const {
    return is_plain_ ? values_.Value(item) : ConvertedValue(item, scratch);
  }
  // Returns nullopt for a null. Requires is_time().
  std::optional<WrittenTime> Time(int64_t item) const;

 private:
  enum class Meaning : uint8_t {
    kPlain,
    kBytes,
    kUuid,
    kDecimal,
    kTime,
    kTimeOfDay
  };

  // These return false if the format is not supported.
  bool SetValueType(absl::string_view format);
  bool SetTimeType(absl::string_view format);
  // Returns the item's index in `values_`, or nullopt for a null.
  std::optional<int64_t> ValueIndex(int64_t item) const;
  CellValue ConvertedValue(int64_t item, std::string& scratch) const;
  absl::string_view BytesAt(int64_t index) const;
  int64_t MicrosAt(int64_t index) const;

  std::vector<int> path_;
  size_t list_step_ = 0;
  // The structs above the list, and the other structs on the path. Those with
  // no nulls and no offset are left out.
  std::vector<ArrowValues> outer_, inner_;
  // The type is that of its offsets, `i` or `l`, or `w` for a fixed size.
  ArrowValues list_;
  int64_t list_size_ = 0;
  ArrowValues codes_;  // The indices into a dictionary, if there is one.
  ArrowValues values_;

  Meaning meaning_ = Meaning::kPlain;
  bool is_plain_ = false;
  int width_ = 0;  // The bytes in a fixed-size binary value or a decimal.
  int scale_ = 0;  // A decimal's digits after the point.
  int64_t nanos_per_count_ = 0;
  WrittenTime::Kind time_kind_ = {};
};

// One column of a flattened table. Nested columns are named as in JSON Lines,
// such as `a.b`.
struct ArrowField {
  enum class Shape : uint8_t {
    kColumn,
    kMap,     // Each key gives a column.
    kVector,  // A Spark ML vector, dense or sparse.
  };

  std::string name;
  Shape shape = Shape::kColumn;
  std::optional<ArrowColumn> values = std::nullopt;
  // The keys of a map, or the indices of a vector.
  std::optional<ArrowColumn> keys = std::nullopt;
  // If `values` is unset, describes the unsupported type, as in "durations".
  std::string unreadable = {};
};

// Flattens the schema of a table. A struct or a map for which `is_ignored`
// returns true is not expanded, and stays one field.
std::vector<ArrowField> FieldsOf(
    const ArrowSchema& table,
    absl::FunctionRef<bool(const std::string&)> is_ignored);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_COLUMN_H_
