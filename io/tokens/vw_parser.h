// Parsing and format detection for Vowpal Wabbit text.

#ifndef FTRL_IO_TOKENS_VW_PARSER_H_
#define FTRL_IO_TOKENS_VW_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// Returns a parser of VW text. `layout` and `fields` must outlive it.
std::unique_ptr<Parser> MakeVwParser(const FileLayout& layout,
                                     ParseOptions options, FieldTable& fields);

// Guesses from one line whether a file is VW text.
bool LooksLikeVw(absl::string_view line);

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_VW_PARSER_H_
