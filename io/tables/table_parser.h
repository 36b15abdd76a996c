// The parser of CSV, TSV and Criteo text.

#ifndef FTRL_IO_TABLE_PARSER_H_
#define FTRL_IO_TABLE_PARSER_H_

#include <memory>

#include "io/parser.h"

namespace ftrl {

// `layout` must outlive the parser.
std::unique_ptr<Parser> MakeTableParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields);

}  // namespace ftrl

#endif  // FTRL_IO_TABLE_PARSER_H_
