#include "io/tokens/libsvm_parser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "io/tokens/token_parser.h"

namespace ftrl {
namespace {

// Parses lines of this form:
//   [label] [qid:group] [field:]index:value ... [# comment]
class LibsvmParser final : public TokenParser {
 public:
  LibsvmParser(const FileLayout& layout, ParseOptions options,
               FieldTable& fields, bool has_fields)
      : TokenParser(layout, options, fields, NameRule::kVerbatim),
        has_fields_(has_fields) {}

 private:
  Outcome ParseLine(const uint32_t* mark, Row& row, RowBatch& batch,
                    FeatureRows& features) override {
    Tokens tokens = TokensAfter(mark);
    FeatureWriter writer(*this, features);
    bool blank = true;
    bool in_comment = false;
    // A comment may start anywhere, even in the middle of a token.
    const auto before_comment = [&](absl::string_view piece) {
      if (!has_comments()) return piece;
      for (size_t i = 0; i < piece.size(); ++i) {
        if (piece[i] != '#') continue;
        in_comment = true;
        return piece.substr(0, i);
      }
      return piece;
    };
    while (!tokens.at_end() && !in_comment) {
      if (!blank && only_field_ && !has_comments() &&
          tokens.separator() == ' ') {
        writer.AddValuedRun(*only_field_, [&](const auto& add) {
          tokens.TakePairs('0', '9', add);
        });
        writer.AddRun(*only_field_,
                      [&](const auto& add) { tokens.TakeIndicesOfOne(add); });
      }
      const absl::string_view first = before_comment(tokens.Next());
      const auto malformed = [&] {
        return Fail(tokens.ColumnOf(first),
                    absl::StrCat(Quoted(tokens.WithColons(first)), " is not ",
                                 has_fields_ ? "field:" : "",
                                 "index:value. Check --format"));
      };
      if (tokens.separator() == '|' && !in_comment) {
        return Fail(tokens.ColumnOf(first) + first.size(),
                    "the row has a |, as VW text does. Check --format");
      }
      if (tokens.separator() != ':' || in_comment) {
        if (first.empty()) continue;
        if (!blank) return malformed();
        const std::optional<float> label = ParseLabel(first);
        if (!label) return Fail(tokens.ColumnOf(first), WhyNotLabel(first));
        row.label = *label;
        blank = false;
        continue;
      }
      if (blank && needs_label_) {
        if (!ParseLabel(first)) return Fail(1, "the row has no label");
        return Fail(1,
                    absl::StrCat("the row has no label. ", kLabelWeightRemedy));
      }
      blank = false;
      absl::string_view field = first.substr(0, 0);
      absl::string_view name = first;
      absl::string_view text = before_comment(tokens.Next());
      if (first == "qid") {
        if (options_.ids) batch.groups.Set(batch.rows.size(), text);
        continue;
      }
      if (has_fields_) {
        if (tokens.separator() != ':' || in_comment) return malformed();
        field = first;
        name = text;
        text = before_comment(tokens.Next());
      }
      const bool has_extra = tokens.separator() > ' ' && !in_comment;
      if (first.empty() || name.empty() || has_extra) return malformed();
      const std::optional<float> value = tokens.ValueOf(text);
      if (!value) return Fail(tokens.ColumnOf(text), WhyNotValue(text));
      if (!has_fields_ && !only_field_) only_field_ = FindField(field);
      writer.Add(only_field_ ? *only_field_ : FindField(field), name, *value);
    }
    return blank ? Outcome::kBlank : Outcome::kRow;
  }

  const bool has_fields_;
  // LIBSVM has a single unnamed field, which is looked up at the first feature.
  std::optional<KnownField> only_field_;
};

auto WordsBeforeComment(absl::string_view line) {
  return absl::StrSplit(line.substr(0, line.find('#')),
                        absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
}

// Returns true if `line` has at least one feature, and each feature has exactly
// `colons` colons and ends with a number.
bool HasOnlyPairs(absl::string_view line, int colons) {
  if (absl::StrContains(line, '|')) return false;
  bool first = true;
  bool any = false;
  for (const absl::string_view word : WordsBeforeComment(line)) {
    if (std::exchange(first, false) && ParseNumber(word)) continue;
    if (absl::StartsWith(word, "qid:")) continue;
    if (std::count(word.begin(), word.end(), ':') != colons ||
        absl::StrContains(word, ',') ||
        !ParseNumber(word.substr(word.rfind(':') + 1)))
      return false;
    any = true;
  }
  return any;
}

}  // namespace

std::unique_ptr<Parser> MakeLibsvmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields) {
  return std::make_unique<LibsvmParser>(layout, options, fields, false);
}

std::unique_ptr<Parser> MakeLibffmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields) {
  return std::make_unique<LibsvmParser>(layout, options, fields, true);
}

Likelihood HasLabelWeights(absl::string_view lines) {
  std::array<bool, 2> labels = {};
  bool out_of_order = false;
  bool followed_by_next = false;
  bool weighted = false;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<absl::string_view> words = WordsBeforeComment(line);
    if (words.empty()) continue;
    const size_t colon = words[0].find(':');
    const double first = ParseNumber(words[0].substr(0, colon)).value_or(NAN);
    if (colon == absl::string_view::npos ||
        (first != 0 && std::abs(first) != 1))
      return Likelihood::kNo;
    labels[first > 0] = true;
    weighted |= ParseNumber(words[0].substr(colon + 1)) != 1;
    const absl::string_view next =
        words.size() > 1 ? words[1].substr(0, words[1].find(':')) : "";
    const double second = ParseNumber(next).value_or(NAN);
    out_of_order |= first < 0 || second == first || next == "qid";
    followed_by_next |= second == first + 1;
  }
  if (out_of_order || (labels[0] && labels[1] && weighted && !followed_by_next))
    return Likelihood::kYes;
  // Dense unlabeled rows also start with `0:` or `1:`, but the next index
  // follows.
  return (labels[0] || labels[1]) && weighted && !followed_by_next
             ? Likelihood::kMaybe
             : Likelihood::kNo;
}

bool LooksLikeLibsvm(absl::string_view line) { return HasOnlyPairs(line, 1); }
bool LooksLikeLibffm(absl::string_view line) { return HasOnlyPairs(line, 2); }

}  // namespace ftrl
