// Whole zstd frames and gzip members, in memory.

#ifndef FTRL_IO_FILES_COMPRESS_H_
#define FTRL_IO_FILES_COMPRESS_H_

#include <zstd.h>

#include <memory>
#include <new>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// zstd gives a null context where `new` would throw.
template <typename Context>
Context* Allocated(Context* context) {
  if (context == nullptr) throw std::bad_alloc();
  return context;
}

// For an error code of zstd's decoder: damage, unless memory ran out.
absl::Status ZstdDecodingError(size_t code);

// Keeps its work space between calls. One thread at a time.
class FrameCompressor {
 public:
  enum class Tuning : uint8_t {
    kText,     // zstd's defaults, with its checksum.
    kColumns,  // Fast to write and to read: mostly entropy coding.
  };

  explicit FrameCompressor(Tuning tuning);

  // Appends one frame that holds `parts` joined, and states its size. Each part
  // gets its own entropy tables.
  absl::Status Compress(std::span<const absl::string_view> parts,
                        std::string& out);

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
};

// Keeps its work space between calls. One thread at a time.
class FrameDecompressor {
 public:
  // Replaces `out` with the content of one frame that states a size of at most
  // `limit` bytes.
  absl::Status Decompress(absl::string_view frame, size_t limit,
                          Buffer<char>& out);

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{
      Allocated(ZSTD_createDCtx()), ZSTD_freeDCtx};
};

// Appends one gzip member that holds `text`, which is under 2 GiB.
absl::Status AppendGzipMember(absl::string_view text, std::string& out);

// Appends `text` as a file of that name should hold it: as a member if it ends
// in .gz or .gzip, a frame if in .zst or .zstd, and otherwise as it is.
absl::Status AppendAsNamed(absl::string_view path, absl::string_view text,
                           std::string& out);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_COMPRESS_H_
