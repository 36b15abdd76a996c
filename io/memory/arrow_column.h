// Reads the cells of one Arrow column: strings, numbers or booleans, which may
// be in a dictionary, which may be in lists.

#ifndef FTRL_IO_MEMORY_ARROW_COLUMN_H_
#define FTRL_IO_MEMORY_ARROW_COLUMN_H_

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "io/base/bytes.h"
#include "io/memory/arrow_abi.h"

namespace ftrl {

// An array with no children. Indices leave out its offset.
struct ArrowValues {
  bool is_text() const { return type == 'u' || type == 'U' || type == 'v'; }
  bool is_number() const { return !is_text() && type != 'b' && type != 'n'; }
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

  char type = 0;  // Arrow's format letter; `v` for string views; 0 for none.
  const ArrowArray* array = nullptr;
};

class ArrowColumn {
 public:
  using Digits = std::array<char, 32>;

  // Unset if the type cannot be read.
  static std::optional<ArrowColumn> OfType(const ArrowSchema& type);
  // `array` must be of that type, and outlive the calls below.
  void Attach(const ArrowArray& array);

  bool is_list() const { return list_.type != 0; }
  // Null if the column has lists or a dictionary.
  const ArrowValues* plain() const {
    return is_list() || codes_.type != 0 ? nullptr : &values_;
  }

  // The items of a row are [first, second). Without lists, item i is row i.
  std::pair<int64_t, int64_t> ItemsOf(int64_t row) const;
  // As CSV would hold it: empty for null and NaN, and a number's shortest text.
  absl::string_view Text(int64_t item, Digits& digits) const;

  // The item, if it is a float32 that pandas writes with an exponent and Text
  // does not.
  std::optional<float> LargeFloat(int64_t item) const {
    return values_.type == 'f' ? FindLargeFloat(item) : std::nullopt;
  }

 private:
  // The item's place in `values_`; unset for null.
  std::optional<int64_t> PlaceOf(int64_t item) const;
  std::optional<float> FindLargeFloat(int64_t item) const;

  ArrowValues
      list_;  // Of type `i` or `l` by its offsets, or `w` for a fixed size.
  int64_t list_size_ = 0;
  ArrowValues codes_;
  ArrowValues values_;
};

// "timestamps", for a type that cannot be read.
std::string DescribeType(const ArrowSchema& type);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_COLUMN_H_
