#include "io/memory/arrow_hasher.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <type_traits>

#include "absl/strings/match.h"

namespace ftrl {

bool ArrowHasher::Takes(const ArrowValues& values) {
  return absl::StrContains("uUvcCsSiIlL", values.type);
}

void ArrowHasher::StartBatch(const ArrowValues* dictionary, int64_t rows) {
  // Each thread hashes the entries, and the table should stay in the cache.
  constexpr int64_t kMinRowsPerEntry = 4;
  entries_.Clear();
  small_dictionary_ = dictionary != nullptr && dictionary->array->length <=
                                                   rows / kMinRowsPerEntry
                          ? dictionary
                          : nullptr;
}

void ArrowHasher::Hash(const ArrowTile& tile, uint64_t* out) {
  const size_t count = tile.count;
  if (tile.values != small_dictionary_) return HashValues(tile, out);
  for (const auto size = static_cast<size_t>(tile.values->array->length);
       entries_.size() < size;) {
    ArrowTile part;
    part.SetRange(*tile.values, static_cast<int64_t>(entries_.size()),
                  std::min(ArrowTile::kMaxItems, size - entries_.size()));
    HashValues(part, entries_.Room(part.count));
    entries_.Keep(part.count);
  }
  const uint64_t* const entries = entries_.data();
#pragma GCC unroll 8
  for (size_t k = 0; k < count; ++k) out[k] = entries[tile.indices[k]];
  ClearNulls(tile.present, out);
}

void ArrowHasher::HashValues(const ArrowTile& tile, uint64_t* out) {
  // The slack of a Buffer has room for the rest of a tile.
  static_assert(kTileWords * sizeof(uint64_t) <= kBufferSlack);
  names_.Resize(tile.count);
  if (tile.values->type == 'u') {
    LoadStrings<int32_t>(tile);
  } else if (tile.values->type == 'U') {
    LoadStrings<int64_t>(tile);
  } else if (tile.values->type == 'v') {
    LoadViews(tile);
  } else {
    WriteDigits(tile);
  }
  ClearNulls(tile.present, names_.sizes.data());
  HashNames(names_, seed_, rule_, out);
}

template <typename Offset>
void ArrowHasher::LoadStrings(const ArrowTile& tile) {
  const ArrowValues& values = *tile.values;
  const Offset* const offsets = values.Items<Offset>();
  const char* const text = static_cast<const char*>(values.array->buffers[2]);
  // The last strings are read from a copy, which has room after it.
  const int64_t end = offsets[values.array->length];
  const int64_t last = std::max<int64_t>(end - int64_t{kReadBytes}, offsets[0]);
  std::copy(text + last, text + end, text_.begin());
  const uint64_t first = tile.indices[0];
  if (const uint64_t next = tile.indices[tile.count - 1] + 1;
      next - first == tile.count) {
    PrefetchNextTile(offsets + first, offsets + next);
    PrefetchNextTile(text + offsets[first], text + offsets[next]);
  }
  const char** const starts = names_.starts.data();
  uint64_t* const sizes = names_.sizes.data();
  for (size_t k = 0, count = tile.count; k < count; ++k) {
    const Offset* const at = offsets + tile.indices[k];
    starts[k] = at[0] < last ? text + at[0] : &text_[at[0] - last];
    sizes[k] = at[1] - at[0];
  }
}

void ArrowHasher::LoadViews(const ArrowTile& tile) {
  for (size_t k = 0; k < tile.count; ++k) {
    const absl::string_view name = tile.Text(k);
    names_.starts[k] = name.data();
    names_.sizes[k] = name.size();
    if (name.size() >= kReadBytes) continue;
    // A short name may end its buffer, so it is read from a copy.
    names_.starts[k] = &text_[k * kMaxDigits];
    std::ranges::copy(name, &text_[k * kMaxDigits]);
  }
}

void ArrowHasher::WriteDigits(const ArrowTile& tile) {
  tile.values->WithNumbers([&]<typename Number>(const Number* items) {
    if constexpr (std::is_integral_v<Number>) {
      const size_t count = tile.count;
      PrefetchNextTile(items + tile.indices[0],
                       items + tile.indices[0] + count);
      uint64_t* const words = short_numbers_.Room(kTileWords);
      const char** const starts = names_.starts.data();
      for (size_t k = 0; k < count; ++k) {
        // A negative number becomes a long one.
        words[k] = static_cast<uint64_t>(+items[tile.indices[k]]);
        starts[k] = reinterpret_cast<const char*>(&words[k]);
      }
      for (uint64_t left =
               WriteShortNumbers(words, names_.sizes.data()) & tile.present;
           left != 0; left &= left - 1) {
        const int k = std::countr_zero(left);
        char* const start = &text_[k * kMaxDigits];
        starts[k] = start;
        names_.sizes[k] =
            std::to_chars(start, start + kMaxDigits, items[tile.indices[k]])
                .ptr -
            start;
      }
    }
  });
}

}  // namespace ftrl
