#include "io/files/zstd_frames.h"

#include <zstd.h>

#include <array>

#include "io/base/bytes.h"
#include "io/files/decompress.h"

namespace ftrl {
namespace {

constexpr uint64_t kMinBytes = uint64_t{1} << 20;
constexpr uint64_t kMaxBytes = uint64_t{16} << 20;
constexpr int kMaxHeaders = 4096;

class FrameWalker {
 public:
  FrameWalker(const InputFile& file, uint64_t offset)
      : file_(file), offset_(offset), limit_(offset + kMaxBytes) {}

  uint64_t offset() const { return offset_; }

  bool AtFrame() {
    return Peek(8) && CompressionOf(View(bytes_)) == Compression::kZstd;
  }

  // Needs AtFrame.
  bool SkipFrame() {
    if (LoadBytes<uint32_t>(bytes_.data()) != ZSTD_MAGICNUMBER) {
      offset_ += uint64_t{8} + LoadBytes<uint32_t>(bytes_.data() + 4);
      return true;
    }
    const auto descriptor = static_cast<uint8_t>(bytes_[4]);
    const bool has_window = (descriptor & 0x20) == 0;
    const std::array<int, 4> size_bytes = {has_window ? 0 : 1, 2, 4, 8};
    constexpr std::array<int, 4> kDictionaryBytes = {0, 1, 2, 4};
    offset_ += 5 + has_window + kDictionaryBytes[descriptor & 3] +
               size_bytes[descriptor >> 6];
    for (bool last = false; !last;) {
      if (!Peek(4)) return false;
      const uint32_t header = LoadBytes<uint32_t>(bytes_.data()) & 0xFFFFFF;
      const bool repeats_one_byte = (header >> 1 & 3) == 1;
      offset_ += 3 + (repeats_one_byte ? 1 : header >> 3);
      last = (header & 1) != 0;
    }
    offset_ += (descriptor & 4) != 0 ? 4 : 0;  // The checksum.
    return true;
  }

 private:
  bool Peek(size_t count) {
    return offset_ < limit_ && ++headers_ <= kMaxHeaders &&
           file_.ReadAt(offset_, count, bytes_).ok() && bytes_.size() == count;
  }

  const InputFile& file_;
  uint64_t offset_;
  uint64_t limit_;
  int headers_ = 0;
  Buffer<char> bytes_;
};

}  // namespace

std::optional<uint64_t> EndOfSmallFrames(const InputFile& file,
                                         uint64_t begin) {
  std::optional<uint64_t> end;
  if (file.size() < kMinBytes) return end;
  FrameWalker walker(file, begin);
  while (walker.AtFrame()) {
    if (walker.offset() > begin) end = walker.offset();
    if (walker.offset() - begin >= kMinBytes || !walker.SkipFrame()) break;
  }
  return end;
}

}  // namespace ftrl
