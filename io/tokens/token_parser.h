// The base of the parsers whose rows are lines of tokens: Vowpal Wabbit, LIBSVM
// and libffm.

#ifndef FTRL_IO_TOKENS_TOKEN_PARSER_H_
#define FTRL_IO_TOKENS_TOKEN_PARSER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "io/base/bytes.h"
#include "io/rows/feature_hash.h"
#include "io/rows/parser.h"
#include "io/rows/scan.h"

namespace ftrl {

// Steps through the pieces of one line that lie between separators.
class Tokens {
 public:
  Tokens(const char* text, const uint32_t* mark)
      : text_(text), mark_(mark), line_start_(*mark + 1) {}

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
  uint32_t line_start_;
  char separator_ = ' ';
};

class TokenParser : public TextParser {
 public:
  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) final;

 protected:
  enum class Outcome : uint8_t { kRow, kBlank, kBad };

  struct KnownField {
    uint64_t key = ~uint64_t{0};
    uint64_t seed = 0;
    ShortNameHasher short_names{0};
    uint32_t index = 0;
    bool ignored = false;
  };

  // `fields` must outlive the parser.
  TokenParser(const FileLayout& layout, ParseOptions options,
              FieldTable& fields)
      : needs_label_(layout.needs_label), options_(options), fields_(fields) {}

  // Sets `row` and adds its features. For kBad, it has called Fail.
  virtual Outcome ParseLine(Tokens tokens, Row& row, RowBatch& batch,
                            FeatureRows& features) = 0;

  Outcome Fail(size_t column, std::string cause);

  // Valid until the next call. Eight bytes from `name` must be readable.
  const KnownField& FindField(absl::string_view name) {
    if (name.size() > 7) [[unlikely]] {
      return Remember(name, 0, long_field_);
    }
    const uint64_t key = LoadBytes<uint64_t>(name.data()) &
                         ((uint64_t{1} << (8 * name.size())) - 1);
    KnownField* const pair = &short_fields_[key * 0x9E3779B97F4A7C15 >> 55];
    if (pair[0].key == key) return pair[0];
    if (pair[1].key == key) return pair[1];
    return Remember(name, key, pair[pair[0].key != KnownField().key]);
  }

  // Adds a line's features through pointers that stay in registers. There is
  // room for one at each separator.
  class FeatureWriter {
   public:
    FeatureWriter(FeatureRows& features, bool names)
        : features_(features),
          names_(names),
          next_(features.hashes.size()),
          hashes_(features.hashes.data()),
          fields_(features.fields.data()) {}
    FeatureWriter(const FeatureWriter&) = delete;
    FeatureWriter& operator=(const FeatureWriter&) = delete;
    ~FeatureWriter() {
      features_.fields.Keep(next_ - features_.hashes.size());
      features_.hashes.Keep(next_ - features_.hashes.size());
    }

    // Eight bytes from `name` must be readable.
    [[gnu::always_inline]] void Add(const KnownField& field,
                                    absl::string_view name, float value) {
      if (field.ignored) return;
      if (value != 1) {
        if (value == 0) return;
        features_.values.Fill(next_, 1);
        features_.values.Add(value);
      }
      if (names_) features_.names.Set(next_, name);
      const bool is_short = name.size() >= 4 && name.size() <= 8;
      hashes_[next_] =
          is_short
              ? field.short_names(LoadBytes<uint64_t>(name.data()), name.size())
              : HashFeature(field.seed, name);
      fields_[next_++] = field.index;
    }

   private:
    FeatureRows& features_;
    const bool names_;
    size_t next_;
    uint64_t* const hashes_;
    uint32_t* const fields_;
  };

  bool tidy() const { return marks_.tidy; }

  const bool needs_label_;
  const ParseOptions options_;

 private:
  const KnownField& Remember(absl::string_view name, uint64_t key,
                             KnownField& known);

  FieldTable& fields_;
  // A cache in front of `fields_`, keyed by the bytes of the name.
  std::array<KnownField, 513> short_fields_;
  KnownField long_field_;
  Marks marks_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_PARSER_H_
