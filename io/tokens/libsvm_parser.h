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

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_LIBSVM_PARSER_H_
