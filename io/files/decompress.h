// Streaming decompression of zstd, gzip, xz, bzip2 and zip input. The format is
// detected from the magic bytes, not from the file name.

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

// Detects the compression from the start of a file. Ten bytes are enough.
Compression CompressionOf(absl::string_view head);

// Returns a source of the decompressed bytes of `raw`; uncompressed data passes
// through. Concatenated frames or members are read as one stream, and a
// truncated one is an error. A zip file has its index at the end, so it is
// decompressed only if `path` gives its location on disk.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw,
                                       std::string path = "");

// Splits a regular zstd file for parallel decoding, without decoding it.
// Returns the offset of a frame that starts at most a few MiB after the frame
// at `begin`. Returns nullopt if that frame is large, is the last, or is not
// zstd; one decoder must then read the rest of the file and report any damage.
std::optional<uint64_t> EndOfSmallFrames(const InputFile& file, uint64_t begin);

// Returns a source of the single file inside the zip archive at `path`. Folders
// and hidden files, such as those that macOS adds, are ignored. If there is not
// exactly one file, the first Read returns an error that lists them.
std::unique_ptr<ByteSource> ReadZipFile(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DECOMPRESS_H_
