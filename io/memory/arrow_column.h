// Reads the cells of one Arrow column: values, which may be in a dictionary,
// which may be in lists, with structs on either side of those.

#ifndef FTRL_IO_MEMORY_ARROW_COLUMN_H_
#define FTRL_IO_MEMORY_ARROW_COLUMN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "io/memory/arrow_abi.h"
#include "io/rows/cell_value.h"
#include "io/rows/timestamp.h"

namespace ftrl {

// An array with no children. Indices leave out its offset.
struct ArrowValues {
  bool is_number() const { return absl::StrContains("cCsSiIlLfg", type); }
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

  // Bit k says whether item `first` + k is not null, for up to 64 items.
  uint64_t PresentBits(int64_t first, int64_t count) const;

  // Gives `visit` the items of a numeric array, in their own type.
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

  // If the type is one of strings or of bytes that vary in size.
  absl::string_view String(int64_t i) const;

  // Of strings, numbers, booleans or nulls.
  CellValue Value(int64_t i) const {
    if (IsNull(i)) return {};
    if (type == 'u' || type == 'U' || type == 'v') return String(i);
    if (type == 'b') return CellValue::Of(Bit(1, i));
    return WithNumbers(
        [&](const auto* items) { return CellValue::Of(items[i]); });
  }

  // Arrow's format letter; `v` for views; `w` for bytes of a fixed size; `d`
  // for decimals; 0 for none. Bytes are typed as strings, and times as their
  // counts.
  char type = 0;
  const ArrowArray* array = nullptr;
};

class ArrowColumn {
 public:
  // `path` has the number of the child at each step from the table down to the
  // values, through structs and at most one list or map. Unset if the values'
  // type cannot be read.
  static std::optional<ArrowColumn> OfType(const ArrowSchema& table,
                                           std::vector<int> path);
  // `table` must be of that type, and outlive the calls below.
  void Attach(const ArrowArray& table);

  bool is_list() const { return list_.type != 0; }
  bool is_time() const { return meaning_ == Meaning::kTime; }
  // Null unless item i is simply value i, and means what its type says.
  const ArrowValues* plain() const { return is_plain_ ? &values_ : nullptr; }

  // The items of a row are [first, second). Without lists, item i is row i.
  std::pair<int64_t, int64_t> ItemsOf(int64_t row) const;
  // Bytes that are not UTF-8 become hexadecimal text, and times become ISO
  // text. Such text lies in `scratch`.
  CellValue Value(int64_t item, std::string& scratch) const {
    return is_plain_ ? values_.Value(item) : ConvertedValue(item, scratch);
  }
  // If is_time(); unset for null.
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

  bool SetValueType(absl::string_view format);
  bool SetTimeType(absl::string_view format);
  // The item's index in `values_`; unset for null.
  std::optional<int64_t> ValueIndex(int64_t item) const;
  CellValue ConvertedValue(int64_t item, std::string& scratch) const;
  absl::string_view BytesAt(int64_t index) const;
  int64_t MicrosAt(int64_t index) const;

  std::vector<int> path_;
  size_t list_step_ = 0;
  // The structs above any list, and the rest, if they have nulls or an offset.
  std::vector<ArrowValues> outer_, inner_;
  ArrowValues
      list_;  // Of type `i` or `l` by its offsets, or `w` for a fixed size.
  int64_t list_size_ = 0;
  ArrowValues codes_;
  ArrowValues values_;

  Meaning meaning_ = Meaning::kPlain;
  bool is_plain_ = false;
  int width_ = 0;  // In bytes, for `w` and `d`.
  int scale_ = 0;  // Of a decimal.
  int64_t nanos_per_count_ = 0;
  WrittenTime::Kind time_kind_ = {};
};

// The columns of an Arrow table, with what is nested named as in JSON.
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

// A struct or a map for which `is_ignored` holds stays one field.
std::vector<ArrowField> FieldsOf(
    const ArrowSchema& table,
    absl::FunctionRef<bool(const std::string&)> is_ignored);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_COLUMN_H_
