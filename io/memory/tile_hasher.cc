#include "io/memory/tile_hasher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "io/base/limits.h"
#include "io/memory/tile_words.h"
#include "io/rows/feature_hash.h"
#include "io/tables/column_hasher.h"

namespace ftrl {

static_assert(FeatureColumns::kMaxRows == kTileWords);

bool TileHasher::Take(uint32_t cell, const ArrowColumn& cells) {
  const CellReader::FeatureColumn& column = reader_.column(cell);
  if (cells.is_list() || layout_.spelling.has_missing()) return false;
  if (column.role == Column::MULTI && cells.is_text()) {
    lists_.push_back(cell);
    features_.list_fields.Add(column.field);
    return true;
  }
  if (column.role != Column::CATEGORY && column.role != Column::BUCKET)
    return false;
  singles_.push_back(cell);
  hashers_.emplace_back(column.seed, CellRule(layout_.spelling));
  features_.single_fields.Add(column.field);
  return true;
}

void TileHasher::StartBatch(std::span<const ArrowField> fields, int64_t rows) {
  fields_ = fields;
  for (size_t k = 0; k < singles_.size(); ++k)
    hashers_[k].StartBatch(Cells(singles_[k]).dictionary(), rows);
}

uint64_t TileHasher::Hash(int64_t first, size_t rows) {
  first_ = first;
  features_.Resize(rows);
  uint64_t suspect = 0;
  for (size_t k = 0; k < singles_.size(); ++k) {
    if (reader_.column(singles_[k]).role == Column::CATEGORY) {
      HashCategories(k);
    } else {
      suspect |= HashBuckets(k);
    }
  }
  return HashLists() ? suspect : ~uint64_t{0};
}

void TileHasher::HashCategories(size_t k) {
  const uint32_t cell = singles_[k];
  uint64_t* const out = features_.Singles(k);
  if (Cells(cell).Locate(first_, features_.rows, column_) &&
      ArrowHasher::Takes(*column_.values))
    return hashers_[k].Hash(column_, out);
  for (size_t r = 0; r < features_.rows; ++r) {
    const absl::string_view name = reader_.CategoryName(cell, ValueOf(cell, r));
    out[r] = name.empty() ? 0 : HashFeature(reader_.column(cell).seed, name);
  }
}

uint64_t TileHasher::HashBuckets(size_t k) {
  const uint32_t cell = singles_[k];
  const size_t rows = features_.rows;
  uint64_t* const out = features_.Singles(k);
  uint64_t suspect = 0;
  if (!Cells(cell).Locate(first_, rows, column_) ||
      !column_.values->is_number()) {
    std::fill_n(out, rows, 0);
    for (size_t r = 0; r < rows; ++r)
      suspect |= uint64_t{!ValueOf(cell, r).is_missing()} << r;
    return suspect;
  }
  std::array<double, kTileWords> numbers = {};
  column_.values->WithNumbers([&]<typename Number>(const Number* items) {
    const Number* const first = items + column_.indices[0];
    PrefetchNextTile(first, first + rows);
    for (size_t r = 0; r < rows; ++r) {
      numbers[r] = static_cast<double>(items[column_.indices[r]]);
      if (std::is_floating_point_v<Number> && std::isinf(numbers[r])) {
        suspect |= uint64_t{1} << r;
        numbers[r] = 0;
      }
    }
  });
  reader_.column(cell).buckets->Hash(numbers, rows, out);
  ClearNulls(column_.present, out);
  return suspect;
}

bool TileHasher::HashLists() {
  constexpr size_t kPrefetchBytes = 2048;
  size_t most_features = singles_.size();
  CellValue::Digits unused;
  for (size_t k = 0; k < lists_.size(); ++k) {
    list_cells_.Resize(0);
    size_t bytes = 0;
    for (size_t r = 0; r < features_.rows; ++r) {
      list_cells_.Add(ValueOf(lists_[k], r).Text(unused));
      bytes += list_cells_.sizes[r];
    }
    // A cell has at most one more item than it has bytes.
    most_features += bytes + 1;
    if (most_features > kMaxRowFeatures) return false;
    // HashList reads past the ends of the cells, so it needs a copy.
    char* text = list_text_.Room(bytes);
    for (size_t r = 0; r < features_.rows; ++r) {
      const absl::string_view cell = list_cells_[r];
      if (!cell.empty()) __builtin_prefetch(cell.data() + kPrefetchBytes, 0, 2);
      list_cells_.starts[r] = text;
      text = std::ranges::copy(cell, text).out;
    }
    HashList(layout_, reader_.column(lists_[k]), list_cells_, list_items_, k,
             features_);
  }
  return true;
}

}  // namespace ftrl
