#include "io/tokens/vw_parser.h"

#include <array>
#include <charconv>
#include <deque>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "io/tokens/token_parser.h"

namespace ftrl {
namespace {

// Parses lines of this form:
//   [label [importance [base]]] ['tag]|namespace[:scale] name[:value] ... |...
class VwParser final : public TokenParser {
 public:
  VwParser(const FileLayout& layout, ParseOptions options, FieldTable& fields)
      : TokenParser(layout, options, fields, NameRule::kToken),
        vw_compatible_(!layout.sums_unnamed_values) {}

 private:
  Outcome ParseLine(const uint32_t* mark, Row& row, RowBatch& batch,
                    FeatureRows& features) override {
    Tokens tokens = TokensAfter(mark);
    const Outcome outcome = ParseHead(tokens, row, batch);
    return outcome == Outcome::kRow ? ParseNamespaces(tokens, features)
                                    : outcome;
  }

  // Parses the part of the line before the first `|`.
  [[gnu::always_inline]] Outcome ParseHead(Tokens& tokens, Row& row,
                                           RowBatch& batch) {
    absl::string_view tag;
    int numbers = 0;
    if (tokens.HasTabInHead()) [[unlikely]]
      SkipKey(tokens);
    do {
      absl::string_view word = tokens.NextWithColons();
      if (word.empty()) continue;
      const size_t column = tokens.ColumnOf(word);
      if (!tag.empty() ||
          (numbers == 3 && word[0] != '\'' && tokens.separator() != '|')) {
        return Fail(
            column,
            absl::StrCat(Quoted(word),
                         " is unexpected: only a label, an importance, a base "
                         "margin and a tag may come before the first |"));
      }
      if (word[0] == '\'' || tokens.separator() == '|') {
        tag = absl::StripPrefix(word, "'");
        if (options_.ids) batch.ids.Set(batch.rows.size(), tag);
      } else if (numbers++ == 0) {
        const std::optional<float> label = ParseLabel(word);
        if (!label) return Fail(column, WhyNotLabel(word));
        row.label = *label;
      } else if (numbers == 2) {
        const std::optional<float> weight = ParseWeight(word);
        if (!weight) return Fail(column, WhyNotWeight(word));
        row.weight = *weight;
      } else {
        const std::optional<float> base = ParseValue(word);
        if (!base) return Fail(column, WhyNotValue(word));
        row.base_margin = *base;
      }
    } while (tokens.separator() != '|' && !tokens.at_end());
    if (tokens.at_end()) {
      if (numbers == 0 && tag.empty()) return Outcome::kBlank;
      if (numbers != 1) return Fail(1, "the row has no | before its features");
    }
    if (numbers > 0 || !needs_label_) return Outcome::kRow;
    if (!ParseLabel(tag)) return Fail(1, "the row has no label");
    return Fail(
        1,
        absl::StrCat(
            "the row has no label: ", Quoted(tag),
            " touches the |, which makes it a tag. Put a space between them"));
  }

  // Vowpal Wabbit ignores everything before a tab in the label section, such as
  // the key that Hadoop writes there. If no label follows the tab, it counts as
  // a space instead.
  static void SkipKey(Tokens& tokens) {
    Tokens rest = tokens;
    do {
      rest.Next();
    } while (rest.separator() != '\t');
    Tokens ahead = rest;
    absl::string_view word;
    do {
      word = ahead.NextWithColons();
    } while (word.empty() && ahead.separator() != '|' && !ahead.at_end());
    if (!word.empty() && word[0] != '\'' && ahead.separator() != '|')
      tokens = rest;
  }

  [[gnu::always_inline]] Outcome ParseNamespaces(Tokens tokens,
                                                 FeatureRows& features) {
    FeatureWriter writer(*this, features);
    while (!tokens.at_end()) {
      const KnownField& field = FindField(tokens.Next());
      float scale = 1;
      uint32_t unnamed = 0;
      if (tokens.separator() == ':') [[unlikely]] {
        const absl::string_view text = tokens.NextWithColons();
        const std::optional<float> value = ParseValue(text);
        if (!value) return Fail(tokens.ColumnOf(text), WhyNotValue(text));
        scale = *value;
      }
      while (tokens.separator() != '|' && !tokens.at_end()) {
        if (scale == 1 && tokens.separator() == ' ') {
          writer.AddValuedRun(
              field, [&](const auto& add) { tokens.TakePairs(0, 0xFF, add); });
          writer.AddRun(field, [&](const auto& add) { tokens.TakeWords(add); });
        }
        absl::string_view name = tokens.Next();
        float value = scale;
        if (tokens.separator() == ':') {
          const absl::string_view text = tokens.NextWithColons();
          if (const std::optional<float> number = tokens.ValueOf(text)) {
            value *= *number;
            if (name.empty() && unnamed++ > 0 && vw_compatible_) [[unlikely]]
              name = PositionName(unnamed - 1);
          } else if (text.empty() || ParseNumber(text)) {
            return Fail(tokens.ColumnOf(text), WhyNotValue(text));
          } else {
            name = tokens.WithColons(name);
            if (vw_compatible_) value = 1;
          }
        } else if (name.empty()) {
          continue;
        }
        writer.Add(field, name, value);
      }
    }
    return Outcome::kRow;
  }

  // Returns the feature name of an unnamed value. As in Vowpal Wabbit, the
  // second unnamed value of a namespace is the feature `1`.
  absl::string_view PositionName(uint32_t position) {
    while (positions_.size() <= position) {
      const size_t number = positions_.size();
      auto& digits = positions_.emplace_back();
      std::to_chars(digits.data(), &digits.back(), number);
    }
    return positions_[position].data();
  }

  const bool vw_compatible_;
  std::deque<std::array<char, 16>> positions_;  // Padded with NULs.
};

}  // namespace

std::unique_ptr<Parser> MakeVwParser(const FileLayout& layout,
                                     ParseOptions options, FieldTable& fields) {
  return std::make_unique<VwParser>(layout, options, fields);
}

bool LooksLikeVw(absl::string_view line) {
  const size_t bar = line.find('|');
  if (bar == absl::string_view::npos || !absl::StrContains(Trim(line), ' '))
    return false;
  const absl::string_view head = Trim(line.substr(0, bar));
  const absl::string_view word = head.substr(0, head.find(' '));
  return word.empty() || word[0] == '\'' || ParseNumber(word);
}

}  // namespace ftrl
