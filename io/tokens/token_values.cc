#include "io/tokens/token_values.h"

#include <algorithm>
#include <bit>

#include "io/rows/decimals.h"

namespace ftrl {

void TokenValues::ParseAll() {
  // Each step also looks at the mark after its own.
  constexpr size_t kStep = 63;
  const char* const text = text_;
  const uint32_t* const offsets = marks_->offsets.data();
  const size_t last = marks_->line_ends.back();
  pieces_.Resize(last);
  places_.Resize(last);
  const char** const starts = pieces_.starts.data();
  uint64_t* const sizes = pieces_.sizes.data();
  uint32_t* const places = places_.data();
  size_t count = 0;
  for (size_t first = 1; first < last; first += kStep) {
    uint64_t colons = 0;
#pragma GCC unroll 8
    for (size_t i = std::min(first + kStep, last); i >= first; --i)
      colons = 2 * colons + (text[offsets[i]] == ':');
    for (uint64_t left = colons & ~(colons >> 1) & ~(uint64_t{1} << kStep);
         left != 0; left &= left - 1) {
      const size_t place = first + std::countr_zero(left);
      const uint32_t begin = offsets[place] + 1;
      sizes[count] = offsets[place + 1] - begin;
      starts[count] = text + begin;
      places[count++] = static_cast<uint32_t>(place);
    }
  }
  pieces_.Resize(count);
  float* const values = values_.Room(count);
  ParseValues(pieces_, values);
  by_mark_.Fill(last + 2, 0);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) by_mark_[places[i]] = values[i];
}

}  // namespace ftrl
