#include "trainer/row_scorer.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "io/feature_hash.h"
#include "io/limits.h"
#include "io/schema.h"
#include "io/status_macros.h"

namespace ftrl {
namespace {

FileLayout LayoutOf(const Schema& schema) {
  FileLayout layout;
  layout.columns = {schema.columns().begin(), schema.columns().end()};
  return layout;
}

// `lower` is in lower case. Names are short, so a loop beats a call.
bool SameName(absl::string_view text, absl::string_view lower) {
  if (text.size() != lower.size()) return false;
  for (size_t i = text.size(); i-- > 0;) {
    if (absl::ascii_tolower(text[i]) != lower[i]) return false;
  }
  return true;
}

}  // namespace

RowScorer::RowScorer(Scorer scorer)
    : scorer_(std::move(scorer)),
      layout_(LayoutOf(scorer_.schema())),
      fields_(GlobList(scorer_.schema().ignored_fields())),
      columns_(layout_, {}, fields_),
      crosser_(scorer_.shared_schema(), fields_),
      slotter_(scorer_.bits()) {
  // Rows with every column, with and without repeats, grow all the buffers now.
  std::vector<Triple> widest;
  for (const Column& column : layout_.columns) {
    cells_[column.name()] = static_cast<uint32_t>(names_.size());
    names_.emplace_back(column.name());
    lowered_.reserve(column.name().size());
    const bool named =
        column.role() == Column::CATEGORY || column.role() == Column::MULTI;
    widest.push_back({column.name(), named ? "a" : "", 2});
  }
  Score(widest).IgnoreError();
  const std::vector<Triple> once = widest;
  widest.insert(widest.end(), once.begin(), once.end());
  Score(widest).IgnoreError();
}

void RowScorer::StartRow() {
  // Requests may bring new namespaces for ever.
  constexpr size_t kMostKeptFields = size_t{1} << 14;
  constexpr size_t kMostKeptBytes = size_t{1} << 20;
  if (names_.empty() && (fields_.size() > kMostKeptFields ||
                         fields_.name_bytes() > kMostKeptBytes)) {
    fields_.Clear();
    crosser_.ForgetFields();
  }
  fields_before_row_ = fields_.size();
  features_.Clear();
  next_cell_ = 0;
}

inline void RowScorer::Keep(uint32_t field, uint64_t hash, float value) {
  scorer_.Prefetch(hash);
  features_.Add(field, hash, value);
}

inline uint32_t RowScorer::FindCell(absl::string_view field) {
  // Callers mostly keep the order of the columns, and leave out a few.
  for (uint32_t cell = next_cell_;
       cell < std::min<size_t>(next_cell_ + 3, names_.size()); ++cell) {
    if (SameName(field, names_[cell])) return cell;
  }
  return LookUpCell(field);
}

uint32_t RowScorer::LookUpCell(absl::string_view field) {
  field = Trim(field);
  lowered_.assign(field.data(), field.size());
  absl::AsciiStrToLower(&lowered_);
  const auto found = cells_.find(lowered_);
  return found == cells_.end() ? kNoCell : found->second;
}

bool RowScorer::Add(const Triple& triple) {
  CellReader::FeatureColumn column;
  uint32_t cell = kNoCell;
  if (names_.empty()) {
    if (fields_.size() - fields_before_row_ > kMaxFields) return false;
    const FieldTable::Field& field = fields_.Find(triple.field);
    column = {field.ignored         ? Column::IGNORED
              : triple.name.empty() ? Column::NUMERIC
                                    : Column::CATEGORY,
              field.index, field.seed};
  } else {
    cell = FindCell(triple.field);
    if (cell == kNoCell) return false;
    next_cell_ = cell + 1;
    column = columns_.column(cell);
  }
  if (column.role == Column::IGNORED || std::isnan(triple.value)) return true;
  if (column.role == Column::BUCKET) {
    if (!triple.name.empty() || std::isinf(triple.value)) return false;
    Keep(column.field,
         columns_.hasher().HashBucket(cell, column.seed, triple.value), 1);
    return true;
  }
  const auto value = static_cast<float>(triple.value);
  const absl::string_view name = Trim(triple.name);
  const bool numeric = column.role == Column::NUMERIC;
  if (std::abs(value) > kMaxValue || (numeric && !name.empty())) return false;
  if (value == 0 || (!numeric && name.empty())) return true;
  Keep(column.field,
       HashFeature(column.seed, numeric ? "" : CanonicalCategory(name)), value);
  return true;
}

absl::Status RowScorer::Refusal(const Triple& triple) {
  if (fields_.size() - fields_before_row_ > kMaxFields)
    return DataError("the row is past the limit of ",
                     Counted(kMaxFields, "field"));
  if (!names_.empty() && FindCell(triple.field) == kNoCell) {
    return DataError("the model has no column ", Quoted(triple.field),
                     DidYouMean(triple.field, ColumnNames(scorer_.schema())));
  }
  return DataError("the field ", Quoted(triple.field), ": ",
                   std::abs(triple.value) > kMaxValue
                       ? WhyNotValue(absl::StrCat(triple.value))
                       : "it holds numbers, so give the number as the value, "
                         "with an empty name");
}

absl::StatusOr<Margin> RowScorer::Finish() {
  if (features_.open_row_size() > kMaxRowFeatures)
    return DataError(TooManyFeatures());
  features_.EndRow();
  batch_.Clear();
  batch_.rows.Add({});
  const bool crosses = !scorer_.schema().crosses().empty();
  if (crosses)
    FTRL_RETURN_IF_ERROR(crosser_.Cross(features_, batch_, crossed_));
  FeatureRows& features = crosses ? crossed_ : features_;
  scorer_.Renumber(features);
  slots_.Clear();
  slotter_.Add(features, batch_, slots_);
  if (!batch_.bad_rows.empty())
    return DataError(batch_.bad_rows.begin()->second.cause);
  slots_.Seal();
  scorer_.Score(batch_.rows.data(), slots_, margins_, scratch_);
  return margins_[0];
}

}  // namespace ftrl
