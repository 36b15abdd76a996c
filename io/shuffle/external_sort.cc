#include "io/shuffle/external_sort.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <functional>
#include <numeric>

#include "io/base/bytes.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// This precedes each record, in memory and on disk.
struct SortHeader {
  uint64_t key;
  uint64_t size;
};

absl::string_view WithHeader(const Buffer<char>& bytes, size_t offset) {
  return View(bytes).substr(
      offset, sizeof(SortHeader) + LoadBytes<SortHeader>(&bytes[offset]).size);
}

absl::Status TemporaryFileError(const absl::Status& cause) {
  return WithContext(
      "cannot keep the shuffled rows in a temporary file (set TMPDIR to a "
      "folder with room for them)",
      cause);
}

}  // namespace

ExternalSort::~ExternalSort() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status ExternalSort::Add(uint64_t key, absl::string_view record) {
  const SortHeader header = {key, record.size()};
  if (!index_.empty() &&
      bytes_.size() + sizeof(header) + record.size() > run_bytes_)
    FTRL_RETURN_IF_ERROR(WriteRun());
  index_.emplace_back(key, bytes_.size());
  bytes_.Append({reinterpret_cast<const char*>(&header), sizeof(header)});
  bytes_.Append(record);
  return absl::OkStatus();
}

absl::Status ExternalSort::Finish() {
  if (runs_.empty()) {
    std::ranges::sort(index_);
    return absl::OkStatus();
  }
  FTRL_RETURN_IF_ERROR(WriteRun());
  bytes_ = {};
  index_.shrink_to_fit();
  return absl::OkStatus();
}

absl::Status ExternalSort::CreateFile() {
  std::error_code error;
  std::string path =
      std::filesystem::temp_directory_path(error) / "ftrl-XXXXXX";
  if (error) return absl::UnavailableError(error.message());
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0 || unlink(path.c_str()) != 0) return SystemError();
  FTRL_ASSIGN_OR_RETURN(file_, WriteToDescriptor(descriptor_));
  return absl::OkStatus();
}

absl::Status ExternalSort::WriteRun() {
  // A reader holds one piece of each run.
  constexpr size_t kPieceBytes = size_t{128} << 10;
  if (!file_) FTRL_RETURN_IF_ERROR(TemporaryFileError(CreateFile()));
  std::ranges::sort(index_);
  const size_t per_piece = kPieceBytes * index_.size() / bytes_.size() + 1;
  std::deque<FrameCompressor> compressors;
  for (int k = 0; k < threads_; ++k)
    compressors.emplace_back(FrameCompressor::Tuning::kColumns);
  const auto compress = [&](size_t piece, int worker, std::string& out) {
    std::string records;
    for (size_t i = piece * per_piece;
         i < std::min((piece + 1) * per_piece, index_.size()); ++i)
      absl::StrAppend(&records, WithHeader(bytes_, index_[i].second));
    const absl::string_view whole = records;
    return compressors[worker].Compress({&whole, 1}, out);
  };
  std::vector<Piece>& run = runs_.emplace_back();
  const auto write = [&](size_t, const std::string& piece) {
    run.push_back({file_size_, piece.size()});
    file_size_ += piece.size();
    return TemporaryFileError(file_->Append(piece));
  };
  FTRL_RETURN_IF_ERROR(MakeInOrder((index_.size() + per_piece - 1) / per_piece,
                                   threads_, compress, write));
  bytes_.Clear();
  index_.clear();
  return absl::OkStatus();
}

ExternalSort::Reader::Reader(const ExternalSort& sorted)
    : sorted_(sorted),
      cursors_(sorted.runs_.size()),
      to_enqueue_(cursors_.size()) {
  std::iota(to_enqueue_.begin(), to_enqueue_.end(), 0);
}

absl::Status ExternalSort::Reader::Enqueue(size_t run) {
  Cursor& cursor = cursors_[run];
  if (cursor.offset == cursor.bytes.size()) {
    if (cursor.next_piece == sorted_.runs_[run].size()) return absl::OkStatus();
    const Piece piece = sorted_.runs_[run][cursor.next_piece++];
    compressed_.Resize(piece.size);
    if (pread(sorted_.descriptor_, compressed_.data(), piece.size,
              static_cast<off_t>(piece.offset)) !=
        static_cast<ssize_t>(piece.size))
      return TemporaryFileError(SystemError());
    FTRL_RETURN_IF_ERROR(decompressor_.Decompress(View(compressed_),
                                                  SIZE_MAX / 2, cursor.bytes));
    cursor.offset = 0;
  }
  heap_.emplace_back(LoadBytes<SortHeader>(&cursor.bytes[cursor.offset]).key,
                     run);
  std::ranges::push_heap(heap_, std::greater());
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> ExternalSort::Reader::Next() {
  if (next_in_memory_ < sorted_.index_.size())
    return WithHeader(sorted_.bytes_, sorted_.index_[next_in_memory_++].second)
        .substr(sizeof(SortHeader));
  // The run of the last record advances only now, since that may overwrite it.
  for (const size_t run : to_enqueue_) FTRL_RETURN_IF_ERROR(Enqueue(run));
  to_enqueue_.clear();
  if (heap_.empty()) return absl::string_view();
  std::ranges::pop_heap(heap_, std::greater());
  Cursor& cursor = cursors_[to_enqueue_.emplace_back(heap_.back().second)];
  heap_.pop_back();
  const absl::string_view record = WithHeader(cursor.bytes, cursor.offset);
  cursor.offset += record.size();
  return record.substr(sizeof(SortHeader));
}

}  // namespace ftrl
