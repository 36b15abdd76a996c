// Lets the start of a pipe be read several times, so that a run can look at its
// first rows before it learns them.

#ifndef FTRL_IO_FILES_RECORDED_PIPE_H_
#define FTRL_IO_FILES_RECORDED_PIPE_H_

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "io/base/buffer.h"
#include "io/files/byte_source.h"

namespace ftrl {

// Only one of its readers may be in use at a time.
class RecordedPipe {
 public:
  // If `is_live`, the writer may be waiting for an answer, so bytes are passed
  // on as soon as they arrive. Otherwise the first read waits for enough of
  // them to show the file's spelling, whatever the timing.
  RecordedPipe(std::string path, bool is_live)
      : path_(std::move(path)), is_live_(is_live) {}

  // Returns a reader of the decompressed bytes, which this object must outlive.
  // It replays the recording, and then goes on with the pipe. If an earlier
  // reader has gone past the recording, this one ends where that does.
  absl::StatusOr<std::unique_ptr<ByteSource>> Open();

  // Stops waiting for the first bytes. No reader may be in use.
  void MakeLive() { is_live_ = true; }

  // Any thread may call these two, even during a read.
  void StopRecording() { records_ = false; }
  // Returns whether the recording is so large that it should be stopped.
  bool is_full() const { return is_full_; }

 private:
  class Reader;

  absl::StatusOr<Flow> ReadPipe(size_t max_bytes, Buffer<char>& out);

  const std::string path_;
  bool is_live_;
  std::atomic<bool> records_ = true;
  std::atomic<bool> is_full_ = false;
  std::unique_ptr<ByteSource> pipe_;
  Buffer<char> recording_;
  uint64_t bytes_read_ = 0;
  // An end or an error is repeated for every reader that gets this far.
  absl::StatusOr<Flow> last_read_ = Flow::kData;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_RECORDED_PIPE_H_
