#include "io/table_parser.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/cells.h"
#include "io/column_hasher.h"
#include "io/limits.h"
#include "io/numbers.h"
#include "io/scan.h"
#include "io/text.h"

namespace ftrl {
namespace {

// Cell i lies after ends[i] and before ends[i + 1].
struct RowText {
  absl::string_view operator[](size_t i) const {
    const uint32_t begin = ends[i] + 1;
    return {text + begin, ends[i + 1] - begin};
  }

  const char* text;
  const uint32_t* ends;
  size_t cells;
};

template <typename Hasher>
struct FeatureColumn {
  uint32_t cell;
  uint32_t field;
  Hasher hasher;
};

class TableParser final : public TextParser {
 public:
  TableParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields);

  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) override;

 private:
  void ParseQuoted(size_t most_rows, RowBatch& batch, FeatureRows& features);
  template <bool kTidy, bool kDetail>
  void ParseMarked(RowBatch& batch, FeatureRows& features);

  // `kDetail` is whether fields or names are wanted.
  template <bool kTidy, bool kDetail>
  void AddRow(RowText cells, bool is_text, RowBatch& batch,
              FeatureRows& features);
  // These return false after setting `fault_`.
  bool ReadLabelAndWeight(RowText cells, Row& row);
  template <bool kTidy, bool kDetail>
  bool AddSingles(RowText cells, FeatureRows& features);
  bool AddNumbersAndLists(RowText cells, FeatureRows& features);
  bool Fail(size_t cell, std::string cause);

  bool IsHeader(RowText cells) const;

  const FileLayout& layout_;
  const ParseOptions options_;
  std::optional<uint32_t> label_, weight_, id_;
  std::vector<FeatureColumn<NameHasher>> categories_;
  std::vector<FeatureColumn<BucketHasher>> buckets_;
  std::vector<FeatureColumn<uint64_t>> numbers_;  // With the feature's hash.
  std::vector<FeatureColumn<uint64_t>> lists_;    // With the field's seed.
  Marks marks_;
  Cells quoted_;
  BadRow fault_;
};

TableParser::TableParser(const FileLayout& layout, ParseOptions options,
                         FieldTable& fields)
    : layout_(layout), options_(options) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if (role == Column::LABEL) label_ = cell;
    if (role == Column::WEIGHT) weight_ = cell;
    if (role == Column::ID && options.ids) id_ = cell;
    if (!IsFeature(role)) continue;
    const FieldTable::Field& field = fields.Find(layout.columns[cell].name());
    if (role == Column::CATEGORY) {
      categories_.push_back({cell, field.index, NameHasher(field.seed)});
    } else if (role == Column::BUCKET) {
      buckets_.push_back({cell, field.index, BucketHasher(field.seed)});
    } else if (role == Column::NUMERIC) {
      numbers_.push_back({cell, field.index, HashFeature(field.seed, "")});
    } else {
      lists_.push_back({cell, field.index, field.seed});
    }
  }
}

void TableParser::Parse(size_t most_rows, RowBatch& batch,
                        FeatureRows& features) {
  ScanTable(rest_, layout_.delimiter, most_rows, marks_);
  if (!marks_.tidy && layout_.quotes &&
      absl::StrContains(rest_.substr(0, marks_.bytes), '"')) {
    ParseQuoted(most_rows, batch, features);
  } else if (options_.fields || options_.names) {
    marks_.tidy ? ParseMarked<true, true>(batch, features)
                : ParseMarked<false, true>(batch, features);
  } else {
    marks_.tidy ? ParseMarked<true, false>(batch, features)
                : ParseMarked<false, false>(batch, features);
  }
}

void TableParser::ParseQuoted(size_t most_rows, RowBatch& batch,
                              FeatureRows& features) {
  for (size_t i = 0; i < most_rows && !done(); ++i) {
    const size_t bytes = quoted_.Split(rest_, layout_.delimiter, true);
    const bool spans_lines = quoted_.lines() > 1;
    const bool unclosed = quoted_.fault() == Cells::Fault::kUnclosedQuote;
    if (quoted_.fault() != Cells::Fault::kNone ||
        (spans_lines && quoted_.size() != layout_.columns.size())) {
      AddBadRow({"",
                 absl::StrCat(unclosed      ? "a quote is never closed"
                              : spans_lines ? "a quote runs into other rows"
                                            : "text follows a closing quote",
                              "; if quotes are plain text here, give "
                              "--no-quotes"),
                 unclosed || spans_lines},
                batch, features);
    } else {
      AddRow<false, true>({quoted_.text(), quoted_.ends(), quoted_.size()},
                          IsUtf8Text(rest_.substr(0, bytes)), batch, features);
    }
    line_ += quoted_.lines();
    rest_.remove_prefix(bytes);
  }
}

template <bool kTidy, bool kDetail>
void TableParser::ParseMarked(RowBatch& batch, FeatureRows& features) {
  const char* text = rest_.data();
  uint32_t* const offsets = marks_.offsets.data();
  uint32_t first = 0;
  for (const uint32_t last : marks_.line_ends) {
    const uint32_t begin = offsets[first] + 1;
    const uint32_t feed = offsets[last];
    if (feed > begin && text[feed - 1] == '\r') --offsets[last];
    const bool is_text =
        marks_.ascii || IsUtf8Text({text + begin, feed - begin});
    AddRow<kTidy, kDetail>({text, offsets + first, last - first}, is_text,
                           batch, features);
    offsets[last] = feed;
    first = last;
    ++line_;
  }
  rest_.remove_prefix(marks_.bytes);
}

template <bool kTidy, bool kDetail>
void TableParser::AddRow(RowText cells, bool is_text, RowBatch& batch,
                         FeatureRows& features) {
  size_t filled = 0;
  while (filled < cells.cells && Trim(cells[filled]).empty()) ++filled;
  if (filled == cells.cells) [[unlikely]] {
    batch.delimiter_only_rows += cells.cells > 1;
    return;
  }
  Row row = {.line = line_};
  if (!is_text) {
    fault_ = NotText();
  } else if (cells.cells != layout_.columns.size()) {
    fault_ = {"", absl::StrCat("the row has ", Counted(cells.cells, "cell"),
                               ", but the file has ",
                               Counted(layout_.columns.size(), "column"))};
  } else if (!label_ && IsHeader(cells)) {
    Fail(0, "");
  } else if (ReadLabelAndWeight(cells, row) &&
             AddSingles<kTidy, kDetail>(cells, features) &&
             ((numbers_.empty() && lists_.empty()) ||
              AddNumbersAndLists(cells, features))) {
    if (id_) batch.ids.Set(batch.rows.size(), cells[*id_]);
    batch.rows.Add(row);
    features.EndRow();
    return;
  }
  if (is_text && cells.cells == layout_.columns.size()) {
    if (IsHeader(cells)) {
      fault_ = {"",
                "the row repeats the header; name the files one by one "
                "instead of joining them"};
    } else if (id_) {
      batch.ids.Set(batch.rows.size(), cells[*id_]);
    }
  }
  AddBadRow(std::exchange(fault_, {}), batch, features);
}

bool TableParser::ReadLabelAndWeight(RowText cells, Row& row) {
  if (label_) {
    const absl::string_view text = Trim(cells[*label_]);
    if (const std::optional<float> label = ParseLabel(text)) {
      row.label = *label;
    } else if (layout_.needs_label || !IsMissing(text)) {
      return Fail(*label_, WhyNotLabel(text));
    }
  }
  if (weight_) {
    const absl::string_view text = Trim(cells[*weight_]);
    const std::optional<float> weight = ParseWeight(text);
    if (!weight) return Fail(*weight_, WhyNotWeight(text));
    row.weight = *weight;
  }
  return true;
}

// Each column's hash is written, and kept only if its cell is filled.
template <bool kTidy, bool kDetail>
bool TableParser::AddSingles(RowText cells, FeatureRows& features) {
  const size_t most = buckets_.size() + categories_.size();
  uint64_t* const hashes = features.hashes.Room(most);
  uint32_t* const fields = kDetail ? features.fields.Room(most) : nullptr;
  const bool names = kDetail && options_.names;
  size_t count = 0;
  for (const auto& column : buckets_) {
    const absl::string_view cell = cells[column.cell];
    if (!column.hasher.HashInteger(cell, hashes[count]) || names) [[unlikely]] {
      const absl::string_view text = Trim(cell);
      if (IsMissing(text)) continue;
      const std::optional<double> number = ParseNumber(text);
      if (!number || !std::isfinite(*number)) {
        return Fail(column.cell, WhyNotValue(text));
      }
      hashes[count] = column.hasher.Hash(*number);
      if (names) {
        features.names.Set(features.hashes.size() + count, BucketName(*number));
      }
    }
    if constexpr (kDetail) fields[count] = column.field;
    count += !cell.empty();
  }
  for (const auto& column : categories_) {
    absl::string_view name = cells[column.cell];
    if constexpr (!kTidy) name = TrimmedCategory(name);
    hashes[count] = column.hasher(name);
    if constexpr (kDetail) fields[count] = column.field;
    if (names) features.names.Set(features.hashes.size() + count, name);
    count += !name.empty();
  }
  features.hashes.Keep(count);
  if constexpr (kDetail) features.fields.Keep(count);
  return true;
}

bool TableParser::AddNumbersAndLists(RowText cells, FeatureRows& features) {
  for (const auto& column : numbers_) {
    const absl::string_view text = Trim(cells[column.cell]);
    if (IsMissing(text)) continue;
    const std::optional<float> value = ParseValue(text);
    if (!value) return Fail(column.cell, WhyNotValue(text));
    if (*value == 0) continue;
    if (options_.names) features.names.Set(features.hashes.size(), "");
    features.Add(column.field, column.hasher, *value);
  }
  for (const auto& column : lists_) {
    for (const absl::string_view item :
         absl::StrSplit(cells[column.cell], layout_.multi_separator)) {
      const absl::string_view name = TrimmedCategory(item);
      if (name.empty()) continue;
      if (features.open_row_size() == kMaxRowFeatures) {
        return Fail(column.cell, TooManyFeatures());
      }
      if (options_.names) features.names.Set(features.hashes.size(), name);
      features.Add(column.field, HashFeature(column.hasher, name));
    }
  }
  return true;
}

bool TableParser::Fail(size_t cell, std::string cause) {
  fault_ = {absl::StrCat("column ", cell + 1, " (",
                         Quoted(layout_.columns[cell].name()), ")"),
            std::move(cause)};
  return false;
}

bool TableParser::IsHeader(RowText cells) const {
  if (!layout_.has_header || cells.cells < 2) return false;
  // Backwards, since a byte-order mark may spoil the first cell.
  for (size_t i = cells.cells - 1; i > 0; --i) {
    if (!absl::EqualsIgnoreCase(Trim(cells[i]), layout_.columns[i].name())) {
      return false;
    }
  }
  return absl::EqualsIgnoreCase(
      Trim(absl::StripPrefix(cells[0], kByteOrderMark)),
      layout_.columns[0].name());
}

}  // namespace

std::unique_ptr<Parser> MakeTableParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields) {
  return std::make_unique<TableParser>(layout, options, fields);
}

}  // namespace ftrl
