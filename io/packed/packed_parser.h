// The parser of the records of a packed file.

#ifndef FTRL_IO_PACKED_PACKED_PARSER_H_
#define FTRL_IO_PACKED_PACKED_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// `fields` must outlive the parser. Start checks the whole record, so a damaged
// one gives no rows.
std::unique_ptr<Parser> MakePackedParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

}  // namespace ftrl

#endif  // FTRL_IO_PACKED_PACKED_PARSER_H_
