// Undoes zstd or gzip, which are known by their magic bytes.

#ifndef FTRL_IO_FILES_DECOMPRESS_H_
#define FTRL_IO_FILES_DECOMPRESS_H_

#include <cstdint>
#include <memory>

#include "absl/strings/string_view.h"
#include "io/files/byte_source.h"

namespace ftrl {

enum class Compression : uint8_t { kNone, kZstd, kGzip };

// `head` is the start of a file; four bytes are enough.
Compression CompressionOf(absl::string_view head);

// The plain bytes of `raw`, compressed or not. Joined frames and members read
// as one stream; one that is cut short is an error.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DECOMPRESS_H_
