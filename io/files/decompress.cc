#include "io/files/decompress.h"

#include <zstd.h>

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/decoders.h"

namespace ftrl {
namespace {

constexpr size_t kMagicBytes = 10;
constexpr size_t kInputBytes = size_t{256} << 10;

class DecompressingSource : public ByteSource {
 public:
  DecompressingSource(std::unique_ptr<ByteSource> raw, std::string path)
      : raw_(std::move(raw)), path_(std::move(path)) {}

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override {
    while (!sniffed_) {
      FTRL_ASSIGN_OR_RETURN(const Flow flow, Sniff());
      if (flow == Flow::kIdle) return flow;
    }
    if (decoder_ != nullptr) {
      // A decoder that has failed must not be used again.
      if (decoded_.ok()) decoded_ = Decode(most, out);
      return decoded_;
    }
    if (unread_.empty()) return raw_->Read(most, out);
    const absl::string_view head = unread_.substr(0, most);
    out.Append(head);
    unread_.remove_prefix(head.size());
    return Flow::kData;
  }

  bool Seek(uint64_t offset) override {
    if (!sniffed_ || decoder_ != nullptr || !raw_->Seek(offset)) return false;
    unread_ = "";
    return true;
  }

  Origin origin() const override {
    return decoder_ != nullptr ? Origin::kCompressed : raw_->origin();
  }

  uint64_t file_offset() const override {
    return raw_->file_offset() - unread_.size();
  }

 private:
  absl::StatusOr<Flow> Sniff() {
    FTRL_ASSIGN_OR_RETURN(const Flow flow, raw_->Read(kMagicBytes, input_));
    // No magic has a line end, and a short row may be waiting for its answer.
    if (flow != Flow::kEnd && input_.size() < kMagicBytes &&
        !absl::StrContains(View(input_), '\n'))
      return flow;
    sniffed_ = true;
    unread_ = View(input_);
    switch (CompressionOf(unread_)) {
      case Compression::kNone:
        break;
      case Compression::kZstd:
        decoder_ = MakeZstdDecoder();
        break;
      case Compression::kGzip:
        decoder_ = MakeGzipDecoder();
        break;
      case Compression::kXz:
        decoder_ = MakeXzDecoder();
        break;
      case Compression::kBzip2:
        decoder_ = MakeBzip2Decoder();
        break;
      case Compression::kZip:
        if (path_.empty()) break;
        raw_ = ReadZipFile(path_);
        unread_ = "";
    }
    return Flow::kData;
  }

  absl::StatusOr<Flow> Decode(size_t most, Buffer<char>& out) {
    while (true) {
      FTRL_ASSIGN_OR_RETURN(const size_t count,
                            decoder_->Decode(unread_, {out.Room(most), most}));
      out.Resize(out.size() + count);
      if (count > 0) return Flow::kData;
      if (!unread_.empty()) continue;
      input_.Clear();
      FTRL_ASSIGN_OR_RETURN(const Flow flow, raw_->Read(kInputBytes, input_));
      unread_ = View(input_);
      if (flow == Flow::kEnd && !decoder_->complete()) {
        return DataError("the compressed data is cut short");
      }
      if (flow != Flow::kData) return flow;
    }
  }

  std::unique_ptr<ByteSource> raw_;
  const std::string path_;
  std::unique_ptr<Decoder> decoder_;  // Null for plain bytes.
  absl::StatusOr<Flow> decoded_ = Flow::kData;
  bool sniffed_ = false;
  Buffer<char> input_;
  absl::string_view unread_;  // The end of `input_`.
};

}  // namespace

Compression CompressionOf(absl::string_view head) {
  if (absl::StartsWith(head, "\x1f\x8b")) return Compression::kGzip;
  if (absl::StartsWith(head, {"\3757zXZ\0", 6})) return Compression::kXz;
  if (absl::StartsWith(head, "PK\3\4")) return Compression::kZip;
  // The mark of a first block, or of the end, tells bzip2 from a header.
  if (absl::StartsWith(head, "BZh") && head.size() >= kMagicBytes &&
      (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\027rE8P\220"))
    return Compression::kBzip2;
  if (head.size() < sizeof(uint32_t)) return Compression::kNone;
  const auto magic = LoadBytes<uint32_t>(head.data());
  const bool skippable =
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  return magic == ZSTD_MAGICNUMBER || skippable ? Compression::kZstd
                                                : Compression::kNone;
}

std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw,
                                       std::string path) {
  return std::make_unique<DecompressingSource>(std::move(raw), std::move(path));
}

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
