// Opens the inputs of a run in turn, decompressing them ahead of their reader.
//
// Threads with time to spare take segments in order: whole files, or runs of
// the frames of a zstd file whose frames are small. Rows must come out in order
// and memory is bounded, so a later segment gets only so far ahead: many small
// files or frames decode at once, and one large frame on one thread at a time.

#ifndef FTRL_IO_FILES_READ_AHEAD_H_
#define FTRL_IO_FILES_READ_AHEAD_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/base/parallel.h"
#include "io/files/byte_source.h"
#include "io/files/input_file.h"

namespace ftrl {

// The plain bytes of `path`, decompressed by whoever reads them.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenPlainBytes(
    const std::string& path);

// As a ByteSource, it gives the plain bytes of one file after another, with
// kEnd after each. One reader at a time.
class ReadAhead : public ByteSource {
 public:
  // `paths` are of regular files, and compressed. It gives `count` files, from
  // number `first` and round again after the last. `threads` sets its memory.
  ReadAhead(std::vector<std::string> paths, size_t first, size_t count,
            int threads);

  // Decodes a little, or returns false if there is nothing to do. Any thread
  // may call it, at any time. If it fails, Read throws.
  bool Help();
  double seconds_helping() const { return seconds_helping_; }

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override;
  Origin origin() const override { return Origin::kCompressed; }
  uint64_t file_offset() const override { return file_offset_; }

 private:
  struct Chunk {
    Buffer<char> bytes;
    uint64_t file_offset = 0;
  };
  struct Segment {
    std::unique_ptr<ByteSource> source;
    std::deque<std::unique_ptr<Chunk>> chunks;
    bool busy = false;  // A thread is decoding it.
    bool ends_file = true;
    bool finished = false;
    absl::Status status;
  };

  // In these, `lock` holds `mutex_`, and may be released for a while.
  //
  // Decodes one chunk of the earliest segment that is free and has room.
  bool DecodeAny(std::unique_lock<std::mutex>& lock);
  void Decode(Segment& segment, std::unique_lock<std::mutex>& lock);
  Segment& OpenNext(std::unique_lock<std::mutex>& lock);
  // Returns false if no other thread ends a chunk within kLongestWait.
  bool AwaitChange(std::unique_lock<std::mutex>& lock);

  const std::vector<std::string> paths_;
  const size_t end_file_;
  const size_t max_chunks_;
  const size_t max_segments_;

  FirstFailure failure_;

  std::mutex mutex_;  // Guards the next group of fields.
  std::condition_variable changed_;
  bool opening_ = false;  // So the next two are not known yet.
  size_t next_file_;
  uint64_t next_offset_ = 0;
  std::deque<Segment> segments_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  size_t queued_chunks_ = 0;
  double seconds_helping_ = 0;
  std::atomic<uint64_t> changes_ = 0;

  // The reader's own.
  std::unique_ptr<Chunk> current_;
  absl::string_view unread_;
  uint64_t file_offset_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_FILES_READ_AHEAD_H_
