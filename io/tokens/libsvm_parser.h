// Parsing and format detection for LIBSVM and libffm text.

#ifndef FTRL_IO_TOKENS_LIBSVM_PARSER_H_
#define FTRL_IO_TOKENS_LIBSVM_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// These return a parser of `index:value` or of `field:index:value` features.
// `layout` and `fields` must outlive the parser.
std::unique_ptr<Parser> MakeLibsvmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

std::unique_ptr<Parser> MakeLibffmParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

// These guess the format of a file from one of its lines.
bool LooksLikeLibsvm(absl::string_view line);
bool LooksLikeLibffm(absl::string_view line);

enum class Likelihood : uint8_t { kNo, kMaybe, kYes };

// Estimates whether all of `lines` start with XGBoost's `label:weight`, which
// could otherwise be mistaken for the first feature of an unlabeled row.
Likelihood HasLabelWeights(absl::string_view lines);

inline constexpr absl::string_view kLabelWeightRemedy =
    "XGBoost's label:weight syntax is not supported. Write the label alone, or "
    "use VW text or a table, which have weights";

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_LIBSVM_PARSER_H_
