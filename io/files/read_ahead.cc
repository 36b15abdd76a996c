#include "io/files/read_ahead.h"

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/files/decompress.h"
#include "io/files/zstd_frames.h"

namespace ftrl {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
// The segment being read needs only to stay ahead of its reader.
constexpr size_t kFrontChunks = 16;
constexpr size_t kChunksPerThread = 64;
// A decoder that found no room sleeps until there is this much.
constexpr size_t kWakeChunks = 8;

}  // namespace

absl::StatusOr<std::unique_ptr<ByteSource>> OpenPlainBytes(
    const std::string& path) {
  FTRL_ASSIGN_OR_RETURN(auto file, InputFile::Open(path));
  return Decompress(std::move(file));
}

ReadAhead::ReadAhead(std::vector<InputPath> files, int threads)
    : files_(std::move(files)),
      most_chunks_(kChunksPerThread * threads),
      most_segments_(size_t{4} * threads) {
  for (int i = 0; i < threads; ++i) {
    if (!workers_.Start([this] { Work(); })) break;
  }
}

ReadAhead::~ReadAhead() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  room_.notify_all();
}

absl::StatusOr<Flow> ReadAhead::Read(size_t most, Buffer<char>& out) {
  if (unread_.empty()) {
    std::unique_lock lock(mutex_);
    if (current_) spare_.push_back(std::move(current_));
    while (!current_) {
      const bool ready = data_.wait_for(lock, kLongestWait, [&] {
        return !segments_.empty() &&
               (segments_[0].finished || !segments_[0].chunks.empty());
      });
      workers_.RethrowFailure();
      if (!ready) return Flow::kIdle;
      Segment& front = segments_[0];
      if (front.chunks.empty()) {
        FTRL_RETURN_IF_ERROR(front.status);
        const bool ends_file = front.ends_file;
        segments_.pop_front();
        room_.notify_all();
        if (ends_file) return Flow::kEnd;
        continue;
      }
      current_ = std::move(front.chunks.front());
      front.chunks.pop_front();
      --queued_chunks_;
      if (front.chunks.size() % kWakeChunks == 0) room_.notify_all();
    }
    unread_ = View(current_->bytes);
    file_offset_ = current_->file_offset;
  }
  const absl::string_view piece = unread_.substr(0, most);
  out.Append(piece);
  unread_.remove_prefix(piece.size());
  return Flow::kData;
}

bool ReadAhead::HasRoom(const Segment& segment, size_t wanted) const {
  return &segment == &segments_.front()
             ? segment.chunks.size() + wanted <= kFrontChunks
             : queued_chunks_ + wanted <= most_chunks_;
}

absl::StatusOr<std::unique_ptr<ByteSource>> ReadAhead::OpenNext(
    Segment& segment) {
  const uint64_t begin = std::exchange(next_offset_, 0);
  FTRL_ASSIGN_OR_RETURN(auto file, InputFile::Open(files_[next_file_++].path));
  if (const std::optional<uint64_t> end = EndOfSmallFrames(*file, begin)) {
    file->EndAt(*end);
    segment.ends_file = false;
    next_offset_ = *end;
    --next_file_;
  }
  file->Seek(begin);
  return Decompress(std::move(file));
}

void ReadAhead::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    room_.wait(lock,
               [&] { return closing_ || segments_.size() < most_segments_; });
    if (closing_ || next_file_ == files_.size()) return;
    Segment& segment = segments_.emplace_back();
    const auto source = OpenNext(segment);
    absl::StatusOr<Flow> flow = Flow::kData;
    if (!source.ok()) flow = source.status();
    while (flow.ok() && *flow != Flow::kEnd) {
      if (!HasRoom(segment, 1)) {
        room_.wait(lock,
                   [&] { return closing_ || HasRoom(segment, kWakeChunks); });
      }
      if (closing_) return;
      if (spare_.empty()) spare_.push_back(std::make_unique<Chunk>());
      std::unique_ptr<Chunk> chunk = std::move(spare_.back());
      spare_.pop_back();
      lock.unlock();
      chunk->bytes.Clear();
      do {
        flow = (*source)->Read(kChunkBytes - chunk->bytes.size(), chunk->bytes);
      } while (flow.ok() && *flow != Flow::kEnd &&
               chunk->bytes.size() < kChunkBytes);
      chunk->file_offset = (*source)->file_offset();
      lock.lock();
      if (chunk->bytes.empty()) continue;
      segment.chunks.push_back(std::move(chunk));
      ++queued_chunks_;
      // Waking the reader costs this thread a system call, so it is rationed.
      if (segment.chunks.size() % 4 == 0) data_.notify_one();
    }
    segment.status = flow.status();
    segment.finished = true;
    data_.notify_one();
  }
}

}  // namespace ftrl
