// The parser of Arrow record batches. Each cell gives the same features as its
// text would in CSV.

#ifndef FTRL_IO_MEMORY_ARROW_PARSER_H_
#define FTRL_IO_MEMORY_ARROW_PARSER_H_

#include <memory>
#include <vector>

#include "io/memory/arrow_column.h"
#include "io/rows/block.h"
#include "io/rows/parser.h"

namespace ftrl {

// One record batch. MemorySlice::chunk points to this type for an Arrow table.
struct ArrowChunk {
  std::shared_ptr<const ArrowArray> owner;
  ArrowArray array;                // A shallow copy of `owner`.
  std::vector<ArrowField> fields;  // These are attached to `array`.
};

// `layout` must outlive the parser.
std::unique_ptr<Parser> MakeArrowParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields);

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_PARSER_H_
