// The code shared by the parsers of Vowpal Wabbit, LIBSVM and libffm text,
// whose rows are lines of tokens. ScanTokens finds the separators ("marks"),
// Tokens iterates over the text between them, and TokenParser collects and
// hashes the features that a subclass finds in each line.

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

// Parses the values of all `name:value` pairs in the scanned lines together,
// when the first one is needed. Parsing them one at a time takes half of the
// run time on input where every feature has a value.
class TokenValues {
 public:
  // Switches to new lines. `text` and `marks` must stay valid until the next
  // call.
  void Start(const char* text, const Marks& marks) {
    text_ = text;
    marks_ = &marks;
    by_mark_.Clear();
  }

  // Returns a pointer to the value of the token after `mark`. The entries for
  // later marks follow it. An entry is nonzero only if its mark is a colon and
  // the next mark is not, and it then equals ParseValue's result. For an entry
  // of 0, the caller must use ParseValue.
  const float* After(const uint32_t* mark) {
    if (by_mark_.empty()) [[unlikely]]
      ParseAll();
    return &by_mark_[mark - marks_->offsets.data()];
  }

 private:
  void ParseAll();

  const char* text_ = nullptr;
  const Marks* marks_ = nullptr;
  ValueTokens tokens_;
  Buffer<float> values_;
  Buffer<float> by_mark_;
};

// An iterator over the tokens of one line, which are the pieces of text between
// separators. Copy it to look ahead.
class Tokens {
 public:
  Tokens(const char* text, const uint32_t* mark, TokenValues& values)
      : text_(text), mark_(mark), values_(&values), line_start_(*mark + 1) {}

  // Returns the next token, which may be empty. Requires !at_end().
  absl::string_view Next() {
    const uint32_t begin = *mark_ + 1;
    const uint32_t end = *++mark_;
    separator_ = text_[end];
    return {text_ + begin, end - begin};
  }

  // Returns the next token together with any that colons join to it.
  absl::string_view NextWithColons() { return WithColons(Next()); }
  // Extends `piece`, an earlier token, through the current one and any that
  // colons join to it.
  absl::string_view WithColons(absl::string_view piece) {
    while (separator_ == ':') Next();
    return {piece.data(), static_cast<size_t>(text_ + *mark_ - piece.data())};
  }

  // Consumes tokens as long as a space follows them, and calls `take(token)`
  // for each. This and the next two methods require that separator() is a
  // space.
  template <typename Take>
  [[gnu::always_inline]] void TakeWords(const Take& take) {
    for (size_t begin = *mark_ + 1, end = 0; text_[end = mark_[1]] == ' ';
         begin = end + 1, ++mark_)
      take(absl::string_view(text_ + begin, end - begin));
  }
  // Like TakeWords, for tokens that start with a digit and are followed by `:1`
  // and a space.
  template <typename Take>
  [[gnu::always_inline]] void TakeIndicesOfOne(const Take& take) {
    const auto one = LoadBytes<uint32_t>(":1 ");
    for (size_t begin = *mark_ + 1, end = 0;
         (LoadBytes<uint32_t>(text_ + (end = mark_[1])) & 0xFFFFFF) == one &&
         IsDigit(text_[begin]);
         begin = end + 3, mark_ += 2)
      take(absl::string_view(text_ + begin, end - begin));
  }

  // Like TakeWords, for `name:value` pairs, and calls `take(name, value)`.
  // Stops at a name whose first byte is outside [min_initial, max_initial], or
  // at a value that TokenValues did not parse.
  template <typename Take>
  [[gnu::always_inline]] void TakePairs(uint8_t min_initial,
                                        uint8_t max_initial, const Take& take) {
    if (text_[mark_[1]] != ':') return;
    const float* value = values_->After(mark_ + 1);
    // A nonzero value implies that its mark is a colon.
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

  // Returns ParseValue(piece), from TokenValues if possible. `piece` must be
  // the text from a colon to the current separator, without any comment.
  [[gnu::always_inline]] std::optional<float> ValueOf(
      absl::string_view piece) const {
    const bool is_one_piece = piece.data() == text_ + mark_[-1] + 1;
    const float quick =
        piece.size() > 1 && is_one_piece ? *values_->After(mark_ - 1) : 0;
    return quick != 0 ? quick : ParseValue(piece);
  }

  // Returns true if a tab comes before the next `|` or the end of the line.
  bool HasTabInHead() const {
    for (const uint32_t* mark = mark_ + 1;; ++mark) {
      const char separator = text_[*mark];
      if (separator == '|' || separator == '\n') return false;
      if (separator == '\t') return true;
    }
  }

  // Returns the separator after the token that was read last.
  char separator() const { return separator_; }
  bool at_end() const { return separator_ == '\n'; }

  // Returns the 1-based byte position of `piece` in its line.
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

// The base class of the token parsers. It checks the encoding and the limits,
// records bad rows and hashes feature names. Subclasses implement ParseLine.
class TokenParser : public TextParser {
 public:
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) final;

 protected:
  enum class Outcome : uint8_t { kRow, kBlank, kBad };

  // A cached entry of the FieldTable. `key` holds the bytes of a short name.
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

  // Parses the line after `mark` into `row`, and adds its features with a
  // FeatureWriter. To report an error, return the result of Fail.
  virtual Outcome ParseLine(const uint32_t* mark, Row& row, RowBatch& batch,
                            FeatureRows& features) = 0;

  Tokens TokensAfter(const uint32_t* mark) {
    return {rest_.data(), mark, values_};
  }

  // Records an error at byte position `column` of the line, and returns kBad.
  Outcome Fail(size_t column, std::string cause);

  // Returns the field called `name`, adding it if it is new. The result is
  // valid until the next call. Eight bytes must be readable at `name.data()`.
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

  // Adds the features of one line through pointers that can stay in registers.
  // Parse reserves room for one feature per separator, and hashes all names
  // together at its end. The destructor updates the sizes in `features`.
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

    // Adds a feature, unless its field is ignored or its value is 0. `name`
    // must stay valid until Parse returns, with 16 bytes readable from its
    // start.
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

    // A fast path for consecutive features of value 1. Calls `source(add)`,
    // which must call `add(name)` for each one. Empty names are skipped. If the
    // field is ignored or names are kept, `source` is not called, and the
    // caller must use Add instead.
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

    // Like AddRun, with `add(name, value)` for nonempty names and nonzero
    // values. It also does nothing unless a value was stored for the previous
    // feature, so that input whose values are all 1 stores none.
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
    size_t next_;  // Relative to `first_`.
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

  // Counts any new fields toward the run's limit, and returns false if the
  // limit is exceeded.
  bool CountFields();

  const FileLayout& layout_;
  FieldTable& fields_;
  size_t fields_counted_;
  const NameRule name_rule_;
  // A two-way cache in front of `fields_`, for names of up to seven bytes.
  std::array<KnownField, 513> short_fields_;
  KnownField long_field_;
  TokenMarks marks_;
  TokenValues values_;
  // The names and field seeds of the features that the current call of Parse
  // has added. `first_feature_` is the index of the first in FeatureRows.
  size_t first_feature_ = 0;
  TextSpans names_;
  Buffer<uint64_t> seeds_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_PARSER_H_
