// Parses the records of a packed file. io/packed.proto describes their
// contents.

#ifndef FTRL_IO_PACKED_PACKED_PARSER_H_
#define FTRL_IO_PACKED_PACKED_PARSER_H_

#include <memory>

#include "io/rows/parser.h"

namespace ftrl {

// Returns a parser for blocks that each hold one record, starting with a
// complete RecordHeader. `layout` and `fields` must outlive the parser. Start
// validates the whole record, so a damaged one gives an error and no rows.
std::unique_ptr<Parser> MakePackedParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields);

}  // namespace ftrl

#endif  // FTRL_IO_PACKED_PACKED_PARSER_H_
