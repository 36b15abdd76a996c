#include "io/files/byte_window.h"

#include <isa-l/crc64.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "io/base/status_macros.h"

namespace ftrl {

absl::Status ByteWindow::Fill(size_t size) {
  // `size` may come from a damaged file, so allocate only as the data arrives.
  constexpr size_t kMaxPerRead = size_t{4} << 20;
  bytes_.DropFront(std::exchange(dropped_, 0));
  const auto deadline = std::chrono::steady_clock::now() + kMaxWait;
  while (!ended_ && bytes_.size() < size) {
    const size_t before = bytes_.size();
    FTRL_ASSIGN_OR_RETURN(
        const Flow flow,
        source_.Read(std::min(size - before, kMaxPerRead), bytes_));
    ended_ = flow == Flow::kEnd;
    if (translate_returns_) {
      std::replace(bytes_.begin() + before, bytes_.end(), '\r', '\n');
    }
    if (always_wait_) continue;
    if (flow == Flow::kIdle || std::chrono::steady_clock::now() > deadline) {
      break;
    }
  }
  paused_ = !ended_ && bytes_.size() < size;
  return absl::OkStatus();
}

absl::Status ByteWindow::Await(size_t size) {
  while (!ended_ && bytes().size() < size) FTRL_RETURN_IF_ERROR(Fill(size));
  return absl::OkStatus();
}

void ByteWindow::Take(size_t count, Buffer<char>& out) {
  bytes_.DropFront(std::exchange(dropped_, 0));
  std::swap(bytes_, out);
  bytes_.Clear();
  bytes_.Append(View(out).substr(count));
  out.Resize(count);
  Advance(View(out));
}

void ByteWindow::Advance(absl::string_view bytes) {
  offset_ += bytes.size();
  if (!checksum_) return;
  checksum_ = crc64_ecma_refl(
      *checksum_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

absl::StatusOr<Flow> ByteWindow::SkipTo(uint64_t offset) {
  constexpr uint64_t kStep = uint64_t{1} << 20;
  if (offset > offset_ + bytes().size() && !ended_ && source_.Seek(offset)) {
    Drop(bytes().size());
    offset_ = offset;
  }
  if (offset <= offset_) return Flow::kData;
  FTRL_RETURN_IF_ERROR(Fill(std::min(offset - offset_, kStep)));
  Drop(std::min<uint64_t>(offset - offset_, bytes().size()));
  if (offset_ == offset) return Flow::kData;
  return ended_ ? Flow::kEnd : Flow::kIdle;
}

void ByteWindow::TranslateReturns() {
  translate_returns_ = true;
  std::replace(bytes_.begin(), bytes_.end(), '\r', '\n');
}

}  // namespace ftrl
