#include "io/tables/column_hasher.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "absl/strings/str_split.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/rows/feature_hash.h"
#include "io/rows/name_hasher.h"

namespace ftrl {
namespace {

void ClearWords(const CellSpelling& spelling, TextSpans& cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (spelling.IsMissing(Trim(cells[i]))) cells.sizes[i] = 0;
  }
}

void ClearMissing(const CellSpelling& spelling, TextSpans& cells) {
  if (spelling.has_missing()) ClearWords(spelling, cells);
}

// Returns true if splitting a cell of `column` might cut a null word.
bool MaySplitNullWord(const CellReader::FeatureColumn& column,
                      absl::string_view multi_separator) {
  return absl::c_any_of(kNullWords, [&](absl::string_view word) {
    return absl::c_any_of(word, [&](char c) {
      return column.separators != nullptr ? column.separators->Contains(c)
                                          : c == multi_separator[0];
    });
  });
}

}  // namespace

void HashList(const FileLayout& layout, const CellReader::FeatureColumn& column,
              TextSpans& cells, TextSpans& items, size_t k,
              FeatureColumns& out) {
  const std::string& separator = layout.multi_separator;
  const auto first = static_cast<uint32_t>(out.items.size());
  uint32_t* const starts = &out.item_starts[k * out.rows];
  if (MaySplitNullWord(column, separator)) ClearWords(layout.spelling, cells);
  if (column.separators != nullptr) {
    SplitItemsAtAny(cells, *column.separators, first, starts, items);
  } else if (separator.size() == 1) {
    SplitItems(cells, separator[0], first, starts, items);
  } else {
    items.Resize(0);
    for (size_t r = 0; r < cells.size(); ++r) {
      starts[r] = first + static_cast<uint32_t>(items.size());
      for (const absl::string_view item :
           absl::StrSplit(Trim(cells[r]), separator))
        items.Add(item);
    }
  }
  ClearMissing(layout.spelling, items);
  HashNames(items, column.seed, CellRule(layout.spelling),
            out.items.Room(items.size()));
  out.items.Keep(items.size());
  starts[out.rows] = static_cast<uint32_t>(out.items.size());
}

ColumnHasher::ColumnHasher(const FileLayout& layout, CellReader& reader)
    : layout_(layout), reader_(reader) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const CellReader::FeatureColumn& column = reader.column(cell);
    if (layout.columns[cell].source() == Column::TIME_PART)
      time_parts_.emplace_back();
    if (column.role == Column::MULTI) {
      lists_.push_back(cell);
      features_.list_fields.Add(column.field);
    } else if (column.role == Column::NUMERIC) {
      numerics_.push_back(cell);
      features_.numeric_fields.Add(column.field);
      features_.numeric_hashes.Add(HashFeature(column.seed, ""));
    } else if (IsFeature(column.role)) {
      singles_.push_back(cell);
      features_.single_fields.Add(column.field);
    }
  }
}

uint64_t ColumnHasher::Hash(const TableTile& tile) {
  const size_t rows = tile.places();
  features_.Resize(rows);
  if (rows == 0) return 0;
  const std::optional<uint32_t>& time = reader_.time();
  uint64_t suspect = time ? ReadTimes(tile, *time) : 0;
  for (size_t k = 0; k < singles_.size(); ++k) {
    const CellReader::FeatureColumn& column = reader_.column(singles_[k]);
    ReadColumn(tile, singles_[k], cells_);
    if (column.role == Column::CATEGORY) {
      HashNames(cells_, column.seed, CellRule(layout_.spelling),
                features_.Singles(k));
    } else {
      suspect |= HashBuckets(tile, k);
    }
  }
  for (size_t k = 0; k < lists_.size(); ++k) {
    ReadColumn(tile, lists_[k], cells_);
    HashList(layout_, reader_.column(lists_[k]), cells_, items_, k, features_);
  }
  for (size_t k = 0; k < numerics_.size(); ++k) {
    ReadColumn(tile, numerics_[k], cells_);
    suspect |= ReadNumbers(Column::NUMERIC);
    const float limit = reader_.column(numerics_[k]).max_value;
    for (size_t r = 0; r < rows; ++r) {
      const float value =
          std::isnan(numbers_[r]) ? 0 : static_cast<float>(numbers_[r]);
      features_.values[r * numerics_.size() + k] = value;
      suspect |= uint64_t{std::abs(value) > limit} << r;
    }
  }
  const size_t max_features =
      singles_.size() + numerics_.size() + features_.items.size();
  return max_features > kMaxRowFeatures ? ~uint64_t{0} : suspect;
}

void ColumnHasher::ReadColumn(const TableTile& tile, uint32_t column,
                              TextSpans& cells) const {
  const size_t first_part = layout_.columns.size() - time_parts_.size();
  if (column < layout_.cells) [[likely]] {
    tile.ReadColumn(column, cells);
  } else if (column < first_part) {
    cells.Resize(0);
    while (cells.size() < tile.places()) cells.Add(reader_.derived(column));
  } else {
    cells.Resize(0);
    cells.starts.Append(time_parts_[column - first_part].starts);
    cells.sizes.Append(time_parts_[column - first_part].sizes);
  }
  ClearMissing(layout_.spelling, cells);
}

uint64_t ColumnHasher::ReadTimes(const TableTile& tile, uint32_t column) {
  ReadColumn(tile, column, cells_);
  const auto first_part =
      static_cast<uint32_t>(layout_.columns.size() - time_parts_.size());
  for (TextSpans& part : time_parts_) part.Resize(cells_.size());
  uint64_t suspect = 0;
  bool valid = false;
  out_of_window_ = 0;
  for (size_t r = 0; r < cells_.size(); ++r) {
    // Consecutive rows often have the same time, which is then parsed only
    // once. Times usually differ in their last bytes, so those are compared
    // first.
    const absl::string_view cell = cells_[r];
    if (r == 0 || cell.size() < 8 || cell.size() != cells_.sizes[r - 1] ||
        LoadBytes<uint64_t>(cell.end() - 8) !=
            LoadBytes<uint64_t>(cells_[r - 1].end() - 8) ||
        cell != cells_[r - 1])
      valid = reader_.SetTime(cells_[r]);
    if (!valid) reader_.SetTime(Timestamp());
    suspect |= uint64_t{!valid} << r;
    out_of_window_ |= uint64_t{valid && !reader_.in_window()} << r;
    timestamps_[r] = reader_.timestamp();
    for (uint32_t k = 0; k < time_parts_.size(); ++k) {
      const absl::string_view text = reader_.derived(first_part + k);
      time_parts_[k].starts[r] = text.data();
      time_parts_[k].sizes[r] = text.size();
    }
  }
  return suspect;
}

uint64_t ColumnHasher::Normalize() {
  if (layout_.spelling.has_null_words()) ClearWords(layout_.spelling, cells_);
  char* out = respelled_.Room(
      std::accumulate(cells_.sizes.begin(), cells_.sizes.end(), size_t{1}));
  uint64_t suspect = 0;
  for (size_t r = 0; r < cells_.size(); ++r) {
    const std::optional<size_t> size =
        layout_.spelling.Normalize(Trim(cells_[r]), out);
    suspect |= uint64_t{!size} << r;
    cells_.starts[r] = out;
    cells_.sizes[r] = size.value_or(0);
    out += cells_.sizes[r];
  }
  return suspect;
}

uint64_t ColumnHasher::HashBuckets(const TableTile& tile, size_t k) {
  const uint32_t cell = singles_[k];
  uint64_t* const hashes = features_.Singles(k);
  uint64_t left = ReadNumbers(Column::BUCKET);
  reader_.column(cell).buckets->Hash(numbers_, features_.rows, hashes);
  if (left == 0) return 0;
  // Other text may be common in a lenient column, so the reader gets only those
  // cells, and not their whole rows. ReadNumbers may have respelled them.
  ReadColumn(tile, cell, cells_);
  uint64_t invalid = 0;
  for (; left != 0; left &= left - 1) {
    const int r = std::countr_zero(left);
    one_cell_.Clear();
    invalid |= uint64_t{!reader_.AddCell(cell, cells_[r], one_cell_)} << r;
    hashes[r] = one_cell_.hashes.empty() ? 0 : one_cell_.hashes[0];
  }
  return invalid;
}

uint64_t ColumnHasher::ReadNumbers(Column::Role role) {
  constexpr int kFewLongNumbers = 8;
  // A bucket depends on the exact number, but a feature value is only a float.
  const bool are_values = role == Column::NUMERIC;
  const double limit =
      are_values ? kMaxValue : std::numeric_limits<double>::max();
  uint64_t suspect = layout_.spelling.respells_numbers() ? Normalize() : 0;
  uint64_t left = ParseDecimals(cells_, numbers_.data());
  const bool has_values = are_values && std::popcount(left) > kFewLongNumbers;
  if (has_values) ParseValues(cells_, values_.Room(cells_.size()));
  for (; left != 0; left &= left - 1) {
    const int r = std::countr_zero(left);
    // A float that has rounded to the limit may come from either side of it, so
    // that number is parsed again exactly.
    if (has_values && values_[r] != 0 && std::abs(values_[r]) < kMaxValue) {
      numbers_[r] = values_[r];
      continue;
    }
    const absl::string_view text = Trim(cells_[r]);
    numbers_[r] = NAN;
    if (IsNullWord(text) || IsMissing(text)) continue;
    const double number = ParseNumber(text).value_or(NAN);
    if (std::abs(number) <= limit) {
      numbers_[r] = number;
    } else {
      suspect |= uint64_t{1} << r;
    }
  }
  return suspect;
}

}  // namespace ftrl
