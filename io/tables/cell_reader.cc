#include "io/tables/cell_reader.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/limits.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

CellReader::CellReader(const FileLayout& layout, ParseOptions options,
                       FieldTable& fields)
    : layout_(layout), names_(options.names), columns_(layout.columns.size()) {
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if (role == Column::LABEL) label_ = cell;
    if (role == Column::IMPRESSIONS) impressions_ = cell;
    if (role == Column::WEIGHT) weight_ = cell;
    if (role == Column::ID && options.ids) id_ = cell;
    if (!IsFeature(role)) continue;
    const FieldTable::Field& field = fields.Find(layout.columns[cell].name());
    columns_[cell] = {role, field.index, field.seed};
    if (role == Column::BUCKET)
      columns_[cell].buckets = &buckets_.emplace_back(field.seed);
  }
}

std::optional<double> CellReader::ReadCount(uint32_t cell,
                                            absl::string_view text) {
  const std::optional<double> count = ParseCount(text);
  if (!count) Fail(cell, WhyNotCount(text));
  return count;
}

bool CellReader::SetCounts(double clicks, absl::string_view shown, Row& row) {
  const std::optional<double> count = ReadCount(*impressions_, shown);
  return count && (row.SetCounts(clicks, *count) ||
                   Fail(*label_, std::string(kTooManyClicks)));
}

bool CellReader::SetWeight(absl::string_view text, Row& row) {
  const std::optional<float> weight = ParseWeight(text);
  if (!weight) return Fail(*weight_, WhyNotWeight(text));
  row.weight = *weight;
  return true;
}

bool CellReader::AddCell(uint32_t cell, absl::string_view text,
                         FeatureRows& features) {
  const Column::Role role = columns_[cell].role;
  if (role == Column::CATEGORY) return AddItem(cell, text, features);
  if (role != Column::MULTI) return AddNumber(cell, Trim(text), features);
  for (const absl::string_view item :
       absl::StrSplit(Trim(text), layout_.multi_separator)) {
    if (!AddItem(cell, item, features)) return false;
  }
  return true;
}

bool CellReader::AddItem(uint32_t cell, absl::string_view text,
                         FeatureRows& features) {
  text = Trim(text);
  if (text.empty()) return true;
  if (features.open_row_size() >= kMaxRowFeatures)
    return Fail(cell, TooManyFeatures());
  const absl::string_view name = CanonicalCategory(text);
  if (names_) features.names.Set(features.hashes.size(), name);
  features.Add(columns_[cell].field, HashFeature(columns_[cell].seed, name));
  return true;
}

bool CellReader::AddNumber(uint32_t cell, absl::string_view text,
                           FeatureRows& features) {
  if (IsMissing(text)) return true;
  const FeatureColumn& column = columns_[cell];
  if (column.role == Column::NUMERIC) {
    const std::optional<float> value = ParseValue(text);
    if (!value) return Fail(cell, WhyNotValue(text));
    if (*value != 0)
      features.Add(column.field, HashFeature(column.seed, ""), *value);
    return true;
  }
  const std::optional<double> number = ParseNumber(text);
  if (!number || !std::isfinite(*number)) return Fail(cell, WhyNotValue(text));
  if (names_) features.names.Set(features.hashes.size(), BucketName(*number));
  features.Add(column.field, column.buckets->Hash(*number));
  return true;
}

void CellReader::SetKey(size_t k, absl::string_view text,
                        RowBatch& batch) const {
  batch.keys.resize(layout_.keys.size());
  text = Trim(text);
  if (text.empty()) return;
  if (columns_[layout_.keys[k].cell].role != Column::BUCKET) {
    batch.keys[k].Set(batch.rows.size(), CanonicalCategory(text));
  } else if (!IsMissing(text)) {
    batch.keys[k].Set(batch.rows.size(),
                      BucketName(ParseNumber(text).value_or(0)));
  }
}

bool CellReader::Fail(size_t cell, std::string cause) {
  fault_ = {absl::StrCat("column ", cell + 1, " (",
                         Quoted(layout_.columns[cell].name()), ")"),
            std::move(cause)};
  return false;
}

}  // namespace ftrl
