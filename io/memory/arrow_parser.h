// The parser of Arrow record batches. A cell has the features of its text in
// CSV.

#ifndef FTRL_IO_MEMORY_ARROW_PARSER_H_
#define FTRL_IO_MEMORY_ARROW_PARSER_H_

#include <memory>
#include <vector>

#include "io/memory/arrow_column.h"
#include "io/rows/block.h"
#include "io/rows/parser.h"

namespace ftrl {

// What the MemorySlice of an Arrow table holds.
struct ArrowChunk {
  Owned<ArrowArray> array;
  std::vector<ArrowField> fields;  // Attached to it.
};

// `layout` must outlive the parser.
std::unique_ptr<Parser> MakeArrowParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_PARSER_H_
