#include "io/arrow_parser.h"

#include <cmath>

#include "io/cell_reader.h"
#include "io/feature_hash.h"
#include "io/limits.h"
#include "io/memory_rows.h"

namespace ftrl {
namespace {

// Hashes categories and buckets a column at a time, and does the rest by row.
class ArrowParser final : public MemoryParser {
 public:
  ArrowParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields);

  absl::Status Start(const Block& block) override {
    Begin(block);
    chunk_ = static_cast<const ArrowChunk*>(slice_.chunk.get());
    return absl::OkStatus();
  }
  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) override;

  // The text of a cell of the current row, until the next call.
  absl::string_view operator[](size_t cell) {
    return Cells(cell).Text(Index(), digits_);
  }

 private:
  const ArrowColumn& Cells(size_t cell) const { return *chunk_->columns[cell]; }
  int64_t Index() const {
    return chunk_->array.offset + static_cast<int64_t>(slice_.begin + line_);
  }

  // Write to every `hashed_.size()`th place from `out`; 0 is no feature.
  void HashColumn(uint32_t cell, int64_t rows, uint64_t* out);
  template <typename Offset>
  void HashStrings(uint32_t cell, int64_t rows, uint64_t* out);
  uint64_t HashText(uint32_t cell, int64_t index);

  bool AddFeatures(size_t i, FeatureRows& features);
  bool AddCell(uint32_t cell, FeatureRows& features);

  const FileLayout& layout_;
  const ParseOptions options_;
  CellReader reader_;
  std::vector<uint32_t> hashed_;
  Buffer<uint32_t> hashed_fields_;
  std::vector<uint32_t> others_;

  const ArrowChunk* chunk_ = nullptr;
  Buffer<uint64_t> hashes_;  // Of the next rows, row after row.
  Buffer<uint8_t> by_text_;  // Those of them that `hashes_` does not cover.
  ArrowColumn::Digits digits_ = {};
};

ArrowParser::ArrowParser(const FileLayout& layout, ParseOptions options,
                         FieldTable& fields)
    : layout_(layout), options_(options), reader_(layout, options, fields) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if ((role == Column::CATEGORY || role == Column::BUCKET) &&
        !options.names) {
      hashed_.push_back(cell);
      hashed_fields_.Add(reader_.column(cell).field);
    } else if (IsFeature(role)) {
      others_.push_back(cell);
    }
  }
}

void ArrowParser::Parse(size_t most_rows, RowBatch& batch,
                        FeatureRows& features) {
  const size_t rows = std::min(most_rows, slice_.end - slice_.begin - line_);
  hashes_.Resize(rows * hashed_.size());
  by_text_.Clear();
  by_text_.Fill(rows, 0);
  for (size_t k = 0; k < hashed_.size(); ++k)
    HashColumn(hashed_[k], static_cast<int64_t>(rows), &hashes_[k]);

  for (size_t i = 0; i < rows; ++i, ++line_) {
    Row row = {.line = line_};
    if (reader_.id()) batch.ids.Set(batch.rows.size(), (*this)[*reader_.id()]);
    if (!(slice_.labels != nullptr || reader_.ReadLabel(*this, row)) ||
        !reader_.ReadWeight(*this, row) || !AddFeatures(i, features)) {
      AddBadRow(reader_.fault(), batch, features);
    } else if (std::optional<BadRow> fault = ReadTargets(row)) {
      AddBadRow(*std::move(fault), batch, features);
    } else {
      for (size_t k = 0; k < layout_.keys.size(); ++k)
        reader_.SetKey(k, (*this)[layout_.keys[k].cell], batch);
      batch.rows.Add(row);
      features.EndRow();
    }
  }
}

uint64_t ArrowParser::HashText(uint32_t cell, int64_t index) {
  const absl::string_view text = Trim(Cells(cell).Text(index, digits_));
  return text.empty()
             ? 0
             : HashFeature(reader_.column(cell).seed, CanonicalCategory(text));
}

// Whether a cell is empty cannot be predicted, so that takes no branch.
template <typename Offset>
void ArrowParser::HashStrings(uint32_t cell, int64_t rows, uint64_t* out) {
  const ArrowValues values = *Cells(cell).plain();
  const int64_t first = Index();
  const size_t stride = hashed_.size();
  const Offset* const offsets = values.Items<Offset>() + first;
  const char* const text = static_cast<const char*>(values.array->buffers[2]);
  const Offset text_end = values.Items<Offset>()[values.array->length];
  const ShortNameHasher hasher(reader_.column(cell).seed);
  const bool near_end = offsets[rows] > text_end - 8;
  for (int64_t r = 0; r < rows; ++r) {
    const uint64_t size =
        (offsets[r + 1] - offsets[r]) & -Offset{!values.IsNull(first + r)};
    const uint64_t word = near_end ? 0 : LoadBytes<uint64_t>(text + offsets[r]);
    const auto last = static_cast<uint8_t>(word >> ((8 * size - 8) & 63));
    // These may need trimming, or be `True` or `731.0`.
    const bool has_point = ((word ^ 0x2E2E2E2E2E2E2E2E) - 0x0101010101010101) &
                           ~word & 0x8080808080808080;
    const bool unusual =
        (size - 4 > 4) | (static_cast<uint8_t>(word) <= ' ') | (last <= ' ') |
        ((size <= 5) & ((last | 0x20) == 'e')) | (has_point & (last == '0'));
    out[r * stride] = hasher(word, size) & -uint64_t{size != 0};
    if (unusual & (size != 0)) [[unlikely]]
      out[r * stride] = HashText(cell, first + r);
  }
}

void ArrowParser::HashColumn(uint32_t cell, int64_t rows, uint64_t* out) {
  const CellReader::FeatureColumn& column = reader_.column(cell);
  const ArrowValues* const values = Cells(cell).plain();
  const int64_t first = Index();
  const size_t stride = hashed_.size();
  if (column.role == Column::CATEGORY) {
    if (values != nullptr && values->type == 'u')
      return HashStrings<int32_t>(cell, rows, out);
    if (values != nullptr && values->type == 'U')
      return HashStrings<int64_t>(cell, rows, out);
    for (int64_t r = 0; r < rows; ++r)
      out[r * stride] = HashText(cell, first + r);
  } else if (values != nullptr && values->is_number()) {
    values->WithNumbers([&](const auto* numbers) {
      for (int64_t r = 0; r < rows; ++r) {
        const auto number = static_cast<double>(numbers[first + r]);
        const uint64_t present =
            -uint64_t{!values->IsNull(first + r) && !std::isnan(number)};
        const auto kept =
            std::bit_cast<double>(std::bit_cast<uint64_t>(number) & present);
        if (std::isinf(kept)) [[unlikely]] {
          by_text_[r] = 1;
        } else {
          out[r * stride] =
              reader_.hasher().HashBucket(cell, column.seed, kept) & present;
        }
      }
    });
  } else {
    for (int64_t r = 0; r < rows; ++r) {
      out[r * stride] = 0;
      by_text_[r] |= !Cells(cell).Text(first + r, digits_).empty();
    }
  }
}

bool ArrowParser::AddFeatures(size_t i, FeatureRows& features) {
  const auto add = [&](uint32_t cell) { return AddCell(cell, features); };
  if (by_text_[i] == 0) {
    AddNonzeroHashes(&hashes_[i * hashed_.size()],
                     options_.fields ? hashed_fields_.data() : nullptr,
                     hashed_.size(), features);
  } else if (!std::all_of(hashed_.begin(), hashed_.end(), add)) {
    return false;
  }
  return std::all_of(others_.begin(), others_.end(), add);
}

bool ArrowParser::AddCell(uint32_t cell, FeatureRows& features) {
  const ArrowColumn& cells = Cells(cell);
  const CellReader::FeatureColumn& column = reader_.column(cell);
  if (cells.is_list()) {
    const auto [begin, end] = cells.ItemsOf(Index());
    for (int64_t item = begin; item < end; ++item) {
      if (!reader_.AddItem(cell, cells.Text(item, digits_), features))
        return false;
    }
    return true;
  }
  const ArrowValues* const values = cells.plain();
  if (column.role == Column::NUMERIC && values != nullptr &&
      !values->is_text() && !values->IsNull(Index())) {
    const float value = values->type == 'b'
                            ? static_cast<float>(values->Bit(1, Index()))
                            : values->WithNumbers([&](const auto* numbers) {
                                return static_cast<float>(
                                    static_cast<double>(numbers[Index()]));
                              });
    if (std::abs(value) <= kMaxValue) {
      if (value != 0)
        features.Add(column.field, HashFeature(column.seed, ""), value);
      return true;
    }
  }
  return reader_.AddCell(cell, (*this)[cell], features);
}

}  // namespace

std::unique_ptr<Parser> MakeArrowParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields) {
  return std::make_unique<ArrowParser>(layout, options, fields);
}

}  // namespace ftrl
