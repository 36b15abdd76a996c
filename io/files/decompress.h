// Undoes zstd, gzip, xz, bzip2 or zip, which are known by their magic bytes.

#ifndef FTRL_IO_FILES_DECOMPRESS_H_
#define FTRL_IO_FILES_DECOMPRESS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "io/files/byte_source.h"
#include "io/files/input_file.h"

namespace ftrl {

enum class Compression : uint8_t { kNone, kZstd, kGzip, kXz, kBzip2, kZip };

// `head` is the start of a file; ten bytes are enough.
Compression CompressionOf(absl::string_view head);

// The plain bytes of `raw`, compressed or not. Joined frames and members read
// as one stream; one that is cut short is an error. A zip file is read from its
// end, so it is left as it is unless `path` says where it lies on disk.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw,
                                       std::string path = "");

// The end of a few MiB of whole frames from byte `begin` of a regular file,
// where another frame starts. Nothing if the frames are large, last or not
// zstd; a decoder then takes the rest of the file, and reports any damage.
std::optional<uint64_t> EndOfSmallFrames(const InputFile& file, uint64_t begin);

// Folders and hidden files, such as macOS adds, do not count. With any other
// number of files, the first Read gives an error that lists them.
std::unique_ptr<ByteSource> ReadZipFile(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DECOMPRESS_H_
