#include "io/files/read_ahead.h"

#include <algorithm>
#include <utility>

#include "io/base/machine.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/files/decompress.h"

namespace ftrl {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
// The segment being read needs only to stay ahead of its reader.
constexpr size_t kFrontChunks = 16;
constexpr size_t kChunksPerThread = 64;

}  // namespace

absl::StatusOr<std::unique_ptr<ByteSource>> OpenPlainBytes(
    const std::string& path) {
  FTRL_ASSIGN_OR_RETURN(auto file, InputFile::Open(path));
  const bool on_disk = file->size().has_value();
  return Decompress(std::move(file), on_disk ? path : "");
}

ReadAhead::ReadAhead(std::vector<std::string> paths, size_t first, size_t count,
                     int threads)
    : paths_(std::move(paths)),
      end_file_(first + count),
      max_chunks_(kChunksPerThread * threads),
      max_segments_(size_t{4} * threads),
      next_file_(first) {}

absl::StatusOr<Flow> ReadAhead::Read(size_t max_bytes, Buffer<char>& out) {
  if (unread_.empty()) {
    std::unique_lock lock(mutex_);
    if (current_) spare_.push_back(std::move(current_));
    while (!current_) {
      if (segments_.empty() ||
          (!segments_[0].finished && segments_[0].chunks.empty())) {
        if (DecodeAny(lock) || AwaitChange(lock)) continue;
        failure_.Rethrow();
        return Flow::kIdle;
      }
      Segment& front = segments_[0];
      if (front.chunks.empty()) {
        FTRL_RETURN_IF_ERROR(front.status);
        const bool ends_file = front.ends_file;
        segments_.pop_front();
        if (ends_file) return Flow::kEnd;
        continue;
      }
      current_ = std::move(front.chunks.front());
      front.chunks.pop_front();
      --queued_chunks_;
    }
    unread_ = View(current_->bytes);
    file_offset_ = current_->file_offset;
  }
  MoveBytes(unread_, max_bytes, out);
  return Flow::kData;
}

bool ReadAhead::AwaitChange(std::unique_lock<std::mutex>& lock) {
  const uint64_t before = changes_;
  const auto changed = [&] { return changes_ != before; };
  // A reader that waits means that decoding is the slowest stage. Spin first,
  // since having to wake a sleeping reader would slow the decoder further.
  lock.unlock();
  SpinUntil(changed, 8192);
  lock.lock();
  return changed_.wait_for(lock, kMaxWait, changed);
}

bool ReadAhead::DecompressAhead() {
  const Stopwatch watch;
  bool helped = false;
  failure_.Try([&] {
    std::unique_lock lock(mutex_);
    helped = DecodeAny(lock);
    if (helped) seconds_helping_ += watch.Seconds();
  });
  return helped;
}

bool ReadAhead::DecodeAny(std::unique_lock<std::mutex>& lock) {
  const bool has_room = queued_chunks_ < max_chunks_;
  for (Segment& segment : segments_) {
    if (segment.finished || segment.busy) continue;
    const bool is_front = &segment == &segments_.front();
    if (is_front ? segment.chunks.size() >= kFrontChunks : !has_room) {
      // Decoding is far enough ahead, and later segments would only fill the
      // CPU cache.
      return false;
    }
    Decode(segment, lock);
    return true;
  }
  if (opening_ || next_file_ == end_file_ ||
      segments_.size() >= max_segments_ || !(has_room || segments_.empty()))
    return false;
  Decode(OpenNext(lock), lock);
  return true;
}

ReadAhead::Segment& ReadAhead::OpenNext(std::unique_lock<std::mutex>& lock) {
  Segment& segment = segments_.emplace_back();
  segment.busy = opening_ = true;
  lock.unlock();
  std::optional<uint64_t> end;
  const std::string& path = paths_[next_file_ % paths_.size()];
  auto file = InputFile::Open(path);
  if (file.ok()) {
    end = EndOfSmallFrames(**file, next_offset_);
    if (end) (*file)->EndAt(*end);
    (*file)->Seek(next_offset_);
    segment.source = Decompress(*std::move(file), path);
  } else {
    segment.status = file.status();
  }
  lock.lock();
  segment.ends_file = !end;
  next_file_ += segment.ends_file;
  next_offset_ = end.value_or(0);
  opening_ = false;
  return segment;
}

void ReadAhead::Decode(Segment& segment, std::unique_lock<std::mutex>& lock) {
  segment.busy = true;
  if (spare_.empty()) spare_.push_back(std::make_unique<Chunk>());
  std::unique_ptr<Chunk> chunk = std::move(spare_.back());
  spare_.pop_back();
  lock.unlock();
  Buffer<char>& bytes = chunk->bytes;
  bytes.Clear();
  const absl::StatusOr<Flow> flow =
      segment.source ? ReadUpTo(*segment.source, kChunkBytes, bytes)
                     : segment.status;
  if (segment.source) chunk->file_offset = segment.source->file_offset();
  const bool finished = flow.value_or(Flow::kEnd) == Flow::kEnd;
  if (finished) segment.source.reset();
  lock.lock();
  if (!bytes.empty()) {
    segment.chunks.push_back(std::move(chunk));
    ++queued_chunks_;
  }
  segment.status = flow.status();
  segment.finished = finished;
  segment.busy = false;
  ++changes_;
  changed_.notify_one();
}

}  // namespace ftrl
