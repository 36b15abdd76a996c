// The bytes of one input that have been read but not yet handed on.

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
  uint64_t offset() const { return offset_; }  // Of bytes() in the input.
  bool ended() const { return ended_; }        // Nothing follows bytes().
  uint64_t file_offset() const { return source_.file_offset(); }
  Origin origin() const { return source_.origin(); }

  // Whether the last Fill gave up waiting.
  bool paused() const { return paused_; }

  // The CRC-64 of all the bytes before offset(), if it was asked for before any
  // were handed on. The source must be one that does not seek.
  void KeepChecksum() { checksum_ = 0; }
  const std::optional<uint64_t>& checksum() const { return checksum_; }

  // Reads until there are `size` bytes, the input ends or kLongestWait passes.
  absl::Status Fill(size_t size);
  // The same, however long it takes.
  absl::Status Await(size_t size);

  // From now on, Fill is Await.
  void AlwaysWait() { always_wait_ = true; }
  void Drop(size_t count) {
    Advance(bytes().substr(0, count));
    dropped_ += count;
  }

  // Moves the first `count` bytes into `out`, copying only the rest.
  void Take(size_t count, Buffer<char>& out);

  // Goes towards `offset`, by seeking if it can. Call it again after kIdle.
  absl::StatusOr<Flow> SkipTo(uint64_t offset);

  // From now on, gives each carriage return as a line feed.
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
