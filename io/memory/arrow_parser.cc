#include "io/memory/arrow_parser.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/base/text.h"
#include "io/memory/arrow_hasher.h"
#include "io/memory/memory_rows.h"
#include "io/rows/feature_columns.h"
#include "io/rows/feature_hash.h"
#include "io/tables/cell_reader.h"

namespace ftrl {
namespace {

constexpr size_t kTileRows = BucketHasher::kMaxNumbers;
static_assert(kTileRows == ArrowTile::kMaxItems);

// Hashes category and bucket columns one column at a time, in tiles of up to
// kTileRows rows. Other columns are read row by row.
class ArrowParser final : public MemoryParser {
 public:
  ArrowParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields)
      : layout_(layout), options_(options), reader_(layout, options, fields) {}

  absl::Status Start(const Block& block) override {
    Begin(block);
    chunk_ = static_cast<const ArrowChunk*>(slice_.chunk.get());
    tile_end_ = 0;
    ClassifyColumns();
    if (last_chunk_.lock() == slice_.chunk) return absl::OkStatus();
    last_chunk_ = slice_.chunk;
    for (size_t k = 0; k < hashed_.size(); ++k)
      hashers_[k].StartBatch(Cells(hashed_[k]).dictionary(),
                             chunk_->array.length);
    return absl::OkStatus();
  }
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override;

  // Returns a cell of the current row, which is valid until the next call.
  CellValue operator[](size_t cell) {
    return Cells(cell).Value(Index(), scratch_);
  }

 private:
  // ArrowSplitter has already refused any unreadable column that is in use.
  const ArrowColumn& Cells(size_t cell) const {
    return *chunk_->fields[cell].values;
  }
  const ArrowColumn& Keys(size_t cell) const {
    return *chunk_->fields[cell].keys;
  }
  // Returns the current row's index in the children of the record batch.
  int64_t Index() const {
    return chunk_->array.offset + static_cast<int64_t>(slice_.begin + line_);
  }

  // Fills `hashed_` and `others_` on the first call. It needs a chunk, since
  // only the fields of one have the types.
  void ClassifyColumns();
  bool ReadTime();
  void HashTile();
  // These hash the current tile of the column `hashed_[k]`.
  void HashCategories(size_t k, size_t rows);
  void HashBuckets(size_t k, size_t rows);

  // Adds the current row without its features and moves on, unless it needs
  // AddRow. Requires `is_all_hashed_`.
  bool AddRowOfTile(RowBatch& batch);
  void AddRow(RowBatch& batch, FeatureRows& features);
  bool AddFeatures(size_t i, FeatureRows& features);
  bool AddCell(uint32_t cell, FeatureRows& features);
  bool AddList(uint32_t cell, FeatureRows& features);
  bool AddMap(uint32_t cell, FeatureRows& features);

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  std::vector<uint32_t> hashed_;      // The columns that are hashed by tile.
  std::vector<ArrowHasher> hashers_;  // One for each of those.
  std::vector<uint32_t> others_;      // The other feature columns.
  bool classified_ = false;
  // Whether the tile holds all the features, and there is no time to read.
  bool is_all_hashed_ = false;
  uint64_t map_count_ = 0;
  // For each column, the number of the last map that had it as a key. This
  // detects repeated keys.
  std::vector<uint64_t> last_map_;

  const ArrowChunk* chunk_ = nullptr;
  std::weak_ptr<const void> last_chunk_;  // The one that `hashers_` have begun.
  size_t tile_end_ = 0;
  FeatureColumns tile_;
  ArrowTile items_;  // One column of the tile.
  // Marks the rows of the tile with a bucket cell that is not a finite number.
  std::array<bool, kTileRows> needs_slow_path_ = {};
  std::string scratch_;
  CellValue::Digits key_digits_ = {};
};

void ArrowParser::ClassifyColumns() {
  if (std::exchange(classified_, true)) return;
  for (uint32_t cell = 0; cell < chunk_->fields.size(); ++cell) {
    const Column::Role role = layout_.columns[cell].role();
    if (role == Column::IGNORED) continue;
    if ((role == Column::CATEGORY || role == Column::BUCKET) &&
        !options_.names && !Cells(cell).is_list() &&
        !layout_.spelling.has_missing()) {
      hashed_.push_back(cell);
      hashers_.emplace_back(reader_.column(cell).seed,
                            CellRule(layout_.spelling));
      tile_.single_fields.Add(reader_.column(cell).field);
    } else if (IsFeature(role)) {
      others_.push_back(cell);
    }
  }
  is_all_hashed_ = others_.empty() && !reader_.time() &&
                   layout_.columns.size() == layout_.cells;
}

bool ArrowParser::ReadTime() {
  const std::optional<uint32_t>& cell = reader_.time();
  if (!cell || *cell >= layout_.cells || !Cells(*cell).is_time())
    return reader_.ReadTime(*this);
  const std::optional<WrittenTime> time = Cells(*cell).Time(Index());
  return time ? reader_.SetTime(*time) : reader_.SetTime(CellValue());
}

void ArrowParser::Parse(size_t max_rows, RowBatch& batch,
                        FeatureRows& features) {
  for (size_t left = max_rows; left > 0 && !done();) {
    if (line_ == tile_end_) HashTile();
    const size_t first = line_ % kTileRows;
    const size_t rows = std::min(left, tile_end_ - line_);
    size_t count = 0;
    while (is_all_hashed_ && count < rows && AddRowOfTile(batch)) ++count;
    if (count > 0) {
      tile_.AppendRows(first, first + count, options_.fields, features);
      features.EndRow();
    } else {
      AddRow(batch, features);
      ++line_;
    }
    left -= std::max<size_t>(count, 1);
  }
}

bool ArrowParser::AddRowOfTile(RowBatch& batch) {
  Row row = {.line = line_};
  if (needs_slow_path_[line_ % kTileRows] ||
      !reader_.ReadTargets(*this, row, slice_.labels != nullptr) ||
      ReadTargets(row, batch))
    return false;
  reader_.AddRow(*this, row, batch);
  ++line_;
  return true;
}

void ArrowParser::AddRow(RowBatch& batch, FeatureRows& features) {
  Row row = {.line = line_};
  const bool has_valid_time = ReadTime();
  if (has_valid_time && !reader_.in_window())
    return SkipOutsideWindow(batch, features);
  const bool valid =
      has_valid_time &&
      reader_.ReadTargets(*this, row, slice_.labels != nullptr) &&
      AddFeatures(line_ % kTileRows, features);
  if (std::optional<BadRow> fault =
          valid ? ReadTargets(row, batch) : reader_.fault()) {
    reader_.SetId(*this, batch);
    return AddBadRow(*std::move(fault), batch, features);
  }
  reader_.AddRow(*this, row, batch);
  features.EndRow();
}

void ArrowParser::HashTile() {
  const size_t rows = std::min(kTileRows, slice_.end - slice_.begin - line_);
  tile_.Resize(rows);
  needs_slow_path_ = {};
  for (size_t k = 0; k < hashed_.size(); ++k) {
    if (reader_.column(hashed_[k]).role == Column::CATEGORY) {
      HashCategories(k, rows);
    } else {
      HashBuckets(k, rows);
    }
  }
  tile_end_ = line_ + rows;
}

void ArrowParser::HashCategories(size_t k, size_t rows) {
  const uint32_t cell = hashed_[k];
  uint64_t* const out = &tile_.singles[k];
  if (Cells(cell).Locate(Index(), rows, items_) &&
      ArrowHasher::Takes(*items_.values))
    return hashers_[k].Hash(items_, out, hashed_.size());
  for (size_t r = 0; r < rows; ++r) {
    const absl::string_view name = reader_.CategoryName(
        cell, Cells(cell).Value(Index() + static_cast<int64_t>(r), scratch_));
    out[r * hashed_.size()] =
        name.empty() ? 0 : HashFeature(reader_.column(cell).seed, name);
  }
}

void ArrowParser::HashBuckets(size_t k, size_t rows) {
  const uint32_t cell = hashed_[k];
  std::array<double, kTileRows> numbers;
  numbers.fill(NAN);
  if (!Cells(cell).Locate(Index(), rows, items_) ||
      !items_.values->is_number()) {
    for (size_t r = 0; r < rows; ++r)
      needs_slow_path_[r] |=
          !Cells(cell)
               .Value(Index() + static_cast<int64_t>(r), scratch_)
               .is_missing();
  } else {
    items_.values->WithNumbers([&](const auto* items) {
      const auto* const first = items + items_.indices[0];
      PrefetchNextTile(first, first + rows);
      for (uint64_t left = items_.present; left != 0; left &= left - 1) {
        const int r = std::countr_zero(left);
        const auto number = static_cast<double>(items[items_.indices[r]]);
        if (std::isinf(number)) [[unlikely]] {
          needs_slow_path_[r] = true;
        } else {
          numbers[r] = number;
        }
      }
    });
  }
  reader_.column(cell).buckets->Hash(numbers, rows, &tile_.singles[k],
                                     hashed_.size());
}

bool ArrowParser::AddFeatures(size_t i, FeatureRows& features) {
  const auto add = [&](uint32_t cell) { return AddCell(cell, features); };
  if (!needs_slow_path_[i]) {
    tile_.AppendRows(i, i + 1, options_.fields, features);
  } else if (!std::all_of(hashed_.begin(), hashed_.end(), add)) {
    return false;
  }
  return std::all_of(others_.begin(), others_.end(), add) &&
         reader_.AddDerived(features);
}

bool ArrowParser::AddCell(uint32_t cell, FeatureRows& features) {
  const ArrowColumn& cells = Cells(cell);
  if (!cells.is_list())
    return reader_.AddCell(cell, cells.Value(Index(), scratch_), features);
  if (chunk_->fields[cell].shape == ArrowField::Shape::kMap)
    return AddMap(cell, features);
  return AddList(cell, features);
}

bool ArrowParser::AddList(uint32_t cell, FeatureRows& features) {
  const auto [begin, end] = Cells(cell).ItemsOf(Index());
  const bool is_vector =
      chunk_->fields[cell].shape == ArrowField::Shape::kVector;
  const auto [first, last] =
      is_vector ? Keys(cell).ItemsOf(Index()) : std::pair<int64_t, int64_t>();
  for (int64_t i = 0; i < end - begin; ++i) {
    auto index = static_cast<size_t>(i);
    if (last > first &&
        (last - first != end - begin ||
         !absl::SimpleAtoi(
             Keys(cell).Value(first + i, scratch_).Text(key_digits_), &index)))
      return reader_.Fail(cell, "the vector's indices do not match its values");
    if (!reader_.AddListItem(cell, index,
                             Cells(cell).Value(begin + i, scratch_), features))
      return false;
  }
  return true;
}

bool ArrowParser::AddMap(uint32_t cell, FeatureRows& features) {
  const auto [begin, end] = Cells(cell).ItemsOf(Index());
  ++map_count_;
  for (int64_t item = begin; item < end; ++item) {
    const std::string name =
        NestedName(layout_.columns[cell].name(),
                   Keys(cell).Value(item, scratch_).Text(key_digits_));
    const CellValue value = Cells(cell).Value(item, scratch_);
    if (value.is_missing()) continue;
    const std::optional<uint32_t> column = reader_.FindColumn(name);
    if (!column) return false;
    last_map_.resize(std::max<size_t>(last_map_.size(), *column + 1));
    if (*column < layout_.columns.size() ||
        std::exchange(last_map_[*column], map_count_) == map_count_)
      return reader_.Fail(
          cell, absl::StrCat("the key ", Quoted(name), " is repeated"));
    if (IsFeature(reader_.column(*column).role) &&
        !reader_.AddCell(*column, value, features))
      return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<Parser> MakeArrowParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields) {
  return std::make_unique<ArrowParser>(layout, options, fields);
}

}  // namespace ftrl
