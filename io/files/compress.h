// In-memory compression and decompression of whole zstd frames, and compression
// of gzip members. For streaming input, see decompress.h.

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
#include "io/files/file_system.h"

namespace ftrl {

// Returns a newly created zstd `context`, or throws std::bad_alloc if it is
// null, as `new` would.
template <typename Context>
Context* Allocated(Context* context) {
  if (context == nullptr) throw std::bad_alloc();
  return context;
}

// Converts an error code of zstd's decoder to a status. Every error but a
// failed allocation is reported as damaged data.
absl::Status ZstdDecodingError(size_t code);

// Compresses zstd frames, reusing its memory between calls. Not thread-safe.
class FrameCompressor {
 public:
  enum class Tuning : uint8_t {
    kText,     // zstd's defaults, with its checksum.
    kColumns,  // Fast to write and to read: mostly entropy coding.
    kStored,   // Next to no compression, so reading is little more than a copy.
  };

  explicit FrameCompressor(Tuning tuning);

  // Appends one frame that holds the concatenated `parts` and records their
  // total size. Each part gets its own entropy tables.
  absl::Status Compress(std::span<const absl::string_view> parts,
                        std::string& out);

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
};

// Decompresses zstd frames, reusing its memory between calls. Not thread-safe.
class FrameDecompressor {
 public:
  // Replaces `out` with the content of one or more frames. Fails unless their
  // headers record sizes that add up to at most `limit` bytes.
  absl::Status Decompress(absl::string_view frames, size_t limit,
                          Buffer<char>& out);

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{
      Allocated(ZSTD_createDCtx()), ZSTD_freeDCtx};
};

// Appends one gzip member that holds `text`, which must be under 2 GiB.
absl::Status AppendGzipMember(absl::string_view text, std::string& out);

// Appends `text`, compressed according to the extension of `path`: with gzip
// for .gz or .gzip, with zstd for .zst or .zstd, and otherwise not at all.
absl::Status AppendAsNamed(absl::string_view path, absl::string_view text,
                           std::string& out);

// Writes to `file`, compressing the bytes if the extension of `path` asks for
// it. Both must outlive the sink.
class CompressingSink : public ByteSink {
 public:
  CompressingSink(absl::string_view path, ByteSink& file)
      : path_(path), file_(file) {}

  absl::Status Append(absl::string_view bytes) override {
    std::string encoded;
    const absl::Status status = AppendAsNamed(path_, bytes, encoded);
    return status.ok() ? file_.Append(encoded) : status;
  }

 private:
  const absl::string_view path_;
  ByteSink& file_;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_COMPRESS_H_
