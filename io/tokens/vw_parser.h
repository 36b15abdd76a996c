// The parser of Vowpal Wabbit text.

#ifndef FTRL_IO_TOKENS_VW_PARSER_H_
#define FTRL_IO_TOKENS_VW_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// `fields` must outlive the parser.
std::unique_ptr<Parser> MakeVwParser(const FileLayout& layout,
                                     ParseOptions options, FieldTable& fields);

bool LooksLikeVw(absl::string_view line);

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_VW_PARSER_H_
