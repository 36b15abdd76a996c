// Text in another encoding, as UTF-8.

#ifndef FTRL_IO_FILES_ENCODING_H_
#define FTRL_IO_FILES_ENCODING_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "io/files/byte_source.h"

namespace ftrl {

absl::Status CheckEncoding(const std::string& name);

// The text of `source`, which must outlive the result; null if `encoding` is
// UTF-8. A packed file passes through as it is.
std::unique_ptr<ByteSource> AsUtf8(ByteSource& source,
                                   const std::string& encoding);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_ENCODING_H_
