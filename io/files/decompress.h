// Undoes zstd, gzip, xz, bzip2 or zip, which are known by their magic bytes.

#ifndef FTRL_IO_FILES_DECOMPRESS_H_
#define FTRL_IO_FILES_DECOMPRESS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "io/files/byte_source.h"

namespace ftrl {

enum class Compression : uint8_t { kNone, kZstd, kGzip, kXz, kBzip2, kZip };

// `head` is the start of a file; ten bytes are enough.
Compression CompressionOf(absl::string_view head);

// The plain bytes of `raw`, compressed or not. Joined frames and members read
// as one stream; one that is cut short is an error. A zip file is read from its
// end, so it is left as it is unless `path` says where it lies on disk.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw,
                                       std::string path = "");

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DECOMPRESS_H_
