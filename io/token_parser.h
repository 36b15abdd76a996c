// The base of the parsers whose rows are lines of tokens: Vowpal Wabbit, LIBSVM
// and libffm.

#ifndef FTRL_IO_TOKEN_PARSER_H_
#define FTRL_IO_TOKEN_PARSER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "io/bytes.h"
#include "io/column_hasher.h"
#include "io/parser.h"
#include "io/scan.h"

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
    NameHasher hasher{0};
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
    KnownField& known = short_fields_[key * 0x9E3779B97F4A7C15 >> 55];
    return known.key == key ? known : Remember(name, key, known);
  }

  void AddFeature(const KnownField& field, absl::string_view name, float value,
                  FeatureRows& features) const {
    if (field.ignored || value == 0) return;
    if (options_.names) features.names.Set(features.hashes.size(), name);
    features.Add(field.index,
                 name.empty() ? HashFeature(fields_[field.index].seed, "")
                              : field.hasher(name),
                 value);
  }

  bool tidy() const { return marks_.tidy; }

  const bool needs_label_;
  const ParseOptions options_;

 private:
  const KnownField& Remember(absl::string_view name, uint64_t key,
                             KnownField& known);

  FieldTable& fields_;
  // A cache in front of `fields_`, keyed by the bytes of the name.
  std::array<KnownField, 512> short_fields_;
  KnownField long_field_;
  Marks marks_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TOKEN_PARSER_H_
