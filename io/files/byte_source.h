// The interface for reading a stream of bytes. A read never blocks for long, so
// that a run on an idle pipe can still stop and write checkpoints.

#ifndef FTRL_IO_FILES_BYTE_SOURCE_H_
#define FTRL_IO_FILES_BYTE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// The maximum time that a read waits for data.
inline constexpr std::chrono::milliseconds kMaxWait(50);

// Where a stream comes from, which determines how truncation and damage show.
enum class Origin : uint8_t {
  kFile,
  kPipe,        // It ends the same way whether the writer finished or died.
  kCompressed,  // Damage may show only at the end of a frame.
};

// The outcome of a read that did not fail.
enum class Flow : uint8_t {
  kData,  // Something was read.
  kIdle,  // No data arrived in time; try again.
  kEnd,   // The stream ended normally.
};

// A stream of bytes. Not thread-safe. Error messages do not include the path.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Appends at most `max_bytes` bytes to `out`.
  virtual absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) = 0;

  // Moves to byte `offset` of the stream. Returns false, and stays where it is,
  // if the source cannot seek.
  virtual bool Seek(uint64_t /*offset*/) { return false; }

  // The result is valid only after some data has been read.
  virtual Origin origin() const { return Origin::kFile; }

  // Returns the position in the underlying, possibly compressed, file that
  // corresponds to the bytes read so far.
  virtual uint64_t file_offset() const = 0;
};

// Reads until `out` holds `size` bytes, however long that takes, and then
// returns kData. Stops early at the end of the stream or at an error, and keeps
// the bytes that it has read.
inline absl::StatusOr<Flow> ReadUpTo(ByteSource& source, size_t size,
                                     Buffer<char>& out) {
  while (out.size() < size) {
    absl::StatusOr<Flow> flow = source.Read(size - out.size(), out);
    if (!flow.ok() || *flow == Flow::kEnd) return flow;
  }
  return Flow::kData;
}

// Moves up to `max_bytes` from the front of `from` to the end of `out`.
inline void MoveBytes(absl::string_view& from, size_t max_bytes,
                      Buffer<char>& out) {
  const absl::string_view bytes = from.substr(0, max_bytes);
  out.Append(bytes);
  from.remove_prefix(bytes.size());
}

}  // namespace ftrl

#endif  // FTRL_IO_FILES_BYTE_SOURCE_H_
