// The base of the parsers whose rows are lines of tokens: Vowpal Wabbit, LIBSVM
// and libffm.

#ifndef FTRL_IO_TOKENS_TOKEN_PARSER_H_
#define FTRL_IO_TOKENS_TOKEN_PARSER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "io/base/bytes.h"
#include "io/base/text.h"
#include "io/rows/name_hasher.h"
#include "io/rows/numbers.h"
#include "io/rows/parser.h"
#include "io/rows/text_spans.h"
#include "io/tokens/token_scan.h"

namespace ftrl {

// The values of `name:value` in some lines, read all at once when the first is
// needed. One at a time, they take half of a run where every feature has one.
class TokenValues {
 public:
  // Both must last until the next call.
  void Start(const char* text, const Marks& marks) {
    text_ = text;
    marks_ = &marks;
    by_mark_.Clear();
  }

  // What ParseValue gives for the piece after `mark`, if that is a colon and
  // the next is none; or 0, which leaves the piece to ParseValue. Those of the
  // later marks follow it.
  const float* After(const uint32_t* mark) {
    if (by_mark_.empty()) [[unlikely]]
      ParseAll();
    return &by_mark_[mark - marks_->offsets.data()];
  }

 private:
  void ParseAll();

  const char* text_ = nullptr;
  const Marks* marks_ = nullptr;
  TextSpans pieces_;
  Buffer<uint32_t> mark_indices_;  // Of their marks.
  Buffer<float> values_;
  Buffer<float> by_mark_;
};

// Steps through the pieces of one line that lie between separators.
class Tokens {
 public:
  Tokens(const char* text, const uint32_t* mark, TokenValues& values)
      : text_(text), mark_(mark), values_(&values), line_start_(*mark + 1) {}

  // The next piece, which may be empty. Call it only before the line's end.
  absl::string_view Next() {
    const uint32_t begin = *mark_ + 1;
    const uint32_t end = *++mark_;
    separator_ = text_[end];
    return {text_ + begin, end - begin};
  }

  // The next piece, with those that are joined to it by colons.
  absl::string_view NextWithColons() { return WithColons(Next()); }
  absl::string_view WithColons(absl::string_view piece) {
    while (separator_ == ':') Next();
    return {piece.data(), static_cast<size_t>(text_ + *mark_ - piece.data())};
  }

  // Gives `take` the pieces from here on that a space follows. After a space.
  template <typename Take>
  [[gnu::always_inline]] void TakeWords(const Take& take) {
    for (size_t begin = *mark_ + 1, end = 0; text_[end = mark_[1]] == ' ';
         begin = end + 1, ++mark_)
      take(absl::string_view(text_ + begin, end - begin));
  }
  // The same for numbers that `:1` and a space follow.
  template <typename Take>
  [[gnu::always_inline]] void TakeIndicesOfOne(const Take& take) {
    const auto one = LoadBytes<uint32_t>(":1 ");
    for (size_t begin = *mark_ + 1, end = 0;
         (LoadBytes<uint32_t>(text_ + (end = mark_[1])) & 0xFFFFFF) == one &&
         IsDigit(text_[begin]);
         begin = end + 3, mark_ += 2)
      take(absl::string_view(text_ + begin, end - begin));
  }

  // The same for `name:value`, while the name starts with a byte from `least`
  // to `most` and the value is a quick one.
  template <typename Take>
  [[gnu::always_inline]] void TakePairs(uint8_t min_initial,
                                        uint8_t max_initial, const Take& take) {
    if (text_[mark_[1]] != ':') return;
    const float* value = values_->After(mark_ + 1);
    // A value that is not 0 follows a colon.
    for (size_t begin = *mark_ + 1; *value != 0; mark_ += 2, value += 2) {
      const size_t colon = mark_[1];
      const size_t end = mark_[2];
      const auto initial = static_cast<uint8_t>(text_[begin]);
      if (text_[end] != ' ' || colon == begin || initial < min_initial ||
          initial > max_initial)
        return;
      take(absl::string_view(text_ + begin, colon - begin), *value);
      begin = end + 1;
    }
  }

  // ParseValue, for all that lies between a colon and the last separator, less
  // any comment.
  [[gnu::always_inline]] std::optional<float> ValueOf(
      absl::string_view piece) const {
    const bool is_one_piece = piece.data() == text_ + mark_[-1] + 1;
    const float quick =
        piece.size() > 1 && is_one_piece ? *values_->After(mark_ - 1) : 0;
    return quick != 0 ? quick : ParseValue(piece);
  }

  // Whether a tab comes before the next `|` and the end of the line.
  bool HasTabInHead() const {
    for (const uint32_t* mark = mark_ + 1;; ++mark) {
      const char separator = text_[*mark];
      if (separator == '|' || separator == '\n') return false;
      if (separator == '\t') return true;
    }
  }

  // What follows the last piece.
  char separator() const { return separator_; }
  bool at_end() const { return separator_ == '\n'; }

  // The place of `piece` in its line, from 1.
  size_t ColumnOf(absl::string_view piece) const {
    return piece.data() - text_ - line_start_ + 1;
  }

 private:
  const char* text_;
  const uint32_t* mark_;
  TokenValues* values_;
  uint32_t line_start_;
  char separator_ = ' ';
};

class TokenParser : public TextParser {
 public:
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) final;

 protected:
  enum class Outcome : uint8_t { kRow, kBlank, kBad };

  struct KnownField {
    uint64_t key = ~uint64_t{0};
    uint64_t seed = 0;
    uint32_t index = 0;
    bool ignored = false;
  };

  // `layout` and `fields` must outlive the parser.
  TokenParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields, NameRule name_rule)
      : needs_label_(layout.needs_label),
        options_(options),
        layout_(layout),
        fields_(fields),
        fields_counted_(fields.size()),
        name_rule_(name_rule) {}

  // Sets `row` and adds the features of the line after `mark`. For kBad, it has
  // called Fail.
  virtual Outcome ParseLine(const uint32_t* mark, Row& row, RowBatch& batch,
                            FeatureRows& features) = 0;

  Tokens TokensAfter(const uint32_t* mark) {
    return {rest_.data(), mark, values_};
  }

  Outcome Fail(size_t column, std::string cause);

  // Valid until the next call. Eight bytes from `name` must be readable.
  const KnownField& FindField(absl::string_view name) {
    if (name.size() > 7) [[unlikely]]
      return CacheField(name, 0, long_field_);
    const uint64_t key = LoadBytes<uint64_t>(name.data()) &
                         ((uint64_t{1} << (8 * name.size())) - 1);
    KnownField* const pair = &short_fields_[key * 0x9E3779B97F4A7C15 >> 55];
    if (pair[0].key == key) return pair[0];
    if (pair[1].key == key) return pair[1];
    return CacheField(name, key, pair[pair[0].key != KnownField().key]);
  }

  // Adds a line's features through pointers that stay in registers. There is
  // room for one at each separator. They are hashed later, all at once.
  class FeatureWriter {
   public:
    FeatureWriter(TokenParser& parser, FeatureRows& features)
        : parser_(parser),
          features_(features),
          with_names_(parser.options_.names),
          first_(parser.first_feature_),
          next_(features.hashes.size() - first_),
          starts_(parser.names_.starts.data()),
          sizes_(parser.names_.sizes.data()),
          seeds_(parser.seeds_.data()),
          fields_(&features.fields[first_]) {}
    FeatureWriter(const FeatureWriter&) = delete;
    FeatureWriter& operator=(const FeatureWriter&) = delete;
    ~FeatureWriter() {
      features_.fields.Keep(first_ + next_ - features_.hashes.size());
      features_.hashes.Keep(first_ + next_ - features_.hashes.size());
    }

    // `name` must last until Parse returns, with 16 bytes readable.
    [[gnu::always_inline]] void Add(const KnownField& field,
                                    absl::string_view name, float value) {
      if (field.ignored) return;
      if (value != 1) {
        if (value == 0) return;
        features_.values.Fill(first_ + next_, 1);
        features_.values.Add(value);
      }
      if (with_names_) [[unlikely]]
        parser_.StoreName(first_ + next_, name, features_);
      starts_[next_] = name.data();
      sizes_[next_] = name.size();
      seeds_[next_] = field.seed;
      fields_[next_++] = field.index;
    }

    // Adds, with the value 1, the names that `source` gives to its argument,
    // but for empty ones. If that takes more than a few stores, it leaves them.
    template <typename Source>
    [[gnu::always_inline]] void AddRun(const KnownField& field,
                                       const Source& source) {
      if (field.ignored || with_names_) return;
      const uint64_t seed = field.seed;
      const uint32_t index = field.index;
      size_t next = next_;
      source([&](absl::string_view name) {
        if (name.empty()) [[unlikely]]
          return;
        starts_[next] = name.data();
        sizes_[next] = name.size();
        seeds_[next] = seed;
        fields_[next++] = index;
      });
      next_ = next;
    }

    // The same for names with values that are not 0. It also leaves them unless
    // the last feature had a value, so that rows of ones keep none.
    template <typename Source>
    [[gnu::always_inline]] void AddValuedRun(const KnownField& field,
                                             const Source& source) {
      Buffer<float>& values = features_.values;
      if (field.ignored || with_names_ || values.empty() ||
          values.size() != first_ + next_)
        return;
      float* value_at = values.Room(parser_.names_.size() - next_);
      AddRun(field, [&](const auto& add) {
        source([&](absl::string_view name, float value) {
          add(name);
          *value_at++ = value;
        });
      });
      values.Keep(value_at - values.end());
    }

   private:
    const TokenParser& parser_;
    FeatureRows& features_;
    const bool with_names_;
    const size_t first_;
    size_t next_;  // From `first_`.
    const char** const starts_;
    uint64_t* const sizes_;
    uint64_t* const seeds_;
    uint32_t* const fields_;
  };

  bool has_comments() const { return marks_.has_comments; }

  const bool needs_label_;
  const ParseOptions options_;

 private:
  const KnownField& CacheField(absl::string_view name, uint64_t key,
                               KnownField& known);

  void StoreName(size_t feature, absl::string_view name,
                 FeatureRows& features) const;

  // Returns false if the fields that are new put the run past its limit.
  bool CountFields();

  const FileLayout& layout_;
  FieldTable& fields_;
  size_t fields_counted_;
  const NameRule name_rule_;
  // A cache in front of `fields_`, keyed by the bytes of the name.
  std::array<KnownField, 513> short_fields_;
  KnownField long_field_;
  TokenMarks marks_;
  TokenValues values_;
  // The features of this call of Parse, from the first that it adds.
  size_t first_feature_ = 0;
  TextSpans names_;
  Buffer<uint64_t> seeds_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_PARSER_H_
