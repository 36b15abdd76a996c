#include "io/tables/cell_reader.h"

#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/limits.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

CellReader::CellReader(const FileLayout& layout, ParseOptions options,
                       FieldTable& fields)
    : layout_(layout), options_(options), fields_(fields) {
  for (const std::string& value : layout.folder_values)
    folder_text_.Append(value);
  size_t at = 0;
  for (const std::string& value : layout.folder_values) {
    derived_.push_back(View(folder_text_).substr(at, value.size()));
    at += value.size();
  }
  for (uint32_t cell = 0; cell < layout.columns.size(); ++cell) {
    const Column& column = layout.columns[cell];
    const Column::Role role = column.role();
    if (role == Column::LABEL) label_ = cell;
    if (role == Column::IMPRESSIONS) impressions_ = cell;
    if (role == Column::WEIGHT) weight_ = cell;
    if (role == Column::BASE_MARGIN) base_margin_ = cell;
    if (role == Column::TIME) time_ = cell;
    if (role == Column::ID && options.ids) id_ = cell;
    if (column.source() == Column::TIME_PART) {
      (absl::EndsWith(column.name(), TimePartName("", TimePart::kHour))
           ? hour_
           : weekday_) = derived_.size();
      derived_.emplace_back();
    }
    if (layout.names_columns) by_name_.try_emplace(column.name(), cell);
    AddColumn(column.name(), role, column.lenient());
  }
  if (time_) clock_.emplace(layout.time_zone);
}

void CellReader::AddColumn(const std::string& name, Column::Role role,
                           bool lenient) {
  FeatureColumn& column = columns_.emplace_back();
  column.role = role;
  column.lenient = lenient;
  // One such outlier would outweigh thousands of the small values around it.
  constexpr float kMaxLenientValue = 50;
  if (lenient) column.max_value = kMaxLenientValue;
  if (!IsFeature(role)) return;
  const FieldTable::Field& field = fields_.Find(name);
  column.field = field.index;
  column.seed = field.seed;
  if (role == Column::BUCKET)
    column.buckets = &buckets_.emplace_back(field.seed);
  const auto own = layout_.separators.find(name);
  if (own != layout_.separators.end()) column.separators = &own->second;
}

std::optional<uint32_t> CellReader::FindColumn(const std::string& name) {
  const auto known = by_name_.find(name);
  const bool is_late =
      known != by_name_.end() && known->second >= layout_.columns.size();
  if (!is_late && layout_.awaited) layout_.awaited->MarkSeen(name);
  if (known != by_name_.end()) return known->second;
  const std::optional<Column::Role> role =
      name.empty() ? Column::IGNORED : layout_.late_roles.Of(name);
  if (!role && layout_.is_request) {
    std::vector<std::string> names;
    names.reserve(layout_.columns.size());
    for (const Column& column : layout_.columns) names.push_back(column.name());
    fault_ = {"", absl::StrCat("the model has no column ", Quoted(name),
                               DidYouMean(name, names))};
  } else if (!role) {
    fault_ = {"", WhyNotExpected(name)};
  } else if (name.size() > kMaxKeyBytes) {
    fault_ = {"", KeyTooLong(name)};
  } else if (late_names_.size() >= kMaxFields || !layout_.AdmitsKey(name)) {
    fault_ = {"", TooManyKeys(), true};
  } else {
    const auto cell = static_cast<uint32_t>(columns_.size());
    by_name_.try_emplace(late_names_.emplace_back(name), cell);
    AddColumn(name, *role, layout_.late_lenient.Matches(name));
    return cell;
  }
  return std::nullopt;
}

std::optional<uint32_t> CellReader::FindCell(const std::string& name) {
  const std::optional<uint32_t> cell = FindColumn(name);
  if (!cell || *cell < layout_.cells || *cell >= layout_.columns.size())
    return cell;
  fault_ = {"", absl::StrCat("the key ", Quoted(name),
                             " is also the name of a column that comes from a "
                             "partition folder or from --time")};
  return std::nullopt;
}

bool CellReader::SetTime(const CellValue& value) {
  const absl::string_view text = Present(value);
  if (const std::optional<WrittenTime> time =
          layout_.time_format.Parse(text, last_minute_))
    return SetTime(*time);
  // pandas writes a missing time as "NaT".
  if (!columns_[*time_].lenient && !IsMissing(text) && text != "NaT")
    return Fail(*time_, layout_.time_format.WhyNot(text));
  return SetMissingTime();
}

bool CellReader::SetMissingTime() {
  SetTime(Timestamp());
  return !layout_.window.is_set() ||
         Fail(*time_, std::string(kNoTimeForWindow));
}

bool CellReader::SetTime(const WrittenTime& time) {
  if (!time.in_range()) {
    return columns_[*time_].lenient
               ? SetMissingTime()
               : Fail(*time_, "the time is outside the years 1 to 9999");
  }
  SetTime(clock_->Place(time));
  return true;
}

bool CellReader::RespellMarks(uint32_t cell, absl::string_view& text) {
  char* const out = respelled_.Room(text.size());
  const std::optional<size_t> size = layout_.spelling.Normalize(text, out);
  if (!size) return Fail(cell, layout_.spelling.WhyNot(text));
  text = {out, *size};
  return true;
}

bool CellReader::SetLabel(const CellValue& value, Row& row) {
  if (value.has_number() && (value.number() == 0 || value.number() == 1) &&
      !layout_.spelling.has_missing()) {
    row.label = value.number() == 1 ? 1 : 0;
    return true;
  }
  // A label is never an amount, so `$1` and `(1)` are not labels.
  absl::string_view text = Present(value);
  if (layout_.spelling.respells_numbers() && !Normalize(*label_, value, text))
    return false;
  const std::optional<float> label = ParseLabel(text);
  if (label) row.label = *label;
  return label || (!layout_.needs_label && IsMissing(text)) ||
         Fail(*label_, WhyNotLabel(text));
}

std::optional<double> CellReader::ReadCount(uint32_t cell,
                                            const CellValue& value) {
  absl::string_view text;
  if (!Normalize(cell, value, text)) return std::nullopt;
  const std::optional<double> count = ParseCount(text);
  if (!count) {
    Fail(cell, WhyNotCount(text));
  } else if (MayMarkThousands(text) && value.is_plain_text() &&
             !layout_.spelling.knows_mark()) {
    Fail(cell, absl::StrCat(Quoted(text), " may be ",
                            WithCommas(static_cast<uint64_t>(*count) * 1000),
                            " or ", *count,
                            ". Give --thousands . --decimal , for the first, "
                            "or --decimal . for the second"));
    return std::nullopt;
  }
  return count;
}

bool CellReader::SetCounts(double clicks, const CellValue& impressions,
                           Row& row) {
  const std::optional<double> count = ReadCount(*impressions_, impressions);
  return count && (row.SetCounts(clicks, *count) ||
                   Fail(*label_, std::string(kTooManyClicks)));
}

bool CellReader::SetWeight(const CellValue& value, Row& row) {
  absl::string_view text;
  if (!Normalize(*weight_, value, text)) return false;
  const std::optional<float> weight = ParseWeight(text);
  if (!weight) return FailOnNumber(*weight_, text, WhyNotWeight(text));
  row.weight = *weight;
  return true;
}

bool CellReader::SetBaseMargin(const CellValue& value, Row& row) {
  absl::string_view text;
  if (!Normalize(*base_margin_, value, text)) return false;
  const std::optional<float> margin = ParseValue(text);
  if (!margin)
    return FailOnNumber(*base_margin_, text,
                        "bad base margin: " + WhyNotValue(text));
  row.base_margin = *margin;
  return true;
}

bool CellReader::AddCell(uint32_t cell, const CellValue& value,
                         FeatureRows& features) {
  const Column::Role role = columns_[cell].role;
  if (role == Column::CATEGORY) return AddItem(cell, value, features);
  if (role != Column::MULTI) return AddNumber(cell, "", value, features);
  const absl::string_view text = Present(value, layout_.float32_exponents);
  if (const ByteSet* const separators = columns_[cell].separators) {
    for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
      while (end < text.size() && !separators->Contains(text[end])) ++end;
      if (end > begin &&
          !AddItem(cell, text.substr(begin, end - begin), features))
        return false;
    }
    return true;
  }
  for (const absl::string_view item :
       absl::StrSplit(text, layout_.multi_separator)) {
    if (!AddItem(cell, item, features)) return false;
  }
  return true;
}

bool CellReader::AddElement(uint32_t cell, size_t index, const CellValue& value,
                            FeatureRows& features) {
  if (features.open_row_size() >= kMaxRowFeatures)
    return Fail(cell, TooManyFeatures());
  return AddNumber(cell, absl::AlphaNum(index).Piece(), value, features);
}

bool CellReader::AddListItem(uint32_t cell, size_t index,
                             const CellValue& value, FeatureRows& features) {
  const Column::Role role = columns_[cell].role;
  if (role == Column::CATEGORY || role == Column::MULTI)
    return AddItem(cell, value, features);
  if (role == Column::NUMERIC) return AddElement(cell, index, value, features);
  return role == Column::IGNORED ||
         Fail(cell, "it holds a list, which does not fit its role");
}

bool CellReader::AddDerived(FeatureRows& features) {
  for (auto cell = static_cast<uint32_t>(layout_.cells);
       cell < layout_.columns.size(); ++cell) {
    if (IsFeature(columns_[cell].role) &&
        !AddCell(cell, derived(cell), features))
      return false;
  }
  return true;
}

bool CellReader::AddNumber(uint32_t cell, absl::string_view name,
                           const CellValue& value, FeatureRows& features) {
  double number = value.number();
  if (!value.has_number() || layout_.spelling.has_missing()) {
    absl::string_view text;
    if (!Normalize(cell, value, text))
      return AddNonNumber(cell, value, features);
    if (IsMissing(text)) return true;
    if (!value.has_number()) number = ParseNumber(text).value_or(NAN);
  }
  const FeatureColumn& column = columns_[cell];
  const auto rounded = static_cast<float>(number);
  const bool is_numeric = column.role == Column::NUMERIC;
  if (!(is_numeric ? std::abs(rounded) <= column.max_value
                   : std::isfinite(number))) [[unlikely]] {
    if (column.lenient && std::isfinite(rounded))
      return AddItem(cell,
                     CellValue::Literal(absl::StrCat(
                         name, name.empty() ? "" : ":", BucketName(rounded))),
                     features);
    return AddNonNumber(cell, value, features);
  }
  if (!is_numeric) {
    if (options_.names)
      features.names.Set(features.hashes.size(), BucketName(number));
    features.Add(column.field, column.buckets->Hash(number));
  } else if (rounded != 0) {
    if (options_.names && !name.empty())
      features.names.Set(features.hashes.size(), name);
    features.Add(column.field, HashFeature(column.seed, name), rounded);
  }
  return true;
}

bool CellReader::AddNonNumber(uint32_t cell, const CellValue& value,
                              FeatureRows& features) {
  absl::string_view text;
  const bool has_valid_marks = Normalize(cell, value, text);
  // A number with unexpected marks is never a category, since it shows that the
  // marks are wrong for the whole file. A category can have a bucket's name
  // only if it is text such as `2^3`, whose value lies in that bucket.
  if (columns_[cell].lenient &&
      ((has_valid_marks && ParseNumber(text)) || !IsNumberWithMarks(text)))
    return AddItem(cell, value, features);
  return has_valid_marks && FailOnNumber(cell, text, WhyNotValue(text));
}

bool CellReader::FailOnNumber(uint32_t cell, absl::string_view text,
                              std::string cause) {
  Fail(cell, std::move(cause));
  // Skipping `12,5` as a bad row would leave each `1.204` of the file a
  // thousand times too small.
  fault_.fatal = layout_.is_text && !layout_.names_columns &&
                 !layout_.is_request && !layout_.spelling.knows_mark() &&
                 MarkShownBy(text) == DecimalMark::kComma;
  return false;
}

void CellReader::SetKey(size_t k, const CellValue& value, RowBatch& batch) {
  batch.keys.resize(layout_.keys.size());
  const uint32_t cell = layout_.keys[k].cell;
  const absl::string_view text = Present(value);
  if (text.empty()) return;
  absl::string_view digits;
  if (columns_[cell].role == Column::BUCKET && Normalize(cell, value, digits)) {
    if (IsMissing(digits)) return;
    const double number =
        value.has_number() ? value.number() : ParseNumber(digits).value_or(NAN);
    if (std::isfinite(number))
      return batch.keys[k].Set(batch.rows.size(), BucketName(number));
  }
  batch.keys[k].Set(batch.rows.size(), CanonicalCategory(text));
}

bool CellReader::Fail(size_t cell, std::string cause) {
  const size_t listed = layout_.columns.size();
  const std::string name = Quoted(cell < listed ? layout_.columns[cell].name()
                                                : late_names_[cell - listed]);
  const bool has_position = cell < layout_.cells && !layout_.names_columns;
  fault_ = {has_position ? absl::StrCat("column ", cell + 1, " (", name, ")")
                         : "column " + name,
            std::move(cause)};
  return false;
}

}  // namespace ftrl
