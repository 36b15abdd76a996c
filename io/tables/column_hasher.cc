#include "io/tables/column_hasher.h"

#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/str_split.h"
#include "io/base/limits.h"
#include "io/rows/feature_hash.h"
#include "io/rows/name_hasher.h"

namespace ftrl {

ColumnHasher::ColumnHasher(const FileLayout& layout, const CellReader& reader)
    : layout_(layout), reader_(reader) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const CellReader::FeatureColumn& column = reader.column(cell);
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
  hashes_.Resize(TableTile::kMostRows);
}

uint64_t ColumnHasher::Hash(const TableTile& tile) {
  const size_t rows = tile.places();
  features_.Resize(rows);
  if (rows == 0) return 0;
  uint64_t doubts = 0;
  for (size_t k = 0; k < singles_.size(); ++k) {
    const CellReader::FeatureColumn& column = reader_.column(singles_[k]);
    tile.ReadColumn(singles_[k], cells_);
    if (column.role == Column::CATEGORY) {
      HashNames(cells_, column.seed, NameRule::kCell, hashes_.data());
      features_.SetSingles(k, hashes_.data());
    } else {
      doubts |= ReadNumbers(Column::BUCKET);
      column.buckets->Hash(numbers_, rows, &features_.singles[k],
                           singles_.size());
    }
  }
  for (size_t k = 0; k < lists_.size(); ++k) {
    tile.ReadColumn(lists_[k], cells_);
    HashList(k, reader_.column(lists_[k]).seed);
  }
  for (size_t k = 0; k < numerics_.size(); ++k) {
    tile.ReadColumn(numerics_[k], cells_);
    doubts |= ReadNumbers(Column::NUMERIC);
    for (size_t r = 0; r < rows; ++r) {
      features_.values[r * numerics_.size() + k] =
          std::isnan(numbers_[r]) ? 0 : static_cast<float>(numbers_[r]);
    }
  }
  const size_t most =
      singles_.size() + numerics_.size() + features_.items.size();
  return most > kMaxRowFeatures ? ~uint64_t{0} : doubts;
}

void ColumnHasher::HashList(size_t k, uint64_t seed) {
  const std::string& separator = layout_.multi_separator;
  const auto first = static_cast<uint32_t>(features_.items.size());
  uint32_t* const starts = &features_.item_starts[k * features_.rows];
  if (separator.size() == 1) {
    SplitItems(cells_, separator[0], first, starts, items_);
  } else {
    items_.Resize(0);
    for (size_t r = 0; r < cells_.size(); ++r) {
      starts[r] = first + static_cast<uint32_t>(items_.size());
      for (const absl::string_view item :
           absl::StrSplit(Trim(cells_[r]), separator))
        items_.Add(item);
    }
  }
  HashNames(items_, seed, NameRule::kCell, features_.items.Room(items_.size()));
  features_.items.Keep(items_.size());
  starts[features_.rows] = static_cast<uint32_t>(features_.items.size());
}

uint64_t ColumnHasher::ReadNumbers(Column::Role role) {
  constexpr int kFewLongNumbers = 8;
  // A bucket goes by the exact number, and a value is only a float.
  const bool are_values = role == Column::NUMERIC;
  const double limit =
      are_values ? kMaxValue : std::numeric_limits<double>::max();
  uint64_t left = ParseDecimals(cells_, numbers_.data());
  const bool has_values = are_values && std::popcount(left) > kFewLongNumbers;
  if (has_values) ParseValues(cells_, values_.Room(cells_.size()));
  uint64_t doubts = 0;
  for (; left != 0; left &= left - 1) {
    const int r = std::countr_zero(left);
    // At the limit, only the exact number tells which side it is on.
    if (has_values && values_[r] != 0 && std::abs(values_[r]) < kMaxValue) {
      numbers_[r] = values_[r];
      continue;
    }
    const absl::string_view text = Trim(cells_[r]);
    numbers_[r] = NAN;
    if (IsMissing(text)) continue;
    const double number = ParseNumber(text).value_or(NAN);
    if (std::abs(number) <= limit) {
      numbers_[r] = number;
    } else {
      doubts |= uint64_t{1} << r;
    }
  }
  return doubts;
}

}  // namespace ftrl
