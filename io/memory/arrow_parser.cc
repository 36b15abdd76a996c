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
#include "io/rows/feature_columns.h"
#include "io/rows/feature_hash.h"
#include "io/rows/name_hasher.h"
#include "io/tables/cell_reader.h"

namespace ftrl {
namespace {

constexpr size_t kTileRows = BucketHasher::kMaxNumbers;

// Prefetches the bytes after a tile. A table can have more columns than the
// hardware prefetcher has streams.
void PrefetchNextTile(const void* begin, const void* end) {
  const auto* const next = static_cast<const char*>(end);
  const ptrdiff_t size =
      std::min<ptrdiff_t>(next - static_cast<const char*>(begin), 1024);
  for (ptrdiff_t at = 0; at < size + 64; at += 64)
    __builtin_prefetch(next + at, 0, 2);
}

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
  void HashCategories(size_t k, int64_t rows);
  void HashBuckets(size_t k, int64_t rows);
  // Points `names_` at the strings of the tile. Returns false if they are too
  // near the end of their buffer, since HashNames reads past short strings.
  template <typename Offset>
  bool LoadStrings(const ArrowValues& values, int64_t rows);
  uint64_t HashText(uint32_t cell, int64_t index);

  bool AddFeatures(size_t i, FeatureRows& features);
  bool AddCell(uint32_t cell, FeatureRows& features);
  bool AddList(uint32_t cell, FeatureRows& features);
  bool AddMap(uint32_t cell, FeatureRows& features);

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  std::vector<uint32_t> hashed_;  // The columns that are hashed by tile.
  std::vector<uint32_t> others_;  // The other feature columns.
  bool classified_ = false;
  uint64_t map_count_ = 0;
  // For each column, the number of the last map that had it as a key. This
  // detects repeated keys.
  std::vector<uint64_t> last_map_;

  const ArrowChunk* chunk_ = nullptr;
  size_t tile_end_ = 0;
  FeatureColumns tile_;
  TextSpans names_;
  Buffer<uint64_t> hashes_;  // One column of the tile.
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
      tile_.single_fields.Add(reader_.column(cell).field);
    } else if (IsFeature(role)) {
      others_.push_back(cell);
    }
  }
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
  for (size_t n = 0; n < max_rows && !done(); ++n, ++line_) {
    if (line_ == tile_end_) HashTile();
    const size_t i = line_ % kTileRows;
    Row row = {.line = line_};
    const bool has_valid_time = ReadTime();
    if (has_valid_time && !reader_.in_window()) {
      SkipOutsideWindow(batch, features);
      continue;
    }
    const bool valid =
        has_valid_time &&
        reader_.ReadTargets(*this, row, slice_.labels != nullptr) &&
        AddFeatures(i, features);
    if (std::optional<BadRow> fault =
            valid ? ReadTargets(row, batch) : reader_.fault()) {
      reader_.SetId(*this, batch);
      AddBadRow(*std::move(fault), batch, features);
      continue;
    }
    reader_.AddRow(*this, row, batch);
    features.EndRow();
  }
}

void ArrowParser::HashTile() {
  const size_t rows = std::min(kTileRows, slice_.end - slice_.begin - line_);
  tile_.Resize(rows);
  hashes_.Resize(rows);
  needs_slow_path_ = {};
  for (size_t k = 0; k < hashed_.size(); ++k) {
    if (reader_.column(hashed_[k]).role == Column::CATEGORY) {
      HashCategories(k, static_cast<int64_t>(rows));
    } else {
      HashBuckets(k, static_cast<int64_t>(rows));
    }
  }
  tile_end_ = line_ + rows;
}

uint64_t ArrowParser::HashText(uint32_t cell, int64_t index) {
  const absl::string_view name =
      reader_.CategoryName(cell, Cells(cell).Value(index, scratch_));
  return name.empty() ? 0 : HashFeature(reader_.column(cell).seed, name);
}

template <typename Offset>
bool ArrowParser::LoadStrings(const ArrowValues& values, int64_t rows) {
  const Offset* const offsets = values.Items<Offset>() + Index();
  const char* const text = static_cast<const char*>(values.array->buffers[2]);
  constexpr Offset kReadableBytes = 16;  // HashNames requires this many.
  const Offset text_end = values.Items<Offset>()[values.array->length];
  if (offsets[rows] > text_end - kReadableBytes) return false;
  PrefetchNextTile(offsets, offsets + rows);
  PrefetchNextTile(text + offsets[0], text + offsets[rows]);
  const uint64_t present = values.PresentBits(Index(), rows);
  names_.Resize(rows);
  for (int64_t r = 0; r < rows; ++r) {
    names_.starts[r] = text + offsets[r];
    names_.sizes[r] = (offsets[r + 1] - offsets[r]) & -(present >> r & 1);
  }
  return true;
}

void ArrowParser::HashCategories(size_t k, int64_t rows) {
  const uint32_t cell = hashed_[k];
  const ArrowValues values =
      Cells(cell).plain() != nullptr ? *Cells(cell).plain() : ArrowValues();
  if ((values.type == 'u' && LoadStrings<int32_t>(values, rows)) ||
      (values.type == 'U' && LoadStrings<int64_t>(values, rows))) {
    HashNames(names_, reader_.column(cell).seed, CellRule(layout_.spelling),
              hashes_.data());
  } else {
    for (int64_t r = 0; r < rows; ++r) hashes_[r] = HashText(cell, Index() + r);
  }
  tile_.SetSingles(k, hashes_.data());
}

void ArrowParser::HashBuckets(size_t k, int64_t rows) {
  const uint32_t cell = hashed_[k];
  const ArrowValues* const values = Cells(cell).plain();
  const int64_t first = Index();
  std::array<double, kTileRows> numbers;
  numbers.fill(NAN);
  if (values == nullptr || !values->is_number()) {
    for (int64_t r = 0; r < rows; ++r)
      needs_slow_path_[r] |=
          !Cells(cell).Value(first + r, scratch_).is_missing();
  } else {
    values->WithNumbers([&](const auto* items) {
      PrefetchNextTile(items + first, items + first + rows);
      for (uint64_t left = values->PresentBits(first, rows) &
                           (~uint64_t{0} >> (kTileRows - rows));
           left != 0; left &= left - 1) {
        const int r = std::countr_zero(left);
        const auto number = static_cast<double>(items[first + r]);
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
      return reader_.Fail(cell, "the vector's indices do not fit its values");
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
