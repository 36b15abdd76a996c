// Finds where zstd frames end without decoding them (RFC 8878, section 3.1).

#ifndef FTRL_IO_FILES_ZSTD_FRAMES_H_
#define FTRL_IO_FILES_ZSTD_FRAMES_H_

#include <cstdint>
#include <optional>

#include "io/files/input_file.h"

namespace ftrl {

// The end of a few MiB of whole frames from byte `begin` of a regular file,
// where another frame starts. Nothing if the frames are large, last or not
// zstd; a decoder then takes the rest of the file, and reports any damage.
std::optional<uint64_t> EndOfSmallFrames(const InputFile& file, uint64_t begin);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_ZSTD_FRAMES_H_
