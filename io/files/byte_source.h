// A stream of bytes that never makes its reader wait for long, so that a run on
// an idle pipe can still stop and take checkpoints.

#ifndef FTRL_IO_FILES_BYTE_SOURCE_H_
#define FTRL_IO_FILES_BYTE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

inline constexpr std::chrono::milliseconds kLongestWait(50);

// What vouches for the bytes of a stream.
enum class Origin : uint8_t {
  kFile,
  kPipe,        // Its end looks the same whether its writer finished or died.
  kCompressed,  // Damage may show only at the end of a frame.
};

enum class Flow : uint8_t {
  kData,  // Something was read.
  kIdle,  // Nothing came for a while, at most kLongestWait; try again.
  kEnd,   // The stream ended, whole.
};

// One thread at a time. Errors give the cause without the path.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Appends at most `max_bytes` bytes to `out`.
  virtual absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) = 0;

  // Moves to byte `offset` of the stream, if that needs no reading.
  virtual bool Seek(uint64_t /*offset*/) { return false; }

  // Known once something has been read.
  virtual Origin origin() const { return Origin::kFile; }

  // How far into the file on disk the bytes read so far reach.
  virtual uint64_t file_offset() const = 0;
};

// Moves up to `max_bytes` from the front of `from` to the end of `out`.
inline void MoveBytes(absl::string_view& from, size_t max_bytes,
                      Buffer<char>& out) {
  const absl::string_view bytes = from.substr(0, max_bytes);
  out.Append(bytes);
  from.remove_prefix(bytes.size());
}

}  // namespace ftrl

#endif  // FTRL_IO_FILES_BYTE_SOURCE_H_
