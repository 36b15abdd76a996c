#include "io/tokens/token_parser.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/text.h"
#include "io/rows/decimals.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

void TokenValues::ParseAll() {
  FindValues(text_, *marks_, tokens_);
  const size_t count = tokens_.texts.size();
  const uint32_t* const places = tokens_.mark_indices.data();
  float* const values = values_.Room(count);
  ParseValues(tokens_.texts, values);
  by_mark_.Fill(marks_->line_ends.back() + 2, 0);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) by_mark_[places[i]] = values[i];
}

void TokenParser::Parse(size_t max_rows, RowBatch& batch,
                        FeatureRows& features) {
  ScanTokens(rest_, max_rows, marks_);
  values_.Start(rest_.data(), marks_);
  features.hashes.Room(marks_.offsets.size());
  features.fields.Room(marks_.offsets.size());
  first_feature_ = features.hashes.size();
  names_.Resize(marks_.offsets.size());
  seeds_.Resize(marks_.offsets.size());
  const bool all_text =
      marks_.ascii || IsUtf8Text(rest_.substr(0, marks_.bytes));
  const uint32_t* mark = marks_.offsets.data();
  for (const uint32_t last : marks_.line_ends) {
    const uint32_t begin = *mark + 1;
    const absl::string_view line =
        rest_.substr(begin, marks_.offsets[last] - begin);
    Row row = {.line = line_};
    Outcome outcome = Outcome::kBad;
    if (!all_text && !IsUtf8Text(line)) {
      fault_ = NotText(line);
    } else {
      outcome = ParseLine(mark, row, batch, features);
    }
    if (features.open_row_size() > kMaxRowFeatures) {
      outcome = Outcome::kBad;
      fault_ = {"", TooManyFeatures()};
    } else if (fields_.size() > fields_counted_ && !CountFields()) {
      outcome = Outcome::kBad;
      fault_ = {"",
                absl::StrCat("the input exceeds the limit of ",
                             Counted(kMaxFields, "field")),
                true};
    }
    if (outcome == Outcome::kRow) {
      batch.rows.Add(row);
      features.EndRow();
    } else if (outcome == Outcome::kBad) {
      AddBadRow(std::exchange(fault_, {}), batch, features);
    }
    mark = &marks_.offsets[last];
    ++line_;
  }
  names_.Resize(features.hashes.size() - first_feature_);
  HashNames(names_, seeds_, name_rule_, &features.hashes[first_feature_]);
  rest_.remove_prefix(marks_.bytes);
}

void TokenParser::StoreName(size_t feature, absl::string_view name,
                            FeatureRows& features) const {
  const bool verbatim = name.empty() || name_rule_ == NameRule::kVerbatim;
  features.names.Set(feature, verbatim ? name : CanonicalCategory(name));
}

bool TokenParser::CountFields() {
  for (; fields_counted_ < fields_.size(); ++fields_counted_) {
    if (!layout_.AdmitsKey(fields_[fields_counted_].name)) return false;
  }
  return fields_.size() <= kMaxFields;
}

TokenParser::Outcome TokenParser::Fail(size_t column, std::string cause) {
  fault_ = {absl::StrCat("column ", column), std::move(cause)};
  return Outcome::kBad;
}

const TokenParser::KnownField& TokenParser::CacheField(absl::string_view name,
                                                       uint64_t key,
                                                       KnownField& known) {
  const FieldTable::Field& field = fields_.Find(name);
  known = {key, field.seed, field.index, field.ignored};
  return known;
}

}  // namespace ftrl
