#include "io/tokens/token_parser.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/text.h"

namespace ftrl {

void TokenParser::Parse(size_t most_rows, RowBatch& batch,
                        FeatureRows& features) {
  ScanTokens(rest_, most_rows, marks_);
  features.hashes.Room(marks_.offsets.size());
  features.fields.Room(marks_.offsets.size());
  const uint32_t* mark = marks_.offsets.data();
  for (const uint32_t last : marks_.line_ends) {
    const uint32_t begin = *mark + 1;
    const absl::string_view line =
        rest_.substr(begin, marks_.offsets[last] - begin);
    Row row = {.line = line_};
    Outcome outcome = Outcome::kBad;
    if (!marks_.ascii && !IsUtf8Text(line)) {
      fault_ = NotText();
    } else {
      outcome = ParseLine({rest_.data(), mark}, row, batch, features);
    }
    if (features.open_row_size() > kMaxRowFeatures) {
      outcome = Outcome::kBad;
      fault_ = {"", TooManyFeatures()};
    } else if (fields_.size() > kMaxFields) {
      outcome = Outcome::kBad;
      fault_ = {"",
                absl::StrCat("the input is past the limit of ",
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
  rest_.remove_prefix(marks_.bytes);
}

TokenParser::Outcome TokenParser::Fail(size_t column, std::string cause) {
  fault_ = {absl::StrCat("column ", column), std::move(cause)};
  return Outcome::kBad;
}

const TokenParser::KnownField& TokenParser::Remember(absl::string_view name,
                                                     uint64_t key,
                                                     KnownField& known) {
  const FieldTable::Field& field = fields_.Find(name);
  known = {key, field.seed, ShortNameHasher(field.seed), field.index,
           field.ignored};
  return known;
}

}  // namespace ftrl
