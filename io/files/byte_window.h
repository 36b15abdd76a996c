// A sliding window over a ByteSource. It holds the bytes that have been read
// but not yet consumed. Not thread-safe.

#ifndef FTRL_IO_FILES_BYTE_WINDOW_H_
#define FTRL_IO_FILES_BYTE_WINDOW_H_

#include <cstdint>
#include <optional>

#include "io/files/byte_source.h"

namespace ftrl {

class ByteWindow {
 public:
  // `source` must outlive the window.
  explicit ByteWindow(ByteSource& source) : source_(source) {}

  absl::string_view bytes() const { return View(bytes_).substr(dropped_); }
  // Returns the position in the input at which bytes() starts.
  uint64_t offset() const { return offset_; }
  // Returns whether bytes() reaches the end of the input.
  bool ended() const { return ended_; }
  uint64_t file_offset() const { return source_.file_offset(); }
  Origin origin() const { return source_.origin(); }

  // Returns whether the last Fill timed out before it had enough bytes.
  bool paused() const { return paused_; }

  // After KeepChecksum, checksum() is the CRC-64 of all bytes before offset().
  // Call it before consuming any bytes, and only if the source does not seek.
  void KeepChecksum() { checksum_ = 0; }
  const std::optional<uint64_t>& checksum() const { return checksum_; }

  // Reads until the window holds `size` bytes, the input ends, the source is
  // idle, or kMaxWait has passed.
  absl::Status Fill(size_t size);
  // Reads until the window holds `size` bytes or the input ends, however long
  // that takes.
  absl::Status Await(size_t size);

  // Makes every later Fill behave like Await.
  void AlwaysWait() { always_wait_ = true; }
  // Discards the first `count` bytes.
  void Drop(size_t count) {
    Advance(bytes().substr(0, count));
    dropped_ += count;
  }

  // Replaces `out` with the first `count` bytes, and consumes them. It swaps
  // buffers, so only the remaining bytes are copied.
  void Take(size_t count, Buffer<char>& out);

  // Skips towards `offset`, by seeking if possible. Returns kData once it is
  // there, kEnd if the input ends first, and kIdle if it must be called again.
  absl::StatusOr<Flow> SkipTo(uint64_t offset);

  // Replaces each carriage return with a line feed, both in the window and in
  // all later input.
  void TranslateReturns();

 private:
  void Advance(absl::string_view bytes);

  ByteSource& source_;
  Buffer<char> bytes_;
  size_t dropped_ = 0;
  uint64_t offset_ = 0;
  std::optional<uint64_t> checksum_;
  bool ended_ = false;
  bool paused_ = false;
  bool always_wait_ = false;
  bool translate_returns_ = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_BYTE_WINDOW_H_
