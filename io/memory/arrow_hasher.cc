#include "io/memory/arrow_hasher.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <type_traits>
#include <utility>

#include "absl/strings/match.h"

namespace ftrl {

namespace {

constexpr uint64_t kShortNumberLimit = 100000000;

// Writes the digits of a number below kShortNumberLimit, and then garbage, in
// eight bytes. Returns how many digits there are. Unlike std::to_chars, it does
// not branch on that.
size_t WriteShortNumber(uint64_t number, char* out) {
  // Each step halves every group of digits, with the first half at the bottom.
  const uint64_t fours = number / 10000 | number % 10000 << 32;
  const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
  const uint64_t digits = tens | (twos - 10 * tens) << 8;
  const int zeros = __builtin_ctzll(digits | uint64_t{1} << 56) / 8;
  const uint64_t text = (digits | 0x3030303030303030) >> (8 * zeros);
  std::memcpy(out, &text, sizeof(text));
  return 8 - zeros;
}

}  // namespace

bool ArrowHasher::Takes(const ArrowValues& values) {
  return absl::StrContains("uUcCsSiIlL", values.type);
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

void ArrowHasher::Hash(const ArrowTile& tile, uint64_t* out, size_t stride) {
  const size_t count = tile.count;
  if (tile.values != small_dictionary_) {
    uint64_t* const hashes = hashes_.Room(count);
    HashValues(tile, hashes);
#pragma GCC unroll 8
    for (size_t k = 0; k < count; ++k) out[k * stride] = hashes[k];
    return;
  }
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
  for (size_t k = 0; k < count; ++k) out[k * stride] = entries[tile.indices[k]];
  tile.ForEachNull([&](size_t k) { out[k * stride] = 0; });
}

void ArrowHasher::HashValues(const ArrowTile& tile, uint64_t* out) {
  names_.Resize(tile.count);
  if (tile.values->type == 'u') {
    LoadStrings<int32_t>(tile);
  } else if (tile.values->type == 'U') {
    LoadStrings<int64_t>(tile);
  } else {
    WriteDigits(tile);
  }
  tile.ForEachNull([&](size_t k) { names_.sizes[k] = 0; });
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
  const int64_t first = tile.indices[0];
  if (const int64_t next = tile.indices[tile.count - 1] + 1;
      next - first == static_cast<int64_t>(tile.count)) {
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

void ArrowHasher::WriteDigits(const ArrowTile& tile) {
  tile.values->WithNumbers([&]<typename Number>(const Number* items) {
    if constexpr (std::is_integral_v<Number>) {
      PrefetchNextTile(items + tile.indices[0],
                       items + tile.indices[0] + tile.count);
      const char** const starts = names_.starts.data();
      uint64_t* const sizes = names_.sizes.data();
      for (size_t k = 0, count = tile.count; k < count; ++k) {
        char* const start = &text_[k * kMaxDigits];
        const Number number = items[tile.indices[k]];
        const size_t size =
            std::cmp_greater_equal(number, 0) &&
                    std::cmp_less(number, kShortNumberLimit)
                ? WriteShortNumber(
                      static_cast<std::make_unsigned_t<Number>>(number), start)
                : std::to_chars(start, start + kMaxDigits, number).ptr - start;
        starts[k] = start;
        sizes[k] = size;
      }
    }
  });
}

}  // namespace ftrl
