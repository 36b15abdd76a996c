#include "io/tables/table_tile.h"

#include <algorithm>

#include "io/base/text.h"

namespace ftrl {

void TableTile::Load(absl::string_view text) {
  ScanTable(text, delimiter_, quotes_, kMaxRows, marks_);
  text = text.substr(0, marks_.bytes);
  text_ = text.data();
  if (!marks_.unusual_cells.empty()) {
    copy_.Clear();
    copy_.Append(text);
    text_ = copy_.data();
  }
  const bool all_text = marks_.ascii || IsUtf8Text(text);
  const uint32_t* const offsets = marks_.offsets.data();
  const uint32_t* unusual = marks_.unusual_cells.begin();
  const uint32_t* const past_unusual = marks_.unusual_cells.end();
  uint32_t places = 0;
  uint32_t first = 0;
  RowText* row = rows_.data();
  for (const uint32_t last : marks_.line_ends) {
    const uint32_t begin = offsets[first] + 1;
    *row = {offsets[last] + 1, kIrregular, 1, false};
    bool regular =
        last - first == columns_ &&
        (all_text || IsUtf8Text(text.substr(begin, row->end - begin)));
    for (; unusual != past_unusual && *unusual < last; ++unusual)
      regular = regular && Repair(*unusual, *unusual + 1 == last, *row);
    if (regular) {
      first_marks_[places] = offsets + first;
      row->place = places++;
    }
    first = last;
    ++row;
  }
  places_ = places;
}

bool TableTile::Repair(uint32_t mark, bool is_last, RowText& row) {
  char* const begin = &copy_[marks_.offsets[mark] + 1];
  char* end = &copy_[marks_.offsets[mark + 1]];
  if (is_last && end[-1] == '\r') --end;
  const char* from = std::find(begin, end, '"') + 1;
  char* to = begin + 1;
  for (; *from != '"' || from[1] == '"'; from += *from == '"' ? 2 : 1) {
    row.lines += *from == '\n';
    *to++ = *from;
  }
  if (!std::all_of<const char*>(from + 1, end, IsPadding)) return false;
  row.repaired |= to + 1 != end;
  std::fill(to, end, ' ');
  *begin = end[-1] = '"';
  return true;
}

void TableTile::ReadColumn(size_t column, TextSpans& cells) const {
  const size_t count = places_;
  CellsAfter(text_, {first_marks_.data(), count}, column, cells);
  const char** __restrict const starts = cells.starts.data();
  uint64_t* __restrict const sizes = cells.sizes.data();
  if (column + 1 == columns_) {
    for (size_t i = 0; i < count; ++i)
      sizes[i] -= sizes[i] > 0 && starts[i][sizes[i] - 1] == '\r';
  }
  if (!marks_.quoted) return;
  // Most columns have no quotes, so this search is well predicted and leaves
  // nothing for the second loop to do.
  size_t first = 0;
#pragma GCC unroll 8
  for (; first < count; ++first) {
    if (*starts[first] == '"') break;
  }
#pragma GCC unroll 4
  for (size_t i = first; i < count; ++i) {
    const size_t quoted = *starts[i] == '"';
    starts[i] += quoted;
    sizes[i] -= 2 * quoted;
  }
}

}  // namespace ftrl
