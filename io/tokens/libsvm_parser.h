// The parser of LIBSVM and libffm text.

#ifndef FTRL_IO_TOKENS_LIBSVM_PARSER_H_
#define FTRL_IO_TOKENS_LIBSVM_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// `fields` must outlive the parser.
std::unique_ptr<Parser> MakeLibsvmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

std::unique_ptr<Parser> MakeLibffmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

bool LooksLikeLibsvm(absl::string_view line);
bool LooksLikeLibffm(absl::string_view line);

enum class Likelihood : uint8_t { kNo, kPerhaps, kYes };

// Whether all of `lines` start with XGBoost's `label:weight`, which looks like
// a feature in a row that has no label.
Likelihood HasLabelWeights(absl::string_view lines);

inline constexpr absl::string_view kLabelWeightRemedy =
    "XGBoost's label:weight is not read: write the label alone, or use VW text "
    "or a table, which have weights";

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_LIBSVM_PARSER_H_
