// Converts input text from other character encodings to UTF-8, using iconv.

#ifndef FTRL_IO_FILES_ENCODING_H_
#define FTRL_IO_FILES_ENCODING_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "io/files/byte_source.h"

namespace ftrl {

// Returns a usage error unless `name` is a supported encoding.
absl::Status CheckEncoding(const std::string& name);

// Returns a source that converts `source` from `encoding` to UTF-8, or null if
// `encoding` is already UTF-8. `source` must outlive the result. A packed file
// passes through unchanged.
std::unique_ptr<ByteSource> AsUtf8(ByteSource& source,
                                   const std::string& encoding);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_ENCODING_H_
