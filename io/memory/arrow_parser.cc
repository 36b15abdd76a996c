#include "io/memory/arrow_parser.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/base/text.h"
#include "io/memory/memory_rows.h"
#include "io/memory/tile_hasher.h"
#include "io/rows/feature_columns.h"
#include "io/tables/cell_reader.h"

namespace ftrl {
namespace {

constexpr size_t kTileRows = FeatureColumns::kMaxRows;

// Reads row by row whatever TileHasher does not take.
class ArrowParser final : public MemoryParser {
 public:
  ArrowParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields)
      : layout_(layout),
        options_(options),
        reader_(layout, options, fields),
        hasher_(layout, reader_) {}

  absl::Status Start(const Block& block) override {
    Begin(block);
    chunk_ = static_cast<const ArrowChunk*>(slice_.chunk.get());
    tile_end_ = 0;
    ClassifyColumns();
    if (last_chunk_.lock() == slice_.chunk) return absl::OkStatus();
    last_chunk_ = slice_.chunk;
    hasher_.StartBatch(chunk_->fields, chunk_->array.length);
    return absl::OkStatus();
  }
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override;
  ColumnRows ParseColumns(size_t max_rows, RowBatch& batch) override;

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
  // Sets `labels_`, with NaN for each label that is left to `reader_`.
  void ReadLabels(size_t rows);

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
  TileHasher hasher_;
  std::vector<uint32_t> hashed_;  // The columns that `hasher_` takes.
  std::vector<uint32_t> others_;  // The other feature columns.
  bool classified_ = false;
  // Whether the tile holds all the features, and there is no time to read.
  bool is_all_hashed_ = false;
  // Whether a row needs nothing but its features and its cell of the label.
  bool only_labels_ = false;
  uint64_t map_count_ = 0;
  // For each column, the number of the last map that had it as a key. This
  // detects repeated keys.
  std::vector<uint64_t> last_map_;

  const ArrowChunk* chunk_ = nullptr;
  std::weak_ptr<const void> last_chunk_;  // The one that `hasher_` has begun.
  size_t tile_end_ = 0;
  // Bit k is set if the features of row k of the tile are not in `hasher_`.
  uint64_t slow_rows_ = 0;
  ArrowTile label_cells_;
  std::array<float, kTileRows> labels_ = {};
  std::string scratch_;
  CellValue::Digits key_digits_ = {};
};

void ArrowParser::ClassifyColumns() {
  if (std::exchange(classified_, true)) return;
  for (uint32_t cell = 0; cell < chunk_->fields.size(); ++cell) {
    if (!IsFeature(layout_.columns[cell].role())) continue;
    const bool is_hashed = !options_.names && hasher_.Take(cell, Cells(cell));
    (is_hashed ? hashed_ : others_).push_back(cell);
  }
  is_all_hashed_ = others_.empty() && !reader_.time() &&
                   layout_.columns.size() == layout_.cells;
  only_labels_ = is_all_hashed_ && reader_.reads_only_labels() &&
                 layout_.keys.empty() && !layout_.spelling.has_missing();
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
    const ColumnRows rows = ParseColumns(left, batch);
    rows.AppendTo(options_.fields, features);
    if (rows.size() == 0) {
      AddRow(batch, features);
      ++line_;
    }
    left -= std::max<size_t>(rows.size(), 1);
  }
}

ColumnRows ArrowParser::ParseColumns(size_t max_rows, RowBatch& batch) {
  if (line_ == tile_end_) HashTile();
  const size_t first = line_ % kTileRows;
  const size_t rows = std::min(max_rows, tile_end_ - line_);
  size_t count = 0;
  while (is_all_hashed_ && count < rows && AddRowOfTile(batch)) ++count;
  return {&hasher_.features(), first, first + count};
}

bool ArrowParser::AddRowOfTile(RowBatch& batch) {
  Row row = {.line = line_};
  if ((slow_rows_ >> line_ % kTileRows & 1) != 0) return false;
  if (const float label = labels_[line_ % kTileRows]; !std::isnan(label)) {
    batch.rows.Add({.label = label, .line = line_});
  } else if (reader_.ReadTargets(*this, row, slice_.labels != nullptr) &&
             !ReadTargets(row, batch)) {
    reader_.AddRow(*this, row, batch);
  } else {
    return false;
  }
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
  slow_rows_ = hasher_.Hash(Index(), rows);
  ReadLabels(rows);
  tile_end_ = line_ + rows;
}

void ArrowParser::ReadLabels(size_t rows) {
  labels_.fill(kNoLabel);
  if (!only_labels_ || slice_.labels != nullptr || slice_.weights != nullptr ||
      slice_.base_margins != nullptr || slice_.groups != nullptr ||
      !Cells(*reader_.label()).Locate(Index(), rows, label_cells_) ||
      !label_cells_.values->is_number() ||
      std::countr_one(label_cells_.present) < static_cast<int>(rows))
    return;
  label_cells_.values->WithNumbers([&](const auto* items) {
    PrefetchNextTile(items + label_cells_.indices[0],
                     items + label_cells_.indices[0] + rows);
    for (size_t r = 0; r < rows; ++r) {
      const auto label = items[label_cells_.indices[r]];
      // A table needs no branch on the label, which is unpredictable.
      constexpr std::array<float, 3> kLabels = {kNoLabel, 0, 1};
      labels_[r] = kLabels[(label == 0) + 2 * (label == 1)];
    }
  });
}

bool ArrowParser::AddFeatures(size_t i, FeatureRows& features) {
  const auto add = [&](uint32_t cell) { return AddCell(cell, features); };
  if ((slow_rows_ >> i & 1) == 0) {
    hasher_.features().AppendRows(i, i + 1, options_.fields, features);
  } else if (!std::ranges::all_of(hashed_, add)) {
    return false;
  }
  return std::ranges::all_of(others_, add) && reader_.AddDerived(features);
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
